//! Reads what `data.toml` says of code systems.

use super::parse_fields::{category, filter, study_name};
use super::source::file_section;
use super::*;
use crate::base::code::{is_hierarchical_by_name, read, system_name};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::data::config::TomlItem;

/// The `system` of a table of events.
pub(super) fn origin(
    item: &TomlItem,
    source: &mut Source,
    concepts: Option<&ConceptsMap>,
) -> Checked<SystemOrigin> {
    if !item.is_table() {
        return Ok(SystemOrigin::Named(CategoryMap::Fixed(name_of_system(item)?)));
    }
    Ok(match item.entries()? {
        [only] if only.key == "prefixes" => {
            let prefixes =
                only.entries()?.iter().map(|entry| Ok((entry.key.clone(), name_of_system(entry)?)));
            SystemOrigin::Prefixes(prefixes.collect::<Checked<_>>()?)
        }
        [only] if only.key == "concepts" && only.truth()? => {
            let Some(names) = concepts.and_then(|concepts| concepts.system.levels()) else {
                let message = "this needs a `[concepts]` table whose `system` names its systems";
                return Err(Diagnostic::error(message).at(only.key_span));
            };
            SystemOrigin::Concepts(names.iter().map(|name| system_name(name)).collect())
        }
        _ => SystemOrigin::Named(category(item, source)?),
    })
}

fn name_of_system(item: &TomlItem) -> Checked<String> {
    study_name(item, &system_name(item.text()?))
}

pub(super) fn concepts(item: &TomlItem, format: &SourceFormat) -> Checked<ConceptsMap> {
    let section =
        file_section(item, &["id", "system", "code", "label", "with_descendants", "ancestors"])?;
    let mut source = Source::parse(section, format)?;
    Ok(ConceptsMap {
        id: source.required(section, "id")?,
        system: category(section.need("system")?, &mut source)?,
        code: source.required(section, "code")?,
        label: source.optional(section, "label")?,
        with_descendants: section.list("with_descendants", |item| item.text().map(system_name))?,
        ancestors: section.read("ancestors", |item| {
            pairs(item, ["ancestor", "descendant"], format)
                .map(|(source, above, below)| (source, [above, below]))
        })?,
        source,
    })
}

/// `all` are the tables under `[systems]`.
pub(super) fn system(
    item: &TomlItem,
    all: &[TomlItem],
    format: &SourceFormat,
) -> Checked<(String, SystemMap)> {
    let name = system_name(&item.key);
    let section = item.section(&[
        "hierarchical",
        "labels",
        "ancestors",
        "hierarchy",
        "separator",
        "maps_to",
        "valid",
        "vocabulary",
    ])?;
    for own in ["hierarchical", "labels", "ancestors", "hierarchy", "separator", "maps_to", "valid"]
    {
        section.refuse_both("vocabulary", own)?;
    }
    section.refuse_both("ancestors", "separator")?;
    section.refuse_both("hierarchy", "separator")?;
    let listed =
        section.read("ancestors", |item| pairs(item, ["ancestor", "descendant"], format))?;
    let listed =
        listed.map(|(source, above, below)| Ancestry::Listed(Box::new(source), above, below));
    let paths = section.read("separator", |item| match item.text()? {
        "" => Err(item.wrong("the text that stands between the parts of a code")),
        separator => Ok(Ancestry::Paths(separator.to_uppercase())),
    })?;
    let system = SystemMap {
        hierarchical: section
            .read("hierarchical", TomlItem::truth)?
            .unwrap_or(is_hierarchical_by_name(&name)),
        labels: section.read("labels", |item| pairs(item, ["code", "label"], format))?,
        ancestry: listed.or(paths),
        hierarchy: section.read("hierarchy", |item| hierarchy(item, format))?,
        maps_to: section.read("maps_to", |item| maps_to(item, format))?,
        valid: section
            .read("valid", |item| section.need("ancestors").and(valid_codes(item, format)))?,
        vocabulary: section.read("vocabulary", |item| vocabulary(item, &name, all))?,
    };
    Ok((name, system))
}

/// Without `code` and `levels`, the file is MedDRA's.
fn hierarchy(item: &TomlItem, format: &SourceFormat) -> Checked<HierarchyMap> {
    if !item.is_table() {
        return Ok(of_meddra(Source::of_file(item.text()?, item.span, format.clone())));
    }
    let section = file_section(item, &["code", "levels", "where"])?;
    let mut source = Source::parse(section, format)?;
    if !item.has_any_key(&["code", "levels", "where", "header"]) {
        return Ok(of_meddra(source));
    }
    let codes = vec![source.required(section, "code")?];
    let written = section.need("levels")?;
    let mut levels = BTreeMap::new();
    for level in if written.is_table() { written.entries()? } else { written.each() } {
        let name = if written.is_table() { &level.key } else { level.text()? };
        levels.insert(name.to_lowercase(), source.column(level)?);
    }
    if levels.is_empty() {
        return Err(written.wrong("at least one column"));
    }
    Ok(HierarchyMap {
        codes,
        levels,
        filter: filter(section, &mut source)?,
        source,
        is_complete: false,
    })
}

/// `mdhier.asc` has no header, and a row for each path from a preferred term to an organ class.
/// Only the primary path counts, so that a term is in one class.
fn of_meddra(mut source: Source) -> HierarchyMap {
    let header = "pt_code hlt_code hlgt_code soc_code pt_name hlt_name hlgt_name soc_name \
        soc_abbrev null_field pt_soc_code primary_soc_fg";
    source.header = Some(header.split_whitespace().map(str::to_owned).collect());
    source.format.lacks_quotes = true;
    source.format.skips_bad_rows = false;
    source.format.encoding.get_or_insert(encoding_rs::WINDOWS_1252);
    let span = source.span();
    let levels = ["pt", "hlt", "hlgt", "soc"]
        .map(|level| (level.to_owned(), source.named(&format!("{level}_name"), span)));
    HierarchyMap {
        codes: vec![source.named("pt_name", span), source.named("pt_code", span)],
        levels: levels.into(),
        filter: vec![(
            source.named("primary_soc_fg", span),
            vec![CellPattern::Whole("Y".to_owned())],
        )],
        source,
        is_complete: true,
    }
}

/// Its codes must have the form of those of the system that borrows them.
fn vocabulary(item: &TomlItem, borrower: &str, all: &[TomlItem]) -> Checked<String> {
    let name = system_name(item.text()?);
    let described = all.iter().find(|other| system_name(&other.key) == name);
    let is_sound = described
        .is_some_and(|other| !other.has_any_key(&["vocabulary", "hierarchical"]))
        && [borrower, &name].iter().all(|it| !is_hierarchical_by_name(it) && !read::is_system(it));
    match is_sound {
        true => Ok(name),
        false => Err(item.wrong(
            "a system under `[systems]` that is not hierarchical, and has files of its own",
        )),
    }
}

fn valid_codes(item: &TomlItem, format: &SourceFormat) -> Checked<ValidCodes> {
    let section = file_section(item, &["code", "where"])?;
    let mut source = Source::parse(section, format)?;
    let code = source.required(section, "code")?;
    Ok(ValidCodes { code, filter: filter(section, &mut source)?, source })
}

fn maps_to(item: &TomlItem, format: &SourceFormat) -> Checked<MapsTo> {
    let section = file_section(item, &["from", "to", "where"])?;
    let mut source = Source::parse(section, format)?;
    Ok(MapsTo {
        from: source.required(section, "from")?,
        to: source.required(section, "to")?,
        filter: filter(section, &mut source)?,
        source,
    })
}

/// A file, and its columns under these keys.
fn pairs(item: &TomlItem, keys: [&str; 2], format: &SourceFormat) -> Checked<(Source, Slot, Slot)> {
    let section = file_section(item, &keys)?;
    let mut source = Source::parse(section, format)?;
    let first = source.required(section, keys[0])?;
    let second = source.required(section, keys[1])?;
    Ok((source, first, second))
}

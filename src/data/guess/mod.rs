//! Drafts a `data.toml` for a folder, from the names and the first rows of its files.

mod cells;
mod columns;
mod header;
mod sections;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use super::layouts::{FolderListing, quoted};
use super::mapping::{Source, SourceFormat, Standard};
use super::table::Location;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::Span;
use sections::{GUESS, event_codes, events_section, has_people_and_events, people_section};
use tables::{SampledTable, sample_tables};

const DATA_END_HINT: &str =
    "# The last day that the data covers ends all follow-up.\n# data_end = 2023-12-31\n";

pub struct MappingDraft {
    pub text: String,
    pub layout: Option<Standard>,
    /// The names of the people's numbers that seem to be 0 or 1.
    pub conditions: Vec<String>,
}

/// `folder` is relative to `base`.
pub fn draft(base: &Path, folder: &str, span: Span) -> Checked<MappingDraft> {
    let listing = FolderListing::of(base, folder, span)?;
    let Some(listing) = listing.filter(|listing| !listing.readable.is_empty()) else {
        let message = format!("there are no data files under `{}`", base.join(folder).display());
        let help = "name a folder of text, Parquet, SAS, Stata or Excel files";
        return Err(Diagnostic::error(message).help(help));
    };
    let files = listing.readable.iter();
    let sources = Vec::from_iter(
        files.map(|file| Source::of_file(&file.path, span, SourceFormat::default())),
    );
    Location::Folder(base.to_owned()).unless_changed(&sources, || draft_of(&listing, folder))
}

fn draft_of(listing: &FolderListing, folder: &str) -> Checked<MappingDraft> {
    if let Some(layout) = Standard::of_folder(listing) {
        let public = match layout {
            Standard::Faers => "\n# FAERS is public, so no count needs masking.\nmin_cell = 1\n",
            _ => "",
        };
        let name = layout.name();
        let folder = quoted(folder);
        let text = format!("layout = \"{name}\"\nfolder = {folder}\n{public}\n{DATA_END_HINT}");
        return Ok(MappingDraft { text, layout: Some(layout), conditions: Vec::new() });
    }
    let (tables, left_out) = sample_tables(listing)?;
    let draft = mapping(&tables);
    Ok(MappingDraft { text: draft.text + &left_out, ..draft })
}

fn people_table<'a>(tables: &'a [SampledTable], id: Option<&str>) -> Option<&'a SampledTable> {
    let with_id =
        Vec::from_iter(tables.iter().filter_map(|table| Some((table, table.with_key(id)?))));
    let candidates = with_id.iter().filter(|(table, id)| {
        let is_personal = table.people_score().0 > 0;
        id.is_unique && (is_personal || tables.len() == 1 || event_codes(table, None).is_empty())
    });
    let best = candidates.map(|(table, _)| *table).max_by_key(|table| table.people_score());
    // Rows are merged into people only where no other table could have further people.
    best.or(match with_id[..] {
        [(table, id)] if has_people_and_events(table, id) => Some(table),
        _ => None,
    })
}

fn mapping(tables: &[SampledTable]) -> MappingDraft {
    let id = person_column(tables);
    let people = people_table(tables, id);
    let mut events = String::new();
    let mut unmapped = Vec::new();
    for table in tables {
        let is_of_people = people.is_some_and(|people| std::ptr::eq(people, table));
        let section = table.with_key(id).map(|id| events_section(table, id, is_of_people));
        match section.filter(|text| is_of_people || !text.is_empty()) {
            Some(section) => events += &section,
            None => unmapped.push(&table.paths[0]),
        }
    }
    let (people, conditions) = match people {
        Some(table) => people_section(table, table.with_key(id)),
        None if events.is_empty() => {
            let best = tables.iter().max_by_key(|table| table.people_score()).unwrap_or(&tables[0]);
            unmapped.retain(|path| **path != best.paths[0]);
            people_section(best, None)
        }
        None => Default::default(),
    };
    let reason = "no column of people, or none of codes, was found";
    let lines = unmapped.iter().map(|path| format!("# {} is left out: {reason}.\n", quoted(path)));
    let left_out = String::from_iter(lines);
    let columns = || tables.iter().flat_map(|table| &table.columns);
    let mut text = String::from(
        "# Drafted from the first rows of each file. Check every line marked `guess`.\n\n",
    );
    text += DATA_END_HINT;
    if columns().any(|column| column.is_undecoded) {
        _ = writeln!(text, "encoding = \"windows-1252\"{GUESS}: some text is not UTF-8");
    }
    if columns().any(|column| column.has_question_marks) {
        _ = writeln!(text, "missing = [\"?\"]{GUESS}");
    }
    let named =
        columns().filter(|column| column.names_systems()).flat_map(|column| &column.systems);
    BTreeSet::from_iter(named)
        .iter()
        .for_each(|system| events += &format!("\n[systems.{system}]\n"));
    MappingDraft { text: text + &people + &events + "\n" + &left_out, layout: None, conditions }
}

/// The name under which most tables seem to hold a person's id.
fn person_column(tables: &[SampledTable]) -> Option<&str> {
    let mut votes = BTreeMap::new();
    for column in
        tables.iter().flat_map(|table| &table.columns).filter(|column| column.id_rank() > 0)
    {
        votes.entry(&column.key).or_insert((column.id_rank() > 1, 0, column.id_rank())).1 += 1;
    }
    votes.into_iter().max_by_key(|(_, vote)| *vote).map(|(key, _)| key.as_str())
}

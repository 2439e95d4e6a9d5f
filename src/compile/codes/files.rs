//! Code lists that stand in files: a column of a table, a phrase on each line, or a concept set.

use super::concept_sets::{CONCEPT_SYSTEM, parse_concept_set};
use super::lists::{WrittenCodes, codes_of_patterns};
use super::patterns::code_pattern;
use crate::base::code::{self, read, system_name};
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

pub fn filed_codes(
    builder: &mut PlanBuilder,
    system: &Word,
    path: &Word,
    column: Option<&Word>,
    span: Span,
) -> Option<WrittenCodes> {
    let name = system_name(&system.text);
    if column.is_none() && path.text.to_lowercase().ends_with(".json") {
        let set = if name == CONCEPT_SYSTEM {
            builder.context.workspace.read_text(path).and_then(|text| parse_concept_set(&text))
        } else {
            let error = Diagnostic::error("a concept set holds OMOP concepts");
            Err(error.edit("write `omop`", system.span, "omop"))
        };
        return match set {
            Ok(set) => Some(WrittenCodes::written(set, span)),
            Err(error) => builder.fail(error.at(path.span)),
        };
    }
    let cells =
        read_cells(builder, &name, path, column).map_or_else(|error| builder.fail(error), Some)?;
    // Two dots in a Read code are padding.
    let has_ranges = builder.schema.is_hierarchical(&name) && !read::is_system(&name);
    let word = |text: &str| Word { text: text.to_owned(), span: path.span };
    let entries = cells.iter().map(|cell| match cell.split_once("..").filter(|_| has_ranges) {
        Some((first, last)) => CodeEntry { first: word(first), last: Some(word(last)) },
        None => CodeEntry { first: word(cell), last: None },
    });
    let patterns =
        entries.map(|entry| code_pattern(builder, &name, &entry)).collect::<Option<_>>()?;
    codes_of_patterns(builder, system, patterns, span)
}

fn read_cells(
    builder: &PlanBuilder,
    system: &str,
    path: &Word,
    column: Option<&Word>,
) -> Result<Vec<String>, Diagnostic> {
    let workspace = builder.context.workspace;
    let is_of_notes = builder.schema.is_of_notes(system);
    let is_plain = is_of_notes && column.is_none() && path.text.to_lowercase().ends_with(".txt");
    let usual = if is_of_notes { "phrase".to_owned() } else { usual_columns(system) };
    let column = column.map_or(&usual, |column| &column.text);
    let mut cells;
    if is_plain {
        let text = workspace.read_text(path).map_err(|error| error.at(path.span))?;
        cells = Vec::from_iter(text.split(['\n', '\r']).map(str::to_owned));
        cells.retain(|line| !line.trim().is_empty());
    } else {
        cells = workspace.read_codes(path, column).map_err(|error| error.at(path.span))?;
        cells.retain(|cell| cell != "NA" || code::may_have_code_na(system));
    }
    if cells.is_empty() {
        let column = column.split('|').next().unwrap_or(column);
        let error = error!(path.span, "the column `{column}` of this file holds no codes");
        return Err(error.help("to read another column, add `column \"NAME\"` after the path"));
    }
    Ok(cells)
}

/// The names that published lists give their column of codes.
fn usual_columns(system: &str) -> String {
    let others = match system {
        "icd10" | "icd9" => "|icd_code|icd_id|icd",
        "snomed" => "|snomedct_id|snomedct|id",
        "omop" => "|concept_id|concept id|id",
        _ if read::is_system(system) => {
            "|readcode|read_code|read code|read_2|read_3|readv2|read_v2|ctv3id|ctv3code|ctv3_code|ctv3"
        }
        _ => "",
    };
    format!("code|{system}_code|{system}code|{system}_id|{system}id|{system}{others}")
}

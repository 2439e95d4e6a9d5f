//! Refuses a folder in which a layout would pass over rows, read some twice, or find only
//! some of a case's.

use std::collections::{BTreeMap, BTreeSet};

use super::listing::{CPT4, FolderListing, ListedFile, two_copies};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::data::mapping::Standard;
use crate::data::table::{Location, is_other_than_parquet};

/// Tables of OMOP and Athena whose names hold that of one of the layout's.
const UNUSED_TABLES: [&str; 6] = [
    "concept_class",
    CPT4,
    "concept_recommended",
    "concept_synonym",
    "note_nlp",
    "source_to_concept_map",
];

/// Few studies read it, so a doubt about its files stops only those, by leaving it out of the mapping.
const RELATIONSHIPS: &str = "concept_relationship";

pub(super) fn check(layout: Standard, listing: &FolderListing) -> Checked<()> {
    for table in layout.tables().iter().filter(|table| **table != RELATIONSHIPS) {
        check_parts(layout, table, listing)?;
    }
    match layout {
        Standard::Omop | Standard::Synthea => check_lookalikes(layout, listing, false),
        Standard::Faers => check_quarters(listing),
        Standard::Meds => Ok(()),
    }
}

pub(super) fn is_left_out(table: &str, listing: &FolderListing) -> bool {
    table == RELATIONSHIPS
        && (listing.table(table).is_err()
            || check_parts(Standard::Omop, table, listing).is_err()
            || check_lookalikes(Standard::Omop, listing, true).is_err())
}

pub(super) fn check_parts(layout: Standard, table: &str, listing: &FolderListing) -> Checked<()> {
    let parts = listing.readable.iter().filter(|file| layout.takes(table, file, listing));
    let parts = Vec::from_iter(parts);
    let parquet = parts.iter().map(|file| &*file.path).filter(|path| !is_other_than_parquet(path));
    Location::refuse_table_formats(listing.base, parquet)?;
    check_copies(layout, table, &parts)?;
    match listing.unread.iter().find(|file| layout.takes(table, file, listing)) {
        Some(file) => Err(unread(file, &format!("the table `{table}`"))),
        None => Ok(()),
    }
}

/// Refuses one file in two formats, and a quarter of FAERS in two places or under two names.
fn check_copies(layout: Standard, table: &str, parts: &[&ListedFile]) -> Checked<()> {
    // A case that is withdrawn twice is withdrawn.
    if table == "deleted" {
        return Ok(());
    }
    let mut by_name = BTreeMap::new();
    let mut by_quarter = BTreeMap::new();
    for file in parts {
        if let Some(other) = by_name.insert((&file.folders, &file.stem), file) {
            return Err(two_copies(&other.path, &file.path, table)
                .help("move one of them out of the folder or, if both are parts, number them"));
        }
        if let Some(quarter) = file.quarter().filter(|_| layout == Standard::Faers)
            && let Some(other) = by_quarter.insert(quarter.clone(), file)
            && (other.folders != file.folders
                || other.part_of_quarter().and(file.part_of_quarter()).is_none())
        {
            return Err(Diagnostic::error(format!(
                "the quarter {quarter} is there twice, in `{}` and `{}`",
                other.path, file.path
            ))
            .help("keep one copy in the folder; an archive need not be unpacked"));
        }
    }
    Ok(())
}

fn unread(file: &ListedFile, whole: &str) -> Diagnostic {
    let (cause, help) = match file.path.ends_with('/') {
        true => ("it lies too many folders deep", "move its files further up"),
        false => (
            "its name does not end as a format that studyc reads",
            "unpack or convert it, or give it its ending, such as `.csv`; move it out of the folder if it does not belong",
        ),
    };
    Diagnostic::error(format!("`{}` seems to belong to {whole}, but {cause}", file.path)).help(help)
}

/// A column that tells a table from a code list or a side table of a like name.
fn distinguishing_column(layout: Standard, table: &str) -> String {
    match (layout, table) {
        (Standard::Synthea, "patients") => "birthdate".into(),
        (Standard::Synthea, _) => "patient".into(),
        (_, "person") => "year_of_birth".into(),
        (_, "death" | "note") => format!("{table}_date"),
        (_, "observation_period") => "observation_period_start_date".into(),
        (_, "concept") => "vocabulary_id".into(),
        (_, "concept_ancestor") => "ancestor_concept_id".into(),
        (_, RELATIONSHIPS) => "concept_id_1".into(),
        _ => format!("{}_concept_id", table.split('_').next().unwrap_or(table)),
    }
}

/// The table that a file's name mentions, unless the file is plainly a part of some table.
fn lookalike_of(layout: Standard, file: &ListedFile) -> Option<&'static str> {
    let mut known = layout.tables().iter().chain(&UNUSED_TABLES).copied();
    let longest = known.clone().filter(|name| file.mentions(name)).max_by_key(|name| name.len())?;
    let is_placed = known.any(|name| file.copy_of(name).is_some());
    (!is_placed && !UNUSED_TABLES.contains(&longest)).then_some(longest)
}

/// Only its owner can say whether `death_new.csv` adds to the table, repeats it or replaces it.
/// It checks either [`RELATIONSHIPS`], which is optional, or all other tables.
fn check_lookalikes(layout: Standard, listing: &FolderListing, is_optional: bool) -> Checked<()> {
    let table_of = |file| {
        let table = lookalike_of(layout, file)?;
        ((table == RELATIONSHIPS) == is_optional).then_some((file, table))
    };
    if let Some((file, table)) = listing.unread.iter().find_map(table_of) {
        return Err(unread(file, &format!("the table `{table}`")));
    }
    for (file, table) in listing.readable.iter().filter_map(table_of) {
        let column = distinguishing_column(layout, table);
        let is_another_table = listing.sample(&file.path).is_ok_and(|sample| {
            !sample.starts_with_values()
                && !sample.names.iter().any(|name| name.eq_ignore_ascii_case(&column))
        });
        if !is_another_table {
            return Err(Diagnostic::error(format!(
                "`{}` seems to belong to the table `{table}`, but is not named as a part of it",
                file.path
            ))
            .help(format!(
                "put all the table's files in a folder `{table}`, or move this one out of the folder"
            )));
        }
    }
    Ok(())
}

fn quarters_of(table: &str, listing: &FolderListing) -> BTreeSet<String> {
    let files = listing.readable.iter().filter(|file| Standard::Faers.takes(table, file, listing));
    files.filter_map(ListedFile::quarter).collect()
}

/// The cases of a quarter without its drugs would count as cases that took none.
fn check_quarters(listing: &FolderListing) -> Checked<()> {
    let of_cases = quarters_of("demo", listing);
    for table in ["drug", "reac", "indi", "outc"] {
        let quarters = quarters_of(table, listing);
        let odd = of_cases.symmetric_difference(&quarters).next();
        if let Some(quarter) = odd.filter(|_| !quarters.is_empty()) {
            let (has, lacks) =
                if quarters.contains(quarter) { (table, "demo") } else { ("demo", table) };
            let [has, lacks] = [has, lacks].map(str::to_uppercase);
            let message = format!("the quarter {quarter} has its {has} file, but no {lacks} file");
            let help =
                format!("add `{lacks}{quarter}.txt`, or move the whole quarter out of the folder");
            return Err(Diagnostic::error(message).help(help));
        }
    }
    let inner_archives =
        listing.readable.iter().filter(|file| file.path.to_lowercase().ends_with(".zip"));
    for file in listing.unread.iter().chain(inner_archives) {
        if let Some(quarter) = file.quarter().filter(|quarter| !of_cases.contains(quarter)) {
            return Err(unread(file, &format!("the quarter {quarter}")));
        }
    }
    Ok(())
}

//! What the first cells of a column can be read as.

use std::collections::BTreeSet;

use crate::base::code::{malformation, normal_form};
use crate::data::cell::{
    Century, Conventions, DatePrecision, FaultKind, Markers, Notation, RawCell, Read,
};
use crate::data::mapping::SourceFormat;

pub(super) const SEXES: [&str; 4] = ["f", "m", "female", "male"];
const MOST_LEVELS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum ColumnType {
    Empty,
    Number,
    Date,
    Sex,
    Category,
    Text,
}

impl ColumnType {
    /// For cells that are neither numbers nor dates.
    pub fn of_text(cells: &[&str], distinct: &BTreeSet<&str>) -> ColumnType {
        let sexes = distinct.iter().filter(|cell| SEXES.contains(&&*cell.to_lowercase())).count();
        let has_few_levels = distinct.len() <= MOST_LEVELS && distinct.len() < cells.len();
        if sexes == distinct.len() || sexes > 1 {
            ColumnType::Sex
        } else if has_few_levels && !cells.iter().any(|cell| cell.contains('\n')) {
            ColumnType::Category
        } else {
            ColumnType::Text
        }
    }
}

pub(super) struct Readability {
    pub is_readable: bool,
    /// Whether some cell needs a setting to be read.
    pub is_ambiguous: bool,
}

fn readability(cells: &[&str], read: impl Fn(&Notation, RawCell) -> Read<bool>) -> Readability {
    let format = &SourceFormat::default();
    let markers = &Markers::of(format);
    let mut notation =
        Notation { slot: 0, format, markers, conventions: None, may_group_with_points: false };
    let mut cells = cells.iter().map(|cell| RawCell::Text(cell.as_bytes()));
    let mut conventions = Conventions::default();
    cells.clone().for_each(|cell| notation.observe(cell, &mut conventions));
    notation.conventions = Some(conventions);
    let mut is_ambiguous = false;
    let is_readable = cells.all(|cell| {
        read(&notation, cell).unwrap_or_else(|fault| {
            is_ambiguous |= fault.kind == FaultKind::Mapping;
            fault.kind == FaultKind::Mapping
        })
    });
    Readability { is_readable, is_ambiguous }
}

pub(super) fn are_numbers(cells: &[&str]) -> bool {
    readability(cells, |notation, cell| notation.number(cell).map(|_| true)).is_readable
}

pub(super) fn as_dates(cells: &[&str]) -> Readability {
    readability(cells, |notation, cell| notation.date(cell, Century::OfBirth).map(|_| true))
}

pub(super) fn are_years(cells: &[&str]) -> bool {
    let years = readability(cells, |notation, cell| {
        let date = notation.date(cell, Century::OfBirth)?;
        Ok(date.is_some_and(|date| date.precision == DatePrecision::Year))
    });
    years.is_readable && !years.is_ambiguous
}

pub(super) fn are_times(cells: &[&str]) -> bool {
    cells.iter().any(|cell| cell.contains(':'))
        && readability(cells, |notation, cell| notation.time(cell).map(|_| true)).is_readable
}

/// The standard system whose form nine in ten of the codes have. Digits alone could be anything,
/// so ICD-9 also needs the column's name.
pub(super) fn code_system(cells: &[&str], is_named_as_diagnosis: bool) -> Option<&'static str> {
    let codes = Vec::from_iter(cells.iter().flat_map(|cell| cell.split(' ')));
    let by_form = ["atc", "icd10"].into_iter().find(|system| {
        let well_formed = codes.iter().filter(|code| is_well_formed(system, code)).count();
        !cells.is_empty() && 10 * well_formed >= 9 * codes.len()
    });
    by_form.or((is_named_as_diagnosis && are_icd9(cells)).then_some("icd9"))
}

fn is_well_formed(system: &str, code: &str) -> bool {
    let code = normal_form(system, code, true);
    code.len() <= 7
        && (system != "atc" || code.len() >= 5)
        && code[code.floor_char_boundary(1)..].starts_with(|c: char| c.is_ascii_digit())
        && malformation(system, &code, true).is_none()
}

/// The number of characters before the dot, if the cell could be an ICD-9 code.
pub(super) fn icd9_digits(cell: &str) -> Option<usize> {
    let (category, detail) = cell.split_once('.').unwrap_or((cell, ""));
    let digits = category.strip_prefix(['E', 'V']).unwrap_or(category);
    let is_formed = (1..=5).contains(&digits.len())
        && detail.len() <= 2
        && digits.bytes().chain(detail.bytes()).all(|byte| byte.is_ascii_digit());
    is_formed.then_some(category.len())
}

/// Few true codes are below 100, so a column of small numbers is a count or a score.
fn are_icd9(cells: &[&str]) -> bool {
    let lengths = Vec::from_iter(cells.iter().filter_map(|cell| icd9_digits(cell)));
    let whole = lengths.iter().filter(|length| **length >= 3).count();
    !cells.is_empty() && 10 * lengths.len() >= 9 * cells.len() && 4 * whole >= 3 * cells.len()
}

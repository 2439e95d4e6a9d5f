//! Writes the rows of a criterion, in the order in which Circe narrows them.

use super::attributes::OWN_DAYS;
use super::conventions::Convention;
use super::declarations::Declarations;
use super::text::{Clause, shifted};
use crate::atlas::definition::*;
use crate::atlas::tables::{CdmTable, RowEnding};
use crate::base::diagnostic::{Checked, Diagnostic};

/// What is read of some rows, besides their first days.
#[derive(Clone, Copy, Default)]
pub(super) struct RowUse {
    pub reads_end: bool,
    pub reads_columns: bool,
}

impl RowUse {
    pub fn by_group(group: &CriteriaGroup) -> RowUse {
        RowUse { reads_end: group.reads_end(), reads_columns: group.reads_visit() }
    }

    pub fn and(self, other: RowUse) -> RowUse {
        RowUse {
            reads_end: self.reads_end || other.reads_end,
            reads_columns: self.reads_columns || other.reads_columns,
        }
    }

    /// The option that makes a pick among the rows of one day take Circe's, where that matters.
    pub fn ties(self) -> &'static str {
        if self.reads_end || self.reads_columns { ", ties: row_id" } else { "" }
    }
}

impl Declarations<'_> {
    /// All of a criterion but its nested group.
    pub fn rows(&mut self, criterion: &RowCriterion, later_use: RowUse) -> Checked<Clause> {
        let RowCriterion { table, attributes, adjustment, nested, .. } = criterion;
        let of_attributes = RowUse {
            reads_end: attributes.iter().any(RowAttribute::reads_end),
            reads_columns: !attributes.is_empty(),
        };
        let mut used = later_use
            .and(of_attributes)
            .and(nested.as_ref().map(RowUse::by_group).unwrap_or_default());
        let mut rows = self.coded_rows(criterion);
        let dates =
            adjustment.map(|days| adjusted_dates(days, used, &criterion.path)).transpose()?;
        used.reads_end |= adjustment.is_some();
        if used.reads_end {
            rows = self.with_ends(rows, table);
        }
        if criterion.is_first {
            rows = Clause::tight(format!("first({}{})", rows.text, used.ties()));
        }
        if let Some(dates) = dates {
            rows = Clause::tight(format!("with_dates({}, {dates})", rows.text));
        }
        let tests = attributes.iter().map(|attribute| self.attribute(attribute, OWN_DAYS));
        Ok(in_fixed_period(rows.filtered(tests.collect()), criterion))
    }

    fn coded_rows(&mut self, criterion: &RowCriterion) -> Clause {
        let table = criterion.table;
        let standard = criterion.set.map(|set| self.rows_in_set(table, set, false));
        let source = criterion.source_set.map(|set| self.rows_in_set(table, set, true));
        match (standard, source) {
            (Some(standard), Some(source)) => standard
                .filtered(vec![self.call(Convention::IsAmong, &format!("this, {}", source.text))]),
            (one, other) => {
                one.or(other).unwrap_or_else(|| Clause::tight(format!("omop_{}", table.name)))
            }
        }
    }

    pub fn rows_in_set(&mut self, table: &CdmTable, set: i64, is_of_source: bool) -> Clause {
        let name = self.concept_set(set);
        self.call(Convention::rows_of(table, is_of_source), &name)
    }

    pub fn with_ends(&mut self, rows: Clause, table: &CdmTable) -> Clause {
        let convention = match table.ending {
            RowEnding::AsRecorded => return rows,
            RowEnding::OrNextDay => Convention::EndsOrNextDay,
            RowEnding::OrAfterSupply => Convention::EndsOrAfterSupply,
            RowEnding::NextDay => Convention::EndsNextDay,
        };
        self.call(convention, &rows.text)
    }
}

/// The options of `with_dates`. Circe keeps a row that ends before it starts, which no event can.
fn adjusted_dates([start, end]: [(RowEdge, i32); 2], used: RowUse, path: &str) -> Checked<String> {
    let is_in_order = start.1 <= end.1 && (start.0, end.0) != (RowEdge::End, RowEdge::Start);
    if used.reads_end && !is_in_order {
        let message = format!(
            "`{path}.DateAdjustment` can make a row end before it starts, and that end is read"
        );
        return Err(Diagnostic::error(message)
            .help("in ATLAS, move the end by at least as much as the start"));
    }
    let end = if is_in_order { end } else { start };
    let [start, end] = [start, end].map(|(edge, days)| shifted(OWN_DAYS[edge as usize], days));
    Ok(format!("start: {start}, end: {end}"))
}

/// The observation periods that enclose the dates of a user-defined period, which take those dates.
fn in_fixed_period(mut rows: Clause, criterion: &RowCriterion) -> Clause {
    let mut options = String::new();
    for (day, name) in criterion.fixed_period.into_iter().zip(OWN_DAYS) {
        if let Some(day) = day {
            rows = rows.narrowed(&format!("covering {day}"));
            options += &format!(", {name}: {day}");
        }
    }
    if options.is_empty() {
        rows
    } else {
        Clause::tight(format!("with_dates({}{options})", rows.text))
    }
}

//! The rules by which an imported study spells out Circe's conventions.
//!
//! Each reads the same in every file, so that a study can use several such files.

use crate::atlas::tables::{CdmTable, TABLES};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Convention {
    /// With the position of the table, and whether the concepts are its source concepts.
    Rows(usize, bool),
    PeriodHolding,
    InPeriodOf,
    EndsOrNextDay,
    EndsOrAfterSupply,
    EndsNextDay,
    Age,
    IsAmong,
    IsOfVisit,
}

impl Convention {
    pub fn rows_of(table: &CdmTable, is_of_source: bool) -> Convention {
        let position = TABLES.iter().position(|other| other.key == table.key);
        Convention::Rows(position.expect("it is one of them"), is_of_source)
    }

    pub fn name(self) -> String {
        match self {
            Convention::Rows(table, false) => format!("{}_rows", TABLES[table].noun),
            Convention::Rows(table, true) => format!("{}_rows_by_source", TABLES[table].noun),
            Convention::PeriodHolding => "period_holding".into(),
            Convention::InPeriodOf => "in_period_of".into(),
            Convention::EndsOrNextDay => "atlas_ends".into(),
            Convention::EndsOrAfterSupply => "atlas_drug_ends".into(),
            Convention::EndsNextDay => "atlas_next_day".into(),
            Convention::Age => "atlas_age".into(),
            Convention::IsAmong => "is_among_rows".into(),
            Convention::IsOfVisit => "is_of_visit".into(),
        }
    }

    pub fn declaration(self) -> String {
        let name = self.name();
        let (comment, rest) = match self {
            Convention::Rows(table, is_of_source) => {
                let ending = if is_of_source { "_source" } else { "" };
                let table = TABLES[table].name;
                return format!(
                    "define {name}(concepts) = in_system(concepts, omop_{table}{ending})\n"
                );
            }
            Convention::PeriodHolding => (
                "Observation periods are never merged.",
                "(date) = first(omop_observation_period covering date)",
            ),
            Convention::InPeriodOf => (
                "The rows that start in the same observation period as a date.",
                "(date, rows) = rows during period_holding(date)",
            ),
            Convention::EndsOrNextDay => (
                "A row without an end lasts until the next day.",
                "(rows) = with_dates(rows, end: if has_end = \"yes\" then end else start + 1 day)",
            ),
            Convention::EndsOrAfterSupply => (
                "A drug without an end lasts until the day after its supply.",
                "(rows) = with_dates(rows, end: if has_end = \"yes\" then end else start + coalesce(days_supply, 1) days)",
            ),
            Convention::EndsNextDay => (
                "A procedure, measurement, observation, specimen or death ends on the next day.",
                "(rows) = with_dates(rows, end: start + 1 day)",
            ),
            Convention::Age => ("Age goes by calendar years.", "(date) = year(date) - year(birth)"),
            Convention::IsAmong => (
                "Whether a row of a table is one of some others of it.",
                "(row, rows) = rows on row where row_id = row.row_id",
            ),
            Convention::IsOfVisit => (
                "Whether a row belongs to one of some visits.",
                "(row, visits) = visits where visit_occurrence_id = row.visit_occurrence_id",
            ),
        };
        format!("\n# {comment}\ndefine {name}{rest}\n")
    }
}

/// Whether an imported study may declare a rule of this name.
pub fn is_rule_name(name: &str) -> bool {
    use Convention::*;
    let of_tables = (0..TABLES.len()).flat_map(|table| [Rows(table, false), Rows(table, true)]);
    let others = [
        PeriodHolding,
        InPeriodOf,
        EndsOrNextDay,
        EndsOrAfterSupply,
        EndsNextDay,
        Age,
        IsAmong,
        IsOfVisit,
    ];
    of_tables.chain(others).any(|convention| convention.name() == name)
}

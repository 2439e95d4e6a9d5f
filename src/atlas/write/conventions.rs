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

/// A rule that reads no table of its own.
struct FixedRule {
    convention: Convention,
    name: &'static str,
    comment: &'static str,
    /// What follows the name in its `define`.
    rest: &'static str,
}

const FIXED_RULES: &[FixedRule] = &[
    FixedRule {
        convention: Convention::PeriodHolding,
        name: "period_holding",
        comment: "Observation periods are never merged.",
        rest: "(date) = first(omop_observation_period covering date)",
    },
    FixedRule {
        convention: Convention::InPeriodOf,
        name: "in_period_of",
        comment: "The rows that start in the same observation period as a date.",
        rest: "(date, rows) = rows during period_holding(date)",
    },
    FixedRule {
        convention: Convention::EndsOrNextDay,
        name: "atlas_ends",
        comment: "A row without an end lasts until the next day.",
        rest: "(rows) = with_dates(rows, end: if has_end = \"yes\" then end else start + 1 day)",
    },
    FixedRule {
        convention: Convention::EndsOrAfterSupply,
        name: "atlas_drug_ends",
        comment: "A drug without an end lasts until the day after its supply.",
        rest: "(rows) = with_dates(rows, end: if has_end = \"yes\" then end else start + coalesce(days_supply, 1) days)",
    },
    FixedRule {
        convention: Convention::EndsNextDay,
        name: "atlas_next_day",
        comment: "A procedure, measurement, observation, specimen or death ends on the next day.",
        rest: "(rows) = with_dates(rows, end: start + 1 day)",
    },
    FixedRule {
        convention: Convention::Age,
        name: "atlas_age",
        comment: "Age goes by calendar years.",
        rest: "(date) = year(date) - year(birth)",
    },
    FixedRule {
        convention: Convention::IsAmong,
        name: "is_among_rows",
        comment: "Whether a row of a table is one of some others of it.",
        rest: "(row, rows) = rows on row where row_id = row.row_id",
    },
    FixedRule {
        convention: Convention::IsOfVisit,
        name: "is_of_visit",
        comment: "Whether a row belongs to one of some visits.",
        rest: "(row, visits) = visits where visit_occurrence_id = row.visit_occurrence_id",
    },
];

impl Convention {
    pub fn rows_of(table: &CdmTable, is_of_source: bool) -> Convention {
        let position = TABLES.iter().position(|other| other.key == table.key);
        Convention::Rows(position.expect("it is one of them"), is_of_source)
    }

    pub fn name(self) -> String {
        match self {
            Convention::Rows(table, false) => format!("{}_rows", TABLES[table].noun),
            Convention::Rows(table, true) => format!("{}_rows_by_source", TABLES[table].noun),
            _ => self.fixed_rule().name.to_owned(),
        }
    }

    fn fixed_rule(self) -> &'static FixedRule {
        FIXED_RULES.iter().find(|rule| rule.convention == self).expect("all but `Rows` have one")
    }

    pub fn declaration(self) -> String {
        let name = self.name();
        if let Convention::Rows(table, is_of_source) = self {
            let ending = if is_of_source { "_source" } else { "" };
            let table = TABLES[table].name;
            return format!(
                "define {name}(concepts) = in_system(concepts, omop_{table}{ending})\n"
            );
        }
        let FixedRule { comment, rest, .. } = self.fixed_rule();
        format!("\n# {comment}\ndefine {name}{rest}\n")
    }
}

/// Whether an imported study may declare a rule of this name.
pub fn is_rule_name(name: &str) -> bool {
    let mut of_tables = (0..TABLES.len())
        .flat_map(|table| [false, true].map(|is_of_source| Convention::Rows(table, is_of_source)));
    FIXED_RULES.iter().any(|rule| rule.name == name) || of_tables.any(|rows| rows.name() == name)
}

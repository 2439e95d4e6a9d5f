//! Writes what a criterion asks of a row, or of its person.

use super::conventions::Convention;
use super::declarations::Declarations;
use super::text::{Clause, concept_list};
use crate::atlas::definition::*;
use crate::base::text::in_quotes;

/// What the text calls the first and the last day of the row that is meant.
pub(super) type DayNames<'a> = [&'a str; 2];

/// Inside a `where`.
pub(super) const OWN_DAYS: DayNames = ["start", "end"];

/// OMOP's concepts for an abnormally high and an abnormally low result.
const ABNORMAL: &str = "value_as_number < range_low or value_as_number > range_high or value_as_concept_id in [4155142, 4155143]";

impl Declarations<'_> {
    pub fn attribute(&mut self, attribute: &RowAttribute, days: DayNames) -> Clause {
        match attribute {
            RowAttribute::Range(measure, range) => in_range(&self.measure(*measure, days), range),
            RowAttribute::Concepts { column, concepts, is_excluded } => {
                let operator = if *is_excluded { "not in" } else { "in" };
                Clause::tight(format!("{column} {operator} {}", concept_list(concepts)))
            }
            RowAttribute::Person(system, concepts) => {
                Clause::tight(format!("{system}{}", concept_list(concepts)))
            }
            RowAttribute::Visit(system, concepts) => {
                let visits = format!("without_descendants({system}{})", concept_list(concepts));
                self.call(Convention::IsOfVisit, &format!("this, {visits}"))
            }
            RowAttribute::Text { column, text, function, is_negated } => {
                let found = Clause::tight(match function {
                    Some(function) => format!("{function}({column}, {})", in_quotes(text)),
                    None => format!("{column} contains {}", in_quotes(text)),
                });
                if *is_negated { found.negated() } else { found }
            }
            RowAttribute::Abnormal => Clause::tight(format!("({ABNORMAL})")),
        }
    }

    fn measure(&mut self, measure: RowMeasure, days: DayNames) -> String {
        match measure {
            RowMeasure::Whole(column) | RowMeasure::Decimal(column) => column.to_owned(),
            RowMeasure::Age(edge) => self.call(Convention::Age, days[edge as usize]).text,
            RowMeasure::Date(edge) => days[edge as usize].to_owned(),
            RowMeasure::Length => format!("days_between({}, {})", days[0], days[1]),
        }
    }
}

fn in_range(value: &str, range: &ValueRange) -> Clause {
    let compared =
        |operator: &str, bound: &str| Clause::tight(format!("{value} {operator} {bound}"));
    match range {
        ValueRange::Compared(operator, bound) => compared(operator, bound),
        ValueRange::Between([low, high]) => {
            Clause::joined(vec![compared(">=", low), compared("<=", high)], "and")
        }
        ValueRange::Outside([low, high]) => {
            Clause::joined(vec![compared("<", low), compared(">", high)], "or")
        }
    }
}

//! Reads the columns of people and of events: numbers, categories and dates.

use super::cells::{CellReader, is_among, without_zero_fraction};
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::{CategoryMap, FieldMap, Slot};
use crate::data::{CellKind, Markers};
use crate::sql::tree::*;

const NUMBER: &str = "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-2]?[0-9]{1,2})?";

impl CellReader<'_> {
    pub fn number(&mut self, slot: Slot) -> Sql {
        let kind = self.cell(slot).kind;
        let mut text = self.text(slot);
        if kind == CellKind::Other && self.format.decimal_comma == Some(true) {
            text = self.define(slot, translate(text, string(",."), string(".,")));
        }
        let mut number = text.cast(SqlType::Double);
        if matches!(kind, CellKind::Whole | CellKind::Absent) {
            number = self.define(slot, number);
        } else {
            let [is_true, is_false] =
                ["TRUE", "FALSE"].map(|word| upper(&text).equals(string(word)));
            let read = when(text.matches(NUMBER), number).when(is_true, 1).when(is_false, 0);
            number = self.define(slot, read.end());
            let problem = "a cell is not a plain number; mend it, or list a marker of missing values under `missing`";
            self.fault(
                Some(slot),
                number.is_null().and(upper(text).differs(string("NAN"))),
                problem,
            );
        }
        for marker in Markers::of(self.format).numbers {
            number = self.define(slot, nullif(number, double(marker)));
        }
        number
    }

    /// For looking up in a table of the mapping, whose cells are no markers. Missing is blank.
    fn key<T>(&mut self, slot: Slot, table: &[(String, T)]) -> Sql {
        let cells = Vec::from_iter(table.iter().map(|(cell, _)| cell.as_str()));
        coalesce(self.text_keeping(slot, &cells), string(""))
    }

    /// `spelt` gives each level of the mapping its final form.
    pub fn category(&mut self, category: &CategoryMap, spelt: fn(&str) -> String) -> Sql {
        let (slot, values, otherwise) = match category {
            CategoryMap::Fixed(level) => return string(spelt(level)),
            CategoryMap::Column(slot) => return self.text(*slot),
            CategoryMap::Countries(_) | CategoryMap::Capitals(_) => {
                unreachable!("`check` refuses them")
            }
            CategoryMap::Ids(slot) => {
                let text = self.text(*slot);
                return self.define(*slot, without_zero_fraction(&text));
            }
            CategoryMap::Translated(slot, values, otherwise) => (*slot, values, otherwise),
        };
        let text = self.key(slot, values);
        // An exact match goes first, which matters only where two cells differ in case alone.
        let exact = values.iter().filter(|(cell, _)| {
            values
                .iter()
                .any(|(other, _)| other != cell && other.to_uppercase() == cell.to_uppercase())
        });
        let exact = exact.map(|(cell, level)| (text.equals(string(cell)), level));
        let loose = values.chunk_by(|one, other| one.1 == other.1).map(|same| {
            (
                is_among(&text, &Vec::from_iter(same.iter().map(|(cell, _)| cell.as_str()))),
                &same[0].1,
            )
        });
        let found = case(exact.chain(loose).map(|(test, level)| (test, string(spelt(level)))))
            .when(text.equals(string("")), string(""))
            .otherwise(otherwise.as_deref().map(spelt).map_or(null(), string));
        let found = self.define(slot, found);
        if otherwise.is_none() {
            let problem =
                "the mapping does not say what a cell stands for; list every value under `values`";
            self.fault(Some(slot), found.is_null(), problem);
        }
        nullif(found, string(""))
    }

    pub fn field(&mut self, field: &FieldMap) -> Result<Sql, Diagnostic> {
        let earlier = self.faults.len();
        let value = match field {
            FieldMap::Number(slot) => self.number(*slot),
            FieldMap::Date(date) => self.date(date)?.day,
            FieldMap::Category(category) => self.category(category, str::to_owned),
            FieldMap::Converted(slot, unit, factors) => {
                let number = self.number(*slot);
                let text = self.key(*unit, factors);
                let factors = factors
                    .iter()
                    .map(|(cell, factor)| (is_among(&text, &[cell]), double(*factor)));
                let factor = self.define(*unit, case(factors).end());
                let problem = "the mapping has no factor for a unit; add it to `factors`";
                self.fault(Some(*unit), number.not_null().and(factor.is_null()), problem);
                number * factor
            }
        };
        self.excuse_from(earlier);
        Ok(value)
    }
}

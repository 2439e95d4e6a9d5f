//! The rows and cells of a stored cohort or analysis. What is absent or damaged is undefined.

use serde_json::Value;

use super::stored::{APPROXIMATE, Stored};
use super::{Format, Rounded, RowLabel, Shown};

#[derive(Clone, Copy)]
pub struct StoredResult<'a> {
    result: &'a Value,
    /// `None` where an earlier release wrote it.
    pub labels: Option<&'a [RowLabel]>,
    round_to: u64,
}

/// A row of a table, or a result's values.
#[derive(Clone, Copy)]
pub struct StoredRow<'a> {
    fields: &'a Value,
    steps: &'a Value,
    round_to: u64,
}

impl Stored {
    pub fn result(&self, name: &str) -> StoredResult<'_> {
        let heading = self.outline.iter().find(|heading| heading.name == name);
        StoredResult {
            result: self.results.get(name).or(self.appendices.get(name)).unwrap_or(&Value::Null),
            labels: heading.map(|heading| heading.labels.as_slice()),
            round_to: self.provenance.round_to,
        }
    }
}

impl<'a> StoredResult<'a> {
    pub fn values(self) -> StoredRow<'a> {
        let StoredResult { result, round_to, .. } = self;
        StoredRow { fields: &result["values"], steps: &result[APPROXIMATE], round_to }
    }

    pub fn has_table(self, table: &str) -> bool {
        self.result["tables"][table].is_array()
    }

    pub fn rows(self, table: &str) -> impl Iterator<Item = StoredRow<'a>> + use<'a> {
        let rows = self.result["tables"][table].as_array().into_iter().flatten();
        rows.map(move |fields| StoredRow {
            fields,
            steps: &fields[APPROXIMATE],
            round_to: self.round_to,
        })
    }

    /// A row that is absent has no cells.
    pub fn row(self, table: &str, key: &str) -> StoredRow<'a> {
        let absent = StoredRow { fields: &Value::Null, steps: &Value::Null, round_to: 1 };
        self.rows(table).find(|row| row.key() == key).unwrap_or(absent)
    }

    pub fn label(self, key: &str) -> Option<&'a RowLabel> {
        self.labels?.iter().find(|label| label.key == key)
    }
}

impl<'a> StoredRow<'a> {
    pub fn exists(self) -> bool {
        self.fields.is_object()
    }

    pub fn key(self) -> &'a str {
        self.text("key").unwrap_or_default()
    }

    pub fn has_column(self, column: &str) -> bool {
        self.fields.get(column).is_some()
    }

    /// Whether it has a value, even a masked one.
    pub fn is_defined(self, column: &str) -> bool {
        !self.fields[column].is_null()
    }

    pub fn is_masked(self, column: &str) -> bool {
        self.text(column) == Some("masked")
    }

    pub fn text(self, column: &str) -> Option<&'a str> {
        self.fields[column].as_str()
    }

    pub fn number(self, column: &str) -> Option<f64> {
        self.fields[column].as_f64()
    }

    /// 0 for an exact number.
    pub fn step(self, column: &str) -> f64 {
        self.steps[column].as_f64().filter(|step| *step > 0.0).unwrap_or(0.0)
    }

    /// A coarse 0 may stand for a few.
    pub fn is_zero(self, column: &str) -> bool {
        self.number(column) == Some(0.0) && !self.is_coarse_count(column)
    }

    fn is_coarse_count(self, column: &str) -> bool {
        self.step(column) > self.round_to as f64
    }

    /// The file has each step, but not why. A number that lacks printed digits is taken to be
    /// coarse if it is a percentage, or a count of its row is.
    pub(super) fn shown(self, column: &str, format: Format) -> Shown {
        let step = self.step(column);
        match (self.number(column), self.text(column)) {
            (Some(value), _) if step > 0.0 => {
                let is_of_coarse = ["n", "events"].iter().any(|count| self.is_coarse_count(count));
                let is_coarse = match format {
                    Format::Whole => self.is_coarse_count(column),
                    _ => {
                        step > format.last_digit(value)
                            && (format == Format::Percent || is_of_coarse)
                    }
                };
                Shown::Rounded(Rounded { value, step, format, is_coarse })
            }
            (Some(value), _) => Shown::Number(value, format),
            (_, Some("masked")) => Shown::Masked,
            (_, Some("withheld")) => Shown::Withheld,
            (_, Some("inf")) => Shown::Number(f64::INFINITY, format),
            (_, Some("-inf")) => Shown::Number(f64::NEG_INFINITY, format),
            (_, Some(text)) => Shown::Text(text.to_owned()),
            _ => Shown::Undefined,
        }
    }
}

//! The columns of a model, which are sparse where most rows have 0.

use std::sync::Arc;

use crate::base::numbers::{Numbers, count_where};
use crate::stats::model::{DesignColumn, DesignMatrix};

/// A column is sparse if at most one row in so many is not 0.
const SPARSE_ONE_IN: usize = 5;

#[derive(Clone)]
pub enum TermColumn {
    /// None is missing.
    Dense(Arc<Numbers>),
    Sparse(Vec<u32>, Vec<f64>),
}

impl TermColumn {
    pub fn new(values: impl Iterator<Item = f64>) -> TermColumn {
        TermColumn::of_known(Arc::new(Vec::from_iter(values).into()))
    }

    pub fn of_flags(flags: impl Iterator<Item = bool>) -> TermColumn {
        TermColumn::of_known(Arc::new(Numbers::Bytes(flags.map(u8::from).collect())))
    }

    pub fn of_known(numbers: Arc<Numbers>) -> TermColumn {
        let stored = match &*numbers {
            Numbers::Bytes(bytes) => count_where(bytes, |byte| byte != 0),
            Numbers::Floats(floats) => count_where(floats, |float| float != 0.0),
        };
        if stored > numbers.len() / SPARSE_ONE_IN {
            return TermColumn::Dense(numbers);
        }
        let rows = numbers.rows_other_than(0.0);
        let values =
            rows.iter().map(|row| numbers.get(*row as usize).unwrap_or(f64::NAN)).collect();
        TermColumn::Sparse(rows, values)
    }

    fn borrowed(&self) -> DesignColumn<'_> {
        match self {
            TermColumn::Dense(numbers) => match &**numbers {
                Numbers::Bytes(bytes) => DesignColumn::Bytes(bytes),
                Numbers::Floats(floats) => DesignColumn::Dense(floats),
            },
            TermColumn::Sparse(rows, values) => DesignColumn::Sparse(rows, values),
        }
    }

    pub fn to_dense(&self, rows: usize) -> std::borrow::Cow<'_, [f64]> {
        self.borrowed().to_dense(rows)
    }

    /// Row by row.
    pub fn times(&self, other: &TermColumn, rows: usize) -> TermColumn {
        let [one, other] = [self, other].map(|column| column.to_dense(rows));
        TermColumn::new(one.iter().zip(other.iter()).map(|(a, b)| a * b))
    }

    pub fn dot(&self, weights: &[f64]) -> f64 {
        match self {
            TermColumn::Dense(numbers) => {
                numbers.iter().flatten().zip(weights).map(|(x, w)| x * w).sum()
            }
            TermColumn::Sparse(rows, values) => {
                rows.iter().zip(values).map(|(row, x)| x * weights[*row as usize]).sum()
            }
        }
    }
}

/// From the columns of each term. The terms are numbered as they stand.
pub fn design_matrix<'c>(
    rows: usize,
    terms: impl IntoIterator<Item = &'c [TermColumn]>,
) -> DesignMatrix<'c> {
    let columns = (terms.into_iter().enumerate())
        .flat_map(|(term, columns)| columns.iter().map(move |column| (term, column.borrowed())));
    DesignMatrix::new(rows, columns)
}

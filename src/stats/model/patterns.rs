//! The distinct rows of a design that has few, such as that of one category.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::design::{DesignColumn, DesignMatrix, ScaledColumn};

const SAMPLED_ROWS: usize = 256;
/// With fewer rows for each pattern, to find them would save little.
const ROWS_A_PATTERN: usize = 64;

pub(super) struct Patterns {
    /// They are numbered in no useful order, and some numbers may have no row.
    pub of_rows: Vec<u32>,
    /// The standardised columns, with a value for each number.
    pub columns: Vec<Vec<f64>>,
    pub count: usize,
}

impl Patterns {
    /// `None` if they would be more than `most`, or not far fewer than the rows.
    pub fn new(design: &DesignMatrix, most: usize) -> Option<Patterns> {
        let most = most.min(design.rows / ROWS_A_PATTERN);
        (design.rows >= 4 * SAMPLED_ROWS && repeats_often(design)).then_some(())?;
        if let [ScaledColumn { values: DesignColumn::Bytes(bytes), scaling, .. }] =
            design.columns[..]
        {
            let values = (0..=bytes.iter().copied().max()?).map(|byte| scaling.apply(byte.into()));
            let values = Vec::from_iter(values);
            let of_rows = bytes.iter().copied().map(u32::from).collect();
            return (values.len() <= most).then(|| Patterns {
                of_rows,
                count: values.len(),
                columns: vec![values],
            });
        }
        let mut patterns =
            Patterns { of_rows: vec![0; design.rows], columns: Vec::new(), count: 1 };
        for column in &design.columns {
            // A row where the column is 0 keeps its number, so a sparse column need not visit it.
            let zero = column.scaling.apply(0.0);
            let mut values = vec![zero; patterns.count];
            let mut numbers = HashMap::default();
            column.update(0, &mut patterns.of_rows, |number, value| {
                if value != zero && values.len() <= most {
                    *number = *numbers.entry((*number, value.to_bits())).or_insert_with(|| {
                        patterns.columns.iter_mut().for_each(|all| all.push(all[*number as usize]));
                        values.push(value);
                        values.len() as u32 - 1
                    });
                }
            });
            patterns.count = Some(values.len()).filter(|count| *count <= most)?;
            patterns.columns.push(values);
        }
        Some(patterns)
    }

    /// For each pattern, the sums of what some rows give.
    #[inline(always)]
    pub fn sums<const N: usize>(
        &self,
        rows: impl Iterator<Item = usize>,
        of_row: impl Fn(usize) -> [f64; N],
    ) -> Vec<[f64; N]> {
        let mut sums = vec![[0.0; N]; self.count];
        for row in rows {
            let sums = &mut sums[self.of_rows[row] as usize];
            sums.iter_mut().zip(of_row(row)).for_each(|(sum, value)| *sum += value);
        }
        sums
    }

    /// As [`Patterns::sums`] of all rows, if the design is one sparse column. Only its stored rows are
    /// visited, and the first pattern has what they leave of the `totals`.
    pub fn sums_by_subtraction<const N: usize>(
        &self,
        design: &DesignMatrix,
        totals: impl Fn() -> [f64; N],
        of_row: impl Fn(usize) -> [f64; N],
    ) -> Option<Vec<[f64; N]>> {
        let [ScaledColumn { values: DesignColumn::Sparse(rows, _), .. }] = design.columns[..]
        else {
            return None;
        };
        let stored = rows.iter().map(|row| *row as usize);
        let mut sums = self.sums(stored.filter(|row| self.of_rows[*row] > 0), of_row);
        let totals = totals();
        let of_others = added(sums.iter().copied());
        sums[0] = std::array::from_fn(|at| totals[at] - of_others[at]);
        Some(sums)
    }
}

pub(super) fn added<const N: usize>(terms: impl Iterator<Item = [f64; N]>) -> [f64; N] {
    terms.fold([0.0; N], |sums, term| std::array::from_fn(|at| sums[at] + term[at]))
}

fn repeats_often(design: &DesignMatrix) -> bool {
    let rows = (0..SAMPLED_ROWS).map(|at| at * design.rows / SAMPLED_ROWS);
    let bits =
        |row| Vec::from_iter(design.columns.iter().map(|column| column.value(row).to_bits()));
    2 * BTreeSet::from_iter(rows.map(bits)).len() <= SAMPLED_ROWS
}

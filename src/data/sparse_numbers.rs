//! A column of numbers that most rows lack, as do all events but those of one table.

use crate::base::numbers::{Numbers, positions_where};

#[derive(Debug, Clone, PartialEq)]
pub struct SparseNumbers {
    rows: usize,
    /// For each 64 rows, a bit for each that has a value, and how many earlier rows have one.
    words: Vec<(u64, u32)>,
    values: Vec<f64>,
}

impl SparseNumbers {
    /// From the rows that have a value, in order.
    fn new(rows: usize, known: impl Iterator<Item = (usize, f64)>) -> SparseNumbers {
        let mut words = vec![(0_u64, 0); rows.div_ceil(64)];
        let mut values = Vec::with_capacity(known.size_hint().0);
        for (row, value) in known {
            words[row / 64].0 |= 1 << (row % 64);
            values.push(value);
        }
        for word in 1..words.len() {
            words[word].1 = words[word - 1].1 + words[word - 1].0.count_ones();
        }
        SparseNumbers { rows, words, values }
    }

    /// Each part comes with its number of rows, of which it may have only the first.
    pub(super) fn joined(parts: Vec<(Numbers, usize)>) -> SparseNumbers {
        let rows = parts.iter().map(|(_, rows)| rows).sum();
        let mut end = 0;
        let known = parts.into_iter().flat_map(|(numbers, rows)| {
            let start = end;
            end += rows;
            (0..numbers.len().min(rows)).filter_map(move |at| Some((start + at, numbers.get(at)?)))
        });
        SparseNumbers::new(rows, known)
    }

    #[inline]
    fn is_known(&self, row: usize) -> bool {
        self.words[row / 64].0 >> (row % 64) & 1 == 1
    }

    /// Of a row that has one.
    #[inline]
    fn value(&self, row: usize) -> f64 {
        let (bits, earlier) = self.words[row / 64];
        self.values[(earlier + (bits & ((1 << (row % 64)) - 1)).count_ones()) as usize]
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<f64> {
        self.is_known(row).then(|| self.value(row))
    }

    pub fn count_known(&self) -> usize {
        self.values.len()
    }

    pub fn gathered(&self, rows: &[u32]) -> SparseNumbers {
        let known = positions_where(rows, |row| self.is_known(*row as usize));
        let values =
            known.into_iter().map(|at| (at as usize, self.value(rows[at as usize] as usize)));
        SparseNumbers::new(rows.len(), values)
    }

    pub fn to_dense(&self) -> Numbers {
        let mut floats = vec![f64::NAN; self.rows];
        let mut values = self.values.iter();
        for ((mut bits, _), floats) in self.words.iter().copied().zip(floats.chunks_mut(64)) {
            for value in values.by_ref().take(bits.count_ones() as usize) {
                floats[bits.trailing_zeros() as usize] = *value;
                bits &= bits - 1;
            }
        }
        Numbers::Floats(floats)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_the_values_of_the_dense_column_in_any_order() {
        let some =
            |count: u32| (0..count).map(|at| (at % 3 > 0).then_some(f64::from(at) - 0.5)).collect();
        let parts = || {
            vec![(Numbers::default(), 70), (some(90), 90), (Numbers::default(), 32), (some(5), 9)]
        };
        let sparse = SparseNumbers::joined(parts());
        let dense = Numbers::joined(parts(), None);
        assert_eq!(sparse.to_dense(), dense);
        let rows = Vec::from_iter((0..150).map(|at| at * 37 % 201));
        let gathered = sparse.gathered(&rows);
        assert!((0..150).map(|row| gathered.get(row)).eq(dense.gathered(&rows).iter()));
    }
}

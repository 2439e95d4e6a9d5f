//! Linear equations among counts, solved for the least important count of each.

use std::collections::BTreeMap;

/// Counts with their weights, whose sum is 0.
pub(super) type Equation = Vec<(usize, f64)>;
/// Weights by the count that they belong to.
pub(super) type Combination = BTreeMap<usize, f64>;

/// A weight under this is rounding error.
pub(super) const NEGLIGIBLE: f64 = 1e-6;

pub(super) fn add_scaled<'a>(
    sum: &mut Combination,
    factor: f64,
    terms: impl IntoIterator<Item = (&'a usize, &'a f64)>,
) {
    for (count, weight) in terms {
        let total = sum.entry(*count).or_default();
        *total += factor * weight;
        if total.abs() < NEGLIGIBLE {
            sum.remove(count);
        }
    }
}

/// The equations in echelon form. A count is free, or a combination of those before it in the order.
pub(super) struct Echelon {
    order: Vec<usize>,
    place_of: Vec<usize>,
    /// By place, and of places.
    rows: Vec<Option<Combination>>,
}

impl Echelon {
    /// `order` has every count once, the most important first.
    pub fn new(order: Vec<usize>) -> Echelon {
        let mut place_of = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, count)| place_of[*count] = place);
        Echelon { rows: vec![None; order.len()], order, place_of }
    }

    /// Ignores an equation that would fix a count which has to stay free.
    pub fn add(&mut self, equation: &Equation, stays_free: impl Fn(usize) -> bool) {
        let mut sum = Combination::new();
        for (count, weight) in equation {
            add_scaled(&mut sum, 1.0, [(&self.place_of[*count], weight)]);
        }
        while let Some((last, weight)) = sum.pop_last() {
            match &self.rows[last] {
                Some(row) => add_scaled(&mut sum, weight, row),
                None if stays_free(self.order[last]) => return,
                None => {
                    sum.values_mut().for_each(|other| *other /= -weight);
                    self.rows[last] = Some(sum);
                    return;
                }
            }
        }
    }

    /// Extends a linear function from the free counts to all.
    pub fn evaluate(&self, of_free: impl Fn(usize) -> Combination) -> Vec<Combination> {
        let mut values = vec![Combination::new(); self.order.len()];
        for (count, row) in self.order.iter().zip(&self.rows) {
            values[*count] = match row {
                None => of_free(*count),
                Some(row) => row.iter().fold(Combination::new(), |mut sum, (place, weight)| {
                    add_scaled(&mut sum, *weight, &values[self.order[*place]]);
                    sum
                }),
            };
        }
        values
    }
}

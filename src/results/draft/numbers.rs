//! A draft's estimates, each with what decides how many of its digits may be published.

use std::sync::Arc;

use super::{Draft, DraftCell};
use crate::results::cell::{Basis, CellId};
use crate::results::layout::field;
use crate::results::precision::{Neighbours, NumberPrecision};
use crate::results::{Format, Scale, Uncertainty};
use crate::stats::Z_95;

impl Draft {
    fn add_number(
        &mut self,
        value: Option<f64>,
        format: Format,
        precision: NumberPrecision,
        basis: &Basis,
    ) -> CellId {
        let value = value.unwrap_or(f64::NAN);
        self.add(DraftCell::Number { value, format, precision, basis: basis.clone() })
    }

    /// With masking it keeps only its printed digits, unless its basis is empty. NaN is undefined.
    pub fn number(
        &mut self,
        value: impl Into<Option<f64>>,
        format: Format,
        basis: &Basis,
    ) -> CellId {
        self.add_number(value.into(), format, NumberPrecision::Printed, basis)
    }

    /// With masking it keeps only the digits that its uncertainty needs.
    pub fn estimate(
        &mut self,
        value: impl Into<Option<f64>>,
        uncertainty: Uncertainty,
        format: Format,
        basis: &Basis,
    ) -> CellId {
        self.add_number(value.into(), format, NumberPrecision::Estimate(uncertainty), basis)
    }

    /// As [`Draft::estimate`], for a sum over people, which grows with their number.
    pub fn total(
        &mut self,
        value: f64,
        uncertainty: Uncertainty,
        format: Format,
        basis: &Basis,
    ) -> CellId {
        self.add_number(Some(value), format, NumberPrecision::Total(uncertainty), basis)
    }

    /// An estimate and its 95% limits, whose width tells the uncertainty.
    pub fn interval(
        &mut self,
        values: [Option<f64>; 3],
        scale: Scale,
        people: u64,
        format: Format,
        basis: &Basis,
    ) -> [CellId; 3] {
        let [_, lower, upper] = values.map(|value| value.unwrap_or(f64::NAN));
        values.map(|value| {
            let width = match scale {
                Scale::Ratio => libm::log(upper / lower) * value.unwrap_or(f64::NAN),
                Scale::Difference | Scale::Amount => upper - lower,
            };
            self.estimate(value, Uncertainty { se: width / (2.0 * Z_95), people }, format, basis)
        })
    }

    /// Says that an estimate is made of a small count that no cell has, and that one person of
    /// that count moves it by so many standard errors.
    pub fn hide_small_count(&mut self, estimate: CellId, standard_errors: f64) {
        if let DraftCell::Number { precision, .. } = &mut self.cells[estimate.0]
            && let NumberPrecision::Estimate(uncertainty) = *precision
            && let shift = standard_errors * uncertainty.se
            && shift > 0.0
            && shift.is_finite()
        {
            *precision = NumberPrecision::Stratified(uncertainty, shift);
        }
    }

    /// Says that no absolute value in a column of some tables is above this cell's. It reads "about"
    /// where it is rounded to less than one of them.
    pub fn greatest_of(&mut self, greatest: CellId, tables: &[&str], column: &str) {
        let rows = tables.iter().flat_map(|table| self.layout.rows(table));
        let others = rows.filter_map(|(_, fields)| field(fields, column)).collect();
        self.maxima.push((greatest, others));
    }

    /// `sorted` has the values of so many people. With masking it is no single person's value.
    pub fn quantile(
        &mut self,
        value: Option<f64>,
        probability: f64,
        (sorted, people): (&[f64], u64),
        format: Format,
        basis: &Basis,
    ) -> CellId {
        self.quantiles([(value, probability)], (sorted, people), format, basis)[0]
    }

    /// As [`Draft::quantile`], for several of one sample, which rounding leaves in their order.
    pub fn quantiles<const N: usize>(
        &mut self,
        quantiles: [(Option<f64>, f64); N],
        (sorted, people): (&[f64], u64),
        format: Format,
        basis: &Basis,
    ) -> [CellId; N] {
        let all: Option<Arc<[Neighbours]>> = quantiles
            .iter()
            .map(|(value, probability)| {
                Some(Neighbours::new(sorted, (*value)?, *probability, people))
            })
            .collect();
        std::array::from_fn(|at| {
            let precision = all
                .clone()
                .map_or(NumberPrecision::Printed, |all| NumberPrecision::Quantile(all, at));
            self.add_number(quantiles[at].0, format, precision, basis)
        })
    }

    /// The cells `p` and `log10_p`.
    pub fn p_value(&mut self, ln_p: Option<f64>, basis: &Basis) -> [CellId; 2] {
        let p = ln_p.map(libm::exp);
        let log10_p = ln_p.map(|ln_p| ln_p / std::f64::consts::LN_10);
        // |d ln p / dz| is at most 1 + z, and z at most √(−2 ln p).
        let slope = 1.0 + (-2.0 * ln_p.unwrap_or(0.0)).abs().sqrt();
        let of_p = NumberPrecision::Tail(slope * p.unwrap_or(0.0));
        let of_logarithm = NumberPrecision::Tail(slope / std::f64::consts::LN_10);
        [
            self.add_number(p, Format::PValue, of_p, basis),
            self.add_number(log10_p, Format::Decimals(1), of_logarithm, basis),
        ]
    }
}

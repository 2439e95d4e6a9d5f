//! Measures of disproportionality in a 2×2 table.

use libm::{exp, log2};

use crate::stats::tails::gamma_quantile;
use crate::stats::{Z_95, fisher};

/// `a` has the item and the outcome, `b` the item only, `c` the outcome only, `d` neither.
#[derive(Debug, Clone, Copy)]
pub(super) struct TwoByTwo {
    pub a: u64,
    pub b: u64,
    pub c: u64,
    pub d: u64,
}

impl TwoByTwo {
    pub fn cells(self) -> [u64; 4] {
        [self.a, self.b, self.c, self.d]
    }

    fn raw(self) -> [f64; 4] {
        self.cells().map(|count| count as f64)
    }

    pub fn has_zero(self) -> bool {
        self.cells().contains(&0)
    }

    /// False if a margin is 0, as when everyone has the item.
    pub fn is_comparison(self) -> bool {
        let TwoByTwo { a, b, c, d } = self;
        ![a + b, c + d, a + c, b + d].contains(&0)
    }

    /// With ½ added to every cell if any is 0. NaN if there is no comparison.
    fn corrected(self) -> [f64; 4] {
        let addition =
            if self.is_comparison() { f64::from(self.has_zero()) / 2.0 } else { f64::NAN };
        self.raw().map(|count| count + addition)
    }

    pub fn expected(self) -> f64 {
        let [a, b, c, d] = self.raw();
        (a + b) * (a + c) / (a + b + c + d)
    }

    /// The item's frequency among cases over that among the others.
    pub fn ratio(self) -> f64 {
        let [a, b, c, d] = self.raw();
        (a / (a + c)) / (b / (b + d))
    }

    pub fn ror(self) -> f64 {
        let [a, b, c, d] = self.raw();
        a * d / (b * c)
    }

    pub fn prr(self) -> f64 {
        let [a, b, c, d] = self.raw();
        (a / (a + b)) / (c / (c + d))
    }

    /// The estimate from the corrected cells, and its bounds.
    pub fn ror_interval(self) -> [f64; 3] {
        let [a, b, c, d] = self.corrected();
        interval(a * d / (b * c), 1.0 / a + 1.0 / b + 1.0 / c + 1.0 / d)
    }

    pub fn prr_interval(self) -> [f64; 3] {
        let [a, b, c, d] = self.corrected();
        interval((a / (a + b)) / (c / (c + d)), 1.0 / a - 1.0 / (a + b) + 1.0 / c - 1.0 / (c + d))
    }

    pub fn ic(self) -> f64 {
        self.ic_at(self.a as f64 + 0.5)
    }

    /// A quantile of the count, from [`count_quantile`], on the scale of the information component.
    pub fn ic_at(self, count: f64) -> f64 {
        log2(count / (self.expected() + 0.5))
    }

    pub fn ln_p(self) -> f64 {
        fisher::two_by_two(self.a, self.b, self.c, self.d)
    }
}

/// The part of an IC bound that is slow to compute. It depends on `a` alone, so pairs can share it.
pub(super) fn count_quantile(a: u64, probability: f64) -> f64 {
    gamma_quantile(a as f64 + 0.5, probability)
}

fn interval(estimate: f64, variance_of_log: f64) -> [f64; 3] {
    [0.0, -Z_95, Z_95].map(|z| estimate * exp(z * variance_of_log.sqrt()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn matches_the_r_package_pvda() {
        let table = TwoByTwo { a: 12, b: 88, c: 30, d: 870 };
        let found = [
            &table.ror_interval()[..],
            &table.prr_interval(),
            &[table.ic(), table.ic_at(count_quantile(12, 0.025))],
        ]
        .concat();
        let expected = [3.954545, 1.955065, 7.998929, 3.6, 1.904377, 6.805375, 1.411195, 0.481004];
        found
            .into_iter()
            .zip(expected)
            .for_each(|(found, expected)| assert_close(found, expected, 2e-6));
    }

    #[test]
    fn a_zero_cell_leaves_the_ratio_infinite_and_corrects_the_interval() {
        let table = TwoByTwo { a: 5, b: 0, c: 5, d: 5 };
        assert_eq!((table.ror(), table.ratio()), (f64::INFINITY, f64::INFINITY));
        // (5.5 × 5.5) / (0.5 × 5.5)
        assert_close(table.ror_interval()[0], 11.0, 1e-12);
    }
}

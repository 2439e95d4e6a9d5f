//! Measures of disproportionality in a 2×2 table.

use libm::{exp, log, log2};

use crate::stats::tails::{gamma_quantile, ln_normal_two_sided, ln_poisson_two_sided};
use crate::stats::{ChiSquared, Z_95, fisher};

/// `a` has the item and the outcome, `b` the item only, `c` the outcome only, `d` neither.
#[derive(Debug, Clone, Copy)]
pub struct TwoByTwo {
    pub a: u64,
    pub b: u64,
    pub c: u64,
    pub d: u64,
    /// What `a` would be without any association, within strata if there are any.
    pub expected: f64,
    /// With strata, the variance of `a` around that.
    pub variance: Option<f64>,
    /// Whether the outcome is the drug, and the item its reaction.
    pub is_reversed: bool,
}

/// What every ranking gives of a table.
pub struct SignalMeasures {
    pub table: TwoByTwo,
    /// `expected`, `ratio`, `ror` and `prr`, each with the standard error of its logarithm.
    pub points: [(f64, f64); 4],
    /// Each with its 95% limits. The first two are from the corrected cells.
    pub ror: [f64; 3],
    pub prr: [f64; 3],
    pub ic: [f64; 3],
    /// The logarithms of p and q.
    pub tests: [Option<f64>; 2],
}

impl SignalMeasures {
    pub fn new(table: TwoByTwo, tests: [Option<f64>; 2]) -> SignalMeasures {
        let ror = table.ror_interval();
        let prr = table.prr_interval();
        let [a, b, c, d] = table.corrected();
        let points = [
            (table.expected, (1.0 / (a + b) + 1.0 / (a + c)).sqrt()),
            (table.ratio(), (1.0 / a - 1.0 / (a + c) + 1.0 / b - 1.0 / (b + d)).sqrt()),
            (table.ror(), log(ror[2] / ror[1]) / (2.0 * Z_95)),
            (table.prr(), log(prr[2] / prr[1]) / (2.0 * Z_95)),
        ];
        let [low, high] = [0.025, 0.975].map(|p| table.ic_at(count_quantile(table.a, p)));
        SignalMeasures { table, points, ror, prr, ic: [table.ic(), low, high], tests }
    }
}

impl TwoByTwo {
    pub fn new(a: u64, b: u64, c: u64, d: u64) -> TwoByTwo {
        let expected = (a + b) as f64 * (a + c) as f64 / (a + b + c + d) as f64;
        TwoByTwo { a, b, c, d, expected, variance: None, is_reversed: false }
    }

    /// With Mantel and Haenszel's sums for the expected count and its hypergeometric variance. Each
    /// stratum comes as those with the item, those with the outcome, and its size.
    #[inline]
    pub fn stratified(self, strata: impl Iterator<Item = [f64; 3]>) -> TwoByTwo {
        let mut expected = 0.0;
        let mut variance = 0.0;
        for [with, cases, size] in strata.filter(|[.., size]| *size > 0.0) {
            let mean = with * cases / size;
            expected += mean;
            variance += mean * (size - with) * (size - cases) / (size * (size - 1.0).max(1.0));
        }
        TwoByTwo { expected, variance: Some(variance), ..self }
    }

    /// The cells with those of the drug first.
    fn by_drug(self, [a, b, c, d]: [f64; 4]) -> [f64; 4] {
        if self.is_reversed { [a, c, b, d] } else { [a, b, c, d] }
    }

    pub fn cells(self) -> [u64; 4] {
        [self.a, self.b, self.c, self.d]
    }

    pub fn total(self) -> u64 {
        self.cells().iter().sum()
    }

    fn raw(self) -> [f64; 4] {
        self.cells().map(|count| count as f64)
    }

    pub fn has_zero(self) -> bool {
        self.cells().contains(&0)
    }

    /// False if a margin is 0, as when everyone has the item.
    pub fn is_comparison(self) -> bool {
        let TwoByTwo { a, b, c, d, .. } = self;
        ![a + b, c + d, a + c, b + d].contains(&0)
    }

    /// With ½ added to every cell if any is 0. NaN if there is no comparison.
    fn corrected(self) -> [f64; 4] {
        let addition =
            if self.is_comparison() { f64::from(self.has_zero()) / 2.0 } else { f64::NAN };
        self.raw().map(|count| count + addition)
    }

    /// The item's frequency among cases over that among the others.
    pub fn ratio(self) -> f64 {
        let [a, b, c, d] = self.raw();
        (a / (a + c)) / (b / (b + d))
    }

    /// The reporting odds ratio.
    pub fn ror(self) -> f64 {
        let [a, b, c, d] = self.raw();
        a * d / (b * c)
    }

    /// The proportional reporting ratio.
    pub fn prr(self) -> f64 {
        let [a, b, c, d] = self.by_drug(self.raw());
        (a / (a + b)) / (c / (c + d))
    }

    /// The estimate from the corrected cells, and Woolf's limits.
    pub fn ror_interval(self) -> [f64; 3] {
        let [a, b, c, d] = self.corrected();
        interval(a * d / (b * c), 1.0 / a + 1.0 / b + 1.0 / c + 1.0 / d)
    }

    /// A number that is quick to work out, and never below the lower bound: eˣ ≥ 1 + x + x²/2.
    pub fn ror_lower_ceiling(self) -> f64 {
        let [a, b, c, d] = self.corrected();
        let x = Z_95 * ((a + d) / (a * d) + (b + c) / (b * c)).sqrt();
        a * d / (b * c * (1.0 + x + x * x / 2.0)) * (1.0 + 1e-12)
    }

    pub fn prr_interval(self) -> [f64; 3] {
        let [a, b, c, d] = self.by_drug(self.corrected());
        interval((a / (a + b)) / (c / (c + d)), 1.0 / a - 1.0 / (a + b) + 1.0 / c - 1.0 / (c + d))
    }

    /// The information component, log₂((a + ½) / (expected + ½)).
    pub fn ic(self) -> f64 {
        self.ic_at(self.a as f64 + 0.5)
    }

    /// A quantile of the count, from [`count_quantile`], on the scale of the information component.
    pub fn ic_at(self, count: f64) -> f64 {
        log2(count / (self.expected + 0.5))
    }

    /// With Yates's correction.
    pub fn chi_squared(self) -> f64 {
        let [a, b, c, d] = self.raw();
        let excess = ((a * d - b * c).abs() - (a + b + c + d) / 2.0).max(0.0);
        (a + b + c + d) * excess * excess / ((a + b) * (c + d) * (a + c) * (b + d))
    }

    /// Fisher's test or, with strata, Mantel and Haenszel's. Where that is too coarse an
    /// approximation, the Poisson tail, which errs on the safe side.
    pub fn ln_p(self) -> f64 {
        match self.variance {
            None => fisher::two_by_two(self.a, self.b, self.c, self.d),
            Some(variance @ 5.0..) => ln_normal_two_sided(
                ((self.a as f64 - self.expected).abs() - 0.5).max(0.0) / variance.sqrt(),
            ),
            Some(_) => ln_poisson_two_sided(self.a, self.expected),
        }
    }

    /// A number that is quick to work out, and never above [`TwoByTwo::ln_p`].
    ///
    /// The table's own probability is at least that of two binomials. Each is at least e to the minus
    /// half its deviance, over √(8 × its count), and ln x ≤ x − 1 bounds the deviance of b, c and d.
    pub fn ln_p_floor(self) -> f64 {
        if self.variance.is_some() || !self.is_comparison() {
            return self.ln_p();
        }
        let [a, b, c, d] = self.raw();
        let excess = a - self.expected;
        let of_a = if self.a > 0 { a * ln_ceiling(a / self.expected) } else { 0.0 } - excess;
        let others =
            excess * excess * (1.0 / (b + excess) + 1.0 / (c + excess) + 1.0 / (d - excess));
        -of_a - others - 0.5 * ln_ceiling(64.0 * a.max(1.0) * c.max(1.0))
    }

    /// The measures that meet their customary criteria for a signal.
    pub fn signals(self, eb05: Option<f64>) -> Vec<&'static str> {
        let criteria = [
            ("ROR", self.a >= 3 && self.ror_interval()[1] > 1.0),
            ("PRR", self.a >= 3 && self.prr() >= 2.0 && self.chi_squared() >= 4.0),
            ("IC", self.ic_at(count_quantile(self.a, 0.025)) > 0.0),
            ("EBGM", eb05.is_some_and(|eb05| eb05 >= 2.0)),
        ];
        criteria.into_iter().filter_map(|(name, is_met)| is_met.then_some(name)).collect()
    }
}

/// Woolf's test that the tables have one odds ratio. `None` unless two of them make a comparison.
pub fn heterogeneity(tables: impl Iterator<Item = TwoByTwo>) -> Option<ChiSquared> {
    let estimates = Vec::from_iter(tables.filter(|table| table.is_comparison()).map(|table| {
        let [a, b, c, d] = table.corrected();
        (log(a * d / (b * c)), 1.0 / (1.0 / a + 1.0 / b + 1.0 / c + 1.0 / d))
    }));
    let degrees = estimates.len().checked_sub(1).filter(|degrees| *degrees > 0)?;
    let total_weight: f64 = estimates.iter().map(|(_, weight)| weight).sum();
    let mean =
        estimates.iter().map(|(ln_ratio, weight)| ln_ratio * weight).sum::<f64>() / total_weight;
    let squares =
        estimates.iter().map(|(ln_ratio, weight)| weight * (ln_ratio - mean) * (ln_ratio - mean));
    Some(ChiSquared { statistic: squares.sum(), degrees })
}

/// Norén's Ω and its lower bound. Each pair of counts is of cases and others: those with neither
/// item, the first only and the second only, and then those with `both`.
pub fn omega(apart: [[u64; 2]; 3], both: [u64; 2]) -> Option<[f64; 2]> {
    let [neither, first, second] = apart.map(|[cases, others]| cases as f64 / others as f64);
    if !neither.is_finite() || first.is_nan() || second.is_nan() {
        return None;
    }
    let risk = 1.0 - 1.0 / (neither.max(first) + neither.max(second) - neither + 1.0);
    let expected = risk * (both[0] + both[1]) as f64;
    Some(
        [both[0] as f64 + 0.5, count_quantile(both[0], 0.025)]
            .map(|count| log2(count / (expected + 0.5))),
    )
}

/// The part of an IC bound that is slow to compute. It depends on `a` alone, so pairs can share it.
pub fn count_quantile(a: u64, probability: f64) -> f64 {
    gamma_quantile(a as f64 + 0.5, probability)
}

/// At most 0.06 above ln x. The bits of a float rise almost as its logarithm does.
fn ln_ceiling(x: f64) -> f64 {
    (x.to_bits() as i64 as f64 / (1_u64 << 52) as f64 - 1023.0 + 0.0861) * std::f64::consts::LN_2
}

fn interval(estimate: f64, variance_of_log: f64) -> [f64; 3] {
    let factor = exp(Z_95 * variance_of_log.sqrt());
    [estimate, estimate / factor, estimate * factor]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn matches_the_r_package_pvda() {
        let table = TwoByTwo::new(12, 88, 30, 870);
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
    fn omega_matches_the_script_of_kontsioti_and_others() {
        let [omega, lower] = omega([[10, 990], [30, 970], [20, 980]], [20, 180]).unwrap();
        assert_close(omega, 1.283663, 1e-6);
        assert_close(lower, 0.582294, 1e-6);
    }

    #[test]
    fn a_zero_cell_leaves_the_ratio_infinite_and_corrects_the_interval() {
        let table = TwoByTwo::new(5, 0, 5, 5);
        assert_eq!((table.ror(), table.ratio()), (f64::INFINITY, f64::INFINITY));
        // (5.5 × 5.5) / (0.5 × 5.5)
        assert_close(table.ror_interval()[0], 11.0, 1e-12);
    }
}

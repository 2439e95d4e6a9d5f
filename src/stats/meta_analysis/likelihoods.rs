//! One ratio for all sites, from the sum of their profile log-likelihoods. That sum is the profile
//! of one model of all their rows, stratified by site, in which each has its own other coefficients.

use crate::stats::line_search::boundary;
use crate::stats::model::Contrast;
use crate::stats::ratio_grid::{GridCurve, POINTS, ln_ratios, maximum_within_grid};
use crate::stats::{ChiSquared, Z_95};

/// A limit whose logarithm lies beyond this is 0 or infinite.
const FARTHEST_LIMIT: f64 = 30.0;

#[derive(Debug, Clone)]
pub enum SiteLikelihood {
    /// Through the signed roots of the deviance, which lie on nearly a straight line.
    Profile(GridCurve),
    Normal(Contrast),
}

impl SiteLikelihood {
    pub fn of_signed_roots(roots: [f64; POINTS]) -> SiteLikelihood {
        SiteLikelihood::Profile(GridCurve::through(roots))
    }

    /// Less its maximum.
    fn ln_likelihood(&self, ln_ratio: f64) -> f64 {
        let of_root = |root: f64| -root * root / 2.0;
        let curve = match self {
            SiteLikelihood::Profile(curve) => curve,
            SiteLikelihood::Normal(estimate) => {
                return of_root((ln_ratio - estimate.value) / estimate.standard_error);
            }
        };
        let [first, second, .., _, last] = ln_ratios();
        if (first..=last).contains(&ln_ratio) {
            return of_root(curve.at(ln_ratio));
        }
        // Far out, a log-likelihood of events is straight.
        let [end, inner] = [first, second].map(|knot| -knot * ln_ratio.signum());
        let [at_end, at_inner] = [end, inner].map(|knot| of_root(curve.at(knot)));
        (at_end + (at_end - at_inner) / (end - inner) * (ln_ratio - end)).min(0.0)
    }
}

/// On the scale of the ratio's logarithm.
#[derive(Debug, Clone, Copy)]
pub struct PooledLikelihood {
    pub value: f64,
    /// At 95%, where the likelihood has fallen by 1.92.
    pub limits: [f64; 2],
    pub ln_p: f64,
}

impl PooledLikelihood {
    /// `None` unless the likelihood has its peak within the grid, and falls away on both sides.
    pub fn new(sites: &[SiteLikelihood]) -> Option<PooledLikelihood> {
        let total = |ln_ratio| sites.iter().map(|site| site.ln_likelihood(ln_ratio)).sum::<f64>();
        let value = maximum_within_grid(total);
        let deviance = |ln_ratio| 2.0 * (total(value) - total(ln_ratio));
        let is_plausible = |ln_ratio| deviance(ln_ratio) < Z_95 * Z_95;
        let ends = [-FARTHEST_LIMIT, FARTHEST_LIMIT];
        let is_inside = value.abs() < ln_ratios()[POINTS - 1] - 1e-3;
        (is_inside && !ends.into_iter().any(is_plausible)).then(|| PooledLikelihood {
            value,
            limits: ends.map(|end| boundary(value, end, is_plausible)),
            ln_p: ChiSquared { statistic: deviance(0.0).max(0.0), degrees: 1 }.ln_p(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;
    use crate::stats::ratio_grid::RATIOS;

    /// Of so many events among the exposed and the others, who have equal time.
    fn binomial(exposed: f64, others: f64) -> SiteLikelihood {
        let term = |count: f64, share: f64| {
            if count == 0.0 { 0.0 } else { count * libm::log(count / (exposed + others) / share) }
        };
        SiteLikelihood::of_signed_roots(RATIOS.map(|ratio| {
            let share = ratio / (1.0 + ratio);
            let deviance = 2.0 * (term(exposed, share) + term(others, 1.0 - share));
            deviance.max(0.0).sqrt().copysign(ratio * others - exposed)
        }))
    }

    /// From R's `dbinom(6, 24, p)`, with `uniroot` for the limits.
    #[test]
    fn sites_with_an_empty_arm_count_as_their_events_do() {
        let sites = [(0.0, 5.0), (1.0, 0.0), (2.0, 9.0), (3.0, 4.0)].map(|(a, b)| binomial(a, b));
        let pooled = PooledLikelihood::new(&sites).unwrap();
        assert_close(libm::exp(pooled.value), 6.0 / 18.0, 2e-3);
        assert_close(libm::exp(pooled.limits[0]), 0.1208696, 2e-3);
        assert_close(libm::exp(pooled.limits[1]), 0.7950298, 2e-3);
        assert_close(libm::exp(pooled.ln_p), 0.01221786, 5e-3);
    }

    #[test]
    fn normal_likelihoods_give_the_fixed_effect() {
        let sites = [(0.2, 0.3), (0.7, 0.4)].map(|(value, standard_error)| {
            SiteLikelihood::Normal(Contrast { value, standard_error })
        });
        let pooled = PooledLikelihood::new(&sites).unwrap();
        assert_close(pooled.value, 0.38, 1e-6);
        assert_close(pooled.limits[1], 0.38 + Z_95 * 0.24, 1e-6);
    }

    #[test]
    fn an_arm_that_is_empty_everywhere_gives_no_estimate() {
        assert!(PooledLikelihood::new(&[binomial(0.0, 5.0), binomial(0.0, 2.0)]).is_none());
        assert!(PooledLikelihood::new(&[]).is_none());
    }
}

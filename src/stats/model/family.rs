//! What sets one generalised linear model apart from another.

/// A distribution of the outcome, given the linear predictor η.
///
/// Steps and tolerances suit an η of the size of a logarithm, so an outcome with an identity link
/// should be divided by its standard deviation first.
pub trait GlmFamily: Sync {
    /// If set, separated data get Firth's estimates, by which each row also counts as its leverage
    /// in rows with this outcome. The link must be canonical.
    const FIRTH_OUTCOME: Option<f64> = None;

    /// If set, rows with the same values are fitted as one. The log-likelihood must then be yη less a
    /// function of η.
    const LINK: Option<CanonicalLink> = None;

    /// Whether the log-likelihood is a parabola in η, whose greatest value is 0.
    const IS_QUADRATIC: bool = false;

    /// Mark it `#[inline(always)]`, so that the loop over rows becomes vector code.
    fn row(&self, outcome: f64, predictor: f64) -> RowLikelihood;

    /// An intercept to start from, given the total of the outcomes. A good one saves a few steps.
    fn start(&self, _total: f64, _rows: f64) -> f64 {
        0.0
    }
}

#[derive(PartialEq)]
pub enum CanonicalLink {
    Logit,
    Log,
}

/// A row's log-likelihood, with its derivative in η and the negative of its second derivative.
pub struct RowLikelihood {
    pub ln_likelihood: f64,
    pub gradient: f64,
    pub curvature: f64,
    /// An x from 0 to 1, where ln(1 + x) is yet to be taken from the log-likelihood. That is done
    /// for many rows at once.
    pub less_ln_1p: f64,
}

impl RowLikelihood {
    #[inline(always)]
    pub fn new(ln_likelihood: f64, gradient: f64, curvature: f64) -> Self {
        RowLikelihood { ln_likelihood, gradient, curvature, less_ln_1p: 0.0 }
    }
}

//! Tests 2×2 tables, and puts those that occur often enough in order.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::measures::{TwoByTwo, count_quantile};
use super::prior::Prior;
use crate::methods::Input;
use crate::stats::false_discovery_rates;

pub struct Ranked {
    /// A position among the tables.
    pub at: usize,
    /// The logarithms of p and q.
    pub tests: [Option<f64>; 2],
}

/// `family` is how many tables could have been seen, since keeping only the frequent ones already
/// selects for small p. Ties stay in their order.
pub fn rank(
    input: &Input,
    tables: &[TwoByTwo],
    family: f64,
    least: u64,
    prior: Option<Prior>,
) -> Vec<Ranked> {
    let ln_p: Vec<f64> = tables.par_iter().map(|table| table.ln_p()).collect();
    let ln_q = false_discovery_rates(&ln_p, family);
    let counts: BTreeSet<u64> =
        tables.iter().map(|table| table.a).filter(|a| *a >= least).collect();
    let lows: BTreeMap<u64, f64> =
        counts.into_par_iter().map(|a| (a, count_quantile(a, 0.025))).collect();
    let rank_by = input.analysis.choice("rank_by").unwrap_or_default();
    let score = |at: usize| {
        let table = tables[at];
        let score = match (rank_by, prior) {
            ("eb05", Some(prior)) => prior.quantile(table.a, table.expected, 0.05),
            ("ebgm", Some(prior)) => prior.ebgm(table.a, table.expected),
            ("ror_lower", _) => table.ror_interval()[1],
            ("prr_lower", _) => table.prr_interval()[1],
            ("ic", _) => table.ic(),
            ("ror", _) => table.ror(),
            ("prr", _) => table.prr(),
            ("ratio", _) => table.ratio(),
            ("a", _) => table.a as f64,
            ("p", _) => -ln_p[at],
            _ => table.ic_at(lows[&table.a]),
        };
        // A row's place would bracket its masked measures, so such rows go last.
        let is_masked = table.cells().iter().any(|count| input.policy.is_small(*count));
        (if is_masked || score.is_nan() { f64::NEG_INFINITY } else { score }, at)
    };
    let mut scored: Vec<(f64, usize)> =
        (0..tables.len()).into_par_iter().filter(|at| tables[*at].a >= least).map(score).collect();
    scored.par_sort_by(|one, other| other.0.total_cmp(&one.0));
    scored
        .into_iter()
        .map(|(_, at)| Ranked { at, tests: [Some(ln_p[at]), Some(ln_q[at])] })
        .collect()
}

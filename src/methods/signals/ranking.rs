//! Tests the pairs, and puts those that occur often enough in order.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::measures::count_quantile;
use super::pairs::{Pair, Pairs};
use crate::methods::Input;
use crate::stats::false_discovery_rates;

pub(super) struct Ranked {
    pub pair: Pair,
    pub ln_p: f64,
    pub ln_q: f64,
    pub ic025: f64,
}

pub(super) fn rank(input: &Input, pairs: &Pairs, least: u64) -> Vec<Ranked> {
    let ln_p: Vec<f64> = pairs.seen.par_iter().map(|pair| pair.table.ln_p()).collect();
    // The family is every pair, since keeping only the frequent ones already selects for small p.
    let ln_q = false_discovery_rates(&ln_p, pairs.possible);
    let reaching = || pairs.seen.iter().enumerate().filter(|(_, pair)| pair.table.a >= least);
    let counts: BTreeSet<u64> = reaching().map(|(_, pair)| pair.table.a).collect();
    let lows: BTreeMap<u64, f64> =
        counts.into_par_iter().map(|a| (a, count_quantile(a, 0.025))).collect();
    let ranked = |(at, pair): (usize, &Pair)| Ranked {
        pair: *pair,
        ln_p: ln_p[at],
        ln_q: ln_q[at],
        ic025: pair.table.ic_at(lows[&pair.table.a]),
    };

    let rank_by = input.analysis.choice("rank_by").unwrap_or_default();
    let score = |ranked: &Ranked| {
        let table = ranked.pair.table;
        let score = match rank_by {
            "ror_lower" => table.ror_interval()[1],
            "prr_lower" => table.prr_interval()[1],
            "ic" => table.ic(),
            "ror" => table.ror(),
            "prr" => table.prr(),
            "ratio" => table.ratio(),
            "a" => table.a as f64,
            "p" => -ranked.ln_p,
            _ => ranked.ic025,
        };
        // A row's place would bracket its masked measures, so such rows go last, in the order of their keys.
        let is_masked = table.cells().iter().any(|count| input.policy.is_small(*count));
        if is_masked || score.is_nan() { f64::NEG_INFINITY } else { score }
    };
    let mut scored: Vec<(f64, Ranked)> =
        reaching().map(ranked).map(|ranked| (score(&ranked), ranked)).collect();
    scored.sort_by(|one, other| other.0.total_cmp(&one.0));
    scored.into_iter().map(|(_, ranked)| ranked).collect()
}

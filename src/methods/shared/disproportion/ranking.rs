//! Puts the 2×2 tables that occur often enough in order, and tests the first.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::measures::{TwoByTwo, count_quantile};
use super::prior::Prior;
use crate::methods::shared::input::Input;
use crate::results::Policy;
use crate::stats::false_discovery_rates;

/// Tables that are made when they are asked for, since there can be millions.
pub struct CandidateTables<F> {
    pub count: usize,
    pub at: F,
    /// How many could have been seen, since keeping only frequent ones already selects for small p.
    pub family: f64,
}

pub struct RankedTable {
    /// A position among the tables.
    pub at: usize,
    /// The logarithms of p and q.
    pub tests: [Option<f64>; 2],
}

/// A score, and the position of its table.
type Scored = (f64, usize);

/// The `keep:` best tables, with ties in their order, and how many reach `least`.
pub fn rank(
    input: &Input,
    tables: &CandidateTables<impl Fn(usize) -> TwoByTwo + Sync>,
    least: u64,
    prior: Option<Prior>,
) -> (Vec<RankedTable>, usize) {
    let rank_by = input.analysis.choice("rank_by").unwrap_or_default();
    let scorer =
        TableScorer { rank_by, prior, policy: input.policy, kept: input.kept_and_shown().0 };
    let reaching = (0..tables.count).into_par_iter().filter_map(|at| {
        let table = (tables.at)(at);
        (table.a >= least).then(|| (scorer.demoted(table, scorer.ceiling(table)), at))
    });
    let mut reaching: Vec<Scored> = reaching.collect();
    let total = reaching.len();
    // A table whose ceiling is under the exact scores of `kept` others cannot be among the best.
    if let Some(last) = scorer.best_exactly(best(reaching.clone(), scorer.kept), &tables.at).last()
    {
        reaching.retain(|scored| by_score(scored, last).is_le());
    }
    let chosen = scorer.best_exactly(reaching, &tables.at).into_iter().map(|(_, at)| at);
    (tested(&Vec::from_iter(chosen), tables), total)
}

struct TableScorer {
    rank_by: &'static str,
    prior: Option<Prior>,
    policy: Policy,
    kept: usize,
}

impl TableScorer {
    /// The score, or for those that are slow to work out, a number that is no less.
    #[inline]
    fn ceiling(&self, table: TwoByTwo) -> f64 {
        match (self.rank_by, self.prior) {
            ("eb05" | "ebgm", Some(prior)) => prior.mean(table.a, table.expected) / 0.95,
            ("ror_lower", _) => table.ror_lower_ceiling(),
            ("prr_lower", _) => table.prr_interval()[1],
            ("ror", _) => table.ror(),
            ("prr", _) => table.prr(),
            ("ratio", _) => table.ratio(),
            ("a", _) => table.a as f64,
            ("p", _) => -table.ln_p_floor(),
            _ => table.ic(),
        }
    }

    /// That a row is among the best would bracket its masked measures, so such rows go last.
    #[inline]
    fn demoted(&self, table: TwoByTwo, score: f64) -> f64 {
        if is_masked(table, self.policy) || score.is_nan() { f64::NEG_INFINITY } else { score }
    }

    fn best_exactly(&self, some: Vec<Scored>, table_at: impl Fn(usize) -> TwoByTwo) -> Vec<Scored> {
        let tables = Vec::from_iter(some.into_iter().map(|(_, at)| (at, table_at(at))));
        let mut lows = BTreeMap::from_iter(tables.iter().map(|(_, table)| (table.a, 0.0)));
        if self.rank_by == "ic025" {
            lows.par_iter_mut().for_each(|(a, low)| *low = count_quantile(*a, 0.025));
        }
        let scored = tables.into_par_iter().map(|(at, table)| {
            let score = match (self.rank_by, self.prior) {
                ("eb05", Some(prior)) => prior.quantile(table.a, table.expected, 0.05),
                ("ebgm", Some(prior)) => prior.ebgm(table.a, table.expected),
                ("ror_lower", _) => table.ror_interval()[1],
                ("p", _) => -table.ln_p(),
                ("ic025", _) => table.ic_at(lows[&table.a]),
                _ => self.ceiling(table),
            };
            (self.demoted(table, score), at)
        });
        best(scored.collect(), self.kept)
    }
}

/// Whether the table's measures are about too few to be published.
pub fn is_masked(table: TwoByTwo, policy: Policy) -> bool {
    table.cells().iter().any(|count| policy.is_small(*count))
}

fn by_score(one: &Scored, other: &Scored) -> Ordering {
    other.0.total_cmp(&one.0).then(one.1.cmp(&other.1))
}

fn best(mut all: Vec<Scored>, count: usize) -> Vec<Scored> {
    if all.len() > count {
        all.select_nth_unstable_by(count, by_score);
        all.truncate(count);
    }
    all.sort_unstable_by(by_score);
    all
}

/// A q-value depends on all tests, but the chosen ones' only on those that are nearly as small.
fn tested(
    chosen: &[usize],
    tables: &CandidateTables<impl Fn(usize) -> TwoByTwo + Sync>,
) -> Vec<RankedTable> {
    let of_chosen = chosen.par_iter().map(|at| (tables.at)(*at).ln_p());
    let Some(worst) = of_chosen.reduce_with(f64::max) else { return Vec::new() };
    // The worst of them has at least their number as its rank, and no test more than that of all.
    let limit = worst + libm::log(tables.count as f64 / chosen.len() as f64);
    let all = (0..tables.count).into_par_iter();
    let near: Vec<usize> = all.filter(|at| (tables.at)(*at).ln_p_floor() <= limit).collect();
    let ln_p: Vec<f64> = near.par_iter().map(|at| (tables.at)(*at).ln_p()).collect();
    let ln_q = false_discovery_rates(&ln_p, tables.family);
    Vec::from_iter(chosen.iter().map(|at| {
        let place = near.binary_search(at).ok();
        RankedTable { at: *at, tests: [&ln_p, &ln_q].map(|all| Some(all[place?])) }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    fn table(at: usize) -> TwoByTwo {
        let [a, b, c, d] = [0, 1, 2, 3].map(|cell| {
            let draw = mix(4 * at as u64 + cell);
            (draw >> 8) % [1, 3, 30, 300, 30_000][(draw % (3 + cell.min(2))) as usize]
        });
        TwoByTwo::new(a, b, c, d)
    }

    #[test]
    fn no_p_is_under_its_floor() {
        assert!((0..20_000).map(table).all(|table| table.ln_p_floor() <= table.ln_p()));
    }

    #[test]
    fn no_lower_bound_is_over_its_ceiling() {
        let mut tables = (0..20_000).map(table).filter(|table| table.is_comparison());
        assert!(tables.all(|table| table.ror_interval()[1] <= table.ror_lower_ceiling()));
    }

    #[test]
    fn the_q_values_of_some_tables_are_those_from_testing_all() {
        let ln_p = Vec::from_iter((0..5000).map(|at| table(at).ln_p()));
        let ln_q = false_discovery_rates(&ln_p, 8000.0);
        for limit in [-200.0, -20.0, -3.0] {
            let chosen = Vec::from_iter((0..5000).filter(|at| ln_p[*at] < limit).step_by(7));
            assert!(chosen.len() > 3);
            for RankedTable { at, tests } in
                tested(&chosen, &CandidateTables { count: 5000, at: table, family: 8000.0 })
            {
                assert_eq!(tests, [Some(ln_p[at]), Some(ln_q[at])]);
            }
        }
    }
}

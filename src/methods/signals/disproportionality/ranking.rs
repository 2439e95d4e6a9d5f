//! The best 2×2 tables among some people, with their members and their measures.

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Items;
use crate::methods::shared::disproportion::measures::SignalMeasures;
use crate::methods::shared::disproportion::prior::Prior;
use crate::methods::shared::disproportion::ranking::{CandidateTables, rank};
use crate::methods::shared::input::Input;
use crate::methods::signals::crossing::{MOST_PAIRS, PairCount};
use crate::methods::signals::members::{self, PairMembers};
use crate::methods::signals::pairs::{self, Pairs};
use crate::methods::signals::subjects::{Against, ScreenedRows};

pub(super) struct SignalRanking {
    pub everyone: Members,
    /// People of whom it is unknown whether they are cases, or which stratum they are in.
    pub unknown: Members,
    /// How many pairs could have been seen, and how many reach `min_count:`.
    pub possible: f64,
    pub frequent: usize,
    pub signals: Vec<Signal>,
    pub members: PairMembers,
}

pub(super) struct Signal {
    pub pair: PairCount,
    pub measures: SignalMeasures,
    pub chi_squared: f64,
    /// The empirical Bayes geometric mean, and its 5% and 95% points.
    pub ebgm: [Option<f64>; 3],
    /// The measures that meet their customary criteria.
    pub criteria: Vec<&'static str>,
}

pub(super) fn count_pairs(
    input: &Input,
    items: &Items,
    against: Against,
    screened: ScreenedRows,
    keeps_subjects: bool,
) -> Result<Pairs, Diagnostic> {
    pairs::count(input, items, against, screened, keeps_subjects).ok_or_else(|| {
        let help = "cut codes with `length:`, or choose fewer";
        input.past_limit("items", "pairs", MOST_PAIRS, help)
    })
}

impl SignalRanking {
    /// Those of the `wanted` pairs that are not among the best follow them, without a q.
    pub fn new(
        input: &Input,
        pairs: &mut Pairs,
        prior: Option<Prior>,
        wanted: &[PairCount],
    ) -> Self {
        let possible = pairs.possible();
        let tables =
            CandidateTables { count: pairs.seen.len(), at: |at| pairs.table(at), family: possible };
        let (ranked, frequent) = rank(input, &tables, input.threshold("min_count").0, prior);
        let signals =
            ranked.into_par_iter().map(|best| Signal::new(pairs, best.at, best.tests, prior));
        let mut signals: Vec<Signal> = signals.collect();
        for pair in wanted {
            if signals.iter().all(|signal| signal.pair.key() != pair.key()) {
                let at = pairs.position_of(*pair);
                let ln_p = Some(pairs.table(at))
                    .filter(|table| table.is_comparison())
                    .map(|table| table.ln_p());
                signals.push(Signal::new(pairs, at, [ln_p, None], prior));
            }
        }
        let chosen = Vec::from_iter(signals.iter().map(|signal| signal.pair));
        let has_cases = input.frame.variables("cases").next().is_some();
        SignalRanking {
            members: members::count(pairs, &chosen, has_cases, input.policy.is_masking()),
            everyone: pairs.everyone.clone(),
            unknown: pairs.unknown.clone(),
            possible,
            frequent,
            signals,
        }
    }

    /// How many of its rows the report shows.
    pub fn shown(&self, input: &Input) -> usize {
        let (kept, shown) = input.kept_and_shown();
        shown.min(kept).min(self.frequent)
    }

    /// The first pairs of those shown. With masking they go by name, since their order would narrow rounded measures.
    pub fn leading(&self, input: &Input, most: usize) -> Vec<PairCount> {
        let first = &self.signals[..self.shown(input).min(most)];
        let mut pairs = Vec::from_iter(first.iter().map(|signal| signal.pair));
        if input.policy.is_masking() {
            pairs.sort_by_key(|pair| pair.key());
        }
        pairs
    }

    pub fn position(&self, pair: PairCount) -> Option<usize> {
        self.signals.iter().position(|signal| signal.pair.key() == pair.key())
    }
}

impl Signal {
    fn new(pairs: &Pairs, at: usize, tests: [Option<f64>; 2], prior: Option<Prior>) -> Signal {
        let table = pairs.table(at);
        let prior = prior.filter(|_| table.expected.is_finite());
        let [eb05, eb95] = [0.05, 0.95].map(|p| Some(prior?.quantile(table.a, table.expected, p)));
        Signal {
            pair: pairs.seen[at],
            measures: SignalMeasures::new(table, tests),
            chi_squared: table.chi_squared(),
            ebgm: [prior.map(|prior| prior.ebgm(table.a, table.expected)), eb05, eb95],
            criteria: table.signals(eb05),
        }
    }
}

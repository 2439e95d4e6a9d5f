//! The best 2×2 tables, with their people and their measures.

use super::shrinkage::Shrinkage;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Items, Values};
use crate::methods::shared::disproportion::measures::SignalMeasures;
use crate::methods::shared::disproportion::prior::Prior;
use crate::methods::shared::disproportion::ranking::{CandidateTables, rank};
use crate::methods::shared::input::Input;
use crate::methods::signals::crossing::{MOST_PAIRS, PairCount};
use crate::methods::signals::members::{self, PairMembers};
use crate::methods::signals::pairs;
use crate::methods::signals::subjects::Against;

pub(super) struct SignalResults<'a> {
    pub items: &'a Items,
    /// Those of `against:`.
    pub others: Option<&'a Items>,
    pub everyone: Members,
    /// People of whom it is unknown whether they are cases, or which stratum they are in.
    pub unknown: Members,
    /// How many pairs could have been seen, and how many reach `min_count:`.
    pub possible: f64,
    pub frequent: usize,
    pub shrinkage: Shrinkage,
    pub ranking: Vec<Signal>,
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

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<SignalResults<'a>, Diagnostic> {
    let frame = input.frame;
    let cases = frame.variables("cases").next().map(|cases| &cases.values);
    let others = frame.items("against");
    let (items, against) = match (frame.items("items"), others, cases) {
        (Some(items), Some(others), _) => (items, Against::Items(others)),
        (Some(items), _, Some(Values::Condition(truths))) => (items, Against::Cases(truths)),
        _ => unreachable!("the signature requires items, and cases or other items"),
    };
    let pairs = pairs::count(input, items, against)?.ok_or_else(|| {
        let help = "cut codes with `length:`, or choose fewer";
        input.past_limit("items", "pairs", MOST_PAIRS, help)
    })?;
    let shrinkage = Shrinkage::new(input, &pairs, items, against)?;
    let prior = shrinkage.prior();
    let possible = pairs.possible();
    let tables =
        CandidateTables { count: pairs.seen.len(), at: |at| pairs.table(at), family: possible };
    let (ranked, frequent) = rank(input, &tables, input.threshold("min_count").0, prior);
    let ranking = Vec::from_iter(ranked.into_iter().map(|ranked| {
        let measures = SignalMeasures::new(pairs.table(ranked.at), ranked.tests);
        signal(pairs.seen[ranked.at], measures, prior)
    }));
    let chosen = Vec::from_iter(ranking.iter().map(|signal| signal.pair));
    let members = members::count(&pairs, &chosen, cases.is_some());
    let pairs::Pairs { everyone, unknown, .. } = pairs;
    Ok(SignalResults {
        items,
        others,
        everyone,
        unknown,
        possible,
        frequent,
        shrinkage,
        ranking,
        members,
    })
}

fn signal(pair: PairCount, measures: SignalMeasures, prior: Option<Prior>) -> Signal {
    let table = measures.table;
    let [eb05, eb95] = [0.05, 0.95].map(|p| Some(prior?.quantile(table.a, table.expected, p)));
    let ebgm = [prior.map(|prior| prior.ebgm(table.a, table.expected)), eb05, eb95];
    Signal { pair, measures, chi_squared: table.chi_squared(), ebgm, criteria: table.signals(eb05) }
}

//! Chooses the mined patterns that are published, and puts them in order.

use std::cmp::Reverse;

use super::entries::MinedEntries;
use super::redundancy;
use super::support::{Support, SupportCounter};
use super::tree::{MiningLimits, Pattern, PatternTree};
use crate::base::members::Members;
use crate::methods::shared::disproportion::measures::{SignalMeasures, TwoByTwo};
use crate::methods::shared::disproportion::ranking::{CandidateTables, is_masked, rank};
use crate::methods::shared::input::Input;

pub(super) struct PatternRanking {
    /// The entries that are not cases.
    pub others: Members,
    /// The least number of cases that have a pattern.
    pub min_count: u64,
    /// How many patterns could be reported, and how many candidates were examined.
    pub found: usize,
    pub examined: usize,
    pub rows: Vec<PatternRow>,
    /// Whether a pattern goes below a shorter one that explains it.
    pub demotes: bool,
}

pub(super) struct PatternRow {
    pub pattern: Pattern,
    pub support: Support,
    /// Its place by its score alone.
    pub place: usize,
    /// Absent without `cases:`.
    pub measures: Option<SignalMeasures>,
    /// A shorter pattern that it adds nothing to.
    pub explained_by: Option<Pattern>,
}

impl PatternRow {
    /// `tests` are the logarithms of p and q.
    pub fn new(
        entries: &MinedEntries,
        pattern: Pattern,
        support: Support,
        tests: [Option<f64>; 2],
    ) -> PatternRow {
        let table = two_by_two(entries, support.counts());
        let measures = entries.has_cases.then(|| SignalMeasures::new(table, tests));
        PatternRow { pattern, support, place: 0, measures, explained_by: None }
    }
}

impl PatternRanking {
    /// `kept` are the positions in the `tree` of the patterns to report.
    pub fn new(
        input: &Input,
        counter: &SupportCounter,
        (tree, kept): (&PatternTree, &[usize]),
        limits: &MiningLimits,
        demotes: bool,
    ) -> PatternRanking {
        let entries = counter.entries;
        let best = match entries.has_cases {
            true => most_disproportionate(input, entries, tree, kept, limits.examined()),
            false => commonest(input, tree, kept).into_iter().map(|at| (at, [None; 2])).collect(),
        };
        let patterns = Vec::from_iter(best.iter().map(|(at, _)| tree.pattern(*at)));
        let supports = match input.policy.is_masking() || input.has_repeats() {
            true => counter.count(&Vec::from_iter(&patterns)),
            false => best.iter().map(|(at, _)| Support::of_counts(tree.counts(*at))).collect(),
        };
        let mut rows = Vec::new();
        for ((pattern, support), (_, tests)) in patterns.into_iter().zip(supports).zip(best) {
            if input.policy.may_name(support.sides[0].people) {
                let place = rows.len();
                rows.push(PatternRow {
                    place,
                    ..PatternRow::new(entries, pattern, support, tests)
                });
            }
        }
        if entries.has_cases {
            let tables = rows.iter().map(|row| two_by_two(entries, row.support.counts()));
            let unmasked = tables.take_while(|table| !is_masked(*table, input.policy)).count();
            explain(&mut rows, unmasked.min(redundancy::MOST_COMPARED), demotes);
        }
        PatternRanking {
            others: input.frame.count(|row| entries.rows.case_of(row) == Some(false)),
            min_count: limits.min_count.into(),
            found: kept.len(),
            examined: limits.examined(),
            rows,
            demotes,
        }
    }

    /// The rows that the report shows.
    pub fn shown(&self, input: &Input) -> &[PatternRow] {
        &self.rows[..input.kept_and_shown().1.min(self.rows.len())]
    }
}

fn two_by_two(entries: &MinedEntries, [cases, others]: [u64; 2]) -> TwoByTwo {
    let all_others = entries.order.len() - entries.cases;
    let table =
        TwoByTwo::new(cases, others, entries.cases as u64 - cases, all_others as u64 - others);
    TwoByTwo { is_reversed: entries.is_reversed, ..table }
}

/// Positions in the tree, each with the logarithms of p and q.
fn most_disproportionate(
    input: &Input,
    entries: &MinedEntries,
    tree: &PatternTree,
    kept: &[usize],
    examined: usize,
) -> Vec<(usize, [Option<f64>; 2])> {
    let tables = CandidateTables {
        count: kept.len(),
        at: |at: usize| two_by_two(entries, tree.counts(kept[at])),
        family: examined as f64,
    };
    let (ranked, _) = rank(input, &tables, 0, None);
    ranked.into_iter().map(|ranked| (kept[ranked.at], ranked.tests)).collect()
}

/// Positions in the tree. Of equally common patterns, the shorter goes first.
fn commonest(input: &Input, tree: &PatternTree, kept: &[usize]) -> Vec<usize> {
    let most = input.kept_and_shown().0;
    let keys =
        kept.iter().map(|at| (Reverse(tree.nodes[*at].counts[0]), tree.nodes[*at].length, *at));
    let mut order = Vec::from_iter(keys);
    if order.len() > most {
        order.select_nth_unstable(most);
        order.truncate(most);
    }
    order.sort_unstable();
    order.into_iter().map(|(.., at)| at).collect()
}

/// Sets `explained_by` among the first `count` rows.
fn explain(rows: &mut [PatternRow], count: usize, demotes: bool) {
    let patterns = rows[..count].iter().map(|row| (&row.pattern, row.support.counts()));
    let explainers = redundancy::explainers(&Vec::from_iter(patterns));
    for (at, explainer) in explainers.iter().enumerate() {
        rows[at].explained_by = explainer.map(|other| rows[other].pattern.clone());
    }
    if demotes {
        let places = redundancy::places(&explainers);
        rows[..count].sort_by_key(|row| places[row.place]);
    }
}

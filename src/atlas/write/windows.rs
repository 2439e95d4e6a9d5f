//! Writes where the rows of a rule must lie around its index event.

use super::conventions::Convention;
use super::declarations::Declarations;
use super::text::{Clause, days, shifted};
use crate::atlas::definition::*;

/// The index event of a group of criteria.
#[derive(Clone, Copy)]
pub(super) struct IndexEvent {
    /// What the text calls its first and its last day.
    pub days: [&'static str; 2],
    pub row: &'static str,
    /// The days before and after it that are known to lie in its observation period.
    pub observed: [i32; 2],
}

impl IndexEvent {
    /// Inside a rule of its own.
    pub const PARAMETER: IndexEvent =
        IndexEvent { days: ["event", "event.end"], row: "event", observed: [0, 0] };

    pub fn of_entry(observed: [i32; 2]) -> IndexEvent {
        IndexEvent { days: ["index", "index_row.end"], row: "index_row", observed }
    }
}

/// The first and last day, as days from an anchor. An absent one is open.
type DayOffsets = [Option<i32>; 2];

/// What a rule's windows ask of each edge of a row, around one edge of the index event.
fn offsets(rule: &CorrelatedRule, tested: RowEdge, anchor: RowEdge) -> DayOffsets {
    let windows = rule.windows.iter().filter(|it| it.tested == tested && it.anchor == anchor);
    let [first, last] = [0, 1].map(|side| {
        windows.clone().filter_map(move |window| match window.bounds[side] {
            WindowEdge::Days(days) => Some(days),
            WindowEdge::OfPeriod(_) => None,
        })
    });
    [first.max(), last.min()]
}

impl Declarations<'_> {
    /// Beside the narrowed rows are the tests that a `where` must add.
    pub fn in_windows(
        &mut self,
        mut rows: Clause,
        rule: &CorrelatedRule,
        index: IndexEvent,
    ) -> (Clause, Vec<Clause>) {
        let mut tests = Vec::new();
        for anchor in [RowEdge::Start, RowEdge::End] {
            let date = index.days[anchor as usize];
            rows = window(offsets(rule, RowEdge::Start, anchor), date)
                .iter()
                .fold(rows, |rows, it| rows.narrowed(it));
            for (bound, operator) in
                offsets(rule, RowEdge::End, anchor).into_iter().zip([">=", "<="])
            {
                tests.extend(
                    bound.map(|days| {
                        Clause::tight(format!("end {operator} {}", shifted(date, days)))
                    }),
                );
            }
        }
        if !rule.ignores_observation {
            let [first, last] = offsets(rule, RowEdge::Start, RowEdge::Start);
            let is_observed = first.is_some_and(|days| -days <= index.observed[0])
                && last.is_some_and(|days| days <= index.observed[1]);
            let period = self.call(Convention::PeriodHolding, index.days[0]).text;
            if !is_observed {
                rows =
                    self.call(Convention::InPeriodOf, &format!("{}, {}", index.days[0], rows.text));
            }
            tests.extend(rule.windows.iter().flat_map(|window| bounds_of_period(window, &period)));
        }
        (rows, tests)
    }
}

/// Whether a rule's windows close before they open.
pub(super) fn is_empty(rule: &CorrelatedRule) -> bool {
    [RowEdge::Start, RowEdge::End].into_iter().any(|anchor| {
        matches!(offsets(rule, RowEdge::Start, anchor), [Some(first), Some(last)] if first > last)
    })
}

/// An open side of a window is an edge of the observation period. Most hold for any row that starts in that.
fn bounds_of_period(window: &RuleWindow, period: &str) -> Vec<Clause> {
    let name = |edge: RowEdge| ["start", "end"][edge as usize];
    let sides = window.bounds.into_iter().zip([">=", "<="]);
    Vec::from_iter(sides.filter_map(|side| match (side, window.tested) {
        ((WindowEdge::Days(_), _), _) | ((WindowEdge::OfPeriod(RowEdge::Start), ">="), _) => None,
        ((WindowEdge::OfPeriod(RowEdge::End), "<="), RowEdge::Start) => None,
        ((WindowEdge::OfPeriod(edge), operator), tested) => {
            Some(Clause::tight(format!("{} {operator} {period}.{}", name(tested), name(edge))))
        }
    }))
}

/// In the plainest words that the language has for it.
fn window(offsets: DayOffsets, date: &str) -> Option<String> {
    Some(match offsets {
        [None, None] => return None,
        [Some(0), Some(0)] => format!("on {date}"),
        [None, Some(-1)] => format!("before {date}"),
        [Some(1), None] => format!("after {date}"),
        [None, Some(last @ ..0)] => format!("at least {} before {date}", days(-last)),
        [Some(first @ 1..), None] => format!("at least {} after {date}", days(first)),
        [None, Some(last)] => format!("on or before {}", shifted(date, last)),
        [Some(first), None] => format!("on or after {}", shifted(date, first)),
        [Some(first), Some(-1)] => format!("within {} before {date}", days(-first)),
        [Some(1), Some(last)] => format!("within {} after {date}", days(last)),
        [Some(first), Some(last @ ..=0)] => format!("{} to {} before {date}", -last, days(-first)),
        [Some(first @ 0..), Some(last)] => format!("{first} to {} after {date}", days(last)),
        [Some(first), Some(last)] => {
            format!("from {} to {}", shifted(date, first), shifted(date, last))
        }
    })
}

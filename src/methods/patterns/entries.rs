//! The entries that are mined.

use super::settings::{CASES, ENTRIES, MAX_PATTERNS, MIN_SUPPORT};
use super::tree::MiningLimits;
use crate::base::diagnostic::Diagnostic;
use crate::frame::{Items, Values};
use crate::methods::shared::disproportion::direction::is_reversed;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};

pub(super) struct MinedEntries<'a> {
    pub items: &'a Items,
    /// Without `cases:`, every entry counts as a case.
    pub rows: AnalysisRows,
    /// The rows in use, with the cases first.
    pub order: Vec<usize>,
    /// The person of each entry in that order.
    pub people: Vec<u32>,
    pub cases: usize,
    pub has_cases: bool,
    /// Whether a person has several entries.
    pub has_repeats: bool,
    /// Whether the cases are those of a drug, and the items its reactions.
    pub is_reversed: bool,
}

impl<'a> MinedEntries<'a> {
    pub fn new(input: &Input<'a>) -> Result<Self, Diagnostic> {
        let frame = input.frame;
        let truths = frame.variables(CASES.name).next().map(|cases| &cases.values);
        if truths.is_some() && input.has_repeats() && input.analysis.choice(ENTRIES.name).is_none()
        {
            return Err(dependent_entries(input));
        }
        let rows = AnalysisRows::new((0..frame.rows()).map(|row| status(truths, row)).collect());
        let (cases, others): (Vec<usize>, Vec<usize>) =
            rows.used.iter().partition(|row| rows.case_of(**row) == Some(true));
        let order = [&cases[..], &others].concat();
        let everyone = frame.count(|_| true);
        Ok(MinedEntries {
            items: frame.items("items").expect("the signature asks for them"),
            people: order.iter().map(|row| frame.person[*row]).collect(),
            order,
            rows,
            cases: cases.len(),
            has_cases: truths.is_some(),
            has_repeats: everyone.rows > everyone.people,
            is_reversed: is_reversed(input),
        })
    }

    /// The least count that reaches `min_support`. 7% of 100 is 7, though in binary it is a little more.
    pub fn asked_count(&self, input: &Input) -> u64 {
        let share = input.analysis.number(MIN_SUPPORT.name).unwrap_or_default();
        (share * self.cases as f64 * (1.0 - 1e-12)).ceil().max(1.0) as u64
    }

    pub fn limits(&self, input: &Input) -> MiningLimits {
        MiningLimits::new(
            input.policy.at_least(self.asked_count(input)) as u32,
            input.analysis.count("max_length") as usize,
            input.analysis.count(MAX_PATTERNS.name) as usize,
        )
    }
}

fn status(cases: Option<&Values>, row: usize) -> RowStatus {
    let is_case = match cases {
        Some(Values::Condition(truths)) => truths[row],
        _ => Some(true),
    };
    is_case
        .map_or(RowStatus::Incomplete, |is_case| RowStatus::Used { is_case, is_cut_short: false })
}

fn dependent_entries(input: &Input) -> Diagnostic {
    let method = input.analysis.method.name;
    Diagnostic::error(format!("`{method}` would treat a person’s several entries as independent"))
        .at(input.analysis.span_of("cohort"))
        .note("one history would count several times, so p-values would be too small and intervals too narrow")
        .help("use `first_eligible` in place of `each`")
        .help("or add `entries: independent` to rank them all the same")
}

pub(super) fn too_many_patterns(input: &Input) -> Diagnostic {
    let limit = input.analysis.count(MAX_PATTERNS.name) as usize;
    let help =
        "raise `min_support:`, or lower `max_length:`; `max_patterns:` raises the limit itself";
    input.past_limit(MIN_SUPPORT.name, "patterns", limit, help)
}

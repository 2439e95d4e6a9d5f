//! Frequent sets and sequences of items, and how they differ between cases and the others.

mod eclat;
mod found;
mod holders;
mod itemsets;
mod overlaps;
mod prefix_span;
mod redundancy;
mod sequences;
mod table;

pub(super) use itemsets::ITEMSETS;
pub(super) use sequences::SEQUENCES;

use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Items, Values};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{Rows, Status};
use crate::plan::{OptionType, Role, Setting, VariableRole};
use found::Limits;

const CASES: Setting = Setting {
    name: "cases",
    role: Role::Variable(VariableRole::Cases),
    meaning: "the condition that makes someone a case",
};
const ENTRIES: Setting = Setting {
    name: "entries",
    role: Role::Option(OptionType::Choice { words: &["independent"], has_default: false }),
    meaning: "with `cases:`, how to treat several entries of one person",
};
const MIN_SUPPORT: Setting = Setting {
    name: "min_support",
    role: Role::Option(OptionType::Share { default: Some(0.01) }),
    meaning: "the least share of entries, or of cases, that have a pattern",
};
const MAX_PATTERNS: Setting = Setting {
    name: "max_patterns",
    role: Role::Option(OptionType::Count { default: 5_000_000 }),
    meaning: "the number of patterns past which mining stops",
};
const RANK_BY: Setting = Setting {
    name: "rank_by",
    role: Role::Option(OptionType::Choice {
        words: &["ic025", "ror_lower", "prr_lower", "ic", "ror", "prr", "ratio", "a", "p"],
        has_default: true,
    }),
    meaning: "with `cases:`, the column that orders the ranking",
};
const VALUES: &[&str] = &["n", "n_incomplete", "cases", "found"];
const COLUMNS: &[&str] = &[
    "label",
    "length",
    "people",
    "entries",
    "support",
    "a",
    "b",
    "c",
    "d",
    "expected",
    "ratio",
    "ror",
    "ror_corrected",
    "ror_lower",
    "ror_upper",
    "prr",
    "prr_lower",
    "prr_upper",
    "ic",
    "ic025",
    "ic975",
    "p",
    "log10_p",
    "q",
    "log10_q",
    "explained_by",
    "omega",
    "omega025",
];
const VARY: (&str, &[&str]) = ("vary", &["people", "support", "ratio", "ic025"]);

/// The entries that are mined.
struct Subjects<'a> {
    items: &'a Items,
    /// Without `cases:`, every entry counts as a case.
    rows: Rows,
    /// The rows in use, with the cases first.
    order: Vec<usize>,
    cases: usize,
    has_cases: bool,
    /// The person of each entry in that order. Absent if no one has two, and nothing is masked.
    people: Option<Vec<u32>>,
}

/// The entries that have a pattern.
struct Holders {
    /// Cases, and others.
    sides: [Members; 2],
    /// Each of the cases' people once, if some have several entries.
    people: Option<Members>,
}

impl Holders {
    fn of_counts(counts: [u64; 2]) -> Holders {
        Holders { sides: counts.map(|count| Count::of_people(count).into()), people: None }
    }
}

impl<'a> Subjects<'a> {
    fn new(input: &Input<'a>) -> Self {
        let frame = input.frame;
        let truths = frame.variables(CASES.name).next().map(|cases| &cases.values);
        let status = |row: usize| match truths {
            Some(Values::Condition(truths)) => truths[row].map_or(Status::Incomplete, |is_case| {
                Status::Used { is_case, is_cut_short: false }
            }),
            _ => Status::Used { is_case: true, is_cut_short: false },
        };
        let rows = Rows::new((0..frame.rows()).map(status).collect());
        let (cases, others): (Vec<usize>, Vec<usize>) =
            rows.used.iter().partition(|row| rows.case_of(**row) == Some(true));
        let items = frame.items("items").expect("the signature asks for them");
        let order = [&cases[..], &others].concat();
        let needs_people = input.policy.is_masking() || input.has_repeats();
        let people = needs_people.then(|| order.iter().map(|row| frame.person[*row]).collect());
        Subjects { items, cases: cases.len(), order, rows, has_cases: truths.is_some(), people }
    }

    /// The cases and the others among some entries, which are rising positions in `order`.
    fn holders(&self, entries: &[u32]) -> Holders {
        let (cases, others) =
            entries.split_at(entries.partition_point(|entry| (*entry as usize) < self.cases));
        let Some(people) = &self.people else {
            return Holders::of_counts([cases.len() as u64, others.len() as u64]);
        };
        let [mut cases, others] = [cases, others].map(|entries| {
            let mut people = Vec::from_iter(entries.iter().map(|entry| people[*entry as usize]));
            people.sort_unstable();
            people
        });
        let sides = [&cases, &others].map(|people| Members::from_iter(people.iter().copied()));
        cases.dedup();
        let people = (sides[0].rows > sides[0].people).then(|| Members::from_iter(cases));
        Holders { sides, people }
    }

    fn limits(&self, input: &Input) -> Limits {
        let least = input.policy.at_least(asked_count(input, self.cases)) as u32;
        Limits::new(
            least,
            input.analysis.count("max_length") as usize,
            input.analysis.count(MAX_PATTERNS.name) as usize,
        )
    }
}

fn refuse_dependent_entries(input: &Input) -> Result<(), Diagnostic> {
    let has_cases = input.frame.variables(CASES.name).next().is_some();
    if !has_cases || !input.has_repeats() || input.analysis.choice(ENTRIES.name).is_some() {
        return Ok(());
    }
    let method = input.analysis.method.name;
    Err(Diagnostic::error(format!("`{method}` would treat a person’s several entries as independent"))
        .at(input.analysis.span_of("cohort"))
        .note("one history would count several times, so p-values would be too small and intervals too narrow")
        .help("use `first_eligible` in place of `each`")
        .help("or add `entries: independent` to rank them all the same"))
}

/// The least count that reaches `min_support`. 7% of 100 is 7, though in binary it is a little more.
fn asked_count(input: &Input, cases: usize) -> u64 {
    let share = input.analysis.number(MIN_SUPPORT.name).unwrap_or_default();
    (share * cases as f64 * (1.0 - 1e-12)).ceil().max(1.0) as u64
}

fn too_many(input: &Input) -> Diagnostic {
    let help =
        "raise `min_support:`, or lower `max_length:`; `max_patterns:` raises the limit itself";
    input.past_limit(
        MIN_SUPPORT.name,
        "patterns",
        input.analysis.count(MAX_PATTERNS.name) as usize,
        help,
    )
}

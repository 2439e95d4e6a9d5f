//! The way from the rows of the files to the cases, where some are versions or duplicates of others.

use crate::base::count::Count;
use crate::data::{Account, CaseRemoval, RowTally};
use crate::phrase;
use crate::plan::{EVERYONE_STEP, Subjects};
use crate::results::{Chart, CountId, Draft, FlowStep};

pub(super) const TABLE: (&str, &[&str]) = ("selection", &["removed", "remaining"]);

/// What the ledger counts of `[people]`.
pub(super) struct CaseRows {
    pub total: CountId,
    pub skipped: CountId,
    pub merged: CountId,
    pub superseded: CountId,
    pub used: CountId,
}

/// A step's key, what it removes, and what is left.
fn words(removal: CaseRemoval) -> [&'static str; 3] {
    match removal {
        CaseRemoval::EarlierVersion => ["versions", "Earlier versions of a case", "Distinct cases"],
        CaseRemoval::Withdrawn => ["deletions", "Deleted cases", "Cases that stand"],
        CaseRemoval::Duplicate => {
            ["duplicates", "Duplicates of another case", "Cases without duplicates"]
        }
    }
}

pub(super) fn add(
    draft: &mut Draft,
    account: &Account,
    rows: CaseRows,
    subjects: Subjects,
    count: impl Fn(&RowTally) -> Count,
) {
    if account.removed_cases.is_empty() {
        return;
    }
    let unusable = [
        (["bad rows", "Bad rows", "Sound rows"], rows.skipped),
        (["merged rows", "Further rows of a case", "Distinct cases"], rows.merged),
    ];
    let mut steps =
        Vec::from_iter(unusable.into_iter().filter(|(_, removed)| draft.rows(*removed) > 0));
    let first_rule = steps.len();
    steps.extend(
        account
            .removed_cases
            .iter()
            .map(|(removal, tally)| (words(*removal), draft.count(count(tally)))),
    );
    draft.sum(rows.superseded, steps[first_rule..].iter().map(|(_, removed)| *removed));

    let mut above = rows.total;
    draft.row(TABLE.0, "rows", [("remaining", above.into())]);
    let mut boxes = vec![FlowStep {
        removed: None,
        remaining: ("Rows in the files".to_owned(), phrase!["n = ", above]),
    }];
    for (position, ([key, why, what_is_left], removed)) in steps.iter().enumerate() {
        let is_last = position + 1 == steps.len();
        let left = draft.rows(above) - draft.rows(*removed);
        let people = left.min(draft.members(above).people);
        let remaining = if is_last { rows.used } else { draft.count(Count { rows: left, people }) };
        draft.sum(above, [remaining, *removed]);
        draft.row(TABLE.0, *key, [("removed", (*removed).into()), ("remaining", remaining.into())]);
        let heading = subjects.reword(if is_last { EVERYONE_STEP } else { what_is_left });
        boxes.push(FlowStep {
            removed: Some(((*why).to_owned(), phrase!["n = ", *removed])),
            remaining: (heading, phrase!["n = ", remaining]),
        });
        above = remaining;
    }
    draft.show_figure(
        "flow",
        "From the rows of the files to the cases that count.",
        Chart::Flow(boxes),
    );
}

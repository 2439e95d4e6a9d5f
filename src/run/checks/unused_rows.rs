//! Warns where too many rows of a file went unused.

use crate::base::diagnostic::Diagnostic;
use crate::data::{Account, Inventory, RowOutcome};
use crate::results::Policy;
use crate::run::appendices::ledger::key;

/// `words`, if the rows of an outcome are more than the used ones over `divisor`. That could narrow
/// down a masked count, so a few people's rows are "some", and always count where few rows are used.
fn share_over<'w>(
    account: &Account,
    outcome: RowOutcome,
    divisor: u64,
    words: &'w str,
    policy: Policy,
) -> Option<&'w str> {
    let part = account.of(outcome);
    let used = account.of(RowOutcome::Used);
    let has_few_used = policy.is_small(used.people());
    let is_over = part.rows > used.rows / divisor;
    if policy.is_small(part.people()) || has_few_used && part.rows > 0 {
        let is_tiny = has_few_used || policy.is_small(used.rows / divisor + 1);
        return (is_over || is_tiny).then_some("some");
    }
    is_over.then_some(words)
}

/// These give no counts, since they are shown before and outside disclosure control.
pub fn findings(inventory: &Inventory, policy: Policy) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for (position, account) in inventory.ledger.iter().enumerate() {
        let name = format!("`{}`", key(&inventory.ledger, position));
        let mut warn = |text: String, help| findings.push(Diagnostic::warning(text).help(help));
        if let Some(share) =
            share_over(account, RowOutcome::OfUnknownPeople, 4, "over a fifth", policy)
        {
            warn(
                format!(
                    "{share} of the needed rows of {name} belong to no known person, and were left out"
                ),
                "check that all files write ids alike: `007` and `7` are different people",
            );
        }
        if account.total().rows == 0 && !account.may_be_empty {
            warn(format!("{name} has no rows"), "check that the export finished");
        }
        if account.is_filtered_out {
            warn(
                format!("no row of {name} passes its `where`"),
                "check the value in the data file",
            );
        }
        if account.of(RowOutcome::Skipped).rows > 0 {
            warn(
                format!("bad rows of {name} were skipped"),
                "remove `on_bad_row` to see the first",
            );
        }
        if account.of(RowOutcome::Unjoined).rows > 0 {
            warn(
                format!("some rows of {name} have no match in the file that it joins"),
                "the columns that the join supplies are missing for them",
            );
        }
        if let Some(share) = share_over(account, RowOutcome::Unlinked, 5, "over a fifth", policy) {
            warn(
                format!(
                    "{share} of the rows of {name} link to no known person, and so count as having no link"
                ),
                "check that the link's column writes ids as `id` does, and that the linked people have rows of their own",
            );
        }
        let undated = share_over(account, RowOutcome::Undated, 2, "most", policy);
        if let Some(share) = undated.filter(|_| account.is_dated) {
            warn(
                format!("{share} of the used rows of {name} lack their date"),
                "an undated event passes no window, and a period without a start is no period",
            );
        }
    }
    findings
}

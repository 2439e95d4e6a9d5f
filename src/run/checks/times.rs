//! Records that lack the time of day which a window in hours needs.

use std::collections::BTreeSet;

use crate::base::diagnostic::Diagnostic;
use crate::plan::{NodeId, Plan, TimedList};
use crate::results::Policy;
use crate::run::records::Dataset;

/// Warns of each code list of which some records have no time, and refuses one of which none has.
/// `more` are nodes to look at besides the study's.
pub fn without_times(
    plan: &Plan,
    more: &[NodeId],
    records: Dataset,
    policy: Policy,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let of_variants = plan.variants.iter().flat_map(|variant| variant.extraction.timed_lists(&[]));
    let lists = BTreeSet::from_iter(of_variants.chain(plan.extraction.timed_lists(more)));
    lists.into_iter().filter_map(|list| finding(list, records, policy).transpose()).collect()
}

fn finding(
    list: TimedList,
    records: Dataset,
    policy: Policy,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let counts = records.count_timed(list.set, list.is_of_ends)?;
    let [untimed, timed] = [counts[0], counts[1]];
    if untimed.rows == 0 {
        return Ok(None);
    } else if timed.rows == 0 {
        let error =
            Diagnostic::error(list.refusal()).note("a time of exactly 00:00 counts as none");
        return Err(error.help("map their `time` in the data file, or write the window in days"));
    }
    let share = match 100.0 * untimed.rows as f64 / (untimed.rows + timed.rows) as f64 {
        _ if policy.is_small(untimed.people) || policy.is_small(timed.people) => "some".to_owned(),
        ..1.0 => "under 1%".to_owned(),
        99.0.. => "at least 99%".to_owned(),
        percent => format!("{percent:.0}%"),
    };
    let message = format!(
        "{share} of {} have no time of day, or 00:00, so windows in hours take them to be at midnight",
        list.subject()
    );
    let help = "if their times are unknown, compare with a window in days";
    Ok(Some(Diagnostic::warning(message).help(help)))
}

//! Records that lack the time of day which a window in hours needs.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::CodeSet;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::plan::{Destination, Extraction, Graph, NodeId, Op, Plan, Relation};
use crate::results::Policy;
use crate::run::records::Dataset;

/// Warns of each code list of which some records have no time, and refuses one of which none has.
pub(super) fn without_times(
    plan: &Plan,
    records: Dataset,
    policy: Policy,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let variants = plan.variants.iter().map(|variant| &variant.extraction);
    let lists = BTreeMap::from_iter(variants.chain([&plan.extraction]).flat_map(timed_lists));
    let mut warnings = Vec::new();
    for ((set, is_of_ends), name) in lists {
        let counts = records.count_timed(set, is_of_ends)?;
        let subject = format!("the {} of {name}", if is_of_ends { "ends" } else { "records" });
        warnings.extend(finding(&subject, counts[0], counts[1], policy)?);
    }
    Ok(warnings)
}

fn finding(
    subject: &str,
    untimed: Count,
    timed: Count,
    policy: Policy,
) -> Result<Option<Diagnostic>, Diagnostic> {
    if untimed.rows == 0 {
        return Ok(None);
    } else if timed.rows == 0 {
        let message = format!("a window in hours needs times of day, and {subject} have none");
        let error = Diagnostic::error(message).note("a time of exactly 00:00 counts as none");
        return Err(error.help("map their `time` in the data file, or write the window in days"));
    }
    let share = match 100.0 * untimed.rows as f64 / (untimed.rows + timed.rows) as f64 {
        _ if policy.is_small(untimed.people) || policy.is_small(timed.people) => "some".to_owned(),
        ..1.0 => "under 1%".to_owned(),
        99.0.. => "at least 99%".to_owned(),
        percent => format!("{percent:.0}%"),
    };
    let message = format!(
        "{share} of {subject} have no time of day, or 00:00, so windows in hours take them to be at midnight"
    );
    let help = "if their times are unknown, compare with a window in days";
    Ok(Some(Diagnostic::warning(message).help(help)))
}

/// Each list on either side of a window in hours, whether its ends are meant, and its name.
fn timed_lists(extraction: &Extraction) -> Vec<((&CodeSet, bool), &String)> {
    let graph = &extraction.graph;
    let used = graph.reachable(extraction.roots());
    let mut waiting = Vec::new();
    for id in &used {
        if let Op::Window { events, relation: Relation::Timed { anchor, .. }, .. } = graph[*id].op {
            waiting.extend([events, anchor].map(|side| (side, false, *id)));
        }
    }
    let mut seen = BTreeSet::new();
    let mut lists = Vec::new();
    while let Some(next @ (id, is_of_ends, user)) = waiting.pop() {
        match &graph[id].op {
            _ if !seen.insert(next) => {}
            Op::Scan(set) => lists
                .extend(extraction.scan_names.get(&id).map(|name| ((&**set, is_of_ends), name))),
            Op::This(level) => {
                let filters = used.iter().filter(|outer| is_around(graph, **outer, *level, user));
                let tested =
                    filters.map(|filter| (graph[*filter].op.inputs()[0], is_of_ends, *filter));
                waiting.extend(tested)
            }
            Op::Union(members) => waiting.extend(members.iter().map(|id| (*id, is_of_ends, user))),
            op => {
                let is_of_ends =
                    is_of_ends || matches!(op, Op::Move { to: Destination::LastDay, .. });
                waiting.extend(op.inputs().first().map(|events| (*events, is_of_ends, user)))
            }
        }
    }
    lists
}

/// Whether a node is the `where` whose event another reads as the `this` of this level.
fn is_around(graph: &Graph, outer: NodeId, level: u8, inner: NodeId) -> bool {
    matches!(graph[outer].op, Op::Filter { level: own, test, .. } if own == level
        && graph.reachable_while(test, |node| node.grain.reads_this(level)).contains(&inner))
}

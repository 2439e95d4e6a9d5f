//! Tells disclosure control how the counts of queries that share a variable add up.

use std::collections::{BTreeMap, BTreeSet};

use super::nodes::Nodes;
use super::risks::Query;
use crate::base::count::Count;
use crate::results::{CountId, Draft, Keep};

/// The queries that shared variables link, by position. Each group starts with that of everyone.
fn groups(queries: &[Query]) -> Vec<Vec<usize>> {
    let mut groups: Vec<(BTreeSet<usize>, Vec<usize>)> = Vec::new();
    for (at, query) in queries.iter().enumerate().skip(1) {
        let own = BTreeSet::from_iter(query.evidence.iter().map(|(variable, _)| *variable));
        let mut joined = (own.clone(), vec![at]);
        for (variables, members) in groups.extract_if(.., |other| !other.0.is_disjoint(&own)) {
            joined.0.extend(variables);
            joined.1.extend(members);
        }
        groups.push(joined);
    }
    let linked = groups.into_iter().filter(|(_, members)| members.len() > 1);
    linked.map(|(_, members)| [vec![0], members].concat()).collect()
}

/// `counts` has each query's people without the outcome, with it, and in all.
pub(super) fn relate(draft: &mut Draft, nodes: &Nodes, queries: &[Query], counts: &[[CountId; 3]]) {
    let unshown = |size: u64, draft: &mut Draft| {
        let id = draft.count(Count::of_people(size));
        id
    };
    for (group, side) in groups(queries).iter().flat_map(|group| [(group, 0), (group, 1)]) {
        // People by which of the queries they meet.
        let mut kinds = BTreeMap::<Vec<bool>, u64>::new();
        for (row, weight) in nodes.data.rows.iter().zip(&nodes.data.weights) {
            if Some(row[queries[0].outcome] as usize) == queries[0].sides[side] {
                let meets = group.iter().map(|at| queries[*at].holds(row)).collect();
                *kinds.entry(meets).or_default() += u64::from(*weight);
            }
        }
        let parts = Vec::from_iter(kinds.values().map(|size| unshown(*size, draft)));
        for (place, at) in group.iter().enumerate() {
            let own = kinds.keys().zip(&parts).filter(|(meets, _)| meets[place]);
            draft.sum(counts[*at][side], own.map(|(_, part)| *part));
            // What a wider query has besides may be several kinds, and still be few people.
            for (other, wider) in group.iter().enumerate().skip(1) {
                if other != place && kinds.keys().all(|meets| meets[other] || !meets[place]) {
                    let [whole, part] = [wider, at].map(|query| counts[*query][side]);
                    let rest = unshown(draft.rows(whole) - draft.rows(part), draft);
                    draft.sum(whole, [part, rest]);
                    // So that one row is masked whole, and not two in part.
                    if queries[*wider].evidence.len() < queries[*at].evidence.len() {
                        counts[*wider].iter().for_each(|own| _ = draft.keep(*own, Keep::Margin));
                    }
                }
            }
        }
    }
}

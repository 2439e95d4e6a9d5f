//! The commonest codes of a system or a code list.

use std::cmp::Reverse;

use crate::base::count::Count;
use crate::data::Code;
use crate::data::overview::groups::{CountedGroup, CountedGroups};
use crate::phrase;
use crate::results::{CountId, Draft, Phrase, Policy};

pub(super) struct CommonCodes {
    /// The commonest first, each with its group and its records.
    pub listed: Vec<(Code, CountedGroup, Count)>,
    /// Of all the codes, so that someone with two counts twice.
    people_summed: u64,
}

impl CommonCodes {
    pub fn new(
        codes: impl Iterator<Item = (Code, Count)>,
        most: usize,
        policy: Policy,
        group_of: impl Fn(&Code, Count) -> CountedGroup,
    ) -> CommonCodes {
        let mut codes = Vec::from_iter(codes);
        let people_summed = codes.iter().map(|(_, count)| count.people).sum();
        codes.retain(|(_, count)| policy.may_name(count.people));
        codes.sort_by_key(|(_, count)| Reverse(policy.rank(count.people)));
        let listed = codes.into_iter().take(most).map(|(code, count)| {
            let group = group_of(&code, count);
            (code, group, count)
        });
        CommonCodes { listed: listed.collect(), people_summed }
    }

    pub fn add_groups(self, groups: &mut CountedGroups) {
        self.listed.into_iter().for_each(|(_, group, count)| groups.add(group, count));
    }

    /// Counts each listed code's people, among those who have any of the codes.
    pub fn count(
        &self,
        draft: &mut Draft,
        people: CountId,
        groups: &CountedGroups,
    ) -> Vec<CountId> {
        let members = self.listed.iter().map(|(_, group, _)| &groups[group.clone()].people);
        let counts = Vec::from_iter(members.map(|members| draft.part_of(people, members)));
        // Where no one has two codes, the whole less the listed codes gives the rest.
        if self.people_summed == draft.rows(people) && counts.len() > 1 {
            let listed: u64 = counts.iter().map(|count| draft.rows(*count)).sum();
            let rest = draft.count(Count::of_people(self.people_summed - listed));
            draft.sum(people, counts.iter().copied().chain([rest]));
        }
        counts
    }
}

/// Writes a code's row under a key of a table, and gives `I50 Heart failure (120)`.
pub(super) fn write_code(
    draft: &mut Draft,
    (table, key): (&'static str, String),
    code: String,
    label: Option<&String>,
    people: CountId,
) -> Phrase {
    let cell = label.map(|label| ("label", draft.label(label)));
    draft.row(table, key, [("people", people.into())].into_iter().chain(cell));
    phrase![label.map_or(code.clone(), |label| format!("{code} {label}")), " (", people, ")"]
}

//! The counts of terms and pairs, each added to the draft once, when it is first needed.

use std::collections::BTreeMap;

use crate::base::count::Count;
use crate::methods::comorbidity::compute::{Association, ComorbidityResults};
use crate::methods::shared::input::Input;
use crate::results::{CountId, Draft, Keep};

pub struct PairWriter<'a> {
    pub input: &'a Input<'a>,
    pub results: &'a ComorbidityResults<'a>,
    pub draft: &'a mut Draft,
    pub everyone: CountId,
    pub added: AddedCounts,
}

#[derive(Default)]
pub struct AddedCounts {
    margins: BTreeMap<usize, Vec<CountId>>,
    pairs: BTreeMap<[usize; 2], (CountId, [CountId; 2])>,
}

impl PairWriter<'_> {
    /// Those with a term, and those without.
    pub fn margin(&mut self, term: usize) -> Vec<CountId> {
        let halves = self.added.margins.entry(term).or_insert_with(|| {
            let with = self.results.occurrences[&term].clone();
            let without = self.draft.members(self.everyone).without(&with);
            self.draft.margins(self.everyone, [with, without])
        });
        halves.clone()
    }

    /// Those with both terms, and those of them in whom each came first.
    pub fn count(&mut self, pair: &Association) -> (CountId, [CountId; 2]) {
        if let Some(counts) = self.added.pairs.get(&pair.terms) {
            return *counts;
        }
        let [one, other] = pair.terms.map(|term| self.margin(term));
        let [one_only, other_only] =
            [one[0], other[0]].map(|with| self.draft.rows(with) - pair.both.rows);
        let neither = self.draft.rows(one[1]) - other_only;
        let rest = [one_only, other_only, neither].map(|people| Count::of_people(people).into());
        let cells = Vec::from_iter([pair.both.clone()].into_iter().chain(rest));
        let both = self.draft.cross(&one, &other, &cells)[0][0];
        let by_order = self.draft.partition(both, &pair.by_order);
        let counts = (self.draft.keep(both, Keep::Margin), [by_order[0], by_order[1]]);
        *self.added.pairs.entry(pair.terms).or_insert(counts)
    }
}

//! Counts, for each item and each outcome, the people who have both.

use super::crossing::{PairCount, with_others};
use super::subjects::{Against, ItemLists, ScreenedRows, SubjectBatch, gather};
use crate::base::members::Members;
use crate::frame::Items;
use crate::methods::shared::disproportion::direction::is_reversed;
use crate::methods::shared::disproportion::measures::TwoByTwo;
use crate::methods::shared::input::Input;

pub(super) struct Pairs {
    pub everyone: Members,
    /// People of whom it is unknown whether they are cases, or which stratum they are in.
    pub unknown: Members,
    /// Kept only where disclosure control or a trend will ask for the people of some pairs.
    pub subjects: Option<Vec<SubjectBatch>>,
    /// With cases, every item that anyone has. Otherwise the pairs that anyone has. In order.
    pub seen: Vec<PairCount>,
    pub is_reversed: bool,
    items: ItemTotals,
    outcomes: ItemTotals,
    /// Empty without strata.
    sizes: Vec<f64>,
}

/// For each kind, its people in all and in each stratum.
struct ItemTotals {
    totals: Vec<u64>,
    within: Vec<f64>,
}

impl ItemTotals {
    fn new(
        batches: &[SubjectBatch],
        sets: fn(&SubjectBatch) -> &ItemLists,
        kinds: usize,
        strata: usize,
    ) -> Self {
        let mut totals = vec![0; kinds];
        let mut within = vec![0.0; kinds * strata];
        for batch in batches {
            sets(batch).members().iter().for_each(|member| totals[*member as usize] += 1);
            for (person, stratum) in batch.strata.iter().enumerate().take_while(|_| strata > 0) {
                for member in sets(batch).of(person) {
                    within[*member as usize * strata + *stratum as usize] += 1.0;
                }
            }
        }
        ItemTotals { totals, within }
    }

    fn occurring(&self) -> f64 {
        self.totals.iter().filter(|total| **total > 0).count().max(1) as f64
    }
}

impl Pairs {
    /// How many pairs could have been seen.
    pub fn possible(&self) -> f64 {
        self.items.occurring() * self.outcomes.occurring()
    }

    /// How many have each item, and each outcome.
    pub fn totals(&self) -> [&[u64]; 2] {
        [&self.items.totals, &self.outcomes.totals]
    }

    /// Its position among those seen, to which it is added if no one has it.
    pub fn position_of(&mut self, wanted: PairCount) -> usize {
        let found = self.seen.binary_search_by_key(&wanted.key(), |pair| pair.key());
        found
            .inspect_err(|at| self.seen.insert(*at, PairCount { both: 0, ..wanted }))
            .unwrap_or_else(|at| at)
    }

    #[inline]
    pub fn table(&self, at: usize) -> TwoByTwo {
        let pair = self.seen[at];
        let item = pair.item as usize;
        let outcome = pair.outcome as usize;
        let a = u64::from(pair.both);
        let b = self.items.totals[item] - a;
        let c = self.outcomes.totals[outcome] - a;
        let table = TwoByTwo::new(a, b, c, self.everyone.rows - a - b - c);
        let table = TwoByTwo { is_reversed: self.is_reversed, ..table };
        let strata = self.sizes.len();
        if strata == 0 {
            return table;
        }
        let margins = self.items.within[item * strata..]
            .iter()
            .zip(&self.outcomes.within[outcome * strata..]);
        table.stratified(
            margins.zip(&self.sizes).map(|((with, cases), size)| [*with, *cases, *size]),
        )
    }
}

/// `None` past the limit of pairs.
pub(super) fn count(
    input: &Input,
    items: &Items,
    against: Against,
    screened: ScreenedRows,
    keeps_subjects: bool,
) -> Option<Pairs> {
    let strata = screened.strata.count;
    let batches = gather(input, items, against, screened);
    let (item_totals, outcomes) = rayon::join(
        || ItemTotals::new(&batches, |batch| &batch.items, items.items.len(), strata),
        || ItemTotals::new(&batches, |batch| &batch.outcomes, against.kinds(), strata),
    );
    let mut sizes = vec![0.0; strata];
    for stratum in batches.iter().flat_map(|batch| &batch.strata).filter(|_| strata > 0) {
        sizes[*stratum as usize] += 1.0;
    }
    let everyone = batches.iter().flat_map(|batch| &batch.people).copied().collect();
    let unknown = batches.iter().flat_map(|batch| &batch.unknown).copied().collect();
    let totals = &item_totals.totals;
    let (seen, subjects) = match against {
        Against::Cases(_) => {
            (Some(among_cases(&batches, totals)), keeps_subjects.then_some(batches))
        }
        Against::Items(others) if keeps_subjects => {
            (with_others(&batches[..], totals, [items, others]), Some(batches))
        }
        // Given away, the batches are freed as soon as they are packed.
        Against::Items(others) => (with_others(batches, totals, [items, others]), None),
    };
    let items = item_totals;
    let is_reversed = is_reversed(input);
    seen.map(|seen| Pairs {
        everyone,
        unknown,
        subjects,
        seen,
        is_reversed,
        items,
        outcomes,
        sizes,
    })
}

fn among_cases(batches: &[SubjectBatch], totals: &[u64]) -> Vec<PairCount> {
    let mut seen = Vec::from_iter((0..totals.len() as u32).map(|item| PairCount {
        item,
        outcome: 0,
        both: 0,
    }));
    for batch in batches {
        let cases = (0..batch.strata.len()).filter(|person| !batch.outcomes.of(*person).is_empty());
        cases.flat_map(|case| batch.items.of(case)).for_each(|item| seen[*item as usize].both += 1);
    }
    seen.retain(|pair| totals[pair.item as usize] > 0);
    seen
}

//! Counts, for each item and each outcome, the people who have both.

use super::crossing::with_others;
use super::subjects::{Sets, Subjects, gather};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Items;
use crate::methods::shared::dependence::STRATA;
use crate::methods::shared::disproportion::measures::TwoByTwo;
use crate::methods::shared::input::Input;

const MOST_STRATA: usize = 1000;

#[derive(Clone, Copy)]
pub(super) enum Against<'a> {
    /// One outcome: being a case.
    Cases(&'a [Option<bool>]),
    Items(&'a Items),
}

impl Against<'_> {
    pub fn kinds(self) -> usize {
        if let Against::Items(others) = self { others.items.len() } else { 1 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub item: u32,
    pub outcome: u32,
    pub both: u32,
}

pub(super) struct Pairs {
    pub everyone: Members,
    /// People of whom it is unknown whether they are cases, or which stratum they are in.
    pub unknown: Members,
    /// Kept only where disclosure control will ask for the people of some pairs.
    pub subjects: Vec<Subjects>,
    /// With cases, every item that anyone has. Otherwise the pairs that anyone has.
    pub seen: Vec<Seen>,
    items: Margin,
    outcomes: Margin,
    /// Empty without strata.
    sizes: Vec<f64>,
}

/// For each kind, its people in all and in each stratum.
struct Margin {
    totals: Vec<u64>,
    within: Vec<f64>,
}

impl Margin {
    fn new(parts: &[Subjects], sets: fn(&Subjects) -> &Sets, kinds: usize, strata: usize) -> Self {
        let (mut totals, mut within) = (vec![0; kinds], vec![0.0; kinds * strata]);
        for part in parts {
            sets(part).members().iter().for_each(|member| totals[*member as usize] += 1);
            for (person, stratum) in part.strata.iter().enumerate().take_while(|_| strata > 0) {
                for member in sets(part).of(person) {
                    within[*member as usize * strata + *stratum as usize] += 1.0;
                }
            }
        }
        Margin { totals, within }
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

    #[inline]
    pub fn table(&self, at: usize) -> TwoByTwo {
        let Seen { item, outcome, both } = self.seen[at];
        let (item, outcome, a) = (item as usize, outcome as usize, u64::from(both));
        let (b, c) = (self.items.totals[item] - a, self.outcomes.totals[outcome] - a);
        let (table, strata) =
            (TwoByTwo::new(a, b, c, self.everyone.rows - a - b - c), self.sizes.len());
        if strata == 0 {
            return table;
        }
        let (mut expected, mut variance) = (0.0, 0.0);
        let margins = self.items.within[item * strata..]
            .iter()
            .zip(&self.outcomes.within[outcome * strata..]);
        for ((with, cases), size) in margins.zip(&self.sizes).filter(|(_, size)| **size > 0.0) {
            let own = with * cases / size;
            expected += own;
            variance += own * (size - with) * (size - cases) / (size * (size - 1.0).max(1.0));
        }
        TwoByTwo { expected, variance: Some(variance), ..table }
    }
}

/// `None` past the limit of pairs.
pub(super) fn count(
    input: &Input,
    items: &Items,
    against: Against,
) -> Result<Option<Pairs>, Diagnostic> {
    let frame = input.frame;
    let complete: Vec<usize> = (0..frame.rows()).filter(|row| input.is_complete(*row)).collect();
    let identities = input.identities(STRATA.name, &complete);
    let strata = identities.iter().flatten().max().map_or(0, |last| *last as usize + 1);
    if strata > MOST_STRATA {
        let help = "merge values with `bands`";
        return Err(input.past_limit(STRATA.name, "strata", MOST_STRATA, help));
    }
    let mut stratum_of = vec![None; frame.rows()];
    for (at, row) in complete.into_iter().enumerate() {
        stratum_of[row] = Some(identities.as_ref().map_or(0, |all| all[at]));
    }
    let parts = gather(input, items, against, &stratum_of);
    let (of_items, outcomes) = rayon::join(
        || Margin::new(&parts, |part| &part.items, items.items.len(), strata),
        || Margin::new(&parts, |part| &part.outcomes, against.kinds(), strata),
    );
    let mut sizes = vec![0.0; strata];
    for stratum in parts.iter().flat_map(|part| &part.strata).filter(|_| strata > 0) {
        sizes[*stratum as usize] += 1.0;
    }
    let everyone = parts.iter().flat_map(|part| &part.people).copied().collect();
    let unknown = parts.iter().flat_map(|part| &part.unknown).copied().collect();
    let totals = &of_items.totals;
    let (seen, subjects) = match against {
        Against::Cases(_) => (Some(among_cases(&parts, totals)), parts),
        Against::Items(others) if input.policy.is_masking() => {
            (with_others(&parts[..], totals, [items, others]), parts)
        }
        Against::Items(others) => (with_others(parts, totals, [items, others]), Vec::new()),
    };
    Ok(seen.map(|seen| Pairs {
        everyone,
        unknown,
        subjects,
        seen,
        items: of_items,
        outcomes,
        sizes,
    }))
}

fn among_cases(parts: &[Subjects], totals: &[u64]) -> Vec<Seen> {
    let mut seen =
        Vec::from_iter((0..totals.len() as u32).map(|item| Seen { item, outcome: 0, both: 0 }));
    for part in parts {
        let cases = (0..part.strata.len()).filter(|person| !part.outcomes.of(*person).is_empty());
        cases.flat_map(|case| part.items.of(case)).for_each(|item| seen[*item as usize].both += 1);
    }
    seen.retain(|own| totals[own.item as usize] > 0);
    seen
}

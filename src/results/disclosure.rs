//! Decides which counts to mask. It knows no method, only which counts add up.

use std::collections::{BTreeMap, BTreeSet};

use super::Policy;
use super::draft::{Cell, CountId, Draft, Keep};

/// A linear combination of counts that equals 0.
type Equation = BTreeMap<CountId, f64>;

/// The small counts, and enough others that no small one follows from the rest by arithmetic.
/// Zeros are never masked, since they are about no one.
pub(super) fn masked_counts(draft: &Draft, policy: Policy) -> BTreeSet<CountId> {
    let is_small = |at: &usize| matches!(draft.cells[*at], Cell::Count(count, _) if policy.is_small(count.people));
    let small: BTreeSet<CountId> = (0..draft.cells.len()).filter(is_small).map(CountId).collect();
    let equation = |(total, parts): &(CountId, Vec<CountId>)| {
        let terms = parts.iter().map(|part| (*part, 1.0)).chain([(*total, -1.0)]);
        let mut equation = Equation::new();
        terms.for_each(|(count, weight)| *equation.entry(count).or_default() += weight);
        equation.retain(|count, weight| *weight != 0.0 && draft.counted(*count).0.rows > 0);
        equation
    };
    let equations = draft.sums.iter().map(equation).collect();
    let masked = small.iter().chain(&draft.withheld).chain(&draft.unshown).copied().collect();
    let mut masker = Masker { draft, policy, equations, masked, small };
    loop {
        masker.mask_complements();
        let exposing = masker.exposing_equations();
        let before = masker.masked.len();
        exposing.iter().for_each(|equation| masker.cover(equation));
        if masker.masked.len() == before {
            return masker.masked;
        }
    }
}

/// If any draft must mask the number of people in the data, makes them all do so.
pub fn share_census(drafts: &mut [&mut Draft], policy: Policy) {
    let hides = |draft: &&mut Draft| {
        let masked = masked_counts(draft, policy);
        draft.census.iter().any(|count| masked.contains(count))
    };
    if drafts.iter().any(hides) {
        drafts.iter_mut().for_each(|draft| draft.withheld.extend(&draft.census));
    }
}

struct Masker<'a> {
    draft: &'a Draft,
    policy: Policy,
    equations: Vec<Equation>,
    small: BTreeSet<CountId>,
    masked: BTreeSet<CountId>,
}

impl Masker<'_> {
    fn unknowns(&self, equation: &Equation) -> Vec<CountId> {
        equation.keys().copied().filter(|count| self.masked.contains(count)).collect()
    }

    fn cheapest(&self, equation: &Equation) -> Option<CountId> {
        let cost = |id: &CountId| {
            let (count, keep) = self.draft.counted(*id);
            (keep, count.rows)
        };
        equation.keys().copied().filter(|count| !self.masked.contains(count)).min_by_key(cost)
    }

    /// Goes on until no sum has just one masked member, but for a large one that is only unshown,
    /// or that follows from what is told elsewhere.
    fn mask_complements(&mut self) {
        let mut is_stable = false;
        while !is_stable {
            is_stable = true;
            for equation in &self.equations {
                if let ([only], Some(complement)) =
                    (&self.unknowns(equation)[..], self.cheapest(equation))
                    && (self.small.contains(only)
                        || !self.draft.unshown.contains(only)
                            && self.draft.counted(complement).1 != Keep::Told)
                {
                    self.masked.insert(complement);
                    is_stable = false;
                }
            }
        }
    }

    /// Masks one more count of the equation, unless that has happened since it was derived.
    fn cover(&mut self, equation: &Equation) {
        let complement = self.cheapest(equation).filter(|_| self.is_exposing(equation));
        self.masked.extend(complement);
    }

    /// Whether the equation gives a small count, or a sum of some that is itself small or that
    /// leaves each of them one possible value.
    fn is_exposing(&self, equation: &Equation) -> bool {
        let unknowns = self.unknowns(equation);
        let people = || unknowns.iter().map(|count| self.draft.counted(*count).0.people);
        let are_added =
            unknowns.windows(2).all(|pair| equation[&pair[0]] * equation[&pair[1]] > 0.0);
        let is_pinned = people().sum::<u64>() < self.policy.min_cell
            || people().all(|people| people == 1)
            || people().all(|people| people == self.policy.min_cell - 1);
        !unknowns.is_empty()
            && unknowns.iter().all(|count| self.small.contains(count))
            && are_added
            && is_pinned
    }

    /// Gauss–Jordan elimination of the masked counts. Complements go first, so that what can be
    /// said of small counts alone ends up in equations of its own.
    fn exposing_equations(&self) -> Vec<Equation> {
        let mut equations: Vec<Equation> =
            self.equations.iter().filter(|own| !self.unknowns(own).is_empty()).cloned().collect();
        let mut exposing: Vec<Equation> =
            equations.iter().filter(|own| self.is_exposing(own)).cloned().collect();
        let mut holders: BTreeMap<CountId, BTreeSet<usize>> = BTreeMap::new();
        for (position, equation) in equations.iter().enumerate() {
            for count in self.unknowns(equation) {
                holders.entry(count).or_default().insert(position);
            }
        }
        let mut is_pivot = vec![false; equations.len()];
        for count in self.masked.difference(&self.small).chain(&self.small) {
            let mut holding = holders.remove(count).unwrap_or_default();
            holding.retain(|position| equations[*position].contains_key(count));
            let unused = holding.iter().copied().filter(|position| !is_pivot[*position]);
            let Some(pivot) = unused.min_by_key(|position| equations[*position].len()) else {
                continue;
            };
            is_pivot[pivot] = true;
            let source = equations[pivot].clone();
            for position in holding.into_iter().filter(|position| *position != pivot) {
                let equation = &mut equations[position];
                let factor = equation[count] / source[count];
                source.iter().for_each(|(other, weight)| {
                    *equation.entry(*other).or_default() -= factor * weight
                });
                equation.retain(|_, weight| weight.abs() > 1e-9);
                for other in self.unknowns(&source) {
                    holders.entry(other).or_default().insert(position);
                }
                exposing.extend(self.is_exposing(equation).then(|| equation.clone()));
            }
        }
        exposing
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::count::Count;
    use crate::base::random::mix;

    const POLICY: Policy = Policy { min_cell: 5, round_to: 1 };

    fn masked_parts(parts: &[u64]) -> Vec<bool> {
        let mut draft = Draft::new(&[], &[]);
        let total = draft.count_kept(Count::of_people(parts.iter().sum()), Keep::Headline);
        let parts = draft.partition(total, parts.iter().copied().map(Count::of_people));
        let masked = masked_counts(&draft, POLICY);
        parts.iter().map(|part| masked.contains(part)).collect()
    }

    #[test]
    fn a_small_count_takes_the_smallest_complement_with_it_but_never_a_zero() {
        assert_eq!(masked_parts(&[3, 0, 40, 20]), [true, false, false, true]);
        assert_eq!(masked_parts(&[5, 0, 40]), [false; 3]);
    }

    #[test]
    fn two_small_counts_cover_each_other_unless_their_sum_gives_them_away() {
        assert_eq!(masked_parts(&[2, 4, 40, 20]), [true, true, false, false]);
        assert_eq!(masked_parts(&[1, 2, 40, 20]), [true, true, false, true]);
        assert_eq!(masked_parts(&[4, 4, 40, 20]), [true, true, false, true]);
    }

    #[test]
    fn many_rows_of_few_people_are_small() {
        let mut draft = Draft::new(&[], &[]);
        let count = draft.count(Count { rows: 80, people: 2 });
        assert_eq!(masked_counts(&draft, POLICY), [count].into());
    }

    /// A cell of a table with known margins is hidden only if it lies on a cycle of masked cells,
    /// which is a criterion from graph theory and owes nothing to the elimination above.
    #[test]
    fn in_random_tables_every_small_cell_lies_on_a_cycle_of_masked_ones() {
        for seed in 0..300 {
            let (height, width) = (2 + mix(seed) as usize % 4, 2 + mix(seed + 1000) as usize % 4);
            let cell = |at: usize| {
                [0, 1, 3, 4, 9, 17, 30, 55, 80][mix(mix(seed) ^ at as u64) as usize % 9]
            };
            let cells: Vec<u64> = (0..height * width).map(cell).collect();
            let mut draft = Draft::new(&[], &[]);
            let total = draft.count_kept(Count::of_people(cells.iter().sum()), Keep::Headline);
            let rows = draft.partition(
                total,
                cells.chunks(width).map(|row| Count::of_people(row.iter().sum())),
            );
            let columns = draft.partition(
                total,
                (0..width).map(|at| Count::of_people(cells[at..].iter().step_by(width).sum())),
            );
            let table = draft.cross(
                &rows,
                &columns,
                &cells.iter().copied().map(Count::of_people).collect::<Vec<_>>(),
            );
            let masked = masked_counts(&draft, POLICY);

            // Vertices are the rows and columns, each with one more for the margins.
            let mut edges = vec![(height, 10 + width, total)];
            edges.extend(rows.iter().enumerate().map(|(row, id)| (row, 10 + width, *id)));
            edges.extend(columns.iter().enumerate().map(|(column, id)| (height, 10 + column, *id)));
            edges.extend(
                (0..height * width)
                    .map(|at| (at / width, 10 + at % width, table[at / width][at % width])),
            );
            edges.retain(|(.., id)| masked.contains(id));
            assert!(
                table
                    .iter()
                    .flatten()
                    .all(|id| masked.contains(id) || !POLICY.is_small(draft.counted(*id).0.people))
            );
            for (from, to, id) in
                edges.iter().filter(|(.., id)| POLICY.is_small(draft.counted(*id).0.people))
            {
                let mut reached = BTreeSet::from([*from]);
                for (one, other, _) in
                    edges.iter().filter(|edge| edge.2 != *id).cycle().take(edges.len() * 12)
                {
                    if reached.contains(one) || reached.contains(other) {
                        reached.extend([one, other]);
                    }
                }
                assert!(reached.contains(to), "seed {seed}: {cells:?}");
            }
        }
    }
}

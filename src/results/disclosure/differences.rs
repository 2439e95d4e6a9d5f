//! Finds the differences of two counts that hold a small group, and that other counts equal by chance.
//!
//! If 9 have left by day 31 and 9 have had the event, then the one who left on day 30 had it.

use std::collections::BTreeMap;

use super::equations::Equation;
use super::gathered::ReportCounts;
use crate::base::members::Members;
use crate::results::Policy;

/// The most important of each analysis are searched.
const MOST_SEARCHED: usize = 100;

/// A count, and one that lies within it.
type NestedCounts = [usize; 2];

struct DifferenceSearch<'a> {
    gathered: &'a ReportCounts<'a>,
    policy: Policy,
    /// For each draft, the large counts that it shows.
    large: Vec<Vec<usize>>,
    /// Each has the counts of one table, row and column, by their draft.
    same_cells: Vec<BTreeMap<usize, usize>>,
    /// For each count of a table, its position in `same_cells`.
    cell_of: BTreeMap<usize, usize>,
}

/// Sums of counts that are 0, and would be more if a few had another trait.
/// `order` has the most important counts first.
pub(super) fn find(gathered: &ReportCounts, order: &[usize], policy: Policy) -> Vec<Equation> {
    let search = DifferenceSearch::new(gathered, order, policy);
    let mut differences = Vec::from_iter(search.near_pairs().flat_map(|few| search.holding(few)));
    differences.sort_unstable();
    differences.dedup();
    differences.into_iter().filter_map(|difference| search.equation(difference)).collect()
}

impl<'a> DifferenceSearch<'a> {
    fn new(gathered: &'a ReportCounts<'a>, order: &[usize], policy: Policy) -> Self {
        let mut large = vec![Vec::new(); gathered.sources.len()];
        for position in order.iter().copied() {
            let count = &gathered.counts[position];
            if count.is_shown()
                && !count.is_in_appendix
                && count.members.people >= policy.min_cell
                && count.members.histogram().is_some()
                && large[count.draft].len() < MOST_SEARCHED
            {
                large[count.draft].push(position);
            }
        }
        let mut same_cells = Vec::new();
        let mut cell_of = BTreeMap::new();
        for same in gathered.same_cells() {
            cell_of.extend(same.iter().map(|count| (*count, same_cells.len())));
            let by_draft = same.into_iter().map(|count| (gathered.counts[count].draft, count));
            same_cells.push(by_draft.collect());
        }
        DifferenceSearch { gathered, policy, large, same_cells, cell_of }
    }

    fn members(&self, count: usize) -> &'a Members {
        self.gathered.counts[count].members
    }

    fn is_within(&self, inner: usize, outer: usize) -> bool {
        let [inner, outer] = [inner, outer].map(|count| self.members(count));
        inner.rows < outer.rows && outer.contains(inner)
    }

    /// The counts of one analysis that differ by a few people.
    fn near_pairs(&self) -> impl Iterator<Item = NestedCounts> {
        let pairs = self.large.iter().flat_map(|counts| {
            counts.iter().flat_map(move |outer| counts.iter().map(move |inner| [*outer, *inner]))
        });
        pairs.filter(|[outer, inner]| {
            let people = self.members(*outer).people.saturating_sub(self.members(*inner).people);
            self.policy.is_small(people) && self.is_within(*inner, *outer)
        })
    }

    /// The differences that hold those few: the rest of their total, and the same two cells of a wider analysis.
    fn holding(&self, [outer, inner]: NestedCounts) -> Vec<NestedCounts> {
        let mut wider = Vec::from_iter(self.gathered.counts[inner].whole.map(|all| [all, inner]));
        if let Some((of_outer, of_inner)) = self.cell_of.get(&outer).zip(self.cell_of.get(&inner)) {
            wider.extend(self.same_cells[*of_outer].iter().filter_map(|(draft, wide)| {
                Some([*wide, *self.same_cells[*of_inner].get(draft)?])
            }));
        }
        wider.retain(|pair| {
            let large = &self.large[self.gathered.counts[pair[0]].draft];
            pair.iter().all(|count| large.contains(count)) && self.is_within(outer, pair[0])
        });
        wider
    }

    /// Equates a difference to a count of the same analysis, or to two narrower counts' difference.
    fn equation(&self, [outer, inner]: NestedCounts) -> Option<Equation> {
        if !self.is_within(inner, outer) {
            return None;
        }
        let rest = self.members(outer).without(self.members(inner));
        if rest.people < self.policy.min_cell {
            return None;
        }
        let large = &self.large[self.gathered.counts[outer].draft];
        let mut equation = vec![(outer, 1.0), (inner, -1.0)];
        match large.iter().find(|count| self.members(**count).histogram() == rest.histogram()) {
            Some(equal) if self.are_parts_of_one_sum([inner, *equal]) => return None,
            Some(equal) => equation.push((*equal, -1.0)),
            None => {
                let [greater, lesser] = self.differing_by(&rest, outer, large)?;
                equation.extend([(greater, -1.0), (lesser, 1.0)]);
            }
        }
        Some(equation)
    }

    fn differing_by(&self, rest: &Members, outer: usize, counts: &[usize]) -> Option<NestedCounts> {
        let mut pairs =
            counts.iter().flat_map(|greater| counts.iter().map(move |lesser| [*greater, *lesser]));
        pairs.find(|pair| {
            let [greater, lesser] = pair.map(|count| self.members(count));
            greater.rows == lesser.rows + rest.rows
                && self.is_within(pair[0], outer)
                && greater.histogram() == lesser.with(rest).histogram()
        })
    }

    /// Whether the report shows their people as parts of one total, which add up by definition.
    fn are_parts_of_one_sum(&self, counts: [usize; 2]) -> bool {
        self.gathered.sums.iter().any(|(_, parts)| {
            counts.iter().all(|count| {
                let mut shown = parts.iter().filter(|part| self.gathered.counts[**part].is_shown());
                shown.any(|part| self.members(*part) == self.members(*count))
            })
        })
    }
}

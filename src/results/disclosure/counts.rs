//! Decides which counts are masked, which are coarsened and how far, and which stay exact.
//!
//! Small groups are the unknowns of a system of equations. A count is coarsened if it is a
//! combination of more important counts and of those unknowns, so no exact counts give any of them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::differences;
use super::equal_parts::{self, EmptyPart};
use super::equations::{Combination, Echelon, Equation, NEGLIGIBLE, add_scaled};
use super::exclusions::Exclusions;
use super::gathered::ReportCounts;
use super::ranges::Coarse;
use super::relations;
use crate::base::count::Count;
use crate::base::members::Members;
use crate::results::Policy;

/// Each round may withhold counts, which can coarsen others in turn.
const MOST_ROUNDS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Decision {
    Exact,
    Coarse(Coarse),
    Masked,
}

/// In the order in which they are solved for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CountStatus {
    /// Known to be 0.
    Empty,
    /// That none of a small group have some trait says as much as that all do.
    EmptyPartOfSmall,
    Small,
    /// Large, but treated as unknown, so that exact counts do not give it.
    Withheld,
    Large,
}

struct CountSystem<'a> {
    gathered: &'a ReportCounts<'a>,
    policy: Policy,
    order: Vec<usize>,
    /// Of the gathered counts, and then of the groups that those imply.
    sizes: Vec<Count>,
    statuses: Vec<CountStatus>,
    /// These hold in the data, but unlike the methods' sums not always by definition.
    found: Vec<Equation>,
    empty_parts: BTreeMap<usize, EmptyPart>,
    exclusions: Exclusions<'a>,
    /// That such a total is small would bound its parts.
    totals_of_small: BTreeSet<usize>,
    /// The most entries of any small group whose people have several.
    most_rows: u64,
}

/// `order` has every count, the most important first.
pub(super) fn decide(gathered: &ReportCounts, order: Vec<usize>, policy: Policy) -> Vec<Decision> {
    if policy.min_cell == 1 {
        return vec![Decision::Exact; gathered.counts.len()];
    }
    let mut system = CountSystem::new(gathered, order, policy);
    let sets = system.sets_that_divide_small_groups();
    if !sets.is_empty() {
        // The sets then stay exact, and the counts of their members give way.
        let mut order = system.order;
        order.sort_by_key(|count| !sets.contains(count));
        system = CountSystem::new(gathered, order, policy);
    }
    let mut round = 1;
    loop {
        let decisions = system.decisions(&system.solve());
        if round == MOST_ROUNDS || !system.withhold(&decisions) {
            return decisions;
        }
        round += 1;
    }
}

impl<'a> CountSystem<'a> {
    fn new(gathered: &'a ReportCounts<'a>, order: Vec<usize>, policy: Policy) -> Self {
        let members = Vec::from_iter(gathered.counts.iter().map(|count| count.members));
        let totals_of_small = gathered.totals_of_several_small();
        let compared = Vec::from_iter(order.iter().copied().filter(|count| {
            gathered.counts[*count].is_shown()
                || totals_of_small.contains(count)
                || policy.is_small(members[*count].people)
        }));
        let relations = relations::find(gathered, &compared, policy);
        let sizes = members.iter().copied().chain(&relations.implied).map(|group| group.count);
        let sizes = Vec::from_iter(sizes);
        let statuses = sizes.iter().map(|size| match size.people {
            0 => CountStatus::Empty,
            people if policy.is_small(people) => CountStatus::Small,
            _ => CountStatus::Large,
        });
        let entries = gathered.counts.iter().filter(|count| !count.is_in_appendix);
        let of_few = entries.map(|count| count.members).filter(|few| policy.is_small(few.people));
        let empty_parts = equal_parts::find(gathered, &compared, &relations, policy);
        let (repeats, others): (Vec<Equation>, Vec<Equation>) =
            relations.equations.into_iter().partition(|terms| gathered.is_repeat(terms));
        let after_repeats = repeats.len();
        let mut system = CountSystem {
            most_rows: of_few
                .filter(|few| few.rows > few.people)
                .map(|few| few.rows)
                .max()
                .unwrap_or(0),
            gathered,
            policy,
            order,
            totals_of_small,
            statuses: statuses.collect(),
            sizes,
            empty_parts,
            exclusions: Exclusions::new(gathered, policy),
            found: [repeats, others, relations.among_few_counts].concat(),
        };
        system.mark_zeros_beside_small();
        system.mark_zeros_within_wider();
        system.mark_zeros_of_records();
        system.mark_parts_of_small();
        system.add_chance_differences(relations.of_narrow_sets, after_repeats);
        system.add_chance_differences(differences::find(gathered, &compared, policy), 0);
        system.add_empty_parts();
        system
    }

    /// The counts of this status that are also given as shares, each after its total.
    fn shares(&self, status: CountStatus) -> Vec<(usize, usize)> {
        let counts = self.gathered.counts.iter().enumerate();
        let shares = counts.filter(|(at, count)| count.has_share && self.statuses[*at] == status);
        shares.filter_map(|(at, count)| Some((count.whole?, at))).collect()
    }

    /// If a few have some trait in one cohort, and none in that cohort less a few, those few have it.
    fn mark_zeros_beside_small(&mut self) {
        let counts = &self.gathered.counts;
        let small = self.shares(CountStatus::Small);
        let mut is_beside_small = BTreeMap::new();
        for (narrower, zero) in self.shares(CountStatus::Empty) {
            let narrower_members = counts[narrower].members;
            let is_beside = *is_beside_small.entry(narrower).or_insert_with(|| {
                small.iter().any(|(wider, few)| {
                    let wider = counts[*wider].members;
                    self.policy.is_small(wider.people.saturating_sub(narrower_members.people))
                        && wider.contains(&narrower_members.with(counts[*few].members))
                })
            });
            if is_beside {
                self.statuses[zero] = CountStatus::EmptyPartOfSmall;
            }
        }
    }

    /// If a few of a cohort have some trait, then its zeros in parts of that cohort tell where they are.
    fn mark_zeros_within_wider(&mut self) {
        let counts = &self.gathered.counts;
        for same in self.gathered.same_cells() {
            let small = same.iter().filter(|count| self.statuses[**count] == CountStatus::Small);
            let wider = Vec::from_iter(small.filter_map(|count| self.population(*count)));
            for zero in same.into_iter().filter(|count| counts[*count].has_share) {
                if self.statuses[zero] == CountStatus::Empty
                    && let Some(narrower) = self.population(zero)
                    && wider.iter().any(|all| all.rows > narrower.rows && all.contains(narrower))
                {
                    self.statuses[zero] = CountStatus::EmptyPartOfSmall;
                }
            }
        }
    }

    fn population(&self, count: usize) -> Option<&'a Members> {
        let counts = &self.gathered.counts;
        Some(counts[counts[count].population?].members)
    }

    /// Repeated events are no part of their people's count, so any zero of them may be a small group's.
    fn mark_zeros_of_records(&mut self) {
        let counts = self.gathered.counts.iter().enumerate();
        let of_analyses = counts.filter(|(_, count)| !count.is_in_appendix);
        let with_small = of_analyses
            .clone()
            .filter(|(at, count)| self.statuses[*at] == CountStatus::Small && !count.is_of_records);
        let with_small = BTreeSet::from_iter(with_small.map(|(_, count)| count.draft));
        for (at, count) in of_analyses.filter(|(_, count)| count.is_of_records) {
            if self.statuses[at] == CountStatus::Empty && with_small.contains(&count.draft) {
                self.statuses[at] = CountStatus::EmptyPartOfSmall;
            }
        }
    }

    fn mark_parts_of_small(&mut self) {
        for (total, parts) in &self.gathered.sums {
            let is_of_small =
                matches!(self.statuses[*total], CountStatus::Small | CountStatus::EmptyPartOfSmall);
            for part in parts.iter().copied().filter(|_| is_of_small) {
                if self.statuses[part] == CountStatus::Empty {
                    self.statuses[part] = CountStatus::EmptyPartOfSmall;
                }
            }
        }
    }

    fn solve(&self) -> Echelon {
        let mut order = Vec::from_iter(
            (0..self.statuses.len()).filter(|count| self.statuses[*count] != CountStatus::Large),
        );
        order.sort_by_key(|count| self.statuses[*count]);
        order.extend(
            self.order.iter().copied().filter(|count| self.statuses[*count] == CountStatus::Large),
        );
        let mut echelon = Echelon::new(order);
        if self
            .statuses
            .iter()
            .any(|status| matches!(status, CountStatus::Small | CountStatus::Withheld))
        {
            self.gathered.equations().for_each(|equation| echelon.add(&equation, |_| false));
            for equation in &self.found {
                echelon
                    .add(equation, |count| self.statuses[count] == CountStatus::EmptyPartOfSmall);
            }
        }
        echelon
    }

    /// The numbers of sets that are exact counts plus a fraction of a small group. Each is whole, so
    /// those counts would tell the group's remainder: of matched pairs, 43 used leave an odd number out.
    fn sets_that_divide_small_groups(&self) -> BTreeSet<usize> {
        let mut sets = BTreeSet::from_iter(self.gathered.multiplied());
        if !sets.is_empty() {
            let unknowns = self.solve().evaluate(|count| self.as_unknown(count));
            sets.retain(|count| {
                unknowns[*count].values().any(|weight| (weight - weight.round()).abs() > NEGLIGIBLE)
            });
        }
        sets
    }

    fn as_unknown(&self, count: usize) -> Combination {
        match self.statuses[count] {
            CountStatus::Empty | CountStatus::Large => Combination::new(),
            _ => [(count, 1.0)].into(),
        }
    }

    /// For each count, the unknowns by which it differs from a combination of exact counts, which is
    /// in `known`. That gains any exact count that stands for a sum of unknowns.
    fn unknowns(&self, echelon: &Echelon, known: &mut [Combination]) -> Vec<Combination> {
        let mut unknowns = echelon.evaluate(|count| self.as_unknown(count));
        // A count that is not masked bounds the small groups that make it up.
        let withheld =
            (0..unknowns.len()).filter(|count| self.statuses[*count] == CountStatus::Withheld);
        let bounded =
            BTreeSet::from_iter(withheld.flat_map(|count| unknowns[count].keys().copied()));
        // For each small group that is in a sum which may be known, that sum.
        let mut sum_of: BTreeMap<usize, Rc<[usize]>> = BTreeMap::new();
        // By the first group of such a sum, the exact counts that give it.
        let mut value_of: BTreeMap<usize, Combination> = BTreeMap::new();
        for count in
            self.order.iter().copied().filter(|count| self.statuses[*count] == CountStatus::Large)
        {
            let terms = &mut unknowns[count];
            for sum in BTreeSet::from_iter(terms.keys().filter_map(|group| sum_of.get(group))) {
                if sum.iter().all(|group| terms.get(group) == terms.get(&sum[0])) {
                    add_scaled(&mut known[count], terms[&sum[0]], &value_of[&sum[0]]);
                    sum.iter().for_each(|group| _ = terms.remove(group));
                }
            }
            let is_apart =
                terms.keys().all(|group| !sum_of.contains_key(group) && !bounded.contains(group));
            if is_apart && self.gathered.counts[count].is_shown() && self.is_harmless_sum(terms) {
                let sum: Rc<[usize]> = terms.keys().copied().collect();
                let weight = std::mem::take(terms)[&sum[0]];
                let mut value = Combination::from([(count, 1.0 / weight)]);
                add_scaled(&mut value, -1.0 / weight, &known[count]);
                value_of.insert(sum[0], value);
                known[count] = [(count, 1.0)].into();
                sum_of.extend(sum.iter().map(|group| (*group, Rc::clone(&sum))));
            }
        }
        unknowns
    }

    /// Whether so many small groups are added that each could have any of its sizes.
    fn is_harmless_sum(&self, terms: &Combination) -> bool {
        let are_plain = terms.iter().all(|(group, weight)| {
            self.statuses[*group] == CountStatus::Small
                && self.sizes[*group].rows == self.sizes[*group].people
                && Some(weight) == terms.values().next()
        });
        let total: u64 = terms.keys().map(|group| self.sizes[*group].people).sum();
        let groups = terms.len() as u64;
        let most = self.policy.min_cell - 1;
        groups >= 3 && are_plain && (groups - 1 + most..=(groups - 1) * most + 1).contains(&total)
    }

    /// Each of these sums is an unknown, though it is 0, unless the equations before `place` fix it.
    fn add_chance_differences(&mut self, mut sums: Vec<Equation>, place: usize) {
        for sum in &mut sums {
            sum.push((self.statuses.len(), -1.0));
            self.statuses.push(CountStatus::EmptyPartOfSmall);
            self.sizes.push(Count::default());
        }
        self.found.splice(place..place, sums);
    }

    /// Puts each count less its empty part in the place of that count, wherever it was found to equal others.
    fn add_empty_parts(&mut self) {
        let first = self.statuses.len();
        let parts = self.empty_parts.values().map(|part| part.number + 1).max().unwrap_or(0);
        self.statuses.resize(first + parts, CountStatus::EmptyPartOfSmall);
        self.sizes.resize(first + parts, Count::default());
        for equation in &mut self.found {
            let added = equation.iter().filter_map(|(count, weight)| {
                let part = self.empty_parts.get(count)?;
                Some((first + part.number, -part.direction * weight))
            });
            equation.extend(Vec::from_iter(added));
        }
    }

    /// For each count, the free large counts that it is a combination of.
    fn known_terms(&self, echelon: &Echelon) -> Vec<Combination> {
        echelon.evaluate(|count| match self.statuses[count] {
            CountStatus::Large => [(count, 1.0)].into(),
            _ => Combination::new(),
        })
    }

    fn decisions(&self, echelon: &Echelon) -> Vec<Decision> {
        let mut known = self.known_terms(echelon);
        let unknowns = self.unknowns(echelon, &mut known);
        let mut decisions = Vec::new();
        for (position, count) in self.gathered.counts.iter().enumerate() {
            let size = self.sizes[position];
            // Without its people, nothing shows that no other analysis counts nearly the same ones.
            let is_unchecked = count.members.histogram().is_none()
                && count
                    .whole
                    .is_some_and(|whole| matches!(decisions.get(whole), Some(Decision::Coarse(_))));
            decisions.push(match self.statuses[position] {
                CountStatus::Empty => Decision::Exact,
                CountStatus::EmptyPartOfSmall | CountStatus::Small => Decision::Masked,
                CountStatus::Withheld => Decision::Coarse(Coarse::around(size, self.policy)),
                CountStatus::Large => {
                    match self.coarse(position, &unknowns[position], &known[position]) {
                        Some(coarse) => Decision::Coarse(coarse),
                        None if is_unchecked => Decision::Coarse(Coarse::around(size, self.policy)),
                        None => Decision::Exact,
                    }
                }
            });
        }
        decisions
    }

    fn coarse(&self, count: usize, unknowns: &Combination, known: &Combination) -> Option<Coarse> {
        let size = self.sizes[count];
        let filled =
            Vec::from_iter(unknowns.iter().filter(|(unknown, _)| self.sizes[**unknown].rows > 0));
        Some(match filled[..] {
            [] => {
                let mut directions = self.directions_of_excluded(count, known);
                directions.extend(self.empty_parts.get(&count).map(|part| part.direction));
                directions.extend(unknowns.values().map(|weight| weight.signum()));
                let first = *directions.first()?;
                match directions.iter().all(|direction| *direction == first) {
                    true => {
                        Coarse::beside(size, Count::default(), self.most_rows, first, self.policy)
                    }
                    false => Coarse::around(size, self.policy),
                }
            }
            [(group, weight)]
                if self.statuses[*group] == CountStatus::Small
                    && weight.abs() == 1.0
                    && !self.totals_of_small.contains(group) =>
            {
                Coarse::beside(size, self.sizes[*group], self.most_rows, *weight, self.policy)
            }
            _ => {
                let weight = filled.iter().map(|(_, weight)| weight.abs()).fold(1.0, f64::max);
                Coarse::around_multiple(size, weight, self.policy)
            }
        })
    }

    /// Where exact counts give this one, the ways in which it would differ if a few, whom only some
    /// of them exclude, had other traits.
    fn directions_of_excluded(&self, count: usize, known: &Combination) -> Vec<f64> {
        if known.contains_key(&count) || !self.gathered.counts[count].is_shown() {
            return Vec::new();
        }
        let terms = known.iter().map(|(other, weight)| (*other, *weight));
        self.exclusions.directions(&terms.chain([(count, -1.0)]).collect())
    }

    /// Withholds the counts that rounding alone does not protect, and tells whether there are any.
    fn withhold(&mut self, decisions: &[Decision]) -> bool {
        let counts = &self.gathered.counts;
        let coarse = (0..counts.len())
            .filter(|count| matches!(decisions[*count], Decision::Coarse(_)))
            .filter(|count| counts[*count].is_shown());
        let coarse_sizes = BTreeSet::from_iter(coarse.map(|at| self.sizes[at].rows));
        let mut has_changed = false;
        for (position, count) in counts.iter().enumerate().filter(|(_, count)| count.is_shown()) {
            let is_exposed = match decisions[position] {
                // That a count is not masked tells that it is at least `min_cell`.
                Decision::Coarse(coarse) => coarse.is_cut_off,
                // The ledger knows no people, and may repeat any count.
                Decision::Exact if count.is_in_appendix && count.members.histogram().is_none() => {
                    coarse_sizes.contains(&count.members.rows)
                }
                _ => false,
            };
            if is_exposed && self.statuses[position] == CountStatus::Large {
                self.statuses[position] = CountStatus::Withheld;
                has_changed = true;
            }
        }
        has_changed
    }
}

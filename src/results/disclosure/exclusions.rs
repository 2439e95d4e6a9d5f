//! Tells whether counts add up only because a few people, whom some of them leave out, lack a trait.
//!
//! If as many in a cohort had a stroke as in all the data, then the two whom it excludes had none.
//! If the treated women and men add up to all the treated, then the two of unknown sex are not treated.

use std::collections::{BTreeMap, BTreeSet};

use super::equations::Equation;
use super::gathered::ReportCounts;
use super::relations::residuals;
use crate::base::members::Histogram;
use crate::results::Policy;

/// In a weighted sum of counts.
const ROUNDING_ERROR: f64 = 1e-3;

/// The buckets of a few people.
type FewPeople = BTreeSet<usize>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct SmallGroup {
    people: FewPeople,
    /// The least count that holds them by its definition.
    within: usize,
    /// The criterion that excludes them, if one does.
    rule: Option<usize>,
}

impl SmallGroup {
    /// Those of two different criteria overlap only by chance, unless they are the very same people.
    fn overlaps_by_definition(&self, other: &SmallGroup) -> bool {
        match self.rule.zip(other.rule) {
            Some((rule, other_rule)) if rule != other_rule => self.people == other.people,
            _ => !self.people.is_disjoint(&other.people),
        }
    }
}

pub(super) struct Exclusions<'a> {
    gathered: &'a ReportCounts<'a>,
    policy: Policy,
    /// For each count, the sums that it is a part of.
    sums: Vec<Vec<usize>>,
    /// For each draft, the small groups that it excludes, each with the first count that lacks them.
    excluded: Vec<Vec<(usize, SmallGroup)>>,
}

/// The terms of an equation that lie within the same people.
struct PopulationTerms<'a> {
    people: &'a Histogram,
    terms: Equation,
}

impl<'a> Exclusions<'a> {
    pub fn new(gathered: &'a ReportCounts<'a>, policy: Policy) -> Self {
        let mut sums = vec![Vec::new(); gathered.counts.len()];
        for (sum, (_, parts)) in gathered.sums.iter().enumerate() {
            parts.iter().for_each(|part| sums[*part].push(sum));
        }
        let mut exclusions = Exclusions { gathered, policy, sums, excluded: Vec::new() };
        let drafts = 0..gathered.sources.len();
        exclusions.excluded = drafts.map(|draft| exclusions.of_draft(draft)).collect();
        exclusions
    }

    /// Those whom a cohort's steps remove, or whom an analysis does not use of its cohort.
    fn of_draft(&self, draft: usize) -> Vec<(usize, SmallGroup)> {
        let gathered = self.gathered;
        let removed = gathered.excluded(draft).filter(|count| self.is_small(*count));
        let mut excluded = Vec::from_iter(removed.map(|count| (count + 1, self.group(count))));
        let Some(population) = gathered.population(draft) else { return excluded };
        let used = gathered.counts[population].members;
        let sources = gathered.sources[draft].iter().copied();
        let of_steps = sources.clone().flat_map(|source| gathered.excluded(source));
        let of_steps = of_steps.filter(|count| self.is_small(*count));
        let of_steps = FewPeople::from_iter(of_steps.flat_map(|count| self.group(count).people));
        for count in sources.flat_map(|source| gathered.counts_of(source)) {
            let wider = gathered.counts[count].members;
            if wider.rows > used.rows
                && wider.people < used.people + self.policy.min_cell
                && let Some((wider, used)) = wider.histogram().zip(used.histogram())
            {
                let [lacking, _] = self.few_left([(wider, 1.0), (used, -1.0)]);
                let unused = &lacking - &of_steps;
                excluded.push((0, SmallGroup { people: unused, within: count, rule: None }));
            }
        }
        excluded
    }

    fn is_small(&self, count: usize) -> bool {
        self.policy.is_small(self.gathered.counts[count].members.people)
    }

    fn histogram(&self, count: usize) -> &'a Histogram {
        self.gathered.counts[count].members.histogram().unwrap_or_default()
    }

    fn group(&self, count: usize) -> SmallGroup {
        let rule = self.gathered.counts[count].excluding_rule;
        let people = self.histogram(count).iter().map(|(bucket, _)| usize::from(*bucket));
        SmallGroup { people: people.collect(), within: count, rule }
    }

    /// Those whom a sum of histograms leaves over, and those whom it lacks, if they are few.
    fn few_left(&self, terms: impl IntoIterator<Item = (&'a Histogram, f64)>) -> [FewPeople; 2] {
        let mut rest = residuals(terms);
        if rest.len() as u64 >= self.policy.min_cell {
            rest.clear();
        }
        [1.0, -1.0].map(|sign| {
            rest.iter().filter(|(_, rows)| sign * rows > 0.0).map(|(bucket, _)| *bucket).collect()
        })
    }

    /// For each small group that an exact equation tells of, 1 if they could add to the counts of
    /// negative weight, and −1 if they could take from those.
    pub fn directions(&self, equation: &Equation) -> Vec<f64> {
        if self.sign(equation) != 0.0 {
            return Vec::new();
        }
        let mut groups = BTreeSet::new();
        for (count, _) in equation {
            groups.extend(self.excluded_from(*count, false).into_iter().cloned());
            // Two counts of the same people are compared by their totals, as equal parts.
            if equation.len() > 2 {
                groups.extend(self.small_parts_beside(*count).map(|part| self.group(part)));
            }
        }
        let directions = groups.iter().flat_map(|group| self.directions_of_group(equation, group));
        directions.chain(self.directions_of_populations(equation)).collect()
    }

    /// The sign of the terms that leave the few out. If those cancel, or if the definitions of the
    /// others settle how the few count in them, then the equation holds whatever their traits.
    /// The few may also have more of any records that count them, which can point the other way.
    fn directions_of_group(&self, equation: &Equation, few: &SmallGroup) -> Vec<f64> {
        let (lacking, mut others): (Equation, Equation) =
            equation.iter().partition(|(count, _)| self.lacks(*count, few));
        let direction = self.sign(&lacking);
        if direction == 0.0 {
            return Vec::new();
        }
        others.retain(|(count, _)| !self.is_settled(*count, few));
        if self.sign(&others) == 0.0 {
            return Vec::new();
        }
        let records = others.iter().filter(|(count, _)| self.gathered.lies_in_records(*count));
        records.map(|(_, weight)| -weight.signum()).chain([direction]).collect()
    }

    /// Whether a count is a total that holds the few, or lies in another part of such a total.
    fn is_settled(&self, count: usize, few: &SmallGroup) -> bool {
        let of_few = self.enclosing_sums(few.within);
        let totals = of_few.iter().map(|(sum, _)| self.gathered.sums[*sum].0);
        totals.chain([few.within]).any(|total| self.histogram(total) == self.histogram(count))
            || self
                .enclosing_sums(count)
                .iter()
                .any(|(sum, part)| of_few.iter().any(|(same, other)| same == sum && other != part))
    }

    /// For the few by whom the populations of the terms do not add up.
    fn directions_of_populations(&self, equation: &Equation) -> Vec<f64> {
        let mut populations = self.by_population(equation);
        populations.retain(|population| self.sign(&population.terms) != 0.0);
        let [over, under] = self.few_left(populations.iter().map(|population| {
            let weights = population.terms.iter().map(|(_, weight)| weight.abs());
            (population.people, self.sign(&population.terms) * weights.fold(0.0, f64::max))
        }));
        let groups = [(over, -1.0), (under, 1.0)].into_iter().filter(|(few, _)| !few.is_empty());
        let groups = groups.filter(|(few, side)| self.is_only_side(&populations, few, *side));
        groups.map(|(_, side)| side).collect()
    }

    fn by_population(&self, equation: &Equation) -> Vec<PopulationTerms<'a>> {
        let mut terms: BTreeMap<&Histogram, Equation> = BTreeMap::new();
        for (count, weight) in equation {
            let population = self.gathered.counts[self.gathered.outermost(*count)].members;
            let people = population.histogram().unwrap_or_default();
            terms.entry(people).or_default().push((*count, *weight));
        }
        terms.into_iter().map(|(people, terms)| PopulationTerms { people, terms }).collect()
    }

    fn sign(&self, terms: &[(usize, f64)]) -> f64 {
        let counts = &self.gathered.counts;
        let sum: f64 =
            terms.iter().map(|(at, weight)| weight * counts[*at].members.rows as f64).sum();
        if sum.abs() < ROUNDING_ERROR { 0.0 } else { sum.signum() }
    }

    /// Whether the other side of the equation may have the few. If neither does, it tells nothing of them.
    fn is_only_side(&self, populations: &[PopulationTerms], few: &FewPeople, side: f64) -> bool {
        populations.iter().all(|population| {
            let lacking = population.terms.iter().filter(|(count, _)| {
                self.lacks(*count, &SmallGroup { people: few.clone(), within: *count, rule: None })
            });
            self.sign(&Vec::from_iter(lacking.copied())) != -side
        })
    }

    /// Of stacked cohorts, one may have those whom another excludes.
    fn excluded_from(&self, count: usize, includes_stacked: bool) -> Vec<&SmallGroup> {
        let analysis = self.gathered.counts[count].draft;
        let earlier = self.excluded[analysis].iter().filter(|(first, _)| count >= *first);
        let mut groups = Vec::from_iter(earlier.map(|(_, few)| few));
        let mut drafts = vec![analysis];
        while let Some(draft) = drafts.pop() {
            let sources = &self.gathered.sources[draft];
            for source in sources.iter().filter(|_| includes_stacked || sources.len() == 1) {
                groups.extend(self.excluded[*source].iter().map(|(_, few)| few));
                drafts.push(*source);
            }
        }
        groups
    }

    /// Whether a count leaves out some of the few by its definition.
    fn lacks(&self, count: usize, few: &SmallGroup) -> bool {
        self.excluded_from(count, true).iter().any(|excluded| excluded.overlaps_by_definition(few))
            || self
                .small_parts_beside(count)
                .any(|part| self.group(part).overlaps_by_definition(few))
    }

    /// No one is in two parts of one total, as the men and those of unknown sex are.
    fn small_parts_beside(&self, count: usize) -> impl Iterator<Item = usize> {
        let sums = self.enclosing_sums(count).into_iter();
        let parts = sums.flat_map(|(sum, _)| self.gathered.sums[sum].1.iter().copied());
        parts.filter(|part| self.is_small(*part))
    }

    /// Each sum that a count lies in, however deep, with the part of it that holds the count.
    fn enclosing_sums(&self, count: usize) -> Vec<(usize, usize)> {
        let mut enclosing = Vec::new();
        let mut seen = BTreeSet::from([count]);
        let mut next = vec![count];
        while let Some(part) = next.pop() {
            for sum in self.sums[part].iter().copied() {
                let total = self.gathered.sums[sum].0;
                enclosing.push((sum, part));
                next.extend(seen.insert(total).then_some(total));
            }
        }
        enclosing
    }
}

//! Finds, from their people, which counts add up to each other exactly or all but for a few people.
//!
//! Each count is regressed on those before it. If it fits in all but a few buckets, the residuals
//! are small groups whose sizes the counts would give away.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::equations::{Equation, NEGLIGIBLE};
use super::gathered::ReportCounts;
use super::narrow_sets::{self, NarrowSet};
use crate::base::count::Count;
use crate::base::members::{BUCKETS, Histogram, Members};
use crate::results::Policy;
use crate::stats::least_squares::{LeastSquares, Projection};

/// Past any of these, a count is compared only with single others.
const MOST_REGRESSED: usize = 1500;
const MOST_OF_AN_ANALYSIS: usize = 300;
const MOST_OF_AN_APPENDIX: usize = 100;
const MOST_COLUMNS: usize = MOST_ROWS * 3 / 8;
const MOST_ROWS: usize = 1024;
/// Of the parts of one total.
const MOST_PAIRED: usize = 60;
/// Each narrow set is related to up to so many earlier ones.
const MOST_NEIGHBOURS: usize = 3;
/// The small counts that a count is also regressed on.
const MOST_SMALL_COLUMNS: usize = 40;

#[derive(Default)]
pub(super) struct Relations {
    /// Each ends with its least important count, before any small groups.
    pub equations: Vec<Equation>,
    /// Among the same cell of several analyses, the parts of one total, or an analysis and its cohort.
    /// Most follow from the others.
    pub among_few_counts: Vec<Equation>,
    /// Each says that two populations differ by the same people as two other counts. A small group is
    /// among those, and it tells of that group unless it is so by definition.
    pub of_narrow_sets: Vec<Equation>,
    /// The small groups that no method has counted. Their positions follow those of the counts.
    pub implied: Vec<Members>,
}

struct RelationSearch<'a> {
    counts: &'a [&'a Members],
    policy: Policy,
    found: Relations,
    small: HashMap<Box<Histogram>, usize>,
    /// The earlier counts that have this among their first buckets.
    by_first_buckets: HashMap<(u16, u32), Vec<usize>>,
}

/// `order` has the positions of the counts, the most important first.
pub(super) fn find(gathered: &ReportCounts, order: &[usize], policy: Policy) -> Relations {
    let counts = &Vec::from_iter(gathered.counts.iter().map(|count| count.members));
    let mut search = RelationSearch {
        counts,
        policy,
        found: Relations::default(),
        small: HashMap::default(),
        by_first_buckets: HashMap::default(),
    };
    let large = search.distinct_large(order);
    let regressed = regressed(gathered, &large);
    let mut model = CountRegression::new(regressed.iter().map(|count| search.histogram(*count)));
    for count in large.iter().copied() {
        if !search.relate_to_one(count) && regressed.contains(&count) {
            search.regress(count, &mut model);
        }
    }
    let equations = std::mem::take(&mut search.found.equations);
    search.regress_with_small(order, &model.columns);
    let compared = BTreeSet::from_iter(order.iter().copied());
    for mut same in gathered.same_cells() {
        same.retain(|count| compared.contains(count));
        let (small, large): (Vec<usize>, Vec<usize>) =
            same.into_iter().partition(|count| counts[*count].people < policy.min_cell);
        let [small, large] = [small, large].map(|counts| search.distinct_by_size(counts));
        search.regress_apart(&[], &large);
        // Together, several small counts can be more outliers than a fit allows.
        if small.len() > 1 && !large.is_empty() {
            search.regress_apart(&small, &large);
        }
    }
    let mut parts_of: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for part in order.iter().copied().filter(|count| counts[*count].people >= policy.min_cell) {
        if let Some(whole) = gathered.counts[part].whole {
            parts_of.entry(whole).or_default().push(part);
        }
    }
    for (whole, parts) in parts_of {
        search.relate_to_pairs(whole, &parts[..parts.len().min(MOST_PAIRED)]);
    }
    for (population, source) in gathered.populations_with_sources() {
        if policy.is_small(counts[source].people.saturating_sub(counts[population].people))
            && [population, source].iter().all(|count| counts[*count].histogram().is_some())
        {
            search.relate(population, [(source, 1.0)]);
        }
    }
    let shown = Vec::from_iter(large.into_iter().filter(|at| gathered.counts[*at].is_shown()));
    search.relate_narrow_sets(gathered, &narrow_sets::find(counts, &shown, policy));
    let Relations { equations: among_few_counts, of_narrow_sets, implied, .. } = search.found;
    Relations { equations, among_few_counts, of_narrow_sets, implied }
}

/// The most important, with so few of each draft that a long ranking leaves room for the others.
fn regressed(gathered: &ReportCounts, order: &[usize]) -> BTreeSet<usize> {
    let mut taken: BTreeMap<usize, usize> = BTreeMap::new();
    let with_room = order.iter().copied().filter(|count| {
        let count = &gathered.counts[*count];
        let taken = taken.entry(count.draft).or_default();
        *taken += 1;
        *taken <= if count.is_in_appendix { MOST_OF_AN_APPENDIX } else { MOST_OF_AN_ANALYSIS }
    });
    with_room.take(MOST_REGRESSED).collect()
}

struct CountRegression {
    /// Fewer rows than buckets make it quicker. A fit to them is checked on the whole histograms.
    row_of_bucket: Vec<usize>,
    rows: usize,
    model: LeastSquares,
    /// The count of each column.
    columns: Vec<usize>,
}

impl CountRegression {
    fn new<'a>(histograms: impl ExactSizeIterator<Item = &'a Histogram>) -> Self {
        let rows = (8 * histograms.len()).clamp(128, MOST_ROWS);
        let mut is_used = vec![false; BUCKETS];
        histograms.flatten().for_each(|(bucket, _)| is_used[usize::from(*bucket)] = true);
        let mut row_of_bucket = vec![0; BUCKETS];
        let mut used = 0;
        for bucket in (0..BUCKETS).filter(|bucket| is_used[*bucket]) {
            row_of_bucket[bucket] = used % rows;
            used += 1;
        }
        let rows = rows.min(used);
        CountRegression { row_of_bucket, rows, model: LeastSquares::new(rows), columns: Vec::new() }
    }

    fn push(&mut self, count: usize, projection: Projection) {
        if self.columns.len() < MOST_COLUMNS {
            self.model.push(projection);
            self.columns.push(count);
        }
    }

    fn column(&self, histogram: &Histogram) -> Vec<f64> {
        let mut column = vec![0.0; self.rows];
        for (bucket, rows) in histogram {
            column[self.row_of_bucket[usize::from(*bucket)]] += f64::from(*rows);
        }
        column
    }
}

impl<'a> RelationSearch<'a> {
    fn histogram(&self, count: usize) -> &'a Histogram {
        self.counts[count].histogram().unwrap_or_default()
    }

    /// Equates the counts of the same people, and gives the first of each set that is not small.
    fn distinct_large(&mut self, order: &[usize]) -> Vec<usize> {
        let mut first_with: HashMap<&Histogram, usize> = HashMap::default();
        let mut large = Vec::new();
        for count in order.iter().copied() {
            let histogram = self.histogram(count);
            if histogram.is_empty() {
                continue;
            }
            let first = *first_with.entry(histogram).or_insert(count);
            if first != count {
                self.found.equations.push(vec![(first, 1.0), (count, -1.0)]);
            } else if self.policy.is_small(self.counts[count].people) {
                self.small.insert(histogram.into(), count);
            } else {
                large.push(count);
            }
        }
        large
    }

    /// Histograms that differ in fewer than k buckets have one of their first k in common.
    fn relate_to_one(&mut self, count: usize) -> bool {
        let histogram = self.histogram(count);
        let most = self.policy.min_cell;
        let first_buckets = &histogram[..histogram.len().min(most as usize)];
        let candidates = first_buckets.iter().filter_map(|entry| self.by_first_buckets.get(entry));
        let near = candidates.flatten().copied().find(|other| {
            self.counts[*other].people.abs_diff(self.counts[count].people) < most
                && differ_in_fewer_than(most, histogram, self.histogram(*other))
        });
        if let Some(other) = near
            && self.relate(count, [(other, 1.0)])
        {
            return true;
        }
        for entry in first_buckets {
            self.by_first_buckets.entry(*entry).or_default().push(count);
        }
        false
    }

    /// Relates a count to the columns, or else makes it one of them.
    fn regress(&mut self, count: usize, regression: &mut CountRegression) {
        let most_outliers = (self.policy.min_cell as usize - 1).min(MOST_COLUMNS);
        let projection = regression.model.project(regression.column(self.histogram(count)));
        let fit = regression.model.fit_all_but(most_outliers, &projection);
        let is_related = fit.is_some_and(|fit| {
            let terms = regression.columns.iter().copied().zip(fit.coefficients);
            self.relate(count, terms) || fit.outlying_rows == 0
        });
        if !is_related {
            regression.push(count, projection);
        }
    }

    /// Among all counts, a few outliers can be lost in the many columns of small data, or lie past
    /// the limits. So those that are likely to add up are also regressed alone, each whole after its parts.
    fn regress_apart(&mut self, small: &[usize], large: &[usize]) {
        let counts = [small, large].concat();
        if counts.len() < 3 {
            return;
        }
        let mut regression =
            CountRegression::new(counts.iter().map(|count| self.histogram(*count)));
        for count in small.iter().copied() {
            let projection = regression.model.project(regression.column(self.histogram(count)));
            if regression.model.fit_all_but(0, &projection).is_none() {
                regression.push(count, projection);
            }
        }
        large.iter().for_each(|count| self.regress(*count, &mut regression));
    }

    /// Several small counts can be more outliers than a fit allows, so here they are columns.
    fn regress_with_small(&mut self, order: &[usize], unrelated: &[usize]) {
        let small = order.iter().copied();
        let small = small.filter(|count| self.small.get(self.histogram(*count)) == Some(count));
        let small = Vec::from_iter(small.take(MOST_SMALL_COLUMNS));
        let people: u64 = small.iter().map(|count| self.counts[*count].people).sum();
        if people >= self.policy.min_cell {
            self.regress_apart(&small, unrelated);
        }
    }

    fn relate_narrow_sets(&mut self, gathered: &ReportCounts, sets: &[NarrowSet]) {
        let counted = self.counts.iter().copied().filter(|few| self.policy.is_small(few.people));
        let small = Vec::from_iter(counted.chain(&self.found.implied).cloned());
        for (place, set) in sets.iter().enumerate() {
            let most = self.policy.min_cell;
            let near = sets[..place].iter().filter(|other| {
                differ_in_fewer_than(most, set.histogram(), other.histogram())
                    && set.terms.len() + other.terms.len() > 2
                    && !set.shares_count_with(other)
            });
            let (equal, unequal): (Vec<_>, Vec<_>) =
                near.partition(|other| set.histogram() == other.histogram());
            for other in unequal.into_iter().take(MOST_NEIGHBOURS) {
                self.record(set.less(other));
            }
            // Of other sets, it tells no more than any table does of a large group.
            if set.people.people < 2 * most && small.iter().any(|few| set.people.contains(few)) {
                let of_populations = equal.into_iter().filter(|other| {
                    [set, other].iter().any(|it| gathered.is_of_two_populations(&it.terms))
                });
                let differences = of_populations.map(|other| set.less(other));
                self.found.of_narrow_sets.extend(differences.take(MOST_NEIGHBOURS));
            }
        }
    }

    /// One count for each set of people, the least first.
    fn distinct_by_size(&self, mut counts: Vec<usize>) -> Vec<usize> {
        counts.retain(|count| !self.histogram(*count).is_empty());
        counts.sort_by_key(|count| (self.counts[*count].rows, self.histogram(*count)));
        counts.dedup_by_key(|count| self.histogram(*count));
        counts
    }

    /// For the same reason, looks for two parts that make up their total all but for a few people.
    fn relate_to_pairs(&mut self, whole: usize, parts: &[usize]) {
        let counts = self.counts;
        for (place, one) in parts.iter().copied().enumerate() {
            for other in parts[..place].iter().copied() {
                let both = counts[one].people + counts[other].people;
                if self.policy.is_small(both.abs_diff(counts[whole].people))
                    && [whole, one, other].iter().all(|count| counts[*count].histogram().is_some())
                {
                    self.relate(one, [(whole, 1.0), (other, -1.0)]);
                }
            }
        }
    }

    /// Records that a count is this combination of others, if that holds for all but a few people.
    fn relate(&mut self, count: usize, terms: impl IntoIterator<Item = (usize, f64)>) -> bool {
        let terms = terms
            .into_iter()
            .map(|(other, weight)| (other, whole_if_near(weight)))
            .filter(|(_, weight)| *weight != 0.0);
        self.record(terms.chain([(count, -1.0)]).collect())
    }

    /// Records that a sum of counts is 0, if it is but for a few people.
    fn record(&mut self, mut equation: Equation) -> bool {
        let residuals =
            residuals(equation.iter().map(|(other, weight)| (self.histogram(*other), *weight)));
        if residuals.len() as u64 >= self.policy.min_cell {
            return false;
        }
        for sign in [1.0, -1.0] {
            let side = residuals.iter().filter(|(_, sum)| sign * *sum > 0.0);
            let side = side.map(|(bucket, sum)| (*bucket, sum.abs().round().max(1.0) as u32));
            equation.extend(self.small_group(side.collect()).map(|group| (group, -sign)));
        }
        self.found.equations.push(equation);
        true
    }

    fn small_group(&mut self, buckets: Vec<(usize, u32)>) -> Option<usize> {
        let rows = buckets.iter().map(|(_, rows)| u64::from(*rows)).sum();
        let group = Members::new(Count { rows, people: buckets.len() as u64 }, buckets);
        let histogram = group.histogram().filter(|histogram| !histogram.is_empty())?;
        let next = self.counts.len() + self.found.implied.len();
        let position = *self.small.entry(histogram.into()).or_insert(next);
        if position == next {
            self.found.implied.push(group);
        }
        Some(position)
    }
}

fn whole_if_near(weight: f64) -> f64 {
    if (weight - weight.round()).abs() < NEGLIGIBLE { weight.round() } else { weight }
}

/// The buckets in which a combination of histograms is not 0, with what it is there.
pub(super) fn residuals<'a>(
    terms: impl IntoIterator<Item = (&'a Histogram, f64)>,
) -> Vec<(usize, f64)> {
    let mut sums = vec![0.0; BUCKETS];
    for (histogram, weight) in terms {
        for (bucket, rows) in histogram {
            sums[usize::from(*bucket)] += weight * f64::from(*rows);
        }
    }
    sums.into_iter().enumerate().filter(|(_, sum)| sum.abs() > 1e-4).collect()
}

fn differ_in_fewer_than(most: u64, mut one: &Histogram, mut other: &Histogram) -> bool {
    let mut differing = 0;
    while let (Some(first), Some(second)) = (one.first(), other.first()) {
        differing += u64::from(first != second);
        if differing >= most {
            return false;
        }
        one = &one[usize::from(first.0 <= second.0)..];
        other = &other[usize::from(second.0 <= first.0)..];
    }
    differing + ((one.len() + other.len()) as u64) < most
}

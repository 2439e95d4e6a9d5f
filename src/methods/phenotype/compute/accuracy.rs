//! How well the classification agrees with the reviewed charts, in one cohort.

use super::charts::{ChartLabels, people, truths};
use super::confusion::*;
use super::cutoffs::{Classification, Cutoff, candidates};
use crate::base::members::Members;
use crate::base::random::mix;
use crate::frame::Classifier;
use crate::methods::shared::input::Input;
use crate::methods::shared::roc::{RocPoint, RocTotals};
use crate::stats::Z_95;
use crate::stats::classes::area_of_counts;
use crate::stats::ranks::area_under_curve;
use crate::stats::summary::{quantile, wilson};

const REPLICATES: u64 = 1000;

/// A measure is `None` where the charts cannot give it.
pub struct CohortAccuracy {
    pub cohort: usize,
    pub table: ConfusionTable,
    /// Absent for a rule.
    pub cutoff: Option<Cutoff>,
    pub is_attained: bool,
    pub is_weighted: bool,
    /// Charts were reviewed, but none of those who fail the screen, so the cases it misses are unseen.
    pub is_screen_unverified: bool,
    pub screen_npv: Option<ShareOfCharts>,
    pub measures: [Option<ShareOfCharts>; MEASURES.len()],
    /// The PPV with the cut-off held out too, and its false and true positives.
    pub nested: Option<(f64, [Members; 2])>,
    pub auc: Option<AccuracyEstimate>,
    /// Points by their cut-offs, from the highest.
    pub curve: Option<Vec<(u32, RocPoint)>>,
    /// For each phenotype of `compare:` and then this one: its cases, those of them that the
    /// first lacks, and the cases of the first that it lacks.
    pub compared: Vec<[Members; 3]>,
}

#[derive(Clone, Copy)]
pub struct AccuracyEstimate {
    /// Absent where it is the plain share of two counts.
    pub value: Option<f64>,
    pub bounds: Option<[f64; 2]>,
    pub is_weighted: bool,
}

/// With the charts that are right, and those that are wrong.
pub type ShareOfCharts = ([CellSet; 2], AccuracyEstimate);

impl CohortAccuracy {
    pub fn new(input: &Input, classes: &Classification, cohort: usize) -> Self {
        let charts = classes.charts;
        let table = ConfusionTable::new(input, classes, cohort);
        let validation = CohortValidation { input, charts, classes, cohort, table: &table };
        let cutoff = classes.cutoffs[cohort];
        let is_attained = cutoff.is_none_or(|cutoff| cutoff.grade.is_some());
        let is_chosen_here = is_attained && cutoff.is_some_and(|cutoff| !cutoff.is_borrowed);
        let [reviewed, failing, both] =
            [REVIEWED, SCREENED_OUT, REVIEWED & SCREENED_OUT].map(|cells| table.size(cells));
        let has_classes = table.size(CASE).min(table.size(NON_CASE)) > 0;
        CohortAccuracy {
            cohort,
            cutoff,
            is_attained,
            is_weighted: charts.weights[cohort].is_some(),
            is_screen_unverified: reviewed > 0 && failing > 0 && both == 0,
            screen_npv: validation.share([NON_CASE, CASE].map(|cells| cells & SCREENED_OUT)),
            measures: MEASURES.map(|cells| is_attained.then(|| validation.share(cells)).flatten()),
            nested: is_chosen_here.then(|| validation.nested()),
            auc: (reviewed > 0).then(|| validation.auc()),
            curve: cutoff.filter(|_| has_classes).map(|cutoff| validation.curve(cutoff.grade)),
            compared: validation.compared(),
            table,
        }
    }
}

struct CohortValidation<'a> {
    input: &'a Input<'a>,
    charts: &'a ChartLabels,
    classes: &'a Classification<'a>,
    cohort: usize,
    table: &'a ConfusionTable,
}

impl CohortValidation<'_> {
    /// A statistic of weighted charts, with the percentile bounds of a bootstrap within each side of the screen.
    fn bootstrap(&self, statistic: impl Fn(&[usize]) -> Option<f64>) -> AccuracyEstimate {
        let (passing, failing): (Vec<usize>, Vec<usize>) =
            self.charts.reviewed(self.cohort).partition(|row| self.charts.passes[*row]);
        let mut replicates = Vec::from_iter((0..REPLICATES).filter_map(|number| {
            let seed = mix(self.input.seed ^ mix(number));
            let sides = [&passing, &failing].map(|side| {
                let draws = side.iter().map(|row| mix(seed ^ *row as u64) % side.len() as u64);
                Vec::from_iter(draws.map(|at| side[at as usize]))
            });
            statistic(&sides.concat())
        }));
        replicates.sort_unstable_by(f64::total_cmp);
        let bounds =
            quantile(&replicates, 0.025).zip(quantile(&replicates, 0.975)).map(<[f64; 2]>::from);
        let value = statistic(&[passing, failing].concat());
        AccuracyEstimate { value, bounds, is_weighted: true }
    }

    fn share(&self, [right, wrong]: [CellSet; 2]) -> Option<ShareOfCharts> {
        let Self { charts, classes, cohort, table, .. } = *self;
        let both = right | wrong;
        let wilson = Some(wilson(table.size(right), table.size(both))?);
        // Weights cancel unless the charts lie on both sides of the screen.
        if charts.weights[cohort].is_none() || both & SCREENED_OUT == 0 || both & !SCREENED_OUT == 0
        {
            let plain = AccuracyEstimate { value: None, bounds: wilson, is_weighted: false };
            return Some(([right, wrong], plain));
        }
        let estimate = self.bootstrap(|rows| {
            let [right, wrong] = [right, wrong].map(|cells| {
                let rows = rows.iter().filter(|row| cells >> cell_of(classes, **row) & 1 == 1);
                rows.map(|row| charts.weight(cohort, *row)).sum::<f64>()
            });
            (right + wrong > 0.0).then(|| right / (right + wrong))
        });
        // A bootstrap of charts without one error would claim certainty.
        let bounds = estimate.bounds.filter(|[low, high]| low < high).or(wilson);
        Some(([right, wrong], AccuracyEstimate { bounds, ..estimate }))
    }

    /// With DeLong's interval, unless the charts are weighted.
    fn auc(&self) -> AccuracyEstimate {
        let Self { charts, classes: Classification { scores, .. }, cohort, .. } = *self;
        if charts.weights[cohort].is_some() {
            return self.bootstrap(|rows| {
                let scored = rows.iter().map(|row| {
                    let weight = charts.weight(cohort, *row);
                    (scores[*row], if charts.is_case(*row) { [weight, 0.0] } else { [0.0, weight] })
                });
                area_of_counts(scored.collect())
            });
        }
        let scored = charts.reviewed(cohort).map(|row| (scores[row], charts.is_case(row)));
        let found = area_under_curve(scored.collect());
        let bounds = found.map(|(area, variance)| {
            [-Z_95, Z_95].map(|z| (area + z * variance.sqrt()).clamp(0.0, 1.0))
        });
        AccuracyEstimate { value: found.map(|(area, _)| area), bounds, is_weighted: false }
    }

    fn nested(&self) -> (f64, [Members; 2]) {
        let rows = self.classes.nested(self.input, self.cohort);
        let percent = 100.0 * rows[1].len() as f64 / (rows[0].len() + rows[1].len()) as f64;
        (percent.round() / 100.0, rows.map(|rows| people(self.input, rows)))
    }

    fn curve(&self, chosen: Option<u32>) -> Vec<(u32, RocPoint)> {
        let Self { input, charts, classes, cohort, .. } = *self;
        let grade = |row: usize| Classifier::grade(classes.scores[row]);
        let mut sides = [Vec::new(), Vec::new()];
        let mut totals = [0.0; 2];
        for row in charts.reviewed(cohort) {
            let side = usize::from(charts.is_case(row));
            // Places rise as grades fall, and those who fail the screen come last.
            let place = if charts.passes[row] { -(grade(row) as i32) } else { 1 };
            sides[side].push((place, input.frame.person[row]));
            totals[side] += charts.weight(cohort, row);
        }
        let mut roc = RocTotals::new(sides, totals, input.policy);
        chosen.into_iter().chain([0]).for_each(|grade| roc.mark_published(-(grade as i32)));
        let mut grades = candidates(charts.reviewed_passing(cohort).map(grade), input.policy);
        grades.extend(chosen.filter(|chosen| !grades.contains(chosen)));
        grades.sort_unstable_by(|one, other| other.cmp(one));
        grades.into_iter().filter_map(|grade| Some((grade, roc.point(-(grade as i32))?))).collect()
    }

    fn compared(&self) -> Vec<[Members; 3]> {
        let Self { input, charts, classes, cohort, .. } = *self;
        let others = Vec::from_iter(input.frame.variables("compare").map(truths));
        let Some(&first) = others.first() else { return Vec::new() };
        let this = Vec::from_iter(classes.is_positive.iter().copied().map(Some));
        let all = others.iter().copied().chain([&this[..]]).map(|found| {
            // Each is the cases of one phenotype, less those of another.
            [(found, &[][..]), (found, first), (first, found)].map(|(one, other)| {
                let cases = charts.rows[cohort].clone().filter(|row| one[*row] == Some(true));
                people(input, cases.filter(|row| other.get(*row) != Some(&Some(true))))
            })
        });
        all.collect()
    }
}

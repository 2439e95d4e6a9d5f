//! A regression's estimates as cells of a draft, with what each is made from.

use super::count_cells::CountCells;
use crate::methods::regression::estimation::{FEW_CLUSTERS_IN_GROUP, Regression, Response};
use crate::methods::shared::controls::Calibration;
use crate::methods::shared::estimates::{EffectMeasure, EstimateCells, MaybeEstimate};
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::Predictor;
use crate::results::{Basis, CellId, CountId, Draft, Format};
use crate::stats::e_value::{AsRiskRatio, nearer_limit};
use crate::stats::summary::variance;

/// The groups that an estimate compares.
#[derive(Clone)]
pub struct ComparedGroups {
    pub basis: Basis,
    /// How many people the estimate's digits may reflect.
    pub people: u64,
    /// Why they can have no estimate.
    pub obstacle: Option<&'static str>,
}

/// What all parts of a regression's report are written from.
#[derive(Clone, Copy)]
pub struct ModelCells<'r> {
    pub input: &'r Input<'r>,
    pub regression: &'r Regression<'r>,
    pub measure: EffectMeasure,
    pub all: &'r CountCells,
    /// The size of a small group, where only its outcomes may have decided that the fit is Firth's.
    pub deciding_group: Option<CountId>,
}

pub const MASKED_METHOD_NOTE: &str = "A group of very few people is in a model. If they all have the same outcome, its estimates are Firth’s penalised ones. They are not marked, since that would tell.";

impl ComparedGroups {
    pub fn checked<T>(&self, estimate: Result<T, &'static str>) -> Result<T, &'static str> {
        estimate.and_then(|estimate| self.obstacle.map_or(Ok(estimate), Err))
    }

    /// For a test, which is no reason to keep their counts exact.
    pub fn for_test(self) -> ComparedGroups {
        ComparedGroups { basis: Basis::of_test(self.basis.rests_on), ..self }
    }
}

impl<'r> ModelCells<'r> {
    pub fn new(
        input: &'r Input<'r>,
        regression: &'r Regression<'r>,
        measure: EffectMeasure,
        all: &'r CountCells,
    ) -> Self {
        ModelCells { input, regression, measure, all, deciding_group: None }
    }

    /// For the estimates of a model that has a parameter for each of these groups.
    pub fn with_groups<'g>(
        self,
        groups: impl IntoIterator<Item = &'g CountCells>,
        draft: &Draft,
    ) -> Self {
        let groups = groups.into_iter().filter(|group| group.people > 0);
        let (small, large): (Vec<_>, Vec<_>) =
            groups.partition(|group| self.input.policy.is_small(group.people));
        let mut outcomes = large.iter().flat_map(|group| group.by_outcome);
        let is_plainly_separated = outcomes.any(|count| draft.rows(count) == 0);
        let may_tell = self.measure.may_be_firth && !is_plainly_separated;
        let deciding_group = small.first().map(|group| group.size).filter(|_| may_tell);
        ModelCells { deciding_group, ..self }
    }

    pub fn masks_method(&self) -> bool {
        self.deciding_group.is_some()
    }

    /// For the estimates of these variables. Least squares pools the variance of their classes, but
    /// one person moves the mean of a class by its own.
    pub fn for_variables(mut self, predictors: &[&Predictor]) -> Self {
        let is_measured = matches!(self.regression.data.response, Response::Measurement);
        if is_measured && self.input.policy.is_masking() {
            let ratios = predictors.iter().map(|predictor| self.greatest_sd_ratio(predictor));
            self.measure.error_factor *= ratios.product::<f64>();
        }
        self
    }

    /// The outcome's greatest standard deviation in a class that is not small, over the pooled one.
    fn greatest_sd_ratio(&self, predictor: &Predictor) -> f64 {
        let Some(numbers) = self.input.numbers("outcome").filter(|_| predictor.is_discrete) else {
            return 1.0;
        };
        let mut by_class = vec![Vec::new(); predictor.classes.len()];
        for row in self.regression.rows.design_rows.iter().copied() {
            if let Some((class, number)) = predictor.class_of(row).zip(numbers.get(row)) {
                by_class[class].push(number);
            }
        }
        let mut sum_of_squares = 0.0;
        let mut degrees = 0.0;
        let mut greatest = 0.0;
        for (numbers, class) in by_class.iter().zip(&predictor.classes) {
            let Some(variance) = variance(numbers) else { continue };
            sum_of_squares += variance * (numbers.len() - 1) as f64;
            degrees += (numbers.len() - 1) as f64;
            if !self.input.policy.is_small(class.size.people) {
                greatest = variance.max(greatest);
            }
        }
        (greatest * degrees / sum_of_squares).sqrt().max(1.0)
    }

    /// The heading over [`CountCells::phrase`].
    pub fn counts_heading(&self) -> &'static str {
        match &self.regression.data.response {
            response if response.has_time() => "Events / person-years",
            Response::Count { .. } => "Events / n",
            Response::Measurement => "n",
            _ => "Cases / n",
        }
    }

    pub fn people(&self) -> u64 {
        self.regression.data.people()
    }

    /// For an estimate that compares these groups. A crude ratio of two follows exactly from their
    /// four counts, and so would reveal them.
    pub fn compare<'g>(
        &self,
        groups: impl IntoIterator<Item = &'g CountCells>,
        is_exact: bool,
    ) -> ComparedGroups {
        let groups = Vec::from_iter(groups);
        let counts = groups.iter().flat_map(|group| group.by_outcome);
        let repeated = groups.iter().filter_map(|group| group.repeated_events);
        let basis = match is_exact {
            true => Basis {
                reveals: counts.chain(repeated).collect(),
                ..Basis::resting_on(self.all.by_outcome)
            },
            false => Basis::resting_on(counts.chain(self.all.by_outcome)),
        };
        // One person's number moves the mean of the smallest group most. Cases are guarded as counts.
        let smallest = groups.iter().map(|group| group.people).filter(|people| *people > 0).min();
        let is_of_numbers =
            matches!(self.regression.data.response, Response::Measurement | Response::Count { .. });
        ComparedGroups {
            basis,
            people: smallest.filter(|_| is_of_numbers).unwrap_or(self.people()),
            obstacle: groups
                .iter()
                .any(|group| group.has_few_clusters)
                .then_some(FEW_CLUSTERS_IN_GROUP),
        }
    }

    pub fn estimate(
        &self,
        draft: &mut Draft,
        estimate: MaybeEstimate,
        groups: &ComparedGroups,
    ) -> EstimateCells {
        let ComparedGroups { basis, people, .. } = groups;
        let estimate = groups.checked(estimate);
        let mut cells = self.measure.cells(draft, estimate, *people, basis, self.input.policy);
        if let Some(group) = self.deciding_group {
            cells.is_firth = false;
            for (_, cell) in cells.fields.iter_mut().filter(|(column, _)| *column == "method") {
                *cell = draft.text(self.measure.fitted_by, &Basis::resting_on([group]));
            }
        }
        cells
    }

    /// The cells of an exposure's calibrated estimate, if there are negative controls.
    pub fn calibrated(
        &self,
        draft: &mut Draft,
        estimate: MaybeEstimate,
        groups: &ComparedGroups,
    ) -> Vec<(&'static str, CellId)> {
        let Some(calibration) = Calibration::of(self.input) else { return Vec::new() };
        let estimate = groups.checked(estimate).ok();
        calibration.cells(estimate, self.measure, (groups.people, &groups.basis), draft)
    }

    /// The cell `reason`, for a test that has no p.
    pub fn why_untested(
        &self,
        draft: &mut Draft,
        ln_p: Option<f64>,
        groups: &ComparedGroups,
    ) -> Option<(&'static str, CellId)> {
        let obstacle = self.regression.estimates.obstacle.or(groups.obstacle);
        let reason = obstacle.unwrap_or("the terms to be tested have no finite estimates");
        ln_p.is_none().then(|| ("reason", draft.text(reason, &groups.basis)))
    }

    /// The cells `e_value` and `e_value_limit`.
    pub fn e_values(
        &self,
        draft: &mut Draft,
        estimate: MaybeEstimate,
        groups: &ComparedGroups,
    ) -> Option<[(&'static str, CellId); 2]> {
        let estimate = groups.checked(estimate).ok()?;
        let basis = &groups.basis;
        let convert = self.measure.as_risk_ratio;
        let columns =
            [("e_value", estimate.value), ("e_value_limit", nearer_limit(estimate.limits))];
        Some(columns.map(|(column, coefficient)| {
            let se = e_value_error(convert, coefficient.abs(), estimate.standard_error);
            let uncertainty = self.measure.uncertainty(se, groups.people);
            (
                column,
                draft.estimate(convert.e_value(coefficient), uncertainty, Format::Ratio, basis),
            )
        }))
    }
}

/// From a difference across the coefficient, since the slope at 0 is infinite.
fn e_value_error(convert: AsRiskRatio, coefficient: f64, standard_error: f64) -> f64 {
    let [below, above] =
        [-0.1, 0.1].map(|step| convert.e_value((coefficient + step * standard_error).max(0.0)));
    if coefficient == 0.0 { 0.0 } else { (above - below) / 0.2 }
}

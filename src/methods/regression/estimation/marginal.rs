//! Standardisation: the mean prediction with everyone's exposure set to one value, and to another.

use std::iter::repeat_n;

use super::coefficients::wald_or_pooled;
use super::curves::SplineCurve;
use super::fitting::{Fitting, MaybeFit};
use crate::base::decimal::show;
use crate::frame::{Category, Values, Variable};
use crate::methods::shared::estimates::{Estimate, MaybeEstimate};
use crate::methods::shared::terms::{Predictor, TermColumn};
use crate::results::Scale;
use crate::stats::model::{Contrast, Fit, ModelError};

/// What everyone's exposure is set to.
#[derive(Clone, Copy, PartialEq)]
enum Assignment {
    Level(usize),
    Value(f64),
    /// Their own value, and so much more.
    Plus(f64),
}

pub struct MarginalEffect {
    pub term: usize,
    /// The class of the exposure that is set against the first, where it has classes.
    pub class: usize,
    pub key: String,
    pub title: String,
    assignments: [Assignment; 2],
    pub means: Result<StandardisedMeans, &'static str>,
}

pub struct StandardisedMeans {
    /// Without the exposure, and with it.
    pub means: [Estimate; 2],
    pub difference: Estimate,
    pub ratio: MaybeEstimate,
}

/// A mean prediction, with its derivatives in the intercept and in each coefficient.
struct MeanPrediction {
    mean: f64,
    gradient: Vec<f64>,
}

impl MarginalEffect {
    /// Those of one exposure, without estimates yet. A level that may not be named has none.
    pub fn of_exposure(
        term: usize,
        predictor: &Predictor,
        curve: Option<&SplineCurve>,
        reason: &'static str,
    ) -> Vec<MarginalEffect> {
        let Variable { name, label, values, .. } = predictor.variable;
        if let Some(curve) = curve {
            let values = curve.listed.iter().map(|(value, _)| *value);
            return Vec::from_iter(values.filter(|value| *value != curve.reference).map(|value| {
                let key = format!("{name}={}", show(value));
                let title = format!("{label}: {}", show(value));
                let assignments = [curve.reference, value].map(Assignment::Value);
                MarginalEffect { term, class: 1, key, title, assignments, means: Err(reason) }
            }));
        }
        Vec::from_iter((1..predictor.classes.len()).filter_map(|class| {
            let assignments = match values {
                Values::Number(_) if predictor.is_discrete => [0.0, 1.0].map(Assignment::Value),
                Values::Number(_) => [0.0, 1.0].map(Assignment::Plus),
                _ => [0, class].map(Assignment::Level),
            };
            let title = predictor.title(class)? + predictor.unit();
            Some(MarginalEffect {
                term,
                class,
                key: predictor.key(class),
                title,
                assignments,
                means: Err(reason),
            })
        }))
    }
}

impl Fitting<'_> {
    /// `adjusted` has the fit of each data set, unless those are of another model.
    pub fn standardise(&self, effects: &mut [MarginalEffect], adjusted: Option<&[&MaybeFit]>) {
        let by_data_set = self.each(|at, variables| {
            let columns = self.columns(variables);
            let refitted = adjusted.is_none().then(|| self.model.fit(&self.design(&columns)));
            let fitted = adjusted.map(|fits| fits[at]).or(refitted.as_ref());
            let fitted = fitted.expect("it is given or fitted").as_ref().map_err(|error| *error);
            Vec::from_iter(effects.iter().map(|effect| {
                let fitted = fitted?;
                Ok((
                    self.contrasts(effect, &fitted.fit, variables, &columns)?,
                    fitted.residual_degrees,
                ))
            }))
        });
        for (at, effect) in effects.iter_mut().enumerate() {
            let found: Result<Vec<_>, ModelError> = by_data_set.iter().map(|all| all[at]).collect();
            effect.means =
                found.map(|found| pooled_means(&found)).map_err(|error| self.why_none(error));
        }
    }

    /// The two means, their difference, and the logarithm of their ratio. The delta method holds the
    /// other variables fixed.
    fn contrasts(
        &self,
        effect: &MarginalEffect,
        fit: &Fit,
        variables: &[Variable],
        columns: &[Vec<TermColumn>],
    ) -> Result<[Contrast; 4], ModelError> {
        let exposure = self.terms[effect.term].variable();
        let [unexposed, exposed] = effect.assignments.map(|assignment| {
            let mut assigned = variables.to_vec();
            assigned[exposure].values = assignment.applied(&variables[exposure].values);
            self.mean_prediction(fit, exposure, &assigned, columns)
        });
        // Each coefficient that the exposure brings in must have an estimate.
        let of_exposure =
            (0..self.terms.len()).filter(|at| self.terms[*at].written.has_column(exposure));
        for column in of_exposure.flat_map(|term| fit.columns_of(term)) {
            if unexposed.gradient[column + 1] != 0.0 || exposed.gradient[column + 1] != 0.0 {
                fit.coefficient(column)?;
            }
        }
        let functions = [
            (unexposed.mean, [1.0, 0.0]),
            (exposed.mean, [0.0, 1.0]),
            (exposed.mean - unexposed.mean, [-1.0, 1.0]),
            (
                libm::log(exposed.mean) - libm::log(unexposed.mean),
                [-1.0 / unexposed.mean, 1.0 / exposed.mean],
            ),
        ];
        Ok(functions.map(|(value, [of_unexposed, of_exposed])| {
            let pairs = unexposed.gradient.iter().zip(&exposed.gradient);
            let mut gradient = pairs.map(|(one, other)| of_unexposed * one + of_exposed * other);
            let intercept = gradient.next().unwrap_or(0.0);
            let standard_error = fit.delta_error(intercept, &Vec::from_iter(gradient.enumerate()));
            Contrast { value, standard_error }
        }))
    }

    /// `columns` are those of the data as they are, and stand for the terms without the exposure.
    fn mean_prediction(
        &self,
        fit: &Fit,
        exposure: usize,
        assigned: &[Variable],
        columns: &[Vec<TermColumn>],
    ) -> MeanPrediction {
        let changed = Vec::from_iter(self.terms.iter().map(|term| {
            term.written
                .has_column(exposure)
                .then(|| term.columns(assigned, &self.rows.design_rows))
        }));
        let columns =
            changed.iter().zip(columns).map(|(changed, same)| changed.as_ref().unwrap_or(same));
        let prediction = self.model.prediction().expect("a model without an intercept is refused");
        let mut total_weight = 0.0;
        let mut total = 0.0;
        let mut slopes = fit.predict(&self.design(columns.clone()), None);
        for (row, slope) in slopes.iter_mut().enumerate() {
            let factors = [self.rows.weights(), prediction.person_years].into_iter().flatten();
            let weight: f64 = factors.map(|factors| factors[row]).product();
            let [mean, derivative] = (prediction.inverse_link)(*slope);
            total_weight += weight;
            total += weight * mean;
            *slope = weight * derivative;
        }
        let of_columns = columns.flatten().map(|column| column.dot(&slopes));
        let gradient = [slopes.iter().sum()].into_iter().chain(of_columns);
        MeanPrediction {
            mean: total / total_weight,
            gradient: gradient.map(|sum: f64| sum / total_weight).collect(),
        }
    }
}

fn pooled_means(by_data_set: &[([Contrast; 4], f64)]) -> StandardisedMeans {
    let [unexposed, exposed, difference, ratio] = [0, 1, 2, 3].map(|at| {
        let contrasts = Vec::from_iter(by_data_set.iter().map(|(contrasts, _)| contrasts[at]));
        let scale = if at == 3 { Scale::Ratio } else { Scale::Difference };
        wald_or_pooled(&contrasts, by_data_set[0].1, scale)
    });
    let ratio = Some(ratio).filter(|ratio| ratio.value.is_finite()).ok_or("a mean is not above 0");
    StandardisedMeans { means: [unexposed, exposed], difference, ratio }
}

impl Assignment {
    fn applied(self, values: &Values) -> Values {
        match (self, values) {
            (Assignment::Level(level), Values::Condition(truths)) => {
                Values::Condition(repeat_n(Some(level > 0), truths.len()).collect())
            }
            (Assignment::Level(level), Values::Category(Category { levels, values })) => {
                let values = repeat_n(Some(level as u32), values.len()).collect();
                Values::Category(Category { levels: levels.clone(), values })
            }
            (Assignment::Value(value), Values::Number(numbers)) => {
                Values::of_numbers(repeat_n(Some(value), numbers.len()))
            }
            (Assignment::Plus(step), Values::Number(numbers)) => {
                Values::of_numbers(numbers.iter().map(|number| Some(number? + step)))
            }
            _ => unreachable!("an assignment is made for the type of its variable"),
        }
    }
}

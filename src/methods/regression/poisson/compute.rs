//! From a frame to rate ratios or risk ratios.

use std::sync::Arc;

use rayon::prelude::*;

use crate::base::day::DAYS_A_YEAR;
use crate::base::diagnostic::Diagnostic;
use crate::base::numbers::Numbers;
use crate::frame::Frame;
use crate::methods::regression::estimation::*;
use crate::methods::shared::dependence::MatchedSets;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::yes_or_no;
use crate::stats::model::negative_binomial::{GREATEST_COUNT, NegativeBinomial};
use crate::stats::model::poisson::{Poisson, mean_of};
use crate::stats::model::ratio_profile::RatioProfile;
use crate::stats::model::within_strata::WithinStrata;
use crate::stats::model::{self, DesignMatrix, Fit, Glm, ModelError};
use crate::stats::summary::mean;

#[derive(Clone, Copy, PartialEq)]
enum Dispersion {
    None,
    Quasi,
    NegativeBinomial,
}

pub(super) struct PoissonFamily {
    is_of_risks: bool,
    dispersion: Dispersion,
}

struct PoissonModel<'r> {
    rows: &'r ModelRows,
    dispersion: Dispersion,
    person_years: Option<Vec<f64>>,
    /// It is taken from each row's offset, so that a fit starts near its end.
    ln_mean_time: f64,
    glm: Glm<'r, Poisson, f64>,
    stratified: Option<WithinStrata<Poisson>>,
}

impl PoissonFamily {
    pub fn new(input: &Input, is_of_risks: bool) -> Result<Self, Diagnostic> {
        let dispersion = match input.analysis.choice("dispersion") {
            Some("quasi") => Dispersion::Quasi,
            Some("negative_binomial") => Dispersion::NegativeBinomial,
            _ => Dispersion::None,
        };
        let has_strata = input.listed("strata").is_some()
            || input.has_score_strata()
            || input.sample.is_some_and(|sample| sample.has_sets);
        if dispersion == Dispersion::NegativeBinomial && has_strata {
            return Err(Diagnostic::error(
                "a negative binomial model cannot be fitted within strata or matched sets",
            )
            .at(input.analysis.span_of("dispersion"))
            .note("with an intercept for each of many strata, its θ would be far too great")
            .help("use `dispersion: quasi`, or move the variables of `strata:` to `adjust:`"));
        }
        Ok(PoissonFamily { is_of_risks, dispersion })
    }

    fn select_counts(&self, input: &Input) -> Result<(Response, AnalysisRows), Diagnostic> {
        let counts = input.numbers("outcome").expect("the outcome is a count").clone();
        let person_years = input.numbers("person_years").cloned();
        let is_complete = input.frame.complete_rows();
        let are_small_counts = matches!(*counts, Numbers::Bytes(_));
        let statuses = (0..counts.len()).map(|row| {
            let Some(count) = counts.get(row).filter(|_| is_complete[row]) else {
                return Ok(RowStatus::Incomplete);
            };
            if !are_small_counts {
                self.check_count(input, count)?;
            }
            match person_years.as_ref().and_then(|years| years.get(row)) {
                Some(0.0) if count == 0.0 => Ok(RowStatus::NotAtRisk),
                Some(..=0.0) => {
                    Err(Diagnostic::error("some row has a time under 0, or events in no time")
                        .at(input.analysis.span_of("person_years"))
                        .help("mend those rows, or leave them out with a `require`"))
                }
                _ => Ok(RowStatus::Used { is_case: count > 0.0, is_cut_short: false }),
            }
        });
        let rows = AnalysisRows::new(statuses.collect::<Result<_, _>>()?);
        Ok((Response::Count { counts, person_years }, rows))
    }

    fn check_count(&self, input: &Input, count: f64) -> Result<(), Diagnostic> {
        let (fault, help) = if count < 0.0 {
            ("is under 0 in some row", "use `linear`, or leave those rows out with a `require`")
        } else if count != count as u64 as f64 && self.dispersion != Dispersion::Quasi {
            (
                "is not a whole number in some row",
                "give the count itself with `person_years:`, or add `dispersion: quasi`",
            )
        } else if count > GREATEST_COUNT as f64 && self.dispersion == Dispersion::NegativeBinomial {
            return Err(input.past_limit(
                "outcome",
                "events in one row",
                GREATEST_COUNT,
                "use `dispersion: quasi`",
            ));
        } else {
            return Ok(());
        };
        let error = Diagnostic::error(format!("this count {fault}"));
        Err(error.at(input.analysis.span_of("outcome")).help(help))
    }
}

impl ModelFamily for PoissonFamily {
    fn select_rows(&self, input: &Input) -> Result<(Response, AnalysisRows), Diagnostic> {
        match input.frame.follow_up() {
            _ if self.is_of_risks => Ok((Response::YesOrNo, yes_or_no::classify(input)?.1)),
            Some(_) => Ok((Response::TimeToEvent, AnalysisRows::at_risk(input))),
            None => self.select_counts(input),
        }
    }

    /// The pieces of an entry that differ in no variable are one row, with the sum of their events.
    fn model_rows(&self, input: &Input, analysed: AnalysisRows, sets: MatchedSets) -> ModelRows {
        let frame = input.frame;
        let is_pooled =
            !self.is_of_risks && events_end_the_risk(input) && !input.has_score_strata();
        let sets = if is_pooled { MatchedSets::Clusters } else { sets };
        let runs = analysed.used.chunk_by(|row, next| {
            frame.entry[*row] == frame.entry[*next]
                && frame.variables.iter().all(|variable| variable.values.is_same(*row, *next))
        });
        let design_rows = runs.map(|rows| rows[0]).collect();
        let mut rows = if self.dispersion == Dispersion::None || frame.is_split {
            ModelRows::new(input, design_rows, analysed, sets)
        } else {
            // The dispersion allows for repeated events, so they call for no clusters.
            let frame = Frame { outcomes: Vec::new(), ..frame.clone() };
            ModelRows::new(&Input { frame: &frame, ..input.clone() }, design_rows, analysed, sets)
        };
        if self.is_of_risks && rows.dependence.clusters.is_none() {
            rows.dependence.clusters =
                Some(rows.design_rows.iter().map(|row| frame.entry[*row]).collect());
            rows.dependence.errors = ", with robust errors".to_owned();
        }
        rows
    }

    fn model<'r>(
        &self,
        input: &Input,
        rows: &'r ModelRows,
    ) -> Result<Box<dyn Model + 'r>, &'static str> {
        let (counts, person_years) = match input.frame.follow_up() {
            _ if self.is_of_risks => (rows.yes_or_no()?.into_iter().map(f64::from).collect(), None),
            Some(_) => events_and_years(input, rows),
            None => {
                let [counts, years] = ["outcome", "person_years"].map(|setting| {
                    let numbers = input.numbers(setting)?;
                    Some(Arc::unwrap_or_clone(numbers.known_among(&rows.design_rows)).into_floats())
                });
                (counts.unwrap_or_default(), years)
            }
        };
        if counts.iter().all(|count| *count == 0.0) {
            return Err(NO_CASES);
        }
        let ln_mean_time = person_years.as_deref().and_then(mean).map_or(0.0, libm::log);
        let offset = match &person_years {
            Some(years) => years.par_iter().map(|years| libm::log(*years) - ln_mean_time).collect(),
            None => vec![0.0; counts.len()],
        };
        let stratified = rows.dependence.strata.as_ref().map(|strata| {
            WithinStrata::new(Poisson, &counts, strata, rows.weights(), rows.clusters())
                .with_offset(&offset)
        });
        if stratified.as_ref().is_some_and(|stratified| stratified.free_rows() == 0) {
            return Err("no stratum has both an event and two rows to compare");
        }
        let glm = Glm::new(Poisson, counts, rows.weights(), rows.clusters()).with_offset(offset);
        let dispersion = self.dispersion;
        Ok(Box::new(PoissonModel { rows, dispersion, glm, person_years, ln_mean_time, stratified }))
    }
}

/// If so, an intercept for each of many small sets takes a ratio away from 1, since an event
/// shortens the time that it is set against: in sets of five, 2 comes out as 2.3.
fn events_end_the_risk(input: &Input) -> bool {
    input.frame.follow_up().is_some_and(|outcome| !outcome.repeats)
}

/// Each fitted row has those of the rows in use from it to the next.
fn events_and_years(input: &Input, rows: &ModelRows) -> RowOutcomes {
    let times = &input.follow_up().entries;
    let mut events = vec![0.0; rows.design_rows.len()];
    let mut years = vec![0.0; rows.design_rows.len()];
    let mut at = 0;
    for row in &rows.analysed.used {
        at += usize::from(rows.design_rows.get(at + 1) == Some(row));
        events[at] += f64::from(rows.analysed.case_of(*row) == Some(true));
        years[at] += f64::from(times[*row].end - times[*row].start) / DAYS_A_YEAR;
    }
    (events, Some(years))
}

impl PoissonModel<'_> {
    fn negative_binomial(&self, design: &DesignMatrix) -> Result<FittedModel, ModelError> {
        let likelihood = NegativeBinomial::new(
            self.glm.outcomes(),
            self.glm.offset().unwrap_or_default(),
            self.rows.weights(),
            self.rows.clusters(),
        );
        let fit = model::fit(&likelihood, design)?;
        let theta = 1.0 / likelihood.alpha(&fit.predict(design, self.glm.offset()));
        Ok(FittedModel {
            dispersion: Some(theta),
            ..FittedModel::new(fit, self.glm.outcomes().len(), self.rows)
        })
    }

    fn poisson(&self, design: &DesignMatrix) -> Result<FittedModel, ModelError> {
        let (fit, size) = match &self.stratified {
            Some(stratified) => (model::fit(stratified, design)?, stratified.free_rows()),
            None => (model::fit(&self.glm, design)?, self.rows.design_rows.len()),
        };
        Ok(FittedModel::new(fit, size, self.rows))
    }

    /// Errors are scaled by Pearson's χ² over its degrees of freedom, unless they are robust already.
    fn quasi_poisson(&self, design: &DesignMatrix) -> Result<FittedModel, ModelError> {
        let mut fitted = self.poisson(design)?;
        let dispersion = self.pearson(design, &fitted.fit) / fitted.residual_degrees;
        if fitted.residual_degrees < 1.0 || dispersion < 1e-14 {
            return Err(ModelError::ExactFit);
        }
        if self.rows.clusters().is_none() {
            fitted.fit.inflate_variance(dispersion);
        }
        Ok(FittedModel { dispersion: Some(dispersion), has_likelihood: false, ..fitted })
    }

    fn pearson(&self, design: &DesignMatrix, fit: &Fit) -> f64 {
        let mean_weight = self.rows.weights().and_then(mean).unwrap_or(1.0);
        if let Some(stratified) = &self.stratified {
            return stratified.pearson(design, fit) / mean_weight;
        }
        let means = fit.predict(design, self.glm.offset()).into_iter().map(mean_of);
        let squares = means.zip(self.glm.outcomes()).enumerate().map(|(row, (mean, count))| {
            self.rows.weights().map_or(1.0, |weights| weights[row])
                * (count - mean)
                * (count - mean)
                / mean
        });
        squares.sum::<f64>() / mean_weight
    }
}

impl Model for PoissonModel<'_> {
    fn fit(&self, design: &DesignMatrix) -> Result<FittedModel, ModelError> {
        let mut fitted = match self.dispersion {
            Dispersion::None => self.poisson(design),
            Dispersion::Quasi => self.quasi_poisson(design),
            Dispersion::NegativeBinomial => self.negative_binomial(design),
        }?;
        fitted.fit.unscale(-self.ln_mean_time, 1.0);
        Ok(fitted)
    }

    fn ratio_profile(&self, design: &DesignMatrix, column: usize) -> Option<RatioProfile> {
        match &self.stratified {
            Some(stratified) => RatioProfile::new(stratified, design, column),
            None => RatioProfile::new(&self.glm, design, column),
        }
    }

    fn outcomes_for_imputation(&self, _: &Input) -> RowOutcomes {
        let has_counts = self.glm.outcomes().iter().any(|count| *count > 1.0);
        let equal_times = || has_counts.then(|| vec![1.0; self.glm.outcomes().len()]);
        (self.glm.outcomes().to_vec(), self.person_years.clone().or_else(equal_times))
    }

    fn prediction(&self) -> Option<Prediction<'_>> {
        let person_years = self.person_years.as_deref();
        Some(Prediction { inverse_link: |ln_mean| [mean_of(ln_mean); 2], person_years })
    }
}

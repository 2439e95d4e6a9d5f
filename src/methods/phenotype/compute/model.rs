//! Fits the model, or takes a stored one, and gives each person a probability from it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::charts::{ChartLabels, FOLDS};
use super::fit::{PhenotypeFit, candidate_terms, value};
use crate::base::diagnostic::Diagnostic;
use crate::frame::{Classifier, ClassifierTerm, GRADES, Variable};
use crate::methods::shared::input::Input;
use crate::plan::{OptionValue, StoredModel};

const LEAST_OF_A_CLASS: u64 = 10;
const MOST_TERMS: usize = 2000;
/// About how many people, besides the reviewed, two models are compared on.
const MOST_RANKED: usize = 20_000;

/// The inner error says why the charts allow no model, which the report then tells.
pub type FitAttempt<T> = Result<Result<T, String>, Diagnostic>;

pub struct PhenotypeModel<'a> {
    pub features: Vec<&'a Variable>,
    /// Its cut-offs are those that came with it, if any.
    pub classifier: Classifier,
    /// Absent for a stored model.
    pub fit: Option<PhenotypeFit>,
    /// For each row: its probability, and the one at its rank by a model that has not seen its chart.
    pub probabilities: Vec<f64>,
    pub held_out: Vec<f64>,
}

fn probability(features: &[&Variable], classifier: &Classifier, row: usize) -> f64 {
    classifier.probability(|at| value(features, &classifier.terms[at], row))
}

impl<'a> PhenotypeModel<'a> {
    pub fn new(input: &Input<'a>, charts: &ChartLabels) -> FitAttempt<Self> {
        let features = Vec::from_iter(input.frame.variables("features"));
        if let Some(OptionValue::Model(stored)) = input.analysis.option("model") {
            return Ok(Ok(Self::applied(input, restore(stored, &features), features)));
        }
        if let Some(obstacle) = obstacle(input, charts) {
            return Ok(Err(obstacle));
        }
        let terms = candidate_terms(&features, &charts.training, input.policy);
        if terms.len() > MOST_TERMS {
            let help = "leave out the categories with many levels";
            return Err(input.past_limit("features", "terms", MOST_TERMS, help));
        } else if terms.is_empty() {
            return Ok(Err("no feature differs between enough of the training charts".to_owned()));
        }
        // The last fold has no one, so it leaves the whole model.
        let fits = (0..=FOLDS).into_par_iter().map(|fold| {
            let rows = charts.training.iter().copied().filter(|row| charts.folds[*row] != fold);
            let (rows, outcomes): (Vec<_>, Vec<_>) =
                rows.map(|at| (at, charts.is_case(at))).unzip();
            PhenotypeFit::new(&features, &terms, &rows, &outcomes)
        });
        let mut fits: Vec<PhenotypeFit> = fits.collect();
        let fit = fits.swap_remove(FOLDS);
        let mut model = Self::applied(input, fit.classifier(input.policy), features);
        model.fit = Some(fit);
        model.hold_out(input, charts, &fits);
        Ok(Ok(model))
    }

    fn applied(input: &Input, classifier: Classifier, features: Vec<&'a Variable>) -> Self {
        let rows = (0..input.frame.rows()).into_par_iter();
        let probabilities: Vec<f64> =
            rows.map(|row| probability(&features, &classifier, row)).collect();
        Self { features, classifier, fit: None, held_out: probabilities.clone(), probabilities }
    }

    /// The folds' models give the same person different probabilities, so a cut-off among those
    /// would part people whom the whole model cannot. Only their ranks are kept.
    fn hold_out(&mut self, input: &Input, charts: &ChartLabels, fits: &[PhenotypeFit]) {
        let passing = (0..input.frame.rows()).filter(|row| charts.passes[*row]);
        let stride = passing.clone().count().div_ceil(MOST_RANKED);
        let mut ranked = Vec::from_iter(passing.enumerate());
        ranked.retain(|(at, row)| at % stride == 0 || charts.labels[*row].is_some());
        let ranked = Vec::from_iter(ranked.into_iter().map(|(_, row)| row));
        let whole = self.sorted(&self.classifier, &ranked);
        let classifiers = Vec::from_iter(fits.iter().map(|fit| fit.classifier(input.policy)));
        let by_fold: Vec<_> =
            classifiers.par_iter().map(|fold| self.sorted(fold, &ranked)).collect();
        let trained =
            BTreeSet::from_iter(charts.training.iter().map(|row| input.frame.person[*row]));
        for row in ranked {
            if charts.labels[row].is_some() && trained.contains(&input.frame.person[row]) {
                let fold = charts.folds[row];
                let found = probability(&self.features, &classifiers[fold], row);
                self.held_out[row] = whole[middle_rank(&by_fold[fold], found)];
            }
        }
    }

    fn sorted(&self, classifier: &Classifier, rows: &[usize]) -> Vec<f64> {
        let mut all =
            Vec::from_iter(rows.iter().map(|row| probability(&self.features, classifier, *row)));
        all.sort_unstable_by(f64::total_cmp);
        all
    }
}

/// The middle one of the places that a value has among sorted ones.
fn middle_rank(sorted: &[f64], value: f64) -> usize {
    (sorted.partition_point(|x| *x < value) + sorted.partition_point(|x| *x <= value)) / 2
}

fn obstacle(input: &Input, charts: &ChartLabels) -> Option<String> {
    let least = input.policy.at_least(LEAST_OF_A_CLASS) as usize;
    let (cases, others): (Vec<usize>, Vec<usize>) =
        charts.training.iter().partition(|row| charts.is_case(**row));
    let screened = if charts.has_screen { ", among those who pass the screen" } else { "" };
    let among = format!("the training cohort{screened}");
    let is_enough = [&cases, &others].iter().all(|rows| {
        rows.len() >= least && rows.iter().any(|row| charts.folds[*row] != charts.folds[rows[0]])
    });
    let lack = match (cases.len(), others.len()) {
        (0, 0) => return Some(format!("there are no labels in {among}")),
        (0, _) => "the labels have one class only, with no case",
        (_, 0) => "the labels have one class only, with no non-case",
        _ if is_enough => return None,
        _ => "there are too few labels",
    };
    Some(format!(
        "{lack} in {among}, and a model needs at least {least} cases and {least} non-cases"
    ))
}

fn restore(stored: StoredModel, features: &[&Variable]) -> Classifier {
    let grade = |cutoff: Option<f64>| cutoff.map(|cutoff| (cutoff * GRADES).round() as u32);
    let terms = stored.terms.into_iter().map(|term| {
        let feature = features.iter().position(|feature| feature.name == term.feature);
        let feature = feature.expect("the compiler has checked");
        ClassifierTerm { feature, level: term.level, mean: term.mean, slope: term.slope }
    });
    let cutoffs =
        stored.cutoffs.into_iter().map(|(cohort, cutoff)| (cohort, grade(cutoff))).collect();
    let cutoff = grade(stored.cutoff);
    Classifier { intercept: stored.intercept, terms: terms.collect(), cutoffs, cutoff }
}

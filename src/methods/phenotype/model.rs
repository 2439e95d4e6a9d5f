//! Fits the model, or takes a stored one, and gives each person a chance from it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::charts::{Charts, FOLDS};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::same_letters;
use crate::frame::{Classifier, GRADES, Term, Values, Variable};
use crate::methods::shared::input::Input;
use crate::plan::{OptionValue, StoredModel};
use crate::results::{Policy, Uncertainty};
use crate::stats::adaptive_lasso::{Point, Problem};

const LEAST_OF_A_CLASS: u64 = 10;
const MOST_TERMS: usize = 2000;
/// About how many people, besides the reviewed, two models are compared on.
const MOST_RANKED: usize = 20_000;

pub(super) struct Model<'a> {
    pub features: Vec<&'a Variable>,
    /// Its cut-offs are those that came with it, if any.
    pub classifier: Classifier,
    /// Absent for a stored model.
    pub fit: Option<Fit>,
    /// For each row: its chance by the model, and the one at its rank by a model that has not seen its chart.
    pub chances: Vec<f64>,
    pub held_out: Vec<f64>,
}

pub(super) struct Fit {
    /// Every term that was offered, with its slope on the feature's own scale.
    pub terms: Vec<Term>,
    pub point: Point,
    pub errors: Vec<Option<f64>>,
    /// For each term: the uncertainty of its mean, and that of its slope.
    pub uncertainties: Vec<[Uncertainty; 2]>,
    /// That of the log odds where every term has its mean.
    pub of_intercept: Uncertainty,
}

impl Fit {
    /// The model with the digits that may be published, so that every site applies the same one.
    fn classifier(&self, policy: Policy) -> Classifier {
        let mut terms = Vec::new();
        // From the rounded slopes, or a feature far from 0, such as a year, would move every chance.
        let mut at_means = 0.0;
        for (term, [of_mean, of_slope]) in self.terms.iter().zip(&self.uncertainties) {
            let slope = policy.round_estimate(term.slope, *of_slope);
            let mean = policy.round_estimate(term.mean, *of_mean);
            at_means += slope * term.mean;
            terms.extend((term.slope != 0.0).then(|| Term { mean, slope, ..term.clone() }));
        }
        let intercept = policy.round_estimate(self.point.intercept - at_means, self.of_intercept);
        Classifier { intercept, terms, cutoffs: Default::default(), cutoff: None }
    }
}

pub(super) fn value(features: &[&Variable], term: &Term, row: usize) -> Option<f64> {
    match &features[term.feature].values {
        Values::Number(numbers) => numbers[row],
        Values::Condition(truths) => truths[row].map(f64::from),
        Values::Category(category) => Some(
            same_letters(&category.levels[category.level_of(row)?].name, term.level.as_ref()?)
                .into(),
        ),
    }
}

impl<'a> Model<'a> {
    /// The inner error says why the charts allow no model.
    pub fn new(input: &'a Input, charts: &Charts) -> Result<Result<Model<'a>, String>, Diagnostic> {
        let features = Vec::from_iter(input.frame.variables("features"));
        let chance = |classifier: &Classifier, row: usize| {
            classifier.chance(|at| value(&features, &classifier.terms[at], row))
        };
        let chances_by = |classifier: &Classifier| -> Vec<f64> {
            (0..input.frame.rows()).into_par_iter().map(|row| chance(classifier, row)).collect()
        };
        if let Some(OptionValue::Model(stored)) = input.analysis.option("model") {
            let classifier = restore(stored, &features);
            let chances = chances_by(&classifier);
            return Ok(Ok(Model {
                features,
                classifier,
                fit: None,
                held_out: chances.clone(),
                chances,
            }));
        }
        if let Some(obstacle) = obstacle(input, charts) {
            return Ok(Err(obstacle));
        }
        let terms = offered(&features, &charts.training, input.policy);
        if terms.len() > MOST_TERMS {
            return Err(input.past_limit(
                "features",
                "terms",
                MOST_TERMS,
                "leave out the categories with many levels",
            ));
        } else if terms.is_empty() {
            return Ok(Err("no feature differs between enough of the training charts".to_owned()));
        }
        // The last fold has no one, so it leaves the whole model.
        let without = |fold: usize| {
            let rows = charts.training.iter().copied().filter(|row| charts.folds[*row] != fold);
            let fit = fit(&features, &terms, &Vec::from_iter(rows), charts);
            (fit.classifier(input.policy), fit)
        };
        let mut fits: Vec<(Classifier, Fit)> = (0..=FOLDS).into_par_iter().map(without).collect();
        let (classifier, fit) = fits.swap_remove(FOLDS);
        let (chances, trained) = (
            chances_by(&classifier),
            BTreeSet::from_iter(charts.training.iter().map(|row| input.frame.person[*row])),
        );
        // The folds' models give the same person different chances, so a cut-off among those would
        // part people whom the whole model cannot. Only their ranks are kept.
        let passing = Vec::from_iter((0..chances.len()).filter(|row| charts.passes[*row]));
        let stride = passing.len().div_ceil(MOST_RANKED);
        let sorted = |classifier: &Classifier| {
            let ranked = (passing.iter().enumerate())
                .filter(|(at, row)| at % stride == 0 || charts.labels[**row].is_some());
            let mut own = Vec::from_iter(ranked.map(|(_, row)| chance(classifier, *row)));
            own.sort_unstable_by(f64::total_cmp);
            own
        };
        let whole = sorted(&classifier);
        let parts: Vec<Vec<f64>> = fits.par_iter().map(|(own, _)| sorted(own)).collect();
        let held_out = |row: usize| match charts.passes[row]
            && charts.labels[row].is_some()
            && trained.contains(&input.frame.person[row])
        {
            true => {
                let fold = charts.folds[row];
                whole[middle_rank(&parts[fold], chance(&fits[fold].0, row))]
            }
            false => chances[row],
        };
        let held_out = (0..chances.len()).map(held_out).collect();
        Ok(Ok(Model { features, classifier, fit: Some(fit), chances, held_out }))
    }
}

/// The middle one of the places that a value has among sorted ones.
fn middle_rank(sorted: &[f64], value: f64) -> usize {
    (sorted.partition_point(|own| *own < value) + sorted.partition_point(|own| *own <= value)) / 2
}

fn obstacle(input: &Input, charts: &Charts) -> Option<String> {
    let least = input.policy.at_least(LEAST_OF_A_CLASS) as usize;
    let (cases, others): (Vec<usize>, Vec<usize>) =
        charts.training.iter().partition(|row| charts.is_case(**row));
    let among = if charts.has_screen {
        "the training cohort, among those who pass the screen"
    } else {
        "the training cohort"
    };
    let folds =
        |rows: &[usize]| BTreeSet::from_iter(rows.iter().map(|row| charts.folds[*row])).len();
    let lack = match (cases.len(), others.len()) {
        (0, 0) => return Some(format!("there are no labels in {among}")),
        (0, _) => "the labels have one class only, with no case",
        (_, 0) => "the labels have one class only, with no non-case",
        (one, other) if one.min(other) < least || folds(&cases).min(folds(&others)) < 2 => {
            "there are too few labels"
        }
        _ => return None,
    };
    Some(format!(
        "{lack} in {among}, and a model needs at least {least} cases and {least} non-cases"
    ))
}

/// How many of some values differ from the commonest.
fn uncommon(mut values: Vec<f64>) -> u64 {
    values.sort_unstable_by(f64::total_cmp);
    (values.len() - values.chunk_by(f64::eq).map(<[f64]>::len).max().unwrap_or(0)) as u64
}

/// A term that sets too few charts apart could not be estimated, and its mean would tell their number.
fn offered(features: &[&Variable], rows: &[usize], policy: Policy) -> Vec<Term> {
    let levels = |(feature, variable): (usize, &&Variable)| {
        let mut levels = vec![None];
        if let Values::Category(category) = &variable.values {
            let used = BTreeSet::from_iter(rows.iter().filter_map(|row| category.level_of(*row)));
            levels = used
                .into_iter()
                .skip(1)
                .map(|level| Some(category.levels[level].name.clone()))
                .collect();
        }
        levels.into_iter().map(move |level| Term { feature, level, mean: 0.0, slope: 0.0 })
    };
    let is_varied = |term: &Term| {
        let values = rows.iter().filter_map(|row| value(features, term, *row));
        uncommon(values.collect()) >= policy.at_least(1)
    };
    features.iter().enumerate().flat_map(levels).filter(is_varied).collect()
}

fn fit(features: &[&Variable], terms: &[Term], rows: &[usize], charts: &Charts) -> Fit {
    let (mut terms, mut columns, mut spreads) = (terms.to_vec(), Vec::new(), Vec::new());
    let mut of_means = Vec::new();
    for term in &mut terms {
        let values = Vec::from_iter(rows.iter().map(|row| value(features, term, *row)));
        let known = Vec::from_iter(values.iter().flatten().copied());
        term.mean = crate::stats::summary::mean(&known).unwrap_or(0.0);
        let centred =
            Vec::from_iter(values.iter().map(|own| own.map_or(0.0, |own| own - term.mean)));
        let spread = match known.iter().all(|own| *own == known[0]) {
            true => f64::INFINITY,
            false => (crate::stats::lanes::dot(&centred, &centred) / rows.len() as f64).sqrt(),
        };
        columns.push(Vec::from_iter(centred.into_iter().map(|own| own / spread)));
        spreads.push(spread);
        let of_mean = Uncertainty::of_mean(spread, known.len() as u64);
        of_means.push(Uncertainty { people: uncommon(known), ..of_mean });
    }
    let problem = Problem {
        columns: &columns,
        outcomes: &Vec::from_iter(rows.iter().map(|row| charts.is_case(*row))),
    };
    let (point, weights) = problem.choose();
    terms
        .iter_mut()
        .zip(&point.slopes)
        .zip(&spreads)
        .for_each(|((term, slope), spread)| term.slope = slope / spread);
    let errors = problem.standard_errors(&point, &weights);
    let cases = rows.iter().filter(|row| charts.is_case(**row)).count() as u64;
    let others = rows.len() as u64 - cases;
    // Woolf's error of log odds, which is also that of a standardised slope near 0.
    let of_intercept = Uncertainty {
        se: (1.0 / cases as f64 + 1.0 / others as f64).sqrt(),
        people: cases.min(others),
    };
    let of_slope = |at: usize| Uncertainty {
        se: errors[at].unwrap_or(0.0).max(of_intercept.se) / spreads[at],
        ..of_intercept
    };
    let uncertainties = (0..terms.len()).map(|at| [of_means[at], of_slope(at)]).collect();
    Fit { terms, point, errors, uncertainties, of_intercept }
}

fn restore(stored: StoredModel, features: &[&Variable]) -> Classifier {
    let grade = |cutoff: Option<f64>| cutoff.map(|own| (own * GRADES).round() as u32);
    let terms = stored.terms.into_iter().map(|own| Term {
        feature: features
            .iter()
            .position(|feature| feature.name == own.feature)
            .expect("the compiler has checked"),
        level: own.level,
        mean: own.mean,
        slope: own.slope,
    });
    let cutoffs =
        stored.cutoffs.into_iter().map(|(cohort, cutoff)| (cohort, grade(cutoff))).collect();
    Classifier {
        intercept: stored.intercept,
        terms: terms.collect(),
        cutoffs,
        cutoff: grade(stored.cutoff),
    }
}

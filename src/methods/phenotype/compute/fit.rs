//! The adaptive lasso (Zou 2006) on reviewed charts, as in Liao et al. 2015: terms, scales and errors.

use std::collections::BTreeSet;

use crate::base::text::same_letters;
use crate::frame::{Classifier, ClassifierTerm, Values, Variable};
use crate::results::{Policy, Uncertainty};
use crate::stats::Z_95;
use crate::stats::lanes::dot;
use crate::stats::model::adaptive_lasso::{AdaptiveLasso, PathPoint};
use crate::stats::summary::mean;

pub struct PhenotypeFit {
    /// Every term that was offered, with its slope on the feature's own scale.
    pub terms: Vec<ClassifierTerm>,
    pub point: PathPoint,
    /// For each term, standardised: its coefficient, standard error and 95% limits.
    pub coefficients: Vec<[Option<f64>; 4]>,
    /// For each term: the uncertainty of its mean, and that of its slope.
    pub uncertainties: Vec<[Uncertainty; 2]>,
    /// That of the log odds where every term has its mean.
    pub of_intercept: Uncertainty,
}

impl PhenotypeFit {
    /// `outcomes` has the label of each row.
    pub fn new(
        features: &[&Variable],
        terms: &[ClassifierTerm],
        rows: &[usize],
        outcomes: &[bool],
    ) -> Self {
        let mut terms = terms.to_vec();
        let scaled = terms.iter_mut().map(|term| standardise(column(features, term, rows), term));
        let (columns, scales): (Vec<_>, Vec<_>) = scaled.unzip();
        let problem = AdaptiveLasso { columns: &columns, outcomes };
        let (point, weights) = problem.choose();
        let errors = problem.standard_errors(&point, &weights);
        let cases = outcomes.iter().filter(|is_case| **is_case).count() as u64;
        let others = rows.len() as u64 - cases;
        // Woolf's error of log odds, which is also that of a standardised slope near 0.
        let se = (1.0 / cases as f64 + 1.0 / others as f64).sqrt();
        let of_intercept = Uncertainty { se, people: cases.min(others) };
        let mut coefficients = Vec::new();
        let mut uncertainties = Vec::new();
        for (at, (sd, of_mean)) in scales.into_iter().enumerate() {
            let slope = point.slopes[at];
            terms[at].slope = slope / sd;
            let [lower, upper] = [-Z_95, Z_95].map(|z| errors[at].map(|se| slope + z * se));
            coefficients.push([Some(slope), errors[at], lower, upper]);
            let of_slope =
                Uncertainty { se: errors[at].unwrap_or(0.0).max(se) / sd, ..of_intercept };
            uncertainties.push([of_mean, of_slope]);
        }
        PhenotypeFit { terms, point, coefficients, uncertainties, of_intercept }
    }

    /// The model with the digits that may be published, so that every site applies the same one.
    pub fn classifier(&self, policy: Policy) -> Classifier {
        let mut terms = Vec::new();
        // From the rounded slopes, or a feature far from 0, such as a year, would move every probability.
        let mut at_means = 0.0;
        for (term, [of_mean, of_slope]) in self.terms.iter().zip(&self.uncertainties) {
            let slope = policy.round_estimate(term.slope, *of_slope);
            let mean = policy.round_estimate(term.mean, *of_mean);
            at_means += slope * term.mean;
            terms.extend((term.slope != 0.0).then(|| ClassifierTerm {
                mean,
                slope,
                ..term.clone()
            }));
        }
        let intercept = policy.round_estimate(self.point.intercept - at_means, self.of_intercept);
        Classifier { intercept, terms, cutoffs: Default::default(), cutoff: None }
    }
}

pub fn value(features: &[&Variable], term: &ClassifierTerm, row: usize) -> Option<f64> {
    match &features[term.feature].values {
        Values::Number(numbers) => numbers.get(row),
        Values::Condition(truths) => truths[row].map(f64::from),
        Values::Category(category) => {
            let level = &category.levels[category.level_of(row)?];
            Some(same_letters(&level.name, term.level.as_ref()?).into())
        }
    }
}

fn column(features: &[&Variable], term: &ClassifierTerm, rows: &[usize]) -> Vec<Option<f64>> {
    rows.iter().map(|row| value(features, term, *row)).collect()
}

/// Sets a term's mean. Gives its column, in which a missing value is 0, its standard deviation, and
/// the uncertainty of the mean.
fn standardise(
    values: Vec<Option<f64>>,
    term: &mut ClassifierTerm,
) -> (Vec<f64>, (f64, Uncertainty)) {
    let known = Vec::from_iter(values.iter().flatten().copied());
    term.mean = mean(&known).unwrap_or(0.0);
    let centred = Vec::from_iter(values.iter().map(|value| value.map_or(0.0, |x| x - term.mean)));
    // A term can be constant in one fold, and then gets a column of zeros.
    let is_constant = known.iter().all(|value| *value == known[0]);
    let variance = dot(&centred, &centred) / values.len() as f64;
    let sd = if is_constant { f64::INFINITY } else { variance.sqrt() };
    let of_mean = Uncertainty::of_mean(sd, known.len() as u64);
    let of_mean = Uncertainty { people: uncommon(&values), ..of_mean };
    (centred.into_iter().map(|value| value / sd).collect(), (sd, of_mean))
}

/// How many of some values differ from the commonest.
fn uncommon(column: &[Option<f64>]) -> u64 {
    let mut values = Vec::from_iter(column.iter().flatten().copied());
    values.sort_unstable_by(f64::total_cmp);
    (values.len() - values.chunk_by(f64::eq).map(<[f64]>::len).max().unwrap_or(0)) as u64
}

/// A term that sets too few charts apart could not be estimated, and its mean would tell their number.
pub fn candidate_terms(
    features: &[&Variable],
    rows: &[usize],
    policy: Policy,
) -> Vec<ClassifierTerm> {
    let mut terms = Vec::new();
    for (feature, variable) in features.iter().enumerate() {
        let term = ClassifierTerm { feature, level: None, mean: 0.0, slope: 0.0 };
        let Values::Category(category) = &variable.values else {
            terms.push(term);
            continue;
        };
        // The first level in use is the reference.
        let used = BTreeSet::from_iter(rows.iter().filter_map(|row| category.level_of(*row)));
        let names = used.into_iter().skip(1).map(|level| category.levels[level].name.clone());
        terms.extend(names.map(|name| ClassifierTerm { level: Some(name), ..term }));
    }
    terms.retain(|term| uncommon(&column(features, term, rows)) >= policy.at_least(1));
    terms
}

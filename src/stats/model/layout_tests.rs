//! Sparse and merged rows, and Firth's gradient, against the plain way to the same numbers.

use nalgebra::DVector;

use super::conditional::ConditionalLogistic;
use super::cox::PartialLikelihood;
use super::logistic::Logistic;
use super::poisson::Poisson;
use super::*;
use crate::stats::dice::{mix, unit_interval};
use crate::stats::{Spell, SpellEnding, assert_close};

const ROWS: usize = 1300;

/// A family whose rows are never merged.
struct Unmerged<F>(F);

impl<F: GlmFamily> GlmFamily for Unmerged<F> {
    const FIRTH_OUTCOME: Option<f64> = F::FIRTH_OUTCOME;

    fn row(&self, outcome: f64, predictor: f64) -> RowLikelihood {
        self.0.row(outcome, predictor)
    }
}

fn uniform(seed: u64) -> Vec<f64> {
    (0..ROWS as u64).map(|row| unit_interval(mix(seed << 32 | row))).collect()
}

fn indicator(seed: u64, share: f64) -> Vec<f64> {
    uniform(seed).into_iter().map(|value| f64::from(value < share)).collect()
}

fn nonzero(column: &[f64]) -> (Vec<u32>, Vec<f64>) {
    (0..).zip(column.iter().copied()).filter(|(_, value)| *value != 0.0).unzip()
}

#[track_caller]
fn check_same(one: Result<Fit, ModelError>, other: Result<Fit, ModelError>) {
    let [one, other] = [one.unwrap(), other.unwrap()];
    assert_eq!(one.is_firth, other.is_firth);
    assert_close(one.ln_likelihood, other.ln_likelihood, 1e-11);
    for (one, other) in one.coefficients().zip(other.coefficients()) {
        let [one, other] = [one.unwrap(), other.unwrap()];
        assert!((one.value - other.value).abs() < 1e-8, "{one:?} is not {other:?}");
        assert_close(one.standard_error, other.standard_error, 1e-7);
    }
}

#[test]
fn sparse_rows_give_what_dense_ones_do_in_every_kind_of_model() {
    let mut columns = Vec::from_iter((0..17).map(|seed| indicator(seed, 0.04)));
    columns.push(uniform(20));
    let stored = Vec::from_iter(columns.iter().map(|column| nonzero(column)));
    let sparse = stored.iter().map(|(rows, values)| DesignColumn::Sparse(rows, values));
    let mixed = sparse.take(17).chain([DesignColumn::Dense(&columns[17])]);
    let sparse = DesignMatrix::new(ROWS, mixed.enumerate());
    assert!(sparse_rows::SparseRows::new(&sparse, true).is_some());
    let dense = DesignMatrix::dense(ROWS, &Vec::from_iter(columns.iter().map(Vec::as_slice)));

    let outcome = Vec::from_iter(uniform(21).into_iter().map(|value| value < 0.4));
    let separated = Vec::from_iter(outcome.iter().zip(&columns[0]).map(|(y, x)| *y && *x == 0.0));
    let [alone, pairs, sets] =
        [1, 2, 5].map(|size| Vec::from_iter((0..ROWS as u32).map(|row| row / size)));
    for (outcome, clusters) in [(&outcome, &alone), (&separated, &pairs)] {
        let glm = Glm::new(Logistic, outcome, None, Some(clusters));
        check_same(fit(&glm, &sparse), fit(&glm, &dense));
    }
    let conditional = ConditionalLogistic::new(&outcome, &sets, Some(&pairs));
    check_same(fit(&conditional, &sparse), fit(&conditional, &dense));
    let spells = Vec::from_iter(outcome.iter().zip(0..).map(|(is_event, row)| {
        let ending = if *is_event { SpellEnding::Event } else { SpellEnding::Censored };
        Spell { start: row % 3, end: 3 + row % 40, ending, weight: 1.0 }
    }));
    let cox = PartialLikelihood::new(&spells, None, Some(&pairs));
    check_same(fit(&cox, &sparse), fit(&cox, &dense));
}

#[test]
fn merged_rows_give_what_single_ones_do_with_weights_offsets_and_separation() {
    let common = Vec::from_iter(uniform(1).into_iter().map(|value| (3.0 * value).floor()));
    let (rows, values) = nonzero(&indicator(2, 0.05));
    let columns = [DesignColumn::Dense(&common), DesignColumn::Sparse(&rows, &values)];
    let design = DesignMatrix::new(ROWS, columns.into_iter().enumerate());
    assert_eq!(patterns::Patterns::new(&design, 100).unwrap().count, 6);
    let [weights, offset, mut outcome] = [uniform(3), uniform(4), indicator(5, 0.3)];
    let people = Vec::from_iter((0..ROWS as u32).map(|row| row / 2));
    check_same(
        fit(
            &Glm::new(Poisson, &outcome, Some(&weights), Some(&people)).with_offset(&offset),
            &design,
        ),
        fit(
            &Glm::new(Unmerged(Poisson), &outcome, Some(&weights), Some(&people))
                .with_offset(&offset),
            &design,
        ),
    );
    let spells = Vec::from_iter((0..ROWS).map(|row| {
        let ending = [SpellEnding::Censored, SpellEnding::Competing][row % 2];
        let ending = if outcome[row] > 0.0 { SpellEnding::Event } else { ending };
        let start = row as i32 % 7;
        Spell { start, end: start + 1 + row as i32 % 40, ending, weight: weights[row] }
    }));
    let strata = Vec::from_iter((0..ROWS as u32).map(|row| row / 700));
    let cox = PartialLikelihood::of_subdistribution(&spells, Some(&strata), Some(&people))
        .with_offset(&offset);
    check_same(cox.fit(&design), fit(&cox, &design));
    rows.iter().for_each(|row| outcome[*row as usize] = 0.0);
    check_same(
        fit(&Glm::new(Logistic, &outcome, Some(&weights), None), &design),
        fit(&Glm::new(Unmerged(Logistic), &outcome, Some(&weights), None), &design),
    );
}

#[test]
fn the_conditional_gradient_of_firth_is_that_by_central_differences() {
    let columns = [uniform(1), indicator(2, 0.3), uniform(3)];
    let is_case = Vec::from_iter(uniform(4).into_iter().map(|value| value < 0.3));
    let strata = Vec::from_iter((0..ROWS as u32).map(|row| (row / 4).min(250)));
    let likelihood = ConditionalLogistic::new(&is_case, &strata, None);
    let layout =
        likelihood.lay_out(&DesignMatrix::dense(ROWS, &columns.each_ref().map(Vec::as_slice)));
    let penalty = |beta: &DVector<f64>| {
        let information = likelihood.derivatives(&layout, beta).information;
        crate::stats::matrix::ln_determinant(&information).unwrap() / 2.0
    };
    let beta = DVector::from_vec(vec![0.8, -0.5, 0.2]);
    let gradient = likelihood.firth_derivatives(&layout, &beta).unwrap().score
        - likelihood.derivatives(&layout, &beta).score;
    for at in 0..3 {
        let step = DVector::from_fn(3, |row, _| if row == at { 1e-4 } else { 0.0 });
        let difference = (penalty(&(&beta + &step)) - penalty(&(&beta - &step))) / 2e-4;
        assert_close(gradient[at], difference, 1e-6);
    }
}

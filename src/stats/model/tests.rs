//! Unless another source is named, the expected values are from R 4.5.3, with survival 3.8.12.

use nalgebra::DVector;

use super::conditional::ConditionalLogistic;
use super::cox::PartialLikelihood;
use super::logistic::Logistic;
use super::penalised::{self, Penalty};
use super::poisson::Poisson;
use super::*;
use crate::stats::{Spell, SpellEnding, assert_close};

const X: [f64; 12] = [1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12.];
const Z: [f64; 12] = [0., 1., 0., 1., 1., 0., 0., 1., 0., 1., 1., 0.];
const Y: [bool; 12] =
    [false, false, true, false, false, true, false, true, true, false, true, true];
/// The offset is its logarithm.
const EXPOSURE: [f64; 12] = [2., 1., 3., 2., 5., 4., 1., 2., 6., 3., 2., 4.];

fn design() -> DesignMatrix<'static> {
    DesignMatrix::dense(12, &[&X, &Z])
}

fn logistic(columns: &[&[f64]], outcome: &[bool], clusters: Option<&[u32]>) -> Fit {
    let design = DesignMatrix::dense(outcome.len(), columns);
    fit(&Glm::new(Logistic, outcome, None, clusters), &design).unwrap()
}

#[track_caller]
fn check(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let found = Vec::from_iter(found);
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).for_each(|(found, expected)| assert_close(*found, *expected, 1e-7));
}

fn pair(contrast: Result<Contrast, ModelError>) -> [f64; 2] {
    [contrast.unwrap().value, contrast.unwrap().standard_error]
}

/// Each coefficient, followed by its standard error.
fn table(fit: &Fit) -> impl Iterator<Item = f64> {
    fit.coefficients().flat_map(pair)
}

#[test]
fn coefficients_covariance_contrasts_and_predictions_match_glm() {
    let fit = logistic(&[&X, &Z], &Y, None);
    assert!(!fit.is_firth);
    assert_close(fit.intercept().unwrap(), -1.628376960481368, 1e-9);
    check([fit.ln_likelihood], &[-5.7385258074731]);
    check(table(&fit), &[0.420040394742, 0.258630790216, -2.167348357880, 1.667852642473]);
    let covariance = fit.covariance();
    check(covariance.row(0).iter().copied(), &[2.718703757071, -0.329937996199, -0.05987662807]);
    check([covariance[(2, 1)]], &[-0.2090985642]);
    check(pair(fit.contrast(0.0, &[(0, 5.0), (1, 1.0)])), &[-0.06714638417, 1.537203283954]);
    // predict(m, data.frame(x = c(4.5, 20), z = c(1, 0)), se.fit = TRUE)
    let expected = [-1.9055435420225, 6.7724309343585];
    check(pair(fit.contrast(1.0, &[(0, 4.5), (1, 1.0)])), &[expected[0], 1.3725429241769]);
    let columns = [DesignColumn::Dense(&[4.5, 20.0]), DesignColumn::Sparse(&[0], &[1.0])];
    check(fit.predict(&DesignMatrix::new(2, columns.into_iter().enumerate()), None), &expected);
}

#[test]
fn clustered_errors_match_the_sandwich_worked_out_in_r() {
    // S = rowsum(model.matrix(m) * (y - fitted(m)), g); vcov(m) %*% crossprod(S) %*% vcov(m) * 6/5
    let fit = logistic(&[&X, &Z], &Y, Some(&[1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]));
    check(table(&fit), &[0.420040394742, 0.195812847266, -2.167348357880, 2.323974054692]);
    check(
        fit.covariance().row(0).iter().copied(),
        &[1.83760926049, -0.11869985735, -1.59896336101],
    );
    check(pair(fit.contrast(0.0, &[(0, 5.0), (1, 1.0)])), &[-0.06714638417, 2.0450744246152]);
}

#[test]
fn a_new_family_with_weights_and_an_offset_matches_glm() {
    // glm(n ~ x + z + offset(o), poisson, weights = 1 + z)
    let counts = [1, 0, 2, 1, 3, 5, 1, 2, 9, 2, 3, 8];
    let weights = Z.map(|z| 1.0 + z);
    let offset = EXPOSURE.map(libm::log);
    let glm = Glm::new(Poisson, &counts, Some(&weights), None).with_offset(&offset);
    let fit = fit(&glm, &design()).unwrap();
    check(table(&fit), &[0.12379867022964, 0.047979175256867, -0.50456060997, 0.291763980761887]);
    // R's log-likelihood has the constant Σ w ln y!.
    let constant: f64 =
        weights.iter().zip(counts).map(|(w, y)| w * libm::lgamma(f64::from(y) + 1.0)).sum();
    check(
        [fit.intercept().unwrap(), fit.ln_likelihood - constant],
        &[-0.71880655886793, -23.874795597654],
    );
    let predicted = fit.predict(&design(), Some(&offset));
    check([predicted[0], predicted[11]], &[0.09813929192165, 2.15307184500761]);
}

#[test]
fn models_of_risk_sets_and_strata_with_an_offset_match_coxph_and_clogit() {
    let offset = EXPOSURE.map(libm::log);
    let spells = [5, 3, 3, 8, 6, 2, 9, 3, 7, 4, 6, 1].into_iter().zip(Y).map(|(end, is_event)| {
        let ending = if is_event { SpellEnding::Event } else { SpellEnding::Censored };
        Spell { start: 0, end, ending, weight: 1.0 }
    });
    let spells = Vec::from_iter(spells);
    let cox = PartialLikelihood::new(&spells, None, None).with_offset(&offset);
    let [null, full] = [DesignMatrix::dense(12, &[]), design()].map(|x| fit(&cox, &x).unwrap());
    check(table(&full), &[0.1660839680014, 0.16796650551402, -0.53529967615751, 0.90222382746995]);
    check([null.ln_likelihood, full.ln_likelihood], &[-11.40440370785, -10.608148200204]);
    check([full.covariance()[(0, 1)]], &[0.0059775209482479]);

    let strata = ConditionalLogistic::new(&Y, &[1, 2].repeat(6), None).with_offset(&offset);
    let fit = fit(&strata, &design()).unwrap();
    check(table(&fit), &[0.34370714318996, 0.24925897705797, -1.90906880929764, 1.68101473320388]);
    check([fit.ln_likelihood], &[-3.337849268288]);
}

#[test]
fn separation_by_a_number_matches_logistf_1_26() {
    let fit = logistic(&[&X, &Z], &X.map(|x| x > 6.0), None);
    assert!(fit.is_firth);
    let expected = [0.752461181191223, 0.363061066794606, -0.193738997716038, 1.532395306970438];
    table(&fit).zip(expected).for_each(|(found, expected)| assert_close(found, expected, 1e-6));
}

#[test]
fn one_empty_cell_among_many_rows_is_separation_and_adds_a_half_to_each_cell() {
    let exposed = Vec::from_iter((0..20_000).map(|row| f64::from(row < 3)));
    let fit = logistic(&[&exposed], &Vec::from_iter((0..20_000).map(|row| row >= 19_000)), None);
    assert!(fit.is_firth);
    check([libm::exp(fit.coefficient(0).unwrap().value)], &[(0.5 / 3.5) / (1000.5 / 18_997.5)]);
}

#[test]
fn the_scale_of_a_column_changes_only_its_own_coefficient() {
    let fit = logistic(&[&X.map(|x| 1e9 + x * 1e-3), &Z.map(|z| z * 1e12)], &Y, None);
    assert!(!fit.is_firth);
    assert_close(fit.coefficient(0).unwrap().value, 420.04, 1e-3);
}

#[test]
fn columns_that_cannot_be_told_apart_get_no_estimate_and_the_rest_keep_theirs() {
    let fit = logistic(&[&Z, &X, &Z.map(|z| 1.0 - z), &[7.0; 12]], &Y, None);
    assert!(fit.coefficients().map(|found| found.is_ok()).eq([false, true, false, false]));
    assert_close(fit.coefficient(1).unwrap().value, 0.420040394741995, 1e-9);
    assert_eq!(fit.contrast(0.0, &[(0, 1.0), (1, 1.0)]).unwrap_err(), ModelError::Aliased);
}

/// By hand: of 9,000 rows, every third is exposed; 1,200 of those are cases, and 600 of the others.
#[test]
fn a_sparse_column_gets_the_log_odds_ratio_and_the_lasso_shrinks_it_as_by_hand() {
    let exposed = Vec::from_iter((0..9000).step_by(3));
    let cases = Vec::from_iter((0..9000).map(|row| row % 30 < 10 && row % 3 == 0 || row % 30 > 27));
    let design = DesignMatrix::new(9000, [(0, DesignColumn::Sparse(&exposed, &[1.0; 3000]))]);
    let glm = Glm::new(Logistic, &cases, None, None);
    let woolf = (1.0 / 1200.0 + 1.0 / 1800.0 + 1.0 / 600.0 + 1.0 / 5400.0_f64).sqrt();
    check(table(&fit(&glm, &design).unwrap()), &[libm::log(6.0), woolf]);
    // At the optimum the mean score is λ, so λ·n·sd = 300 cases move to the unexposed.
    let sd = (2000.0 / 8999.0_f64).sqrt();
    let penalty = Penalty { lasso: &[300.0 / (9000.0 * sd)], ridge: 0.0 };
    let beta = penalised::maximise(&glm, &design, penalty, DVector::zeros(2));
    assert_close(libm::exp(beta[0]), 900.0 / 5100.0, 1e-6);
    assert_close(libm::exp(beta[0] + beta[1] / sd), 900.0 / 2100.0, 1e-6);
}

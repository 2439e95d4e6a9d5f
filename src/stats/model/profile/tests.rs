//! Unless another source is named, the expected values are from logistf 1.26 in R 4.5.3.

use super::*;
use crate::stats::assert_close;
use crate::stats::model::conditional::ConditionalLogistic;
use crate::stats::model::logistic::Logistic;
use crate::stats::model::{Glm, fit};

const X: [f64; 12] = [1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12.];
const Z: [f64; 12] = [0., 1., 0., 1., 1., 0., 0., 1., 0., 1., 1., 0.];

#[track_caller]
fn check(found: Option<Profile>, limits: [f64; 2], p: f64) {
    let found = found.unwrap();
    for (found, expected) in found.limits.into_iter().zip(limits) {
        assert!((found - expected).abs() < 1e-5, "found {found}, expected {expected}");
    }
    assert_close(libm::exp(found.ln_p), p, 1e-4);
}

#[test]
fn complete_separation_matches_logistf_whatever_is_aliased_beside_it() {
    let outcome = X.map(|x| x > 6.0);
    let glm = Glm::new(Logistic, &outcome, None, None);
    let design = DesignMatrix::dense(12, &[&[7.0; 12], &X, &Z]);
    let fit = fit(&glm, &design).unwrap();
    assert!(limits_and_test(&glm, &design, &fit, 0).is_none());
    // logistf gives 3.7934, on the lower of two ridges. R's optim from 25 starts gives this.
    check(limits_and_test(&glm, &design, &fit, 1), [0.1852613637, 4.015111721], 0.002762474383);
    check(limits_and_test(&glm, &design, &fit, 2), [-4.9987554639, 5.630593378], 0.909765443699);
    let both = test(&glm, &design, &fit, &[0, 1, 2]).unwrap();
    assert_eq!(both.degrees, 2);
    assert_close(both.statistic, 8.958064283, 1e-6);
}

#[test]
fn one_separated_column_among_many_rows_matches_logistf() {
    let column = |value: fn(u32) -> f64| Vec::from_iter((0..4000).map(value));
    let number = column(|row| f64::from(row * 37 % 101) / 100.0);
    let common = column(|row| f64::from(row % 3 == 0));
    let rare = column(|row| f64::from(row % 500 == 7));
    let outcome = Vec::from_iter((0..4000).map(|row| {
        let risk = 0.2 + 0.1 * number[row] + 0.03 * common[row];
        ((row * 7919 % 1009) as f64 / 1009.0) < risk && rare[row] == 0.0
    }));
    let glm = Glm::new(Logistic, &outcome, None, None);
    let design = DesignMatrix::dense(4000, &[&number, &common, &rare]);
    let all = of_all_columns(&glm, &design, &fit(&glm, &design).unwrap());
    check(all[0], [0.3104145728, 0.7982049369], 7.976773379e-06);
    check(all[1], [-0.0292844335, 0.2686654331], 0.1147826491);
    check(all[2], [-6.6827497526, 0.2670119469], 0.09984405338);
}

/// By hand: with p the chance that the case is the exposed one, the penalised log-likelihood is
/// 7.5 ln p + 0.5 ln(1 − p), at its greatest where p = 15/16. The limits are from R's `uniroot`.
#[test]
fn seven_discordant_pairs_against_none_are_as_by_hand() {
    let is_case = [true, false].repeat(7);
    let pairs = Vec::from_iter((0..14).map(|row| row / 2));
    let exposed = [1.0, 0.0].repeat(7);
    let likelihood = ConditionalLogistic::new(&is_case, &pairs, None);
    let design = DesignMatrix::dense(14, &[&exposed]);
    let fit = fit(&likelihood, &design).unwrap();
    let statistic = 15.0 * libm::log(15.0 / 8.0) + libm::log(1.0 / 8.0);
    let p = libm::exp(ChiSquared { statistic, degrees: 1 }.ln_p());
    assert_close(p, 0.0067, 1e-2);
    check(limits_and_test(&likelihood, &design, &fit, 0), [0.603792304, 7.573908578], p);
}

#[test]
fn copies_of_a_row_in_one_cluster_divide_the_statistic_by_the_design_effect() {
    let exposed = Vec::from_iter((0..400).map(|row| f64::from(row < 200)));
    let rare = Vec::from_iter((0..400).map(|row| f64::from(row >= 395)));
    let outcome = Vec::from_iter((0..400).map(|row| row < 100 || (200..250).contains(&row)));
    let people = Vec::from_iter((0..400).map(|row| row / 5));
    let design = DesignMatrix::dense(400, &[&exposed, &rare]);
    let [plain, clustered] = [None, Some(people.as_slice())].map(|clusters| {
        let glm = Glm::new(Logistic, &outcome, None, clusters);
        let fit = fit(&glm, &design).unwrap();
        let [lower, upper] = limits_and_test(&glm, &design, &fit, 0).unwrap().limits;
        (test(&glm, &design, &fit, &[0]).unwrap().statistic, upper - lower)
    });
    assert_close(plain.0 / clustered.0, 5.0, 0.02);
    assert_close(clustered.1 / plain.1, 5.0_f64.sqrt(), 0.02);
}

use super::*;
use crate::stats::dice::{mix, unit_interval};
use crate::stats::meta_analysis::{PooledLikelihood, SiteLikelihood};
use crate::stats::model::logistic::Logistic;
use crate::stats::model::poisson::Poisson;
use crate::stats::model::{Glm, fit};
use crate::stats::ratio_grid::RATIOS;

/// The exposed have twice the time of the others.
fn of_rates(reference: u32, exposed: u32) -> RatioProfile {
    let counts = vec![f64::from(reference), f64::from(exposed)];
    let model = Glm::new(Poisson, counts, None, None).with_offset(vec![0.0, libm::log(2.0)]);
    RatioProfile::new(&model, &DesignMatrix::dense(2, &[&[0.0, 1.0]]), 0).unwrap()
}

fn ln_binomial(count: u32, trials: u32, p: f64) -> f64 {
    let ways: f64 = (0..count).map(|at| f64::from(trials - at) / f64::from(at + 1)).product();
    libm::log(ways) + f64::from(count) * libm::log(p) + f64::from(trials - count) * libm::log1p(-p)
}

fn share_at(ratio: f64) -> f64 {
    2.0 * ratio / (1.0 + 2.0 * ratio)
}

#[track_caller]
fn assert_falls_as(roots: [f64; POINTS], ln_likelihood: impl Fn(f64) -> f64) {
    for (root, ratio) in roots.into_iter().zip(RATIOS) {
        let found = (roots[POINTS / 2] * roots[POINTS / 2] - root * root) / 2.0;
        let expected = ln_likelihood(ratio) - ln_likelihood(1.0);
        assert!((found - expected).abs() < 1e-3 * (1.0 + expected.abs()), "{found}, {expected}");
    }
    assert!(roots.is_sorted());
}

#[test]
fn two_rates_have_the_profile_of_a_binomial() {
    for (reference, exposed) in [(7, 12), (9, 0), (0, 1)] {
        let profile = of_rates(reference, exposed);
        assert_eq!(profile.events, [reference, exposed].map(u64::from));
        let trials = reference + exposed;
        assert_falls_as(profile.signed_roots(1.0), |ratio| {
            ln_binomial(exposed, trials, share_at(ratio))
        });
    }
}

#[test]
fn the_profile_of_a_range_is_the_same_for_every_count_in_it() {
    for least in [0, 1] {
        for few in least..=4 {
            let range = u64::from(least)..=4;
            let chance = |share: f64| {
                libm::log((least..=4).map(|k| libm::exp(ln_binomial(k, 14, share))).sum())
            };
            let of_exposed = of_rates(14 - few, few).signed_roots_of_range(1, range.clone());
            assert_falls_as(of_exposed, |ratio| chance(share_at(ratio)));
            let of_reference = of_rates(few, 14 - few).signed_roots_of_range(0, range);
            assert_falls_as(of_reference, |ratio| chance(1.0 - share_at(ratio)));
        }
    }
}

/// The columns are the exposure, a confounder, and a rare trait with which no one has the outcome.
fn confounded_site(site: u64, odds_ratio: f64) -> ([Vec<f64>; 3], Vec<bool>) {
    let mut columns: [Vec<f64>; 3] = Default::default();
    let mut outcomes = Vec::new();
    for row in 0..400 {
        let chance = |stream: u64| unit_interval(mix(site << 20 | row << 2 | stream));
        let is_frail = chance(0) < 0.4;
        let is_exposed = chance(1) < if is_frail { 0.7 } else { 0.3 };
        let has_trait = row < 10;
        let odds = if is_frail { 0.12 } else { 0.03 } * if is_exposed { odds_ratio } else { 1.0 };
        outcomes.push(!has_trait && chance(2) < odds / (1.0 + odds));
        for (column, value) in columns.iter_mut().zip([is_exposed, is_frail, has_trait]) {
            column.push(value.into());
        }
    }
    (columns, outcomes)
}

fn profile_of((columns, outcomes): ([Vec<f64>; 3], Vec<bool>)) -> RatioProfile {
    let design = DesignMatrix::dense(outcomes.len(), &columns.each_ref().map(Vec::as_slice));
    RatioProfile::new(&Glm::new(Logistic, outcomes, None, None), &design, 0).unwrap()
}

#[test]
fn a_covariate_with_an_infinite_coefficient_only_takes_its_rows_away() {
    let (columns, outcomes) = confounded_site(1, 0.5);
    let others = DesignMatrix::dense(390, &[&columns[0][10..], &columns[1][10..]]);
    let model = Glm::new(Logistic, outcomes[10..].to_vec(), None, None);
    let expected = fit(&model, &others).unwrap().coefficient(0).unwrap().value;
    let roots = profile_of((columns.clone(), outcomes.clone())).signed_roots(1.0);
    let found = PooledLikelihood::new(&[SiteLikelihood::of_signed_roots(roots)]).unwrap().value;
    assert!((found - expected).abs() < 5e-3, "{found}, {expected}");
}

#[test]
fn ranges_pool_as_the_small_counts_do_and_leaving_those_sites_out_does_not() {
    let [mut with_counts, mut with_ranges, mut without_small] = [const { Vec::new() }; 3];
    for site in 0..300 {
        let profile = profile_of(confounded_site(site, 0.25));
        let roots = profile.signed_roots(1.0);
        with_ranges.push(match profile.events {
            [reference, exposed] if reference + exposed < 10 => continue,
            [_, 1..5] => profile.signed_roots_of_range(1, 1..=4),
            [1..5, _] => profile.signed_roots_of_range(0, 1..=4),
            _ => {
                without_small.push(roots);
                roots
            }
        });
        with_counts.push(roots);
    }
    let [of_counts, of_ranges, of_others] =
        [with_counts, with_ranges, without_small].map(|sites| {
            let sites = Vec::from_iter(sites.into_iter().map(SiteLikelihood::of_signed_roots));
            PooledLikelihood::new(&sites).unwrap().value
        });
    assert!((of_ranges - of_counts).abs() < 0.02, "{of_ranges}, {of_counts}");
    assert!(of_others - of_counts > 0.4, "{of_others}, {of_counts}");
}

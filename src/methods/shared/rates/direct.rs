//! Directly standardised rates, their ratios and their trends.

use rayon::prelude::*;

use super::cell::StratumCell;
use super::estimate::{EventInfluence, StratifiedEstimate, has_small_count};
use super::lexis::Lexis;
use super::robust::{LinearEstimates, ResidualTerm, RobustVariances};
use super::settings::{PER, TO};
use super::table::LexisTable;
use super::trends::{FittedTrends, SeriesTrend, TrendPoint};
use crate::base::diagnostic::Diagnostic;
use crate::plan::StandardTable;
use crate::stats::standardisation::{WeightedCount, event_weight, ratio_interval};

/// Each list has one for each group, and then one for all.
pub(super) struct DirectRates {
    /// The error is the reason why there is none.
    pub rates: Vec<Result<StratifiedEstimate, String>>,
    /// None where a group is compared with no other, or has no rate.
    pub ratios: Vec<Option<Result<StratifiedEstimate, &'static str>>>,
    pub trends: Vec<SeriesTrend>,
    /// The starts of the first and last band that the standard was cut to, if they may be named.
    pub ages: Option<[i32; 2]>,
}

/// One group's rate, for one person or person-year.
struct DirectRate {
    /// Of an event in each stratum.
    weights: Vec<f64>,
    count: WeightedCount,
    influence: EventInfluence,
}

pub(super) fn standardise(
    lexis: &Lexis,
    table: &LexisTable,
    standard: &StandardTable,
    clusters: Option<&[u32]>,
) -> Result<DirectRates, Diagnostic> {
    let shares = shares(lexis, table, standard)?;
    let rates = table.rows().map(|cells| direct_rate(lexis, table, standard, &shares, cells));
    let mut rates = Vec::from_iter(rates);
    let policy = lexis.of.input.policy;
    // The rate of all would tell a group's small count, where the other groups' are published.
    if let Some(Ok(of_all)) = rates.last_mut()
        && table.rows().flatten().any(|cell| has_small_count(cell, policy))
    {
        let strata = of_all.weights.iter().copied().zip(table.all());
        of_all.influence =
            EventInfluence::with_small_count(strata, of_all.count.variance.sqrt(), policy);
    }
    let points = Vec::from_iter(rates.iter().zip(table.totals()).map(|(rate, total)| {
        let DirectRate { count, influence, .. } = *rate.as_ref().ok()?;
        Some(TrendPoint {
            rate: count.value,
            time: total.time,
            variance: count.variance,
            influence,
        })
    }));
    let trends = FittedTrends::new(lexis.of.groups, &points);
    let terms = rates.iter().zip(table.rows()).flat_map(|(rate, cells)| {
        cells.iter().enumerate().map(move |(stratum, cell)| ResidualTerm {
            event_weight: rate.as_ref().map_or(0.0, |rate| rate.weights[stratum]),
            rate: cell.total.rate(),
        })
    });
    let references = lexis.of.groups.references();
    let estimates = LinearEstimates { terms: terms.collect(), references, slopes: trends.slopes() };
    let robust = RobustVariances::new(lexis, clusters, &estimates);
    let ratios = (0..rates.len()).map(|group| {
        let reference = estimates.references.get(group).copied()??;
        let compared = rates[group].as_ref().ok()?;
        Some(match &rates[reference] {
            Ok(other) => ratio([compared, other], [group, reference], &robust),
            Err(_) => Err("the reference group has no standardised rate"),
        })
    });
    Ok(DirectRates {
        ratios: ratios.collect(),
        rates: (rates.into_par_iter().enumerate())
            .map(|(group, rate)| Ok(in_units(lexis, &rate?, robust.of_group(group))))
            .collect(),
        trends: trends.finish(&robust),
        ages: age_range(lexis, table, standard),
    })
}

/// Each stratum's part of the standard, which is cut to those in which the cohort has time. Strata
/// that the standard does not tell apart share its weight equally.
fn shares(
    lexis: &Lexis,
    table: &LexisTable,
    standard: &StandardTable,
) -> Result<Vec<f64>, Diagnostic> {
    let strata = &lexis.strata;
    let mut weights = strata.values_in(lexis.of.input, TO.name, standard, table.all())?;
    cut_first_band(lexis, standard, &mut weights);
    if standard.values.is_some() {
        let given = weights.iter_mut().enumerate().filter(|(_, weight)| **weight > 0.0);
        given.for_each(|(stratum, weight)| *weight /= strata.alike(stratum, standard) as f64);
    }
    let total: f64 = weights.iter().sum();
    Ok(weights.into_iter().map(|weight| if total > 0.0 { weight / total } else { 0.0 }).collect())
}

/// A merged first band loses the parts that lie under the cohort's youngest age.
fn cut_first_band(lexis: &Lexis, standard: &StandardTable, weights: &mut [f64]) {
    let of_first_band = weights.iter_mut().enumerate().step_by(lexis.strata.age_bands());
    let reached = Vec::from_iter(of_first_band.filter(|(_, weight)| **weight > 0.0));
    if reached.is_empty() || standard.first_band_parts.is_empty() {
        return;
    }
    let youngest = lexis.youngest_age();
    for (stratum, weight) in reached {
        let levels = lexis.strata.in_standard(stratum, standard).levels;
        let parts = standard.first_band_parts.iter();
        let kept = parts.filter(|part| part.age_below > youngest && part.levels == levels);
        *weight = kept.map(|part| part.weight).sum();
    }
}

fn direct_rate(
    lexis: &Lexis,
    table: &LexisTable,
    standard: &StandardTable,
    shares: &[f64],
    cells: &[StratumCell],
) -> Result<DirectRate, String> {
    let input = lexis.of.input;
    let is_empty = |stratum: &usize| cells[*stratum].total.time <= 0.0;
    let lack = if lexis.of.has_person_time() { "no time at risk" } else { "no one" };
    if (0..cells.len()).all(|stratum| is_empty(&stratum)) {
        return Err(format!("the group has {lack}"));
    } else if let Some(stratum) = (0..cells.len()).filter(is_empty).find(|at| shares[*at] > 0.0) {
        let stratum = lexis.strata.name(input, stratum, standard, table.all());
        return Err(format!("the group has {lack} for {stratum}"));
    } else if shares.iter().all(|share| *share == 0.0) {
        return Err("the standard gives the cohort’s strata no weight".to_owned());
    }
    let weights = shares.iter().zip(cells).map(|(share, cell)| event_weight(*share, &cell.total));
    let weights = Vec::from_iter(weights);
    let strata = weights.iter().copied().zip(cells);
    let count = WeightedCount::of(strata.clone().map(|(weight, cell)| (weight, &cell.total)));
    let influence = EventInfluence::of(strata, count.variance.sqrt(), input.policy);
    Ok(DirectRate { weights, count, influence })
}

fn in_units(lexis: &Lexis, rate: &DirectRate, robust_variance: Option<f64>) -> StratifiedEstimate {
    let per = lexis.of.input.analysis.count(PER) as f64;
    let most = if lexis.of.has_person_time() { f64::INFINITY } else { 1.0 };
    let interval = rate.count.widened(robust_variance).interval();
    StratifiedEstimate {
        interval: interval.map(|value| Some(per * value.min(most))),
        se: rate.count.variance.sqrt(),
        influence: rate.influence,
    }
}

/// Where rows depend on one another, the variance is the greater of Poisson's and the robust one.
fn ratio(
    [compared, other]: [&DirectRate; 2],
    [group, reference]: [usize; 2],
    robust: &RobustVariances,
) -> Result<StratifiedEstimate, &'static str> {
    let [rate, other_rate] = [compared, other].map(|rate| rate.count.value);
    if other_rate == 0.0 {
        return Err("the reference group has no events");
    }
    let independent = compared.count.relative_variance() + other.count.relative_variance();
    let dependent = robust.of_group(group).zip(robust.of_group(reference));
    let dependent = dependent.zip(robust.covariance_with_reference(group)).map(
        |((variance, other_variance), covariance)| {
            variance / (rate * rate) + other_variance / (other_rate * other_rate)
                - 2.0 * covariance / (rate * other_rate)
        },
    );
    let variance = independent.max(dependent.unwrap_or(0.0));
    Ok(StratifiedEstimate {
        interval: ratio_interval(rate / other_rate, variance),
        se: independent.sqrt(),
        influence: compared
            .influence
            .scaled(1.0 / rate)
            .or(other.influence.scaled(1.0 / other_rate)),
    })
}

fn age_range(lexis: &Lexis, table: &LexisTable, standard: &StandardTable) -> Option<[i32; 2]> {
    let bands = lexis.strata.age_bands();
    let people_in = |band| table.all()[band..].iter().step_by(bands).map(|cell| cell.people).max();
    let reached = (0..bands).filter(|band| bands > 1 && people_in(*band) > Some(0));
    let ends = [reached.clone().min()?, reached.max()?];
    // Where the first band was cut, its start would be the youngest person's.
    (ends[0] > 0 || standard.first_band_parts.is_empty()).then_some(())?;
    let may_name = |band| lexis.of.input.policy.may_name(people_in(band).unwrap_or(0).into());
    ends.into_iter().all(may_name).then(|| ends.map(|band| standard.age_from(band)))
}

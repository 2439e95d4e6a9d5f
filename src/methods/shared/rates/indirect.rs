//! Indirect standardisation: the events that outside rates, or the reference group's, would give each group.

use super::cell::StratumCell;
use super::estimate::{EventInfluence, StratifiedEstimate};
use super::lexis::Lexis;
use super::robust::{LinearEstimates, ResidualTerm, RobustVariances};
use super::settings::EXPECTED;
use super::table::LexisTable;
use crate::base::diagnostic::Diagnostic;
use crate::plan::StandardTable;
use crate::results::Policy;
use crate::stats::standardisation::WeightedCount;

pub(super) struct ExpectedEvents {
    pub expected: f64,
    /// How far that would vary with the group's people, and with the reference group's events.
    pub se: f64,
    pub influence: EventInfluence,
    /// None where no event is expected.
    pub smr: Option<StratifiedEstimate>,
}

/// For each group and then for all, unless it is compared with nothing. The error is a reason.
pub(super) type IndirectRatios = Vec<Option<Result<ExpectedEvents, String>>>;

/// The rate that a group is held to in each stratum, and how far their digits tell of anyone.
struct ComparedRates {
    rates: Vec<f64>,
    /// What their errors give the expected events.
    variance: f64,
    influence: EventInfluence,
}

pub(super) fn against_outside_rates(
    lexis: &Lexis,
    table: &LexisTable,
    outside: &StandardTable,
) -> Result<IndirectRatios, Diagnostic> {
    let rates = lexis.strata.values_in(lexis.of.input, EXPECTED.name, outside, table.all())?;
    let compared = table.rows().map(|_| {
        Some(Ok(ComparedRates {
            rates: rates.clone(),
            variance: 0.0,
            influence: EventInfluence::default(),
        }))
    });
    Ok(compare(lexis, table, compared.collect()))
}

pub(super) fn against_reference(
    lexis: &Lexis,
    table: &LexisTable,
    standard: &StandardTable,
) -> IndirectRatios {
    let references = lexis.of.groups.references().into_iter().chain([None]);
    let compared = table.rows().zip(references).map(|(group, reference)| {
        Some(rates_of_reference(lexis, table, standard, [group, table.row(reference?)]))
    });
    compare(lexis, table, compared.collect())
}

fn rates_of_reference(
    lexis: &Lexis,
    table: &LexisTable,
    standard: &StandardTable,
    [group, reference]: [&[StratumCell]; 2],
) -> Result<ComparedRates, String> {
    let input = lexis.of.input;
    let pairs = group.iter().zip(reference);
    let lacking =
        pairs.clone().position(|(group, other)| group.total.time > 0.0 && other.total.time <= 0.0);
    if let Some(stratum) = lacking {
        let stratum = lexis.strata.name(input, stratum, standard, table.all());
        return Err(format!("the reference group has no rate for {stratum}"));
    }
    let shared = pairs.filter(|(group, _)| group.total.time > 0.0);
    let strata = shared.map(|(group, other)| (group.total.time / other.total.time, other));
    let expected = WeightedCount::of(strata.clone().map(|(weight, cell)| (weight, &cell.total)));
    Ok(ComparedRates {
        rates: reference.iter().map(|cell| cell.total.rate()).collect(),
        variance: expected.variance,
        influence: EventInfluence::of(strata, expected.variance.sqrt(), input.policy),
    })
}

fn compare(
    lexis: &Lexis,
    table: &LexisTable,
    compared: Vec<Option<Result<ComparedRates, String>>>,
) -> IndirectRatios {
    let mut terms = Vec::new();
    for (cells, compared) in table.rows().zip(&compared) {
        let Some(Ok(ComparedRates { rates, .. })) = compared else {
            terms.extend(cells.iter().map(|_| ResidualTerm::default()));
            continue;
        };
        let expected: f64 = expected_by_stratum(cells, rates).sum();
        let smr = if expected > 0.0 { observed(cells).value / expected } else { 0.0 };
        terms.extend(rates.iter().map(|rate| ResidualTerm { event_weight: 1.0, rate: smr * rate }));
    }
    let estimates = LinearEstimates { terms, ..LinearEstimates::default() };
    let robust = RobustVariances::new(lexis, lexis.of.dependence.clusters.as_deref(), &estimates);
    Vec::from_iter(table.rows().zip(compared).enumerate().map(|(group, (cells, compared))| {
        Some(compared?.map(|compared| {
            expected_events(cells, &compared, robust.of_group(group), lexis.of.input.policy)
        }))
    }))
}

fn expected_by_stratum(cells: &[StratumCell], rates: &[f64]) -> impl Iterator<Item = f64> {
    cells.iter().zip(rates).map(|(cell, rate)| cell.total.time * rate)
}

/// With weights, one more event is taken to have the weight of those that were seen.
fn observed(cells: &[StratumCell]) -> WeightedCount {
    let count = WeightedCount::of(cells.iter().map(|cell| (1.0, &cell.total)));
    if count.value > 0.0 { WeightedCount { largest_weight: 0.0, ..count } } else { count }
}

fn expected_events(
    cells: &[StratumCell],
    compared: &ComparedRates,
    robust_variance: Option<f64>,
    policy: Policy,
) -> ExpectedEvents {
    let parts = Vec::from_iter(expected_by_stratum(cells, &compared.rates));
    let expected: f64 = parts.iter().sum();
    let of_each = parts.iter().zip(cells).map(|(part, cell)| part / f64::from(cell.people.max(1)));
    let of_one_person = of_each.fold(0.0, f64::max);
    let mut influence = compared.influence;
    if cells.iter().any(|cell| policy.is_small(cell.people.into())) {
        influence.shift = influence.shift.max(of_one_person);
    }
    let se = (of_one_person * expected).max(compared.variance).sqrt();
    let observed = observed(cells).widened(robust_variance);
    let smr = (expected > 0.0).then(|| {
        // Without events, the upper limit is about four standard errors.
        let se = if observed.value > 0.0 { observed.relative_variance().sqrt() } else { 0.25 };
        let mut influence = influence.scaled(1.0 / expected);
        // The interval leaves out the error of a small reference group, whose events it would tell.
        let of_reference = compared.variance / (expected * expected);
        if of_reference.sqrt() > 2.0 * se {
            influence.shift = influence.shift.max(of_reference);
        }
        let interval = observed.interval().map(|count| Some(count / expected));
        StratifiedEstimate { interval, se, influence }
    });
    ExpectedEvents { expected, se, influence, smr }
}

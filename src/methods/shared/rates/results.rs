//! All that is estimated of an analysis's rates.

use super::cell::{RateCounts, StratumCell};
use super::direct::{DirectRates, standardise};
use super::estimate::EventInfluence;
use super::indirect::{IndirectRatios, against_outside_rates, against_reference};
use super::lexis::{GroupedRows, Lexis};
use super::robust::{LinearEstimates, ResidualTerm, RobustVariances};
use super::settings::{EXPECTED, TO};
use super::strata::Strata;
use super::table::LexisTable;
use super::trends::{FittedTrends, SeriesTrend, TrendPoint};
use crate::base::diagnostic::Diagnostic;
use crate::plan::StandardTable;
use crate::stats::standardisation::StratumTotal;

pub struct RateResults {
    /// For each group.
    pub counts: Vec<RateCounts>,
    /// For each group and then for all: the totals, and any robust variance of their ratio.
    pub crude: Vec<(StratumTotal, Option<f64>)>,
    pub(super) trends: Vec<SeriesTrend>,
    pub(super) direct: Option<DirectRates>,
    /// Empty without `standardise:`.
    pub(super) indirect: IndirectRatios,
    pub(super) is_weighted: bool,
    /// `, with errors clustered by person`, or nothing.
    pub(super) errors: String,
}

impl<'a> GroupedRows<'a> {
    pub fn estimate(self) -> Result<RateResults, Diagnostic> {
        let analysis = self.input.analysis;
        let [standard, outside] = [TO, EXPECTED].map(|setting| analysis.standard(setting.name));
        let lexis = self.lexis(standard.or(outside))?;
        let table = LexisTable::new(&lexis);
        // A share's variance is less than Poisson's, which the robust one allows for.
        let entries = (!self.has_person_time() && self.groups.has_trend())
            .then(|| Vec::from_iter(0..self.rows.used.len() as u32));
        let clusters = self.dependence.clusters.as_deref().or(entries.as_deref());
        let (crude, trends) = crude_rates(&lexis, &table, clusters);
        let direct = standard.map(|standard| standardise(&lexis, &table, standard, clusters));
        let indirect = match (standard, outside) {
            (None, None) => Vec::new(),
            (Some(standard), None) => against_reference(&lexis, &table, standard),
            (None, Some(outside)) => against_outside_rates(&lexis, &table, outside)?,
            (Some(_), Some(outside)) => {
                let lexis = self.lexis(Some(outside))?;
                against_outside_rates(&lexis, &LexisTable::new(&lexis), outside)?
            }
        };
        Ok(RateResults {
            counts: table.counts,
            crude,
            trends,
            direct: direct.transpose()?,
            indirect,
            is_weighted: self.dependence.weights.is_some(),
            errors: self.dependence.errors.clone(),
        })
    }

    fn lexis(self, standard: Option<&'a StandardTable>) -> Result<Lexis<'a>, Diagnostic> {
        let strata = standard.map(|standard| Strata::new(self.input, self.rows, standard));
        Lexis::new(self, strata.transpose()?.unwrap_or_else(Strata::single))
    }
}

fn crude_rates(
    lexis: &Lexis,
    table: &LexisTable,
    clusters: Option<&[u32]>,
) -> (Vec<(StratumTotal, Option<f64>)>, Vec<SeriesTrend>) {
    let totals = table.totals();
    let points = Vec::from_iter(totals.iter().zip(&table.counts).map(|(total, counts)| {
        let weight = 1.0 / total.time;
        let cell = StratumCell::of_group(*total, &counts.size, &counts.events);
        (total.time > 0.0).then(|| TrendPoint {
            rate: total.rate(),
            time: total.time,
            variance: weight * weight * total.squared_weights,
            // A period with few people weighs little in a crude trend.
            influence: EventInfluence::of(
                [(weight, &cell)].into_iter(),
                f64::INFINITY,
                lexis.of.input.policy,
            ),
        })
    }));
    let trends = FittedTrends::new(lexis.of.groups, &points);
    let terms = totals.iter().flat_map(|total| {
        let event_weight = if total.time > 0.0 { 1.0 / total.time } else { 0.0 };
        std::iter::repeat_n(ResidualTerm { event_weight, rate: total.rate() }, lexis.strata.count())
    });
    let estimates =
        LinearEstimates { terms: terms.collect(), references: Vec::new(), slopes: trends.slopes() };
    let robust = RobustVariances::new(lexis, clusters, &estimates);
    let crude = totals.iter().enumerate().map(|(group, total)| (*total, robust.of_group(group)));
    (crude.collect(), trends.finish(&robust))
}

//! Each series' annual percent change.

use super::estimate::{EventInfluence, StratifiedEstimate};
use super::groups::RateGroups;
use super::robust::RobustVariances;
use crate::stats::trend::{LogLinearTrend, PeriodRate};

/// What a trend needs of one group's rate.
#[derive(Clone, Copy)]
pub(super) struct TrendPoint {
    pub rate: f64,
    pub time: f64,
    pub variance: f64,
    pub influence: EventInfluence,
}

pub(super) struct SeriesTrend {
    /// Those that it is fitted to.
    pub groups: Vec<usize>,
    pub change: Result<StratifiedEstimate, &'static str>,
}

/// The lines, before their variances are known.
pub(super) struct FittedTrends<'a> {
    /// One for each group. Those without a rate have none.
    points: &'a [Option<TrendPoint>],
    series: Vec<(Vec<usize>, Result<LogLinearTrend, &'static str>)>,
}

impl<'a> FittedTrends<'a> {
    pub fn new(groups: &RateGroups, points: &'a [Option<TrendPoint>]) -> Self {
        let count = if groups.has_trend() { groups.series.groups.len() } else { 0 };
        let mut members = vec![Vec::new(); count];
        let per_year = f64::from(groups.periods.unit.per_year());
        for (group, (series, period)) in groups.places.iter().enumerate() {
            if let Some((period, TrendPoint { rate, time, .. })) = period.zip(points[group]) {
                let year = period as f64 / per_year;
                members[*series].push((group, PeriodRate { year, rate, time }));
            }
        }
        let series = members.into_iter().map(|members| {
            let (groups, periods): (Vec<_>, Vec<_>) = members.into_iter().unzip();
            (groups, LogLinearTrend::fit(&periods))
        });
        FittedTrends { points, series: series.collect() }
    }

    /// For each group, its series and the derivative of that one's slope by its rate.
    pub fn slopes(&self) -> Vec<Option<(usize, f64)>> {
        let mut slopes = vec![None; self.points.len()];
        for (series, (groups, trend)) in self.series.iter().enumerate() {
            let gradient = trend.iter().flat_map(|trend| &trend.gradient);
            groups
                .iter()
                .zip(gradient)
                .for_each(|(group, by)| slopes[*group] = Some((series, *by)));
        }
        slopes
    }

    pub fn finish(self, robust: &RobustVariances) -> Vec<SeriesTrend> {
        Vec::from_iter(self.series.into_iter().enumerate().map(|(series, (groups, trend))| {
            let change = trend.map(|trend| {
                let points = groups.iter().filter_map(|group| self.points[*group]);
                let points = points.zip(&trend.gradient);
                let independent = points.clone().map(|(point, by)| by * by * point.variance).sum();
                let variance = robust.of_slope(series).unwrap_or(independent);
                let influences = points.map(|(point, by)| point.influence.scaled(*by));
                StratifiedEstimate {
                    interval: trend.annual_percent_change(variance).map(Some),
                    se: variance.sqrt(),
                    influence: influences.fold(EventInfluence::default(), EventInfluence::or),
                }
            });
            SeriesTrend { groups, change }
        }))
    }
}

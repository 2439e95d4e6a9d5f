//! Lines over calendar time, and the table of annual percent changes.

use super::estimate::StratifiedEstimate;
use super::groups::RateGroups;
use super::results::RateResults;
use super::settings::{STANDARDISED_TREND_TABLE, TREND_TABLE};
use super::trends::SeriesTrend;
use crate::base::count::Count;
use crate::base::members::BUCKETS;
use crate::base::text::capitalised;
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

/// More than these would make a forest plot longer than a page.
const MOST_PLOTTED: usize = 40;
/// Labels on the axis are so many months apart.
const TICK_STEPS: [i32; 10] = [1, 3, 6, 12, 24, 60, 120, 240, 600, 6000];

/// One group's counts in a draft.
#[derive(Clone)]
pub struct RateCells {
    pub group: ByGroup,
    pub size: CountId,
    pub events: CountId,
    /// That of its crude rate.
    pub basis: Basis,
}

pub struct RateExhibits<'a> {
    pub input: &'a Input<'a>,
    pub groups: &'a RateGroups<'a>,
    pub results: &'a RateResults,
    /// Those of any groups, and then of all.
    pub cells: Vec<RateCells>,
    /// `incidence of “Stroke”`.
    pub subject: String,
}

impl RateExhibits<'_> {
    /// `Standardised incidence of “Stroke”, by “Sex”`.
    pub fn title(&self, kind: &str) -> String {
        let subject = format!("{kind} {}", self.subject);
        format!("{}{}", capitalised(subject.trim_start()), self.groups.by_words(self.input))
    }

    /// Draws an interval for each of `cells`: as lines over calendar time if it can, or else as a forest plot.
    pub fn plot(
        &self,
        name: &'static str,
        title: &str,
        (axis, scale): (&str, Scale),
        intervals: &[Option<[CellId; 3]>],
        draft: &mut Draft,
    ) {
        if self.plot_lines(name, title, axis, intervals, draft) {
            return;
        }
        let rows = self.cells.iter().zip(intervals).filter_map(|(cells, interval)| {
            Some(IntervalRow::new(cells.group.title.clone(), vec![(*interval)?]))
        });
        let rows = Vec::from_iter(rows);
        if (2..=MOST_PLOTTED).contains(&rows.len()) {
            let caption = format!("{title}, with 95% confidence intervals.");
            draft.show_figure(name, caption, Chart::forest_plot(axis, scale, "Rate", rows));
        }
    }

    /// False unless the groups are periods, of which there are several, in a few series.
    pub fn plot_lines(
        &self,
        name: &'static str,
        title: &str,
        axis: &str,
        intervals: &[Option<[CellId; 3]>],
        draft: &mut Draft,
    ) -> bool {
        let Some(chart) = self.lines(axis, intervals) else { return false };
        let caption = format!("{title}, with 95% confidence intervals.");
        draft.show_figure(name, caption, Chart::Lines(chart));
        true
    }

    /// The chart of [`RateExhibits::plot_lines`].
    pub fn lines(&self, axis: &str, intervals: &[Option<[CellId; 3]>]) -> Option<Lines> {
        let RateGroups { series, periods, places, .. } = self.groups;
        let named = places.iter().filter_map(|(_, period)| *period);
        let (first, last) = named.clone().min().zip(named.max())?;
        let mut lines = vec![vec![None; last - first + 1]; series.groups.len()];
        for ((series, period), interval) in places.iter().zip(intervals) {
            period.iter().for_each(|period| lines[*series][period - first] = *interval);
        }
        let lines = series.groups.iter().map(|group| group.title.clone()).zip(lines);
        let lines = Vec::from_iter(lines.filter(|(_, line)| line.iter().any(Option::is_some)));
        if first == last || lines.len() > Lines::MOST_SERIES {
            return None;
        }
        let numbers = periods.number(first)..=periods.number(last);
        Some(Lines {
            axis: axis.to_owned(),
            period: capitalised(periods.unit.name()),
            periods: numbers.map(|number| periods.unit.label(number)).collect(),
            ticks: self.ticks(first, last),
            series: lines,
            interruption: None,
        })
    }

    /// Counted from `first`. Those a year or more apart stand at the starts of years, and name only those.
    fn ticks(&self, first: usize, last: usize) -> Vec<(usize, String)> {
        let periods = &self.groups.periods;
        let unit = periods.unit;
        let mut steps = TICK_STEPS.into_iter().filter(|step| *step >= unit.months());
        let months = (last - first + 1) as i32 * unit.months();
        // The names of months and quarters are the wider.
        let step = steps.find(|step| months <= step * if *step < 12 { 8 } else { 12 });
        let step = step.unwrap_or(i32::MAX);
        let ticks =
            (first..=last).filter(|period| periods.number(*period) * unit.months() % step == 0);
        Vec::from_iter(ticks.map(|period| match step < 12 {
            true => (period - first, unit.label(periods.number(period))),
            false => (period - first, periods.year(period).to_string()),
        }))
    }

    pub fn show_trends(&self, draft: &mut Draft) {
        let RateResults { trends, direct, errors, .. } = self.results;
        if trends.is_empty() {
            return;
        }
        let mut kinds = vec![(TREND_TABLE.0, "Crude", trends)];
        kinds.extend(
            direct.iter().map(|it| (STANDARDISED_TREND_TABLE.0, "Standardised", &it.trends)),
        );
        let headings = kinds.iter().map(|(_, kind, _)| format!("{kind}, % a year (95% CI)"));
        let caption = format!("Annual percent change in the {}.", self.subject);
        let mut grid = Grid::new(caption, ["Group".to_owned()].into_iter().chain(headings));
        for (series, group) in self.groups.series.groups.iter().enumerate() {
            let cells = kinds.iter().map(|(table, _, trends)| {
                self.record_trend(table, &group.key, &trends[series], draft)
            });
            grid.row(group.title.as_str(), Vec::from_iter(cells));
        }
        grid.note(format!(
            "From log-linear quasi-Poisson regression on calendar time. CI, the wider of a t interval \
             from the scatter about that line, which allows for overdispersion, and one from sampling error alone{errors}."
        ));
        grid.note(match self.groups.periods.unit.per_year() {
            1 => "It is an average, which can hide a change of direction.",
            _ => "It is an average, which can hide a change of direction, and it takes no account of seasons.",
        });
        draft.show(grid);
    }

    fn record_trend(
        &self,
        table: &str,
        key: &str,
        trend: &SeriesTrend,
        draft: &mut Draft,
    ) -> Phrase {
        let cells = Vec::from_iter(trend.groups.iter().map(|group| &self.cells[*group]));
        let [people, cases] =
            [cells.iter().map(|it| it.size).collect(), cells.iter().map(|it| it.events).collect()]
                .map(|counts: Vec<CountId>| least_people(&counts, draft));
        let counts = [people, cases].map(|people| draft.count(Count::of_people(people)));
        let mut basis = Basis::resting_on(counts);
        // The trend's own rounding hides the small ones.
        let revealed = cells.iter().flat_map(|cells| &cells.basis.reveals);
        basis.sensitive_to.extend(
            revealed.filter(|count| self.input.policy.may_name(draft.members(**count).people)),
        );
        let mut row = vec![("periods", draft.size(trend.groups.len()))];
        let change = trend.change.unwrap_or_else(|_| StratifiedEstimate::default());
        let interval = change.write(Scale::Difference, people, &basis, draft);
        row.extend(["annual_percent_change", "lower", "upper"].into_iter().zip(interval));
        let reason = trend.change.err().map(|reason| draft.text(reason, &basis));
        row.extend(reason.map(|reason| ("reason", reason)));
        draft.row(table, key, row);
        match reason {
            Some(reason) => phrase!["none: ", reason],
            None => Phrase::interval(interval, Scale::Difference),
        }
    }
}

/// How many people are in any of some counts, at least.
fn least_people(counts: &[CountId], draft: &Draft) -> u64 {
    let members = counts.iter().map(|count| draft.members(*count));
    let buckets = members.clone().flat_map(|members| members.histogram().unwrap_or_default());
    let mut is_filled = [false; BUCKETS];
    buckets.for_each(|(bucket, _)| is_filled[usize::from(*bucket)] = true);
    let buckets = is_filled.iter().filter(|is_filled| **is_filled).count() as u64;
    members.map(|members| members.people).fold(buckets, u64::max)
}

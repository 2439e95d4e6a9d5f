//! The table of shares, and their lines over time or their funnel plot.

use super::compute::{GroupShare, ProportionResults};
use crate::base::decimal::show;
use crate::methods::descriptive::design::{SurveyDesign, percents};
use crate::methods::shared::dependence::FEW_CLUSTERS;
use crate::methods::shared::input::{Input, caution};
use crate::methods::shared::rates::present::{RateCells, RateExhibits};
use crate::methods::shared::rates::settings::{PER, STANDARDISE};
use crate::methods::shared::rates::words::unit;
use crate::phrase;
use crate::results::*;
use crate::stats::Z_95;

pub(super) fn present(input: &Input, results: &ProportionResults, draft: &mut Draft) {
    let ProportionResults { outcome, caveat, .. } = *results;
    let design = results.design.as_ref();
    let target = input.analysis.number("target");
    let totals = results.rows.record(input, draft);
    let outcomes = draft.margins(totals.n, &results.overall.outcomes);
    draft.value("events", outcomes[1]);
    let aim = target.map(|target| format!(" The target is {}%.", show(100.0 * target)));
    let population = input.population(totals.n, &totals.size);
    let start = phrase!["Of ", population, ", ", outcomes[1], format!(" have “{outcome}”.")];
    draft.show(phrase![start, aim.unwrap_or_default(), totals.left_out, caveat]);

    let subject = format!("“{outcome}”{}", results.groups.by_words(input));
    let mut grid = empty_grid(input, design, &subject);
    let rows = record_groups(results, totals.n, outcomes, draft);
    let plotted = rows.iter().map(|row| row.record(input, design.is_some(), draft, &mut grid));
    let plotted = Vec::from_iter(plotted);
    if totals.size.rows == 0 {
        return draft.show(caution(format!("There are no shares, because {}.", input.why_empty())));
    }
    add_notes(input, design, &mut grid);
    if design.is_some_and(|design| design.has_few_clusters) {
        draft.show(caution(FEW_CLUSTERS));
    }
    draft.show(grid);
    let exhibits = results.rates.as_ref().map(|rates| RateExhibits {
        input,
        groups: &results.groups,
        results: rates,
        cells: rows.iter().map(ShareRow::cells).collect(),
        subject: format!("share with “{outcome}”"),
    });
    let has_lines = exhibits.as_ref().is_some_and(|exhibits| {
        let intervals = Vec::from_iter(plotted.iter().map(|cells| Some(cells.interval)));
        let axis = unit_of_rates(input).map_or("Percent".to_owned(), |unit| format!("Rate {unit}"));
        exhibits.plot_lines("groups", &exhibits.title(""), &axis, &intervals, draft)
    });
    if !has_lines || target.is_some() {
        let titles = rows.iter().map(|row| row.share.group.title.clone());
        let points = titles.zip(plotted.iter().map(|cells| cells.funnel_point));
        show_funnel(points.collect(), &subject, design, target, draft);
    }
    if let Some(exhibits) = exhibits {
        exhibits.show_standardised(draft);
        exhibits.show_trends(draft);
    }
}

/// `per 100,000`, where shares are also given in another unit than percent.
fn unit_of_rates(input: &Input) -> Option<String> {
    (input.analysis.count(PER) != 100).then(|| unit(input.analysis))
}

fn empty_grid(input: &Input, design: Option<&SurveyDesign>, subject: &str) -> Grid {
    let (caption, estimates): (_, &[&str]) = match design.map(SurveyDesign::is_weighted) {
        Some(true) => ("Weighted share", &["Effective n", "Weighted % (95% CI)"]),
        Some(false) => ("Share", &["Effective n", "% (95% CI)"]),
        None => ("Share", &["% (95% CI)"]),
    };
    let rate = unit_of_rates(input).map(|unit| format!("Rate {unit} (95% CI)"));
    let headings = ["Group", "n", "With the outcome"].iter().chain(estimates).copied();
    let target = input.analysis.number("target").map(|_| "Against the target");
    Grid::new(format!("{caption} with {subject}."), headings.chain(rate.as_deref()).chain(target))
}

/// The last point is that of all.
fn show_funnel(
    mut points: Vec<(String, [CellId; 2])>,
    subject: &str,
    design: Option<&SurveyDesign>,
    target: Option<f64>,
    draft: &mut Draft,
) {
    let Some((_, [_, overall])) = points.pop().filter(|_| points.len() > 1) else { return };
    let axis = if design.is_some() { "Effective size of the group" } else { "Size of the group" };
    let is_weighted = design.is_some_and(SurveyDesign::is_weighted);
    let shares = if is_weighted { " Shares are weighted." } else { "" };
    let centre = if target.is_some() { "the target" } else { "the overall share" };
    let caption = format!(
        "Funnel plot of {subject}.{shares} By chance alone, 95% and 99.8% of groups at {centre} would lie within the curves."
    );
    let chart = Funnel { target: target.map(|target| 100.0 * target), overall, axis, points };
    draft.show(Figure { name: "funnel", caption: caption.into(), chart: Chart::Funnel(chart) });
}

/// The rows of the groups, and then that of all, whose counts are `total` and `outcomes`.
fn record_groups<'a>(
    results: &'a ProportionResults,
    total: CountId,
    outcomes: Vec<CountId>,
    draft: &mut Draft,
) -> Vec<ShareRow<'a>> {
    let mut rows = Vec::new();
    if !results.by_group.is_empty() {
        let sizes = draft.margins(total, results.by_group.iter().map(|share| &share.size));
        let cells = Vec::from_iter(results.by_group.iter().flat_map(|share| &share.outcomes));
        for (at, outcomes) in draft.cross(&sizes, &outcomes, &cells).into_iter().enumerate() {
            rows.push(ShareRow::new(&results.by_group[at], sizes[at], outcomes));
        }
    }
    let mut all = ShareRow::new(&results.overall, total, outcomes);
    if results.design.as_ref().is_some_and(SurveyDesign::is_weighted) {
        // Beside the overall count, a weighted share is a second equation for the groups' counts.
        all.basis.sensitive_to.extend(rows.iter().flat_map(|row| &row.basis.reveals));
    }
    rows.push(all);
    rows
}

fn add_notes(input: &Input, design: Option<&SurveyDesign>, grid: &mut Grid) {
    if let Some(weighting) = design.and_then(|design| design.weighting) {
        grid.note(phrase!["Percentages are weighted, and counts are not. ", weighting]);
    }
    grid.note(match design {
        Some(design) => format!(
            "The effective n is the number of independent, unweighted people that would give the same \
             precision{}. CI, Wilson’s confidence interval for that number; a very small group has none.",
            design.errors
        ),
        None => "CI, Wilson’s confidence interval.".to_owned(),
    });
    if input.analysis.number("target").is_some() {
        grid.note("“Clearly” means that the whole interval lies on one side of the target.");
    }
    grid.note(match input.sample {
        Some(_) => "Nothing is adjusted for, beyond what the sample was matched, weighted or stratified on.",
        None if input.frame.variables(STANDARDISE.name).next().is_some() => "These shares are crude.",
        None => "Groups may differ in their patients as well as in their care; nothing is adjusted for that.",
    });
}

struct PlottedShare {
    /// The size and the percentage.
    funnel_point: [CellId; 2],
    interval: [CellId; 3],
}

struct ShareRow<'a> {
    share: &'a GroupShare,
    size: CountId,
    /// Those without the outcome, and those with it.
    outcomes: Vec<CountId>,
    basis: Basis,
}

impl<'a> ShareRow<'a> {
    fn new(share: &'a GroupShare, size: CountId, outcomes: Vec<CountId>) -> Self {
        let basis = Basis::revealing(outcomes.iter().copied().chain([size]));
        ShareRow { share, size, outcomes, basis }
    }

    fn cells(&self) -> RateCells {
        let group = self.share.group.clone();
        RateCells { group, size: self.size, events: self.outcomes[1], basis: self.basis.clone() }
    }

    /// The share and its limits, in the unit of `per:`.
    fn rate(&self, per: u64, draft: &mut Draft) -> [CellId; 3] {
        let GroupShare { size, outcomes, weighted_shares, limits, .. } = self.share;
        let counted = outcomes[1].rows as f64 / size.rows as f64;
        let share = weighted_shares.as_ref().map_or(counted, |shares| shares[1]);
        let shares = [Some(share), limits.map(|it| it[0]), limits.map(|it| it[1])];
        let rates = shares.map(|share| Some(share? * per as f64));
        draft.interval(rates, Scale::Amount, size.people, Format::Ratio, &self.basis)
    }

    fn record(
        &self,
        input: &Input,
        has_design: bool,
        draft: &mut Draft,
        grid: &mut Grid,
    ) -> PlottedShare {
        let ShareRow { share, size, ref outcomes, ref basis } = *self;
        let se = share.limits.map_or(0.0, |[lower, upper]| 100.0 * (upper - lower) / (2.0 * Z_95));
        let uncertainty = Uncertainty { se, people: share.size.people };
        let limits = [0, 1].map(|at| share.limits.map(|limits| 100.0 * limits[at]));
        let [lower, upper] =
            limits.map(|limit| draft.estimate(limit, uncertainty, Format::Percent, basis));
        let weighted = share.weighted_shares.as_deref();
        let percent = match has_design {
            true => percents(draft, weighted, outcomes, size, |_| basis.sensitive_to.clone())[1],
            false => draft.percent(outcomes[1], size),
        };
        let effective_size = share.effective_size.unwrap_or(f64::NAN);
        let effective = has_design.then(|| draft.size_of_people(effective_size, basis));
        let mut cells = vec![("n", size.into()), ("events", outcomes[1].into())];
        cells.extend(effective.map(|cell| ("effective_n", cell)));
        let mut shown = Vec::from_iter(cells.iter().map(|(_, cell)| phrase![*cell]));
        shown.push(Phrase::interval([percent, lower, upper], Scale::Amount));
        cells.extend([("percent", percent), ("lower", lower), ("upper", upper)]);
        let rate = unit_of_rates(input).map(|_| self.rate(input.analysis.count(PER), draft));
        if let Some(rate) = rate {
            cells.extend(["rate", "rate_lower", "rate_upper"].into_iter().zip(rate));
            shown.push(Phrase::interval(rate, Scale::Amount));
        }
        if share.limits.is_none() {
            let reason = match share.size.rows {
                0 => "no one is in the group",
                _ => "the group has too few sets or people for a robust interval",
            };
            cells.push(("reason", draft.text(reason, basis)));
        }
        if let Some((target, meets)) = input.analysis.number("target").zip(share.meets_target) {
            let verdict = match share.limits {
                Some([low, _]) if meets && low > target => draft.text("clearly above", basis),
                Some([_, high]) if !meets && high < target => draft.text("clearly below", basis),
                Some(_) => draft.text(if meets { "met" } else { "below" }, basis),
                None => draft.number(None, Format::Whole, basis),
            };
            cells.extend([("meets_target", draft.truth(meets, basis)), ("verdict", verdict)]);
            shown.push(verdict.into());
        }
        draft.row("groups", &share.group.key, cells);
        grid.row(share.group.title.as_str(), shown);
        PlottedShare {
            funnel_point: [effective.unwrap_or(size.into()), percent],
            interval: rate.unwrap_or([percent, lower, upper]),
        }
    }
}

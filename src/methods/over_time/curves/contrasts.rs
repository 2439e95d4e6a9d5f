//! The tables `contrast` and `restricted_mean`, which set each group against the first.

use std::collections::BTreeSet;

use libm::exp;

use super::axis::given_time;
use super::curve::{GroupEstimate, TabledTime};
use crate::base::text::join;
use crate::methods::shared::estimates::{NNT_NOTE, number_needed};
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::Input;
use crate::methods::shared::time_scale::TimeScale;
use crate::phrase;
use crate::plan::Varied;
use crate::results::*;
use crate::stats::Z_95;
use crate::stats::model::Contrast;

pub const CONTRAST_COLUMNS: &[&str] = &[
    "difference",
    "difference_se",
    "difference_lower",
    "difference_upper",
    "ratio",
    "ratio_lower",
    "ratio_upper",
    "nnt",
    "nnt_lower",
    "nnt_upper",
    "reason",
];
pub const MEAN_COLUMNS: &[&str] = &[
    "days",
    "se",
    "lower",
    "upper",
    "days_lost",
    "difference",
    "difference_se",
    "difference_lower",
    "difference_upper",
    "ratio",
    "ratio_lower",
    "ratio_upper",
    "reason",
];
pub const VARIED_COLUMNS: &[&str] = &["difference", "difference_lower", "difference_upper"];
pub const VARIED_DIFFERENCES: &[(&str, Varied)] = &[
    ("vary_contrast", Varied { table: "contrast", estimate: Some(("Risk difference", false)) }),
    (
        "vary_restricted_mean",
        Varied {
            table: "restricted_mean",
            estimate: Some(("Difference in days without the outcome", false)),
        },
    ),
];

/// More than these would make a figure longer than a page.
const MOST_PLOTTED: usize = 40;

/// One group at one time, with the counts that its estimates come from.
pub struct GroupAtTime<'a> {
    pub group: &'a ByGroup,
    pub time: &'a str,
    pub estimates: &'a TabledTime,
    pub basis: Basis,
    pub people: u64,
}

/// One estimate against that of the first group.
#[derive(Default)]
pub struct GroupContrast {
    /// Each with its 95% limits.
    difference: [Option<f64>; 3],
    ratio: [Option<f64>; 3],
    se: Option<f64>,
    /// Of the difference and of the log ratio. They decide the rounding even where there is no interval.
    errors: [f64; 2],
    pub reason: Option<&'static str>,
    pub basis: Basis,
    people: u64,
}

/// A table of the report, with the forest plot of its differences.
struct ContrastGrid {
    grid: Grid,
    plotted: Vec<IntervalRow>,
    reasons: BTreeSet<&'static str>,
}

fn limits(Contrast { value, standard_error }: Contrast) -> [f64; 3] {
    [0.0, -Z_95, Z_95].map(|z| value + z * standard_error)
}

impl GroupAtTime<'_> {
    pub fn key(&self) -> String {
        format!("{} / {}", self.group.key, self.time)
    }

    pub fn against(&self, first: &Self, which: fn(&TabledTime) -> &GroupEstimate) -> GroupContrast {
        let [compared, reference] = [self, first].map(|group| which(group.estimates));
        let mut basis = self.basis.clone();
        basis.reveals.extend(&first.basis.reveals);
        basis.rests_on.extend(&first.basis.rests_on);
        basis.sensitive_to.extend(&first.basis.sensitive_to);
        let people = self.people.min(first.people);
        let lacking = [compared, reference].into_iter().find(|estimate| estimate.found.is_none());
        let reason = lacking.map_or(compared.reason.or(reference.reason), |lacking| lacking.reason);
        let mut contrast = GroupContrast { reason, basis, people, ..GroupContrast::default() };
        let (Some(compared), Some(reference)) = (&compared.found, &reference.found) else {
            return contrast;
        };
        let difference = compared.difference(reference);
        let ln_ratio = compared.ln_ratio(reference);
        contrast.errors = [difference.standard_error, ln_ratio.standard_error];
        contrast.difference[0] = Some(difference.value);
        contrast.ratio[0] = (reference.value > 0.0).then(|| compared.value / reference.value);
        if reason.is_none() {
            contrast.se = Some(difference.standard_error);
            contrast.difference = limits(difference).map(Some);
            contrast.ratio = limits(ln_ratio).map(|ln_ratio| Some(exp(ln_ratio)));
        }
        contrast
    }
}

impl GroupContrast {
    fn estimate(&self, value: Option<f64>, se: f64, format: Format, draft: &mut Draft) -> CellId {
        draft.estimate(value, Uncertainty { se, people: self.people }, format, &self.basis)
    }

    pub fn difference_cells(&self, factor: f64, format: Format, draft: &mut Draft) -> [CellId; 3] {
        let values = self.difference.map(|value| Some(factor * value?));
        values.map(|value| self.estimate(value, factor * self.errors[0], format, draft))
    }

    /// The cells of the difference and of the ratio, and the columns that both tables have.
    pub fn record(
        &self,
        format: Format,
        draft: &mut Draft,
    ) -> ([[CellId; 3]; 2], Vec<(&'static str, CellId)>) {
        let difference = self.difference_cells(1.0, format, draft);
        let ratio = self.ratio.map(|ratio| {
            self.estimate(ratio, ratio.unwrap_or(0.0) * self.errors[1], Format::Ratio, draft)
        });
        let mut cells =
            vec![("difference_se", self.estimate(self.se, self.errors[0], format, draft))];
        cells.extend(
            ["difference", "difference_lower", "difference_upper"].into_iter().zip(difference),
        );
        cells.extend(["ratio", "ratio_lower", "ratio_upper"].into_iter().zip(ratio));
        ([difference, ratio], cells)
    }

    pub fn shown(&self, cells: [CellId; 3], scale: Scale) -> Phrase {
        if self.se.is_some() { Phrase::interval(cells, scale) } else { phrase![cells[0]] }
    }
}

impl ContrastGrid {
    fn new(caption: String, headings: &[&str]) -> ContrastGrid {
        let grid = Grid::new(caption, headings.iter().copied());
        ContrastGrid { grid, plotted: Vec::new(), reasons: BTreeSet::new() }
    }

    fn plot(&mut self, group: &GroupAtTime, difference: [CellId; 3]) {
        let label = format!("{}, at {}", group.group.title, group.time);
        self.plotted.push(IntervalRow::new(label, vec![difference]));
    }

    /// `axis` names the difference, which is from the group `first`.
    fn show(mut self, name: &'static str, axis: &str, first: &str, draft: &mut Draft) {
        if !self.reasons.is_empty() {
            self.grid
                .note(format!("Figures are lacking where {}.", join(self.reasons, "or where")));
        }
        draft.show(self.grid);
        if (2..=MOST_PLOTTED).contains(&self.plotted.len()) {
            let series = vec!["Difference".to_owned()];
            let chart = Intervals::new(axis, Scale::Difference, series, self.plotted);
            let caption = format!("{axis}, against “{first}”, with 95% confidence intervals.");
            draft.show_figure(name, caption, Chart::Intervals(chart));
        }
    }
}

/// Fills both tables from each group's times. The report shows them for the times of `at:`, unless
/// they are empty.
pub fn present(input: &Input, groups: &[Vec<GroupAtTime>], errors: &str, draft: &mut Draft) {
    let Some(first) = groups.first().and_then(|times| times.first()) else { return };
    let mut risks = record_risks(input, groups, draft);
    let mut means = record_means(input, groups, draft);
    let is_empty = groups.iter().flatten().all(|group| group.people == 0);
    if is_empty || !input.analysis.options.contains_key("at") {
        return;
    }
    let first = &first.group.title;
    let intervals = format!("CI, Wald confidence interval{errors}");
    if groups.len() > 1 {
        risks.grid.note(format!("{intervals}; for a ratio, on the log scale."));
        risks.grid.note(NNT_NOTE);
        risks.show("contrast", "Risk difference, percentage points", first, draft);
    }
    if let Some(note) = note_on_means(input) {
        means.grid.note(format!("{note} {intervals}."));
        means.show("restricted_mean", "Difference in days without the outcome", first, draft);
    }
}

fn record_risks(input: &Input, groups: &[Vec<GroupAtTime>], draft: &mut Draft) -> ContrastGrid {
    let first = &groups[0][0].group.title;
    let caption = format!("Risk of “{}”, against that of “{first}”.", input.follow_up().label);
    let headings =
        ["Group", "Difference, percentage points (95% CI)", "Ratio (95% CI)", "NNT (95% CI)"];
    let mut table = ContrastGrid::new(caption, &headings);
    for times in &groups[1..] {
        table.grid.row(times[0].group.title.as_str(), []);
        for (group, first) in times.iter().zip(&groups[0]) {
            let contrast = group.against(first, |time| &time.estimate);
            let ([difference, ratio], mut cells) = contrast.record(Format::Decimals(4), draft);
            let uncertainty = Uncertainty { se: contrast.errors[0], people: contrast.people };
            let (needed, shown_needed) = number_needed(
                contrast.difference,
                uncertainty,
                &contrast.basis,
                input.policy,
                draft,
            );
            cells.extend(["nnt", "nnt_lower", "nnt_upper"].into_iter().zip(needed));
            cells.extend(
                contrast.reason.map(|reason| ("reason", draft.text(reason, &contrast.basis))),
            );
            draft.row("contrast", group.key(), cells);

            let points = contrast.difference_cells(100.0, Format::Decimals(1), draft);
            draft.print_as_percentages(&difference, &points, PercentUnit::Points);
            let shown = [
                contrast.shown(points, Scale::Difference),
                contrast.shown(ratio, Scale::Ratio),
                shown_needed,
            ];
            table.grid.indented_row(format!("At {}", group.time), shown);
            table.plot(group, points);
            table.reasons.extend(contrast.reason);
        }
    }
    table
}

fn record_means(input: &Input, groups: &[Vec<GroupAtTime>], draft: &mut Draft) -> ContrastGrid {
    let caption = format!("Restricted mean time without “{}”.", input.follow_up().label);
    let headings = ["Group", "Days (95% CI)", "Difference, days (95% CI)", "Ratio (95% CI)"];
    let mut table = ContrastGrid::new(caption, &headings[..if groups.len() > 1 { 4 } else { 2 }]);
    for (position, times) in groups.iter().enumerate() {
        table.grid.row(times[0].group.title.as_str(), []);
        for (group, first) in times.iter().zip(&groups[0]) {
            let (mut cells, shown_mean) = record_mean(group, draft);
            let mut shown = vec![shown_mean];
            let mut reason =
                group.estimates.mean.reason.map(|reason| (reason, group.basis.clone()));
            if position > 0 {
                let contrast = group.against(first, |time| &time.mean);
                let ([difference, ratio], of_contrast) =
                    contrast.record(Format::Decimals(1), draft);
                cells.extend(of_contrast);
                shown.push(contrast.shown(difference, Scale::Difference));
                shown.push(contrast.shown(ratio, Scale::Ratio));
                table.plot(group, difference);
                reason = contrast.reason.map(|reason| (reason, contrast.basis));
            } else if groups.len() > 1 {
                shown.push("Reference".into());
            }
            if let Some((reason, basis)) = reason {
                cells.push(("reason", draft.text(reason, &basis)));
                table.reasons.insert(reason);
            }
            draft.row("restricted_mean", group.key(), cells);
            table.grid.indented_row(format!("To {}", group.time), shown);
        }
    }
    table
}

/// The group's own columns, and how its mean is printed.
fn record_mean(group: &GroupAtTime, draft: &mut Draft) -> (Vec<(&'static str, CellId)>, Phrase) {
    let TabledTime { mean: GroupEstimate { found, reason }, days_spanned, .. } = group.estimates;
    let days = found.as_ref().map(|mean| mean.value);
    let error = found.as_ref().map_or(0.0, |mean| mean.se);
    let se = reason.is_none().then_some(error);
    let [lower, upper] = [-Z_95, Z_95].map(|z| Some((days? + z * se?).clamp(0.0, *days_spanned)));
    let lost = days.map(|days| days_spanned - days);
    let uncertainty = Uncertainty { se: error, people: group.people };
    let cells = [days, lower, upper, se, lost]
        .map(|value| draft.estimate(value, uncertainty, Format::Decimals(1), &group.basis));
    let shown = match se {
        Some(_) => Phrase::interval([cells[0], cells[1], cells[2]], Scale::Amount),
        None => phrase![cells[0]],
    };
    (["days", "lower", "upper", "se", "days_lost"].into_iter().zip(cells).collect(), shown)
}

/// Absent where there are no means.
fn note_on_means(input: &Input) -> Option<String> {
    let start = match (given_time(input, "from"), TimeScale::of(input)) {
        (Some((key, _)), _) => key,
        (None, TimeScale::FollowUp) => "index".to_owned(),
        (None, TimeScale::Age) => {
            "birth, as if no one had the outcome before the first entry".to_owned()
        }
        (None, TimeScale::Since(origin)) => format!("“{origin}”"),
        (None, TimeScale::Calendar) => return None,
    };
    let competing = match input.follow_up().has_competitor {
        true => " Days after a competing event count as days without the outcome.",
        false => "",
    };
    Some(format!("The area above the curve of risk, from {start}.{competing}"))
}

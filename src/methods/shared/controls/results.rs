//! The table of negative controls, and their empirical null.

use super::{CALIBRATION_CAPTION, CONTROLS_TABLE, NULL_VALUES};
use crate::base::members::Members;
use crate::base::text::capitalised;
use crate::frame::Item;
use crate::methods::shared::estimates::{EffectMeasure, MaybeEstimate};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;
use crate::stats::calibration::{EmpiricalNull, GREATEST_RATIO, LEAST_CONTROLS};
use crate::stats::model::Contrast;

/// With fewer, the error of the null itself, which calibration leaves out, is not negligible.
const ENOUGH_CONTROLS: usize = 30;
const FEW_EVENTS: u64 = 5;
const COUNT_COLUMNS: [[&str; 2]; 2] = [["n", "events"], ["reference_n", "reference_events"]];

pub struct ControlEstimate<'a> {
    pub item: &'a Item,
    /// The exposed, and then any reference.
    pub groups: Vec<ControlGroup>,
    pub estimate: MaybeEstimate,
}

pub struct ControlGroup {
    pub size: Members,
    pub cases: Members,
}

impl ControlEstimate<'_> {
    fn contrast(&self) -> Result<Contrast, &'static str> {
        let found = self.estimate?;
        match found.value.abs() <= libm::log(GREATEST_RATIO) {
            true => Ok(Contrast { value: found.value, standard_error: found.standard_error }),
            false => Err("its ratio is beyond 100 either way, which is taken for a failed fit"),
        }
    }

    fn has_small_count(&self, policy: Policy) -> bool {
        self.groups.iter().any(|group| policy.is_small(group.cases.people))
    }
}

/// `groups` has the title and the size of each of [`ControlEstimate::groups`], before anyone is
/// left out for having had a control. Nothing here tells of the real outcome.
pub fn record_controls(
    input: &Input,
    controls: &[ControlEstimate],
    groups: &[(String, CountId)],
    measure: EffectMeasure,
    draft: &mut Draft,
) {
    let null = record_null(input, controls, groups, draft);
    draft.show(null);
    if draft.layout().value("null_mean").is_some() && are_mostly_sparse(controls) {
        draft.show(caution(format!("Most negative controls have under {FEW_EVENTS} events in a group. Their estimates are then far from normal, and those without any are left out, which can shift the null.")));
    }
    let counts = groups.iter().map(|(title, _)| format!("{title}: events / n"));
    let estimates = [format!("{} (95% CI)", measure.letters), "p".to_owned()];
    let headings = ["Negative control".to_owned()].into_iter().chain(counts).chain(estimates);
    let caption = format!("{}s for the negative controls.", capitalised(measure.name));
    let mut grid = Grid::new(caption, headings);
    let mut points = Vec::new();
    for control in controls {
        let cases = control.groups.iter().map(|group| group.cases.people).max().unwrap_or(0);
        if control.item.system.is_none() || input.policy.may_name(cases) {
            points.push(record_control(input, control, groups, measure, &mut grid, draft));
        }
    }
    grid.note("Each is fitted as the outcome, by the same model, in those who have not had it. A control has no estimate where a group has none of its events, or the fit fails; results.json gives each reason.");
    if points.len() < controls.len() {
        grid.note("Rare codes are among the controls, but are not named.");
    }
    let null = ["null_mean", "null_sd"].map(|name| draft.layout().value(name));
    let null = null.map(|cell| cell.unwrap_or_else(|| draft.undefined()));
    let axis = capitalised(measure.name);
    let plot = CalibrationPlot { axis, controls: points, outcomes: Vec::new(), null };
    draft.show_figure("calibration", CALIBRATION_CAPTION, Chart::Calibration(plot));
    if !grid.rows.is_empty() {
        draft.show(grid);
    }
    let cells = Vec::from_iter(draft.layout().listed());
    draft.exempt_from_blinding(cells);
}

/// Among those that anyone has.
fn are_mostly_sparse(controls: &[ControlEstimate]) -> bool {
    let events = controls.iter().map(|control| control.groups.iter().map(|group| group.cases.rows));
    let occurring = events.filter(|events| events.clone().any(|count| count > 0));
    let sparse = occurring.clone().filter(|events| events.clone().any(|count| count < FEW_EVENTS));
    2 * sparse.count() > occurring.count()
}

/// Adds its row to the table and the grid.
fn record_control(
    input: &Input,
    control: &ControlEstimate,
    groups: &[(String, CountId)],
    measure: EffectMeasure,
    grid: &mut Grid,
    draft: &mut Draft,
) -> EstimatePoint {
    let (counts, basis) = record_counts(control, groups, input.policy, draft);
    let columns = COUNT_COLUMNS.into_iter().flatten();
    let mut fields = Vec::from_iter(columns.zip(counts.concat()));
    let mut line = Vec::from_iter(counts.iter().map(|[size, cases]| phrase![*cases, " / ", *size]));
    let people = control.groups.iter().map(|group| group.size.people).sum();
    let estimate = control.contrast().and(control.estimate);
    let cells = measure.cells(draft, estimate, people, &basis, input.policy);
    fields.extend(cells.fields.iter().filter(|(column, _)| *column != "method"));
    line.extend([Phrase::interval(cells.interval, Scale::Ratio), cells.p.into()]);
    grid.row(control.item.title(), line);
    draft.row(CONTROLS_TABLE, &control.item.key, fields);
    let label = RowLabel::new(&control.item.key, control.item.title());
    draft.label_row(RowLabel { is_control: true, ..label });
    cells.point(control.item.title(), draft)
}

/// Gives each group's size and cases, and the basis of the estimate.
fn record_counts(
    control: &ControlEstimate,
    groups: &[(String, CountId)],
    policy: Policy,
    draft: &mut Draft,
) -> (Vec<[CellId; 2]>, Basis) {
    let mut basis = Basis::default();
    let mut left_out = Vec::new();
    let mut counts = Vec::new();
    for (group, (_, whole)) in control.groups.iter().zip(groups) {
        let others = draft.members(*whole).without(&group.size);
        let parts = draft.partition(*whole, [&group.size, &others]);
        let by_outcome =
            draft.partition(parts[0], [&group.cases, &group.size.without(&group.cases)]);
        // These give way to the counts of the real outcome.
        counts.push([parts[0], by_outcome[0]].map(|count| draft.keep(count, Keep::Minor)));
        left_out.push(parts[1]);
        basis.sensitive_to.push(by_outcome[0]);
        basis.rests_on.extend(by_outcome);
    }
    // A zero in one group would tell that a few cases are all in the other.
    if let [[_, exposed], [_, reference]] = counts[..] {
        let both = draft.count(draft.members(exposed).with(draft.members(reference)));
        draft.sum(both, [exposed, reference]);
    }
    // So would one group's exact size, of a few who are left out for having had the control.
    left_out.retain(|count| policy.is_small(draft.members(*count).people));
    let cells = counts.into_iter().map(|[size, cases]| match left_out.is_empty() {
        true => [size.into(), cases.into()],
        false => [draft.count_with_basis(size, Basis::resting_on(left_out.clone())), cases.into()],
    });
    (cells.collect(), basis)
}

/// Sets its values, and gives the words on it.
fn record_null(
    input: &Input,
    controls: &[ControlEstimate],
    groups: &[(String, CountId)],
    draft: &mut Draft,
) -> Exhibit {
    let used = Vec::from_iter(controls.iter().filter(|control| control.contrast().is_ok()));
    let contrasts = Vec::from_iter(used.iter().filter_map(|control| control.contrast().ok()));
    let basis = Basis::resting_on(groups.iter().map(|(_, size)| *size));
    let count = draft.number(used.len() as f64, Format::Whole, &basis);
    draft.value(NULL_VALUES[3], count);
    let Some(null) = EmpiricalNull::fit(&contrasts) else {
        return describe_null((used.len(), count), None);
    };
    let se = null.standard_error(&contrasts);
    let people = groups.iter().map(|(_, size)| draft.members(*size).people).sum();
    let has_small_count = used.iter().any(|control| control.has_small_count(input.policy));
    let [mean, sd, ease] = [null.mean, null.sd, null.ease()].map(|value| {
        let cell = draft.estimate(value, Uncertainty { se, people }, Format::Decimals(2), &basis);
        if has_small_count {
            // One more case moves a control by up to its variance, and so the mean by up to se².
            draft.hide_small_count(cell, se);
        }
        cell
    });
    draft.set_values([NULL_VALUES[0], NULL_VALUES[1], NULL_VALUES[2]], [mean, sd, ease]);
    describe_null((used.len(), count), Some([mean, sd]))
}

/// Takes the number of controls with an estimate and its cell, and the null's mean and deviation.
pub fn describe_null((controls, count): (usize, CellId), null: Option<[CellId; 2]>) -> Exhibit {
    let opening = phrase!["Negative controls with an estimate: ", count];
    let Some([mean, sd]) = null else {
        let why =
            format!(". Calibration needs at least {LEAST_CONTROLS}, so nothing is calibrated.");
        return caution(opening.then(why));
    };
    let words = phrase![
        opening,
        ". Their log ratios have the mean ",
        mean,
        " and, beyond chance, the standard deviation ",
        sd,
        " (the empirical null)."
    ];
    match controls < ENOUGH_CONTROLS {
        true => caution(words.then(format!(
            " With fewer than {ENOUGH_CONTROLS} that null is uncertain, and calibrated intervals tend to be too narrow."
        ))),
        false => words.into(),
    }
}

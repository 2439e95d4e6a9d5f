//! The tables `subgroups` and `interaction`, with their grid and forest plot.

use super::compute::SubgroupModel;
use crate::base::text::capitalised;
use crate::methods::self_controlled::counts::{CaseTotals, PeriodCells};
use crate::methods::self_controlled::exhibits::WithinPersonReport;
use crate::methods::shared::subgroups::INTERACTION_TABLE;
use crate::phrase;
use crate::results::*;

/// The counts of one subgroup: its totals, and the classes of each exposure.
struct SubgroupClasses {
    totals: CaseTotals,
    of_cases: Vec<Vec<PeriodCells>>,
    of_time_controls: Vec<Vec<PeriodCells>>,
}

pub fn show_subgroups(report: &WithinPersonReport, models: &[SubgroupModel], draft: &mut Draft) {
    if models.is_empty() {
        return;
    }
    let name = capitalised(report.measure.name);
    let estimate = format!("{} (95% CI)", report.measure.letters);
    let headings = ["Subgroup", "Cases", report.counts_heading(), &estimate, "p for interaction"];
    let mut grid = Grid::new(format!("{name}s for “{}”, by subgroup.", report.outcome), headings);
    let mut plotted = Vec::new();
    for model in models {
        let counts = record_counts(report, model, draft);
        for exposure in 0..report.model.exposures().len() {
            plotted.extend(add_exposure(report, model, &counts, exposure, &mut grid, draft));
        }
    }
    grid.note("For each variable, one model has the exposures’ effects in each subgroup, and its other terms in common. A case whose subgroup is unknown is left out of it. The test is Wald’s, among the subgroups that have an estimate.");
    draft.show(grid);
    let caption = format!("{name}s by subgroup, with 95% confidence intervals.");
    draft.show_figure(
        "subgroups",
        caption,
        Chart::forest_plot(&name, Scale::Ratio, &name, plotted),
    );
}

fn record_counts(
    report: &WithinPersonReport,
    model: &SubgroupModel,
    draft: &mut Draft,
) -> Vec<SubgroupClasses> {
    let all = report.totals;
    let levels = model.levels.iter().map(|level| &level.cases);
    let sizes = levels.clone().map(|counts| &counts.size).chain([&model.unknown[0]]);
    // That a level of a few people has no case must not follow from the cases of the others.
    let entries = draft.partition(all.entries, &model.entries);
    let sizes = entries.into_iter().zip(sizes).map(|(entries, cases)| {
        let cases = draft.part_of(entries, cases);
        draft.keep(cases, Keep::Margin)
    });
    let sizes = Vec::from_iter(sizes);
    draft.sum(all.cases, sizes.iter().copied());
    let events = levels.map(|counts| &counts.events).chain([&model.unknown[1]]);
    let events = match all.events_repeat {
        true => all.divide_events(all.events, events, draft),
        false => sizes.clone(),
    };
    let counts = Vec::from_iter(model.levels.iter().enumerate().map(|(at, level)| {
        let totals = CaseTotals { cases: sizes[at], events: events[at], ..all };
        let of_cases = level.cases.terms.iter().map(|term| totals.record(term, draft)).collect();
        let of_time_controls = level.time_controls.as_ref().map(|counts| {
            let size = draft.count(&counts.size);
            let totals = CaseTotals { cases: size, events: size, ..all };
            counts.terms.iter().map(|term| totals.record(term, draft)).collect()
        });
        SubgroupClasses { totals, of_cases, of_time_controls: of_time_controls.unwrap_or_default() }
    }));
    // A class's events in all, less those of the subgroups, are those of the unknown one.
    for (exposure, classes) in report.classes[..report.model.exposures().len()].iter().enumerate() {
        for (class, whole) in classes.iter().enumerate() {
            let parts = counts.iter().map(|it| it.of_cases[exposure][class].events);
            draft.sum_with_rest(whole.events, parts);
        }
    }
    counts
}

/// Gives its rows of the plot.
fn add_exposure(
    report: &WithinPersonReport,
    model: &SubgroupModel,
    counts: &[SubgroupClasses],
    exposure: usize,
    grid: &mut Grid,
    draft: &mut Draft,
) -> Vec<IntervalRow> {
    let term = &report.model.terms[exposure];
    let classes = counts.iter().flat_map(|level| &level.of_cases[exposure]);
    let basis = Basis::of_test(classes.map(|class| class.events));
    let [p, log10_p] = draft.p_value(model.interaction_ln_p[exposure], &basis);
    let key = format!("{} / {}", term.name, model.name);
    draft.row(INTERACTION_TABLE.0, key, [("p", p), ("log10_p", log10_p)]);
    let mut plotted = Vec::new();
    for (class, title) in term.named_classes() {
        let heading = format!("{title}{}, by “{}”", term.unit, model.label);
        grid.row(heading, [phrase![""], phrase![""], phrase![""], p.into()]);
        for (level, counts) in model.levels.iter().zip(counts) {
            let Some(level_title) = &level.title else { continue };
            let groups = [&counts.of_cases, &counts.of_time_controls];
            let groups = groups.into_iter().filter_map(|terms| terms.get(exposure));
            let compared = Vec::from_iter(groups.flat_map(|classes| [classes[0], classes[class]]));
            let basis = counts.totals.basis(&compared, report.is_exact());
            let cells = report.cells(level.estimates[exposure][class - 1], &basis, draft);
            let exposed = Some(compared[1]).filter(|_| term.is_discrete);
            let mut fields = exposed.map(PeriodCells::fields).unwrap_or_default();
            fields.push(("cases", counts.totals.cases.into()));
            let key = format!("{} / {}={}", term.classes[class].key, model.name, level.name);
            draft.row("subgroups", key, fields.into_iter().chain(cells.fields.iter().copied()));
            let exposed = exposed.map(PeriodCells::phrase).unwrap_or_default();
            let line = [phrase![counts.totals.cases], exposed, cells.phrase(Scale::Ratio)];
            grid.indented_row(level_title.as_str(), line);
            let label = format!("{title}:\n{}: {level_title}", model.label);
            plotted.push(IntervalRow::new(label, vec![cells.interval]));
        }
    }
    plotted
}

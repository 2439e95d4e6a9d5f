//! The tables and the forest plot of `meta`.

use super::compute::MetaResults;
use super::pooled::*;
use crate::base::text::capitalised;
use crate::methods::shared::estimates::{EffectMeasure, Estimate};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

/// With more rows, the plot has only the pooled estimates.
const MOST_ROWS_DRAWN: usize = 100;

pub(super) fn present(input: &Input, results: &MetaResults, draft: &mut Draft) {
    let measure = match input.analysis.choice("scale") {
        Some("log") => pooled_measure("ratio", Scale::Ratio),
        _ => pooled_measure("estimate", Scale::Difference),
    };
    let (used, incomplete) = input.record_rows(draft, &results.used, &results.incomplete);
    draft.show(phrase!["Meta-analysis of ", used, " estimates."]);
    if results.incomplete.rows > 0 {
        draft.show(caution(phrase![
            "Rows that were left out, for lack of a finite estimate or standard error: ",
            incomplete,
            ". If that is because an arm had no events, the pooled estimates may be biased."
        ]));
    }
    let basis = &Basis::resting_on([used]);
    let writer = PooledWriter { measure, people: results.used.people, basis, policy: input.policy };
    let pooled = results.pooled.as_ref();
    let rows = writer.fixed_and_random(pooled.ok_or("there is no estimate to pool"), draft);
    let name = capitalised(measure.name);
    let headings = ["Model".to_owned(), format!("{name} (95% CI)"), "p".to_owned()];
    let mut grid = Grid::new(format!("Pooled {}s.", measure.name), headings);
    let mut plotted = add_studies(input, results, measure, draft);
    for row @ PooledCells { key, title, cells } in &rows {
        draft.row("pooled", *key, cells.fields.iter().copied());
        grid.row(*title, [cells.phrase(measure.scale), cells.p.into()]);
        let reason = cells.reason.map(|reason| format!("{title}: no estimate, because {reason}."));
        grid.notes.extend(reason.map(Phrase::from));
        plotted.push(row.plotted((*title).to_owned()));
    }
    if let Some(random) = pooled.and_then(|pooled| pooled.random.as_ref()) {
        let (cells, words) = writer.heterogeneity(random, draft);
        draft.set_values(HETEROGENEITY, cells);
        grid.note(words);
    }
    grid.note(POOLING_NOTE);
    draft.show(grid);
    let mut chart = Intervals::new(&name, measure.scale, vec![name.clone()], plotted);
    let mut caption = format!("{name}s with 95% confidence intervals. Diamonds are pooled.");
    if chart.rows.len() > rows.len() {
        chart.details = vec!["Weight, %".to_owned()];
        caption += " The weights are those of the random effects.";
    }
    draft.show_figure("forest", caption, Chart::Intervals(chart));
}

/// Fills the table `studies`, and gives its rows of the plot.
fn add_studies(
    input: &Input,
    results: &MetaResults,
    measure: EffectMeasure,
    draft: &mut Draft,
) -> Vec<IntervalRow> {
    let Some(pooled) = &results.pooled else { return Vec::new() };
    if !input.policy.may_name(1) {
        draft.show(caution(
            "Masking takes each row for a person, so no row is shown and the pooled values are rounded. If the rows are studies, set min_cell = 1 in data.toml.",
        ));
        return Vec::new();
    }
    let columns = ["coefficient", "se", measure.column, "lower", "upper"];
    let format = measure.format(pooled.fixed.standard_error);
    let mut plotted = Vec::new();
    for (position, (label, contrast)) in results.labels.iter().zip(&results.estimates).enumerate() {
        let interval = Estimate::wald(*contrast, measure.scale).interval();
        let interval = interval.map(|value| draft.plain_number(value, format));
        let given = [contrast.value, contrast.standard_error];
        let given = given.map(|value| draft.plain_number(value, Format::Decimals(3)));
        let weights = weight_cells(pooled, position, draft);
        let cells = columns.into_iter().zip(given.into_iter().chain(interval));
        draft.row("studies", label, cells.chain(weights));
        let details = vec![weights[1].1.into()];
        plotted.push(IntervalRow { details, ..IntervalRow::new(label.clone(), vec![interval]) });
    }
    if plotted.len() > MOST_ROWS_DRAWN { Vec::new() } else { plotted }
}

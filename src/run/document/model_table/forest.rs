//! The forest plot of a `table`: a row for each estimate.

use super::lines::{ComparedTerm, LevelEstimate, ModelColumn};
use super::notes::with_full_stop;
use crate::base::text::capitalised;
use crate::results::{Chart, Figure, IntervalRow, Intervals};

pub fn figure(
    title: &str,
    columns: &[ModelColumn],
    terms: &[ComparedTerm],
    cautions: &[String],
) -> Figure {
    let first = &columns[0];
    let is_one_measure = columns.iter().all(|column| column.measure == first.measure);
    let mut rows =
        Vec::from_iter(terms.iter().flat_map(|term| rows_of(term, columns, is_one_measure)));
    let mut caption = with_full_stop(title);
    let is_one_comparison = rows.iter().all(|(comparison, _)| *comparison == rows[0].0);
    for (comparison, row) in &mut rows {
        match columns.len() {
            1 => row.label.clone_from(comparison),
            _ if is_one_comparison => {}
            _ => row.label = format!("{comparison}:\n{}", row.label),
        }
    }
    if let Some((comparison, _)) = rows.first().filter(|_| is_one_comparison && columns.len() > 1) {
        caption += &format!(" Each row is for “{comparison}”.");
    }
    caption += " The lines are 95% confidence intervals.";
    let axis = capitalised(if is_one_measure { first.measure.name } else { "ratio" });
    let rows = Vec::from_iter(rows.into_iter().map(|(_, row)| row));
    let mut chart = Intervals::new(&axis, first.scale(), vec![axis.clone()], rows);
    let counts = first.counts_heading();
    // With several comparisons, the labels need the room.
    if is_one_comparison
        && columns.iter().all(|column| column.counts_heading() == counts)
        && chart.rows.iter().all(|row| row.details.len() == 2)
    {
        chart.details = arm_titles(terms).map(str::to_owned).into();
        caption += &format!(" The counts are {}.", counts.to_lowercase());
    } else {
        chart.rows.iter_mut().for_each(|row| row.details.clear());
    }
    caption.extend(cautions.iter().map(|caution| format!(" {caution}")));
    Figure { name: "forest", caption: caption.into(), chart: Chart::Intervals(chart) }
}

/// Of the one comparison: the level compared, and its reference.
fn arm_titles(terms: &[ComparedTerm]) -> [&str; 2] {
    const LONGEST_TITLE: usize = 14;
    match terms {
        [ComparedTerm { is_category: true, levels, .. }]
            if let [reference, compared] = &levels[..]
                && levels.iter().all(|level| level.title.len() <= LONGEST_TITLE) =>
        {
            [&compared.title, &reference.title]
        }
        _ => ["Exposed", "Reference"],
    }
}

/// Each is labelled with its model, and comes with the words for what it compares.
fn rows_of(
    term: &ComparedTerm,
    columns: &[ModelColumn],
    is_one_measure: bool,
) -> Vec<(String, IntervalRow)> {
    let mut rows = Vec::new();
    for level in &term.levels {
        for (at, (cells, column)) in level.cells.iter().zip(columns).enumerate() {
            let LevelEstimate::Found { interval, .. } = cells.estimate else { continue };
            let mut levels = term.levels.iter();
            let reference =
                levels.find(|it| matches!(it.cells[at].estimate, LevelEstimate::Reference));
            let comparison = match reference.filter(|_| term.is_category) {
                Some(reference) => {
                    format!("{}: {} vs {}", term.heading, level.title, reference.title)
                }
                None => term.heading.clone(),
            };
            let label = match is_one_measure {
                true => column.model.heading.clone(),
                false => format!("{} ({})", column.model.heading, column.measure.letters),
            };
            let counts = reference.into_iter().flat_map(|it| [&cells.counts, &it.cells[at].counts]);
            let details = counts.cloned().collect();
            rows.push((
                comparison,
                IntervalRow { details, ..IntervalRow::new(label, vec![interval]) },
            ));
        }
    }
    rows
}

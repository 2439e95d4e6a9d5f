//! A forest plot: labels, estimates with their intervals, and the same in figures.

use super::canvas::*;
use super::effect_axis::EffectAxis;
use crate::report::phrases::spell_cell;
use crate::results::{Intervals, Phrase, Published, Scale};

const WIDEST_LABEL: f64 = 360.0;
const GAP: f64 = 18.0;
const HEADER: f64 = 30.0;

struct ForestRow {
    label: Vec<String>,
    marks: Vec<Option<[f64; 3]>>,
    figures: String,
    details: Vec<String>,
    is_summary: bool,
}

impl ForestRow {
    fn height(&self) -> f64 {
        (self.label.len() as f64 * LINE_HEIGHT + 6.0).max(self.marks.len() as f64 * 11.0 + 11.0)
    }
}

pub(super) fn draw(chart: &Intervals, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let rows: Vec<ForestRow> = (chart.rows.iter())
        .map(|row| ForestRow {
            is_summary: row.is_summary,
            label: wrap(
                &row.label,
                WIDEST_LABEL / if chart.details.is_empty() { 1.0 } else { 2.4 },
                4,
            ),
            details: row
                .details
                .iter()
                .map(|detail| spell_cell(detail, published).replace("about ", "≈"))
                .collect(),
            marks: row
                .marks
                .iter()
                .map(|cells| cells.map(|cell| published.cell(cell).number()))
                .map(|[a, b, c]| Some([a?, b?, c?]))
                .collect(),
            figures: row
                .marks
                .last()
                .map(|cells| spell_cell(&Phrase::interval(*cells, chart.scale), published))
                .unwrap_or_default(),
        })
        .collect();
    let values = rows.iter().flat_map(|row| &row.marks).flatten().flatten().copied();
    values.clone().next()?;
    let heading = format!("{} (95% CI)", chart.series.last()?);
    let labels_end = widest(rows.iter().flat_map(|row| &row.label)).max(90.0) + 6.0;
    let detail_ends = detail_ends(chart, &rows, labels_end);
    let left = detail_ends.last().unwrap_or(&labels_end) + GAP;
    let figures_width = 1.05 * widest(rows.iter().map(|row| &row.figures).chain([&heading]));
    let right = WIDTH - figures_width - 6.0 - GAP;
    let axis = EffectAxis::new(chart.scale, values, left, right);
    let (middles, bottom) = canvas.striped_rows(HEADER, rows.iter().map(ForestRow::height));
    draw_axis(&axis, &chart.axis, bottom, canvas);
    canvas.text((WIDTH - 6.0, HEADER / 2.0), heading).anchor("end").bold();
    for (heading, end) in chart.details.iter().zip(&detail_ends) {
        canvas.text((*end, HEADER / 2.0), heading).anchor("end").bold();
    }
    let main = chart.series.len() - 1;
    for (series, name) in chart.series.iter().enumerate().filter(|_| chart.series.len() > 1) {
        let x =
            (left + right) / 2.0 + 90.0 * (series as f64 - chart.series.len() as f64 / 2.0) + 10.0;
        marker((x, HEADER / 2.0), series == main, canvas);
        canvas.text((x + 10.0, HEADER / 2.0), name);
    }
    for (middle, row) in middles.into_iter().zip(&rows) {
        canvas.lines((6.0, middle), &row.label);
        for (detail, end) in row.details.iter().zip(&detail_ends) {
            canvas.text((*end, middle), detail).anchor("end");
        }
        canvas.text((WIDTH - 6.0, middle), &row.figures).anchor("end");
        for (series, mark) in
            row.marks.iter().enumerate().filter_map(|(series, mark)| Some((series, (*mark)?)))
        {
            if row.is_summary {
                diamond(mark.map(|value| axis.clamp(axis.position(value))), middle, canvas);
                continue;
            }
            interval(
                mark.map(|value| axis.position(value)),
                middle + (series as f64 - (row.marks.len() as f64 - 1.0) / 2.0) * 11.0,
                &axis,
                series == main,
                canvas,
            );
        }
    }
    canvas.height = bottom as u32 + 48;
    Some(())
}

/// The right edge of each column of details, which start at `left`.
fn detail_ends(chart: &Intervals, rows: &[ForestRow], mut left: f64) -> Vec<f64> {
    Vec::from_iter(chart.details.iter().enumerate().map(|(column, heading)| {
        let texts = rows.iter().filter_map(|row| row.details.get(column));
        left += 1.15 * widest(texts.chain([heading])) + GAP;
        left
    }))
}

fn draw_axis(axis: &EffectAxis, title: &str, bottom: f64, canvas: &mut Canvas) {
    for tick in axis.ticks() {
        let x = axis.position(tick);
        canvas.line((x, HEADER), (x, bottom)).stroke(RULE, 0.6);
        canvas.tick((x, bottom), crate::base::decimal::show(tick).replace('-', "−"));
    }
    let none = axis.no_effect();
    if axis.scale != Scale::Amount {
        canvas
            .line((axis.position(none), HEADER), (axis.position(none), bottom))
            .stroke(INK, 1.0)
            .with("stroke-dasharray", "4 3");
    }
    canvas.line((axis.left, bottom), (axis.right, bottom)).stroke(INK, 1.0);
    canvas
        .text(((axis.left + axis.right) / 2.0, bottom + 35.0), axis.title(title))
        .anchor("middle");
}

fn interval(
    [estimate, lower, upper]: [f64; 3],
    y: f64,
    axis: &EffectAxis,
    is_main: bool,
    canvas: &mut Canvas,
) {
    let colour = if is_main { BLUE } else { GREY };
    canvas
        .line((axis.clamp(lower), y), (axis.clamp(upper), y))
        .stroke(colour, if is_main { 1.8 } else { 1.1 });
    for (end, centre) in [(lower, axis.right), (upper, axis.left)] {
        if axis.clamp(end) != end {
            canvas.arrowhead((centre, y), (axis.clamp(end), y), 7.0).fill(colour);
        }
    }
    if axis.clamp(estimate) == estimate {
        marker((estimate, y), is_main, canvas);
    }
}

fn diamond([estimate, lower, upper]: [f64; 3], y: f64, canvas: &mut Canvas) {
    let corners = [(lower, y), (estimate, y - 6.0), (upper, y), (estimate, y + 6.0)];
    canvas.polygon(&corners).fill(INK);
}

/// The series differ in shape as well as colour, for print in black and white.
pub(super) fn marker((x, y): Point, is_main: bool, canvas: &mut Canvas) {
    if is_main {
        canvas.rectangle((x - 3.5, y - 3.5), 7.0, 7.0).fill(BLUE);
    } else {
        canvas.circle((x, y), 3.2).fill("#ffffff").stroke(GREY, 1.2);
    }
}

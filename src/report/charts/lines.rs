//! Rates over calendar time, as lines with bands. A period without a published rate leaves a gap.

use super::canvas::*;
use super::curves::STYLES;
use super::key::draw_key;
use crate::base::decimal::show;
use crate::results::{CellId, Interruption, Lines, Published};

const TOP: f64 = 14.0;
const BOTTOM: f64 = 304.0;
const LEFT: f64 = 78.0;
const RIGHT: f64 = WIDTH - 24.0;
/// Past so many periods, their marks would hide the line.
const MOST_MARKED: usize = 48;

/// A period's position, with the rate and its bounds.
type PeriodPoint = (usize, [f64; 3]);

/// A rate stands in for a bound that is not published.
fn published_points(cells: &[Option<[CellId; 3]>], published: &Published) -> Vec<PeriodPoint> {
    Vec::from_iter(cells.iter().enumerate().filter_map(|(period, cells)| {
        let [rate, lower, upper] = (*cells)?.map(|cell| published.cell(cell).number());
        Some((period, [rate?, lower.or(rate)?, upper.or(rate)?]))
    }))
}

pub(super) fn draw(chart: &Lines, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let lines = chart.series.iter().map(|(_, cells)| published_points(cells, published));
    let lines = Vec::from_iter(lines);
    let [rate, upper] =
        [0, 2].map(|at| lines.iter().flatten().map(|(_, values)| values[at]).fold(0.0, f64::max));
    let highest = match &chart.interruption {
        Some(model) => {
            let modelled = model.fitted.iter().chain(&model.counterfactual);
            let points = modelled.flat_map(|cells| published_points(cells, published));
            points.map(|(_, [rate, ..])| rate).fold(rate, f64::max)
        }
        // One wide interval must not flatten the lines.
        None => upper.min(1.6 * rate),
    };
    let highest = 1.04 * Some(highest).filter(|highest| *highest > 0.0)?;
    let x = LinearScale { values: [-0.5, chart.periods.len() as f64 - 0.5], ends: [LEFT, RIGHT] };
    let y = LinearScale { values: [0.0, highest], ends: [BOTTOM, TOP] };
    for tick in round_ticks(highest, 7) {
        canvas.line((LEFT, y.at(tick)), (RIGHT, y.at(tick))).stroke(RULE, 0.6);
        canvas.text((LEFT - 7.0, y.at(tick)), show(tick)).anchor("end");
    }
    canvas.upright_text((LEFT - 60.0, (TOP + BOTTOM) / 2.0), &chart.axis);
    let place = |(period, values): &PeriodPoint, at: usize| {
        (x.at(*period as f64), y.at(values[at].min(highest)))
    };
    let has_model = chart.interruption.is_some();
    if let Some(model) = &chart.interruption {
        draw_model(model, [x, y], published, canvas);
    }
    for (line, (colour, _)) in lines.iter().zip(STYLES).filter(|_| !has_model) {
        for run in unbroken(line) {
            let upper = run.iter().map(|point| place(point, 2));
            let outline =
                Vec::from_iter(upper.chain(run.iter().rev().map(|point| place(point, 1))));
            match outline[..] {
                [top, bottom] => {
                    canvas.line(top, bottom).stroke(colour, 6.0).with("opacity", "0.2")
                }
                _ => canvas.polygon(&outline).fill(colour).with("fill-opacity", "0.13"),
            };
        }
    }
    for ((line, (label, cells)), (colour, dash)) in lines.iter().zip(&chart.series).zip(STYLES) {
        for run in unbroken(line) {
            let points = Vec::from_iter(run.iter().map(|point| place(point, 0)));
            if !has_model {
                canvas.polyline(&points).stroke(colour, 1.8).with("stroke-dasharray", dash);
            }
            let is_marked = has_model || run.len() == 1 || chart.periods.len() <= MOST_MARKED;
            for ((period, _), point) in run.iter().zip(points).filter(|_| is_marked) {
                let rate = cells[*period].map(|[rate, ..]| published.cell(rate).to_string());
                let tip =
                    format!("{label}, {}: {}", chart.periods[*period], rate.unwrap_or_default());
                canvas.circle(point, 2.6).fill(colour).tip(tip);
            }
        }
    }
    canvas.polyline(&[(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)]).stroke(INK, 1.0);
    chart.ticks.iter().for_each(|(at, label)| canvas.tick((x.at(*at as f64), BOTTOM), label));
    canvas.text(((LEFT + RIGHT) / 2.0, BOTTOM + 35.0), &chart.period).anchor("middle");
    canvas.height = draw_line_key(chart, BOTTOM + 48.0, canvas) as u32;
    Some(())
}

fn draw_model(
    model: &Interruption,
    [x, y]: [LinearScale; 2],
    published: &Published,
    canvas: &mut Canvas,
) {
    let change = x.at(model.change as f64 - 0.5);
    canvas
        .rectangle((change, TOP), RIGHT - change, BOTTOM - TOP)
        .fill(GREY)
        .with("opacity", "0.08");
    canvas.line((change, TOP), (change, BOTTOM)).stroke(GREY, 1.0);
    for (lines, dash) in [(&model.fitted, "none"), (&model.counterfactual, "5 4")] {
        for (cells, (colour, _)) in lines.iter().zip(STYLES) {
            let points = published_points(cells, published);
            let (before, after) =
                points.split_at(points.partition_point(|(period, _)| *period < model.change));
            for run in unbroken(before).chain(unbroken(after)) {
                let run =
                    run.iter().map(|(period, [rate, ..])| (x.at(*period as f64), y.at(*rate)));
                canvas
                    .polyline(&Vec::from_iter(run))
                    .stroke(colour, 1.8)
                    .with("stroke-dasharray", dash);
            }
        }
    }
}

fn unbroken(line: &[PeriodPoint]) -> impl Iterator<Item = &[PeriodPoint]> {
    line.chunk_by(|one, next| one.0 + 1 == next.0)
}

/// Gives where it ends.
fn draw_line_key(chart: &Lines, top: f64, canvas: &mut Canvas) -> f64 {
    let labels = Vec::from_iter(chart.series.iter().take(STYLES.len()).map(|(label, _)| label));
    draw_key(&labels, [LEFT, RIGHT], top, canvas, |position, [from, to], canvas| {
        let (colour, dash) = STYLES[position];
        let dash = if chart.interruption.is_some() { "none" } else { dash };
        canvas.line(from, to).stroke(colour, 1.8).with("stroke-dasharray", dash);
    })
}

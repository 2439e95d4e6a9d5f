//! Information components as reports accumulate, in panels that share their axes. A quarter
//! without a published one leaves a gap.

use super::canvas::*;
use crate::base::decimal::show;
use crate::results::{CellId, Published, TrendPanels};

const PLOT: f64 = 130.0;
const TITLE: f64 = 26.0;
const PANEL: f64 = TITLE + PLOT + 32.0;
const AXIS_TITLE: f64 = 24.0;
const MARGIN: f64 = 34.0;
/// The bound of a pair that no one has yet lies far below, and would flatten the lines.
const LOWEST: f64 = -3.0;

/// A quarter's position, with the estimate and its bounds.
type QuarterPoint = (usize, [f64; 3]);

fn published_points(cells: &[[CellId; 3]], published: &Published) -> Vec<QuarterPoint> {
    Vec::from_iter(cells.iter().enumerate().filter_map(|(quarter, cells)| {
        let [estimate, lower, upper] = cells.map(|cell| published.cell(cell).number());
        Some((quarter, [estimate?, lower?, upper?]))
    }))
}

pub(super) fn draw(chart: &TrendPanels, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let lines =
        Vec::from_iter(chart.panels.iter().map(|(_, cells)| published_points(cells, published)));
    let values = lines.iter().flatten().flat_map(|(_, values)| *values);
    let range =
        [values.clone().reduce(f64::min)?.clamp(LOWEST, -0.5), values.fold(1.0, f64::max) + 0.2];
    let columns = lines.len().min(2);
    let width = (WIDTH - AXIS_TITLE) / columns as f64;
    for (at, ((title, _), line)) in chart.panels.iter().zip(&lines).enumerate() {
        let left = AXIS_TITLE + width * (at % columns) as f64 + MARGIN;
        let top = PANEL * (at / columns) as f64 + TITLE;
        let right = left + width - MARGIN - 22.0;
        canvas
            .text((left, top - 12.0), wrap(title, 0.92 * (right - left), 1).concat())
            .bold()
            .tip(title);
        let x =
            LinearScale { values: [-0.5, chart.periods.len() as f64 - 0.5], ends: [left, right] };
        let y = LinearScale { values: range, ends: [top + PLOT, top] };
        draw_axes(&chart.periods, [x, y], canvas);
        draw_line(line, [x, y], canvas);
    }
    let height = PANEL * lines.len().div_ceil(columns) as f64;
    canvas.upright_text((12.0, height / 2.0), "Information component");
    canvas.height = height as u32;
    Some(())
}

fn draw_axes(periods: &[String], [x, y]: [LinearScale; 2], canvas: &mut Canvas) {
    let [left, right] = x.ends;
    let [bottom, top] = y.ends;
    for tick in round_ticks_between(y.values[0], y.values[1], 5) {
        canvas.line((left, y.at(tick)), (right, y.at(tick))).stroke(RULE, 0.6);
        canvas.text((left - 6.0, y.at(tick)), show(tick).replace('-', "−")).anchor("end");
    }
    canvas
        .line((left, y.at(0.0)), (right, y.at(0.0)))
        .stroke(INK, 1.0)
        .with("stroke-dasharray", "4 3");
    canvas.polyline(&[(left, top), (left, bottom), (right, bottom)]).stroke(INK, 1.0);
    // Over two years, ticks name years and stand at their first quarters.
    let ticks = periods.iter().enumerate().filter_map(|(at, period)| match periods.len() > 8 {
        true => Some((at, period.strip_suffix("-Q1")?)),
        false => Some((at, period.as_str())),
    });
    let mut free_from = f64::MIN;
    for (at, label) in ticks {
        let half = text_width(label) / 2.0;
        if x.at(at as f64) - half >= free_from {
            canvas.tick((x.at(at as f64), bottom), label);
            free_from = x.at(at as f64) + half + 10.0;
        }
    }
}

fn draw_line(line: &[QuarterPoint], [x, y]: [LinearScale; 2], canvas: &mut Canvas) {
    for run in line.chunk_by(|one, next| one.0 + 1 == next.0) {
        let [middle, lower, upper] = [0, 1, 2].map(|which| {
            Vec::from_iter(
                run.iter()
                    .map(|(at, values)| (x.at(*at as f64), y.at(values[which].max(y.values[0])))),
            )
        });
        if let [only] = middle[..] {
            canvas.line(lower[0], upper[0]).stroke(BLUE, 6.0).with("opacity", "0.2");
            canvas.circle(only, 2.6).fill(BLUE);
            continue;
        }
        let outline = Vec::from_iter(upper.into_iter().chain(lower.into_iter().rev()));
        canvas.polygon(&outline).fill(BLUE).with("fill-opacity", "0.15");
        canvas.polyline(&middle).stroke(BLUE, 1.8);
    }
}

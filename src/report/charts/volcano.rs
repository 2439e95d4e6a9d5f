//! A volcano plot: the significance of each row against its reporting odds ratio.

use super::canvas::*;
use super::effect_axis::EffectAxis;
use crate::base::decimal::show;
use crate::results::{Published, Scale, VolcanoPoint};

const TOP: f64 = 16.0;
const BOTTOM: f64 = 376.0;
const LEFT: f64 = 78.0;
const RIGHT: f64 = WIDTH - 30.0;
/// −log₁₀ 0.05.
const THRESHOLD: f64 = 1.301_029_995_663_981;
const MOST_LABELS: usize = 12;
const WIDEST_LABEL: f64 = 220.0;
const TICKS: [f64; 12] = [0.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 300.0, 1e3, 3e3, 1e4, 1e5];

struct PlottedRow<'a> {
    label: &'a str,
    ratio: f64,
    /// −log₁₀ q.
    height: f64,
    is_signal: bool,
}

/// A few rows are often hundreds of times as high as the rest.
fn compressed(height: f64) -> f64 {
    libm::log1p(height / 2.0)
}

pub(super) fn draw(
    points: &[VolcanoPoint],
    published: &Published,
    canvas: &mut Canvas,
) -> Option<()> {
    let mut rows = Vec::from_iter(points.iter().filter_map(|point| {
        let [ratio, lower, _] = point.ratio.map(|cell| published.cell(cell).number());
        let height =
            -published.cell(point.log10_q).number().filter(|log10_q| log10_q.is_finite())?;
        let is_signal = height > THRESHOLD && lower? > 1.0;
        Some(PlottedRow { label: &point.label, ratio: ratio?, height, is_signal })
    }));
    // Their order in the ranking would narrow their rounded numbers.
    rows.sort_by(|one, other| other.height.total_cmp(&one.height).then(one.label.cmp(other.label)));
    let highest = 1.04 * compressed(rows.first()?.height.max(2.0));
    let x = EffectAxis::new(Scale::Ratio, rows.iter().map(|row| row.ratio), LEFT, RIGHT);
    let y = LinearScale { values: [0.0, highest], ends: [BOTTOM, TOP] };
    draw_axes(&x, y, canvas);
    let place = |row: &PlottedRow| (x.clamp(x.position(row.ratio)), y.at(compressed(row.height)));
    for row in rows.iter().rev() {
        let circle = canvas.circle(place(row), 3.2).tip(row.label);
        match row.is_signal {
            true => circle.fill(RED).with("fill-opacity", "0.8"),
            false => circle.fill("none").stroke(GREY, 1.0),
        };
    }
    let signals = rows.iter().filter(|row| row.is_signal).map(|row| (row.label, place(row)));
    draw_labels(&Vec::from_iter(signals), canvas);
    canvas.height = BOTTOM as u32 + 48;
    Some(())
}

fn draw_axes(x: &EffectAxis, y: LinearScale, canvas: &mut Canvas) {
    for tick in TICKS.into_iter().filter(|tick| compressed(*tick) <= y.values[1]) {
        let height = y.at(compressed(tick));
        canvas.line((LEFT, height), (RIGHT, height)).stroke(RULE, 0.6);
        canvas.text((LEFT - 7.0, height), show(tick)).anchor("end");
    }
    x.ticks().into_iter().for_each(|tick| canvas.tick((x.position(tick), BOTTOM), show(tick)));
    let threshold = y.at(compressed(THRESHOLD));
    let no_effect = x.position(1.0);
    for [from, to] in
        [[(LEFT, threshold), (RIGHT, threshold)], [(no_effect, TOP), (no_effect, BOTTOM)]]
    {
        canvas.line(from, to).stroke(INK, 1.0).with("stroke-dasharray", "4 3");
    }
    canvas.polyline(&[(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)]).stroke(INK, 1.0);
    canvas.upright_text((LEFT - 60.0, (TOP + BOTTOM) / 2.0), "−log₁₀ q (compressed scale)");
    canvas
        .text(((LEFT + RIGHT) / 2.0, BOTTOM + 35.0), x.title("Reporting odds ratio"))
        .anchor("middle");
}

/// Names the first points, on whichever side has room.
fn draw_labels(points: &[(&str, Point)], canvas: &mut Canvas) {
    // Each has its left end, its right end and its middle.
    let mut taken = Vec::from_iter(points.iter().map(|(_, (x, y))| [x - 3.0, x + 3.0, *y]));
    for (label, (x, y)) in points.iter().take(MOST_LABELS) {
        let text = wrap(label, WIDEST_LABEL, 1).concat();
        let width = 0.85 * text_width(&text);
        let mut places =
            [x + 7.0, x - 7.0 - width].into_iter().map(|left| [left, left + width, *y]);
        let free = places.find(|[left, right, _]| {
            let is_clear = taken
                .iter()
                .all(|other| other[0] > *right || other[1] < *left || (other[2] - y).abs() > 11.0);
            is_clear && *left > LEFT && *right < WIDTH
        });
        if let Some(place @ [left, ..]) = free {
            canvas.text((left, y - 0.6), text).with("font-size", "11");
            taken.push(place);
        }
    }
}

//! Counts as bars, with those of several series side by side. A cross stands for a masked one.

use super::canvas::*;
use super::key::draw_key;
use crate::results::{Format, GroupedBars, Published};

const TOP: f64 = 22.0;
const BOTTOM: f64 = 262.0;
const LEFT: f64 = 88.0;
const RIGHT: f64 = WIDTH - 24.0;

pub(super) fn draw(chart: &GroupedBars, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let cells = chart.series.iter().flat_map(|(_, counts)| counts);
    let highest =
        cells.filter_map(|cell| published.cell(*cell).number()).reduce(f64::max)?.max(5.0);
    let y = LinearScale { values: [0.0, highest], ends: [BOTTOM, TOP] };
    for tick in round_ticks(highest, 5) {
        canvas.line((LEFT, y.at(tick)), (RIGHT, y.at(tick))).stroke(RULE, 0.6);
        canvas.text((LEFT - 7.0, y.at(tick)), Format::Whole.apply(tick)).anchor("end");
    }
    canvas.upright_text((16.0, (TOP + BOTTOM) / 2.0), &chart.measure);
    let band = (RIGHT - LEFT) / chart.labels.len() as f64;
    let bar = (0.8 * band / chart.series.len() as f64).min(60.0);
    for ((position, (name, counts)), colour) in chart.series.iter().enumerate().zip(PALETTE) {
        let offset = bar * (position as f64 + 0.5 - chart.series.len() as f64 / 2.0);
        for (at, (cell, label)) in counts.iter().zip(&chart.labels).enumerate() {
            let middle = LEFT + band * (at as f64 + 0.5) + offset;
            let shown = published.cell(*cell);
            let Some(count) = shown.number() else {
                canvas.text((middle, BOTTOM - 8.0), "×").anchor("middle").fill(colour);
                continue;
            };
            let top = y.at(count);
            let tip = format!("{name}, {label}: {shown}");
            canvas.rectangle((middle - bar / 2.0, top), bar, BOTTOM - top).fill(colour).tip(tip);
            let figures = shown.to_string().replace("about ", "≈");
            if 0.85 * text_width(&figures) <= band / chart.series.len() as f64 {
                canvas.text((middle, top - 9.0), figures).anchor("middle").with("font-size", "11");
            }
        }
    }
    canvas.line((LEFT, BOTTOM), (RIGHT, BOTTOM)).stroke(INK, 1.0);
    let every = ((widest(&chart.labels) + 8.0) / band).ceil() as usize;
    for (at, label) in chart.labels.iter().enumerate().step_by(every) {
        canvas.tick((LEFT + band * (at as f64 + 0.5), BOTTOM), label);
    }
    canvas.text(((LEFT + RIGHT) / 2.0, BOTTOM + 35.0), &chart.axis).anchor("middle");
    let names = Vec::from_iter(chart.series.iter().map(|(name, _)| name));
    canvas.height =
        draw_key(&names, [LEFT, RIGHT], BOTTOM + 48.0, canvas, |at, [from, to], canvas| {
            canvas.line(from, to).stroke(PALETTE[at % PALETTE.len()], 11.0);
        }) as u32;
    Some(())
}

//! Two histograms of the propensity score, one above the axis and one below.

use super::canvas::*;
use crate::base::decimal::show;
use crate::base::text::thousands;
use crate::results::{Overlap, Published, Shown};

const LEFT: f64 = 84.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 30.0;
const HALF: f64 = 110.0;

pub(super) fn draw(chart: &Overlap, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let middle = TOP + HALF;
    let bottom = TOP + 2.0 * HALF;
    let mut has_masked = false;
    for ((label, cells), (colour, direction)) in
        chart.series.iter().zip([(BLUE, -1.0), (ORANGE, 1.0)])
    {
        // Each has a scale of its own, since one group may be far the larger.
        let counts = cells.iter().filter_map(|cell| published.cell(*cell).number());
        let highest = 1.05 * counts.reduce(f64::max).filter(|highest| *highest > 0.0)?;
        let y = LinearScale { values: [0.0, highest], ends: [middle, middle + direction * HALF] };
        for tick in
            round_ticks(highest, 4).into_iter().filter(|tick| *tick > 0.0 && tick.fract() == 0.0)
        {
            canvas.line((LEFT, y.at(tick)), (RIGHT, y.at(tick))).stroke(RULE, 0.6);
            canvas.text((LEFT - 7.0, y.at(tick)), thousands(tick as u64)).anchor("end");
        }
        let width = (RIGHT - LEFT) / cells.len() as f64;
        for (bin, cell) in cells.iter().enumerate() {
            let left = LEFT + bin as f64 * width;
            match published.cell(*cell) {
                shown if shown.number() > Some(0.0) => {
                    let end = y.at(shown.number().unwrap_or(0.0));
                    canvas
                        .rectangle((left + 0.5, end.min(middle)), width - 1.0, (end - middle).abs())
                        .fill(colour)
                        .with("fill-opacity", "0.8");
                }
                Shown::Masked => {
                    canvas
                        .text((left + width / 2.0, middle + direction * 9.0), "×")
                        .anchor("middle")
                        .fill(colour);
                    has_masked = true;
                }
                _ => {}
            }
        }
        let key = if direction < 0.0 { LEFT } else { LEFT + 270.0 };
        let name = wrap(label, 230.0, 1).concat();
        canvas
            .rectangle((key, TOP / 2.0 - 8.0), 10.0, 10.0)
            .fill(colour)
            .with("fill-opacity", "0.8");
        canvas.text(
            (key + 16.0, TOP / 2.0 - 3.0),
            format!("{name} ({})", if direction < 0.0 { "above" } else { "below" }),
        );
    }
    if has_masked {
        canvas.text((RIGHT, TOP / 2.0 - 3.0), "× masked").anchor("end").fill(GREY);
    }
    canvas.line((LEFT, middle), (RIGHT, middle)).stroke(INK, 1.0);
    canvas.polyline(&[(LEFT, TOP), (LEFT, bottom), (RIGHT, bottom)]).stroke(INK, 1.0);
    for tick in round_ticks(chart.top, 10) {
        canvas.tick((LEFT + tick / chart.top * (RIGHT - LEFT), bottom), show(tick));
    }
    canvas.upright_text((16.0, middle), "Number");
    canvas.text(((LEFT + RIGHT) / 2.0, bottom + 35.0), chart.axis).anchor("middle");
    canvas.height = bottom as u32 + 48;
    Some(())
}

//! The share whose onset has come by each day, on a logarithmic axis, with a Weibull distribution.

use libm::{exp, log, pow};

use super::canvas::*;
use super::curves::STYLES;
use super::key::draw_key;
use crate::results::{OnsetSeries, Published};

const TOP: f64 = 14.0;
const BOTTOM: f64 = 304.0;
const LEFT: f64 = 78.0;
const RIGHT: f64 = WIDTH - 30.0;
const TICKS: [i32; 11] = [0, 1, 3, 7, 14, 30, 90, 180, 360, 720, 1800];
const SEGMENTS: u32 = 80;

/// Day 0 stands where the fit has it, at half a day.
fn ln_time(day: i32) -> f64 {
    log(f64::from(day).max(0.5))
}

pub(super) fn draw(all: &[OnsetSeries], published: &Published, canvas: &mut Canvas) -> Option<()> {
    let points = Vec::from_iter(all.iter().map(|series| {
        let known = series
            .points
            .iter()
            .filter_map(|(day, cell)| Some((*day, published.cell(*cell).number()?)));
        Vec::from_iter(known)
    }));
    // The axis ends at the first tick after the last day by which some onsets were still to come.
    let unfinished =
        points.iter().flatten().map(|(day, percent)| if *percent < 100.0 { *day } else { 0 });
    let unfinished = unfinished.max()?.max(14);
    let last_day = TICKS.into_iter().find(|tick| *tick > unfinished).unwrap_or(unfinished);
    let x = LinearScale { values: [ln_time(0) - 0.15, ln_time(last_day)], ends: [LEFT, RIGHT] };
    let y = LinearScale { values: [0.0, 100.0], ends: [BOTTOM, TOP] };
    for tick in round_ticks(100.0, 5) {
        canvas.line((LEFT, y.at(tick)), (RIGHT, y.at(tick))).stroke(RULE, 0.6);
        canvas.text((LEFT - 7.0, y.at(tick)), tick.to_string()).anchor("end");
    }
    canvas.upright_text((LEFT - 52.0, (TOP + BOTTOM) / 2.0), "With onset by that day, %");
    for ((series, points), (colour, dash)) in all.iter().zip(&points).zip(STYLES) {
        if let [Some(scale), Some(shape)] = series.weibull.map(|cell| published.cell(cell).number())
        {
            let times = LinearScale {
                values: [0.0, SEGMENTS.into()],
                ends: [ln_time(0), ln_time(last_day)],
            };
            let line = (0..=SEGMENTS).map(|step| times.at(step.into())).map(|ln_time| {
                (x.at(ln_time), y.at(100.0 * (1.0 - exp(-pow(exp(ln_time) / scale, shape)))))
            });
            canvas
                .polyline(&Vec::from_iter(line))
                .stroke(colour, 1.8)
                .with("stroke-dasharray", dash);
        }
        for (day, percent) in points.iter().filter(|(day, _)| *day <= last_day) {
            let tip = format!("{}, day {day}: {percent:.1}%", series.label);
            canvas.circle((x.at(ln_time(*day)), y.at(*percent)), 3.0).fill(colour).tip(tip);
        }
    }
    canvas.polyline(&[(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)]).stroke(INK, 1.0);
    for day in TICKS.into_iter().filter(|day| *day <= last_day) {
        canvas.tick((x.at(ln_time(day)), BOTTOM), day.to_string());
    }
    canvas
        .text(((LEFT + RIGHT) / 2.0, BOTTOM + 35.0), "Days to onset (log scale)")
        .anchor("middle");
    let names = Vec::from_iter(all.iter().map(|series| &series.label));
    canvas.height =
        draw_key(&names, [LEFT, RIGHT], BOTTOM + 48.0, canvas, |at, [from, to], canvas| {
            let (colour, dash) = STYLES[at % STYLES.len()];
            canvas.line(from, to).stroke(colour, 1.8).with("stroke-dasharray", dash);
        }) as u32;
    Some(())
}

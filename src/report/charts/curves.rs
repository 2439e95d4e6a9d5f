//! Risks over time as steps with bands, above a table of the numbers at risk.

use super::canvas::*;
use crate::base::decimal::show;
use crate::results::{CellId, Curves, Published};

/// Each series differs in dash as well as colour, for print in black and white.
const STYLES: [(&str, &str); 8] = [
    (BLUE, "none"),
    (ORANGE, "7 3"),
    ("#2e7d5b", "2 2.5"),
    ("#8e3b8e", "9 3 2 3"),
    (GREY, "none"),
    ("#a12622", "4 4"),
    ("#1f8ca3", "12 3"),
    ("#7a6a12", "2 5"),
];
const TOP: f64 = 14.0;
const PLOT_HEIGHT: f64 = 270.0;
const WIDEST_LABEL: f64 = 190.0;
const KEY: f64 = 32.0;

pub(super) fn draw(chart: &Curves, published: &Published, canvas: &mut Canvas) -> Option<()> {
    // A risk without bounds is its own.
    let shown = |cells: [CellId; 3]| {
        let [risk, lower, upper] = cells.map(|cell| published.cell(cell).number());
        Some([risk?, lower.or(risk)?, upper.or(risk)?])
    };
    let curve = |points: &[(i32, [CellId; 3])]| {
        let mut curve =
            Vec::from_iter(points.iter().filter_map(|(day, cells)| Some((*day, shown(*cells)?))));
        // Rounding to different steps must not make a risk fall.
        (1..curve.len()).for_each(|at| curve[at].1[0] = curve[at].1[0].max(curve[at - 1].1[0]));
        curve
    };
    let curves: Vec<_> = chart.series.iter().map(|series| curve(&series.points)).collect();
    let greatest =
        |at: usize| curves.iter().flatten().map(|(_, values)| values[at]).fold(0.0, f64::max);
    // A band that flares at the very end must not flatten the curves.
    let highest = Some(greatest(2).min(1.6 * greatest(0))).filter(|highest| *highest > 0.0)?;
    let highest = (1.04 * highest).min(1.0);

    let labels: Vec<Vec<String>> =
        chart.series.iter().map(|series| wrap(&series.label, WIDEST_LABEL, 3)).collect();
    let left =
        labels.iter().flatten().map(|line| text_width(line)).fold(60.0, f64::max) + KEY + 38.0;
    let (right, bottom) = (WIDTH - 30.0, TOP + PLOT_HEIGHT);
    let x = |day: i32| left + f64::from(day) / f64::from(chart.last_day) * (right - left);
    let y = |risk: f64| bottom - (risk / highest).min(1.0) * PLOT_HEIGHT;
    for tick in round_ticks(100.0 * highest, 7) {
        canvas.line((left, y(tick / 100.0)), (right, y(tick / 100.0))).stroke(RULE, 0.6);
        canvas.text((left - 7.0, y(tick / 100.0)), show(tick)).anchor("end");
    }
    canvas.upright_text((left - 48.0, TOP + PLOT_HEIGHT / 2.0), "Risk, %");
    let steps = |curve: &[(i32, [f64; 3])], at: usize| {
        let mut points = vec![(left, bottom)];
        for (day, values) in curve {
            let (last, next) = (points[points.len() - 1].1, y(values[at]));
            points.extend(chart.is_stepped.then_some((x(*day), last)));
            points.extend((next != last || !chart.is_stepped).then_some((x(*day), next)));
        }
        points
    };
    for (curve, (colour, _)) in curves.iter().zip(STYLES) {
        let outline: Vec<Point> =
            steps(curve, 2).into_iter().chain(steps(curve, 1).into_iter().rev()).collect();
        canvas.polygon(&outline).fill(colour).with("fill-opacity", "0.13");
    }
    for (curve, (colour, dash)) in curves.iter().zip(STYLES) {
        canvas.polyline(&steps(curve, 0)).stroke(colour, 1.8).with("stroke-dasharray", dash);
    }
    canvas.polyline(&[(left, TOP), (left, bottom), (right, bottom)]).stroke(INK, 1.0);
    chart.ticks.iter().for_each(|(day, label)| canvas.tick((x(*day), bottom), label));
    canvas.text(((left + right) / 2.0, bottom + 34.0), &chart.axis).anchor("middle");

    canvas.text((4.0, bottom + 48.0), "Number at risk").bold();
    let mut top = bottom + 58.0;
    for ((series, label), (colour, dash)) in chart.series.iter().zip(&labels).zip(STYLES) {
        let height = label.len() as f64 * LINE_HEIGHT + 4.0;
        let middle = top + height / 2.0;
        canvas
            .line((4.0, middle), (KEY - 2.0, middle))
            .stroke(colour, 1.8)
            .with("stroke-dasharray", dash);
        canvas.lines((KEY + 4.0, middle), label);
        for ((day, _), cell) in chart.ticks.iter().zip(&series.at_risk) {
            let at_risk = published.cell(*cell).to_string();
            canvas.text((x(*day), middle), at_risk.replace("about ", "≈")).anchor("middle");
        }
        top += height;
    }
    canvas.height = top as u32 + 6;
    Some(())
}

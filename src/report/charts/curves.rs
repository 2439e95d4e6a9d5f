//! Risks over time as steps with bands, above a table of the numbers at risk.

use super::canvas::*;
use crate::base::decimal::show;
use crate::results::{CellId, Curves, Published};

/// Each series differs in dash as well as colour, for print in black and white.
pub(super) const STYLES: [(&str, &str); 8] = [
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

/// A day, with the risk and its bounds.
type RiskPoint = (i32, [f64; 3]);

/// The points whose risk is published. A risk stands in for a bound that is not.
fn published_points(points: &[(i32, [CellId; 3])], published: &Published) -> Vec<RiskPoint> {
    let mut curve = Vec::from_iter(points.iter().filter_map(|(day, cells)| {
        let [risk, lower, upper] = cells.map(|cell| published.cell(cell).number());
        Some((*day, [risk?, lower.or(risk)?, upper.or(risk)?]))
    }));
    // Rounding to different steps must not make a risk fall.
    (1..curve.len()).for_each(|at| curve[at].1[0] = curve[at].1[0].max(curve[at - 1].1[0]));
    curve
}

/// The line of the risk, or of one of its bounds.
fn line(curve: &[RiskPoint], at: usize, is_stepped: bool, [x, y]: [LinearScale; 2]) -> Vec<Point> {
    let mut points = vec![(x.ends[0], y.at(0.0))];
    for (day, values) in curve {
        let last = points[points.len() - 1].1;
        let next = y.at(values[at].min(y.values[1]));
        let across = x.at(f64::from(*day));
        points.extend(is_stepped.then_some((across, last)));
        points.extend((next != last || !is_stepped).then_some((across, next)));
    }
    points
}

pub(super) fn draw(chart: &Curves, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let curves = Vec::from_iter(
        chart.series.iter().map(|series| published_points(&series.points, published)),
    );
    let [risk, upper] =
        [0, 2].map(|at| curves.iter().flatten().map(|(_, values)| values[at]).fold(0.0, f64::max));
    // A band that flares at the very end must not flatten the curves.
    let highest = Some(upper.min(1.6 * risk)).filter(|highest| *highest > 0.0)?;
    let highest = (1.04 * highest).min(1.0);

    let labels: Vec<Vec<String>> =
        chart.series.iter().map(|series| wrap(&series.label, WIDEST_LABEL, 3)).collect();
    let left = widest(labels.iter().flatten()).max(60.0) + KEY + 38.0;
    let right = WIDTH - 30.0;
    let bottom = TOP + PLOT_HEIGHT;
    let x = LinearScale {
        values: [chart.first_day, chart.last_day].map(f64::from),
        ends: [left, right],
    };
    let y = LinearScale { values: [0.0, highest], ends: [bottom, TOP] };
    for tick in round_ticks(100.0 * highest, 7) {
        canvas.line((left, y.at(tick / 100.0)), (right, y.at(tick / 100.0))).stroke(RULE, 0.6);
        canvas.text((left - 7.0, y.at(tick / 100.0)), show(tick)).anchor("end");
    }
    canvas.upright_text((left - 48.0, TOP + PLOT_HEIGHT / 2.0), "Risk, %");
    for (curve, (colour, _)) in curves.iter().zip(STYLES) {
        let [lower, upper] = [1, 2].map(|at| line(curve, at, chart.is_stepped, [x, y]));
        let outline = Vec::from_iter(upper.into_iter().chain(lower.into_iter().rev()));
        canvas.polygon(&outline).fill(colour).with("fill-opacity", "0.13");
    }
    for (curve, (colour, dash)) in curves.iter().zip(STYLES) {
        canvas
            .polyline(&line(curve, 0, chart.is_stepped, [x, y]))
            .stroke(colour, 1.8)
            .with("stroke-dasharray", dash);
    }
    canvas.polyline(&[(left, TOP), (left, bottom), (right, bottom)]).stroke(INK, 1.0);
    chart.ticks.iter().for_each(|(day, label)| canvas.tick((x.at(f64::from(*day)), bottom), label));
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
            canvas
                .text((x.at(f64::from(*day)), middle), at_risk.replace("about ", "≈"))
                .anchor("middle");
        }
        top += height;
    }
    canvas.height = top as u32 + 6;
    Some(())
}

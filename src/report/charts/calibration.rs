//! Estimates against their standard errors, with where p is under 0.05 before and after calibration.

use super::canvas::*;
use super::effect_axis::EffectAxis;
use crate::base::decimal::show;
use crate::results::{CalibrationPlot, EstimatePoint, Published, Scale};

const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 34.0;
const BOTTOM: f64 = 354.0;
const Z_95: f64 = 1.959_964;
const SHADE: &str = "#f8e6d4";
/// With more, their labels would cover the plot.
const MOST_LABELS: usize = 6;

/// A label, a ratio and the standard error of its logarithm.
type DrawnEstimate<'a> = (&'a str, f64, f64);

struct CalibrationAxes {
    x: EffectAxis,
    y: LinearScale,
}

impl CalibrationAxes {
    fn place(&self, ratio: f64, error: f64) -> Point {
        (self.x.clamp(self.x.position(ratio)), self.y.at(error))
    }

    /// From the foot of the plot to its top, the ratios on one side at which p is 0.05.
    fn boundary(&self, [mean, sd]: [f64; 2], side: f64) -> Vec<Point> {
        let errors = (0..=120).map(|step| self.y.values[1] * f64::from(step) / 120.0);
        Vec::from_iter(
            errors.map(|error| {
                self.place(libm::exp(mean + side * Z_95 * libm::hypot(sd, error)), error)
            }),
        )
    }
}

fn drawn<'a>(points: &'a [EstimatePoint], published: &Published) -> Vec<DrawnEstimate<'a>> {
    Vec::from_iter(points.iter().filter_map(|EstimatePoint { label, ratio, error }| {
        Some((label.as_str(), published.cell(*ratio).number()?, published.cell(*error).number()?))
    }))
}

pub(super) fn draw(
    plot: &CalibrationPlot,
    published: &Published,
    canvas: &mut Canvas,
) -> Option<()> {
    let controls = Some(drawn(&plot.controls, published)).filter(|all| !all.is_empty())?;
    let outcomes = drawn(&plot.outcomes, published);
    let all = controls.iter().chain(&outcomes);
    let top = 1.15 * all.clone().map(|point| point.2).fold(0.01, f64::max);
    let ratios = all.flat_map(|point| [point.1 * 1.2, point.1 / 1.2]).chain([0.5, 2.0]);
    let axes = CalibrationAxes {
        x: EffectAxis::new(Scale::Ratio, ratios, LEFT, RIGHT),
        y: LinearScale { values: [0.0, top], ends: [BOTTOM, TOP] },
    };
    let [mean, sd] = plot.null.map(|cell| published.cell(cell).number());
    for (side, edge) in [(-1.0, LEFT), (1.0, RIGHT)] {
        if let Some((mean, sd)) = mean.zip(sd) {
            let mut area = axes.boundary([mean, sd], side);
            area.extend([(edge, TOP), (edge, BOTTOM)]);
            canvas.polygon(&area).fill(SHADE);
        }
    }
    draw_axes(&axes, &plot.axis, canvas);
    for side in [-1.0, 1.0] {
        let mut line = axes.boundary([0.0, 0.0], side);
        line.retain(|(x, _)| LEFT < *x && *x < RIGHT);
        canvas.polyline(&line).stroke(GREY, 1.2).with("stroke-dasharray", "6 4");
    }
    canvas.circle((LEFT + 6.0, 14.0), 4.0).fill(BLUE);
    canvas.text((LEFT + 16.0, 14.0), "Negative control");
    for (label, ratio, error) in &controls {
        let mark = canvas.circle(axes.place(*ratio, *error), 4.0);
        mark.fill(BLUE).with("fill-opacity", "0.65").tip(*label);
    }
    draw_outcomes(&outcomes, &axes, canvas);
    canvas.height = BOTTOM as u32 + 48;
    Some(())
}

fn draw_axes(axes: &CalibrationAxes, measure: &str, canvas: &mut Canvas) {
    for tick in round_ticks_between(0.0, axes.y.values[1], 6) {
        let y = axes.y.at(tick);
        canvas.line((LEFT, y), (RIGHT, y)).stroke(RULE, 0.6);
        canvas.text((LEFT - 7.0, y), show(tick)).anchor("end");
    }
    for tick in axes.x.ticks() {
        canvas.tick((axes.x.position(tick), BOTTOM), show(tick));
    }
    canvas.line(axes.place(1.0, 0.0), axes.place(1.0, axes.y.values[1])).stroke(INK, 1.0);
    canvas.polyline(&[(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)]).stroke(INK, 1.0);
    canvas.upright_text((16.0, (TOP + BOTTOM) / 2.0), "Standard error of the log ratio");
    canvas.text(((LEFT + RIGHT) / 2.0, BOTTOM + 35.0), axes.x.title(measure)).anchor("middle");
}

fn draw_outcomes(outcomes: &[DrawnEstimate], axes: &CalibrationAxes, canvas: &mut Canvas) {
    let legend = match outcomes {
        [] => return,
        [(only, ..)] => only,
        _ => "Outcome",
    };
    diamond((LEFT + 156.0, 14.0), canvas);
    canvas.text((LEFT + 168.0, 14.0), wrap(legend, RIGHT - LEFT - 168.0, 1).concat());
    for (label, ratio, error) in outcomes {
        let (x, y) = axes.place(*ratio, *error);
        diamond((x, y), canvas).tip(*label);
        if (2..=MOST_LABELS).contains(&outcomes.len()) {
            let label = wrap(label, 150.0, 1).concat();
            let left = (x + 10.0).min(RIGHT - text_width(&label));
            canvas.text((left, y - 9.0), label).with("font-size", "11");
        }
    }
}

fn diamond((x, y): Point, canvas: &mut Canvas) -> &mut SvgElement {
    let corners = [(x - 7.0, y), (x, y - 7.0), (x + 7.0, y), (x, y + 7.0)];
    canvas.polygon(&corners).fill(ORANGE).stroke(INK, 1.0)
}

//! A funnel plot: each group's share against its size, within the limits that chance allows.

use super::canvas::*;
use crate::base::decimal::show;
use crate::base::text::thousands;
use crate::results::{Funnel, Published};

const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 96.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = 334.0;
/// Each limit's distance in standard errors, its label and its dashes.
const LIMITS: [(f64, &str, &str); 2] = [(1.959_964, "95%", "2 3"), (3.090_232, "99.8%", "7 4")];

/// A group's label, size and percentage.
type FunnelPoint<'a> = (&'a String, f64, f64);

struct FunnelAxes {
    /// The percentage that groups are compared with.
    centre: f64,
    x: LinearScale,
    y: LinearScale,
}

impl FunnelAxes {
    fn place(&self, size: f64, percent: f64) -> Point {
        (self.x.at(size), self.y.at(percent))
    }

    fn z_score(&self, (_, size, percent): &FunnelPoint) -> f64 {
        (percent - self.centre).abs() / standard_error(self.centre, *size)
    }
}

fn standard_error(percent: f64, size: f64) -> f64 {
    (percent * (100.0 - percent) / size).sqrt()
}

pub(super) fn draw(chart: &Funnel, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let centre = chart.target.or(published.cell(chart.overall).number())?;
    let points: Vec<FunnelPoint> =
        Vec::from_iter(chart.points.iter().filter_map(|(label, cells)| {
            let [size, percent] = cells.map(|cell| published.cell(cell).number());
            Some((label, size.filter(|size| *size > 0.0)?, percent?))
        }));
    let largest = 1.06 * points.iter().map(|point| point.1).reduce(f64::max)?;
    let reach = 3.6 * standard_error(centre, largest / 2.0);
    let span = points.iter().fold((centre - reach, centre + reach), |(low, high), point| {
        (low.min(point.2), high.max(point.2))
    });
    let margin = (0.08 * (span.1 - span.0)).max(0.5);
    let low = (span.0 - margin).max(0.0);
    let high = (span.1 + margin).min(100.0);
    let axes = FunnelAxes {
        centre,
        x: LinearScale { values: [0.0, largest], ends: [LEFT, RIGHT] },
        y: LinearScale { values: [low, high], ends: [BOTTOM, TOP] },
    };

    for tick in round_ticks_between(low, high, 8) {
        canvas.line(axes.place(0.0, tick), axes.place(largest, tick)).stroke(RULE, 0.6);
        canvas.text((LEFT - 7.0, axes.place(0.0, tick).1), show(tick)).anchor("end");
    }
    for tick in round_ticks(largest, 8).into_iter().filter(|tick| tick.fract() == 0.0) {
        canvas.tick((axes.place(tick, low).0, BOTTOM), thousands(tick as u64));
    }
    for ((distance, label, dashes), side) in
        LIMITS.into_iter().flat_map(|limit| [(limit, -1.0), (limit, 1.0)])
    {
        let sizes = (1..=200).map(|step| largest * f64::from(step * step) / 40_000.0);
        let curve = sizes
            .map(|size| (size, centre + side * distance * standard_error(centre, size)))
            .filter(|(_, percent)| (low..=high).contains(percent));
        let curve: Vec<Point> = curve.map(|(size, percent)| axes.place(size, percent)).collect();
        canvas.polyline(&curve).stroke(GREY, 1.0).with("stroke-dasharray", dashes);
        if let Some((x, y)) = curve.last().filter(|_| side > 0.0) {
            canvas.text((x + 6.0, *y), label).fill(GREY).with("font-size", "11");
        }
    }
    canvas.line(axes.place(0.0, centre), axes.place(largest, centre)).stroke(INK, 1.2);
    canvas.text(
        (RIGHT + 6.0, axes.place(0.0, centre).1),
        if chart.target.is_some() {
            format!("Target {}%", show(centre))
        } else {
            "Overall".to_owned()
        },
    );
    canvas.polyline(&[(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)]).stroke(INK, 1.0);
    canvas.upright_text((16.0, (TOP + BOTTOM) / 2.0), "Percent");
    canvas.text(((LEFT + RIGHT) / 2.0, BOTTOM + 35.0), chart.axis).anchor("middle");
    draw_points(&points, &axes, canvas);
    canvas.height = BOTTOM as u32 + 48;
    Some(())
}

/// Groups beyond the outer limits are named first, and others where there is room.
fn draw_points(points: &[FunnelPoint], axes: &FunnelAxes, canvas: &mut Canvas) {
    let mut ranked = points.to_vec();
    ranked.sort_by(|one, other| axes.z_score(other).total_cmp(&axes.z_score(one)));
    let mut taken: Vec<(Point, f64)> = points
        .iter()
        .map(|point| axes.place(point.1, point.2))
        .map(|(x, y)| ((x - 4.0, y), 8.0))
        .collect();
    for point in &ranked {
        let (x, y) = axes.place(point.1, point.2);
        let is_outside = axes.z_score(point) > LIMITS[1].0;
        canvas
            .circle((x, y), 4.0)
            .fill(if is_outside { ORANGE } else { "#ffffff" })
            .stroke(if is_outside { ORANGE } else { BLUE }, 1.4);
        let label = wrap(point.0, 150.0, 1).concat();
        let width = 0.87 * text_width(&label);
        let free = [x + 7.0, x - 7.0 - width].into_iter().find(|left| {
            *left > LEFT
                && left + width < RIGHT
                && taken.iter().all(|((other, at), length)| {
                    (at - y).abs() > 11.0 || left + width < *other || *left > other + length
                })
        });
        if let Some(left) = free.filter(|_| is_outside || points.len() <= 20) {
            canvas.text((left, y), label).with("font-size", "11");
            taken.push(((left, y), width));
        }
    }
}

//! A ROC curve on a square.

use super::canvas::*;
use crate::base::decimal::show;
use crate::results::{CellId, Published, Roc};

const SIDE: f64 = 280.0;
const LEFT: f64 = (WIDTH - SIDE) / 2.0;
const TOP: f64 = 12.0;

pub(super) fn draw(chart: &Roc, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let (right, bottom) = (LEFT + SIDE, TOP + SIDE);
    let place = |cells: &[CellId; 2]| {
        let [recall, specificity] = cells.map(|cell| published.cell(cell).number());
        Some((right - specificity? * SIDE, bottom - recall? * SIDE))
    };
    let mut points: Vec<Point> =
        chart.points.iter().chain([&chart.marked]).filter_map(place).collect();
    points.first()?;
    points.extend([(LEFT, bottom), (right, TOP)]);
    points.sort_by(|one, other| one.0.total_cmp(&other.0).then(other.1.total_cmp(&one.1)));
    for tick in round_ticks(1.0, 5) {
        let (x, y) = (LEFT + tick * SIDE, bottom - tick * SIDE);
        canvas.line((LEFT, y), (right, y)).stroke(RULE, 0.6);
        canvas.line((x, TOP), (x, bottom)).stroke(RULE, 0.6);
        canvas.tick((x, bottom), show(tick));
        canvas.text((LEFT - 7.0, y), show(tick)).anchor("end");
    }
    canvas.line((LEFT, bottom), (right, TOP)).stroke(GREY, 1.0).with("stroke-dasharray", "4 3");
    canvas.polyline(&[(LEFT, TOP), (LEFT, bottom), (right, bottom)]).stroke(INK, 1.0);
    canvas.polyline(&points).stroke(BLUE, 2.0);
    if let Some(point) = place(&chart.marked) {
        canvas.circle(point, 4.0).fill(ORANGE);
    }
    canvas
        .text((right - 8.0, bottom - 14.0), format!("AUC {}", published.cell(chart.area)))
        .anchor("end")
        .bold();
    canvas.upright_text((LEFT - 46.0, TOP + SIDE / 2.0), "Recall");
    canvas.text((LEFT + SIDE / 2.0, bottom + 35.0), "1 − specificity").anchor("middle");
    canvas.height = bottom as u32 + 48;
    Some(())
}

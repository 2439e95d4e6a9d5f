//! The absolute standardised differences of many terms, after balancing against before.

use super::balance::BALANCED;
use super::canvas::*;
use crate::base::decimal::show;
use crate::results::{BalancePoint, Published};

const SIDE: f64 = 360.0;
const LEFT: f64 = (WIDTH - SIDE) / 2.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = TOP + SIDE;

pub(super) fn draw(
    points: &[BalancePoint],
    published: &Published,
    canvas: &mut Canvas,
) -> Option<()> {
    let points = Vec::from_iter(points.iter().filter_map(|point| {
        let [before, after] = point.smds.map(|cell| published.cell(cell).number());
        Some((before?, after?, point.terms))
    }));
    let highest = points.iter().map(|(before, after, _)| before.max(*after)).reduce(f64::max)?;
    let highest = 1.06 * highest.max(1.5 * BALANCED);
    let x = LinearScale { values: [0.0, highest], ends: [LEFT, LEFT + SIDE] };
    let y = LinearScale { values: [0.0, highest], ends: [BOTTOM, TOP] };
    for tick in round_ticks(highest, 6) {
        canvas.line((LEFT, y.at(tick)), (LEFT + SIDE, y.at(tick))).stroke(RULE, 0.6);
        canvas.text((LEFT - 7.0, y.at(tick)), show(tick)).anchor("end");
        canvas.tick((x.at(tick), BOTTOM), show(tick));
    }
    canvas.line((LEFT, BOTTOM), (LEFT + SIDE, TOP)).stroke(GREY, 0.8);
    canvas.text((LEFT + SIDE + 6.0, TOP), "No change").fill(GREY);
    let limit = y.at(BALANCED);
    canvas
        .line((LEFT, limit), (LEFT + SIDE, limit))
        .stroke(INK, 1.0)
        .with("stroke-dasharray", "4 3");
    canvas.text((LEFT + SIDE + 6.0, limit), "Balanced below").fill(GREY);
    for (before, after, terms) in points {
        // As dark as that many faint dots on top of one another.
        let opacity = 1.0 - libm::pow(0.65, terms as f64);
        canvas
            .circle((x.at(before), y.at(after)), 2.6)
            .fill(BLUE)
            .with("fill-opacity", &format!("{opacity:.2}"));
    }
    canvas.polyline(&[(LEFT, TOP), (LEFT, BOTTOM), (LEFT + SIDE, BOTTOM)]).stroke(INK, 1.0);
    canvas.upright_text((LEFT - 52.0, TOP + SIDE / 2.0), "Standardised difference after");
    canvas
        .text((LEFT + SIDE / 2.0, BOTTOM + 35.0), "Standardised difference before")
        .anchor("middle");
    canvas.height = BOTTOM as u32 + 48;
    Some(())
}

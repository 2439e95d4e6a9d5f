//! ROC curves, or curves of PPV against sensitivity, on a square.

use super::canvas::*;
use crate::base::decimal::show;
use crate::results::{CellId, Published, Roc};

const SIDE: f64 = 280.0;
const TOP: f64 = 12.0;
const LEFT: f64 = 110.0;
const COLOURS: [&str; 5] = [BLUE, ORANGE, INK, RED, GREY];
const DASHES: [&str; 3] = ["none", "7 3", "2 3"];

fn place(cells: &[CellId; 2], is_roc: bool, published: &Published) -> Option<Point> {
    let [sensitivity, other] = cells.map(|cell| published.cell(cell).number());
    let (x, y) = if is_roc { (1.0 - other?, sensitivity?) } else { (sensitivity?, other?) };
    Some((LEFT + x * SIDE, TOP + SIDE - y * SIDE))
}

pub(super) fn draw(chart: &Roc, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let right = LEFT + SIDE;
    let bottom = TOP + SIDE;
    let is_roc = chart.ppv_target.is_none();
    let mut cells = chart.curves.iter().flat_map(|curve| &curve.points);
    cells.find_map(|cells| place(cells, is_roc, published))?;
    for tick in round_ticks(1.0, 5) {
        let x = LEFT + tick * SIDE;
        let y = bottom - tick * SIDE;
        canvas.line((LEFT, y), (right, y)).stroke(RULE, 0.6);
        canvas.line((x, TOP), (x, bottom)).stroke(RULE, 0.6);
        canvas.tick((x, bottom), show(tick));
        canvas.text((LEFT - 7.0, y), show(tick)).anchor("end");
    }
    let heights = chart.ppv_target.map_or([bottom, TOP], |target| [bottom - target * SIDE; 2]);
    canvas
        .line((LEFT, heights[0]), (right, heights[1]))
        .stroke(GREY, 1.0)
        .with("stroke-dasharray", "4 3");
    canvas.polyline(&[(LEFT, TOP), (LEFT, bottom), (right, bottom)]).stroke(INK, 1.0);
    let mut y = TOP + 10.0;
    for (at, curve) in chart.curves.iter().enumerate() {
        let colour = COLOURS[at % COLOURS.len()];
        let dashes = DASHES[at % DASHES.len()];
        let mut points = Vec::from_iter(
            curve
                .points
                .iter()
                .chain(&curve.marked)
                .filter_map(|cells| place(cells, is_roc, published)),
        );
        let mut lines = wrap(&curve.label, WIDTH - right - 60.0, 2);
        lines.extend(curve.area.map(|area| format!("AUC {}", published.cell(area))));
        if points.is_empty() {
            lines.push("The curve is masked".to_owned());
        } else {
            points.extend([(LEFT, bottom), (right, TOP)].into_iter().filter(|_| is_roc));
            points.sort_by(|one, other| {
                one.0.total_cmp(&other.0).then(if is_roc {
                    other.1.total_cmp(&one.1)
                } else {
                    one.1.total_cmp(&other.1)
                })
            });
            canvas.polyline(&points).stroke(colour, 2.0).with("stroke-dasharray", dashes);
            canvas
                .line((right + 20.0, y), (right + 46.0, y))
                .stroke(colour, 2.0)
                .with("stroke-dasharray", dashes);
        }
        if let Some(point) = curve.marked.as_ref().and_then(|cells| place(cells, is_roc, published))
        {
            canvas.circle(point, 4.5).fill(colour);
        }
        for line in lines {
            canvas.text((right + 54.0, y), line);
            y += 16.0;
        }
        y += 8.0;
    }
    let (across, up) =
        if is_roc { ("1 − specificity", "Sensitivity (recall)") } else { ("Sensitivity", "PPV") };
    canvas.upright_text((LEFT - 46.0, TOP + SIDE / 2.0), up);
    canvas.text((LEFT + SIDE / 2.0, bottom + 35.0), across).anchor("middle");
    canvas.height = (bottom + 48.0).max(y) as u32;
    Some(())
}

//! A decision tree with a row for each branch, so that it stays readable however wide it grows.

use super::canvas::*;
use crate::results::{Branch, Published};

const HEADER: f64 = 26.0;
const BAR_LEFT: f64 = 590.0;
const BAR_WIDTH: f64 = 112.0;
const COUNTS_RIGHT: f64 = 578.0;
const LABELS_RIGHT: f64 = 460.0;

pub(super) fn draw(branches: &[Branch], published: &Published, canvas: &mut Canvas) {
    let deepest = branches.iter().map(|branch| branch.depth).max().unwrap_or(0).max(1);
    let indent = (240.0 / deepest as f64).min(26.0);
    let percents = branches.iter().map(|branch| published.cell(branch.cells[2]).number());
    let highest = percents.clone().flatten().fold(1e-9, f64::max);
    canvas.text((COUNTS_RIGHT, HEADER / 2.0), "Cases / n").anchor("end").bold();
    canvas.text((WIDTH - 6.0, HEADER / 2.0), "Cases, %").anchor("end").bold();
    let mut top = HEADER;
    // The point of each branch above the one at hand.
    let mut above: Vec<Point> = Vec::new();
    let mut points = Vec::new();
    let mut links = Vec::new();
    for (branch, percent) in branches.iter().zip(percents) {
        let x = 12.0 + branch.depth as f64 * indent;
        let label = wrap(&branch.label, LABELS_RIGHT - x - 12.0, 4);
        let height = label.len() as f64 * LINE_HEIGHT + 9.0;
        let y = top + height / 2.0;
        if branch.is_leaf {
            canvas
                .rectangle((x - 8.0, top + 1.5), WIDTH - x + 8.0, height - 3.0)
                .with("rx", "3")
                .fill(PALE);
        }
        above.truncate(branch.depth);
        links.extend(above.last().map(|parent| [*parent, (parent.0, y), (x, y)]));
        above.push((x, y));
        points.push(((x, y), branch.is_leaf));
        canvas.lines((x + 11.0, y), &label);
        let [size, cases, risk] = branch.cells.map(|cell| published.cell(cell).to_string());
        canvas.text((COUNTS_RIGHT, y), format!("{cases} / {size}")).anchor("end");
        if let Some(percent) = percent {
            canvas
                .rectangle((BAR_LEFT, y - 5.0), BAR_WIDTH * percent / highest, 10.0)
                .fill(if branch.is_leaf { BLUE } else { RULE });
        }
        canvas.text((WIDTH - 6.0, y), risk).anchor("end");
        top += height;
    }
    for link in links {
        canvas.polyline(&link).stroke(GREY, 1.2);
    }
    for (point, is_leaf) in points {
        canvas
            .circle(point, 4.0)
            .fill(if is_leaf { BLUE } else { "#ffffff" })
            .stroke(if is_leaf { BLUE } else { GREY }, 1.2);
    }
    canvas.height = top as u32 + 4;
}

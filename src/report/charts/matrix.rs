//! Every edge of a graph with its count, as a shaded table.

use super::canvas::*;
use crate::results::{Network, Published, Shown};

const LABEL_WIDTH: f64 = 200.0;
const ROW: f64 = 32.0;
const HEADER: f64 = 44.0;

fn middle((left, top): Point, width: f64) -> Point {
    (left + width / 2.0, top + ROW / 2.0)
}

pub(super) fn draw(network: &Network, published: &Published, canvas: &mut Canvas) {
    let count = network.nodes.len();
    let label_width = width_to_fit(network.nodes.iter().map(|(name, _)| name), LABEL_WIDTH, 2);
    canvas.width += label_width - LABEL_WIDTH;
    let left = label_width + 28.0;
    let width = ((canvas.width - left) / count as f64).min(56.0);
    let corner = |from: usize, to: usize| (left + width * to as f64, HEADER + ROW * from as f64);
    canvas.text((24.0, HEADER - 12.0), "First").bold();
    canvas
        .text((left + width * count as f64 / 2.0, 11.0), "Later, by the number of its row")
        .anchor("middle")
        .bold();
    for (node, (label, _)) in network.nodes.iter().enumerate() {
        let (x, y) = middle(corner(node, node), width);
        canvas.text((x, HEADER - 12.0), (node + 1).to_string()).anchor("middle").fill(GREY);
        canvas.text((17.0, y), (node + 1).to_string()).anchor("end").fill(GREY);
        canvas.lines((24.0, y), &wrap(label, label_width, 2));
        canvas.line((0.0, y + ROW / 2.0), corner(node + 1, count)).stroke(RULE, 0.6);
    }
    let heaviest =
        network.edges.iter().filter_map(|edge| published.cell(edge.2).number()).fold(1.0, f64::max);
    for (from, to, weight) in &network.edges {
        let cell = published.cell(*weight);
        let shade = 0.9 * cell.number().unwrap_or(0.0) / heaviest;
        canvas
            .rectangle(corner(*from, *to), width - 1.0, ROW - 1.0)
            .fill(BLUE)
            .with("opacity", &format!("{shade:.2}"));
        let text = if *cell == Shown::Masked { "×".to_owned() } else { cell.to_string() };
        // "about" goes above its number.
        let lines = Vec::from_iter(text.split(' ').map(str::to_owned));
        let size = (FONT_SIZE * (width - 3.0) / widest(&lines)).min(11.0).floor();
        let colour = if shade > 0.6 { "#ffffff" } else { INK };
        let (x, y) = middle(corner(*from, *to), width);
        for (line, words) in lines.iter().enumerate() {
            canvas
                .text((x, y + 11.0 * (line as f64 - (lines.len() - 1) as f64 / 2.0)), words)
                .anchor("middle")
                .fill(colour)
                .with("font-size", &size.to_string());
        }
    }
    canvas.height = corner(count, 0).1 as u32 + 6;
}

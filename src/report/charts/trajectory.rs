//! Terms from the top down, joined by arcs. Those of the focus nest on one side, so none cross.

use super::canvas::*;
use crate::results::{Format, Network, Published};

const BOX: (f64, f64) = (250.0, 38.0);
const ROW: f64 = 56.0;
const LEFT: f64 = 130.0;

fn middle(node: usize) -> f64 {
    6.0 + BOX.1 / 2.0 + ROW * node as f64
}

pub(super) fn draw(network: &Network, focus: usize, published: &Published, canvas: &mut Canvas) {
    let names = network.nodes.iter().map(|(name, _)| name);
    let box_width = width_to_fit(names, BOX.0 - 18.0, 1) + 18.0;
    canvas.width += box_width - BOX.0;
    for (from, to, flux) in &network.edges {
        let is_of_focus = *from == focus || *to == focus;
        let steps = from.abs_diff(*to) as f64;
        let flux = published.cell(*flux);
        let (x, reach, colour) = if is_of_focus {
            (LEFT + box_width, 14.0 + 46.0 * steps, RED)
        } else {
            (LEFT, -(30.0 + 20.0 * steps).min(105.0), BLUE)
        };
        // An arc meets the focus the nearer its middle the further it has come.
        let offsets = [*from, *to].map(|node| if node == focus { 18.0 - 2.2 * steps } else { 7.0 });
        let start = (x, middle(*from) + offsets[0]);
        let end = (x + 7.0_f64.copysign(reach), middle(*to) - offsets[1]);
        let bends = [(x + 4.0 / 3.0 * reach, start.1), (x + 4.0 / 3.0 * reach, end.1), end];
        let width = 0.9 + 3.0 * flux.number().unwrap_or(0.0).sqrt();
        canvas
            .path(&format!("M{} C{}", coordinates(&[start]), coordinates(&bends)))
            .stroke(colour, width)
            .with("opacity", "0.6");
        canvas.arrowhead(end, (x, end.1), 8.0).fill(colour);
        let words = flux
            .number()
            .map_or(flux.to_string(), |share| format!("{}%", Format::Percent.apply(100.0 * share)));
        canvas.tag((x + reach, start.1.midpoint(end.1)), words).fill(colour).bold();
    }
    for (node, (label, people)) in network.nodes.iter().enumerate() {
        let (colour, width) = if node == focus { (RED, 2.0) } else { (GREY, 1.0) };
        canvas
            .rectangle((LEFT, middle(node) - BOX.1 / 2.0), box_width, BOX.1)
            .fill(PALE)
            .stroke(colour, width)
            .with("rx", "4");
        canvas
            .text(
                (LEFT + box_width / 2.0, middle(node) - 7.0),
                wrap(label, box_width - 18.0, 1).concat(),
            )
            .anchor("middle")
            .tip(label);
        canvas
            .text(
                (LEFT + box_width / 2.0, middle(node) + 8.0),
                format!("n = {}", published.cell(*people)),
            )
            .anchor("middle")
            .fill(GREY)
            .with("font-size", "11");
    }
    canvas.height = (middle(network.nodes.len() - 1) + BOX.1 / 2.0) as u32 + 6;
}

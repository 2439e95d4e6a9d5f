//! A directed graph on a circle. Unlike a force layout, that needs no seed and no luck to keep
//! labels apart.

use std::f64::consts::TAU;

use super::canvas::*;
use crate::results::{Format, Network, Published};

const LABEL_WIDTH: f64 = 138.0;
const THICKEST: f64 = 7.0;

pub(super) fn draw(network: &Network, published: &Published, canvas: &mut Canvas) {
    let count = network.nodes.len();
    // A taller ring gives the labels at its sides room for their two lines.
    let across = (90.0 + 14.0 * count as f64).min(212.0);
    let down = if count > 14 { 14.5 * count as f64 } else { across };
    let centre = (WIDTH / 2.0, down + 66.0);
    let outward = |node: usize| {
        let angle = TAU * (node as f64 + 0.5) / count as f64;
        (libm::sin(angle), -libm::cos(angle))
    };
    // Nodes are spread evenly in height on each side, so that labels cannot collide near the poles.
    let place = |node: usize| {
        let (x, y) = outward(node);
        let even = libm::asin(y) / (TAU / 4.0);
        let y = if count > 14 { 0.45 * y + 0.55 * even } else { y };
        (centre.0 + across * (1.0 - y * y).sqrt().copysign(x), centre.1 + down * y)
    };
    let sizes: Vec<f64> = network
        .nodes
        .iter()
        .map(|(_, size)| published.cell(*size).number().unwrap_or(0.0))
        .collect();
    let largest = sizes.iter().copied().fold(1.0, f64::max);
    let radius = |node: usize| {
        (if count > 14 { 14.0 } else { 19.0 } * (sizes[node] / largest).sqrt()).max(4.0)
    };

    let weighed = network
        .edges
        .iter()
        .filter_map(|(from, to, weight)| Some((published.cell(*weight).number()?, *from, *to)));
    let mut edges: Vec<(f64, usize, usize)> = weighed.collect();
    edges.sort_by(|one, other| one.0.total_cmp(&other.0));
    let heaviest = edges.last().map_or(1.0, |(weight, ..)| weight.max(1.0));
    // Where all edges weigh about the same, the heaviest need not shout.
    let thickest = if edges.first().is_some_and(|(lightest, ..)| 2.0 * lightest > heaviest) {
        1.4
    } else {
        THICKEST
    };
    let thickness = |weight: f64| (thickest * weight / heaviest).max(0.6);
    for (weight, from, to) in &edges {
        let (start, end) = (place(*from), place(*to));
        // Each edge bows to its own left, which keeps the two directions of a pair apart.
        let bend = (
            (start.0 + end.0) / 2.0 + 0.12 * (end.1 - start.1),
            (start.1 + end.1) / 2.0 - 0.12 * (end.0 - start.0),
        );
        let (tip, head) = (towards(end, bend, radius(*to) + 3.0), 7.0 + 1.5 * thickness(*weight));
        let curve = format!(
            "M{} Q{}",
            coordinates(&[towards(start, bend, radius(*from))]),
            coordinates(&[bend, towards(tip, bend, head - 0.5)])
        );
        let (colour, opacity) = (
            if from < to { BLUE } else { ORANGE },
            format!("{:.2}", 0.3 + 0.5 * thickness(*weight) / THICKEST),
        );
        canvas.path(&curve).stroke(colour, thickness(*weight)).with("opacity", &opacity);
        canvas.arrowhead(bend, tip, head).fill(colour).with("opacity", &opacity);
    }
    for (node, (label, size)) in network.nodes.iter().enumerate() {
        canvas.circle(place(node), radius(node)).fill("#ffffff").stroke(INK, 1.4);
        let mut lines = wrap(label, LABEL_WIDTH, if count > 14 { 2 } else { 3 });
        lines.push(format!("n = {}", published.cell(*size)));
        let ((x, y), (dx, dy), reach) = (place(node), outward(node), radius(node) + 7.0);
        let half = lines.len() as f64 * 14.0 / 2.0;
        let is_at_pole = dx.abs() < 0.05;
        let left = if is_at_pole { x } else { x + reach * dx.signum() * dx.abs().max(0.6) };
        let top = y + dy * dy * dy * (reach + if is_at_pole { half } else { half / 2.0 }) - half;
        for (line, text) in lines.iter().enumerate() {
            let shape = canvas.text((left, top + 14.0 * (line as f64 + 0.5)), text);
            shape.anchor(if is_at_pole {
                "middle"
            } else if dx < 0.0 {
                "end"
            } else {
                "start"
            });
            if line + 1 == lines.len() {
                shape.fill(GREY).with("font-size", "11");
            }
        }
    }
    let bottom = centre.1 + down + 74.0;
    if !edges.is_empty() {
        legend(bottom, Format::Whole.apply(heaviest), thickest, canvas);
    }
    canvas.height = bottom as u32 + 14;
}

fn legend(y: f64, heaviest: String, thickest: f64, canvas: &mut Canvas) {
    let entries = [
        (BLUE, 2.0, "Follows the usual order".to_owned()),
        (ORANGE, 2.0, "Goes against it".to_owned()),
        (GREY, thickest, format!("n = {heaviest}")),
    ];
    let width = |text: &String| text_width(text) + 66.0;
    let mut x = (WIDTH + 30.0 - entries.iter().map(|(.., text)| width(text)).sum::<f64>()) / 2.0;
    for (colour, thickness, text) in entries {
        canvas.line((x, y), (x + 28.0, y)).stroke(colour, thickness);
        canvas.text((x + 36.0, y), &text);
        x += width(&text);
    }
}

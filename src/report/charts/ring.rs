//! An undirected graph around a circle, with the nodes of each cluster side by side.

use std::f64::consts::TAU;

use super::canvas::*;
use crate::results::{Published, Ring};

const LABEL_WIDTH: f64 = 158.0;
/// Up to this many nodes, labels lie flat. Up to the next they point outwards, and past it only
/// clusters have one.
const MOST_FLAT: usize = 16;
const MOST_LABELLED: usize = 100;

pub(super) fn draw(ring: &Ring, published: &Published, canvas: &mut Canvas) {
    let count = ring.nodes.len();
    let radius = match count {
        ..=MOST_FLAT => 80.0 + 8.0 * count as f64,
        _ if count <= MOST_LABELLED => 200.0,
        _ => 300.0,
    };
    let margin =
        if (MOST_FLAT + 1..=MOST_LABELLED).contains(&count) { LABEL_WIDTH + 20.0 } else { 50.0 };
    let centre = (WIDTH / 2.0, radius + margin);
    let clusters = Vec::from_iter(ring.nodes.chunk_by(|one, other| one.1 == other.1));
    let gap = if clusters.len() > 1 { (count as f64 / 120.0).max(0.6) } else { 0.0 };
    let turns = count as f64 + gap * clusters.len() as f64;
    let (mut angles, mut middles) = (Vec::new(), Vec::new());
    for (at, own) in clusters.iter().enumerate() {
        let start = angles.len() as f64
            + gap * at as f64
            + if ring.nodes[0].1.is_some() { 0.5 + gap / 2.0 } else { 0.0 };
        angles.extend((0..own.len()).map(|node| TAU * (start + node as f64) / turns));
        middles.extend(own.iter().map(|_| TAU * (start + (own.len() - 1) as f64 / 2.0) / turns));
    }
    let at = |angle: f64, distance: f64| {
        (centre.0 + distance * libm::sin(angle), centre.1 - distance * libm::cos(angle))
    };
    let colour_of =
        |node: usize| ring.nodes[node].1.map(|cluster| PALETTE[cluster % PALETTE.len()]);
    let is_marked = |(one, other, _): &&(usize, usize, _)| {
        ring.marked.is_some_and(|marked| marked == *one || marked == *other)
    };

    let (marked, plain): (Vec<&(_, _, _)>, Vec<_>) = ring.edges.iter().partition(is_marked);
    for edge @ (one, other, support) in plain.into_iter().chain(marked.iter().copied()) {
        let ends = [*one, *other].map(|node| at(angles[node], radius));
        let tip = format!("{} – {}", ring.nodes[*one].0, ring.nodes[*other].0);
        let Some(colour) = colour_of(*one) else {
            let support = support.and_then(|cell| published.cell(cell).number());
            let line = canvas.line(ends[0], ends[1]).stroke(
                if is_marked(&edge) { RED } else { GREY },
                support.map_or(1.4, |own| 0.6 + 1.8 * own),
            );
            line.tip(support.map_or(tip.clone(), |own| format!("{tip}: {own:.2}")));
            support.filter(|own| *own < 0.5).map(|_| line.with("stroke-dasharray", "4 3"));
            continue;
        };
        // Edges bend towards the middles of their clusters, and so run in bundles.
        let is_inside = ring.nodes[*one].1 == ring.nodes[*other].1;
        let bends = [*one, *other].map(|node| {
            at(
                if is_inside { angles[node].midpoint(middles[node]) } else { middles[node] },
                radius * if is_inside { 0.62 } else { 0.35 },
            )
        });
        let opacity = if is_marked(&edge) {
            0.9
        } else {
            (6.0 / (ring.edges.len() as f64).sqrt()).clamp(0.12, 0.6)
        };
        let colour = if is_marked(&edge) {
            RED
        } else if is_inside {
            colour
        } else {
            GREY
        };
        let curve = format!(
            "M{} C{}",
            coordinates(&ends[..1]),
            coordinates(&[bends[0], bends[1], ends[1]])
        );
        canvas.path(&curve).stroke(colour, 1.1).with("opacity", &format!("{opacity:.2}"));
    }

    let size = (TAU * radius / turns * 0.42).clamp(1.3, if count <= MOST_FLAT { 9.0 } else { 6.0 });
    for (node, (label, cluster)) in ring.nodes.iter().enumerate() {
        let (is_focus, is_next) = (
            ring.marked == Some(node),
            marked.iter().any(|(one, other, _)| [*one, *other].contains(&node)),
        );
        let dot = canvas.circle(at(angles[node], radius), size).tip(label);
        match colour_of(node) {
            _ if is_focus => dot.fill(RED).stroke(RED, 2.4),
            Some(colour) => dot.fill(colour),
            None if is_next => dot.fill("#ffffff").stroke(RED, 2.4),
            None => dot.fill("#ffffff").stroke(INK, 1.2),
        };
        let (outside, is_left) =
            (at(angles[node], radius + size + 6.0), libm::sin(angles[node]) < -0.05);
        if count <= MOST_FLAT {
            let (lines, lean) = (wrap(label, LABEL_WIDTH, 2), -libm::cos(angles[node]));
            let anchor = if libm::sin(angles[node]).abs() < 0.05 {
                "middle"
            } else if is_left {
                "end"
            } else {
                "start"
            };
            for (line, text) in lines.iter().enumerate() {
                let offset =
                    line as f64 + 0.5 + (lean * lean * lean - 1.0) * lines.len() as f64 / 2.0;
                canvas
                    .text((outside.0, outside.1 + 14.0 * offset), text)
                    .anchor(anchor)
                    .fill(if is_focus { RED } else { INK });
            }
        } else if count <= MOST_LABELLED {
            let turn = angles[node].to_degrees() + if is_left { 90.0 } else { -90.0 };
            let text = canvas
                .text(outside, wrap(label, LABEL_WIDTH * 1.17, 1).concat())
                .with("font-size", "11")
                .fill(if is_focus { RED } else { INK });
            text.anchor(if is_left { "end" } else { "start" })
                .with("transform", &format!("rotate({turn:.1} {})", coordinates(&[outside])));
        }
        if let Some((cluster, colour)) =
            cluster.zip(colour_of(node)).filter(|_| node == 0 || ring.nodes[node - 1].1 != *cluster)
        {
            let distance = if count <= MOST_LABELLED { radius - 20.0 } else { radius + 16.0 };
            canvas.tag(at(middles[node], distance), (cluster + 1).to_string()).fill(colour).bold();
        }
    }
    canvas.height = (2.0 * centre.1) as u32;
}

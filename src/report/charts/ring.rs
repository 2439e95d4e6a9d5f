//! An undirected graph around a circle, with the nodes of each cluster side by side.

use std::f64::consts::TAU;

use super::canvas::*;
use crate::results::{Published, Ring};

const LABEL_WIDTH: f64 = 158.0;
/// Up to this many nodes, labels lie flat. Up to the next they point outwards, and past it only
/// clusters have one.
const MOST_FLAT: usize = 16;
const MOST_LABELLED: usize = 100;
/// Up to this many, a label that points outwards has room for two lines.
const MOST_OF_TWO_LINES: usize = 44;
/// The size of such a label, as a share of that of other text.
const SMALL: f64 = 11.0 / FONT_SIZE;

struct RingLayout<'a> {
    ring: &'a Ring,
    centre: Point,
    radius: f64,
    node_radius: f64,
    /// Each node's label, in lines.
    labels: Vec<Vec<String>>,
    /// For each node, its angle from the top and that of its cluster's middle.
    angles: Vec<f64>,
    middles: Vec<f64>,
}

pub(super) fn draw(ring: &Ring, published: &Published, canvas: &mut Canvas) {
    let layout = RingLayout::new(ring);
    let (marked, plain): (Vec<&(_, _, _)>, Vec<_>) =
        ring.edges.iter().partition(|(one, other, _)| layout.is_marked([*one, *other]));
    for (one, other, support) in plain.into_iter().chain(marked.iter().copied()) {
        let support = support.and_then(|cell| published.cell(cell).number());
        match layout.colour(*one) {
            Some(colour) => layout.draw_bundled_edge([*one, *other], colour, canvas),
            None => layout.draw_straight_edge([*one, *other], support, canvas),
        }
    }
    for node in 0..ring.nodes.len() {
        let is_neighbour = marked.iter().any(|(one, other, _)| [*one, *other].contains(&node));
        layout.draw_node(node, is_neighbour, canvas);
    }
    canvas.width = 2.0 * layout.centre.0;
    canvas.height = (2.0 * layout.centre.1) as u32;
}

impl<'a> RingLayout<'a> {
    fn new(ring: &'a Ring) -> Self {
        let count = ring.nodes.len();
        let names = ring.nodes.iter().map(|(name, _)| name).filter(|_| count <= MOST_LABELLED);
        let lines = if count <= MOST_OF_TWO_LINES { 2 } else { 1 };
        let label_width = width_to_fit(names.clone(), LABEL_WIDTH, lines);
        let labels = Vec::from_iter(names.map(|name| wrap(name, label_width, lines)));
        let reach = widest(labels.iter().flatten()) + 20.0;
        let (radius, [across, down], widest_node) = match count {
            ..=MOST_FLAT => (80.0 + 8.0 * count as f64, [reach, 50.0], 9.0),
            _ if count <= MOST_LABELLED => (200.0, [SMALL * reach + 8.0; 2], 6.0),
            _ => (300.0, [50.0; 2], 6.0),
        };
        let clusters = Vec::from_iter(ring.nodes.chunk_by(|one, other| one.1 == other.1));
        let gap = if clusters.len() > 1 { (count as f64 / 120.0).max(0.6) } else { 0.0 };
        let turns = count as f64 + gap * clusters.len() as f64;
        let mut angles = Vec::new();
        let mut middles = Vec::new();
        for (at, nodes) in clusters.iter().enumerate() {
            let offset = if ring.nodes[0].1.is_some() { 0.5 + gap / 2.0 } else { 0.0 };
            let start = angles.len() as f64 + gap * at as f64 + offset;
            angles.extend((0..nodes.len()).map(|node| TAU * (start + node as f64) / turns));
            middles.resize(angles.len(), TAU * (start + (nodes.len() - 1) as f64 / 2.0) / turns);
        }
        let node_radius = (TAU * radius / turns * 0.42).clamp(1.3, widest_node);
        RingLayout {
            ring,
            centre: ((radius + across).ceil().max(WIDTH / 2.0), radius + down),
            labels,
            radius,
            node_radius,
            angles,
            middles,
        }
    }

    fn at(&self, angle: f64, distance: f64) -> Point {
        (self.centre.0 + distance * libm::sin(angle), self.centre.1 - distance * libm::cos(angle))
    }

    fn place(&self, node: usize) -> Point {
        self.at(self.angles[node], self.radius)
    }

    fn colour(&self, node: usize) -> Option<&'static str> {
        self.ring.nodes[node].1.map(|cluster| PALETTE[cluster % PALETTE.len()])
    }

    fn is_marked(&self, edge: [usize; 2]) -> bool {
        self.ring.marked.is_some_and(|marked| edge.contains(&marked))
    }

    fn draw_straight_edge(&self, edge: [usize; 2], support: Option<f64>, canvas: &mut Canvas) {
        let tip = edge.map(|node| self.ring.nodes[node].0.as_str()).join(" – ");
        let colour = if self.is_marked(edge) { RED } else { GREY };
        let line = canvas.line(self.place(edge[0]), self.place(edge[1]));
        line.stroke(colour, support.map_or(1.4, |support| 0.6 + 1.8 * support));
        line.tip(support.map_or(tip.clone(), |support| format!("{tip}: {support:.2}")));
        if support.is_some_and(|support| support < 0.5) {
            line.with("stroke-dasharray", "4 3");
        }
    }

    /// Edges bend towards the middles of their clusters, and so run in bundles.
    fn draw_bundled_edge(&self, edge: [usize; 2], colour: &str, canvas: &mut Canvas) {
        let is_inside = self.ring.nodes[edge[0]].1 == self.ring.nodes[edge[1]].1;
        let bends = edge.map(|node| match is_inside {
            true => self.at(self.angles[node].midpoint(self.middles[node]), self.radius * 0.62),
            false => self.at(self.middles[node], self.radius * 0.35),
        });
        let opacity = (6.0 / (self.ring.edges.len() as f64).sqrt()).clamp(0.12, 0.6);
        let (colour, opacity) = match is_inside {
            _ if self.is_marked(edge) => (RED, 0.9),
            true => (colour, opacity),
            false => (GREY, opacity),
        };
        let [start, end] = edge.map(|node| self.place(node));
        let curve =
            format!("M{} C{}", coordinates(&[start]), coordinates(&[bends[0], bends[1], end]));
        canvas.path(&curve).stroke(colour, 1.1).with("opacity", &format!("{opacity:.2}"));
    }

    fn draw_node(&self, node: usize, is_neighbour: bool, canvas: &mut Canvas) {
        let nodes = &self.ring.nodes;
        let (label, cluster) = &nodes[node];
        let is_focus = self.ring.marked == Some(node);
        let dot = canvas.circle(self.place(node), self.node_radius).tip(label);
        match self.colour(node) {
            _ if is_focus => dot.fill(RED).stroke(RED, 2.4),
            Some(colour) => dot.fill(colour),
            None if is_neighbour => dot.fill("#ffffff").stroke(RED, 2.4),
            None => dot.fill("#ffffff").stroke(INK, 1.2),
        };
        self.draw_label(node, if is_focus { RED } else { INK }, canvas);
        let is_first = node == 0 || nodes[node - 1].1 != *cluster;
        if let Some((cluster, colour)) = cluster.zip(self.colour(node)).filter(|_| is_first) {
            let offset = if nodes.len() <= MOST_LABELLED { -20.0 } else { 16.0 };
            let place = self.at(self.middles[node], self.radius + offset);
            canvas.tag(place, (cluster + 1).to_string()).fill(colour).bold();
        }
    }

    fn draw_label(&self, node: usize, colour: &str, canvas: &mut Canvas) {
        let Some(lines) = self.labels.get(node) else { return };
        let angle = self.angles[node];
        let outside = self.at(angle, self.radius + self.node_radius + 6.0);
        if self.angles.len() <= MOST_FLAT {
            let lean = -libm::cos(angle);
            for (line, text) in lines.iter().enumerate() {
                let offset =
                    line as f64 + 0.5 + (lean * lean * lean - 1.0) * lines.len() as f64 / 2.0;
                let shape = canvas.text((outside.0, outside.1 + 14.0 * offset), text);
                shape.anchor(outward_anchor(libm::sin(angle))).fill(colour);
            }
        } else {
            let is_left = libm::sin(angle) < -0.05;
            let turn = angle.to_degrees() + if is_left { 90.0 } else { -90.0 };
            for (line, words) in lines.iter().enumerate() {
                let offset = 11.5 * (line as f64 - (lines.len() - 1) as f64 / 2.0);
                let text = canvas.text((outside.0, outside.1 + offset), words);
                text.with("font-size", "11").fill(colour).anchor(if is_left {
                    "end"
                } else {
                    "start"
                });
                text.with("transform", &format!("rotate({turn:.1} {})", coordinates(&[outside])));
            }
        }
    }
}

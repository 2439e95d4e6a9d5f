//! A directed graph on a circle. Unlike a force layout, that needs no seed and no luck to keep
//! labels apart.

use std::f64::consts::TAU;

use super::canvas::*;
use crate::results::{Format, Network, Published};

const LABEL_WIDTH: f64 = 138.0;
/// With more nodes than this, a name has two lines in place of three.
const MOST_UNCROWDED: usize = 14;
/// The thicknesses of all edges together. More would hide the graph.
const MOST_INK: f64 = 300.0;
/// More counts than this could not be told apart by eye.
const MOST_LABELLED: usize = 24;
const THICKEST: f64 = 7.0;

struct NodeCircle {
    centre: Point,
    /// The two radii of the ellipse.
    across: f64,
    down: f64,
    /// Each node's radius.
    radii: Vec<f64>,
    is_crowded: bool,
}

impl NodeCircle {
    fn new(network: &Network, label_width: f64, published: &Published) -> NodeCircle {
        let count = network.nodes.len() as f64;
        let is_crowded = network.nodes.len() > MOST_UNCROWDED;
        // A taller ring gives the labels at its sides room for their two lines.
        let across = (90.0 + 14.0 * count).min(212.0);
        let down = if is_crowded { 14.5 * count } else { across };
        let sizes =
            network.nodes.iter().map(|(_, size)| published.cell(*size).number().unwrap_or(0.0));
        let largest = sizes.clone().fold(1.0, f64::max);
        let widest = if is_crowded { 14.0 } else { 19.0 };
        let radii = sizes.map(|size| (widest * (size / largest).sqrt()).max(4.0)).collect();
        let middle = (across + widest + 10.0 + label_width).max(WIDTH / 2.0);
        NodeCircle { centre: (middle, down + 86.0), across, down, radii, is_crowded }
    }

    fn outward(&self, node: usize) -> Point {
        let angle = TAU * (node as f64 + 0.5) / self.radii.len() as f64;
        (libm::sin(angle), -libm::cos(angle))
    }

    /// Nodes are spaced evenly in height on each side, so that labels cannot collide near the poles.
    fn place(&self, node: usize) -> Point {
        let (x, y) = self.outward(node);
        let even = libm::asin(y) / (TAU / 4.0);
        let y = if self.is_crowded { 0.45 * y + 0.55 * even } else { y };
        (
            self.centre.0 + self.across * (1.0 - y * y).sqrt().copysign(x),
            self.centre.1 + self.down * y,
        )
    }

    /// The control point of an edge. It bows to its own left, which keeps the two directions of a pair
    /// apart, and inwards, so that it passes no node between its ends.
    fn bend(&self, start: Point, end: Point) -> Point {
        let middle = (start.0.midpoint(end.0), start.1.midpoint(end.1));
        let inward = (0.3 * distance(start, end)).min(0.4 * distance(middle, self.centre));
        let (x, y) = towards(middle, self.centre, inward);
        (x + 0.12 * (end.1 - start.1), y - 0.12 * (end.0 - start.0))
    }

    /// Whether a count at this place is clear of every node and of its arrowheads.
    fn is_clear(&self, (x, y): Point, count: &str) -> bool {
        self.radii.iter().enumerate().all(|(node, radius)| {
            let centre = self.place(node);
            let across = ((x - centre.0).abs() - text_width(count) / 2.0).max(0.0);
            let down = ((y - centre.1).abs() - 6.0).max(0.0);
            libm::hypot(across, down) > radius + 12.0
        })
    }

    /// The last line is the node's size.
    fn draw_node(&self, node: usize, lines: &[String], canvas: &mut Canvas) {
        let (x, y) = self.place(node);
        let (dx, dy) = self.outward(node);
        canvas.circle((x, y), self.radii[node]).fill("#ffffff").stroke(INK, 1.4);
        let reach = self.radii[node] + 7.0;
        let half = lines.len() as f64 * 14.0 / 2.0;
        let is_at_pole = dx.abs() < 0.05;
        let left = if is_at_pole { x } else { x + reach * dx.signum() * dx.abs().max(0.85) };
        let top = y + dy * dy * dy * (reach + if is_at_pole { half } else { half / 2.0 }) - half;
        for (line, text) in lines.iter().enumerate() {
            let shape = canvas.text((left, top + 14.0 * (line as f64 + 0.5)), text);
            shape.anchor(outward_anchor(dx));
            if line + 1 == lines.len() {
                shape.fill(GREY).with("font-size", "11");
            }
        }
    }
}

pub(super) fn draw(network: &Network, published: &Published, canvas: &mut Canvas) {
    let names = network.nodes.iter().map(|(name, _)| name);
    let label_lines = if network.nodes.len() > MOST_UNCROWDED { 2 } else { 3 };
    let label_width = width_to_fit(names, LABEL_WIDTH, label_lines);
    let circle = NodeCircle::new(network, label_width, published);
    canvas.width = 2.0 * circle.centre.0;
    let weighed = network
        .edges
        .iter()
        .filter_map(|(from, to, weight)| Some((published.cell(*weight).number()?, *from, *to)));
    let mut edges: Vec<(f64, usize, usize)> = weighed.collect();
    edges.sort_by(|one, other| one.0.total_cmp(&other.0));
    let heaviest = edges.last().map_or(1.0, |(weight, ..)| weight.max(1.0));
    // Where all edges weigh about the same, the heaviest need not be thick.
    let thickest = if edges.first().is_some_and(|(lightest, ..)| 2.0 * lightest > heaviest) {
        1.4
    } else {
        THICKEST.min(MOST_INK * heaviest / edges.iter().map(|(weight, ..)| weight).sum::<f64>())
    };
    let faintest = if edges.len() > MOST_LABELLED { 0.14 } else { 0.3 };
    let mut curves = Vec::new();
    for (weight, from, to) in &edges {
        let thickness = (thickest * weight / heaviest).max(0.6);
        let start = circle.place(*from);
        let end = circle.place(*to);
        let bend = circle.bend(start, end);
        let tip = towards(end, bend, circle.radii[*to] + 3.0);
        let head = 7.0 + 1.5 * thickness;
        let curve = format!(
            "M{} Q{}",
            coordinates(&[towards(start, bend, circle.radii[*from])]),
            coordinates(&[bend, towards(tip, bend, head - 0.5)])
        );
        let colour = if from < to { BLUE } else { ORANGE };
        let opacity = format!("{:.2}", faintest + (0.8 - faintest) * thickness / THICKEST);
        let count = Format::Whole.apply(*weight);
        let words = format!("{} → {}: {count}", network.nodes[*from].0, network.nodes[*to].0);
        canvas.path(&curve).stroke(colour, thickness).with("opacity", &opacity).tip(words);
        curves.push(([start, bend, end], count, colour));
        canvas.arrowhead(bend, tip, head).fill(colour).with("opacity", &opacity);
    }
    label_edges(&curves, &circle, canvas);
    for (node, (label, size)) in network.nodes.iter().enumerate() {
        let mut lines = wrap(label, label_width, label_lines);
        lines.push(format!("n = {}", published.cell(*size)));
        circle.draw_node(node, &lines, canvas);
    }
    let bottom = circle.centre.1 + circle.down + 90.0;
    if !edges.is_empty() {
        legend(bottom, Format::Whole.apply(heaviest), thickest, canvas);
    }
    canvas.height = bottom as u32 + 14;
}

/// Puts their counts on the heaviest curves, which come last: each where it is furthest from the other
/// labelled curves, and clear of the nodes and the other counts.
fn label_edges(curves: &[([Point; 3], String, &str)], circle: &NodeCircle, canvas: &mut Canvas) {
    let mut taken: Vec<Point> = Vec::new();
    let labelled = &curves[curves.len().saturating_sub(MOST_LABELLED)..];
    for (at, (curve, count, colour)) in labelled.iter().enumerate().rev() {
        let others = labelled.iter().enumerate().filter(|(other, _)| *other != at);
        let others =
            Vec::from_iter(others.flat_map(|(_, other)| {
                (0..=60).map(|step| along(other.0, f64::from(step) / 60.0))
            }));
        // From the middle outwards, so that of equal places the most central is taken.
        let places = (1..24)
            .map(|step| along(*curve, 0.5 + 0.025 * f64::from(step / 2 * (step % 2 * 2 - 1))));
        let free = places.filter(|place| circle.is_clear(*place, count)).filter(|(x, y)| {
            taken.iter().all(|other| (other.0 - x).abs() > 32.0 || (other.1 - y).abs() > 15.0)
        });
        if let Some(best) =
            free.min_by(|one, other| room(*other, &others).total_cmp(&room(*one, &others)))
        {
            canvas.tag(best, count.clone()).fill(colour).bold();
            taken.push(best);
        }
    }
}

fn distance(one: Point, other: Point) -> f64 {
    libm::hypot(other.0 - one.0, other.1 - one.1)
}

/// A point of a quadratic Bézier curve.
fn along([start, bend, end]: [Point; 3], share: f64) -> Point {
    let [x, y] = [[start.0, bend.0, end.0], [start.1, bend.1, end.1]].map(|[start, bend, end]| {
        (1.0 - share) * ((1.0 - share) * start + 2.0 * share * bend) + share * share * end
    });
    (x, y)
}

/// The distance to the nearest of other points, for a label that is wider than it is high.
fn room((x, y): Point, others: &[Point]) -> f64 {
    others.iter().map(|other| libm::hypot(0.6 * (other.0 - x), other.1 - y)).fold(14.0, f64::min)
}

fn legend(y: f64, heaviest: String, thickest: f64, canvas: &mut Canvas) {
    let entries = [
        (BLUE, 2.0, "Follows the usual order".to_owned()),
        (ORANGE, 2.0, "Goes against it".to_owned()),
        (GREY, thickest, format!("n = {heaviest}")),
    ];
    let widths = entries.each_ref().map(|(.., text)| text_width(text) + 66.0);
    let mut x = (canvas.width + 30.0 - widths.iter().sum::<f64>()) / 2.0;
    for ((colour, thickness, text), width) in entries.into_iter().zip(widths) {
        canvas.line((x, y), (x + 28.0, y)).stroke(colour, thickness);
        canvas.text((x + 36.0, y), &text);
        x += width;
    }
}

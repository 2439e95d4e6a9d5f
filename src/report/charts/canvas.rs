//! Shapes with plain attributes, so that a figure looks the same in a browser, on GitHub and in
//! a word processor, none of which share a style sheet.

use serde::Serialize;

use crate::results::round_step;

pub(super) const WIDTH: f64 = 760.0;
pub(super) const INK: &str = "#1c2430";
pub(super) const GREY: &str = "#687180";
pub(super) const PALE: &str = "#f2f4f7";
pub(super) const RULE: &str = "#d5dae1";
pub(super) const BLUE: &str = "#1d5390";
pub(super) const ORANGE: &str = "#c8691c";
pub(super) const RED: &str = "#a12622";
pub(super) const PALETTE: [&str; 9] =
    [BLUE, ORANGE, "#2b8a6e", "#b03060", "#6f52a8", "#b39200", "#2b9cc4", "#7a4a2b", GREY];
pub(super) const FONT_SIZE: f64 = 13.0;
pub(super) const LINE_HEIGHT: f64 = 16.0;

pub(super) type Point = (f64, f64);

/// Maps a range of values to one of coordinates.
#[derive(Clone, Copy)]
pub(super) struct LinearScale {
    pub values: [f64; 2],
    pub ends: [f64; 2],
}

impl LinearScale {
    pub fn at(self, value: f64) -> f64 {
        let share = (value - self.values[0]) / (self.values[1] - self.values[0]);
        self.ends[0] + share * (self.ends[1] - self.ends[0])
    }
}

#[derive(Serialize)]
pub(in crate::report) struct Canvas {
    title: String,
    pub(super) width: f64,
    pub(super) height: u32,
    pub(super) shapes: Vec<SvgElement>,
}

#[derive(Serialize)]
pub(super) struct SvgElement {
    pub tag: &'static str,
    pub attributes: Vec<(&'static str, String)>,
    pub text: Option<String>,
    /// What a browser shows under the pointer.
    tip: Option<String>,
}

fn rounded(number: f64) -> String {
    ((number * 10.0).round() / 10.0 + 0.0).to_string()
}

pub(super) fn coordinates(points: &[Point]) -> String {
    points
        .iter()
        .map(|(x, y)| format!("{},{}", rounded(*x), rounded(*y)))
        .collect::<Vec<_>>()
        .join(" ")
}

impl SvgElement {
    pub fn with(&mut self, name: &'static str, value: &str) -> &mut Self {
        self.attributes.retain(|(attribute, _)| *attribute != name);
        self.attributes.push((name, value.to_owned()));
        self
    }

    pub fn fill(&mut self, colour: &str) -> &mut Self {
        self.with("fill", colour)
    }

    pub fn stroke(&mut self, colour: &str, width: f64) -> &mut Self {
        self.with("stroke", colour).with("stroke-width", &rounded(width))
    }

    pub fn tip(&mut self, text: impl Into<String>) -> &mut Self {
        self.tip = Some(text.into());
        self
    }

    pub fn bold(&mut self) -> &mut Self {
        self.with("font-weight", "bold")
    }

    /// `middle` or `end`.
    pub fn anchor(&mut self, anchor: &str) -> &mut Self {
        self.with("text-anchor", anchor)
    }
}

impl Canvas {
    pub(super) fn new(title: &str) -> Self {
        Canvas { title: title.to_owned(), width: WIDTH, height: 0, shapes: Vec::new() }
    }

    fn add(
        &mut self,
        tag: &'static str,
        numbers: &[(&'static str, f64)],
        text: Option<String>,
    ) -> &mut SvgElement {
        self.shapes.push_mut(SvgElement {
            tag,
            attributes: numbers.iter().map(|(name, number)| (*name, rounded(*number))).collect(),
            text,
            tip: None,
        })
    }

    /// `y` is the middle of the line of text.
    pub(super) fn text(&mut self, (x, y): Point, text: impl Into<String>) -> &mut SvgElement {
        self.add("text", &[("x", x), ("y", y + 0.35 * FONT_SIZE)], Some(text.into()))
    }

    /// A small centred label, on a ground that keeps it legible over lines.
    pub(super) fn tag(&mut self, (x, y): Point, text: String) -> &mut SvgElement {
        let width = 0.85 * text_width(&text) + 3.0;
        self.rectangle((x - width / 2.0, y - 6.0), width, 12.0)
            .fill("#ffffff")
            .with("opacity", "0.85")
            .with("rx", "3");
        self.text((x, y - 0.6), text).anchor("middle").with("font-size", "11")
    }

    pub(super) fn line(&mut self, (x1, y1): Point, (x2, y2): Point) -> &mut SvgElement {
        self.add("line", &[("x1", x1), ("y1", y1), ("x2", x2), ("y2", y2)], None)
    }

    pub(super) fn rectangle(&mut self, (x, y): Point, width: f64, height: f64) -> &mut SvgElement {
        self.add("rect", &[("x", x), ("y", y), ("width", width), ("height", height)], None)
    }

    pub(super) fn circle(&mut self, (cx, cy): Point, radius: f64) -> &mut SvgElement {
        self.add("circle", &[("cx", cx), ("cy", cy), ("r", radius)], None)
    }

    pub(super) fn path(&mut self, steps: &str) -> &mut SvgElement {
        self.add("path", &[], None).with("d", steps).fill("none")
    }

    /// An arrowhead at `tip`, pointing away from `from`.
    pub(super) fn arrowhead(&mut self, from: Point, tip: Point, length: f64) -> &mut SvgElement {
        let base = towards(tip, from, length);
        let across = 0.45 * (tip.1 - base.1);
        let down = 0.45 * (base.0 - tip.0);
        let corners = [tip, (base.0 + across, base.1 + down), (base.0 - across, base.1 - down)];
        self.polygon(&corners)
    }

    pub(super) fn polygon(&mut self, corners: &[Point]) -> &mut SvgElement {
        self.add("polygon", &[], None).with("points", &coordinates(corners))
    }

    pub(super) fn polyline(&mut self, points: &[Point]) -> &mut SvgElement {
        self.add("polyline", &[], None).with("points", &coordinates(points)).fill("none")
    }

    /// The title of a vertical axis, with its middle at this point.
    pub(super) fn upright_text(&mut self, (x, y): Point, text: &str) {
        let turn = format!("rotate(-90 {} {})", rounded(x), rounded(y));
        self.text((x, y), text).anchor("middle").with("transform", &turn);
    }

    /// A mark under a horizontal axis, with its label.
    pub(super) fn tick(&mut self, (x, y): Point, label: impl Into<String>) {
        self.line((x, y), (x, y + 4.0)).stroke(INK, 1.0);
        self.text((x, y + 14.0), label).anchor("middle");
    }

    /// Lines of text, centred on `y`.
    pub(super) fn lines(&mut self, (x, y): Point, lines: &[String]) {
        for (position, line) in lines.iter().enumerate() {
            self.text(
                (x, y + (position as f64 - (lines.len() as f64 - 1.0) / 2.0) * LINE_HEIGHT),
                line,
            );
        }
    }

    /// Shades every other row, and gives the middle of each and the bottom of the last.
    pub(super) fn striped_rows(
        &mut self,
        mut top: f64,
        heights: impl Iterator<Item = f64>,
    ) -> (Vec<f64>, f64) {
        let mut middles = Vec::new();
        for (row, height) in heights.enumerate() {
            if row % 2 == 0 {
                self.rectangle((0.0, top), WIDTH, height).fill(PALE);
            }
            middles.push(top + height / 2.0);
            top += height;
        }
        (middles, top)
    }

    pub(super) fn arrow(&mut self, from: Point, to: Point, colour: &str) {
        self.line(from, towards(to, from, 6.0)).stroke(colour, 1.2);
        self.arrowhead(from, to, 8.0).fill(colour);
    }
}

/// Round numbers from 0 up to `top`, with at most `most` steps between them.
pub(super) fn round_ticks(top: f64, most: usize) -> Vec<f64> {
    round_ticks_between(0.0, top, most)
}

pub(super) fn round_ticks_between(low: f64, top: f64, most: usize) -> Vec<f64> {
    let step = round_step((top - low) / most.max(1) as f64);
    (0..=most)
        .map(|count| (count as f64 + (low / step).ceil()) * step)
        .take_while(|tick| *tick <= top * (1.0 + 1e-9))
        .collect()
}

/// How to anchor the label of a point on a circle, from the sine of its angle to the top.
pub(super) fn outward_anchor(sine: f64) -> &'static str {
    match sine {
        _ if sine.abs() < 0.05 => "middle",
        ..0.0 => "end",
        _ => "start",
    }
}

/// The point at `distance` from `start` on the way to `goal`.
pub(super) fn towards(start: Point, goal: Point, distance: f64) -> Point {
    let share = distance / libm::hypot(goal.0 - start.0, goal.1 - start.1).max(1e-9);
    (start.0 + share * (goal.0 - start.0), start.1 + share * (goal.1 - start.1))
}

/// An estimate for Helvetica and its look-alikes, since no font is at hand to measure.
pub(super) fn text_width(text: &str) -> f64 {
    FONT_SIZE * text.chars().map(character_width).sum::<f64>()
}

fn character_width(character: char) -> f64 {
    match character {
        'i' | 'j' | 'l' | 'I' | 'f' | 't' | ' ' | '.' | ',' | ':' | ';' | '\'' | '/' => 0.28,
        'r' | '(' | ')' | '-' => 0.34,
        'm' | 'w' | 'M' | 'W' | '%' => 0.87,
        '\u{2E80}'.. => 1.0,
        _ if character.is_uppercase() => 0.7,
        _ => 0.56,
    }
}

pub(super) fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| text_width(text)).fold(0.0, f64::max)
}

/// The width, from `least` up to a limit, at which [`wrap`] cuts none of the texts.
pub(super) fn width_to_fit<'a>(
    texts: impl IntoIterator<Item = &'a String>,
    least: f64,
    lines: usize,
) -> f64 {
    const WIDEST_LABEL: f64 = 400.0;
    let mut width = least;
    for text in texts {
        while width < WIDEST_LABEL && wrap(text, width, lines + 1).len() > lines {
            width += 10.0;
        }
    }
    width
}

/// Breaks text that is too wide, first at its `\n`s. Past `most` lines it ends in an ellipsis.
pub(super) fn wrap(text: &str, width: f64, most: usize) -> Vec<String> {
    let whole = text.replace('\n', " ");
    if text_width(&whole) <= width {
        return vec![whole];
    }
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() && lines.len() < most {
        let mut ends = rest.char_indices().map(|(at, character)| at + character.len_utf8());
        let first = ends.next().unwrap_or_default();
        let fitting =
            ends.take_while(|end| text_width(&rest[..*end]) <= width).last().unwrap_or(first);
        let is_at_break = rest[fitting..].is_empty() || rest[fitting..].starts_with([' ', '\n']);
        let end = if is_at_break { fitting } else { rest[..fitting].rfind(' ').unwrap_or(fitting) };
        let end = rest[..fitting].find('\n').unwrap_or(end);
        lines.push(rest[..end].to_owned());
        rest = rest[end..].trim_start();
    }
    if let (Some(last), false) = (lines.last_mut(), rest.is_empty()) {
        last.push('…');
    }
    lines
}

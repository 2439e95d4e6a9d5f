//! A figure as outlines and labels, for the formats that draw it without SVG.

use super::canvas::{Canvas, FONT_SIZE, INK, Point, RED, SvgElement, text_width};

/// In the units of the canvas, with `y` growing downwards.
pub struct Picture {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

pub enum Shape {
    Outline(Outline),
    Label(PlacedText),
}

pub struct Outline {
    pub segments: Vec<Segment>,
    pub fill: Option<Paint>,
    pub stroke: Option<Stroke>,
}

#[derive(Clone, Copy)]
pub enum Segment {
    Move(Point),
    Line(Point),
    /// A cubic curve's two control points, and its end.
    Curve([Point; 3]),
    Close,
}

pub struct Paint {
    /// Six hexadecimal digits.
    pub colour: String,
    pub opacity: f64,
}

pub struct Stroke {
    pub paint: Paint,
    pub width: f64,
    /// The lengths of each dash and of the gap after it.
    pub dashes: Vec<[f64; 2]>,
}

pub struct PlacedText {
    pub text: String,
    /// On the baseline.
    pub at: Point,
    pub anchor: TextAnchor,
    pub size: f64,
    pub is_bold: bool,
    pub colour: String,
    /// Clockwise, about `at`.
    pub degrees: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TextAnchor {
    Start,
    Middle,
    End,
}

/// Where the control points of a quarter circle lie, in radii.
const CIRCLE_CONTROL: f64 = 0.5523;
const STAMP_HEIGHT: f64 = 26.0;

impl Picture {
    /// Any stamp goes under the figure.
    pub(in crate::report) fn new(canvas: &Canvas, stamp: Option<&str>) -> Picture {
        let mut shapes = Vec::from_iter(canvas.shapes.iter().filter_map(shape));
        let mut height = f64::from(canvas.height);
        if let Some(stamp) = stamp {
            height += STAMP_HEIGHT;
            shapes.push(Shape::Label(PlacedText {
                text: stamp.to_owned(),
                at: (canvas.width / 2.0, height - 8.0),
                anchor: TextAnchor::Middle,
                size: FONT_SIZE,
                is_bold: true,
                colour: hexadecimal_colour(RED),
                degrees: 0.0,
            }));
        }
        Picture { width: canvas.width, height, shapes }
    }
}

impl Segment {
    pub fn points(&self) -> &[Point] {
        match self {
            Segment::Move(point) | Segment::Line(point) => std::slice::from_ref(point),
            Segment::Curve(points) => points,
            Segment::Close => &[],
        }
    }
}

/// An estimate of the width of a text, in multiples of the size of its font.
pub fn width_in_ems(text: &str) -> f64 {
    text_width(text) / FONT_SIZE
}

/// Turns a point clockwise about another.
pub fn rotated((x, y): Point, (centre_x, centre_y): Point, degrees: f64) -> Point {
    let (sine, cosine) = libm::sincos(degrees.to_radians());
    let (across, down) = (x - centre_x, y - centre_y);
    (centre_x + across * cosine - down * sine, centre_y + across * sine + down * cosine)
}

impl SvgElement {
    fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str())
    }

    fn numbers(&self, name: &str) -> Vec<f64> {
        numbers_in(self.attribute(name).unwrap_or_default())
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.numbers(name).first().copied()
    }

    fn point(&self, x: &str, y: &str) -> Option<Point> {
        self.number(x).zip(self.number(y))
    }

    fn paint(&self, colour: &str, own_opacity: &str) -> Option<Paint> {
        let opacities = ["opacity", own_opacity].map(|name| self.number(name).unwrap_or(1.0));
        let opacity = opacities[0] * opacities[1];
        (colour != "none").then(|| Paint { colour: hexadecimal_colour(colour), opacity })
    }
}

fn hexadecimal_colour(colour: &str) -> String {
    colour.trim_start_matches('#').to_uppercase()
}

fn numbers_in(text: &str) -> Vec<f64> {
    let words = text.split([' ', ',', '(', ')']).filter_map(|word| word.parse().ok());
    words.filter(|number: &f64| number.is_finite()).collect()
}

fn pairs(numbers: &[f64]) -> Vec<Point> {
    numbers.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect()
}

fn shape(element: &SvgElement) -> Option<Shape> {
    let segments = match element.tag {
        "text" => return label(element).map(Shape::Label),
        "line" => through(&[element.point("x1", "y1")?, element.point("x2", "y2")?], false),
        "rect" => {
            let (left, top) = element.point("x", "y")?;
            let (width, height) = element.point("width", "height")?;
            let (right, bottom) = (left + width, top + height);
            through(&[(left, top), (right, top), (right, bottom), (left, bottom)], true)
        }
        "circle" => circle(element.point("cx", "cy")?, element.number("r")?),
        "path" => path(element.attribute("d")?),
        tag => through(&pairs(&element.numbers("points")), tag == "polygon"),
    };
    let usual_fill = if element.tag == "line" { "none" } else { INK };
    let fill = element.paint(element.attribute("fill").unwrap_or(usual_fill), "fill-opacity");
    let stroke = element.paint(element.attribute("stroke").unwrap_or("none"), "stroke-opacity");
    let dashes = element.numbers("stroke-dasharray");
    let stroke = stroke.map(|paint| Stroke {
        paint,
        width: element.number("stroke-width").unwrap_or(1.0),
        dashes: dashes.chunks(2).map(|dash| [dash[0], dash[dash.len() - 1]]).collect(),
    });
    let stroke = stroke.filter(|stroke| stroke.width > 0.0);
    (segments.len() > 1).then_some(Shape::Outline(Outline { segments, fill, stroke }))
}

fn label(element: &SvgElement) -> Option<PlacedText> {
    let at = element.point("x", "y")?;
    let (at, degrees) = match element.numbers("transform")[..] {
        [degrees, x, y] => (rotated(at, (x, y), degrees), degrees),
        _ => (at, 0.0),
    };
    Some(PlacedText {
        text: element.text.clone().filter(|text| !text.trim().is_empty())?,
        at,
        anchor: match element.attribute("text-anchor") {
            Some("middle") => TextAnchor::Middle,
            Some("end") => TextAnchor::End,
            _ => TextAnchor::Start,
        },
        size: element.number("font-size").unwrap_or(FONT_SIZE),
        is_bold: element.attribute("font-weight") == Some("bold"),
        colour: hexadecimal_colour(element.attribute("fill").unwrap_or(INK)),
        degrees,
    })
}

fn through(points: &[Point], is_closed: bool) -> Vec<Segment> {
    let start = points.first().copied().map(Segment::Move);
    let lines = points.iter().skip(1).copied().map(Segment::Line);
    start.into_iter().chain(lines).chain(is_closed.then_some(Segment::Close)).collect()
}

fn circle(centre @ (x, y): Point, radius: f64) -> Vec<Segment> {
    let control = CIRCLE_CONTROL * radius;
    let quarter = [(x + radius, y + control), (x + control, y + radius), (x, y + radius)];
    let quarters = [0.0, 90.0, 180.0, 270.0]
        .map(|degrees| Segment::Curve(quarter.map(|point| rotated(point, centre, degrees))));
    [Segment::Move((x + radius, y))].into_iter().chain(quarters).chain([Segment::Close]).collect()
}

/// The charts write only the absolute commands `M`, `L`, `Q`, `C` and `Z`, each with one segment.
fn path(steps: &str) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    let commands = steps.matches(char::is_uppercase);
    for (command, numbers) in commands.zip(steps.split(char::is_uppercase).skip(1)) {
        let current = segments.last().and_then(|last| last.points().last().copied());
        segments.extend(match (command, &pairs(&numbers_in(numbers))[..], current) {
            ("M", &[point], _) => Some(Segment::Move(point)),
            ("L", &[point], _) => Some(Segment::Line(point)),
            ("C", &[first, second, end], _) => Some(Segment::Curve([first, second, end])),
            ("Q", &[control, end], Some(start)) => {
                // The cubic's control points lie two thirds of the way to the quadratic's.
                let [first, second] = [start, end]
                    .map(|(x, y)| ((x + 2.0 * control.0) / 3.0, (y + 2.0 * control.1) / 3.0));
                Some(Segment::Curve([first, second, end]))
            }
            ("Z", ..) => Some(Segment::Close),
            _ => None,
        });
    }
    segments
}

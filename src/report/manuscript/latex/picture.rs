//! A figure as a TikZ picture.

use std::collections::BTreeSet;

use super::escape::escape;
use crate::report::charts::shapes::*;
use crate::report::manuscript::page::figure_scale;

struct TikzWriter<'a> {
    /// The points for each unit of the picture.
    scale: f64,
    colours: &'a mut BTreeSet<String>,
}

/// Adds the colours that it uses to those that the preamble must define.
pub fn tikz(picture: &Picture, caption: &str, colours: &mut BTreeSet<String>) -> String {
    let mut writer = TikzWriter { scale: figure_scale(picture, caption), colours };
    let mut text = format!(
        "\\begin{{tikzpicture}}[x=1bp,y=-1bp,inner sep=0pt,outer sep=0pt,line join=round]\n\\sffamily\n\\useasboundingbox (0,0) rectangle {};\n",
        writer.point((picture.width, picture.height))
    );
    for shape in &picture.shapes {
        text += &match shape {
            Shape::Outline(outline) => writer.outline(outline),
            Shape::Label(label) => writer.label(label),
        };
    }
    text + "\\end{tikzpicture}\n"
}

impl TikzWriter<'_> {
    fn point(&self, (x, y): (f64, f64)) -> String {
        format!("({:.2},{:.2})", self.scale * x, self.scale * y)
    }

    fn colour(&mut self, colour: &str) -> String {
        self.colours.insert(colour.to_owned());
        format!("c{colour}")
    }

    /// `part` is `fill` or `draw`.
    fn paint(&mut self, part: &str, Paint { colour, opacity }: &Paint) -> String {
        let colour = format!("{part}={}", self.colour(colour));
        if *opacity < 1.0 { format!("{colour},{part} opacity={opacity:.2}") } else { colour }
    }

    fn outline(&mut self, Outline { segments, fill, stroke }: &Outline) -> String {
        let mut options = Vec::from_iter(fill.as_ref().map(|paint| self.paint("fill", paint)));
        if let Some(Stroke { paint, width, dashes }) = stroke {
            options.push(self.paint("draw", paint));
            options.push(format!("line width={:.2}bp", self.scale * width));
            let pattern = Vec::from_iter(dashes.iter().map(|[dash, gap]| {
                format!("on {:.2}bp off {:.2}bp", self.scale * dash, self.scale * gap)
            }));
            options.extend(
                (!pattern.is_empty()).then(|| format!("dash pattern={}", pattern.join(" "))),
            );
        }
        let steps = Vec::from_iter(segments.iter().map(|segment| match segment {
            Segment::Move(point) => self.point(*point),
            Segment::Line(point) => format!("-- {}", self.point(*point)),
            Segment::Curve(points) => {
                let [first, second, end] = points.map(|point| self.point(point));
                format!(".. controls {first} and {second} .. {end}")
            }
            Segment::Close => "-- cycle".to_owned(),
        }));
        let lines = Vec::from_iter(steps.chunks(6).map(|line| line.join(" ")));
        format!("\\path[{}] {};\n", options.join(","), lines.join("\n  "))
    }

    fn label(&mut self, label: &PlacedText) -> String {
        let anchor = match label.anchor {
            TextAnchor::Start => "base west",
            TextAnchor::Middle => "base",
            TextAnchor::End => "base east",
        };
        let turn = match label.degrees {
            0.0 => String::new(),
            degrees => format!(",rotate={}", -degrees),
        };
        let size = self.scale * label.size;
        let bold = if label.is_bold { "\\bfseries" } else { "" };
        format!(
            "\\node[anchor={anchor},text={}{turn},font=\\fontsize{{{size:.1}}}{{{size:.1}}}\\selectfont{bold}] at {} {{{}}};\n",
            self.colour(&label.colour),
            self.point(label.at),
            escape(&label.text)
        )
    }
}

//! A figure as a group of Word's own shapes, which is sharp at any size and whose text can be edited.

use super::markup::{font_size, paragraph, styled_run, twips};
use crate::report::charts::shapes::*;
use crate::report::manuscript::page::figure_scale;
use crate::report::rendering::escape_markup;

/// English Metric Units, in which drawings are measured.
const EMU_A_POINT: f64 = 12_700.0;
/// Around a picture, in its units, so that the boxes of labels at its edge stay inside the group.
const BORDER: f64 = 10.0;
const RECTANGLE: &str = r#"<a:prstGeom prst="rect"><a:avLst/></a:prstGeom>"#;
const NO_FILL: &str = "<a:noFill/>";
const NO_LINE: &str = "<a:ln><a:noFill/></a:ln>";

#[derive(Default)]
pub struct DrawingWriter {
    /// Each drawing and each shape of a document has a number of its own.
    last_id: usize,
    /// The points for each unit of the picture being written.
    scale: f64,
}

/// In the units of a picture.
struct BoundingBox {
    corner: (f64, f64),
    size: (f64, f64),
}

impl BoundingBox {
    /// After a quarter turn about its centre.
    fn upright(&self) -> BoundingBox {
        let ((left, top), (width, height)) = (self.corner, self.size);
        let shift = (width - height) / 2.0;
        BoundingBox { corner: (left + shift, top - shift), size: (height, width) }
    }
}

impl DrawingWriter {
    /// A run that stands in the line of text.
    pub fn inline(&mut self, picture: &Picture, number: usize, caption: &str) -> String {
        self.scale = figure_scale(picture, caption);
        let size = (picture.width + 2.0 * BORDER, picture.height + 2.0 * BORDER);
        let extent = self.extent(size);
        // A group is as large as its shapes, so one that is not seen gives it the picture's size.
        let whole = self.placement(&BoundingBox { corner: (-BORDER, -BORDER), size }, 0.0);
        let mut shapes = self.shape(&format!("{whole}{RECTANGLE}{NO_FILL}{NO_LINE}"), None);
        for shape in &picture.shapes {
            shapes += &match shape {
                Shape::Outline(outline) => self.outline(outline),
                Shape::Label(label) => self.label(label, picture.width),
            };
        }
        let id = self.next_id();
        let description = escape_markup(caption);
        format!(
            r#"<w:r><mc:AlternateContent><mc:Choice Requires="wpg"><w:drawing><wp:inline distT="0" distB="0" distL="0" distR="0"><wp:extent {extent}/><wp:effectExtent l="0" t="0" r="0" b="0"/><wp:docPr id="{id}" name="Figure {number}" descr="{description}"/><wp:cNvGraphicFramePr/><a:graphic><a:graphicData uri="http://schemas.microsoft.com/office/word/2010/wordprocessingGroup"><wpg:wgp><wpg:cNvGrpSpPr/><wpg:grpSpPr><a:xfrm><a:off x="0" y="0"/><a:ext {extent}/><a:chOff x="0" y="0"/><a:chExt {extent}/></a:xfrm></wpg:grpSpPr>{shapes}</wpg:wgp></a:graphicData></a:graphic></wp:inline></w:drawing></mc:Choice><mc:Fallback><w:t>This figure needs Word 2010 or later.</w:t></mc:Fallback></mc:AlternateContent></w:r>"#
        )
    }

    fn next_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    fn emu(&self, length: f64) -> i64 {
        (length * self.scale * EMU_A_POINT).round() as i64
    }

    fn extent(&self, (width, height): (f64, f64)) -> String {
        format!(r#"cx="{}" cy="{}""#, self.emu(width).max(1), self.emu(height).max(1))
    }

    /// The box is turned about its centre.
    fn placement(&self, BoundingBox { corner, size }: &BoundingBox, degrees: f64) -> String {
        let [x, y] = [corner.0, corner.1].map(|place| self.emu(place + BORDER));
        let turn = match (60_000.0 * degrees.rem_euclid(360.0)).round() as i64 {
            0 => String::new(),
            angle => format!(r#" rot="{angle}""#),
        };
        format!(r#"<a:xfrm{turn}><a:off x="{x}" y="{y}"/><a:ext {}/></a:xfrm>"#, self.extent(*size))
    }

    fn shape(&mut self, properties: &str, text: Option<String>) -> String {
        let id = self.next_id();
        let (kind, body) = match text {
            None => ("", "<wps:bodyPr/>".to_owned()),
            Some(text) => (
                r#" txBox="1""#,
                format!(
                    r#"<wps:txbx><w:txbxContent>{text}</w:txbxContent></wps:txbx><wps:bodyPr wrap="square" lIns="0" tIns="0" rIns="0" bIns="0" anchor="ctr"><a:noAutofit/></wps:bodyPr>"#
                ),
            ),
        };
        format!(
            "<wps:wsp><wps:cNvPr id=\"{id}\" name=\"Shape {id}\"/><wps:cNvSpPr{kind}/><wps:spPr>{properties}</wps:spPr>{body}</wps:wsp>\n"
        )
    }

    fn outline(&mut self, Outline { segments, fill, stroke }: &Outline) -> String {
        let bounds = bounds(segments);
        let path = String::from_iter(segments.iter().map(|it| self.segment(it, bounds.corner)));
        let [width, height] = [bounds.size.0, bounds.size.1].map(|length| self.emu(length).max(1));
        let is_open = if fill.is_none() { r#" fill="none""# } else { "" };
        let properties = format!(
            r#"{}<a:custGeom><a:avLst/><a:gdLst/><a:ahLst/><a:cxnLst/><a:rect l="0" t="0" r="r" b="b"/><a:pathLst><a:path w="{width}" h="{height}"{is_open}>{path}</a:path></a:pathLst></a:custGeom>{}{}"#,
            self.placement(&bounds, 0.0),
            fill.as_ref().map_or(NO_FILL.to_owned(), solid_fill),
            stroke.as_ref().map_or(NO_LINE.to_owned(), |stroke| self.line(stroke)),
        );
        self.shape(&properties, None)
    }

    fn segment(&self, segment: &Segment, (left, top): (f64, f64)) -> String {
        let points = String::from_iter(segment.points().iter().map(|(x, y)| {
            format!(r#"<a:pt x="{}" y="{}"/>"#, self.emu(x - left), self.emu(y - top))
        }));
        let tag = match segment {
            Segment::Move(_) => "moveTo",
            Segment::Line(_) => "lnTo",
            Segment::Curve(_) => "cubicBezTo",
            Segment::Close => "close",
        };
        format!("<a:{tag}>{points}</a:{tag}>")
    }

    fn line(&self, Stroke { paint, width, dashes }: &Stroke) -> String {
        // In thousandths of a percent of the line's width.
        let dashes = String::from_iter(dashes.iter().map(|lengths| {
            let [dash, gap] = lengths.map(|length| (100_000.0 * length / width).round());
            format!(r#"<a:ds d="{dash}" sp="{gap}"/>"#)
        }));
        let dashes =
            if dashes.is_empty() { dashes } else { format!("<a:custDash>{dashes}</a:custDash>") };
        let width = self.emu(*width);
        format!(r#"<a:ln w="{width}" cap="flat">{}{dashes}<a:round/></a:ln>"#, solid_fill(paint))
    }

    fn label(&mut self, label: &PlacedText, picture_width: f64) -> String {
        let alignment = match label.anchor {
            TextAnchor::Start => "left",
            TextAnchor::Middle => "center",
            TextAnchor::End => "right",
        };
        let bold = if label.is_bold { "<w:b/>" } else { "" };
        // Rounded down, since larger text might not fit.
        let size = font_size((2.0 * label.size * self.scale + 0.3).floor() / 2.0);
        let style = format!(r#"{bold}<w:color w:val="{}"/>{size}"#, label.colour);
        let properties = format!(r#"<w:jc w:val="{alignment}"/><w:rPr>{size}</w:rPr>"#);
        let text = paragraph("FigureText", &properties, &styled_run(&label.text, &style));
        let bounds = text_box(label, picture_width);
        let (place, text) = match label.degrees {
            -90.0 => {
                let bounds = bounds.upright();
                (self.placement(&bounds, 0.0), self.running_upwards(&text, bounds.size))
            }
            degrees => (self.placement(&bounds, degrees), text),
        };
        self.shape(&format!("{place}{RECTANGLE}{NO_FILL}{NO_LINE}"), Some(text))
    }

    /// In the one cell of a table, since LibreOffice turns no other text within a group.
    fn running_upwards(&self, text: &str, (width, height): (f64, f64)) -> String {
        let [width, height] = [width * self.scale, height * self.scale - 2.0].map(twips);
        let last = paragraph("FigureText", r#"<w:spacing w:line="20" w:lineRule="exact"/>"#, "");
        format!(
            r#"<w:tbl><w:tblPr><w:tblW w:w="{width}" w:type="dxa"/><w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="0" w:type="dxa"/><w:right w:w="0" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblGrid><w:gridCol w:w="{width}"/></w:tblGrid><w:tr><w:trPr><w:trHeight w:val="{height}" w:hRule="exact"/></w:trPr><w:tc><w:tcPr><w:textDirection w:val="btLr"/></w:tcPr>{text}</w:tc></w:tr></w:tbl>{last}"#
        )
    }
}

fn solid_fill(Paint { colour, opacity }: &Paint) -> String {
    let alpha = match (100_000.0 * opacity).round() {
        100_000.0.. => String::new(),
        alpha => format!(r#"<a:alpha val="{alpha}"/>"#),
    };
    format!(r#"<a:solidFill><a:srgbClr val="{colour}">{alpha}</a:srgbClr></a:solidFill>"#)
}

fn bounds(segments: &[Segment]) -> BoundingBox {
    let points = segments.iter().flat_map(Segment::points).copied();
    let least = points.clone().reduce(|(x, y), other| (x.min(other.0), y.min(other.1)));
    let greatest = points.reduce(|(x, y), other| (x.max(other.0), y.max(other.1)));
    let ((left, top), (right, bottom)) = least.zip(greatest).unwrap_or_default();
    BoundingBox { corner: (left, top), size: (right - left, bottom - top) }
}

/// Before it is turned. It is wider than the text, which another font must not break.
fn text_box(label: &PlacedText, picture_width: f64) -> BoundingBox {
    let (x, y) = label.at;
    let (before, after) = (x + BORDER, picture_width + BORDER - x);
    let (share_before, room) = match label.anchor {
        TextAnchor::Start => (0.0, after),
        TextAnchor::Middle => (0.5, 2.0 * before.min(after)),
        TextAnchor::End => (1.0, before),
    };
    let needed = label.size * width_in_ems(&label.text);
    let ample = 1.25 * needed + label.size;
    let width = if label.degrees == 0.0 { ample.min(room).max(needed) } else { ample };
    let height = 1.6 * label.size;
    let centre = (x + (0.5 - share_before) * width, y - 0.35 * label.size);
    let (centre_x, centre_y) = rotated(centre, label.at, label.degrees);
    BoundingBox { corner: (centre_x - width / 2.0, centre_y - height / 2.0), size: (width, height) }
}

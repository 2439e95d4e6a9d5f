//! The A4 page, in points, and how a figure fits on it.

use crate::report::charts::shapes::{Picture, width_in_ems};

pub const PAGE_WIDTH: f64 = 595.3;
pub const PAGE_HEIGHT: f64 = 841.9;
pub const MARGIN: f64 = 56.7;
pub const CAPTION_SIZE: f64 = 9.0;
/// The usual text of a figure then has 8 points.
const FIGURE_SCALE: f64 = 8.0 / 13.0;
/// For the heading of a section, and the space around a figure.
const SPARE_HEIGHT: f64 = 70.0;

pub fn line_width(is_landscape: bool) -> f64 {
    (if is_landscape { PAGE_HEIGHT } else { PAGE_WIDTH }) - 2.0 * MARGIN
}

/// The points for each unit of a picture, so that it fits on one page with its caption.
pub fn figure_scale(picture: &Picture, caption: &str) -> f64 {
    let lines = (CAPTION_SIZE * width_in_ems(caption) / line_width(false)).ceil().min(20.0);
    let height = PAGE_HEIGHT - 2.0 * MARGIN - SPARE_HEIGHT - 1.3 * CAPTION_SIZE * lines;
    FIGURE_SCALE.min(height / picture.height).min(line_width(false) / picture.width)
}

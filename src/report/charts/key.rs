//! A key to the series of a chart, in rows under its plot.

use super::canvas::*;

const SAMPLE_WIDTH: f64 = 28.0;

/// `sample` draws that of the series with this position, between two points. A single series needs
/// no key. Gives where it ends.
pub(super) fn draw_key(
    labels: &[&String],
    [start, end]: [f64; 2],
    top: f64,
    canvas: &mut Canvas,
    sample: impl Fn(usize, [Point; 2], &mut Canvas),
) -> f64 {
    if labels.len() < 2 {
        return top;
    }
    let mut left = start;
    let mut middle = top + 10.0;
    for (position, label) in labels.iter().enumerate() {
        let label = wrap(label, end - start - SAMPLE_WIDTH - 12.0, 1).concat();
        let width = SAMPLE_WIDTH + 6.0 + text_width(&label);
        if left > start && left + width > end {
            left = start;
            middle += LINE_HEIGHT + 4.0;
        }
        sample(position, [(left, middle), (left + SAMPLE_WIDTH, middle)], canvas);
        canvas.text((left + SAMPLE_WIDTH + 6.0, middle), label);
        left += width + 22.0;
    }
    middle + 14.0
}

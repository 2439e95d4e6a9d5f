//! Lays charts out as shapes, which `figure.svg` then writes. Charts see published cells only.

mod canvas;
mod flow;
mod intervals;
mod network;

use canvas::Canvas;

use crate::results::{Chart, Published};

/// `None` if there is nothing to draw.
pub(super) fn draw(chart: &Chart, caption: &str, published: &Published) -> Option<Canvas> {
    let mut canvas = Canvas::new(caption);
    match chart {
        Chart::Flow(steps) => flow::draw(steps, published, &mut canvas),
        Chart::Intervals(intervals) => intervals::draw(intervals, published, &mut canvas)?,
        Chart::Network(network) => network::draw(network, published, &mut canvas),
    }
    Some(canvas)
}

//! Lays charts out as shapes, which `figure.svg` then writes. Charts see published cells only.

mod balance;
mod balance_scatter;
mod bars;
mod calibration;
mod canvas;
mod curves;
mod effect_axis;
mod effect_curve;
mod flow;
mod funnel;
mod histograms;
mod intervals;
mod key;
mod lines;
mod matrix;
mod network;
mod onset;
mod overlap;
mod ring;
mod roc;
mod sankey;
pub mod shapes;
mod timeline;
mod trajectory;
mod tree;
mod trend;
mod volcano;

pub(super) use canvas::Canvas;

use crate::results::{Chart, Published};

/// `None` if there is nothing to draw.
pub(super) fn draw(chart: &Chart, caption: &str, published: &Published) -> Option<Canvas> {
    let mut canvas = Canvas::new(caption);
    match chart {
        Chart::Flow(steps) => flow::draw(steps, published, &mut canvas),
        Chart::ArmFlow(arms) => flow::draw_with_arms(arms, published, &mut canvas),
        Chart::Intervals(intervals) => intervals::draw(intervals, published, &mut canvas)?,
        Chart::EffectCurve(curve) => effect_curve::draw(curve, published, &mut canvas)?,
        Chart::Network(network) => network::draw(network, published, &mut canvas),
        Chart::Matrix(network) => matrix::draw(network, published, &mut canvas),
        Chart::Trajectory(network, focus) => {
            trajectory::draw(network, *focus, published, &mut canvas)
        }
        Chart::Ring(ring) => ring::draw(ring, published, &mut canvas),
        Chart::Sankey(sankey) => sankey::draw(sankey, published, &mut canvas)?,
        Chart::Histograms(histograms) => histograms::draw(histograms, published, &mut canvas),
        Chart::Curves(curves) => curves::draw(curves, published, &mut canvas)?,
        Chart::Lines(lines) => lines::draw(lines, published, &mut canvas)?,
        Chart::Balance(rows) => balance::draw(rows, published, &mut canvas)?,
        Chart::BalanceScatter(points) => balance_scatter::draw(points, published, &mut canvas)?,
        Chart::Overlap(overlap) => overlap::draw(overlap, published, &mut canvas)?,
        Chart::Timeline(bars) => timeline::draw(bars, &mut canvas),
        Chart::Tree(branches) => tree::draw(branches, published, &mut canvas),
        Chart::Roc(roc) => roc::draw(roc, published, &mut canvas)?,
        Chart::Calibration(plot) => calibration::draw(plot, published, &mut canvas)?,
        Chart::Bars(bars) => bars::draw(bars, published, &mut canvas)?,
        Chart::Volcano(points) => volcano::draw(points, published, &mut canvas)?,
        Chart::Trend(trend) => trend::draw(trend, published, &mut canvas)?,
        Chart::Onset(series) => onset::draw(series, published, &mut canvas)?,
        Chart::Funnel(funnel) => funnel::draw(funnel, published, &mut canvas)?,
    }
    Some(canvas)
}

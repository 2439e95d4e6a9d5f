//! A Sankey diagram in which each item keeps to one lane, so that it is named once and bands can
//! be followed by eye.

use super::canvas::*;
use crate::results::{CellId, Flow, Published, Sankey, Shown};

const LABEL_WIDTH: f64 = 168.0;
const LEFT: f64 = LABEL_WIDTH + 50.0;
const LEAST_MARGIN: f64 = 58.0;
const BAR: f64 = 9.0;
const HEADER: f64 = 28.0;
/// The height of the lanes' tallest bars together.
const INK_HEIGHT: f64 = 400.0;

fn number(cell: CellId, published: &Published) -> f64 {
    published.cell(cell).number().unwrap_or(0.0)
}

/// For each lane, the size of each step. A masked bar is as tall as the bands that are drawn to or from it.
fn bar_sizes(chart: &Sankey, published: &Published) -> Vec<Vec<f64>> {
    let mut bands = vec![vec![[0.0; 2]; chart.steps.len()]; chart.lanes.len()];
    for flow in &chart.flows {
        bands[flow.from][flow.step - 1][0] += number(flow.size, published);
        bands[flow.to][flow.step][1] += number(flow.size, published);
    }
    Vec::from_iter(chart.lanes.iter().zip(bands).map(|((_, cells), bands)| {
        let steps = cells.iter().zip(bands);
        steps.map(|(cell, [out, into])| number(*cell, published).max(out).max(into)).collect()
    }))
}

fn mean_step(sizes: &[f64]) -> f64 {
    sizes.iter().zip(0..).map(|(size, step)| size * f64::from(step)).sum::<f64>()
        / sizes.iter().sum::<f64>()
}

/// The outline of a band between two points on its upper edge.
fn band((left, start): Point, (right, end): Point, thickness: f64) -> String {
    let middle = left.midpoint(right);
    format!(
        "M{} C{} L{} C{}Z",
        coordinates(&[(left, start)]),
        coordinates(&[(middle, start), (middle, end), (right, end)]),
        coordinates(&[(right, end + thickness)]),
        coordinates(&[
            (middle, end + thickness),
            (middle, start + thickness),
            (left, start + thickness)
        ]),
    )
}

pub(super) fn draw(chart: &Sankey, published: &Published, canvas: &mut Canvas) -> Option<()> {
    let mut flows =
        Vec::from_iter(chart.flows.iter().filter(|flow| number(flow.size, published) > 0.0));
    let sizes = bar_sizes(chart, published);
    let steps = flows.iter().map(|flow| flow.step).max()? + 1;
    let tallest = Vec::from_iter(sizes.iter().map(|lane| lane.iter().copied().fold(0.0, f64::max)));
    let scale = INK_HEIGHT / tallest.iter().sum::<f64>();
    let last = chart.lanes.iter().map(|(_, cells)| published.cell(cells[steps - 1]).to_string());
    let right = WIDTH - LEAST_MARGIN.max(BAR + 8.0 + 0.85 * widest(&Vec::from_iter(last)));
    let x = Vec::from_iter(
        (0..steps).map(|step| LEFT + (right - LEFT) * step as f64 / (steps - 1) as f64),
    );

    // Those that tend to come early go on top.
    let mut order = Vec::from_iter((0..sizes.len()).filter(|lane| tallest[*lane] > 0.0));
    order.sort_by(|one, other| mean_step(&sizes[*one]).total_cmp(&mean_step(&sizes[*other])));
    let mut middles = vec![0.0; sizes.len()];
    let mut colours = vec![GREY; sizes.len()];
    let mut bottom = HEADER;
    for (lane, colour) in order.iter().zip(PALETTE.into_iter().cycle()) {
        let label = wrap(&chart.lanes[*lane].0, LABEL_WIDTH, 8);
        let height = (scale * tallest[*lane]).max(label.len() as f64 * LINE_HEIGHT - 4.0) + 9.0;
        middles[*lane] = bottom + height / 2.0;
        colours[*lane] = colour;
        canvas.lines((4.0, middles[*lane]), &label);
        bottom += height;
        canvas.line((0.0, bottom), (LEFT - 4.0, bottom)).stroke(RULE, 0.6);
    }
    let top = |lane: usize, step: usize| middles[lane] - scale * sizes[lane][step] / 2.0;

    // Bands leave and arrive in the order of their other ends, so that those of one bar never cross.
    flows.sort_by(|one, other| {
        middles[one.from]
            .total_cmp(&middles[other.from])
            .then(middles[one.to].total_cmp(&middles[other.to]))
    });
    let mut taken = vec![vec![[0.0; 2]; steps]; sizes.len()];
    for Flow { step, from, to, size } in flows {
        let thickness = scale * number(*size, published);
        let [start, end] = [(*from, step - 1, 0), (*to, *step, 1)].map(|(lane, step, side)| {
            taken[lane][step][side] += thickness;
            top(lane, step) + taken[lane][step][side] - thickness
        });
        let outline = band((x[step - 1] + BAR, start), (x[*step], end), thickness);
        let tip =
            format!("{} → {}: {}", chart.lanes[*from].0, chart.lanes[*to].0, published.cell(*size));
        canvas.path(&outline).fill(colours[*from]).with("opacity", "0.42").tip(tip);
    }
    for (step, heading) in chart.steps[..steps].iter().enumerate() {
        canvas.text((x[step] + BAR / 2.0, HEADER / 2.0 - 2.0), heading).anchor("middle").bold();
        for lane in order.iter().copied().filter(|lane| sizes[*lane][step] > 0.0) {
            canvas
                .rectangle((x[step], top(lane, step)), BAR, (scale * sizes[lane][step]).max(1.0))
                .fill(colours[lane]);
            let cell = published.cell(chart.lanes[lane].1[step]);
            let width = 0.85 * text_width(&cell.to_string());
            let offset = if step == 0 { -5.0 - width / 2.0 } else { BAR + 5.0 + width / 2.0 };
            let colour = if *cell == Shown::Masked { GREY } else { INK };
            canvas.tag((x[step] + offset, middles[lane]), cell.to_string()).fill(colour);
        }
    }
    canvas.height = bottom as u32 + 6;
    Some(())
}

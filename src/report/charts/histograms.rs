//! Small histograms side by side, one for each variable, with a bar for each group.

use super::canvas::*;
use crate::results::{CellId, Format, Histograms, Published, Shown};

const PLOT: f64 = 84.0;
const PANEL: f64 = PLOT + 56.0;
const MARGIN: f64 = 44.0;
/// The room for the title of an axis.
const TITLE: f64 = 22.0;

pub(super) fn draw(chart: &Histograms, published: &Published, canvas: &mut Canvas) {
    let bars = (chart.cuts.len() + 1) * chart.series.len();
    let columns = if bars > 24 { 1 } else { chart.panels.len().clamp(2, 3) };
    let mut x = MARGIN;
    let mut top = 0.0;
    for (label, colour) in chart.series.iter().zip(PALETTE).filter(|_| chart.series.len() > 1) {
        let label = wrap(label, (WIDTH - MARGIN) / chart.series.len() as f64 - 30.0, 1).concat();
        canvas.rectangle((x, 5.0), 11.0, 11.0).fill(colour);
        (x, top) = (x + 30.0 + text_width(&label), 26.0);
        canvas.text((x - 14.0 - text_width(&label), 10.5), label);
    }
    let width = (WIDTH - TITLE) / columns as f64;
    for (at, (title, counts)) in chart.panels.iter().enumerate() {
        let corner =
            (TITLE + width * (at % columns) as f64 + MARGIN, top + PANEL * (at / columns) as f64);
        let title_width = width - 12.0;
        canvas
            .text(
                (corner.0 - MARGIN + 6.0, corner.1 + 10.0),
                wrap(title, title_width * 1.15, 1).concat(),
            )
            .with("font-size", "11")
            .tip(title);
        panel(&chart.cuts, counts, corner, width - MARGIN - 10.0, published, canvas);
    }
    let bottom = top + PANEL * chart.panels.len().div_ceil(columns) as f64;
    let right = TITLE + width * chart.panels.len().min(columns) as f64;
    canvas.text(((TITLE + MARGIN).midpoint(right), bottom + 2.0), chart.axes[0]).anchor("middle");
    canvas.upright_text((9.0, top.midpoint(bottom)), chart.axes[1]);
    canvas.height = (bottom + TITLE - 8.0) as u32;
}

/// `counts` has one for each band of each series.
fn panel(
    cuts: &[String],
    counts: &[Vec<CellId>],
    (left, top): Point,
    width: f64,
    published: &Published,
    canvas: &mut Canvas,
) {
    let bottom = top + 26.0 + PLOT;
    let band = width / (cuts.len() + 1) as f64;
    let highest = counts
        .iter()
        .flatten()
        .filter_map(|cell| published.cell(*cell).number())
        .fold(3.0, f64::max);
    let y = LinearScale { values: [0.0, highest], ends: [bottom, bottom - PLOT] };
    for tick in round_ticks(highest, 3) {
        canvas.line((left, y.at(tick)), (left + width, y.at(tick))).stroke(RULE, 0.6);
        canvas
            .text(
                (left - 4.0, y.at(tick)),
                match tick {
                    1e6.. => format!("{}M", tick / 1e6),
                    1e5.. => format!("{}k", tick / 1e3),
                    _ => Format::Whole.apply(tick),
                },
            )
            .anchor("end")
            .fill(GREY)
            .with("font-size", "11");
    }
    let bar = 0.84 * band / counts.len() as f64;
    for ((series, cells), colour) in counts.iter().enumerate().zip(PALETTE) {
        for (at, cell) in cells.iter().enumerate() {
            let x = left + band * (at as f64 + 0.08) + bar * series as f64;
            let shown = published.cell(*cell);
            let unit = if shown.format() == Some(Format::Percent) { "%" } else { "" };
            match shown.number() {
                Some(height) => canvas
                    .rectangle((x, y.at(height)), bar, bottom - y.at(height))
                    .tip(format!("{shown}{unit}")),
                None if *shown == Shown::Undefined => continue,
                None => canvas.text((x + bar / 2.0, bottom - 7.0), "×").anchor("middle"),
            }
            .fill(colour);
        }
    }
    canvas.line((left, bottom), (left + width, bottom)).stroke(INK, 1.0);
    let widest = widest(cuts);
    for (at, cut) in cuts.iter().enumerate().step_by(((widest + 2.0) / band).ceil() as usize) {
        let x = left + band * (at + 1) as f64;
        canvas.line((x, bottom), (x, bottom + 3.0)).stroke(INK, 1.0);
        canvas.text((x, bottom + 11.0), cut).anchor("middle").with("font-size", "11");
    }
}

//! A Love plot: each variable's absolute standardised difference, before and after.

use super::canvas::*;
use super::intervals::marker;
use crate::base::decimal::show;
use crate::results::{BalanceRow, Published};

const HEADER: f64 = 30.0;
const WIDEST_LABEL: f64 = 300.0;
/// The customary limit of good balance.
pub(super) const BALANCED: f64 = 0.1;

pub(super) fn draw(rows: &[BalanceRow], published: &Published, canvas: &mut Canvas) -> Option<()> {
    let mut rows = Vec::from_iter(rows.iter().map(|row| {
        let sizes = [row.before, row.after].map(|cell| published.cell(cell).number().map(f64::abs));
        (wrap(&row.label, WIDEST_LABEL, 3), sizes)
    }));
    rows.sort_by(|(_, one), (_, other)| {
        other[0].unwrap_or(-1.0).total_cmp(&one[0].unwrap_or(-1.0))
    });
    let highest = rows.iter().flat_map(|(_, values)| *values).flatten().reduce(f64::max)?;
    let highest = 1.06 * highest.max(1.5 * BALANCED);
    let left = widest(rows.iter().flat_map(|(label, _)| label)).max(90.0) + 30.0;
    let right = WIDTH - 20.0;
    let x = LinearScale { values: [0.0, highest], ends: [left, right] };
    let heights = rows.iter().map(|(label, _)| label.len() as f64 * LINE_HEIGHT + 6.0);
    let (middles, bottom) = canvas.striped_rows(HEADER, heights);
    for tick in round_ticks(highest, 8) {
        canvas.line((x.at(tick), HEADER), (x.at(tick), bottom)).stroke(RULE, 0.6);
        canvas.tick((x.at(tick), bottom), show(tick));
    }
    canvas
        .line((x.at(BALANCED), HEADER), (x.at(BALANCED), bottom))
        .stroke(INK, 1.0)
        .with("stroke-dasharray", "4 3");
    canvas.line((left, bottom), (right, bottom)).stroke(INK, 1.0);
    canvas
        .text(((left + right) / 2.0, bottom + 35.0), "Absolute standardised mean difference")
        .anchor("middle");
    for (offset, name) in [(-80.0, "Before"), (10.0, "After")] {
        marker(((left + right) / 2.0 + offset, HEADER / 2.0), name == "After", canvas);
        canvas.text(((left + right) / 2.0 + offset + 10.0, HEADER / 2.0), name);
    }
    for (middle, (label, [before, after])) in middles.into_iter().zip(&rows) {
        canvas.lines((6.0, middle), label);
        if let Some((before, after)) = before.zip(*after) {
            canvas.line((x.at(before), middle), (x.at(after), middle)).stroke(GREY, 0.8);
        }
        for (value, is_after) in [(before, false), (after, true)] {
            if let Some(value) = value {
                marker((x.at(*value), middle), is_after, canvas);
            }
        }
    }
    canvas.height = bottom as u32 + 48;
    Some(())
}

//! A Love plot: each variable's absolute standardised difference, before and after.

use super::canvas::*;
use super::intervals::marker;
use crate::base::decimal::show;
use crate::results::{BalanceRow, Published};

const HEADER: f64 = 30.0;
const WIDEST_LABEL: f64 = 300.0;
/// The customary limit of good balance.
const BALANCED: f64 = 0.1;

pub(super) fn draw(rows: &[BalanceRow], published: &Published, canvas: &mut Canvas) -> Option<()> {
    let measured = |row: &BalanceRow| {
        (
            wrap(&row.label, WIDEST_LABEL, 3),
            [row.before, row.after].map(|cell| published.cell(cell).number().map(f64::abs)),
        )
    };
    let mut rows: Vec<_> = rows.iter().map(measured).collect();
    rows.sort_by(|(_, one), (_, other)| {
        other[0].unwrap_or(-1.0).total_cmp(&one[0].unwrap_or(-1.0))
    });
    let highest = 1.06
        * rows
            .iter()
            .flat_map(|(_, values)| *values)
            .flatten()
            .reduce(f64::max)?
            .max(1.5 * BALANCED);
    let left =
        rows.iter().flat_map(|(label, _)| label).map(|line| text_width(line)).fold(90.0, f64::max)
            + 30.0;
    let right = WIDTH - 20.0;
    let x = |value: f64| left + value / highest * (right - left);
    let height = |label: &[String]| label.len() as f64 * LINE_HEIGHT + 6.0;
    let bottom = HEADER + rows.iter().map(|(label, _)| height(label)).sum::<f64>();
    let tops = || {
        rows.iter()
            .scan(HEADER, |top, row| Some((std::mem::replace(top, *top + height(&row.0)), row)))
    };

    for (top, (label, _)) in tops().step_by(2) {
        canvas.rectangle((0.0, top), WIDTH, height(label)).fill(PALE);
    }
    for tick in round_ticks(highest, 8) {
        canvas.line((x(tick), HEADER), (x(tick), bottom)).stroke(RULE, 0.6);
        canvas.tick((x(tick), bottom), show(tick));
    }
    canvas
        .line((x(BALANCED), HEADER), (x(BALANCED), bottom))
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
    for (top, (label, [before, after])) in tops() {
        let middle = top + height(label) / 2.0;
        canvas.lines((6.0, middle), label);
        if let Some((before, after)) = before.zip(*after) {
            canvas.line((x(before), middle), (x(after), middle)).stroke(GREY, 0.8);
        }
        for (value, is_after) in [(before, false), (after, true)] {
            if let Some(value) = value {
                marker((x(*value), middle), is_after, canvas);
            }
        }
    }
    canvas.height = bottom as u32 + 48;
    Some(())
}

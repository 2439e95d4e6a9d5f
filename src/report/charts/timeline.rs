//! A design diagram: bars on an axis of days around index. Only the order of days is to scale, so
//! that a day and a decade can both be read.

use std::collections::BTreeSet;

use super::canvas::*;
use crate::base::day::Step;
use crate::results::{Bar, BarKind};

const HEADER: f64 = 26.0;
const KIND_WIDTH: f64 = 74.0;
const WIDEST_LABEL: f64 = 200.0;
/// Half the width of the index day.
const DAY: f64 = 4.0;
const SMALL: &str = "11";

fn style(kind: BarKind) -> (&'static str, &'static str) {
    match kind {
        BarKind::Inclusion => ("Inclusion", BLUE),
        BarKind::Exclusion => ("Exclusion", "#a12622"),
        BarKind::Covariate => ("Variable", GREY),
        BarKind::Exposure => ("Exposure", ORANGE),
        BarKind::FollowUp => ("", "#7fb39c"),
        BarKind::Outcome => ("Outcome", "#2e7d5b"),
    }
}

fn signed(step: Step) -> String {
    let (amount, unit) = match step {
        Step::Days(0) => return "0".to_owned(),
        Step::Days(days) => (days, "d"),
        Step::Months(months) if months % 12 == 0 => (months / 12, "y"),
        Step::Months(months) => (months, "mo"),
    };
    format!("{}{} {unit}", if amount < 0 { "−" } else { "+" }, amount.abs())
}

fn extent(bar: &Bar) -> String {
    let open_end =
        if bar.kind >= BarKind::FollowUp && bar.from.is_some() { "exit" } else { "any later" };
    match (bar.from, bar.to) {
        _ if bar.is_updated => "updated over time".to_owned(),
        (None, None) => "any time".to_owned(),
        (Some(Step::ZERO), Some(Step::ZERO)) => "at index".to_owned(),
        (None, Some(to)) => format!("ever to {}", signed(to)),
        (Some(from), to) if to == Some(from) => signed(from),
        (Some(from), to) => {
            format!("{} to {}", signed(from), to.map_or(open_end.to_owned(), signed))
        }
    }
}

/// The days that bars start or end on get equal room, on each side of index.
struct DayAxis {
    days: Vec<i32>,
    left: f64,
    room: f64,
    before: usize,
}

impl DayAxis {
    fn index(&self) -> f64 {
        self.left + (self.before + 1) as f64 * self.room
    }

    /// The middle of a day.
    fn position(&self, day: i32) -> f64 {
        match self.days.iter().position(|marked| *marked == day) {
            Some(rank) => self.left + (rank + 1 + usize::from(day > 0)) as f64 * self.room,
            None => self.index() + 2.0 * DAY * f64::from(day),
        }
    }
}

pub(super) fn draw(bars: &[Bar], canvas: &mut Canvas) {
    let labels: Vec<Vec<String>> =
        bars.iter().map(|bar| wrap(&bar.label, WIDEST_LABEL, 3)).collect();
    let left = KIND_WIDTH + widest(labels.iter().flatten()).max(80.0) + 18.0;
    let right =
        WIDTH - bars.iter().map(|bar| 0.87 * text_width(&extent(bar))).fold(0.0, f64::max) - 18.0;
    let steps: BTreeSet<(i32, Step)> = bars
        .iter()
        .flat_map(|bar| [bar.from, bar.to])
        .flatten()
        .map(|step| (step.nominal_days(), step))
        .collect();
    let mut steps = Vec::from_iter(steps.into_iter().filter(|(day, _)| day.abs() > 1));
    steps.dedup_by_key(|(day, _)| *day);
    let days: Vec<i32> = steps.iter().map(|(day, _)| *day).collect();
    let axis = DayAxis {
        left,
        room: (right - left) / (days.len() + 2) as f64,
        before: days.partition_point(|day| *day < 0),
        days,
    };

    let heights = labels.iter().map(|label| label.len() as f64 * LINE_HEIGHT + 5.0);
    let (middles, bottom) = canvas.striped_rows(HEADER, heights);
    canvas
        .rectangle((axis.index() - DAY, HEADER - 4.0), 2.0 * DAY, bottom - HEADER + 4.0)
        .fill(RULE);
    canvas.text((axis.index(), HEADER / 2.0 - 2.0), "Index date").anchor("middle").bold();
    canvas.line((left, bottom), (right, bottom)).stroke(INK, 1.0);
    let mut free_from = f64::MIN;
    for (day, step) in steps
        .iter()
        .take(axis.before)
        .chain(&[(0, Step::ZERO)])
        .chain(steps.iter().skip(axis.before))
    {
        let x = axis.position(*day);
        let half = text_width(&signed(*step)) / 2.0 + 3.0;
        if *day != 0 {
            canvas.line((x, HEADER), (x, bottom)).stroke(RULE, 0.6);
        }
        if x - half >= free_from {
            canvas.tick((x, bottom), signed(*step));
            free_from = x + half;
        }
    }
    for ((bar, label), y) in bars.iter().zip(&labels).zip(middles) {
        let (kind, colour) = style(bar.kind);
        canvas.text((6.0, y), kind).fill(colour).with("font-size", SMALL).bold();
        canvas.lines((KIND_WIDTH, y), label);
        canvas.text((WIDTH - 6.0, y), extent(bar)).anchor("end").with("font-size", SMALL);
        canvas.polygon(&outline(bar, y, &axis, right)).fill(colour);
    }
    canvas.height = bottom as u32 + 28;
}

fn outline(bar: &Bar, y: f64, axis: &DayAxis, right: f64) -> Vec<Point> {
    let [start, end] = [(bar.from, -1.0), (bar.to, 1.0)].map(|(step, side)| {
        let day = step?.nominal_days();
        let is_one_day = day.abs() <= 1 || bar.from == bar.to;
        Some(axis.position(day) + if is_one_day { side * DAY } else { 0.0 })
    });
    let start = start.unwrap_or(axis.left + 8.0);
    let end = end.unwrap_or(right - 8.0).max(start);
    // An open end is pointed.
    let [back, front] = [(bar.from, start - 8.0), (bar.to, end + 8.0)]
        .map(|(step, x)| step.is_none().then_some((x, y)));
    let corners = [
        Some((start, y - 5.5)),
        Some((end, y - 5.5)),
        front,
        Some((end, y + 5.5)),
        Some((start, y + 5.5)),
        back,
    ];
    corners.into_iter().flatten().collect()
}

//! A flow chart of a cohort's selection, with those who leave set to the right. It may go on in arms.

use super::canvas::*;
use crate::report::phrases::spell;
use crate::results::{ArmFlow, FlowStep, Phrase, Published};

const PADDING: f64 = 7.0;
const TOP: f64 = 4.0;
/// Between two boxes, if no one leaves there.
const ARROW: f64 = 20.0;
/// Boxes at the side may overlap the gap between two main ones by this much at each end.
const TUCK: f64 = 9.0;
const ALONE: BoxColumn = BoxColumn { spine: 210.0, width: 300.0, side: [400.0, 700.0] };
const ABOVE_ARMS: BoxColumn = BoxColumn { spine: 380.0, width: 250.0, side: [525.0, WIDTH - 2.0] };

/// Where the boxes of some steps lie.
#[derive(Clone, Copy)]
struct BoxColumn {
    spine: f64,
    width: f64,
    /// The left and the right of the boxes of those who leave.
    side: [f64; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum BoxKind {
    Step,
    Side,
    Last,
}

struct TextBox {
    lines: Vec<String>,
    width: f64,
}

struct FlowDrawer<'a> {
    published: &'a Published,
    canvas: &'a mut Canvas,
}

impl TextBox {
    fn new((heading, counts): &(String, Phrase), width: f64, published: &Published) -> TextBox {
        let room = width - 4.0 * PADDING;
        let mut lines = wrap(heading, room, 8);
        if !counts.0.is_empty() {
            lines.extend(wrap(&spell(counts, published), room, 8));
        }
        TextBox { lines, width }
    }

    fn height(&self) -> f64 {
        self.lines.len() as f64 * LINE_HEIGHT + 2.0 * PADDING
    }

    fn draw(&self, (left, top): Point, height: f64, kind: BoxKind, canvas: &mut Canvas) {
        let (fill, stroke) = match kind {
            BoxKind::Step => ("#ffffff", GREY),
            BoxKind::Side => (PALE, GREY),
            BoxKind::Last => ("#e9f0f9", BLUE),
        };
        canvas
            .rectangle((left, top), self.width, height)
            .with("rx", "3")
            .fill(fill)
            .stroke(stroke, 1.0);
        let first = top + (height - self.height()) / 2.0 + PADDING;
        for (line, text) in self.lines.iter().enumerate() {
            let middle = (left + self.width / 2.0, first + (line as f64 + 0.5) * LINE_HEIGHT);
            let shape = canvas.text(middle, text).anchor("middle");
            if kind == BoxKind::Last {
                shape.bold();
            }
        }
    }
}

impl BoxColumn {
    fn of_arm(arm: usize, arms: usize) -> BoxColumn {
        let room = WIDTH / arms as f64;
        let spine = room * (arm as f64 + 0.5);
        let side = [spine + 24.0, spine + room / 2.0 - 6.0];
        BoxColumn { spine, width: (room - 16.0).min(ABOVE_ARMS.width), side }
    }

    /// How far a box at the side may reach beside the main ones.
    fn tuck(self) -> f64 {
        if self.side[0] > self.spine + self.width / 2.0 { TUCK } else { -TUCK }
    }
}

impl FlowDrawer<'_> {
    /// Steps side by side, each with an arrow from above unless they are the first. Gives their bottom.
    fn row(&mut self, steps: &[(BoxColumn, &FlowStep)], top: f64, kind: BoxKind) -> f64 {
        let sides = Vec::from_iter(steps.iter().map(|(column, step)| {
            let width = column.side[1] - column.side[0];
            step.removed.as_ref().map(|removed| TextBox::new(removed, width, self.published))
        }));
        let gaps = steps.iter().zip(&sides);
        let gaps = gaps
            .filter_map(|((column, _), side)| Some(side.as_ref()?.height() - 2.0 * column.tuck()));
        let gap = gaps.fold(if top > TOP { ARROW } else { 0.0 }, f64::max);
        let boxes = steps
            .iter()
            .map(|(column, step)| TextBox::new(&step.remaining, column.width, self.published));
        let boxes = Vec::from_iter(boxes);
        let height = boxes.iter().map(TextBox::height).fold(0.0, f64::max);
        for (((column, _), side), main) in steps.iter().zip(sides).zip(boxes) {
            let BoxColumn { spine, width, side: [side_left, _] } = *column;
            if gap > 0.0 {
                self.canvas.arrow((spine, top), (spine, top + gap), GREY);
            }
            if let Some(side) = side {
                let middle = top + gap / 2.0 - 2.0;
                self.canvas.arrow((spine, middle), (side_left, middle), GREY);
                side.draw(
                    (side_left, middle - side.height() / 2.0),
                    side.height(),
                    BoxKind::Side,
                    self.canvas,
                );
            }
            main.draw((spine - width / 2.0, top + gap), height, kind, self.canvas);
        }
        top + gap + height
    }

    fn trunk(&mut self, steps: &[FlowStep], column: BoxColumn, last: BoxKind) -> f64 {
        steps.iter().enumerate().fold(TOP, |top, (position, step)| {
            let kind = if position + 1 == steps.len() { last } else { BoxKind::Step };
            self.row(&[(column, step)], top, kind)
        })
    }

    /// Lines down from these places, and one across that joins them to the others. Gives its height.
    fn junction(&mut self, above: &[f64], below: &[f64], top: f64) -> f64 {
        let bottom = top + 0.8 * ARROW;
        for x in above {
            self.canvas.line((*x, top), (*x, bottom)).stroke(GREY, 1.2);
        }
        let all = above.iter().chain(below).copied();
        let [left, right] = [all.clone().fold(WIDTH, f64::min), all.fold(0.0, f64::max)];
        self.canvas.line((left, bottom), (right, bottom)).stroke(GREY, 1.2);
        bottom
    }
}

pub(super) fn draw(steps: &[FlowStep], published: &Published, canvas: &mut Canvas) {
    let bottom = FlowDrawer { published, canvas }.trunk(steps, ALONE, BoxKind::Last);
    canvas.height = (bottom + TOP) as u32;
}

pub(super) fn draw_with_arms(flow: &ArmFlow, published: &Published, canvas: &mut Canvas) {
    let ArmFlow { trunk, arms, joined, .. } = flow;
    let Some(stages) = arms.first().map(Vec::len) else { return draw(trunk, published, canvas) };
    let mut drawer = FlowDrawer { published, canvas };
    let columns = Vec::from_iter((0..arms.len()).map(|arm| BoxColumn::of_arm(arm, arms.len())));
    let spines = Vec::from_iter(columns.iter().map(|column| column.spine));
    let mut bottom = drawer.trunk(trunk, ABOVE_ARMS, BoxKind::Step);
    bottom = drawer.junction(&[ABOVE_ARMS.spine], &spines, bottom);
    for stage in 0..stages {
        let steps =
            columns.iter().zip(arms).filter_map(|(column, arm)| Some((*column, arm.get(stage)?)));
        let is_last = stage + 1 == stages && joined.is_none();
        bottom = drawer.row(
            &Vec::from_iter(steps),
            bottom,
            if is_last { BoxKind::Last } else { BoxKind::Step },
        );
    }
    if let Some(step) = joined {
        bottom = drawer.junction(&spines, &[ABOVE_ARMS.spine], bottom);
        let column =
            BoxColumn { side: [ABOVE_ARMS.spine + 24.0, ABOVE_ARMS.spine + 274.0], ..ABOVE_ARMS };
        bottom = drawer.row(&[(column, step)], bottom, BoxKind::Last);
    }
    canvas.height = (bottom + TOP) as u32;
}

//! A flow chart of a cohort's selection, with those who leave set to the right.

use super::canvas::*;
use crate::report::phrases::spell;
use crate::results::{FlowStep, Phrase, Published};

const BOX_WIDTH: f64 = 300.0;
const MAIN_LEFT: f64 = 60.0;
const SIDE_LEFT: f64 = 400.0;
const PADDING: f64 = 7.0;
/// Boxes at the side may overlap the gap between two main ones by this much at each end.
const TUCK: f64 = 9.0;

struct TextBox {
    heading: Vec<String>,
    counts: Vec<String>,
}

impl TextBox {
    fn new((heading, counts): &(String, Phrase), published: &Published) -> TextBox {
        let width = BOX_WIDTH - 4.0 * PADDING;
        TextBox {
            heading: wrap(heading, width, 6),
            counts: wrap(&spell(counts, published), width, 3),
        }
    }

    fn height(&self) -> f64 {
        (self.heading.len() + self.counts.len()) as f64 * LINE_HEIGHT + 2.0 * PADDING
    }

    fn draw(&self, (left, top): Point, fill: &str, is_bold: bool, canvas: &mut Canvas) {
        canvas
            .rectangle((left, top), BOX_WIDTH, self.height())
            .with("rx", "3")
            .fill(fill)
            .stroke(if is_bold { BLUE } else { GREY }, 1.0);
        for (line, text) in self.heading.iter().chain(&self.counts).enumerate() {
            let middle =
                (left + BOX_WIDTH / 2.0, top + PADDING + (line as f64 + 0.5) * LINE_HEIGHT);
            let shape = canvas.text(middle, text).anchor("middle");
            if is_bold {
                shape.bold();
            }
        }
    }
}

pub(super) fn draw(steps: &[FlowStep], published: &Published, canvas: &mut Canvas) {
    let spine = MAIN_LEFT + BOX_WIDTH / 2.0;
    let mut top = 4.0;
    for (position, step) in steps.iter().enumerate() {
        if let Some(removed) = &step.removed {
            let side = TextBox::new(removed, published);
            let gap = side.height() - 2.0 * TUCK;
            canvas.arrow((spine, top), (spine, top + gap), GREY);
            canvas.arrow((spine, top + gap / 2.0 - 2.0), (SIDE_LEFT, top + gap / 2.0 - 2.0), GREY);
            side.draw((SIDE_LEFT, top - TUCK - 2.0), PALE, false, canvas);
            top += gap;
        }
        let main = TextBox::new(&step.remaining, published);
        let is_last = position + 1 == steps.len();
        main.draw((MAIN_LEFT, top), if is_last { "#e9f0f9" } else { "#ffffff" }, is_last, canvas);
        top += main.height();
    }
    canvas.height = top as u32 + 4;
}

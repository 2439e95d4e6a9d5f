//! Which item comes first, second and so on, as tables and a Sankey diagram.

mod compute;
mod present;

pub use compute::{ItemFlows, compute};
pub use present::{FLOWS, STEPS, Wholes, present};

use crate::frame::Items;
use crate::methods::shared::input::Input;
use crate::results::{CountId, Draft};

pub fn write(
    input: &Input,
    draft: &mut Draft,
    items: &Items,
    everyone: CountId,
    least: u64,
    wholes: &Wholes,
) {
    present(input, &compute(input, items, least), draft, everyone, wholes);
}

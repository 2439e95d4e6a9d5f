//! How far past index one must see to know a value. The checks for bias rest on this.
//!
//! Days here are counted from the index date, and are upper bounds: they hold for every entry.

mod bridged;
mod comparisons;
mod ends;
mod facts;
mod lineage;
mod look_back;
mod redated;
mod starts;
mod state;

pub use lineage::CohortReach;
pub use look_back::LookBack;
pub use state::{MOST_STEPS, Reach, UNBOUNDED};

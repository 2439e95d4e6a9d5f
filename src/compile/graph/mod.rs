//! Builds the plan's nodes, and answers questions about them. It knows no expression or name.

mod builder;
mod built_ins;
mod categories;
mod censored;
mod changes;
mod dates;
mod entries;
mod impossible;
mod links;
mod nodes;
mod origins;
mod ranges;
mod substitution;

pub use builder::{PlanBuilder, Variation};
pub use built_ins::{BUILT_IN_VALUES, YIELDING_VALUES, built_in, phenotype_output};
pub use categories::{
    level_of, may_be_read_code, same_category, spelt_alike, spelt_as_in, spelt_as_part_of,
};
pub use censored::heeding_operators;
pub use changes::{cuts_for, is_stale, period_of, sources_of, starts_each};
pub use entries::CandidateRows;
pub use impossible::{refuse_impossible_order, refuse_impossible_window};
pub use links::{has_link, link_node};

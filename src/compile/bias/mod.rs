//! Refuses designs that look ahead: immortal time, a follow-up outcome in disguise, and a
//! predictor that is anchored on the outcome. It only reads what is compiled.

mod anchoring;
mod case_series;
mod compared_days;
mod crossover;
mod cuts;
mod days_at_risk;
mod descriptions;
mod design;
mod endings;
mod gaps;
mod index_day;
mod interruption;
mod late_index;
mod measured;
mod of_outcome;
mod records;
mod refusals;
mod review;
mod risk_window;
mod self_controlled;
mod sequence_order;
mod study;
mod treatment;

pub use design::ReviewedDesign;
pub use interruption::review_interruption;
pub use records::{can_overlap, records, share_records};
pub use review::review_design;
pub use sequence_order::review_order;
pub use study::CompiledStudy;

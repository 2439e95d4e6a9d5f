//! What a model says of one term, and the table and forest plot of such estimates.

mod estimate;
mod table;

pub use estimate::{Estimate, MaybeEstimate};
pub use table::{EffectMeasure, EstimateLine, EstimateTable};

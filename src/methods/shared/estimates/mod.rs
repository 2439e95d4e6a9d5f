//! What a model says of one term, and the table and forest plot of such estimates.

mod estimate;
mod measure;
mod profile;
mod table;

pub use estimate::{Estimate, MaybeEstimate};
pub use measure::{EffectMeasure, EstimateCells, NNT_NOTE, number_needed};
pub use profile::{PROFILE_TABLE, ProfileForm};
pub use table::{EstimateLine, EstimateTable, FIRTH_NOTE};

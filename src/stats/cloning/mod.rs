//! Cloning, censoring and weighting, for starting a treatment within a grace period against never
//! starting it (Cain et al., 2010).
//!
//! Days count from index, which is day 0. On each day the outcome comes first, and those who are
//! followed on may then start or stop. So a day's weight has the factors of the days before it.

mod curves;
mod entries;
mod positivity;
mod weights;

pub use entries::{TrialArm, TrialEntry, TrialPiece};
pub use positivity::ArmWeights;
pub use weights::{TrialFit, TrialModels};

//! Rates and risks over follow-up.

mod curves;
pub(super) mod incidence;
pub(super) mod survival;
pub(super) mod time_series;
pub(super) mod trial;

//! Rates and risks over follow-up.

pub(super) mod incidence;
pub(super) mod survival;
pub(super) mod time_series;

//! What `incidence` and `proportion` share: groups by calendar period, standardisation and trends.
//!
//! `lexis` divides each row's time among the groups of `groups` and the strata of `strata`, and adds
//! it up at once. `direct`, `indirect` and `trends` make estimates of those totals, with the variances
//! of `robust` where rows depend on one another. `present` and `standardised_table` show them.

mod birthday;
mod cell;
mod differences;
mod direct;
mod estimate;
pub mod groups;
mod indirect;
pub mod lexis;
mod periods;
pub mod present;
pub mod results;
mod robust;
pub mod settings;
mod standardised_table;
mod strata;
mod table;
mod trends;
pub mod words;

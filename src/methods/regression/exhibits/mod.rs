//! What every regression presents. [`RegressionReport`] has the parts in their order.

mod count_cells;
mod curves;
mod diagnostics;
mod main_table;
mod marginal;
mod model_cells;
mod profiles;
mod report;
mod subgroups;

pub(super) use diagnostics::present_controls;
pub(super) use report::RegressionReport;

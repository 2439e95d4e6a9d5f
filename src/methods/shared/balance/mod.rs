//! The balance of variables between two groups, before and after weighting. Wherever there is
//! something for each group, the unexposed come first.

pub mod variable_cells;
pub mod variables;

//! What several families of methods use. Families import this, and never one another.

pub mod balance;
pub mod comparability;
pub mod controls;
pub mod dependence;
pub mod diagnostics;
pub mod disproportion;
pub mod estimates;
pub mod flows;
pub mod folds;
pub mod groups;
pub mod input;
pub mod items;
pub mod levels;
pub mod paths;
pub mod person_years;
pub mod rates;
pub mod roc;
pub mod rows;
pub mod settings;
pub mod subgroups;
pub mod terms;
pub mod time_scale;
pub mod totals;
pub mod yes_or_no;

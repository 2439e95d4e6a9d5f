//! Regression models. What they share is split as each of them is, into `compute` and `present`.

mod compute;
mod cox;
mod logistic;
mod present;
mod settings;

pub(super) use cox::COX;
pub(super) use logistic::LOGISTIC;

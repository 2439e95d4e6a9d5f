//! Regression models.

mod logistic;
mod terms;
mod yes_or_no;

pub(super) use logistic::LOGISTIC;

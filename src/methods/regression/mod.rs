//! Regression models. Each method's `compute` says how its outcome is modelled, and hands that to
//! `estimation`. Its `present` words the summary, and hands the results to `exhibits`.

mod cox;
mod estimation;
mod exhibits;
mod linear;
mod logistic;
mod poisson;
mod settings;
mod words;

pub(super) use cox::COX;
pub(super) use linear::LINEAR;
pub(super) use logistic::LOGISTIC;
pub(super) use poisson::{POISSON, POISSON_FOR_RISKS};
pub(super) use words::{has_e_values, is_in_sentences, model_sentences};

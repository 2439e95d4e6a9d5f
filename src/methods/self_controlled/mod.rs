//! Designs that compare each case with itself. A method's `compute` makes `periods` and `terms` of
//! its frame and hands them to `estimation`. Its `present` hands the results to `exhibits`.

mod case_crossover;
mod counts;
mod estimation;
mod exhibits;
mod periods;
mod sccs;
mod settings;
mod subgroups;
mod terms;
mod words;

pub(super) use case_crossover::CASE_CROSSOVER;
pub(super) use sccs::SCCS;
pub(super) use words::{design_sentences, is_in_design_sentences};

//! The words that every layer of the compiler uses: spans, diagnostics, the tree and the plan.

pub(super) use super::diagnostics::*;
pub(super) use crate::base::day::Step;
pub(super) use crate::base::diagnostic::Diagnostic;
pub(super) use crate::base::source::Span;
pub(super) use crate::plan::*;
pub(super) use crate::syntax::tree::*;

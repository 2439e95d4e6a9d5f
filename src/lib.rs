//! A compiler for epidemiological studies. `docs/architecture.md` is the map of these modules.

pub mod base;
pub mod compile;
pub mod plan;
pub mod syntax;

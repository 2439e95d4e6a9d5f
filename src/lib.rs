//! A compiler for epidemiological studies. `docs/architecture.md` is the map of these modules.

pub mod base;
pub mod compile;
pub mod data;
pub mod engine;
pub mod frame;
pub mod methods;
pub mod plan;
pub mod results;
pub mod stats;
pub mod syntax;

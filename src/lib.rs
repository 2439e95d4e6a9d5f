//! A compiler for epidemiological studies. `docs/architecture.md` is the map of these modules.

pub mod atlas;
pub mod base;
pub mod cli;
pub mod compile;
pub mod data;
pub mod engine;
pub mod frame;
pub mod lsp;
pub mod methods;
pub mod plan;
pub mod report;
pub mod results;
pub mod run;
pub mod simulate;
pub mod sql;
pub mod stats;
pub mod syntax;

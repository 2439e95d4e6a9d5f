//! From syntax trees to a [`crate::plan::Plan`]: names, types and the forms that a reader could
//! take two ways. Each folder uses only those above it in this table.
//!
//! | Folder | Its type | Job |
//! |---|---|---|
//! | `input` | `Program` | the parsed files, and what they are compiled against |
//! | `graph` | `PlanBuilder` | adds nodes, answers questions about them, collects diagnostics |
//! | `codes` | `WrittenCodes` | code lists |
//! | `values` | `Value` | what an expression stands for; conversions and operators |
//! | `names` | `NameTable` | what is declared and used, and what each expression became |
//! | `expressions` | `Lowerer` | from an expression to a value; the built-in functions |
//! | `cohorts` | `PartialCohort` | cohorts and outcomes |
//! | `bias` | `BiasReview` | reads an analysis, and refuses one that looks ahead |
//! | `analyses` | `PartialAnalysis` | settings to a frame request and options |
//! | `study` | `StudyCompiler` | the declarations in order; claims, variants and examples |
//!
//! A name is compiled when it is first used, so an expression may need a cohort or an analysis.
//! `expressions::DeclarationCompiler` is the one way back for that.
//!
//! Nothing here reads a file. A step that fails reports why and returns `None`, and steps that
//! are handed `None` stay silent, so that one run shows every fault once.

mod analyses;
mod bias;
mod codes;
mod cohorts;
mod diagnostics;
mod expressions;
mod graph;
mod input;
mod names;
mod prelude;
mod study;
mod values;

pub use bias::share_records;
pub use cohorts::COHORT_SETTINGS;
pub use expressions::function_forms;
pub use graph::{BUILT_IN_VALUES, YIELDING_VALUES};
pub use input::{CompileContext, Program, Workspace};
pub use study::{TABLE_SETTINGS, compile, infer_schema, workbench};

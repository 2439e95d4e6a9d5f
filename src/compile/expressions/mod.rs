//! Lowers expressions to values. `Lowerer::lower` has an arm for each form of expression, and
//! `functions` a row for each built-in function.

mod call;
mod code_functions;
mod definitions;
mod event_functions;
mod functions;
mod logic;
mod lookup;
mod lowerer;
mod scores;
mod summaries;
mod terms;
mod window_lengths;
mod windows;

pub use call::cut_points;
pub use functions::function_forms;
pub use functions::is_function;
pub use lowerer::{DeclarationCompiler, Lowerer};

//! What the compiler is given: the parsed files, and the data and methods to check them against.

mod context;
mod header;
mod program;
mod settings;

pub use context::CompileContext;
pub use context::Workspace;
pub use program::{MAX_CHAIN, Program};
pub use settings::{GivenSettings, check_settings, has_unknown};

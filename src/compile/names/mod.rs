//! What a study declares and uses, what is in scope, and what each expression became.

mod scope;
mod table;
mod traces;

pub use scope::Scope;
pub use table::{Declared, NameTable};
pub use traces::{ExprForm, Trace, Traces};

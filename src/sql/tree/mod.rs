//! SQL as a typed tree that knows no dialect, the functions that build it, and its printer.
//!
//! Only this module sees the nodes, so other code can write no SQL as text. Where an expression
//! is wanted, a `&'static str` is a column, a `char` or [`string`] is a literal, and a tuple is a list.

mod dialect;
mod dialects;
mod expressions;
mod functions;
mod layout;
mod lists;
mod nodes;
mod printer;
mod queries;
#[cfg(test)]
mod tests;

pub use dialect::{
    JOINED_TABLE, JoinedTable, MAIN_TABLE, SlotBinding, TableColumns, TableStorage, TypedValue,
};
pub use dialects::DialectRef;
pub use expressions::*;
pub use functions::*;
pub use lists::SqlList;
pub use nodes::{
    FromItem, Ident, Query, Select, SelectItem, SortOrder, Sql, SqlObject, SqlStatement, SqlType,
};
pub use queries::*;

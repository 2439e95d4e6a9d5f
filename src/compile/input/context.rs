//! What a study is compiled against.

use std::collections::BTreeMap;

use crate::base::source::{SourceId, Sources};
use crate::compile::prelude::*;

pub struct CompileContext<'a> {
    pub sources: &'a Sources,
    pub schema: &'a Schema,
    pub methods: &'a [&'static Signature],
    /// The values given with `--set`.
    pub overrides: &'a BTreeMap<String, Expr>,
    pub workspace: &'a dyn Workspace,
}

/// The compiler's only way to other files. Paths are relative to the file that they stand in.
pub trait Workspace {
    /// Gives the same id for the same file, however the path is spelt.
    fn open_study(&mut self, path: &Word, sources: &mut Sources) -> Result<SourceId, Diagnostic>;

    /// The codes in one column of a code-list file.
    fn read_codes(&self, path: &Word, column: &str) -> Result<Vec<String>, Diagnostic>;

    /// A column `a|b` is the first of those that the file has. With a last `|`, it may have none.
    fn read_columns(&self, path: &Word, columns: &[String]) -> Result<FileColumns, Diagnostic>;

    fn read_text(&self, path: &Word) -> Result<String, Diagnostic>;
}

//! What the reader of each typed format gives.

use crate::base::diagnostic::Checked;
use crate::data::table::columns::{BatchSink, Stop};
use crate::data::table::file::InputFile;
use crate::data::table::header::Binding;

/// The most rows that a batch needs.
pub(super) const BATCH: usize = 4096;

pub(in crate::data::table) type OpenTypedFile = (Box<dyn TypedParts>, Binding);

pub(in crate::data::table) trait TypedParts: Send {
    fn next(&mut self, file: &InputFile) -> Checked<Option<Box<dyn TypedPart>>>;
}

/// Some rows, which any thread may read, once.
pub(in crate::data::table) trait TypedPart: Send {
    fn read(&mut self, file: &InputFile, take: BatchSink) -> Result<(), Stop>;
}

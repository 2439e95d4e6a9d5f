//! Files of statistics programs and spreadsheets, whose cells have types.

mod block;
mod excel;
mod merged;
mod parts;
mod sas;
mod sas_encodings;
mod sas_formats;
mod stata;
mod stata_formats;
mod stata_numbers;
mod text;
mod transport;
mod units;

pub(super) use parts::TypedPart;
use parts::TypedParts;

use super::file::TableFile;
use super::header::Binding;
use super::kind::FileKind;
use crate::base::diagnostic::Checked;
use crate::base::progress::Progress;
use crate::data::mapping::Source;

pub(super) struct TypedReader<'a> {
    file: &'a TableFile,
    progress: &'a dyn Progress,
    parts: Box<dyn TypedParts>,
}

impl<'a> TypedReader<'a> {
    pub fn open(
        file: &'a TableFile,
        source: &Source,
        progress: &'a dyn Progress,
    ) -> Checked<(Self, Binding)> {
        let (parts, binding) = file.guarded(|| match file.kind() {
            FileKind::Sas => sas::open(file, source),
            FileKind::Transport => transport::open(file, source),
            FileKind::Stata => stata::open(file, source),
            _ => excel::open(file, source),
        })?;
        Ok((TypedReader { file, progress, parts }, binding))
    }

    pub fn next(&mut self) -> Checked<Option<Box<dyn TypedPart>>> {
        let part = self.file.guarded(|| self.parts.next(self.file))?;
        if part.is_none() {
            self.progress.advance(self.file.size().unwrap_or(0));
        }
        Ok(part)
    }
}

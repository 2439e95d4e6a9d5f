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

use parts::OpenTypedFile;
pub(super) use parts::{TypedPart, TypedParts};

use super::file::InputFile;
use super::kind::FileType;
use crate::base::diagnostic::Checked;
use crate::data::mapping::Source;

pub(super) fn open(file: &InputFile, source: &Source) -> Checked<OpenTypedFile> {
    file.guarded(|| match file.kind() {
        FileType::Sas => sas::open(file, source),
        FileType::Transport => transport::open(file, source),
        FileType::Stata => stata::open(file, source),
        _ => excel::open(file, source),
    })
}

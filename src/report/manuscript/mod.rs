//! The report as a Word file and as LaTeX. Both are written from the same text as the other formats.

mod blocks;
mod columns;
mod latex;
mod page;
mod prose;
mod text;
mod word;

use super::view::Report;
use blocks::Manuscript;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ManuscriptFormat {
    Word,
    Latex,
}

impl ManuscriptFormat {
    pub const ALL: [ManuscriptFormat; 2] = [ManuscriptFormat::Word, ManuscriptFormat::Latex];

    /// What `--format` calls it.
    pub fn extension(self) -> &'static str {
        match self {
            ManuscriptFormat::Word => "docx",
            ManuscriptFormat::Latex => "tex",
        }
    }

    pub fn file_name(self) -> String {
        format!("report.{}", self.extension())
    }

    pub(super) fn write(self, report: &Report) -> Vec<u8> {
        let manuscript = Manuscript::new(report);
        match self {
            ManuscriptFormat::Word => word::file(&manuscript),
            ManuscriptFormat::Latex => latex::source(&manuscript).into_bytes(),
        }
    }
}

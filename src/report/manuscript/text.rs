//! Paragraphs, and the runs of like text in them.

pub struct Paragraph {
    pub kind: ParagraphKind,
    pub runs: Vec<TextRun>,
}

#[derive(Clone, PartialEq)]
pub enum ParagraphKind {
    /// From 1 to 3.
    Heading(usize),
    Body,
    Caution,
    /// A term, and its meaning.
    Definition,
    /// In so many lists or quotations. Only the first paragraph of a list's item has a marker.
    Indented {
        depth: usize,
        marker: String,
    },
    /// One line, whose spaces count.
    Code,
}

#[derive(Clone, Default)]
pub struct TextRun {
    pub text: String,
    pub is_bold: bool,
    pub is_italic: bool,
    pub is_code: bool,
    pub is_struck_out: bool,
}

impl TextRun {
    pub fn plain(text: &str) -> TextRun {
        TextRun { text: text.to_owned(), ..TextRun::default() }
    }
}

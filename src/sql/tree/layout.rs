//! Breaks text into lines: a group stands on one line if it fits there, as in Wadler's printer.

const WIDTH: usize = 100;
/// Deeper nesting is not shown, so that lines keep some room.
const DEEPEST_INDENT: usize = 40;

pub enum SqlDoc {
    Text(String),
    /// This text if its group fits on the line, and otherwise a new line.
    Break(&'static str),
    Sequence(Vec<SqlDoc>),
    Indent(Box<SqlDoc>),
    Group(Box<SqlDoc>),
    /// Items with a space between them, or a new line around one that does not fit.
    Fill(Vec<SqlDoc>),
}

/// A sequence of documents and texts.
macro_rules! seq {
    ($($part:expr),* $(,)?) => { SqlDoc::Sequence(vec![$(SqlDoc::from($part)),*]) };
}
pub(super) use seq;

impl<T: Into<String>> From<T> for SqlDoc {
    fn from(text: T) -> SqlDoc {
        SqlDoc::Text(text.into())
    }
}

impl SqlDoc {
    pub fn indent(self) -> SqlDoc {
        SqlDoc::Indent(Box::new(self))
    }

    pub fn group(self) -> SqlDoc {
        SqlDoc::Group(Box::new(self))
    }

    /// What is left of some room after it, if it fits there as one line.
    pub fn room_after(&self, room: usize) -> Option<usize> {
        match self {
            SqlDoc::Text(text) => room.checked_sub(text.len()),
            SqlDoc::Break(text) => room.checked_sub(text.len()),
            SqlDoc::Indent(inner) | SqlDoc::Group(inner) => inner.room_after(room),
            SqlDoc::Sequence(parts) => {
                parts.iter().try_fold(room, |room, part| part.room_after(room))
            }
            SqlDoc::Fill(items) => {
                let room = room.checked_sub(items.len().saturating_sub(1))?;
                items.iter().try_fold(room, |room, item| item.room_after(room))
            }
        }
    }

    pub fn render(&self) -> String {
        let mut page = LineWriter::default();
        page.write(self, 0, false);
        page.text
    }
}

#[derive(Default)]
struct LineWriter {
    text: String,
    line_start: usize,
}

impl LineWriter {
    fn write(&mut self, doc: &SqlDoc, indent: usize, is_flat: bool) {
        match doc {
            SqlDoc::Text(text) => self.text += text,
            SqlDoc::Break(text) if is_flat => self.text += text,
            SqlDoc::Break(_) => self.new_line(indent),
            SqlDoc::Sequence(parts) => {
                parts.iter().for_each(|part| self.write(part, indent, is_flat))
            }
            SqlDoc::Indent(inner) => self.write(inner, indent + 2, is_flat),
            SqlDoc::Group(inner) => self.write(inner, indent, is_flat || self.fits(inner, 0)),
            SqlDoc::Fill(items) => {
                let mut last_start = self.line_start;
                for (at, item) in items.iter().enumerate() {
                    match is_flat || last_start == self.line_start && self.fits(item, 1) {
                        _ if at == 0 => {}
                        true => self.text += " ",
                        false => self.new_line(indent),
                    }
                    last_start = self.line_start;
                    self.write(item, indent, is_flat);
                }
            }
        }
    }

    fn fits(&self, doc: &SqlDoc, gap: usize) -> bool {
        doc.room_after(WIDTH.saturating_sub(self.text.len() - self.line_start + gap)).is_some()
    }

    fn new_line(&mut self, indent: usize) {
        self.text += "\n";
        self.line_start = self.text.len();
        self.text.extend(std::iter::repeat_n(' ', indent.min(DEEPEST_INDENT)));
    }
}

//! Prints shapes within a width, and keeps each comment beside the lexeme that it was beside.

use super::shapes::Doc;
use crate::syntax::fragment::Rule;
use crate::syntax::lexemes::Lexeme;
use crate::syntax::parser::ParsedFile;
use crate::syntax::tree::Comment;

const WIDTH: usize = 100;
const INDENT: &str = "  ";

pub(super) struct LayoutPrinter<'a> {
    text: &'a str,
    lexemes: &'a [Lexeme],
    /// Those not yet printed.
    comments: &'a [Comment],
    out: String,
    depth: usize,
    /// Where the last thing printed ended in `text`.
    read: usize,
    /// How many line ends must come before the next thing.
    owed: usize,
    /// Whether a blank line that the author left before the next thing stays.
    keeps_blank: bool,
}

/// Where the first and the last lexeme of some shapes start.
fn ends(shapes: &[Doc], is_first: bool) -> Option<usize> {
    let mut ends = shapes.iter().filter_map(|shape| match shape {
        Doc::Lexeme(start) => Some(*start),
        Doc::Indent(parts) | Doc::Group { parts, .. } => ends(parts, is_first),
        Doc::Break | Doc::LastComma => None,
    });
    if is_first { ends.next() } else { ends.next_back() }
}

impl<'a> LayoutPrinter<'a> {
    pub fn new(text: &'a str, file: &'a ParsedFile) -> Self {
        LayoutPrinter {
            text,
            lexemes: &file.lexemes,
            comments: &file.comments,
            out: String::new(),
            depth: 0,
            read: 0,
            owed: 0,
            keeps_blank: true,
        }
    }

    pub fn start_declaration(&mut self, is_set_apart: bool) {
        (self.owed, self.keeps_blank) = (1 + usize::from(is_set_apart), true);
    }

    pub fn finish(mut self) -> String {
        self.start_declaration(false);
        self.comments_before(self.text.len());
        if self.out.is_empty() { self.out } else { self.out + "\n" }
    }

    fn lexeme(&self, start: usize) -> &'a Lexeme {
        &self.lexemes[self.lexemes.partition_point(|lexeme| lexeme.span.start < start)]
    }

    /// The room that is left after the shapes on one line, if they can stand on one.
    fn room_after(&self, shapes: &[Doc], room: usize) -> Option<usize> {
        shapes.iter().try_fold(room, |room, shape| match shape {
            Doc::Lexeme(start) => {
                let lexeme = self.lexeme(*start);
                let width =
                    self.text[lexeme.span.range()].chars().take_while(|c| *c != '\n').count();
                room.checked_sub(width + usize::from(lexeme.is_spaced))
            }
            Doc::Group { is_always_broken: true, .. } => None,
            Doc::Indent(parts) | Doc::Group { parts, .. } => self.room_after(parts, room),
            Doc::Break | Doc::LastComma => Some(room),
        })
    }

    fn fits(&self, shapes: &[Doc]) -> bool {
        let first = ends(shapes, true).unwrap_or(0);
        let last = ends(shapes, false).unwrap_or(0);
        let next = self.comments.partition_point(|comment| comment.span.start < first);
        let column = match self.owed > 0 || next > 0 {
            true => INDENT.len() * self.depth,
            false => self.out.chars().rev().take_while(|c| *c != '\n').take(WIDTH).count(),
        };
        self.comments.get(next).is_none_or(|comment| comment.span.start > last)
            && self.room_after(shapes, WIDTH.saturating_sub(column)).is_some()
    }

    pub fn print(&mut self, shape: &Doc) {
        self.print_all(std::slice::from_ref(shape), false);
    }

    fn print_all(&mut self, shapes: &[Doc], is_broken: bool) {
        for (at, shape) in shapes.iter().enumerate() {
            match shape {
                Doc::Lexeme(start) => self.write_lexeme(*start),
                Doc::Break if is_broken => {
                    (self.owed, self.keeps_blank) = (self.owed.max(1), at > 0)
                }
                Doc::LastComma if is_broken => self.out.push(','),
                Doc::Break | Doc::LastComma => {}
                Doc::Indent(parts) => {
                    self.depth += 1;
                    self.print_all(parts, is_broken);
                    // Comments before a closing bracket belong inside it.
                    if let Some(closer) = ends(&shapes[at + 1..], true) {
                        self.keeps_blank = true;
                        self.comments_before(closer);
                    }
                    self.depth -= 1;
                }
                Doc::Group { parts, is_always_broken } => {
                    self.print_all(parts, *is_always_broken || !self.fits(parts))
                }
            }
        }
    }

    fn write_lexeme(&mut self, start: usize) {
        let lexeme = self.lexeme(start);
        // A comma goes before any comment, to stay with what it follows.
        if lexeme.rule == Rule::comma {
            return self.out.push(',');
        }
        self.comments_before(start);
        self.keeps_blank &=
            !matches!(lexeme.rule, Rule::close_curly | Rule::close_round | Rule::close_square);
        let is_spaced =
            lexeme.is_spaced && !(lexeme.rule == Rule::close_curly && self.out.ends_with('{'));
        self.write(lexeme.span.range(), if is_spaced { " " } else { "" });
    }

    fn comments_before(&mut self, start: usize) {
        while let Some(comment) = self.comments.first().filter(|comment| comment.span.start < start)
        {
            self.comments = &self.comments[1..];
            let text = comment.span.start..comment.span.start + comment.text.trim_end().len();
            if self.read > 0 && !self.text[self.read..text.start].contains('\n') {
                self.out.extend(["  ", &self.text[text.clone()]]);
                self.read = text.end;
            } else {
                self.owed = self.owed.max(1);
                let keeps_blank = self.keeps_blank;
                self.write(text, "");
                self.keeps_blank = keeps_blank;
            }
            self.owed = self.owed.max(1);
        }
    }

    fn write(&mut self, range: std::ops::Range<usize>, space: &str) {
        if self.owed > 0 && !self.out.is_empty() {
            let gap = self.text[self.read..range.start].split('\n');
            // The first and last of these are only the ends of lines that hold something.
            let lines = Vec::from_iter(gap.skip(1));
            let had_blank = lines.iter().rev().skip(1).any(|line| line.trim().is_empty());
            self.out += &"\n".repeat(self.owed.max(1 + usize::from(had_blank && self.keeps_blank)));
            self.out += &INDENT.repeat(self.depth);
        } else if !self.out.is_empty() {
            self.out += space;
        }
        self.out += &self.text[range.clone()];
        (self.read, self.owed, self.keeps_blank) = (range.end, 0, false);
    }
}

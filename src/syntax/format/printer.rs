//! Prints shapes within a width, and keeps each comment beside the lexeme that it was beside.

use super::shapes::Shape;
use crate::syntax::Rule;
use crate::syntax::lexemes::Lexeme;
use crate::syntax::tree::{Comment, File};

const WIDTH: usize = 100;
const INDENT: &str = "  ";

pub(super) struct Printer<'a> {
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
fn ends(shapes: &[Shape], is_first: bool) -> Option<usize> {
    let end = |shape: &Shape| match shape {
        Shape::Lexeme(start) => Some(*start),
        Shape::Indent(parts) | Shape::Group { parts, .. } => ends(parts, is_first),
        Shape::Break | Shape::LastComma => None,
    };
    if is_first { shapes.iter().find_map(end) } else { shapes.iter().rev().find_map(end) }
}

impl<'a> Printer<'a> {
    pub fn new(text: &'a str, file: &'a File) -> Self {
        let (lexemes, comments) = (&file.lexemes[..], &file.comments[..]);
        Printer {
            text,
            lexemes,
            comments,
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
        &self.lexemes[self.lexemes.partition_point(|own| own.span.start < start)]
    }

    /// The room that is left after the shapes on one line, if they can stand on one.
    fn room_after(&self, shapes: &[Shape], room: usize) -> Option<usize> {
        shapes.iter().try_fold(room, |room, shape| match shape {
            Shape::Lexeme(start) => {
                let lexeme = self.lexeme(*start);
                let width =
                    self.text[lexeme.span.range()].chars().take_while(|c| *c != '\n').count();
                room.checked_sub(width + usize::from(lexeme.is_spaced))
            }
            Shape::Group { is_always_broken: true, .. } => None,
            Shape::Indent(parts) | Shape::Group { parts, .. } => self.room_after(parts, room),
            Shape::Break | Shape::LastComma => Some(room),
        })
    }

    fn fits(&self, shapes: &[Shape]) -> bool {
        let (first, last) = (ends(shapes, true).unwrap_or(0), ends(shapes, false).unwrap_or(0));
        let next = self.comments.partition_point(|comment| comment.span.start < first);
        let column = match self.owed > 0 || next > 0 {
            true => INDENT.len() * self.depth,
            false => self.out.chars().rev().take_while(|c| *c != '\n').take(WIDTH).count(),
        };
        self.comments.get(next).is_none_or(|comment| comment.span.start > last)
            && self.room_after(shapes, WIDTH.saturating_sub(column)).is_some()
    }

    pub fn print(&mut self, shape: &Shape) {
        self.print_all(std::slice::from_ref(shape), false);
    }

    fn print_all(&mut self, shapes: &[Shape], is_broken: bool) {
        for (at, shape) in shapes.iter().enumerate() {
            match shape {
                Shape::Lexeme(start) => self.write_lexeme(*start),
                Shape::Break if is_broken => {
                    (self.owed, self.keeps_blank) = (self.owed.max(1), at > 0)
                }
                Shape::LastComma if is_broken => self.out.push(','),
                Shape::Break | Shape::LastComma => {}
                Shape::Indent(parts) => {
                    self.depth += 1;
                    self.print_all(parts, is_broken);
                    // Comments before a closing bracket belong inside it.
                    if let Some(closer) = ends(&shapes[at + 1..], true) {
                        self.keeps_blank = true;
                        self.comments_before(closer);
                    }
                    self.depth -= 1;
                }
                Shape::Group { parts, is_always_broken } => {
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
            let had_blank = gap
                .rev()
                .skip(1)
                .collect::<Vec<_>>()
                .split_last()
                .is_some_and(|(_, lines)| lines.iter().any(|line| line.trim().is_empty()));
            self.out += &"\n".repeat(self.owed.max(1 + usize::from(had_blank && self.keeps_blank)));
            self.out += &INDENT.repeat(self.depth);
        } else if !self.out.is_empty() {
            self.out += space;
        }
        self.out += &self.text[range.clone()];
        (self.read, self.owed, self.keeps_blank) = (range.end, 0, false);
    }
}

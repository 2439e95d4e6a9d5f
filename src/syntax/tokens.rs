//! A flat pass over a file. It keeps the comments, cuts the file into declarations, and finds
//! the faults that a parser would report far from their cause, or only after deep recursion.

use super::tree::Comment;
use super::{Fragment, MAX_NESTING, Rule};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

pub(super) struct Scan {
    pub comments: Vec<Comment>,
    pub pieces: Vec<Piece>,
}

/// The text of one declaration, up to the next.
pub(super) struct Piece {
    pub span: Span,
    pub fault: Option<Diagnostic>,
}

pub(super) fn scan(file: Fragment) -> Scan {
    let mut comments = Vec::new();
    let mut pieces = Vec::new();
    let mut current = Cutter { piece: Piece { span: file.span, fault: None }, open: Vec::new() };
    let tokens = match file.parse(Rule::tokens) {
        Ok(mut whole) => whole.child().into_inner(),
        Err(fault) => {
            return Scan { comments, pieces: vec![Piece { span: file.span, fault: Some(fault) }] };
        }
    };
    for token in tokens {
        let span = file.span_of(&token);
        match token.as_rule() {
            Rule::comment => comments.push(file.word(&token)),
            Rule::declaration_start => pieces.push(current.cut(file, span.start)),
            rule => {
                if let Err(fault) = current.check(file, rule, span) {
                    current.piece.fault.get_or_insert(fault);
                }
            }
        }
    }
    pieces.push(current.cut(file, file.span.end));
    let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
    pieces.retain(|piece| !file.text[piece.span.range()].lines().all(is_blank));
    Scan { comments, pieces }
}

struct Cutter {
    piece: Piece,
    /// The brackets that are open.
    open: Vec<Span>,
}

impl Cutter {
    fn cut(&mut self, file: Fragment, at: usize) -> Piece {
        let unclosed = self.open.last().map(|span| never_closed(file, *span));
        let fault = self.piece.fault.take().or(unclosed);
        let piece = Piece { span: Span { end: at, ..self.piece.span }, fault };
        self.piece.span.start = at;
        self.open.clear();
        piece
    }

    fn check(&mut self, file: Fragment, rule: Rule, span: Span) -> Result<(), Diagnostic> {
        let text = &file.text[span.range()];
        match rule {
            _ if self.piece.fault.is_some() => Ok(()),
            Rule::opening if self.open.len() >= MAX_NESTING => Err(too_deep(span)),
            Rule::opening => {
                self.open.push(span);
                Ok(())
            }
            Rule::closing => match self.open.pop() {
                Some(opening) if closer(&file.text[opening.range()]) == text => Ok(()),
                Some(opening) => Err(never_closed(file, opening).label(span, "this comes first")),
                None => Err(Diagnostic::error(format!("this `{text}` closes nothing"))
                    .at(span)
                    .help("remove it, or add the bracket that it should close")),
            },
            Rule::unclosed_quote => {
                let quote = if text.starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
                let place = if quote == "\"" { "on the same line" } else { "after the text" };
                Err(Diagnostic::error("this quote is never closed")
                    .at(Span { end: span.start + quote.len(), ..span })
                    .help(format!("add `{quote}` {place}")))
            }
            Rule::curly_quote => Err(Diagnostic::error(format!("`{text}` is a curly quote"))
                .label(span, "word processors put these in")
                .help("put a straight `\"` at both ends")),
            _ => Ok(()),
        }
    }
}

fn closer(opening: &str) -> &'static str {
    match opening {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

fn never_closed(file: Fragment, span: Span) -> Diagnostic {
    let opening = &file.text[span.range()];
    Diagnostic::error(format!("this `{opening}` is never closed"))
        .at(span)
        .help(format!("add `{}` where it should end", closer(opening)))
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(format!("this is nested deeper than the limit of {MAX_NESTING}"))
        .at(span)
        .help("give an inner part a name with `define`")
}

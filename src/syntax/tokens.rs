//! A flat pass over a file. It keeps the comments, cuts the file into declarations, and finds
//! the faults that a parser would report far from their cause, or only after deep recursion.

use super::fragment::{Fragment, MAX_NESTING, Rule, too_deep};
use super::tree::Comment;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

pub(super) struct TokenScan {
    pub comments: Vec<Comment>,
    pub pieces: Vec<DeclarationText>,
}

/// The text of one declaration, up to the next.
pub(super) struct DeclarationText {
    pub span: Span,
    pub fault: Option<Diagnostic>,
}

pub(super) fn scan(file: Fragment) -> TokenScan {
    let mut comments = Vec::new();
    let mut pieces = Vec::new();
    let mut current = DeclarationSplitter {
        piece: DeclarationText { span: file.span, fault: None },
        open: Vec::new(),
    };
    let tokens = match file.parse(Rule::tokens) {
        Ok(mut whole) => whole.child().into_inner(),
        Err(fault) => {
            return TokenScan {
                comments,
                pieces: vec![DeclarationText { span: file.span, fault: Some(fault) }],
            };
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
    pieces.retain(|piece| {
        let mut lines = file.text[piece.span.range()].lines().map(str::trim);
        lines.any(|line| !line.is_empty() && !line.starts_with('#'))
    });
    TokenScan { comments, pieces }
}

struct DeclarationSplitter {
    piece: DeclarationText,
    /// The brackets that are open.
    open: Vec<Span>,
}

impl DeclarationSplitter {
    fn cut(&mut self, file: Fragment, at: usize) -> DeclarationText {
        let unclosed = self.open.last().map(|span| never_closed(file, *span));
        let fault = self.piece.fault.take().or(unclosed);
        let piece = DeclarationText { span: Span { end: at, ..self.piece.span }, fault };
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

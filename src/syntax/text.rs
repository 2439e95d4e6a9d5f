//! The body of a `text`: Markdown, with results and arithmetic on them between `{{` and `}}`.

use pest::iterators::Pair;

use super::expressions::{number, operator};
use super::fragment::{Children, Fragment, MAX_NESTING, Rule, too_deep};
use super::tree::*;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

const WHAT_MAY_STAND: &str = "between `{{` and `}}` stands a result, a `param`, or arithmetic on them with `+`, `-`, `*` and `/`";

impl Fragment<'_> {
    pub(super) fn text_pieces(self, pair: &Pair<Rule>) -> Result<Vec<WrittenPiece>, Diagnostic> {
        let quotes = if pair.as_rule() == Rule::long_string { 3 } else { 1 };
        let whole = self.span_of(pair);
        let mut at = whole.start + quotes;
        let end = whole.end - quotes;
        // Indentation that all lines share is layout; Markdown would make a code block of it.
        let lines = self.text[at..end].lines().skip(1).filter(|line| !line.trim().is_empty());
        let margin = lines.map(|line| &line[..line.len() - line.trim_start().len()]).min();
        let margin = format!("\n{}", margin.unwrap_or_default());

        let mut pieces = Vec::new();
        while let Some(open) = self.text[at..end].find("{{").map(|offset| at + offset) {
            let Some(close) = self.text[open..end].find("}}").map(|offset| open + offset) else {
                return Err(Diagnostic::error("this `{{` is never closed")
                    .at(Span::new(whole.source, open..open + 2))
                    .help("write a result as `{{ adults.n }}`"));
            };
            let inside = Fragment { span: Span::new(whole.source, open + 2..close), ..self };
            pieces.push(WrittenPiece::Markdown(self.text[at..open].replace(&margin, "\n")));
            pieces.push(WrittenPiece::Quoted(inside.placeholder()?));
            at = close + 2;
        }
        pieces.push(WrittenPiece::Markdown(self.text[at..end].replace(&margin, "\n")));
        Ok(pieces)
    }

    fn placeholder(self) -> Result<WrittenFormula, Diagnostic> {
        // The flat pass over the file does not look inside quotes.
        if self.text[self.span.range()].matches('(').count() > MAX_NESTING {
            return Err(too_deep(self.span));
        }
        let mut whole =
            self.parse(Rule::placeholder).map_err(|error| error.note(WHAT_MAY_STAND))?;
        self.formula(whole.child())
    }

    fn formula(self, pair: Pair<Rule>) -> Result<WrittenFormula, Diagnostic> {
        let rule = pair.as_rule();
        let span = self.tight_span(&pair);
        let mut parts = Children::of(pair.clone());
        Ok(match rule {
            Rule::number => WrittenFormula::Number(number(pair.as_str(), span)?),
            Rule::name => WrittenFormula::Param(self.word(&pair)),
            Rule::quoted_result => self.quoted_result(parts, span),
            Rule::quoted_call => WrittenFormula::Call {
                function: self.word(&parts.child()),
                arguments: parts.map(|part| self.formula(part)).collect::<Result<_, _>>()?,
            },
            Rule::quoted_value if parts.child_if(Rule::minus).is_some() => {
                WrittenFormula::Negative(Box::new(self.formula(parts.child())?))
            }
            _ => {
                let first = self.formula(parts.child())?;
                let mut rest = Vec::new();
                while let Some(sign) = parts.next() {
                    rest.push((operator(sign.as_rule()), self.formula(parts.child())?));
                }
                if rest.is_empty() { first } else { WrittenFormula::Chain(Box::new(first), rest) }
            }
        })
    }

    fn quoted_result(self, mut parts: Children, span: Span) -> WrittenFormula {
        let owner = self.word(&parts.child());
        let second = self.word(&parts.child());
        let key = parts.next().map(|key| self.string(&key));
        match (key, parts.next().map(|field| self.word(&field))) {
            (Some(key), None) => WrittenFormula::Row { owner, table: second, key, span },
            (Some(key), Some(field)) => WrittenFormula::Result(WrittenAddress {
                owner,
                row: Some((second, key)),
                field,
                span,
            }),
            (None, _) => {
                WrittenFormula::Result(WrittenAddress { owner, row: None, field: second, span })
            }
        }
    }
}

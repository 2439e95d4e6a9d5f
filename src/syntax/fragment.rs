//! The grammar, and the means to read the pairs that pest makes of a part of a file.

use pest::iterators::{Pair, Pairs};

use super::tree::Word;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

/// How deep brackets, `if`s and `not`s may nest.
pub const MAX_NESTING: usize = 64;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/study.pest"]
pub struct Grammar;

/// A part of a file, to be parsed on its own.
#[derive(Clone, Copy)]
pub struct Fragment<'a> {
    /// The whole file.
    pub text: &'a str,
    pub span: Span,
}

impl<'a> Fragment<'a> {
    pub fn span_of(self, pair: &Pair<Rule>) -> Span {
        let inner = pair.as_span();
        Span::new(self.span.source, self.span.start + inner.start()..self.span.start + inner.end())
    }

    /// The span of a rule without the space and comments that pest skipped after it.
    pub fn tight_span(self, pair: &Pair<Rule>) -> Span {
        let mut last = pair.clone();
        while let Some(inner) = last.clone().into_inner().next_back() {
            last = inner;
        }
        self.span_of(pair).to(self.span_of(&last))
    }

    pub fn word(self, pair: &Pair<Rule>) -> Word {
        Word { text: pair.as_str().to_owned(), span: self.span_of(pair) }
    }

    pub fn word_or_string(self, pair: &Pair<Rule>) -> Word {
        if pair.as_rule() == Rule::string { self.string(pair) } else { self.word(pair) }
    }

    /// A quoted string without its quotes and escapes. The span keeps the quotes.
    pub fn string(self, pair: &Pair<Rule>) -> Word {
        let quoted = pair.as_str();
        let parts =
            quoted[1..quoted.len() - 1].split("\\\\").map(|part| part.replace("\\\"", "\""));
        Word { text: parts.collect::<Vec<_>>().join("\\"), span: self.span_of(pair) }
    }
}

/// The children of a rule, without punctuation.
pub struct Children<'a>(std::iter::Peekable<std::vec::IntoIter<Pair<'a, Rule>>>);

impl<'a> Children<'a> {
    pub fn new(pairs: Pairs<'a, Rule>) -> Self {
        use Rule::*;
        let meaningful = pairs.filter(|pair| {
            let rule = pair.as_rule();
            !matches!(rule, equals | comma | colon | dot | dots | EOI)
                && !matches!(rule, open_round | open_square | open_curly)
                && !matches!(rule, close_round | close_square | close_curly)
        });
        Self(meaningful.collect::<Vec<_>>().into_iter().peekable())
    }

    pub fn of(pair: Pair<'a, Rule>) -> Self {
        Self::new(pair.into_inner())
    }

    /// The next child, which the grammar promises.
    pub fn child(&mut self) -> Pair<'a, Rule> {
        self.0.next().expect("the grammar requires another child")
    }

    pub fn child_if(&mut self, rule: Rule) -> Option<Pair<'a, Rule>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Pair<'a, Rule>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(format!("this is nested deeper than the limit of {MAX_NESTING}"))
        .at(span)
        .help("give an inner part a name with `define`")
}

//! From text to a tree that keeps spans and comments.

mod advice;
mod declarations;
mod errors;
mod examples;
mod expressions;
mod format;
pub mod lexemes;
mod tokens;
pub mod tree;

use pest::Parser as _;
use pest::iterators::{Pair, Pairs};

use crate::base::diagnostic::Diagnostic;
use crate::base::source::{SourceId, Span};
pub use advice::criterion_keyword;
pub use errors::DECLARATION_WORDS;
pub use format::format;
use lexemes::Lexeme;
use tree::*;

/// How deep brackets, `if`s and `not`s may nest.
pub const MAX_NESTING: usize = 64;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/study.pest"]
struct Grammar;

/// Parses every declaration that it can, and reports each that it cannot.
pub fn parse(source: SourceId, text: &str) -> (File, Vec<Diagnostic>) {
    let whole = Fragment { text, span: Span::new(source, 0..text.len()) };
    let scan = tokens::scan(whole);
    let mut file = File { comments: scan.comments, ..File::default() };
    let mut errors = Vec::new();
    let mut waiting: Vec<_> = scan.pieces.into_iter().rev().collect();
    while let Some(piece) = waiting.pop() {
        let fragment = Fragment { text, span: piece.span };
        let parsed = piece.fault.map_or_else(|| fragment.declaration(&file.comments), Err);
        let error = match parsed {
            Ok((declaration, lexemes)) => {
                file.lexemes.extend(lexemes);
                file.declarations.push(declaration);
                continue;
            }
            Err(error) => error,
        };
        // A declaration whose first line is malformed was taken for part of the one above it.
        if let Some(((declaration, lexemes), rest)) = fragment.sound_start(&error, &file.comments) {
            file.lexemes.extend(lexemes);
            file.declarations.push(declaration);
            waiting.push(tokens::Piece { span: rest, fault: None });
            continue;
        }
        file.unparsed.push(fragment.unparsed());
        errors.push(error);
    }
    (file, errors)
}

/// Parses a whole text as one expression, such as the value given with `--set`.
pub fn parse_expression(source: SourceId, text: &str) -> Result<Expr, Diagnostic> {
    let fragment = Fragment { text, span: Span::new(source, 0..text.len()) };
    if let Some(fault) = tokens::scan(fragment).pieces.into_iter().find_map(|piece| piece.fault) {
        return Err(fault);
    }
    fragment.expression(fragment.parse(Rule::lone_expression)?.child(), 0)
}

type Parsed = (Declaration, Vec<Lexeme>);

/// A part of a file, to be parsed on its own.
#[derive(Clone, Copy)]
struct Fragment<'a> {
    /// The whole file.
    text: &'a str,
    span: Span,
}

impl<'a> Fragment<'a> {
    fn parse(self, rule: Rule) -> Result<Parts<'a>, Diagnostic> {
        let pairs = Grammar::parse(rule, &self.text[self.span.range()]);
        pairs.map(Parts::new).map_err(|error| errors::explain(self, rule, &error))
    }

    fn span_of(self, pair: &Pair<Rule>) -> Span {
        let inner = pair.as_span();
        Span::new(self.span.source, self.span.start + inner.start()..self.span.start + inner.end())
    }

    /// The span of a rule without the space and comments that pest skipped after it.
    fn tight_span(self, pair: &Pair<Rule>) -> Span {
        let mut last = pair.clone();
        while let Some(inner) = last.clone().into_inner().next_back() {
            last = inner;
        }
        self.span_of(pair).to(self.span_of(&last))
    }

    fn word(self, pair: &Pair<Rule>) -> Word {
        Word { text: pair.as_str().to_owned(), span: self.span_of(pair) }
    }

    /// A quoted string without its quotes and escapes. The span keeps the quotes.
    fn string(self, pair: &Pair<Rule>) -> Word {
        let quoted = pair.as_str();
        let parts =
            quoted[1..quoted.len() - 1].split("\\\\").map(|part| part.replace("\\\"", "\""));
        Word { text: parts.collect::<Vec<_>>().join("\\"), span: self.span_of(pair) }
    }

    /// If the error starts a line and all above it is a declaration: that, and what is left.
    fn sound_start(self, error: &Diagnostic, comments: &[Comment]) -> Option<(Parsed, Span)> {
        let at = error.span()?.start;
        let above = self.text.get(self.span.start..at)?;
        if !above.trim_end_matches([' ', '\t']).ends_with('\n')
            || !self.text[at..].starts_with(char::is_alphabetic)
        {
            return None;
        }
        let start = Fragment { span: Span { end: at, ..self.span }, ..self };
        Some((start.declaration(comments).ok()?, Span { start: at, ..self.span }))
    }

    fn unparsed(self) -> Unparsed {
        let is_break = |c: char| !c.is_alphanumeric() && c != '_';
        let mut words =
            self.text[self.span.range()].split(is_break).filter(|word| !word.is_empty());
        let mut next = || words.next().unwrap_or_default().to_owned();
        Unparsed { keyword: next(), name: next(), span: self.span }
    }
}

/// The children of a rule, without punctuation.
struct Parts<'a>(std::iter::Peekable<std::vec::IntoIter<Pair<'a, Rule>>>);

impl<'a> Parts<'a> {
    fn new(pairs: Pairs<'a, Rule>) -> Self {
        use Rule::*;
        let means_something = |pair: &Pair<Rule>| {
            let rule = pair.as_rule();
            !matches!(rule, equals | comma | colon | dot | dots | EOI)
                && !matches!(rule, open_round | open_square | open_curly)
                && !matches!(rule, close_round | close_square | close_curly)
        };
        Self(pairs.filter(means_something).collect::<Vec<_>>().into_iter().peekable())
    }

    fn of(pair: Pair<'a, Rule>) -> Self {
        Self::new(pair.into_inner())
    }

    /// The next child, which the grammar promises.
    fn child(&mut self) -> Pair<'a, Rule> {
        self.0.next().expect("the grammar requires another child")
    }

    fn child_if(&mut self, rule: Rule) -> Option<Pair<'a, Rule>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Pair<'a, Rule>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Sources;

    fn parsed(text: &str) -> File {
        let (file, errors) = parse(Sources::default().add("test", text), text);
        assert_eq!(errors, []);
        file
    }

    #[test]
    fn comments_stay_in_the_tree_and_double_hashes_describe() {
        let file = parsed(
            "# one\n## Two\n## lines.\ndefine a = \"#\" # three\ndefine b = 1 ## four\ndefine c = 2",
        );
        let comments: Vec<&str> =
            file.comments.iter().map(|comment| comment.text.as_str()).collect();
        assert_eq!(comments, ["# one", "## Two", "## lines.", "# three", "## four"]);
        let descriptions: Vec<_> =
            file.declarations.iter().map(|d| d.description.as_deref()).collect();
        assert_eq!(descriptions, [Some("Two lines."), None, None]);
    }

    #[test]
    fn units_settings_and_declaration_words_are_names() {
        let file = parsed(
            "cohort month { index: text  until: index + 1 year } define cohort = define define text = outcome\n\
             analysis use \"Use\" = match { on: days, cohort  at: 1 day, 5 years  days: 3 }",
        );
        assert_eq!(file.declarations.len(), 4);
    }
}

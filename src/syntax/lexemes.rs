//! The words and signs of parsed text, each with its class and the space that stands before it.

use pest::iterators::Pair;

use super::fragment::{Fragment, Rule};
use crate::base::source::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LexemeClass {
    Keyword,
    /// The name of a setting or of an argument.
    Setting,
    Text,
    /// A number, a date or a code.
    Literal,
    Plain,
}

#[derive(Debug, Clone, Copy)]
pub struct Lexeme {
    pub span: Span,
    pub class: LexemeClass,
    /// Whether a space stands before it on one line.
    pub is_spaced: bool,
    /// A comma that ends a list, and so means nothing.
    pub is_idle: bool,
    pub(super) rule: Rule,
}

/// Whether a leaf touches what stands before it, and what stands after it.
fn touches(rule: Rule, parent: Rule) -> (bool, bool) {
    use Rule::*;
    match rule {
        comma | colon | close_round | close_square | percent => (true, false),
        dot | dots => (true, true),
        open_round => (parent != group, true),
        open_square => (parent != comparison, true),
        minus => (false, parent != sum),
        _ => (false, false),
    }
}

impl Fragment<'_> {
    pub(super) fn lexemes(self, whole: Pair<Rule>) -> Vec<Lexeme> {
        let mut lexemes = Vec::new();
        let mut is_touched = true;
        let mut waiting = vec![(whole, Rule::EOI, false)];
        while let Some((pair, parent, is_last)) = waiting.pop() {
            let rule = pair.as_rule();
            let span = self.span_of(&pair);
            let text = pair.as_str();
            let children = Vec::from_iter(pair.into_inner());
            if !children.is_empty() {
                for (at, child) in children.iter().enumerate().rev() {
                    let next = children.get(at + 1).map(Pair::as_rule);
                    let is_last =
                        matches!(next, None | Some(Rule::close_round | Rule::close_square));
                    waiting.push((child.clone(), rule, is_last));
                }
                continue;
            }
            let class = match rule {
                Rule::setting_name | Rule::key_person | Rule::key_check | Rule::key_cohort => {
                    LexemeClass::Setting
                }
                Rule::string | Rule::long_string => LexemeClass::Text,
                Rule::date
                | Rule::clock
                | Rule::number
                | Rule::unit
                | Rule::code
                | Rule::percent => LexemeClass::Literal,
                Rule::word | Rule::name | Rule::value_name => LexemeClass::Plain,
                _ if text.starts_with(char::is_alphabetic) => LexemeClass::Keyword,
                _ => LexemeClass::Plain,
            };
            let (before, after) = touches(rule, parent);
            lexemes.push(Lexeme {
                span,
                class,
                is_spaced: !before && !is_touched,
                is_idle: rule == Rule::comma && is_last,
                rule,
            });
            is_touched = after;
        }
        lexemes
    }
}

/// The lexemes within a span, on one line and spaced as `studyc fmt` would. They must be in order.
pub fn spell(lexemes: &[Lexeme], span: Span, text: &str) -> Option<String> {
    let first = lexemes.partition_point(|lexeme| {
        (lexeme.span.source, lexeme.span.start) < (span.source, span.start)
    });
    let inside = lexemes[first..]
        .iter()
        .take_while(|lexeme| lexeme.span.source == span.source && lexeme.span.end <= span.end);
    let mut line = String::new();
    for lexeme in inside.filter(|lexeme| !lexeme.is_idle) {
        if lexeme.is_spaced && !line.is_empty() {
            line.push(' ');
        }
        line += &text[lexeme.span.range()];
    }
    Some(line).filter(|line| !line.is_empty())
}

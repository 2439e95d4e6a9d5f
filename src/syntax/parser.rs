//! Parses a file one declaration at a time, so that an error costs only its own.

use super::declarations::Parsed;
use super::fragment::{Fragment, Rule};
use super::lexemes::Lexeme;
use super::tokens;
use super::tree::*;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{SourceId, Span};

#[derive(Debug, Default)]
pub struct ParsedFile {
    pub declarations: Vec<Declaration>,
    pub comments: Vec<Comment>,
    /// Those of the declarations, in order.
    pub lexemes: Vec<Lexeme>,
    pub unparsed: Vec<Unparsed>,
}

/// Parses every declaration that it can, and reports each that it cannot.
pub fn parse(source: SourceId, text: &str) -> (ParsedFile, Vec<Diagnostic>) {
    let whole = Fragment { text, span: Span::new(source, 0..text.len()) };
    let scan = tokens::scan(whole);
    let mut file = ParsedFile { comments: scan.comments, ..ParsedFile::default() };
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
            waiting.push(tokens::DeclarationText { span: rest, fault: None });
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

impl Fragment<'_> {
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
        let words = self.text[self.span.range()].split(|c: char| !c.is_alphanumeric() && c != '_');
        let mut words = words.filter(|word| !word.is_empty()).map(str::to_owned);
        let keyword = words.next().unwrap_or_default();
        Unparsed { keyword, name: words.next().unwrap_or_default(), span: self.span }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Sources;

    fn parsed(text: &str) -> ParsedFile {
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

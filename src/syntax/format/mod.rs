//! `studyc fmt`: the one layout of a study. It changes only white space and last commas.

mod printer;
mod shapes;

use super::fragment::{Fragment, Rule};
use super::parser::{ParsedFile, parse};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{SourceId, Span};
use printer::LayoutPrinter;

/// Refuses a text that has errors of syntax.
pub fn format(source: SourceId, text: &str) -> Result<String, Vec<Diagnostic>> {
    let (file, errors) = parse(source, text);
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut printer = LayoutPrinter::new(text, &file);
    let mut was_tall = false;
    for declaration in &file.declarations {
        let fragment = Fragment { text, span: declaration.span };
        let pair = fragment.parse(Rule::declaration)?.child();
        let is_tall = text[declaration.span.range()].ends_with('}') || pair.as_rule() == Rule::text;
        printer.start_declaration(is_tall || was_tall);
        printer.print(&shapes::of(pair, fragment));
        was_tall = is_tall;
    }
    let formatted = printer.finish();
    let (again, errors) = parse(source, &formatted);
    if !errors.is_empty() || meaning(&again, &formatted) != meaning(&file, text) {
        let error = Diagnostic::error("this file cannot be laid out without changing its meaning");
        return Err(error
            .at(Span::new(source, 0..0))
            .help("put a code that starts or ends with a dot in quotes")
            .into());
    }
    Ok(formatted)
}

/// The lexemes, the comments, and what describes each declaration.
fn meaning<'a>(file: &'a ParsedFile, text: &'a str) -> impl PartialEq {
    let lexemes = file.lexemes.iter().filter(|lexeme| !lexeme.is_idle);
    (
        Vec::from_iter(lexemes.map(|lexeme| (lexeme.rule, &text[lexeme.span.range()]))),
        Vec::from_iter(file.comments.iter().map(|comment| comment.text.trim_end())),
        Vec::from_iter(
            file.declarations.iter().map(|declaration| declaration.description.as_deref()),
        ),
    )
}

//! The one type for errors and warnings, and its rendering for a terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};

use super::source::{Sources, Span};
use super::text::nearest;

/// A value, or what is wrong with the input that it should have come from.
pub type Checked<T> = Result<T, Diagnostic>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// Says where something is wrong, why, and how to mend it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic(Box<DiagnosticParts>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DiagnosticParts {
    pub severity: Severity,
    pub message: String,
    /// The first label is the place at fault.
    pub labels: Vec<(Span, String)>,
    /// A place in a file that must not be quoted, because it holds people's records.
    pub place: Option<FileLine>,
    pub notes: Vec<String>,
    pub fixes: Vec<Fix>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileLine {
    pub file: String,
    pub line: Option<u64>,
}

/// A file, with the line and the character where a span starts and where it ends, counted from 1.
pub struct Position {
    pub file: String,
    pub start: (usize, usize),
    pub end: (usize, usize),
}

/// Advice, with the edit that follows it where there is one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    pub advice: String,
    pub edit: Option<(Span, String)>,
}

impl std::ops::Deref for Diagnostic {
    type Target = DiagnosticParts;

    fn deref(&self) -> &DiagnosticParts {
        &self.0
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message.into())
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message.into())
    }

    fn new(severity: Severity, message: String) -> Self {
        let (labels, notes, fixes) = Default::default();
        Self(Box::new(DiagnosticParts { severity, message, labels, place: None, notes, fixes }))
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|(span, _)| *span)
    }

    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.0.labels.push((span, text.into()));
        self
    }

    pub fn in_file(mut self, file: impl Into<String>, line: Option<u64>) -> Self {
        self.0.place = Some(FileLine { file: file.into(), line });
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.0.notes.push(text.into());
        self
    }

    pub fn help(mut self, advice: impl Into<String>) -> Self {
        self.0.fixes.push(Fix { advice: advice.into(), edit: None });
        self
    }

    /// Shows the line with `span` replaced.
    pub fn edit(mut self, advice: impl Into<String>, span: Span, text: impl Into<String>) -> Self {
        self.0.fixes.push(Fix { advice: advice.into(), edit: Some((span, text.into())) });
        self
    }

    pub fn with_edits_that(mut self, is_kept: impl Fn(Span, &str) -> bool) -> Self {
        let fixes = &mut self.0.fixes;
        fixes.retain(|fix| fix.edit.as_ref().is_none_or(|(span, text)| is_kept(*span, text)));
        self
    }

    /// Offers the nearest of `known` for the misspelt word at `span`, or else lists them.
    pub fn suggest<'a>(
        self,
        span: Span,
        written: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const MOST_LISTED: usize = 16;
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(written, known.iter().copied()) {
            Some(word) => self.edit(format!("did you mean `{word}`?"), span, word),
            None if known.is_empty() || known.len() > MOST_LISTED => self,
            None => self.help(format!("the choices are `{}`", known.join("`, `"))),
        }
    }

    pub fn position(&self, sources: &Sources) -> Option<Position> {
        if let Some(FileLine { file, line }) = &self.place {
            let start = (line.unwrap_or(1) as usize, 1);
            return Some(Position { file: file.clone(), start, end: start });
        }
        let (span, source) = self.span().map(|span| (span, sources.get(span.source)))?;
        let start = source.line_and_column(span.start);
        Some(Position { file: source.name.clone(), start, end: source.line_and_column(span.end) })
    }

    /// The message, the notes and the advice, without any quoted line.
    pub fn in_full(&self) -> String {
        let label =
            self.labels.first().map(|(_, text)| text.clone()).filter(|text| !text.is_empty());
        let notes = self.notes.iter().map(|note| format!("note: {note}"));
        let fixes = self.fixes.iter().map(|Fix { advice, edit }| match edit {
            Some((_, text)) if !advice.contains(text.as_str()) => {
                format!("help: {advice}: `{text}`")
            }
            _ => format!("help: {advice}"),
        });
        Vec::from_iter([self.message.clone()].into_iter().chain(label).chain(notes).chain(fixes))
            .join("\n")
    }

    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut main = Group::with_title(level.primary_title(self.message.as_str()));
        if let Some(place) = &self.place {
            let origin = Origin::path(place.file.as_str());
            main = main.element(match place.line {
                Some(line) => origin.line(line as usize),
                None => origin,
            });
        }
        let mut files = Vec::new();
        for (span, _) in &self.labels {
            if !files.contains(&span.source) {
                files.push(span.source);
            }
        }
        for file in files {
            let source = sources.get(file);
            let here = self.labels.iter().enumerate().filter(|(_, (span, _))| span.source == file);
            let annotations = here.map(|(position, (span, text))| {
                let kind =
                    if position == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(span.range()).label((!text.is_empty()).then_some(text.as_str()))
            });
            let snippet = Snippet::source(source.text.as_str()).path(source.name.as_str());
            main = main.element(snippet.annotations(annotations));
        }
        main = main.elements(self.notes.iter().map(|note| Level::NOTE.message(note.as_str())));

        let mut edits = Vec::new();
        for Fix { advice, edit } in &self.fixes {
            let Some((span, text)) = edit else {
                main = main.element(Level::HELP.message(advice.as_str()));
                continue;
            };
            let source = sources.get(span.source);
            let snippet = Snippet::source(source.text.as_str())
                .path(source.name.as_str())
                .patch(Patch::new(span.range(), text.as_str()));
            edits.push(Level::HELP.secondary_title(advice.as_str()).element(snippet));
        }
        let groups: Vec<Group> = std::iter::once(main).chain(edits).collect();
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&groups)
    }
}

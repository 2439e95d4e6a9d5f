//! One compiled document, and what it can tell of a place in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::places::{range_of, uri_of};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::capitalised;
use crate::compile;
use crate::methods::signatures;
use crate::plan::{Meaning, Words, Workbench};
use crate::run::{Messages, Opened, Options};
use crate::syntax::lexemes::Class;
use crate::syntax::tree::{Body, Declaration, DeclarationKind, Word};

pub(super) struct Analysis {
    path: PathBuf,
    pub opened: Option<Opened>,
    bench: Option<Workbench>,
    messages: Messages,
}

impl Analysis {
    pub fn new(path: PathBuf, unsaved: BTreeMap<PathBuf, String>) -> Analysis {
        let options =
            Options { may_infer_data: true, may_be_library: true, unsaved, ..Options::default() };
        let mut messages = Messages::default();
        let opened = Opened::new(&path, &options, &mut messages).ok();
        let bench = opened.as_ref().map(|opened| opened.compile(compile::workbench, &mut messages));
        Analysis { path, opened, bench, messages }
    }

    fn is_here(&self, span: Span) -> bool {
        Path::new(&self.messages.sources.get(span.source).name) == self.path
    }

    fn range(&self, span: Span) -> Value {
        range_of(&self.messages.sources.get(span.source).text, span.range())
    }

    /// One that lies in another file stands at the top, with its place.
    pub fn diagnostics(&self) -> Vec<Value> {
        let diagnostic = |diagnostic: &Diagnostic| {
            let here =
                diagnostic.labels.iter().map(|(span, _)| *span).find(|span| self.is_here(*span));
            let elsewhere = diagnostic.position(&self.messages.sources).filter(|_| here.is_none());
            let place =
                elsewhere.map_or(String::new(), |own| format!("{}:{}: ", own.file, own.start.0));
            json!({
                "range": here.map_or(range_of("", 0..0), |span| self.range(span)),
                "severity": if diagnostic.is_error() { 1 } else { 2 },
                "source": "studyc",
                "message": place + &diagnostic.in_full(),
            })
        };
        self.messages.diagnostics.iter().map(diagnostic).collect()
    }

    /// The lexeme at an offset, with its declaration.
    fn word_at(&self, at: usize) -> Option<(Span, Class, &Declaration)> {
        let program = &self.opened.as_ref()?.program;
        let holds =
            |span: Span| span.source == program.main && (span.start..=span.end).contains(&at);
        let is_word = |span: Span| self.messages.sources.text(span).contains(char::is_alphanumeric);
        let lexeme = program
            .lexemes
            .iter()
            .filter(|own| holds(own.span))
            .max_by_key(|own| is_word(own.span))?;
        Some((
            lexeme.span,
            lexeme.class,
            program.declarations().iter().find(|own| holds(own.span))?,
        ))
    }

    /// What a word names, unless that is a parameter of the definition that it stands in.
    fn declared(
        &self,
        span: Span,
        class: Class,
        inside: &Declaration,
    ) -> Option<(Span, Option<&Declaration>)> {
        let word = Some(self.messages.sources.text(span)).filter(|_| class == Class::Plain)?;
        if let DeclarationKind::Named { body: Body::Define { parameters, .. }, .. } = &inside.kind
            && let Some(parameter) = parameters.iter().find(|own| own.text == word)
        {
            return Some((parameter.span, None));
        }
        self.opened.as_ref()?.program.declarations().iter().find_map(|declaration| {
            match &declaration.kind {
                DeclarationKind::Named { name, .. } if name.text == word => {
                    Some((name.span, Some(declaration)))
                }
                _ => None,
            }
        })
    }

    pub fn definition(&self, at: usize) -> Option<Value> {
        let (span, class, inside) = self.word_at(at)?;
        if let Some((span, _)) = self.declared(span, class, inside) {
            return Some(
                json!({ "uri": uri_of(Path::new(&self.messages.sources.get(span.source).name)), "range": self.range(span) }),
            );
        }
        let file = self.path.parent()?.join(self.messages.sources.text(span).trim_matches('"'));
        (class == Class::Text && file.is_file())
            .then(|| json!({ "uri": uri_of(&file), "range": range_of("", 0..0) }))
    }

    fn words(&self, span: Span) -> Option<String> {
        let bench = self.bench.as_ref()?;
        let words = match bench.meanings.get(&span)? {
            Meaning::Node(node) => Words::new(&bench.plan.extraction).of(*node),
            Meaning::Words(words) => words.clone(),
        };
        Some(format!("{}.", capitalised(words.trim_end_matches('.'))))
    }

    /// For the name of a method or of a setting, and for a criterion's label.
    fn of_block(&self, span: Span, inside: &Declaration) -> Option<String> {
        let is_it = |word: &Word| word.span == span;
        match &inside.kind {
            DeclarationKind::Named { body: Body::Analysis { method, block }, .. } => {
                let signature = signatures().into_iter().find(|own| own.name == method.text)?;
                let setting = || {
                    signature
                        .setting(&block.settings.iter().find(|own| is_it(&own.name))?.name.text)
                };
                let words = if is_it(method) { signature.summary } else { setting()?.meaning };
                Some(format!("{}.", capitalised(words)))
            }
            DeclarationKind::Named { body: Body::Cohort { block, .. }, .. } => {
                self.words(block.criteria.iter().find(|own| is_it(&own.label))?.test.span)
            }
            _ => None,
        }
    }

    pub fn hover(&self, at: usize) -> Option<Value> {
        let (span, class, inside) = self.word_at(at)?;
        let of_name = || {
            let (name, declaration) = self.declared(span, class, inside)?;
            let meaning = self
                .words(name)
                .unwrap_or(self.messages.sources.text(declaration?.span).to_owned());
            Some((
                span,
                declaration?
                    .description
                    .iter()
                    .fold(meaning, |meaning, about| format!("{about}\n\n{meaning}")),
            ))
        };
        let of_expression = || {
            let around = self.bench.as_ref()?.meanings.keys().filter(|own| {
                own.source == span.source && own.start <= span.start && span.end <= own.end
            });
            let least = around
                .filter(|own| **own != span || class == Class::Plain)
                .min_by_key(|own| own.range().len())?;
            Some((*least, self.words(*least)?))
        };
        let (span, text) = self
            .of_block(span, inside)
            .map(|text| (span, text))
            .or_else(of_name)
            .or_else(of_expression)?;
        Some(
            json!({ "contents": { "kind": "plaintext", "value": text }, "range": self.range(span) }),
        )
    }
}

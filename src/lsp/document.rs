//! One compiled document, and what it can tell of a place in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::completion::signature_of;
use super::places::{range_of, uri_of};

use crate::base::source::Span;
use crate::base::text::capitalised;
use crate::compile;

use crate::plan::{SpanMeaning, Words, Workbench};
use crate::run::{Messages, Opened, Options};
use crate::syntax::lexemes::LexemeClass;
use crate::syntax::tree::{Body, Declaration, DeclarationKind};

pub(super) struct CompiledDocument {
    path: PathBuf,
    pub opened: Option<Opened>,
    bench: Option<Workbench>,
    messages: Messages,
}

fn encloses(outer: Span, inner: Span) -> bool {
    outer.source == inner.source && outer.start <= inner.start && inner.end <= outer.end
}

impl CompiledDocument {
    pub fn new(path: PathBuf, unsaved: BTreeMap<PathBuf, String>) -> CompiledDocument {
        let options =
            Options { may_infer_data: true, may_be_library: true, unsaved, ..Options::default() };
        let mut messages = Messages::default();
        let opened = Opened::new(&path, &options, &mut messages).ok();
        let bench = opened.as_ref().map(|opened| opened.compile(compile::workbench, &mut messages));
        CompiledDocument { path, opened, bench, messages }
    }

    fn is_here(&self, span: Span) -> bool {
        Path::new(&self.messages.sources.get(span.source).name) == self.path
    }

    fn range(&self, span: Span) -> Value {
        range_of(&self.messages.sources.get(span.source).text, span.range())
    }

    /// One that lies in another file stands at the top, with its place.
    pub fn diagnostics(&self) -> Vec<Value> {
        let diagnostics = self.messages.diagnostics.iter().map(|diagnostic| {
            let here =
                diagnostic.labels.iter().map(|(span, _)| *span).find(|span| self.is_here(*span));
            let elsewhere = diagnostic.position(&self.messages.sources).filter(|_| here.is_none());
            let place =
                elsewhere.map_or(String::new(), |at| format!("{}:{}: ", at.file, at.start.0));
            json!({
                "range": here.map_or(range_of("", 0..0), |span| self.range(span)),
                "severity": if diagnostic.is_error() { 1 } else { 2 },
                "source": "studyc",
                "message": place + &diagnostic.in_full() })
        });
        diagnostics.collect()
    }

    /// The lexeme at an offset, with its declaration.
    fn word_at(&self, at: usize) -> Option<(Span, LexemeClass, &Declaration)> {
        let program = &self.opened.as_ref()?.program;
        let here = Span::new(program.main, at..at);
        let lexemes = program.lexemes.iter().filter(|lexeme| encloses(lexeme.span, here));
        // Between a word and a sign, the word is meant.
        let lexeme = lexemes.max_by_key(|lexeme| {
            self.messages.sources.text(lexeme.span).contains(char::is_alphanumeric)
        })?;
        let declaration =
            program.declarations().iter().find(|around| encloses(around.span, here))?;
        Some((lexeme.span, lexeme.class, declaration))
    }

    /// What a word names, unless that is a parameter of the definition that it stands in.
    fn declared(
        &self,
        span: Span,
        class: LexemeClass,
        inside: &Declaration,
    ) -> Option<(Span, Option<&Declaration>)> {
        let word =
            Some(self.messages.sources.text(span)).filter(|_| class == LexemeClass::Plain)?;
        if let DeclarationKind::Named { body: Body::Define { parameters, .. }, .. } = &inside.kind
            && let Some(parameter) = parameters.iter().find(|parameter| parameter.text == word)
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
            let uri = uri_of(Path::new(&self.messages.sources.get(span.source).name));
            return Some(json!({ "uri": uri, "range": self.range(span) }));
        }
        let file = self.path.parent()?.join(self.messages.sources.text(span).trim_matches('"'));
        (class == LexemeClass::Text && file.is_file())
            .then(|| json!({ "uri": uri_of(&file), "range": range_of("", 0..0) }))
    }

    fn words(&self, span: Span) -> Option<String> {
        let bench = self.bench.as_ref()?;
        let words = match bench.meanings.get(&span)? {
            SpanMeaning::Node(node) => Words::new(&bench.plan.extraction).of(*node),
            SpanMeaning::Words(words) => words.clone(),
        };
        Some(format!("{}.", capitalised(words.trim_end_matches('.'))))
    }

    /// For the name of a method or of a setting, and for a criterion's label.
    fn of_block(&self, span: Span, inside: &Declaration) -> Option<String> {
        match &inside.kind {
            DeclarationKind::Named { body: Body::Analysis { method, block }, .. } => {
                let signature = signature_of(&method.text)?;
                let words = match block.settings.iter().find(|setting| setting.name.span == span) {
                    Some(setting) => signature.setting(&setting.name.text)?.meaning,
                    None => (method.span == span).then_some(signature.summary)?,
                };
                Some(format!("{}.", capitalised(words)))
            }
            DeclarationKind::Named { body: Body::Cohort { block, .. }, .. } => {
                self.words(block.criteria.iter().find(|it| it.label.span == span)?.test.span)
            }
            _ => None,
        }
    }

    fn of_name(&self, span: Span, class: LexemeClass, inside: &Declaration) -> Option<String> {
        let (name, Some(declaration)) = self.declared(span, class, inside)? else { return None };
        let meaning =
            self.words(name).unwrap_or(self.messages.sources.text(declaration.span).to_owned());
        Some(
            declaration
                .description
                .iter()
                .fold(meaning, |meaning, about| format!("{about}\n\n{meaning}")),
        )
    }

    /// The least expression around a word. A literal alone needs no words.
    fn of_expression(&self, span: Span, class: LexemeClass) -> Option<(Span, String)> {
        let around = self.bench.as_ref()?.meanings.keys().filter(|outer| encloses(**outer, span));
        let around = around.filter(|outer| **outer != span || class == LexemeClass::Plain);
        let least = *around.min_by_key(|outer| outer.range().len())?;
        Some((least, self.words(least)?))
    }

    pub fn hover(&self, at: usize) -> Option<Value> {
        let (span, class, inside) = self.word_at(at)?;
        let (span, text) =
            match self.of_block(span, inside).or_else(|| self.of_name(span, class, inside)) {
                Some(text) => (span, text),
                None => self.of_expression(span, class)?,
            };
        let contents = json!({ "kind": "plaintext", "value": text });
        Some(json!({ "contents": contents, "range": self.range(span) }))
    }
}

//! A study file with the files that it uses.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Workspace;
use super::header::{StudyHeader, read_header};
use crate::base::source::{SourceId, Sources};
use crate::compile::prelude::*;
use crate::syntax;
use crate::syntax::lexemes::Lexeme;

/// How many definitions may stand between a use and the data, and how many files between two.
pub const MAX_CHAIN: usize = 256;

#[derive(Debug)]
pub struct Program {
    pub header: StudyHeader,
    pub main: SourceId,
    /// In reading order: those of a used file stand where it is first used.
    declarations: Vec<Declaration>,
    /// Of all files, in order.
    pub lexemes: Vec<Lexeme>,
    pub comments: Vec<Span>,
    pub unparsed: Vec<Unparsed>,
    /// Whether a used file is missing, so that any name might have been declared.
    pub lacks_a_file: bool,
    errors: usize,
}

impl Program {
    pub fn gather(
        main: SourceId,
        may_be_library: bool,
        sources: &mut Sources,
        workspace: &mut dyn Workspace,
    ) -> (Program, Vec<Diagnostic>) {
        let mut gatherer = ProgramLoader {
            sources,
            workspace,
            open: Vec::new(),
            done: Vec::new(),
            files: GatheredFiles::default(),
        };
        gatherer.read(main);
        let GatheredFiles {
            declarations,
            mut lexemes,
            comments,
            unparsed,
            lacks_a_file,
            mut errors,
        } = gatherer.files;
        lexemes.sort_by_key(|lexeme| lexeme.span);
        let is_excused = may_be_library || unparsed.iter().any(|part| part.span.source == main);
        let header = read_header(main, &declarations, is_excused, &mut errors);
        let program = Program {
            header,
            main,
            declarations,
            lexemes,
            comments,
            unparsed,
            lacks_a_file,
            errors: errors.len(),
        };
        (program, errors)
    }

    pub fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    pub fn drop_examples(&mut self) {
        self.declarations
            .retain(|declaration| !matches!(declaration.kind, DeclarationKind::Example(_)));
    }

    /// Where each name is declared, from its keyword to its end.
    pub fn places(&self) -> BTreeMap<String, Span> {
        let named =
            self.declarations.iter().rev().filter_map(|declaration| match &declaration.kind {
                DeclarationKind::Named { name, .. } => Some((name.text.clone(), declaration.span)),
                _ => None,
            });
        named.collect()
    }

    /// The words that it uses without declaring them, some of which name systems and columns.
    pub fn undeclared_words(&self, sources: &Sources) -> BTreeSet<String> {
        let declared = self.places();
        let words = self.lexemes.iter().map(|lexeme| sources.text(lexeme.span));
        let words = BTreeSet::from_iter(words.filter(|word| word.starts_with(char::is_lowercase)));
        words.into_iter().filter(|word| !declared.contains_key(*word)).map(str::to_owned).collect()
    }

    pub fn has_cohort_setting(&self, name: &str) -> bool {
        self.declarations.iter().any(|declaration| match &declaration.kind {
            DeclarationKind::Named { body: Body::Cohort { block, .. }, .. } => {
                block.settings.iter().any(|setting| setting.name.text == name)
            }
            _ => false,
        })
    }

    /// Each `param` with its declared value.
    pub fn params(&self) -> impl Iterator<Item = (&str, &Expr)> {
        self.declarations.iter().filter_map(|declaration| match &declaration.kind {
            DeclarationKind::Named { name, body: Body::Param(value), .. } => {
                Some((name.text.as_str(), value))
            }
            _ => None,
        })
    }

    /// Whether every file was found and parsed.
    pub fn is_whole(&self) -> bool {
        self.errors == 0
    }
}

struct ProgramLoader<'a> {
    sources: &'a mut Sources,
    workspace: &'a mut dyn Workspace,
    /// The files being read, outermost first.
    open: Vec<SourceId>,
    done: Vec<SourceId>,
    files: GatheredFiles,
}

#[derive(Default)]
struct GatheredFiles {
    declarations: Vec<Declaration>,
    lexemes: Vec<Lexeme>,
    comments: Vec<Span>,
    unparsed: Vec<Unparsed>,
    lacks_a_file: bool,
    errors: Vec<Diagnostic>,
}

impl ProgramLoader<'_> {
    fn read(&mut self, source: SourceId) {
        self.open.push(source);
        let (file, errors) = syntax::parse(source, &self.sources.get(source).text);
        self.files.errors.extend(errors);
        self.files.lacks_a_file |= file.unparsed.iter().any(|unparsed| unparsed.keyword == "use");
        self.files.comments.extend(file.comments.iter().map(|comment| comment.span));
        self.files.lexemes.extend(file.lexemes);
        self.files.unparsed.extend(file.unparsed);
        for declaration in file.declarations {
            if let DeclarationKind::Use { path } = &declaration.kind
                && let Err(error) = self.follow(path)
            {
                self.files.errors.push(error);
                self.files.lacks_a_file = true;
            }
            self.files.declarations.push(declaration);
        }
        self.open.pop();
        self.done.push(source);
    }

    pub fn follow(&mut self, path: &Word) -> Result<(), Diagnostic> {
        if self.open.len() > MAX_CHAIN {
            let error = past_limit(path.span, "files use one another deeper", MAX_CHAIN);
            return Err(error.help("merge some of the files"));
        }
        let used = self.workspace.open_study(path, self.sources)?;
        if let Some(start) = self.open.iter().position(|open| *open == used) {
            let cycle = self.open[start..].iter().chain([&used]);
            let cycle: Vec<&str> = cycle.map(|id| self.sources.get(*id).name.as_str()).collect();
            return Err(error!(path.span, "these files use each other in a cycle")
                .note(cycle.join(" uses "))
                .help("move what they share into a file of its own"));
        }
        if !self.done.contains(&used) {
            self.read(used);
        }
        Ok(())
    }
}

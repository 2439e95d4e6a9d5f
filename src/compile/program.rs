//! A study file with the files that it uses, and its `study` header.

use std::collections::BTreeMap;

use super::MAX_CHAIN;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{SourceId, Sources, Span};
use crate::syntax::{self, lexemes::Lexeme, tree::*};

/// The compiler's only way to other files. Paths are relative to the file that they stand in.
pub trait Workspace {
    /// Gives the same id for the same file, however the path is spelt.
    fn open_study(&mut self, path: &Word, sources: &mut Sources) -> Result<SourceId, Diagnostic>;

    /// The codes in one column of a code-list file.
    fn read_codes(&self, path: &Word, column: &str) -> Result<Vec<String>, Diagnostic>;

    fn read_text(&self, path: &Word) -> Result<String, Diagnostic>;
}

#[derive(Debug)]
pub struct Header {
    pub title: String,
    pub description: Option<String>,
    /// Absent if the header could not be read.
    pub data: Option<Word>,
    pub seed: u64,
    pub is_absent: bool,
}

#[derive(Debug)]
pub struct Program {
    pub header: Header,
    pub main: SourceId,
    /// In reading order: those of a used file stand where it is first used.
    declarations: Vec<Declaration>,
    /// Of all files, in order.
    pub lexemes: Vec<Lexeme>,
    pub comments: Vec<Span>,
    pub(super) unparsed: Vec<Unparsed>,
    /// Whether a used file is missing, so that any name might have been declared.
    pub(super) lacks_a_file: bool,
    errors: usize,
}

impl Program {
    pub fn gather(
        main: SourceId,
        may_be_library: bool,
        sources: &mut Sources,
        workspace: &mut dyn Workspace,
    ) -> (Program, Vec<Diagnostic>) {
        let mut gatherer = Gatherer {
            sources,
            workspace,
            open: Vec::new(),
            done: Vec::new(),
            declarations: Vec::new(),
            lexemes: Vec::new(),
            comments: Vec::new(),
            unparsed: Vec::new(),
            lacks_a_file: false,
            errors: Vec::new(),
        };
        gatherer.read(main);
        let Gatherer {
            declarations,
            mut lexemes,
            comments,
            unparsed,
            lacks_a_file,
            mut errors,
            ..
        } = gatherer;
        lexemes.sort_by_key(|lexeme| lexeme.span);
        let header = header(
            main,
            &declarations,
            may_be_library || unparsed.iter().any(|own| own.span.source == main),
            &mut errors,
        );
        (
            Program {
                header,
                main,
                declarations,
                lexemes,
                comments,
                unparsed,
                lacks_a_file,
                errors: errors.len(),
            },
            errors,
        )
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

struct Gatherer<'a> {
    sources: &'a mut Sources,
    workspace: &'a mut dyn Workspace,
    open: Vec<SourceId>,
    done: Vec<SourceId>,
    declarations: Vec<Declaration>,
    lexemes: Vec<Lexeme>,
    comments: Vec<Span>,
    unparsed: Vec<Unparsed>,
    lacks_a_file: bool,
    errors: Vec<Diagnostic>,
}

impl Gatherer<'_> {
    fn read(&mut self, source: SourceId) {
        self.open.push(source);
        let (file, errors) = syntax::parse(source, &self.sources.get(source).text);
        self.errors.extend(errors);
        self.lacks_a_file |= file.unparsed.iter().any(|unparsed| unparsed.keyword == "use");
        self.comments.extend(file.comments.iter().map(|comment| comment.span));
        self.lexemes.extend(file.lexemes);
        self.unparsed.extend(file.unparsed);
        for declaration in file.declarations {
            if let DeclarationKind::Use { path } = &declaration.kind
                && let Err(error) = self.follow(path)
            {
                self.errors.push(error);
                self.lacks_a_file = true;
            }
            self.declarations.push(declaration);
        }
        self.open.pop();
        self.done.push(source);
    }

    fn follow(&mut self, path: &Word) -> Result<(), Diagnostic> {
        if self.open.len() > MAX_CHAIN {
            let message = format!("files use one another deeper than the limit of {MAX_CHAIN}");
            return Err(Diagnostic::error(message).at(path.span).help("merge some of the files"));
        }
        let used = self.workspace.open_study(path, self.sources)?;
        if let Some(start) = self.open.iter().position(|open| *open == used) {
            let cycle = self.open[start..].iter().chain([&used]);
            let cycle: Vec<&str> = cycle.map(|id| self.sources.get(*id).name.as_str()).collect();
            return Err(Diagnostic::error("these files use each other in a cycle")
                .at(path.span)
                .note(cycle.join(" uses "))
                .help("move what they share into a file of its own"));
        }
        if !self.done.contains(&used) {
            self.read(used);
        }
        Ok(())
    }
}

fn header(
    main: SourceId,
    declarations: &[Declaration],
    is_excused: bool,
    errors: &mut Vec<Diagnostic>,
) -> Header {
    let mut headers = declarations.iter().filter_map(|declaration| match &declaration.kind {
        DeclarationKind::Study { title, block } if title.span.source == main => {
            Some((title, block, &declaration.description))
        }
        _ => None,
    });
    let Some((title, block, description)) = headers.next() else {
        if !is_excused {
            let start = Span::new(main, 0..0);
            let error = Diagnostic::error("this file has no `study` header").at(start);
            errors.push(error.help("start it with `study \"Title\" { data: \"data.toml\" }`"));
        }
        return Header {
            title: String::new(),
            description: None,
            data: None,
            seed: 1,
            is_absent: true,
        };
    };
    for (second, ..) in headers {
        let error = Diagnostic::error("a file has one `study` header").at(second.span);
        errors.push(
            error.label(title.span, "the first is here").help("give each study a file of its own"),
        );
    }
    let data = Some(Word { text: "data.toml".to_owned(), span: title.span });
    let mut header = Header {
        title: title.text.clone(),
        description: description.clone(),
        data,
        seed: 1,
        is_absent: false,
    };
    let settings = super::settings::check("`study`", block, &["data", "seed"], false, errors);
    for (name, setting) in settings {
        let span = setting.values_span();
        match (name, setting.values.as_slice()) {
            ("data", [Expr { kind: ExprKind::Text(text), .. }]) => {
                header.data = Some(Word { text: text.clone(), span });
            }
            ("seed", [Expr { kind: ExprKind::Number(seed), .. }])
                if seed.fract() == 0.0 && *seed < 9e15 =>
            {
                header.seed = *seed as u64;
            }
            ("data", _) => {
                header.data = None;
                errors.push(
                    Diagnostic::error("`data:` takes one path in quotes")
                        .at(span)
                        .help("write it as `data: \"data.toml\"`"),
                );
            }
            _ => errors.push(
                Diagnostic::error("`seed:` takes one whole number of up to 15 digits").at(span),
            ),
        }
    }
    header
}

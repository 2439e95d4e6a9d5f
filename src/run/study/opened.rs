//! Reads a study's files and its `data.toml`, and compiles it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::files::StudyFiles;
use super::site::Site;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{Sources, Span};
use crate::base::text::join;
use crate::compile::{self, CompileContext, Program};
use crate::methods;
use crate::plan::{ColumnShape, Schema};
use crate::run::messages::{Failure, Messages};
use crate::syntax;
use crate::syntax::tree::{Expr, ExprKind};

/// What a command may change about a study.
#[derive(Debug, Default, Clone)]
pub struct Options {
    /// Replaces the study's `data:`.
    pub data: Option<PathBuf>,
    /// Names of `param`s, each with the text of its new value.
    pub overrides: Vec<(String, String)>,
    /// Whether the study itself may say what the data has, if its `data.toml` is absent.
    pub may_infer_data: bool,
    /// Whether the file may be one for others to `use`, with no header.
    pub may_be_library: bool,
    /// An editor's texts, which stand in for those files.
    pub unsaved: BTreeMap<PathBuf, String>,
}

/// A study that has been read, and is ready to compile.
pub struct Opened {
    pub program: Program,
    pub schema: Schema,
    pub(super) site: Site,
    pub(in crate::run) files: StudyFiles,
    pub(super) overrides: BTreeMap<String, Expr>,
}

impl Opened {
    pub fn new(path: &Path, options: &Options, messages: &mut Messages) -> Result<Opened, Failure> {
        let mut files = StudyFiles::with(options.unsaved.clone());
        let opened = files.open(path, &mut messages.sources);
        let (program, errors) = Program::gather(
            messages.accept(opened)?,
            options.may_be_library,
            &mut messages.sources,
            &mut files,
        );
        messages.diagnostics.extend(errors);
        let overrides = match overrides(&program, options, &mut messages.sources) {
            Err(error) if program.is_whole() => {
                return messages.accept(Err(error)).map_err(|_| Failure::Usage);
            }
            found => found.unwrap_or_default(),
        };
        let written =
            program.header.data.as_ref().map(|written| (files.resolve(written), written.span));
        let words = &program.undeclared_words(&messages.sources);
        let (site, schema) = match (&options.data, written) {
            (Some(path), _) => (Site::open(path, words, &mut messages.sources), None),
            (None, Some((path, span))) if path.exists() || !options.may_infer_data => {
                (Site::open_named(&path, span, words, &mut messages.sources), None)
            }
            (None, None) if !options.may_infer_data => return Err(Failure::Input),
            (None, written) => {
                let context = CompileContext {
                    sources: &messages.sources,
                    schema: &Schema::default(),
                    methods: &methods::signatures(),
                    overrides: &overrides,
                    workspace: &files,
                };
                let schema = compile::infer_schema(&program, &context);
                messages.diagnostics.extend(
                    written.and_then(|(path, span)| Some(inferred(&schema, &path)?.at(span))),
                );
                (Site::without_data(&schema, &mut messages.sources), Some(schema))
            }
        };
        let site = messages.accept(site)?;
        Ok(Opened {
            schema: schema.unwrap_or_else(|| site.mapping.schema()),
            program,
            site,
            files,
            overrides,
        })
    }

    /// See [`compile::compile`] for the stack that this needs.
    pub fn compile<T>(
        &self,
        how: fn(&Program, &CompileContext) -> (T, Vec<Diagnostic>),
        messages: &mut Messages,
    ) -> T {
        let context = CompileContext {
            sources: &messages.sources,
            schema: &self.schema,
            methods: &methods::signatures(),
            overrides: &self.overrides,
            workspace: &self.files,
        };
        let (compiled, diagnostics) = how(&self.program, &context);
        messages.diagnostics.extend(diagnostics);
        messages.diagnostics.sort_by_key(Diagnostic::span);
        compiled
    }
}

/// A misspelt name would pass for a column, so the author must see what was assumed.
fn inferred(schema: &Schema, absent: &Path) -> Option<Diagnostic> {
    let of_people = schema.person_columns.iter().filter(|(name, _)| *name != "sex");
    let columns = of_people.chain(&schema.event_columns).map(|(name, shape)| match shape {
        ColumnShape::Number => format!("the number `{name}`"),
        ColumnShape::Date => format!("the date `{name}`"),
        ColumnShape::Category(_) => format!("the category `{name}`"),
    });
    let systems = schema
        .systems
        .keys()
        .filter(|name| !crate::base::code::is_standard_system(name) && !schema.is_of_notes(name));
    let others = schema
        .links
        .iter()
        .map(|name| format!("the link `{name}`"))
        .chain(systems.map(|name| format!("the system `{name}`")));
    let assumed = Some(join(columns.chain(others), "and")).filter(|all| !all.is_empty())?;
    Some(Diagnostic::warning(format!(
        "there is no `{}`, so the data is taken to have {assumed}",
        absent.display()
    )))
}

fn overrides(
    program: &Program,
    options: &Options,
    sources: &mut Sources,
) -> Result<BTreeMap<String, Expr>, Diagnostic> {
    let mut overrides = BTreeMap::new();
    for (name, text) in &options.overrides {
        let source = sources.add(format!("--set {name}"), text.as_str());
        let Some((_, declared)) = program.params().find(|(param, _)| param == name) else {
            let known: Vec<&str> = program.params().map(|(name, _)| name).collect();
            let error = Diagnostic::error(format!(
                "`--set` names `{name}`, but the study has no such `param`"
            ));
            return Err(if known.is_empty() {
                error
            } else {
                error.help(format!("its params are `{}`", known.join("`, `")))
            });
        };
        // The shell has usually taken the quotes off a text.
        let value = match declared.kind {
            ExprKind::Text(_) if !text.starts_with('"') => {
                Expr { kind: ExprKind::Text(text.clone()), span: Span::new(source, 0..text.len()) }
            }
            _ => syntax::parse_expression(source, text)?,
        };
        overrides.insert(name.clone(), value);
    }
    Ok(overrides)
}

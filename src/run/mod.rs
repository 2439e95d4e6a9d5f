//! Schedules the stages, from a study's files to a [`Document`].

mod analyses;
mod assumptions;
mod claims;
mod code_lists;
mod definitions;
mod ledger;
mod models;
pub mod output;
mod profile;
mod site;
pub mod starter;
mod workspace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::source::Sources;
use crate::base::text::{capitalised, hexadecimal};
use crate::compile::{self, Program};
use crate::data::{self, Store};
use crate::engine::{self, Inputs};
use crate::frame::{Classifiers, Frames};
use crate::methods;
use crate::plan::{CohortId, Part, Plan};
use crate::results::{Document, DocumentPart, Draft, Provenance, Published, share_census};
use crate::syntax::{self, tree::Expr, tree::ExprKind};
pub use site::{Site, open_population};
use workspace::Files;

/// What a command may change about a study.
#[derive(Debug, Default, Clone)]
pub struct Options {
    /// Replaces the study's `data:`.
    pub data: Option<PathBuf>,
    /// Names of `param`s, each with the text of its new value.
    pub overrides: Vec<(String, String)>,
}

/// All that there is to say about one study, and the texts that it quotes.
#[derive(Debug, Default)]
pub struct Messages {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl Messages {
    pub fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Result<T, Failure> {
        result.map_err(|error| {
            self.diagnostics.push(error);
            Failure::Input
        })
    }
}

/// Who is at fault. The [`Messages`] say why.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// The study or the data.
    Input,
    Usage,
}

/// A compiled study, with the site that it was compiled for.
pub struct Study {
    pub plan: Plan,
    site: Site,
    /// Each study file's name and hash.
    files: Vec<(String, String)>,
}

impl Study {
    /// Reads no row of data. See [`compile::compile`] for the stack that this needs.
    pub fn open(path: &Path, options: &Options, messages: &mut Messages) -> Result<Study, Failure> {
        let mut files = Files::default();
        let opened = files.open(path, &mut messages.sources);
        let (program, errors) =
            Program::gather(messages.accept(opened)?, &mut messages.sources, &mut files);
        messages.diagnostics.extend(errors);
        let site = match (&options.data, &program.header.data) {
            (Some(path), _) => Site::open(path, &mut messages.sources),
            (None, Some(written)) => {
                Site::open_named(&files.resolve(written), written.span, &mut messages.sources)
            }
            (None, None) => return Err(Failure::Input),
        };
        let site = messages.accept(site)?;
        let overrides = match overrides(&program, options, &mut messages.sources) {
            Err(error) if program.is_whole() => {
                return messages.accept(Err(error)).map_err(|_| Failure::Usage);
            }
            found => found.unwrap_or_default(),
        };
        let context = compile::Context {
            sources: &messages.sources,
            schema: &site.mapping.schema(),
            methods: &methods::signatures(),
            overrides: &overrides,
            workspace: &files,
        };
        let (plan, diagnostics) = compile::compile(&program, &context);
        messages.diagnostics.extend(diagnostics);
        messages.diagnostics.sort_by_key(Diagnostic::span);
        let is_in_override = |error: &Diagnostic| {
            overrides
                .values()
                .any(|value| error.span().is_some_and(|span| span.source == value.span.source))
        };
        let failure = if messages.diagnostics.iter().any(is_in_override) {
            Failure::Usage
        } else {
            Failure::Input
        };
        let hashed = files.names().map(|(name, id)| (name, sha256(&messages.sources.get(id).text)));
        Ok(Study { plan: plan.ok_or(failure)?, site, files: hashed.collect() })
    }

    pub fn load(&self, progress: &dyn Progress) -> Result<Store, Diagnostic> {
        let (codes, min_cell) = (&self.plan.needed_codes(), self.site.policy.min_cell);
        data::load(
            &self.site.mapping,
            data::Request { codes, location: &self.site.location, min_cell, progress },
        )
    }

    /// A claim that fails is an error among the messages, but the document is still given.
    pub fn run(
        &self,
        progress: &dyn Progress,
        messages: &mut Messages,
    ) -> Result<Document, Failure> {
        let (plan, extraction, policy) = (&self.plan, &self.plan.extraction, self.site.policy);
        let store = &messages.accept(self.load(progress))?;
        let mut findings = assumptions::verify(extraction, store, policy);
        for variant in &plan.variants {
            let own = assumptions::verify(&variant.extraction, store, policy).into_iter();
            let is_new = |error: &Diagnostic| {
                error.is_error() && findings.iter().all(|known| known.message != error.message)
            };
            findings.extend(own.filter(is_new).collect::<Vec<_>>());
        }
        findings.extend(ledger::findings(store));
        if findings.iter().any(Diagnostic::is_error) {
            messages.diagnostics.extend(findings);
            return Err(Failure::Input);
        }
        let inputs = Inputs { store, classifiers: &Classifiers::new(), progress };
        let classifiers =
            &messages.accept(models::fit(extraction, &plan.analyses, inputs, policy))?;
        let inputs = Inputs { classifiers, ..inputs };
        let frames = messages.accept(engine::extract(extraction, inputs))?;
        findings.extend(code_lists::findings(extraction, &frames.matches, store, policy));
        let notices =
            findings.iter().map(notice).chain(code_lists::malformed_in_study(extraction)).collect();
        messages.diagnostics.extend(findings);

        let mut ledger = ledger::summarise(store, &self.site.mapping.schema(), policy);
        // The digest takes one thread, and analyses leave more of them idle than extraction does.
        let (results, data_digest) =
            rayon::join(|| analyses::run_all(plan, &frames, inputs, policy), || store.digest());
        let mut results = results.map_err(|errors| {
            messages.diagnostics.extend(errors);
            Failure::Input
        })?;
        for analysis in &plan.analyses {
            let name = &analysis.naming.name;
            let warning = |text: &String| {
                Diagnostic::warning(format!("in `{name}`, {text}")).at(analysis.span)
            };
            messages.diagnostics.extend(results[name].layout().warnings.iter().map(warning));
        }
        results.extend(self.summarise_cohorts(&frames, &mut ledger));
        let claims = plan
            .claims
            .iter()
            .map(|claim| claims::check(claim, &results, policy, &mut messages.diagnostics))
            .collect();
        let appendices = [
            definitions::glossary(extraction),
            code_lists::summarise(extraction, &frames.matches, store, policy),
            ledger,
        ];
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION"),
            seed: extraction.seed,
            params: plan.params.clone(),
            study_files: self.files.clone(),
            code_lists: extraction
                .code_lists
                .iter()
                .map(|list| (list.naming.name.clone(), sha256(&list.set.to_string())))
                .collect(),
            data_digest,
            is_simulated: self.site.is_simulated,
            policy,
        };
        Ok(Document {
            title: plan.title.clone(),
            description: plan.description.clone(),
            notices,
            claims,
            parts: self.in_order(results, &mut messages.diagnostics),
            appendices: appendices.into_iter().map(|draft| draft.publish(policy)).collect(),
            provenance,
        })
    }

    fn summarise_cohorts(&self, frames: &Frames, ledger: &mut Draft) -> claims::Results {
        let policy = self.site.policy;
        let mut drafts: Vec<Draft> = (frames.attrition.iter().enumerate())
            .map(|(id, attrition)| methods::cohort::summarise(CohortId(id), &self.plan, attrition))
            .collect();
        share_census(&mut Vec::from_iter(drafts.iter_mut().chain([ledger])), policy);
        drafts.into_iter().map(|draft| by_name(draft.publish(policy))).collect()
    }

    fn in_order(
        &self,
        mut results: claims::Results,
        warnings: &mut Vec<Diagnostic>,
    ) -> Vec<DocumentPart> {
        let plan = &self.plan;
        let mut text = |part: &Part| match part {
            Part::Text { title, pieces } => Some(DocumentPart::Text {
                title: title.clone(),
                passages: claims::fill(pieces, &results, warnings),
            }),
            _ => None,
        };
        let texts: Vec<_> = plan.outline.iter().map(&mut text).collect();
        let place = |(part, text): (&Part, Option<DocumentPart>)| match part {
            Part::Cohort(id) => results
                .remove(&plan.extraction.cohorts[id.0].naming.name)
                .map(DocumentPart::Results),
            Part::Analysis(position) => {
                results.remove(&plan.analyses[*position].naming.name).map(DocumentPart::Results)
            }
            Part::Text { .. } => text,
        };
        plan.outline.iter().zip(texts).filter_map(place).collect()
    }
}

fn by_name(published: Published) -> (String, Published) {
    (published.layout().name.clone(), published)
}

fn overrides(
    program: &Program,
    options: &Options,
    sources: &mut Sources,
) -> Result<BTreeMap<String, Expr>, Diagnostic> {
    let mut overrides = BTreeMap::new();
    for (name, text) in &options.overrides {
        let source = sources.add(format!("--set {name}"), text.as_str());
        let Some((_, declared)) = program.params().find(|(own, _)| own == name) else {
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
            ExprKind::Text(_) if !text.starts_with('"') => Expr {
                kind: ExprKind::Text(text.clone()),
                span: crate::base::source::Span::new(source, 0..text.len()),
            },
            _ => syntax::parse_expression(source, text)?,
        };
        overrides.insert(name.clone(), value);
    }
    Ok(overrides)
}

/// A warning as the top of the report words it.
fn notice(warning: &Diagnostic) -> String {
    let parts = std::iter::once(&warning.message).chain(&warning.notes);
    let sentences: Vec<String> = parts.map(|part| format!("{}.", capitalised(part))).collect();
    let quoted = |(position, part): (usize, &str)| {
        if position % 2 == 1 { format!("“{part}”") } else { part.to_owned() }
    };
    sentences.join(" ").split('`').enumerate().map(quoted).collect()
}

fn sha256(text: &str) -> String {
    hexadecimal(&Sha256::digest(text))
}

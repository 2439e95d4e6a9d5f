//! Schedules the stages, from a study's files to a [`Document`].

mod analyses;
mod assumptions;
mod checks;
mod claims;
mod code_lists;
mod common_codes;
mod definitions;
mod dummy;
mod empty_cohorts;
mod late_outcomes;
mod ledger;
mod listing;
mod models;
mod opening;
pub mod output;
mod profile;
mod records;
mod site;
pub mod starter;
pub mod tools;
mod workspace;

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::source::{SourceId, Sources};
use crate::base::text::{capitalised, hexadecimal};
use crate::compile;
use crate::data::Store;
use crate::data::overview::groups::Groups;
use crate::frame::{Classifiers, Frames};
use crate::methods;
use crate::plan::{CohortId, Part, Plan, Schema};
use crate::results::{
    Document, DocumentPart, Draft, Listing, Place, Provenance, Published, publish,
};
use crate::sql::{self, Dialect, Warehouse, sessions::Session};
pub use opening::{Opened, Options};
use records::{Extractor, Records};
pub use site::{Site, open_population};
pub use workspace::{read_results, read_source};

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
    schema: Schema,
    site: Site,
    listings: Vec<(SourceId, Listing)>,
}

impl Study {
    /// Reads no row of data.
    pub fn open(path: &Path, options: &Options, messages: &mut Messages) -> Result<Study, Failure> {
        let opened = Opened::new(path, options, messages)?;
        let plan = opened.compile(compile::compile, messages);
        let mut study = opened.into_study(plan, messages)?;
        if study.site.mapping.keep_columns(|name| study.plan.may_read_column(name)) {
            study.schema = study.site.mapping.schema();
        }
        Ok(study)
    }

    pub fn load(&self, progress: &dyn Progress) -> Result<Store, Diagnostic> {
        self.site.load(&self.plan.needed_codes(), false, progress)
    }

    /// As [`Study::load`], in a session of the caller's.
    pub fn load_in(
        &self,
        session: Box<dyn Session>,
        progress: &dyn Progress,
    ) -> Result<Warehouse, Diagnostic> {
        Warehouse::load(
            session,
            &self.site.mapping,
            self.site.request(&self.plan.needed_codes(), progress),
        )
    }

    pub fn script(&self, dialect: Dialect) -> Result<String, Diagnostic> {
        sql::script(&self.plan, (&self.site.mapping, &self.site.location), dialect)
    }

    /// A claim that fails is an error among the messages, but the document is still given.
    pub fn run(
        &self,
        progress: &dyn Progress,
        messages: &mut Messages,
    ) -> Result<Document, Failure> {
        if self.site.mapping.engine.is_none() {
            return self.run_on(
                Records::Loaded(&messages.accept(self.load(progress))?),
                progress,
                messages,
            );
        }
        let warehouse = Warehouse::connect(
            &self.site.mapping,
            self.site.request(&self.plan.needed_codes(), progress),
        );
        self.run_on(Records::Remote(&messages.accept(warehouse)?), progress, messages)
    }

    fn run_on(
        &self,
        records: Records,
        progress: &dyn Progress,
        messages: &mut Messages,
    ) -> Result<Document, Failure> {
        let (plan, extraction, policy) = (&self.plan, &self.plan.extraction, self.site.policy);
        let all = plan.variants.iter().map(|variant| &variant.extraction).chain([extraction]);
        let overview =
            messages.accept(records.overview(&all.flat_map(assumptions::categories).collect()))?;
        let inventory = records.inventory();
        let mut findings = assumptions::verify(extraction, (inventory, &overview), policy);
        for variant in &plan.variants {
            let own = assumptions::verify(&variant.extraction, (inventory, &overview), policy)
                .into_iter();
            let is_new = |error: &Diagnostic| {
                error.is_error() && findings.iter().all(|known| known.message != error.message)
            };
            findings.extend(own.filter(is_new).collect::<Vec<_>>());
        }
        findings.extend(ledger::findings(inventory, policy));
        // What is odd about made-up rows says nothing of the study.
        findings.retain(|_| !self.site.is_stand_in);
        if findings.iter().any(Diagnostic::is_error) {
            messages.diagnostics.extend(findings);
            return Err(Failure::Input);
        }
        let checked = messages.accept(checks::run(self, records, &overview, progress))?;
        findings.extend(checked.warnings);
        let inputs = Extractor { records, classifiers: &Classifiers::new(), progress };
        let classifiers =
            &messages.accept(models::fit(extraction, &plan.analyses, &[], inputs, policy))?;
        let inputs = Extractor { classifiers, ..inputs };
        let frames = messages.accept(inputs.extract(extraction))?;
        findings.extend(code_lists::findings(extraction, &frames.matches, inventory, policy));
        findings.extend(empty_cohorts::findings(extraction, &frames.attrition, policy));
        let analysed = analyses::run_all(plan, &frames, inputs, policy);
        findings.extend(analysed.iter().flat_map(|analysed| analysed.warnings.clone()));
        findings.retain(|_| !self.site.is_stand_in);
        let notices =
            findings.iter().map(notice).chain(code_lists::malformed_in_study(extraction)).collect();
        findings.retain(|warning| !self.site.accepts(warning));
        messages.diagnostics.extend(findings);
        let analysed = analysed.map_err(|errors| {
            messages.diagnostics.extend(errors);
            Failure::Input
        })?;

        for analysis in &plan.analyses {
            let name = &analysis.naming.name;
            let warning = |text: &String| {
                Diagnostic::warning(format!("in `{name}`, {text}")).at(analysis.span)
            };
            let warnings = analysed.results[name].layout().warnings.iter().map(warning);
            messages.diagnostics.extend(warnings.filter(|warning| !self.site.accepts(warning)));
        }
        let mut groups = Groups::default();
        profile::add_groups(&mut groups, inventory, &overview, checked.deaths, policy);
        code_lists::add_groups(&mut groups, &frames.matches, inventory, policy);
        if policy.is_masking() {
            messages.accept(records.find_members(&mut groups, &extraction.code_lists))?;
        }
        let appendices = [
            definitions::glossary(extraction),
            code_lists::summarise(extraction, &frames.matches, inventory, &groups, policy),
            ledger::summarise(inventory, &overview, &groups, &self.schema, policy),
        ];
        let (results, appendices) = self.publish(&frames, analysed, appendices.into());
        let claims = plan
            .claims
            .iter()
            .map(|claim| claims::check(claim, &results, policy, &mut messages.diagnostics))
            .collect();
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION"),
            seed: extraction.seed,
            params: plan.params.clone(),
            study_files: self
                .listings
                .iter()
                .map(|(_, own)| (own.name.clone(), sha256(&own.text)))
                .collect(),
            code_lists: extraction
                .code_lists
                .iter()
                .map(|list| (list.naming.name.clone(), sha256(&list.set.to_string())))
                .collect(),
            data_digest: overview.digest,
            is_simulated: self.site.is_simulated,
            is_dummy: self.site.is_stand_in,
            policy,
        };
        Ok(Document {
            title: plan.title.clone(),
            description: plan.description.clone(),
            notices,
            claims,
            parts: self.in_order(results, &mut messages.diagnostics),
            appendices,
            provenance,
            methods: methods::paragraphs(plan, policy),
            origins: listing::origins(plan, &self.listings),
            listings: self.listings.iter().map(|(_, own)| own.clone()).collect(),
        })
    }

    /// Gives the cohorts and analyses, and the appendices. What comes earlier in the study is the
    /// last to be coarsened.
    fn publish(
        &self,
        frames: &Frames,
        mut analysed: analyses::Analysed,
        appendices: Vec<Draft>,
    ) -> (claims::Results, Vec<Published>) {
        let plan = &self.plan;
        let mut drafts = Vec::from_iter(
            plan.analyses.iter().filter_map(|own| analysed.results.remove(&own.naming.name)),
        );
        for (id, attrition) in frames.attrition.iter().enumerate() {
            drafts.push(methods::cohort::summarise(
                CohortId(id),
                plan,
                attrition,
                self.site.policy,
            ));
        }
        let results = drafts.len();
        drafts.extend(appendices.into_iter().map(|draft| draft.placed(Place::Appendix)));
        drafts.extend(analysed.variants);
        let mut published = publish(drafts, self.site.policy);
        let appendices = published.split_off(results);
        (published.into_iter().map(by_name).collect(), appendices)
    }

    fn in_order(
        &self,
        mut results: claims::Results,
        warnings: &mut Vec<Diagnostic>,
    ) -> Vec<DocumentPart> {
        let plan = &self.plan;
        // Dummy data has few of the rows that a text quotes.
        let mut unheard = Vec::new();
        let mut text = |part: &Part| match part {
            Part::Text { title, pieces } => Some(DocumentPart::Text {
                title: title.clone(),
                passages: claims::fill(
                    pieces,
                    &results,
                    if self.site.is_stand_in { &mut unheard } else { warnings },
                ),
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

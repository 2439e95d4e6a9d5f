//! Runs a study on its data, and puts together the document.

mod address_words;
mod addresses;
mod blinding;
mod checklist;
mod claims;
mod flow;
mod model_table;
mod model_terms;
mod parts;
mod text;

use std::iter::once;

use super::appendices;
use super::checks::{
    self, assumptions, code_lists, empty_cohorts, near_misses, partial_dates, unrecorded,
    unused_rows,
};
use super::messages::{Failure, Messages};
use super::records::Dataset;
use super::study::Study;
use super::tasks::{JobRunner, Workflow};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::text::capitalised;
use crate::data::Inventory;
use crate::data::overview::Overview;
use crate::results::Document;
use crate::sql::Warehouse;
use blinding::Blinding;

impl Study {
    /// A claim that fails is an error among the messages, but the document is still given.
    pub fn run(
        &self,
        progress: &dyn Progress,
        messages: &mut Messages,
    ) -> Result<Document, Failure> {
        if self.site.mapping.engine.is_none() {
            let store = messages.accept(self.load(progress))?;
            return self.run_on(Dataset::Loaded(&store), progress, messages);
        }
        let codes = self.plan.needed_codes();
        let rolled_up = &self.plan.rolled_up_systems();
        let request = crate::data::Request { rolled_up, ..self.site.request(&codes, progress) };
        let warehouse = Warehouse::connect(&self.site.mapping, request);
        self.run_on(Dataset::Remote(&messages.accept(warehouse)?), progress, messages)
    }

    pub(super) fn runner<'a>(
        &'a self,
        records: Dataset<'a>,
        progress: &'a dyn Progress,
    ) -> JobRunner<'a> {
        JobRunner {
            plan: &self.plan,
            records,
            policy: self.site.policy,
            is_dummy: self.site.is_stand_in,
            progress,
        }
    }

    fn run_on(
        &self,
        records: Dataset,
        progress: &dyn Progress,
        messages: &mut Messages,
    ) -> Result<Document, Failure> {
        let Study { plan, site, .. } = self;
        let extraction = &plan.extraction;
        let all = plan.variants.iter().map(|variant| &variant.extraction).chain([extraction]);
        let categories = all.flat_map(assumptions::categories).collect();
        let overview = messages.accept(records.overview(&categories))?;
        let inventory = records.inventory();
        let mut findings = messages.accept(self.verify(inventory, &overview))?;
        let checked = messages.accept(checks::run(self, records, &overview, progress))?;
        findings.extend(checked.warnings);

        let workflow = Workflow::for_report(self.runner(records, progress));
        let (counts, analysed) = messages.accept(workflow.run())?;
        findings.extend(code_lists::findings(extraction, &counts.matches, inventory, site.policy));
        let misses = appendices::spellings::near_misses(extraction, inventory, site.policy);
        findings.extend(near_misses::of_lists(&misses));
        findings.extend(near_misses::outside_hierarchies(
            plan,
            &site.mapping,
            inventory,
            site.policy,
        ));
        findings.extend(unrecorded::findings(extraction, inventory));
        let blinding = self.is_blind.then(|| Blinding::of(plan));
        let is_shown = |name: &str| blinding.as_ref().is_none_or(|blinding| blinding.shows(name));
        findings.extend(empty_cohorts::findings(
            extraction,
            &counts.attrition,
            site.policy,
            is_shown,
        ));
        findings.extend(analysed.iter().flat_map(|analysed| analysed.warnings.clone()));
        findings.retain(|_| !site.is_stand_in);
        let notices =
            findings.iter().map(notice).chain(code_lists::malformed_in_study(extraction)).collect();
        messages.diagnostics.extend(findings.into_iter().filter(|warning| !site.accepts(warning)));
        let analysed = messages.accept(analysed)?;
        let results = plan.analyses.iter().zip(&analysed.results);
        for (analysis, draft) in results.filter(|(analysis, _)| is_shown(&analysis.naming.name)) {
            let warnings = draft.layout().warnings.iter().map(|text| {
                Diagnostic::warning(format!("in `{}`, {text}", analysis.naming.name))
                    .at(analysis.span)
            });
            messages.diagnostics.extend(warnings.filter(|warning| !site.accepts(warning)));
        }

        let drafts = appendices::drafts(
            self,
            records,
            &overview,
            (&counts.matches, &misses),
            checked.deaths,
        );
        let mut published =
            parts::publish(self, &counts.attrition, analysed, messages.accept(drafts)?);
        // After masking, so that the blind report and the later one give nothing away together.
        blinding.iter().for_each(|blinding| blinding.apply(&mut published.0));
        Ok(parts::document(self, published, notices, overview.digest, &mut messages.diagnostics))
    }

    /// What the compiler took on trust, and the rows that went unused. Warnings come with any error.
    fn verify(
        &self,
        inventory: &Inventory,
        overview: &Overview,
    ) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        // What is odd about made-up rows says nothing of the study.
        if self.site.is_stand_in {
            return Ok(Vec::new());
        }
        let policy = self.site.policy;
        let mut findings = assumptions::verify(&self.plan.extraction, inventory, overview, policy);
        for variant in &self.plan.variants {
            let mut new = assumptions::verify(&variant.extraction, inventory, overview, policy);
            new.retain(|new| {
                new.is_error() && findings.iter().all(|old| old.message != new.message)
            });
            findings.extend(new);
        }
        findings.extend(partial_dates::findings(
            &self.plan.extraction,
            &self.plan.analyses,
            &self.schema,
            inventory,
        ));
        findings.extend(unused_rows::findings(inventory, policy));
        if findings.iter().any(Diagnostic::is_error) { Err(findings) } else { Ok(findings) }
    }
}

/// A warning as the top of the report words it.
pub(super) fn notice(warning: &Diagnostic) -> String {
    let parts = once(&warning.message).chain(&warning.notes);
    let text = Vec::from_iter(parts.map(|part| format!("{}.", capitalised(part)))).join(" ");
    let parts = text.split('`').enumerate();
    parts
        .map(|(at, part)| if at % 2 == 1 { format!("“{part}”") } else { part.to_owned() })
        .collect()
}

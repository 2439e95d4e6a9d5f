//! Passes all results through disclosure control, and puts them in the study's order.

use super::addresses::ResultsByName;
use super::{checklist, claims, flow, model_table, text};
use crate::base::diagnostic::Diagnostic;
use crate::frame::Attrition;
use crate::methods;
use crate::plan::{CohortId, OutlinePart, Plan};
use crate::results::{self, Document, DocumentPart, Draft, Place, Provenance, Published};
use crate::run::study::Study;
use crate::run::study::listing::{origins, sha256, study_digest};
use crate::run::tasks::Analysed;

/// Gives the cohorts and analyses, and the appendices. What comes earlier in the study is the
/// last to be coarsened. Hidden analyses are masked as if they were shown, but the outline lacks them.
pub(super) fn publish(
    Study { plan, site, .. }: &Study,
    attritions: &[Attrition],
    Analysed { results: mut drafts, variants, .. }: Analysed,
    appendices: [Draft; 3],
) -> (ResultsByName, Vec<Published>) {
    for (id, attrition) in attritions.iter().enumerate() {
        drafts.push(methods::cohort::summarise(CohortId(id), plan, attrition, site.policy));
    }
    let results = drafts.len();
    drafts.extend(appendices.map(|draft| draft.placed(Place::Appendix)));
    drafts.extend(variants);
    let mut published = results::publish(drafts, site.policy);
    let appendices = published.split_off(results);
    (published.into_iter().map(|part| (part.layout().name.clone(), part)).collect(), appendices)
}

pub(super) fn document(
    study @ Study { plan, site, listings, .. }: &Study,
    (mut results, appendices): (ResultsByName, Vec<Published>),
    notices: Vec<String>,
    data_digest: String,
    messages: &mut Vec<Diagnostic>,
) -> Document {
    flow::start_from_rows(plan, &mut results, &appendices);
    flow::extend_charts(plan, &mut results);
    for part in &plan.outline {
        if let OutlinePart::Table(table) = part {
            results.insert(table.naming.name.clone(), model_table::build(table, plan, &results));
        }
    }
    let claims =
        plan.claims.iter().map(|claim| claims::check(claim, plan, &results, site.policy, messages));
    let files = listings.iter().map(|(_, file)| (file.name.clone(), sha256(&file.text)));
    let lists = plan.extraction.code_lists.iter();
    let lists = lists.map(|list| (list.naming.name.clone(), sha256(&list.set.to_string())));
    Document {
        title: plan.title.clone(),
        description: plan.description.clone(),
        notices,
        claims: claims.collect(),
        checklists: checklist::checklists(plan, &results, &appendices),
        parts: in_order(study, results, messages),
        appendices,
        provenance: Provenance {
            version: env!("CARGO_PKG_VERSION"),
            seed: plan.extraction.seed,
            params: plan.params.clone(),
            study_files: files.chain(standard_files(plan)).collect(),
            study_digest: Some(study_digest(plan, listings)),
            code_lists: lists.collect(),
            data_digest,
            is_simulated: site.is_simulated,
            is_dummy: site.is_stand_in,
            is_blind: study.is_blind,
            policy: site.policy,
            sites: Vec::new(),
        },
        methods: methods::paragraphs(plan, site.policy, study.is_blind),
        origins: origins(plan, listings),
        listings: listings.iter().map(|(_, file)| file.clone()).collect(),
    }
}

/// A repeated name gets a number, as that of a study file does.
fn standard_files(plan: &Plan) -> Vec<(String, String)> {
    let files = Vec::from_iter(plan.standard_files());
    let numbered =
        files.chunk_by(|one, other| one.0 == other.0).flat_map(|same| same.iter().zip(1..));
    Vec::from_iter(numbered.map(|((name, hash), number)| match number {
        1 => (name.clone(), hash.clone()),
        _ => (format!("{name} ({number})"), hash.clone()),
    }))
}

fn in_order(
    Study { plan, site, .. }: &Study,
    mut results: ResultsByName,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<DocumentPart> {
    // Dummy data has few of the rows that a text quotes.
    let warnings = if site.is_stand_in { &mut Vec::new() } else { warnings };
    // Texts are filled in first, since they quote the results that are then moved.
    let texts = Vec::from_iter(plan.outline.iter().map(|part| {
        let OutlinePart::Text { title, pieces } = part else { return None };
        let passages = text::fill(pieces, &results, warnings);
        Some(DocumentPart::Text { title: title.clone(), passages })
    }));
    let parts = plan.outline.iter().zip(texts).filter_map(|(part, text)| {
        let naming = match part {
            OutlinePart::Cohort(id) => &plan.extraction.cohorts[id.0].naming,
            OutlinePart::Analysis(position) => &plan.analyses[*position].naming,
            OutlinePart::Table(table) => &table.naming,
            OutlinePart::Text { .. } => return text,
        };
        results.remove(&naming.name).map(Box::new).map(DocumentPart::Results)
    });
    parts.collect()
}

//! One report from the published results of a study's sites.

mod agreement;
mod sites;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::document::notice;
use super::study::listing::sha256;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::methods::{SiteResults, pool_sites, pooling_paragraphs};
use crate::results::{self, Document, DocumentPart, Policy, PooledSite, Provenance};
pub use sites::{SitePath, site_paths};

/// Also gives the warnings.
pub fn pool(paths: &[SitePath]) -> Result<(Document, Vec<Diagnostic>), Vec<Diagnostic>> {
    let sites: Result<Vec<_>, _> = paths.iter().map(SitePath::read).collect();
    let sites = sites.map_err(|error| vec![error])?;
    agreement::check(&sites)?;
    let (list, drafts) = pool_sites(&sites);
    let mut warnings = Vec::from_iter(version_warning(&sites));
    for layout in drafts.iter().map(|draft| draft.layout()) {
        let texts = layout.warnings.iter().map(|text| format!("in `{}`, {text}", layout.name));
        warnings.extend(texts.map(Diagnostic::warning));
    }
    // Every cell has been through a site's disclosure control, or is made of such cells.
    let unmasked = Policy { min_cell: 1, round_to: 1 };
    let published = results::publish(drafts, unmasked);
    let document = Document {
        title: sites[0].stored.title.clone(),
        description: Some(format!(
            "Pooled from the published results of {} sites: {}.",
            sites.len(),
            join(sites.iter().map(|site| &site.name), "and")
        )),
        notices: warnings.iter().map(notice).collect(),
        claims: Vec::new(),
        checklists: Vec::new(),
        methods: pooling_paragraphs(&sites, &published),
        parts: published.into_iter().map(Box::new).map(DocumentPart::Results).collect(),
        appendices: results::publish(vec![list], unmasked),
        provenance: provenance(&sites),
        origins: BTreeMap::new(),
        listings: Vec::new(),
    };
    Ok((document, warnings))
}

fn version_warning(sites: &[SiteResults]) -> Option<Diagnostic> {
    let versions = BTreeSet::from_iter(sites.iter().map(|site| &site.stored.provenance.version));
    (versions.len() > 1).then(|| {
        let versions = join(versions, "and");
        Diagnostic::warning(format!("the sites ran different versions of studyc, {versions}"))
            .help("see in the changelog whether any result changed between them")
    })
}

fn pairs(map: &Map<String, Value>) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    map.iter().map(|(key, value)| (key.clone(), text(value))).collect()
}

/// Its policy is the strictest of the sites', which is what the notes under its tables speak of.
fn provenance(sites: &[SiteResults]) -> Provenance {
    let all = Vec::from_iter(sites.iter().map(|site| &site.stored.provenance));
    let first = all[0];
    let digests = BTreeSet::from_iter(all.iter().map(|site| site.data_digest.as_str()));
    let pooled = sites.iter().zip(&all).map(|(site, provenance)| PooledSite {
        name: site.name.clone(),
        version: provenance.version.clone(),
        data_digest: provenance.data_digest.clone(),
    });
    Provenance {
        version: env!("CARGO_PKG_VERSION"),
        seed: first.seed,
        params: pairs(&first.params),
        study_files: pairs(&first.study_files),
        study_digest: first.study_digest.clone(),
        code_lists: pairs(&first.code_lists),
        data_digest: sha256(&String::from_iter(digests)),
        is_simulated: first.simulated,
        is_dummy: first.dummy,
        is_blind: all.iter().any(|site| site.blind),
        policy: Policy {
            min_cell: all.iter().map(|site| site.min_cell).fold(1, u64::max),
            round_to: all.iter().map(|site| site.round_to).fold(1, u64::max),
        },
        sites: pooled.collect(),
    }
}

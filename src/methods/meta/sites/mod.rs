//! One draft for each cohort and analysis of a study, from what its sites have published.
//! Nothing else is read, so nothing follows from them that did not follow from the sites' reports.

mod columns;
mod controls;
mod design;
mod estimates;
mod model;
mod pooling;
mod table_one;
mod term_table;

use super::POOLING_WORDS;
use crate::base::text::{join, label_of};
use crate::phrase;
use crate::plan::OUTCOMES_TABLE;
use crate::results::*;
use columns::{SiteColumn, SiteColumns};

/// The published results of one site.
pub struct SiteResults {
    pub name: String,
    pub stored: Stored,
}

/// The list of sites comes first, and then the cohorts and analyses in the order of the study.
pub fn pool_sites(sites: &[SiteResults]) -> (Draft, Vec<Draft>) {
    let mut drafts = Vec::new();
    let mut unpooled = Vec::new();
    for name in sites[0].stored.results.keys() {
        let mut headings = sites.iter().flat_map(|site| &site.stored.outline);
        let title =
            headings.find(|heading| heading.name == *name).map(|heading| heading.title.clone());
        let title = title.unwrap_or_else(|| label_of(name));
        let columns = columns_of(sites, name);
        let Some(mut draft) = draft_of(&columns) else {
            unpooled.push(format!("“{title}”"));
            continue;
        };
        if let Some(reason) = columns.0[0].result.values().text("allow_look_ahead") {
            let words = format!(
                "This analysis is allowed to look ahead in time, which can bias it. The reason given: “{reason}”"
            );
            draft.qualify("allow_look_ahead", reason, words);
        }
        drafts.push(draft.named(name, &title, None));
    }
    (list_of_sites(sites, &unpooled), drafts)
}

fn columns_of<'a>(sites: &'a [SiteResults], name: &str) -> SiteColumns<'a> {
    SiteColumns(Vec::from_iter(sites.iter().map(|site| SiteColumn {
        name: &site.name,
        result: site.stored.result(name),
        is_blind: site.stored.provenance.blind,
    })))
}

/// What kind of result it is shows in its tables, also in the files of the first release.
fn draft_of(columns: &SiteColumns) -> Option<Draft> {
    let has_table = |table| columns.0.iter().any(|site| site.result.has_table(table));
    if has_table("attrition") {
        Some(design::attrition(columns))
    } else if has_table("summary") && has_table("groups") {
        Some(table_one::table_one(columns))
    } else if has_table("balance") {
        Some(design::sample(columns))
    } else if has_table("adjusted") {
        Some(model::pooled_model(columns, "adjusted"))
    } else {
        (has_table(OUTCOMES_TABLE) && has_table("crude"))
            .then(|| model::pooled_model(columns, OUTCOMES_TABLE))
    }
}

fn list_of_sites(sites: &[SiteResults], unpooled: &[String]) -> Draft {
    const COLUMNS: &[&str] = &["people", "min_cell", "round_to", "failed_claims"];
    let mut draft = Draft::new(&[], &[("sites", COLUMNS)]).named("all sites", "Sites", None);
    let headings = [
        "Site",
        "People in the data",
        "Least count shown",
        "Counts rounded to",
        "Claims that fail",
    ];
    let mut grid = Grid::new("The sites.", headings);
    for SiteResults { name, stored } in sites {
        let people = draft.copy(stored.result("data").values(), "people", Format::Whole);
        let failed = stored.claims.iter().filter(|claim| claim.is_failing()).count() as u64;
        let [min_cell, round_to, failed] =
            [stored.provenance.min_cell, stored.provenance.round_to, failed]
                .map(|number| draft.plain_number(number as f64, Format::Whole));
        let cells = [people, min_cell, round_to, failed];
        draft.row("sites", name, COLUMNS.iter().copied().zip(cells));
        grid.row(name.as_str(), cells.map(Phrase::from));
    }
    draft.show(grid);
    for SiteResults { name, stored } in sites.iter().filter(|site| !site.stored.notices.is_empty())
    {
        let notices = stored.notices.join(" ");
        draft.show(Exhibit::Caution(format!("The report of {name} warns: {notices}").into()));
    }
    if !unpooled.is_empty() {
        let titles = join(unpooled, "and");
        draft.show(phrase![format!(
            "These are not pooled, and are in each site’s own report: {titles}."
        )]);
    }
    draft
}

/// The Methods section of a pooled report.
pub fn pooling_paragraphs(sites: &[SiteResults], pooled: &[Published]) -> Vec<String> {
    let has_estimate = |kind: &str| {
        pooled.iter().any(|part| {
            let mut rows = part.rows("pooled").iter();
            rows.any(|(key, fields)| {
                key.starts_with(kind) && part.field(fields, "se").number().is_some()
            })
        })
    };
    let opening = format!(
        "The same study was run at {} sites, each on its own data. Only their published results were shared, after disclosure control.",
        sites.len()
    );
    let sentences = [
        ("fixed", format!("We pooled each model’s adjusted estimates by inverse variance. {POOLING_WORDS}")),
        ("likelihood", "For unweighted models we also added up the sites’ profile log-likelihoods, which amounts to one model stratified by site, and took the interval from that sum. A site with a masked count in one arm gave the likelihood of that count being small, and a site with many events its normal approximation.".to_owned()),
        ("calibrated", "We calibrated the fixed effect by the empirical null of the negative controls, each pooled in the same way.".to_owned()),
    ];
    let used = sentences.into_iter().filter(|(kind, _)| has_estimate(kind));
    [opening].into_iter().chain(used.map(|(_, words)| words)).collect()
}

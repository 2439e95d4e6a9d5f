//! A model's estimates by site and pooled: their tables, their cautions and their forest plots.

use super::columns::{SiteColumns, merged};
use super::controls::{CALIBRATION, POOLED_CONTROLS};
use super::design::{show_diagnostics, warn_of_diagnostics};
use super::pooling::{BLIND, OTHER_REFERENCE, PooledTerm, SiteCoverage};
use super::term_table::TermExhibit;
use crate::base::text::join;
use crate::methods::meta::pooled::{HETEROGENEITY, PooledCells, PooledWriter, pooled_measure};
use crate::methods::shared::diagnostics::DIAGNOSTICS_TABLE;
use crate::methods::shared::input::caution;
use crate::phrase;
use crate::plan::TableShape;
use crate::results::*;

const POOLED: TableShape = (
    "pooled",
    &[
        "coefficient",
        "se",
        "ratio",
        "lower",
        "upper",
        "p",
        "log10_p",
        "method",
        "reason",
        "sites",
        "left_out",
        "caution",
    ],
);
const VALUES: [&str; 7] =
    ["sites", "tau2", "i2", "q", "q_p", "prediction_lower", "prediction_upper"];
const MOST_NAMED: usize = 6;
/// Each column of a model's ratio, with its name.
const RATIOS: [(&str, &str); 4] = [
    ("hazard_ratio", "hazard ratio"),
    ("odds_ratio", "odds ratio"),
    ("rate_ratio", "rate ratio"),
    ("risk_ratio", "risk ratio"),
];

/// `table` is the one that has its adjusted estimates.
pub(super) fn pooled_model(columns: &SiteColumns, table: &'static str) -> Draft {
    let tables = [
        POOLED,
        TermExhibit::SITES,
        ("heterogeneity", &HETEROGENEITY),
        CALIBRATION,
        POOLED_CONTROLS,
        DIAGNOSTICS_TABLE,
    ];
    let mut draft = Draft::new(&VALUES, &tables);
    let sites = draft.size(columns.0.len());
    draft.value("sites", sites);
    warn_of_diagnostics(columns, &mut draft);
    let mut rows = columns.0.iter().flat_map(|site| site.result.rows(table));
    let first = rows.next();
    let ratio =
        RATIOS.into_iter().find(|(column, _)| first.is_some_and(|row| row.has_column(column)));
    let (column, measure) = match ratio {
        Some((column, name)) => (column, pooled_measure(name, Scale::Ratio)),
        None => ("coefficient", pooled_measure("difference in means", Scale::Difference)),
    };
    let policy = Policy { min_cell: 1, round_to: 1 };
    let writer = PooledWriter { measure, people: 0, basis: &Basis::default(), policy };
    let keys = exposure_keys(columns, table);
    let mut biased = Vec::new();
    for key in &keys {
        let term = PooledTerm::new(columns, table, key, measure.scale);
        let label = columns.label(key);
        let report = TermReport { key, label: &label, term: &term, writer: &writer };
        biased.extend(report.show(column, keys.len() == 1, &mut draft));
    }
    if !biased.is_empty() {
        let keys = join(biased.iter().map(|key| format!("`{key}`")), "and");
        draft.warn(format!("sites with few events may have biased {keys}"));
    }
    let blind = join(columns.0.iter().filter(|site| site.is_blind).map(|site| site.name), "and");
    if !blind.is_empty() {
        draft.show(phrase![format!("The estimates are withheld, and none is pooled, since the study was run blind at {blind}.")]);
    } else if keys.is_empty() {
        draft.show(caution(
            "No site has an estimate that can be pooled. Splines and products are not pooled.",
        ));
    }
    show_diagnostics(columns, &mut draft);
    draft.omit_if_empty(CALIBRATION.0);
    draft.omit_if_empty(POOLED_CONTROLS.0);
    draft
}

/// Files of the first release do not tell the exposures from the other terms.
fn exposure_keys<'a>(columns: &SiteColumns<'a>, table: &str) -> Vec<&'a str> {
    let labelled = Vec::from_iter(columns.0.iter().filter_map(|site| site.result.labels));
    match labelled.is_empty() {
        true => columns.keys(table),
        false => merged(labelled.iter().map(|all| {
            let exposures = all.iter().filter(|label| !label.is_control);
            exposures.map(|label| label.key.as_str()).collect()
        })),
    }
}

struct TermReport<'a> {
    key: &'a str,
    label: &'a str,
    term: &'a PooledTerm<'a>,
    writer: &'a PooledWriter<'a>,
}

impl TermReport<'_> {
    /// Gives the keys of the pooled rows that have a caution.
    fn show(&self, ratio_column: &str, is_only_term: bool, draft: &mut Draft) -> Vec<String> {
        let TermReport { key, label, term, writer } = *self;
        let by_variance = term.coverage_by_variance();
        let by_likelihood = term.coverage_by_likelihood();
        let mut exhibit = TermExhibit::new(key, term, writer.measure, ratio_column, draft);
        let mut biased = Vec::new();
        let rows = self.pooled_rows(draft);
        for row in &rows {
            let coverage = if row.key == "likelihood" { &by_likelihood } else { &by_variance };
            let words = bias_words(coverage).filter(|_| row.cells.reason.is_none());
            let counts = [("sites", coverage.used), ("left_out", coverage.left_out.len())];
            let mut cells = row.cells.fields.clone();
            cells.extend(counts.map(|(column, count)| (column, draft.size(count))));
            cells.extend(words.as_ref().map(|words| ("caution", draft.label(words))));
            let row_key = format!("{} / {key}", row.key);
            draft.row(POOLED.0, &row_key, cells);
            biased.extend(words.is_some().then_some(row_key));
            exhibit.add_pooled(row, coverage.used, words.is_some());
        }
        if term.obstacle == Some(BLIND) {
            return biased;
        }
        self.show_cautions(&by_variance, &by_likelihood, draft);
        let heterogeneity = self.heterogeneity(is_only_term, draft);
        exhibit.show(label, heterogeneity, draft);
        if let Some(controls) = term.controls.as_ref().filter(|_| term.by_variance.is_ok()) {
            let fixed = rows[0].cells.point(label.to_owned(), draft);
            controls.show(key, fixed, writer, draft);
        }
        biased
    }

    /// The fixed effect comes first.
    fn pooled_rows(&self, draft: &mut Draft) -> Vec<PooledCells> {
        let TermReport { term, writer, .. } = *self;
        let pooled = term.by_variance.as_ref().map_err(|reason| *reason);
        let mut rows = Vec::from(writer.fixed_and_random(pooled, draft));
        rows.extend(term.by_likelihood.map(|estimate| {
            writer.estimate(["likelihood", "Likelihood", "profile likelihood"], estimate, draft)
        }));
        rows.extend(term.calibrated().map(|estimate| {
            let names = ["calibrated", "Calibrated fixed effect", "empirical null"];
            writer.estimate(names, estimate, draft)
        }));
        rows
    }

    fn show_cautions(
        &self,
        by_variance: &SiteCoverage,
        by_likelihood: &SiteCoverage,
        draft: &mut Draft,
    ) {
        let TermReport { key, label, term, .. } = *self;
        if term.obstacle == Some(OTHER_REFERENCE) {
            let mend = "name the level with `reference:`, and rerun the study at each site";
            draft.warn(format!("`{key}` is not pooled, because {OTHER_REFERENCE}; {mend}"));
            return draft
                .show(caution(format!("“{label}” is not pooled, because {OTHER_REFERENCE}.")));
        }
        let has_likelihood = matches!(term.by_likelihood, Some(Ok(_)));
        let of_likelihood = bias_words(by_likelihood).filter(|_| has_likelihood);
        if let Some(words) = bias_words(by_variance).filter(|_| term.by_variance.is_ok()) {
            let advice = match has_likelihood && of_likelihood.is_none() {
                true => " Prefer the pooled likelihood, which does not have this fault.",
                false => "",
            };
            draft.show(caution(format!(
                "For “{label}”, pooling by inverse variance {words}.{advice}"
            )));
        }
        if let Some(words) = of_likelihood {
            draft.show(caution(format!("For “{label}”, the pooled likelihood {words}.")));
        }
    }

    fn heterogeneity(&self, is_only_term: bool, draft: &mut Draft) -> Option<Phrase> {
        let random = self.term.by_variance.as_ref().ok()?.random.as_ref()?;
        let (cells, words) = self.writer.heterogeneity(random, draft);
        draft.row("heterogeneity", self.key, HETEROGENEITY.into_iter().zip(cells));
        if is_only_term {
            draft.set_values(HETEROGENEITY, cells);
        }
        Some(words)
    }
}

fn site_names(names: &[&str]) -> String {
    if names.len() > MOST_NAMED { format!("{} sites", names.len()) } else { join(names, "and") }
}

/// What follows the name of a pooled estimate, if it may be biased.
fn bias_words(SiteCoverage { left_out, with_few_events, .. }: &SiteCoverage) -> Option<String> {
    let omits = (!left_out.is_empty()).then(|| {
        let names = site_names(left_out);
        format!("it leaves out {names}, where the result is masked or missing, as it is when one arm has few events or none")
    });
    let approximates = (!with_few_events.is_empty()).then(|| {
        let names = site_names(with_few_events);
        format!("it takes the estimate to be normal at {names}, where an arm has under 10 events")
    });
    let faults = Vec::from_iter(omits.into_iter().chain(approximates));
    (!faults.is_empty()).then(|| format!("may be biased: {}", faults.join("; and ")))
}

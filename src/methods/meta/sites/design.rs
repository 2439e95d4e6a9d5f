//! The sites' attrition, samples and diagnostics, side by side.

use super::columns::SiteColumns;
use crate::base::decimal::show;
use crate::base::text::{join, label_of};
use crate::methods::shared::diagnostics::DIAGNOSTICS_TABLE;
use crate::methods::shared::input::caution;
use crate::methods::shared::levels::name_title;
use crate::phrase;
use crate::plan::{COHORT_YIELDS, TableShape};
use crate::results::*;

pub(super) const WITHHELD: &str =
    "These results are withheld, since the sites ran the study blind.";

pub(super) fn attrition(columns: &SiteColumns) -> Draft {
    let table = COHORT_YIELDS.tables[0];
    let of_values = ("sites", COHORT_YIELDS.values);
    let mut draft = Draft::new(&[], &[table, of_values]);
    columns.copy_table(table, &mut draft);
    columns.copy_values(of_values, &mut draft);
    let mut grid =
        columns.grid("Attrition at each site: those who remain after each step.", "Step");
    for key in columns.keys(table.0) {
        let rows = columns.rows(table.0, key).into_iter();
        grid.row(key, rows.map(|row| draft.copy(row, "remaining", Format::Whole).into()));
    }
    show_unless_empty(grid, &mut draft);
    draft
}

/// Only a blind run leaves these tables without rows.
pub(super) fn show_unless_empty(grid: Grid, draft: &mut Draft) {
    if grid.rows.is_empty() { draft.show(phrase![WITHHELD]) } else { draft.show(grid) }
}

pub(super) fn sample(columns: &SiteColumns) -> Draft {
    const GROUPS: TableShape = ("groups", &["n", "kept", "effective_n"]);
    const VALUES: TableShape =
        ("sites", &["terms", "selected", "auc", "equipoise", "max_smd_after", "max_weight"]);
    const TITLES: [(&str, Format); 6] = [
        ("Terms of the propensity score", Format::Whole),
        ("Terms that it selected", Format::Whole),
        ("Area under its ROC curve", Format::Decimals(2)),
        ("Share in equipoise", Format::Decimals(2)),
        ("Greatest standardised mean difference", Format::Decimals(2)),
        ("Greatest weight", Format::Decimals(1)),
    ];
    let mut draft = Draft::new(&[], &[GROUPS, VALUES]);
    columns.copy_table(GROUPS, &mut draft);
    columns.copy_values(VALUES, &mut draft);
    let mut grid = columns.grid("The sample at each site.", "Measure");
    for key in columns.keys(GROUPS.0) {
        let cells = columns.rows(GROUPS.0, key).into_iter().map(|row| {
            let [kept, all] = ["kept", "n"].map(|column| draft.copy(row, column, Format::Whole));
            phrase![kept, " of ", all]
        });
        grid.row(format!("{}, kept", name_title(key)), cells);
    }
    let values = columns.values();
    for (name, (title, format)) in VALUES.1.iter().zip(TITLES) {
        if values.iter().any(|values| values.number(name).is_some() || values.is_masked(name)) {
            grid.row(title, values.iter().map(|values| draft.copy(*values, name, format).into()));
        }
    }
    show_unless_empty(grid, &mut draft);
    draft
}

fn diagnostic_title(key: &str) -> String {
    let (outcome, name) = key.rsplit_once(" / ").unwrap_or(("", key));
    let title = match name {
        "balance" => "Greatest standardised mean difference, at most".to_owned(),
        "equipoise" => "Share in equipoise, at least".to_owned(),
        "detectable_effect" => "Least detectable ratio, at most".to_owned(),
        "systematic_error" => "Expected systematic error (EASE), at most".to_owned(),
        _ => format!("{}, against", label_of(name)),
    };
    if outcome.is_empty() { title } else { format!("{}. {title}", label_of(outcome)) }
}

/// Those of a model.
pub(super) fn show_diagnostics(columns: &SiteColumns, draft: &mut Draft) {
    let table = DIAGNOSTICS_TABLE.0;
    columns.copy_table(DIAGNOSTICS_TABLE, draft);
    draft.omit_if_empty(table);
    let mut grid = columns.grid("Diagnostics at each site.", "Diagnostic");
    for key in columns.keys(table) {
        let rows = columns.rows(table, key);
        let threshold = rows.iter().find_map(|row| row.number("threshold")).map(show);
        let cells = rows.into_iter().map(|row| {
            let [value, verdict] =
                ["value", "verdict"].map(|column| draft.copy(row, column, Format::Decimals(2)));
            phrase![value, " (", verdict, ")"]
        });
        grid.row(format!("{} {}", diagnostic_title(key), threshold.unwrap_or_default()), cells);
    }
    if !grid.rows.is_empty() {
        draft.show(grid);
    }
}

/// A site with little power only gets little weight, so that failure is no reason for caution.
pub(super) fn warn_of_diagnostics(columns: &SiteColumns, draft: &mut Draft) {
    let failing = columns.0.iter().filter(|site| {
        let mut rows = site.result.rows(DIAGNOSTICS_TABLE.0);
        rows.any(|row| {
            row.text("verdict") == Some("fail") && !row.key().ends_with("detectable_effect")
        })
    });
    let names = join(failing.map(|site| site.name), "and");
    if !names.is_empty() {
        draft.show(caution(format!(
            "The comparison fails a diagnostic of bias at {names}. No site is left out for that."
        )));
    }
}

//! Table 1 with a column for each site.

use super::columns::SiteColumns;
use super::design::show_unless_empty;
use crate::methods::shared::levels::name_title;
use crate::phrase;
use crate::plan::TableShape;
use crate::results::*;

const SUMMARY: TableShape =
    ("summary", &["n", "percent", "mean", "sd", "median", "q1", "q3", "missing"]);
const GROUPS: TableShape = ("groups", &["n", "percent"]);

/// A grid for each group, or one for all where there are none.
pub(super) fn table_one(columns: &SiteColumns) -> Draft {
    let mut draft = Draft::new(&[], &[SUMMARY, GROUPS]);
    [SUMMARY, GROUPS].into_iter().for_each(|table| columns.copy_table(table, &mut draft));
    let groups = columns.keys(GROUPS.0);
    let mut keys = columns.keys(SUMMARY.0);
    keys.retain(|key| !groups.iter().any(|group| key.ends_with(&format!(" / {group}"))));
    let whole = groups.is_empty().then_some(None);
    for group in groups.iter().copied().map(Some).chain(whole) {
        let grid = grid_of_group(columns, &keys, group, &mut draft);
        show_unless_empty(grid, &mut draft);
    }
    draft
}

fn grid_of_group(
    columns: &SiteColumns,
    keys: &[&str],
    group: Option<&str>,
    draft: &mut Draft,
) -> Grid {
    let of_group = group.map(|group| format!(", in the group “{}”", name_title(group)));
    let caption = format!("Characteristics at each site{}.", of_group.unwrap_or_default());
    let mut grid = columns.grid(caption, "Characteristic");
    if keys.is_empty() {
        return grid;
    }
    let sizes = group.map_or_else(|| columns.values(), |group| columns.rows(GROUPS.0, group));
    grid.row("n", sizes.into_iter().map(|row| draft.copy(row, "n", Format::Whole).into()));
    let mut variable = "";
    for key in keys {
        let in_group = group.map_or((*key).to_owned(), |group| format!("{key} / {group}"));
        let rows = columns.rows(SUMMARY.0, &in_group);
        let label = columns.label(key);
        if key.strip_prefix(variable).is_some_and(|rest| rest.starts_with('=')) {
            grid.indented_row(label, shares(&rows, draft));
        } else {
            variable = key;
            add_variable(label, &rows, &mut grid, draft);
        }
    }
    grid.note("Percentages are of those whose value is known. In a sample with weights, all but the counts are weighted. A dash is a row that the site did not publish.");
    grid
}

fn add_variable(label: String, rows: &[StoredRow], grid: &mut Grid, draft: &mut Draft) {
    let has = |column| rows.iter().any(|row| row.is_defined(column));
    if has("mean") {
        let sd = rows.iter().filter_map(|row| row.number("sd")).fold(0.0, f64::max);
        let format = Format::for_size(sd.min(9.0));
        let (means, medians): (Vec<_>, Vec<_>) = Iterator::unzip(rows.iter().map(|row| {
            let [mean, sd, median, q1, q3] =
                ["mean", "sd", "median", "q1", "q3"].map(|column| draft.copy(*row, column, format));
            (phrase![mean, " (", sd, ")"], phrase![median, " [", q1, ", ", q3, "]"])
        }));
        grid.row(label, []);
        grid.indented_row("Mean (SD)", means);
        grid.indented_row("Median [Q1, Q3]", medians);
    } else {
        let cells = if has("percent") { shares(rows, draft) } else { Vec::new() };
        grid.row(format!("{label}, n\u{A0}(%)"), cells);
    }
    if rows.iter().any(|row| row.is_defined("missing") && !row.is_zero("missing")) {
        let cells = rows.iter().map(|row| draft.copy(*row, "missing", Format::Whole).into());
        grid.indented_row("Missing", cells);
    }
}

fn shares(rows: &[StoredRow], draft: &mut Draft) -> Vec<Phrase> {
    Vec::from_iter(rows.iter().map(|row| {
        let count = draft.copy(*row, "n", Format::Whole);
        phrase![count, " (", draft.copy(*row, "percent", Format::Percent), ")"]
    }))
}

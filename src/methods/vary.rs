//! Sets an analysis's main results beside those of its variants, for any method.

use crate::base::text::{label_of, thousands};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::name_title;
use crate::methods::shared::rates::settings::{PER, STANDARDISED_TABLE};
use crate::phrase;
use crate::plan::{Signature, Varied};
use crate::results::*;

/// The main table of a regression, and the one that has the rows of its splines.
const OF_MODEL: &str = "adjusted";
const OF_SPLINES: &str = "curve";
const OF_GROUPS: &str = "groups";
const MAIN: &str = "main";
/// Of a table that is about no exposure, the rows that the report compares.
const MOST_ROWS_SHOWN: usize = 12;

/// One table of variants.
#[derive(Clone, Copy)]
struct VariantTable {
    name: &'static str,
    columns: &'static [&'static str],
    varied: &'static Varied,
    scale: Scale,
}

impl VariantTable {
    fn new(method: &Signature, name: &'static str, varied: &'static Varied, scale: Scale) -> Self {
        VariantTable {
            name,
            columns: method.yields.columns(name).unwrap_or_default(),
            varied,
            scale,
        }
    }
}

pub(super) fn compare(input: &Input, draft: &mut Draft) {
    let method = input.analysis.method;
    let scale = match method.varied.estimate {
        Some((_, true)) => Scale::Ratio,
        _ if method.varied.table == OF_MODEL => Scale::Difference,
        _ => Scale::Amount,
    };
    let main = VariantTable::new(method, "vary", &method.varied, scale);
    compare_rows(input, main, &compared_keys(input, draft.layout()), draft);
    for (name, varied) in method.varied_differences {
        let scale = match varied.estimate {
            Some((_, true)) => Scale::Ratio,
            _ if varied.table == STANDARDISED_TABLE.0 => Scale::Amount,
            _ => Scale::Difference,
        };
        let differences = VariantTable::new(method, name, varied, scale);
        let layout = draft.layout();
        // The reference has no difference.
        let keys = layout.rows(varied.table).iter().map(|(key, _)| key);
        let keys =
            keys.filter(|key| layout.cell(varied.table, key, differences.columns[0]).is_some());
        let keys = Vec::from_iter(keys.cloned().map(Some));
        if !keys.is_empty() {
            compare_rows(input, differences, &keys, draft);
        }
    }
}

fn compare_rows(input: &Input, table: VariantTable, keys: &[Option<String>], draft: &mut Draft) {
    let VariantTable { columns, scale, .. } = table;
    let estimate = table.varied.estimate.map(|(name, _)| with_unit(input, name));
    let estimate = estimate.as_deref();
    let of_differences = estimate.filter(|_| table.name != "vary").map(|name| match name {
        "SMR" => name.to_owned(),
        _ => name.to_lowercase(),
    });
    let of_differences = of_differences.map(|name| format!(" of the {name}")).unwrap_or_default();
    let subject = match keys {
        [Some(only)] => format!("Sensitivity analyses{of_differences} for “{}”", title_of(only)),
        _ => format!("Sensitivity analyses{of_differences}"),
    };
    // An estimate and its limits share one column of the report.
    let joined = if estimate.is_some() { 3 } else { 0 };
    let mut headings = vec!["Analysis".to_owned()];
    headings.extend(estimate.map(|name| format!("{name} (95% CI)")));
    for column in &columns[joined..] {
        headings.push(match column.len() {
            1 => (*column).to_owned(),
            _ => label_of(&column.replace("smd", "SMD")),
        });
    }
    let mut grid = Grid::new(format!("{subject}, each with one parameter changed."), headings);
    let mut rows = Vec::new();
    for (position, key) in keys.iter().map(Option::as_deref).enumerate() {
        let lines = record(input, table, key, draft);
        if position >= MOST_ROWS_SHOWN {
            continue;
        }
        let title = key.filter(|_| keys.len() > 1).map(title_of);
        title.iter().for_each(|title| grid.row(title.as_str(), []));
        for (mut label, cells) in lines {
            let interval = estimate.map(|_| [cells[0], cells[1], cells[2]]);
            let shown = interval.map(|cells| Phrase::interval(cells, scale));
            let line = shown.into_iter().chain(cells[joined..].iter().map(|cell| phrase![*cell]));
            if let Some(title) = &title {
                grid.indented_row(label.as_str(), line);
                label = format!("{title}:\n{label}");
            } else {
                grid.row(label.as_str(), line);
            }
            rows.extend(interval.map(|interval| IntervalRow::new(label, vec![interval])));
        }
    }
    if keys.len() > MOST_ROWS_SHOWN {
        grid.note(format!("The first {MOST_ROWS_SHOWN} rows of the main analysis are shown; the table’s CSV file has all."));
    }
    draft.show(grid);
    if let Some(name) = estimate {
        let chart = Intervals::new(name, scale, vec![name.to_owned()], rows);
        let caption = format!("{subject}, with 95% confidence intervals.").into();
        draft.show(Figure { name: table.name, caption, chart: Chart::Intervals(chart) });
    }
}

fn with_unit(input: &Input, name: &str) -> String {
    match name.contains("{per}") {
        true => name.replace("{per}", &thousands(input.analysis.count(PER))),
        false => name.to_owned(),
    }
}

/// The rows of the exposures, or else all rows. Without any, `None` stands for the values.
fn compared_keys(input: &Input, layout: &Layout) -> Vec<Option<String>> {
    let table = input.analysis.method.varied.table;
    let of_splines = layout.rows(OF_SPLINES).iter().filter(|_| table == OF_MODEL);
    let all = layout.rows(table).iter().chain(of_splines).map(|(key, _)| key);
    let (of_exposures, others): (Vec<_>, Vec<_>) = all.partition(|key| {
        let exposures = input.frame.variables("exposure");
        let mut rests = exposures.filter_map(|exposure| key.strip_prefix(&exposure.name));
        rests.any(|rest| rest.is_empty() || rest.starts_with('='))
    });
    let keys = if of_exposures.is_empty() { others } else { of_exposures };
    if keys.is_empty() { vec![None] } else { keys.into_iter().cloned().map(Some).collect() }
}

/// Adds one row of the main analysis and of each variant to a table, and gives them labelled.
fn record(
    input: &Input,
    VariantTable { name, columns, varied, .. }: VariantTable,
    key: Option<&str>,
    draft: &mut Draft,
) -> Vec<(String, Vec<CellId>)> {
    let main = columns.iter().map(|column| {
        find(draft.layout(), varied, key, column).unwrap_or_else(|| draft.undefined())
    });
    let mut lines = vec![(MAIN, Vec::from_iter(main))];
    for (label, variant) in &input.variants {
        let cells = columns.iter().map(|column| find(variant.layout(), varied, key, column));
        lines.push((label, cells.map(|cell| draft.quote(variant, cell)).collect()));
    }
    Vec::from_iter(lines.into_iter().map(|(label, cells)| {
        let key = key.map_or(label.to_owned(), |key| format!("{label} / {key}"));
        draft.row(name, key, columns.iter().copied().zip(cells.iter().copied()));
        (if label == MAIN { "Main analysis".to_owned() } else { label.replace('_', " ") }, cells)
    }))
}

fn find(layout: &Layout, varied: &Varied, key: Option<&str>, column: &str) -> Option<CellId> {
    let of_row = key.and_then(|key| layout.cell(varied.table, key, column));
    let of_all = layout.value(column);
    match varied.table {
        // Beside an effect, a count that the model has as a whole says more than a row's share of it.
        OF_MODEL => of_all.or(of_row).or_else(|| layout.cell(OF_SPLINES, key?, column)),
        table if table != OF_GROUPS && matches!(varied.estimate, Some((_, true))) => {
            of_all.or(of_row)
        }
        _ => of_row.or(of_all.filter(|_| key.is_none_or(|key| layout.has_row(varied.table, key)))),
    }
}

/// `drug=celecoxib` reads "Drug: celecoxib".
fn title_of(key: &str) -> String {
    match key.split_once('=') {
        Some((variable, level)) => format!("{}: {level}", name_title(variable)),
        None => name_title(key),
    }
}

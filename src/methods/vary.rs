//! Sets an analysis's main results beside those of its variants, for any method.

use crate::base::text::label_of;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::plan::Varied;
use crate::results::*;

const MAIN: &str = "main";
/// Of a table that is about no exposure, the rows that the report compares.
const MOST_ROWS_SHOWN: usize = 12;

pub(super) fn compare(input: &Input, draft: &mut Draft) {
    let method = input.analysis.method;
    let (Varied { table, estimate }, columns) =
        (&method.varied, method.yields.columns("vary").unwrap_or_default());
    let mut keys: Vec<Option<String>> =
        draft.layout().rows(table).iter().map(|(key, _)| Some(key.clone())).collect();
    let is_of_exposure = |key: &Option<String>| {
        let key = key.as_deref().unwrap_or_default();
        input.frame.variables("exposure").any(|own| {
            key.strip_prefix(&own.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
        })
    };
    if keys.iter().any(is_of_exposure) {
        keys.retain(is_of_exposure);
    } else if keys.is_empty() {
        keys.push(None);
    }

    let joined = if estimate.is_some() { 3 } else { 0 };
    let heading =
        |column: &&str| if column.len() == 1 { (*column).to_owned() } else { label_of(column) };
    let headings = estimate
        .map(|(name, _)| format!("{name} (95% CI)"))
        .into_iter()
        .chain(columns[joined..].iter().map(heading));
    let mut grid = Grid::new(
        "Sensitivity analyses, each with one parameter changed.",
        ["Analysis".to_owned()].into_iter().chain(headings),
    );
    let scale =
        if estimate.is_some_and(|(_, is_ratio)| is_ratio) { Scale::Ratio } else { Scale::Amount };
    let mut plotted = Vec::new();
    for (position, key) in keys.iter().enumerate() {
        let key = key.as_deref();
        // A count that the analysis has as a whole says more here than a row's share of it.
        let find = |layout: &Layout, column: &str| match estimate {
            Some((_, true)) => layout.value(column).or_else(|| layout.cell(table, key?, column)),
            _ => key.and_then(|key| layout.cell(table, key, column)).or_else(|| {
                layout.value(column).filter(|_| key.is_none_or(|key| layout.has_row(table, key)))
            }),
        };
        let main = Vec::from_iter(columns.iter().map(|column| find(draft.layout(), column)));
        let mut lines = vec![(
            MAIN,
            main.into_iter()
                .map(|cell| cell.unwrap_or_else(|| draft.undefined()))
                .collect::<Vec<_>>(),
        )];
        for (label, variant) in &input.variants {
            let quote = |column: &&str| draft.quote(variant, find(variant.layout(), column));
            lines.push((label, columns.iter().map(quote).collect()));
        }

        let is_shown = position < MOST_ROWS_SHOWN;
        let title = key.filter(|_| keys.len() > 1).map(title_of);
        if let (true, Some(title)) = (is_shown, &title) {
            grid.row(title.as_str(), []);
        }
        for (label, cells) in lines {
            draft.row(
                "vary",
                key.map_or(label.to_owned(), |key| format!("{label} / {key}")),
                columns.iter().copied().zip(cells.iter().copied()),
            );
            let label =
                if label == MAIN { "Main analysis".to_owned() } else { label.replace('_', " ") };
            let interval = estimate.map(|_| [cells[0], cells[1], cells[2]]);
            let line = interval
                .map(|cells| Phrase::interval(cells, scale))
                .into_iter()
                .chain(cells[joined..].iter().map(|cell| phrase![*cell]));
            match (is_shown, &title) {
                (false, _) => continue,
                (true, Some(_)) => grid.indented_row(label.as_str(), line),
                (true, None) => grid.row(label.as_str(), line),
            }
            let label = title.as_ref().map_or(label.clone(), |title| format!("{title}:\n{label}"));
            plotted.extend(interval.map(|interval| IntervalRow { label, marks: vec![interval] }));
        }
    }
    let subject = match keys.as_slice() {
        [Some(only)] => format!(" for “{}”", title_of(only)),
        _ => String::new(),
    };
    grid.caption =
        format!("Sensitivity analyses{subject}, each with one parameter changed.").into();
    if keys.len() > MOST_ROWS_SHOWN {
        grid.note(format!("The first {MOST_ROWS_SHOWN} rows of the main analysis are shown; the table’s CSV file has all."));
    }
    draft.show(grid);
    if let Some((name, _)) = estimate {
        let chart = Intervals {
            axis: (*name).to_owned(),
            scale,
            series: vec![(*name).to_owned()],
            rows: plotted,
        };
        let caption = format!("Sensitivity analyses{subject}, with 95% confidence intervals.");
        draft.show(Figure {
            name: "vary",
            caption: caption.into(),
            chart: Chart::Intervals(chart),
        });
    }
}

/// `drug=celecoxib` reads "Drug: celecoxib".
fn title_of(key: &str) -> String {
    match key.split_once('=') {
        Some((variable, level)) => {
            format!("{}: {level}", super::shared::levels::name_title(variable))
        }
        None => super::shared::levels::name_title(key),
    }
}

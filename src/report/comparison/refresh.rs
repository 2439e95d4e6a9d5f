//! What `studyc diff` prints: Markdown for a pull request's comment.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::spell;
use crate::report::markdown::escape;
use crate::results::changes::{Change, Comparison};

/// A comment on GitHub holds 65,536 characters.
const MOST_ROWS: usize = 25;
/// An estimate has moved if it changed by this share.
const LEAST_MOVE: f64 = 0.01;
const SIZES: [&str; 4] = ["n", "people", "events", "cases"];
/// Each estimate with its bounds, and whether 1 means no effect.
const ESTIMATES: [(&str, [&str; 2], bool); 9] = [
    ("odds_ratio", ["lower", "upper"], true),
    ("hazard_ratio", ["lower", "upper"], true),
    ("ror", ["ror_lower", "ror_upper"], true),
    ("rate", ["lower", "upper"], false),
    ("percent", ["lower", "upper"], false),
    ("risk", ["lower", "upper"], false),
    ("ppv", ["ppv_lower", "ppv_upper"], false),
    ("auc", ["auc_lower", "auc_upper"], false),
    ("fold_change", ["fold_change", "fold_change"], true),
];

type Cells = Map<String, Value>;

fn table<const N: usize>(title: &str, headings: [&str; N], rows: &[[String; N]]) -> String {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let mut text = format!(
        "\n### {title}\n\n{}{}",
        line(&headings.map(str::to_owned)),
        line(&[(); N].map(|()| "---".to_owned()))
    );
    // An `@` would call a stranger into the thread.
    rows.iter().take(MOST_ROWS).for_each(|row| {
        text += &line(&row.each_ref().map(|cell| escape(cell).replace('@', "@\u{200B}")))
    });
    if rows.len() > MOST_ROWS {
        _ = writeln!(text, "\nAnd {} more.", rows.len() - MOST_ROWS);
    }
    if rows.is_empty() { String::new() } else { text }
}

pub fn markdown(comparison: &Comparison) -> String {
    let mut text = format!("## {}\n\n", escape(&comparison.new.title));
    let causes = comparison
        .causes()
        .into_iter()
        .filter_map(|(input, change)| Some(format!("- The {input}: {}.\n", escape(&change?))));
    text += &Some(String::from_iter(causes))
        .filter(|all| !all.is_empty())
        .unwrap_or("The study, its data and the program are the same.\n".to_owned());
    let results = || comparison.changes.iter().filter(|change| !change.is_appendix);
    let mut estimates = Vec::from_iter(results().filter_map(|change| estimate(change, comparison)));
    estimates.sort_by_key(|row| row[3].is_empty());
    let notices =
        comparison.new.notices.iter().filter(|notice| !comparison.old.notices.contains(notice));
    let tables = [
        table("Claims", ["Claim", "Before", "Now", "Verdict"], &claims(comparison)),
        table("New warnings", ["Warning"], &Vec::from_iter(notices.map(|notice| [notice.clone()]))),
        table(
            "Sizes",
            ["Result", "Before", "Now", "Change"],
            &Vec::from_iter(comparison.changes.iter().flat_map(|change| sizes(change, comparison))),
        ),
        table("Estimates", ["Estimate (95% CI)", "Before", "Now", "Note"], &estimates),
        table("Signals", ["Signal", "Change"], &Vec::from_iter(results().filter_map(signal))),
    ];
    text += &Some(tables.concat())
        .filter(|all| !all.is_empty())
        .unwrap_or("\nNo size, estimate, signal or claim has a change to show.\n".to_owned());
    if comparison.min_cell > 1 {
        _ = writeln!(
            text,
            "\nA change of fewer than {} is never shown, nor are the numbers that would tell it.",
            comparison.min_cell
        );
    }
    text
}

fn claims(comparison: &Comparison) -> Vec<[String; 4]> {
    let rows = comparison.new.claims.iter().filter_map(|claim| {
        let earlier = comparison.earlier(claim);
        let verdict =
            match (earlier.is_none_or(|own| own.verdict == "holds"), claim.verdict.as_str()) {
                (true, "holds") => return None,
                (false, "holds") => "holds again".to_owned(),
                (held, verdict) => format!("{} {verdict}", if held { "now" } else { "still" }),
            };
        Some([
            format!("{} {}", claim.address, claim.stated),
            earlier.map_or("–", |own| &own.found).to_owned(),
            comparison.found(claim).to_owned(),
            verdict,
        ])
    });
    rows.collect()
}

fn sizes(change: &Change, comparison: &Comparison) -> Vec<[String; 4]> {
    if change.row.is_some() {
        return Vec::new();
    } else if change.old.is_none() || change.new.is_none() {
        let size = |cells: Option<&Cells>| {
            cells.and_then(|own| own.get("n")).map_or("–".to_owned(), |n| spell(n, &Value::Null))
        };
        return vec![[
            change.owner.to_owned(),
            size(change.old),
            size(change.new),
            if change.new.is_some() { "new" } else { "gone" }.to_owned(),
        ]];
    }
    let repeats_n = |field: &str| {
        field == "people"
            && [change.old, change.new]
                .iter()
                .flatten()
                .all(|own| own.get("n") == own.get("people"))
    };
    let shown = change.cells().filter(|(field, old, new)| {
        SIZES.contains(field) && !repeats_n(field) && !comparison.is_small_step(old, new)
    });
    let row = |(field, old, new): (&str, &Value, &Value)| {
        let step = old.as_i64().zip(new.as_i64()).map(|(old, new)| {
            format!(
                "{}{}",
                if new > old { "+" } else { "−" },
                spell(&new.abs_diff(old).into(), &Value::Null)
            )
        });
        [change.address(field), spell(old, new), spell(new, old), step.unwrap_or_default()]
    };
    shown.map(row).collect()
}

fn estimate(change: &Change, comparison: &Comparison) -> Option<[String; 4]> {
    let (old, new) = change
        .old
        .zip(change.new)
        .filter(|_| change.row.is_none_or(|(table, _)| table != "curve"))?;
    let has = |cells: &Cells, (name, bounds, _): &(&str, [&str; 2], bool)| {
        cells.contains_key(*name) && bounds.iter().all(|own| cells.contains_key(*own))
    };
    let (name, bounds, is_ratio) =
        ESTIMATES.into_iter().find(|own| has(old, own) && has(new, own))?;
    let side = |cells: &Cells, field: &str| cells[field].as_f64().map(|number| number > 1.0);
    let excludes_one = |cells: &Cells| {
        side(cells, bounds[0]) == Some(true) || side(cells, bounds[1]) == Some(false)
    };
    let note = match (
        side(old, name).zip(side(new, name)).filter(|_| is_ratio),
        excludes_one(old),
        excludes_one(new),
    ) {
        (Some((before, now)), ..) if before != now => "crossed 1",
        (Some(_), false, true) => "the interval now excludes 1",
        (Some(_), true, false) => "the interval now includes 1",
        _ => "",
    };
    let has_moved = match old[name].as_f64().zip(new[name].as_f64()) {
        Some((old, new)) => (new - old).abs() > LEAST_MOVE * old.abs(),
        None => old[name] != new[name],
    };
    let is_hidden = comparison.rests_on_small_step(change);
    let spelt = |cells: &Cells| match [name, bounds[0], bounds[1]]
        .map(|field| spell(&cells[field], &Value::Null))
    {
        _ if is_hidden => "not shown".to_owned(),
        [estimate, lower, upper] if cells[name].is_number() && name != bounds[0] => {
            format!("{estimate} ({lower} to {upper})")
        }
        [estimate, ..] => estimate,
    };
    (!note.is_empty() || has_moved && !is_hidden)
        .then(|| [change.address(name), spelt(old), spelt(new), note.to_owned()])
}

fn signal(change: &Change) -> Option<[String; 2]> {
    let is_signal = |cells: Option<&Cells>| {
        let cell = |name: &str| cells.and_then(|own| own.get(name)).unwrap_or(&Value::Null);
        match cell("criteria_met") {
            Value::Null => {
                *cell("significant") == true
                    || cell("ic025").as_f64().is_some_and(|bound| bound > 0.0)
            }
            met => met.as_u64().is_some_and(|met| met > 0),
        }
    };
    let label = change.new.or(change.old)?.get("label").and_then(Value::as_str);
    let label =
        label.filter(|label| change.row.is_none_or(|(_, key)| key != *label)).unwrap_or_default();
    let words = match (is_signal(change.old), is_signal(change.new), change.new) {
        (false, true, _) => "came",
        (true, false, Some(_)) => "went",
        (true, false, None) => "went, or is no longer listed",
        _ => return None,
    };
    Some([
        format!("{} {label}", change.address("").trim_end_matches('.')).trim().to_owned(),
        words.to_owned(),
    ])
}

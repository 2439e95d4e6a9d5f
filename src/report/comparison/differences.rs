//! What `studyc verify` prints.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::movement::{kind_change, note, repeats_n};
use super::others::table_of;
use super::words::{OTHER_ROUNDING, spell_both};
use crate::base::text::join;
use crate::results::Stored;
use crate::results::changes::{ResultsComparison, RowChange};

const MOST_LINES: usize = 12;

fn aligned<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let lines = rows.iter().map(|row| {
        String::from_iter(row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")))
            .trim_end()
            .to_owned()
            + "\n"
    });
    lines.collect::<String>().replace(|c: char| c.is_control() && c != '\n', " ")
}

pub fn causes(comparison: &ResultsComparison) -> String {
    let causes = aligned(
        &comparison
            .causes()
            .map(|(input, change)| [input.to_owned(), change.unwrap_or("the same".to_owned())]),
    );
    if comparison.has_other_rounding { format!("{causes}  {OTHER_ROUNDING}\n") } else { causes }
}

/// The first row of each table comes before any second, so that one screen shows the most.
pub fn results(comparison: &ResultsComparison) -> String {
    let mut seen = BTreeSet::new();
    let mut changes = Vec::from_iter(&comparison.changes);
    changes.sort_by_key(|change| !has_changed_kind(change));
    changes.sort_by_cached_key(|change| (change.is_appendix, !seen.insert(table_of(change))));
    let (first, rest) = changes.split_at(changes.len().min(MOST_LINES));
    let failing = super::claims::lines(comparison).into_iter().filter(|line| line.is_failing);
    let failing = failing.map(|line| [line.cells[0].clone(), line.cells[3].clone()]);
    let lines = first.iter().map(|change| line(change, comparison));
    let mut text = aligned(&Vec::from_iter(lines.chain(failing)));
    if !rest.is_empty() {
        let tables = BTreeSet::from_iter(rest.iter().map(|change| table_of(change)));
        _ = writeln!(text, "  and more in {}", join(tables, "and").replace(char::is_control, " "));
    }
    text
}

fn has_changed_kind(change: &RowChange) -> bool {
    change.cells().any(|(field, old, new)| kind_change(field, old, new).is_some())
}

/// Shows the cell that matters most, and names the other values that differ.
fn line(change: &RowChange, comparison: &ResultsComparison) -> [String; 2] {
    let foremost = change.cells().min_by_key(|(field, old, new)| {
        (!field.ends_with("_ratio") && *field != "ror", kind_change(field, old, new).is_none())
    });
    let Some((field, ..)) = foremost else {
        let words = if change.new.is_some() { "is new" } else { "is gone" };
        return [change.address("").trim_end_matches('.').to_owned(), words.to_owned()];
    };
    let mut words = match (comparison.rests_on_small_step(change), note(change, field, comparison))
    {
        (true, Some(note)) => format!("differs: {note}"),
        (true, None) => "differs".to_owned(),
        (false, _) => spell_both(change.stored(field)).join(" → "),
    };
    let others = change
        .cells()
        .map(|(other, ..)| other)
        .filter(|other| *other != field && !repeats_n(change, other));
    let others = join(others, "and");
    if change.row.is_none() && !others.is_empty() {
        words += &format!("; also {others}");
    }
    [change.address(field), words]
}

/// Each claim as it was published, and as it is at another site.
pub fn claims(published: Option<&Stored>, here: &Stored) -> String {
    // The other site may be the same people and a few more.
    let comparison = published.map(|published| ResultsComparison::new(published, here));
    let rows = here.claims.iter().map(|claim| {
        let mut earlier = published.into_iter().flat_map(|published| &published.claims);
        let earlier =
            earlier.find(|other| other.address == claim.address && other.stated == claim.stated);
        [
            claim.address.as_str(),
            &claim.stated,
            earlier.map_or("–", |earlier| &earlier.found),
            comparison.as_ref().map_or(&claim.found, |comparison| comparison.found(claim)),
            &claim.verdict,
        ]
        .map(str::to_owned)
    });
    let heading = ["claim", "stated", "published", "found here", "verdict"].map(str::to_owned);
    aligned(&Vec::from_iter([heading].into_iter().chain(rows)))
}

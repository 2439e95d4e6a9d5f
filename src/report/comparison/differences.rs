//! What `studyc verify` prints.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::spell;
use crate::base::text::{join, plural};
use crate::results::changes::{Change, Comparison};
use crate::results::{Stored, StoredClaim};

const MOST_LINES: usize = 12;

fn aligned<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        String::from_iter(row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")))
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect::<String>().replace(|c: char| c.is_control() && c != '\n', " ")
}

pub fn causes(comparison: &Comparison) -> String {
    aligned(
        &comparison
            .causes()
            .map(|(input, change)| [input.to_owned(), change.unwrap_or("the same".to_owned())]),
    )
}

/// The first row of each table comes before any second, so that one screen shows the most.
pub fn results(comparison: &Comparison) -> String {
    let mut seen = BTreeSet::new();
    let mut changes = Vec::from_iter(
        comparison
            .changes
            .iter()
            .map(|own| (!seen.insert((own.owner, own.row.map(|row| row.0))), own)),
    );
    changes.sort_by_key(|(is_repeat, own)| (own.is_appendix, *is_repeat));
    let line = |change: &Change| {
        let is_main = |(field, ..): &(&str, _, _)| field.ends_with("_ratio");
        match change.cells().find(is_main).or(change.cells().next()) {
            Some((field, ..)) if comparison.rests_on_small_step(change) => {
                [change.address(field), "differs".to_owned()]
            }
            Some((field, old, new)) => {
                [change.address(field), format!("{} → {}", spell(old, new), spell(new, old))]
            }
            None => [
                change.address("").trim_end_matches('.').to_owned(),
                if change.new.is_some() { "is new" } else { "is gone" }.to_owned(),
            ],
        }
    };
    let mut text =
        aligned(&Vec::from_iter(changes.iter().take(MOST_LINES).map(|(_, change)| line(change))));
    if let Some(rest) = changes.get(MOST_LINES..).filter(|rest| !rest.is_empty()) {
        let owners = BTreeSet::from_iter(rest.iter().map(|(_, change)| change.owner));
        _ = writeln!(
            text,
            "  and {} in {}",
            plural(rest.len() as u64, "more row"),
            join(owners, "and")
        );
    }
    text
}

/// Each claim as it was published, and as it is at another site.
pub fn claims(published: Option<&Stored>, here: &Stored) -> String {
    // The other site may be the same people and a few more.
    let comparison = published.map(|published| Comparison::new(published, here));
    let row = |claim: &StoredClaim| {
        let earlier = published.and_then(|own| {
            own.claims.iter().find(|own| own.address == claim.address && own.stated == claim.stated)
        });
        [
            claim.address.as_str(),
            &claim.stated,
            earlier.map_or("–", |own| &own.found),
            comparison.as_ref().map_or(&claim.found, |own| own.found(claim)),
            &claim.verdict,
        ]
        .map(str::to_owned)
    };
    let heading = ["claim", "stated", "published", "found here", "verdict"].map(str::to_owned);
    aligned(&Vec::from_iter([heading].into_iter().chain(here.claims.iter().map(row))))
}

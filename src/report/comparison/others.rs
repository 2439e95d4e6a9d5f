//! What moved besides sizes and main estimates. This knows no method.

use std::collections::BTreeSet;

use super::movement::{is_of_test, kind_change, note, number};
use super::words::{ChangeLine, SIZES, WITHHELD, spell_both};
use crate::base::text::join;
use crate::results::changes::{ResultsComparison, RowChange};

const MOST_OF_A_TABLE: usize = 2;
const MOST_KEYS: usize = 3;

/// As `risk.crude`, or just `risk` for its values.
pub(super) fn table_of(change: &RowChange) -> String {
    change.row.map_or(change.owner.to_owned(), |(table, _)| format!("{}.{table}", change.owner))
}

/// How much a cell's move is worth showing.
#[derive(PartialEq, PartialOrd)]
struct Importance {
    has_changed_kind: bool,
    /// The change as a share of the greater figure.
    share: f64,
}

impl Importance {
    fn of(change: &RowChange, field: &str) -> Importance {
        let [old, new] = change.sides(field);
        let share = match number(old).zip(number(new)) {
            _ if is_of_test(field) => 0.0,
            Some((old, new)) => ((new - old).abs() / old.abs().max(new.abs())).min(1.0),
            None => 1.0,
        };
        Importance { has_changed_kind: kind_change(field, old, new).is_some(), share }
    }
}

/// Each other value that moved, and the cells of each table that moved most. `listed` are shown already.
pub(super) fn lines(comparison: &ResultsComparison, listed: &[ChangeLine]) -> Vec<ChangeLine> {
    let listed = BTreeSet::from_iter(listed.iter().map(|[address, ..]| address));
    let results =
        comparison.changes.iter().filter(|change| !change.is_appendix && !change.is_one_sided());
    let results = Vec::from_iter(results);
    let mut cells = Vec::new();
    for changes in results.chunk_by(|one, other| table_of(one) == table_of(other)) {
        let mut of_table = Vec::new();
        for change in changes.iter().copied() {
            let is_listed = |field: &&str| listed.contains(&change.address(field));
            let fields = change.cells().map(|(field, ..)| field);
            if change.row.is_none() {
                let others = fields.filter(|field| !SIZES.contains(field) && !is_listed(field));
                cells.extend(others.map(|field| (change, field)));
            } else if !change.cells().any(|(field, ..)| is_listed(&field)) {
                // Which rows a few people are in says something of them, so a withheld cell needs a reason.
                let is_withheld = comparison.rests_on_small_step(change);
                let fields = fields
                    .filter(|field| !is_withheld || note(change, field, comparison).is_some());
                let weighed = fields.map(|field| (Importance::of(change, field), change, field));
                of_table
                    .extend(weighed.reduce(|best, next| if next.0 > best.0 { next } else { best }));
            }
        }
        of_table.sort_by(|(one, ..), (other, ..)| {
            other
                .has_changed_kind
                .cmp(&one.has_changed_kind)
                .then(other.share.total_cmp(&one.share))
        });
        cells.extend(
            of_table.into_iter().take(MOST_OF_A_TABLE).map(|(_, change, field)| (change, field)),
        );
    }
    cells.sort_by_key(|(change, field)| note(change, field, comparison).is_none());
    cells.into_iter().map(|(change, field)| line(change, field, comparison)).collect()
}

fn line(change: &RowChange, field: &str, comparison: &ResultsComparison) -> ChangeLine {
    let is_withheld = comparison.rests_on_small_step(change);
    let mut spelt = spell_both(change.stored(field));
    for (words, value) in spelt.iter_mut().zip(change.sides(field)) {
        if is_withheld && value.is_number() {
            WITHHELD.clone_into(words);
        }
    }
    let [before, now] = spelt;
    let words = note(change, field, comparison).unwrap_or(if is_withheld { "changed" } else { "" });
    [change.address(field), before, now, words.to_owned()]
}

/// For each cohort, analysis and appendix, every value and table in which anything changed.
pub(super) fn index(comparison: &ResultsComparison) -> Vec<[String; 2]> {
    let mut owners = Vec::new();
    for change in &comparison.changes {
        let owner = change.source();
        owners.extend((!owners.contains(&owner)).then_some(owner));
    }
    let lines = owners.into_iter().map(|owner| {
        let changes = comparison.changes.iter().filter(|change| change.source() == owner);
        [owner.1.to_owned(), of_owner(&Vec::from_iter(changes))]
    });
    lines.collect()
}

fn of_owner(changes: &[&RowChange]) -> String {
    let mut parts = Vec::new();
    if let Some(values) = changes.iter().find(|change| change.row.is_none()) {
        if values.is_one_sided() {
            return if values.new.is_some() { "all is new" } else { "all is gone" }.to_owned();
        }
        parts.push(Vec::from_iter(values.cells().map(|(field, ..)| field)).join(", "));
    }
    for table in BTreeSet::from_iter(changes.iter().filter_map(|change| Some(change.row?.0))) {
        let rows =
            changes.iter().filter(|change| change.row.is_some_and(|(name, _)| name == table));
        let came = keys(rows.clone().filter(|change| change.old.is_none()), "came");
        let went = keys(rows.filter(|change| change.new.is_none()), "went");
        let details = Vec::from_iter(came.into_iter().chain(went)).join("; ");
        parts.push(if details.is_empty() {
            format!("table {table}")
        } else {
            format!("table {table} ({details})")
        });
    }
    parts.join("; ")
}

fn keys<'a>(rows: impl Iterator<Item = &'a &'a RowChange<'a>>, verb: &str) -> Option<String> {
    let mut keys = Vec::from_iter(rows.filter_map(|change| Some(format!("“{}”", change.row?.1))));
    if keys.len() > MOST_KEYS {
        let more = format!("{} more", keys.len() - MOST_KEYS);
        keys.splice(MOST_KEYS.., [more]);
    }
    (!keys.is_empty()).then(|| format!("{} {verb}", join(&keys, "and")))
}

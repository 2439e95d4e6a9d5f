//! What differs between two stored results. `verify` and `diff` both report this.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::{Stored, StoredClaim};

/// Whole numbers that count something other than people.
const NOT_OF_PEOPLE: &str = "criteria_met length cluster clusters degree in_degree out_degree eccentricity df day \
    nodes edges terms tested significant directed found pairs features variables replicates";

type Cells = Map<String, Value>;

/// An analysis's values, or a row of one of its tables, that differs.
pub struct Change<'a> {
    pub owner: &'a str,
    /// A table and a key.
    pub row: Option<(&'a str, &'a str)>,
    pub old: Option<&'a Cells>,
    pub new: Option<&'a Cells>,
    /// Whether it is of the data's profile or a code list.
    pub is_appendix: bool,
}

pub struct Comparison<'a> {
    pub old: &'a Stored,
    pub new: &'a Stored,
    /// In the order of the new results, and then those that are gone.
    pub changes: Vec<Change<'a>>,
    /// The greater of the two.
    pub min_cell: u64,
}

type Place<'a> = (bool, &'a str, Option<(&'a str, &'a str)>);

fn rows(stored: &Stored) -> Vec<(Place<'_>, &Cells)> {
    let mut rows = Vec::new();
    let owners = stored
        .results
        .iter()
        .map(|own| (false, own))
        .chain(stored.appendices.iter().map(|own| (true, own)));
    for (is_appendix, (owner, own)) in owners {
        rows.extend(own["values"].as_object().map(|cells| ((is_appendix, &**owner, None), cells)));
        for (table, lines) in own["tables"].as_object().into_iter().flatten() {
            let lines = lines
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|line| line["key"].as_str().zip(line.as_object()));
            rows.extend(
                lines.map(|(key, cells)| ((is_appendix, &**owner, Some((&**table, key))), cells)),
            );
        }
    }
    rows
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Stored, new: &'a Stored) -> Self {
        let (before, after) = (rows(old), rows(new));
        let [by_old, by_new] =
            [&before, &after].map(|rows| BTreeMap::from_iter(rows.iter().copied()));
        let places =
            after.iter().chain(before.iter().filter(|(place, _)| !by_new.contains_key(place)));
        let change = |(place @ (is_appendix, owner, row), _): &(Place<'a>, _)| Change {
            owner,
            row: *row,
            old: by_old.get(place).copied(),
            new: by_new.get(place).copied(),
            is_appendix: *is_appendix,
        };
        let changes = places.map(change).filter(|change| change.old != change.new).collect();
        Comparison {
            old,
            new,
            changes,
            min_cell: old.provenance.min_cell.max(new.provenance.min_cell),
        }
    }

    /// Whether two numbers could be counts that differ, but by too few people to say.
    pub fn is_small_step(&self, old: &Value, new: &Value) -> bool {
        old.as_u64()
            .zip(new.as_u64())
            .is_some_and(|(old, new)| (1..self.min_cell).contains(&old.abs_diff(new)))
    }

    /// Whether a row's other numbers could tell a small change in one of its counts.
    pub fn rests_on_small_step(&self, change: &Change) -> bool {
        let has_one = |change: &Change| {
            change.cells().any(|(field, old, new)| {
                !NOT_OF_PEOPLE.split(' ').any(|own| own == field) && self.is_small_step(old, new)
            })
        };
        let totals = self.changes.iter().find(|other| {
            (other.owner, other.row, other.is_appendix) == (change.owner, None, change.is_appendix)
        });
        has_one(change) || totals.is_some_and(has_one)
    }

    /// What a claim found, unless that and the stated or the earlier figure would tell a small change.
    pub fn found<'c>(&self, claim: &'c StoredClaim) -> &'c str {
        let whole = |text: &str| {
            text.rsplit(' ')
                .next()
                .and_then(|own| own.replace(',', "").parse::<u64>().ok())
                .map_or(Value::Null, Value::from)
        };
        let earlier = self.earlier(claim).map(|own| &own.found);
        let is_near = |other: &String| self.is_small_step(&whole(other), &whole(&claim.found));
        let is_telling = |change: &Change| {
            claim.address.starts_with(&change.address("")) && self.rests_on_small_step(change)
        };
        let has_moved = earlier.is_some_and(|earlier| *earlier != claim.found);
        match earlier.into_iter().chain([&claim.stated]).any(is_near)
            || has_moved && self.changes.iter().any(is_telling)
        {
            true => "not shown",
            false => &claim.found,
        }
    }

    pub fn earlier(&self, claim: &StoredClaim) -> Option<&'a StoredClaim> {
        let alike = || self.old.claims.iter().filter(|own| own.address == claim.address);
        alike().find(|own| own.stated == claim.stated).or(alike().next())
    }

    /// For each input, how it changed, if it did.
    pub fn causes(&self) -> [(&'static str, Option<String>); 6] {
        let (old, new) = (&self.old.provenance, &self.new.provenance);
        let named = |old: &Cells, new: &Cells| {
            let names = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
            let changed = Vec::from_iter(
                names.filter(|name| old.get(*name) != new.get(*name)).map(String::as_str),
            );
            (!changed.is_empty()).then(|| format!("changed: {}", changed.join(", ")))
        };
        let from_to =
            |old: String, new: String| (old != new).then(|| format!("changed from {old} to {new}"));
        let lists = named(&old.code_lists, &new.code_lists);
        let data = match () {
            _ if old.data_digest == new.data_digest => None,
            _ if old.dummy != new.dummy => Some("changed: one of the runs was on dummy data"),
            _ if lists.is_some() => Some("other rows are used, which the code lists may explain"),
            _ => Some("changed"),
        };
        let policy = |own: &super::StoredProvenance| {
            format!("min_cell {} and round_to {}", own.min_cell, own.round_to)
        };
        [
            ("study", named(&old.study_files, &new.study_files)),
            ("parameters", named(&old.params, &new.params)),
            ("code lists", lists),
            ("data", data.map(str::to_owned)),
            ("masking", from_to(policy(old), policy(new))),
            ("program", from_to(old.version.clone(), new.version.clone())),
        ]
    }
}

impl<'a> Change<'a> {
    /// As `expect` would write it.
    pub fn address(&self, field: &str) -> String {
        match self.row {
            Some((table, key)) => format!("{}.{table}[{key:?}].{field}", self.owner),
            None => format!("{}.{field}", self.owner),
        }
    }

    /// The cells that differ, where the row is in both.
    pub fn cells(&self) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> + use<'a> {
        let both = self.old.zip(self.new).into_iter();
        let cells = both.flat_map(|(old, new)| {
            new.iter().map(move |(field, value)| {
                (&**field, old.get(field).unwrap_or(&Value::Null), value)
            })
        });
        cells.filter(|(_, old, new)| old != new)
    }
}

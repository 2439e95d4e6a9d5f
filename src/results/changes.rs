//! What differs between two stored results. `verify` and `diff` both report this.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::{APPROXIMATE, Stored, StoredClaim};

/// Fields that may be whole numbers, but count no people.
const NOT_OF_PEOPLE: &str = "criteria_met length cluster clusters degree in_degree out_degree eccentricity df day \
    nodes edges terms tested significant directed found pairs features variables replicates \
    mean sd median q1 q3";

/// Of a step, for the error of decimal fractions.
const TOLERANCE: f64 = 1e-6;

pub type StoredFields = Map<String, Value>;

/// A stored cell, with the step that it was rounded to if it is approximate.
#[derive(Clone, Copy)]
pub struct StoredCell<'a> {
    pub value: &'a Value,
    pub step: Option<f64>,
}

impl<'a> StoredCell<'a> {
    /// `parent` is the row of the cell, or the result among whose values it is.
    pub fn new(value: &'a Value, parent: &Value, field: &str) -> Self {
        StoredCell { value, step: parent[APPROXIMATE][field].as_f64() }
    }

    pub fn exact_count(self) -> Option<u64> {
        self.value.as_u64().filter(|_| self.step.is_none())
    }

    /// Whether they are equal, or could be one number that was rounded in two ways.
    pub fn agrees_with(self, other: StoredCell) -> bool {
        let numbers = self.value.as_f64().zip(other.value.as_f64());
        let gap = numbers.map_or(f64::INFINITY, |(one, other)| (one - other).abs());
        let is_within = match (self.step, other.step) {
            (Some(one), Some(other)) => one != other && gap < (0.5 - TOLERANCE) * (one + other),
            (Some(step), None) | (None, Some(step)) => gap <= (0.5 + TOLERANCE) * step,
            (None, None) => false,
        };
        self.value == other.value || is_within
    }
}

/// An analysis's values, or a row of one of its tables, that differs.
pub struct RowChange<'a> {
    pub owner: &'a str,
    /// A table and a key.
    pub row: Option<(&'a str, &'a str)>,
    pub old: Option<&'a StoredFields>,
    pub new: Option<&'a StoredFields>,
    /// Whether it is of the data's profile or a code list.
    pub is_appendix: bool,
    /// Before and now, the row or the result that gives the steps of approximate cells.
    parents: [&'a Value; 2],
}

pub struct ResultsComparison<'a> {
    pub old: &'a Stored,
    pub new: &'a Stored,
    /// In the order of the new results, and then those that are gone.
    pub changes: Vec<RowChange<'a>>,
    /// The greater of the two.
    pub min_cell: u64,
    /// Whether some figures are taken as the same because they differ only by their rounding.
    pub has_other_rounding: bool,
    /// The [`RowChange::source`]s in which some count made a small step.
    small_steps: BTreeSet<(bool, &'a str)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RowAddress<'a> {
    is_appendix: bool,
    owner: &'a str,
    row: Option<(&'a str, &'a str)>,
    /// How many earlier rows of the table have the same key.
    repeat: usize,
}

#[derive(Clone, Copy)]
struct RowWithParent<'a> {
    cells: &'a StoredFields,
    parent: &'a Value,
}

fn rows(stored: &Stored) -> Vec<(RowAddress<'_>, RowWithParent<'_>)> {
    let mut rows = Vec::new();
    for (is_appendix, owners) in [(false, &stored.results), (true, &stored.appendices)] {
        for (owner, parts) in owners {
            let place = RowAddress { is_appendix, owner, row: None, repeat: 0 };
            rows.extend(
                parts["values"]
                    .as_object()
                    .map(|cells| (place, RowWithParent { cells, parent: parts })),
            );
            for (table, lines) in parts["tables"].as_object().into_iter().flatten() {
                let mut seen = BTreeMap::new();
                for parent in lines.as_array().into_iter().flatten() {
                    let Some(cells) = parent.as_object() else { continue };
                    let key = cells.get("key").and_then(Value::as_str).unwrap_or_default();
                    let repeat = *seen.entry(key).and_modify(|count| *count += 1).or_insert(0);
                    rows.push((
                        RowAddress { row: Some((table, key)), repeat, ..place },
                        RowWithParent { cells, parent },
                    ));
                }
            }
        }
    }
    rows
}

fn may_count_people(field: &str) -> bool {
    !NOT_OF_PEOPLE.split(' ').any(|name| name == field)
}

impl<'a> ResultsComparison<'a> {
    pub fn new(old: &'a Stored, new: &'a Stored) -> Self {
        let before = rows(old);
        let after = rows(new);
        let [by_old, by_new] =
            [&before, &after].map(|rows| BTreeMap::from_iter(rows.iter().copied()));
        let places =
            after.iter().chain(before.iter().filter(|(place, _)| !by_new.contains_key(place)));
        let mut changes = Vec::from_iter(places.map(|(place, _)| {
            RowChange {
                owner: place.owner,
                row: place.row,
                old: by_old.get(place).map(|row| row.cells),
                new: by_new.get(place).map(|row| row.cells),
                is_appendix: place.is_appendix,
                parents: [&by_old, &by_new]
                    .map(|rows| rows.get(place).map_or(&Value::Null, |row| row.parent)),
            }
        }));
        let has_other_rounding =
            changes.iter().any(|change| change.cells().count() < change.unequal_cells().count());
        changes.retain(RowChange::differs);
        let mut comparison = ResultsComparison {
            old,
            new,
            changes,
            has_other_rounding,
            min_cell: old.provenance.min_cell.max(new.provenance.min_cell),
            small_steps: BTreeSet::new(),
        };
        let stepping = comparison.changes.iter().filter(|change| comparison.has_small_step(change));
        comparison.small_steps = stepping.map(RowChange::source).collect();
        comparison
    }

    /// Whether two cells could be exact counts that differ, but by too few people to say.
    pub fn is_small_step(&self, cells: [StoredCell; 2]) -> bool {
        self.are_near(cells.map(StoredCell::exact_count))
    }

    fn are_near(&self, [old, new]: [Option<u64>; 2]) -> bool {
        old.zip(new).is_some_and(|(old, new)| (1..self.min_cell).contains(&old.abs_diff(new)))
    }

    /// Whether a count made a small step, or the rest of its row's `n` did.
    pub fn tells_small_step(&self, change: &RowChange, field: &str) -> bool {
        let [all, some] = ["n", field].map(|name| change.stored(name).map(StoredCell::exact_count));
        let rests = [0, 1].map(|side| all[side]?.checked_sub(some[side]?));
        may_count_people(field) && self.are_near(some)
            || ["events", "cases"].contains(&field) && some[0] != some[1] && self.are_near(rests)
    }

    fn has_small_step(&self, change: &RowChange) -> bool {
        change.cells().any(|(field, ..)| self.tells_small_step(change, field))
    }

    /// Whether any count of the change's cohort, analysis or appendix made a small step. Then any of
    /// its figures could tell that, since they depend on each other in more ways than results record.
    pub fn rests_on_small_step(&self, change: &RowChange) -> bool {
        self.small_steps.contains(&change.source())
    }

    /// What a claim found, unless that and the stated or the earlier figure would tell a small change.
    pub fn found<'c>(&self, claim: &'c StoredClaim) -> &'c str {
        let earlier = self.earlier(claim).map(|earlier| &earlier.found);
        let mut others = earlier.into_iter().chain([&claim.stated]);
        let is_near = others
            .any(|other| self.are_near([other, &claim.found].map(|text| exact_count_in(text))));
        let has_moved = earlier.is_some_and(|earlier| *earlier != claim.found);
        let is_telling = has_moved
            && self.changes.iter().any(|change| {
                claim.address.starts_with(&change.address("")) && self.rests_on_small_step(change)
            });
        if is_near || is_telling { "not shown" } else { &claim.found }
    }

    pub fn earlier(&self, claim: &StoredClaim) -> Option<&'a StoredClaim> {
        let mut alike = self.old.claims.iter().filter(|other| other.address == claim.address);
        alike.clone().find(|other| other.stated == claim.stated).or(alike.next())
    }

    /// For each input, how it changed, if it did.
    pub fn causes(&self) -> [(&'static str, Option<String>); 6] {
        let old = &self.old.provenance;
        let new = &self.new.provenance;
        let lists = changed_names(&old.code_lists, &new.code_lists);
        let data = match () {
            _ if old.data_digest == new.data_digest => None,
            _ if old.dummy != new.dummy => Some("changed: one of the runs was on dummy data"),
            _ if lists.is_some() => Some("other rows are used, which the code lists may explain"),
            _ => Some("changed"),
        };
        let policies = [old, new]
            .map(|run| format!("min_cell {} and round_to {}", run.min_cell, run.round_to));
        [
            ("study", changed_names(&old.study_files, &new.study_files)),
            ("parameters", changed_names(&old.params, &new.params)),
            ("code lists", lists),
            ("data", data.map(str::to_owned)),
            ("masking", from_to(&policies[0], &policies[1])),
            ("program", from_to(&old.version, &new.version)),
        ]
    }
}

/// The number at the end of what a claim states or found, if it is whole and exact.
fn exact_count_in(text: &str) -> Option<u64> {
    let number = text.rsplit(' ').next().filter(|_| !text.contains(", to the nearest "))?;
    number.replace(',', "").parse().ok()
}

fn changed_names(old: &StoredFields, new: &StoredFields) -> Option<String> {
    let names = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
    let changed =
        Vec::from_iter(names.filter(|name| old.get(*name) != new.get(*name)).map(String::as_str));
    (!changed.is_empty()).then(|| format!("changed: {}", changed.join(", ")))
}

fn from_to(old: &str, new: &str) -> Option<String> {
    (old != new).then(|| format!("changed from {old} to {new}"))
}

impl<'a> RowChange<'a> {
    /// As `expect` would write it.
    pub fn address(&self, field: &str) -> String {
        match self.row {
            Some((table, key)) => format!("{}.{table}[{key:?}].{field}", self.owner),
            None => format!("{}.{field}", self.owner),
        }
    }

    /// The cells that differ, where the row is in both.
    pub fn cells(&self) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> + use<'a> {
        let [before, now] = self.parents;
        self.unequal_cells().filter(move |(field, old, new)| {
            !StoredCell::new(old, before, field).agrees_with(StoredCell::new(new, now, field))
        })
    }

    fn unequal_cells(&self) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> + use<'a> {
        let is_appendix = self.is_appendix;
        let cells = self.old.zip(self.new).into_iter().flat_map(move |(old, new)| {
            // What a later release adds to the profile is no change in the data.
            let kept = new.keys().filter(move |field| !is_appendix || old.contains_key(*field));
            let dropped = old.keys().filter(|field| !new.contains_key(*field));
            kept.chain(dropped).map(|field| (&**field, cell(old, field), cell(new, field)))
        });
        cells.filter(|(field, old, new)| old != new && *field != APPROXIMATE)
    }

    /// A cell before and now. It is null where the row or the column is absent.
    pub fn sides(&self, field: &str) -> [&'a Value; 2] {
        [self.old, self.new].map(|cells| cells.map_or(&Value::Null, |cells| cell(cells, field)))
    }

    /// As [`RowChange::sides`], with their steps.
    pub fn stored(&self, field: &str) -> [StoredCell<'a>; 2] {
        let values = self.sides(field);
        [0, 1].map(|side| StoredCell::new(values[side], self.parents[side], field))
    }

    /// Whether the row came or went.
    pub fn is_one_sided(&self) -> bool {
        self.old.is_none() || self.new.is_none()
    }

    fn differs(&self) -> bool {
        self.is_one_sided() || self.cells().next().is_some()
    }

    /// Its cohort, analysis or appendix. An appendix may have the name of one of the others.
    pub fn source(&self) -> (bool, &'a str) {
        (self.is_appendix, self.owner)
    }
}

fn cell<'a>(cells: &'a StoredFields, field: &str) -> &'a Value {
    cells.get(field).unwrap_or(&Value::Null)
}

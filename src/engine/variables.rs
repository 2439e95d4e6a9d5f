//! Joins the batches' values of one variable, and finds a category's levels.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat_n;
use std::sync::Arc;

use foldhash::HashMap;

use super::domain::{Domain, NodeValues, TextValue};
use crate::base::numbers::{Numbers, is_everyone};
use crate::base::text::same_letters;
use crate::data::{Column, Inventory};
use crate::frame::{Category, Level, LevelOrigin, Values, Variable};
use crate::plan::{ColumnRequest, LevelSource, NodeId, Op, PersonField};

pub(super) enum VariablePart<'a> {
    Truths(Vec<Option<bool>>),
    Numbers(Numbers),
    /// The distinct texts, and each row's position among them.
    Texts(Vec<TextValue<'a>>, Vec<Option<u32>>),
    /// A column of people, which is read once the people of all rows are known.
    Stored(&'a Column),
}

impl<'a> VariablePart<'a> {
    pub fn new(values: &NodeValues<'a>) -> Self {
        match values {
            NodeValues::Truths(truths) => VariablePart::Truths(truths.to_vec()),
            NodeValues::Numbers(numbers) => {
                VariablePart::Numbers(numbers.iter().copied().collect())
            }
            NodeValues::Texts(texts) => {
                let mut distinct = Vec::new();
                let mut known = HashMap::default();
                let positions = Vec::from_iter(texts.iter().map(|text| {
                    let text = text.as_ref()?;
                    Some(*known.entry(text).or_insert_with(|| {
                        distinct.push(text.clone());
                        distinct.len() as u32 - 1
                    }))
                }));
                VariablePart::Texts(distinct, positions)
            }
            _ => unreachable!("a column is a condition, a number or a category"),
        }
    }

    pub fn of_node(node: NodeId, domain: &Domain<'_, 'a>) -> Self {
        match &domain.shared.extraction.graph[node].op {
            Op::Person(PersonField::Column(name)) => {
                VariablePart::Stored(&domain.shared.store.people.columns[name])
            }
            _ => VariablePart::new(&domain.values(node)),
        }
    }
}

/// Without the copy that `Arc` makes of a vector.
pub(super) fn concat_shared<T: Copy + Default>(parts: &[impl AsRef<[T]>]) -> Arc<[T]> {
    let length = parts.iter().map(|part| part.as_ref().len()).sum();
    let mut all = Arc::from_iter(repeat_n(T::default(), length));
    let mut rest = Arc::make_mut(&mut all);
    for part in parts.iter().map(AsRef::as_ref) {
        let filled;
        (filled, rest) = rest.split_at_mut(part.len());
        filled.copy_from_slice(part);
    }
    all
}

pub(super) fn variable(column: &ColumnRequest, values: Values) -> Variable {
    let ColumnRequest { group, naming, .. } = column;
    Variable { group, name: naming.name.clone(), label: naming.label.clone(), values }
}

/// `people` has the person of each row.
pub(super) fn join(
    column: &ColumnRequest,
    people: &[u32],
    parts: Vec<VariablePart>,
    inventory: &Inventory,
) -> Values {
    let mut truths = Vec::new();
    let mut numbers = Vec::new();
    let mut texts = Vec::new();
    for part in parts {
        match part {
            VariablePart::Truths(part) => truths.push(part),
            VariablePart::Numbers(part) => {
                let rows = part.len();
                numbers.push((part, rows))
            }
            VariablePart::Texts(distinct, positions) => texts.push((distinct, positions)),
            VariablePart::Stored(stored) => return of_people(column, stored, people, inventory),
        }
    }
    if !truths.is_empty() {
        return Values::Condition(concat_shared(&truths));
    }
    if !numbers.is_empty() {
        return Values::Number(Arc::new(Numbers::joined(numbers, None)));
    }
    let found = texts.iter().flat_map(|(distinct, _)| distinct).map(AsRef::as_ref);
    let levels = levels(column, found.collect(), inventory);
    let by_name = positions_by_name(&levels);
    let parts = Vec::from_iter(texts.into_iter().map(|(distinct, mut positions)| {
        let renumbered = Vec::from_iter(distinct.iter().map(|text| by_name[&**text]));
        positions.iter_mut().flatten().for_each(|at| *at = renumbered[*at as usize]);
        positions
    }));
    Values::Category(Category { levels, values: concat_shared(&parts) })
}

fn of_people(
    column: &ColumnRequest,
    stored: &Column,
    people: &[u32],
    inventory: &Inventory,
) -> Values {
    match stored {
        Column::Numbers(numbers) if is_everyone(people, numbers.len()) => {
            Values::Number(numbers.clone())
        }
        Column::Numbers(numbers) => Values::Number(Arc::new(numbers.gathered(people))),
        Column::Categories { levels: names, values } => {
            // Here 0 stands for missing, and levels count from 1.
            let stored_levels = people.iter().map(|person| values[*person as usize] as usize);
            let mut is_found = vec![false; names.len() + 1];
            stored_levels.clone().for_each(|level| is_found[level] = true);
            let found = names.iter().zip(&is_found[1..]).filter(|(_, is_found)| **is_found);
            let levels = levels(column, found.map(|(name, _)| name.as_str()).collect(), inventory);
            let by_name = positions_by_name(&levels);
            let renumbered = names.iter().map(|name| by_name.get(name.as_str()).copied());
            let renumbered = Vec::from_iter([None].into_iter().chain(renumbered));
            let values = stored_levels.map(|level| renumbered[level]).collect();
            Values::Category(Category { levels, values })
        }
        Column::SparseNumbers(_) => unreachable!("only events have sparse columns"),
        Column::Dates(_) => unreachable!("a column is a condition, a number or a category"),
    }
}

fn positions_by_name(levels: &[Level]) -> BTreeMap<&str, u32> {
    levels.iter().map(|level| level.name.as_str()).zip(0..).collect()
}

/// The reference, those that the study writes, and then the others that were `found`.
fn levels(column: &ColumnRequest, found: BTreeSet<&str>, inventory: &Inventory) -> Vec<Level> {
    let written = &column.levels.written;
    let mut others: Vec<&str> =
        found.into_iter().filter(|text| !written.iter().any(|level| level == text)).collect();
    others.sort_by_cached_key(|text| text.to_lowercase());
    if column.levels.others == Some(LevelSource::Numbers) {
        let number = |text: &str| text.parse().unwrap_or(f64::INFINITY);
        others.sort_by(|one, other| number(one).total_cmp(&number(other)));
    }
    let origin = match column.levels.others {
        None | Some(LevelSource::Mapping) => LevelOrigin::Declared,
        Some(LevelSource::Column) => LevelOrigin::Column,
        Some(LevelSource::Codes | LevelSource::Numbers) => LevelOrigin::Record,
    };
    let mut levels: Vec<Level> = written.iter().map(|name| Level::declared(name)).collect();
    levels.extend(others.into_iter().map(|name| Level {
        name: name.to_owned(),
        label: None,
        origin,
    }));
    if let Some(reference) = &column.reference {
        let exact = levels.iter().position(|level| level.name == *reference);
        let position =
            exact.or_else(|| levels.iter().position(|level| same_letters(&level.name, reference)));
        let name = position.map_or(reference.clone(), |position| levels.remove(position).name);
        levels.insert(0, Level::declared(&name));
    }
    for (name, label) in &column.levels.labels {
        let labelled = levels.iter_mut().filter(|level| same_letters(&level.name, name));
        labelled.for_each(|level| level.label = Some(label.clone()));
    }
    if column.levels.others == Some(LevelSource::Codes) {
        levels.iter_mut().for_each(|level| level.label = label_of(&level.name, inventory));
    }
    levels
}

/// A level does not know its system, so a code that several systems use has no label.
fn label_of(code: &str, inventory: &Inventory) -> Option<String> {
    let start = inventory.codes.partition_point(|other| other.code.as_str() < code);
    let mut same = inventory.codes[start..].iter().take_while(|other| other.code == code);
    inventory.labels.get(same.next().filter(|_| same.next().is_none())?).cloned()
}

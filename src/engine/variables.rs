//! Joins the batches' values of one variable, and finds a category's levels.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::domain::{NodeValues, TextValue};
use crate::base::text::same_letters;
use crate::data::Inventory;
use crate::frame::{Category, Level, LevelOrigin, Values, Variable};
use crate::plan::{ColumnRequest, LevelSource};

/// One of the three is filled.
#[derive(Default)]
pub(super) struct VariablePart<'a> {
    truths: Option<Vec<Option<bool>>>,
    numbers: Option<Vec<Option<f64>>>,
    texts: Vec<Option<TextValue<'a>>>,
}

impl<'a> VariablePart<'a> {
    pub fn new(values: &NodeValues<'a>) -> Self {
        let none = VariablePart::default();
        match values {
            NodeValues::Truths(truths) => VariablePart { truths: Some(truths.to_vec()), ..none },
            NodeValues::Numbers(numbers) => {
                VariablePart { numbers: Some(numbers.to_vec()), ..none }
            }
            NodeValues::Texts(texts) => VariablePart { texts: texts.to_vec(), ..none },
            _ => unreachable!("a column is a condition, a number or a category"),
        }
    }
}

/// Collects without the copy that `Arc` makes of an iterator whose length it does not know.
pub(super) fn collect_shared<T>(length: usize, mut items: impl Iterator<Item = T>) -> Arc<[T]> {
    (0..length).map(|_| items.next().expect("the items have been counted")).collect()
}

pub(super) fn variable(column: &ColumnRequest, values: Values) -> Variable {
    let ColumnRequest { group, naming, .. } = column;
    Variable { group, name: naming.name.clone(), label: naming.label.clone(), values }
}

pub(super) fn join(
    column: &ColumnRequest,
    rows: usize,
    parts: Vec<VariablePart>,
    inventory: &Inventory,
) -> Values {
    if parts[0].truths.is_some() {
        let truths = parts.into_iter().flat_map(|part| part.truths.unwrap_or_default());
        return Values::Condition(collect_shared(rows, truths));
    }
    if parts[0].numbers.is_some() {
        let numbers = parts.into_iter().flat_map(|part| part.numbers.unwrap_or_default());
        return Values::Number(collect_shared(rows, numbers));
    }
    let texts = parts.iter().flat_map(|part| &part.texts).map(Option::as_deref);
    let mut found = BTreeSet::new();
    found.extend(texts.clone().flatten());
    let levels = levels(column, found, inventory);
    let numbers: BTreeMap<&str, u32> =
        levels.iter().map(|level| level.name.as_str()).zip(0..).collect();
    let values = collect_shared(rows, texts.map(|text| Some(numbers[text?])));
    Values::Category(Category { levels, values })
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

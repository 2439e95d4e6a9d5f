//! The further columns of people and of events.

use std::borrow::Cow;

use super::countries::country_code;
use super::dates::{DateReader, DateRole};
use crate::base::code::without_zero_fraction;
use crate::base::day::Day;
use crate::data::cell::{Notation, RawCell, Read};
use crate::data::columns::ColumnPart;
use crate::data::mapping::{CategoryMap, FieldMap, FieldMaps, Slot, is_same_cell};
use crate::data::table::{Batch, Memo, positions, rows_where};
use crate::data::whole_ids::IdCell;

/// Reads some rows of a batch, and then keeps those that are sound.
pub(in crate::data) struct FieldReader<'a> {
    map: &'a FieldMap,
    date: Option<DateReader<'a>>,
    levels: Memo<u32>,
    factors: Memo<Option<f64>>,
    latest: LatestValues,
    pub kept: ColumnPart,
}

/// As a [`ColumnPart`] has them.
enum LatestValues {
    Numbers(Vec<f64>),
    Dates(Vec<Option<Day>>),
    Levels(Vec<u32>),
    Ids(Vec<IdCell>),
}

impl<'a> FieldReader<'a> {
    pub fn new(map: &'a FieldMap) -> Self {
        let date = if let FieldMap::Date(date) = map {
            Some(DateReader::new(date, DateRole::Other))
        } else {
            None
        };
        let (levels, factors, kept) = Default::default();
        FieldReader { map, date, levels, factors, latest: LatestValues::Levels(Vec::new()), kept }
    }

    /// It fills in partial dates, whatever the mapping says.
    pub fn filling_partial_dates(map: &'a FieldMap) -> Self {
        let mut reader = FieldReader::new(map);
        reader.date.iter_mut().for_each(|date| date.drops_partial = false);
        reader
    }

    pub fn has_filled_partial(&self) -> bool {
        self.date.as_ref().is_some_and(|date| date.has_filled_partial)
    }

    pub fn read(&mut self, batch: &Batch, rows: &[u32]) {
        self.latest = batch.with_lenient_cells(|| match self.map {
            FieldMap::Number(slot) => LatestValues::Numbers(batch.numbers(*slot, rows)),
            FieldMap::Converted(slot, unit, factors) => {
                LatestValues::Numbers(self.converted(batch, rows, [*slot, *unit], factors))
            }
            FieldMap::Date(_) => {
                let dates = self.date.iter_mut().flat_map(|date| date.read(batch, rows));
                LatestValues::Dates(dates.map(|date| Some(date?.day)).collect())
            }
            FieldMap::Category(category @ CategoryMap::Ids(slot)) => {
                LatestValues::Ids(self.ids(batch, *slot, rows, category))
            }
            FieldMap::Category(category) => {
                LatestValues::Levels(self.category(batch, rows, category))
            }
        });
    }

    fn converted(
        &mut self,
        batch: &Batch,
        rows: &[u32],
        [slot, unit]: [Slot; 2],
        factors: &[(String, f64)],
    ) -> Vec<f64> {
        let mut numbers = batch.numbers(slot, rows);
        let known = rows_where(rows, &numbers, |number| !number.is_nan());
        let factors = self.factors.read(batch, unit, &known, |notation, cell| {
            let unit = notation
                .line_keeping(cell, |unit| factors.iter().any(|(named, _)| named == unit))?;
            let unit = unit.unwrap_or_default();
            let found = factors.iter().find(|(named, _)| is_same_cell(&unit, named));
            found.map(|(_, factor)| Some(*factor)).ok_or_else(|| {
                notation.bad("the mapping has no factor for this unit", "add it to `factors`")
            })
        });
        for (at, factor) in positions(rows, &known).zip(factors) {
            numbers[at] = factor.map_or(f64::NAN, |factor| numbers[at] * factor);
        }
        numbers
    }

    fn ids(
        &mut self,
        batch: &Batch,
        slot: Slot,
        rows: &[u32],
        category: &CategoryMap,
    ) -> Vec<IdCell> {
        let mut cells = batch.read_plainly(
            slot,
            rows,
            #[inline(always)]
            |notation, cell| {
                Some(notation.plain_id(cell).and_then(IdCell::of_whole).unwrap_or_default())
            },
            |_, _| Ok(IdCell::default()),
        );
        let others = rows_where(rows, &cells, |cell| !cell.is_known());
        for (at, value) in positions(rows, &others).zip(self.category(batch, &others, category)) {
            cells[at] = IdCell::of_value(value);
        }
        cells
    }

    fn category(&mut self, batch: &Batch, rows: &[u32], category: &CategoryMap) -> Vec<u32> {
        let kept = &mut self.kept;
        match (category, category.slot()) {
            (_, Some(slot)) => self.levels.read(batch, slot, rows, |notation, cell| {
                Ok(level_of(category, notation, cell)?.map_or(0, |level| kept.value_of(&level)))
            }),
            (CategoryMap::Fixed(level), _) => vec![kept.value_of(level); rows.len()],
            _ => vec![0; rows.len()],
        }
    }

    /// Marks those of the rows that were read last which have a value.
    pub fn mark_known(&self, marks: &mut [bool]) {
        let marks = marks.iter_mut();
        match &self.latest {
            LatestValues::Numbers(all) => {
                marks.zip(all).for_each(|(mark, number)| *mark |= !number.is_nan())
            }
            LatestValues::Dates(all) => {
                marks.zip(all).for_each(|(mark, day)| *mark |= day.is_some())
            }
            LatestValues::Levels(all) => {
                marks.zip(all).for_each(|(mark, value)| *mark |= *value > 0)
            }
            LatestValues::Ids(all) => {
                marks.zip(all).for_each(|(mark, cell)| *mark |= cell.is_known())
            }
        }
    }

    /// Adds the rows at these positions among those that were read last.
    pub fn keep(&mut self, positions: &[usize]) {
        let positions = positions.iter();
        match &self.latest {
            LatestValues::Numbers(all) if all.len() == positions.len() => {
                self.kept.numbers.extend(all)
            }
            LatestValues::Numbers(all) => {
                self.kept.numbers.extend(&Vec::from_iter(positions.map(|at| all[*at])))
            }
            LatestValues::Dates(all) => self.kept.dates.extend(positions.map(|at| all[*at])),
            LatestValues::Levels(all) => self.kept.values.extend(positions.map(|at| all[*at])),
            LatestValues::Ids(all) => self.kept.ids.extend(positions.map(|at| all[*at])),
        }
    }
}

/// The names of those of the fields that a reader has filled in a partial date of.
pub(in crate::data) fn filled_dates(fields: &FieldMaps, readers: &[FieldReader]) -> Vec<String> {
    let filled = fields.keys().zip(readers).filter(|(_, reader)| reader.has_filled_partial());
    filled.map(|(name, _)| name.clone()).collect()
}

pub(in crate::data) fn level_of<'a>(
    category: &'a CategoryMap,
    notation: &Notation,
    cell: RawCell<'a>,
) -> Read<Option<Cow<'a, str>>> {
    let (values, otherwise) = match category {
        CategoryMap::Fixed(level) => return Ok(Some(level.into())),
        CategoryMap::Column(_) => return notation.line(cell),
        CategoryMap::Ids(_) => {
            return Ok(notation.line(cell)?.map(|id| without_zero_fraction(&id).to_owned().into()));
        }
        CategoryMap::Capitals(_) => {
            return Ok(notation.line(cell)?.map(|text| text.to_uppercase().into()));
        }
        CategoryMap::Countries(_) => {
            return Ok(notation.line_keeping(cell, |code| code == "NA")?.and_then(country_code));
        }
        CategoryMap::Translated(_, values, otherwise) => (values, otherwise),
    };
    let text =
        notation.line_keeping(cell, |text| values.iter().any(|(mapped, _)| mapped == text))?;
    let text = text.unwrap_or_default();
    let exact = values.iter().find(|(mapped, _)| *mapped == text);
    let found = exact.or_else(|| values.iter().find(|(mapped, _)| is_same_cell(&text, mapped)));
    match found.map(|(_, level)| level).or(otherwise.as_ref()) {
        _ if found.is_none() && text.is_empty() => Ok(None),
        Some(level) => Ok((!level.is_empty()).then(|| level.into())),
        None => Err(notation.bad(
            "the mapping does not say what the cell stands for",
            "list every value, as in `{ column = \"…\", values = { \"1\" = \"male\", \"9\" = \"\" } }`; \"\" means missing",
        )),
    }
}

//! Joins what the threads have kept of their events besides a person, a day and a code.

use std::mem::take;

use rayon::prelude::*;

use super::buffer::EventDetails;
use super::reader::{CodeSource, EventReader};
use crate::base::day::Day;
use crate::base::mention::CONTEXT_COLUMN;
use crate::base::numbers::joined;
use crate::data::columns::ColumnPart;
use crate::data::mapping::Mapping;
use crate::data::times::Times;
use crate::plan::ColumnShape;

/// Each reader's part of a column, with its number of rows.
type ReaderParts<T> = Vec<(T, usize)>;

pub(super) struct DetailParts {
    /// `None` if every event ends on its own day.
    ends: Option<ReaderParts<Vec<Option<Day>>>>,
    times: ReaderParts<Times>,
    end_times: ReaderParts<Times>,
    columns: Vec<(String, ColumnShape, ReaderParts<ColumnPart>)>,
}

impl DetailParts {
    pub fn taken_from(readers: &mut [EventReader], mapping: &Mapping) -> DetailParts {
        let has_ends = readers.iter().any(|reader| reader.map.has_ends());
        DetailParts {
            ends: has_ends.then(|| parts_of(readers, ends_of)),
            end_times: if has_ends { parts_of(readers, end_times_of) } else { Vec::new() },
            times: parts_of(readers, |reader| take(&mut reader.times)),
            columns: columns_of(readers, mapping),
        }
    }

    pub fn joined(self) -> EventDetails {
        let columns = self.columns.into_par_iter();
        let columns =
            columns.map(|(name, shape, parts)| (name, ColumnPart::join_of_events(&shape, parts)));
        let (ends, mut columns): (_, Vec<_>) = rayon::join(
            || self.ends.map(|parts| joined(parts.into_iter(), None, None)),
            || columns.collect(),
        );
        columns.sort_by(|(one, _), (other, _)| one.cmp(other));
        let [times, end_times] = [self.times, self.end_times].map(Times::join);
        EventDetails { ends, times, end_times, columns }
    }
}

fn parts_of<T>(
    readers: &mut [EventReader],
    part: impl Fn(&mut EventReader) -> T,
) -> ReaderParts<T> {
    readers.iter_mut().map(|reader| (part(reader), reader.kept.count())).collect()
}

fn ends_of(reader: &mut EventReader) -> Vec<Option<Day>> {
    match reader.map.has_ends() {
        true => take(&mut reader.ends),
        false => reader.kept.iter().map(|kept| kept.day).collect(),
    }
}

fn end_times_of(reader: &mut EventReader) -> Times {
    if reader.map.has_ends() { take(&mut reader.end_times) } else { reader.times.clone() }
}

fn columns_of(
    readers: &mut [EventReader],
    mapping: &Mapping,
) -> Vec<(String, ColumnShape, ReaderParts<ColumnPart>)> {
    let mut columns = Vec::new();
    for (name, shape) in mapping.schema().event_columns {
        let parts = parts_of(readers, |reader| {
            let position = reader.map.fields.keys().position(|field| *field == name);
            let own = position.map(|at| &mut reader.fields[at].kept);
            let names = reader.map.details.iter().flat_map(|details| details.fields.keys());
            let mut of_details = names.zip(reader.detail_parts.iter_mut().flatten());
            own.or_else(|| Some(of_details.find(|(field, _)| **field == name)?.1))
                .map(take)
                .unwrap_or_default()
        });
        columns.push((name, shape, parts));
    }
    if readers.iter().any(|reader| reader.map.notes.is_some()) {
        let parts = parts_of(readers, |reader| match &mut reader.code_source {
            CodeSource::Notes(notes) => take(&mut notes.contexts),
            CodeSource::Codes(_) => ColumnPart::default(),
        });
        columns.push((CONTEXT_COLUMN.to_owned(), ColumnShape::Category(None), parts));
    }
    columns
}

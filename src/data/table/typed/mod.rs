//! Files of statistics programs and spreadsheets, whose cells have types. One thread reads each.

mod excel;
mod sas;
mod sas_formats;
mod stata;
mod transport;

use std::borrow::Cow;

use super::file::DataFile;
use super::header::{self, Binding};
use super::kind::Kind;
use super::{Sink, Stop, Worker};
use crate::base::day::{Day, Time};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::data::cell::Cell;
use crate::data::mapping::Source;

/// SAS and Stata count days from 1960-01-01.
const EPOCH: i64 = -3653;

/// What the numbers of a column count, by its format.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Unit {
    /// The first three count from 1960.
    Days,
    Seconds,
    Milliseconds,
    SecondsSinceMidnight,
}

enum Value<'a> {
    Text(Cow<'a, str>),
    Other(Cell<'a>),
}

impl Value<'_> {
    const MISSING: Self = Value::Other(Cell::Missing);
    /// Any use of it asks for `encoding`.
    const UNDECODED: Self = Value::Other(Cell::Text(b"\xFF"));

    fn of_number(number: f64, unit: Option<Unit>) -> Self {
        Value::Other(match unit {
            _ if number.is_nan() => Cell::Missing,
            None => Cell::Number(number),
            Some(Unit::Days) => Cell::Date(since_1960(number.floor()), Time::within_days(number)),
            Some(Unit::Seconds) => timestamp(number, Time::SECOND),
            Some(Unit::Milliseconds) => timestamp(number, Time::SECOND / 1000),
            Some(Unit::SecondsSinceMidnight) => {
                Cell::Time { stored: number, micros: (number * Time::SECOND as f64).round() as i64 }
            }
        })
    }
}

fn since_1960(days: f64) -> Day {
    Day::since_1970((days as i64).saturating_add(EPOCH))
}

fn timestamp(units: f64, micros_a_unit: i64) -> Cell<'static> {
    let units_a_day = (Time::DAY / micros_a_unit) as f64;
    let micros = (units.rem_euclid(units_a_day) * micros_a_unit as f64).round() as i64;
    Cell::Date(since_1960(units.div_euclid(units_a_day)), Time::unless_midnight(micros))
}

/// Takes the wanted cells of a row, and the row's number.
type Deliver<'a> = &'a mut dyn FnMut(&[Value], u64) -> Result<(), Stop>;

trait Rows {
    /// `wanted` holds positions of columns, in order.
    fn read(
        self: Box<Self>,
        file: &DataFile,
        wanted: &[usize],
        deliver: Deliver,
    ) -> Result<(), Stop>;
}

/// The names of the columns, and the rows below them.
type Opened = (Vec<String>, Box<dyn Rows>);

pub(super) struct Reader {
    pub binding: Binding,
    rows: Box<dyn Rows>,
}

impl Reader {
    pub fn open(file: &DataFile, source: &Source) -> Result<Self, Diagnostic> {
        let (names, rows) = file.guarded(|| match file.kind() {
            Kind::Sas => sas::open(file),
            Kind::Transport => transport::open(file, source.format.encoding),
            Kind::Stata => stata::open(file, source.format.encoding),
            _ => excel::open(file, source),
        })?;
        Ok(Reader { binding: header::bind(&names, source, file)?, rows })
    }

    pub fn read(
        self,
        sink: &Sink,
        worker: &mut impl Worker,
        progress: &dyn Progress,
    ) -> Result<(), Stop> {
        let bound = sink.binding.slots.iter().enumerate();
        let (wanted, slots): (Vec<usize>, Vec<usize>) =
            bound.filter_map(|(column, slot)| Some((column, (*slot)?))).unzip();
        let mut deliver = |values: &[Value], line: u64| {
            let mut cells = vec![Cell::Missing; sink.binding.names.len()];
            for (slot, value) in slots.iter().zip(values) {
                cells[*slot] = match value {
                    Value::Text(text) => Cell::Text(text.as_bytes()),
                    Value::Other(cell) => *cell,
                };
            }
            sink.deliver(&mut cells, line, worker)
        };
        sink.file.guarded(|| self.rows.read(sink.file, &wanted, &mut deliver))?;
        progress.advance(sink.file.size().unwrap_or(0));
        Ok(())
    }
}

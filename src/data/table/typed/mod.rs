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
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::data::cell::Cell;
use crate::data::mapping::Source;

/// SAS and Stata count days from 1960-01-01.
const EPOCH: i64 = -3653;
const SECONDS_A_DAY: f64 = 86_400.0;

enum Value<'a> {
    Text(Cow<'a, str>),
    Other(Cell<'a>),
}

impl Value<'_> {
    const MISSING: Self = Value::Other(Cell::Missing);
    /// Any use of it asks for `encoding`.
    const UNDECODED: Self = Value::Other(Cell::Text(b"\xFF"));

    /// With `units_a_day`, the number counts those since 1960.
    fn of_number(number: f64, units_a_day: Option<f64>) -> Self {
        Value::Other(match units_a_day {
            _ if number.is_nan() => Cell::Missing,
            Some(units) => {
                Cell::Date(Day::since_1970(((number / units).floor() as i64).saturating_add(EPOCH)))
            }
            None => Cell::Number(number),
        })
    }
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

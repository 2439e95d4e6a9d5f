//! Stata data sets. A labelled value is its number. The library reads all but the rows.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufReader, Read};
use std::sync::Arc;

use dta::stata::dta::byte_order::ByteOrder;
use dta::stata::dta::dta_error::Result as StataResult;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::long_string_reader::LongStringReader;
use dta::stata::dta::record_reader::RecordReader;
use dta::stata::dta::release::Release;
use dta::stata::dta::variable::Variable;
use dta::stata::dta::variable_type::VariableType;
use encoding_rs::Encoding;
use foldhash::HashMap;

use super::block::{
    ColumnDecoder, DecodedColumn, PADDING, RawBlock, RawColumn, RawField, RowLayout, places,
};
use super::parts::{OpenTypedFile, TypedPart, TypedParts};
use super::sas_encodings::Charset;
use super::stata_formats::StataScale;
use super::stata_numbers::StataNumbers;
use super::text::{FixedText, decoded_cell};
use crate::base::diagnostic::Checked;
use crate::base::progress::Unwatched;
use crate::data::cell::RawCell;
use crate::data::mapping::Source;
use crate::data::table::file::{Bytes, InputFile};
use crate::data::table::header;
use crate::data::table::values::ValueArray;

/// By variable and observation. `None` is not valid in the file's encoding.
type LongStrings = HashMap<(u64, u64), Option<String>>;

struct Stata {
    bytes: BufReader<Bytes<'static>>,
    layout: Arc<RowLayout>,
    release: Release,
    rows: u64,
    rows_read: u64,
}

/// Leaves `bytes` just before the rows.
fn records<R: Read>(bytes: R, encoding: Option<&'static Encoding>) -> StataResult<RecordReader<R>> {
    let reader = encoding.into_iter().fold(DtaReader::new(), DtaReader::encoding);
    let mut notes = reader.from_reader(bytes).read_header()?.read_schema()?;
    notes.skip_to_end()?;
    notes.into_record_reader()
}

pub(super) fn open(file: &InputFile, source: &Source) -> Checked<OpenTypedFile> {
    let mut bytes = BufReader::new(file.open(&Unwatched)?);
    let mut start = records(&mut bytes, None).map_err(|_| file.damaged())?;
    let release = start.header().release();
    // From Stata 14 on, text is always UTF-8.
    if source.format.encoding.is_some() && release < Release::V118 {
        bytes = BufReader::new(file.open(&Unwatched)?);
        start = records(&mut bytes, source.format.encoding).map_err(|_| file.damaged())?;
    }
    let names = start.schema().variables().iter().map(|variable| variable.name().to_owned());
    let binding = header::bind(&Vec::from_iter(names), source, file)?;
    let layout = layout(&start, &binding.columns(), file)?;
    let rows = start.header().observation_count();
    let mut stata = Stata { bytes, layout, release, rows, rows_read: 0 };
    stata.pass_tag(b"<data>", file)?;
    Ok((Box::new(stata), binding))
}

fn layout<R>(
    start: &RecordReader<R>,
    wanted: &[usize],
    file: &InputFile,
) -> Checked<Arc<RowLayout>> {
    let variables = start.schema().variables();
    let release = start.header().release();
    let is_big_endian = start.header().byte_order() == ByteOrder::BigEndian;
    let mut types = wanted.iter().map(|at| variables[*at].variable_type());
    let strings = Arc::new(match types.any(|stored| stored == VariableType::LongString) {
        true => long_strings(file, start.encoding())?,
        false => LongStrings::default(),
    });
    let (places, width) = places(variables.iter().map(width_of));
    let mut fields = Vec::new();
    for &position in wanted {
        let scale = scale_of(&variables[position], file)?;
        let decoder: Box<dyn ColumnDecoder> = match variables[position].variable_type() {
            VariableType::FixedString(_) => {
                Box::new(FixedText::Terminated(Charset::Standard(start.encoding())))
            }
            VariableType::LongString => {
                Box::new(References { strings: strings.clone(), release, is_big_endian })
            }
            stored => Box::new(StataNumbers { stored, scale, release, is_big_endian }),
        };
        fields.push(RawField { position, place: places[position].clone(), decoder });
    }
    RowLayout::new(width, fields).ok_or_else(|| file.damaged())
}

fn width_of(variable: &Variable) -> usize {
    match variable.variable_type() {
        VariableType::Byte => 1,
        VariableType::Int => 2,
        VariableType::Long | VariableType::Float => 4,
        VariableType::Double | VariableType::LongString => 8,
        VariableType::FixedString(width) => width.into(),
    }
}

fn scale_of(variable: &Variable, file: &InputFile) -> Checked<StataScale> {
    StataScale::of(variable.format()).ok_or_else(|| {
        let name = variable.name();
        file.error(format!("the column `{name}` counts the days of a business calendar"))
            .help(format!("in Stata, make it a date with `dofb({name}, \"calendar\")` and `%td`"))
    })
}

impl Stata {
    /// Older releases have no tags.
    fn pass_tag<const N: usize>(&mut self, tag: &[u8; N], file: &InputFile) -> Checked<()> {
        let mut found = [0; N];
        let is_there = !self.release.is_xml_like()
            || self.bytes.read_exact(&mut found).is_ok() && found == *tag;
        if is_there { Ok(()) } else { Err(file.damaged()) }
    }
}

impl TypedParts for Stata {
    fn next(&mut self, file: &InputFile) -> Checked<Option<Box<dyn TypedPart>>> {
        let count = (self.rows - self.rows_read).min(self.layout.block_rows() as u64);
        if count == 0 {
            return self.pass_tag(b"</data>", file).map(|()| None);
        }
        let size = count as usize * self.layout.width;
        let mut rows = Vec::with_capacity(size + PADDING);
        rows.resize(size, 0);
        self.bytes.read_exact(&mut rows).map_err(|_| file.damaged())?;
        let block = RawBlock::new(&self.layout, rows, self.rows_read);
        self.rows_read += count;
        Ok(Some(Box::new(block)))
    }
}

/// These follow the rows, so in a packed file they take a pass of their own.
fn long_strings(file: &InputFile, encoding: &'static Encoding) -> Checked<LongStrings> {
    let strings = if file.is_bare() {
        let bytes = File::open(&file.path).map_err(|error| file.unreadable(error))?;
        records(BufReader::new(bytes), Some(encoding))
            .and_then(|rows| decode_all(rows.seek_long_strings()?))
    } else {
        records(BufReader::new(file.open(&Unwatched)?), Some(encoding)).and_then(|mut rows| {
            rows.skip_to_end()?;
            decode_all(rows.into_long_string_reader()?)
        })
    };
    strings.map_err(|_| file.damaged())
}

fn decode_all(mut reader: LongStringReader<impl Read>) -> StataResult<LongStrings> {
    let encoding = reader.encoding();
    let mut strings = LongStrings::default();
    while let Some(string) = reader.read_long_string()? {
        let text = string.data_str(encoding).map(Cow::into_owned);
        strings.insert((string.variable().into(), string.observation()), text);
    }
    Ok(strings)
}

/// A cell of a `strL` is the variable and then the observation under which its text is stored.
struct References {
    strings: Arc<LongStrings>,
    release: Release,
    is_big_endian: bool,
}

impl ColumnDecoder for References {
    fn decode(&self, column: RawColumn) -> DecodedColumn {
        let variable_bits = match self.release {
            release if release >= Release::V119 => 24,
            Release::V118 => 16,
            _ => 32,
        };
        let low_bits = if self.is_big_endian { 64 - variable_bits } else { variable_bits };
        let mut values = ValueArray::default();
        for bits in column.bits(self.is_big_endian) {
            let high = bits >> low_bits;
            let low = bits ^ high << low_bits;
            let key = if self.is_big_endian { (high, low) } else { (low, high) };
            let text = self.strings.get(&key);
            values.push(text.map_or(RawCell::Missing, |text| decoded_cell(text.as_deref())));
        }
        DecodedColumn::Values(values)
    }
}

//! Cells that are kept: a dictionary, or the part of a column that a file does not hold as text.

use std::sync::atomic::{AtomicU64, Ordering};

use jiff::tz::TimeZone;

use crate::base::day::{Day, Time};
use crate::data::cell::RawCell;

/// How a column's cells are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CellKind {
    Whole,
    Real,
    Decimal,
    /// With or without a time.
    Date,
    /// Text, or anything that is read as its text.
    Other,
    /// An optional column that is not there.
    Absent,
}

/// What the 64 bits of each value of a column stand for.
#[derive(Clone, Default)]
pub(super) enum WordType {
    #[default]
    Whole,
    /// The bits of a float.
    Number,
    /// With this many places.
    Decimal(u8),
    Days,
    /// With the zone in which its day is taken, if that is not UTC.
    Timestamp(TickUnit, Option<TimeZone>),
    /// Of day.
    Time(TickUnit),
    /// It counts as a number of days, or as a time of day.
    Duration(TickUnit),
    /// By a rule of its format.
    Other(fn(i64) -> RawCell<'static>),
}

#[derive(Clone, Copy)]
pub(super) enum TickUnit {
    Seconds,
    Millis,
    Micros,
    Nanos,
}

impl TickUnit {
    #[inline(always)]
    fn micros(self, count: i64) -> i64 {
        match self {
            TickUnit::Seconds => count.saturating_mul(Time::SECOND),
            TickUnit::Millis => count.saturating_mul(1000),
            TickUnit::Micros => count,
            TickUnit::Nanos => count.div_euclid(1000),
        }
    }
}

impl WordType {
    #[inline(always)]
    pub fn cell(&self, word: i64) -> RawCell<'static> {
        match self {
            WordType::Whole => RawCell::Whole(word),
            WordType::Number => match f64::from_bits(word as u64) {
                number if number.is_nan() => RawCell::Missing,
                number => RawCell::Number(number),
            },
            WordType::Decimal(places) => RawCell::Decimal { digits: word, places: *places },
            WordType::Days => RawCell::Date(Day::since_1970(word), None),
            WordType::Timestamp(unit, zone) => timestamp(unit.micros(word), zone.as_ref()),
            WordType::Time(unit) => {
                RawCell::Time { stored: word as f64, micros: unit.micros(word) }
            }
            WordType::Other(cell) => cell(word),
            WordType::Duration(unit) => {
                let micros = unit.micros(word);
                RawCell::Time { stored: micros as f64 / Time::DAY as f64, micros }
            }
        }
    }
}

/// As for text with an offset, the day is the local one, and the time keeps the order of instants.
#[inline(always)]
fn timestamp(micros: i64, zone: Option<&TimeZone>) -> RawCell<'static> {
    let offset = zone.map_or(0, |zone| offset_at(micros, zone));
    let local = micros.saturating_add(offset);
    let since_midnight = local.rem_euclid(Time::DAY);
    let time = (since_midnight != 0).then(|| Time::from_micros(since_midnight - offset));
    RawCell::Date(Day::since_1970(local.div_euclid(Time::DAY)), time)
}

fn offset_at(micros: i64, zone: &TimeZone) -> i64 {
    let instant = jiff::Timestamp::from_microsecond(micros);
    instant.map_or(0, |instant| i64::from(zone.to_offset(instant).seconds()) * Time::SECOND)
}

// The kinds of cells, as the top byte of a mark tells them.
const TEXT: u64 = 0;
const MISSING: u64 = 1;
const WHOLE: u64 = 2;
const NUMBER: u64 = 3;
const DECIMAL: u64 = 4;
const TRUTH: u64 = 5;
const DATE: u64 = 6;
const MOMENT: u64 = 7;
const TIME: u64 = 8;
const KIND_SHIFT: u32 = 56;
const END_MASK: u64 = (1 << KIND_SHIFT) - 1;

/// It holds either words or cells, and never both.
pub(in crate::data) struct ValueArray {
    pub(super) words: Vec<i64>,
    pub(super) kind: WordType,
    /// For each cell, its kind and where its bytes end. Those are its text, or one or two words.
    marks: Vec<u64>,
    bytes: Vec<u8>,
    /// Tells one dictionary from all others.
    pub(super) serial: u64,
}

impl Default for ValueArray {
    fn default() -> ValueArray {
        ValueArray::of_kind(WordType::Whole)
    }
}

impl ValueArray {
    pub(super) fn of_kind(kind: WordType) -> ValueArray {
        static MADE: AtomicU64 = AtomicU64::new(1);
        let serial = MADE.fetch_add(1, Ordering::Relaxed);
        ValueArray { words: Vec::new(), kind, marks: Vec::new(), bytes: Vec::new(), serial }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.words.len() + self.marks.len()
    }

    pub fn text_size(&self) -> usize {
        self.bytes.len()
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.marks.clear();
        self.bytes.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, cell: RawCell) {
        let (kind, first, second) = match cell {
            RawCell::Text(bytes) => {
                self.bytes.extend_from_slice(bytes);
                (TEXT, None, None)
            }
            RawCell::Missing => (MISSING, None, None),
            RawCell::Whole(number) => (WHOLE, Some(number), None),
            RawCell::Number(number) => (NUMBER, Some(number.to_bits() as i64), None),
            RawCell::Decimal { digits, places } => (DECIMAL, Some(digits), Some(places.into())),
            RawCell::Truth(truth) => (TRUTH, Some(truth.into()), None),
            RawCell::Date(day, None) => (DATE, Some(day.number().into()), None),
            RawCell::Date(day, Some(time)) => {
                (MOMENT, Some(day.number().into()), Some(time.micros()))
            }
            RawCell::Time { stored, micros } => (TIME, Some(stored.to_bits() as i64), Some(micros)),
        };
        for word in [first, second].into_iter().flatten() {
            self.bytes.extend_from_slice(&word.to_le_bytes());
        }
        self.marks.push(kind << KIND_SHIFT | self.bytes.len() as u64);
    }

    /// Of values that were pushed.
    pub fn append(&mut self, other: ValueArray) {
        let before = self.bytes.len() as u64;
        self.bytes.extend(other.bytes);
        self.marks.extend(other.marks.into_iter().map(|mark| mark + before));
    }

    /// Missing past the last.
    #[inline(always)]
    pub fn cell(&self, at: usize) -> RawCell<'_> {
        if let Some(word) = self.words.get(at) {
            return self.kind.cell(*word);
        }
        let Some(mark) = self.marks.get(at) else { return RawCell::Missing };
        let start = self.marks[..at].last().map_or(0, |before| before & END_MASK);
        let bytes = &self.bytes[start as usize..(mark & END_MASK) as usize];
        match mark >> KIND_SHIFT {
            TEXT => RawCell::Text(bytes),
            kind => typed_cell(kind, bytes),
        }
    }
}

#[inline]
fn typed_cell(kind: u64, bytes: &[u8]) -> RawCell<'static> {
    let [first, second] = [bytes.first_chunk(), bytes.last_chunk()]
        .map(|word| word.map_or(0, |word| i64::from_le_bytes(*word)));
    match kind {
        WHOLE => RawCell::Whole(first),
        NUMBER => RawCell::Number(f64::from_bits(first as u64)),
        DECIMAL => RawCell::Decimal { digits: first, places: second as u8 },
        TRUTH => RawCell::Truth(first != 0),
        DATE => RawCell::Date(Day::since_1970(first), None),
        MOMENT => RawCell::Date(Day::since_1970(first), Some(Time::from_micros(second))),
        TIME => RawCell::Time { stored: f64::from_bits(first as u64), micros: second },
        _ => RawCell::Missing,
    }
}

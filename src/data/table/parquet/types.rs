//! What the values of a column stand for, by Parquet's types and by those that Arrow adds in the footer.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::tz::{Offset, TimeZone};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{self, FieldRef, MessageHeaderRef, MessageRef, TypeRef};

use crate::data::table::values::{CellKind, TickUnit, WordType};

/// More places than this are a database's default, and no part of a code.
pub(super) const MOST_PLACES: i32 = 4;
/// Of a decimal that fits 64 bits.
const MOST_DIGITS: i32 = 18;

#[derive(Clone)]
pub(super) enum ValueType {
    Words(WordType),
    Unsigned,
    /// With its scale, where it is too long or too fine for [`WordType::Decimal`].
    Decimal(i32),
    Uuid,
    /// Text, or truth values.
    Plain,
    /// What it is, where its bytes would pass for other values.
    Unread(&'static str),
}

/// What the footer says of a column that Parquet's types cannot.
enum Extension {
    Zone(String),
    Duration(TickUnit),
}

impl ValueType {
    pub fn of_columns(footer: &FileMetaData) -> Vec<ValueType> {
        let extensions =
            arrow_extensions(footer).or_else(|| pandas_extensions(footer)).unwrap_or_default();
        let value_types = footer.schema_descr().columns().iter().map(|column| {
            let extension = extensions.iter().find(|(path, _)| *path == column.path().string());
            ValueType::of(column, extension.map(|(_, extension)| extension))
        });
        value_types.collect()
    }

    /// Parquet's LogicalTypes.md. Old writers give only the converted type.
    fn of(column: &ColumnDescriptor, extension: Option<&Extension>) -> ValueType {
        use ConvertedType::*;
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Timestamp(stamp)), ..) => timestamp(unit_of(&stamp.unit), extension),
            (_, TIMESTAMP_MICROS, _) | (.., Type::INT96) => timestamp(TickUnit::Micros, extension),
            (_, TIMESTAMP_MILLIS, _) => timestamp(TickUnit::Millis, extension),
            (Some(LogicalType::Time(of_day)), ..) => time(unit_of(&of_day.unit), extension),
            (_, TIME_MICROS, _) => time(TickUnit::Micros, extension),
            (_, TIME_MILLIS, _) => time(TickUnit::Millis, extension),
            (Some(LogicalType::Date), ..) | (_, DATE, _) => ValueType::Words(WordType::Days),
            (Some(LogicalType::Decimal(_)), ..) | (_, DECIMAL, _) => {
                match (column.type_precision(), column.type_scale()) {
                    (39.., _) => ValueType::Unread("decimals of over 38 digits"),
                    (..=MOST_DIGITS, 0) => ValueType::Words(WordType::Whole),
                    (..=MOST_DIGITS, places @ 1..=MOST_PLACES) => {
                        ValueType::Words(WordType::Decimal(places as u8))
                    }
                    (_, scale) => ValueType::Decimal(scale),
                }
            }
            (Some(LogicalType::Uuid), ..) => ValueType::Uuid,
            (Some(LogicalType::Float16), ..) => ValueType::Unread("16-bit floats"),
            (_, INTERVAL, _) => ValueType::Unread("intervals"),
            (None, _, Type::FIXED_LEN_BYTE_ARRAY) if column.type_length() == 16 => {
                ValueType::Unread("128-bit values")
            }
            (_, UINT_32 | UINT_64, _) => ValueType::Unsigned,
            (.., Type::INT32 | Type::INT64) => match extension {
                Some(Extension::Duration(unit)) => ValueType::Words(WordType::Duration(*unit)),
                _ => ValueType::Words(WordType::Whole),
            },
            (.., Type::FLOAT | Type::DOUBLE) => ValueType::Words(WordType::Number),
            _ => ValueType::Plain,
        }
    }

    pub fn words(&self) -> WordType {
        if let ValueType::Words(words) = self { words.clone() } else { WordType::Whole }
    }

    pub fn kind(&self) -> CellKind {
        match self {
            ValueType::Words(WordType::Days | WordType::Timestamp(..)) => CellKind::Date,
            ValueType::Words(WordType::Decimal(_)) | ValueType::Decimal(_) => CellKind::Decimal,
            ValueType::Words(WordType::Whole) | ValueType::Unsigned => CellKind::Whole,
            ValueType::Words(WordType::Number) => CellKind::Real,
            _ => CellKind::Other,
        }
    }
}

fn timestamp(unit: TickUnit, extension: Option<&Extension>) -> ValueType {
    match extension {
        Some(Extension::Zone(name)) if name != "UTC" => match zone_named(name) {
            Some(zone) => ValueType::Words(WordType::Timestamp(unit, Some(zone))),
            None => ValueType::Unread("timestamps of an unknown time zone"),
        },
        _ => ValueType::Words(WordType::Timestamp(unit, None)),
    }
}

fn time(unit: TickUnit, extension: Option<&Extension>) -> ValueType {
    match extension {
        // fastparquet stores these as seconds, and calls them microseconds.
        Some(Extension::Duration(TickUnit::Seconds)) => {
            ValueType::Unread("durations with two different units")
        }
        Some(Extension::Duration(_)) => ValueType::Words(WordType::Duration(unit)),
        _ => ValueType::Words(WordType::Time(unit)),
    }
}

fn unit_of(unit: &TimeUnit) -> TickUnit {
    match unit {
        TimeUnit::MILLIS => TickUnit::Millis,
        TimeUnit::MICROS => TickUnit::Micros,
        TimeUnit::NANOS => TickUnit::Nanos,
    }
}

/// From `Europe/Stockholm` or `+01:00`.
fn zone_named(name: &str) -> Option<TimeZone> {
    TimeZone::get(name).ok().or_else(|| {
        let parsed = jiff::fmt::strtime::parse("%:z", name.trim_start_matches("UTC")).ok()?;
        parsed.offset().map(Offset::to_time_zone)
    })
}

fn footer_value<'a>(footer: &'a FileMetaData, key: &str) -> Option<&'a str> {
    footer.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
}

/// The schema is a message of Arrow's, in Base64, after its length and perhaps a mark of four bytes.
fn arrow_extensions(footer: &FileMetaData) -> Option<Vec<(String, Extension)>> {
    let bytes = BASE64_STANDARD.decode(footer_value(footer, "ARROW:schema")?).ok()?;
    let message = bytes.strip_prefix(&[0xFF; 4]).unwrap_or(&bytes).get(4..)?;
    let MessageHeaderRef::Schema(schema) =
        MessageRef::read_as_root(message).ok()?.header().ok()??
    else {
        return None;
    };
    let mut waiting = Vec::from_iter(
        schema.fields().ok()??.into_iter().flatten().map(|field| (String::new(), field)),
    );
    let mut extensions = Vec::new();
    while let Some((above, field)) = waiting.pop() {
        let path = above + field.name().ok()?.unwrap_or_default();
        let children = field.children().ok()?.into_iter().flatten().flatten();
        waiting.extend(children.map(|child| (format!("{path}."), child)));
        extensions.extend(extension_of(field).map(|extension| (path, extension)));
    }
    Some(extensions)
}

fn extension_of(field: FieldRef) -> Option<Extension> {
    Some(match field.type_().ok()?? {
        TypeRef::Timestamp(stamp) => Extension::Zone(stamp.timezone().ok()??.to_owned()),
        TypeRef::Duration(duration) => Extension::Duration(match duration.unit().ok()? {
            ipc::TimeUnit::Second => TickUnit::Seconds,
            ipc::TimeUnit::Millisecond => TickUnit::Millis,
            ipc::TimeUnit::Microsecond => TickUnit::Micros,
            ipc::TimeUnit::Nanosecond => TickUnit::Nanos,
        }),
        _ => return None,
    })
}

/// fastparquet writes only these, and stores a duration as a time.
fn pandas_extensions(footer: &FileMetaData) -> Option<Vec<(String, Extension)>> {
    let described: serde_json::Value =
        serde_json::from_str(footer_value(footer, "pandas")?).ok()?;
    let extensions = described["columns"].as_array()?.iter().filter_map(|column| {
        let extension = match column["metadata"]["timezone"].as_str() {
            Some(zone) => Extension::Zone(zone.to_owned()),
            None if column["numpy_type"] == "timedelta64[s]" => {
                Extension::Duration(TickUnit::Seconds)
            }
            None if column["numpy_type"].as_str()?.starts_with("timedelta") => {
                Extension::Duration(TickUnit::Micros)
            }
            None => return None,
        };
        Some((column["name"].as_str()?.to_owned(), extension))
    });
    Some(extensions.collect())
}

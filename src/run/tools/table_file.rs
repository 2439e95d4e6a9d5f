//! Writes a table as CSV or Parquet.

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int32Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::private_file::PrivateFile;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::inert;
use crate::engine::Seen;

type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    Number,
    Date,
    Truth,
}

pub(super) struct TableFile {
    path: PathBuf,
    staged: PrivateFile,
    kinds: Vec<Kind>,
    writer: Writer,
}

enum Writer {
    Text(csv::Writer<File>),
    Parquet(SerializedFileWriter<File>),
}

fn failure(path: &Path, error: Box<dyn Error>) -> Diagnostic {
    Diagnostic::error(format!("cannot write `{}`: {error}", path.display()))
        .help("check that its folder exists and the disk has room")
}

fn parquet_writer(file: File, heading: &[(String, Kind)]) -> Fallible<Writer> {
    let field = |(name, kind): &(String, Kind)| {
        let (physical, meaning) = match kind {
            Kind::Text => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
            Kind::Number => (Physical::DOUBLE, ConvertedType::NONE),
            Kind::Date => (Physical::INT32, ConvertedType::DATE),
            Kind::Truth => (Physical::BOOLEAN, ConvertedType::NONE),
        };
        Type::primitive_type_builder(name, physical)
            .with_converted_type(meaning)
            .with_repetition(Repetition::OPTIONAL)
            .build()
            .map(Arc::new)
    };
    let schema = Type::group_type_builder("entries")
        .with_fields(heading.iter().map(field).collect::<Result<_, _>>()?)
        .build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    Ok(Writer::Parquet(SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?))
}

fn write_column<'a, T: DataType>(
    writer: &mut SerializedColumnWriter,
    cells: impl Iterator<Item = &'a Seen>,
    value: impl Fn(&Seen) -> Option<T::T>,
) -> Fallible<()> {
    let values = Vec::from_iter(cells.map(value));
    let levels = Vec::from_iter(values.iter().map(|value| i16::from(value.is_some())));
    writer.typed::<T>().write_batch(
        &Vec::from_iter(values.into_iter().flatten()),
        Some(&levels),
        None,
    )?;
    Ok(())
}

fn as_text(cell: &Seen) -> String {
    match cell {
        Seen::Missing | Seen::Events(_) => String::new(),
        Seen::Truth(truth) => u8::from(*truth).to_string(),
        Seen::Number(number) => number.to_string(),
        Seen::Date(day) => day.to_string(),
        Seen::Text(text) if text.parse::<f64>().is_ok() => text.clone(),
        Seen::Text(text) => inert(text),
    }
}

impl TableFile {
    pub fn create(path: &Path, heading: Vec<(String, Kind)>) -> Result<TableFile, Diagnostic> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        if ending != "csv" && ending != "parquet" {
            return Err(Diagnostic::error(format!(
                "cannot tell the format of `{}`",
                path.display()
            ))
            .help("make the name end in `.csv` or `.parquet`"));
        }
        let create = || -> Fallible<TableFile> {
            let staged = PrivateFile::beside(path)?;
            let file = staged.handle()?;
            let writer = match ending == "csv" {
                true => {
                    let mut writer = csv::Writer::from_writer(file);
                    writer.write_record(heading.iter().map(|(name, _)| inert(name)))?;
                    Writer::Text(writer)
                }
                false => parquet_writer(file, &heading)?,
            };
            Ok(TableFile {
                path: path.to_owned(),
                staged,
                kinds: heading.iter().map(|(_, kind)| *kind).collect(),
                writer,
            })
        };
        create().map_err(|error| failure(path, error))
    }

    pub fn write(&mut self, rows: &[Vec<Seen>]) -> Result<(), Diagnostic> {
        self.write_rows(rows).map_err(|error| failure(&self.path, error))
    }

    fn write_rows(&mut self, rows: &[Vec<Seen>]) -> Fallible<()> {
        let mut group = match &mut self.writer {
            Writer::Text(writer) => {
                return Ok(rows
                    .iter()
                    .try_for_each(|row| writer.write_record(row.iter().map(as_text)))?);
            }
            Writer::Parquet(_) if rows.is_empty() => return Ok(()),
            Writer::Parquet(writer) => writer.next_row_group()?,
        };
        for (at, kind) in self.kinds.iter().enumerate() {
            let (mut column, cells) = (
                group.next_column()?.ok_or("a column is lacking")?,
                rows.iter().map(|row| &row[at]),
            );
            match kind {
                Kind::Text => write_column::<ByteArrayType>(&mut column, cells, |cell| {
                    if let Seen::Text(text) = cell { Some(text.as_str().into()) } else { None }
                }),
                Kind::Number => write_column::<DoubleType>(&mut column, cells, |cell| {
                    if let Seen::Number(number) = cell { Some(*number) } else { None }
                }),
                Kind::Date => write_column::<Int32Type>(&mut column, cells, |cell| {
                    if let Seen::Date(day) = cell {
                        Some(day.days_since(crate::base::day::Day::since_1970(0)))
                    } else {
                        None
                    }
                }),
                Kind::Truth => write_column::<BoolType>(&mut column, cells, |cell| {
                    if let Seen::Truth(truth) = cell { Some(*truth) } else { None }
                }),
            }?;
            column.close()?;
        }
        Ok(group.close().map(drop)?)
    }

    pub fn finish(self) -> Result<(), Diagnostic> {
        let TableFile { path, staged, writer, .. } = self;
        let finish = || -> Fallible<()> {
            match writer {
                Writer::Text(mut writer) => writer.flush()?,
                Writer::Parquet(writer) => drop(writer.close()?),
            }
            Ok(staged.save_as(&path)?)
        };
        finish().map_err(|error| failure(&path, error))
    }
}

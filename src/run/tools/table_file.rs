//! Writes a table as CSV or Parquet.

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::private_file::PrivateFile;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::inert;
use crate::engine::InspectedValue;

type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy)]
pub(super) enum ExportedType {
    Text,
    Number,
    Whole,
    Date,
    Truth,
}

pub(super) struct TableFile {
    path: PathBuf,
    staged: PrivateFile,
    kinds: Vec<ExportedType>,
    writer: FormatWriter,
}

enum FormatWriter {
    Text(csv::Writer<File>),
    Parquet(SerializedFileWriter<File>),
}

fn failure(path: &Path, error: Box<dyn Error>) -> Diagnostic {
    Diagnostic::error(format!("cannot write `{}`: {error}", path.display()))
        .help("check that its folder exists and the disk has room")
}

fn parquet_writer(file: File, heading: &[(String, ExportedType)]) -> Fallible<FormatWriter> {
    let fields = heading.iter().map(|(name, kind)| {
        let (physical, meaning) = match kind {
            ExportedType::Text => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
            ExportedType::Number => (Physical::DOUBLE, ConvertedType::NONE),
            ExportedType::Whole => (Physical::INT64, ConvertedType::NONE),
            ExportedType::Date => (Physical::INT32, ConvertedType::DATE),
            ExportedType::Truth => (Physical::BOOLEAN, ConvertedType::NONE),
        };
        Type::primitive_type_builder(name, physical)
            .with_converted_type(meaning)
            .with_repetition(Repetition::OPTIONAL)
            .build()
            .map(Arc::new)
    });
    let schema = Type::group_type_builder("entries")
        .with_fields(fields.collect::<Result<_, _>>()?)
        .build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    Ok(FormatWriter::Parquet(SerializedFileWriter::new(
        file,
        Arc::new(schema),
        Arc::new(properties),
    )?))
}

fn write_column<'a, T: DataType>(
    writer: &mut SerializedColumnWriter,
    cells: impl ExactSizeIterator<Item = &'a InspectedValue>,
    value: impl Fn(&InspectedValue) -> Option<T::T>,
) -> Fallible<()> {
    let mut values = Vec::with_capacity(cells.len());
    let levels = Vec::from_iter(cells.map(|cell| {
        value(cell).map_or(0, |value| {
            values.push(value);
            1
        })
    }));
    writer.typed::<T>().write_batch(&values, Some(&levels), None)?;
    Ok(())
}

fn as_text(cell: &InspectedValue) -> String {
    match cell {
        InspectedValue::Missing | InspectedValue::Events(_) => String::new(),
        InspectedValue::Truth(truth) => u8::from(*truth).to_string(),
        InspectedValue::Number(number) => number.to_string(),
        InspectedValue::Whole(number) => number.to_string(),
        InspectedValue::Date(day) => day.to_string(),
        InspectedValue::Text(text) if text.parse::<f64>().is_ok() => text.clone(),
        InspectedValue::Text(text) => inert(text),
    }
}

impl TableFile {
    /// Tells whether the file is to be text.
    pub fn check_name(path: &Path) -> Result<bool, Diagnostic> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        if ending != "csv" && ending != "parquet" {
            return Err(Diagnostic::error(format!(
                "cannot tell the format of `{}`",
                path.display()
            ))
            .help("make the name end in `.csv` or `.parquet`"));
        }
        Ok(ending == "csv")
    }

    pub fn create(
        path: &Path,
        heading: Vec<(String, ExportedType)>,
    ) -> Result<TableFile, Diagnostic> {
        TableFile::start(path, &heading, TableFile::check_name(path)?)
            .map_err(|error| failure(path, error))
    }

    fn start(
        path: &Path,
        heading: &[(String, ExportedType)],
        is_text: bool,
    ) -> Fallible<TableFile> {
        let staged = PrivateFile::beside(path)?;
        let writer = if is_text {
            let mut writer = csv::Writer::from_writer(staged.handle()?);
            writer.write_record(heading.iter().map(|(name, _)| inert(name)))?;
            FormatWriter::Text(writer)
        } else {
            parquet_writer(staged.handle()?, heading)?
        };
        let kinds = heading.iter().map(|(_, kind)| *kind).collect();
        Ok(TableFile { path: path.to_owned(), staged, kinds, writer })
    }

    pub fn write(&mut self, rows: &[impl AsRef<[InspectedValue]>]) -> Result<(), Diagnostic> {
        self.write_rows(rows).map_err(|error| failure(&self.path, error))
    }

    fn write_rows(&mut self, rows: &[impl AsRef<[InspectedValue]>]) -> Fallible<()> {
        let mut group = match &mut self.writer {
            FormatWriter::Text(writer) => {
                return Ok(rows
                    .iter()
                    .try_for_each(|row| writer.write_record(row.as_ref().iter().map(as_text)))?);
            }
            FormatWriter::Parquet(_) if rows.is_empty() => return Ok(()),
            FormatWriter::Parquet(writer) => writer.next_row_group()?,
        };
        for (at, kind) in self.kinds.iter().enumerate() {
            let mut column = group.next_column()?.ok_or("a column is lacking")?;
            let cells = rows.iter().map(|row| &row.as_ref()[at]);
            match kind {
                ExportedType::Text => write_column::<ByteArrayType>(&mut column, cells, |cell| {
                    if let InspectedValue::Text(text) = cell {
                        Some(text.as_str().into())
                    } else {
                        None
                    }
                }),
                ExportedType::Number => write_column::<DoubleType>(&mut column, cells, |cell| {
                    if let InspectedValue::Number(number) = cell { Some(*number) } else { None }
                }),
                ExportedType::Whole => write_column::<Int64Type>(&mut column, cells, |cell| {
                    if let InspectedValue::Whole(number) = cell { Some(*number) } else { None }
                }),
                ExportedType::Date => write_column::<Int32Type>(&mut column, cells, |cell| {
                    if let InspectedValue::Date(day) = cell {
                        Some(day.days_since(crate::base::day::Day::since_1970(0)))
                    } else {
                        None
                    }
                }),
                ExportedType::Truth => write_column::<BoolType>(&mut column, cells, |cell| {
                    if let InspectedValue::Truth(truth) = cell { Some(*truth) } else { None }
                }),
            }?;
            column.close()?;
        }
        Ok(group.close().map(drop)?)
    }

    pub fn finish(self) -> Result<(), Diagnostic> {
        let TableFile { path, staged, writer, .. } = self;
        let closed: Fallible<()> = match writer {
            FormatWriter::Text(mut writer) => writer.flush().map_err(Into::into),
            FormatWriter::Parquet(writer) => writer.close().map(drop).map_err(Into::into),
        };
        closed.and_then(|()| Ok(staged.save_as(&path)?)).map_err(|error| failure(&path, error))
    }
}

//! Excel workbooks. The table is on the one sheet that holds the mapped columns.

use std::fs::File;
use std::io::BufReader;

use calamine::{
    CellErrorType, Data, DataRef, Dimensions, Range, Reader as _, Sheets, open_workbook_auto,
};

use super::merged::MergedCells;
use super::parts::{BATCH, OpenTypedFile, TypedPart, TypedParts};
use crate::base::day::{Day, Time};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::text::{join, same_letters};
use crate::data::cell::RawCell;
use crate::data::mapping::{ColumnName, Source};
use crate::data::table::columns::{BatchSink, Columns, Stop};
use crate::data::table::copied::CopiedCells;
use crate::data::table::file::InputFile;
use crate::data::table::header;
use crate::data::table::header::LINES_ABOVE_HEADER;

type Workbook = Sheets<BufReader<File>>;

/// Stands for a formula that was saved without its value.
static UNCALCULATED: Data = Data::Error(CellErrorType::Other(String::new()));

struct Sheet {
    book: Workbook,
    name: String,
    header: SheetHeader,
    batch: CopiedCells,
}

/// The row that best fits the mapping.
#[derive(Default)]
struct SheetHeader {
    /// One more than the number of required columns that it has.
    fit: usize,
    row: u32,
    names: Vec<String>,
}

fn merged_ranges(book: &mut Workbook, sheet: &str, file: &InputFile) -> Checked<Vec<Dimensions>> {
    match book {
        Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(sheet).ok(),
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet).ok(),
        _ => None,
    }
    .ok_or_else(|| file.damaged())
}

/// An `.xls` stores a formula that was never calculated as one that gave empty text. So they are
/// told apart only where no formula of the sheet has a value, and this one holds no `""`.
fn mark_uncalculated(values: &mut Range<Data>, formulas: &Range<String>) {
    let (top, left) = formulas.start().unwrap_or_default();
    let placed = formulas
        .used_cells()
        .map(|(row, column, formula)| ((top + row as u32, left + column as u32), formula));
    let placed = Vec::from_iter(placed);
    let no_text = Data::String(String::new());
    if placed.iter().all(|(place, _)| values.get_value(*place) == Some(&no_text)) {
        for (place, _) in placed.into_iter().filter(|(_, formula)| !formula.contains("\"\"")) {
            values.set_value(place, UNCALCULATED.clone());
        }
    }
}

/// Hands on each row that is not empty, with its position, until `take` gives false.
fn visit(
    book: &mut Workbook,
    sheet: &str,
    mut merged: MergedCells,
    file: &InputFile,
    take: &mut impl FnMut(u32, &[Data]) -> Result<bool, Stop>,
) -> Result<(), Stop> {
    let mut range;
    let mut stream;
    let cells: &mut dyn Iterator<Item = Option<((u32, u32), Data)>> = match book {
        // A range has room for every cell up to the last, which one stray cell makes billions.
        Sheets::Xlsx(book) => {
            stream = book.worksheet_cells_reader(sheet).map_err(|_| file.damaged())?;
            let cells = std::iter::from_fn(|| stream.next_cell_with_formula_metadata().transpose());
            &mut cells.map(|cell| {
                cell.ok().map(|cell| match cell.value {
                    DataRef::Empty if cell.formula.is_some() => (cell.pos, UNCALCULATED.clone()),
                    value => (cell.pos, value.into()),
                })
            })
        }
        _ => {
            range = book.worksheet_range(sheet).map_err(|_| file.damaged())?;
            let formulas = book.worksheet_formula(sheet).map_err(|_| file.damaged())?;
            mark_uncalculated(&mut range, &formulas);
            let (top, left) = range.start().unwrap_or_default();
            &mut range.used_cells().map(move |(row, column, data)| {
                Some(((top + row as u32, left + column as u32), data.clone()))
            })
        }
    };
    let mut at = 0;
    let mut row = Vec::new();
    for cell in cells {
        let ((line, column), data) =
            cell.filter(|cell| cell.0.1 < 1 << 14).ok_or_else(|| file.damaged())?;
        if data == Data::Empty || matches!(&data, Data::String(text) if text.trim().is_empty()) {
            continue;
        }
        if line != at && !row.is_empty() {
            if !take(at, merged.fill(at, &mut row))? {
                return Ok(());
            }
            row.clear();
        }
        row.resize(row.len().max(column as usize + 1), Data::Empty);
        row[column as usize] = data;
        at = line;
    }
    if row.is_empty() { Ok(()) } else { take(at, merged.fill(at, &mut row)).map(drop) }
}

fn likeliest_header(
    book: &mut Workbook,
    sheet: &str,
    merged: MergedCells,
    file: &InputFile,
    required: &[&ColumnName],
) -> Checked<SheetHeader> {
    let mut best = SheetHeader::default();
    let read = visit(book, sheet, merged, file, &mut |at, row| {
        let names = Vec::from_iter(row.iter().map(|cell| cell.to_string().trim().to_owned()));
        let fit = match required.is_empty() {
            true => row.iter().filter(|cell| matches!(cell, Data::String(_))).count(),
            false => 1 + header::count_held(required, &names),
        };
        if fit > best.fit {
            best = SheetHeader { fit, row: at, names };
        }
        Ok((at as usize) < LINES_ABOVE_HEADER)
    });
    read.map_err(|_| file.damaged())?;
    Ok(best)
}

fn listed(names: &[String]) -> String {
    join(names.iter().map(|name| format!("“{name}”")), "and")
}

pub(super) fn open(file: &InputFile, source: &Source) -> Checked<OpenTypedFile> {
    let mut book = open_workbook_auto(&file.path).map_err(|_| file.damaged())?;
    let sheets =
        book.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let mut sheets = Vec::from_iter(sheets.map(|sheet| sheet.name.clone()));
    if let Some((wanted, span)) = &source.sheet {
        let absent = Diagnostic::error(format!("`{}` has no sheet “{wanted}”", file.name))
            .at(*span)
            .help(format!("it has {}", listed(&sheets)));
        sheets = vec![sheets.into_iter().find(|name| same_letters(name, wanted)).ok_or(absent)?];
    }
    let required = header::required(source);
    let mut headers = Vec::new();
    for name in sheets {
        let mut best = likeliest_header(&mut book, &name, MergedCells::default(), file, &required)?;
        // Finding the merged cells takes a pass, so it is left to a header that is there in part.
        if (2..=required.len()).contains(&best.fit) {
            let merged = MergedCells::downwards(merged_ranges(&mut book, &name, file)?);
            best = likeliest_header(&mut book, &name, merged, file, &required)?;
        }
        headers.push((name, best));
    }
    let fit = headers.iter().map(|(_, best)| best.fit).max().unwrap_or(0);
    headers.retain(|(_, best)| best.fit == fit);
    if headers.len() > 1 && !required.is_empty() && fit > required.len() {
        let names = Vec::from_iter(headers.into_iter().map(|(name, _)| name));
        let error =
            file.error(format!("the sheets {} all hold the mapped columns", listed(&names)));
        return Err(error.help(format!("choose one: `sheet = \"{}\"`", names[0])));
    }
    let (name, header) = headers.into_iter().next().ok_or_else(|| file.damaged())?;
    let binding = header::bind(&header.names, source, file)?;
    let batch = CopiedCells::new(&binding);
    Ok((Box::new(Some(Sheet { book, name, header, batch })), binding))
}

fn push(batch: &mut CopiedCells, position: usize, data: &Data) {
    let rounded;
    let cell = match data {
        Data::Empty | Data::Error(_) => RawCell::Missing,
        Data::Int(number) => RawCell::Whole(*number),
        // Excel keeps 15 digits, so a longer id or code has been rounded. It is refused as in text.
        Data::Float(number) if number.abs() >= 1e15 => {
            rounded = format!("{number:E}").replace('E', "E+");
            RawCell::Text(rounded.as_bytes())
        }
        Data::Float(number) => RawCell::Number(*number),
        Data::Bool(truth) => RawCell::Truth(*truth),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            RawCell::Text(text.as_bytes())
        }
        Data::DateTime(moment) => {
            let stored = moment.as_f64();
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            let day = Day::from_parts(year.into(), month.into(), day.into());
            let seconds = 3600 * i64::from(hour) + 60 * i64::from(minute) + i64::from(second);
            let time = Time::unless_midnight(seconds * Time::SECOND + 1000 * i64::from(milli));
            match day.filter(|_| moment.is_datetime() && stored >= 1.0) {
                Some(day) => RawCell::Date(day, time),
                None => {
                    let millis = (stored * (Time::DAY / 1000) as f64).round();
                    RawCell::Time { stored, micros: (1000.0 * millis) as i64 }
                }
            }
        }
    };
    batch.push(position, cell);
}

fn is_text(cell: Option<&Data>, expected: &str) -> bool {
    matches!(cell, Some(Data::String(text)) if text.trim() == expected)
}

/// A sheet is one part.
impl TypedParts for Option<Sheet> {
    fn next(&mut self, _: &InputFile) -> Checked<Option<Box<dyn TypedPart>>> {
        Ok(self.take().map(|sheet| Box::new(sheet) as Box<dyn TypedPart>))
    }
}

impl TypedPart for Sheet {
    fn read(&mut self, file: &InputFile, take: BatchSink) -> Result<(), Stop> {
        let Sheet { book, name, header, batch } = self;
        let SheetHeader { row: header_row, names: ref header, .. } = *header;
        let wanted = batch.wanted.clone();
        let mut ranges = merged_ranges(book, name, file)?;
        ranges.retain(|range| range.start.0 > header_row);
        visit(book, name, MergedCells::new(ranges, header.len()), file, &mut |at, row| {
            let uncalculated =
                wanted.iter().find(|column| row.get(**column) == Some(&UNCALCULATED));
            if let Some(column) = uncalculated.filter(|_| at > header_row) {
                let name = &header[*column];
                let message = format!("a formula in the column `{name}` has no stored value");
                let error = Diagnostic::error(message).in_file(&file.name, Some(u64::from(at) + 1));
                let help = "open the workbook in a spreadsheet program, and save it again";
                return Err(error.help(help).into());
            }
            let is_blank = row.iter().all(|cell| *cell == Data::Empty || *cell == UNCALCULATED);
            let repeats_header =
                wanted.iter().all(|column| is_text(row.get(*column), &header[*column]));
            if at > header_row && !is_blank && !repeats_header {
                for (position, column) in wanted.iter().enumerate() {
                    push(batch, position, row.get(*column).unwrap_or(&Data::Empty));
                }
                batch.end_row(u64::from(at) + 1);
            }
            if batch.rows() == BATCH {
                take(batch)?;
                batch.clear();
            }
            Ok(true)
        })?;
        take(batch)
    }
}

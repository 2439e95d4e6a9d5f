//! Fits a table on the page: the widths of its columns, the size of its text, and the way it lies.

use super::page::line_width;
use crate::report::blocks::TableBlock;
use crate::report::charts::shapes::width_in_ems;

/// On each side of a cell, in points.
pub const CELL_PADDING: f64 = 3.5;
/// Of a row that belongs under another, in points.
pub const ROW_INDENT: f64 = 9.0;
/// Whether the page lies on its side, and the size of the text, in the order in which they are tried.
const SETTINGS: [(bool, f64); 4] = [(false, 9.0), (false, 8.0), (true, 8.0), (true, 7.0)];
/// In ems. A column of words is at least so wide, if it has that much text.
const NARROWEST_TEXT: f64 = 10.0;
/// In ems. What is longer is broken.
const WIDEST_UNBROKEN: f64 = 16.0;
/// Widths are estimates.
const ALLOWANCE: f64 = 1.05;
/// How much wider a heading is.
const BOLD: f64 = 1.15;

/// A table, or some of the columns of one that is too wide for a page.
pub struct FittedTable {
    /// 0 for a table without a caption.
    pub number: usize,
    pub caption: String,
    /// Whether earlier columns came before it.
    pub is_continued: bool,
    pub columns: Vec<FittedColumn>,
    pub rows: Vec<FittedRow>,
    pub notes: String,
    pub font_size: f64,
    pub is_landscape: bool,
}

pub struct FittedColumn {
    pub heading: String,
    /// In points, with the padding.
    pub width: f64,
    pub is_text: bool,
}

pub struct FittedRow {
    pub is_indented: bool,
    pub cells: Vec<String>,
}

/// In ems.
struct ColumnNeeds {
    position: usize,
    /// With no number broken.
    least: f64,
    /// With nothing broken.
    full: f64,
}

impl ColumnNeeds {
    fn new(table: &TableBlock, position: usize) -> ColumnNeeds {
        let heading = &unbroken(&table.headings[position]);
        let cells = table.rows.iter().filter_map(|row| row.cells.get(position));
        let indent = if position == 0 { 1.0 } else { 0.0 };
        let full = indent + widest(cells.clone().map(String::as_str));
        let of_cells = match position < table.text_columns {
            true => {
                full.min(NARROWEST_TEXT).max(indent + widest(cells.flat_map(|it| it.split(' '))))
            }
            false => full,
        };
        // A heading may take some four lines.
        let of_heading = BOLD * widest(heading.split(' ')).max(width_in_ems(heading) / 4.0);
        let least = of_cells.max(of_heading).clamp(1.0, WIDEST_UNBROKEN);
        let full = full.max(width_in_ems(heading) / 2.0).max(least);
        ColumnNeeds { position, least: ALLOWANCE * least, full: ALLOWANCE * full }
    }

    fn least_points(&self, font_size: f64) -> f64 {
        font_size * self.least + 2.0 * CELL_PADDING
    }
}

fn unbroken(heading: &str) -> String {
    heading.replace("95% CI", "95%\u{A0}CI").replace("(n = ", "(n\u{A0}=\u{A0}")
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> f64 {
    texts.map(width_in_ems).fold(0.0, f64::max)
}

fn spare_points(columns: &[&ColumnNeeds], (is_landscape, font_size): (bool, f64)) -> f64 {
    line_width(is_landscape) - columns.iter().map(|it| it.least_points(font_size)).sum::<f64>()
}

/// One table, or else several that each repeat its first column.
pub fn fit(table: &TableBlock) -> Vec<FittedTable> {
    let needs = Vec::from_iter((0..table.headings.len()).map(|at| ColumnNeeds::new(table, at)));
    let Some((first, others)) = needs.split_first() else { return Vec::new() };
    let all = Vec::from_iter(&needs);
    let fitting = SETTINGS.into_iter().find(|setting| spare_points(&all, *setting) >= 0.0);
    let setting = fitting.unwrap_or(SETTINGS[SETTINGS.len() - 1]);
    let mut parts = Vec::new();
    let mut part = vec![first];
    for column in others {
        if fitting.is_none() && spare_points(&part, setting) < column.least_points(setting.1) {
            parts.push(std::mem::replace(&mut part, vec![first]));
        }
        part.push(column);
    }
    parts.push(part);
    Vec::from_iter(parts.iter().enumerate().map(|(at, part)| FittedTable {
        number: table.number,
        caption: table.caption.clone(),
        is_continued: at > 0,
        columns: fitted_columns(table, part, setting),
        rows: fitted_rows(table, part),
        notes: if at + 1 == parts.len() { table.notes.join(" ") } else { String::new() },
        is_landscape: setting.0,
        font_size: setting.1,
    }))
}

/// Spare width goes first to the columns that would break their lines, and then to all alike.
fn fitted_columns(
    table: &TableBlock,
    part: &[&ColumnNeeds],
    setting @ (_, font_size): (bool, f64),
) -> Vec<FittedColumn> {
    let spare = spare_points(part, setting);
    let wanted = font_size * part.iter().map(|column| column.full - column.least).sum::<f64>();
    let share = (spare / wanted.max(1e-9)).min(1.0);
    let rest = (spare - share * wanted) / part.len() as f64;
    Vec::from_iter(part.iter().map(|column| {
        let granted = share * font_size * (column.full - column.least);
        FittedColumn {
            heading: unbroken(&table.headings[column.position]),
            width: column.least_points(font_size) + granted + rest,
            is_text: column.position < table.text_columns,
        }
    }))
}

fn fitted_rows(table: &TableBlock, part: &[&ColumnNeeds]) -> Vec<FittedRow> {
    Vec::from_iter(table.rows.iter().map(|row| {
        let cells = part.iter().map(|it| row.cells.get(it.position).cloned().unwrap_or_default());
        FittedRow { is_indented: row.style == "indented", cells: cells.collect() }
    }))
}

impl FittedTable {
    /// Whether a row should be on the page of the next: a short table is not broken, and nor is a
    /// heading parted from its first row.
    pub fn keeps_with_next(&self, row: usize) -> bool {
        const MOST_ROWS_UNBROKEN: usize = 20;
        match self.rows.get(row + 1) {
            None => !self.notes.is_empty(),
            Some(_) if self.rows.len() <= MOST_ROWS_UNBROKEN || row == 0 => true,
            Some(next) => next.is_indented && !self.rows[row].is_indented,
        }
    }
}

//! Reads cells by the rules of the built-in loader, and notes what is wrong with them.
//!
//! A cell that needs one of its rarer rules is a fault here, and never read in another way.

use super::markers::unless_blank;
use crate::data::CellKind;
use crate::data::mapping::{CellPattern, Filter, Slot, SourceFormat};
use crate::sql::layers::Layers;
use crate::sql::tree::{SqlType::*, *};

pub struct SourceCell {
    pub column: Sql,
    /// Its name in the mapping.
    pub title: String,
    pub kind: CellKind,
    /// Whether the join supplies it, in a row without a partner.
    pub is_joined: Sql,
    /// For a code that may be a decimal, its text with the zeros at its end, or NULL if those are
    /// no part of it.
    pub with_zeros: Option<Sql>,
}

/// A source, with a cell for each slot.
pub struct SourceRows<'a> {
    /// It also has the column `unjoined`.
    pub query: Select,
    pub cells: Vec<SourceCell>,
    pub title: String,
    pub format: &'a SourceFormat,
    pub dialect: DialectRef,
}

impl SourceRows<'_> {
    pub fn reader(&self) -> CellReader<'_> {
        let (layers, faults, partial_dates, early_ends, bad_cells) = Default::default();
        let format = self.format;
        CellReader {
            rows: self,
            format,
            layers,
            faults,
            partial_dates,
            early_ends,
            bad_cells,
            is_reading_ends: false,
        }
    }

    pub fn columns(&self) -> Vec<Sql> {
        self.cells.iter().map(|cell| cell.column.clone()).collect()
    }
}

pub struct CellReader<'a> {
    rows: &'a SourceRows<'a>,
    pub format: &'a SourceFormat,
    pub layers: Layers,
    /// Tests with their messages. Only the first that a row has is reported.
    pub faults: Vec<(Sql, Sql)>,
    /// Tests for the ledger's remarks.
    pub partial_dates: Vec<Sql>,
    pub early_ends: Vec<Sql>,
    bad_cells: Vec<Sql>,
    /// Whether the dates that are being read end events.
    pub is_reading_ends: bool,
}

/// A typed cell as the text that a file would hold.
pub fn written(column: &Sql, kind: CellKind) -> Sql {
    let is_whole = column.equals(floor(column));
    match kind {
        CellKind::Absent => column.clone(),
        CellKind::Whole => column.cast(Text),
        CellKind::Real => when(abs(column).lt(1e18).and(is_whole), column.cast(BigInt).cast(Text))
            .otherwise(nullif(lower(column.cast(Text)), string("nan"))),
        CellKind::Decimal => {
            when(is_whole, floor(column).cast(Text)).otherwise(column.cast(Double).cast(Text))
        }
        CellKind::Date | CellKind::Other => trimmed(column),
    }
}

/// `7.0` is how pandas writes a `7`, and databases add more zeros.
pub fn without_zero_fraction(text: &Sql) -> Sql {
    whole_part_if(text, "-?[0-9]+[.]0+")
}

pub fn whole_part_if(text: &Sql, pattern: &str) -> Sql {
    // `LIKE` spares most cells the slower pattern.
    when(text.like("%.%0").and(text.matches(pattern)), split_part(text, '.', 1)).otherwise(text)
}

/// Whether the text is one of some cells that the mapping spells out.
pub fn is_among(text: &Sql, cells: &[&str]) -> Sql {
    let capitals = Vec::from_iter(cells.iter().map(|cell| cell.to_uppercase()));
    let has_numbers = cells.iter().any(|cell| cell.parse::<i128>().is_ok());
    let is_same = (!cells.is_empty()).then(|| upper_against(text, cells).is_in(&capitals));
    any((is_same, has_numbers.then(|| without_zero_fraction(text).is_in(&capitals))))
}

/// Whether the text fits one of the patterns.
pub fn fits(text: &Sql, patterns: &[CellPattern]) -> Sql {
    let mut wholes = Vec::new();
    let mut tests = Vec::new();
    for pattern in patterns {
        match pattern {
            CellPattern::Whole(cell) => wholes.push(cell.as_str()),
            CellPattern::Prefix(start) => {
                tests.push(is_among(&substr(text, 1, start.chars().count()), &[start]))
            }
        }
    }
    any((is_among(text, &wholes), tests))
}

impl<'a> CellReader<'a> {
    pub fn cell(&self, slot: Slot) -> &'a SourceCell {
        &self.rows.cells[slot]
    }

    pub fn define(&mut self, slot: Slot, value: Sql) -> Sql {
        self.layers.define(&self.rows.cells[slot].title, value)
    }

    /// Gives a query its `FROM`: the source's rows, with all that has been read from them.
    pub fn query(&self, outer: Select) -> Select {
        self.query_over(self.rows.query.clone(), outer)
    }

    /// The same for other rows that have the source's columns.
    pub fn query_over(&self, rows: Select, outer: Select) -> Select {
        self.layers.query(self.rows.dialect, rows, outer)
    }

    pub fn fault(&mut self, slot: Option<Slot>, test: Sql, problem: &str) {
        let column = slot.map(|slot| format!("the column `{}` of ", self.cell(slot).title));
        let message = format!("in {}`{}`, {problem}", column.unwrap_or_default(), self.rows.title);
        self.faults.push((test, string(message)));
    }

    /// What `read` finds wrong or notable counts only in rows that pass `test`.
    pub fn only_if<T>(&mut self, test: &Sql, read: impl FnOnce(&mut Self) -> T) -> T {
        let [faults, partial, bad] =
            [self.faults.len(), self.partial_dates.len(), self.bad_cells.len()];
        let result = read(self);
        let faults = self.faults[faults..].iter_mut().map(|(found, _)| found);
        for found in
            faults.chain(&mut self.partial_dates[partial..]).chain(&mut self.bad_cells[bad..])
        {
            *found = test.and(&*found);
        }
        result
    }

    /// For a cell whose faults are noted where it is read in another way.
    pub fn without_faults<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = self.faults.len();
        let result = read(self);
        self.faults.truncate(earlier);
        result
    }

    /// Makes remarks of the faults from this position on, if the mapping takes bad cells as missing.
    pub fn excuse_from(&mut self, position: usize) {
        if self.format.blanks_bad_cells {
            self.bad_cells.extend(self.faults.drain(position..).map(|(test, _)| test));
        }
    }

    /// The message of a row's first fault, or NULL.
    pub fn first_fault(&self) -> Sql {
        case(self.faults.clone()).end()
    }

    /// The columns `fault`, `partial_date`, `early_end` and `bad_cell`.
    pub fn remarks(&self) -> [SelectItem; 4] {
        [
            self.first_fault().named("fault"),
            holds(any(&self.partial_dates[..])).named("partial_date"),
            holds(any(&self.early_ends[..])).named("early_end"),
            holds(any(&self.bad_cells[..])).named("bad_cell"),
        ]
    }

    fn written(&mut self, slot: Slot) -> Sql {
        self.define(slot, written(&self.cell(slot).column, self.cell(slot).kind))
    }

    pub fn text(&mut self, slot: Slot) -> Sql {
        self.text_keeping(slot, &[])
    }

    /// The standard markers among `values` are not missing.
    pub fn text_keeping(&mut self, slot: Slot, values: &[&str]) -> Sql {
        let text = self.written(slot);
        if self.cell(slot).kind != CellKind::Other && self.format.missing.is_empty() {
            return text;
        }
        self.define(slot, unless_blank(&text, self.format, values))
    }

    pub fn passes(&mut self, filter: &Filter) -> Sql {
        all(filter.iter().map(|(slot, patterns)| {
            let is_listed = holds(fits(&self.written(*slot), patterns));
            let takes_blanks = patterns.iter().any(|pattern| pattern.fits(""));
            any((is_listed, takes_blanks.then(|| self.text(*slot).is_null())))
        }))
    }
}

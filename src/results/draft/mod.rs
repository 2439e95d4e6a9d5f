//! Results before disclosure control. Each count knows its people, each estimate its uncertainty and
//! the counts that it was computed from, and the draft knows which counts add up.

mod counts;
mod numbers;

use std::sync::atomic::{AtomicU64, Ordering};

use super::cell::{Basis, CellId, CountId, Keep};
use super::layout::{Fields, Layout, Rank, RankedRows, RowLabel, Table, has_rows};
use super::precision::NumberPrecision;
use super::{
    Chart, Exhibit, Figure, Format, PercentUnit, Percentage, Phrase, Piece, Shown, StoredRow,
    TermLabels, Threshold,
};
use crate::base::members::Members;

#[derive(Debug)]
pub(super) enum DraftCell {
    Count(Members, Keep),
    /// Out of 100 for [`Format::Percent`], otherwise out of 1.
    Share {
        part: CountId,
        whole: CountId,
        format: Format,
        basis: Basis,
    },
    /// NaN is undefined.
    Number {
        value: f64,
        format: Format,
        precision: NumberPrecision,
        basis: Basis,
    },
    Text(String, Basis),
    Truth(bool, Basis),
    /// A count that is coarsened with its basis too.
    CountWithBasis(CountId, Basis),
    /// A number of people that is not a count, and is rounded like one.
    People(f64, Basis),
    /// Whether another cell of this draft passes.
    Verdict(CellId, Threshold),
    /// A cell of a report that is already published.
    Copied(Shown),
    /// A cell of the draft with this serial number.
    Quoted(u64, CellId),
    Undefined,
}
/// Where a draft stands in the report.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    Results,
    /// Only the cells that other drafts quote are published.
    Variant,
    Appendix,
}

#[derive(Debug)]
pub struct Draft {
    pub(super) layout: Layout,
    pub(super) place: Place,
    /// Tells it from all other drafts.
    pub(super) serial: u64,
    pub(super) cells: Vec<DraftCell>,
    /// Each total with its parts.
    pub(super) sums: Vec<(CountId, Vec<CountId>)>,
    /// Each factor and count, with the parts that add up to their product.
    pub(super) multiples: Vec<(u64, CountId, [CountId; 2])>,
    /// Each part of a partition, with its total.
    pub(super) wholes: Vec<(CountId, CountId)>,
    /// The count that all others lie within.
    pub(super) population: Option<CountId>,
    /// The counts that are of records, and not of people or entries.
    pub(super) records: Vec<CountId>,
    /// The names of the cohorts, or of the sample, that its people come from.
    pub(super) sources: Vec<String>,
    /// The counts of those who are in no later count.
    pub(super) excluded: Vec<(CountId, Option<usize>)>,
    /// Each cell that is the greatest absolute value of others, with those.
    pub(super) maxima: Vec<(CellId, Vec<CellId>)>,
}

fn unset(names: &'static [&'static str]) -> Fields {
    names.iter().map(|name| (*name, None)).collect()
}

fn set(fields: &mut Fields, name: &str, cell: CellId) {
    let field = fields.iter_mut().find(|(declared, _)| *declared == name);
    field.unwrap_or_else(|| panic!("the signature does not declare `{name}`")).1 = Some(cell);
}

impl Draft {
    /// `tables` gives each table's name and columns.
    pub fn new(
        values: &'static [&'static str],
        tables: &[(&'static str, &'static [&'static str])],
    ) -> Draft {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let tables = tables
            .iter()
            .map(|(name, columns)| Table { name, columns, rows: Vec::new() })
            .collect();
        Draft {
            layout: Layout { values: unset(values), tables, ..Layout::default() },
            place: Place::Results,
            serial: MADE.fetch_add(1, Ordering::Relaxed),
            cells: Vec::new(),
            sums: Vec::new(),
            multiples: Vec::new(),
            wholes: Vec::new(),
            population: None,
            records: Vec::new(),
            sources: Vec::new(),
            excluded: Vec::new(),
            maxima: Vec::new(),
        }
    }

    pub fn placed(self, place: Place) -> Draft {
        Draft { place, ..self }
    }

    pub fn named(mut self, name: &str, title: &str, description: Option<&str>) -> Draft {
        self.layout.name = name.to_owned();
        self.layout.title = title.to_owned();
        self.layout.description = description.map(str::to_owned);
        self
    }

    pub fn drawn_from(self, cohorts: impl IntoIterator<Item = String>) -> Draft {
        Draft { sources: cohorts.into_iter().collect(), ..self }
    }

    fn add(&mut self, cell: DraftCell) -> CellId {
        self.cells.push(cell);
        CellId(self.cells.len() - 1)
    }

    pub fn percent(&mut self, part: CountId, whole: CountId) -> CellId {
        self.share(part, whole, Format::Percent, &Basis::default())
    }

    /// It is masked or coarsened with either count, and with its basis.
    pub fn share(
        &mut self,
        part: CountId,
        whole: CountId,
        format: Format,
        basis: &Basis,
    ) -> CellId {
        let mut basis = basis.clone();
        basis.reveals.extend([part, whole]);
        self.add(DraftCell::Share { part, whole, format, basis })
    }

    pub fn truth(&mut self, truth: bool, basis: &Basis) -> CellId {
        self.add(DraftCell::Truth(truth, basis.clone()))
    }

    /// A number of things that are not people or their rows, such as edges.
    pub fn size(&mut self, size: usize) -> CellId {
        self.number(size as f64, Format::Whole, &Basis::default())
    }

    pub fn size_of_people(&mut self, size: f64, basis: &Basis) -> CellId {
        self.add(DraftCell::People(size, basis.clone()))
    }

    pub fn undefined(&mut self) -> CellId {
        self.add(DraftCell::Undefined)
    }

    /// For a count that would tell others, which no sum in the draft relates it to.
    pub fn count_with_basis(&mut self, count: CountId, basis: Basis) -> CellId {
        self.add(DraftCell::CountWithBasis(count, basis))
    }

    /// A cell as another report has published it.
    pub fn copy(&mut self, row: StoredRow, column: &str, format: Format) -> CellId {
        self.add(DraftCell::Copied(row.shown(column, format)))
    }

    /// A cell of another draft, which must be published together with this one.
    pub fn quote(&mut self, source: &Draft, cell: Option<CellId>) -> CellId {
        let origin = cell.map(|cell| DraftCell::Quoted(source.serial, cell));
        let quoted = self.add(origin.unwrap_or(DraftCell::Undefined));
        let is_exempt = cell.is_some_and(|cell| source.layout.exempt_cells.contains(&cell.0));
        self.exempt_from_blinding(is_exempt.then_some(quoted));
        if let Some(percentage) = cell.and_then(|cell| source.layout.percentages.get(&cell.0)) {
            let printed = percentage.printed.map(|printed| self.quote(source, Some(printed)));
            self.layout.percentages.insert(quoted.0, Percentage { printed, ..*percentage });
        }
        quoted
    }

    pub fn quotes(&self, source: &Draft) -> bool {
        self.cells
            .iter()
            .any(|cell| matches!(cell, DraftCell::Quoted(of, _) if *of == source.serial))
    }

    pub fn quote_phrase(&mut self, source: &Draft, phrase: &Phrase) -> Phrase {
        let pieces = phrase.0.iter().map(|piece| match piece {
            Piece::Cell(cell) => Piece::Cell(self.quote(source, Some(*cell))),
            text => text.clone(),
        });
        Phrase(pieces.collect())
    }

    pub fn quote_row(&mut self, table: &str, key: String, source: &Draft, fields: &Fields) {
        let set = fields.iter().filter(|(_, cell)| cell.is_some());
        let cells = Vec::from_iter(set.map(|(column, cell)| (*column, self.quote(source, *cell))));
        self.row(table, key, cells);
    }

    /// An estimate with all its digits, for a method that computes another from it, and how far one
    /// person of a small count moves it.
    pub fn unpublished_estimate(&self, cell: CellId) -> Option<(f64, f64)> {
        let DraftCell::Number { value, precision, .. } = &self.cells[cell.0] else { return None };
        Some((*value, precision.shift_of_small_count().unwrap_or(0.0)))
    }

    /// `pass`, `fail` or `borderline`.
    pub fn verdict(&mut self, cell: CellId, threshold: Threshold) -> CellId {
        self.add(DraftCell::Verdict(cell, threshold))
    }

    /// Says that these cells, and any that quote them, tell nothing of an effect on a real outcome.
    pub fn exempt_from_blinding(&mut self, cells: impl IntoIterator<Item = CellId>) {
        self.layout.exempt_cells.extend(cells.into_iter().map(|cell| cell.0));
    }

    /// Shows it last, and in a blind report too. Its words must tell nothing of an effect.
    pub fn show_diagnostic(&mut self, exhibit: impl Into<Exhibit>) {
        self.layout.diagnostic_exhibits.push(exhibit.into());
    }

    pub fn show_only_if_blind(&mut self, exhibit: impl Into<Exhibit>) {
        self.layout.blind_exhibits.push(exhibit.into());
    }

    /// What a cell says, if it is text that is made from no count.
    pub fn plain_text(&self, cell: Option<CellId>) -> Option<&str> {
        match &self.cells[cell?.0] {
            DraftCell::Text(text, basis) if basis.is_empty() => Some(text),
            _ => None,
        }
    }

    pub fn text(&mut self, text: impl Into<String>, basis: &Basis) -> CellId {
        self.add(DraftCell::Text(text.into(), basis.clone()))
    }

    /// Text that tells nothing of any count.
    pub fn label(&mut self, text: impl Into<String>) -> CellId {
        self.text(text, &Basis::default())
    }

    /// A number that tells nothing of any count, and so keeps all its digits.
    pub fn plain_number(&mut self, value: impl Into<Option<f64>>, format: Format) -> CellId {
        self.number(value, format, &Basis::default())
    }

    pub fn set_values<const N: usize>(&mut self, names: [&str; N], cells: [CellId; N]) {
        names.into_iter().zip(cells).for_each(|(name, cell)| self.value(name, cell));
    }

    pub fn value(&mut self, name: &str, cell: impl Into<CellId>) {
        set(&mut self.layout.values, name, cell.into());
    }

    pub fn row<'n>(
        &mut self,
        table: &str,
        key: impl Into<String>,
        cells: impl IntoIterator<Item = (&'n str, CellId)>,
    ) {
        let found = self.layout.tables.iter_mut().find(|declared| declared.name == table);
        let table = found.unwrap_or_else(|| panic!("the signature does not declare `{table}`"));
        let mut fields = unset(table.columns);
        cells.into_iter().for_each(|(column, cell)| set(&mut fields, column, cell));
        table.rows.push((key.into(), fields));
    }

    pub fn label_row(&mut self, label: RowLabel) {
        self.layout.labels.push(label);
    }

    pub fn label_term(&mut self, labels: TermLabels) {
        self.layout.terms.push(labels);
    }

    pub fn label_arm(&mut self, key: &str, title: &str) {
        self.layout.arms.push((key.to_owned(), title.to_owned()));
    }

    /// Says that tables print such shares out of 100, and in which cells if they print these.
    pub fn print_as_percentages(
        &mut self,
        shares: &[CellId],
        printed: &[CellId],
        unit: PercentUnit,
    ) {
        for (at, share) in shares.iter().enumerate() {
            let printed = printed.get(at).copied();
            self.layout.percentages.insert(share.0, Percentage { printed, unit });
        }
    }

    /// For a table that only some terms give.
    pub fn omit_if_empty(&mut self, table: &str) {
        self.layout.tables.retain(|declared| declared.name != table || !declared.rows.is_empty());
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Adds a value, and puts `words` above the first table and under every table and figure, so
    /// that no estimate can be copied without them.
    pub fn qualify(&mut self, name: &'static str, value: &str, words: String) {
        let cell = self.text(value, &Basis::default());
        self.layout.values.push((name, Some(cell)));
        let exhibits = &mut self.layout.exhibits;
        for exhibit in exhibits.iter_mut() {
            match exhibit {
                Exhibit::Grid(grid) => grid.note(words.as_str()),
                Exhibit::Calculator(calculator) => calculator.note += &format!(" {words}"),
                Exhibit::Figure(figure) => {
                    figure.caption = std::mem::take(&mut figure.caption).then(format!(" {words}"))
                }
                _ => {}
            }
        }
        let first = exhibits.iter().position(|exhibit| matches!(exhibit, Exhibit::Grid(_)));
        exhibits.insert(first.unwrap_or(exhibits.len()), Exhibit::Caution(words.into()));
    }

    /// Says what the latest rows of a table are ranked by, one rank for each.
    pub fn rank_rows(&mut self, table: &str, ranks: &[Rank]) {
        let position = self.layout.tables.iter().position(|declared| declared.name == table);
        let position =
            position.unwrap_or_else(|| panic!("the signature does not declare `{table}`"));
        let first = self.layout.tables[position].rows.len() - ranks.len();
        self.layout.rankings.push((RankedRows::Table(position, first), ranks.to_vec()));
    }

    /// Shows a table or a forest plot whose rows have the first of these ranks.
    pub fn show_ranked(&mut self, exhibit: impl Into<Exhibit>, ranks: &[Rank]) {
        let position = self.layout.exhibits.iter().filter(|exhibit| has_rows(exhibit)).count();
        self.layout.rankings.push((RankedRows::Exhibit(position), ranks.to_vec()));
        self.show(exhibit);
    }

    pub fn show_figure(&mut self, name: &'static str, caption: impl Into<Phrase>, chart: Chart) {
        self.show(Figure { name, caption: caption.into(), chart });
    }

    pub fn warn(&mut self, text: String) {
        self.layout.warnings.push(text);
    }

    pub fn show(&mut self, exhibit: impl Into<Exhibit>) {
        self.layout.exhibits.push(exhibit.into());
    }
}

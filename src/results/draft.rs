//! Results before disclosure control. Each count knows its people, each estimate the counts that
//! it was computed from, and the draft knows which counts add up.

use std::collections::BTreeSet;

use super::{Exhibit, Fields, Format, Layout, Published, Shown, Table};
use crate::base::count::Count;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CellId(pub(super) usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CountId(pub(super) usize);

impl From<CountId> for CellId {
    fn from(count: CountId) -> CellId {
        CellId(count.0)
    }
}

/// How much it would cost the reader if a count were masked to protect another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    Ordinary,
    /// A total that many cells share.
    Margin,
    /// The number that the results are about.
    Headline,
    /// Another analysis has published it, so to mask it here would hide nothing.
    Told,
}

/// The counts that a number was computed from.
#[derive(Debug, Clone, Default)]
pub struct Basis {
    /// They could be worked out from the number, so it is masked if any of them is.
    pub reveals: Vec<CountId>,
    /// The number describes their people, so it is masked if any of them is small.
    pub rests_on: Vec<CountId>,
    /// Its last digits could tell them, so it keeps only those printed if any of them is masked.
    pub blurs: Vec<CountId>,
}

impl Basis {
    pub fn revealing(counts: impl IntoIterator<Item = CountId>) -> Basis {
        Basis { reveals: counts.into_iter().collect(), ..Basis::default() }
    }

    pub fn resting_on(counts: impl IntoIterator<Item = CountId>) -> Basis {
        Basis { rests_on: counts.into_iter().collect(), ..Basis::default() }
    }
}

#[derive(Debug)]
pub(super) enum Cell {
    Count(Count, Keep),
    /// Out of 100 for [`Format::Percent`], otherwise out of 1.
    Share {
        part: CountId,
        whole: CountId,
        format: Format,
        basis: Basis,
    },
    Number(Option<f64>, Format, Basis),
    Text(String, Basis),
    Truth(bool, Basis),
    /// A count that is masked with its basis too.
    Shielded(CountId, Basis),
    /// A number of people that is not a count, and is rounded like one.
    People(f64, Basis),
    /// A cell that is already published, and the cells that it will stand beside.
    Quoted(Shown, Vec<CellId>),
}

#[derive(Debug)]
pub struct Draft {
    pub(super) layout: Layout,
    pub(super) cells: Vec<Cell>,
    /// Each total with its parts.
    pub(super) sums: Vec<(CountId, Vec<CountId>)>,
    /// The counts that are the number of people in the data, which several drafts repeat.
    pub(super) census: Vec<CountId>,
    /// Counts to mask, whatever their size.
    pub(super) withheld: Vec<CountId>,
    /// Counts that are shown nowhere, and so can cover a small one at no cost.
    pub(super) unshown: BTreeSet<CountId>,
}

fn unset(names: &'static [&'static str]) -> Fields {
    names.iter().map(|name| (*name, None)).collect()
}

fn set(fields: &mut Fields, name: &str, cell: CellId) {
    let field = fields.iter_mut().find(|(own, _)| *own == name);
    field.unwrap_or_else(|| panic!("the signature does not declare `{name}`")).1 = Some(cell);
}

impl Draft {
    /// `tables` gives each table's name and columns.
    pub fn new(
        values: &'static [&'static str],
        tables: &[(&'static str, &'static [&'static str])],
    ) -> Draft {
        let tables = tables
            .iter()
            .map(|(name, columns)| Table { name, columns, rows: Vec::new() })
            .collect();
        Draft {
            layout: Layout { values: unset(values), tables, ..Layout::default() },
            cells: Vec::new(),
            sums: Vec::new(),
            census: Vec::new(),
            withheld: Vec::new(),
            unshown: BTreeSet::new(),
        }
    }

    pub fn named(mut self, name: &str, title: &str, description: Option<&str>) -> Draft {
        (self.layout.name, self.layout.title) = (name.to_owned(), title.to_owned());
        self.layout.description = description.map(str::to_owned);
        self
    }

    fn add(&mut self, cell: Cell) -> CellId {
        self.cells.push(cell);
        CellId(self.cells.len() - 1)
    }

    /// Also for counts that are shown nowhere but follow from others, such as those without a condition.
    pub fn count(&mut self, count: Count) -> CountId {
        CountId(self.add(Cell::Count(count, Keep::Ordinary)).0)
    }

    pub fn keep(&mut self, count: CountId, keep: Keep) -> CountId {
        if let Cell::Count(_, own) = &mut self.cells[count.0] {
            *own = keep.max(*own);
        }
        count
    }

    pub fn count_kept(&mut self, count: Count, keep: Keep) -> CountId {
        let id = self.count(count);
        self.keep(id, keep)
    }

    pub(super) fn counted(&self, count: CountId) -> (Count, Keep) {
        let Cell::Count(count, keep) = self.cells[count.0] else {
            unreachable!("a count id names a count")
        };
        (count, keep)
    }

    pub fn rows(&self, count: CountId) -> u64 {
        self.counted(count).0.rows
    }

    /// Promises that a count is shown nowhere, though it may follow from those that are.
    pub fn leave_unshown(&mut self, count: CountId) {
        self.unshown.extend((self.rows(count) > 0).then_some(count));
    }

    /// Records that a count follows from what another analysis has published.
    pub fn tell(&mut self, count: CountId) -> CountId {
        self.unshown.remove(&count);
        self.keep(count, Keep::Told)
    }

    /// Masks a count that would tell a masked one in a way that no sum records.
    pub fn withhold(&mut self, count: CountId) {
        self.withheld.extend((self.rows(count) > 0).then_some(count));
    }

    /// Records that a count is that of all people in the data.
    pub fn census(&mut self, count: CountId) {
        self.census.push(count);
    }

    /// Records that the parts add up to the total.
    pub fn sum(&mut self, total: CountId, parts: impl IntoIterator<Item = CountId>) {
        let parts: Vec<CountId> = parts.into_iter().collect();
        debug_assert_eq!(
            self.counted(total).0.rows,
            parts.iter().map(|part| self.counted(*part).0.rows).sum::<u64>()
        );
        self.sums.push((total, parts));
    }

    /// Counts that add up to `total`.
    pub fn partition(
        &mut self,
        total: CountId,
        parts: impl IntoIterator<Item = Count>,
    ) -> Vec<CountId> {
        let parts: Vec<CountId> = parts.into_iter().map(|part| self.count(part)).collect();
        self.sum(total, parts.iter().copied());
        parts
    }

    /// A partition whose parts are totals of further counts, and so are the last to be masked.
    pub fn margins(
        &mut self,
        total: CountId,
        parts: impl IntoIterator<Item = Count>,
    ) -> Vec<CountId> {
        self.partition(total, parts).into_iter().map(|part| self.keep(part, Keep::Margin)).collect()
    }

    /// The cells of a two-way table with these margins, given row by row.
    pub fn cross(
        &mut self,
        rows: &[CountId],
        columns: &[CountId],
        cells: &[Count],
    ) -> Vec<Vec<CountId>> {
        let lines = rows.iter().zip(cells.chunks(columns.len().max(1)));
        let table: Vec<Vec<CountId>> =
            lines.map(|(row, line)| self.partition(*row, line.iter().copied())).collect();
        for (position, column) in columns.iter().enumerate() {
            self.sum(*column, table.iter().map(|line| line[position]));
        }
        table
    }

    pub fn percent(&mut self, part: CountId, whole: CountId) -> CellId {
        self.share(part, whole, Format::Percent, &Basis::default())
    }

    /// It is masked with either count, and with its basis.
    pub fn share(
        &mut self,
        part: CountId,
        whole: CountId,
        format: Format,
        basis: &Basis,
    ) -> CellId {
        let mut basis = basis.clone();
        basis.reveals.extend([part, whole]);
        self.add(Cell::Share { part, whole, format, basis })
    }

    pub fn truth(&mut self, truth: bool, basis: &Basis) -> CellId {
        self.add(Cell::Truth(truth, basis.clone()))
    }

    /// NaN is undefined, as `None` is.
    pub fn number(
        &mut self,
        value: impl Into<Option<f64>>,
        format: Format,
        basis: &Basis,
    ) -> CellId {
        self.add(Cell::Number(value.into(), format, basis.clone()))
    }

    /// A number of things that are not people or their rows, such as edges.
    pub fn size(&mut self, size: usize) -> CellId {
        self.number(size as f64, Format::Whole, &Basis::default())
    }

    pub fn size_of_people(&mut self, size: f64, basis: &Basis) -> CellId {
        self.add(Cell::People(size, basis.clone()))
    }

    pub fn undefined(&mut self) -> CellId {
        self.add(Cell::Quoted(Shown::Undefined, Vec::new()))
    }

    /// For a count that would tell others, which no sum in the draft relates it to.
    pub fn shielded(&mut self, count: CountId, basis: Basis) -> CellId {
        self.add(Cell::Shielded(count, basis))
    }

    /// A count is masked if it differs by a small number from one of those `beside` it.
    pub fn quote(
        &mut self,
        source: &Published,
        cell: Option<CellId>,
        beside: Vec<CellId>,
    ) -> CellId {
        self.add(Cell::Quoted(source.cell(cell).clone(), beside))
    }

    /// The cells `p` and `log10_p`.
    pub fn p_value(&mut self, ln_p: Option<f64>, basis: &Basis) -> [CellId; 2] {
        let log10_p = ln_p.map(|ln_p| ln_p / std::f64::consts::LN_10);
        [
            self.number(ln_p.map(libm::exp), Format::PValue, basis),
            self.number(log10_p, Format::Decimals(1), basis),
        ]
    }

    pub fn text(&mut self, text: impl Into<String>, basis: &Basis) -> CellId {
        self.add(Cell::Text(text.into(), basis.clone()))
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
        let found = self.layout.tables.iter_mut().find(|own| own.name == table);
        let table = found.unwrap_or_else(|| panic!("the signature does not declare `{table}`"));
        let mut fields = unset(table.columns);
        cells.into_iter().for_each(|(column, cell)| set(&mut fields, column, cell));
        table.rows.push((key.into(), fields));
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

    pub fn warn(&mut self, text: String) {
        self.layout.warnings.push(text);
    }

    pub fn show(&mut self, exhibit: impl Into<Exhibit>) {
        self.layout.exhibits.push(exhibit.into());
    }
}

//! Some rows of one file, which every format gives and every reader takes, a column at a time.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::LazyLock;

use super::cells::{ColumnCells, NULL, each};
use super::columns::Columns;
use super::distinct::{CellNumbers, Distinct};
use super::file::InputFile;
use super::header::{Binding, SlotOrigin};
use super::partners::Partners;
use super::place::RowPlace;
use crate::base::numbers::positions_where;
use crate::data::cell::{
    CellDate, Conventions, Fault, Id, Markers, Notation, RawCell, Read, Remarks, bare_day,
    is_usual_day,
};
use crate::data::mapping::{Slot, SourceFormat};

/// Enough for most batches, which so need no list of their own.
static FIRST_ROWS: LazyLock<Vec<u32>> = LazyLock::new(|| (0..1 << 13).collect());

/// What the batches of one file have in common.
pub(super) struct OpenFile<'a> {
    pub file: &'a InputFile,
    /// Among the table's files.
    pub position: usize,
    pub format: &'a SourceFormat,
    pub markers: &'a Markers,
    /// For each slot, once the table has been surveyed.
    pub conventions: Option<&'a [Conventions]>,
    pub binding: Binding,
    pub partners: Option<&'a Partners>,
}

/// Rows are counted from 0, and every list of them rises. A cell that cannot be read gives its
/// type's default, and leaves a fault for [`Batch::bad_rows`].
pub(in crate::data) struct Batch<'a> {
    pub(super) file: &'a OpenFile<'a>,
    pub(super) columns: &'a dyn Columns,
    /// The thread's distinct cells of each slot, from all its batches.
    pub(super) distinct: &'a RefCell<Vec<Distinct>>,
    all_rows: Cow<'static, [u32]>,
    /// For each row that has been looked up, its partner in the join.
    partners: RefCell<Vec<Option<u32>>>,
    pub(super) faults: RefCell<Vec<(u32, Fault)>>,
    /// Empty until a row has any.
    remarks: RefCell<Vec<Remarks>>,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        file: &'a OpenFile<'a>,
        columns: &'a dyn Columns,
        distinct: &'a RefCell<Vec<Distinct>>,
    ) -> Self {
        Batch {
            file,
            columns,
            distinct,
            all_rows: (FIRST_ROWS.get(..columns.rows()))
                .map_or_else(|| (0..columns.rows() as u32).collect(), Cow::Borrowed),
            partners: RefCell::default(),
            faults: columns.broken_rows().into(),
            remarks: RefCell::default(),
        }
    }

    pub fn all_rows(&self) -> &[u32] {
        &self.all_rows
    }

    /// Those that the mapping names, and then those that match its patterns.
    pub fn slots(&self) -> usize {
        self.file.binding.origins.len()
    }

    pub fn format(&self) -> &'a SourceFormat {
        self.file.format
    }

    pub fn place(&self, row: u32) -> RowPlace {
        RowPlace::new(self.file.position, self.line(row))
    }

    pub fn file_name(&self) -> &str {
        &self.file.file.name
    }

    pub fn line(&self, row: u32) -> u64 {
        self.columns.line(row)
    }

    pub fn is_absent(&self, slot: Slot) -> bool {
        matches!(self.file.binding.origins[slot], SlotOrigin::Absent)
    }

    pub fn is_joined(&self, slot: Slot) -> bool {
        matches!(self.file.binding.origins[slot], SlotOrigin::Join(_))
    }

    /// False only if the slot is known to have none of these sorted numbers.
    pub fn may_hold(&self, slot: Slot, numbers: &[i64]) -> bool {
        let SlotOrigin::Column(column) = self.file.binding.origins[slot] else { return true };
        self.columns.may_hold(column, numbers)
    }

    pub fn notation(&self, slot: Slot) -> Notation<'a> {
        let file = self.file;
        let conventions = file.conventions.map(|all| all.get(slot).copied().unwrap_or_default());
        let (format, markers, may_group_with_points) = match file.partners {
            Some(other) if self.is_joined(slot) => {
                (&other.format, &other.markers, other.may_group_with_points)
            }
            _ => (file.format, file.markers, file.binding.may_group_with_points),
        };
        Notation { slot, format, markers, conventions, may_group_with_points }
    }

    pub(super) fn cells<'r>(&self, slot: Slot, rows: &'r [u32]) -> ColumnCells<'a, 'r>
    where
        'a: 'r,
    {
        match (&self.file.binding.origins[slot], self.file.partners) {
            _ if rows.is_empty() => ColumnCells::Same(RawCell::Missing, 0),
            (SlotOrigin::Column(column), _) => self.columns.cells(*column, rows),
            (SlotOrigin::Folder(text), _) => {
                ColumnCells::Same(RawCell::Text(text.as_bytes()), rows.len())
            }
            (SlotOrigin::Join(column), Some(partners)) => {
                ColumnCells::of_values(&partners.columns[*column], self.partners_of(rows, partners))
            }
            _ => ColumnCells::Same(RawCell::Missing, rows.len()),
        }
    }

    /// What `read` makes of the cell of each of these rows.
    pub fn read<T: Default>(
        &self,
        slot: Slot,
        rows: &[u32],
        mut read: impl FnMut(&Notation, RawCell<'a>) -> Read<T>,
    ) -> Vec<T> {
        let notation = &self.notation(slot);
        let cells = self.cells(slot, rows);
        let rows = rows.iter().enumerate();
        rows.map(|(at, row)| self.value_or_fault(*row, read(notation, cells.get(at)))).collect()
    }

    /// As [`Batch::read`], with a quick way for the cells in their usual form, which `plain` gives a
    /// value for. Its loop calls nothing, so the look-ups of many rows wait for memory together.
    #[inline(always)]
    pub fn read_plainly<T: Default>(
        &self,
        slot: Slot,
        rows: &[u32],
        plain: impl Fn(&Notation, RawCell<'a>) -> Option<T>,
        read: impl Fn(&Notation, RawCell<'a>) -> Read<T>,
    ) -> Vec<T> {
        let notation = self.notation(slot);
        let cells = self.cells(slot, rows);
        let mut others = Vec::new();
        let mut values = cells.map(
            #[inline(always)]
            |at, cell| match plain(&notation, cell) {
                Some(value) => value,
                None => {
                    others.push(at);
                    T::default()
                }
            },
        );
        for at in others {
            values[at] = self.value_or_fault(rows[at], read(&notation, cells.get(at)));
        }
        values
    }

    /// As [`Batch::read_plainly`], where `find` gives the value of a plain id. The ids are all read
    /// first, since they and their values may each be far apart in memory.
    #[inline(always)]
    pub fn read_by_id<T>(
        &self,
        slot: Slot,
        rows: &[u32],
        find: impl Fn(i64) -> Option<T>,
        read: impl Fn(&Notation, RawCell<'a>) -> Read<Option<T>>,
    ) -> Vec<Option<T>> {
        let notation = self.notation(slot);
        let cells = self.cells(slot, rows);
        let ids = cells.map(
            #[inline(always)]
            |_, cell| notation.plain_id(cell),
        );
        let mut values = Vec::from_iter(ids.iter().map(|id| find((*id)?)));
        for at in positions_where(&values, Option::is_none).into_iter().map(|at| at as usize) {
            values[at] = self.value_or_fault(rows[at], read(&notation, cells.get(at)));
        }
        values
    }

    /// For a column that mostly has bare days, and [`Notation::has_bare_days`]. `read` gets the other cells.
    pub fn days(
        &self,
        slot: Slot,
        rows: &[u32],
        read: impl Fn(&Notation, RawCell<'a>) -> Read<Option<CellDate>>,
    ) -> Vec<Option<CellDate>> {
        let notation = self.notation(slot);
        let cells = self.cells(slot, rows);
        let days = cells.map(
            #[inline(always)]
            |_, cell| bare_day(cell),
        );
        let mut dates = Vec::from_iter(days.iter().map(|day| day.map(CellDate::from)));
        let others = positions_where(&days, |day| !is_usual_day(*day));
        for at in others.into_iter().map(|at| at as usize) {
            dates[at] = self.value_or_fault(rows[at], read(&notation, cells.get(at)));
        }
        dates
    }

    /// The rows whose cell does not pass the test, of which there should be few.
    #[inline(always)]
    pub fn rows_unless(&self, slot: Slot, passes: impl Fn(RawCell) -> bool) -> Vec<u32> {
        let mut rows = Vec::new();
        self.cells(slot, &self.all_rows).map(
            #[inline(always)]
            |at, cell| {
                if !passes(cell) {
                    rows.push(at as u32);
                }
            },
        );
        rows
    }

    pub fn value_or_fault<T: Default>(&self, row: u32, value: Read<T>) -> T {
        value.map_err(|fault| self.fault(row, fault)).unwrap_or_default()
    }

    pub fn ids(&self, slot: Slot, rows: &[u32]) -> Vec<Option<Id<'a>>> {
        self.read_plainly(
            slot,
            rows,
            #[inline(always)]
            |notation, cell| Some(Some(Id::Whole(notation.plain_id(cell)?))),
            |notation, cell| notation.id(cell),
        )
    }

    /// NaN stands for a cell that is missing or has a fault.
    pub fn numbers(&self, slot: Slot, rows: &[u32]) -> Vec<f64> {
        let notation = self.notation(slot);
        let cells = self.cells(slot, rows);
        // Until the last step, infinity stands for a cell that is not in its usual form.
        let mut numbers = match &cells {
            ColumnCells::Text(column, rows) => notation.short_numbers(each(
                rows,
                #[inline(always)]
                |_, row| column.word(row as usize).unwrap_or(u64::MAX),
            )),
            cells => cells.map(
                #[inline(always)]
                |_, cell| {
                    notation
                        .plain_number(cell)
                        .map_or(f64::INFINITY, |number| number.unwrap_or(f64::NAN))
                },
            ),
        };
        for at in positions_where(&numbers, |number| *number == f64::INFINITY) {
            let number = notation.number(cells.get(at as usize));
            numbers[at as usize] =
                self.value_or_fault(rows[at as usize], number).unwrap_or(f64::NAN);
        }
        numbers
    }

    /// What stands for each row's person in a tally. Rows without a readable id could all be one person's.
    pub fn person_keys(&self, slot: Slot, rows: &[u32]) -> Vec<u64> {
        let notation = self.notation(slot);
        let cells = self.cells(slot, rows);
        let ids = (0..rows.len()).map(|at| notation.id(cells.get(at)).ok().flatten());
        ids.map(|id| id.map_or(0, |id| id.key())).collect()
    }

    /// The number of the cell of each of these rows, among `distinct`.
    pub fn numbers_among<'r>(
        &self,
        distinct: &mut Distinct,
        slot: Slot,
        rows: &'r [u32],
    ) -> CellNumbers<'r>
    where
        'a: 'r,
    {
        distinct.numbers(slot, self.cells(slot, rows))
    }

    /// The first of these rows' cells that is not empty, if it is among the first few.
    pub fn example(&self, slot: Slot, rows: &[u32]) -> Option<RawCell<'a>> {
        let rows = &rows[..rows.len().min(16)];
        let cells = self.cells(slot, rows);
        let mut cells = (0..rows.len()).map(|at| cells.get(at));
        cells.find(|cell| !matches!(cell, RawCell::Missing | RawCell::Text([])))
    }

    /// For each row, false only if its cell is that of the row before.
    pub fn changes(&self, slot: Slot) -> Vec<bool> {
        let mut last = None;
        match self.cells(slot, &self.all_rows) {
            ColumnCells::Entries { entries, others, .. } if others.count() == 0 => {
                let mut changes = vec![true; entries.len()];
                for (change, [before, entry]) in
                    changes.iter_mut().skip(1).zip(entries.array_windows())
                {
                    *change = entry != before;
                }
                changes
            }
            cells => cells.map(
                #[inline(always)]
                |_, cell| last.replace(cell) != Some(cell),
            ),
        }
    }

    /// For a small table, or a few rows of a large one.
    pub fn row(&self, row: u32) -> BatchRow<'_, 'a> {
        BatchRow { batch: self, row }
    }

    /// The key of each row in these columns, or `None` where a part of it is missing.
    pub(super) fn keys(&self, slots: &[Slot], rows: &[u32]) -> Vec<Option<Id<'a>>> {
        let mut keys = self.ids(slots[0], rows);
        for slot in &slots[1..] {
            for (key, part) in keys.iter_mut().zip(self.ids(*slot, rows)) {
                let joined = key.take().zip(part).map(|(key, part)| format!("{key}\0{part}"));
                *key = joined.map(|text| Id::Text(text.into()));
            }
        }
        keys
    }

    pub(super) fn partners_of(&self, rows: &[u32], partners: &Partners) -> Vec<u32> {
        let mut known = self.partners.borrow_mut();
        known.resize(self.all_rows.len(), None);
        let new = Vec::from_iter(rows.iter().copied().filter(|row| known[*row as usize].is_none()));
        for (row, key) in new.iter().zip(self.keys(&partners.on, &new)) {
            known[*row as usize] =
                Some(key.and_then(|key| partners.index.find(&key)).unwrap_or(NULL));
        }
        rows.iter().map(|row| known[*row as usize].unwrap_or(NULL)).collect()
    }

    /// Those of these rows for which the table's join finds no partner.
    pub fn unjoined(&self, rows: &[u32]) -> Vec<u32> {
        let Some(partners) = self.file.partners else { return Vec::new() };
        let found = rows.iter().zip(self.partners_of(rows, partners));
        found.filter(|(_, partner)| *partner == NULL).map(|(row, _)| *row).collect()
    }

    pub fn remark(&self, row: u32, set: impl FnOnce(&mut Remarks)) {
        let mut remarks = self.remarks.borrow_mut();
        remarks.resize(self.all_rows.len(), Remarks::default());
        set(&mut remarks[row as usize]);
    }

    /// For each row, or empty if none has any.
    pub fn take_remarks(&self) -> Vec<Remarks> {
        self.remarks.take()
    }

    #[cold]
    pub fn fault(&self, row: u32, fault: Fault) {
        self.faults.borrow_mut().push((row, fault));
    }
}

#[derive(Clone, Copy)]
pub(in crate::data) struct BatchRow<'b, 'a> {
    batch: &'b Batch<'a>,
    row: u32,
}

impl<'a> BatchRow<'_, 'a> {
    pub fn cell(self, slot: Slot) -> RawCell<'a> {
        self.batch.cells(slot, &[self.row]).get(0)
    }

    pub fn notation(self, slot: Slot) -> Notation<'a> {
        self.batch.notation(slot)
    }

    pub fn text(self, slot: Slot) -> Read<Option<Cow<'a, str>>> {
        self.notation(slot).text(self.cell(slot))
    }

    pub fn line(self, slot: Slot) -> Read<Option<Cow<'a, str>>> {
        self.notation(slot).line(self.cell(slot))
    }
}

//! Visits the rows of a table in parallel, whatever its files' format, with its join applied.

mod changes;
mod described;
mod file;
mod grid;
mod header;
mod join;
mod kind;
mod location;
mod marks;
mod parquet;
mod records;
mod sample;
mod text;
mod typed;

use std::collections::BTreeSet;
use std::sync::Mutex;

pub use described::{CellKind, Described, describe, is_other_than_parquet};
pub(super) use kind::data_stem;
pub(super) use location::member_names;
pub use location::{Generator, Location};
use rayon::prelude::*;
pub(super) use sample::Sample;

use super::cell::{Cell, Fault, FaultKind, Habits, Read, Row};
use super::mapping::Source;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::{Progress, Unwatched};
use file::DataFile;
pub(super) use grid::{Cells, Grid};
use header::Binding;
use join::Joined;
use kind::Kind;
pub(super) use parquet::Group;

/// For a buffer that a thread writes on every row. A small one would share a cache line with
/// whatever was allocated beside it, and slow every thread that reads that.
pub(super) fn unshared<T>() -> Vec<T> {
    Vec::with_capacity(256)
}

/// Takes in rows. Each thread has its own, and which rows it gets is not fixed.
pub(super) trait Worker: Send + Sized {
    /// Must change nothing if it fails.
    fn row(&mut self, row: &Row) -> Read<()>;

    /// A row that `on_bad_row = "skip"` passes over. It has no cells if it could not be split.
    fn skip(&mut self, _row: &Row) {}

    /// A Parquet row group, for workers that can save work by taking it a column at a time.
    fn group(&mut self, group: &mut Group) -> Result<(), Stop> {
        group.deliver_all(self)
    }

    /// The same for a regular block of text.
    fn grid(&mut self, grid: &Grid) -> Result<(), Stop> {
        grid.deliver_all(self)
    }
}

pub(super) struct Table<'a> {
    source: &'a Source,
    files: Vec<DataFile>,
    location: &'a Location,
}

/// Why a pass over a table ended early.
pub(super) enum Stop {
    NeedsSurvey,
    Failed(Diagnostic),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Stop {
        Stop::Failed(error)
    }
}

impl<'a> Table<'a> {
    pub fn open(source: &'a Source, location: &'a Location) -> Result<Self, Diagnostic> {
        Ok(Table { source, files: location.files(source)?, location })
    }

    /// The name of the file at this position of [`Row::place`].
    pub fn file_name(&self, position: usize) -> &str {
        &self.files[position].name
    }

    /// Hands each row to one of the workers, and gives them back.
    pub fn scan<W: Worker>(
        &self,
        progress: &dyn Progress,
        new: impl Fn() -> W,
    ) -> Result<Vec<W>, Diagnostic> {
        let mut habits: Option<Vec<Habits>> = None;
        loop {
            let progress = if habits.is_some() { &Unwatched } else { progress };
            match self.pass(habits.as_deref(), progress, &new) {
                Ok(workers) => return Ok(workers),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::NeedsSurvey) => habits = Some(self.survey()?),
            }
        }
    }

    /// Reads every row, needed or not, for what it shows about day order and decimal marks.
    fn survey(&self) -> Result<Vec<Habits>, Diagnostic> {
        struct Survey(Vec<Habits>);
        impl Worker for Survey {
            fn row(&mut self, row: &Row) -> Read<()> {
                self.0.iter_mut().zip(row.cells).for_each(|(habits, cell)| habits.observe(*cell));
                Ok(())
            }
        }
        let mut habits = vec![Habits::default(); self.source.columns.len()];
        for Survey(found) in self.scan(&Unwatched, || Survey(habits.clone()))? {
            habits.iter_mut().zip(found).for_each(|(habits, found)| habits.merge(found));
        }
        Ok(habits)
    }

    fn pass<W: Worker>(
        &self,
        habits: Option<&[Habits]>,
        progress: &dyn Progress,
        new: &impl Fn() -> W,
    ) -> Result<Vec<W>, Stop> {
        let mut workers: Vec<W> = (0..rayon::current_num_threads()).map(|_| new()).collect();
        let mut joined: Option<Joined> = None;
        for (position, file) in self.files.iter().enumerate() {
            let reader = Reader::open(file, self.source, progress)?;
            let binding = reader.binding().clone();
            if joined.as_ref().is_none_or(|joined| joined.slots != binding.lacking) {
                joined = Joined::read(self.source, &binding.lacking, self.location)?;
            }
            let sink = Sink {
                source: self.source,
                file,
                position,
                binding: &binding,
                joined: joined.as_ref(),
                habits,
            };
            match reader {
                Reader::Parquet(reader) => reader.read(&sink, &mut workers, progress)?,
                Reader::Text(reader) => reader.read(&sink, &mut workers)?,
                Reader::Typed(reader) => reader.read(&sink, &mut workers[0], progress)?,
            }
        }
        Ok(workers)
    }
}

enum Reader<'a> {
    Text(text::Reader<'a>),
    Parquet(parquet::Reader),
    Typed(typed::Reader),
}

impl<'a> Reader<'a> {
    fn open(
        file: &'a DataFile,
        source: &Source,
        progress: &'a dyn Progress,
    ) -> Result<Self, Diagnostic> {
        Ok(match file.kind() {
            Kind::Text => Reader::Text(text::Reader::open(file, source, progress)?),
            Kind::Parquet => Reader::Parquet(parquet::Reader::open(file, source)?),
            _ => Reader::Typed(typed::Reader::open(file, source)?),
        })
    }

    fn binding(&self) -> &Binding {
        match self {
            Reader::Text(reader) => &reader.binding,
            Reader::Parquet(reader) => &reader.binding,
            Reader::Typed(reader) => &reader.binding,
        }
    }
}

/// Where a reader sends the cells of each row of one file.
struct Sink<'a> {
    source: &'a Source,
    file: &'a DataFile,
    position: usize,
    binding: &'a Binding,
    joined: Option<&'a Joined>,
    habits: Option<&'a [Habits]>,
}

impl<'a> Sink<'a> {
    fn row(&self, cells: &'a [Cell<'a>], line: u64) -> Row<'a> {
        Row {
            cells,
            format: &self.source.format,
            habits: self.habits,
            may_group_with_points: self.binding.may_group_with_points,
            is_unjoined: false,
            remarks: Default::default(),
            place: (self.position, line),
        }
    }

    #[inline]
    fn deliver(
        &self,
        cells: &mut [Cell<'a>],
        line: u64,
        worker: &mut impl Worker,
    ) -> Result<(), Stop> {
        let mut is_unjoined = false;
        if let Some(joined) = self.joined {
            match joined.find(&self.row(cells, line)) {
                Ok(partner) => is_unjoined = !joined.fill(partner, cells),
                Err(fault) => return self.refuse(&self.row(cells, line), &fault, worker),
            }
        }
        let row = Row { is_unjoined, ..self.row(cells, line) };
        worker.row(&row).or_else(|fault| self.refuse(&row, &fault, worker))
    }

    #[cold]
    fn refuse(&self, row: &Row, fault: &Fault, worker: &mut impl Worker) -> Result<(), Stop> {
        match fault.kind {
            FaultKind::NeedsSurvey => return Err(Stop::NeedsSurvey),
            FaultKind::BadRow if self.source.format.skips_bad_rows => {
                worker.skip(row);
                return Ok(());
            }
            _ => {}
        }
        let mut place = (&self.file.name, row.place.1);
        let mut error = Diagnostic::error(fault.problem);
        if let Some(slot) = fault.slot {
            let column = &self.binding.names[slot];
            error = Diagnostic::error(format!("in the column `{column}`, {}", fault.problem));
            let shape = row.shape(slot);
            if !shape.trim().is_empty() {
                error = error.note(format!("the cell has the shape `{shape}`"));
            }
            place = self.joined.and_then(|joined| joined.place(row, slot)).unwrap_or(place);
        }
        error = error.in_file(place.0, Some(place.1)).help(fault.help);
        if fault.kind == FaultKind::BadRow && !self.source.format.is_fixed {
            error = error.help(
                "to leave such rows out and count them in the report, set `on_bad_row = \"skip\"`",
            );
        }
        Err(error.into())
    }
}

/// Lets the workers draw parts of a file in order until none is left or one fails.
///
/// All parts before a failing one are finished, so the error is the file's first whatever the
/// number of threads.
fn share_out<W: Worker, Part>(
    workers: &mut [W],
    next: impl FnMut(Option<Part>) -> Result<Option<Part>, Stop> + Send,
    work: impl Fn(&Part, &mut W) -> Result<(), Stop> + Sync,
) -> Result<(), Stop> {
    let queue = Mutex::new(Some((next, 0_usize)));
    let lock = || queue.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let drain = |worker: &mut W| {
        let mut finished = None;
        loop {
            let (drawn, turn) = {
                let mut guard = lock();
                let (next, turns) = guard.as_mut()?;
                *turns += 1;
                (next(finished.take()).transpose()?, *turns)
            };
            match drawn.and_then(|part| work(&part, worker).map(|()| part)) {
                Ok(part) => finished = Some(part),
                Err(stop) => {
                    *lock() = None;
                    return Some((turn, stop));
                }
            }
        }
    };
    let first = workers.par_iter_mut().filter_map(drain).min_by_key(|(turn, _)| *turn);
    first.map_or(Ok(()), |(_, stop)| Err(stop))
}

/// The distinct values that `read` finds in a table, and the number of its rows.
pub(super) fn collect<T: Ord + Send>(
    source: &Source,
    location: &Location,
    read: impl Fn(&Row) -> Read<Option<T>> + Sync,
) -> Result<(BTreeSet<T>, u64), Diagnostic> {
    struct Collector<'a, T, F>(&'a F, BTreeSet<T>, u64);
    impl<T: Ord + Send, F: Fn(&Row) -> Read<Option<T>> + Sync> Worker for Collector<'_, T, F> {
        fn row(&mut self, row: &Row) -> Read<()> {
            self.1.extend(self.0(row)?);
            self.2 += 1;
            Ok(())
        }
    }
    // Code lists, and a warehouse's labels, are read apart from the data and need their own check.
    let all = location.unless_changed([source], || {
        Table::open(source, location)?.scan(&Unwatched, || Collector(&read, BTreeSet::new(), 0))
    })?;
    let rows = all.iter().map(|collector| collector.2).sum();
    Ok((all.into_iter().flat_map(|collector| collector.1).collect(), rows))
}

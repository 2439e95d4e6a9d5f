//! One thread's reading of `[people]`.

use super::rows::{LifeDate, PeopleRows};
use crate::base::random::mix;
use crate::data::accounting::BatchAccount;
use crate::data::cell::{Fault, Id, Remarks};
use crate::data::fields::{DateReader, DateRole, FieldReader, PeriodReader, filled_dates};
use crate::data::ledger::{Account, RowOutcome};
use crate::data::mapping::{PeopleMap, Slot};
use crate::data::table::{Batch, Stop, Worker, except, positions, rows_where};

pub(super) struct PeopleReader<'a> {
    map: &'a PeopleMap,
    birth: Option<DateReader<'a>>,
    death: Option<DateReader<'a>>,
    version_date: Option<DateReader<'a>>,
    period: Option<PeriodReader<'a>>,
    pub fields: Vec<FieldReader<'a>>,
    pub rows: PeopleRows,
    pub account: Account,
    /// How many more batches to make room for, once the first has shown their size.
    expected_batches: usize,
}

impl<'a> PeopleReader<'a> {
    pub fn new(map: &'a PeopleMap, account: Account, expected_batches: usize) -> Self {
        let version_date = map.versions.as_ref().map(|versions| &versions.date);
        PeopleReader {
            map,
            birth: map.birth.as_ref().map(|date| DateReader::new(date, DateRole::Birth)),
            death: map.death.as_ref().map(|date| DateReader::new(date, DateRole::Other)),
            version_date: version_date.map(|date| DateReader::new(date, DateRole::Other)),
            period: map.observed.as_ref().map(PeriodReader::new),
            fields: map.fields.values().map(|(field, _)| FieldReader::new(field)).collect(),
            rows: PeopleRows {
                links: map.links.keys().map(|_| Default::default()).collect(),
                ..PeopleRows::default()
            },
            account,
            expected_batches,
        }
    }

    /// The names of the dates of which a partial one has been filled in.
    pub fn filled_dates(&self) -> impl Iterator<Item = String> {
        let death = self
            .death
            .as_ref()
            .filter(|death| death.has_filled_partial)
            .map(|_| "death".to_owned());
        filled_dates(&self.map.fields, &self.fields).into_iter().chain(death)
    }

    /// Columns that grew by doubling would leave as much memory behind as they hold.
    fn reserve_once(&mut self) {
        let batches = std::mem::take(&mut self.expected_batches);
        if batches > 0 {
            // The first thread's rows also take those of another.
            self.rows.reserve_times(2 * batches);
            self.fields.iter_mut().for_each(|field| field.kept.reserve_times(batches));
        }
    }

    /// A person's rows mostly stand together, so one that tells nothing is kept only as the first of those.
    fn informative_rows(&mut self, batch: &Batch, id: Slot) -> Vec<u32> {
        let all = batch.all_rows();
        let mut is_informative = batch.changes(id);
        for date in self.birth.iter_mut().chain(&mut self.death) {
            date.passing(batch, all)
                .into_iter()
                .for_each(|row| is_informative[row as usize] = true);
        }
        self.fields.iter().for_each(|field| field.mark_known(&mut is_informative));
        rows_where(all, &is_informative, |is_informative| *is_informative)
    }
}

impl Worker for PeopleReader<'_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let map = self.map;
        let all = batch.all_rows();
        self.fields.iter_mut().for_each(|field| field.read(batch, all));
        // The one row that stands for a person might be skipped, and any may have a bad cell.
        let is_lenient = batch.format().skips_bad_rows || batch.format().blanks_bad_cells;
        let rows = &match map.id.filter(|_| map.merges_rows && !is_lenient) {
            Some(id) => self.informative_rows(batch, id),
            None => all.to_vec(),
        };
        let ids = map.id.map(|slot| required_ids(batch, slot, rows));
        let births = self.birth.as_mut().map(|reader| reader.read(batch, rows));
        let deaths = self.death.as_mut().map(|reader| reader.read(batch, rows));
        let periods = self.period.as_mut().map(|reader| reader.read(batch, rows));
        let links = Vec::from_iter(map.links.values().map(|slot| batch.ids(*slot, rows)));
        let version_dates = self.version_date.as_mut().map(|reader| reader.read(batch, rows));
        let cases = map.versions.as_ref().map(|versions| batch.ids(versions.case, rows));
        for row in batch.unjoined(rows) {
            batch.remark(row, |remarks| remarks.is_unjoined = true);
        }
        let bad = &batch.bad_rows()?;

        let kept = except(rows, bad);
        let valid = &Vec::from_iter(positions(rows, &kept));
        let remarks = batch.take_remarks();
        let stored = &mut self.rows;
        if !remarks.is_empty() {
            stored.remarks.resize(stored.count(), Remarks::default());
            stored.remarks.extend(kept.iter().map(|row| remarks[*row as usize]));
        }
        stored.places.extend(&kept, |row| batch.place(row));
        picked(&ids, valid).for_each(|id| stored.ids.push(id.as_ref()));
        picked(&cases, valid).for_each(|id| stored.cases.push(id.as_ref()));
        stored.births.extend(picked(&births, valid).map(|date| date.map(LifeDate::from)));
        stored.deaths.extend(picked(&deaths, valid).map(|date| date.map(LifeDate::from)));
        stored.periods.extend(picked(&periods, valid));
        let version_days = picked(&version_dates, valid).map(|date| date.map(|date| date.day));
        stored.version_days.extend(version_days);
        for (column, ids) in stored.links.iter_mut().zip(links) {
            valid.iter().for_each(|at| column.push(ids[*at].as_ref()));
        }
        let in_batch = Vec::from_iter(kept.iter().map(|row| *row as usize));
        self.fields.iter_mut().for_each(|field| field.keep(&in_batch));
        self.reserve_once();
        match map.id {
            Some(slot) => {
                let mut account = BatchAccount::new(&mut self.account, batch, slot);
                account.add(RowOutcome::Skipped, bad);
                account.add_others(RowOutcome::NotNeeded, [&kept, bad]);
            }
            None => bad
                .iter()
                .for_each(|row| self.account.add(RowOutcome::Skipped, || mix(batch.line(*row)))),
        }
        Ok(())
    }
}

/// The values at these positions, if the mapping has the column.
#[inline]
fn picked<'a, T>(values: &'a Option<Vec<T>>, rows: &'a [usize]) -> impl Iterator<Item = &'a T> {
    let values = values.as_deref().unwrap_or_default();
    rows[..rows.len().min(values.len())].iter().map(|at| &values[*at])
}

fn required_ids<'a>(batch: &Batch<'a>, slot: Slot, rows: &[u32]) -> Vec<Option<Id<'a>>> {
    let ids = batch.ids(slot, rows);
    for row in rows_where(rows, &ids, Option::is_none) {
        let help = "give the row an id, or remove it";
        batch.fault(row, Fault::bad(slot, "the person has no id", help));
    }
    ids
}

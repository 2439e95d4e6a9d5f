//! The rows of `[people]`, a column at a time.

use crate::base::day::Day;
use crate::data::cell::{CellDate, DatePrecision, Id, Remarks};
use crate::data::columns::reserve_times;
use crate::data::fields::Period;
use crate::data::id_index::IdColumn;
use crate::data::ledger::RowOutcome;
use crate::data::table::RowPlaces;

/// A column that the mapping lacks is empty.
#[derive(Default)]
pub(super) struct PeopleRows {
    pub places: RowPlaces,
    /// Only up to the last row that may have any.
    pub remarks: Vec<Remarks>,
    pub ids: IdColumn,
    pub births: Vec<Option<LifeDate>>,
    pub deaths: Vec<Option<LifeDate>>,
    pub periods: Vec<Option<Period>>,
    pub links: Vec<IdColumn>,
    pub cases: IdColumn,
    pub version_days: Vec<Option<Day>>,
}

/// A [`CellDate`] in half the memory, since the time of a birth or a death is not used.
#[derive(Clone, Copy)]
pub(super) struct LifeDate {
    pub day: Day,
    pub precision: DatePrecision,
}

impl From<CellDate> for LifeDate {
    fn from(CellDate { day, precision, .. }: CellDate) -> LifeDate {
        LifeDate { day, precision }
    }
}

impl From<LifeDate> for CellDate {
    fn from(LifeDate { day, precision }: LifeDate) -> CellDate {
        CellDate { day, precision, time: None }
    }
}

#[inline]
fn value_in<T: Copy>(column: &[Option<T>], row: u32) -> Option<T> {
    column.get(row as usize).copied().flatten()
}

impl PeopleRows {
    pub fn count(&self) -> usize {
        self.places.count()
    }

    /// See [`reserve_times`].
    pub fn reserve_times(&mut self, times: usize) {
        reserve_times(&mut self.births, times);
        reserve_times(&mut self.deaths, times);
        reserve_times(&mut self.periods, times);
        reserve_times(&mut self.version_days, times);
        let ids = [&mut self.ids, &mut self.cases].into_iter().chain(&mut self.links);
        ids.for_each(|ids| ids.reserve_times(times));
    }

    pub fn appended(mut self, other: PeopleRows) -> PeopleRows {
        if !other.remarks.is_empty() {
            self.remarks.resize(self.count(), Remarks::default());
            self.remarks.extend(other.remarks);
        }
        self.places.append(other.places);
        self.ids.append(other.ids);
        self.births.extend(other.births);
        self.deaths.extend(other.deaths);
        self.periods.extend(other.periods);
        self.links.iter_mut().zip(other.links).for_each(|(all, part)| all.append(part));
        self.cases.append(other.cases);
        self.version_days.extend(other.version_days);
        self
    }

    pub fn key(&self, row: u32) -> u64 {
        self.ids.get(row).map_or(0, |id| id.key())
    }

    #[inline]
    pub fn birth(&self, row: u32) -> Option<CellDate> {
        value_in(&self.births, row).map(CellDate::from)
    }

    #[inline]
    pub fn death(&self, row: u32) -> Option<CellDate> {
        value_in(&self.deaths, row).map(CellDate::from)
    }

    #[inline]
    pub fn period(&self, row: u32) -> Option<Period> {
        value_in(&self.periods, row)
    }

    #[inline]
    pub fn links_of(&self, row: u32) -> impl Iterator<Item = Option<Id<'_>>> {
        self.links.iter().map(move |ids| ids.get(row))
    }

    #[inline]
    pub fn life(&self, row: u32) -> (Option<Day>, Option<Day>) {
        match (self.birth(row), self.death(row)) {
            (Some(birth), Some(death)) => Some(birth.until(death)).unzip(),
            (birth, death) => (birth.map(|date| date.day), death.map(|date| date.day)),
        }
    }

    #[inline]
    pub fn remarks(&self, row: u32) -> Remarks {
        self.remarks.get(row as usize).copied().unwrap_or_default()
    }

    /// What else the ledger may say of a row that is used, each with whether it does.
    #[inline]
    pub fn outcomes(&self, row: u32) -> [(RowOutcome, bool); 4] {
        let precision = self.birth(row).map(|birth| birth.precision);
        let (birth, death) = self.life(row);
        [
            (RowOutcome::BornInYear, precision == Some(DatePrecision::Year)),
            (RowOutcome::BornInMonth, precision == Some(DatePrecision::Month)),
            (RowOutcome::DiedBeforeBirth, death.is_some() && death < birth),
            (RowOutcome::Undated, !self.periods.is_empty() && self.period(row).is_none()),
        ]
    }
}

//! The people, by their ids.

use foldhash::HashMap;

use crate::data::cell::{CellDate, Id, RawCell};
use crate::data::fields::Period;
use crate::data::id_index::IdIndex;
use crate::data::mapping::Slot;
use crate::data::store::People;
use crate::data::table::{Batch, quarter_in};

/// The people, and where each id stands among them.
#[derive(Default)]
pub(in crate::data) struct Roster {
    pub people: People,
    index: IdIndex,
    /// Under `paired_files`, the quarter that counts for each person who has rows in several.
    pub(super) standing_quarters: HashMap<u32, String>,
    /// Ids that `[people]` has, as versions that do not count.
    pub(super) superseded: IdIndex,
    /// The people whose birth is a bare year or month.
    pub(super) partial_births: Vec<(u32, CellDate)>,
}

impl Roster {
    /// People of whom nothing is known but their ids, which must be sorted.
    pub fn of_ids<'a>(ids: impl Iterator<Item = Id<'a>>) -> Roster {
        let mut roster = Roster::with_only_keys(ids);
        let count = roster.people.count();
        roster.people.birth = vec![None; count];
        roster.people.death = vec![None; count];
        roster.people.period_offsets = vec![0; count + 1];
        roster
    }

    /// As [`Roster::of_ids`], for a caller that fills in the days and periods.
    pub(super) fn with_only_keys<'a>(ids: impl Iterator<Item = Id<'a>>) -> Roster {
        let mut keys = Vec::with_capacity(ids.size_hint().0);
        let index = IdIndex::new(ids.inspect(|id| keys.push(id.key())).zip(0..));
        Roster { people: People { keys, ..People::default() }, index, ..Roster::default() }
    }

    pub fn find(&self, id: &Id) -> Option<u32> {
        self.index.find(id)
    }

    /// The position of the person of each of these rows. A row of another quarter than the
    /// person's standing one has none.
    pub fn owners(&self, batch: &Batch, slot: Slot, rows: &[u32]) -> Vec<Option<u32>> {
        let mut owners = batch.read_by_id(
            slot,
            rows,
            #[inline(always)]
            |number| self.index.find_number(number),
            |notation, cell| {
                let id = notation.id(cell)?;
                Ok(id.and_then(|id| self.find(&id).or_else(|| self.find_as_text(cell))))
            },
        );
        if !self.standing_quarters.is_empty()
            && let Some(quarter) = quarter_in(batch.file_name())
        {
            for owner in &mut owners {
                owner.take_if(|at| {
                    self.standing_quarters.get(at).is_some_and(|kept| *kept != quarter)
                });
            }
        }
        owners
    }

    /// `15e3` is text among the people's ids, though all of another table's may look like numbers.
    #[inline]
    fn find_as_text(&self, cell: RawCell) -> Option<u32> {
        let RawCell::Text(bytes) = cell else { return None };
        let text = str::from_utf8(bytes.contains(&b'e').then_some(bytes)?).ok()?;
        self.index.find(&Id::Text(text.trim().into()))
    }

    pub fn ids(&self) -> Vec<String> {
        self.index.ids(self.people.count())
    }

    /// Whether the id is that of a version that does not count.
    pub fn has_version(&self, id: &Id) -> bool {
        self.superseded.find(id).is_some()
    }
}

/// From periods in the order of their people, the `period_offsets` and `periods` of so many people.
/// Periods that overlap or touch become one.
pub(super) fn merged_periods(
    people: usize,
    sorted: impl Iterator<Item = (u32, Period)>,
) -> (Vec<u32>, Vec<Period>) {
    let mut offsets = Vec::with_capacity(people + 1);
    let mut periods = Vec::<Period>::with_capacity(sorted.size_hint().1.unwrap_or(0));
    for (person, period) in sorted {
        let is_same_person = offsets.len() > person as usize;
        match periods.last_mut() {
            Some(last) if is_same_person && period.start <= last.end.plus_days(1) => {
                last.end = last.end.max(period.end)
            }
            _ => {
                offsets.resize(person as usize + 1, periods.len() as u32);
                periods.push(period);
            }
        }
    }
    offsets.resize(people + 1, periods.len() as u32);
    periods.shrink_to_fit();
    (offsets, periods)
}

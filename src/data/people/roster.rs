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
        let mut keys = Vec::with_capacity(ids.size_hint().0);
        let index = IdIndex::new(ids.inspect(|id| keys.push(id.key())).zip(0..));
        let people = People {
            birth: vec![None; keys.len()],
            death: vec![None; keys.len()],
            period_offsets: vec![0; keys.len() + 1],
            keys,
            ..People::default()
        };
        Roster { people, index, ..Roster::default() }
    }

    pub fn find(&self, id: &Id) -> Option<u32> {
        self.index.find(id)
    }

    /// The position of the person of each of these rows. A row of another quarter than the
    /// person's standing one has none.
    pub fn owners(&self, batch: &Batch, slot: Slot, rows: &[u32]) -> Vec<Option<u32>> {
        let mut owners = batch.read_plainly(
            slot,
            rows,
            #[inline(always)]
            |notation, cell| Some(Some(self.index.find_number(notation.plain_id(cell)?)?)),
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

    /// Periods that overlap or touch become one.
    pub(super) fn set_periods(&mut self, mut periods: Vec<(u32, Period)>) {
        periods.sort();
        periods.dedup_by(|(person, next), (same, merged)| {
            let touches = person == same && next.start <= merged.end.plus_days(1);
            merged.end = if touches { merged.end.max(next.end) } else { merged.end };
            touches
        });
        let mut owners = periods.iter().map(|(owner, _)| *owner as usize).peekable();
        let offsets = (0..=self.people.count()).map(|person| {
            while owners.next_if(|owner| *owner < person).is_some() {}
            (periods.len() - owners.len()) as u32
        });
        self.people.period_offsets = offsets.collect();
        self.people.periods = periods.into_iter().map(|(_, period)| period).collect();
    }
}

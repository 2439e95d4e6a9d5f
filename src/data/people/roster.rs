//! The people, by their ids.

use foldhash::{HashMap, HashSet};

use crate::data::cell::{Dated, Id};
use crate::data::ledger::Outcome;
use crate::data::store::{People, Period};

/// A table with up to this many places for each numbered person is no larger than a hash map.
const MOST_PLACES_A_PERSON: u64 = 4;
const NOBODY: u32 = u32::MAX;

/// The people, and where each id stands among them.
#[derive(Default)]
pub(in crate::data) struct Roster {
    pub people: People,
    /// Where numbers lie close together, the position of each from `least_number` on.
    by_offset: Vec<u32>,
    least_number: i64,
    by_number: HashMap<i64, u32>,
    by_text: HashMap<String, u32>,
    /// Ids that `[people]` has, but only as versions that do not count.
    pub(super) superseded: HashSet<Id<'static>>,
    /// The people whose birth is a bare year or month.
    pub(super) partial_births: Vec<(u32, Dated)>,
}

impl Roster {
    /// People of whom nothing is known but their ids, which must be sorted.
    pub fn of_ids(numbers: &[i64], texts: Vec<String>) -> Roster {
        let count = numbers.len() + texts.len();
        let ids = numbers.iter().map(|number| Id::Whole(*number));
        let ids = ids.chain(texts.iter().map(|text| Id::Text(text.into())));
        let people = People {
            keys: ids.map(|id| id.key()).collect(),
            birth: vec![None; count],
            death: vec![None; count],
            period_offsets: vec![0; count + 1],
            ..People::default()
        };
        let by_text = texts.into_iter().zip(numbers.len() as u32..).collect();
        let mut roster = Roster { people, by_text, ..Roster::default() };
        match *numbers {
            [least, .., greatest]
                if greatest.abs_diff(least) < MOST_PLACES_A_PERSON * numbers.len() as u64 =>
            {
                roster.by_offset = vec![NOBODY; greatest.abs_diff(least) as usize + 1];
                roster.least_number = least;
                for (number, position) in numbers.iter().zip(0..) {
                    roster.by_offset[number.abs_diff(least) as usize] = position;
                }
            }
            _ => roster.by_number = numbers.iter().copied().zip(0..).collect(),
        }
        roster
    }

    #[inline]
    pub fn find(&self, id: &Id) -> Option<u32> {
        match id {
            Id::Whole(number) => self.find_number(*number),
            Id::Text(text) => self.by_text.get(&**text).copied(),
        }
    }

    #[inline(always)]
    pub fn find_number(&self, number: i64) -> Option<u32> {
        if self.by_offset.is_empty() {
            return self.by_number.get(&number).copied();
        }
        let offset = usize::try_from(number.checked_sub(self.least_number)?).ok()?;
        self.by_offset.get(offset).copied().filter(|position| *position != NOBODY)
    }

    pub fn ids(&self) -> Vec<String> {
        let mut ids = vec![String::new(); self.people.count()];
        let close =
            (self.least_number..).zip(&self.by_offset).filter(|(_, position)| **position != NOBODY);
        let numbers = close.chain(
            Vec::from_iter(&self.by_number)
                .into_iter()
                .map(|(number, position)| (*number, position)),
        );
        let texts = Vec::from_iter(&self.by_text)
            .into_iter()
            .map(|(text, position)| (text.clone(), position));
        numbers
            .map(|(number, position)| (number.to_string(), position))
            .chain(texts)
            .for_each(|(id, position)| ids[*position as usize] = id);
        ids
    }

    /// For an id that [`Roster::find`] does not know.
    pub fn why_absent(&self, id: Option<&Id>) -> Outcome {
        match id.is_some_and(|id| self.superseded.contains(&id.clone().into_owned())) {
            true => Outcome::Superseded,
            false => Outcome::OfUnknownPeople,
        }
    }

    /// Periods that overlap or touch become one.
    pub(super) fn set_periods(&mut self, mut periods: Vec<(u32, Period)>) {
        periods.sort_unstable();
        periods.dedup_by(|(person, next), (same, merged)| {
            let touches = person == same && next.start <= merged.end.plus_days(1);
            merged.end = if touches { merged.end.max(next.end) } else { merged.end };
            touches
        });
        let mut owners = periods.iter().map(|(owner, _)| *owner as usize).peekable();
        let offset = |person: usize| {
            while owners.next_if(|owner| *owner < person).is_some() {}
            (periods.len() - owners.len()) as u32
        };
        self.people.period_offsets = (0..=self.people.count()).map(offset).collect();
        self.people.periods = periods.into_iter().map(|(_, period)| period).collect();
    }
}

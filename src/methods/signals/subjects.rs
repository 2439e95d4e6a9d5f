//! The distinct items and outcomes of each person.

use rayon::prelude::*;

use super::pairs::Against;
use crate::frame::Items;
use crate::methods::shared::input::Input;

const ROWS_A_PART: usize = 1 << 14;

/// The sets that each person has, one after another.
#[derive(Default)]
pub(super) struct Sets {
    ends: Vec<usize>,
    members: Vec<u32>,
}

impl Sets {
    /// `latest` has, for each kind, the last person with it, counted from 1.
    fn push(&mut self, items: &Items, rows: &[usize], latest: &mut [u32]) {
        let person = self.ends.len() as u32 + 1;
        for row in rows {
            for (_, item) in items.of(*row) {
                if std::mem::replace(&mut latest[*item as usize], person) != person {
                    self.members.push(*item);
                }
            }
        }
        self.ends.push(self.members.len());
    }

    pub fn members(&self) -> &[u32] {
        &self.members
    }

    #[inline]
    pub fn of(&self, person: usize) -> &[u32] {
        &self.members
            [person.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[person]]
    }
}

/// Some of the people, in order.
#[derive(Default)]
pub(super) struct Subjects {
    pub items: Sets,
    pub outcomes: Sets,
    pub strata: Vec<u32>,
    pub people: Vec<u32>,
    /// People of whom it is unknown whether they are cases, or which stratum they are in.
    pub unknown: Vec<u32>,
}

/// A person with several entries counts once: as a case if any entry is one, and then with the
/// items of those entries only, in the stratum of the first. In risk sets each entry is a day of its
/// own, and counts.
pub(super) fn gather(
    input: &Input,
    items: &Items,
    against: Against,
    stratum_of: &[Option<u32>],
) -> Vec<Subjects> {
    let (frame, by_person) = (input.frame, !input.is_of_risk_sets());
    let is_same =
        |one: &usize, other: &usize| by_person && frame.person[*one] == frame.person[*other];
    let is_case =
        |row: usize| if let Against::Cases(truths) = against { truths[row] } else { None };
    let part = |rows: &[usize]| {
        let mut part = Subjects::default();
        let [mut of_items, mut of_outcomes] =
            [items.items.len(), against.kinds()].map(|kinds| vec![0; kinds]);
        let mut own = Vec::new();
        for rows in rows.chunk_by(is_same) {
            own.clear();
            own.extend(rows.iter().filter(|row| stratum_of[**row].is_some()));
            let status = own.iter().copied().filter_map(is_case).max();
            own.retain(|row| is_case(*row) == status);
            let Some(stratum) = own.first().and_then(|row| stratum_of[*row]) else {
                part.unknown.push(frame.person[rows[0]]);
                continue;
            };
            part.strata.push(stratum);
            part.people.push(frame.person[rows[0]]);
            part.items.push(items, &own, &mut of_items);
            match against {
                Against::Items(others) => part.outcomes.push(others, &own, &mut of_outcomes),
                Against::Cases(_) => {
                    part.outcomes.members.extend((status == Some(true)).then_some(0));
                    part.outcomes.ends.push(part.outcomes.members.len());
                }
            }
        }
        part.items.members.shrink_to_fit();
        part
    };
    let (order, mut parts) = (frame.rows_by_person(), Vec::new());
    let mut rest = order.as_slice();
    while !rest.is_empty() {
        let end = (ROWS_A_PART..rest.len()).find(|at| !is_same(&rest[at - 1], &rest[*at]));
        parts.extend(rest.split_off(..end.unwrap_or(rest.len())));
    }
    parts.into_par_iter().map(part).collect()
}

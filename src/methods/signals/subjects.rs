//! The distinct items and outcomes of each person.

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::frame::Items;
use crate::methods::shared::dependence::STRATA;
use crate::methods::shared::input::Input;

const MOST_STRATA: usize = 1000;
const ROWS_A_BATCH: usize = 1 << 14;

/// What the items are paired with.
#[derive(Clone, Copy)]
pub(super) enum Against<'a> {
    /// One outcome: being a case.
    Cases(&'a [Option<bool>]),
    Items(&'a Items),
}

impl Against<'_> {
    pub fn kinds(self) -> usize {
        if let Against::Items(others) = self { others.items.len() } else { 1 }
    }

    fn is_case(self, row: usize) -> Option<bool> {
        if let Against::Cases(truths) = self { truths[row] } else { None }
    }
}

/// The distinct items of one person after another.
#[derive(Default)]
pub(super) struct ItemLists {
    ends: Vec<usize>,
    members: Vec<u32>,
}

impl ItemLists {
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
pub(super) struct SubjectBatch {
    pub items: ItemLists,
    pub outcomes: ItemLists,
    pub strata: Vec<u32>,
    pub people: Vec<u32>,
    /// The first row of the frame that counts for each.
    pub rows: Vec<u32>,
    /// People of whom it is unknown whether they are cases, or which stratum they are in.
    pub unknown: Vec<u32>,
}

/// The stratum of each row of a frame.
pub(super) struct RowStrata {
    /// `None` for a row that lacks its stratum, or of which it is unknown whether it is a case.
    of_row: Vec<Option<u32>>,
    /// 0 without `strata:`.
    pub count: usize,
}

impl RowStrata {
    pub fn new(input: &Input) -> Result<RowStrata, Diagnostic> {
        let frame = input.frame;
        let mut of_row = vec![Some(0); frame.rows()];
        for variable in frame.variables("cases").chain(frame.variables(STRATA.name)) {
            variable.values.missing_rows().into_iter().for_each(|row| of_row[row as usize] = None);
        }
        if frame.variables(STRATA.name).next().is_none() {
            return Ok(RowStrata { of_row, count: 0 });
        }
        let complete = Vec::from_iter((0..frame.rows()).filter(|row| of_row[*row].is_some()));
        let identities = input.identities(STRATA.name, &complete).unwrap_or_default();
        let count = identities.iter().max().map_or(0, |last| *last as usize + 1);
        if count > MOST_STRATA {
            let help = "merge values with `bands`";
            return Err(input.past_limit(STRATA.name, "strata", MOST_STRATA, help));
        }
        complete.into_iter().zip(identities).for_each(|(row, stratum)| of_row[row] = Some(stratum));
        Ok(RowStrata { of_row, count })
    }
}

/// Those among whom pairs are counted.
#[derive(Clone, Copy)]
pub(super) struct ScreenedRows<'a> {
    /// Rows of the frame, with each person's together.
    pub rows: &'a [usize],
    pub strata: &'a RowStrata,
}

/// A person with several entries counts once: as a case if any entry is one, and then with the
/// items of those entries only, in the stratum of the first. In risk sets each entry is a separate
/// day, and counts.
pub(super) fn gather(
    input: &Input,
    items: &Items,
    against: Against,
    screened: ScreenedRows,
) -> Vec<SubjectBatch> {
    let stratum_of = &screened.strata.of_row;
    let frame = input.frame;
    let by_person = !input.is_of_risk_sets();
    let is_same =
        |one: &usize, other: &usize| by_person && frame.person[*one] == frame.person[*other];
    let mut rest = screened.rows;
    let mut batches = Vec::new();
    while !rest.is_empty() {
        let end = (ROWS_A_BATCH..rest.len()).find(|at| !is_same(&rest[at - 1], &rest[*at]));
        batches.extend(rest.split_off(..end.unwrap_or(rest.len())));
    }
    let batches = batches.into_par_iter().map(|rows| rows.chunk_by(is_same));
    batches.map(|subjects| batch(subjects, &frame.person, items, against, stratum_of)).collect()
}

/// `subjects` gives the rows of each.
fn batch<'a>(
    subjects: impl Iterator<Item = &'a [usize]>,
    person_of: &[u32],
    items: &Items,
    against: Against,
    stratum_of: &[Option<u32>],
) -> SubjectBatch {
    let mut batch = SubjectBatch::default();
    let [mut of_items, mut of_outcomes] =
        [items.items.len(), against.kinds()].map(|kinds| vec![0; kinds]);
    let mut used = Vec::new();
    for rows in subjects {
        used.clear();
        used.extend(rows.iter().filter(|row| stratum_of[**row].is_some()));
        let status = used.iter().filter_map(|row| against.is_case(*row)).max();
        used.retain(|row| against.is_case(*row) == status);
        let Some(stratum) = used.first().and_then(|row| stratum_of[*row]) else {
            batch.unknown.push(person_of[rows[0]]);
            continue;
        };
        batch.strata.push(stratum);
        batch.people.push(person_of[rows[0]]);
        batch.rows.push(used[0] as u32);
        batch.items.push(items, &used, &mut of_items);
        match against {
            Against::Items(others) => batch.outcomes.push(others, &used, &mut of_outcomes),
            Against::Cases(_) => {
                batch.outcomes.members.extend((status == Some(true)).then_some(0));
                batch.outcomes.ends.push(batch.outcomes.members.len());
            }
        }
    }
    batch.items.members.shrink_to_fit();
    batch
}

//! Enters the rows of a batch in the ledger.

use super::cell::Id;
use super::ledger::{Account, RowOutcome};
use super::mapping::Slot;
use super::table::{Batch, except, rows_where};

/// People are looked up only while a tally has too few.
pub(super) struct BatchAccount<'a, 'b> {
    account: &'a mut Account,
    batch: &'a Batch<'b>,
    person: Slot,
}

impl<'a, 'b> BatchAccount<'a, 'b> {
    pub fn new(account: &'a mut Account, batch: &'a Batch<'b>, person: Slot) -> Self {
        BatchAccount { account, batch, person }
    }

    pub fn add(&mut self, outcome: RowOutcome, rows: &[u32]) {
        if self.account.has_enough_people(outcome) {
            return self.account.add_rows(outcome, rows.len() as u64);
        }
        let keys = self.batch.person_keys(self.person, rows);
        keys.into_iter().for_each(|key| self.account.add(outcome, || key));
    }

    /// All the rows that are in none of these lists, which share no row.
    pub fn add_others<const N: usize>(&mut self, outcome: RowOutcome, lists: [&[u32]; N]) {
        let all = self.batch.all_rows();
        if self.account.has_enough_people(outcome) {
            let listed: usize = lists.iter().map(|rows| rows.len()).sum();
            return self.account.add_rows(outcome, (all.len() - listed) as u64);
        }
        let others =
            lists.iter().fold(all.to_vec(), |rows, listed| except(&rows, listed).into_owned());
        self.add(outcome, &others);
    }

    /// With what had to be assumed of their cells.
    pub fn add_used(&mut self, rows: &[u32]) {
        self.add(RowOutcome::Used, rows);
        let remarks = self.batch.take_remarks();
        if !remarks.is_empty() {
            let remarked =
                rows.iter().copied().filter(|row| remarks[*row as usize] != Default::default());
            let remarked = Vec::from_iter(remarked);
            for (row, key) in remarked.iter().zip(self.batch.person_keys(self.person, &remarked)) {
                self.account.add_remarks(remarks[*row as usize], || key);
            }
        }
    }

    /// Rows of no one who counts. Some are of people who only had other versions.
    pub fn add_unknown(&mut self, rows: &[u32], is_superseded: impl Fn(&Id) -> bool) {
        let ids = self.batch.ids(self.person, rows);
        let superseded = rows_where(rows, &ids, |id| id.as_ref().is_some_and(&is_superseded));
        self.add(RowOutcome::Superseded, &superseded);
        self.add(RowOutcome::OfUnknownPeople, &except(rows, &superseded));
    }
}

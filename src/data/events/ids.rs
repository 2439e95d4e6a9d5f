//! The people of data that has no `[people]`, numbered as one thread meets them.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::data::cell::Id;
use crate::data::people::Roster;

/// Whole ids get the even numbers, and text the odd.
#[derive(Default)]
pub(super) struct PersonIds {
    wholes: IdNumbering<i64>,
    texts: IdNumbering<String>,
}

impl PersonIds {
    #[inline]
    pub fn intern(&mut self, id: &Id) -> u32 {
        match id {
            Id::Whole(number) => 2 * self.wholes.intern(number),
            Id::Text(text) => 2 * self.texts.intern(&**text) + 1,
        }
    }

    /// All people, and for each part where its numbers stand among them.
    pub fn merge(parts: Vec<PersonIds>) -> (Roster, Vec<impl Fn(u32) -> u32 + Send>) {
        let (wholes, texts) =
            parts.into_iter().map(|part| (part.wholes.ids, part.texts.ids)).unzip();
        let (wholes, of_wholes) = merged(wholes);
        let (texts, of_texts) = merged(texts);
        let first_text = wholes.len() as u32;
        let positions = of_wholes.into_iter().zip(of_texts).map(|(wholes, texts)| {
            move |number: u32| match (number % 2, number as usize / 2) {
                (0, at) => wholes[at],
                (_, at) => first_text + texts[at],
            }
        });
        let texts = texts.into_iter().map(|text| Id::Text(text.into()));
        (Roster::of_ids(wholes.into_iter().map(Id::Whole).chain(texts)), positions.collect())
    }
}

#[derive(Default)]
struct IdNumbering<T> {
    ids: Vec<T>,
    /// Empty for as long as new ids rise, as they do in most files.
    numbers: HashMap<T, u32>,
}

impl<T: Ord + Hash + Clone> IdNumbering<T> {
    #[inline]
    fn intern<Q: ToOwned<Owned = T> + Ord + Hash + ?Sized>(&mut self, id: &Q) -> u32
    where
        T: Borrow<Q>,
    {
        let next = self.ids.len() as u32;
        match self.ids.last().map(|last| last.borrow().cmp(id)) {
            Some(std::cmp::Ordering::Equal) => return next - 1,
            Some(std::cmp::Ordering::Less) | None if self.numbers.is_empty() => {}
            _ => {
                if self.numbers.is_empty() {
                    if let Ok(known) = self.ids.binary_search_by(|other| other.borrow().cmp(id)) {
                        return known as u32;
                    }
                    self.numbers.extend(self.ids.iter().cloned().zip(0..));
                }
                if let Some(known) = self.numbers.get(id) {
                    return *known;
                }
                self.numbers.insert(id.to_owned(), next);
            }
        }
        self.ids.push(id.to_owned());
        next
    }
}

/// All ids in order, and for each part the position there of each of its ids.
fn merged<T: Ord + Clone + Send + Sync>(parts: Vec<Vec<T>>) -> (Vec<T>, Vec<Vec<u32>>) {
    let mut all = parts.concat();
    all.par_sort();
    all.dedup();
    let positions = parts.par_iter().map(|ids| positions_among(&all, ids)).collect();
    (all, positions)
}

/// An id mostly follows the one before it, which spares the search.
fn positions_among<T: Ord>(sorted: &[T], ids: &[T]) -> Vec<u32> {
    let mut next = 0;
    let positions = ids.iter().map(|id| {
        let is_next = sorted.get(next) == Some(id);
        next = 1 + if is_next { next } else { sorted.partition_point(|other| other < id) };
        next as u32 - 1
    });
    positions.collect()
}

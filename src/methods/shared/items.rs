//! Counts of the items in a frame.

use crate::frame::{Frame, Item, Items};

/// For each item, the people who have it.
pub fn people_with(frame: &Frame, items: &Items) -> Vec<u64> {
    let mut people = vec![0; items.items.len()];
    let mut latest = vec![None; items.items.len()];
    for row in frame.rows_by_person() {
        let person = frame.person[row];
        for item in items.of(row).iter().map(|(_, item)| *item as usize) {
            people[item] += u64::from(latest[item].replace(person) != Some(person));
        }
    }
    people
}

/// The items that enough people have, numbered anew in the order of their keys.
pub struct CommonItems<'a> {
    pub all: &'a Items,
    /// For each of `all`, its new number.
    pub numbers: Vec<Option<u32>>,
    /// By new number: the position among `all`, the item, and the people who have it.
    pub positions: Vec<usize>,
    pub items: Vec<&'a Item>,
    pub people: Vec<u64>,
}

impl<'a> CommonItems<'a> {
    /// Of the setting `items:`.
    pub fn new(frame: &'a Frame, least: u64) -> Self {
        let all = frame.items("items").expect("the signature requires items");
        let mut people = people_with(frame, all);
        let positions = Vec::from_iter((0..people.len()).filter(|item| people[*item] >= least));
        people.retain(|people| *people >= least);
        let items = positions.iter().map(|item| &all.items[*item]).collect();
        CommonItems { all, numbers: inverse(&positions, all.items.len()), positions, items, people }
    }
}

/// For each number under `size`, its place among the `chosen`.
pub fn inverse(chosen: &[usize], size: usize) -> Vec<Option<u32>> {
    let mut places = vec![None; size];
    chosen.iter().zip(0..).for_each(|(number, place)| places[*number] = Some(place));
    places
}

//! Turns the events of an `items:` setting into numbered items.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rayon::prelude::*;

use super::domain::Domain;
use super::event_sets::EventSets;

use super::matches::Membership;
use crate::base::code::CodeSet;
use crate::base::day::Day;
use crate::base::memory;
use crate::data::{Code, Inventory};
use crate::frame::{Item, ItemTerms, Items};
use crate::plan::{CodeGrouping, Extraction, ItemSource, ItemsRequest, Naming, Op};

const PARTS_AT_ONCE: usize = 256;
/// More are quicker to find in one pass over a person's record than in one each.
const FEW_SOURCES: usize = 4;

/// Every item that the setting could yield, numbered before any batch is read.
pub(super) struct ItemCatalogue {
    items: Vec<Item>,
    sources: Vec<ItemNumbering>,
    /// For each item.
    ancestors: Vec<Vec<u32>>,
}

enum ItemNumbering {
    Named(u32),
    /// For each code of the store.
    ByCode(Vec<Option<u32>>),
    /// Likewise, where a hierarchy puts some code in several groups.
    ByGroups(Vec<Vec<u32>>),
}

impl ItemNumbering {
    fn of_codes(items: Vec<Vec<u32>>) -> ItemNumbering {
        match items.iter().all(|of_code| of_code.len() <= 1) {
            true => ItemNumbering::ByCode(
                items.iter().map(|of_code| of_code.first().copied()).collect(),
            ),
            false => ItemNumbering::ByGroups(items),
        }
    }

    /// Those of an event, which has a code if it is a row of the data.
    #[inline(always)]
    fn items(&self, code: impl FnOnce() -> Option<u32>) -> &[u32] {
        match self {
            ItemNumbering::Named(item) => std::slice::from_ref(item),
            ItemNumbering::ByCode(items) => {
                code().map_or(&[], |code| items[code as usize].as_slice())
            }
            ItemNumbering::ByGroups(items) => code().map_or(&[], |code| &items[code as usize]),
        }
    }
}

/// Where the events of some sources are.
enum ItemEvents<'a> {
    /// Those of a source that is one set among these. A copy of whole records would take longer than
    /// the items do.
    Store(usize, &'a Membership<'a>, usize),
    /// The same for many, with the sources that each scan is.
    Scans(Vec<Vec<usize>>),
    Sets(usize, Rc<EventSets>),
}

impl<'a> ItemEvents<'a> {
    fn of_sources(sources: &[ItemSource], domain: &Domain<'_, 'a>) -> Vec<Self> {
        let shared = domain.shared;
        // Otherwise a person's whole record would be gone through for each of their entries.
        let is_one_each = domain.people.is_sorted_by(|one, next| one < next);
        let nodes = sources.iter().map(ItemSource::events).enumerate();
        let (scans, others): (Vec<_>, Vec<_>) = nodes.partition(|(_, id)| {
            is_one_each && matches!(shared.extraction.graph[*id].op, Op::Scan(_))
        });
        let sets =
            others.into_iter().map(|(source, id)| ItemEvents::Sets(source, domain.events(id)));
        let mut origins = Vec::from_iter(sets);
        if scans.len() <= FEW_SOURCES {
            origins.extend(scans.into_iter().map(|(source, id)| {
                let (members, set) = shared.place_of(shared.position_of(id));
                ItemEvents::Store(source, members, set)
            }));
        } else {
            let mut of_scans = vec![Vec::new(); shared.scans.len()];
            scans
                .into_iter()
                .for_each(|(source, id)| of_scans[shared.position_of(id)].push(source));
            origins.push(ItemEvents::Scans(of_scans));
        }
        origins
    }
}

/// An occurrence that another engine has found.
pub struct FetchedItem {
    pub entry: u32,
    pub day: Option<Day>,
    /// Only where the setting asks for ends.
    pub last_day: Option<Day>,
    /// Positions among the setting's sources, and among the inventory's codes.
    pub source: u32,
    pub code: Option<u32>,
}

#[derive(Default)]
pub(super) struct ItemsPart {
    lengths: Vec<usize>,
    occurrences: Vec<(Option<Day>, u32)>,
    last_days: Vec<Day>,
}

impl ItemCatalogue {
    pub fn new(
        request: &ItemsRequest,
        extraction: &Extraction,
        inventory: &Inventory,
    ) -> ItemCatalogue {
        let yielded = request.sources.iter().map(|source| match source {
            ItemSource::Named { naming, .. } => {
                vec![vec![Item {
                    key: naming.name.clone(),
                    system: None,
                    label: Some(naming.label.clone()),
                }]]
            }
            ItemSource::CodesOf { events, grouping } => {
                let scans = extraction.graph.scans([*events]);
                let items = inventory.codes.par_iter().with_min_len(1024).map(|code| {
                    let is_in = |set: &CodeSet| inventory.terminology.is_in(set, code);
                    let is_yielded = scans.iter().any(|(_, set)| is_in(set))
                        && !request.without.iter().any(|set| is_in(set));
                    if is_yielded {
                        items_of(code, grouping, request, inventory)
                    } else {
                        Vec::new()
                    }
                });
                items.collect()
            }
        });
        let yielded: Vec<Vec<Vec<Item>>> = yielded.collect();
        let above = ancestors_of(&yielded, request, inventory);
        let all = yielded.iter().flatten().flatten().chain(above.values().flatten());
        let mut items = Vec::from_iter(all.cloned());
        items.par_sort();
        items.dedup();
        let numbers = |some: &Vec<Item>| {
            Vec::from_iter(
                some.iter().filter_map(|item| Some(items.binary_search(item).ok()? as u32)),
            )
        };
        let sources = request.sources.iter().zip(&yielded).map(|(source, yielded)| match source {
            ItemSource::Named { .. } => ItemNumbering::Named(numbers(&yielded[0])[0]),
            _ => ItemNumbering::of_codes(
                yielded.par_iter().with_min_len(1024).map(numbers).collect(),
            ),
        });
        let ancestors = items.iter().map(|item| {
            let above = above.get(item).into_iter().flatten();
            above.filter_map(|ancestor| Some(items.binary_search(ancestor).ok()? as u32)).collect()
        });
        ItemCatalogue { sources: sources.collect(), ancestors: ancestors.collect(), items }
    }

    /// Dated events stop at `exits`.
    pub fn read(
        &self,
        request: &ItemsRequest,
        domain: &Domain,
        exits: &[Option<Day>],
    ) -> ItemsPart {
        if request.has_ends {
            return self.of_fetched(with_ends(request, domain, exits), exits.len());
        }
        let stored = &domain.shared.store.events;
        let days = stored.day.as_slice();
        let codes = stored.code.as_slice();
        let origins = ItemEvents::of_sources(&request.sources, domain);
        let mut part = ItemsPart::default();
        part.lengths.reserve(exits.len());
        let all = &mut part.occurrences;
        let mut chosen = Vec::new();
        for (row, exit) in exits.iter().enumerate() {
            let start = all.len();
            let last_day = exit.or(Some(Day::MAX));
            let mut latest = None;
            let mut is_in_order = true;
            let mut add = |source: usize, day: Option<Day>, at: Option<usize>| {
                for item in self.sources[source].items(|| at.map(|at| codes[at])) {
                    let occurrence = Some((day, *item));
                    if occurrence != latest {
                        is_in_order &= latest < occurrence;
                        latest = occurrence;
                        all.extend(occurrence);
                    }
                }
            };
            let rows = stored.rows_of(domain.people[row] as usize);
            for origin in &origins {
                match origin {
                    ItemEvents::Store(source, members, set) => {
                        let mut count = 0;
                        chosen.resize(chosen.len().max(rows.len()), 0);
                        // Systems alternate at random, and a branch on that would often be mispredicted.
                        for at in rows.clone() {
                            chosen[count] = at;
                            count += (members.of(at) >> set & 1) as usize;
                        }
                        (chosen[..count].iter().take_while(|at| days[**at] <= last_day))
                            .for_each(|at| add(*source, days[*at], Some(*at)));
                    }
                    ItemEvents::Scans(sources) => {
                        for at in rows.clone().take_while(|at| days[*at] <= last_day) {
                            for scan in domain.shared.scans_of(at) {
                                sources[scan]
                                    .iter()
                                    .for_each(|source| add(*source, days[at], Some(at)));
                            }
                        }
                    }
                    ItemEvents::Sets(source, sets) => (sets.of(row).iter())
                        .take_while(|event| event.day <= last_day)
                        .for_each(|event| add(*source, event.day, event.row())),
                }
            }
            if !is_in_order {
                let mut of_entry = all.split_off(start);
                of_entry.sort();
                of_entry.dedup();
                all.extend(of_entry);
            }
            part.lengths.push(all.len() - start);
        }
        part.occurrences.shrink_to_fit();
        part
    }

    pub fn of_fetched(&self, items: Vec<FetchedItem>, entries: usize) -> ItemsPart {
        let mut all = Vec::from_iter(items.iter().flat_map(|found| {
            let items = self.sources[found.source as usize].items(|| found.code);
            items.iter().map(|item| (found.entry, (found.day, *item), found.last_day))
        }));
        all.par_sort_unstable();
        all.dedup();
        let mut lengths = vec![0; entries];
        all.iter().for_each(|(entry, ..)| lengths[*entry as usize] += 1);
        let last_days = all.iter().filter_map(|(.., last_day)| *last_day).collect();
        let occurrences = all.into_iter().map(|(_, found, _)| found).collect();
        ItemsPart { lengths, occurrences, last_days }
    }

    pub fn assemble(self, request: &ItemsRequest, mut parts: Vec<ItemsPart>) -> Items {
        let mut offsets = vec![0];
        for length in parts.iter().flat_map(|part| &part.lengths) {
            offsets.push(offsets[offsets.len() - 1] + length);
        }
        // Fresh memory is slow to touch, so the threads share that too. Parts go once they are copied.
        let mut occurrences = Vec::with_capacity(offsets[offsets.len() - 1]);
        for some in parts.chunks_mut(PARTS_AT_ONCE) {
            memory::release(size_of::<u64>() * occurrences.capacity());
            let done = occurrences.len();
            let added = some.iter().map(|part| part.occurrences.len());
            occurrences.par_extend(rayon::iter::repeat_n((None, 0), added.sum()));
            let mut rest = &mut occurrences[done..];
            let places =
                some.iter().filter_map(|part| rest.split_off_mut(..part.occurrences.len()));
            Vec::from_iter(places).into_par_iter().zip(some).for_each(|(place, part)| {
                place.copy_from_slice(&std::mem::take(&mut part.occurrences))
            });
        }
        let left_out = request.without.iter().map(ToString::to_string).collect();
        let last_days = parts.into_iter().flat_map(|part| part.last_days).collect();
        let ItemCatalogue { items, ancestors, .. } = self;
        let as_terms = request.as_terms.clone().map(|Naming { name, label, .. }| ItemTerms {
            name,
            label,
            ancestors,
        });
        Items { group: request.group, items, offsets, occurrences, last_days, left_out, as_terms }
    }
}

/// The items above each one, where they are terms. `yielded` has each source's items for each code.
fn ancestors_of<'a>(
    yielded: &'a [Vec<Vec<Item>>],
    request: &ItemsRequest,
    inventory: &Inventory,
) -> BTreeMap<&'a Item, BTreeSet<Item>> {
    let mut ancestors: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (source, items) in request.sources.iter().zip(yielded) {
        let (ItemSource::CodesOf { grouping, .. }, Some(_)) = (source, &request.as_terms) else {
            continue;
        };
        let of_codes = inventory
            .codes
            .iter()
            .zip(items)
            .filter(|_| !matches!(grouping, CodeGrouping::Level(_)));
        for (code, item) in
            of_codes.flat_map(|(code, items)| items.iter().map(move |item| (code, item)))
        {
            let above = inventory.ancestors.of(code);
            let above = above.flat_map(|code| items_of(&code, grouping, request, inventory));
            ancestors.entry(item).or_default().extend(above.filter(|other| other != item));
        }
    }
    ancestors
}

/// The events that start by each entry's exit.
fn with_ends(request: &ItemsRequest, domain: &Domain, exits: &[Option<Day>]) -> Vec<FetchedItem> {
    let codes = &domain.shared.store.events.code;
    let mut found = Vec::new();
    for (source, events) in (0..).zip(&request.sources) {
        let sets = domain.events(events.events());
        for ((entry, exit), events) in (0..).zip(exits).zip(sets.iter()) {
            let in_time = events.iter().take_while(|event| event.day <= exit.or(Some(Day::MAX)));
            found.extend(in_time.map(|event| FetchedItem {
                entry,
                day: event.day,
                last_day: event.known_end().or(Some(Day::MAX)),
                source,
                code: event.row().map(|row| codes[row]),
            }));
        }
    }
    found
}

/// A code has one item, unless a hierarchy puts it in several groups.
fn items_of(
    code: &Code,
    grouping: &CodeGrouping,
    request: &ItemsRequest,
    data: &Inventory,
) -> Vec<Item> {
    let names = match grouping {
        CodeGrouping::Each => vec![code.code.clone()],
        CodeGrouping::Length(length) => vec![code.code.chars().take(*length).collect()],
        CodeGrouping::Level(level) => data.terminology.groups(code, level),
    };
    let items = names.into_iter().map(|name| {
        let key =
            if request.spans_systems { format!("{}:{name}", code.system) } else { name.clone() };
        let named = Code { code: name, system: code.system.clone() };
        Item { key, label: data.labels.get(&named).cloned(), system: Some(named.system) }
    });
    items.collect()
}

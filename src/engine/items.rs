//! Turns the events of an `items:` setting into numbered items.

use rayon::prelude::*;

use super::Shared;
use super::domain::Domain;
use crate::base::day::Day;
use crate::data::Code;
use crate::frame::{Item, Items};
use crate::plan::{ItemSource, ItemsRequest};

/// Every item that the setting could yield, numbered before any batch is read.
pub(super) struct Catalogue {
    items: Vec<Item>,
    sources: Vec<Numbering>,
}

enum Numbering {
    Named(u32),
    /// For each code of the store.
    ByCode(Vec<Option<u32>>),
}

#[derive(Default)]
pub(super) struct ItemsPart {
    lengths: Vec<usize>,
    occurrences: Vec<(Option<Day>, u32)>,
}

impl Catalogue {
    pub fn new(request: &ItemsRequest, shared: &Shared) -> Catalogue {
        let store = shared.store;
        let item_of = |code: &Code, length: Option<usize>| {
            let cut = Code {
                code: code.code.chars().take(length.unwrap_or(usize::MAX)).collect(),
                ..code.clone()
            };
            let key = if request.spans_systems {
                format!("{}:{}", cut.system, cut.code)
            } else {
                cut.code.clone()
            };
            Item { key, label: store.labels.get(&cut).cloned(), system: Some(cut.system) }
        };
        let yielded = request.sources.iter().map(|source| match source {
            ItemSource::Named { naming, .. } => {
                vec![Some(Item {
                    key: naming.name.clone(),
                    system: None,
                    label: Some(naming.label.clone()),
                })]
            }
            ItemSource::CodesOf { events, length } => {
                let scans = shared.extraction.graph.scans([*events]);
                let is_yielded = |position: usize, code: &Code| {
                    scans.iter().any(|(scan, _)| shared.scans[scan].has_code[position])
                        && !request.without.iter().any(|set| store.terminology.is_in(set, code))
                };
                store
                    .codes
                    .iter()
                    .enumerate()
                    .map(|(at, code)| is_yielded(at, code).then(|| item_of(code, *length)))
                    .collect()
            }
        });
        let yielded: Vec<Vec<Option<Item>>> = yielded.collect();
        let mut items: Vec<Item> = yielded.iter().flatten().flatten().cloned().collect();
        items.sort_unstable();
        items.dedup();
        let number = |item: &Option<Item>| Some(items.binary_search(item.as_ref()?).ok()? as u32);
        let sources = request.sources.iter().zip(&yielded).map(|(source, own)| {
            match (source, own.first().and_then(number)) {
                (ItemSource::Named { .. }, Some(number)) => Numbering::Named(number),
                _ => Numbering::ByCode(own.iter().map(number).collect()),
            }
        });
        Catalogue { sources: sources.collect(), items }
    }

    /// Dated events stop at `exits`.
    pub fn read(
        &self,
        request: &ItemsRequest,
        domain: &Domain,
        exits: &[Option<Day>],
    ) -> ItemsPart {
        let codes = &domain.shared.store.events.code;
        let sets: Vec<_> =
            request.sources.iter().map(|source| domain.events(source.events())).collect();
        let mut part = ItemsPart::default();
        part.occurrences.reserve(sets.iter().flat_map(|set| set.iter()).map(<[_]>::len).sum());
        let mut own = Vec::new();
        for (row, exit) in exits.iter().enumerate() {
            for (set, numbering) in sets.iter().zip(&self.sources) {
                let in_time =
                    set.of(row).iter().take_while(|event| exit.is_none() || event.day <= *exit);
                own.extend(in_time.filter_map(|event| match numbering {
                    Numbering::Named(item) => Some((event.day, *item)),
                    Numbering::ByCode(items) => {
                        Some((event.day, items[codes[event.row()?] as usize]?))
                    }
                }));
            }
            own.sort();
            own.dedup();
            part.lengths.push(own.len());
            part.occurrences.append(&mut own);
        }
        part.occurrences.shrink_to_fit();
        part
    }

    pub fn assemble(self, request: &ItemsRequest, parts: Vec<ItemsPart>) -> Items {
        let mut offsets = vec![0];
        for length in parts.iter().flat_map(|part| &part.lengths) {
            offsets.push(offsets[offsets.len() - 1] + length);
        }
        // Fresh memory is slow to touch, so the threads share that too.
        let mut occurrences: Vec<_> =
            rayon::iter::repeat_n((None, 0), offsets[offsets.len() - 1]).collect();
        let mut rest = occurrences.as_mut_slice();
        let places = parts.iter().filter_map(|part| rest.split_off_mut(..part.occurrences.len()));
        Vec::from_iter(places)
            .into_par_iter()
            .zip(parts)
            .for_each(|(place, part)| place.copy_from_slice(&part.occurrences));
        let left_out = request.without.iter().map(ToString::to_string).collect();
        Items { group: request.group, items: self.items, offsets, occurrences, left_out }
    }
}

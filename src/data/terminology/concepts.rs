//! The system and the code of each concept, for the systems that the study uses.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::base::code::{Code, normal_form, system_name, without_zero_fraction};
use crate::base::diagnostic::Checked;
use crate::data::cell::Id;
use crate::data::fields::level_of;
use crate::data::mapping::{CategoryMap, ConceptsMap, Mapping};
use crate::data::request::Request;
use crate::data::table::{Batch, Memo, Stop, Worker, rows_where, scan_apart};

/// Before its id, as the code in one system of a concept of another that lies under a code there.
pub const FOREIGN_CONCEPT: &str = "OMOP:";

#[derive(Debug, Default)]
pub(super) struct ConceptTable {
    systems: Vec<String>,
    /// Sorted by id.
    all: Vec<ConceptCode>,
    /// The codes, one after another.
    letters: String,
    /// The codes that a concept has through what lies above it.
    pub inherited: HashMap<i64, Vec<Code>>,
}

#[derive(Debug)]
struct ConceptCode {
    id: i64,
    system: u32,
    code: Range<usize>,
}

/// Reads the concepts of some systems from each batch.
pub(super) struct ConceptReader<'a> {
    map: &'a ConceptsMap,
    /// Each with whether it is hierarchical.
    systems: Vec<(&'a str, bool)>,
    positions: Memo<Option<u32>>,
}

impl<'a> ConceptReader<'a> {
    pub fn new(map: &'a ConceptsMap, mapping: &Mapping, systems: &BTreeSet<&'a str>) -> Self {
        let systems = systems.iter().map(|name| (*name, mapping.is_hierarchical(name))).collect();
        ConceptReader { map, systems, positions: Memo::default() }
    }

    /// Hands on each row that has a code, with the position of its system.
    pub fn read(&mut self, batch: &Batch, mut take: impl FnMut(u32, u32, String)) {
        let all = batch.all_rows();
        let systems = &self.systems;
        let positions = match (&self.map.system, self.map.system.slot()) {
            (category, Some(slot)) => self.positions.read(batch, slot, all, |notation, cell| {
                Ok(level_of(category, notation, cell)?.and_then(|name| position_in(systems, &name)))
            }),
            (CategoryMap::Fixed(name), _) => vec![position_in(systems, name); all.len()],
            _ => Vec::new(),
        };
        let rows = rows_where(all, &positions, Option::is_some);
        let mut found = rows.iter().zip(positions.into_iter().flatten());
        batch.read(self.map.code, &rows, |notation, cell| {
            let Some((row, position)) = found.next() else { return Ok(()) };
            let (system, hierarchical) = systems[position as usize];
            let code = notation.code(cell, system, hierarchical)?;
            code.into_iter()
                .for_each(|code| take(*row, position, normal_form(system, &code, hierarchical)));
            Ok(())
        });
    }
}

fn position_in(systems: &[(&str, bool)], written: &str) -> Option<u32> {
    let name = system_name(written);
    Some(systems.iter().position(|(known, _)| *known == name)? as u32)
}

struct ConceptCollector<'a> {
    reader: ConceptReader<'a>,
    concepts: Vec<ConceptCode>,
    letters: String,
}

impl Worker for ConceptCollector<'_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let mut rows = Vec::new();
        let mut found = Vec::new();
        self.reader.read(batch, |row, system, code| {
            rows.push(row);
            found.push((system, self.letters.len()..self.letters.len() + code.len()));
            self.letters += &code;
        });
        for (id, (system, code)) in batch.ids(self.reader.map.id, &rows).into_iter().zip(found) {
            let id = id.as_ref().and_then(Id::as_whole);
            self.concepts.extend(id.map(|id| ConceptCode { id, system, code }));
        }
        batch.bad_rows().map(drop)
    }
}

impl ConceptTable {
    pub fn read(map: &ConceptsMap, mapping: &Mapping, request: Request) -> Checked<ConceptTable> {
        let systems = request.systems();
        let parts = scan_apart(&map.source, request.location, || ConceptCollector {
            reader: ConceptReader::new(map, mapping, &systems),
            concepts: Vec::new(),
            letters: String::new(),
        })?;
        let mut all = Vec::new();
        let mut letters = String::new();
        for part in parts {
            all.extend(part.concepts.into_iter().map(|mut concept| {
                concept.code = letters.len() + concept.code.start..letters.len() + concept.code.end;
                concept
            }));
            letters += &part.letters;
        }
        // Of two rows for one id the greater code is kept, whichever thread read it.
        let key = |concept: &ConceptCode| (&letters[concept.code.clone()], concept.system);
        all.par_sort_by(|one, other| one.id.cmp(&other.id).then_with(|| key(other).cmp(&key(one))));
        all.dedup_by_key(|concept| concept.id);
        let systems = systems.into_iter().map(str::to_owned).collect();
        Ok(ConceptTable { systems, all, letters, inherited: HashMap::default() })
    }

    /// Each concept's id, system and code.
    pub fn iter(&self) -> impl ParallelIterator<Item = (i64, &str, &str)> {
        self.all.par_iter().map(|concept| {
            (concept.id, self.system_of(concept), &self.letters[concept.code.clone()])
        })
    }

    fn system_of(&self, concept: &ConceptCode) -> &str {
        &self.systems[concept.system as usize]
    }

    pub fn code_of(&self, id: i64) -> Option<Code> {
        let concept = &self.all[self.all.binary_search_by_key(&id, |concept| concept.id).ok()?];
        let code = self.letters[concept.code.clone()].to_owned();
        Some(Code { code, system: self.system_of(concept).to_owned() })
    }
}

pub(super) fn concept_id(written: &str) -> Option<i64> {
    without_zero_fraction(written).parse().ok()
}

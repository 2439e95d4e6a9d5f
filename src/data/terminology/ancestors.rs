//! All that lies above each code of the data, for the systems that a study rolls up.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::concepts::{ConceptTable, FOREIGN_CONCEPT, concept_id};
use super::lookup::CodeLookup;
use crate::base::code::{Code, normal_form};
use crate::base::diagnostic::Checked;
use crate::data::mapping::{Ancestry, Mapping, Slot, Source};
use crate::data::request::Request;

/// The lengths of the codes at each level, in the systems where not every start of a code is one.
const LEVELS: [(&str, &[usize]); 2] = [("atc", &[1, 3, 4, 5]), ("bnf", &[2, 4, 6, 7, 9, 11])];

/// An ancestor is of its descendant's system.
#[derive(Debug, Default)]
pub struct Ancestors(BTreeMap<Code, BTreeSet<String>>);

impl Ancestors {
    /// Those that the codes' own letters show.
    pub fn without_files(mapping: &Mapping, stored: &[Code], request: Request) -> Ancestors {
        let mut found = Ancestors::default();
        for code in stored.iter().filter(|code| request.rolled_up.contains(&code.system)) {
            let levels = LEVELS.iter().find(|(system, _)| *system == code.system);
            for Code { code: stem, .. } in mapping.stems(code) {
                if levels.is_none_or(|(_, lengths)| lengths.contains(&stem.len())) {
                    found.add(code, stem);
                }
            }
            let ancestry = mapping.systems.get(&code.system).and_then(|it| it.ancestry.as_ref());
            if let Some(Ancestry::Paths(separator)) = ancestry {
                for (end, _) in code.code.match_indices(separator) {
                    found.add(code, code.code[..end].to_owned());
                }
            }
        }
        found
    }

    /// The table of the ancestors of concepts, if it gives those of this system's codes.
    pub fn of_concepts<'a>(mapping: &'a Mapping, system: &str) -> Option<&'a (Source, [Slot; 2])> {
        let map = mapping.concepts.as_ref().filter(|_| !mapping.is_hierarchical(system))?;
        map.ancestors.as_ref().filter(|_| map.with_descendants.iter().any(|name| name == system))
    }

    pub(super) fn read(
        mapping: &Mapping,
        concepts: &ConceptTable,
        stored: &[Code],
        request: Request,
    ) -> Checked<Ancestors> {
        let mut found = Ancestors::without_files(mapping, stored, request);
        for system in request.rolled_up {
            let codes = Vec::from_iter(stored.iter().filter(|code| code.system == *system));
            let ancestry = mapping.systems.get(system).and_then(|it| it.ancestry.as_ref());
            if let Some(Ancestry::Listed(source, above, below)) = ancestry {
                let hierarchical = mapping.is_hierarchical(system);
                let wanted = Vec::from_iter(codes.iter().map(|code| code.code.clone()));
                let lookup = CodeLookup::new(system, hierarchical, &wanted);
                let rows =
                    lookup.find(source, [*below, *above], Some(&Vec::new()), request.location)?;
                for (code, cells) in codes.iter().zip(rows.cells) {
                    cells
                        .iter()
                        .for_each(|it| found.add(code, normal_form(system, it, hierarchical)));
                }
            }
            if let Some((source, [above, below])) = Ancestors::of_concepts(mapping, system) {
                let (ids, codes): (Vec<_>, Vec<_>) =
                    concept_ids(concepts, &codes).into_iter().unzip();
                let lookup = CodeLookup::new("omop", false, &ids);
                let rows = lookup.find(source, [*below, *above], None, request.location)?;
                for (code, cells) in codes.into_iter().zip(rows.cells) {
                    let above = cells.iter().filter_map(|id| concepts.code_of(concept_id(id)?));
                    above.filter(|it| it.system == *system).for_each(|it| found.add(code, it.code));
                }
            }
        }
        Ok(found)
    }

    pub fn add(&mut self, code: &Code, above: String) {
        if above != code.code && !above.is_empty() {
            self.0.entry(code.clone()).or_default().insert(above);
        }
    }

    pub fn of<'a>(&'a self, code: &'a Code) -> impl Iterator<Item = Code> {
        let above = self.0.get(code).into_iter().flatten();
        above.map(|above| Code { code: above.clone(), system: code.system.clone() })
    }

    /// These codes, and all that lie above any, in order.
    pub fn with(&self, stored: &[Code]) -> Vec<Code> {
        let above = self.0.keys().flat_map(|code| self.of(code));
        Vec::from_iter(BTreeSet::from_iter(above.chain(stored.iter().cloned())))
    }
}

/// The concepts that some sorted codes stand for, each with its code.
fn concept_ids<'a>(concepts: &ConceptTable, codes: &[&'a Code]) -> BTreeMap<String, &'a Code> {
    let own = concepts.iter().filter_map(|(id, system, code)| {
        let at = codes.binary_search_by(|known| known.code.as_str().cmp(code)).ok()?;
        (codes[at].system == system).then(|| (id.to_string(), codes[at]))
    });
    let mut ids: BTreeMap<_, _> = own.collect();
    for code in codes {
        ids.extend(code.code.strip_prefix(FOREIGN_CONCEPT).map(|id| (id.to_owned(), *code)));
    }
    ids
}

//! The concepts that map to those of a concept set, as in OHDSI's Circe.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Terminology;
use super::lookup::CodeLookup;
use crate::base::code::{Code, CodeSet, SystemPatterns, normal_form};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::data::mapping::Mapping;
use crate::data::request::Request;
use crate::data::table::Location;

impl Terminology {
    /// The study's lists that ask for mapped concepts, by the system that has their vocabulary.
    pub fn lists_with_mapped<'a>(
        mapping: &'a Mapping,
        codes: &'a BTreeSet<Arc<CodeSet>>,
    ) -> BTreeMap<&'a str, Vec<&'a SystemPatterns>> {
        let mut lists: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for list in codes.iter().flat_map(|set| set.all_lists()).filter(|list| list.has_mapped) {
            lists.entry(mapping.vocabulary_of(&list.system)).or_default().push(list);
        }
        lists
    }

    pub const NO_RELATIONSHIPS: &str = "a concept set asks for mapped concepts, and the data has no rows of `concept_relationship`";
    pub const ADD_RELATIONSHIPS: &str = "put one whole copy of the vocabulary’s `concept_relationship` table beside the others, or untick “Mapped” in ATLAS";

    pub fn lacks_relationships() -> Diagnostic {
        Diagnostic::error(Terminology::NO_RELATIONSHIPS).help(Terminology::ADD_RELATIONSHIPS)
    }

    /// The descendants must have been read.
    pub(super) fn read_mapped(&mut self, mapping: &Mapping, request: Request) -> Checked<()> {
        // Made-up people have no vocabulary.
        if matches!(request.location, Location::Generated(_)) {
            return Ok(());
        }
        for (system, lists) in Terminology::lists_with_mapped(mapping, request.codes) {
            let map = mapping.systems.get(system).and_then(|system| system.maps_to.as_ref());
            let map = map.ok_or_else(Terminology::lacks_relationships)?;
            let hierarchical = mapping.is_hierarchical(system);
            let targets = self.targets(system, &lists);
            let codes = Vec::from_iter(targets.keys().cloned());
            let wanted = CodeLookup::new(system, hierarchical, &codes);
            let slots = [map.to, map.from];
            let found = wanted.find(&map.source, slots, Some(&map.filter), request.location)?;
            if !found.has_rows {
                return Err(Terminology::lacks_relationships());
            }
            for (ancestors, mapped) in targets.into_values().zip(found.cells) {
                for written in mapped {
                    let code = normal_form(system, &written, hierarchical);
                    let code = Code { code, system: system.to_owned() };
                    for above in &ancestors {
                        self.add_ancestor(code.clone(), above.clone());
                    }
                }
            }
        }
        Ok(())
    }

    /// Each member of the lists, with the ancestors that it gives to the concepts that map to it.
    fn targets(
        &self,
        system: &str,
        lists: &[&SystemPatterns],
    ) -> BTreeMap<String, BTreeSet<String>> {
        let mut targets: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        let descendants = self.descendants(system);
        for list in lists {
            for (code, ancestor) in list.mapped_ancestors() {
                let below = descendants.get(code).filter(|_| !list.is_exact);
                for target in below.into_iter().flatten().copied().chain([code]) {
                    targets.entry(target.to_owned()).or_default().insert(ancestor.clone());
                }
            }
        }
        targets
    }
}

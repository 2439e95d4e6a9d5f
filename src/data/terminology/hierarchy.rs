//! What a site's vocabulary says of codes: what lies above them, and what concepts stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use rayon::prelude::*;

use super::ancestors::Ancestors;
use super::concepts::{ConceptTable, FOREIGN_CONCEPT, concept_id};
use super::groups::CodeGroups;
use super::lookup::CodeLookup;
use crate::base::code::{Code, CodePattern, CodeSet, SetIndex, is_of_omop, normal_form};
use crate::base::diagnostic::Checked;
use crate::data::mapping::{Ancestry, ConceptsMap, Mapping, SystemMap};
use crate::data::request::Request;

/// Only as much of it as the study can use.
#[derive(Debug, Default)]
pub struct Terminology {
    /// For each system and code, the ancestors that the study names.
    listed: BTreeMap<String, HashMap<String, Vec<String>>>,
    /// For each system that has the vocabulary of another, that other.
    vocabularies: BTreeMap<String, String>,
    /// For each system whose codes are paths, what stands between their parts.
    separators: BTreeMap<String, String>,
    concepts: ConceptTable,
    /// For each system that has a `hierarchy`, with whether its codes cover those that start with them.
    groups: BTreeMap<String, (CodeGroups, bool)>,
    /// Systems whose codes should cover their descendants, but whose file of those has no rows.
    pub without_ancestors: Vec<String>,
}

impl Terminology {
    /// The codes of a system that the study names, and that are to cover their descendants.
    pub fn named_ancestors(
        mapping: &Mapping,
        codes: &BTreeSet<Arc<CodeSet>>,
        system: &str,
    ) -> BTreeSet<String> {
        let lists = codes.iter().flat_map(|set| set.all_lists());
        let written = lists
            .filter(|list| mapping.vocabulary_of(&list.system) == system && !list.is_exact)
            .flat_map(|list| list.patterns());
        written.map(|(CodePattern::Code(code) | CodePattern::Range(code, _))| code).collect()
    }

    /// What the mapping itself tells.
    pub fn without_files(mapping: &Mapping, codes: &BTreeSet<Arc<CodeSet>>) -> Self {
        let mut terminology = Terminology::default();
        for (name, system) in &mapping.systems {
            terminology.vocabularies.extend(system.vocabulary.clone().map(|it| (name.clone(), it)));
            match &system.ancestry {
                _ if Terminology::named_ancestors(mapping, codes, name).is_empty() => {}
                Some(Ancestry::Paths(separator)) => {
                    _ = terminology.separators.insert(name.clone(), separator.clone())
                }
                None if is_of_omop(name) => terminology.without_ancestors.push(name.clone()),
                _ => {}
            }
        }
        if let Some(map) = mapping.concepts.as_ref().filter(|map| map.ancestors.is_none()) {
            let systems = map.with_descendants.iter();
            let named = systems
                .filter(|name| !Terminology::named_ancestors(mapping, codes, name).is_empty());
            terminology.without_ancestors.extend(named.cloned());
        }
        terminology
    }

    /// The codes whose concepts give their descendants a code, or an ancestor. In a hierarchical
    /// system those are all that the study's sets touch, so that a descendant gets its deepest code.
    pub fn sets_with_descendants(
        mapping: &Mapping,
        codes: &BTreeSet<Arc<CodeSet>>,
    ) -> Vec<CodeSet> {
        let mut sets = Vec::new();
        for system in mapping.concepts.iter().flat_map(|map| &map.with_descendants) {
            let lists = codes.iter().flat_map(|set| set.all_lists());
            let lists = lists.filter(|list| list.system == *system && !list.is_exact);
            sets.extend(lists.cloned().map(CodeSet::Listed));
            if mapping.is_hierarchical(system) && codes.iter().any(|set| set.has_whole(system)) {
                sets.push(CodeSet::System(system.clone()));
            }
        }
        sets
    }

    pub fn add_ancestor(&mut self, code: Code, above: String) {
        self.listed.entry(code.system).or_default().entry(code.code).or_default().push(above);
    }

    /// What lies under each code of a system that the study names, in no fixed order.
    pub(super) fn descendants(&self, system: &str) -> BTreeMap<&str, Vec<&str>> {
        let mut descendants: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let listed = self.listed.get(system).into_iter().flatten();
        listed.for_each(|(code, ancestors)| {
            for above in ancestors {
                descendants.entry(above.as_str()).or_default().push(code.as_str());
            }
        });
        descendants
    }

    pub(in crate::data) fn read(mapping: &Mapping, request: Request) -> Checked<Self> {
        let mut terminology = Terminology::without_files(mapping, request.codes);
        for (name, system) in &mapping.systems {
            terminology.read_descendants(name, system, mapping, request)?;
        }
        terminology.read_mapped(mapping, request)?;
        let systems = request.systems();
        for name in BTreeSet::from_iter(systems.iter().map(|name| mapping.vocabulary_of(name))) {
            terminology.read_groups(name, mapping, request)?;
        }
        if let Some(map) = mapping.concepts_for(|system| systems.contains(system)) {
            terminology.concepts = ConceptTable::read(map, mapping, request)?;
            terminology.read_descendants_of_concepts(map, mapping, request)?;
        }
        Ok(terminology)
    }

    /// A group that the study names covers its codes.
    fn read_groups(&mut self, name: &str, mapping: &Mapping, request: Request) -> Checked<()> {
        let Some(map) = mapping.systems.get(name).and_then(|system| system.hierarchy.as_ref())
        else {
            return Ok(());
        };
        let is_hierarchical = mapping.is_hierarchical(name);
        let groups = CodeGroups::read(map, name, is_hierarchical, request.location)?;
        let named = Terminology::named_ancestors(mapping, request.codes, name);
        for (code, group) in
            groups.memberships().filter(|(_, group)| !is_hierarchical && named.contains(*group))
        {
            self.add_ancestor(Code { code: code.clone(), system: name.to_owned() }, group.clone());
        }
        self.groups.insert(name.to_owned(), (groups, is_hierarchical));
        Ok(())
    }

    fn hierarchy_of(&self, code: &Code) -> Option<&(CodeGroups, bool)> {
        self.groups.get(self.vocabularies.get(&code.system).unwrap_or(&code.system))
    }

    /// The names of its groups at a level of its system's hierarchy. Made-up people have none, and
    /// there each code is a group.
    pub fn groups(&self, code: &Code, level: &str) -> Vec<String> {
        let Some((groups, is_hierarchical)) = self.hierarchy_of(code) else {
            return vec![code.code.clone()];
        };
        let ends =
            code.code.char_indices().skip(1).map(|(end, _)| end).filter(|_| *is_hierarchical);
        groups.at_level(ends.chain([code.code.len()]).map(|end| &code.code[..end]), level)
    }

    pub fn is_outside_hierarchy(&self, code: &Code) -> bool {
        self.hierarchy_of(code).is_some_and(|(groups, _)| !groups.has(code))
    }

    fn read_descendants(
        &mut self,
        name: &str,
        system: &SystemMap,
        mapping: &Mapping,
        request: Request,
    ) -> Checked<()> {
        let Some(Ancestry::Listed(source, above, below)) = &system.ancestry else { return Ok(()) };
        let written = Vec::from_iter(Terminology::named_ancestors(mapping, request.codes, name));
        if written.is_empty() {
            return Ok(());
        }
        let wanted = CodeLookup::new(name, system.hierarchical, &written);
        let mut found =
            wanted.find(source, [*above, *below], Some(&Vec::new()), request.location)?;
        self.without_ancestors.extend((!found.has_rows).then(|| name.to_owned()));
        for code in found.cells.iter_mut().flatten() {
            *code = normal_form(name, code, system.hierarchical);
        }
        if let Some(valid) = &system.valid {
            let mut all = found.cells.concat();
            all.sort_unstable();
            all.dedup();
            let wanted = CodeLookup::new(name, system.hierarchical, &all);
            let rows = wanted.find(
                &valid.source,
                [valid.code; 2],
                Some(&valid.filter),
                request.location,
            )?;
            let is_valid =
                |code: &String| all.binary_search(code).is_ok_and(|at| !rows.cells[at].is_empty());
            found.cells.iter_mut().for_each(|descendants| descendants.retain(is_valid));
        }
        for (above, descendants) in written.iter().zip(found.cells) {
            for code in descendants {
                self.add_ancestor(Code { code, system: name.to_owned() }, above.clone());
            }
        }
        Ok(())
    }

    fn read_descendants_of_concepts(
        &mut self,
        map: &ConceptsMap,
        mapping: &Mapping,
        request: Request,
    ) -> Checked<()> {
        let sets = Terminology::sets_with_descendants(mapping, request.codes);
        let Some((source, slots)) = map.ancestors.as_ref().filter(|_| !sets.is_empty()) else {
            return Ok(());
        };
        let index = SetIndex::new(&sets);
        let all = self.concepts.iter();
        let named =
            all.filter(|(_, system, code)| index.containing(system, code, &[]).next().is_some());
        let mut ids: Vec<String> = named.map(|(id, ..)| id.to_string()).collect();
        ids.sort_unstable();
        let found =
            CodeLookup::new("omop", false, &ids).find(source, *slots, None, request.location)?;
        if !found.has_rows {
            let systems = BTreeSet::from_iter(sets.iter().flat_map(CodeSet::systems));
            self.without_ancestors.extend(systems.into_iter().map(String::from));
        }
        for (id, descendants) in ids.iter().zip(found.cells) {
            let Some(above) = concept_id(id).and_then(|id| self.concepts.code_of(id)) else {
                continue;
            };
            for below in descendants.iter().filter_map(|id| concept_id(id)) {
                self.add_descendant(below, &above, mapping.is_hierarchical(&above.system));
            }
        }
        Ok(())
    }

    /// A descendant from another system has no code in this one. In a flat system it gets a made-up
    /// code under `above`, and in a hierarchical one the deepest of its ancestors' codes.
    fn add_descendant(&mut self, concept: i64, above: &Code, hierarchical: bool) {
        let in_system = self.concepts.code_of(concept).filter(|code| code.system == above.system);
        if let Some(code) = in_system {
            return if !hierarchical {
                self.add_ancestor(code, above.code.clone())
            };
        }
        let inherited = self.concepts.inherited.entry(concept).or_default();
        if !hierarchical {
            let code =
                Code { code: format!("{FOREIGN_CONCEPT}{concept}"), system: above.system.clone() };
            inherited.extend((!inherited.contains(&code)).then(|| code.clone()));
            self.add_ancestor(code, above.code.clone());
        } else if !inherited.iter().any(|known| lies_under(known, above)) {
            inherited.retain(|known| !lies_under(above, known));
            inherited.push(above.clone());
        }
    }

    pub(in crate::data) fn read_ancestors(
        &self,
        mapping: &Mapping,
        stored: &[Code],
        request: Request,
    ) -> Checked<Ancestors> {
        Ancestors::read(mapping, &self.concepts, stored, request)
    }

    pub(in crate::data) fn codes_of_concept(&self, id: &str) -> Vec<Code> {
        let Some(id) = concept_id(id) else { return Vec::new() };
        let inherited = self.concepts.inherited.get(&id).into_iter().flatten().cloned();
        self.concepts.code_of(id).into_iter().chain(inherited).collect()
    }

    /// At least all that the study names.
    pub fn ancestors<'a>(&'a self, code: &'a Code) -> Vec<&'a str> {
        let system = self.vocabularies.get(&code.system).unwrap_or(&code.system);
        match self.separators.get(system) {
            Some(separator) => {
                code.code.match_indices(separator).map(|(at, _)| &code.code[..at]).collect()
            }
            None => {
                let listed = self.listed.get(system).and_then(|codes| codes.get(&code.code));
                listed.into_iter().flatten().map(String::as_str).collect()
            }
        }
    }

    pub fn is_in(&self, set: &CodeSet, code: &Code) -> bool {
        set.contains(&code.system, &code.code, &self.ancestors(code))
    }
}

fn lies_under(one: &Code, other: &Code) -> bool {
    one.system == other.system && one.code.starts_with(&other.code)
}

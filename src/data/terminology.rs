//! What a site's vocabulary says of codes: what lies above them, and what concepts stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use super::cell::{Id, Read, Row};
use super::mapping::{Ancestry, ConceptsMap, Mapping};
use super::table::collect;
use super::{Code, Request};
use crate::base::code::{CodeSet, Pattern, normal_form, system_name};
use crate::base::diagnostic::Diagnostic;

/// Only as much of it as the study can use.
#[derive(Debug, Default)]
pub struct Terminology {
    /// For each code, the ancestors that the study names.
    listed: HashMap<Code, Vec<String>>,
    /// For each system whose codes are paths, what stands between their parts.
    separators: BTreeMap<String, String>,
    concepts: HashMap<i64, Code>,
    /// Systems whose codes should cover their descendants, but whose file of those has no rows.
    pub without_ancestors: Vec<String>,
}

impl Terminology {
    /// The codes of a system that the study names, and that are to cover their descendants.
    pub fn named_ancestors(codes: &BTreeSet<Arc<CodeSet>>, system: &str) -> BTreeSet<String> {
        let lists = codes.iter().flat_map(|set| set.all_lists());
        let written = lists
            .filter(|list| list.system == system && !list.is_exact)
            .flat_map(|list| list.patterns());
        written.map(|(Pattern::Code(code) | Pattern::Range(code, _))| code).collect()
    }

    /// What the mapping itself tells.
    pub fn without_files(mapping: &Mapping, codes: &BTreeSet<Arc<CodeSet>>) -> Self {
        let mut terminology = Terminology::default();
        for (name, system) in &mapping.systems {
            match &system.ancestry {
                _ if Terminology::named_ancestors(codes, name).is_empty() => {}
                Some(Ancestry::Paths(separator)) => {
                    _ = terminology.separators.insert(name.clone(), separator.clone())
                }
                None if name == "omop" => terminology.without_ancestors.push(name.clone()),
                _ => {}
            }
        }
        terminology
    }

    pub fn add_ancestor(&mut self, code: Code, above: String) {
        self.listed.entry(code).or_default().push(above);
    }

    pub(super) fn read(mapping: &Mapping, request: Request) -> Result<Self, Diagnostic> {
        let mut terminology = Terminology::without_files(mapping, request.codes);
        for (name, system) in &mapping.systems {
            let written = Terminology::named_ancestors(request.codes, name);
            if let Some(Ancestry::Listed(source, above, below)) = &system.ancestry
                && !written.is_empty()
            {
                let code = |row: &Row, slot| {
                    Ok(row.line(slot)?.map(|code| normal_form(name, &code, system.hierarchical)))
                };
                let pair = |row: &Row| -> Read<_> {
                    let Some(above) = code(row, *above)?.filter(|own| written.contains(own)) else {
                        return Ok(None);
                    };
                    Ok(code(row, *below)?.map(|below| (below, above)))
                };
                let (pairs, rows) = collect(source, request.location, pair)?;
                terminology.without_ancestors.extend((rows == 0).then(|| name.clone()));
                for (code, above) in pairs {
                    terminology.add_ancestor(Code { code, system: name.clone() }, above);
                }
            }
        }
        if let Some(map) = mapping.concepts_for(|system| request.uses(system)) {
            let concept = |row: &Row| match (map.code_of(row, mapping, request)?, row.id(map.id)?) {
                (Some(code), Some(Id::Whole(id))) => Ok(Some((id, code))),
                _ => Ok(None),
            };
            terminology.concepts =
                collect(&map.source, request.location, concept)?.0.into_iter().collect();
        }
        Ok(terminology)
    }

    pub(super) fn concept(&self, id: &str) -> Option<&Code> {
        self.concepts.get(&id.strip_suffix(".0").unwrap_or(id).parse().ok()?)
    }

    pub(super) fn has_concepts(&self) -> bool {
        !self.concepts.is_empty()
    }

    /// At least all that the study names.
    pub fn ancestors<'a>(&'a self, code: &'a Code) -> Vec<&'a str> {
        match self.separators.get(&code.system) {
            Some(separator) => {
                code.code.match_indices(separator).map(|(at, _)| &code.code[..at]).collect()
            }
            None => self.listed.get(code).into_iter().flatten().map(String::as_str).collect(),
        }
    }

    pub fn is_in(&self, set: &CodeSet, code: &Code) -> bool {
        set.contains(&code.system, &code.code, &self.ancestors(code))
    }
}

impl ConceptsMap {
    /// `None` for a concept of no system that the study uses.
    pub(super) fn code_of(
        &self,
        row: &Row,
        mapping: &Mapping,
        request: Request,
    ) -> Read<Option<Code>> {
        let system = self.system.read(row)?.map(|name| system_name(&name));
        let Some(system) = system.filter(|name| request.uses(name)) else { return Ok(None) };
        let code = row
            .line(self.code)?
            .map(|code| normal_form(&system, &code, mapping.is_hierarchical(&system)));
        Ok(code.map(|code| Code { code, system }))
    }
}

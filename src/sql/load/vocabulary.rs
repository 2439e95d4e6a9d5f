//! Tables of what a site's vocabulary says: labels, concepts, descendants, and the concepts that
//! map to others.

use std::collections::BTreeSet;

use super::cells::without_zero_fraction;
use super::code_sets::Hierarchies;
use super::codes::{CodeRules, normal_form_in};
use super::loader::Loader;
use crate::base::code::{CodeSet, SystemPatterns};
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::{Ancestry, ConceptsMap, Slot, Source, ValidCodes};
use crate::data::{FOREIGN_CONCEPT, Terminology};
use crate::sql::tree::*;

/// The concepts of the systems in use.
pub struct ConceptTables {
    /// `concept`, `code_system`, `code` and `label`.
    pub table: FromItem,
    /// Queries of the first three, for the codes that concepts have through what lies above them.
    pub inherited: Vec<Select>,
}

impl ConceptTables {
    /// A query of all the codes of each concept.
    pub fn codes(&self) -> Query {
        let direct = select_distinct(("concept", "code_system", "code")).from(&self.table);
        union_all([direct].into_iter().chain(self.inherited.clone()))
    }
}

impl Loader<'_> {
    /// Queries of `code_system`, `code` and `label`, for the labels that are in tables.
    pub fn labels(&mut self) -> Result<Vec<Select>, Diagnostic> {
        let mut queries = Vec::new();
        let mapping = self.mapping;
        for name in &self.systems.clone() {
            let system = mapping.systems.get(mapping.vocabulary_of(name));
            let labels = system.and_then(|system| system.labels.as_ref());
            if let Some((source, code, label)) = labels.filter(|labels| labels.0.table.is_some()) {
                let rows = self.rows(source, &[*code])?;
                let mut cells = rows.reader();
                let system = string(name).cast(SqlType::Text).named("code_system");
                let code = cells.normal_code(*code, self.mapping, name).named("code");
                let label = cells.text(*label).named("label");
                queries.push(cells.query(select((system, code, label))));
            }
        }
        Ok(queries)
    }

    pub fn hierarchies(&mut self) -> Result<Hierarchies, Diagnostic> {
        let mut found = Hierarchies::default();
        for (name, system) in &self.mapping.systems {
            let written = Terminology::named_ancestors(self.mapping, self.codes, name);
            found.vocabularies.extend(system.vocabulary.clone().map(|it| (name.clone(), it)));
            match &system.ancestry {
                Some(Ancestry::Paths(separator)) => {
                    _ = found.separators.insert(name.clone(), separator.clone())
                }
                Some(Ancestry::Listed(source, above, below)) if !written.is_empty() => {
                    let valid = system
                        .valid
                        .as_ref()
                        .map(|valid| self.valid_codes(name, valid))
                        .transpose()?;
                    let rows = self.rows(source, &[*above, *below])?;
                    let mut cells = rows.reader();
                    let [above, below] =
                        [*above, *below].map(|slot| cells.normal_code(slot, self.mapping, name));
                    let pairs =
                        select_distinct((above.named("ancestor"), below.named("descendant")));
                    let query = cells.query(pairs.filter((
                        above.is_in(&written),
                        below.not_null(),
                        valid.map(|codes| below.is_in_query(codes.into())),
                    )));
                    let comment = format!("What lies under the study's codes of {name}.");
                    let table = self.steps.table(&format!("{name} descendants"), &comment, query);
                    found.listed.insert(name.clone(), vec![table.into()]);
                    found.sources.push((name.clone(), rows.query));
                }
                _ => {}
            }
        }
        for (system, lists) in Terminology::lists_with_mapped(self.mapping, self.codes) {
            let descendants = found.listed.get(system).and_then(|tables| tables.first());
            let table = self.mapped(system, targets(&lists, descendants))?;
            found.mapped.insert(system.to_owned(), table.into());
        }
        Ok(found)
    }

    fn valid_codes(&mut self, system: &str, valid: &ValidCodes) -> Result<Select, Diagnostic> {
        let rows = self.rows(&valid.source, &[valid.code])?;
        let mut cells = rows.reader();
        let code = cells.normal_code(valid.code, self.mapping, system);
        let query = select(code.named("valid_code")).filter(cells.passes(&valid.filter));
        Ok(cells.query(query))
    }

    /// A table of the concepts that map to some [`targets`].
    fn mapped(&mut self, system: &str, targets: Query) -> Result<Ident, Diagnostic> {
        let map = self.mapping.systems.get(system).and_then(|system| system.maps_to.as_ref());
        let map = map.ok_or_else(Terminology::lacks_relationships)?;
        let help = Terminology::ADD_RELATIONSHIPS;
        let rows = self.rows(&map.source, &[map.from, map.to]);
        let rows =
            rows.map_err(|error| error.note("a concept set asks for mapped concepts").help(help))?;
        let fault = string(format!("{}; {help}", Terminology::NO_RELATIONSHIPS));
        let is_empty = select(fault.named("fault")).filter(!exists(rows.query.clone()));
        self.steps.refuse("no relationships", "A row if there are none.", is_empty);

        let mut cells = rows.reader();
        let [from, to] =
            [map.from, map.to].map(|slot| cells.normal_code(slot, self.mapping, system));
        let query = select_distinct(("targets.ancestor", from.named("descendant")))
            .join(targets.alias("targets"), col("targets.target").equals(to))
            .filter((cells.passes(&map.filter), from.not_null()));
        let comment = "The concepts that map to those of the study's concept sets.";
        Ok(self.steps.table(&format!("{system} mapped"), comment, cells.query(query)))
    }

    pub fn concepts(
        &mut self,
        hierarchies: &mut Hierarchies,
    ) -> Result<Option<ConceptTables>, Diagnostic> {
        let mapping = self.mapping;
        let Some(map) = mapping.concepts_for(|system| self.systems.contains(system)) else {
            return Ok(None);
        };
        let rows = self.rows(&map.source, &[map.code])?;
        let mut cells = rows.reader();
        let id = cells.id(map.id).named("concept");
        let system = cells.system(&map.system);
        let names = Vec::from_iter(self.systems.iter().map(String::as_str));
        let code = cells.code(map.code, &CodeRules::new(mapping, &system, &names));
        let code = cells.define(map.code, normal_form_in(mapping, &names, &system, &code));
        let label =
            map.label.map_or(null_of(SqlType::Text), |slot| cells.text(slot)).named("label");
        let fault = cells.layers.define("fault", cells.first_fault());
        let query = select((
            id,
            system.named("code_system"),
            code.named("code"),
            label,
            fault.named("fault"),
        ));
        let query = cells.query(query.filter(holds(code.not_null()).or(fault.not_null())));
        let comment = "The system and code of each concept that the study could use.";
        let table = self.steps.table("concepts", comment, query);
        let table = self.sound_rows(&table, rows.format);
        let inherited = self.descendants_of_concepts(map, &table, hierarchies)?;
        Ok(Some(ConceptTables { table, inherited }))
    }

    /// A descendant in another vocabulary gets the deepest named codes above it in a hierarchical
    /// system, and elsewhere a code of its own that lies under the named ones.
    fn descendants_of_concepts(
        &mut self,
        map: &ConceptsMap,
        concepts: &FromItem,
        hierarchies: &mut Hierarchies,
    ) -> Result<Vec<Select>, Diagnostic> {
        let sets = Terminology::sets_with_descendants(self.mapping, self.codes);
        let Some(ancestors) = map.ancestors.as_ref().filter(|_| !sets.is_empty()) else {
            return Ok(Vec::new());
        };
        let is_named = any(sets.iter().map(|set| Hierarchies::default().test(set)));
        let (query, all_rows) = self.concept_pairs(ancestors, concepts, is_named)?;
        let comment = "What lies under the concepts of the study's codes.";
        let table = self.steps.table("concept descendants", comment, query);
        let mut inherited = Vec::new();
        for system in BTreeSet::from_iter(sets.iter().flat_map(CodeSet::systems)) {
            let pairs = select("*")
                .from(&table)
                .filter(col("code_system").equals(string(system)))
                .alias("pairs");
            hierarchies.sources.push((system.to_owned(), all_rows.clone()));
            if self.mapping.is_hierarchical(system) {
                inherited.push(deepest_ancestors(&pairs));
            } else {
                let codes =
                    select_distinct(("concept", "code_system", col("descendant").named("code")));
                inherited.push(codes.from(&pairs).filter("is_foreign"));
                hierarchies.listed.entry(system.to_owned()).or_default().push(pairs);
            }
        }
        Ok(inherited)
    }

    /// A query of each `concept` under a named one, with their `code_system`, the codes `ancestor` and
    /// `descendant`, and whether it `is_foreign`. And one of all the rows of the table.
    pub fn concept_pairs(
        &mut self,
        (source, slots): &(Source, [Slot; 2]),
        concepts: &FromItem,
        is_named: Sql,
    ) -> Result<(Select, Select), Diagnostic> {
        let rows = self.rows(source, &[])?;
        let mut cells = rows.reader();
        let [above, below] = slots.map(|slot| {
            let id = cells.text(slot);
            cells.define(slot, without_zero_fraction(&id))
        });
        let named = select("*").from(concepts).filter(is_named).alias("named");
        let is_known = col("known.concept")
            .equals(&below)
            .and(col("known.code_system").equals("named.code_system"));
        let descendant = coalesce("known.code", concat((string(FOREIGN_CONCEPT), &below)));
        let pair = (col("named.code").named("ancestor"), descendant.named("descendant"));
        let is_foreign = col("known.code").is_null().named("is_foreign");
        let query = select((below.named("concept"), "named.code_system", pair, is_foreign))
            .join(named, col("named.concept").equals(above))
            .left_join(concepts.alias("known"), is_known)
            .filter(below.not_null());
        Ok((cells.query(query), rows.query.clone()))
    }
}

/// Each `target` that some lists name or that lies under what they name, with that `ancestor`.
fn targets(lists: &[&SystemPatterns], descendants: Option<&FromItem>) -> Query {
    let named = BTreeSet::from_iter(lists.iter().flat_map(|list| {
        list.mapped_ancestors().map(|(code, ancestor)| (code, ancestor, !list.is_exact))
    }));
    let rows = named
        .into_iter()
        .map(|(code, ancestor, is_wide)| vec![string(code), string(ancestor), is_wide.into()]);
    let named = FromItem::values(rows.collect(), "named", &["code", "ancestor", "has_descendants"]);
    let below = descendants.map(|table| {
        let pairs = select(("descendant", "named.ancestor")).from(&named);
        pairs
            .join(table.alias("below"), col("below.ancestor").equals("named.code"))
            .filter("has_descendants")
    });
    union([select((col("code").named("target"), "ancestor")).from(&named)].into_iter().chain(below))
}

/// For each foreign concept among the `pairs`, the ancestors that no other of them lies under.
fn deepest_ancestors(pairs: &FromItem) -> Select {
    let is_deeper = all((
        col("deeper.concept").equals("pairs.concept"),
        col("deeper.ancestor").differs("pairs.ancestor"),
        substr("deeper.ancestor", 1, length("pairs.ancestor")).equals("pairs.ancestor"),
    ));
    select_distinct(("pairs.concept", "pairs.code_system", col("pairs.ancestor").named("code")))
        .from(pairs)
        .left_join(pairs.alias("deeper"), is_deeper)
        .filter(("pairs.is_foreign", col("deeper.concept").is_null()))
}

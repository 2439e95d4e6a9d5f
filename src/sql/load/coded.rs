//! The codes in an `[[events]]` table, and which of its rows the study needs.

use super::cells::{CellReader, SourceRows, fits, without_zero_fraction};
use super::code_sets::Hierarchies;
use super::codes::{CodeRules, normal_form_in};
use super::loader::Loader;
use super::vocabulary::ConceptTables;
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::{EventsMap, Slot, SystemOrigin};
use crate::sql::tree::*;

/// A view with a row for each code of each row of a table, and at least one for each of those.
pub struct CodedRows<'a> {
    pub view: Ident,
    pub map: &'a EventsMap,
    pub rows: SourceRows<'a>,
    /// Whether a row can have several codes, and so needs its `row_mark`.
    pub has_several: bool,
}

impl<'a> Loader<'a> {
    pub fn coded(
        &mut self,
        map: &'a EventsMap,
        hierarchies: &Hierarchies,
        concepts: Option<&ConceptTables>,
    ) -> Result<CodedRows<'a>, Diagnostic> {
        let rows = self.rows(&map.source, &map.codes)?;
        let matched = map.source.columns.len()..rows.cells.len();
        let slots = Vec::from_iter(map.codes.iter().copied().chain(matched));
        let concepts = concepts.filter(|_| matches!(map.system, SystemOrigin::Concepts(_)));
        let inherits = concepts.is_some_and(|concepts| !concepts.inherited.is_empty());
        let has_several = slots.len() > 1 || map.split.is_some() || inherits;
        let mut cells = rows.reader();
        let rules = self.code_rules(map, &mut cells);
        let (input, mut code) = match has_several {
            true => {
                (self.each_code(map, &rows, &slots), cells.part_as_code(col("one_code"), &rules))
            }
            false => (rows.query.clone(), cells.code(slots[0], &rules)),
        };
        if !map.no_code.is_empty() {
            code = cells.layers.define("code", code.only_if(!fits(&code, &map.no_code)));
        }
        if let Some(default) = &map.default_code {
            code = cells.layers.define("code", coalesce(code, string(default)));
        }
        let verdicts = self.verdicts(map, &mut cells, &code, slots[0]);
        let mut query =
            select((rows.columns(), has_several.then_some("row_mark"), "unjoined", verdicts));
        if let Some(concepts) = concepts {
            let is_its = col("concepts.concept").equals(without_zero_fraction(&code));
            query = query.left_join(concepts.codes().alias("concepts"), is_its);
        }
        let systems = self.systems_of(map);
        let sets =
            self.codes.iter().filter(|set| set.systems().iter().any(|it| systems.contains(it)));
        let is_asked = any(sets.map(|set| hierarchies.test(set)));
        let is_needed = holds(all(("passes", col("code").not_null(), is_asked)));
        let coded = cells.query_over(input, query).fenced().alias("coded");
        let query = select(("*", is_needed.named("needed"))).from(coded);
        let title = &rows.title;
        let comment =
            format!("The rows of {title}, with their codes and whether the study needs them.");
        Ok(CodedRows { view: self.steps.view(title, &comment, query), map, rows, has_several })
    }

    /// Each row once for each of its codes, as `one_code`.
    fn each_code(&self, map: &EventsMap, rows: &SourceRows, slots: &[Slot]) -> Select {
        let mut cells = rows.reader();
        let mark = cells.layers.define("row", row_mark()).named("row_mark");
        let rules = self.code_rules(map, &mut cells);
        let texts = slots.iter().map(|slot| cells.code(*slot, &rules));
        let each = match &map.split {
            // The space keeps a row without codes from vanishing.
            Some(separator) => each_part(concat((concat_ws(separator, texts), ' ')), separator),
            None => each_of(texts),
        };
        let query = cells.query(select((rows.columns(), "unjoined", mark, each.named("one_code"))));
        select("*").from(query.alias("each_code"))
    }

    /// The columns that tell what a row is, given its code as it is written in `slot`.
    fn verdicts(
        &self,
        map: &EventsMap,
        cells: &mut CellReader,
        code: &Sql,
        slot: Slot,
    ) -> [SelectItem; 7] {
        let passes = cells.passes(&map.filter);
        let passes = cells.layers.define("passes", passes);
        let (system, normal) =
            cells.only_if(&passes, |cells| self.system_and_code(map, cells, code));
        let mut has_code = code.not_null();
        if let SystemOrigin::Named(_) = map.system {
            // A row of a system that the study does not use is just not needed.
            let is_used = system.is_in(self.systems.iter().map(String::as_str).chain([""]));
            has_code = has_code.and(system.not_null()).or(!is_used);
        }
        let is_rounded = normal.like("%+%").and(code.matches("[0-9]([.,][0-9]+)?[eE][+][0-9]+"));
        let problem = "a code has been turned into a rounded number; store codes as text";
        cells.fault(Some(slot), passes.and(is_rounded), problem);
        let code_slots = map.codes.iter().copied().chain(map.system.slot());
        let joins_code = any(code_slots.map(|slot| &cells.cell(slot).is_joined));
        let joins_filter = any(map.filter.iter().map(|(slot, _)| &cells.cell(*slot).is_joined));
        let needs_partner = match map.source.join {
            Some(_) => col("unjoined").and(when(&passes, joins_code).otherwise(joins_filter)),
            None => false.into(),
        };
        // A fault in the id counts only in rows that are needed, so it is no part of this.
        let code_fault = cells.first_fault();
        [
            needs_partner.named("needs_partner"),
            cells.id(map.person).named("id"),
            passes.named("passes"),
            holds(has_code).named("has_code"),
            system.named("code_system"),
            normal.named("code"),
            code_fault.named("code_fault"),
        ]
    }

    /// The systems that the table may have, and that the study uses.
    fn systems_of(&self, map: &EventsMap) -> Vec<&str> {
        let possible = map.systems();
        let used = self.systems.iter().map(String::as_str);
        used.filter(|name| possible.as_ref().is_none_or(|all| all.contains(*name))).collect()
    }

    fn code_rules(&self, map: &EventsMap, cells: &mut CellReader) -> CodeRules {
        let SystemOrigin::Named(named) = &map.system else {
            return CodeRules::new(self.mapping, &null(), &[]);
        };
        // Its faults count only in the rows that pass, and are noted with those.
        let system = cells.without_faults(|cells| cells.system(named));
        CodeRules::new(self.mapping, &system, &self.systems_of(map))
    }

    /// The code is NULL in a system that the study does not use.
    fn system_and_code(&self, map: &EventsMap, cells: &mut CellReader, code: &Sql) -> (Sql, Sql) {
        let has_concepts = self.mapping.concepts_for(|name| self.systems.contains(name)).is_some();
        let (system, mut code) = match &map.system {
            SystemOrigin::Concepts(_) if has_concepts => {
                return (col("concepts.code_system"), col("concepts.code"));
            }
            SystemOrigin::Concepts(_) => return (null_of(SqlType::Text), null_of(SqlType::Text)),
            SystemOrigin::Named(named) => (cells.system(named), code.clone()),
            SystemOrigin::Prefixes(prefixes) => {
                let mut longest_first = Vec::from_iter(prefixes);
                longest_first.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
                let mut systems = case([]);
                let mut rests = case([]);
                for (prefix, system) in longest_first {
                    let length = prefix.chars().count();
                    let starts = upper(substr(code, 1, length)).equals(upper(string(prefix)));
                    systems = systems.when(&starts, string(system));
                    rests = rests.when(starts, trim(substr_from(code, length + 1)));
                }
                [systems, rests].map(|cases| cells.layers.define("by prefix", cases.end())).into()
            }
        };
        if map.pad > 0 {
            let stem = split_part(&code, '.', 1);
            let zeros = repeat('0', (Sql::from(map.pad) - length(&stem)).cast(SqlType::Int));
            let padded = when(stem.matches("[0-9]*"), concat((zeros, &code))).otherwise(code);
            code = cells.layers.define("padded", padded);
        }
        let normal = normal_form_in(self.mapping, &self.systems_of(map), &system, &code);
        (system, cells.layers.define("normal code", normal))
    }
}

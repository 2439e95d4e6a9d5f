//! The codes in an `[[events]]` table, and which of its rows the study needs.

use super::cells::{CellReader, SourceRows, fits, without_zero_fraction};
use super::code_sets::Hierarchies;
use super::codes::{CodeRules, normal_form_in};
use super::distinct_cells::DistinctCells;
use super::loader::Loader;
use super::vocabulary::ConceptTables;
use crate::base::diagnostic::Diagnostic;
use crate::data::CellKind;
use crate::data::mapping::{EventsMap, Slot, SystemOrigin};
use crate::sql::tallies::people_bits;
use crate::sql::tree::*;

/// What the table `codes` says of each combination of cells.
const VERDICTS: [&str; 5] = ["passes", "has_code", "code_system", "code", "code_fault"];

pub struct CodedRows<'a> {
    /// A row for each code of each row of the table, and at least one for each of those.
    view: Ident,
    keys: Vec<Ident>,
    /// A row for each code of each combination of cells: the [`VERDICTS`], whether it is `needed`,
    /// its `n_rows` and, outside a script, their [`people_bits`].
    pub codes: Ident,
    pub map: &'a EventsMap,
    pub rows: SourceRows<'a>,
    /// Whether a row can have several codes, and so needs its `row_mark`.
    pub has_several: bool,
}

impl CodedRows<'_> {
    /// The rows of the view whose code passes a test, with their `id` and what `codes` says of them.
    pub fn rows_where(&self, test: Sql) -> Select {
        let verdicts = (VERDICTS, "needed");
        let codes = select((&self.keys[..], verdicts)).from(&self.codes).filter(test);
        let is_same = self
            .keys
            .iter()
            .map(|key| Ident::from("codes").col(key).equals(Ident::from("site_rows").col(key)));
        let columns =
            (self.rows.columns(), self.has_several.then_some("row_mark"), "unjoined", verdicts);
        let joined = select(columns.clone()).from(self.view.alias("site_rows"));
        let joined = joined.join_small(codes, "codes", all(is_same));
        let mut cells = self.rows.reader();
        let id = cells.id(self.map.person).named("id");
        cells.query_over(joined, select((columns, id)))
    }

    /// Whether a row lacks the partner that would have given its code, or its `where` column.
    pub fn needs_partner(&self) -> Sql {
        let CodedRows { map, rows, .. } = self;
        let code_slots = map.codes.iter().copied().chain(map.system.slot());
        let joins_code = any(code_slots.map(|slot| &rows.cells[slot].is_joined));
        let joins_filter = any(map.filter.iter().map(|(slot, _)| &rows.cells[*slot].is_joined));
        match map.source.join {
            Some(_) => col("unjoined").and(when("passes", joins_code).otherwise(joins_filter)),
            None => false.into(),
        }
    }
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
        let mut distinct = DistinctCells::default();
        let deciding = map.filter.iter().map(|(slot, _)| *slot).chain(map.system.slot());
        deciding.for_each(|slot| distinct.add_slot(&rows, slot));
        distinct.add_flag(col("unjoined"), map.source.join.is_some());
        let mut cells = rows.reader();
        let rules = self.code_rules(map, &mut cells);
        let (input, mut code) = if has_several {
            distinct.add(&col("one_code"), CellKind::Other);
            (self.each_code(map, &rows, &slots), cells.part_as_code(col("one_code"), &rules))
        } else {
            distinct.add_slot(&rows, slots[0]);
            (rows.query.clone(), cells.code(slots[0], &rules))
        };
        let title = &rows.title;
        let keyed = select(("*", distinct.keys())).from(input.alias("site_rows"));
        let view = self.steps.view(title, &format!("The rows of {title}."), keyed);
        if !map.no_code.is_empty() {
            code = cells.layers.define("code", code.only_if(!fits(&code, &map.no_code)));
        }
        if let Some(default) = &map.default_code {
            code = cells.layers.define("code", coalesce(code, string(default)));
        }
        let keys = distinct.key_names();
        let bits = self.lookup.is_some().then_some("bits");
        let kept: Vec<Sql> = (&keys[..], distinct.columns(), "n_rows", bits).into_items();
        let mut query = select((&kept[..], self.verdicts(map, &mut cells, &code, slots[0])));
        if let Some(concepts) = concepts {
            let is_its = col("concepts.concept").equals(without_zero_fraction(&code));
            query = query.left_join(concepts.codes().alias("concepts"), is_its);
        }
        let read = cells.query_over(self.combinations(map, &rows, &view, &distinct), query);
        let columns = (kept, VERDICTS).into_items();
        let systems = self.systems_of(map);
        let sets =
            self.codes.iter().filter(|set| set.systems().iter().any(|it| systems.contains(it)));
        let (query, is_asked) =
            hierarchies.test_all(sets.map(|set| &**set), read.fenced(), columns);
        let is_needed = holds(all(("passes", col("code").not_null(), is_asked)));
        let comment = "Each code in them, as it is written and as it is read, and whether the study needs it.";
        let query = query.and_select(is_needed.named("needed"));
        let codes = self.steps.table(&format!("codes in {title}"), comment, query);
        Ok(CodedRows { view, keys, codes, map, rows, has_several })
    }

    /// A row for each combination of cells in the view.
    fn combinations(
        &self,
        map: &EventsMap,
        rows: &SourceRows,
        view: &Ident,
        distinct: &DistinctCells,
    ) -> Select {
        let keys = distinct.key_names();
        let query =
            select((&keys[..], distinct.of_group(), count_rows().named("n_rows"))).group_by(keys);
        if self.lookup.is_none() {
            return query.from(view);
        }
        let person = &rows.cells[map.person];
        if person.kind == CellKind::Whole && rows.format.missing.is_empty() {
            let bits = people_bits(person.column.cast(SqlType::Text));
            return query.and_select(bits.named("bits")).from(view);
        }
        let mut cells = rows.reader();
        let bits = people_bits(cells.id(map.person));
        cells.query_over(select("*").from(view), query.and_select(bits.named("bits")))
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

    /// The [`VERDICTS`] of a row, given its code as it is written in `slot`.
    fn verdicts(
        &self,
        map: &EventsMap,
        cells: &mut CellReader,
        code: &Sql,
        slot: Slot,
    ) -> [SelectItem; 5] {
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
        // A fault in the id counts only in rows that are needed, so it is no part of this.
        let code_fault = cells.first_fault();
        [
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

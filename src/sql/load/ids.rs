//! Reads the ids of people, and the keys of joins.

use super::cells::{CellReader, SourceCell, whole_part_if, written};
use super::loader::Loader;
use super::markers::{respelt_ids, unless_blank};
use crate::data::CellKind;
use crate::data::mapping::{Slot, SourceFormat};
use crate::sql::tree::*;

/// Its group is the number. With a zero in front, an id is text.
const WITH_ZERO_FRACTION: &str = "(0|-?[1-9][0-9]*)[.]0+";
/// From 2^53 on, a number with a fraction has been a float.
const ROUNDED: &str = "[0-9]([.,][0-9]+)?[eE][+][0-9]+|-?(9|[1-9][0-9]{1,3})[0-9]{15}[.]0+";

pub fn join_key((column, kind): &TypedValue, format: &SourceFormat) -> Sql {
    let text = written(column, *kind);
    if *kind != CellKind::Other && format.missing.is_empty() {
        return text;
    }
    unless_blank(&text, format, &[]).groups(WITH_ZERO_FRACTION, 1)
}

impl CellReader<'_> {
    pub fn id(&mut self, slot: Slot) -> Sql {
        let mut id = self.text(slot);
        if self.cell(slot).kind != CellKind::Whole {
            self.find_faults_of_id(slot, &id);
            id = self.define(slot, whole_part_if(&id, WITH_ZERO_FRACTION));
        }
        for marker in respelt_ids(self.format) {
            id = self.define(slot, nullif(id, string(marker)));
        }
        id
    }

    fn find_faults_of_id(&mut self, slot: Slot, text: &Sql) {
        let SourceCell { column, kind, .. } = self.cell(slot);
        let is_rounded = match kind {
            CellKind::Real => abs(column).ge(9e15).or(text.like("%.%")),
            CellKind::Decimal => column.differs(floor(column)),
            _ => text.like("%+%").or(text.like("%.%0")).and(text.matches(ROUNDED)),
        };
        self.fault(Some(slot), is_rounded, "an id is a rounded number, so two people could share it; store ids as text or whole numbers");
        let is_total = upper(text).is_in(["TOTAL", "TOTALS", "GRAND TOTAL", "SUM"]);
        self.fault(Some(slot), is_total, "a row looks like one of totals, not a person; remove it");
    }
}

impl Loader<'_> {
    /// Keeps a query of some `id`s from a column for [`Loader::refuse_exponents`], if it holds text.
    pub fn note_ids(&mut self, cell: &SourceCell, query: Select) {
        self.text_ids.extend((cell.kind == CellKind::Other).then_some(query));
    }

    /// The same for the rows of a table whose id is of no known `person`.
    pub fn note_unknown_ids(&mut self, cell: &SourceCell, table: &Ident) {
        self.note_ids(cell, select("id").from(table).filter(col("person").is_null()));
    }

    /// readr writes 15000 as `15e3`. Only among ids with letters is that an id as it stands.
    pub fn refuse_exponents(&mut self, people: &Ident) {
        if self.text_ids.is_empty() {
            return;
        }
        let ids = union_all(self.text_ids.drain(..).chain([select("id").from(people)]));
        let is_word = !col("id").matches("[-+]?[0-9.]+([eE][-+]?[0-9]+)?");
        let has_exponent = col("id").like("%e%").and(col("id").matches("[1-9][0-9.]*e0*1?[0-9]"));
        let fault = string(
            "some ids are numbers with an exponent, as R writes them; store ids as whole numbers, or with all their digits",
        );
        let query = select(fault.named("fault")).from(ids.alias("ids"));
        let query = query.having(bool_or(has_exponent).and(!bool_or(is_word)));
        self.steps.refuse("ids with exponents", "Ids that stand for other digits.", query);
    }
}

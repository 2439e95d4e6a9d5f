//! The names of what loading has made.

use std::collections::BTreeSet;

use super::code_sets::Hierarchies;
use super::ledger::TableLedger;
use crate::plan::{ColumnShape, Schema};
use crate::sql::steps::plain_name;
use crate::sql::tree::*;

pub const EVENT_FIELDS: [&str; 7] =
    ["person", "first_day", "last_day", "first_time", "last_time", "code_system", "code"];

pub struct Loaded {
    /// `person`, `id`, `whole_id`, `birth`, `death`, its columns and its links.
    pub people: Ident,
    /// `person`, `first_day` and `last_day`.
    pub periods: Ident,
    /// The [`EVENT_FIELDS`], its columns and `event`.
    pub events: Ident,
    pub columns: MappedColumns,
    pub hierarchies: Hierarchies,
    pub ledger: Vec<TableLedger>,
    /// For each table of events, a table of all its codes, and its systems if its cells do not name them.
    pub coded: Vec<(Ident, Option<BTreeSet<String>>)>,
    pub labels: Vec<Select>,
    /// `code_system`, `code` and `ancestor`, in the systems that are rolled up.
    pub ancestors: Vec<Ident>,
}

pub struct MappedColumns {
    pub of_people: Vec<MappedColumn>,
    pub of_events: Vec<MappedColumn>,
    pub links: Vec<MappedColumn>,
}

impl MappedColumns {
    pub fn of(schema: Schema) -> MappedColumns {
        let links = schema.links.into_iter().map(|name| (name, ColumnShape::Number));
        MappedColumns {
            of_people: MappedColumn::all("p", schema.person_columns),
            of_events: MappedColumn::all("e", schema.event_columns),
            links: MappedColumn::all("link", links),
        }
    }
}

pub struct MappedColumn {
    /// In the mapping.
    pub name: String,
    pub column: Ident,
    pub kind: SqlType,
}

impl MappedColumn {
    fn all(prefix: &str, columns: impl IntoIterator<Item = (String, ColumnShape)>) -> Vec<Self> {
        Vec::from_iter(columns.into_iter().enumerate().map(|(at, (name, shape))| {
            let kind = match shape {
                ColumnShape::Number => SqlType::Double,
                ColumnShape::Date => SqlType::Date,
                ColumnShape::Category(_) => SqlType::Text,
            };
            MappedColumn {
                column: format!("{prefix}{at}_{}", plain_name(&name)).into(),
                name,
                kind,
            }
        }))
    }

    /// As a key that every engine sorts alike.
    pub fn ordered(&self) -> Sql {
        if self.kind == SqlType::Text { bytewise(&self.column) } else { (&self.column).into() }
    }

    /// As an item of a select list.
    pub fn holding(&self, value: Sql) -> SelectItem {
        value.cast(self.kind).named(&self.column)
    }
}

pub fn columns_of(all: &[MappedColumn]) -> Vec<Sql> {
    all.iter().map(|mapped| Sql::from(&mapped.column)).collect()
}

pub fn column_of<'a>(all: &'a [MappedColumn], name: &str) -> &'a Ident {
    &all.iter().find(|mapped| mapped.name == name).expect("the compiler checks names").column
}

//! Builds queries, and what they read.

use std::sync::Arc;

use super::expressions::{conversions, template};
use super::lists::SqlList;
use super::nodes::*;

conversions! {
    Select => Query: |select| Query(Arc::new(QueryNode::Select(Box::new(select))));
    &Query => Query: |query| query.clone();
    Query => FromItem: |query| FromItem::new(FromSource::Subquery(query));
    &Query => FromItem: |query| query.clone().into();
    Select => FromItem: |select| Query::from(select).into();
    Ident => FromItem: |table| FromItem::table([table]);
    &Ident => FromItem: |table| table.clone().into();
    &FromItem => FromItem: |item| item.clone();
}

impl FromItem {
    pub(super) fn new(source: FromSource) -> FromItem {
        FromItem { source, alias: None, columns: Vec::new() }
    }

    pub fn table(path: impl IntoIterator<Item = Ident>) -> FromItem {
        FromItem::new(FromSource::Table(path.into_iter().collect()))
    }

    /// A site's `schema.table`. A part in double quotes keeps its capitals.
    pub fn of_site(path: &str) -> FromItem {
        FromItem::table(path.split('.').map(|part| {
            let quoted = part.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            quoted.map_or_else(|| Ident::folded(part), Ident::exact)
        }))
    }

    /// `VALUES`, with a name for it and for its columns.
    pub fn values(rows: Vec<Vec<Sql>>, alias: &'static str, columns: &[&'static str]) -> FromItem {
        let rows = rows.into_iter().map(|row| template("({..})", row));
        let query = Query(Arc::new(QueryNode::Values(rows.collect())));
        FromItem {
            columns: columns.iter().map(|&name| name.into()).collect(),
            ..query.alias(alias)
        }
    }
}

/// `AS`, for a table or a query.
pub trait Aliased: Into<FromItem> + Clone {
    fn alias(&self, alias: impl Into<Ident>) -> FromItem {
        FromItem { alias: Some(alias.into()), ..self.clone().into() }
    }
}

impl Aliased for Ident {}
impl Aliased for Select {}
impl Aliased for Query {}
impl Aliased for FromItem {}

pub fn select(items: impl SqlList<SelectItem>) -> Select {
    Select { items: items.into_items(), ..Select::default() }
}

pub fn select_distinct(items: impl SqlList<SelectItem>) -> Select {
    select(items).distinct()
}

pub fn union_all(members: impl IntoIterator<Item: Into<Query>>) -> Query {
    union_of(true, members.into_iter().map(Into::into).collect())
}

pub fn union(members: impl IntoIterator<Item: Into<Query>>) -> Query {
    union_of(false, members.into_iter().map(Into::into).collect())
}

fn union_of(keeps_repeats: bool, mut members: Vec<Query>) -> Query {
    match members.len() {
        1 => members.remove(0),
        _ => Query(Arc::new(QueryNode::Union { keeps_repeats, members })),
    }
}

pub fn exists(query: impl Into<Query>) -> Sql {
    template("EXISTS {0}", Sql::new(SqlNode::Subquery(query.into())))
}

impl Select {
    pub fn with(mut self, name: Ident, query: impl Into<Query>) -> Select {
        self.with.push(CommonTable { name, recursive: None, query: query.into() });
        self
    }

    pub fn with_recursive(mut self, name: Ident, columns: &[&'static str], query: Query) -> Select {
        let recursive = Some(columns.iter().map(|&name| name.into()).collect());
        self.with.push(CommonTable { name, recursive, query });
        self
    }

    pub fn and_select(mut self, items: impl SqlList<SelectItem>) -> Select {
        items.add_to(&mut self.items);
        self
    }

    pub fn distinct(self) -> Select {
        Select { is_distinct: true, ..self }
    }

    pub fn from(self, source: impl Into<FromItem>) -> Select {
        Select { from: Some(source.into()), ..self }
    }

    pub fn join(self, other: impl Into<FromItem>, on: Sql) -> Select {
        self.joining(JoinClause::Inner(other.into(), on))
    }

    /// A join that moves no row of the other side between machines.
    pub fn join_small(self, small: Select, alias: &'static str, on: Sql) -> Select {
        Select { broadcast: Some(alias.into()), ..self.join(small.alias(alias), on) }
    }

    pub fn left_join(self, other: impl Into<FromItem>, on: Sql) -> Select {
        self.joining(JoinClause::Left(other.into(), on))
    }

    pub fn cross_join(self, other: impl Into<FromItem>) -> Select {
        self.joining(JoinClause::Cross(other.into()))
    }

    fn joining(mut self, join: JoinClause) -> Select {
        self.joins.push(join);
        self
    }

    /// `WHERE`, of all these tests and any earlier ones.
    pub fn filter(mut self, tests: impl SqlList) -> Select {
        tests.add_to(&mut self.filters);
        self
    }

    pub fn group_by(self, keys: impl SqlList) -> Select {
        Select { groups: keys.into_items(), ..self }
    }

    pub fn having(self, test: Sql) -> Select {
        Select { having: Some(test), ..self }
    }

    pub fn order_by(self, keys: impl SqlList<SortKey>) -> Select {
        Select { order: keys.into_items(), ..self }
    }

    pub fn one_row(self) -> Select {
        Select { keeps_one_row: true, ..self }
    }

    /// As a subquery, its columns are worked out once, and not wherever they are used.
    pub fn fenced(self) -> Select {
        Select { is_fenced: true, ..self }
    }

    /// The expressions of its select list and its `WHERE`.
    pub fn expressions(&self) -> impl Iterator<Item = &Sql> {
        self.items.iter().map(|item| &item.value).chain(&self.filters)
    }
}

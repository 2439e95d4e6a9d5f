//! A script as named steps, each of which makes one temporary table or view.

use super::tree::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    /// Worked out wherever it is used.
    View,
    /// Worked out once.
    Table,
    /// Makes nothing, and stops the work unless the `fault` in its query's one row is NULL.
    Check,
}

#[derive(Debug)]
pub struct SqlStep {
    pub name: Ident,
    pub kind: StepKind,
    pub query: Query,
    pub comment: String,
}

impl SqlStep {
    /// What it makes in a dialect.
    fn object(&self, dialect: DialectRef) -> Option<SqlObject> {
        match (self.kind, dialect.profile().storage) {
            (StepKind::Check, _) => None,
            (StepKind::Table, TableStorage::Temporary { .. }) => Some(SqlObject::Table),
            (StepKind::View, _) | (_, TableStorage::Schema { .. }) => Some(SqlObject::View),
        }
    }

    pub(super) fn creation(&self, dialect: DialectRef) -> SqlStatement {
        let query = self.query.clone();
        match self.object(dialect) {
            Some(object) => SqlStatement::CreateTemporary(object, self.name.clone(), query),
            None => SqlStatement::FailOnFault(query),
        }
    }

    pub(super) fn removal(&self, dialect: DialectRef) -> Option<SqlStatement> {
        Some(SqlStatement::Drop(self.object(dialect)?, self.name.clone()))
    }
}

/// Letters and digits that need no quotes, and few enough for any engine.
pub(super) fn plain_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("_").to_lowercase().chars().take(40).collect()
}

pub(super) struct SqlSteps {
    pub dialect: DialectRef,
    /// Those that have not been run or printed yet.
    pub waiting: Vec<SqlStep>,
    count: usize,
}

impl SqlSteps {
    pub fn new(dialect: DialectRef) -> SqlSteps {
        SqlSteps { dialect, waiting: Vec::new(), count: 0 }
    }

    /// The number in its name keeps it from hiding a table of the site's.
    pub fn add(&mut self, kind: StepKind, name: &str, comment: &str, query: Query) -> Ident {
        self.count += 1;
        let name = Ident::from(format!("s{:02}_{}", self.count, plain_name(name)));
        self.waiting.push(SqlStep { name: name.clone(), kind, query, comment: comment.into() });
        name
    }

    pub fn view(&mut self, name: &str, comment: &str, query: impl Into<Query>) -> Ident {
        self.add(StepKind::View, name, comment, query.into())
    }

    pub fn table(&mut self, name: &str, comment: &str, query: impl Into<Query>) -> Ident {
        self.add(StepKind::Table, name, comment, query.into())
    }

    /// Stops the work with the least `fault` of a table, if it has any.
    pub fn check(&mut self, name: Ident, comment: &str) {
        let query = select(min("fault").named("fault")).from(&name).into();
        self.waiting.push(SqlStep { name, kind: StepKind::Check, query, comment: comment.into() });
    }

    /// A view of rows with a `fault`, and a check that there are none.
    pub fn refuse(&mut self, name: &str, comment: &str, faults: Select) {
        let view = self.view(name, comment, faults);
        self.check(view, "Stop if there is one.");
    }
}

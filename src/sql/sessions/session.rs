//! What studyc asks of a connection to an engine.

use crate::base::diagnostic::Diagnostic;
use crate::data::CellKind;
use crate::sql::steps::SqlStep;
use crate::sql::tree::DialectRef;

/// A cell of a result. Days come as numbers since 1970.
#[derive(Debug, Clone, Copy)]
pub enum Datum<'a> {
    Null,
    Whole(i64),
    Number(f64),
    Truth(bool),
    Text(&'a str),
}

pub trait Session: Send {
    fn dialect(&self) -> DialectRef;

    fn execute(&mut self, statement: &str) -> Result<(), Diagnostic>;

    /// Hands on the rows of a query, in its order.
    fn fetch(&mut self, query: &str, row: &mut dyn FnMut(&[Datum])) -> Result<(), Diagnostic>;

    /// The columns of a query, which is not run.
    fn columns(&mut self, query: &str) -> Result<Vec<(String, CellKind)>, Diagnostic>;

    /// Makes a table or a view.
    fn make(&mut self, step: &SqlStep) -> Result<(), Diagnostic> {
        let dialect = self.dialect();
        dialect.statements(&step.creation(dialect)).iter().try_for_each(|text| self.execute(text))
    }
}

/// With all that stands in quotes left out.
pub fn without_quoted(message: &str) -> String {
    match (message.find(['"', '\'', '«', '„']), message.rfind(['"', '\'', '»', '“'])) {
        (Some(first), Some(last)) if first < last => {
            format!("{}…{}", &message[..first], &message[message.ceil_char_boundary(last + 1)..])
        }
        (Some(first), _) => format!("{}…", &message[..first]),
        _ => message.to_owned(),
    }
}

impl<'a> Datum<'a> {
    pub fn whole(self) -> Option<i64> {
        if let Datum::Whole(number) = self { Some(number) } else { None }
    }

    pub fn text(self) -> Option<&'a str> {
        if let Datum::Text(text) = self { Some(text) } else { None }
    }
}

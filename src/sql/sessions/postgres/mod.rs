//! PostgreSQL, in which a session's temporary tables go when it ends.

mod certificates;
mod connection;
mod hosts;
mod settings;
mod tls;
mod verification;

use postgres::fallible_iterator::FallibleIterator;
use postgres::types::Type;
use postgres::{Client, Error, Row};

use super::session::{Datum, Session, without_quoted};
use crate::base::diagnostic::Diagnostic;
use crate::data::CellKind;
use crate::sql::tree::DialectRef;

/// The classes of errors that are about the query, the session or the server, and so quote no cell.
const HARMLESS: [&str; 10] = ["08", "0A", "25", "3F", "40", "42", "53", "54", "55", "57"];

pub(super) struct Postgres {
    client: Client,
    /// In the locale `C`, `upper` leaves all letters but a to z as they are.
    folds_all_letters: bool,
}

impl Postgres {
    pub fn connect() -> Result<Postgres, Diagnostic> {
        let mut client = connection::connect()?;
        let folds_all_letters =
            client.query_one("SELECT upper('ö') = 'Ö'", &[]).is_ok_and(|row| row.get(0));
        Ok(Postgres { client, folds_all_letters })
    }
}

fn failure(error: Error) -> Diagnostic {
    let Some(report) = error.as_db_error() else {
        let causes = connection::causes(&error);
        return Diagnostic::error(format!("the connection to PostgreSQL was lost: {causes}"));
    };
    let state = report.code().code();
    let message = report.message();
    let message = match state.get(..2).unwrap_or_default() {
        class if HARMLESS.contains(&class) => message.to_owned(),
        // A data exception has the value after a colon, in quotes, or as digits.
        "22" => without_quoted(message.split(':').next().unwrap_or_default())
            .replace(|c: char| c.is_ascii_digit(), "9"),
        _ => "its message is left out, since it could quote a cell".to_owned(),
    };
    Diagnostic::error(format!("PostgreSQL failed: {message}"))
        .note(format!("the SQLSTATE is {state}"))
}

fn datum(row: &Row, at: usize) -> Result<Datum<'_>, Error> {
    let known = match *row.columns()[at].type_() {
        Type::INT8 => row.try_get::<_, Option<_>>(at)?.map(Datum::Whole),
        Type::INT4 => row.try_get::<_, Option<i32>>(at)?.map(i64::from).map(Datum::Whole),
        Type::FLOAT8 => row.try_get::<_, Option<_>>(at)?.map(Datum::Number),
        Type::BOOL => row.try_get::<_, Option<_>>(at)?.map(Datum::Truth),
        _ => row.try_get::<_, Option<_>>(at)?.map(Datum::Text),
    };
    Ok(known.unwrap_or(Datum::Null))
}

impl Session for Postgres {
    fn dialect(&self) -> DialectRef {
        DialectRef::POSTGRES
    }

    fn execute(&mut self, statement: &str) -> Result<(), Diagnostic> {
        let literals = statement.split('\'').skip(1).step_by(2);
        if !self.folds_all_letters
            && statement.contains("upper(")
            && literals.flat_map(str::chars).any(|c| !c.is_ascii() && c.is_alphabetic())
        {
            let error = Diagnostic::error(
                "this database cannot compare letters beyond a to z without regard to case",
            );
            return Err(error.help(
                "the study or the mapping has such letters, so use a database with a UTF-8 locale",
            ));
        }
        self.client.batch_execute(statement).map_err(failure)
    }

    fn fetch(&mut self, query: &str, each: &mut dyn FnMut(&[Datum])) -> Result<(), Diagnostic> {
        let mut rows = self.client.query_raw(query, [0_i32; 0]).map_err(failure)?;
        while let Some(row) = rows.next().map_err(failure)? {
            let cells = (0..row.len()).map(|at| datum(&row, at));
            each(&cells.collect::<Result<Vec<_>, _>>().map_err(failure)?);
        }
        Ok(())
    }

    fn columns(&mut self, query: &str) -> Result<Vec<(String, CellKind)>, Diagnostic> {
        let statement = self.client.prepare(query).map_err(failure)?;
        if statement.columns().iter().any(|column| *column.type_() == Type::TIMESTAMPTZ) {
            let check = self.dialect().profile().after_reading;
            check.map_or(Ok(()), |check| self.execute(check))?;
        }
        let columns = statement.columns().iter();
        Ok(columns.map(|column| (column.name().to_owned(), cell_kind(column.type_()))).collect())
    }
}

/// A `timestamptz` is read from its text, which has the local day and the offset.
fn cell_kind(kind: &Type) -> CellKind {
    match *kind {
        Type::INT2 | Type::INT4 | Type::INT8 => CellKind::Whole,
        Type::FLOAT4 | Type::FLOAT8 => CellKind::Real,
        Type::NUMERIC => CellKind::Decimal,
        Type::DATE | Type::TIMESTAMP => CellKind::Date,
        _ => CellKind::Other,
    }
}

//! Connections to the engines. No error from here holds a cell of the data, or says where the engine is.

mod postgres;
mod session;
mod spark;

pub use super::steps::SqlStep;
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::Engine;
use crate::data::{Location, Mapping};
pub use session::{Datum, Session};

pub fn connect(
    engine: &Engine,
    site: (&Mapping, &Location),
) -> Result<Box<dyn Session>, Diagnostic> {
    Ok(match engine {
        Engine::Postgres => Box::new(postgres::Postgres::connect()?),
        Engine::Spark { master, scratch } => {
            Box::new(spark::Spark::start(master.as_deref(), scratch.as_deref(), site)?)
        }
    })
}

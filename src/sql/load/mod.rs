//! From a site's tables, as `data.toml` maps them, to tables of people, periods and needed events.

mod ancestors;
mod cells;
mod code_sets;
mod coded;
mod codes;
mod dates;
mod distinct_cells;
mod events;
mod fields;
mod ids;
mod ledger;
mod loaded;
mod loader;
mod markers;
mod people;
mod periods;
mod refusals;
mod sources;
mod times;
mod vocabulary;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::spans::merged;
use super::steps::SqlSteps;
use super::tree::*;
use crate::base::code::CodeSet;
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::data::Location;
use crate::data::mapping::{Mapping, SystemOrigin};
pub(super) use code_sets::Hierarchies;
pub(super) use ledger::TableLedger;
pub(super) use loaded::{EVENT_FIELDS, Loaded, MappedColumn, column_of, columns_of};
use loader::{ColumnLookup, Loader};
pub(super) use refusals::check;

pub(super) fn load<'a>(
    steps: &'a mut SqlSteps,
    site: (&'a Mapping, &'a Location),
    codes: &'a BTreeSet<Arc<CodeSet>>,
    rolled_up: &BTreeSet<String>,
    lookup: Option<ColumnLookup<'a>>,
) -> Result<Loaded, Diagnostic> {
    let mapping = site.0;
    check(mapping, codes)?;
    let mut loader = Loader::new(steps, site, codes, lookup);
    let maps = Vec::from_iter(mapping.events_for(|system| loader.systems.contains(system)));
    let listed = mapping.people.as_ref().map(|map| loader.people(map)).transpose()?;
    let mut hierarchies = loader.hierarchies()?;
    let concepts = loader.concepts(&mut hierarchies)?;
    let coded = maps.iter().map(|map| loader.coded(map, &hierarchies, concepts.as_ref()));
    let coded = coded.collect::<Result<Vec<_>, _>>()?;
    let (people, mut periods) = listed.unwrap_or_else(|| (loader.people_of_events(&coded), None));
    let events = loader.events(&coded, &people)?;
    if let Some(observation) = &mapping.observation {
        periods = Some(loader.observation(observation, &people)?);
    }
    loader.refuse_exponents(&people);
    let no_days = ["first_day", "last_day"].map(|name| col("birth").named(name));
    let periods = periods.unwrap_or(select(("person", no_days)).from(&people).filter(false));
    let periods = merged(periods, &["person".into()], Step::Days(1), false);
    let comment = "Observation periods. Those that overlap or touch are one.";
    let periods = loader.steps.table("periods", comment, periods);
    let ancestors = loader.ancestors(rolled_up, &events, concepts.as_ref())?;
    let mut labels = loader.labels()?;
    labels.extend(
        concepts.map(|concepts| select(("code_system", "code", "label")).from(concepts.table)),
    );
    let coded = coded.into_iter().map(|rows| {
        let is_named = matches!(rows.map.system, SystemOrigin::Named(_));
        (rows.codes, rows.map.systems().filter(|_| !is_named))
    });
    let coded = coded.collect();
    let Loader { columns, ledger, .. } = loader;
    Ok(Loaded { people, periods, events, columns, hierarchies, ledger, coded, labels, ancestors })
}

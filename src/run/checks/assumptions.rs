//! Verifies against the rows what the compiler took on trust.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::read;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{join, nearest, same_letters};
use crate::data::overview::Overview;
use crate::data::{Code, Inventory};
use crate::plan::{Assumption, EventField, Extraction};
use crate::results::Policy;

/// The columns whose levels [`verify`] needs.
pub fn categories(extraction: &Extraction) -> impl Iterator<Item = &str> {
    extraction.assumptions.iter().filter_map(|(assumption, _)| match assumption {
        Assumption::PersonLevel { column, .. }
        | Assumption::EventLevel { field: EventField::Column(column), .. } => Some(column.as_str()),
        _ => None,
    })
}

pub fn verify(
    extraction: &Extraction,
    inventory: &Inventory,
    overview: &Overview,
    policy: Policy,
) -> Vec<Diagnostic> {
    let findings = extraction.assumptions.iter().filter_map(|(assumption, span)| {
        let finding = match assumption {
            Assumption::SomeSystem(systems) => absent_systems(systems, inventory, policy),
            Assumption::ClosedPeriods => overview.has_open_periods.then(|| {
                let message = "this goes on without end, because some observation periods are open";
                Diagnostic::error(message).help("set `data_end` in the data file")
            }),
            Assumption::PersonLevel { column, level }
            | Assumption::EventLevel { field: EventField::Column(column), level } => {
                absent_level(column, level, &overview.levels[column], policy)
            }
            Assumption::EventLevel { level, .. } => absent_code(level, inventory),
        };
        Some(finding?.at(*span))
    });
    findings.collect()
}

fn absent_code(written: &str, inventory: &Inventory) -> Option<Diagnostic> {
    inventory.codes.iter().all(|code| !is_written_as(code, written)).then(|| {
        Diagnostic::warning(format!("no event that the study uses has exactly the code `{written}`"))
            .help("`=` takes a whole code; for a code and all below it, write a list such as `icd10[I50]`")
    })
}

fn is_written_as(Code { code, system }: &Code, written: &str) -> bool {
    code == written || read::is_system(system) && read::is_same(code, written)
}

fn absent_systems(
    wanted: &BTreeSet<String>,
    inventory: &Inventory,
    policy: Policy,
) -> Option<Diagnostic> {
    let found = &inventory.vocabulary.systems;
    if wanted.iter().any(|system| found.contains_key(system)) {
        return None;
    }
    let quoted = |system: &String| format!("`{system}`");
    let error = Diagnostic::error(format!(
        "the data has no system {}",
        join(wanted.iter().map(quoted), "or")
    ));
    let common = found
        .iter()
        .filter(|(_, tally)| policy.may_name(tally.people()))
        .map(|(system, _)| quoted(system));
    Some(match join(common.take(12), "and") {
        common if common.is_empty() => error,
        common => error.help(format!(
            "it has {common}; `values` under `system` in the data file can rename them"
        )),
    })
}

/// A near miss is named only if enough people have it.
fn absent_level(
    column: &str,
    level: &str,
    levels: &BTreeMap<String, u64>,
    policy: Policy,
) -> Option<Diagnostic> {
    match levels.keys().filter(|known| same_letters(known, level)).count() {
        1 => None,
        0 => {
            let warning = Diagnostic::warning(format!(
                "in the rows that the study uses, `{column}` is never `{level}`"
            ));
            let common = levels.iter().filter(|(_, people)| policy.may_name(**people));
            let near = nearest(level, common.map(|(name, _)| name.as_str()));
            Some(
                near.into_iter().fold(warning, |warning, near| {
                    warning.note(format!("a near miss is `{near}`"))
                }),
            )
        }
        _ => Some(
            Diagnostic::warning(format!(
                "`{column}` spells `{level}` in several ways that differ in letter case"
            ))
            .note("a comparison matches them all, but a table shows them apart")
            .help("merge them with `values` in the data file"),
        ),
    }
}

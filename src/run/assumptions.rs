//! Verifies against the rows what the compiler took on trust.

use std::collections::BTreeSet;

use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{join, nearest, same_letters};
use crate::data::Store;
use crate::plan::{Assumption, EventField, Extraction};
use crate::results::Policy;

pub(super) fn verify(extraction: &Extraction, store: &Store, policy: Policy) -> Vec<Diagnostic> {
    let (people, events) = (&store.people, &store.events);
    let finding = |assumption: &Assumption| {
        match assumption {
        Assumption::SomeSystem(systems) => absent_systems(systems, store, policy),
        Assumption::ClosedPeriods => people.periods.iter().any(|period| period.end == Day::MAX).then(|| {
            Diagnostic::error("this goes on without end, because some observation periods are open").help("set `data_end` in the data file")
        }),
        Assumption::PersonLevel { column, level } => {
            let column_of = &people.columns[column];
            absent_level(column, level, column_of.levels(), policy, |other| {
                (0..people.count()).filter(|person| column_of.level(*person) == Some(other)).count()
            })
        }
        Assumption::EventLevel { field: EventField::Column(column), level } => {
            let column_of = &events.columns[column];
            absent_level(column, level, column_of.levels(), policy, |other| {
                (0..people.count()).filter(|person| events.rows_of(*person).any(|row| column_of.level(row) == Some(other))).count()
            })
        }
        Assumption::EventLevel { level, .. } => store.codes.iter().all(|code| code.code != *level).then(|| {
            Diagnostic::warning(format!("no event that the study uses has exactly the code `{level}`"))
                .help("`=` takes a whole code; for a code and all below it, write a list such as `icd10[I50]`")
        }),
    }
    };
    extraction
        .assumptions
        .iter()
        .filter_map(|(assumption, span)| Some(finding(assumption)?.at(*span)))
        .collect()
}

fn absent_systems(wanted: &BTreeSet<String>, store: &Store, policy: Policy) -> Option<Diagnostic> {
    let found = &store.vocabulary.systems;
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
        .filter(|(_, tally)| tally.people() >= policy.min_cell)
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
    levels: &[String],
    policy: Policy,
    people_with: impl Fn(&str) -> usize,
) -> Option<Diagnostic> {
    match levels.iter().filter(|known| same_letters(known, level)).count() {
        1 => None,
        0 => {
            let warning = Diagnostic::warning(format!(
                "in the rows that the study uses, `{column}` is never `{level}`"
            ));
            let near = nearest(level, levels.iter().map(String::as_str))
                .filter(|near| people_with(near) as u64 >= policy.min_cell);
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

//! Warns of data that looks as if its export went wrong. `docs/refresh.md` gives each rule.
//!
//! No warning holds a count, and a quarter or a year is named only where many people have records.

mod all_codes;
pub(super) mod assumptions;
mod blanks;
pub(super) mod code_lists;
mod coverage;
mod doubles;
pub(super) mod empty_cohorts;
mod empty_years;
mod evidence;
mod gaps;
pub(super) mod late_outcomes;
pub(super) mod near_misses;
pub(super) mod partial_dates;
mod reads;
mod second_look;
mod systems;
pub(super) mod times;
pub(super) mod unrecorded;
pub(super) mod unused_rows;

use std::collections::{BTreeMap, BTreeSet};

use super::records::Dataset;
use super::study::Study;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::text::join;
use crate::data::Mapping;
use crate::data::mapping::{CategoryMap, FieldMap};
use crate::data::overview::Overview;
use crate::data::overview::activity::Survey;
use crate::plan::{ColumnShape, Schema};
use evidence::{Anomaly, Evidence};

#[derive(Default)]
pub(super) struct CheckedData {
    pub warnings: Vec<Diagnostic>,
    pub deaths: u64,
}

pub(super) fn run(
    study: &Study,
    records: Dataset,
    overview: &Overview,
    progress: &dyn Progress,
) -> Result<CheckedData, Diagnostic> {
    let Study { plan, schema, site, .. } = study;
    let survey = Survey {
        table_column: table_column(&site.mapping),
        date_column: date_column(schema, overview),
        open_end: site.mapping.events.iter().find_map(|table| table.open_end).unwrap_or(Day::MAX),
    };
    let activity = &records.activity(survey)?;
    let deaths = activity.deaths.iter().sum();
    if site.is_stand_in {
        return Ok(CheckedData { deaths, ..CheckedData::default() });
    }
    let evidence = &Evidence {
        plan,
        mapping: &site.mapping,
        schema,
        inventory: records.inventory(),
        overview,
        activity,
        survey,
        policy: site.policy,
    };
    let reads = reads::Reads::of(plan);
    let mut suspicions = coverage::of_records(evidence);
    suspicions.extend(doubles::of_records(evidence));
    suspicions.extend(blanks::of_records(evidence, &reads));
    suspicions.extend(systems::renamed(evidence));
    let others = second_look::settle(&mut suspicions, evidence, |codes| {
        records.other_rows(&site.mapping, site.request(codes, progress), survey)
    });
    all_codes::add_gaps(&mut suspicions, evidence, others.as_ref());
    let mut warnings = coverage::of_people(evidence);
    warnings.extend(doubles::of_people(evidence));
    warnings.extend(blanks::of_people(evidence, &reads));
    warnings.extend(systems::without_rows(evidence));
    warnings.extend(merged(&suspicions));
    warnings.extend(times::without_times(plan, &[], records, site.policy)?);
    Ok(CheckedData { warnings, deaths })
}

/// One warning for all the subjects of which the same is said.
fn merged(suspicions: &[Anomaly]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (at, Anomaly { wording, .. }) in suspicions.iter().enumerate() {
        if suspicions[..at].iter().all(|earlier| earlier.wording != *wording) {
            let alike = suspicions.iter().filter(|other| other.wording == *wording);
            let subjects = BTreeSet::from_iter(alike.map(|other| &other.subject));
            warnings.push(wording.about(&format!("the records of {}", join(subjects, "and"))));
        }
    }
    warnings
}

/// Of the categories that only `set` gives, the one that tells most tables apart.
fn table_column(mapping: &Mapping) -> Option<&str> {
    let mut levels: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut varying = BTreeSet::new();
    for (name, (field, _)) in mapping.events.iter().flat_map(|table| &table.fields) {
        match field {
            FieldMap::Category(CategoryMap::Fixed(level)) => {
                levels.entry(name).or_default().insert(level)
            }
            _ => varying.insert(name.as_str()),
        };
    }
    levels.retain(|name, _| !varying.contains(name));
    levels.into_iter().max_by_key(|(_, levels)| levels.len()).map(|(name, _)| name)
}

/// Where no record has a date, as in spontaneous reports, the date that most people have.
fn date_column<'a>(schema: &Schema, overview: &'a Overview) -> Option<&'a str> {
    let systems = &overview.systems;
    if systems.is_empty() || !systems.keys().all(|system| schema.is_undated(system)) {
        return None;
    }
    let dates = (overview.known.iter())
        .filter(|(name, _)| schema.person_columns.get(name) == Some(&ColumnShape::Date));
    dates.max_by_key(|(_, known)| *known).map(|(name, _)| name.as_str())
}

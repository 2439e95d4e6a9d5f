//! Warns of data that looks as if its export went wrong. `docs/refresh.md` gives each rule.
//!
//! No warning holds a count, and a quarter or a year is named only where many people have records.

mod all_codes;
mod blanks;
mod coverage;
mod doubles;
mod empty_years;
mod gaps;
mod reads;
mod second_look;
mod systems;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Study;
use super::records::Records;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::text::join;
use crate::data::mapping::{CategoryMap, FieldMap};
use crate::data::overview::activity::{Activity, SeriesKey, Survey};
use crate::data::overview::{FIRST_YEAR, Overview};
use crate::data::{Inventory, Mapping};
use crate::plan::{ColumnShape, Plan, Schema};
use crate::results::Policy;
use second_look::Doubt;

/// No rule judges by fewer people than this.
const FEWEST_PEOPLE: u64 = 10;

#[derive(Default)]
pub(super) struct Checked {
    pub warnings: Vec<Diagnostic>,
    pub deaths: u64,
}

/// All that the rules read.
struct Facts<'a> {
    plan: &'a Plan,
    mapping: &'a Mapping,
    schema: &'a Schema,
    inventory: &'a Inventory,
    overview: &'a Overview,
    activity: &'a Activity,
    survey: Survey<'a>,
    policy: Policy,
}

/// Something odd about the records of one system or table.
struct Suspicion {
    /// In backticks.
    subject: String,
    wording: Wording,
    /// What rows that the study does not use may yet explain.
    doubt: Option<Doubt>,
}

#[derive(PartialEq)]
struct Wording {
    /// Follows "the records of" and the subject.
    predicate: String,
    note: String,
    help: &'static str,
}

impl Wording {
    fn about(&self, subject: &str) -> Diagnostic {
        Diagnostic::warning(format!("{subject} {}", self.predicate))
            .note(&self.note)
            .help(self.help)
    }
}

impl Facts<'_> {
    fn enough_people(&self) -> u64 {
        self.policy.at_least(FEWEST_PEOPLE)
    }

    /// The table is named only where the system has several.
    fn subject(&self, key: &SeriesKey) -> String {
        let tables = self.activity.series.keys().filter(|other| other.system == key.system);
        match self.survey.table_column.zip(key.table.as_ref()) {
            Some((column, level)) if tables.count() > 1 => {
                format!("`{}` where `{column}` is `{level}`", key.system)
            }
            _ => format!("`{}`", key.system),
        }
    }
}

pub(super) fn run(
    study: &Study,
    records: Records,
    overview: &Overview,
    progress: &dyn Progress,
) -> Result<Checked, Diagnostic> {
    let Study { plan, schema, site, .. } = study;
    let survey = Survey {
        table_column: table_column(&site.mapping),
        date_column: date_column(schema, overview),
        open_end: site.mapping.events.iter().find_map(|table| table.open_end).unwrap_or(Day::MAX),
    };
    let activity = &records.activity(survey)?;
    let deaths = activity.deaths.iter().sum();
    if site.is_stand_in {
        return Ok(Checked { deaths, ..Checked::default() });
    }
    let facts = &Facts {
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
    let mut suspicions = coverage::of_records(facts);
    suspicions.extend(doubles::of_records(facts));
    suspicions.extend(blanks::of_records(facts, &reads));
    suspicions.extend(systems::renamed(facts));
    let others = second_look::settle(&mut suspicions, facts, |codes| {
        records.other_rows(&site.mapping, site.request(codes, progress), survey)
    });
    all_codes::add_gaps(&mut suspicions, facts, others.as_ref());
    let mut warnings = coverage::of_people(facts);
    warnings.extend(doubles::of_people(facts));
    warnings.extend(blanks::of_people(facts, &reads));
    warnings.extend(systems::without_rows(facts));
    warnings.extend(merged(&suspicions));
    Ok(Checked { warnings, deaths })
}

/// One warning for all the subjects of which the same is said.
fn merged(suspicions: &[Suspicion]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (at, Suspicion { wording, .. }) in suspicions.iter().enumerate() {
        let alike = |other: &&Suspicion| other.wording == *wording;
        if !suspicions[..at].iter().any(|earlier| alike(&earlier)) {
            let subjects =
                BTreeSet::from_iter(suspicions.iter().filter(alike).map(|other| &other.subject));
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

fn year_of(quarter: usize) -> i32 {
    FIRST_YEAR + (quarter / 4) as i32
}

fn quarter_name(quarter: usize) -> String {
    format!("{} Q{}", year_of(quarter), quarter % 4 + 1)
}

/// As "in 2015", "in 2015 Q2" or "from 2015 Q2 to 2016 Q1".
fn during(quarters: &Range<usize>) -> String {
    let are_years = quarters.start.is_multiple_of(4) && quarters.end.is_multiple_of(4);
    let [first, last] = [quarters.start, quarters.end - 1].map(|quarter| {
        if are_years { year_of(quarter).to_string() } else { quarter_name(quarter) }
    });
    if first == last { format!("in {first}") } else { format!("from {first} to {last}") }
}

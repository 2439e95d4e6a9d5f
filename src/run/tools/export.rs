//! `studyc export`: a row for each entry of a cohort or a sample.

use std::collections::BTreeSet;
use std::path::Path;

use super::bench::ExampleStudy;
use super::explain::ending_name;
use super::table_file::{ExportedType, TableFile};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::text::nearest;
use crate::data::{self, Column, Store};
use crate::engine::{
    self, Inputs, Inspected, InspectedRows, InspectedTime, InspectedValue, Inspection,
};
use crate::frame::{Sampled, TimeAtRisk};
use crate::plan::{
    CohortId, ColumnShape, EARLIER_OUTCOME, FollowUpRequest, NodeId, Op, PROPENSITY_SETTING,
    PersonField, Type,
};
use crate::run::checks::times::without_times;
use crate::run::records::Dataset;
use crate::run::tasks::prepare_inspection;

/// An export is known by these.
pub const FIRST_COLUMNS: [&str; 5] = ["id", "index", "exit", "birth", "death"];
const PEOPLE_A_PART: usize = 1 << 16;

impl ExampleStudy {
    /// Gives the number of rows.
    pub fn export(
        mut self,
        name: &str,
        path: &Path,
        progress: &dyn Progress,
    ) -> Result<u64, Vec<Diagnostic>> {
        self.study.plan.extraction.cohorts.extend(self.unused_everyone.take());
        let study = &self.study;
        let extraction = self.extraction();
        if let Some(position) = self.pathways_named(name) {
            return self.export_lines(position, path, progress);
        }
        let (cohorts, sampler) = self.cohorts_named(name)?;
        self.refuse_overwriting_input(path)?;
        let is_indexed = cohorts.iter().all(|id| extraction.cohorts[id.0].is_indexed);
        let outcomes = if is_indexed { &extraction.outcomes[..] } else { &[] };
        let variables = self.columns(&cohorts);
        let earlier = self.earlier_outcomes(sampler);
        let nodes = Vec::from_iter(variables.iter().chain(&earlier).map(|(_, node)| *node));
        let typed = variables.iter().map(|(name, node)| (*name, self.kind(*node)));
        let typed = typed.chain(earlier.iter().map(|(name, _)| (*name, ExportedType::Truth)));
        let mut file = TableFile::create(path, self.heading(typed, outcomes, sampler))?;

        let store = &study.site.load(
            &self.codes(&nodes),
            &study.plan.rolled_up_systems(),
            true,
            progress,
        )?;
        if !study.site.is_stand_in {
            without_times(&study.plan, &nodes, Dataset::Loaded(store), study.site.policy)?;
        }
        let runner = study.runner(Dataset::Loaded(store), progress);
        let (classifiers, sample) = &prepare_inspection(runner, &nodes, sampler)?;
        let inputs = Inputs { store, classifiers, progress };
        let mut drawn = sample.iter().flat_map(|sample| &sample.entries);
        let mut rows = 0;
        for (stacked, id) in cohorts.into_iter().enumerate() {
            let among = (sample.as_ref())
                .map_or(InspectedRows::Entries(id), |of| InspectedRows::Sample(of, id, stacked));
            let inspection = Inspection { among, nodes: &nodes, outcomes };
            for start in (0..store.people.count()).step_by(PEOPLE_A_PART) {
                let people = start..store.people.count().min(start + PEOPLE_A_PART);
                let answers = engine::inspect(extraction, inputs, &inspection, people)?.into_iter();
                let part = Vec::from_iter(answers.map(|mut answer| {
                    let entry = drawn.next();
                    for value in &mut answer.values[variables.len()..] {
                        *value = InspectedValue::Truth(is_since_cohort_entry(value, entry));
                    }
                    self.row(answer, &inspection, entry, store)
                }));
                rows += part.len() as u64;
                file.write(&part)?;
            }
        }
        file.finish()?;
        Ok(rows)
    }

    /// A cohort; or those that an analysis draws a sample from, and its position.
    pub(super) fn cohorts_named(
        &self,
        name: &str,
    ) -> Result<(Vec<CohortId>, Option<usize>), Diagnostic> {
        let extraction = self.extraction();
        let analyses = self.study.plan.analyses.iter().enumerate();
        let samplers = analyses.filter(|(_, analysis)| analysis.method.draws.is_some());
        if let Some((position, sampler)) = samplers.clone().find(|(_, it)| it.naming.name == name) {
            return Ok((extraction.frames[sampler.frame].cohorts.clone(), Some(position)));
        }
        let mut known =
            Vec::from_iter(extraction.cohorts.iter().map(|cohort| &*cohort.naming.name));
        if let Some(id) = known.iter().position(|cohort| *cohort == name) {
            return Ok((vec![CohortId(id)], None));
        }
        known.extend(samplers.map(|(_, sampler)| &*sampler.naming.name));
        let help = match nearest(name, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("it has `{}`", known.join("`, `")),
        };
        Err(Diagnostic::error(format!("the study has no cohort `{name}`")).help(help))
    }

    /// Refuses to write over a file that the study reads.
    pub(super) fn refuse_overwriting_input(&self, path: &Path) -> Result<(), Diagnostic> {
        let is_of_data = data::is_input(&self.study.site.mapping, &self.study.site.location, path);
        if !is_of_data && !self.named_files.holds(path) {
            return Ok(());
        }
        let owner = if is_of_data { "data" } else { "study" };
        let message = format!("`{}` is one of the {owner}’s own files", path.display());
        Err(Diagnostic::error(message).help("export to another path"))
    }

    /// The definitions, and what analyses of these cohorts spell out in place.
    fn columns(&self, cohorts: &[CohortId]) -> Vec<(&str, NodeId)> {
        let frames = self
            .extraction()
            .frames
            .iter()
            .filter(|frame| frame.cohorts.iter().any(|id| cohorts.contains(id)));
        let in_place = frames.flat_map(|frame| &frame.columns);
        let in_place = in_place.filter(|column| !column.is_internal());
        let in_place = in_place.map(|column| (&column.naming, column.node));
        let outcomes = &self.extraction().outcomes;
        let mut columns = Vec::<(&str, NodeId)>::new();
        for (naming, node) in
            self.variables.iter().map(|(naming, node)| (naming, *node)).chain(in_place)
        {
            let is_new = columns.iter().all(|(name, _)| *name != naming.name)
                && !self.study.schema.person_columns.contains_key(&naming.name);
            let is_outcome = outcomes.iter().any(|outcome| outcome.naming.name == naming.name);
            // `id` only numbers people, and the first column has their own ids.
            let graph = &self.extraction().graph;
            let is_id = graph[graph.unlinked(node).1].op == Op::Person(PersonField::Id);
            if is_new && !is_outcome && !is_id && cohorts.iter().all(|id| self.fits(node, *id)) {
                columns.push((&naming.name, node));
            }
        }
        columns
    }

    /// The columns [`EARLIER_OUTCOME`] of the analyses of a sample.
    fn earlier_outcomes(&self, sampler: Option<usize>) -> Vec<(&str, NodeId)> {
        let drawn_by = sampler.map(|position| self.study.plan.analyses[position].frame);
        let frames = self.extraction().frames.iter().filter(|frame| frame.sampled_by == drawn_by);
        let columns = frames.flat_map(|frame| &frame.columns);
        let columns = columns.filter(|column| column.group == EARLIER_OUTCOME);
        let named = columns.map(|column| (column.naming.name.as_str(), column.node));
        BTreeSet::from_iter(named).into_iter().collect()
    }

    fn kind(&self, node: NodeId) -> ExportedType {
        let node = &self.extraction().graph[node];
        match node.kind {
            Type::Event if !matches!(node.op, Op::Pick { .. }) => ExportedType::Truth,
            Type::Events | Type::Condition => ExportedType::Truth,
            Type::Event | Type::Date => ExportedType::Date,
            Type::Number => ExportedType::Number,
            Type::Category => ExportedType::Text,
        }
    }

    fn heading<'a>(
        &'a self,
        variables: impl Iterator<Item = (&'a str, ExportedType)>,
        outcomes: &[FollowUpRequest],
        sampler: Option<usize>,
    ) -> Vec<(String, ExportedType)> {
        let of_sample = [
            ("set", ExportedType::Number),
            ("sample_weight", ExportedType::Number),
            ("case", ExportedType::Truth),
        ]
        .into_iter()
        .filter(|_| sampler.is_some());
        let settings = sampler.map(|position| &self.study.plan.analyses[position].setting_spans);
        let has_score = settings.is_some_and(|settings| settings.contains_key(PROPENSITY_SETTING));
        let of_sample =
            of_sample.chain(has_score.then_some(("propensity_score", ExportedType::Number)));
        let of_people = self.study.schema.person_columns.iter().map(|(name, shape)| match shape {
            ColumnShape::Number => (&**name, ExportedType::Number),
            ColumnShape::Date => (&**name, ExportedType::Date),
            ColumnShape::Category(_) => (&**name, ExportedType::Text),
        });
        let named = first_headings().into_iter().chain(of_sample).chain(of_people).chain(variables);
        let of_outcomes = outcomes.iter().flat_map(|outcome| {
            let columns = outcome_columns(outcome).iter();
            columns.map(|(suffix, kind)| (format!("{}{suffix}", outcome.naming.name), *kind))
        });
        let mut heading = Vec::<(String, ExportedType)>::new();
        for (mut name, kind) in named.map(|(name, kind)| (name.to_owned(), kind)).chain(of_outcomes)
        {
            while heading.iter().any(|(other, _)| *other == name) {
                name.push('_');
            }
            heading.push((name, kind));
        }
        heading
    }

    fn row(
        &self,
        answer: Inspected,
        Inspection { nodes, outcomes, .. }: &Inspection,
        drawn: Option<&Sampled>,
        store: &Store,
    ) -> Vec<InspectedValue> {
        let people = &store.people;
        let at = answer.person;
        let number =
            |number: Option<f64>| number.map_or(InspectedValue::Missing, InspectedValue::Number);
        let mut row = first_cells(store, at, [answer.index, answer.exit]);
        row.extend(drawn.into_iter().flat_map(|entry| {
            [
                number(entry.set.map(|set| f64::from(set + 1))),
                InspectedValue::Number(entry.weight),
                InspectedValue::Truth(entry.is_case),
            ]
        }));
        row.extend(drawn.and_then(|entry| entry.score).map(InspectedValue::Number));
        row.extend(people.columns.values().map(|column| {
            match column {
                Column::Numbers(_) | Column::SparseNumbers(_) => number(column.number(at)),
                Column::Dates(_) => date(column.date(at)),
                Column::Categories { .. } => {
                    column.level(at).map_or(InspectedValue::Missing, |level| {
                        InspectedValue::Text(level.to_owned())
                    })
                }
            }
        }));
        row.extend(answer.values.into_iter().zip(*nodes).map(|(value, node)| {
            match (value, self.kind(*node)) {
                (InspectedValue::Events(events), ExportedType::Date) => {
                    date(events.first().and_then(|event| event.0))
                }
                (InspectedValue::Events(events), _) => InspectedValue::Truth(!events.is_empty()),
                (value, _) => value,
            }
        }));
        for (outcome, time) in outcomes.iter().zip(answer.times) {
            let cells = time.iter().flat_map(outcome_cells);
            let cells = cells.chain(std::iter::repeat(InspectedValue::Missing));
            row.extend(cells.take(outcome_columns(outcome).len()));
        }
        row
    }
}

pub(super) fn first_headings() -> [(&'static str, ExportedType); 5] {
    FIRST_COLUMNS
        .map(|name| (name, if name == "id" { ExportedType::Text } else { ExportedType::Date }))
}

/// Those of the [`FIRST_COLUMNS`], for an entry with this index and exit.
pub(super) fn first_cells(
    store: &Store,
    person: usize,
    [index, exit]: [Option<Day>; 2],
) -> Vec<InspectedValue> {
    let people = &store.people;
    let dates = [index, exit, people.birth[person], people.death[person]].map(date);
    [InspectedValue::Text(people.ids[person].clone())].into_iter().chain(dates).collect()
}

pub(super) fn date(day: Option<Day>) -> InspectedValue {
    day.map_or(InspectedValue::Missing, InspectedValue::Date)
}

/// For an event that came so many `days_before` the index of a sample's entry.
fn is_since_cohort_entry(days_before: &InspectedValue, entry: Option<&Sampled>) -> bool {
    matches!((days_before, entry), (InspectedValue::Number(days), Some(entry)) if entry.was_in_cohort(*days))
}

/// What follows the outcome's name in each.
fn outcome_columns(outcome: &FollowUpRequest) -> &'static [(&'static str, ExportedType)] {
    let all = &[
        ("", ExportedType::Text),
        ("_start", ExportedType::Number),
        ("_end", ExportedType::Number),
        ("_events", ExportedType::Number),
        ("_days_at_risk", ExportedType::Number),
        ("_event_days", ExportedType::Text),
    ];
    if outcome.repeats.is_some() { all } else { &all[..3] }
}

/// In the order of [`outcome_columns`], as far as they have values.
fn outcome_cells(time: &InspectedTime) -> Vec<InspectedValue> {
    let TimeAtRisk { start, end, ending, .. } = time.whole;
    let mut cells = vec![InspectedValue::Text(ending_name(ending).to_owned())];
    if time.whole.is_at_risk() {
        let days = Vec::from_iter(time.event_days().map(|day| day.to_string()));
        let numbers = [start, end, days.len() as i32, time.days_at_risk()];
        cells.extend(numbers.map(|number| InspectedValue::Number(number.into())));
        cells.extend((!days.is_empty()).then(|| InspectedValue::Text(days.join(" "))));
    }
    cells
}

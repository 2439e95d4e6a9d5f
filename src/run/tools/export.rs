//! `studyc export`: a row for each entry of a cohort or a sample.

use std::path::Path;

use super::Bench;
use super::explain::ending_name;
use super::table_file::{Kind, TableFile};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::text::nearest;
use crate::data::{self, Column, Store};
use crate::engine::{self, Among, Answer, Inputs, Question, Seen};
use crate::frame::{Classifiers, Sampled};
use crate::plan::{CohortId, ColumnShape, NodeId, Type};
use crate::run::{analyses, models};

/// An export is known by these.
pub const FIRST_COLUMNS: [&str; 5] = ["id", "index", "exit", "birth", "death"];
const PEOPLE_A_PART: usize = 1 << 16;

impl Bench {
    /// Gives the number of rows.
    pub fn export(
        mut self,
        name: &str,
        path: &Path,
        progress: &dyn Progress,
    ) -> Result<u64, Vec<Diagnostic>> {
        self.study.plan.analyses.retain(|own| {
            own.method.draws.is_some()
                || own.method.name == "phenotype" && own.sources().next().is_none()
        });
        self.study.plan.extraction.cohorts.extend(self.unused_everyone.take());
        let (study, extraction) = (&self.study, self.extraction());
        let sampler = study
            .plan
            .analyses
            .iter()
            .find(|own| own.naming.name == name && own.method.draws.is_some());
        let cohorts =
            match (sampler, extraction.cohorts.iter().position(|own| own.naming.name == name)) {
                (Some(sampler), _) => extraction.frames[sampler.frame].cohorts.clone(),
                (_, Some(id)) => vec![CohortId(id)],
                _ => {
                    let samples = study
                        .plan
                        .analyses
                        .iter()
                        .filter(|own| own.method.draws.is_some())
                        .map(|own| &*own.naming.name);
                    let known = Vec::from_iter(
                        extraction.cohorts.iter().map(|own| &*own.naming.name).chain(samples),
                    );
                    let help = nearest(name, known.iter().copied())
                        .map_or(format!("it has `{}`", known.join("`, `")), |near| {
                            format!("did you mean `{near}`?")
                        });
                    return Err(Diagnostic::error(format!("the study has no cohort `{name}`"))
                        .help(help)
                        .into());
                }
            };
        let is_of_data = data::is_input(&study.site.mapping, &study.site.location, path);
        if is_of_data || self.named_files.holds(path) {
            let owner = if is_of_data { "data" } else { "study" };
            return Err(Diagnostic::error(format!(
                "`{}` is one of the {owner}’s own files",
                path.display()
            ))
            .help("export to another path")
            .into());
        }
        let is_indexed = cohorts.iter().all(|id| extraction.cohorts[id.0].is_indexed);
        let (variables, outcomes) =
            (self.columns(&cohorts), if is_indexed { &extraction.outcomes[..] } else { &[] });
        let nodes = Vec::from_iter(variables.iter().map(|(_, node)| *node));
        let mut file = TableFile::create(
            path,
            self.heading(
                &variables,
                outcomes.iter().map(|own| &*own.naming.name),
                sampler.is_some(),
            ),
        )?;

        let store = &study.site.load(&self.codes(&nodes), true, progress)?;
        let inputs = Inputs { store, classifiers: &Classifiers::new(), progress };
        let classifiers = &models::fit(
            extraction,
            &study.plan.analyses,
            &nodes,
            inputs.into(),
            study.site.policy,
        )?;
        let inputs = Inputs { classifiers, ..inputs };
        let samples = sampler
            .map(|_| {
                analyses::samples(
                    extraction,
                    &study.plan.analyses,
                    inputs.into(),
                    study.site.policy,
                )
            })
            .transpose()?;
        let sample =
            sampler.zip(samples.as_ref()).map(|(sampler, samples)| &samples[&sampler.frame]);
        let (mut drawn, mut rows) = (sample.iter().flat_map(|sample| &sample.entries), 0);
        for (stacked, id) in cohorts.iter().enumerate() {
            let among =
                sample.map_or(Among::Entries(*id), |sample| Among::Sample(sample, *id, stacked));
            for start in (0..store.people.count()).step_by(PEOPLE_A_PART) {
                let people = start..store.people.count().min(start + PEOPLE_A_PART);
                let answers = engine::inspect(
                    extraction,
                    inputs,
                    &Question { among, nodes: &nodes, outcomes },
                    people,
                )?;
                let part = Vec::from_iter(
                    answers.into_iter().map(|answer| self.row(answer, &nodes, drawn.next(), store)),
                );
                rows += part.len() as u64;
                file.write(&part)?;
            }
        }
        file.finish()?;
        Ok(rows)
    }

    /// The definitions, and what analyses of these cohorts spell out in place.
    fn columns(&self, cohorts: &[CohortId]) -> Vec<(&str, NodeId)> {
        let frames = self
            .extraction()
            .frames
            .iter()
            .filter(|frame| frame.cohorts.iter().any(|id| cohorts.contains(id)));
        let in_place =
            frames.flat_map(|frame| &frame.columns).map(|column| (&column.naming, column.node));
        let is_outcome =
            |name: &str| self.extraction().outcomes.iter().any(|own| own.naming.name == name);
        let mut columns = Vec::<(&str, NodeId)>::new();
        for (naming, node) in
            self.variables.iter().map(|(naming, node)| (naming, *node)).chain(in_place)
        {
            let is_new = columns.iter().all(|(name, _)| *name != naming.name)
                && !self.study.schema.person_columns.contains_key(&naming.name);
            if is_new && !is_outcome(&naming.name) && cohorts.iter().all(|id| self.fits(node, *id))
            {
                columns.push((&naming.name, node));
            }
        }
        columns
    }

    fn kind(&self, node: NodeId) -> Kind {
        let node = &self.extraction().graph[node];
        match node.kind {
            Type::Event if !matches!(node.op, crate::plan::Op::Pick { .. }) => Kind::Truth,
            Type::Events | Type::Condition => Kind::Truth,
            Type::Event | Type::Date => Kind::Date,
            Type::Number => Kind::Number,
            Type::Category => Kind::Text,
        }
    }

    fn heading<'a>(
        &self,
        variables: &[(&str, NodeId)],
        outcomes: impl Iterator<Item = &'a str>,
        is_sample: bool,
    ) -> Vec<(String, Kind)> {
        let fixed =
            FIRST_COLUMNS.map(|name| (name, if name == "id" { Kind::Text } else { Kind::Date }));
        let of_sample =
            [("set", Kind::Number), ("sample_weight", Kind::Number), ("case", Kind::Truth)]
                .into_iter()
                .filter(|_| is_sample);
        let of_people = self.study.schema.person_columns.iter().map(|(name, shape)| match shape {
            ColumnShape::Number => (&**name, Kind::Number),
            ColumnShape::Date => (&**name, Kind::Date),
            ColumnShape::Category(_) => (&**name, Kind::Text),
        });
        let named = fixed
            .into_iter()
            .chain(of_sample)
            .chain(of_people)
            .chain(variables.iter().map(|(name, node)| (*name, self.kind(*node))));
        let of_outcomes = outcomes.flat_map(|name| {
            [("", Kind::Text), ("_start", Kind::Number), ("_end", Kind::Number)]
                .map(|(end, kind)| (format!("{name}{end}"), kind))
        });
        let mut heading = Vec::<(String, Kind)>::new();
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
        answer: Answer,
        nodes: &[NodeId],
        drawn: Option<&Sampled>,
        store: &Store,
    ) -> Vec<Seen> {
        let (people, at) = (&store.people, answer.person);
        let date = |day: Option<_>| day.map_or(Seen::Missing, Seen::Date);
        let number = |number: Option<f64>| number.map_or(Seen::Missing, Seen::Number);
        let mut row = vec![Seen::Text(people.ids[at].clone())];
        row.extend([answer.index, answer.exit, people.birth[at], people.death[at]].map(date));
        row.extend(drawn.into_iter().flat_map(|own| {
            [
                number(own.set.map(|set| f64::from(set + 1))),
                Seen::Number(own.weight),
                Seen::Truth(own.is_case),
            ]
        }));
        row.extend(people.columns.values().map(|column| match column {
            Column::Numbers(_) => number(column.number(at)),
            Column::Dates(_) => date(column.date(at)),
            Column::Categories { .. } => {
                column.level(at).map_or(Seen::Missing, |level| Seen::Text(level.to_owned()))
            }
        }));
        row.extend(answer.values.into_iter().zip(nodes).map(|(value, node)| {
            match (value, self.kind(*node)) {
                (Seen::Events(events), Kind::Date) => {
                    date(events.first().and_then(|event| event.0))
                }
                (Seen::Events(events), _) => Seen::Truth(!events.is_empty()),
                (value, _) => value,
            }
        }));
        for time in answer.times {
            let days = time
                .filter(|time| time.is_at_risk())
                .map(|time| (f64::from(time.start), f64::from(time.end)))
                .unzip();
            row.extend([
                time.map_or(Seen::Missing, |time| Seen::Text(ending_name(time.ending).to_owned())),
                number(days.0),
                number(days.1),
            ]);
        }
        row
    }
}

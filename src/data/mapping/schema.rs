//! The [`Schema`] that a mapping promises.

use std::collections::BTreeSet;
use std::mem::discriminant;

use super::*;
use crate::base::code::system_name;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::mention::SYSTEMS;
use crate::plan::{CaseRules, ColumnShape, Schema, SystemShape};

impl Mapping {
    pub fn schema(&self) -> Schema {
        let described =
            self.systems.iter().map(|(name, system)| (name.clone(), system.hierarchical));
        let mut schema = Schema {
            described_systems: described.collect(),
            has_observation: self.observation.is_some(),
            has_death: self.deaths.is_some(),
            data_end: self.data_end,
            subjects: self.subjects,
            hierarchies: self.hierarchy_levels(),
            whole_dates: self.whole_dates(),
            labels: self.labels.clone(),
            ..Schema::default()
        };
        if let Some(people) = &self.people {
            schema.case_rules = CaseRules {
                has_versions: people.versions.is_some(),
                has_deletions: people.versions.iter().any(|versions| versions.withdrawn.is_some()),
                duplicates: people.duplicates.clone(),
            };
            schema.has_birth = people.birth.is_some();
            schema.links = people.links.keys().cloned().collect();
            schema.has_death |= people.death.is_some();
            schema.has_observation |= people.observed.is_some();
            let columns =
                people.fields.iter().map(|(name, (field, _))| (name.clone(), field.shape()));
            schema.person_columns = columns.collect();
        }
        for events in &self.events {
            schema.has_notes |= events.notes.is_some();
            match events.systems() {
                Some(names) => names
                    .into_iter()
                    .for_each(|name| events.extend_shape(schema.systems.entry(name).or_default())),
                None => events.extend_shape(schema.open_systems.get_or_insert_default()),
            }
            for (name, (field, _)) in events.all_fields() {
                // A column's levels are known only if every table that has it lists them.
                let known = schema.event_columns.entry(name.clone()).or_insert(field.shape());
                match (known, field.shape()) {
                    (ColumnShape::Category(Some(levels)), ColumnShape::Category(Some(more))) => {
                        levels.extend(more)
                    }
                    (shape, ColumnShape::Category(None)) => *shape = ColumnShape::Category(None),
                    _ => {}
                }
            }
        }
        schema
    }

    fn hierarchy_levels(&self) -> BTreeMap<String, Vec<String>> {
        let of_systems = self.systems.keys().filter_map(|name| {
            let hierarchy = self.systems.get(self.vocabulary_of(name))?.hierarchy.as_ref()?;
            Some((name.clone(), hierarchy.levels.keys().cloned().collect()))
        });
        of_systems.collect()
    }

    /// Each date of people whose column is mapped once more with `whole = true`, with that name.
    fn whole_dates(&self) -> BTreeMap<String, String> {
        let fields = self.people.iter().flat_map(|people| &people.fields);
        let dates = fields.filter_map(|(name, (field, _))| Some((name, field.plain_date()?)));
        let pairs = dates.clone().filter(|(_, (_, must_be_whole))| !must_be_whole).filter_map(
            |(name, (slot, _))| {
                let (whole, _) = dates.clone().find(|(_, other)| *other == (slot, true))?;
                Some((name.clone(), whole.clone()))
            },
        );
        pairs.collect()
    }

    /// One name must mean one column, of one type.
    pub(super) fn check_columns(&self) -> Checked<()> {
        let mut seen = BTreeMap::new();
        for (name, (field, span)) in self.events.iter().flat_map(EventsMap::all_fields) {
            let of_people = self.people.as_ref().and_then(|people| people.fields.get(name));
            let (first, first_span) = *seen.entry(name).or_insert((field, *span));
            let (problem, other) = match of_people {
                Some((_, other)) => ("is a column of both people and events", *other),
                None if discriminant(&first.shape()) != discriminant(&field.shape()) => {
                    ("has different types in two tables", first_span)
                }
                None => continue,
            };
            let error = Diagnostic::error(format!("`{name}` {problem}")).at(*span).label(other, "");
            return Err(error.help("give one of them another name: `{ new_name = \"column\" }`"));
        }
        Ok(())
    }
}

impl EventsMap {
    fn extend_shape(&self, shape: &mut SystemShape) {
        shape.dated |= self.date.is_some();
        shape.has_ends |= self.end.is_some();
        shape.has_lengths |= self.length.is_some() && self.end.is_none();
        shape.columns.extend(self.all_fields().map(|(name, _)| name.clone()));
    }

    /// `None` where any name may turn up.
    pub fn systems(&self) -> Option<BTreeSet<String>> {
        Some(match &self.system {
            _ if self.notes.is_some() => SYSTEMS.map(str::to_owned).into(),
            SystemOrigin::Named(named) => {
                named.levels()?.iter().map(|name| system_name(name)).collect()
            }
            SystemOrigin::Prefixes(prefixes) => {
                prefixes.iter().map(|(_, name)| name.clone()).collect()
            }
            SystemOrigin::Concepts(names) => names.iter().cloned().collect(),
        })
    }
}

impl FieldMap {
    pub(in crate::data) fn shape(&self) -> ColumnShape {
        match self {
            FieldMap::Number(_) | FieldMap::Converted(..) => ColumnShape::Number,
            FieldMap::Date(_) => ColumnShape::Date,
            FieldMap::Category(category) => ColumnShape::Category(category.levels()),
        }
    }
}

impl CategoryMap {
    pub(super) fn levels(&self) -> Option<BTreeSet<String>> {
        match self {
            CategoryMap::Column(_)
            | CategoryMap::Ids(_)
            | CategoryMap::Countries(_)
            | CategoryMap::Capitals(_) => None,
            CategoryMap::Fixed(level) => Some([level.clone()].into()),
            CategoryMap::Translated(_, values, otherwise) => {
                let levels = values.iter().map(|(_, level)| level).chain(otherwise);
                Some(levels.filter(|level| !level.is_empty()).cloned().collect())
            }
        }
    }
}

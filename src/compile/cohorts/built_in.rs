//! What no study has to write: the cohort `everyone`, and every cohort's first criterion and last days.

use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

/// The bounds that hold for an index and for follow-up, unless `ignore:` names them.
#[derive(Clone, Copy, PartialEq)]
pub struct Bounds {
    birth: bool,
    death: bool,
    observation: bool,
    data_end: bool,
}

impl Bounds {
    pub const ALL: Bounds = Bounds { birth: true, death: true, observation: true, data_end: true };

    pub fn without(builder: &mut PlanBuilder, ignored: &WrittenSetting) -> Option<Bounds> {
        let mut bounds = Bounds::ALL;
        for value in &ignored.values {
            *match value.as_name() {
                Some("birth") => &mut bounds.birth,
                Some("death") => &mut bounds.death,
                Some("observation") => &mut bounds.observation,
                Some("data_end") => &mut bounds.data_end,
                _ => {
                    let error = error!(value.span, "this is no bound that a cohort has by itself");
                    let help = "`ignore:` takes `birth`, `death`, `observation` and `data_end`";
                    return builder.fail(error.help(help));
                }
            } = false;
        }
        Some(bounds)
    }

    /// That of the criterion that they make, if any.
    fn label(self) -> Option<&'static str> {
        match (self.birth, self.death, self.observation) {
            (true, true, true) => Some(ALIVE_STEP),
            (true, true, false) => Some("Alive at index"),
            (true, false, true) => Some("Born and observed at index"),
            (true, false, false) => Some("Born by index"),
            (false, true, true) => Some("Not dead, and observed at index"),
            (false, true, false) => Some("Not dead before index"),
            (false, false, true) => Some("Observed at index"),
            (false, false, false) => None,
        }
    }
}

pub fn everyone_id(builder: &mut PlanBuilder) -> CohortId {
    if let Some(id) = builder.everyone {
        return id;
    }
    let cohort = cohort_of_everyone(builder);
    let id = push_cohort(builder, cohort);
    *builder.everyone.insert(id)
}

pub fn cohort_of_everyone(builder: &mut PlanBuilder) -> Cohort {
    let naming = Naming::plain("everyone");
    let ends = natural_ends(builder, false, Bounds::ALL);
    Cohort { stated_ends: ends.clone(), ends, ..open_cohort(naming, None, None) }
}

pub fn push_cohort(builder: &mut PlanBuilder, cohort: Cohort) -> CohortId {
    builder.extraction.cohorts.push(cohort);
    CohortId(builder.extraction.cohorts.len() - 1)
}

pub fn alive_and_observed(builder: &mut PlanBuilder, bounds: Bounds) -> Option<Criterion> {
    let label = bounds.label()?.to_owned();
    let schema = builder.schema;
    let index = builder.index();
    let mut tests = Vec::new();
    let of_life = [
        (schema.has_birth && bounds.birth, PersonField::Birth, Comparison::LessOrEqual),
        (schema.has_death && bounds.death, PersonField::Death, Comparison::GreaterOrEqual),
    ];
    for (_, field, comparison) in of_life.into_iter().filter(|(is_mapped, ..)| *is_mapped) {
        let bound = builder.add(Op::Person(field), Type::Date);
        let is_missing = builder.condition(Function::IsMissing, [bound]);
        let holds = builder.condition(Function::Compare(comparison), [bound, index]);
        tests.push(builder.condition(Function::Or, [is_missing, holds]));
    }
    if schema.has_observation && bounds.observation {
        tests.push(builder.condition(Function::Observed, [index, index]));
    }
    Some(Criterion { label, test: builder.all_of(tests), excludes: false, span: None })
}

/// What ends follow-up in every cohort: death, the end of observation, the end of the data.
pub fn natural_ends(builder: &mut PlanBuilder, is_indexed: bool, bounds: Bounds) -> Vec<NodeId> {
    let schema = builder.schema;
    let mut ends = Vec::new();
    if schema.has_death && bounds.death {
        ends.push(builder.add(Op::Person(PersonField::Death), Type::Date));
    }
    if schema.has_observation && bounds.observation {
        let mut events = builder.add(Op::Calendar(Calendar::Observation), Type::Events);
        if is_indexed {
            let index = builder.index();
            let index = builder.add(Op::Dated(index), Type::Event);
            events = builder.window(events, Relation::Covering(index), false);
        }
        let event = builder.add(Op::Pick { events, which: EventPosition::Last }, Type::Event);
        ends.push(builder.add(Op::Field { event, field: EventField::End }, Type::Date));
    }
    let data_end = schema.data_end.filter(|_| bounds.data_end);
    ends.extend(data_end.map(|day| builder.literal(Constant::Date(day))));
    ends
}

pub fn open_cohort(naming: Naming, span: Option<Span>, parent: Option<CohortId>) -> Cohort {
    Cohort {
        naming,
        span,
        parent,
        index: None,
        index_span: None,
        is_indexed: false,
        criteria: Vec::new(),
        ends: Vec::new(),
        stated_ends: Vec::new(),
        merging: None,
        number: None,
        until: Vec::new(),
        horizons: Vec::new(),
        at_current_age: Default::default(),
    }
}

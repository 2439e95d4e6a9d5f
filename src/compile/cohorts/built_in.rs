//! What no study has to write: the cohort `everyone`, and every cohort's first criterion and last days.

use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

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
    Cohort { ends: natural_ends(builder, false), ..open_cohort(naming, None, None) }
}

pub fn push_cohort(builder: &mut PlanBuilder, cohort: Cohort) -> CohortId {
    builder.extraction.cohorts.push(cohort);
    CohortId(builder.extraction.cohorts.len() - 1)
}

pub fn alive_and_observed(builder: &mut PlanBuilder) -> NodeId {
    let schema = builder.schema;
    let index = builder.index();
    let mut tests = Vec::new();
    let bounds = [
        (schema.has_birth, PersonField::Birth, Comparison::LessOrEqual),
        (schema.has_death, PersonField::Death, Comparison::GreaterOrEqual),
    ];
    for (_, field, comparison) in bounds.into_iter().filter(|(is_mapped, ..)| *is_mapped) {
        let bound = builder.add(Op::Person(field), Type::Date);
        let is_missing = builder.condition(Function::IsMissing, [bound]);
        let holds = builder.condition(Function::Compare(comparison), [bound, index]);
        tests.push(builder.condition(Function::Or, [is_missing, holds]));
    }
    if schema.has_observation {
        tests.push(builder.condition(Function::Observed, [index, index]));
    }
    match tests.as_slice() {
        [] => builder.literal(Constant::Truth(true)),
        [only] => *only,
        _ => builder.condition(Function::And, tests),
    }
}

/// What ends follow-up in every cohort: death, the end of observation, the end of the data.
pub fn natural_ends(builder: &mut PlanBuilder, is_indexed: bool) -> Vec<NodeId> {
    let schema = builder.schema;
    let mut ends = Vec::new();
    if schema.has_death {
        ends.push(builder.add(Op::Person(PersonField::Death), Type::Date));
    }
    if schema.has_observation {
        let mut events = builder.add(Op::Calendar(Calendar::Observation), Type::Events);
        if is_indexed {
            let index = builder.index();
            let index = builder.add(Op::Dated(index), Type::Event);
            events = builder.window(events, Relation::Covering(index), false);
        }
        let event = builder.add(Op::Pick { events, which: EventPosition::Last }, Type::Event);
        ends.push(builder.add(Op::Field { event, field: EventField::End }, Type::Date));
    }
    ends.extend(schema.data_end.map(|day| builder.literal(Constant::Date(day))));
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
        until: Vec::new(),
        horizons: Vec::new(),
        at_current_age: Default::default(),
    }
}

//! A cohort's attrition, from the members of each verdict at each step.

use std::collections::BTreeMap;

use super::runner::StepRunner;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::tally::RowsAndPeople;
use crate::engine::fetched;
use crate::frame::{Attrition, AttritionStep};
use crate::plan::{Cohort, Graph};
use crate::sql::lower::VERDICTS;
use crate::sql::tree::Select;

/// Whether the table counts people or candidate days.
struct AttritionUnit {
    by_person: bool,
}

impl AttritionUnit {
    fn size(&self, all: &RowsAndPeople) -> Members {
        if self.by_person { &all.people } else { &all.rows }.clone()
    }

    /// `all` without `some`. The rows of those are `others`, but a person may have rows in both.
    fn rest(&self, all: &RowsAndPeople, some: &RowsAndPeople, others: &RowsAndPeople) -> Members {
        if self.by_person { all.people.without(&some.people) } else { others.rows.clone() }
    }
}

/// A step that nobody reaches has no row.
fn verdicts(
    found: &mut BTreeMap<Option<i64>, Vec<RowsAndPeople>>,
    step: i64,
) -> [RowsAndPeople; VERDICTS] {
    found.remove(&Some(step)).and_then(|tests| tests.try_into().ok()).unwrap_or_default()
}

pub fn attrition(
    runner: &mut StepRunner,
    graph: &Graph,
    cohort: &Cohort,
    query: Select,
) -> Result<Attrition, Diagnostic> {
    let mut found = runner.members(query, 1, |row| row[0].whole())?;
    // With `first_eligible` the table counts people, who stay while any candidate day does.
    let by_person = cohort.picks_eligible_day();
    let unit = AttritionUnit { by_person };
    let none = Members::from(Count::default());
    let [start, ..] = verdicts(&mut found, -1);
    let [candidates, ..] = verdicts(&mut found, 0);
    let without_index = start.people.without(&candidates.people);
    let mut steps = vec![AttritionStep {
        remaining: start.rows,
        people: start.people,
        removed: none.clone(),
        unknown: none.clone(),
        known_false: none.clone(),
    }];
    steps.extend(cohort.index.map(|_| AttritionStep {
        remaining: unit.size(&candidates),
        people: candidates.people,
        removed: without_index.clone(),
        unknown: none.clone(),
        known_false: without_index,
    }));
    for (criterion, step) in cohort.criteria.iter().zip(1..) {
        let [tested, met, not_met, unknown, may_hold, may_fail, without_exit] =
            &verdicts(&mut found, step);
        if without_exit.rows.count.rows > 0 && graph[criterion.test].grain.exit {
            return Err(fetched::without_exits(cohort));
        }
        steps.push(match criterion.excludes {
            true => AttritionStep {
                remaining: unit.size(may_fail),
                people: may_fail.people.clone(),
                removed: unit.rest(tested, may_fail, met),
                unknown: unit.rest(may_fail, not_met, unknown),
                known_false: unit.size(not_met),
            },
            false => AttritionStep {
                remaining: unit.size(met),
                people: met.people.clone(),
                removed: unit.rest(tested, met, may_fail),
                unknown: unit.rest(may_hold, met, unknown),
                known_false: unit.rest(tested, may_hold, not_met),
            },
        });
    }
    Ok(steps)
}

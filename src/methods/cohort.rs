//! A cohort's own results: its rules in words, its attrition and its figures.

use crate::base::count::Count;
use crate::frame::{Attrition, Step};
use crate::phrase;
use crate::plan::*;
use crate::results::*;

pub fn summarise(id: CohortId, plan: &Plan, attrition: &Attrition) -> Draft {
    let (extraction, cohort) = (&plan.extraction, &plan.extraction.cohorts[id.0]);
    let Naming { name, label, description } = &cohort.naming;
    let mut draft = Draft::new(COHORT_YIELDS.values, COHORT_YIELDS.tables).named(
        name,
        label,
        description.as_deref(),
    );
    let counted = register(&mut draft, cohort, attrition);
    let (first, last) = (&counted[0], &counted[counted.len() - 1]);
    draft.keep(first.remaining, Keep::Margin);
    if cohort.parent.is_none() {}
    for (name, count) in [("n", last.remaining), ("people", last.people)] {
        draft.keep(count, Keep::Headline);
        draft.value(name, count);
    }
    let keys = extraction.attrition_steps(cohort);
    for (key, step) in keys.iter().zip(&counted) {
        let counts = [step.remaining, step.removed, step.unknown, step.people].map(CellId::from);
        draft.row("attrition", key, COHORT_YIELDS.tables[0].1.iter().copied().zip(counts));
    }

    draft.show(phrase!["This cohort has ", last.size(" entries of ", " people"), "."]);
    let rules = Words::new(extraction).of_cohort(cohort);
    if !rules.is_empty() {
        draft.show(Exhibit::Glossary(rules));
    }
    if let Some(diagram) = super::design::diagram(id, extraction, &plan.analyses) {
        draft.show(diagram);
    }
    if counted.len() > 1 {
        draft.show(flow_chart(cohort, extraction, &counted, attrition));
    }
    draft
}

struct Counted {
    remaining: CountId,
    people: CountId,
    removed: CountId,
    unknown: CountId,
}

impl Counted {
    fn size(&self, between: &str, after: &str) -> Phrase {
        match self.people == self.remaining {
            true => phrase![self.remaining, after],
            false => phrase![self.remaining, between, self.people, after],
        }
    }
}

/// Equal counts of the same people share an id, so that masking one masks the other.
fn register(draft: &mut Draft, cohort: &Cohort, attrition: &Attrition) -> Vec<Counted> {
    let first_criterion = attrition.len() - cohort.criteria.len();
    let mut counted: Vec<Counted> = Vec::new();
    for (position, step) in attrition.iter().enumerate() {
        let Step { remaining: left, removed, unknown, known_false } = *step;
        let above =
            counted.last().zip(position.checked_sub(1).map(|above| attrition[above].remaining));
        let people = match above {
            Some((ids, before)) if before.people == left.people => ids.people,
            _ => draft.count(Count::of_people(left.people)),
        };
        let remaining = match above {
            _ if left.rows == left.people => people,
            Some((ids, before)) if before == left => ids.remaining,
            _ => draft.count(left),
        };
        let own = Counted {
            remaining,
            people,
            removed: draft.count(removed),
            unknown: draft.count(unknown),
        };
        if let Some((ids, before)) = above {
            let criterion = position.checked_sub(first_criterion).map(|at| &cohort.criteria[at]);
            // The index step removes people, and may then give each of the rest many entries.
            let counts_people = criterion.is_none() || before.rows == before.people;
            let people_lost = if counts_people {
                own.removed
            } else {
                draft.count(Count::of_people(before.people - left.people))
            };
            draft.sum(ids.people, [people, people_lost]);
            if !counts_people {
                draft.sum(ids.remaining, [remaining, own.removed]);
            }
            if let (Some(criterion), true) = (criterion, unknown.rows > 0) {
                let known = draft.count(known_false);
                draft.sum(
                    if criterion.excludes { remaining } else { own.removed },
                    [own.unknown, known],
                );
            }
        }
        counted.push(own);
    }
    counted
}

fn flow_chart(
    cohort: &Cohort,
    extraction: &Extraction,
    counted: &[Counted],
    attrition: &Attrition,
) -> Figure {
    let size = |step: &Counted| match step.people == step.remaining {
        true => phrase!["n = ", step.remaining],
        false => step.size(" entries of ", " people"),
    };
    let start = cohort.parent.map_or(EVERYONE_STEP.to_owned(), |parent| {
        extraction.cohorts[parent.0].naming.label.clone()
    });
    let mut steps = vec![FlowStep { removed: None, remaining: (start, size(&counted[0])) }];
    let first_criterion = counted.len() - cohort.criteria.len();
    for (position, step) in counted.iter().enumerate().skip(1) {
        let criterion = position.checked_sub(first_criterion).map(|at| &cohort.criteria[at]);
        let is_built_in = cohort.index.is_some() && position <= first_criterion;
        let is_last = position + 1 == counted.len();
        let is_unchanged = attrition[position].remaining == attrition[position - 1].remaining;
        if is_built_in && is_unchanged && !is_last {
            continue;
        }
        let (why, stays, unknown) = match criterion {
            None => ("No index date".to_owned(), INDEX_STEP, ""),
            Some(Criterion { label, excludes: true, .. }) => {
                (format!("Excluded: {label}"), "Remaining", " kept as unknown")
            }
            Some(Criterion { label, .. }) => {
                (format!("Not met: {label}"), label.as_str(), " of them unknown")
            }
        };
        let mut removed = phrase!["n = ", step.removed];
        if attrition[position].unknown.rows > 0 {
            removed = phrase![removed, " (", step.unknown, unknown, ")"];
        }
        let stays = if is_last { &cohort.naming.label } else { stays };
        steps.push(FlowStep {
            removed: Some((why, removed)),
            remaining: (stays.to_owned(), size(step)),
        });
    }
    Figure {
        name: "flow",
        caption: phrase![format!("Selection of the cohort “{}”.", cohort.naming.label)],
        chart: Chart::Flow(steps),
    }
}

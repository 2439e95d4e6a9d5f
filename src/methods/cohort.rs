//! A cohort's results: its rules in words, its attrition and its figures.

use crate::base::count::Count;
use crate::base::members::Members;
use crate::frame::{Attrition, AttritionStep};
use crate::phrase;
use crate::plan::*;
use crate::results::*;

pub fn summarise(id: CohortId, plan: &Plan, attrition: &Attrition, policy: Policy) -> Draft {
    let extraction = &plan.extraction;
    let cohort = &extraction.cohorts[id.0];
    let Naming { name, label, description } = &cohort.naming;
    let parent = cohort.parent.map(|parent| extraction.cohorts[parent.0].naming.name.clone());
    let mut draft = Draft::new(COHORT_YIELDS.values, COHORT_YIELDS.tables)
        .named(name, label, description.as_deref())
        .drawn_from(parent);
    let counted = register(&mut draft, cohort, attrition, policy);
    let last = &counted[counted.len() - 1];
    draft.keep(counted[0].remaining, Keep::Margin);
    for (name, count) in [("n", last.remaining), ("people", last.people)] {
        draft.keep(count, Keep::Headline);
        draft.value(name, count);
    }
    let keys = extraction.attrition_steps(cohort);
    for (key, step) in keys.iter().zip(&counted) {
        let counts = [step.remaining, step.removed, step.unknown, step.people].map(CellId::from);
        draft.row("attrition", key, COHORT_YIELDS.tables[0].1.iter().copied().zip(counts));
    }

    draft.show(phrase![
        "This cohort has ",
        last.size("", &extraction.subjects.reword(" people")),
        "."
    ]);
    let rules = Words::new(extraction).of_cohort(cohort);
    if !rules.is_empty() {
        draft.show(Exhibit::Glossary(rules));
    }
    if let Some(diagram) = super::design_diagram::diagram(id, extraction, &plan.analyses) {
        draft.show(diagram);
    }
    if counted.len() > 1 {
        draft.show(flow_chart(cohort, extraction, &counted, attrition, policy));
    }
    draft
}

struct StepCounts {
    remaining: CountId,
    people: CountId,
    removed: CountId,
    unknown: CountId,
    /// Whether the words may tell what the counts could not, such as that one of them is 0.
    is_of_many: bool,
}

impl StepCounts {
    /// The words go before and after a size that is a single number.
    fn size(&self, before: &str, after: &str) -> Phrase {
        match self.people == self.remaining || !self.is_of_many {
            true => phrase![before, self.people, after],
            false => phrase![self.remaining, " entries of ", self.people, " people"],
        }
    }
}

/// The first of some counts that has these members, or else a new one.
fn count_once(draft: &mut Draft, members: &Members, known: &[CountId]) -> CountId {
    let same = known.iter().copied().find(|count| draft.members(*count) == members);
    same.unwrap_or_else(|| draft.count(members))
}

/// A size that a step leaves as it is stays one count, so that it is shown alike throughout.
fn register(
    draft: &mut Draft,
    cohort: &Cohort,
    attrition: &Attrition,
    policy: Policy,
) -> Vec<StepCounts> {
    let first_criterion = attrition.len() - cohort.criteria.len();
    let mut counted: Vec<StepCounts> = Vec::new();
    for (position, step) in attrition.iter().enumerate() {
        let criterion = position.checked_sub(first_criterion).map(|at| &cohort.criteria[at]);
        let [removed, unknown] = [&step.removed, &step.unknown].map(|members| draft.count(members));
        let rule = criterion.map(|criterion| criterion.test.position());
        draft.exclude(removed, rule);
        if criterion.is_some_and(|criterion| !criterion.excludes) {
            draft.exclude(unknown, rule);
        }
        let above = counted.last();
        let mut known = above.map_or(Vec::new(), |above| vec![above.people, above.remaining]);
        let people = count_once(draft, &step.people, &known);
        known.insert(0, people);
        let counts = StepCounts {
            remaining: count_once(draft, &step.remaining, &known),
            people,
            removed,
            unknown,
            is_of_many: policy.may_name(step.people.people),
        };
        if let Some(above) = above {
            relate(draft, above, &counts, step, criterion);
        }
        counted.push(counts);
    }
    // That a cohort is empty is no secret, though the step that emptied it may be.
    if let Some(last) = counted.last_mut().filter(|last| draft.rows(last.remaining) == 0) {
        last.people = draft.count(Count::default());
        last.remaining = last.people;
    }
    counted
}

/// Without a criterion it is the index step, which removes people and may give each of the rest many entries.
fn relate(
    draft: &mut Draft,
    above: &StepCounts,
    counts: &StepCounts,
    step: &AttritionStep,
    criterion: Option<&Criterion>,
) {
    let people_lost = draft.members(above.people).without(&step.people);
    let people_lost = count_once(draft, &people_lost, &[counts.removed]);
    draft.sum(above.people, [counts.people, people_lost]);
    let Some(criterion) = criterion else { return };
    if above.remaining != above.people {
        draft.sum(above.remaining, [counts.remaining, counts.removed]);
    }
    let not_met = if criterion.excludes { counts.remaining } else { counts.removed };
    let known_false = draft.count(&step.known_false);
    draft.sum(not_met, [counts.unknown, known_false]);
}

fn flow_chart(
    cohort: &Cohort,
    extraction: &Extraction,
    counted: &[StepCounts],
    attrition: &Attrition,
    policy: Policy,
) -> Figure {
    let start = cohort.parent.map_or(extraction.subjects.reword(EVERYONE_STEP), |parent| {
        extraction.cohorts[parent.0].naming.label.clone()
    });
    let mut steps =
        vec![FlowStep { removed: None, remaining: (start, counted[0].size("n = ", "")) }];
    let first_criterion = counted.len() - cohort.criteria.len();
    for (position, step) in counted.iter().enumerate().skip(1) {
        let criterion = position.checked_sub(first_criterion).map(|at| &cohort.criteria[at]);
        let is_built_in = cohort.index.is_some() && position <= first_criterion;
        let is_last = position + 1 == counted.len();
        let is_unchanged = step.remaining == counted[position - 1].remaining;
        if is_built_in && is_unchanged && step.is_of_many && !is_last {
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
        // Whether any of a few are unknown is masked, so the words must not tell it.
        let not_met = match criterion.is_some_and(|criterion| criterion.excludes) {
            true => &attrition[position].remaining,
            false => &attrition[position].removed,
        };
        if attrition[position].unknown.rows > 0 && policy.may_name(not_met.people) {
            removed = phrase![removed, " (", step.unknown, unknown, ")"];
        }
        let stays = if is_last { &cohort.naming.label } else { stays };
        steps.push(FlowStep {
            removed: Some((why, removed)),
            remaining: (stays.to_owned(), step.size("n = ", "")),
        });
    }
    Figure {
        name: "flow",
        caption: phrase![format!("Selection of the cohort “{}”.", cohort.naming.label)],
        chart: Chart::Flow(steps),
    }
}

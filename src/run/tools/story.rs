//! One person's record in words, with the value of each part of a rule.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::base::day::Day;
use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::base::mention::{CONTEXT_COLUMN, Mark, MentionContext};
use crate::data::{Column, Events, Store};
use crate::engine::{self, Inputs, Inspected, InspectedRows, InspectedValue, Inspection};
use crate::plan::*;

const MOST_DAYS: usize = 6;
const MOST_CANDIDATES: usize = 5;
const MOST_EVENTS: usize = 2000;
const DEEPEST: usize = 8;

pub(super) struct Explanation<'a> {
    pub extraction: &'a Extraction,
    pub inputs: Inputs<'a>,
    pub person: usize,
}

/// A person, or one of their candidate entries, with the values of some rules' parts.
pub(super) struct Case {
    pub answer: Inspected,
    pub values: BTreeMap<NodeId, InspectedValue>,
}

fn days((start, end): (Option<Day>, Option<Day>)) -> String {
    match (start, end) {
        (None, _) => "undated".to_owned(),
        (Some(start), Some(end)) if end == start => start.to_string(),
        (Some(start), Some(end)) if end.is_writable() => format!("{start} to {end}"),
        (Some(start), _) => format!("from {start}"),
    }
}

/// The days of a stored event, with any times.
fn moments(events: &Events, row: usize) -> String {
    let (Some(start), Some(end)) = (events.day[row], events.end[row]) else {
        return days((None, None));
    };
    let [first, last] = [(start, events.time.get(row)), (end, events.end_time.get(row))]
        .map(|(day, time)| time.map_or(day.to_string(), |time| format!("{day} {time}")));
    if first == last { first } else { format!("{first} to {last}") }
}
pub(super) fn spell(seen: &InspectedValue) -> String {
    match seen {
        InspectedValue::Missing => "unknown".to_owned(),
        InspectedValue::Truth(truth) => truth.to_string(),
        InspectedValue::Number(number) => show(*number),
        InspectedValue::Whole(number) => number.to_string(),
        InspectedValue::Date(day) => day.to_string(),
        InspectedValue::Text(text) => format!("{text:?}"),
        InspectedValue::Events(events) if events.is_empty() => "none".to_owned(),
        InspectedValue::Events(events) => {
            let more = (events.len() > MOST_DAYS)
                .then(|| format!("and {} more", events.len() - MOST_DAYS));
            Vec::from_iter(events.iter().take(MOST_DAYS).copied().map(days).chain(more)).join(", ")
        }
    }
}

fn cells(columns: &BTreeMap<String, Column>, row: usize) -> Vec<String> {
    let cells = columns.iter().filter_map(|(name, column)| match column.level(row) {
        Some(level) if name == CONTEXT_COLUMN => {
            let marks = Mark::ALL.into_iter().filter(|mark| MentionContext(level).has(*mark));
            Some(Vec::from_iter(marks.map(Mark::name)).join(", ")).filter(|all| !all.is_empty())
        }
        Some(level) => Some(format!("{name} = {level:?}")),
        None => {
            let value =
                column.number(row).map(show).or(column.date(row).map(|day| day.to_string()));
            Some(format!("{name} = {}", value?))
        }
    });
    cells.collect()
}

impl Explanation<'_> {
    pub fn timeline(&self) -> String {
        let person = self.person;
        let store @ Store { people, events, .. } = self.inputs.store;
        let life = [(people.birth[person], "birth"), (people.death[person], "death")];
        let mut lines = Vec::from_iter(
            life.into_iter()
                .filter(|(day, _)| day.is_some())
                .map(|(day, what)| (day, days((day, day)), what.to_owned())),
        );
        let periods = people.periods_of(person).iter().filter(|period| period.start.year() > 1);
        for period in periods {
            let span = days((Some(period.start), Some(period.end)));
            lines.push((Some(period.start), span, "observed".to_owned()));
        }
        let mut rows = Vec::from_iter(events.rows_of(person));
        rows.sort_by_key(|row| (events.day[*row], events.time.get(*row)));
        for row in rows.into_iter().take(MOST_EVENTS) {
            let code = &store.inventory.codes[events.code[row] as usize];
            let parts = [format!("{}[{}]", code.system, code.code)]
                .into_iter()
                .chain(store.inventory.labels.get(code).cloned())
                .chain(cells(&events.columns, row));
            lines.push((events.day[row], moments(events, row), Vec::from_iter(parts).join("  ")));
        }
        lines.sort_by_key(|(start, ..)| *start);
        let width = lines.iter().map(|(_, span, _)| span.len()).max().unwrap_or(0);
        let values = cells(&people.columns, person).join(", ");
        let mut text = if values.is_empty() { values } else { format!("  {values}\n") };
        lines.iter().for_each(|(_, span, what)| _ = writeln!(text, "  {span:width$}  {what}"));
        if let Some(more @ 1..) = events.rows_of(person).len().checked_sub(MOST_EVENTS) {
            _ = writeln!(text, "  and {more} later events");
        }
        text
    }

    /// With every part of `rules` that has one value for each.
    pub fn cases(
        &self,
        among: InspectedRows,
        rules: &[NodeId],
        outcomes: &[FollowUpRequest],
    ) -> Result<Vec<Case>, Diagnostic> {
        let graph = &self.extraction.graph;
        let mut nodes = BTreeSet::new();
        let mut waiting = rules.to_vec();
        while let Some(id) = waiting.pop() {
            if nodes.insert(id) {
                waiting.extend(
                    self.parts(id).into_iter().filter(|part| !graph[*part].grain.is_per_event()),
                );
            }
        }
        let nodes = Vec::from_iter(nodes);
        let inspection = Inspection { among, nodes: &nodes, outcomes };
        let people = self.person..self.person + 1;
        let answers = engine::inspect(self.extraction, self.inputs, &inspection, people)?;
        let cases = answers.into_iter().map(|mut answer| Case {
            values: nodes.iter().copied().zip(std::mem::take(&mut answer.values)).collect(),
            answer,
        });
        Ok(cases.collect())
    }

    fn parts(&self, id: NodeId) -> Vec<NodeId> {
        match &self.extraction.graph[id].op {
            Op::Linked { .. } => Vec::new(),
            Op::Call { function: Function::HeedingOperators, arguments } => {
                self.parts(arguments[0])
            }
            op => op.inputs(),
        }
    }

    /// A line for the rule, and indented lines for its parts.
    pub fn rule(&self, id: NodeId, case: &Case, depth: usize) -> String {
        let mut text = String::new();
        self.write_rule(id, case, (depth, depth + DEEPEST), &mut BTreeSet::new(), &mut text);
        text
    }

    fn write_rule(
        &self,
        id: NodeId,
        case: &Case,
        (depth, deepest): (usize, usize),
        seen: &mut BTreeSet<NodeId>,
        text: &mut String,
    ) {
        let op = &self.extraction.graph[id].op;
        let mut parts = self.parts(id);
        let Some(value) = case.values.get(&id).filter(|_| depth <= deepest && seen.insert(id))
        else {
            return;
        };
        let is_wrapper = matches!(
            op,
            Op::Constant(_)
                | Op::Dated(_)
                | Op::Entry(EntryField::Index)
                | Op::Call { function: Function::Indicator, .. }
        );
        let mut value = spell(value);
        // Events and whether there are any read alike, so they share a line.
        if let Op::Aggregate { events: inner, function: Aggregate::Exists }
        | Op::Field { event: inner, field: EventField::Start } = op
        {
            if matches!(op, Op::Aggregate { .. }) && value == "true" {
                value = format!("true ({})", spell(&case.values[inner]));
            }
            parts = self.parts(*inner);
        }
        if !is_wrapper {
            let words = Words::new(self.extraction).briefly(id);
            _ = writeln!(text, "{}{words}: {value}", "  ".repeat(depth));
        }
        parts.into_iter().for_each(|part| {
            self.write_rule(part, case, (depth + usize::from(!is_wrapper), deepest), seen, text)
        });
    }

    pub fn candidates(&self, id: CohortId) -> Result<Vec<Case>, Diagnostic> {
        let tests = Vec::from_iter(
            self.extraction.cohorts[id.0].criteria.iter().map(|criterion| criterion.test),
        );
        self.cases(InspectedRows::Candidates(id), &tests, &[])
    }

    /// The steps at which the person's candidates left. There are none if one of them got in.
    pub fn obstacles(&self, id: CohortId) -> Result<Vec<String>, Diagnostic> {
        let cohort = &self.extraction.cohorts[id.0];
        let candidates = self.candidates(id)?;
        let inherited = cohort.parent.map_or(Ok(Vec::new()), |parent| self.obstacles(parent))?;
        Ok(match candidates.iter().map(|case| case.answer.criteria_met).max() {
            _ if !inherited.is_empty() => inherited,
            None => vec![INDEX_STEP.to_owned()],
            Some(most) if most == cohort.criteria.len() => Vec::new(),
            Some(_) => Vec::from_iter(
                BTreeSet::from_iter(candidates.iter().map(|case| case.answer.criteria_met))
                    .into_iter()
                    .rev()
                    .map(|at| cohort.criteria[at].label.clone()),
            ),
        })
    }

    /// Whether the person is in a cohort, and why.
    pub fn cohort(&self, id: CohortId) -> Result<String, Diagnostic> {
        let cohort = &self.extraction.cohorts[id.0];
        let mut candidates = self.candidates(id)?;
        let verdict = self
            .obstacles(id)?
            .first()
            .map_or("in".to_owned(), |step| format!("excluded by {step:?}"));
        let mut text = format!("cohort {}: {verdict}\n", cohort.naming.name);
        if let (Some(index), true) = (cohort.index, candidates.is_empty()) {
            let among = cohort.parent.map_or(InspectedRows::People, InspectedRows::Entries);
            self.cases(among, &[index.events], &[])?
                .iter()
                .for_each(|case| text += &self.rule(index.events, case, 1));
        }
        candidates.sort_by_key(|case| {
            std::cmp::Reverse((case.answer.is_entry, case.answer.criteria_met))
        });
        let others = candidates.split_off(candidates.len().min(MOST_CANDIDATES));
        candidates.sort_by_key(|case| case.answer.index);
        for case in &candidates {
            let Inspected { index, exit, criteria_met, is_entry, .. } = case.answer;
            if let Some(index) = index {
                let status = match (is_entry, exit) {
                    (true, Some(exit)) => format!("an entry, followed until {exit}"),
                    (true, None) => "an entry".to_owned(),
                    _ if criteria_met == cohort.criteria.len() => {
                        "eligible, but not the first such day".to_owned()
                    }
                    _ => "no entry".to_owned(),
                };
                _ = writeln!(text, "  index {index}: {status}");
            }
            let depth = 1 + usize::from(index.is_some());
            for (at, criterion) in cohort.criteria.iter().enumerate().take(criteria_met + 1) {
                // The built-in criterion is shown only where it fails.
                if criterion.span.is_none() && at < criteria_met {
                    continue;
                }
                let verb = if criterion.excludes { "exclude" } else { "require" };
                let verdict = if at < criteria_met { "stays" } else { "leaves" };
                _ = writeln!(text, "{}{verb} {:?}: {verdict}", "  ".repeat(depth), criterion.label);
                text += &self.rule(criterion.test, case, depth + 1);
            }
        }
        if !others.is_empty() {
            let entries = others.iter().filter(|case| case.answer.is_entry).count();
            _ = writeln!(text, "  and {} other days, of which {entries} are entries", others.len());
        }
        Ok(text)
    }
}

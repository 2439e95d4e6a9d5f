//! `example` blocks: a made-up person, and what must hold for them.

use std::collections::BTreeMap;

use super::expressions::Scope;
use super::value::Value;
use super::{Compiler, all};
use crate::base::code::system_name;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{join, same_letters};
use crate::plan::*;
use crate::syntax::tree::{self, Body, Comparator, Expr, ExprKind, Fact, Literal};

impl Compiler<'_> {
    pub(super) fn example(&mut self, example: &tree::Example) -> Option<Example> {
        let schema = self.schema();
        let mut columns = schema.person_columns.clone();
        let dates = [("birth", schema.has_birth), ("death", schema.has_death)];
        columns.extend(
            dates
                .iter()
                .filter(|(_, is_mapped)| *is_mapped)
                .map(|(name, _)| ((*name).to_owned(), ColumnShape::Date)),
        );
        let values = self.facts(&example.facts, &columns, "people");
        let events = all(example.events.iter().map(|event| self.made_up_event(event)));
        let mut periods = example.periods.clone();
        let title = example.title.span;
        if !periods.is_empty() && !schema.has_observation {
            return self.fail(
                Diagnostic::error(
                    "this example has `observed`, and the data has no observation periods",
                )
                .at(title)
                .help("remove it"),
            );
        } else if example.checks.is_empty() {
            return self.fail(
                Diagnostic::error("this example checks nothing")
                    .at(title)
                    .help("add `check:` with a cohort or a condition"),
            );
        } else if periods.is_empty() {
            periods.extend(
                Day::from_parts(1, 1, 1).zip(schema.data_end.or(Day::from_parts(9999, 12, 31))),
            );
        }
        let given = match &example.cohort {
            Some(name) => Some(self.cohort_named(&name.text, name.span)?),
            None => None,
        };
        let mut checks =
            Vec::from_iter(example.checks.iter().map(|check| self.membership_check(check)));
        let named = |check: &Option<Option<(Check, Span)>>| match check {
            Some(Some((Check::Entries(id, _) | Check::Excluded(id, _), _))) => Some(*id),
            _ => None,
        };
        for (at, check) in example.checks.iter().enumerate() {
            if let (None, tree::Check::Holds(test)) = (&checks[at], check) {
                let nearest = checks[..at].iter().rev().chain(&checks[at..]).find_map(named);
                checks[at] = Some(self.condition_check(test, given.or(nearest)));
            }
        }
        let checks = all(checks.into_iter().flatten())?;
        Some(Example {
            title: example.title.text.clone(),
            person: MadeUpPerson { id: 1, values: values?, periods, events: events? },
            checks,
        })
    }

    fn facts(
        &mut self,
        facts: &[Fact],
        columns: &BTreeMap<String, ColumnShape>,
        owners: &str,
    ) -> Option<BTreeMap<String, String>> {
        let cell = |(at, Fact { name, value, span }): (usize, &Fact)| {
            let wrong = |wanted: &str| {
                Diagnostic::error(format!("`{}` takes {wanted}", name.text)).at(*span)
            };
            let cell = match (columns.get(&name.text), value) {
                _ if facts[..at].iter().any(|other| other.name.text == name.text) => {
                    Err(Diagnostic::error(format!("`{}` is given twice", name.text))
                        .at(name.span)
                        .help("remove one of them"))
                }
                (None, _) => {
                    Err(Diagnostic::error(format!("{owners} have no column `{}`", name.text))
                        .at(name.span)
                        .suggest(name.span, &name.text, columns.keys().map(String::as_str)))
                }
                (Some(ColumnShape::Number), Literal::Number(number)) => Ok(number.to_string()),
                (Some(ColumnShape::Date), Literal::Date(day)) => Ok(day.to_string()),
                (Some(ColumnShape::Category(None)), Literal::Text(text)) => Ok(text.clone()),
                (Some(ColumnShape::Category(Some(levels))), Literal::Text(text)) => {
                    let listed = join(levels.iter().map(|level| format!("\"{level}\"")), "or");
                    levels
                        .iter()
                        .find(|level| same_letters(level, text))
                        .cloned()
                        .ok_or(wrong(&listed))
                }
                (Some(ColumnShape::Number), _) => Err(wrong("a number")),
                (Some(ColumnShape::Date), _) => Err(wrong("a date, without quotes")),
                (Some(ColumnShape::Category(_)), _) => Err(wrong("text in quotes")),
            };
            cell.map_or_else(|error| self.fail(error), |cell| Some((name.text.clone(), cell)))
        };
        Some(all(facts.iter().enumerate().map(cell))?.into_iter().collect())
    }

    fn made_up_event(&mut self, event: &tree::ExampleEvent) -> Option<MadeUpEvent> {
        let (schema, system, span) =
            (self.schema(), system_name(&event.system.text), event.system.span);
        if !schema.may_have(&system) {
            let error = Diagnostic::error(format!("the data has no system `{system}`")).at(span);
            return self.fail(error.suggest(
                span,
                &system,
                schema.systems.keys().map(String::as_str),
            ));
        } else if event.days.is_some() && schema.is_undated(&system) {
            return self.fail(
                Diagnostic::error(format!("the events of `{system}` have no dates"))
                    .at(event.span)
                    .help("remove the date"),
            );
        }
        let mut columns = schema.event_columns.clone();
        columns.retain(|name, _| schema.has_column(&system, name));
        let values = self.facts(&event.facts, &columns, &format!("the events of `{system}`"))?;
        Some(MadeUpEvent { days: event.days, system, code: event.code.text.clone(), values })
    }

    /// `None` for a check that is not about who is in a cohort.
    fn membership_check(&mut self, check: &tree::Check) -> Option<Option<(Check, Span)>> {
        let test = match check {
            tree::Check::Holds(test) => test,
            tree::Check::Excluded { cohort, label, span } => {
                let Some(id) = self.cohort_named(&cohort.text, cohort.span) else {
                    return Some(None);
                };
                let own_steps =
                    |cohort| self.extraction.attrition_steps(cohort).into_iter().skip(1);
                let steps = Vec::from_iter(self.extraction.lineage(id).flat_map(own_steps));
                if steps.contains(&label.text) {
                    return Some(Some((Check::Excluded(id, label.text.clone()), *span)));
                }
                let inside =
                    Span { start: label.span.start + 1, end: label.span.end - 1, ..label.span };
                let error = Diagnostic::error(format!(
                    "`{}` has no criterion with this label",
                    cohort.text
                ))
                .at(label.span);
                return Some(self.fail(error.suggest(
                    inside,
                    &label.text,
                    steps.iter().map(String::as_str),
                )));
            }
        };
        let (subject, count) = match &test.kind {
            ExprKind::Not(inner) => (&**inner, Some(0)),
            ExprKind::Compare { left, comparator: Comparator::Equal, right } => {
                match (&left.kind, &right.kind) {
                    (ExprKind::Field { of, field }, ExprKind::Number(n))
                        if field.text == "n" && n.fract() == 0.0 =>
                    {
                        (&**of, Some(*n as usize))
                    }
                    _ => return None,
                }
            }
            _ => (test, None),
        };
        let cohorts = self.names.those(|body| matches!(body, Body::Cohort { .. }));
        let name = subject.as_name().filter(|name| cohorts.contains(name))?;
        Some(self.cohort_named(name, subject.span).map(|id| (Check::Entries(id, count), test.span)))
    }

    fn condition_check(&mut self, test: &Expr, cohort: Option<CohortId>) -> Option<(Check, Span)> {
        let value: Value = self.lower(test, &Scope::default())?;
        let node = self.as_condition(&value, test.span)?;
        if !self.node(node).grain.is_per_entry() {
            return Some((Check::Holds(None, node), test.span));
        }
        let indexed =
            self.extraction.cohorts.iter().enumerate().filter(|(_, own)| own.index.is_some());
        let id = match (cohort, &Vec::from_iter(indexed)[..]) {
            (Some(id), _) => id,
            (None, [(only, _)]) => CohortId(*only),
            _ => {
                let error = Diagnostic::error(format!(
                    "{} needs a cohort, and this example names none",
                    self.quoted(test.span)
                ));
                return self.fail(error.at(test.span).help("add `cohort: NAME` to the example"));
            }
        };
        self.refuse_now(node, test.span)?;
        self.fits_frame(
            node,
            test.span,
            &FrameRequest { cohorts: vec![id], ..FrameRequest::default() },
        )?;
        Some((Check::Holds(Some(id), node), test.span))
    }
}

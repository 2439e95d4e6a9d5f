//! Cohorts: index, criteria and the end of follow-up.

use super::expressions::Scope;
use super::value::Value;
use super::{Compiler, all, settings};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::plan::*;
use crate::syntax::tree::{self, Block, Body, Word};

impl Compiler<'_> {
    pub(super) fn everyone(&mut self) -> CohortId {
        if let Some(id) = self.everyone {
            return id;
        }
        let cohort = self.cohort_of_everyone();
        let id = self.push(cohort);
        *self.everyone.insert(id)
    }

    pub(super) fn cohort_of_everyone(&mut self) -> Cohort {
        let naming =
            Naming { name: "everyone".into(), label: "Everyone".into(), description: None };
        Cohort { ends: self.natural_ends(false), ..open_cohort(naming, None, None) }
    }

    fn push(&mut self, cohort: Cohort) -> CohortId {
        self.extraction.cohorts.push(cohort);
        CohortId(self.extraction.cohorts.len() - 1)
    }

    pub(super) fn cohort_named(&mut self, name: &str, span: Span) -> Option<CohortId> {
        let value = match self.names.position(name) {
            Some(position) => self.resolve(position, span)?,
            None if name == "everyone" => return Some(self.everyone()),
            None if self.names.is_excused(name) => return None,
            None => {
                let known = self.names.those(|body| matches!(body, Body::Cohort { .. }));
                let error = Diagnostic::error(format!("unknown cohort `{name}`")).at(span);
                return self.fail(error.suggest(span, name, known.into_iter().chain(["everyone"])));
            }
        };
        match value {
            Value::Cohort(id) => Some(id),
            other => self.fail(self.mismatch("a cohort", &other, span)),
        }
    }

    pub(super) fn cohort(
        &mut self,
        naming: Naming,
        span: Span,
        parent: Option<&Word>,
        block: &Block,
    ) -> Option<Value> {
        let given = self.settings("a cohort", block, &["index", "until"], true);
        let parent = match parent {
            Some(parent) => Some(self.cohort_named(&parent.text, parent.span)?),
            None => None,
        };
        let mut cohort = open_cohort(naming, Some(span), parent);
        cohort.is_indexed =
            parent.is_some_and(|parent| self.extraction.cohorts[parent.0].is_indexed);

        // Each part is compiled even if one before it failed, so that all faults show at once.
        let mut is_sound = !settings::has_unknown(block, &given);
        if let Some(setting) = given.get("index") {
            cohort.index = self.own_index(setting, &cohort);
            cohort.index_span = Some(setting.values_span());
            is_sound &= cohort.index.is_some();
            let test = self.alive_and_observed();
            cohort.criteria.push(Criterion {
                label: ALIVE_STEP.into(),
                test,
                excludes: false,
                span: None,
            });
        }
        cohort.is_indexed |= given.contains_key("index") || !is_sound;
        if let Some(setting) = given.get("until") {
            is_sound &= self.until(setting, &mut cohort).is_some();
        }
        if cohort.parent.is_none() || cohort.index.is_some() {
            cohort.ends.extend(self.natural_ends(cohort.is_indexed));
        }
        for (position, criterion) in block.criteria.iter().enumerate() {
            is_sound &=
                self.criterion(criterion, &block.criteria[..position], &mut cohort).is_some();
        }
        is_sound.then(|| Value::Cohort(self.push(cohort)))
    }

    /// `cohort` is as yet what its parent is, and that is what the index may refer to.
    fn own_index(&mut self, setting: &tree::Setting, cohort: &Cohort) -> Option<Index> {
        let expr = self.only_value(setting)?;
        let index = match self.lower(expr, &Scope::default())? {
            Value::Index(index) => index,
            value if self.type_of(&value) == Some(Type::Events) => {
                let call = |function: &str| format!("{function}({})", self.written(expr.span));
                let error = self
                    .mismatch("a date", &value, expr.span)
                    .edit("for the first of them", expr.span, call("first"))
                    .help(format!(
                        "`{}` takes the first that meets the criteria, and `{}` every one",
                        call("first_eligible"),
                        call("each")
                    ));
                return self.fail(error);
            }
            value => {
                self.as_date(&value, expr.span)?;
                Index { events: self.as_events(&value, expr.span)?, rule: IndexRule::Date }
            }
        };
        if self
            .lineage(cohort)
            .any(|above| above.index.is_some_and(|index| index.rule == IndexRule::Each))
        {
            let error = Diagnostic::error(
                "a cohort cannot move the index of one with several entries a person",
            )
            .at(expr.span);
            return self.fail(
                error
                    .note("two entries could then fall on one day")
                    .help("move the index inside `each`, as in `each(stay + 30 days)`"),
            );
        }
        let grain = self.node(index.events).grain;
        if grain.index && !cohort.is_indexed || grain.exit && cohort.parent.is_none() {
            let error = Diagnostic::error(
                "`index:` cannot depend on `index`, `exit` or `age`, which follow from it",
            )
            .at(expr.span);
            return self
                .fail(error.help("put that part in a criterion, and take `first_eligible(…)`"));
        }
        self.fits(index.events, expr.span, cohort)?;
        Some(index)
    }

    fn until(&mut self, setting: &tree::Setting, cohort: &mut Cohort) -> Option<()> {
        let members = self.members(&setting.values, &Scope::default())?;
        let dates = members.iter().map(|member| {
            if let Value::Duration(_) = member.value {
                let from_index = format!("index + {}", self.written(member.span));
                let error = self.mismatch("a date", &member.value, member.span);
                return self.fail(error.edit("count it from index", member.span, from_index));
            }
            let date = self.as_date(&member.value, member.span)?;
            if self.node(date).grain.exit {
                let error =
                    Diagnostic::error("`until:` cannot depend on `exit`, which follows from it");
                return self.fail(
                    error
                        .at(member.span)
                        .help("name the date that you mean, such as `death` or `index + 1 year`"),
                );
            }
            self.fits(date, member.span, cohort).map(|()| Located { node: date, span: member.span })
        });
        cohort.until = all(dates)?;
        cohort.ends = cohort.until.iter().map(|date| date.node).collect();
        let index = self.index();
        for date in &cohort.ends {
            if let Op::Call { function: Function::Shift(step), arguments } = &self.node(*date).op
                && arguments[0] == index
            {
                cohort.horizons.push(*step);
            }
        }
        Some(())
    }

    fn criterion(
        &mut self,
        criterion: &tree::Criterion,
        earlier: &[tree::Criterion],
        cohort: &mut Cohort,
    ) -> Option<()> {
        let tree::Criterion { label, test, excludes } = criterion;
        let built_in = self.extraction.attrition_steps(cohort);
        let repeated = earlier.iter().find(|other| other.label.text == label.text);
        if repeated.is_some() || built_in.contains(&label.text) || label.text.trim().is_empty() {
            let error = Diagnostic::error("each criterion needs a label of its own").at(label.span);
            let error = error.note("labels are the keys of the attrition table");
            return self.fail(match repeated {
                Some(first) => error.label(first.label.span, "already used here"),
                None if label.text.trim().is_empty() => {
                    error.help("say in a few words who is kept or removed")
                }
                None => error.help("the table has a built-in row of this name, so choose another"),
            });
        }
        let node = self.typed(test, &Scope::default(), Self::as_condition)?;
        self.fits(node, test.span, cohort)?;
        cohort.criteria.push(Criterion {
            label: label.text.clone(),
            test: node,
            excludes: *excludes,
            span: Some(test.span),
        });
        Some(())
    }

    fn alive_and_observed(&mut self) -> NodeId {
        let (schema, index) = (self.schema(), self.index());
        let mut tests = Vec::new();
        let bounds = [
            (schema.has_birth, PersonField::Birth, Comparison::LessOrEqual),
            (schema.has_death, PersonField::Death, Comparison::GreaterOrEqual),
        ];
        for (_, field, comparison) in bounds.into_iter().filter(|(is_mapped, ..)| *is_mapped) {
            let bound = self.add(Op::Person(field), Type::Date);
            let is_missing = self.call(Function::IsMissing, [bound], Type::Condition);
            let holds = self.call(Function::Compare(comparison), [bound, index], Type::Condition);
            tests.push(self.call(Function::Or, [is_missing, holds], Type::Condition));
        }
        if schema.has_observation {
            tests.push(self.call(Function::Observed, [index, index], Type::Condition));
        }
        match tests.as_slice() {
            [] => self.literal(Constant::Truth(true)),
            [only] => *only,
            _ => self.call(Function::And, tests, Type::Condition),
        }
    }

    /// What ends follow-up in every cohort: death, the end of observation, the end of the data.
    fn natural_ends(&mut self, is_indexed: bool) -> Vec<NodeId> {
        let schema = self.schema();
        let mut ends = Vec::new();
        if schema.has_death {
            ends.push(self.add(Op::Person(PersonField::Death), Type::Date));
        }
        if schema.has_observation {
            let mut events = self.add(Op::Calendar(Calendar::Observation), Type::Events);
            if is_indexed {
                let index = self.index();
                let index = self.add(Op::Dated(index), Type::Event);
                events = self.window(events, Relation::Covering(index), false);
            }
            let event = self.add(Op::Pick { events, which: Which::Last }, Type::Event);
            ends.push(self.add(Op::Field { event, field: EventField::End }, Type::Date));
        }
        ends.extend(schema.data_end.map(|day| self.literal(Constant::Date(day))));
        ends
    }

    /// The cohort, its parent, and so on up.
    fn lineage<'s>(&'s self, cohort: &'s Cohort) -> impl Iterator<Item = &'s Cohort> {
        std::iter::successors(Some(cohort), |below| Some(&self.extraction.cohorts[below.parent?.0]))
    }

    fn misfit(&self, node: NodeId, span: Span, cohort: &Cohort) -> Option<Diagnostic> {
        let (grain, name, subject) =
            (self.node(node).grain, &cohort.naming.name, self.quoted(span));
        let is_death = |end: &NodeId| self.node(*end).op == Op::Person(PersonField::Death);
        let error = if grain.index && !cohort.is_indexed {
            Diagnostic::error(format!(
                "{subject} needs an index date, and the cohort `{name}` has none"
            ))
            .help("give the cohort an `index:`, or name a date, as in `age_at(2020-01-01)`")
        } else if grain.exit && self.lineage(cohort).flat_map(|above| &above.ends).all(is_death) {
            Diagnostic::error(format!(
                "{subject} needs follow-up to end, and in the cohort `{name}` it does not"
            ))
            .help(
                "give the cohort an `until:`, or the data file a `data_end` or observation periods",
            )
        } else {
            return None;
        };
        Some(
            cohort
                .span
                .into_iter()
                .fold(error.at(span), |error, span| error.label(span, "declared here")),
        )
    }

    /// Checks that the cohort has the index and the exit that the node needs.
    fn fits(&mut self, node: NodeId, span: Span, cohort: &Cohort) -> Option<()> {
        self.refuse_now(node, span)?;
        if self.node(node).grain.case {
            return self.without_risk_sets(span);
        }
        self.misfit(node, span, cohort).map_or(Some(()), |error| self.fail(error))
    }

    pub(super) fn refuse_now(&mut self, node: NodeId, span: Span) -> Option<()> {
        if !self.node(node).grain.now {
            return Some(());
        }
        let error = Diagnostic::error(format!(
            "{} needs `now`, which only the variables of an analysis have",
            self.quoted(span)
        ));
        self.fail(error.at(span).help("anchor it on `index`"))
    }

    fn without_risk_sets<T>(&mut self, span: Span) -> Option<T> {
        let error = Diagnostic::error(format!(
            "{} needs risk sets, which alone have a `case`",
            self.quoted(span)
        ));
        self.fail(error.at(span).help(
            "name a `risk_sets` analysis as the `cohort:`, or say who is a case with `define`",
        ))
    }

    pub(super) fn fits_frame(
        &mut self,
        node: NodeId,
        span: Span,
        frame: &FrameRequest,
    ) -> Option<NodeId> {
        if self.node(node).grain.case && !frame.cohorts.is_empty() && !self.is_of_risk_sets(frame) {
            return self.without_risk_sets(span);
        }
        let misfit = frame
            .cohorts
            .iter()
            .find_map(|id| self.misfit(node, span, &self.extraction.cohorts[id.0]));
        misfit.map_or(Some(node), |error| self.fail(error))
    }
}

fn open_cohort(naming: Naming, span: Option<Span>, parent: Option<CohortId>) -> Cohort {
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

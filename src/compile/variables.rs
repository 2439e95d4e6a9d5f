//! The variables and items of an analysis, lowered to the columns of its frame.

mod prior;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::analyses::Draft;
use super::expressions::Scope;
use super::value::{Member, Value};
use super::{Compiler, all};
use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{join, same_letters};
use crate::plan::*;
use crate::syntax::tree::{Comparator, Expr, ExprKind};

impl Compiler<'_> {
    fn name_once(&mut self, among: &'static str, member: &Member, draft: &mut Draft) -> Option<()> {
        let name = &member.naming.name;
        let Some(first) = draft.named.insert((among, name.clone()), member.span) else {
            return Some(());
        };
        let error = Diagnostic::error(format!("`{name}` appears twice in this analysis"))
            .at(member.span)
            .help("remove one of them");
        self.fail(if first == member.span {
            error
        } else {
            error.label(first, "it first appears here")
        })
    }

    pub(super) fn column(
        &mut self,
        setting: &Setting,
        member: &Member,
        draft: &mut Draft,
    ) -> Option<()> {
        let Member { naming, value, span } = member;
        let among = if matches!(
            setting.role,
            Role::Variable(
                VariableRole::Grouping
                    | VariableRole::Stratum
                    | VariableRole::Cluster
                    | VariableRole::States
                    | VariableRole::Test
            )
        ) {
            setting.name
        } else {
            ""
        };
        self.name_once(among, member, draft)?;
        // `bmi > 27,5` is a list of `bmi > 27` and `5`.
        if self.written(*span).bytes().all(|byte| byte.is_ascii_digit()) {
            let error = Diagnostic::error("a bare number is not a variable").at(*span);
            return self.fail(
                error.help("a comma parts variables; write decimals with a point, as in `27.5`"),
            );
        }
        let node = match (setting.role, value, self.type_of(value)) {
            (
                Role::Variable(VariableRole::Outcome | VariableRole::FollowUp),
                Value::Outcome(outcome),
                _,
            ) => {
                self.follow(&outcome.request, *span, draft)?;
                draft.frame.follow_up = draft.followed.clone();
                return Some(());
            }
            (Role::Variable(VariableRole::FollowUp), ..) => {
                let events =
                    if self.is_events(value) { self.written(*span) } else { "A".to_owned() };
                let error = self.mismatch("an `outcome` declaration", value, *span);
                let error = error.note(
                    "this method needs each person's time at risk, which only an `outcome` has",
                );
                return self.fail(
                    error.help(format!("declare `outcome NAME = {events}`, and name that here")),
                );
            }
            (Role::Variable(VariableRole::Cases), Value::Outcome(outcome), _) => {
                self.follow(&outcome.request, *span, draft)?;
                outcome.happened
            }
            (Role::Variable(VariableRole::Outcome | VariableRole::Cases), ..) => {
                draft.are_cases = setting.role == Role::Variable(VariableRole::Cases);
                draft.outcome.insert((self.as_condition(value, *span)?, *span)).0
            }
            (Role::Variable(VariableRole::Grouping), Value::Node(id), _)
                if matches!(
                    self.node(*id).op,
                    Op::Call { function: Function::Year | Function::Month, .. }
                ) =>
            {
                self.call(Function::NumberAsCategory, [*id], Type::Category)
            }
            (Role::Variable(VariableRole::Test), ..)
            | (Role::Variable(VariableRole::Arm), _, Some(Type::Number)) => {
                self.as_condition(value, *span)?
            }
            (
                Role::Variable(VariableRole::Grouping | VariableRole::States),
                _,
                Some(Type::Number),
            ) => {
                let call = |function: &str, rest: &str| {
                    format!("{function}({}{rest})", self.written(*span))
                };
                let error = self.mismatch("a condition or a category", value, *span);
                let error = error.edit("cut it into bands", *span, call("bands", ", 40, 65"));
                return self.fail(
                    error.help(format!("`{}` makes a group of each value", call("category", ""))),
                );
            }
            (_, Value::Node(id), Some(Type::Number | Type::Category)) => *id,
            // As a condition, a date that everyone has would be true for all.
            (_, Value::Node(id), Some(Type::Date))
                if !matches!(
                    self.node(self.extraction.graph.unlinked(*id).1).op,
                    Op::Person(PersonField::Death | PersonField::Column(_))
                ) =>
            {
                self.as_number(value, *span)?
            }
            _ => self.as_condition(value, *span)?,
        };
        self.fits_frame(node, *span, &draft.frame)?;
        let cohorts =
            draft.frame.cohorts.iter().map(|id| self.extraction.cohorts[id.0].naming.name.clone());
        let levels = match self.node(node).kind {
            Type::Category => self.levels(node, &cohorts.collect::<Vec<_>>()),
            _ => Levels::default(),
        };
        draft.frame.columns.push(ColumnRequest {
            group: setting.name,
            naming: naming.clone(),
            span: *span,
            node,
            levels,
            reference: None,
        });
        Some(())
    }

    fn follow(&mut self, outcome: &FollowUpRequest, span: Span, draft: &mut Draft) -> Option<()> {
        if self.is_of_risk_sets(&draft.frame) {
            let error = Diagnostic::error(
                "risk sets have no follow-up: they were drawn on the day of the outcome",
            )
            .at(span);
            return self.fail(
                error.help("compare cases with their controls: `logistic` with `outcome: case`"),
            );
        }
        draft.outcome = Some((self.fits_frame(outcome.event, span, &draft.frame)?, span));
        draft.followed = Some(outcome.clone());
        Some(())
    }

    /// For `time: age`.
    pub(super) fn days_of_age(
        &mut self,
        group: &'static str,
        span: Span,
        draft: &mut Draft,
    ) -> Option<()> {
        let birth = self.built_in("birth", span)?;
        let dates = [self.as_date(&birth, span)?, self.index()];
        let node = self.call(Function::DaysBetween, dates, Type::Number);
        let naming = Naming { name: "age".into(), label: "Age".into(), description: None };
        draft.frame.columns.push(ColumnRequest {
            group,
            naming,
            span,
            node,
            levels: Levels::default(),
            reference: None,
        });
        Some(())
    }

    pub(super) fn reference(&mut self, pair: &Expr, draft: &mut Draft) -> Option<()> {
        let ExprKind::Compare { left, comparator: Comparator::Equal, right } = &pair.kind else {
            return self.fail(
                Diagnostic::error("`reference:` takes pairs such as `sex = \"male\"`")
                    .at(pair.span),
            );
        };
        let name = self.written(left.span);
        let is_category = |column: &ColumnRequest| self.node(column.node).kind == Type::Category;
        let columns = &mut draft.frame.columns;
        let Some(position) =
            columns.iter().position(|column| column.naming.name == name && is_category(column))
        else {
            let known = columns
                .iter()
                .filter(|column| is_category(column))
                .map(|column| column.naming.name.as_str());
            let error = Diagnostic::error(format!("`{name}` is not a category of this analysis"))
                .at(left.span);
            return self.fail(error.suggest(left.span, &name, known));
        };
        if columns[position].reference.is_some() {
            let error = Diagnostic::error(format!("`{name}` is given two reference levels"));
            return self.fail(error.at(pair.span).help("keep one of them"));
        }
        let level = self.lower(right, &Scope::default())?;
        let Some(level) = self.constant_text(&level) else {
            return self.fail(Diagnostic::error("expected a level in quotes").at(right.span));
        };
        let level = self.level_of(columns[position].node, &level, right.span)?;
        let Levels { written, others } = &columns[position].levels;
        if others.is_none() && !written.iter().any(|known| same_letters(known, &level)) {
            return self.fail(
                Diagnostic::error(format!("in this analysis `{name}` is never \"{level}\""))
                    .at(right.span)
                    .help(format!(
                        "its levels are {}",
                        join(written.iter().map(|level| format!("\"{level}\"")), "and")
                    )),
            );
        }
        columns[position].reference = Some(level);
        Some(())
    }

    pub(super) fn items(
        &mut self,
        group: &'static str,
        members: &[Member],
        need_dates: bool,
        draft: &mut Draft,
    ) -> Option<()> {
        let take = if need_dates { Self::as_dated_events } else { Self::as_events };
        let mut systems = BTreeSet::new();
        let sources = all(members.iter().map(|member| {
            self.name_once(group, member, draft)?;
            let source = match member.value {
                Value::CodesOf { events, length } => {
                    let schema = self.schema();
                    systems.extend(
                        self.origins(events)
                            .systems
                            .into_iter()
                            .filter(|system| schema.may_have(system)),
                    );
                    ItemSource::CodesOf {
                        events: take(self, &Value::Node(events), member.span)?,
                        length,
                    }
                }
                _ => ItemSource::Named {
                    naming: member.naming.clone(),
                    events: take(self, &member.value, member.span)?,
                },
            };
            self.fits_frame(source.events(), member.span, &draft.frame).map(|_| source)
        }))?;
        draft.frame.items.push(ItemsRequest {
            group,
            sources,
            spans: members.iter().map(|member| member.span).collect(),
            spans_systems: systems.len() > 1,
            without: Vec::new(),
        });
        Some(())
    }

    /// A code that makes someone a case would top every ranking, and tell nothing.
    pub(super) fn drop_defining_codes(&self, draft: &mut Draft) {
        let outcome = draft.outcome.map(|(node, _)| node);
        for items in &mut draft.frame.items {
            items.without = self.defining_codes(outcome, &items.sources);
        }
    }

    fn defining_codes(&self, outcome: Option<NodeId>, sources: &[ItemSource]) -> Vec<Arc<CodeSet>> {
        let systems = self.coded_systems(sources);
        let scans = self.extraction.graph.scans(outcome).into_iter().map(|(_, set)| set);
        // A whole system, as in `count(icd10) > 5`, singles out no code.
        let defining = scans.filter(|set| !CodeSet::lists(set).is_empty());
        defining
            .filter(|set| set.systems().iter().any(|system| systems.contains(*system)))
            .cloned()
            .collect()
    }

    /// The systems of the `codes_of` among some items.
    fn coded_systems(&self, sources: &[ItemSource]) -> BTreeSet<String> {
        let coded = sources.iter().filter(|source| matches!(source, ItemSource::CodesOf { .. }));
        coded.flat_map(|source| self.origins(source.events()).systems).collect()
    }
}

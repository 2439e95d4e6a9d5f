//! Checks an analysis against its method's signature, and lowers it to a frame request.

use std::collections::{BTreeMap, BTreeSet};

use super::expressions::Scope;
use super::settings::{self, Settings};
use super::value::{Member, Value};
use super::{Compiler, all};
use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{join, same_letters};
use crate::plan::*;
use crate::syntax::tree::{self, Block, Comparator, Expr, ExprKind, Word};

/// An analysis as it is being put together.
#[derive(Default)]
struct Draft {
    frame: FrameRequest,
    options: BTreeMap<&'static str, OptionValue>,
    /// The nodes that say who is a case.
    outcomes: Vec<NodeId>,
    /// Where each variable, and each item of a setting, was named.
    named: BTreeMap<(&'static str, String), Span>,
}

impl Compiler<'_> {
    pub(super) fn analysis(
        &mut self,
        naming: Naming,
        span: Span,
        method: &Word,
        block: &Block,
    ) -> Option<Value> {
        let methods = self.context.methods;
        let Some(signature) =
            methods.iter().copied().find(|signature| signature.name == method.text)
        else {
            let error =
                Diagnostic::error(format!("unknown method `{}`", method.text)).at(method.span);
            return self.fail(error.suggest(
                method.span,
                &method.text,
                methods.iter().map(|signature| signature.name),
            ));
        };
        let known: Vec<&str> = ["cohort"]
            .into_iter()
            .chain(signature.settings.iter().map(|setting| setting.name))
            .collect();
        let given = self.settings(&format!("`{}`", signature.name), block, &known, false);
        let mut is_sound = !settings::has_unknown(block, &given)
            && self.has_needed(signature, &given, method.span).is_some();

        let mut draft = Draft::default();
        match given.get("cohort").and_then(|setting| self.stacked_cohorts(setting)) {
            Some(cohorts) => draft.frame.cohorts = cohorts,
            None => is_sound = false,
        }
        // A signature lists `reference:` after the variables that it refers to.
        for setting in signature.settings {
            if let Some(written) = given.get(setting.name) {
                is_sound &= self.apply(setting, written, &mut draft).is_some();
            }
        }
        if !is_sound {
            return None;
        }
        self.drop_defining_codes(&mut draft);
        self.extraction.frames.push(draft.frame);
        self.analyses.push(Analysis {
            naming,
            method: signature,
            frame: self.extraction.frames.len() - 1,
            options: draft.options,
            span,
            setting_spans: given
                .iter()
                .map(|(name, setting)| (*name, setting.values_span()))
                .collect(),
        });
        Some(Value::Analysis(self.analyses.len() - 1))
    }

    fn has_needed(&mut self, signature: &Signature, given: &Settings, span: Span) -> Option<()> {
        let either = |group: &[&str]| join(group.iter().map(|name| format!("`{name}:`")), "or");
        let earlier_faults = self.diagnostics.len();
        for group in [&["cohort"][..]].iter().chain(signature.at_least_one) {
            if !group.iter().any(|name| given.contains_key(name)) {
                let meaning = signature
                    .setting(group[0])
                    .map_or("who is analysed; `everyone` is built in", |setting| setting.meaning);
                let error =
                    Diagnostic::error(format!("`{}` needs {}", signature.name, either(group)))
                        .at(span);
                self.report(error.note(format!("`{}:` is {meaning}", group[0])));
            }
        }
        for group in signature.at_most_one {
            if let [first, second, ..] =
                group.iter().filter_map(|name| given.get(name)).collect::<Vec<_>>()[..]
            {
                let error = Diagnostic::error(format!(
                    "`{}` takes {}, but not both",
                    signature.name,
                    either(group)
                ));
                let error = error.at(second.name.span).label(first.name.span, "the other is here");
                self.report(error.help("give each an analysis of its own"));
            }
        }
        (self.diagnostics.len() == earlier_faults).then_some(())
    }

    fn stacked_cohorts(&mut self, setting: &tree::Setting) -> Option<Vec<CohortId>> {
        let mut cohorts = Vec::new();
        all(setting.values.iter().map(|expr| {
            let Some(name) = expr.as_name() else {
                let error = Diagnostic::error("expected the name of a cohort").at(expr.span);
                return self.fail(error.help(
                    "declare one with `cohort NAME { … }`, and write its name without quotes",
                ));
            };
            let id = self.cohort_named(name, expr.span)?;
            if cohorts.contains(&id) {
                let error = Diagnostic::error(format!("`{name}` is listed twice")).at(expr.span);
                return self.fail(error.help("remove one, or its people would count twice"));
            }
            cohorts.push(id);
            Some(id)
        }))
    }

    fn apply(
        &mut self,
        setting: &Setting,
        written: &tree::Setting,
        draft: &mut Draft,
    ) -> Option<()> {
        let scope = &Scope::default();
        let option = match setting.role {
            Role::Count { .. } => {
                let expr = self.only_value(written)?;
                OptionValue::Count(self.typed(expr, scope, Self::as_count)?.into())
            }
            Role::Choice { words, .. } => OptionValue::Choice(self.choice(written, words)?),
            Role::Reference => {
                return all(written.values.iter().map(|pair| self.reference(pair, draft)))
                    .map(drop);
            }
            role => {
                let members = self.members(&written.values, scope)?;
                if matches!(role, Role::Outcome | Role::Cases) && members.len() > 1 {
                    return self.fail(
                        Diagnostic::error(format!("`{}:` takes one value", setting.name))
                            .at(written.values_span())
                            .help("join them with `or`, or give each an analysis of its own"),
                    );
                }
                if let Role::Items { need_dates } = role {
                    return self.items(setting.name, &members, need_dates, draft);
                }
                return all(members.iter().map(|member| self.column(setting, member, draft)))
                    .map(drop);
            }
        };
        draft.options.insert(setting.name, option);
        Some(())
    }

    fn choice(&mut self, setting: &tree::Setting, words: &[&'static str]) -> Option<&'static str> {
        let expr = self.only_value(setting)?;
        let written = self.written(expr.span);
        let written = written.trim_matches('"');
        words.iter().copied().find(|word| *word == written).or_else(|| {
            let error =
                Diagnostic::error(format!("`{}:` cannot be `{written}`", setting.name.text))
                    .at(expr.span);
            self.fail(error.suggest(expr.span, written, words.iter().copied()))
        })
    }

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

    fn column(&mut self, setting: &Setting, member: &Member, draft: &mut Draft) -> Option<()> {
        let Member { naming, value, span } = member;
        let among = if setting.role == Role::Grouping { setting.name } else { "" };
        self.name_once(among, member, draft)?;
        // `bmi > 27,5` is a list of `bmi > 27` and `5`.
        if self.written(*span).bytes().all(|byte| byte.is_ascii_digit()) {
            let error = Diagnostic::error("a bare number is not a variable").at(*span);
            return self.fail(
                error.help("a comma parts variables; write decimals with a point, as in `27.5`"),
            );
        }
        let node = match (setting.role, value, self.type_of(value)) {
            (Role::Outcome, Value::Outcome(outcome), _) => {
                draft.outcomes.push(self.fits_all(
                    outcome.request.event,
                    *span,
                    &draft.frame.cohorts,
                )?);
                draft.frame.follow_up = Some(outcome.request.clone());
                return Some(());
            }
            (Role::Outcome | Role::Cases, ..) => {
                draft.outcomes.push(self.as_condition(value, *span)?);
                *draft.outcomes.last()?
            }
            (Role::Grouping, _, Some(Type::Number)) => {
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
                    self.node(*id).op,
                    Op::Person(PersonField::Death | PersonField::Column(_))
                ) =>
            {
                self.as_number(value, *span)?
            }
            _ => self.as_condition(value, *span)?,
        };
        self.fits_all(node, *span, &draft.frame.cohorts)?;
        let cohorts =
            draft.frame.cohorts.iter().map(|id| self.extraction.cohorts[id.0].naming.name.clone());
        let levels = match self.node(node).kind {
            Type::Category => self.levels(node, &cohorts.collect::<Vec<_>>()),
            _ => Levels::default(),
        };
        draft.frame.columns.push(ColumnRequest {
            group: setting.name,
            naming: naming.clone(),
            node,
            levels,
            reference: None,
        });
        Some(())
    }

    fn reference(&mut self, pair: &Expr, draft: &mut Draft) -> Option<()> {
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

    fn items(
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
            self.fits_all(source.events(), member.span, &draft.frame.cohorts).map(|_| source)
        }))?;
        draft.frame.items.push(ItemsRequest {
            group,
            sources,
            spans_systems: systems.len() > 1,
            without: Vec::new(),
        });
        Some(())
    }

    /// A code that makes someone a case would top every ranking, and tell nothing.
    fn drop_defining_codes(&self, draft: &mut Draft) {
        let graph = &self.extraction.graph;
        // A whole system, as in `count(icd10) > 5`, singles out no code.
        let scans = graph.scans(draft.outcomes.iter().copied()).into_iter().map(|(_, set)| set);
        let defining: Vec<_> = scans.filter(|set| !CodeSet::lists(set).is_empty()).collect();
        for items in &mut draft.frame.items {
            let coded =
                items.sources.iter().filter(|source| matches!(source, ItemSource::CodesOf { .. }));
            let systems: BTreeSet<String> =
                coded.flat_map(|source| self.origins(source.events()).systems).collect();
            let overlapping = defining
                .iter()
                .filter(|set| set.systems().iter().any(|system| systems.contains(*system)));
            items.without = overlapping.map(|set| (*set).clone()).collect();
        }
    }
}

//! The variables of an analysis, lowered to the columns of its frame.

use super::matched_cohort::{refusal_in_risk_sets, refusal_of_variable};
use super::partial::SettingCompiler;
use crate::base::text::same_letters;

use crate::compile::graph::{PlanBuilder, level_of};
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{ListMember, Value, WrittenFactor};

impl SettingCompiler<'_, '_> {
    pub fn add_variables(&mut self, role: VariableRole) -> Option<()> {
        use VariableRole::*;
        let members = self.members()?;

        let takes_one = matches!(
            role,
            Outcome
                | FollowUp
                | Measurement
                | Counted
                | Amount
                | ExactDays
                | Date
                | Cases
                | Arm
                | Test
        );
        if takes_one && members.len() > 1 {
            let error = error!(self.written.values_span(), "`{}:` takes one value", self.name);
            return self
                .fail(error.help("join them with `or`, or give each an analysis of its own"));
        }
        let is_score = self.name == PROPENSITY_SETTING;
        let takes_codes = is_score || matches!(role, Features | States);
        let (codes, variables): (Vec<_>, Vec<_>) = (members.into_iter())
            .partition(|member| takes_codes && matches!(member.value, Value::CodesOf { .. }));
        let items = match codes.is_empty() {
            true => Some(()),
            false if is_score => self.add_code_terms(&codes),
            false => self.add_items(&codes, false),
        };
        let are_terms = self.method.takes_terms && matches!(role, Exposure | Covariate);
        let added = variables.iter().map(|member| match are_terms {
            true => self.add_term(role, member),
            false => self.add_variable(role, member),
        });
        all(added).and(items)
    }

    fn add_term(&mut self, role: VariableRole, member: &ListMember) -> Option<()> {
        let factors = member.factors();
        if let [WrittenFactor { variable, knots }] = &factors[..] {
            self.add_variable(role, variable)?;
            self.partial.add_term(member.span, knots.clone());
            return Some(());
        }
        self.name_once("", member)?;
        let requests = all(factors.into_iter().map(|WrittenFactor { variable, knots }| {
            let node =
                variable_node(&mut self.lowerer.builder, role, &variable.value, variable.span)?;
            Some((self.column(&variable, node)?, knots))
        }))?;
        self.partial.products.push((member.span, requests));
        Some(())
    }

    fn add_variable(&mut self, role: VariableRole, member: &ListMember) -> Option<()> {
        use VariableRole::*;
        let ListMember { ref value, span, .. } = *member;
        // These are no terms of a model, so they may repeat one.
        let stands_apart = matches!(
            role,
            Grouping | Stratum | Cluster | States | Test | Amount | Date | Standardised
        );
        self.name_once(if stands_apart { self.name } else { "" }, member)?;
        let builder = &mut self.lowerer.builder;
        // `bmi > 27,5` is a list of `bmi > 27` and `5`.
        if builder.written(span).bytes().all(|byte| byte.is_ascii_digit()) {
            let error = error!(span, "a bare number is not a variable");
            let help = "a comma parts variables; write decimals with a point, as in `27.5`";
            return builder.fail(error.help(help));
        }
        let node = match (role, value) {
            (Outcome | FollowUp | Counted, Value::Outcome(outcome)) => {
                self.follow(&outcome.request, span)?;
                self.partial.frame.follow_up = self.partial.followed.clone();
                return Some(());
            }
            (FollowUp, _) => return builder.fail(not_an_outcome(builder, value, span)),
            (Cases, Value::Outcome(outcome)) => {
                self.follow(&outcome.request, span)?;
                outcome.happened
            }
            (_, Value::Person(id)) if ["strata", "cluster"].contains(&self.name) => *id,
            (Standardised, _) => {
                let variable = variable_node(builder, role, value, span)?;
                if builder.node(variable).kind == Type::Number {
                    return self.add_age(member, variable);
                }
                self.warn_of_fixed_age(variable, span);
                variable
            }
            (Amount, _) => value.as_number(builder, span)?,
            (ExactDays, _) => {
                let days = value.as_number(builder, span)?;
                builder.on_whole_dates(days)
            }
            (Date, _) => {
                let date = value.as_date(builder, span)?;
                builder.days_from_1970(date)
            }
            (Measurement | Counted, _) if value.kind(builder) == Some(Type::Number) => {
                self.partial.outcome.insert((value.as_number(builder, span)?, span)).0
            }
            (Measurement, _) => return builder.fail(not_a_measurement(builder, value, span)),
            (Outcome | Counted | Cases, _) => {
                self.partial.are_cases = role == Cases;
                self.partial.outcome.insert((value.as_condition(builder, span)?, span)).0
            }
            (_, Value::Outcome(outcome))
                if let Some(error) = refusal_of_variable(
                    builder,
                    self.method,
                    &self.partial.frame,
                    &outcome.request,
                    span,
                ) =>
            {
                return builder.fail(error);
            }
            _ => variable_node(builder, role, value, span)?,
        };
        let column = self.column(member, node)?;
        self.partial.frame.columns.push(column);
        Some(())
    }

    fn column(&mut self, member: &ListMember, node: NodeId) -> Option<ColumnRequest> {
        let ListMember { ref naming, span, .. } = *member;
        self.fits(node, span)?;
        let builder = &self.lowerer.builder;
        let cohorts = self.partial.frame.cohorts.iter();
        let cohorts = cohorts.map(|id| builder.extraction.cohort_name(*id).to_owned());
        let levels = match builder.node(node).kind {
            Type::Category => builder.levels(node, &cohorts.collect::<Vec<_>>()),
            _ => Levels::default(),
        };
        let mut naming = naming.clone();
        if builder.node(node).op == Op::Person(PersonField::Id) && naming.name == "id" {
            naming.label = "Person".to_owned();
        }
        Some(ColumnRequest { group: self.name, naming, span, node, levels, reference: None })
    }

    fn follow(&mut self, outcome: &FollowUpRequest, span: Span) -> Option<()> {
        let builder = &self.lowerer.builder;
        let frame = &self.partial.frame;
        if let Some(error) = refusal_in_risk_sets(builder, self.method, frame, outcome, span) {
            return self.fail(error);
        }
        self.partial.outcome = Some((self.fits(outcome.event, span)?, span));
        self.partial.followed = Some(outcome.clone());
        Some(())
    }

    pub fn set_reference(&mut self, pair: &Expr) -> Option<()> {
        let Some((left, right)) = pair.as_equation() else {
            let error = error!(pair.span, "`reference:` takes pairs such as `sex = \"male\"`");
            return self.fail(error);
        };
        let name = self.lowerer.builder.written(left.span);
        if let Some(spline) = self.partial.spline_of(&name) {
            return self.set_spline_reference(spline, right);
        }
        if self.is_grouping_condition(&name) {
            return self.set_group_reference(name, right);
        }

        let graph = self.lowerer.builder.graph();
        let mut categories = Vec::from_iter(&mut self.partial.frame.columns);
        categories.retain(|column| graph[column.node].kind == Type::Category);
        let Some(column) = categories.iter().find(|column| column.naming.name == name) else {
            let error = error!(left.span, "`{name}` is not a category of this analysis");
            let known = categories.iter().map(|column| column.naming.name.as_str());
            return self.lowerer.fail(error.suggest(left.span, &name, known));
        };
        if column.reference.is_some() {
            let error = error!(pair.span, "`{name}` is given two reference levels");
            return self.lowerer.fail(error.help("keep one of them"));
        }
        let level = self.lowerer.lower(right, &Scope::default())?;
        let Some(level) = level.constant_text(&self.lowerer.builder) else {
            return self.lowerer.fail(error!(right.span, "expected a level in quotes"));
        };
        let level = level_of(&mut self.lowerer.builder, column.node, &level, right.span)?;
        let Levels { written, others, .. } = &column.levels;
        if others.is_none() && !written.iter().any(|known| same_letters(known, &level)) {
            let error = error!(right.span, "in this analysis `{name}` is never \"{level}\"");
            let help = format!("its levels are {}", list_levels(written, "and"));
            return self.lowerer.fail(error.help(help));
        }
        // A variable that is adjusted for may form subgroups too.
        for column in categories.into_iter().filter(|column| column.naming.name == name) {
            column.reference = Some(level.clone());
        }
        Some(())
    }
}

/// A variable that is not the outcome, as a condition, a number or a category.
fn variable_node(
    builder: &mut PlanBuilder,
    role: VariableRole,
    value: &Value,
    span: Span,
) -> Option<NodeId> {
    use VariableRole::*;
    let Value::Node(id) = *value else { return value.as_condition(builder, span) };
    let Node { op, kind, .. } = builder.node(id);
    let unlinked = &builder.node(builder.graph().unlinked(id).1).op;
    match (role, kind) {
        (Grouping | Standardised, _)
            if matches!(
                op,
                Op::Call {
                    function: Function::Year | Function::Quarter | Function::Month | Function::Day,
                    ..
                }
            ) =>
        {
            Some(builder.call(Function::NumberAsCategory, [id], Type::Category))
        }
        (Test, _) | (Arm, Type::Number) => value.as_condition(builder, span),
        (Grouping | States, Type::Number) => {
            let number = builder.written(span);
            let error = value.mismatch(builder, "a condition or a category", span);
            let error = error.edit("cut it into bands", span, format!("bands({number}, 40, 65)"));
            builder.fail(error.help(format!("`category({number})` makes a group of each value")))
        }
        (_, Type::Number | Type::Category) => Some(id),
        // As a condition, a date that everyone has would be true for all.
        (_, Type::Date)
            if !matches!(unlinked, Op::Person(PersonField::Death | PersonField::Column(_))) =>
        {
            value.as_number(builder, span)
        }
        _ => value.as_condition(builder, span),
    }
}

fn not_an_outcome(builder: &PlanBuilder, value: &Value, span: Span) -> Diagnostic {
    let events = if value.is_events(builder) { builder.written(span) } else { "A".to_owned() };
    value
        .mismatch(builder, "an `outcome` declaration", span)
        .note("this method needs each person's time at risk, which only an `outcome` has")
        .help(format!("declare `outcome NAME = {events}`, and name that here"))
}

fn not_a_measurement(builder: &PlanBuilder, value: &Value, span: Span) -> Diagnostic {
    let error = value.mismatch(builder, "a number", span);
    match value.kind(builder) {
        Some(Type::Events) => error.help("pick one value, as in `first(A after index).value`"),
        Some(Type::Category) | None => error,
        _ => error.help("for a difference in risks, use `logistic` with `marginal: true`"),
    }
}

//! The variables of an analysis, lowered to the columns of its frame.

use super::draft::AnalysisDraft;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::same_letters;
use crate::compile::cohorts::fits_frame;
use crate::compile::diagnostics::{all, error, list_levels};
use crate::compile::expressions::Lowerer;
use crate::compile::graph::{PlanBuilder, level_of};
use crate::compile::names::Scope;
use crate::compile::values::{ListMember, Value};
use crate::plan::*;
use crate::syntax::tree::{Comparator, Expr, ExprKind, WrittenSetting};

impl AnalysisDraft {
    pub fn add_variables(
        &mut self,
        lowerer: &mut Lowerer,
        group: &'static str,
        role: VariableRole,
        written: &WrittenSetting,
    ) -> Option<()> {
        use VariableRole::*;
        let members = lowerer.members(&written.values, &Scope::default())?;
        let builder = &mut lowerer.builder;
        if matches!(role, Outcome | FollowUp | Cases | Arm | Test) && members.len() > 1 {
            let error = error!(written.values_span(), "`{group}:` takes one value");
            return builder
                .fail(error.help("join them with `or`, or give each an analysis of its own"));
        }
        let (codes, variables): (Vec<_>, Vec<_>) = members.into_iter().partition(|member| {
            matches!((role, &member.value), (Features | States, Value::CodesOf { .. }))
        });
        let items =
            if codes.is_empty() { Some(()) } else { self.add_items(builder, group, &codes, false) };
        all(variables.iter().map(|member| self.add_variable(builder, group, role, member)))
            .and(items)
    }

    fn add_variable(
        &mut self,
        builder: &mut PlanBuilder,
        group: &'static str,
        role: VariableRole,
        member: &ListMember,
    ) -> Option<()> {
        use VariableRole::*;
        let ListMember { ref naming, ref value, span } = *member;
        // These are no terms of a model, so they may repeat one.
        let stands_apart = matches!(role, Grouping | Stratum | Cluster | States | Test);
        self.name_once(builder, if stands_apart { group } else { "" }, member)?;
        // `bmi > 27,5` is a list of `bmi > 27` and `5`.
        if builder.written(span).bytes().all(|byte| byte.is_ascii_digit()) {
            let error = error!(span, "a bare number is not a variable");
            return builder.fail(
                error.help("a comma parts variables; write decimals with a point, as in `27.5`"),
            );
        }
        let node = match (role, value) {
            (Outcome | FollowUp, Value::Outcome(outcome)) => {
                self.follow(builder, &outcome.request, span)?;
                self.frame.follow_up = self.followed.clone();
                return Some(());
            }
            (FollowUp, _) => return builder.fail(not_an_outcome(builder, value, span)),
            (Cases, Value::Outcome(outcome)) => {
                self.follow(builder, &outcome.request, span)?;
                outcome.happened
            }
            (Outcome | Cases, _) => {
                self.are_cases = role == Cases;
                self.outcome.insert((value.as_condition(builder, span)?, span)).0
            }
            _ => variable_node(builder, role, value, span)?,
        };
        fits_frame(builder, node, span, &self.frame)?;
        let cohorts = self
            .frame
            .cohorts
            .iter()
            .map(|id| builder.extraction.cohorts[id.0].naming.name.clone());
        let levels = match builder.node(node).kind {
            Type::Category => builder.levels(node, &cohorts.collect::<Vec<_>>()),
            _ => Levels::default(),
        };
        self.push_column(group, naming.clone(), Located { node, span }, levels);
        Some(())
    }

    fn follow(
        &mut self,
        builder: &mut PlanBuilder,
        outcome: &FollowUpRequest,
        span: Span,
    ) -> Option<()> {
        if builder.is_of_risk_sets(&self.frame) {
            let error = error!(
                span,
                "risk sets have no follow-up: they were drawn on the day of the outcome"
            );
            return builder.fail(
                error.help("compare cases with their controls: `logistic` with `outcome: case`"),
            );
        }
        self.outcome = Some((fits_frame(builder, outcome.event, span, &self.frame)?, span));
        self.followed = Some(outcome.clone());
        Some(())
    }

    pub fn set_reference(&mut self, lowerer: &mut Lowerer, pair: &Expr) -> Option<()> {
        let ExprKind::Compare { left, comparator: Comparator::Equal, right } = &pair.kind else {
            return lowerer
                .builder
                .fail(error!(pair.span, "`reference:` takes pairs such as `sex = \"male\"`"));
        };
        let name = lowerer.builder.written(left.span);
        let columns = &mut self.frame.columns;
        let categories = columns
            .iter()
            .enumerate()
            .filter(|(_, column)| lowerer.builder.node(column.node).kind == Type::Category);
        let known = categories.map(|(position, column)| (position, column.naming.name.as_str()));
        let Some((position, _)) = known.clone().find(|(_, known)| *known == name) else {
            let error = error!(left.span, "`{name}` is not a category of this analysis");
            return lowerer.builder.fail(error.suggest(
                left.span,
                &name,
                known.map(|(_, known)| known),
            ));
        };
        if columns[position].reference.is_some() {
            let error = error!(pair.span, "`{name}` is given two reference levels");
            return lowerer.builder.fail(error.help("keep one of them"));
        }
        let level = lowerer.lower(right, &Scope::default())?;
        let Some(level) = level.constant_text(&lowerer.builder) else {
            return lowerer.builder.fail(error!(right.span, "expected a level in quotes"));
        };
        let level = level_of(&mut lowerer.builder, columns[position].node, &level, right.span)?;
        let Levels { written, others } = &columns[position].levels;
        if others.is_none() && !written.iter().any(|known| same_letters(known, &level)) {
            let error = error!(right.span, "in this analysis `{name}` is never \"{level}\"");
            return lowerer
                .builder
                .fail(error.help(format!("its levels are {}", list_levels(written, "and"))));
        }
        columns[position].reference = Some(level);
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
    let unlinked = &builder.node(builder.extraction.graph.unlinked(id).1).op;
    match (role, kind) {
        (Grouping, _)
            if matches!(op, Op::Call { function: Function::Year | Function::Month, .. }) =>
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

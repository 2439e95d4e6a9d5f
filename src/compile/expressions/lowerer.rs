//! Lowers an expression: literals, lists and `if` here, and the rest in the files beside this.

use crate::compile::prelude::*;

use crate::compile::codes::{filed_codes, listed_codes, searched_codes};
use crate::compile::graph::PlanBuilder;
use crate::compile::names::{NameTable, Scope, Trace, Traces};
use crate::compile::values::{
    Conversion, ListMember, Value, column_value, compare, duration_of, hours, in_one_unit,
    is_among, operate, text_contains,
};

/// How many operations may feed one another in a row.
const MAX_DEPTH: usize = 4096;

pub struct Lowerer<'a> {
    pub builder: PlanBuilder<'a>,
    pub names: NameTable<'a>,
    pub traces: Traces,
    /// In a variant, the `param` that is changed, with its value.
    pub changed_param: Option<(&'a str, &'a Expr)>,
    pub declarations: DeclarationCompiler,
}

/// Compiles what a name stands for, when an expression first uses it. That may be a cohort or an
/// analysis, which are themselves made of expressions.
pub struct DeclarationCompiler {
    /// The declaration at a position in the [`NameTable`].
    pub body: fn(&mut Lowerer, usize) -> Option<Value>,
    pub everyone: fn(&mut PlanBuilder) -> CohortId,
}

impl Lowerer<'_> {
    pub fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.builder.fail(error)
    }

    pub fn lower(&mut self, expr: &Expr, scope: &Scope) -> Option<Value> {
        self.builder.spend(1, expr.span)?;
        let value = match self.lower_unchecked(expr, scope)? {
            Value::Node(id) | Value::VaryingDuration { number: id, .. }
                if self.builder.node(id).depth > MAX_DEPTH =>
            {
                let start = Span { end: expr.span.start, ..expr.span };
                let error = past_limit(start, "more operations feed one another here", MAX_DEPTH);
                let help = "group the terms in parentheses, as in `(a + b) + (c + d)`";
                return self.fail(error.help(help));
            }
            Value::Node(id) if self.builder.node(id).grain.each => {
                column_value(&mut self.builder, id, expr.span)?
            }
            value => value,
        };
        let trace = Trace::new(&self.builder, &self.names, expr, value.clone());
        self.traces.0.insert(expr.span, trace);
        Some(value)
    }

    /// As `lower`, for an operator that also works on each of many events, as in `A.value * 2`.
    pub fn operand(&mut self, expr: &Expr, scope: &Scope) -> Option<Value> {
        self.lower(expr, scope).map(Value::into_operand)
    }

    /// As `typed`, for such an operator.
    pub fn typed_operand<T>(
        &mut self,
        expr: &Expr,
        scope: &Scope,
        take: Conversion<T>,
    ) -> Option<T> {
        let value = self.operand(expr, scope)?;
        take(&value, &mut self.builder, expr.span)
    }

    /// Lowers `expr` and takes it as one type: `self.typed(expr, scope, Value::as_date)`.
    pub fn typed<T>(
        &mut self,
        expr: &Expr,
        scope: &Scope,
        take: impl FnOnce(&Value, &mut PlanBuilder, Span) -> Option<T>,
    ) -> Option<T> {
        let value = self.lower(expr, scope)?;
        take(&value, &mut self.builder, expr.span)
    }

    fn lower_unchecked(&mut self, expr: &Expr, scope: &Scope) -> Option<Value> {
        let span = expr.span;
        let node = match &expr.kind {
            ExprKind::Number(number) => self.builder.number(*number),
            ExprKind::Date(day) => self.builder.literal(Constant::Date(*day)),
            ExprKind::Text(text) => self.builder.literal(Constant::Text(text.clone())),
            ExprKind::Percent(amount) => {
                let number = self.typed(amount, scope, Value::as_constant_number)?;
                self.builder.number(number / 100.0)
            }
            ExprKind::Not(operand) => {
                let operand = self.typed_operand(operand, scope, Value::as_condition)?;
                self.builder.condition(Function::Not, [operand])
            }
            ExprKind::Compare { left, comparator, right } => {
                let (one, other) = self.operand(left, scope).zip(self.operand(right, scope))?;
                compare(&mut self.builder, (&one, left.span), *comparator, (&other, right.span))?
            }
            ExprKind::Contains { text, part } => {
                let (one, other) = self.operand(text, scope).zip(self.operand(part, scope))?;
                text_contains(&mut self.builder, (&one, text.span), (&other, part.span))?
            }
            ExprKind::In { value, choices, negated } => {
                let (subject, choices) =
                    self.operand(value, scope).zip(self.members(choices, scope))?;
                let is_in = is_among(&mut self.builder, &subject, value.span, &choices)?;
                self.builder.negated_if(*negated, is_in)
            }
            ExprKind::Narrowed { events, by } => self.narrowed(events, by, scope)?,
            ExprKind::If { branches, otherwise } => {
                return self.conditional(branches, otherwise, scope);
            }
            ExprKind::Name(name) => return self.lookup(name, span, scope),
            ExprKind::Group(inner) => return self.lower(inner, scope),
            ExprKind::Call { function, arguments } => {
                return self.function(function, arguments, span, scope);
            }
            ExprKind::Codes { system, entries } => {
                return listed_codes(&mut self.builder, system, entries, span).map(Value::Codes);
            }
            ExprKind::CodeSearch { system, texts } => {
                return searched_codes(&mut self.builder, system, texts, span).map(Value::Codes);
            }
            ExprKind::CodeFile { system, path, column } => {
                let codes = filed_codes(&mut self.builder, system, path, column.as_ref(), span);
                return codes.map(Value::Codes);
            }
            ExprKind::Linked { link, of } => return self.linked(link, of, scope),
            ExprKind::Field { of, field } => return self.dotted(of, field, scope),
            ExprKind::Duration { amount, unit } => {
                let number = self.operand(amount, scope)?;
                return duration_of(&mut self.builder, (&number, amount.span), *unit, span);
            }
            ExprKind::Hours(amount) => {
                let amount = self.typed(amount, scope, Value::as_constant_number)?;
                return hours(&mut self.builder, amount, span);
            }
            ExprKind::Negative(operand) => {
                let minus_one = Value::Node(self.builder.number(-1.0));
                let value = self.operand(operand, scope)?;
                let operand = (&value, operand.span);
                return operate(&mut self.builder, (&minus_one, span), Operator::Times, operand);
            }
            ExprKind::Arithmetic { first, rest } => return self.arithmetic(first, rest, scope),
            ExprKind::Logic { first, rest } => return self.logic(first, rest, span, scope),
            ExprKind::Window(_) => {
                let error = error!(span, "this window has no events on its left");
                return self.fail(error.help("put them first, as in `stroke before index`"));
            }
        };
        Some(Value::Node(node))
    }

    /// One value, or a list of several.
    pub fn list(&mut self, values: &[Expr], scope: &Scope) -> Option<Value> {
        match values {
            [only] => self.lower(only, scope),
            _ => Some(Value::List(self.members(values, scope)?.into())),
        }
    }

    /// The values with their names, and with each list among them spread out.
    pub fn members(&mut self, values: &[Expr], scope: &Scope) -> Option<Vec<ListMember>> {
        let lowered = all(values.iter().map(|expr| self.lower(expr, scope)))?;
        let mut members = Vec::new();
        for (expr, value) in values.iter().zip(lowered) {
            match value {
                Value::List(inner) => {
                    self.builder.spend(inner.len(), expr.span)?;
                    members.extend(inner.iter().cloned());
                }
                value => {
                    let naming = self.naming_of(expr, scope);
                    members.push(ListMember { naming, value, span: expr.span })
                }
            }
        }
        Some(members)
    }

    fn conditional(
        &mut self,
        branches: &[(Expr, Expr)],
        otherwise: &Expr,
        scope: &Scope,
    ) -> Option<Value> {
        let tests = all(branches
            .iter()
            .map(|(test, _)| self.typed_operand(test, scope, Value::as_condition)));
        let results: Vec<&Expr> =
            branches.iter().map(|(_, result)| result).chain([otherwise]).collect();
        // An `if` gives no coded events, so even under `codes_of` its `unknown` names no system.
        let scope = &Scope { trusts_systems: false, ..scope.clone() };
        let values = all(results.iter().map(|result| self.operand(result, scope)))?;
        if values.iter().all(Value::is_length) {
            let span = results[0].span.to(otherwise.span);
            let (numbers, unit) = in_one_unit(&mut self.builder, &Vec::from_iter(&values), span)?;
            let number = self.builder.chosen(&tests?, &numbers);
            return Some(Value::VaryingDuration { number, unit });
        }
        let nodes = self.of_one_type(&values, &results)?;
        if values.iter().all(|value| value.is_unknown(&self.builder)) {
            return tests.and(values.first().cloned());
        }
        Some(Value::Node(self.builder.chosen(&tests?, &nodes)))
    }

    /// Values of which one will be chosen. `unknown` takes the type of the others.
    pub fn of_one_type(&mut self, values: &[Value], results: &[&Expr]) -> Option<Vec<NodeId>> {
        let known = values.iter().filter(|value| !value.is_unknown(&self.builder));
        let kinds = Vec::from_iter(known.filter_map(|value| value.kind(&self.builder)));
        let kind = if kinds.contains(&Type::Category) {
            Type::Category
        } else if kinds.contains(&Type::Number) {
            Type::Number
        } else if !kinds.contains(&Type::Condition)
            && values.iter().any(|value| value.reads_as_date(&self.builder))
        {
            Type::Date
        } else {
            Type::Condition
        };
        let placed = values.iter().zip(results.iter().map(|result| result.span));
        all(placed.map(|(value, span)| value.as_type(&mut self.builder, kind, span)))
    }

    fn arithmetic(
        &mut self,
        first: &Expr,
        rest: &[(Operator, Expr)],
        scope: &Scope,
    ) -> Option<Value> {
        let mut total = self.operand(first, scope);
        let mut span = first.span;
        for (operator, operand) in rest {
            let right = self.operand(operand, scope);
            total = total.zip(right).and_then(|(left, right)| {
                operate(&mut self.builder, (&left, span), *operator, (&right, operand.span))
            });
            span = span.to(operand.span);
        }
        total
    }
}

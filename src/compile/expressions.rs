//! Lowers an expression: literals, lists and `if` here, and the rest in the files beside this.

use super::value::{Member, Value};
use super::{Compiler, MAX_DEPTH, MAX_OPERATIONS, all};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::thousands;
use crate::plan::*;
use crate::syntax::tree::{Expr, ExprKind, Operator, Word};

#[derive(Clone, Default)]
pub(super) struct Scope<'a> {
    /// The parameters of the definition being expanded.
    pub arguments: Vec<(&'a str, Option<Value>)>,
    /// The names of their arguments.
    pub namings: Vec<Naming>,
    /// The event under test, inside `where`.
    pub this: Option<NodeId>,
    /// Whether an unknown name may be a system that a column of the data supplies.
    pub trusts_systems: bool,
}

impl Compiler<'_> {
    pub(super) fn lower(&mut self, expr: &Expr, scope: &Scope) -> Option<Value> {
        self.spend(1, expr.span)?;
        match self.lower_unchecked(expr, scope)? {
            Value::Node(id) if self.node(id).depth > MAX_DEPTH => {
                let limit = thousands(MAX_DEPTH as u64);
                let message =
                    format!("more operations feed one another here than the limit of {limit}");
                let error =
                    Diagnostic::error(message).at(Span { end: expr.span.start, ..expr.span });
                self.fail(error.help("group the terms in parentheses, as in `(a + b) + (c + d)`"))
            }
            value => {
                self.trace(expr, &value);
                Some(value)
            }
        }
    }

    /// Counts operations. Only the step that passes the limit reports it.
    pub(super) fn spend(&mut self, operations: usize, span: Span) -> Option<()> {
        if self.operations > MAX_OPERATIONS {
            return None;
        }
        self.operations += operations;
        if self.operations <= MAX_OPERATIONS {
            return Some(());
        }
        let limit = thousands(MAX_OPERATIONS as u64);
        let message = format!("the study expands to more operations than the limit of {limit}");
        let error = Diagnostic::error(message)
            .at(span)
            .note("a list, or a definition with arguments, is written out afresh at each use");
        self.fail(error.help("look for definitions that each use the one before more than once"))
    }

    /// Lowers `expr` and takes it as one type: `self.typed(expr, scope, Self::as_date)`.
    pub(super) fn typed<T>(
        &mut self,
        expr: &Expr,
        scope: &Scope,
        take: impl FnOnce(&mut Self, &Value, Span) -> Option<T>,
    ) -> Option<T> {
        let value = self.lower(expr, scope)?;
        take(self, &value, expr.span)
    }

    fn lower_unchecked(&mut self, expr: &Expr, scope: &Scope) -> Option<Value> {
        let span = expr.span;
        let node = match &expr.kind {
            ExprKind::Number(number) => self.literal(Constant::Number(Number(*number))),
            ExprKind::Date(day) => self.literal(Constant::Date(*day)),
            ExprKind::Text(text) => self.literal(Constant::Text(text.clone())),
            ExprKind::Percent(amount) => {
                let number = self.typed(amount, scope, Self::as_constant_number)?;
                self.literal(Constant::Number(Number(number / 100.0)))
            }
            ExprKind::Not(operand) => {
                let operand = self.typed(operand, scope, Self::as_condition)?;
                self.call(Function::Not, [operand], Type::Condition)
            }
            ExprKind::Compare { left, comparator, right } => {
                self.compare(left, *comparator, right, scope)?
            }
            ExprKind::In { value, choices, negated } => {
                self.membership(value, choices, *negated, scope)?
            }
            ExprKind::Narrowed { events, by } => self.narrowed(events, by, scope)?,
            ExprKind::If { branches, otherwise } => self.conditional(branches, otherwise, scope)?,
            ExprKind::Name(name) => return self.name(name, span, scope),
            ExprKind::Group(inner) => return self.lower(inner, scope),
            ExprKind::Call { function, arguments } => {
                return self.function(function, arguments, span, scope);
            }
            ExprKind::Codes { system, entries } => return self.listed_codes(system, entries, span),
            ExprKind::CodeFile { system, path, column } => {
                return self.filed_codes(system, path, column.as_ref(), span);
            }
            ExprKind::Linked { link, of } => return self.linked(link, of, scope),
            ExprKind::Field { of, field }
                if let Some(link) = of.as_name().filter(|name| self.is_link(name, scope)) =>
            {
                let name = Expr { kind: ExprKind::Name(field.text.clone()), span: field.span };
                return self.linked(&Word { text: link.to_owned(), span: of.span }, &name, scope);
            }
            ExprKind::Field { of, field } => match self.lower(of, scope)? {
                Value::Analysis(at) => self.output(at, field)?,
                value => {
                    let events = self.as_events(&value, of.span)?;
                    return self.field(events, field);
                }
            },
            ExprKind::Duration { amount, unit } => {
                let amount = self.typed(amount, scope, Self::as_constant_number)?;
                return self.duration(amount, *unit, span).map(Value::Duration);
            }
            ExprKind::Negative(operand) => {
                let minus_one = Value::Node(self.literal(Constant::Number(Number(-1.0))));
                let value = self.lower(operand, scope)?;
                return self.operate((&minus_one, span), Operator::Times, (&value, operand.span));
            }
            ExprKind::Arithmetic { first, rest } => return self.arithmetic(first, rest, scope),
            ExprKind::Logic { first, rest } => return self.logic(first, rest, span, scope),
            ExprKind::Window(_) => {
                let error = Diagnostic::error("this window has no events on its left").at(span);
                return self.fail(error.help("put them first, as in `stroke before index`"));
            }
        };
        Some(Value::Node(node))
    }

    /// One value, or a list of several.
    pub(super) fn list(&mut self, values: &[Expr], scope: &Scope) -> Option<Value> {
        match values {
            [only] => self.lower(only, scope),
            _ => Some(Value::List(self.members(values, scope)?.into())),
        }
    }

    /// The values with their names, and with each list among them spread out.
    pub(super) fn members(&mut self, values: &[Expr], scope: &Scope) -> Option<Vec<Member>> {
        let lowered = all(values.iter().map(|expr| self.lower(expr, scope)))?;
        let mut members = Vec::new();
        for (expr, value) in values.iter().zip(lowered) {
            match value {
                Value::List(inner) => {
                    self.spend(inner.len(), expr.span)?;
                    members.extend(inner.iter().cloned());
                }
                value => members.push(Member {
                    naming: self.naming_of(expr, scope),
                    value,
                    span: expr.span,
                }),
            }
        }
        Some(members)
    }

    pub(super) fn param(&mut self, name: &Word, declared: &Expr) -> Option<Value> {
        let constant = |this: &mut Self, value: &Value, span: Span| match this.constant_text(value)
        {
            Some(_) => Some(value.clone()),
            None => this.fail(
                Diagnostic::error("a `param` is a constant, and this differs between people")
                    .at(span)
                    .help("declare it with `define`"),
            ),
        };
        let value = self.typed(declared, &Scope::default(), constant)?;
        let varied = self.changed.filter(|(param, _)| *param == name.text).map(|(_, value)| value);
        let Some(given) = varied.or(self.context.overrides.get(&name.text)) else {
            return Some(value);
        };
        let replacement = self.typed(given, &Scope::default(), constant)?;
        if self.noun(&replacement) != self.noun(&value) {
            let error = self.mismatch(self.noun(&value), &replacement, given.span);
            return self.fail(error.label(declared.span, "it replaces this"));
        }
        Some(replacement)
    }

    fn conditional(
        &mut self,
        branches: &[(Expr, Expr)],
        otherwise: &Expr,
        scope: &Scope,
    ) -> Option<NodeId> {
        let tests =
            all(branches.iter().map(|(test, _)| self.typed(test, scope, Self::as_condition)));
        let results: Vec<&Expr> =
            branches.iter().map(|(_, result)| result).chain([otherwise]).collect();
        let values = all(results.iter().map(|result| self.lower(result, scope)))?;
        let any = |kind: Type| values.iter().any(|value| self.type_of(value) == Some(kind));
        let kind = if any(Type::Category) {
            Type::Category
        } else if any(Type::Number) {
            Type::Number
        } else if !any(Type::Condition) && values.iter().any(|value| self.reads_as_date(value)) {
            Type::Date
        } else {
            Type::Condition
        };
        let nodes = all(values
            .iter()
            .zip(&results)
            .map(|(value, result)| self.as_type(kind, value, result.span)));
        let (tests, nodes) = (tests?, nodes?);
        let mut arguments: Vec<NodeId> =
            tests.iter().zip(&nodes).flat_map(|(test, node)| [*test, *node]).collect();
        arguments.extend(nodes.last());
        Some(self.call(Function::If, arguments, kind))
    }

    pub(super) fn as_type(&mut self, kind: Type, value: &Value, span: Span) -> Option<NodeId> {
        match (kind, value) {
            (Type::Events | Type::Event, _) => self.as_events(value, span),
            (Type::Date, _) => self.as_date(value, span),
            (Type::Condition, _) => self.as_condition(value, span),
            (Type::Number, _) => self.as_number(value, span),
            (Type::Category, Value::Node(id)) if self.node(*id).kind == kind => Some(*id),
            (Type::Category, _) => {
                let error = self.mismatch("a category", value, span);
                self.fail(match self.constant(value) {
                    // As written, since the code `042` is not `42`.
                    Some(_) if self.written(span).starts_with(|c: char| c.is_ascii_digit()) => {
                        error.edit("put it in quotes", span, format!("\"{}\"", self.written(span)))
                    }
                    _ => error,
                })
            }
        }
    }
}

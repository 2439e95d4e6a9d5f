//! Calls of definitions that have parameters. Given a list, a rule applies to each member.

use super::expressions::Scope;
use super::functions::given_arguments;
use super::links::naming_through;
use super::value::{Member, Value};
use super::{Compiler, all};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::label_of;
use crate::plan::Naming;
use crate::syntax::tree::{Argument, Expr, ExprKind, Word};

impl<'a> Compiler<'a> {
    pub(super) fn expand(
        &mut self,
        rule: &Word,
        call: Span,
        arguments: &[Argument],
        scope: &Scope,
    ) -> Option<Value> {
        let (parameters, declared) =
            (self.names.parameters(&rule.text), self.names.span(&rule.text)?);
        let given: Vec<_> =
            arguments.iter().map(|argument| self.lower(&argument.value, scope)).collect();
        if given.len() != parameters.len()
            || arguments.iter().any(|argument| argument.name.is_some())
        {
            let names: Vec<&str> = parameters.iter().map(|own| own.text.as_str()).collect();
            let error = Diagnostic::error(format!(
                "`{0}` is called as `{0}({1})`",
                rule.text,
                names.join(", ")
            ));
            return self.fail(
                error.label(call, given_arguments(arguments)).label(declared, "defined here"),
            );
        }
        let mut inner = Scope {
            arguments: parameters.iter().map(|own| own.text.as_str()).zip(given.clone()).collect(),
            namings: arguments.iter().map(|own| self.naming_of(&own.value, scope)).collect(),
            ..Scope::default()
        };
        let mut lists = given.iter().enumerate().filter_map(|(at, value)| match value {
            Some(Value::List(members)) => Some((at, members)),
            _ => None,
        });
        let Some((at, members)) = lists.next() else {
            return self.apply_rule(&rule.text, call, &inner);
        };
        if let Some((other, _)) = lists.next() {
            let error = Diagnostic::error(format!("`{}` is given two lists", rule.text));
            let error = error
                .at(arguments[other].value.span)
                .label(arguments[at].value.span, "this is the other");
            return self.fail(error.help("a rule applies to each member of one list; for all pairs, call it from another rule"));
        }
        let applied = all(members.iter().map(|member| {
            (inner.arguments[at].1, inner.namings[at]) =
                (Some(member.value.clone()), member.naming.clone());
            Some(match self.apply_rule(&rule.text, call, &inner)? {
                Value::List(several) => several.to_vec(),
                value => vec![Member {
                    naming: self.naming_of_call(&rule.text, &inner.namings, at),
                    value,
                    span: call,
                }],
            })
        }))?;
        Some(Value::List(applied.concat().into()))
    }

    /// The name that results know an expression by: as it is written, with each parameter replaced
    /// by its argument.
    pub(super) fn naming_of(&self, expr: &Expr, scope: &Scope) -> Naming {
        let argument = |word: &str| {
            scope
                .arguments
                .iter()
                .zip(&scope.namings)
                .find(|(own, _)| own.0 == word)
                .map(|(_, naming)| naming)
        };
        if let Some(name) = expr.as_name() {
            let plain =
                || Naming { name: name.to_owned(), label: label_of(name), description: None };
            return argument(name).or(self.names.naming(name)).cloned().unwrap_or_else(plain);
        }
        if let ExprKind::Field { of, field } = &expr.kind
            && let Some(link) = of.as_name().filter(|name| self.is_link(name, scope))
        {
            let name = Expr { kind: ExprKind::Name(field.text.clone()), span: field.span };
            return naming_through(link, &self.naming_of(&name, scope));
        }
        let (written, is_in_word) =
            (self.written(expr.span), |c: char| c.is_alphanumeric() || c == '_');
        let replace = |piece: &str| {
            let word = piece.trim_end_matches(|c| !is_in_word(c));
            argument(word).map_or(word, |naming| &naming.name).to_owned() + &piece[word.len()..]
        };
        let name: String = written.split_inclusive(|c| !is_in_word(c)).map(replace).collect();
        let label = match &expr.kind {
            ExprKind::Call { function, arguments }
                if arguments.len() == 1 && self.names.parameters(&function.text).len() == 1 =>
            {
                self.naming_of_call(
                    &function.text,
                    &[self.naming_of(&arguments[0].value, scope)],
                    0,
                )
                .label
            }
            _ => name.clone(),
        };
        Naming { name, label, description: None }
    }

    /// `had(stroke)`, with the label “Had: Stroke” from the argument at `subject`.
    fn naming_of_call(&self, rule: &str, arguments: &[Naming], subject: usize) -> Naming {
        let names = Vec::from_iter(arguments.iter().map(|own| own.name.as_str()));
        let label = self.names.naming(rule).map_or("", |naming| &naming.label);
        let mut parts = Vec::from_iter(arguments.iter().map(|own| own.label.as_str()));
        parts[..=subject].rotate_right(1);
        let label = if label.is_empty() {
            parts.join(", ")
        } else {
            format!("{label}: {}", parts.join(", "))
        };
        Naming { name: format!("{rule}({})", names.join(", ")), label, description: None }
    }
}

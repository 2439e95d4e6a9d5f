//! Uses of declared names. Each declaration is compiled once, and a definition with parameters
//! at each call. Given a list, such a rule applies to each member.

use super::lowerer::Lowerer;
use crate::base::text::plural;
use crate::compile::names::{Declared, Scope};
use crate::compile::prelude::*;
use crate::compile::values::{ListMember, Value, naming_through};

impl Lowerer<'_> {
    /// Compiles a declaration at its own place, which does not count as a use.
    pub fn compile_declared(&mut self, name: &Word) -> Option<Value> {
        let position = self.names.position(&name.text)?;
        let Declared { name: first, body, .. } = self.names.declared[position];
        match body {
            _ if first.span != name.span => None,
            Body::Table(_) => None,
            Body::Define { parameters, values } if !parameters.is_empty() => {
                // Without arguments only the faults that every call would have can be found.
                let unknown = parameters.iter().map(|parameter| (parameter.text.as_str(), None));
                let scope = Scope { arguments: unknown.collect(), ..Scope::default() };
                self.check_parameters(parameters);
                self.inside(position, name.span, |this| this.list(values, &scope));
                None
            }
            _ => self.value_of(position, name.span),
        }
    }

    fn check_parameters(&mut self, parameters: &[Word]) {
        for (position, Word { text, span }) in parameters.iter().enumerate() {
            if parameters[..position].iter().any(|earlier| earlier.text == *text) {
                let error = error!(*span, "`{text}` is declared twice");
                self.builder.report(error.help("choose another name"));
            }
        }
    }

    /// The value of a declaration that `span` refers to.
    pub fn resolve(&mut self, position: usize, span: Span) -> Option<Value> {
        if let Declared { name, body: Body::Table(_), .. } = self.names.declared[position] {
            let error = error!(span, "`{}` is a table, which only the report can use", name.text);
            return self.fail(error.help("name one of its analyses instead"));
        }
        let value = self.value_of(position, span);
        self.names.record_use(&mut self.builder, position, span)?;
        value
    }

    fn value_of(&mut self, position: usize, span: Span) -> Option<Value> {
        if let Some(value) = &self.names.declared[position].value {
            return value.clone();
        }
        // A declaration means the same wherever it is used, so no `where` encloses it.
        let tested = std::mem::take(&mut self.builder.tested);
        let value = self.inside(position, span, |this| (this.declarations.body)(this, position));
        self.builder.tested = tested;
        self.names.declared[position].value = Some(value.clone());
        value
    }

    /// The body of a definition with parameters, whose arguments `scope` holds.
    fn apply_rule(&mut self, rule: &str, call: Span, scope: &Scope) -> Option<Value> {
        let position = self.names.position(rule)?;
        let Body::Define { values, .. } = self.names.declared[position].body else { return None };
        let earlier = self.builder.diagnostics.list.len();
        let value = self.inside(position, call, |this| this.list(values, scope));
        for diagnostic in &mut self.builder.diagnostics.list[earlier..] {
            let span = diagnostic.span().filter(|span| *span != call);
            if span.is_some_and(|span| values.iter().any(|value| starts_within(span, value.span))) {
                *diagnostic = diagnostic.clone().label(call, "in this call");
            }
        }
        self.names.record_use(&mut self.builder, position, call)?;
        value
    }

    /// Does the work as part of a declaration, to which its uses and code lists then belong.
    fn inside(
        &mut self,
        position: usize,
        span: Span,
        work: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        self.names.enter(&mut self.builder, position, span)?;
        let outer_lists = std::mem::take(&mut self.builder.code_lists);
        let value = work(self);
        self.names.leave(std::mem::replace(&mut self.builder.code_lists, outer_lists));
        value
    }

    pub fn expand(
        &mut self,
        rule: &Word,
        call: Span,
        arguments: &[Argument],
        scope: &Scope,
    ) -> Option<Value> {
        let parameters = self.names.parameters(&rule.text);
        let declared = self.names.span(&rule.text)?;
        let given: Vec<_> =
            arguments.iter().map(|argument| self.lower(&argument.value, scope)).collect();
        if given.len() != parameters.len()
            || arguments.iter().any(|argument| argument.name.is_some())
        {
            let error = wrong_call(&rule.text, parameters);
            return self.fail(
                error.label(call, given_arguments(arguments)).label(declared, "defined here"),
            );
        }
        let mut inner = Scope::default();
        for ((parameter, argument), value) in parameters.iter().zip(arguments).zip(&given) {
            inner.arguments.push((&parameter.text, value.clone()));
            inner.namings.push(self.naming_of(&argument.value, scope));
        }
        let mut lists = given.iter().enumerate().filter_map(|(at, value)| match value {
            Some(Value::List(members)) => Some((at, members)),
            _ => None,
        });
        let Some((at, members)) = lists.next() else {
            return self.apply_rule(&rule.text, call, &inner);
        };
        if let Some((other, _)) = lists.next() {
            let error = error!(arguments[other].value.span, "`{}` is given two lists", rule.text);
            let error = error.label(arguments[at].value.span, "this is the other");
            return self.fail(error.help("a rule applies to each member of one list; for all pairs, call it from another rule"));
        }
        let applied = all(members.iter().map(|member| {
            inner.arguments[at].1 = Some(member.value.clone());
            inner.namings[at] = member.naming.clone();
            Some(match self.apply_rule(&rule.text, call, &inner)? {
                Value::List(several) => several.to_vec(),
                value => {
                    let naming = self.naming_of_call(&rule.text, &inner.namings, at);
                    vec![ListMember { naming, value, span: call }]
                }
            })
        }))?;
        Some(Value::List(applied.concat().into()))
    }

    /// The name that results know an expression by: as it is written, with each parameter replaced
    /// by its argument.
    pub fn naming_of(&self, expr: &Expr, scope: &Scope) -> Naming {
        let argument = |word: &str| scope.namings.get(scope.parameter(word)?);
        if let Some(name) = expr.as_name() {
            let declared = argument(name).or(self.names.naming(name)).cloned();
            return declared.unwrap_or_else(|| Naming::plain(name));
        }
        if let ExprKind::Field { of, field } = &expr.kind
            && let Some(link) = of.as_name().filter(|name| self.is_link(name, scope))
        {
            let name = Expr { kind: ExprKind::Name(field.text.clone()), span: field.span };
            return naming_through(link, &self.naming_of(&name, scope));
        }
        let written = self.builder.written(expr.span);
        let name = String::from_iter(written.split_inclusive(ends_word).map(|piece| {
            let word = piece.trim_end_matches(ends_word);
            argument(word).map_or(word, |naming| &naming.name).to_owned() + &piece[word.len()..]
        }));
        let label = match &expr.kind {
            ExprKind::Call { function, arguments }
                if arguments.len() == 1 && self.names.parameters(&function.text).len() == 1 =>
            {
                let argument = self.naming_of(&arguments[0].value, scope);
                self.naming_of_call(&function.text, &[argument], 0).label
            }
            _ => name.clone(),
        };
        Naming { name, label, description: None }
    }

    /// `had(stroke)`, with the label “Had: Stroke” from the argument at `subject`.
    fn naming_of_call(&self, rule: &str, arguments: &[Naming], subject: usize) -> Naming {
        let names = Vec::from_iter(arguments.iter().map(|naming| naming.name.as_str()));
        let label = self.names.naming(rule).map_or("", |naming| &naming.label);
        let mut parts = Vec::from_iter(arguments.iter().map(|naming| naming.label.as_str()));
        parts[..=subject].rotate_right(1);
        let label = if label.is_empty() {
            parts.join(", ")
        } else {
            format!("{label}: {}", parts.join(", "))
        };
        Naming { name: format!("{rule}({})", names.join(", ")), label, description: None }
    }
}

fn ends_word(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}

pub fn wrong_call(rule: &str, parameters: &[Word]) -> Diagnostic {
    let names = Vec::from_iter(parameters.iter().map(|parameter| parameter.text.as_str()));
    Diagnostic::error(format!("`{rule}` is called as `{rule}({})`", names.join(", ")))
}

/// What to say under a call that has the wrong arguments.
pub fn given_arguments(arguments: &[Argument]) -> String {
    let plain = arguments.iter().filter(|argument| argument.name.is_none()).count();
    let unnamed = if plain < arguments.len() { " without a name" } else { "" };
    format!("this gives {}{unnamed}", plural(plain as u64, "argument"))
}

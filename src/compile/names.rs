//! Declared names: clashes, cycles, the length of chains, and what is never used.

use std::collections::{BTreeMap, BTreeSet};

use super::expressions::Scope;
use super::functions::is_function;
use super::lookup::BUILT_IN_VALUES;
use super::value::Value;
use super::{Compiler, MAX_CHAIN, Program};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::label_of;
use crate::plan::{CodeList, Naming};
use crate::syntax::tree::{Body, DeclarationKind, Expr, Word};

#[derive(Default)]
pub(super) struct Names<'a> {
    declared: Vec<Declared<'a>>,
    positions: BTreeMap<&'a str, usize>,
    /// Names of declarations that did not parse.
    unparsed: BTreeSet<&'a str>,
    any_may_exist: bool,
    /// The declarations being compiled, outermost first.
    open: Vec<usize>,
    /// Declarations that a `text` or an `expect` mentions.
    mentioned: BTreeSet<usize>,
}

struct Declared<'a> {
    name: &'a Word,
    label: Option<&'a Word>,
    naming: Naming,
    body: &'a Body,
    span: Span,
    /// `Some(None)` once compiling it has failed.
    value: Option<Option<Value>>,
    /// The length of the longest chain of declarations that starts here.
    chain: usize,
    uses: BTreeSet<usize>,
    code_lists: Vec<CodeList>,
}

impl<'a> Names<'a> {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn naming(&self, name: &str) -> Option<&Naming> {
        Some(&self.declared[self.position(name)?].naming)
    }

    pub fn span(&self, name: &str) -> Option<Span> {
        Some(self.declared[self.position(name)?].name.span)
    }

    pub fn parameters(&self, name: &str) -> &'a [Word] {
        match self.position(name).map(|position| self.declared[position].body) {
            Some(Body::Define { parameters, .. }) => parameters,
            _ => &[],
        }
    }

    pub fn declaration_span(&self, name: &str) -> Option<Span> {
        Some(self.declared[self.position(name)?].span)
    }

    /// Where the values of a `define` stand.
    pub fn body_spans(&self, name: &str) -> Vec<Span> {
        match self.position(name).map(|position| self.declared[position].body) {
            Some(Body::Define { values, .. }) => values.iter().map(|value| value.span).collect(),
            _ => Vec::new(),
        }
    }

    /// The declarations at these positions, and all that they rest on.
    fn with_all_uses(&self, mut waiting: Vec<usize>) -> BTreeSet<usize> {
        let mut used = BTreeSet::new();
        while let Some(position) = waiting.pop() {
            if used.insert(position) {
                waiting.extend(&self.declared[position].uses);
            }
        }
        used
    }

    /// Whether the declaration being compiled rests on this one, as far as it has got.
    pub fn is_used_here(&self, name: &str) -> bool {
        let used = self.with_all_uses(self.open.last().copied().into_iter().collect());
        self.position(name).is_some_and(|position| used.contains(&position))
    }

    /// Whether a syntax error that is already reported explains why this name is unknown.
    pub fn is_excused(&self, name: &str) -> bool {
        self.any_may_exist || self.unparsed.contains(name)
    }

    pub fn those(&self, is_wanted: impl Fn(&Body) -> bool) -> Vec<&'a str> {
        let wanted = self.declared.iter().filter(|declared| is_wanted(declared.body));
        wanted.map(|declared| declared.name.text.as_str()).collect()
    }

    /// The report shows the list if the declaration being compiled turns out to be used.
    pub fn attach(&mut self, list: CodeList) {
        if let Some(owner) = self.open.last() {
            self.declared[*owner].code_lists.push(list);
        }
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn declare(&mut self, program: &'a Program) {
        self.names.any_may_exist = program.lacks_a_file;
        self.names.unparsed =
            program.unparsed.iter().map(|unparsed| unparsed.name.as_str()).collect();
        for declaration in program.declarations() {
            let DeclarationKind::Named { name, label, body } = &declaration.kind else { continue };
            if let Some(error) = self.clash(name, body) {
                self.report(error.help("choose another name"));
                continue;
            }
            let naming = Naming {
                name: name.text.clone(),
                label: label
                    .as_ref()
                    .map_or_else(|| label_of(&name.text), |label| label.text.clone()),
                description: declaration.description.clone(),
            };
            self.names.positions.insert(&name.text, self.names.declared.len());
            let (value, uses, code_lists) = Default::default();
            let label = label.as_ref();
            self.names.declared.push(Declared {
                name,
                label,
                naming,
                body,
                span: declaration.span,
                value,
                chain: 1,
                uses,
                code_lists,
            });
        }
        let schema = self.schema();
        let person_columns = schema.person_columns.keys().filter(|name| *name != "sex");
        for name in person_columns.chain(schema.event_columns.keys()).chain(&schema.links) {
            let stands_in =
                name == "age" && !schema.has_birth && schema.person_columns.contains_key(name);
            if BUILT_IN_VALUES.contains(&name.as_str()) && !stands_in {
                let error = Diagnostic::error(format!(
                    "the data maps a column to the built-in name `{name}`"
                ));
                self.report(error.help(format!(
                    "give it another name in the data file: `{{ recorded_{name} = \"{name}\" }}`"
                )));
            }
        }
    }

    fn clash(&self, name: &Word, body: &Body) -> Option<Diagnostic> {
        let (text, schema) = (name.text.as_str(), self.schema());
        let has_parameters =
            matches!(body, Body::Define { parameters, .. } if !parameters.is_empty());
        if let Some(first) = self.names.span(text) {
            let error = Diagnostic::error(format!("`{text}` is declared twice")).at(name.span);
            return Some(error.label(first, "first declared here"));
        }
        let owner = if schema.person_columns.contains_key(text)
            || schema.event_columns.contains_key(text)
            || schema.links.contains(text)
        {
            "a column of the data"
        } else if BUILT_IN_VALUES.contains(&text) || has_parameters && is_function(text) {
            "built in"
        } else {
            return None;
        };
        Some(Diagnostic::error(format!("the name `{text}` is already {owner}")).at(name.span))
    }

    /// Compiles a declaration at its own place, which does not count as a use.
    pub(super) fn check_declared(&mut self, name: &Word) -> Option<Value> {
        let position = self.names.position(&name.text)?;
        let Declared { name: first, body, .. } = self.names.declared[position];
        match body {
            _ if first.span != name.span => None,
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
                self.report(
                    Diagnostic::error(format!("`{text}` is declared twice"))
                        .at(*span)
                        .help("choose another name"),
                );
            }
        }
    }

    /// The value of a declaration that `span` refers to.
    pub(super) fn resolve(&mut self, position: usize, span: Span) -> Option<Value> {
        let value = self.value_of(position, span);
        self.record_use(position, span)?;
        value
    }

    fn value_of(&mut self, position: usize, span: Span) -> Option<Value> {
        if let Some(value) = &self.names.declared[position].value {
            return value.clone();
        }
        let tested = std::mem::take(&mut self.tested);
        let value = self.inside(position, span, |this| this.body(position));
        self.tested = tested;
        self.names.declared[position].value = Some(value.clone());
        value
    }

    fn body(&mut self, position: usize) -> Option<Value> {
        let Declared { name, label, body, .. } = self.names.declared[position];
        let naming = self.names.declared[position].naming.clone();
        let value = match body {
            Body::Param(value) => self.param(name, value)?,
            Body::Codes(value) => self.only_codes(value)?,
            Body::Define { values, .. } => self.list(values, &Scope::default())?,
            Body::Cohort { parent, block } => {
                return self.cohort(naming, name.span, parent.as_ref(), block);
            }
            Body::Outcome(block) => return self.outcome(naming, name.span, block),
            Body::Analysis { method, block } => {
                return self.analysis(naming, name.span, method, block);
            }
        };
        match value {
            Value::Codes(codes) => self.name_codes(codes, naming, label).map(Value::Codes),
            other => Some(other),
        }
    }

    /// The body of a definition with parameters, whose arguments `scope` holds.
    pub(super) fn apply_rule(&mut self, rule: &str, call: Span, scope: &Scope) -> Option<Value> {
        let position = self.names.position(rule)?;
        let Declared { name, body, .. } = self.names.declared[position];
        let Body::Define { values, .. } = body else { return None };
        let earlier = self.diagnostics.len();
        let value = self.inside(position, call, |this| this.list(values, scope));
        let in_body = |span: Span| {
            span.source == name.span.source
                && values.iter().any(|value: &Expr| value.span.range().contains(&span.start))
        };
        for diagnostic in &mut self.diagnostics[earlier..] {
            if diagnostic.span().is_some_and(|span| in_body(span) && span != call) {
                *diagnostic = diagnostic.clone().label(call, "in this call");
            }
        }
        self.record_use(position, call)?;
        value
    }

    fn inside(
        &mut self,
        position: usize,
        span: Span,
        work: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        if let Some(start) = self.names.open.iter().position(|open| *open == position) {
            let cycle = self.names.open[start..].iter().chain([&position]);
            let cycle: Vec<&str> =
                cycle.map(|at| self.names.declared[*at].name.text.as_str()).collect();
            let error = Diagnostic::error(format!("`{}` is defined in terms of itself", cycle[0]));
            let error = error.at(span).note(format!("the cycle is {}", cycle.join(" → ")));
            return self.fail(error.help("break the cycle: a declaration can rest only on others"));
        }
        if self.names.open.len() > MAX_CHAIN {
            return self.chain_too_long(span);
        }
        self.names.open.push(position);
        let value = work(self);
        self.names.open.pop();
        value
    }

    fn record_use(&mut self, used: usize, span: Span) -> Option<()> {
        let chain = self.names.declared[used].chain;
        let Some(user) = self.names.open.last().map(|user| &mut self.names.declared[*user]) else {
            self.names.mentioned.insert(used);
            return Some(());
        };
        user.uses.insert(used);
        user.chain = user.chain.max(chain + 1);
        if chain > MAX_CHAIN { self.chain_too_long(span) } else { Some(()) }
    }

    fn chain_too_long<T>(&mut self, span: Span) -> Option<T> {
        let message = format!("this chain of definitions is longer than the limit of {MAX_CHAIN}");
        if self.diagnostics.iter().any(|earlier| earlier.message == message) {
            return None;
        }
        self.fail(Diagnostic::error(message).at(span).help("merge some of the definitions"))
    }

    /// Hands the extraction the definitions and code lists in use, and warns of the others.
    pub(super) fn collect_used(&mut self, program: &Program, keeps_unused: bool) {
        if !program.is_whole() || self.diagnostics.iter().any(Diagnostic::is_error) {
            return;
        }
        let declared = &self.names.declared;
        let is_reported =
            |at: &usize| matches!(declared[*at].body, Body::Cohort { .. } | Body::Analysis { .. });
        let mut waiting: Vec<usize> = (0..declared.len()).filter(is_reported).collect();
        waiting.extend(&self.names.mentioned);
        let used = self.names.with_all_uses(waiting);
        let declared = std::mem::take(&mut self.names.declared);
        let mut listed = BTreeSet::new();
        for (position, Declared { name, naming, body, value, code_lists, .. }) in
            declared.into_iter().enumerate()
        {
            if !used.contains(&position) {
                // A used file is a library, of which a study may need only a part.
                if name.span.source == program.main && !program.header.is_absent {
                    let warning = Diagnostic::warning(format!("`{}` is never used", name.text));
                    self.report(
                        warning
                            .at(name.span)
                            .help("use it in a cohort or an analysis, or remove it"),
                    );
                }
                if !keeps_unused {
                    continue;
                }
            }
            let is_new = |list: &CodeList| listed.insert(list.naming.name.clone());
            self.extraction.code_lists.extend(code_lists.into_iter().filter(is_new));
            match (body, value.flatten()) {
                (Body::Define { .. }, Some(Value::Node(node))) => {
                    self.extraction.definitions.push((naming, node))
                }
                (Body::Outcome(_), Some(Value::Outcome(outcome))) => {
                    self.extraction.outcomes.push(outcome.request.clone())
                }
                _ => {}
            }
        }
    }
}

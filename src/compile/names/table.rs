//! Declared names: clashes, cycles, the length of chains, and what is never used.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::text::label_of;
use crate::compile::graph::{BUILT_IN_VALUES, PlanBuilder};
use crate::compile::input::{MAX_CHAIN, Program};
use crate::compile::prelude::*;
use crate::compile::values::Value;

const MOST_SEARCHES: usize = 200;

#[derive(Default)]
pub struct NameTable<'a> {
    pub declared: Vec<Declared<'a>>,
    positions: BTreeMap<&'a str, usize>,
    /// Names of declarations that did not parse.
    unparsed: BTreeSet<&'a str>,
    /// Whether a used file is missing.
    any_may_exist: bool,
    /// The declarations being compiled, outermost first.
    open: Vec<usize>,
    /// Declarations that a `text` or an `expect` mentions.
    mentioned: BTreeSet<usize>,
    /// How often a misspelt name has been looked for.
    searches: Cell<usize>,
}

pub struct Declared<'a> {
    pub name: &'a Word,
    pub label: Option<&'a Word>,
    pub naming: Naming,
    pub body: &'a Body,
    span: Span,
    /// `Some(None)` once compiling it has failed.
    pub value: Option<Option<Value>>,
    /// The length of the longest chain of declarations that starts here.
    chain: usize,
    uses: BTreeSet<usize>,
    /// The report shows these if the declaration turns out to be used.
    code_lists: Vec<CodeList>,
}

impl<'a> NameTable<'a> {
    /// Reports each name that is taken, and leaves it out.
    pub fn new(
        program: &'a Program,
        builder: &mut PlanBuilder,
        is_function: fn(&str) -> bool,
    ) -> Self {
        let mut names = NameTable {
            any_may_exist: program.lacks_a_file,
            unparsed: program.unparsed.iter().map(|unparsed| unparsed.name.as_str()).collect(),
            ..NameTable::default()
        };
        for declaration in program.declarations() {
            let DeclarationKind::Named { name, label, body } = &declaration.kind else { continue };
            if names.repeats_rule(name, declaration.span, builder) {
                continue;
            }
            if let Some(error) = names.clash(name, body, builder.schema, is_function) {
                builder.report(error.help("choose another name"));
                continue;
            }
            let label = label.as_ref();
            let naming = Naming {
                name: name.text.clone(),
                label: label.map_or_else(|| label_of(&name.text), |label| label.text.clone()),
                description: declaration.description.clone(),
            };
            names.positions.insert(&name.text, names.declared.len());
            names.declared.push(Declared {
                name,
                label,
                naming,
                body,
                span: declaration.span,
                value: None,
                chain: 1,
                uses: BTreeSet::new(),
                code_lists: Vec::new(),
            });
        }
        refuse_built_in_columns(builder);
        names
    }

    /// Files that are each complete may each declare the same rule.
    fn repeats_rule(&self, name: &Word, span: Span, builder: &PlanBuilder) -> bool {
        let first = self.declaration_span(&name.text);
        let Some(first) = first.filter(|_| !self.parameters(&name.text).is_empty()) else {
            return false;
        };
        let text = builder.written(span);
        // A path is relative to its file.
        text == builder.written(first) && !text.contains("[file ")
    }

    fn clash(
        &self,
        name: &Word,
        body: &Body,
        schema: &Schema,
        is_function: fn(&str) -> bool,
    ) -> Option<Diagnostic> {
        let text = name.text.as_str();
        let has_parameters =
            matches!(body, Body::Define { parameters, .. } if !parameters.is_empty());
        if let Some(first) = self.span(text) {
            let error = error!(name.span, "`{text}` is declared twice");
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
        Some(error!(name.span, "the name `{text}` is already {owner}"))
    }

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

    /// As [`NameTable::those`], to look for a misspelling among. A study with thousands of errors
    /// gets none for the later ones, since each search goes through all names.
    pub fn candidates(&self, is_wanted: impl Fn(&Body) -> bool) -> Vec<&'a str> {
        let searches = self.searches.replace(self.searches.get() + 1);
        if searches < MOST_SEARCHES { self.those(is_wanted) } else { Vec::new() }
    }

    pub fn cohorts(&self) -> Vec<&'a str> {
        self.those(|body| matches!(body, Body::Cohort { .. }))
    }

    pub fn params(&self) -> Vec<&'a str> {
        self.those(|body| matches!(body, Body::Param(_)))
    }

    /// Starts on a declaration that `span` refers to, unless that would close a cycle.
    pub fn enter(&mut self, builder: &mut PlanBuilder, position: usize, span: Span) -> Option<()> {
        if let Some(start) = self.open.iter().position(|open| *open == position) {
            let cycle = self.open[start..].iter().chain([&position]);
            let cycle = Vec::from_iter(cycle.map(|at| self.declared[*at].name.text.as_str()));
            let error = error!(span, "`{}` is defined in terms of itself", cycle[0]);
            let error = error.note(format!("the cycle is {}", cycle.join(" → ")));
            return builder
                .fail(error.help("break the cycle: a declaration can rest only on others"));
        }
        if self.open.len() > MAX_CHAIN {
            return chain_too_long(builder, span);
        }
        self.open.push(position);
        Some(())
    }

    /// Ends the declaration that was last entered, which has read these lists.
    pub fn leave(&mut self, code_lists: Vec<CodeList>) {
        if let Some(position) = self.open.pop() {
            self.declared[position].code_lists.extend(code_lists);
        }
    }

    pub fn record_use(&mut self, builder: &mut PlanBuilder, used: usize, span: Span) -> Option<()> {
        let chain = self.declared[used].chain;
        let Some(user) = self.open.last().map(|user| &mut self.declared[*user]) else {
            self.mentioned.insert(used);
            return Some(());
        };
        user.uses.insert(used);
        user.chain = user.chain.max(chain + 1);
        if chain > MAX_CHAIN { chain_too_long(builder, span) } else { Some(()) }
    }

    /// Hands the extraction the definitions and code lists in use, and warns of the others.
    pub fn collect_used(&mut self, builder: &mut PlanBuilder, program: &Program, keeps_all: bool) {
        if !program.is_whole() || builder.diagnostics.has_errors() {
            return;
        }
        let declared = &self.declared;
        // The report shows every cohort, analysis and table, so those are in use.
        let mut waiting = Vec::from_iter((0..declared.len()).filter(|at| {
            matches!(
                declared[*at].body,
                Body::Cohort { .. } | Body::Analysis { .. } | Body::Table(_)
            )
        }));
        waiting.extend(&self.mentioned);
        let used = self.with_all_uses(waiting);
        let declared = std::mem::take(&mut self.declared);
        let mut listed = BTreeMap::new();
        let lists = declared.iter().flat_map(|declared| &declared.code_lists);
        let moved = lists.filter(|list| list.is_in_other_system);
        let moved = BTreeSet::from_iter(moved.map(|list| list.naming.name.clone()));
        for (position, Declared { name, naming, body, value, code_lists, .. }) in
            declared.into_iter().enumerate()
        {
            if !used.contains(&position) {
                // A used file is a library, of which a study may need only a part.
                if name.span.source == program.main && !program.header.is_absent {
                    let warning = Diagnostic::warning(format!("`{}` is never used", name.text));
                    let help = "use it in a cohort or an analysis, or remove it";
                    builder.report(warning.at(name.span).help(help));
                }
                if !keeps_all {
                    continue;
                }
            }
            let Extraction { code_lists: all, graph, .. } = &mut builder.extraction;
            for list in code_lists {
                // A list that is read only in other systems needs no rows of its own.
                let is_idle = !list.is_in_other_system
                    && moved.contains(&list.naming.name)
                    && graph.find(Op::Scan(list.set.clone()), Type::Events).is_none();
                if is_idle {
                    continue;
                }
                let place = *listed.entry(list.naming.name.clone()).or_insert(all.len());
                match all.get_mut(place) {
                    Some(known) => known.merge(list),
                    None => all.push(list),
                }
            }
            match (body, value.flatten()) {
                (Body::Define { .. }, Some(Value::Node(node))) => {
                    builder.extraction.definitions.push((naming, node))
                }
                (Body::Outcome(_), Some(Value::Outcome(outcome))) => {
                    builder.extraction.outcomes.push(outcome.request.clone())
                }
                (Body::Outcome(_), Some(Value::List(members))) => {
                    let requests = members.iter().filter_map(|member| match &member.value {
                        Value::Outcome(outcome) => Some(outcome.request.clone()),
                        _ => None,
                    });
                    builder.extraction.outcomes.extend(requests)
                }
                _ => {}
            }
        }
    }
}

fn chain_too_long<T>(builder: &mut PlanBuilder, span: Span) -> Option<T> {
    let message = format!("this chain of definitions is longer than the limit of {MAX_CHAIN}");
    if builder.diagnostics.list.iter().any(|earlier| earlier.message == message) {
        return None;
    }
    builder.fail(Diagnostic::error(message).at(span).help("merge some of the definitions"))
}

fn refuse_built_in_columns(builder: &mut PlanBuilder) {
    let schema = builder.schema;
    let person_columns = schema.person_columns.keys().filter(|name| *name != "sex");
    for name in person_columns.chain(schema.event_columns.keys()).chain(&schema.links) {
        // Without dates of birth, a column may stand in for the age.
        let stands_in =
            name == "age" && !schema.has_birth && schema.person_columns.contains_key(name);
        if BUILT_IN_VALUES.contains(&name.as_str()) && !stands_in {
            let message = format!("the data maps a column to the built-in name `{name}`");
            builder.report(Diagnostic::error(message).help(format!(
                "give it another name in the data file: `{{ recorded_{name} = \"{name}\" }}`"
            )));
        }
    }
}

//! A code list, how lists are joined, and the scan that reads one.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::patterns::{code_pattern, searched_text};
use crate::base::code::{self, CodePattern, CodeSet, SystemPatterns};
use crate::base::mention::SYSTEMS;
use crate::base::text::{join, nearest, words_of};
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

/// `except` can double a list with each definition, so its size needs a limit of its own.
const MAX_PARTS: usize = 10_000;

#[derive(Clone)]
pub struct WrittenCodes {
    pub set: Arc<CodeSet>,
    /// What the report calls it, if it is made of declared lists only.
    name: Option<String>,
    /// Of the declaration that it is.
    declared: Option<Naming>,
    is_in_other_system: bool,
    span: Span,
}

impl WrittenCodes {
    pub fn of_system(system: &str, span: Span) -> Self {
        Self::written(CodeSet::System(code::system_name(system)), span)
    }

    pub fn written(set: CodeSet, span: Span) -> Self {
        Self { set: Arc::new(set), name: None, declared: None, is_in_other_system: false, span }
    }

    pub fn union(builder: &mut PlanBuilder, lists: &[&Self], span: Span) -> Option<Self> {
        let set = CodeSet::union(lists.iter().map(|list| (*list.set).clone()));
        let names: Option<Vec<&String>> = lists.iter().map(|list| list.name.as_ref()).collect();
        let name = names.map(|names| join(names, "or"));
        Self { name, ..Self::written(set, span) }.bounded(builder)
    }

    pub fn except(&self, builder: &mut PlanBuilder, dropped: &Self, span: Span) -> Option<Self> {
        let set = CodeSet::Except(Box::new((*self.set).clone()), Box::new((*dropped.set).clone()));
        Self::written(set, span).bounded(builder)
    }

    fn bounded(self, builder: &mut PlanBuilder) -> Option<Self> {
        if self.set.size() > MAX_PARTS {
            let start = Span { end: self.span.start, ..self.span };
            let error = past_limit(start, "this joins more code lists", MAX_PARTS);
            let help = "put the codes in one list, or in a file: `icd10[file \"list.csv\"]`";
            return builder.fail(error.help(help));
        }
        Some(self)
    }

    /// Gives a list the name of its declaration.
    pub fn named(
        self,
        builder: &mut PlanBuilder,
        naming: Naming,
        label: Option<&Word>,
    ) -> Option<Self> {
        let name =
            label.map_or_else(|| words_of(&naming.name), |label| format!("“{}”", label.text));
        let own = WrittenCodes { is_in_other_system: false, ..self };
        own.show(builder, naming.clone(), true)?;
        Some(WrittenCodes { name: Some(name), declared: Some(naming), ..own })
    }

    /// The report shows what it finds there under the list's own name.
    pub fn in_system(self, builder: &mut PlanBuilder, system: &str, call: Span) -> Option<Self> {
        let form = |name: &str| (builder.schema.is_hierarchical(name), code::read::is_system(name));
        if let Some(own) = self.set.systems().into_iter().find(|own| form(own) != form(system)) {
            let error =
                error!(call, "the codes of `{own}` do not have the form of those of `{system}`");
            return builder.fail(error.help(format!("list them again, as `{system}[…]`")));
        }
        let moved = WrittenCodes {
            set: self.set.in_system(system).into(),
            name: self.name.map(|name| format!("{name} in {system}")),
            is_in_other_system: true,
            ..self
        };
        match moved.declared.clone() {
            Some(naming) => moved.show(builder, naming, true).map(|()| moved),
            None => Some(WrittenCodes { name: None, ..moved }),
        }
    }

    pub fn scan(&self, builder: &mut PlanBuilder) -> Option<NodeId> {
        let name = match (&self.name, &*self.set) {
            (Some(name), _) | (None, CodeSet::System(name)) => name.clone(),
            _ => builder.written(self.span),
        };
        if self.name.is_none() {
            let naming = Naming { name: name.clone(), label: name.clone(), description: None };
            self.show(builder, naming, false)?;
        }
        Some(named_scan(builder, self.set.clone(), name))
    }

    /// Has the report list the matches, if the data can have any.
    fn show(&self, builder: &mut PlanBuilder, naming: Naming, is_declared: bool) -> Option<()> {
        let schema = builder.schema;
        let span = self.span;
        let systems: BTreeSet<String> = self.set.systems().into_iter().map(str::to_owned).collect();
        if !systems.iter().any(|system| schema.may_have(system)) {
            let wanted = list_names(systems.iter(), "or");
            let error = error!(span, "the data has no system {wanted}");
            let known = list_names(schema.systems.keys(), "and");
            let help = if systems.iter().any(|system| SYSTEMS.contains(&system.as_str())) {
                "map the notes under `[notes]` in the data file"
            } else if known.is_empty() {
                "the data file has no `[[events]]` table"
            } else {
                &format!("the data file maps {known}")
            };
            return builder.fail(error.help(help));
        }
        if !systems.iter().any(|system| schema.systems.contains_key(system)) {
            builder.assume(Assumption::SomeSystem(systems), span);
        }
        let set = self.set.clone();
        let is_in_other_system = self.is_in_other_system;
        let list = CodeList { naming, is_declared, set, span, scored: None, is_in_other_system };
        builder.code_lists.push(list);
        Some(())
    }
}

pub fn named_scan(builder: &mut PlanBuilder, set: Arc<CodeSet>, name: String) -> NodeId {
    let schema = builder.schema;
    let is_undated =
        set.systems().iter().all(|system| schema.is_undated(system) || !schema.may_have(system));
    let node = builder.add(Op::Scan(set), Type::Events);
    builder.extraction.undated_scans.extend(is_undated.then_some(node));
    builder.extraction.scan_names.entry(node).or_insert(name);
    node
}

pub fn listed_codes(
    builder: &mut PlanBuilder,
    system: &Word,
    entries: &[CodeEntry],
    span: Span,
) -> Option<WrittenCodes> {
    let name = code::system_name(&system.text);
    let patterns = all(entries.iter().map(|entry| code_pattern(builder, &name, entry)))?;
    codes_of_patterns(builder, system, patterns, span)
}

/// `drug[containing "statin"]`.
pub fn searched_codes(
    builder: &mut PlanBuilder,
    system: &Word,
    texts: &[Word],
    span: Span,
) -> Option<WrittenCodes> {
    let mut listed = system_patterns(builder, system, Vec::new())?;
    if builder.schema.is_of_notes(&listed.system) {
        let error = error!(span, "a list of phrases is already a search in the notes");
        return builder.fail(error.help("leave out `containing`"));
    }
    let searched = all(texts.iter().map(|text| searched_text(builder, &listed.system, text)))?;
    listed.searched.extend(searched);
    Some(WrittenCodes::written(CodeSet::Listed(listed), span))
}

pub fn codes_of_patterns(
    builder: &mut PlanBuilder,
    system: &Word,
    patterns: Vec<CodePattern>,
    span: Span,
) -> Option<WrittenCodes> {
    let listed = system_patterns(builder, system, patterns)?;
    Some(WrittenCodes::written(CodeSet::Listed(listed), span))
}

fn system_patterns(
    builder: &mut PlanBuilder,
    system: &Word,
    patterns: Vec<CodePattern>,
) -> Option<SystemPatterns> {
    let name = code::system_name(&system.text);
    let schema = builder.schema;
    // A standard system may just be absent from this site; any other is a slip of the pen.
    let misspelt = nearest(&name, schema.systems.keys().map(String::as_str));
    if let (false, Some(meant)) =
        (schema.may_have(&name) || code::is_standard_system(&name), misspelt)
    {
        let error = error!(system.span, "the data has no system `{name}`");
        return builder.fail(error.edit(format!("did you mean `{meant}`?"), system.span, meant));
    }
    let hierarchical = schema.is_hierarchical(&name);
    Some(SystemPatterns::new(name, hierarchical, patterns))
}

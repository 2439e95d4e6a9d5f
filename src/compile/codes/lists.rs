//! A code list, how lists are joined, and the scan that reads one.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::patterns::code_pattern;
use crate::base::code;
use crate::base::code::{CodeSet, Listed, Pattern};
use crate::base::diagnostic::Diagnostic;
use crate::base::mention::SYSTEMS;
use crate::base::source::Span;
use crate::base::text::{join, nearest, thousands, words_of};
use crate::compile::diagnostics::{all, error, list_names};
use crate::compile::graph::PlanBuilder;
use crate::plan::*;
use crate::syntax::tree::{CodeEntry, Word};

/// `except` can double a list with each definition, so its size needs a limit of its own.
const MAX_PARTS: usize = 10_000;

#[derive(Clone)]
pub struct WrittenCodes {
    pub set: Arc<CodeSet>,
    /// What the report calls it, if it is made of declared lists only.
    name: Option<String>,
    span: Span,
}

impl WrittenCodes {
    pub fn of_system(system: &str, span: Span) -> Self {
        Self::written(CodeSet::System(code::system_name(system)), span)
    }

    pub fn written(set: CodeSet, span: Span) -> Self {
        Self { set: Arc::new(set), name: None, span }
    }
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

pub fn codes_of_patterns(
    builder: &mut PlanBuilder,
    system: &Word,
    patterns: Vec<Pattern>,
    span: Span,
) -> Option<WrittenCodes> {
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
    let listed = Listed::new(name, hierarchical, patterns);
    Some(WrittenCodes::written(CodeSet::Listed(listed), span))
}

pub fn unite_codes(
    builder: &mut PlanBuilder,
    lists: &[&WrittenCodes],
    span: Span,
) -> Option<WrittenCodes> {
    let set = CodeSet::union(lists.iter().map(|codes| (*codes.set).clone()));
    let names: Option<Vec<&String>> = lists.iter().map(|codes| codes.name.as_ref()).collect();
    bounded(
        builder,
        WrittenCodes { set: Arc::new(set), name: names.map(|names| join(names, "or")), span },
    )
}

pub fn except_codes(
    builder: &mut PlanBuilder,
    kept: &WrittenCodes,
    dropped: &WrittenCodes,
    span: Span,
) -> Option<WrittenCodes> {
    let set = CodeSet::Except(Box::new((*kept.set).clone()), Box::new((*dropped.set).clone()));
    bounded(builder, WrittenCodes::written(set, span))
}

fn bounded(builder: &mut PlanBuilder, codes: WrittenCodes) -> Option<WrittenCodes> {
    if codes.set.size() > MAX_PARTS {
        let limit = thousands(MAX_PARTS as u64);
        let message = format!("this joins more code lists than the limit of {limit}");
        let error = Diagnostic::error(message).at(Span { end: codes.span.start, ..codes.span });
        return builder.fail(
            error.help("put the codes in one list, or in a file: `icd10[file \"list.csv\"]`"),
        );
    }
    Some(codes)
}

/// Gives a list the name of its declaration.
pub fn name_codes(
    builder: &mut PlanBuilder,
    codes: WrittenCodes,
    naming: Naming,
    label: Option<&Word>,
) -> Option<WrittenCodes> {
    let name = label.map_or_else(|| words_of(&naming.name), |label| format!("“{}”", label.text));
    show_in_report(builder, &codes, naming, true)?;
    Some(WrittenCodes { name: Some(name), ..codes })
}

pub fn scan_codes(builder: &mut PlanBuilder, codes: &WrittenCodes) -> Option<NodeId> {
    let name = match (&codes.name, &*codes.set) {
        (Some(name), _) | (None, CodeSet::System(name)) => name.clone(),
        _ => builder.written(codes.span),
    };
    if codes.name.is_none() {
        let naming = Naming { name: name.clone(), label: name.clone(), description: None };
        show_in_report(builder, codes, naming, false)?;
    }
    let node = builder.add(Op::Scan(codes.set.clone()), Type::Events);
    let schema = builder.schema;
    let systems = codes.set.systems();
    if systems.iter().all(|system| schema.is_undated(system) || !schema.may_have(system)) {
        builder.extraction.undated_scans.insert(node);
    }
    builder.extraction.scan_names.entry(node).or_insert(name);
    Some(node)
}

fn show_in_report(
    builder: &mut PlanBuilder,
    codes: &WrittenCodes,
    naming: Naming,
    is_declared: bool,
) -> Option<()> {
    let schema = builder.schema;
    let span = codes.span;
    let systems: BTreeSet<String> = codes.set.systems().into_iter().map(str::to_owned).collect();
    if !systems.iter().any(|system| schema.may_have(system)) {
        let wanted = list_names(systems.iter(), "or");
        let error = error!(span, "the data has no system {wanted}");
        let known = list_names(schema.systems.keys(), "and");
        return builder.fail(if systems.iter().any(|system| SYSTEMS.contains(&system.as_str())) {
            error.help("map the notes under `[notes]` in the data file")
        } else if known.is_empty() {
            error.help("the data file has no `[[events]]` table")
        } else {
            error.help(format!("the data file maps {known}"))
        });
    }
    if !systems.iter().any(|system| schema.systems.contains_key(system)) {
        builder.assume(Assumption::SomeSystem(systems), span);
    }
    builder.code_lists.push(CodeList { naming, is_declared, set: codes.set.clone(), span });
    Some(())
}

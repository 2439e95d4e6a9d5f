//! `mother.A`: the same operators as `A`, reading the record of the person that a link points to.

use std::collections::BTreeMap;

use super::builder::PlanBuilder;
use crate::base::text::words_of;
use crate::compile::prelude::*;

/// A link's name alone asks whether there is such a person.
pub fn has_link(builder: &mut PlanBuilder, link: &str) -> NodeId {
    let guard = link_guard(builder, link);
    builder.is_known(guard)
}

/// True with the link, and unknown without it.
fn link_guard(builder: &mut PlanBuilder, link: &str) -> NodeId {
    let leaf = builder.literal(Constant::Truth(true));
    link_leaf(builder, link, leaf)
}

fn link_leaf(builder: &mut PlanBuilder, link: &str, leaf: NodeId) -> NodeId {
    builder.add(Op::Linked { link: link.to_owned(), leaf }, builder.node(leaf).kind)
}

/// `index`, `exit`, `now` and `birth` stay the subject's, except `birth` alone or as the start of an age.
pub fn link_node(builder: &mut PlanBuilder, link: &str, root: NodeId, at: Span) -> Option<NodeId> {
    if builder.node(root).op == Op::Person(PersonField::Birth) {
        return Some(link_leaf(builder, link, root));
    }
    let mut linked = BTreeMap::new();
    let mut asks_if_missing = false;
    let nodes = builder.graph().reachable([root]);
    builder.spend(nodes.len(), at)?;
    for id in nodes {
        let op = builder.node(id).op.clone();
        let kind = builder.node(id).kind;
        asks_if_missing |= matches!(op, Op::Call { function: Function::IsMissing, .. });
        let through_link = match &op {
            Op::Person(PersonField::Birth) => id,
            Op::Calendar(calendar) if calendar.period().is_some() => id,
            Op::Scan(_) | Op::Person(_) | Op::Calendar(_) | Op::Linked { .. } => {
                link_leaf(builder, link, id)
            }
            Op::Call { function: Function::YearsBetween, arguments } => {
                let birth = link_leaf(builder, link, arguments[0]);
                builder.call(Function::YearsBetween, [birth, linked[&arguments[1]]], kind)
            }
            Op::Call { function: Function::Observed, .. } => {
                let error = error!(at, "`observed` is about the subject, and cannot follow a link");
                return builder
                    .fail(error.help(format!("write `{link}.observation covering DATE`")));
            }
            _ => builder.add(op.with_inputs(|input| linked[&input]), kind),
        };
        if let Some(ScoreWords { noun, events }) = builder.extraction.scores.get(&id).cloned() {
            let noun = format!("{}’s {noun}", words_of(link));
            builder.extraction.scores.entry(through_link).or_insert(ScoreWords { noun, events });
        }
        linked.insert(id, through_link);
    }
    let node = linked[&root];
    let kind = builder.node(root).kind;
    if node == root {
        let error = error!(at, "{} is the same with or without the link", builder.quoted(at));
        return builder.fail(error.note("`index`, `exit` and `now` are always the subject's"));
    }
    // Without a link everything is missing, which must not make `missing(…)` true.
    if asks_if_missing && !matches!(kind, Type::Events | Type::Event) {
        let guard = link_guard(builder, link);
        return Some(builder.call(Function::If, [guard, node, node], kind));
    }
    Some(node)
}

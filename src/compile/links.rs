//! `mother.A`: the same operators as `A`, reading the record of the person that a link points to.

use std::collections::BTreeMap;

use super::expressions::Scope;
use super::value::{Member, Value};
use super::{Compiler, all};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::label_of;
use crate::plan::*;
use crate::syntax::tree::{Expr, Word};

impl Compiler<'_> {
    pub(super) fn is_link(&self, name: &str, scope: &Scope) -> bool {
        self.schema().links.contains(name) && scope.arguments.iter().all(|(own, _)| *own != name)
    }

    pub(super) fn linked(&mut self, link: &Word, inner: &Expr, scope: &Scope) -> Option<Value> {
        if !self.is_link(&link.text, scope) {
            let error = Diagnostic::error(format!("`{}` is not a link", link.text)).at(link.span);
            let error = error.suggest(
                link.span,
                &link.text,
                self.schema().links.iter().map(String::as_str),
            );
            return self.fail(error.help("a link to another person is mapped under `[people]`, as in `links = { mother = \"mother_id\" }`"));
        }
        let value = self.lower(inner, scope)?;
        self.link_value(&link.text, &value, inner.span)
    }

    /// A link's name alone asks whether there is such a person.
    pub(super) fn has_link(&mut self, link: &str) -> NodeId {
        let guard = self.guard(link);
        let lacks = self.call(Function::IsMissing, [guard], Type::Condition);
        self.call(Function::Not, [lacks], Type::Condition)
    }

    /// True with the link, and unknown without it.
    fn guard(&mut self, link: &str) -> NodeId {
        let leaf = self.literal(Constant::Truth(true));
        self.link_leaf(link, leaf)
    }

    fn link_leaf(&mut self, link: &str, leaf: NodeId) -> NodeId {
        self.add(Op::Linked { link: link.to_owned(), leaf }, self.node(leaf).kind)
    }

    fn link_value(&mut self, link: &str, value: &Value, span: Span) -> Option<Value> {
        Some(match value {
            Value::Node(id) => Value::Node(self.link_node(link, *id, span)?),
            Value::Codes(_) => {
                let events = self.as_events(value, span)?;
                Value::Node(self.link_node(link, events, span)?)
            }
            Value::Column { events, name } => {
                Value::Column { events: self.link_node(link, *events, span)?, name: name.clone() }
            }
            Value::CodesOf { events, length } => {
                Value::CodesOf { events: self.link_node(link, *events, span)?, length: *length }
            }
            Value::List(members) => {
                let linked = all(members.iter().map(|Member { naming, value, .. }| {
                    Some(Member {
                        naming: naming_through(link, naming),
                        value: self.link_value(link, value, span)?,
                        span,
                    })
                }));
                Value::List(linked?.into())
            }
            _ => return self.fail(self.mismatch("events or a value of a person", value, span)),
        })
    }

    /// `index`, `exit`, `now` and `birth` stay the subject's, except `birth` alone or as the start of an age.
    fn link_node(&mut self, link: &str, root: NodeId, span: Span) -> Option<NodeId> {
        if self.node(root).op == Op::Person(PersonField::Birth) {
            return Some(self.link_leaf(link, root));
        }
        let (mut linked, mut asks_if_missing) = (BTreeMap::new(), false);
        let nodes = self.extraction.graph.reachable([root]);
        self.spend(nodes.len(), span)?;
        for id in nodes {
            let (op, kind) = (self.node(id).op.clone(), self.node(id).kind);
            asks_if_missing |= matches!(op, Op::Call { function: Function::IsMissing, .. });
            let own = match &op {
                Op::Person(PersonField::Birth) | Op::Calendar(Calendar::NewYear) => id,
                Op::Scan(_) | Op::Person(_) | Op::Calendar(_) | Op::Linked { .. } => {
                    self.link_leaf(link, id)
                }
                Op::Call { function: Function::YearsBetween, arguments } => {
                    let birth = self.link_leaf(link, arguments[0]);
                    self.call(Function::YearsBetween, [birth, linked[&arguments[1]]], kind)
                }
                Op::Call { function: Function::Observed, .. } => {
                    let error = Diagnostic::error(
                        "`observed` is about the subject, and cannot follow a link",
                    )
                    .at(span);
                    return self
                        .fail(error.help(format!("write `{link}.observation covering DATE`")));
                }
                _ => self.add(op.with_inputs(|input| linked[&input]), kind),
            };
            linked.insert(id, own);
        }
        let (node, kind) = (linked[&root], self.node(root).kind);
        if node == root {
            let error = Diagnostic::error(format!(
                "{} is the same with or without the link",
                self.quoted(span)
            ))
            .at(span);
            return self.fail(error.note("`index`, `exit` and `now` are always the subject's"));
        }
        // Without a link everything is missing, which must not make `missing(…)` true.
        if asks_if_missing && !matches!(kind, Type::Events | Type::Event) {
            let guard = self.guard(link);
            return Some(self.call(Function::If, [guard, node, node], kind));
        }
        Some(node)
    }
}

pub(super) fn naming_through(link: &str, naming: &Naming) -> Naming {
    Naming {
        name: format!("{link}.{}", naming.name),
        label: format!("{}: {}", label_of(link), naming.label),
        description: None,
    }
}

//! Comparisons, and conditions that are joined or negated.

use super::speaker::Words;
use crate::base::text::{join, words_of};
use crate::plan::*;

impl Words<'_> {
    /// What a comparison is about, and what it says of that after "is". One with "not" has neither,
    /// since that word would seem to cover its neighbours too.
    fn comparison(&self, id: NodeId) -> Option<(NodeId, String)> {
        let Op::Call { function: Function::Compare(comparison), arguments } = self.op(id) else {
            return None;
        };
        (*comparison != Comparison::NotEqual)
            .then(|| (arguments[0], self.complement(*comparison, arguments)))
    }

    fn complement(&self, comparison: Comparison, arguments: &[NodeId]) -> String {
        let of_dates = self.extraction.graph[arguments[0]].kind == Type::Date;
        format!("{}{}", relation(comparison, of_dates), self.operand(arguments[1]))
    }

    /// `{subject} is {complement}`.
    pub(super) fn statement(&self, subject: NodeId, complement: &str) -> String {
        format!("{} {} {complement}", self.operand(subject), self.tensed("is"))
    }

    pub(super) fn compared(&self, comparison: Comparison, arguments: &[NodeId]) -> String {
        self.statement(arguments[0], &self.complement(comparison, arguments))
    }

    /// Comparisons of one thing name it once: "age is at least 40 and below 85".
    pub(super) fn joined(&self, parts: &[NodeId], conjunction: &str) -> String {
        let mut last_subject = None;
        let clauses = self.open_parts(parts).into_iter().map(|part| {
            let comparison = self.comparison(part);
            let subject = comparison.as_ref().map(|(subject, _)| *subject);
            let is_same = std::mem::replace(&mut last_subject, subject) == subject;
            match comparison {
                Some((_, complement)) if is_same => complement,
                Some((subject, complement)) => self.statement(subject, &complement),
                None => self.operand(part),
            }
        });
        Vec::from_iter(clauses).join(&format!(" {conjunction} "))
    }

    pub(super) fn choices(&self, choices: &[NodeId]) -> String {
        join(choices.iter().map(|choice| self.operand(*choice)), "or")
    }

    /// `state` is "known" or "missing".
    pub(super) fn presence(&self, id: NodeId, state: &str) -> String {
        match self.op(id) {
            Op::Linked { link, leaf } if matches!(self.op(*leaf), Op::Constant(_)) => {
                let state = if state == "known" { state } else { "not known" };
                format!("the {} {} {state}", words_of(link), self.tensed("is"))
            }
            _ => self.statement(id, state),
        }
    }

    pub(super) fn negated(&self, id: NodeId) -> String {
        match self.op(id) {
            Op::Aggregate { events, .. } => {
                format!("{} {}", self.tensed("there is"), self.events(*events, "no"))
            }
            Op::Call { function: Function::IsMissing, arguments } => {
                self.presence(arguments[0], "known")
            }
            Op::Call { function: Function::Not, arguments } => self.spell(arguments[0]),
            Op::Call { function: Function::Compare(comparison), arguments } => {
                self.compared(comparison.negated(), arguments)
            }
            Op::Call { function: Function::In, arguments } => {
                self.statement(arguments[0], &format!("not {}", self.choices(&arguments[1..])))
            }
            op => match self.words_or_label(id) {
                Err(label) => format!("{label} {}", self.tensed("does not hold")),
                Ok(words)
                    if matches!(
                        op,
                        Op::Call { function: Function::And | Function::Or | Function::If, .. }
                    ) =>
                {
                    format!("{} ({words})", self.tensed("it is not true that"))
                }
                Ok(words) => format!("{} {words}", self.tensed("it is not true that")),
            },
        }
    }
}

/// With a space after it, unless it needs no word.
fn relation(comparison: Comparison, of_dates: bool) -> &'static str {
    match (comparison, of_dates) {
        (Comparison::Equal, _) => "",
        (Comparison::NotEqual, _) => "not ",
        (Comparison::Less, false) => "below ",
        (Comparison::Less, true) => "before ",
        (Comparison::LessOrEqual, false) => "at most ",
        (Comparison::LessOrEqual, true) => "on or before ",
        (Comparison::Greater, false) => "above ",
        (Comparison::Greater, true) => "after ",
        (Comparison::GreaterOrEqual, false) => "at least ",
        (Comparison::GreaterOrEqual, true) => "on or after ",
    }
}

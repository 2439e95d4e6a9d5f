//! The conditions that constants settle, as where a `param` switches a criterion off. The words
//! leave them out.

use std::cmp::Ordering;

use super::speaker::Words;
use crate::base::decimal;
use crate::base::text::same_letters;
use crate::plan::*;

/// Conditions may share their parts, so that a full search could take exponential time.
const MOST_SEARCHED: usize = 200;

impl Words<'_> {
    /// The truth of a condition, if that is the same for everyone.
    pub fn settled(&self, id: NodeId) -> Option<bool> {
        let mut nodes_left = MOST_SEARCHED;
        self.settled_within(id, &mut nodes_left)
    }

    fn settled_within(&self, id: NodeId, nodes_left: &mut usize) -> Option<bool> {
        *nodes_left = nodes_left.checked_sub(1)?;
        let (function, arguments) = match self.op(id) {
            Op::Constant(Constant::Truth(truth)) => return Some(*truth),
            Op::Call { function, arguments } => (function, arguments),
            _ => return None,
        };
        match function {
            Function::Not => self.settled_within(arguments[0], nodes_left).map(|truth| !truth),
            Function::Compare(comparison) => {
                Some(comparison.holds(self.order(arguments[0], arguments[1])?))
            }
            Function::In => {
                let orders = arguments[1..].iter().map(|choice| self.order(arguments[0], *choice));
                Some(orders.collect::<Option<Vec<_>>>()?.contains(&Ordering::Equal))
            }
            Function::And | Function::Or => {
                let decisive = *function == Function::Or;
                let truths = arguments.iter().map(|part| self.settled_within(*part, nodes_left));
                let truths = Vec::from_iter(truths);
                match truths.contains(&Some(decisive)) {
                    true => Some(decisive),
                    false => truths.iter().all(Option::is_some).then_some(!decisive),
                }
            }
            _ => None,
        }
    }

    fn order(&self, left: NodeId, right: NodeId) -> Option<Ordering> {
        let (Op::Constant(left), Op::Constant(right)) = (self.op(left), self.op(right)) else {
            return None;
        };
        Some(match (left, right) {
            (Constant::Number(left), Constant::Number(right)) => decimal::compare(left.0, right.0),
            (Constant::Date(left), Constant::Date(right)) => left.cmp(right),
            (Constant::Truth(left), Constant::Truth(right)) => left.cmp(right),
            (Constant::Text(left), Constant::Text(right)) => same_letters(left, right).cmp(&true),
            _ => return None,
        })
    }

    /// The parts of an `and` or an `or` that differ between people.
    pub(super) fn open_parts(&self, parts: &[NodeId]) -> Vec<NodeId> {
        parts.iter().copied().filter(|part| self.settled(*part).is_none()).collect()
    }

    /// The tests and values of an `if`, and its last value, without those that no one reaches.
    pub(super) fn open_branches(&self, arguments: &[NodeId]) -> Vec<NodeId> {
        let mut open = Vec::new();
        for branch in arguments.chunks(2) {
            match (branch, self.settled(branch[0])) {
                ([_, value], Some(true)) => return [open, vec![*value]].concat(),
                ([_, _], Some(false)) => {}
                _ => open.extend(branch),
            }
        }
        open
    }

    /// The one part of a node that constants leave to count, or else the node.
    pub(super) fn reduced(&self, id: NodeId) -> NodeId {
        let Op::Call { function, arguments } = self.op(id) else { return id };
        let open = match function {
            Function::And | Function::Or if self.settled(id).is_none() => {
                self.open_parts(arguments)
            }
            Function::If => self.open_branches(arguments),
            _ => return id,
        };
        if let [only] = open[..] { self.reduced(only) } else { id }
    }
}

//! Rewrites what is said of an entry so that it is said of another day, or of each of some events.

use std::collections::BTreeMap;

use super::builder::PlanBuilder;
use crate::compile::prelude::*;
use crate::syntax::MAX_NESTING;

impl PlanBuilder<'_> {
    /// The node with each first of a pair replaced by the second, which may not read a `this`.
    pub fn substituted(&mut self, root: NodeId, pairs: &[(NodeId, NodeId)]) -> NodeId {
        self.rebuilt(root, pairs, 0).expect("no level grows")
    }

    /// The same for replacements that read the `this` of level 1, which the caller binds. The node's
    /// own levels move down by one.
    pub fn substituted_inside(
        &mut self,
        root: NodeId,
        pairs: &[(NodeId, NodeId)],
        span: Span,
    ) -> Option<NodeId> {
        let rebuilt = self.rebuilt(root, pairs, 1);
        rebuilt.or_else(|| self.fail(past_limit(span, "`where` is nested deeper", MAX_NESTING)))
    }

    fn rebuilt(&mut self, root: NodeId, pairs: &[(NodeId, NodeId)], deeper: u8) -> Option<NodeId> {
        let mut rebuilt = BTreeMap::from_iter(pairs.iter().copied());
        let is_open = |node: &Node| node.grain.is_per_entry() || node.grain.is_per_event();
        for id in self.graph().reachable_while(root, is_open) {
            if rebuilt.contains_key(&id) {
                continue;
            }
            let new = |input: NodeId| rebuilt.get(&input).copied().unwrap_or(input);
            let mut op = self.node(id).op.clone().with_inputs(new);
            if let Some(level) = op.level_mut() {
                *level = Some(*level + deeper).filter(|it| usize::from(*it) <= MAX_NESTING)?;
            }
            rebuilt.insert(id, self.add(op, self.node(id).kind));
        }
        Some(rebuilt.get(&root).copied().unwrap_or(root))
    }

    /// Whether a node is computed from another, which differs between entries.
    pub fn reads(&self, root: NodeId, part: NodeId) -> bool {
        self.graph().reachable_while(root, |node| node.grain.is_per_entry()).contains(&part)
    }
}

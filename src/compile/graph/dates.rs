//! Dates as numbers, and expressions that must not rest on partial dates.

use std::collections::BTreeMap;

use super::builder::PlanBuilder;
use crate::base::day::Day;
use crate::compile::prelude::*;

impl PlanBuilder<'_> {
    pub fn days_from_1970(&mut self, date: NodeId) -> NodeId {
        let epoch = self.literal(Constant::Date(Day::since_1970(0)));
        self.call(Function::DaysBetween, [epoch, date], Type::Number)
    }

    /// The node with the whole form of each column of dates that has one.
    pub fn on_whole_dates(&mut self, root: NodeId) -> NodeId {
        let whole_forms = &self.schema.whole_dates;
        let mut rebuilt = BTreeMap::new();
        for id in self.graph().reachable_while(root, |_| true) {
            let new = |input: NodeId| rebuilt.get(&input).copied().unwrap_or(input);
            let mut op = self.node(id).op.clone().with_inputs(new);
            if let Op::Person(PersonField::Column(name))
            | Op::Field { field: EventField::Column(name), .. } = &mut op
                && let Some(whole) = whole_forms.get(name)
            {
                name.clone_from(whole);
            }
            if op != self.node(id).op {
                rebuilt.insert(id, self.add(op, self.node(id).kind));
            }
        }
        rebuilt.get(&root).copied().unwrap_or(root)
    }
}

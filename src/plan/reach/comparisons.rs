//! What a comparison says about dates and counts, when it has a given value.

use super::state::Reach;
use crate::base::day::Day;
use crate::plan::*;

impl Reach<'_> {
    fn comparison(&self, id: NodeId, value: bool) -> Option<(NodeId, Comparison, NodeId)> {
        let Op::Call { function: Function::Compare(comparison), arguments } = self.op(id) else {
            return None;
        };
        Some((arguments[0], if value { *comparison } else { comparison.negated() }, arguments[1]))
    }

    /// What a comparison with this value says: that one date is at least so many days before another.
    pub(super) fn orders(&self, id: NodeId, value: bool) -> Vec<(NodeId, i64, NodeId)> {
        match self.comparison(id, value).filter(|(left, ..)| self.kind(*left) == Type::Date) {
            Some((early, Comparison::Less, late) | (late, Comparison::Greater, early)) => {
                vec![(early, 1, late)]
            }
            Some(
                (early, Comparison::LessOrEqual, late) | (late, Comparison::GreaterOrEqual, early),
            ) => vec![(early, 0, late)],
            Some((one, Comparison::Equal, other)) => vec![(one, 0, other), (other, 0, one)],
            _ => match self.least_number(id, value) {
                Some((Op::Call { function: Function::DaysBetween, arguments }, days))
                    if days.abs() < 1e9 =>
                {
                    vec![(arguments[0], days as i64, arguments[1])]
                }
                _ => Vec::new(),
            },
        }
    }

    /// A whole number that is compared with a constant, and the least that it can then be.
    fn least_number(&self, id: NodeId, value: bool) -> Option<(&Op, f64)> {
        let (left, comparison, right) = self.comparison(id, value)?;
        match (self.op(left), comparison, self.op(right)) {
            (op, Comparison::Greater, Op::Constant(Constant::Number(limit)))
            | (Op::Constant(Constant::Number(limit)), Comparison::Less, op) => {
                Some((op, limit.0.floor() + 1.0))
            }
            (op, Comparison::GreaterOrEqual, Op::Constant(Constant::Number(limit)))
            | (Op::Constant(Constant::Number(limit)), Comparison::LessOrEqual, op) => {
                Some((op, limit.0.ceil()))
            }
            (
                op @ Op::Aggregate { .. },
                Comparison::NotEqual,
                Op::Constant(Constant::Number(Number(0.0))),
            ) => Some((op, 1.0)),
            _ => None,
        }
    }

    /// The date of `year(date) <= 2011`, and the last day that it can then be.
    pub(super) fn latest_by_year(&self, id: NodeId, value: bool) -> Option<(NodeId, Day)> {
        let (left, comparison, right) = self.comparison(id, value)?;
        let (
            Op::Call { function: Function::Year, arguments },
            Op::Constant(Constant::Number(year)),
        ) = (self.op(left), self.op(right))
        else {
            return None;
        };
        let last = match comparison {
            Comparison::Less => year.0.ceil() - 1.0,
            Comparison::Equal | Comparison::LessOrEqual => year.0.floor(),
            _ => return None,
        };
        Some((arguments[0], Day::from_parts(last as i32, 12, 31)?))
    }

    /// The events and the n of a comparison that, with this value, says `count(events) >= n`.
    pub fn least_count(&self, id: NodeId, value: bool) -> Option<(NodeId, u32)> {
        let (Op::Aggregate { events, function }, n) = self.least_number(id, value)? else {
            return None;
        };
        (n >= 1.0 && *function == Aggregate::Days || n == 1.0 && *function == Aggregate::Rows)
            .then_some((*events, n as u32))
    }

    /// The period of `end <= period.end`. OMOP has records end within their observation period, so
    /// this tests the data, and tells nothing of what became of the person.
    pub(super) fn period_that_ends_record(&self, id: NodeId) -> Option<NodeId> {
        let [(early, 0, late)] = self.orders(id, true)[..] else { return None };
        let [record, period] = [early, late].map(|date| match self.op(date) {
            Op::Field { event, field: EventField::End } => Some(*event),
            _ => None,
        });
        self.extraction.graph.day_in_period(period?)?;
        period.filter(|_| record.is_some_and(|record| matches!(self.op(record), Op::This(_))))
    }

    /// The date that is missing just where the condition has this value.
    pub(super) fn missing_date(&self, id: NodeId, value: bool) -> Option<NodeId> {
        match (self.op(id), value) {
            (Op::Call { function: Function::Not, arguments }, _) => {
                self.missing_date(arguments[0], !value)
            }
            (Op::Call { function: Function::IsMissing, arguments }, true)
                if self.kind(arguments[0]) == Type::Date =>
            {
                Some(self.extraction.graph.core(arguments[0]))
            }
            _ => None,
        }
    }
}

//! When the new days of events are known.

use super::state::*;
use crate::base::day::Step;
use crate::plan::*;

impl Reach<'_> {
    /// For the events whose new start is by `started`, and whether they end by `ended`.
    pub(super) fn through_redated(
        &self,
        events: NodeId,
        days: NewDays,
        started: i64,
        ended: Option<i64>,
    ) -> i64 {
        let NewDays { level, start, end, may_be_open } = days;
        let graph = &self.extraction.graph;
        let delay = self.least_delay(start, level);
        let old_start = delay.map_or(UNBOUNDED, |days| plus(started, -days));
        let inside = self.testing(events, level, old_start.min(self.latest(events)), UNBOUNDED);
        // An event that would end before it starts is left out.
        let of_end = match ended.max((!self.keeps_all_starts(days)).then(|| plus(started, -1))) {
            None => NO_RECORD,
            Some(day) if ended.is_none() && may_be_open && graph.keeps_starts(days) => {
                let mut early = graph.earliest_of(end);
                early.retain(|date| !self.is_from_start(*date, level));
                early.into_iter().map(|date| inside.through(date, day)).fold(NO_RECORD, i64::max)
            }
            Some(day) if may_be_open || inside.is_of_record(end) => inside.through(end, day),
            // Whether it ends on its first day depends on whether its end ever comes.
            Some(_) => inside.of(end),
        };
        self.through(events, old_start).max(inside.through(start, started)).max(of_end)
    }

    pub(super) fn keeps_all_starts(&self, days: NewDays) -> bool {
        self.extraction.graph.keeps_starts(days) && self.is_from_start(days.end, days.level)
    }

    fn is_from_start(&self, date: NodeId, level: u8) -> bool {
        self.least_delay(date, level).is_some_and(|days| days >= 0)
    }

    /// Whether a number is a drug's days of supply, or a constant in its place. None is negative.
    fn is_supply(&self, number: NodeId) -> bool {
        match self.op(number) {
            Op::Field { field: EventField::Column(name), .. } => name == "days_supply",
            Op::Constant(Constant::Number(days)) => days.0 >= 0.0,
            Op::Call { function: Function::If, arguments } => {
                self.has_steps_left()
                    && branch_values(arguments).iter().all(|it| self.is_supply(*it))
            }
            _ => false,
        }
    }

    /// Whether a date is sure to come, or missing only where a cell is.
    fn is_of_record(&self, date: NodeId) -> bool {
        let is_of_record = |date: &NodeId| self.is_of_record(*date);
        match self.op(date) {
            _ if !self.has_steps_left() => false,
            Op::Field { event, .. } if matches!(self.op(*event), Op::This(_)) => true,
            Op::Call { function: Function::If, arguments } => {
                branch_values(arguments).iter().all(is_of_record)
            }
            Op::Call { function: Function::Shift(_) | Function::ShiftBy(_), arguments } => {
                is_of_record(&arguments[0])
            }
            Op::Call { function: Function::Earliest | Function::Latest, arguments } => {
                arguments.iter().any(is_of_record)
            }
            _ => self.is_sure(date),
        }
    }

    /// The fewest days from the start of the `this` of a level to a date, if that has a bound.
    fn least_delay(&self, date: NodeId, level: u8) -> Option<i64> {
        let delay = |date: &NodeId| self.least_delay(*date, level);
        let after = |date: &NodeId, step: &Step| Some(delay(date)? + step.day_range().0);
        match self.op(self.extraction.graph.core(date)) {
            _ if !self.has_steps_left() => None,
            Op::This(this) => (*this == level).then_some(0),
            Op::Field { event, field: EventField::End } => self.least_delay_of_end(*event, level),
            Op::Window { relation, negated: false, events } => match relation {
                Relation::Near { anchor, from: Some(from), .. } => after(anchor, from),
                _ => delay(events),
            },
            Op::Pick { events, .. } | Op::Filter { events, .. } | Op::Episodes { events, .. } => {
                delay(events)
            }
            Op::Call { function: Function::Shift(step), arguments } => after(&arguments[0], step),
            Op::Call { function: Function::ShiftBy(unit), arguments }
                if unit.amount() > 0 && self.is_supply(arguments[1]) =>
            {
                delay(&arguments[0])
            }
            Op::Call { function: Function::Earliest | Function::Latest, arguments } => {
                arguments.iter().map(delay).min()?
            }
            Op::Call { function: Function::If, arguments } => {
                branch_values(arguments).iter().map(delay).min()?
            }
            _ => None,
        }
    }

    /// An event ends no earlier than it starts, or than a day that it covers.
    fn least_delay_of_end(&self, events: NodeId, level: u8) -> Option<i64> {
        match self.op(events) {
            Op::Pick { events, .. } => self.least_delay_of_end(*events, level),
            Op::Window { relation: Relation::Covering(day), negated: false, .. } => {
                self.least_delay(*day, level)
            }
            _ => self.least_delay(events, level),
        }
    }
}

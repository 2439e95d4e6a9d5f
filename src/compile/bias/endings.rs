//! Whatever ends the time at risk must be known by the next day: `until:`, the outcome, and the
//! competing events.
//!
//! Someone is at risk on day t unless one of these fell before it. Bounds on dates hold for every
//! day after the first at risk too, so that day stands for all.

use super::design::BiasReview;
use crate::base::text::plural;
use crate::compile::prelude::*;
use crate::plan::reach::{Reach, UNBOUNDED};

/// Offered where the study gives no length of its own.
const USUAL_GRACE: Step = Step::Days(90);

impl BiasReview<'_, '_> {
    /// How many days after its own a date is known, if that is later than the next day.
    fn delay(&self, date: NodeId, reach: &Reach) -> Option<i64> {
        let day = reach.through(date, self.first_day - 1);
        (day > self.first_day).then(|| if day < UNBOUNDED { day - self.first_day + 1 } else { day })
    }

    pub fn of_until(&self, date: Located, reach: &Reach) -> Option<Diagnostic> {
        let delay = self.delay(date.node, reach).filter(|_| !self.ends_observation(date.node))?;
        if let Some(error) = self.late_by_gap(date, delay, reach) {
            return Some(error);
        }
        let error = Diagnostic::error("immortal time: this end of follow-up is known only later")
            .label(date.span, known_when(delay))
            .note("Whether someone is at risk on a day then depends on their future. Those who have the outcome leave no further records, so their last days are dropped with their event, and every rate comes out too low.");
        let error = match self.late_last(date.span, reach) {
            Some((_, events)) => {
                let grace = match self.study.op(date.node) {
                    Op::Call { function: Function::Shift(step), .. } if step.amount() > 0 => *step,
                    _ => USUAL_GRACE,
                };
                let grace = grace.to_string().replace(',', "");
                let episodes = format!("episodes({}, grace: {grace})", self.study.written(events));
                error.edit(
                    format!("end it once {grace} have passed without a record"),
                    date.span,
                    format!("first(end_of({episodes}) on or after index)"),
                )
            }
            None => self.with_later_date(error, date, delay, reach),
        };
        Some(self.close(error))
    }

    /// Follow-up never outlasts the period that holds index, so the end of the last changes nothing.
    fn ends_observation(&self, date: NodeId) -> bool {
        let Op::Field { event, field: EventField::End } = self.study.op(date) else { return false };
        let Op::Pick { events, which: EventPosition::Last } = self.study.op(*event) else {
            return false;
        };
        *self.study.op(*events) == Op::Calendar(Calendar::Observation)
    }

    pub fn of_outcome(&self, outcome: &FollowUpRequest, reach: &Reach) -> Vec<Diagnostic> {
        let events = outcome.listed_events.iter().map(|events| (*events, "outcome"));
        let competitors =
            outcome.listed_competitors.iter().map(|events| (*events, "competing event"));
        let listed = events.chain(competitors);
        listed.filter_map(|(events, noun)| self.of_event(events, noun, reach)).collect()
    }

    fn of_event(&self, events: Located, noun: &str, reach: &Reach) -> Option<Diagnostic> {
        let delay = self.delay(events.node, reach)?;
        if let Some(error) = self.late_by_gap(events, delay, reach) {
            return Some(error);
        }
        let error = Diagnostic::error(format!("looking ahead: this {noun} is known only after its day"))
            .label(events.span, known_when(delay))
            .note("Whether someone is still at risk on a day then depends on their future. Those who die or leave before the later record are judged differently from those who stay.");
        Some(self.close(match self.earlier_record(events.span, reach) {
            Some((advice, at, text)) => error.edit(advice, at, text),
            None => self.with_later_date(error, events, delay, reach),
        }))
    }

    fn late_by_gap(&self, date: Located, delay: i64, reach: &Reach) -> Option<Diagnostic> {
        if self.delay(date.node, &reach.without_bridged_gaps()).is_some() {
            return None;
        }
        Some(self.close(self.bridged_gap(date.span, known_when(delay))?))
    }

    /// Offers the day on which the date is known, where that is a fixed time later.
    fn with_later_date(
        &self,
        error: Diagnostic,
        date: Located,
        delay: i64,
        reach: &Reach,
    ) -> Diagnostic {
        if delay < UNBOUNDED
            && reach.through(date.node, self.first_day - 1 - delay) <= self.first_day
        {
            let later = self.study.delayed(date.span, delay);
            return error.edit("move it to the day when it is known", date.span, later);
        }
        error.help("use a date that is known on its day, as in `first(B after index)` or `first(episodes(A, grace: 30 days) covering index).end`")
    }
}

pub fn known_when(delay: i64) -> String {
    match delay {
        UNBOUNDED => "this depends on what happens later".to_owned(),
        _ => format!("this is known only {} later", plural(delay.unsigned_abs(), "day")),
    }
}

//! Merges events into episodes.

use super::event_sets::{EventSets, SetEvent};
use crate::base::day::Day;
use crate::plan::EpisodeRule;

#[derive(Clone, Copy)]
pub(super) struct OpenEpisode {
    pub first: Day,
    /// The last day of supply.
    pub last: Day,
}

/// Takes one person's events in order.
#[derive(Clone)]
pub(super) struct Refills {
    rule: EpisodeRule,
    pub open: Option<OpenEpisode>,
}

impl Refills {
    pub fn new(rule: EpisodeRule) -> Refills {
        Refills { rule, open: None }
    }

    /// Gives the episode that the event comes too late for.
    #[inline]
    pub fn add(&mut self, event: &SetEvent) -> Option<SetEvent> {
        let rule = self.rule;
        let (start, end) = event.day.zip(event.end)?;
        let end = rule.lasting.map_or(end, |least| end.max(start.plus(least).plus_days(-1)));
        match &mut self.open {
            // An early refill is used once the supply at hand has run out.
            Some(open) if rule.stockpile && start <= open.last => {
                open.last = open.last.plus_days(end.days_since(start) + 1);
                None
            }
            Some(open) if start <= open.last.plus(rule.grace).plus(rule.gap) => {
                open.last = open.last.max(end);
                None
            }
            _ => {
                let finished = self.finish();
                self.open = Some(OpenEpisode { first: start, last: end });
                finished
            }
        }
    }

    pub fn finish(&self) -> Option<SetEvent> {
        self.open.map(|open| SetEvent::spanning(open.first, open.last.plus(self.rule.grace)))
    }
}

pub(super) fn episodes(events: &EventSets, rule: EpisodeRule) -> EventSets {
    EventSets::build_unless(
        events.rows(),
        |row| events.repeats(row),
        |row, out| {
            let mut refills = Refills::new(rule);
            out.extend(events.of(row).iter().filter_map(|event| refills.add(event)));
            out.extend(refills.finish());
        },
    )
}

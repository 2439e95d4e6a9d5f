//! Says in English who is in a cohort.

use super::*;
use crate::base::day::Step;
use crate::base::text::{capitalised, join};

const ALIVE_AT_INDEX: &str = "Born by the index date, not dead before it, and under observation on it, as far as the data tell.";

fn sentence(text: String) -> String {
    format!("{}.", capitalised(&text))
}

impl Merging {
    /// When an entry must start, to be merged into an earlier one.
    pub fn reach_in_words(self) -> String {
        match self.gap {
            Step::ZERO => "by the end of that one".to_owned(),
            gap => format!("at most {gap} after the end of that one"),
        }
    }
}

impl Words<'_> {
    /// Its index, criteria and follow-up, each as a term and a sentence.
    pub fn of_cohort(&self, cohort: &Cohort) -> Vec<(String, String)> {
        let mut rules = Vec::new();
        let parent = cohort.parent.map(|parent| &self.extraction.cohorts[parent.0]);
        if let Some(parent) = parent {
            rules.push(("Drawn from".to_owned(), format!("The cohort “{}”.", parent.naming.label)));
        }
        rules.extend(self.of_index(cohort).map(|date| ("Index date".to_owned(), sentence(date))));
        for Criterion { label, test, excludes, span } in &cohort.criteria {
            let meaning = match (label.as_str(), span, cohort.merging) {
                (ALIVE_STEP, None, _) => ALIVE_AT_INDEX.to_owned(),
                (MERGE_STEP, None, Some(merging)) => format!(
                    "An entry is merged into an earlier one if it starts {}.",
                    merging.reach_in_words()
                ),
                _ if *excludes => format!("Excluded if {}.", self.of(*test)),
                _ => format!("Included only if {}.", self.of(*test)),
            };
            rules.push((label.clone(), meaning));
        }
        rules
            .extend(self.of_follow_up(cohort).map(|span| ("Follow-up".to_owned(), sentence(span))));
        rules
    }

    pub fn of_index(&self, cohort: &Cohort) -> Option<String> {
        let Index { events, rule } = cohort.index?;
        let is_of_calendar = self.is_of_calendar(events);
        let events = self.of(events);
        Some(match rule {
            IndexRule::Date => events,
            IndexRule::Each if is_of_calendar && let Some(days) = events.strip_prefix("a ") => {
                format!("each {days}; a person can enter more than once")
            }
            IndexRule::Each => format!("each day with {events}; a person can enter more than once"),
            IndexRule::FirstEligible => {
                format!("the first day with {events} that meets all the criteria")
            }
            IndexRule::LastEligible => {
                format!("the last day with {events} that meets all the criteria")
            }
        })
    }

    fn is_of_calendar(&self, events: NodeId) -> bool {
        match self.extraction.graph[events].op {
            Op::Window { events, .. } => self.is_of_calendar(events),
            Op::Calendar(calendar) => calendar != Calendar::Observation,
            _ => false,
        }
    }

    pub fn of_follow_up(&self, cohort: &Cohort) -> Option<String> {
        let extraction = self.extraction;
        let parent = cohort.parent.map(|parent| &extraction.cohorts[parent.0]);
        let ends = cohort.stated_ends.iter().map(|end| match extraction.graph[*end].op {
            Op::Field { event, field: EventField::End }
                if extraction.graph.scans([event]).is_empty() =>
            {
                "the end of observation".to_owned()
            }
            _ => self.briefly(*end),
        });
        let inherited = parent
            .filter(|_| !cohort.ends.is_empty())
            .map(|parent| format!("its end in “{}”", parent.naming.label));
        let ends: Vec<String> = ends.chain(inherited).collect();
        let first = if ends.len() > 1 { ", whichever comes first" } else { "" };
        let outcomes = extraction.outcomes_from(cohort);
        let start = match outcomes.iter().filter(|outcome| outcome.counts_index_day()).count() {
            0 => "the day after the index date",
            all if all == outcomes.len() => "the index date",
            _ => "the day after the index date (or that date, for an outcome that counts it)",
        };
        let merged =
            cohort.merging.map_or("", |_| "; merged entries end when the last of them does");
        (cohort.is_indexed && !ends.is_empty())
            .then(|| format!("from {start} until {}{first}{merged}", join(ends, "or")))
    }
}

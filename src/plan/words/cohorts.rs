//! Who is in a cohort, and how long they are followed for an outcome.

use super::speaker::Words;
use super::times::offsets;
use crate::base::day::Step;
use crate::base::text::{capitalised, join};
use crate::plan::*;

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
        if let Some(parent) = self.parent(cohort) {
            rules.push(("Drawn from".to_owned(), format!("The cohort “{}”.", parent.naming.label)));
        }
        let again = match cohort.index.is_some_and(|index| index.rule == IndexRule::Each) {
            true => "; a person can enter more than once",
            false => "",
        };
        let index = self.of_index(cohort).map(|date| sentence(date + again));
        rules.extend(index.map(|date| ("Index date".to_owned(), date)));
        for Criterion { label, test, excludes, span } in &cohort.criteria {
            let meaning = match (label.as_str(), span, cohort.merging, self.settled(*test)) {
                (ALIVE_STEP, None, ..) => ALIVE_AT_INDEX.to_owned(),
                (MERGE_STEP, None, Some(merging), _) => format!(
                    "An entry is merged into an earlier one if it starts {}.",
                    merging.reach_in_words()
                ),
                (.., Some(truth)) if truth == *excludes => {
                    "As it is set, this excludes everyone.".to_owned()
                }
                (.., Some(_)) => "As it is set, this excludes no one.".to_owned(),
                _ if *excludes => format!("Excluded if {}.", self.of(*test)),
                _ => format!("Included only if {}.", self.of(*test)),
            };
            rules.push((label.clone(), meaning));
        }
        rules
            .extend(self.of_follow_up(cohort).map(|span| ("Follow-up".to_owned(), sentence(span))));
        rules
    }

    fn parent(&self, cohort: &Cohort) -> Option<&Cohort> {
        cohort.parent.map(|parent| &self.extraction.cohorts[parent.0])
    }

    pub fn of_index(&self, cohort: &Cohort) -> Option<String> {
        let Index { events, rule } = cohort.index?;
        // In its own `index:`, that word means the parent's.
        let parent = self.parent(cohort).map_or("", |parent| &parent.naming.label);
        let words = self.with_index_date(format!("the index date in “{parent}”"));
        let date = words.of(events);
        let eligible = self.tensed("that meets all the criteria");
        Some(match rule {
            IndexRule::Date if self.is_of_observation(events) => format!("the start of {date}"),
            IndexRule::Date => date,
            IndexRule::Each if self.is_of_days(events) => words.of_events(events, "each"),
            IndexRule::Each => format!("each day with {date}"),
            IndexRule::FirstEligible => format!("the first day with {date} {eligible}"),
            IndexRule::LastEligible => format!("the last day with {date} {eligible}"),
        })
    }

    /// Whether the events are days, and not records.
    fn is_of_days(&self, events: NodeId) -> bool {
        match self.extraction.graph[events].op {
            Op::Window { events, .. } => self.is_of_days(events),
            Op::Calendar(calendar) => calendar != Calendar::Observation,
            Op::Move { .. } => true,
            _ => false,
        }
    }

    /// Without the ends that another one always comes before.
    fn ends(&self, cohort: &Cohort) -> Vec<String> {
        let graph = &self.extraction.graph;
        let fixed_date = |end: &NodeId| match graph[*end].op {
            Op::Constant(Constant::Date(day)) => Some(day),
            _ => None,
        };
        let earliest = cohort.stated_ends.iter().filter_map(fixed_date).min();
        let ends = cohort
            .stated_ends
            .iter()
            .filter(|end| fixed_date(end).is_none_or(|day| Some(day) == earliest));
        let mut words = Vec::new();
        for end in ends {
            let end = match graph[*end].op {
                Op::Field { event, field: EventField::End } if graph.scans([event]).is_empty() => {
                    "the end of observation".to_owned()
                }
                _ => self.briefly(*end),
            };
            words.extend((!words.contains(&end)).then_some(end));
        }
        words
    }

    pub fn of_follow_up(&self, cohort: &Cohort) -> Option<String> {
        let mut ends = self.ends(cohort);
        let inherited = self.parent(cohort).filter(|_| !cohort.ends.is_empty());
        ends.extend(
            inherited.map(|parent| format!("the end of follow-up in “{}”", parent.naming.label)),
        );
        let first = match ends.len() > 1 {
            true => self.tensed(", whichever comes first"),
            false => String::new(),
        };
        let outcomes = self.extraction.outcomes_from(cohort);
        let start = match outcomes.iter().filter(|outcome| outcome.counts_index_day()).count() {
            0 => "the day after the index date",
            all if all == outcomes.len() => "the index date",
            _ => "the day after the index date (or that date, for an outcome that counts it)",
        };
        let merged = match cohort.merging {
            Some(_) if self.is_prose => "; merged entries ended when the last of them did",
            Some(_) => "; merged entries end when the last of them does",
            None => "",
        };
        (cohort.is_indexed && !ends.is_empty())
            .then(|| format!("from {start} until {}{first}{merged}", join(ends, "or")))
    }

    pub fn of_outcome(&self, outcome: &FollowUpRequest) -> String {
        let graph = &self.extraction.graph;
        let determiner = match outcome.repeats {
            _ if graph[outcome.written].kind == Type::Event => "a",
            Some(_) => "each",
            None => "the first",
        };
        let repeats = match outcome.repeats.map(|repeats| repeats.pause) {
            Some(Some(pause)) => format!(", with no time at risk in the {pause} after each"),
            Some(None) => ", at most once a day".to_owned(),
            None => String::new(),
        };
        let when = match (outcome.risk_from, outcome.risk_to) {
            (Step::Days(1), None) => String::new(),
            (Step::ZERO, None) => ", from the index date itself".to_owned(),
            (Step::ZERO, Some(Step::ZERO)) => ", on the index date".to_owned(),
            (Step::ZERO, Some(last)) => format!(", from the index date itself to {last} after it"),
            (from, to) => format!(", {} the index date", offsets(Some(from), to)),
        };
        let is_narrowed = matches!(
            self.op(outcome.written),
            Op::Window { .. } | Op::Filter { .. } | Op::Union(_)
        );
        let comma = if is_narrowed { "," } else { "" };
        let event = self.of_events(outcome.written, determiner);
        format!("{event}{comma} during follow-up{when}{repeats}")
    }

    /// `, with death as a competing event`, or nothing.
    pub fn of_competitors(&self, outcome: &FollowUpRequest) -> String {
        let each =
            Vec::from_iter(outcome.listed_competitors.iter().map(|it| self.briefly(it.node)));
        match each.len() {
            0 => String::new(),
            1 => format!(", with {} as a competing event", each[0]),
            _ => format!(", with {} as competing events", join(each, "and")),
        }
    }
}

//! Sets of events, and the windows that narrow them.

use super::codes::{code_words, system_words};
use super::speaker::Words;
use super::times::{distance, offsets, offsets_in_hours};
use crate::base::code::CodeSet;
use crate::base::day::Step;
use crate::base::text::{join, words_of};
use crate::plan::*;

/// In a paper, a list with longer words goes by its codes as the study writes them.
const LONGEST_LIST: usize = 200;

impl Words<'_> {
    pub(super) fn events(&self, id: NodeId, determiner: &str) -> String {
        if self.is_exhausted() {
            return "…".to_owned();
        }
        let noun = |noun: &str| with_determiner(determiner, noun);
        if let Some(phrase) = self.extraction.phrases.get(&id) {
            return self.phrase(phrase, determiner);
        }
        if let Some(day) = self.extraction.graph.day_in_period(id) {
            let determiner = if determiner == "no" { "no" } else { "the" };
            let period = self.tensed("observation period that covers");
            return format!("{determiner} {period} {}", self.anchor(day));
        }
        match self.op(id) {
            Op::Scan(set) => self.records(id, set, noun),
            Op::Calendar(Calendar::Observation) => noun("observation period"),
            Op::Calendar(Calendar::NewYear) => noun("New Year’s Day"),
            Op::Calendar(Calendar::NewQuarter) => noun("start of a quarter"),
            Op::Calendar(Calendar::NewMonth) => noun("start of a month"),
            Op::Calendar(Calendar::Birthday) => noun("birthday"),
            Op::Linked { link, leaf } => {
                let link = words_of(link);
                match (self.op(*leaf), self.extraction.graph[*leaf].kind) {
                    (Op::Constant(_), _) => format!("the {link} {}", self.tensed("is known")),
                    (_, Type::Events) => {
                        format!("{} in the {link}", self.events(*leaf, determiner))
                    }
                    _ => format!("the {link}’s {}", self.part(*leaf).trim_start_matches("the ")),
                }
            }
            Op::This(_) => "that record".to_owned(),
            Op::Dated(date) if determiner == "no" => format!("no {}", self.part(*date)),
            Op::Dated(date) => self.part(*date),
            Op::Union(members) => {
                let members = members.iter().map(|member| self.operand(*member));
                format!("{} {} {}", noun("event"), self.tensed("that is"), join(members, "or"))
            }
            // The event is picked first, and may then fail the test.
            Op::Filter { events, test, .. } if matches!(self.op(*events), Op::Pick { .. }) => {
                format!(
                    "{}, provided that {}",
                    self.events(*events, determiner),
                    self.operand(*test)
                )
            }
            Op::Window { events, relation, negated } => {
                let more = matches!(self.op(*events), Op::Window { .. } | Op::Filter { .. });
                let link = match (more, negated) {
                    (false, false) => " ",
                    (false, true) => " that is not ",
                    (true, false) => ", and ",
                    (true, true) => ", and not ",
                };
                let link = self.tensed(link);
                format!("{}{link}{}", self.events(*events, determiner), self.relation(*relation))
            }
            Op::Filter { events, test, .. } => {
                format!("{} where {}", self.events(*events, determiner), self.operand(*test))
            }
            Op::Move { events, to: Destination::LastDay } => {
                format!("{} of {}", noun("end"), self.operand(*events))
            }
            Op::Move { events, to: Destination::By(step) } => {
                format!("{} {} {}", noun("day"), distance(*step), self.operand(*events))
            }
            Op::Move { events, to: Destination::ByNumber(unit, number) } => {
                format!("{} {}", noun("day"), self.shift(*events, *unit, *number))
            }
            Op::Redate { events, days } => {
                let start = match self.extraction.graph.keeps_starts(*days) {
                    true => String::new(),
                    false => format!("start on {}, and to ", self.operand(days.start)),
                };
                let events = self.events(*events, determiner);
                format!("{events} (taken to {start}end on {})", self.part(days.end))
            }
            Op::Episodes { events, rule } => {
                let members = self.events(*events, "every");
                format!("{} ({members}, {})", noun("episode"), self.episode_rules(rule))
            }
            Op::Pick { events, which } => {
                let picked = match which {
                    EventPosition::Last => self.events(*events, "the last"),
                    EventPosition::Each => self.events(*events, "each"),
                    EventPosition::Nth(1) => self.events(*events, "the first"),
                    EventPosition::Nth(n) => {
                        format!("day number {n} with {}", self.events(*events, "a"))
                    }
                };
                if determiner == "no" { format!("no such day as {picked}") } else { picked }
            }
            _ => self.spell(id),
        }
    }

    fn phrase(&self, phrase: &EventPhrase, determiner: &str) -> String {
        match phrase {
            EventPhrase::Entries(label) => {
                format!("{} of the cohort “{label}”", with_determiner(determiner, "entry"))
            }
            EventPhrase::LeastOfDay { events, column } => {
                let events = self.events(*events, determiner);
                format!("{events} (of several on a day, that with the least {column})")
            }
            EventPhrase::IndexRow => self.tensed("the record that gives the index"),
        }
    }

    /// A window after a picked event narrows the left side, not the pick.
    pub(super) fn anchor(&self, id: NodeId) -> String {
        match self.op(id) {
            _ if self.extraction.phrases.contains_key(&id) => self.part(id),
            _ if self.extraction.graph.day_in_period(id).is_some() => self.part(id),
            Op::Pick { events, .. } if !self.op(*events).inputs().is_empty() => {
                format!("({})", self.part(id))
            }
            _ => self.operand(id),
        }
    }

    fn relation(&self, relation: Relation) -> String {
        match relation {
            Relation::Near { anchor: id, from, to } => {
                format!("{} {}", offsets(from, to), self.anchor(id))
            }
            Relation::Between(from, to) => {
                format!("from {} to {}", self.anchor(from), self.anchor(to))
            }
            Relation::Timed { anchor: id, from, to } => {
                format!("{} {}", offsets_in_hours(from, to), self.anchor(id))
            }
            Relation::Overlapping(from, to) => {
                let covers = self.tensed("that covers some day");
                format!("{covers} from {} to {}", self.anchor(from), self.anchor(to))
            }
            Relation::During(id) => format!("during {}", self.anchor(id)),
            Relation::Covering(id) => format!("{} {}", self.tensed("that covers"), self.anchor(id)),
        }
    }

    pub(super) fn field(&self, event: NodeId, field: &EventField) -> String {
        let name = match field {
            EventField::Start if self.extraction.graph.day_in_period(event).is_some() => "start",
            EventField::Start
                if matches!(self.op(event), Op::This(_)) || self.is_of_observation(event) =>
            {
                "start"
            }
            EventField::Start => return self.part(event),
            EventField::Mark(mark) => {
                return format!(
                    "{} {} {}",
                    self.part(event),
                    self.tensed("is marked as"),
                    mark.name()
                );
            }
            _ => field.name(),
        };
        match self.op(event) {
            Op::This(_) => format!("its {name}"),
            _ => format!("the {name} of {}", self.part(event)),
        }
    }

    /// `noun` gives a noun with its determiner.
    fn records(&self, scan: NodeId, set: &CodeSet, noun: impl Fn(&str) -> String) -> String {
        let written = set.to_string();
        let name = self.extraction.scan_names.get(&scan).unwrap_or(&written);
        let is_written_in_place = *name == written || name.contains('[') && !name.starts_with('“');
        match set {
            _ if !self.is_prose || !is_written_in_place || written.len() > LONGEST_LIST => {
                format!("{} of {name}", noun("record"))
            }
            CodeSet::System(system) => noun(&format!("{} record", system_words(system))),
            _ => format!("{} of {}", noun("record"), code_words(set)),
        }
    }

    pub(super) fn is_of_observation(&self, id: NodeId) -> bool {
        match *self.op(id) {
            Op::Pick { events, .. } | Op::Field { event: events, field: EventField::Start } => {
                self.is_of_observation(events)
            }
            Op::Calendar(Calendar::Observation) => !self.extraction.phrases.contains_key(&id),
            _ => false,
        }
    }

    fn episode_rules(&self, rule: &EpisodeRule) -> String {
        let mut rules =
            Vec::from_iter(rule.lasting.map(|least| format!("each lasting at least {least}")));
        rules.extend(rule.stockpile.then(|| "with overlapping supply carried forward".into()));
        if rule.grace != Step::ZERO {
            rules.push(format!("each extended by a grace period of {}", rule.grace));
        }
        rules.push(match rule.gap {
            Step::ZERO => self.tensed("merged where they overlap"),
            Step::Days(1) => self.tensed("merged where they overlap or touch"),
            gap => format!("merged across gaps of up to {gap}"),
        });
        rules.join(", ")
    }
}

fn with_determiner(determiner: &str, noun: &str) -> String {
    let is_an = determiner == "a" && noun.starts_with(['a', 'e', 'i', 'o', 'A', 'I', 'O']);
    format!("{} {noun}", if is_an { "an" } else { determiner })
}

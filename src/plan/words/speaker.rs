//! Where the words for any node start, and what decides their length and their tense.

use std::cell::Cell;

use crate::base::day::Day;
use crate::base::decimal::show;
use crate::base::text::words_of;
use crate::plan::*;

/// A definition is spelt out in place up to this length, and named past it.
const LONGEST_INLINE: usize = 140;
/// Shared nodes can make the full wording exponentially long.
const MOST_NODES: usize = 2000;
const PAST_TENSES: [(&str, &str); 13] = [
    ("is", "was"),
    ("are", "were"),
    ("can", "could"),
    ("does", "did"),
    ("comes", "came"),
    ("covers", "covered"),
    ("contains", "contained"),
    ("finds", "found"),
    ("gives", "gave"),
    ("includes", "included"),
    ("meets", "met"),
    ("overlap", "overlapped"),
    ("touch", "touched"),
];
const MONTHS: &str =
    "January February March April May June July August September October November December";

pub struct Words<'a> {
    pub(super) extraction: &'a Extraction,
    /// Whether they are for a paper: in the past tense, with dates and codes spelt out.
    pub(super) is_prose: bool,
    /// What `index` is called.
    pub(super) index_date: String,
    nodes_left: Cell<usize>,
}

impl<'a> Words<'a> {
    pub fn new(extraction: &'a Extraction) -> Self {
        let index_date = "the index date".to_owned();
        Self { extraction, is_prose: false, index_date, nodes_left: Cell::new(0) }
    }

    pub fn for_methods(extraction: &'a Extraction) -> Self {
        Self { is_prose: true, ..Words::new(extraction) }
    }

    pub(super) fn with_index_date(&self, index_date: String) -> Self {
        Self { index_date, is_prose: self.is_prose, ..Words::new(self.extraction) }
    }

    /// A clause for a condition, and a noun phrase for anything else.
    pub fn of(&self, id: NodeId) -> String {
        self.nodes_left.set(MOST_NODES);
        self.spell(id)
    }

    /// As `of`, but a long definition goes by its name.
    pub fn briefly(&self, id: NodeId) -> String {
        self.nodes_left.set(MOST_NODES);
        self.part(id)
    }

    /// Events with `determiner` in place of "a": "each record of stroke".
    pub fn of_events(&self, id: NodeId, determiner: &str) -> String {
        self.nodes_left.set(MOST_NODES);
        self.events(id, determiner)
    }

    /// Built-in words, which are written in the present tense.
    pub(super) fn tensed(&self, words: &'static str) -> String {
        let each = words.split(' ').map(|word| {
            let past = PAST_TENSES.iter().find(|(present, _)| self.is_prose && *present == word);
            past.map_or(word, |(_, past)| past)
        });
        Vec::from_iter(each).join(" ")
    }

    pub(super) fn date(&self, date: Day) -> String {
        let (year, month, day) = date.parts();
        match MONTHS.split(' ').nth(month as usize - 1).filter(|_| self.is_prose) {
            Some(month) => format!("{day} {month} {year}"),
            None => date.to_string(),
        }
    }

    pub(super) fn as_written(&self, id: NodeId) -> NodeId {
        self.extraction.as_written.get(&id).copied().unwrap_or(id)
    }

    pub(super) fn op(&self, id: NodeId) -> &'a Op {
        &self.extraction.graph[self.as_written(id)].op
    }

    /// Its words, or else the label of a definition whose words are too long.
    pub(super) fn words_or_label(&self, id: NodeId) -> Result<String, String> {
        let words = self.spell(id);
        let named =
            self.extraction.definitions.iter().find(|(_, node)| *node == self.as_written(id));
        match named {
            Some((naming, _)) if words.len() > LONGEST_INLINE => Err(format!("“{}”", naming.label)),
            _ => Ok(words),
        }
    }

    pub(super) fn part(&self, id: NodeId) -> String {
        self.words_or_label(id).unwrap_or_else(|label| label)
    }

    /// As `part`, in parentheses if words that follow could be read as belonging to it.
    pub(super) fn operand(&self, id: NodeId) -> String {
        let compound = match self.op(self.reduced(id)) {
            _ if self.extraction.scores.contains_key(&self.as_written(id)) => false,
            _ if self.extraction.phrases.contains_key(&id) => false,
            Op::Call { function, .. } => {
                use Function::*;
                matches!(function, Indicator | And | Or | If | Arithmetic(_))
            }
            op => matches!(op, Op::Window { .. } | Op::Filter { .. } | Op::Union(_)),
        };
        match self.words_or_label(id) {
            Ok(words) if compound => format!("({words})"),
            Ok(words) | Err(words) => words,
        }
    }

    pub(super) fn is_exhausted(&self) -> bool {
        let left = self.nodes_left.get();
        self.nodes_left.set(left.saturating_sub(1));
        left == 0
    }

    pub(super) fn spell(&self, id: NodeId) -> String {
        if self.is_exhausted() {
            return "…".to_owned();
        }
        if let Some(ScoreWords { noun, events }) = self.extraction.scores.get(&self.as_written(id))
        {
            return format!("the {noun} of ({})", self.events(*events, "every"));
        }
        let reduced = self.reduced(id);
        if reduced != id {
            return self.spell(reduced);
        }
        match self.op(id) {
            Op::Constant(Constant::Number(number)) => show(number.0),
            Op::Constant(Constant::Date(day)) => self.date(*day),
            Op::Constant(Constant::Text(text)) => format!("“{text}”"),
            Op::Constant(Constant::Truth(truth)) => truth.to_string(),
            Op::Constant(Constant::Unknown) => "unknown".to_owned(),
            Op::Person(PersonField::Birth) => "birth".to_owned(),
            Op::Person(PersonField::Death) => "death".to_owned(),
            Op::Person(PersonField::Random) => "the person’s random number".to_owned(),
            Op::Person(PersonField::Id) => "the person".to_owned(),
            Op::Person(PersonField::Column(name)) => words_of(name),
            Op::Entry(EntryField::Index) => self.index_date.clone(),
            Op::Entry(EntryField::Exit) => "the end of follow-up".to_owned(),
            Op::Entry(EntryField::Cohort) => "the cohort".to_owned(),
            Op::Entry(EntryField::Case) => self.tensed("the entry is the case of its risk set"),
            Op::Entry(EntryField::Now) => "the current day of follow-up".to_owned(),
            Op::Field { event, field } => self.field(*event, field),
            Op::Aggregate { events, function } => self.aggregate(*events, function),
            Op::Summarise { events, value, statistic, .. } => {
                self.statistic(*events, *value, *statistic)
            }
            Op::Call { .. } if let Some(truth) = self.settled(id) => {
                format!("{truth} for everyone")
            }
            Op::Call { function, arguments } => self.call(function, arguments),
            _ => self.events(id, "a"),
        }
    }
}

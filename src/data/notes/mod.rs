//! Finds a study's phrases in the text of notes. Nothing of that text is kept.

mod triggers;
mod words;

use std::collections::BTreeSet;

use super::cell::{Fault, Read};
use super::mapping::{Slot, Source};
use super::request::Request;
use super::table::{BatchRow, collect};
use crate::base::code::{CodePattern, CodeSet};
use crate::base::diagnostic::Checked;
use crate::base::mention::SYSTEMS;
use triggers::{TriggerRule, Triggers};
use words::{PhraseTrie, Token, read_tokens};

/// What all threads share.
pub(super) struct PhraseDictionary {
    /// In normal form, sorted.
    pub phrases: Vec<String>,
    /// Several phrases can be the same words.
    trie: PhraseTrie<Vec<usize>>,
    triggers: Triggers,
}

#[derive(Clone, Copy)]
pub(super) struct Mention {
    /// A position among the dictionary's phrases.
    pub phrase: usize,
    pub marks: u8,
    start: usize,
    end: usize,
}

/// One thread's view of one note at a time.
#[derive(Default)]
pub(super) struct Scanner {
    tokens: Vec<Token>,
    /// Of every phrase, whether or not they overlap, in the order that they start.
    pub mentions: Vec<Mention>,
    longest: usize,
}

fn read_rule(row: BatchRow, [mark, role, phrases]: [Slot; 3]) -> Read<Option<TriggerRule>> {
    // A lone point is a trigger here, and not a missing value.
    let phrases = row.notation(phrases).line_keeping(row.cell(phrases), |text| text == ".")?;
    let mark = row.line(mark)?.unwrap_or_default().to_lowercase();
    let role = row.line(role)?.unwrap_or_default().to_lowercase();
    let rule = TriggerRule::new(&mark, &role, &phrases.unwrap_or_default());
    let help = "docs/notes.md lists the marks and the roles";
    rule.map(Some).ok_or(Fault::bad(None, "this row has an unknown mark or role", help))
}

impl PhraseDictionary {
    /// `triggers` is a site's own file, with its columns of marks, roles and phrases.
    pub fn new(triggers: Option<&(Source, [Slot; 3])>, request: Request) -> Checked<Self> {
        let rules = match triggers {
            Some((source, slots)) => {
                collect(source, request.location, |row| read_rule(row, *slots))?
            }
            None => TriggerRule::english(),
        };
        let lists = request.codes.iter().flat_map(|set| CodeSet::all_lists(set));
        let lists = lists.filter(|list| SYSTEMS.contains(&list.system.as_str()));
        let patterns = lists.flat_map(|list| list.patterns());
        let phrases =
            patterns.map(|(CodePattern::Code(phrase) | CodePattern::Range(phrase, _))| phrase);
        Ok(PhraseDictionary::of(BTreeSet::from_iter(phrases), &rules))
    }

    fn of(phrases: BTreeSet<String>, rules: &[TriggerRule]) -> PhraseDictionary {
        let mut trie = PhraseTrie::<Vec<usize>>::new();
        phrases.iter().enumerate().for_each(|(at, phrase)| trie.entry(phrase).push(at));
        let triggers = Triggers::new(rules);
        PhraseDictionary { phrases: phrases.into_iter().collect(), triggers, trie }
    }
}

impl Scanner {
    pub fn scan(&mut self, dictionary: &PhraseDictionary, text: &str) {
        read_tokens(text, &mut self.tokens);
        self.mentions.clear();
        let starts = 0..self.tokens.len();
        for start in starts.filter(|start| dictionary.trie.may_start_with(self.tokens[*start])) {
            let found = dictionary.trie.starts(&self.tokens[start..]);
            for (length, phrases) in found.filter(|(_, phrases)| !phrases.is_empty()) {
                let end = start + length;
                let marks = dictionary.triggers.marks(&self.tokens, start, end);
                let mentions = phrases.iter().map(|&phrase| Mention { phrase, marks, start, end });
                self.mentions.extend(mentions);
                self.longest = self.longest.max(length);
            }
        }
    }

    /// The phrases that overlap a mention and beat it: the longer, and of equals the earlier.
    pub fn longer(&self, at: usize) -> impl Iterator<Item = usize> {
        let Mention { start, end, .. } = self.mentions[at];
        let first = self.mentions.partition_point(|other| other.start + self.longest <= start);
        let near =
            (first..).zip(&self.mentions[first..]).take_while(move |(_, other)| other.start < end);
        near.filter(move |(other_at, other)| {
            other.end > start && (other.end - other.start, at) > (end - start, *other_at)
        })
        .map(|(_, other)| other.phrase)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::mention::Mark;

    /// The marks of each mention of “chest pain”, by their first letters but `P` for the past.
    fn marks(text: &str) -> Vec<String> {
        let dictionary =
            PhraseDictionary::of(["CHEST PAIN".to_owned()].into(), &TriggerRule::english());
        let mut scanner = Scanner::default();
        scanner.scan(&dictionary, text);
        let letters = scanner.mentions.iter().map(|mention| {
            let all = Mark::ALL.iter().zip("NUHFP".chars());
            let present = all.filter(|(mark, _)| mention.marks & mark.bit() != 0);
            present.map(|(_, letter)| letter).collect()
        });
        letters.collect()
    }

    #[test]
    fn each_kind_of_context_is_marked_and_ends_where_a_reader_would_end_it() {
        for (text, expected) in [
            ("Chest\r\n   PAIN since noon", ""),
            ("She denies fever, cough or chest-pain.", "N"),
            ("No fever. Chest pain at rest.", ""),
            ("No fever of 38.5 or chest pain", "N"),
            ("no fever but chest pain", ""),
            ("No fever\nChest pain at rest", ""),
            ("No fever or\nChest pain", "N"),
            ("no fever\n\nchest pain", ""),
            ("Denies: fever, chest pain", "N"),
            ("Skin: no rash Heart: chest pain", ""),
            ("Smoking: no, chest pain: yes", ""),
            ("Chest pain: none.", "N"),
            ("Chest pain: no radiation.", ""),
            ("Chest pain, cough and fever have resolved", "N"),
            ("Chest pain, infarction was ruled out", ""),
            ("He doesn’t have chest pain", "N"),
            ("chest pain-free", "N"),
            ("No change in the chest pain", ""),
            ("Admitted to r/o chest pain", "U"),
            ("Chest pain cannot be ruled out", "U"),
            ("Return if chest pain recurs", "H"),
            ("Family history: chest pain", "F"),
            ("Chest pain in her father", "F"),
            ("His wife reports that he has chest pain", ""),
            ("A 60-year-old with a history of chest pain", "P"),
            ("History of gout, now with chest pain", ""),
            ("History of gout and now chest pain", ""),
            ("Review of systems is negative for chest pain", "N"),
            ("Patient with chest pain is negative for influenza", ""),
            ("She was not noted to have chest pain", "N"),
            ("He was not ruled out for chest pain", "U"),
            ("This is likely chest pain", "U"),
            ("Chest pain is likely due to reflux", ""),
            ("Denies:\n- fever\n- cough\n- chest pain", "N"),
            ("Denies:\n• fever\nReports:\n• cough\n• chest pain", ""),
            ("Denies:\n- fever\n\n- chest pain", ""),
            ("Today:\n- no fever\n- chest pain", ""),
            ("ROS: (-) chest pain, (+) nausea", "N"),
            ("ROS: (-) nausea, (+) chest pain", ""),
            ("Nausea (-), chest pain (+)", ""),
            ("No known drug allergies, history of chest pain in 2015", "P"),
            ("Not on nitrates despite chest pain", ""),
            ("He did not take his pills and developed chest pain", ""),
            ("He has not developed chest pain", "N"),
            ("Nitroglycerin did not relieve the chest pain", ""),
            ("Diabetes without complications, chest pain, and gout", ""),
            ("Lives with his wife, has chest pain", ""),
        ] {
            assert_eq!(marks(text), [expected], "{text}");
        }
    }

    #[test]
    fn only_whole_words_of_one_sentence_match() {
        for text in [
            "chest painful",
            "breastchest pain",
            "chest. Pain",
            "chest painé",
            "chestpain",
            "",
            "é-",
            "1.",
        ] {
            assert!(marks(text).is_empty(), "{text}");
        }
    }
}

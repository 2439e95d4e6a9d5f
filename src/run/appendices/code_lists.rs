//! What each code list matched.

use std::collections::BTreeSet;

use super::common_codes::{CommonCodes, write_code};
use super::scores::conditions_table;
use super::spellings::NearMisses;
use crate::base::code::{CodePattern, CodeSet, SystemPatterns, is_of_drug_names};

use crate::base::text::{join, thousands};
use crate::data::overview::groups::{CountedGroup, CountedGroups};
use crate::data::{Code, Inventory, SeenCode};
use crate::frame::Matches;
use crate::phrase;
use crate::plan::{CodeList, Extraction, Subjects};
use crate::results::{CountId, Draft, Format, Grid, Keep, Phrase, Policy};

const NAMED_IN_REPORT: usize = 6;
const KEPT_IN_RESULTS: usize = 1000;
const LONGEST_DEFINITION: usize = 300;
const SPELLINGS_IN_REPORT: usize = 40;
const TABLES: [(&str, &[&str]); 3] = [
    ("lists", &["codes", "people", "records"]),
    ("matched", &["label", "people"]),
    ("near_misses", &["rows"]),
];

fn common_codes(
    list: usize,
    matches: &Matches,
    inventory: &Inventory,
    policy: Policy,
) -> CommonCodes {
    let codes = matches
        .codes
        .iter()
        .map(|(system, code, count)| (Code { code: code.clone(), system: system.clone() }, *count));
    CommonCodes::new(codes, KEPT_IN_RESULTS, policy, |code, count| {
        let position = inventory.codes.partition_point(|other| other < code);
        let has_hidden_mentions = inventory.code_counts[position] != count;
        CountedGroup::Code(code.clone(), has_hidden_mentions.then_some(list))
    })
}

pub(super) fn add_groups(
    groups: &mut CountedGroups,
    lists: &[CodeList],
    matches: &[Matches],
    inventory: &Inventory,
    policy: Policy,
) {
    for (list, matches) in matches.iter().enumerate() {
        groups.add(CountedGroup::List(list), matches.total);
        if !lists[list].is_built_in() {
            common_codes(list, matches, inventory, policy).add_groups(groups);
        }
    }
}

pub(super) fn summarise(
    extraction: &Extraction,
    (matches, misses): (&[Matches], &[NearMisses]),
    inventory: &Inventory,
    groups: &CountedGroups,
    policy: Policy,
) -> Draft {
    let mut draft = Draft::new(&[], &TABLES).named("code_lists", "Code lists", None);
    let census = draft.count(&groups[CountedGroup::Everyone].people);
    let subjects = extraction.subjects;
    let caption = phrase![
        "What each code list matched, among all ",
        census,
        subjects.reword(" people in the data.")
    ];
    let headings = ["List", "Codes", "Commonest matches (people)", "People", "Records"];
    let mut grid = Grid::new(caption, headings.map(|heading| subjects.reword(heading)));
    let mut spellings = Vec::new();
    grid.text_columns = 3;
    let in_files = InFiles::new(inventory);
    let mut having = Vec::new();
    for (position, (list, matches)) in extraction.code_lists.iter().zip(matches).enumerate() {
        let [people, records] = record_list(&mut draft, list, position, groups, census);
        having.push(people);
        if list.is_built_in() {
            continue;
        }
        let written = list.set.to_string();
        let common = common_codes(position, matches, inventory, policy);
        let counts = common.count(&mut draft, people, groups);
        spellings.extend(spellings_table(list, &common, &counts, subjects));

        let found = write_matches(&mut draft, list, &common, counts, inventory);
        let rest = match (common.listed.len(), matches.codes.len()) {
            (_, 0) => "Nothing",
            (0, _) => "Only rare codes",
            (common, all) if common < all || common > NAMED_IN_REPORT => "; and others",
            _ => "",
        };
        let spans_systems = list.set.systems().len() > 1;
        let unmatched =
            in_files.unmatched(list).map(|(listed, code)| key(spans_systems, &listed.system, code));
        let unmatched = Vec::from_iter(unmatched);
        // The codes that none of a few people have would tell which they do have.
        let is_of_many = matches.total.people > 0 && policy.may_name(matches.total.people);
        let unmatched = if unmatched.is_empty() || !is_of_many {
            String::new()
        } else {
            format!("; no record of {}", some_of(&unmatched))
        };
        let definition = match written.char_indices().nth(LONGEST_DEFINITION) {
            Some((end, _)) => format!("{}… (in full in results.json)", &written[..end]),
            None => written,
        };
        let label = match *list.set {
            _ if list.is_declared => &list.naming.label,
            CodeSet::System(_) => "Whole system",
            _ => "Unnamed",
        };
        grid.row(
            label,
            [definition.into(), phrase![found, rest, unmatched], people.into(), records.into()],
        );
        let description = list.naming.description.iter();
        grid.notes.extend(description.map(|text| phrase![format!("{label}: {text}")]));
    }
    if !grid.rows.is_empty() {
        draft.show(grid);
    }
    spellings.into_iter().for_each(|grid| draft.show(grid));
    misses.iter().for_each(|misses| show_near_misses(&mut draft, misses, policy));
    draft.omit_if_empty("near_misses");
    for (score, positions) in extraction.scored_lists() {
        let lists = positions.into_iter().map(|at| (&extraction.code_lists[at], having[at]));
        draft.show(conditions_table(score, &Vec::from_iter(lists), census));
    }
    draft
}

/// For a list of names of drugs that has matched more than the first table can name.
fn spellings_table(
    list: &CodeList,
    common: &CommonCodes,
    counts: &[CountId],
    subjects: Subjects,
) -> Option<Grid> {
    let lists = list.set.lists();
    let is_of_names =
        !lists.is_empty() && lists.iter().all(|listed| is_of_drug_names(&listed.system));
    if !is_of_names || counts.len() <= NAMED_IN_REPORT {
        return None;
    }
    let caption = format!("The spellings that “{}” matched.", list.naming.label);
    let mut grid = Grid::new(caption, ["Spelling".to_owned(), subjects.reword("People")]);
    let spans_systems = list.set.systems().len() > 1;
    for ((code, ..), count) in common.listed.iter().zip(counts).take(SPELLINGS_IN_REPORT) {
        grid.row(key(spans_systems, &code.system, &code.code), [(*count).into()]);
    }
    if counts.len() > SPELLINGS_IN_REPORT {
        grid.note("The table “matched” of results.json has more.");
    }
    Some(grid)
}

/// The rows of other codes are not kept, so masking could not compare their counts with others.
fn show_near_misses(
    draft: &mut Draft,
    NearMisses { list, names, .. }: &NearMisses,
    policy: Policy,
) {
    let has_counts = !policy.is_masking() && names[0].rows > 0;
    let caption = format!("Names near those of “{}” that it did not match.", list.naming.label);
    let mut grid =
        Grid::new(caption, ["Name"].into_iter().chain(has_counts.then_some("Rows in the files")));
    for SeenCode { code, rows, .. } in names {
        let name = key(list.set.systems().len() > 1, &code.system, &code.code);
        let rows = has_counts.then(|| draft.plain_number(*rows as f64, Format::Whole));
        draft.row(
            "near_misses",
            format!("{} / {name}", list.naming.name),
            rows.map(|rows| ("rows", rows)),
        );
        grid.row(name, rows.map(Phrase::from));
    }
    grid.note("Each holds one of the list’s names, starts one, or differs from one by a letter or two. Some may be other drugs.");
    draft.show(grid);
}

/// Adds the list's row to the table `lists`, and gives its people and its records.
fn record_list(
    draft: &mut Draft,
    list: &CodeList,
    position: usize,
    groups: &CountedGroups,
    census: CountId,
) -> [CountId; 2] {
    let matched = &groups[CountedGroup::List(position)];
    let people = draft.part_of(census, &matched.people);
    draft.keep(people, Keep::Margin);
    let records = draft.count(&matched.rows);
    draft.of_records(records);
    let codes = draft.label(list.set.to_string());
    let cells = [("codes", codes), ("people", people.into()), ("records", records.into())];
    draft.row("lists", &list.naming.name, cells);
    [people, records]
}

/// Writes a row for each of the commonest codes, and names the first few.
fn write_matches(
    draft: &mut Draft,
    list: &CodeList,
    common: &CommonCodes,
    counts: Vec<CountId>,
    inventory: &Inventory,
) -> Phrase {
    let spans_systems = list.set.systems().len() > 1;
    let mut found = Phrase::default();
    for (place, ((code, ..), having)) in common.listed.iter().zip(counts).enumerate() {
        let key = key(spans_systems, &code.system, &code.code);
        let row = ("matched", format!("{} / {key}", list.naming.name));
        let words = write_code(draft, row, key, inventory.labels.get(code), having);
        if place < NAMED_IN_REPORT {
            found = phrase![found, if place > 0 { "; " } else { "" }, words];
        }
    }
    found
}

/// A code with its system, where the list has several.
fn key(spans_systems: bool, system: &str, code: impl std::fmt::Display) -> String {
    if spans_systems { format!("{system}:{code}") } else { code.to_string() }
}

pub fn some_of(all: &[String]) -> String {
    let more = all
        .len()
        .checked_sub(NAMED_IN_REPORT)
        .filter(|more| *more > 0)
        .map(|more| format!("{} more", thousands(more as u64)));
    join(all.iter().take(NAMED_IN_REPORT).chain(&more), "and")
}

/// The codes in the files, with all that lies above them.
pub struct InFiles<'a> {
    seen: &'a [SeenCode],
    /// Each with its system.
    ancestors: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> InFiles<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let seen = &inventory.vocabulary.codes;
        let ancestors = seen.iter().flat_map(|SeenCode { code, .. }| {
            inventory.terminology.ancestors(code).into_iter().map(|above| (&*code.system, above))
        });
        InFiles { seen, ancestors: ancestors.collect() }
    }

    /// The patterns of a list that no code fits.
    pub fn unmatched(
        &self,
        list: &'a CodeList,
    ) -> impl Iterator<Item = (&'a SystemPatterns, CodePattern)> {
        let lists = list.set.lists().into_iter();
        let patterns =
            lists.flat_map(|listed| listed.patterns().map(move |pattern| (listed, pattern)));
        let lists = list.set.lists().into_iter();
        let texts = lists.flat_map(|listed| listed.searched.iter().map(move |text| (listed, text)));
        let texts = texts.filter(|(listed, text)| !self.has_text(&listed.system, text));
        let texts = texts.map(|(listed, text)| (listed, CodePattern::Code(text.clone())));
        patterns.filter(|(listed, pattern)| !self.has(listed, pattern)).chain(texts)
    }

    fn has_text(&self, system: &str, text: &str) -> bool {
        self.seen.iter().any(|seen| seen.code.system == system && seen.code.code.contains(text))
    }

    fn has(&self, listed: &SystemPatterns, pattern: &CodePattern) -> bool {
        let (CodePattern::Code(first) | CodePattern::Range(first, _)) = pattern;
        let is_ancestor = |code: &str| self.ancestors.contains(&(&*listed.system, code));
        if !listed.is_exact && is_ancestor(first)
            || listed.mapped_ancestor(first).is_some_and(|code| is_ancestor(&code))
        {
            return true;
        }
        let start = listed.common_start(pattern);
        let alone = listed.with_only(pattern.clone());
        let from = self.seen.partition_point(|seen| seen.code.code.as_str() < start);
        self.seen[from..]
            .iter()
            .take_while(|seen| seen.code.code.starts_with(start))
            .any(|seen| seen.code.system == listed.system && alone.covers(&seen.code.code))
    }
}

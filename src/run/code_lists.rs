//! What each code list matched, and warnings about lists and codes that look wrong.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::common_codes::CommonCodes;
use crate::base::code::{CodeSet, Listed, Pattern, as_written, malformation};
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{join, thousands};
use crate::data::overview::groups::{Group, Groups};
use crate::data::{Code, Inventory, SeenCode};
use crate::frame::Matches;
use crate::phrase;
use crate::plan::{CodeList, Extraction};
use crate::results::{Basis, Draft, Grid, Keep, Phrase, Policy};

const NAMED_IN_REPORT: usize = 6;
const KEPT_IN_RESULTS: usize = 1000;
const LONGEST_DEFINITION: usize = 300;
const TABLES: [(&str, &[&str]); 2] =
    [("lists", &["codes", "people", "records"]), ("matched", &["label", "people"])];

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
    let group_of = |code: &Code, count: Count| {
        let position = inventory.codes.partition_point(|other| other < code);
        let has_hidden_mentions = inventory.code_counts[position] != count;
        Group::Code(code.clone(), has_hidden_mentions.then_some(list))
    };
    CommonCodes::new(codes, KEPT_IN_RESULTS, group_of, policy)
}

pub(super) fn add_groups(
    groups: &mut Groups,
    matches: &[Matches],
    inventory: &Inventory,
    policy: Policy,
) {
    for (list, matches) in matches.iter().enumerate() {
        groups.add(Group::List(list), matches.total);
        common_codes(list, matches, inventory, policy).add_groups(groups);
    }
}

pub(super) fn summarise(
    extraction: &Extraction,
    matches: &[Matches],
    inventory: &Inventory,
    groups: &Groups,
    policy: Policy,
) -> Draft {
    let mut draft = Draft::new(&[], &TABLES).named("code_lists", "Code lists", None);
    let census = draft.count(&groups[Group::Everyone].people);
    let caption =
        phrase!["What each code list matched, among all ", census, " people in the data."];
    let mut grid =
        Grid::new(caption, ["List", "Codes", "Commonest matches (people)", "People", "Records"]);
    grid.text_columns = 3;
    let in_files = InFiles::new(inventory);
    for (position, (list, matches)) in extraction.code_lists.iter().zip(matches).enumerate() {
        let (name, written) = (&list.naming.name, list.set.to_string());
        let matched = &groups[Group::List(position)];
        let people = draft.part_of(census, &matched.people);
        draft.keep(people, Keep::Margin);
        let records = draft.count(&matched.rows);
        draft.of_records(records);
        let codes = draft.text(&written, &Basis::default());
        draft.row(
            "lists",
            name,
            [("codes", codes), ("people", people.into()), ("records", records.into())],
        );

        let common = common_codes(position, matches, inventory, policy);
        let counts = common.count(&mut draft, people, groups);
        let spans_systems = list.set.systems().len() > 1;
        let mut found = Phrase::default();
        for (place, ((code, ..), having)) in common.listed.iter().zip(counts).enumerate() {
            let label = inventory.labels.get(code);
            let Code { code, system } = code;
            let key = if spans_systems { format!("{system}:{code}") } else { code.clone() };
            let title = label.map_or(key.clone(), |label| format!("{key} {label}"));
            let label = label.map(|label| ("label", draft.text(label, &Basis::default())));
            draft.row(
                "matched",
                format!("{name} / {key}"),
                [("people", having.into())].into_iter().chain(label),
            );
            if place < NAMED_IN_REPORT {
                found = phrase![found, if place > 0 { "; " } else { "" }, title, " (", having, ")"];
            }
        }
        let rest = match (common.listed.len(), matches.codes.len()) {
            (_, 0) => "Nothing",
            (0, _) => "Only rare codes",
            (common, all) if common < all || common > NAMED_IN_REPORT => "; and others",
            _ => "",
        };
        let unmatched: Vec<String> = in_files
            .unmatched(list)
            .map(|(listed, pattern)| spell(listed, &pattern, spans_systems))
            .collect();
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
        grid.notes.extend(
            list.naming
                .description
                .as_ref()
                .map(|description| phrase![format!("{label}: {description}")]),
        );
    }
    if !grid.rows.is_empty() {
        draft.show(grid);
    }
    draft
}

fn spell(listed: &Listed, pattern: &Pattern, with_system: bool) -> String {
    if with_system { format!("{}:{pattern}", listed.system) } else { pattern.to_string() }
}

fn some_of(all: &[String]) -> String {
    let more = all
        .len()
        .checked_sub(NAMED_IN_REPORT)
        .filter(|more| *more > 0)
        .map(|more| format!("{} more", thousands(more as u64)));
    join(all.iter().take(NAMED_IN_REPORT).chain(&more), "and")
}

/// The codes in the files, with all that lies above them.
struct InFiles<'a> {
    seen: &'a [SeenCode],
    /// Each with its system.
    ancestors: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> InFiles<'a> {
    fn new(inventory: &'a Inventory) -> Self {
        let seen = &inventory.vocabulary.codes;
        let ancestors = seen.iter().flat_map(|SeenCode { code, .. }| {
            inventory.terminology.ancestors(code).into_iter().map(|above| (&*code.system, above))
        });
        InFiles { seen, ancestors: ancestors.collect() }
    }

    /// The patterns of a list that no code fits.
    fn unmatched(&self, list: &'a CodeList) -> impl Iterator<Item = (&'a Listed, Pattern)> {
        let lists = list.set.lists().into_iter();
        let patterns =
            lists.flat_map(|listed| listed.patterns().map(move |pattern| (listed, pattern)));
        patterns.filter(|(listed, pattern)| !self.has(listed, pattern))
    }

    fn has(&self, listed: &Listed, pattern: &Pattern) -> bool {
        let (Pattern::Code(first) | Pattern::Range(first, _)) = pattern;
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

pub(super) fn findings(
    extraction: &Extraction,
    matches: &[Matches],
    inventory: &Inventory,
    policy: Policy,
) -> Vec<Diagnostic> {
    let is_common = |seen: &&SeenCode| policy.may_name(seen.tally.people());
    let mut findings =
        Vec::from_iter(inventory.terminology.without_ancestors.iter().map(|system| {
            Diagnostic::warning(format!(
            "the data lists no ancestors for `{system}`, so a code covers none of its descendants"
        ))
        .help("put the vocabulary’s `concept_ancestor` table beside the others, or list every code")
        }));
    let in_files = LazyCell::new(|| InFiles::new(inventory));
    for (list, _) in
        extraction.code_lists.iter().zip(matches).filter(|(_, matches)| matches.total.rows == 0)
    {
        let warning = Diagnostic::warning(format!(
            "the code list `{}` matches nothing in the data",
            list.naming.name
        ))
        .at(list.span);
        let written: Vec<_> = in_files.unmatched(list).take(50).collect();
        let distance = |seen: &SeenCode| {
            written
                .iter()
                .filter_map(|(listed, pattern)| distance(listed, pattern, &seen.code))
                .min()
        };
        let mut near: Vec<_> = inventory
            .vocabulary
            .codes
            .iter()
            .filter(is_common)
            .filter_map(|seen| Some((distance(seen)?, &seen.code)))
            .collect();
        near.sort_unstable();
        let near = join(
            near.iter()
                .take(3)
                .map(|(_, code)| format!("`{}[{}]`", code.system, as_written(&code.code))),
            "and",
        );
        findings.push(if near.is_empty() {
            warning
        } else {
            warning.note(format!("the nearest that it has: {near}"))
        });
    }

    let mut malformed: BTreeMap<(&str, &str), Vec<&SeenCode>> = BTreeMap::new();
    for seen in &inventory.vocabulary.codes {
        if let Some(rule) = malformation(&seen.code.system, &seen.code.code, true) {
            malformed.entry((&seen.code.system, rule)).or_default().push(seen);
        }
    }
    for ((system, rule), codes) in malformed {
        let named: Vec<String> = codes
            .iter()
            .copied()
            .filter(is_common)
            .map(|seen| format!("`{}`", seen.code.code))
            .collect();
        let examples =
            if named.is_empty() { String::new() } else { format!(": {}", some_of(&named)) };
        let warning = Diagnostic::warning(format!(
            "the data has codes that are malformed for `{system}`{examples}"
        ))
        .note(rule);
        let has_lost_zeros = codes
            .iter()
            .any(|seen| malformation(system, &format!("{:0>3}", seen.code.code), true).is_none());
        findings.push(match has_lost_zeros {
            true => warning
                .note("leading zeros seem to be lost, so that `38` stands for `038`")
                .help("`pad = 3` in the data file restores them"),
            false => warning,
        });
    }
    findings
}

/// How far a code of the data is from a pattern, if it is near.
fn distance(listed: &Listed, pattern: &Pattern, seen: &Code) -> Option<usize> {
    let (Pattern::Code(written) | Pattern::Range(written, _)) = pattern;
    let bare = |code: &str| {
        code.trim_start_matches('0')
            .trim_end_matches(".0")
            .replace(|c: char| !c.is_alphanumeric(), "")
    };
    if bare(written) == bare(&seen.code) {
        return Some(0);
    } else if listed.system != seen.system {
        return None;
    } else if seen.code.starts_with(written.as_str()) || written.starts_with(&seen.code) {
        return Some(1);
    }
    let length = if listed.hierarchical { written.chars().count() } else { usize::MAX };
    let edits = strsim::osa_distance(written, &seen.code.chars().take(length).collect::<String>());
    (edits <= (written.len() / 4).max(1)).then_some(1 + edits)
}

/// The compiler has warned of these on the terminal already.
pub(super) fn malformed_in_study(extraction: &Extraction) -> impl Iterator<Item = String> {
    let lists = extraction
        .code_lists
        .iter()
        .flat_map(|list| list.set.lists().into_iter().map(move |listed| (list, listed)));
    lists.filter_map(|(list, listed)| {
        let codes = listed.patterns().flat_map(|pattern| match pattern {
            Pattern::Code(code) => vec![code],
            Pattern::Range(first, last) => vec![first, last],
        });
        let (codes, rules): (Vec<String>, Vec<&str>) = codes
            .filter_map(|code| malformation(&listed.system, &code, false).map(|rule| (code, rule)))
            .unzip();
        Some(format!(
            "The code list “{}” has malformed codes: {}. {}.",
            list.naming.name,
            some_of(&codes),
            rules.first()?
        ))
    })
}

//! Warns of code lists and codes that look wrong.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use crate::base::code::{CodePattern, SystemPatterns, as_written, malformation};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::data::{Code, Inventory, SeenCode};
use crate::frame::Matches;
use crate::plan::{CodeList, Extraction};
use crate::results::Policy;
use crate::run::appendices::code_lists::{InFiles, some_of};

pub fn findings(
    extraction: &Extraction,
    matches: &[Matches],
    inventory: &Inventory,
    policy: Policy,
) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for system in &inventory.terminology.without_ancestors {
        let message = format!(
            "the data lists no ancestors for `{system}`, so a code covers none of its descendants"
        );
        let help =
            "put the vocabulary’s `concept_ancestor` table beside the others, or list every code";
        findings.push(Diagnostic::warning(message).help(help));
    }
    let in_files = LazyCell::new(|| InFiles::new(inventory));
    let empty = extraction.code_lists.iter().zip(matches).filter(|(_, all)| all.total.rows == 0);
    // Few data have every condition of a score.
    let empty = empty.filter(|(list, _)| !list.is_built_in());
    findings.extend(empty.map(|(list, _)| without_matches(list, &in_files, inventory, policy)));
    findings.extend(scores_without_matches(extraction, matches));
    findings.extend(malformed_in_data(inventory, policy));
    findings
}

fn scores_without_matches(extraction: &Extraction, matches: &[Matches]) -> Vec<Diagnostic> {
    let mut scores = extraction.scored_lists();
    scores.retain(|(_, lists)| lists.iter().all(|at| matches[*at].total.rows == 0));
    Vec::from_iter(scores.into_iter().map(|(score, lists)| {
        let name = score.name;
        Diagnostic::warning(format!("no code of `{name}` is in the data, so every score is 0"))
            .at(extraction.code_lists[lists[0]].span)
            .help("check that the codes start as `I21` or `410` do, without a prefix such as the Danish `D`")
    }))
}

fn without_matches<'a>(
    list: &'a CodeList,
    in_files: &InFiles<'a>,
    inventory: &Inventory,
    policy: Policy,
) -> Diagnostic {
    let message = format!("the code list `{}` matches nothing in the data", list.naming.name);
    let warning = Diagnostic::warning(message).at(list.span);
    let written: Vec<_> = in_files.unmatched(list).take(50).collect();
    let common =
        inventory.vocabulary.codes.iter().filter(|seen| policy.may_name(seen.tally.people()));
    let mut near = Vec::from_iter(common.filter_map(|SeenCode { code, .. }| {
        let distances =
            written.iter().filter_map(|(listed, pattern)| distance(listed, pattern, code));
        Some((distances.min()?, code))
    }));
    near.sort_unstable();
    let near =
        near.iter().map(|(_, code)| format!("`{}[{}]`", code.system, as_written(&code.code)));
    let near = join(near.take(3), "and");
    if near.is_empty() { warning } else { warning.note(format!("the nearest that it has: {near}")) }
}

fn malformed_in_data(inventory: &Inventory, policy: Policy) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let mut malformed: BTreeMap<(&str, &str), Vec<&SeenCode>> = BTreeMap::new();
    for seen in &inventory.vocabulary.codes {
        if let Some(rule) = malformation(&seen.code.system, &seen.code.code, true) {
            malformed.entry((&seen.code.system, rule)).or_default().push(seen);
        }
    }
    for ((system, rule), codes) in malformed {
        let common = codes.iter().filter(|seen| policy.may_name(seen.tally.people()));
        let named = Vec::from_iter(common.map(|seen| format!("`{}`", seen.code.code)));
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

/// Without what a spreadsheet or another convention may have added or lost.
fn bare(code: &str) -> String {
    code.trim_start_matches('0').trim_end_matches(".0").replace(|c: char| !c.is_alphanumeric(), "")
}

/// How far a code of the data is from a pattern, if it is near.
fn distance(listed: &SystemPatterns, pattern: &CodePattern, seen: &Code) -> Option<usize> {
    let (CodePattern::Code(written) | CodePattern::Range(written, _)) = pattern;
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
pub fn malformed_in_study(extraction: &Extraction) -> impl Iterator<Item = String> {
    let lists = extraction
        .code_lists
        .iter()
        .flat_map(|list| list.set.lists().into_iter().map(move |listed| (list, listed)));
    lists.filter_map(|(list, listed)| {
        let codes = listed.patterns().flat_map(|pattern| match pattern {
            CodePattern::Code(code) => vec![code],
            CodePattern::Range(first, last) => vec![first, last],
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

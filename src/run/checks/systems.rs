//! Systems that have lost their rows, or some of them, to another name.

use std::collections::BTreeSet;

use super::second_look::Doubt;
use super::{Facts, Suspicion, Wording};
use crate::base::diagnostic::Diagnostic;
use crate::data::Outcome;
use crate::data::mapping::{CategoryMap, SystemOrigin};

/// Their codes may look like those of diagnoses, as `icd9proc`'s do.
const PROCEDURE_ENDINGS: [&str; 6] = ["pcs", "proc", "procedure", "procedures", "pr", "p"];

pub(super) fn used_systems(facts: &Facts) -> BTreeSet<String> {
    let sets = facts.plan.needed_codes();
    sets.iter().flat_map(|set| set.systems()).map(str::to_owned).collect()
}

/// The systems that `values` names and the study uses, but that no row has.
pub(super) fn without_rows(facts: &Facts) -> Vec<Diagnostic> {
    let tables = facts.mapping.events.iter().filter(|table| {
        !table.is_on_demand
            && matches!(table.system, SystemOrigin::Named(CategoryMap::Translated(..)))
    });
    let named = BTreeSet::from_iter(tables.flat_map(|table| table.systems()).flatten());
    // A name that `values` lacks stops the run, unless its rows are skipped or given no system.
    let has_lost_rows = facts.inventory.ledger.iter().any(|account| {
        account.holds == "events"
            && account.of(Outcome::WithoutCode).rows + account.of(Outcome::Skipped).rows > 0
    });
    let warning =
        |system: &String| {
            let warning = Diagnostic::warning(format!(
                "the data file names the system `{system}`, but no row has it"
            ));
            match has_lost_rows {
                true => warning
                    .help("some rows have no system or no code; add any new name to `values`"),
                false => warning
                    .help("check that the export is whole, or take the system out of `values`"),
            }
        };
    let found = &facts.inventory.vocabulary.systems;
    let used = used_systems(facts);
    let people = facts.overview.people;
    let absent = named.intersection(&used).filter(|system| !found.contains_key(*system));
    absent.filter(|_| people >= 10 * facts.enough_people()).map(warning).collect()
}

/// Whether two names could be one system's, as `icd10` and `icd10cm`, but not as `icd9` and `icd10`.
fn are_alike(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| name.replace(|c: char| !c.is_alphanumeric(), ""));
    let is_variant = |long: &str, short: &str| {
        long.contains(short)
            && long.strip_prefix(short).is_none_or(|rest| !PROCEDURE_ENDINGS.contains(&rest))
    };
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    is_variant(&one, &other)
        || is_variant(&other, &one)
        || one.len() > 3
            && digits(&one) == digits(&other)
            && strsim::osa_distance(&one, &other) == 1
}

/// Each system that the study uses, with each unknown one that may hold its rows.
pub(super) fn renamed(facts: &Facts) -> Vec<Suspicion> {
    let used = used_systems(facts);
    let found = &facts.inventory.vocabulary.systems;
    let is_unknown = |name: &String| {
        !used.contains(name)
            && !facts.schema.systems.contains_key(name)
            && !facts.schema.described_systems.contains_key(name)
    };
    // Only a name that enough people have may be given.
    let unknown = found
        .iter()
        .filter(|(name, tally)| is_unknown(name) && facts.policy.may_name(tally.people()));
    let mut suspicions = Vec::new();
    for (other, _) in unknown {
        for system in &used {
            let is_named_alike = are_alike(system, other);
            let may_be_any =
                !found.contains_key(system) && !crate::base::code::is_standard_system(other);
            if is_named_alike || may_be_any {
                suspicions.push(Suspicion {
                    subject: format!("`{other}`"),
                    wording: Wording {
                        predicate: format!("seem to be of `{system}`, under another name"),
                        note: "they have codes that the study asks for, and were not used".to_owned(),
                        help: "merge the names with `values` under `system`, or describe the other system under `[systems]`",
                    },
                    doubt: Some(Doubt::Renamed { system: system.clone(), other: other.clone(), is_named_alike }),
                });
            }
        }
    }
    suspicions
}

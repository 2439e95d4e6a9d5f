//! Systems that have lost their rows, or some of them, to another name.

use std::collections::BTreeSet;

use super::evidence::{Anomaly, AnomalyKind, Evidence, Wording};
use crate::base::diagnostic::Diagnostic;
use crate::data::RowOutcome;
use crate::data::mapping::{CategoryMap, SystemOrigin};

/// Their codes may look like those of diagnoses, as `icd9proc`'s do.
const PROCEDURE_ENDINGS: [&str; 6] = ["pcs", "proc", "procedure", "procedures", "pr", "p"];

pub(super) fn used_systems(evidence: &Evidence) -> BTreeSet<String> {
    let sets = evidence.plan.needed_codes();
    sets.iter().flat_map(|set| set.systems()).map(str::to_owned).collect()
}

/// The systems that `values` names and the study uses, but that no row has.
pub(super) fn without_rows(evidence: &Evidence) -> Vec<Diagnostic> {
    let tables = evidence.mapping.events.iter().filter(|table| {
        !table.is_on_demand
            && matches!(table.system, SystemOrigin::Named(CategoryMap::Translated(..)))
    });
    let named = BTreeSet::from_iter(tables.flat_map(|table| table.systems()).flatten());
    // A name that `values` lacks stops the run, unless its rows are skipped or given no system.
    let has_lost_rows = evidence.inventory.ledger.iter().any(|account| {
        account.holds == "events"
            && account.of(RowOutcome::WithoutCode).rows + account.of(RowOutcome::Skipped).rows > 0
    });
    let help = match has_lost_rows {
        true => "some rows have no system or no code; add any new name to `values`",
        false => "check that the export is whole, or take the system out of `values`",
    };
    let found = &evidence.inventory.vocabulary.systems;
    let used = used_systems(evidence);
    let people = evidence.overview.people;
    let absent = named.intersection(&used).filter(|system| !found.contains_key(*system));
    let warnings = absent.filter(|_| people >= 10 * evidence.enough_people()).map(|system| {
        let message = format!("the data file names the system `{system}`, but no row has it");
        Diagnostic::warning(message).help(help)
    });
    warnings.collect()
}

fn is_variant(long: &str, short: &str) -> bool {
    long.contains(short)
        && long.strip_prefix(short).is_none_or(|rest| !PROCEDURE_ENDINGS.contains(&rest))
}

/// Whether two names could be one system's, as `icd10` and `icd10cm`, but not as `icd9` and `icd10`.
fn are_alike(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| name.replace(|c: char| !c.is_alphanumeric(), ""));
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    is_variant(&one, &other)
        || is_variant(&other, &one)
        || one.len() > 3
            && digits(&one) == digits(&other)
            && strsim::osa_distance(&one, &other) == 1
}

/// Each system that the study uses, with each unknown one that may hold its rows.
pub(super) fn renamed(evidence: &Evidence) -> Vec<Anomaly> {
    let used = used_systems(evidence);
    let found = &evidence.inventory.vocabulary.systems;
    // Only a name that enough people have may be given.
    let unknown = found.iter().filter(|(name, tally)| {
        !used.contains(*name)
            && !evidence.schema.systems.contains_key(*name)
            && !evidence.schema.described_systems.contains_key(*name)
            && evidence.policy.may_name(tally.people())
    });
    let mut suspicions = Vec::new();
    for (other, _) in unknown {
        for system in &used {
            let is_named_alike = are_alike(system, other);
            let may_be_any =
                !found.contains_key(system) && !crate::base::code::is_standard_system(other);
            if is_named_alike || may_be_any {
                suspicions.push(Anomaly {
                    subject: format!("`{other}`"),
                    wording: Wording {
                        predicate: format!("seem to be of `{system}`, under another name"),
                        note: "they have codes that the study asks for, and were not used".to_owned(),
                        help: "merge the names with `values` under `system`, or describe the other system under `[systems]`",
                    },
                    doubt: Some(AnomalyKind::Renamed { system: system.clone(), other: other.clone(), is_named_alike }),
                });
            }
        }
    }
    suspicions
}

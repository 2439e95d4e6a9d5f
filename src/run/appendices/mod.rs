//! The report's appendices: the definitions, the code lists and the data.

pub(super) mod code_lists;
mod common_codes;
mod definitions;
pub(super) mod ledger;
mod profile;
mod scores;
mod selection;
pub(super) mod spellings;

use super::records::Dataset;
use super::study::Study;
use crate::base::diagnostic::Diagnostic;
use crate::data::overview::Overview;
use crate::data::overview::groups::CountedGroups;
use crate::frame::Matches;
use crate::results::Draft;
use spellings::NearMisses;

pub(super) fn drafts(
    Study { plan, schema, site, .. }: &Study,
    records: Dataset,
    overview: &Overview,
    (matches, misses): (&[Matches], &[NearMisses]),
    deaths: u64,
) -> Result<[Draft; 3], Diagnostic> {
    let inventory = records.inventory();
    let mut groups = CountedGroups::default();
    profile::add_groups(&mut groups, inventory, overview, deaths, site.policy);
    code_lists::add_groups(
        &mut groups,
        &plan.extraction.code_lists,
        matches,
        inventory,
        site.policy,
    );
    // Only disclosure control needs to know who is counted.
    if site.policy.is_masking() {
        records.find_members(&mut groups, &plan.extraction.code_lists)?;
    }
    Ok([
        definitions::glossary(&plan.extraction),
        code_lists::summarise(&plan.extraction, (matches, misses), inventory, &groups, site.policy),
        ledger::summarise(inventory, overview, &groups, schema, site.policy),
    ])
}

//! Checks that every `{ setting: value }` block shares.

use std::collections::BTreeMap;

use crate::compile::prelude::*;
use crate::syntax::criterion_keyword;

pub type GivenSettings<'a> = BTreeMap<&'static str, &'a WrittenSetting>;

/// The block's settings by name, without unknown and repeated ones.
pub fn check_settings<'a>(
    owner: &str,
    block: &'a SettingsBlock,
    known: &[&'static str],
    takes_criteria: bool,
    errors: &mut Vec<Diagnostic>,
) -> GivenSettings<'a> {
    let mut found = GivenSettings::new();
    for setting in &block.settings {
        let written = setting.name.text.as_str();
        let span = setting.name.span;
        let Some(name) = known.iter().find(|name| **name == written) else {
            let error = error!(span, "{owner} has no setting `{written}`");
            errors.push(match criterion_keyword(written).filter(|_| takes_criteria) {
                Some(keyword) => {
                    let label = free_label(block);
                    error.edit("a criterion has a label", span, format!("{keyword} \"{label}\""))
                }
                None => {
                    let mut free = known.to_vec();
                    free.retain(|name| block.settings.iter().all(|other| other.name.text != *name));
                    error.suggest(span, written, free)
                }
            });
            continue;
        };
        if let Some(first) = found.insert(name, setting) {
            let error =
                error!(span, "`{name}:` is given twice").label(first.name.span, "first given here");
            errors.push(error.help("merge the two, or remove one"));
        }
    }
    if let (false, Some(criterion)) = (takes_criteria, block.criteria.first()) {
        let error = error!(criterion.label.span, "{owner} takes no criteria");
        errors.push(error.help("put `require` and `exclude` in a `cohort`"));
    }
    found
}

/// Whether a setting was misspelt, in which case it is not also reported as absent.
pub fn has_unknown(block: &SettingsBlock, found: &GivenSettings) -> bool {
    block.settings.iter().any(|setting| !found.contains_key(setting.name.text.as_str()))
}

/// No two criteria may share a label.
fn free_label(block: &SettingsBlock) -> String {
    let numbered = (2..).map(|number| format!("Label {number}"));
    let mut labels = std::iter::once("Label".to_owned()).chain(numbered);
    labels
        .find(|label| block.criteria.iter().all(|other| other.label.text != *label))
        .unwrap_or_default()
}

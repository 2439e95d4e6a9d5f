//! Checks that every `{ setting: value }` block shares.

use std::collections::BTreeMap;

use super::Compiler;
use crate::base::diagnostic::Diagnostic;
use crate::syntax::criterion_keyword;
use crate::syntax::tree::{Block, Expr, Setting};

pub(super) type Settings<'a> = BTreeMap<&'static str, &'a Setting>;

/// The block's settings by name, without unknown and repeated ones.
pub(super) fn check<'a>(
    owner: &str,
    block: &'a Block,
    known: &[&'static str],
    takes_criteria: bool,
    errors: &mut Vec<Diagnostic>,
) -> Settings<'a> {
    let mut found = Settings::new();
    for setting in &block.settings {
        let (written, span) = (setting.name.text.as_str(), setting.name.span);
        let Some(name) = known.iter().find(|name| **name == written) else {
            let error = Diagnostic::error(format!("{owner} has no setting `{written}`")).at(span);
            errors.push(match criterion_keyword(written).filter(|_| takes_criteria) {
                Some(keyword) => {
                    // No two criteria may share a label.
                    let is_taken = |label: &String| {
                        block.criteria.iter().any(|other| other.label.text == *label)
                    };
                    let mut labels = std::iter::once("Label".to_owned())
                        .chain((2..).map(|number| format!("Label {number}")));
                    let label = labels.find(|label| !is_taken(label)).unwrap_or_default();
                    error.edit("a criterion has a label", span, format!("{keyword} \"{label}\""))
                }
                None => {
                    let is_free =
                        |name: &&str| block.settings.iter().all(|other| other.name.text != *name);
                    error.suggest(span, written, known.iter().copied().filter(is_free))
                }
            });
            continue;
        };
        if let Some(first) = found.insert(name, setting) {
            let error = Diagnostic::error(format!("`{name}:` is given twice"))
                .at(span)
                .label(first.name.span, "first given here");
            errors.push(error.help("merge the two, or remove one"));
        }
    }
    if let (false, Some(criterion)) = (takes_criteria, block.criteria.first()) {
        let error =
            Diagnostic::error(format!("{owner} takes no criteria")).at(criterion.label.span);
        errors.push(error.help("put `require` and `exclude` in a `cohort`"));
    }
    found
}

/// Whether a setting was misspelt, in which case it is not also reported as absent.
pub(super) fn has_unknown(block: &Block, found: &Settings) -> bool {
    block.settings.iter().any(|setting| !found.contains_key(setting.name.text.as_str()))
}

impl Compiler<'_> {
    pub(super) fn settings<'b>(
        &mut self,
        owner: &str,
        block: &'b Block,
        known: &[&'static str],
        takes_criteria: bool,
    ) -> Settings<'b> {
        check(owner, block, known, takes_criteria, &mut self.diagnostics)
    }

    pub(super) fn only_value<'b>(&mut self, setting: &'b Setting) -> Option<&'b Expr> {
        match setting.values.as_slice() {
            [only] => Some(only),
            _ => {
                let message = format!("`{}:` takes one value", setting.name.text);
                let error = Diagnostic::error(message).at(setting.values_span());
                self.fail(
                    error
                        .help("keep one; of several dates, `earliest(…)` or `latest(…)` picks one"),
                )
            }
        }
    }
}

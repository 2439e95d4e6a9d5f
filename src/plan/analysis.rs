//! One use of a method, with its options.

use std::collections::BTreeMap;

use super::{Naming, Role, Signature};
use crate::base::source::Span;

#[derive(Debug)]
pub struct Analysis {
    pub naming: Naming,
    pub method: &'static Signature,
    /// A position in [`super::Extraction::frames`].
    pub frame: usize,
    /// The counts and choices that the study gave.
    pub options: BTreeMap<&'static str, OptionValue>,
    pub span: Span,
    /// Where each setting's value stands.
    pub setting_spans: BTreeMap<&'static str, Span>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OptionValue {
    Count(u64),
    Choice(&'static str),
}

impl Analysis {
    /// The value in force for a setting, given or by default.
    pub fn option(&self, name: &str) -> Option<OptionValue> {
        self.options.get(name).copied().or(match self.method.setting(name)?.role {
            Role::Count { default } => Some(OptionValue::Count(default)),
            Role::Choice { words: [first, ..], has_default: true } => {
                Some(OptionValue::Choice(first))
            }
            _ => None,
        })
    }

    /// The value of a [`Role::Count`] setting of this method.
    pub fn count(&self, name: &str) -> u64 {
        match self.option(name) {
            Some(OptionValue::Count(count)) => count,
            _ => unreachable!("`{name}` is not a count of {}", self.method.name),
        }
    }

    pub fn choice(&self, name: &str) -> Option<&'static str> {
        match self.option(name)? {
            OptionValue::Choice(word) => Some(word),
            OptionValue::Count(_) => None,
        }
    }

    pub fn span_of(&self, setting: &str) -> Span {
        self.setting_spans.get(setting).copied().unwrap_or(self.span)
    }
}

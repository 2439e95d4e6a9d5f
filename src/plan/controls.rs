//! Negative controls. A hidden analysis fits them all, and the declared one is calibrated by it.
//!
//! Its frame has the controls as items, and the time at risk of an outcome that never happens.

use super::{Analysis, OptionValue};

/// The setting, and the group of those items.
pub const CONTROLS_SETTING: &str = "negative_controls";

impl Analysis {
    /// The hidden analyses that fit its negative controls. A list of outcomes has one for each
    /// time at risk.
    pub fn controls(&self) -> &[String] {
        match self.options.get(CONTROLS_SETTING) {
            Some(OptionValue::Sources(names)) => names,
            _ => &[],
        }
    }
}

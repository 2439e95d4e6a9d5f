//! The table in which a model publishes its likelihood, and from which sites are pooled.

use crate::plan::TableShape;

/// After the form come the signed roots of the deviance at [`crate::stats::ratio_grid::RATIOS`].
pub const PROFILE_TABLE: TableShape = (
    "profile",
    &["form", "at_0_02", "at_0_1", "at_0_25", "at_0_5", "at_1", "at_2", "at_4", "at_10", "at_50"],
);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ProfileForm {
    Profile,
    /// The likelihood that an arm's events are among the counts that masking hides.
    Grouped,
    /// The estimate and its error tell it.
    Normal,
    /// No event bears on the ratio.
    Flat,
    /// Under twice `min_cell` events do.
    FewEvents,
    Unknown,
}

impl ProfileForm {
    pub fn word(self) -> &'static str {
        match self {
            ProfileForm::Profile => "profile",
            ProfileForm::Grouped => "grouped",
            ProfileForm::Normal => "normal",
            ProfileForm::Flat => "flat",
            ProfileForm::FewEvents => "few events",
            ProfileForm::Unknown => "unknown",
        }
    }
}

//! Designs that compare each person with themselves, and what the compiler adds to their frames.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SelfControlled {
    /// The frame's follow-up goes on after an event, as if the outcome repeated.
    CaseSeries,
    /// After the variables at index, the frame has them again for each control day, in that order.
    Crossover,
}

/// The setting, and the group of the column that has the days from birth to index.
pub const AGE_GROUPS_SETTING: &str = "age_groups";
/// The setting, and the group of the variables as they were on the control days.
pub const CONTROL_DAYS_SETTING: &str = "controls";
/// An option that a case series has where its outcome is declared to repeat.
pub const COUNTS_ALL_EVENTS: &str = "repeats";
/// The group of the items on which the exposures' windows are placed.
pub const EXPOSURE_STARTS: &str = "exposure_starts";
/// The group of the column that says whether all days that a case-crossover reads were observed.
pub const WINDOWS_OBSERVED: &str = "windows_observed";

//! Each entry's time at risk of an outcome, and how it ended.
//!
//! This is the counting-process form of Andersen and Gill (1982): a row is an interval (start, end].
//! - The rows of an entry are in order and do not overlap. A gap between two is time not at risk.
//! - Any row may end in an event, so repeated events are several rows of one entry that do. Where
//!   only the first event counts, no time at risk follows it.
//! - A row that ends only because the next begins is censored.
//! - All outcomes of a frame share its rows. Each has the part of a row in which it is at risk, and
//!   [`Ending::NoTimeAtRisk`] where there is none.

#[derive(Debug, Clone)]
pub struct FollowUp {
    pub name: String,
    pub label: String,
    /// Whether the outcome's `risk:` window has an end.
    pub has_window: bool,
    pub has_competitor: bool,
    /// Whether follow-up goes on after an event.
    pub repeats: bool,
    /// One for each row of the frame.
    pub entries: Vec<TimeAtRisk>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimeAtRisk {
    /// Time runs from the end of day `start` to the end of day `end`, counted from index.
    pub start: i32,
    pub end: i32,
    pub ending: Ending,
    /// Whether it reached the end of the `risk:` window or, without one, an `until: index + …`.
    pub is_whole: bool,
    /// From exit to an event that comes soon after it.
    pub days_to_later_event: Option<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Event,
    Competing,
    Censored,
    /// Follow-up ended before its first day, or has no day in this piece.
    NoTimeAtRisk,
    /// Follow-up ended, or the event came, before the `risk:` window opened.
    BeforeWindow,
    /// In a matched cohort, the outcome came before the set's day.
    EarlierOutcome,
    /// In a matched cohort, the set's exposed member is not at risk, or none of its comparators.
    Unmatched,
}

impl TimeAtRisk {
    pub fn is_at_risk(self) -> bool {
        matches!(self.ending, Ending::Event | Ending::Competing | Ending::Censored)
    }
}

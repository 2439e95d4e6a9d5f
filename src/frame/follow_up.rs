//! Each entry's time at risk of an outcome, and how it ended.

#[derive(Debug)]
pub struct FollowUp {
    pub name: String,
    pub label: String,
    /// Whether the outcome's `risk:` window has an end.
    pub has_window: bool,
    pub has_competitor: bool,
    /// One for each row of the frame. A piece that is not its entry's last is censored.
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
    /// Follow-up ended before its first day.
    NoTimeAtRisk,
    /// Follow-up ended, or the event came, before the `risk:` window opened.
    BeforeWindow,
}

impl TimeAtRisk {
    pub fn is_at_risk(self) -> bool {
        !matches!(self.ending, Ending::NoTimeAtRisk | Ending::BeforeWindow)
    }
}

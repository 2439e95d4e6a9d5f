//! The unit of follow-up that curves, rates and models read.

/// Time at risk, from the end of day `start` to the end of the later day `end`.
#[derive(Debug, Clone, Copy)]
pub struct Spell {
    pub start: i32,
    pub end: i32,
    pub ending: SpellEnding,
    pub weight: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SpellEnding {
    Event,
    Competing,
    Censored,
}

impl Spell {
    pub fn is_event(&self) -> bool {
        self.ending == SpellEnding::Event
    }
}

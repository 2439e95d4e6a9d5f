//! What the unambiguous cells of a column show about how it is written.

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::data) struct Conventions {
    pub(super) day_first: bool,
    pub(super) month_first: bool,
    pub(super) decimal_comma: bool,
    pub(super) decimal_point: bool,
    pub(super) has_long_years: bool,
    pub(super) has_short_years: bool,
    /// Whether some cell is no number.
    pub(super) has_words: bool,
}

impl Conventions {
    pub fn merge(&mut self, other: Conventions) {
        self.day_first |= other.day_first;
        self.month_first |= other.month_first;
        self.decimal_comma |= other.decimal_comma;
        self.decimal_point |= other.decimal_point;
        self.has_long_years |= other.has_long_years;
        self.has_short_years |= other.has_short_years;
        self.has_words |= other.has_words;
    }
}

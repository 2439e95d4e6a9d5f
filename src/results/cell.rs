//! References to cells, and the counts that a number was made from.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellId(pub(super) usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CountId(pub(super) usize);

impl From<CountId> for CellId {
    fn from(count: CountId) -> CellId {
        CellId(count.0)
    }
}

/// How much it would cost the reader if a count were coarsened to protect another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    /// Only a point of a figure rests on it.
    Minor,
    Ordinary,
    /// A total that many cells share.
    Margin,
    /// The number that the results are about.
    Headline,
}

/// The counts that a number was computed from.
#[derive(Debug, Clone, Default)]
pub struct Basis {
    /// They could be worked out from the number, so it is masked or coarsened with any of them.
    pub reveals: Vec<CountId>,
    /// The number describes their people, so it is masked if any of them is small.
    pub rests_on: Vec<CountId>,
    /// Its last digits could give them away, so it is coarsened unless all of them are exact.
    pub sensitive_to: Vec<CountId>,
    /// No rounding of it would hide them, so it is masked unless all of them are published exactly.
    pub requires_exact: Vec<CountId>,
}

impl Basis {
    pub fn revealing(counts: impl IntoIterator<Item = CountId>) -> Basis {
        Basis { reveals: counts.into_iter().collect(), ..Basis::default() }
    }

    pub fn resting_on(counts: impl IntoIterator<Item = CountId>) -> Basis {
        Basis { rests_on: counts.into_iter().collect(), ..Basis::default() }
    }

    /// For a number that could tell its counts, but is no reason to keep them exact.
    pub fn of_test(counts: impl IntoIterator<Item = CountId>) -> Basis {
        let counts = Vec::from_iter(counts);
        Basis { sensitive_to: counts.clone(), ..Basis::resting_on(counts) }
    }

    /// Those whose people the number is about.
    pub fn counts(&self) -> impl Iterator<Item = CountId> {
        self.reveals.iter().chain(&self.rests_on).copied()
    }

    pub(super) fn is_empty(&self) -> bool {
        [&self.reveals, &self.rests_on, &self.sensitive_to, &self.requires_exact]
            .iter()
            .all(|counts| counts.is_empty())
    }
}

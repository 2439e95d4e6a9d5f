//! The fates of the latest pairs of a system and a code in text. Each has one place, and no search.

use super::sieve::Fate;
use crate::data::table::Cells;

/// Few enough to stay in a core's cache, and enough for the codes of most rows.
const PLACES: usize = 1 << 14;

/// For codes of up to so many words of eight bytes.
pub(super) struct Recent<const WORDS: usize>(Vec<(Key<WORDS>, Fate)>);

#[derive(Clone, Copy)]
struct Key<const WORDS: usize> {
    system: u64,
    code: [u64; WORDS],
}

/// Where a row's system, if it has one, and its code are written.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a>(pub Option<Cells<'a, 'a>>, pub Cells<'a, 'a>);

impl<const WORDS: usize> Key<WORDS> {
    #[inline(always)]
    fn of(Columns(systems, codes): Columns, row: usize) -> Option<Self> {
        let [system] = if let Some(own) = systems { own.words(row)? } else { [0] };
        Some(Key { system, code: codes.words(row)? })
    }

    #[inline(always)]
    fn place(&self) -> usize {
        let stir = |hash: u64, word: &u64| (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (self.code.iter().fold(self.system << 7, stir) >> (64 - PLACES.ilog2())) as usize
    }

    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        (0..WORDS)
            .fold(self.system ^ other.system, |bits, at| bits | self.code[at] ^ other.code[at])
            == 0
    }
}

impl<const WORDS: usize> Recent<WORDS> {
    pub fn new() -> Self {
        Recent(vec![(Key { system: 0, code: [0; WORDS] }, Fate::UNDECIDED); PLACES])
    }

    /// The rows that may be needed, and how many rows had cells too long to be remembered.
    pub fn choose(
        &mut self,
        columns: Columns,
        rows: usize,
        mut decide: impl FnMut(usize) -> Fate,
    ) -> (Vec<(u32, Fate)>, usize) {
        let (mut chosen, mut too_long) = (self.sift(columns, rows), 0);
        for (row, fate) in chosen.iter_mut().filter(|(_, fate)| *fate == Fate::UNDECIDED) {
            *fate = decide(*row as usize);
            match Key::of(columns, *row as usize) {
                Some(key) => self.0[key.place()] = (key, *fate),
                None => too_long += 1,
            }
        }
        chosen.retain(|(_, fate)| *fate != Fate::NOT_NEEDED);
        (chosen, too_long)
    }

    /// It stands alone so that the loop has the registers to itself.
    #[inline(never)]
    fn sift(&self, columns: Columns, rows: usize) -> Vec<(u32, Fate)> {
        let (known, mut chosen, mut count) =
            (&self.0[..PLACES], vec![(0, Fate::UNDECIDED); rows], 0);
        for row in 0..rows {
            let mut fate = Fate::UNDECIDED;
            if let Some(key) = Key::<WORDS>::of(columns, row) {
                let (other, own) = &known[key.place()];
                fate = std::hint::select_unpredictable(key.is(other), *own, fate);
            }
            chosen[count] = (row as u32, fate);
            count += usize::from(fate != Fate::NOT_NEEDED);
        }
        chosen.truncate(count);
        chosen
    }
}

//! Sets of small numbers, as the bits of a word.

/// The positions of the ones, from the lowest.
#[inline]
pub fn set_bits(word: u64) -> impl Iterator<Item = usize> + Clone {
    // Subtracting 1 flips the lowest one and the zeros under it.
    let rest = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rest.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

//! Randomness that depends only on the seed and on what it is for, never on order or threads.

pub const MIX_ADDEND: u64 = 0x9E37_79B9_7F4A_7C15;
/// Each is a shift and a factor.
pub const MIX_ROUNDS: [(u32, u64); 3] =
    [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB), (31, 1)];

/// Scrambles all bits (the finaliser of SplitMix64).
#[inline]
pub fn mix(value: u64) -> u64 {
    MIX_ROUNDS.into_iter().fold(value.wrapping_add(MIX_ADDEND), |value, (shift, factor)| {
        (value ^ (value >> shift)).wrapping_mul(factor)
    })
}

/// A quick hash of so many bits: the top of the product with 2^64 over the golden ratio.
#[inline(always)]
pub fn fibonacci_hash(key: u64, bits: u32) -> usize {
    (key.wrapping_mul(MIX_ADDEND) >> (64 - bits)) as usize
}

/// A hash that is the same on every machine and in every release.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |hash, byte| mix(hash ^ u64::from(*byte)))
}

/// Uniform bits as a number from 0 up to, but not including, 1.
pub fn unit_interval(bits: u64) -> f64 {
    // The top 53 bits are all that an `f64` holds exactly.
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

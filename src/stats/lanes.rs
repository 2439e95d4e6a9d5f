//! Sums and functions over columns, written so that the compiler makes vector code of them.
//!
//! The order of every addition is fixed and none is fused with a product, so the results are the
//! same to the bit under any instruction set.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

pub const LANES: usize = 8;

/// Compiles `work`, and all that is inlined into it, for each instruction set, and runs the best.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Level::new(), _ => work())
}

#[inline(always)]
pub fn dot(one: &[f64], other: &[f64]) -> f64 {
    let (chunks, rest) = one.as_chunks::<LANES>();
    // Each lane has a separate sum, since the compiler may not reorder the additions of one.
    let mut sums = [0.0; LANES];
    for (chunk, others) in chunks.iter().zip(other.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += chunk[lane] * others[lane];
        }
    }
    with_last_rows(sums, rest, &other[one.len() - rest.len()..])
}

#[inline(always)]
fn with_last_rows(sums: [f64; LANES], one: &[f64], other: &[f64]) -> f64 {
    sums.iter().sum::<f64>() + one.iter().zip(other).map(|(one, other)| one * other).sum::<f64>()
}

/// Σ term(value).
pub fn sum_of<T: Copy>(values: &[T], term: impl Fn(T) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<{ 4 * LANES }>();
    let mut sums = [0.0; 4 * LANES];
    vectorised(
        #[inline(always)]
        || {
            for chunk in chunks {
                for lane in 0..4 * LANES {
                    sums[lane] += term(chunk[lane]);
                }
            }
        },
    );
    sums.iter().sum::<f64>() + rest.iter().map(|value| term(*value)).sum::<f64>()
}

/// Σ terms(x, y), for each of several terms.
#[inline(always)]
pub fn sums_of_pairs<const N: usize>(
    xs: &[f64],
    ys: &[f64],
    terms: impl Fn(f64, f64) -> [f64; N],
) -> [f64; N] {
    const BLOCK: usize = 32 * LANES;
    let (whole, rest) = xs.split_at(xs.len() - xs.len() % LANES);
    let mut sums = [[0.0; LANES]; N];
    // Summed as they come, several terms would not be made into vector code.
    let mut values = [[0.0; BLOCK]; N];
    vectorised(
        #[inline(always)]
        || {
            for (xs, ys) in whole.chunks(BLOCK).zip(ys.chunks(BLOCK)) {
                for (row, (x, y)) in xs.iter().zip(ys).enumerate().take(BLOCK) {
                    let terms = terms(*x, *y);
                    (0..N).for_each(|at| values[at][row] = terms[at]);
                }
                for (sums, values) in sums.iter_mut().zip(&values) {
                    for chunk in values[..xs.len()].as_chunks::<LANES>().0 {
                        (0..LANES).for_each(|lane| sums[lane] += chunk[lane]);
                    }
                }
            }
        },
    );
    let last_rows = rest.iter().zip(&ys[whole.len()..]);
    last_rows.fold(sums.map(|lanes| lanes.iter().sum()), |sums: [f64; N], (x, y)| {
        let terms = terms(*x, *y);
        std::array::from_fn(|at| sums[at] + terms[at])
    })
}

/// Four at once, so that their additions need not wait for each other. Left to itself, the compiler
/// would put the four in one vector, and spend its time on shuffling.
#[inline(always)]
fn four_dots<S: Simd>(simd: S, one: &[f64], others: &[&[f64]; 4]) -> [f64; 4] {
    let (chunks, rest) = one.as_chunks::<LANES>();
    let parts = others.map(|other| &other.as_chunks::<LANES>().0[..chunks.len()]);
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    for (at, chunk) in chunks.iter().enumerate() {
        let values = f64x8::from_slice(simd, chunk);
        for (sum, part) in sums.iter_mut().zip(parts) {
            *sum += values * f64x8::from_slice(simd, &part[at]);
        }
    }
    let mut totals = [0.0; 4];
    for at in 0..4 {
        totals[at] = with_last_rows(sums[at].into(), rest, &others[at][one.len() - rest.len()..]);
    }
    totals
}

/// Hands `found` the position of each of `others`, and its dot product with `one`.
#[inline(always)]
pub fn each_dot(one: &[f64], others: &[&[f64]], mut found: impl FnMut(usize, f64)) {
    for (position, some) in others.chunks(4).enumerate() {
        // To repeat the last takes less time than to sum the others one by one.
        let four = std::array::from_fn(|at| some[at.min(some.len() - 1)]);
        let sums = dispatch!(Level::new(), simd => four_dots(simd, one, &four));
        for (at, sum) in sums.into_iter().enumerate().take(some.len()) {
            found(4 * position + at, sum);
        }
    }
}

pub fn products(one: &[f64], other: &[f64]) -> Vec<f64> {
    one.iter().zip(other).map(|(one, other)| one * other).collect()
}

#[inline(always)]
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// e^−|x|, as by [`bounded_exp`].
#[inline(always)]
pub fn exp_of_negative(x: f64) -> f64 {
    bounded_exp(-x.abs())
}

/// eˣ, within two units of the last place, and from 1e-307 to 1e307.
#[inline(always)]
pub fn bounded_exp(x: f64) -> f64 {
    /// Adding it rounds to a whole number, which then stands in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    /// The first has few enough digits for its multiples to be exact.
    const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    const RECIPROCALS: [f64; 14] = {
        let mut of_factorials = [1.0; 14];
        let mut n = 1;
        while n < 14 {
            of_factorials[n] = of_factorials[n - 1] / n as f64;
            n += 1;
        }
        of_factorials
    };
    let x = x.clamp(-706.0, 706.0);
    // With x = k ln 2 + r, eˣ = 2ᵏ eʳ, and r is small enough for 14 terms of Taylor's series.
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let rest = x - twos * LN_2[0] - twos * LN_2[1];
    // By Estrin's scheme, in which few steps wait for each other.
    let square = rest * rest;
    let fourth = square * square;
    let two_terms = |n: usize| RECIPROCALS[n] + RECIPROCALS[n + 1] * rest;
    let four_terms = |n: usize| two_terms(n) + two_terms(n + 2) * square;
    let later_terms = four_terms(2) + (four_terms(6) + four_terms(10) * fourth) * fourth;
    let series = 1.0 + (rest + later_terms * square);
    series * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

/// ln(1 + x) for x from −½ to 1, within four units of the last place.
#[inline(always)]
pub fn ln_1p_of_share(x: f64) -> f64 {
    // It is 2 (s + s³/3 + s⁵/5 + …), where |s| is at most a third.
    let s = x / (2.0 + x);
    let mut series = 0.0;
    for half in (0..17).rev() {
        series = series * (s * s) + 2.0 / f64::from(2 * half + 1);
    }
    s * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_that_of_libm() {
        for step in 0..100_000 {
            let x = f64::from(step) * 0.007_003;
            assert!(exp_of_negative(x).to_bits().abs_diff(libm::exp(-x).to_bits()) <= 2, "{x}");
            assert!(bounded_exp(x).to_bits().abs_diff(libm::exp(x).to_bits()) <= 2, "{x}");
        }
        assert!(exp_of_negative(1e9) < 1e-306 && exp_of_negative(f64::NAN).is_nan());
    }

    #[test]
    fn the_logarithm_is_that_of_libm() {
        for x in (-5_000..=10_000).map(|step| f64::from(step) / 1e4).chain([1e-300, 1e-20, 1e-9]) {
            assert!(ln_1p_of_share(x).to_bits().abs_diff(libm::log1p(x).to_bits()) <= 4, "{x}");
        }
    }

    #[test]
    fn dot_products_are_sums_of_squares_however_they_are_grouped() {
        let column = Vec::from_iter((1..=21).map(f64::from));
        let mut found = Vec::new();
        vectorised(|| each_dot(&column, &[column.as_slice(); 6], |at, sum| found.push((at, sum))));
        assert_eq!(found, Vec::from_iter((0..6).map(|at| (at, 21.0 * 22.0 * 43.0 / 6.0))));
    }
}

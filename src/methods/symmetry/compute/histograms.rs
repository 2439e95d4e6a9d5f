//! The histograms of gaps. None has a small bin, since hiding that would coarsen the ratios.

use crate::base::members::{MemberCounter, Members};
use crate::results::Policy;

/// From the finest.
const BINS_A_SIDE: [u32; 3] = [5, 3, 2];
/// Without `max_gap:`. The outer bins are then open.
const DAYS_A_SIDE: u32 = 900;

/// People and their gaps in days: those who start the drug first, and those who start the marker first.
pub(super) type GapsByOrder = [Vec<(u32, u32)>; 2];

/// The bins on each side of a gap of 0.
#[derive(Clone, Copy)]
pub struct GapBins {
    pub width: u32,
    pub count: u32,
}

pub struct GapHistograms {
    pub bins: GapBins,
    /// For the first pairs of the ranking: each order's people, outwards from a gap of 1 day.
    pub of_pairs: Vec<Option<[Vec<Members>; 2]>>,
}

impl GapHistograms {
    /// With the finest bins that suit the first pair that any suit.
    pub(super) fn new(pairs: &[GapsByOrder], max_gap: Option<i32>, policy: Policy) -> Option<Self> {
        let days = max_gap.map_or(DAYS_A_SIDE, |days| days.max(1) as u32);
        let choices = BINS_A_SIDE.map(|count| {
            let width = days.div_ceil(count);
            GapBins { width, count: days.div_ceil(width) }
        });
        let bins = pairs.iter().find_map(|gaps| {
            choices.into_iter().find(|bins| bins.histogram(gaps, policy).is_some())
        })?;
        let of_pairs = pairs.iter().map(|gaps| bins.histogram(gaps, policy)).collect();
        Some(GapHistograms { bins, of_pairs })
    }
}

impl GapBins {
    fn histogram(self, gaps: &GapsByOrder, policy: Policy) -> Option<[Vec<Members>; 2]> {
        let sides = gaps.each_ref().map(|side| {
            let mut counters = vec![MemberCounter::default(); self.count as usize];
            for (person, days) in side {
                counters[((days - 1) / self.width).min(self.count - 1) as usize].add(*person);
            }
            Vec::from_iter(counters.into_iter().map(MemberCounter::finish))
        });
        let has_small_bin = sides.iter().flatten().any(|bin| policy.is_small(bin.people));
        (!has_small_bin && gaps.iter().any(|side| !side.is_empty())).then_some(sides)
    }
}

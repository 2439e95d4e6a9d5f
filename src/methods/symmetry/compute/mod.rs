//! Counts the two orders of every pair of a drug and a marker, and ranks the pairs.

mod histograms;
mod null_ratio;
mod starts;

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Frame, Items};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::subgroups::{RerunSubgroups, in_each_subgroup};
use crate::plan::{Analysis, DRUG_SETTING, MARKERS_SETTING};
use crate::results::Policy;
use crate::stats::binomial::{bound_on_lower_odds, ln_two_sided, lower_odds, upper_odds};
use crate::stats::false_discovery_rates;
use crate::stats::model::Contrast;
use histograms::GapsByOrder;
pub(super) use histograms::{GapBins, GapHistograms};
use null_ratio::MarkerCalendar;
use starts::{ItemStarts, gaps};

const MOST_PAIRS: usize = 25_000_000;
const MOST_HISTOGRAMS: usize = 6;

pub(super) struct SymmetryResults<'a> {
    pub everyone: Members,
    pub drugs: &'a Items,
    pub markers: &'a Items,
    /// How many pairs are ranked, of which `ranking` has the first.
    pub pairs: usize,
    pub ranking: Vec<RankedSequence>,
    pub histograms: Option<GapHistograms>,
    /// Each level has the pairs that are shown, in the order of `ranking`.
    pub subgroups: Vec<RerunSubgroups<Vec<RankedSequence>>>,
}

#[derive(Clone, Copy)]
pub(super) struct SequenceCounts {
    pub drug: usize,
    pub marker: usize,
    /// Those who start the drug first, and those who start the marker first.
    pub orders: [u64; 2],
    pub null_ratio: Option<f64>,
}

pub(super) struct RankedSequence {
    pub counts: SequenceCounts,
    /// In the order of [`SequenceCounts::orders`].
    pub members: [Members; 2],
    /// The adjusted ratio and its limits.
    pub interval: [Option<f64>; 3],
    pub ln_p: Option<f64>,
    pub ln_q: Option<f64>,
}

/// In days, so that it is as long before a start as after it.
pub(super) fn max_gap(analysis: &Analysis) -> Option<i32> {
    analysis.length("max_gap").map(|length| length.nominal_days().max(0))
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<SymmetryResults<'a>, Diagnostic> {
    let everyone = input.one_entry_each()?;
    let items = [DRUG_SETTING, MARKERS_SETTING]
        .map(|setting| input.frame.items(setting).expect("the signature requires both"));
    let [drugs, markers] = items;
    if drugs.items.len() * markers.items.len() > MOST_PAIRS {
        let help = "name fewer drugs, or cut the codes shorter, as in `codes_of(atc, 4)`";
        return Err(input.past_limit(MARKERS_SETTING, "pairs", MOST_PAIRS, help));
    }
    let starts = items.map(|items| ItemStarts::new(input.frame, items));
    let gap = max_gap(input.analysis).unwrap_or(i32::MAX);
    let pairs = count_pairs(input, items, &starts, gap);
    let ln_p: Vec<f64> = pairs.par_iter().map(|pair| pair.ln_p().unwrap_or(0.0)).collect();
    let ln_q = false_discovery_rates(&ln_p, pairs.len() as f64);
    let (kept, shown) = input.kept_and_shown();
    let drawn = if input.is_variant { 0 } else { shown.min(MOST_HISTOGRAMS) };
    let ranking = strongest(&pairs, kept, input.policy).into_par_iter().enumerate();
    let ranking = ranking.map(|(place, at)| {
        let counts = pairs[at];
        let of_pair = [&starts[0].of_item[counts.drug][..], &starts[1].of_item[counts.marker]];
        let gaps = gaps_by_order(input.frame, of_pair, gap);
        let ranked = RankedSequence::new(counts, &gaps, counts.null_ratio.map(|_| ln_q[at]));
        (ranked, (place < drawn).then_some(gaps))
    });
    let (ranking, gaps): (Vec<_>, Vec<_>) = ranking.unzip();
    let gaps = Vec::from_iter(gaps.into_iter().flatten());
    let histograms = GapHistograms::new(&gaps, max_gap(input.analysis), input.policy);
    let subgroups = in_each_subgroup(input, &AnalysisRows::all(input.frame), |_, rows| {
        let shown = ranking.par_iter().take(shown);
        Ok(shown.map(|pair| pair.among(input.frame, &rows, &starts, gap)).collect())
    })?;
    let pairs = pairs.len();
    Ok(SymmetryResults { everyone, drugs, markers, pairs, ranking, histograms, subgroups })
}

/// From the starts of a drug and those of a marker.
fn gaps_by_order(frame: &Frame, [drug, marker]: [&[(u32, i32)]; 2], max_gap: i32) -> GapsByOrder {
    let gaps = gaps(drug, marker);
    [1, -1].map(|sign| {
        let on_side = gaps.iter().filter(|(_, days)| (1..=max_gap).contains(&(sign * days)));
        Vec::from_iter(
            on_side.map(|(row, days)| (frame.person[*row as usize], days.unsigned_abs())),
        )
    })
}

impl RankedSequence {
    fn new(counts: SequenceCounts, gaps: &GapsByOrder, ln_q: Option<f64>) -> RankedSequence {
        RankedSequence {
            counts,
            members: gaps.each_ref().map(|side| side.iter().map(|(person, _)| *person).collect()),
            interval: counts.interval(),
            ln_p: counts.ln_p(),
            ln_q,
        }
    }

    /// The same pair in a subgroup, whose own starts give the null-effect ratio.
    fn among(
        &self,
        frame: &Frame,
        rows: &AnalysisRows,
        starts: &[ItemStarts; 2],
        max_gap: i32,
    ) -> RankedSequence {
        let of_pair =
            [&starts[0].of_item[self.counts.drug], &starts[1].of_item[self.counts.marker]];
        let [drug, marker] = of_pair.map(|starts| {
            let in_subgroup =
                starts.iter().filter(|(row, _)| rows.case_of(*row as usize).is_some());
            Vec::from_iter(in_subgroup.copied())
        });
        let gaps = gaps_by_order(frame, [&drug, &marker], max_gap);
        let orders = gaps.each_ref().map(|side| side.len() as u64);
        let calendar = MarkerCalendar::new(&[marker]);
        let nearby = calendar.starts_nearby(&drug, max_gap);
        let null_ratio = calendar.null_ratio(0, &nearby).filter(|_| orders != [0, 0]);
        RankedSequence::new(SequenceCounts { orders, null_ratio, ..self.counts }, &gaps, None)
    }
}

/// The pairs that enough people have, and all pairs of named events.
fn count_pairs(
    input: &Input,
    [drugs, markers]: [&Items; 2],
    [drug_starts, marker_starts]: &[ItemStarts; 2],
    max_gap: i32,
) -> Vec<SequenceCounts> {
    let (least, _) = input.threshold("min_count");
    let calendar = MarkerCalendar::new(&marker_starts.of_item);
    let of_drugs = drugs.items.par_iter().enumerate().flat_map_iter(|(drug, drug_item)| {
        let mut orders = vec![[0_u64; 2]; markers.items.len()];
        for (row, drug_day) in &drug_starts.of_item[drug] {
            for (marker, day) in marker_starts.of_row(*row) {
                let gap = day - drug_day;
                orders[*marker as usize][usize::from(gap < 0)] +=
                    u64::from(gap != 0 && gap.abs() <= max_gap);
            }
        }
        let nearby = calendar.starts_nearby(&drug_starts.of_item[drug], max_gap);
        let each = orders.into_iter().zip(&markers.items).enumerate();
        Vec::from_iter(each.filter_map(|(marker, (orders, marker_item))| {
            let people = orders[0] + orders[1];
            let is_named = drug_item.system.is_none() && marker_item.system.is_none();
            (drug_item != marker_item && (is_named || people >= least)).then(|| {
                let null_ratio = calendar.null_ratio(marker, &nearby).filter(|_| people > 0);
                SequenceCounts { drug, marker, orders, null_ratio }
            })
        }))
    });
    of_drugs.collect()
}

/// The positions of the pairs with the greatest lower limits, in order. Exact limits are slow, so
/// they are found only where a bound on them could reach the last place.
fn strongest(pairs: &[SequenceCounts], kept: usize, policy: Policy) -> Vec<usize> {
    let ranked_by = |positions: &[usize], odds: fn([u64; 2]) -> f64| {
        let scores = positions.par_iter().map(|at| (pairs[*at].score(odds, policy), *at));
        let mut scores: Vec<(f64, usize)> = scores.collect();
        scores
            .par_sort_unstable_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1)));
        scores.into_iter().unzip::<f64, usize, Vec<_>, Vec<_>>()
    };
    let (bounds, by_bound) = ranked_by(&Vec::from_iter(0..pairs.len()), bound_on_lower_odds);
    let kept = kept.min(pairs.len());
    let (scores, _) = ranked_by(&by_bound[..kept], lower_odds);
    let last = scores.last().copied().unwrap_or(0.0);
    let candidates = bounds.partition_point(|bound| *bound > last).max(kept);
    let (_, mut positions) = ranked_by(&by_bound[..candidates], lower_odds);
    positions.truncate(kept);
    positions
}

impl SequenceCounts {
    pub fn crude_ratio(&self) -> Option<f64> {
        let [drug_first, marker_first] = self.orders;
        (marker_first > 0).then(|| drug_first as f64 / marker_first as f64)
    }

    /// Of the logarithm of either ratio: √(1/a + 1/b).
    pub fn standard_error(&self) -> f64 {
        self.orders.iter().map(|count| 1.0 / *count as f64).sum::<f64>().sqrt()
    }

    /// The logarithm of the adjusted ratio, if both orders occur.
    pub fn ln_ratio(&self) -> Option<Contrast> {
        let value = libm::log(self.crude_ratio()? / self.null_ratio?);
        value.is_finite().then(|| Contrast { value, standard_error: self.standard_error() })
    }

    fn interval(&self) -> [Option<f64>; 3] {
        let odds =
            [self.crude_ratio(), Some(lower_odds(self.orders)), Some(upper_odds(self.orders))];
        odds.map(|odds| Some(odds? / self.null_ratio?).filter(|ratio| ratio.is_finite()))
    }

    fn ln_p(&self) -> Option<f64> {
        Some(ln_two_sided(self.orders, self.null_ratio?))
    }

    /// A small count stands as the least favourable one, so that a pair's place does not tell it.
    fn score(&self, odds: fn([u64; 2]) -> f64, policy: Policy) -> f64 {
        let [drug_first, marker_first] = self.orders;
        let orders = [
            if policy.is_small(drug_first) { 0 } else { drug_first },
            marker_first.max(*policy.masked_counts(true).end()),
        ];
        self.null_ratio.map_or(0.0, |null_ratio| odds(orders) / null_ratio)
    }
}

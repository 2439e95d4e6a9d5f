//! Counts the two orders of every pair of a drug and a marker, and ranks the pairs.

mod histograms;
mod null_ratio;
mod starts;

use std::cmp::Ordering;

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
use null_ratio::{StartCalendar, null_ratio};
use starts::{ItemStarts, RowStart, gaps};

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
    let of_drugs = ItemStarts::new(input.frame, drugs);
    let of_markers = (!are_same(drugs, markers)).then(|| ItemStarts::new(input.frame, markers));
    let starts = [&of_drugs, of_markers.as_ref().unwrap_or(&of_drugs)];
    let gap = max_gap(input.analysis).unwrap_or(i32::MAX);
    let pairs = count_pairs(input, items, starts, gap);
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
        Ok(shown.map(|pair| pair.among(input.frame, &rows, starts, gap)).collect())
    })?;
    let pairs = pairs.len();
    Ok(SymmetryResults { everyone, drugs, markers, pairs, ranking, histograms, subgroups })
}

/// As in a screen of all pairs of drugs.
fn are_same(drugs: &Items, markers: &Items) -> bool {
    drugs.items == markers.items
        && drugs.offsets == markers.offsets
        && drugs.occurrences == markers.occurrences
}

/// From the starts of a drug and those of a marker.
fn gaps_by_order(frame: &Frame, [drug, marker]: [&[RowStart]; 2], max_gap: i32) -> GapsByOrder {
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
        starts: [&ItemStarts; 2],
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
        let pairings = StartCalendar::new(&[&drug, &marker], max_gap).pairings(&[[0, 1]]);
        let null_ratio = null_ratio(pairings[0]).filter(|_| orders != [0, 0]);
        RankedSequence::new(SequenceCounts { orders, null_ratio, ..self.counts }, &gaps, None)
    }
}

/// The pairs that enough people have, and all pairs of named events.
fn count_pairs(
    input: &Input,
    [drugs, markers]: [&Items; 2],
    [drug_starts, marker_starts]: [&ItemStarts; 2],
    max_gap: i32,
) -> Vec<SequenceCounts> {
    let (least, _) = input.threshold("min_count");
    let are_same = std::ptr::eq(drug_starts, marker_starts);
    let drug_first = drug_starts.count_followed_by(marker_starts, max_gap);
    let marker_first = (!are_same).then(|| marker_starts.count_followed_by(drug_starts, max_gap));
    let marker_first = marker_first.as_ref().unwrap_or(&drug_first);
    let mut pairs = Vec::new();
    for (drug, drug_item) in drugs.items.iter().enumerate() {
        for (marker, marker_item) in markers.items.iter().enumerate() {
            let places = [drug * markers.items.len() + marker, marker * drugs.items.len() + drug];
            let orders = [drug_first[places[0]], marker_first[places[1]]].map(u64::from);
            let is_named = drug_item.system.is_none() && marker_item.system.is_none();
            if (is_named || orders[0] + orders[1] >= least) && drug_item != marker_item {
                pairs.push(SequenceCounts { drug, marker, orders, null_ratio: None });
            }
        }
    }

    // The calendar has the drugs, and then the markers if they are others.
    let further = if are_same { &[] } else { &marker_starts.of_item[..] };
    let items = Vec::from_iter(drug_starts.of_item.iter().chain(further).map(Vec::as_slice));
    let first_marker = items.len() - markers.items.len();
    let wanted =
        pairs.iter().map(|pair| [pair.drug, first_marker + pair.marker].map(|at| at as u32));
    let pairings = StartCalendar::new(&items, max_gap).pairings(&Vec::from_iter(wanted));
    for (pair, pairings) in pairs.iter_mut().zip(pairings) {
        pair.null_ratio = null_ratio(pairings).filter(|_| pair.orders != [0, 0]);
    }
    pairs
}

/// The positions of the pairs with the greatest lower limits, in order. Exact limits are slow, so
/// they are found only where a bound on them could reach the last place.
fn strongest(pairs: &[SequenceCounts], kept: usize, policy: Policy) -> Vec<usize> {
    let Some(last) = kept.min(pairs.len()).checked_sub(1) else { return Vec::new() };
    let bounds = pairs.par_iter().map(|pair| pair.score(bound_on_lower_odds, policy));
    let mut bounds: Vec<ScoredPair> = bounds.zip(0..pairs.len()).collect();
    bounds.select_nth_unstable_by(last, strongest_first);
    let (best, others) = bounds.split_at(last + 1);
    let mut scores = exact_scores(pairs, best, policy);
    let least = scores.iter().map(|(score, _)| *score).fold(f64::INFINITY, f64::min);
    let candidates = Vec::from_iter(others.iter().copied().filter(|(bound, _)| *bound > least));
    scores.extend(exact_scores(pairs, &candidates, policy));
    scores.sort_unstable_by(strongest_first);
    scores[..=last].iter().map(|(_, at)| *at).collect()
}

/// A score, and the position of its pair.
type ScoredPair = (f64, usize);

fn strongest_first(one: &ScoredPair, other: &ScoredPair) -> Ordering {
    other.0.total_cmp(&one.0).then(one.1.cmp(&other.1))
}

fn exact_scores(
    pairs: &[SequenceCounts],
    bounds: &[ScoredPair],
    policy: Policy,
) -> Vec<ScoredPair> {
    bounds.par_iter().map(|(_, at)| (pairs[*at].score(lower_odds, policy), *at)).collect()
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

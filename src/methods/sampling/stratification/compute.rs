//! Each row's stratum, and the weights that standardise each group over the strata.

use std::collections::BTreeMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Sample, Sampled};
use crate::methods::sampling::balance::compute::{BalancedSample, SmdDenominator, assess};
use crate::methods::sampling::propensity::Arms;
use crate::methods::shared::input::Input;
use crate::stats::summary::quantile;

pub(super) struct Stratification {
    pub balance: BalancedSample,
    /// Each group's people in each stratum that is kept, from the lowest scores up.
    pub strata: [Vec<Members>; 2],
    pub has_dropped: bool,
}

pub(super) fn compute(input: &Input) -> Result<Stratification, Diagnostic> {
    let arms = Arms::new(input)?;
    let used = &arms.rows.used;
    let scores = arms.scores(input);
    let log_odds = scores.as_ref().map_or(&[][..], |scores| &scores.log_odds);
    let stratum_of = strata(log_odds, input.analysis.count("strata") as usize);
    let (stratum_of, sizes) = with_both_groups(&stratum_of, &arms.is_exposed);
    let totals = [0, 1].map(|arm| sizes.iter().map(|size| size[arm]).sum::<f64>());
    let mut weights = vec![0.0; used.len()];
    let mut of_row = vec![None; input.frame.rows()];
    let mut entries = Vec::new();
    for (at, stratum) in stratum_of.iter().enumerate() {
        let Some(stratum) = *stratum else { continue };
        let arm = usize::from(arms.is_exposed[at]);
        let size = sizes[stratum];
        // The stratum's share of everyone, over its share of this group (Hong 2010).
        weights[at] = (size[0] + size[1]) * totals[arm] / ((totals[0] + totals[1]) * size[arm]);
        of_row[used[at]] = Some(stratum);
        entries.push(Sampled {
            set: Some(stratum as u32),
            weight: weights[at],
            score: scores.as_ref().ok().map(|scores| scores.probability(at)),
            ..Sampled::of(input.frame, used[at])
        });
    }
    let no_overlap = sizes.is_empty().then_some("the groups do not overlap: no stratum has both");
    let obstacle = scores.as_ref().err().copied().or(no_overlap);
    let sample =
        Sample { has_sets: false, has_strata: true, ..Sample::new(input.frame, entries, obstacle) };
    Ok(Stratification {
        balance: assess(
            input,
            &arms,
            sample,
            &weights,
            SmdDenominator::Pooled,
            scores.as_ref().ok(),
        ),
        strata: [false, true].map(|arm| {
            input.frame.tally(sizes.len(), |row| {
                of_row[row].filter(|_| arms.rows.case_of(row) == Some(arm))
            })
        }),
        has_dropped: stratum_of.contains(&None),
    })
}

/// Numbers that rise with the score, as from R's `cut` at the quantiles. Equal scores stay together,
/// and those that fill a whole stratum have one to themselves.
fn strata(scores: &[f64], count: usize) -> Vec<usize> {
    let mut sorted = scores.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let cuts =
        Vec::from_iter((1..=count).filter_map(|at| quantile(&sorted, at as f64 / count as f64)));
    Vec::from_iter(scores.iter().map(|score| {
        let below = cuts.partition_point(|cut| cut < score);
        below + usize::from(cuts.get(below + 1) == Some(score))
    }))
}

/// Numbers from 0 the strata that have both groups, and gives the size of each group in those.
fn with_both_groups(
    stratum_of: &[usize],
    is_exposed: &[bool],
) -> (Vec<Option<usize>>, Vec<[f64; 2]>) {
    let mut sizes: BTreeMap<usize, [f64; 2]> = BTreeMap::new();
    for (stratum, is_exposed) in stratum_of.iter().zip(is_exposed) {
        sizes.entry(*stratum).or_default()[usize::from(*is_exposed)] += 1.0;
    }
    sizes.retain(|_, size| !size.contains(&0.0));
    let (kept, sizes): (Vec<_>, _) = sizes.into_iter().unzip();
    (stratum_of.iter().map(|stratum| kept.binary_search(stratum).ok()).collect(), sizes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// R 4.5: `cut(x, quantile(x, 0:3 / 3), include.lowest = TRUE, labels = FALSE) - 1`.
    #[test]
    fn strata_are_cut_at_the_quantiles() {
        assert_eq!(strata(&[7.0, 1.0, 3.0, 2.0, 5.0, 4.0, 6.0], 3), [2, 0, 0, 0, 1, 1, 2]);
    }

    #[test]
    fn a_score_that_most_share_is_not_pooled_with_a_rarer_one() {
        let mut scores = vec![0.6; 20];
        scores[0] = 0.1;
        assert_eq!(strata(&scores, 5)[..2], [0, 1]);
        scores[0] = 0.9;
        assert_eq!(strata(&scores, 5)[..2], [4, 1]);
    }
}

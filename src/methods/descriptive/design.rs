//! The weights and clusters of the entries that a descriptive method reads.

use crate::methods::shared::dependence::{Dependence, MatchedSets};
use crate::methods::shared::groups::Grouping;
use crate::methods::shared::input::Input;
use crate::results::{Basis, CellId, CountId, Draft, Format, Uncertainty};
use crate::stats::weighted::{self, Observation};

pub(super) struct SurveyDesign {
    /// For each row of the frame.
    weights: Vec<f64>,
    clusters: Vec<u32>,
    /// `, with errors clustered by matched set`.
    pub errors: String,
    pub has_few_clusters: bool,
    /// A sentence on where the weights come from, unless all are 1.
    pub weighting: Option<&'static str>,
}

impl SurveyDesign {
    /// `None` where every entry weighs 1 and is of a different person.
    pub fn of(input: &Input) -> Option<SurveyDesign> {
        let has_repeats = input.has_repeats();
        let weighted = input.sample.filter(|sample| sample.has_weights);
        if weighted.is_none() && !has_repeats {
            return None;
        }
        let rows = Vec::from_iter(0..input.frame.rows());
        let dependence = Dependence::new(input, &rows, has_repeats, MatchedSets::Clusters);
        Some(SurveyDesign {
            has_few_clusters: dependence.has_few_clusters(),
            weights: dependence.weights.unwrap_or_else(|| vec![1.0; rows.len()]),
            clusters: dependence.clusters?,
            errors: dependence.errors,
            weighting: weighted.map(|sample| match sample.has_sets {
                true => "The sets differ in size, so controls are weighted to give those of each set the same weight in all.",
                false if sample.has_strata => "Each group is weighted to the whole sample’s distribution over the strata of the propensity score.",
                false => "Each entry has the weight that the sample gives it.",
            }),
        })
    }

    pub fn is_weighted(&self) -> bool {
        self.weighting.is_some()
    }

    /// The known values of all rows, and then of each group.
    pub fn columns<T: Copy>(
        &self,
        grouping: &Grouping,
        value_of: impl Fn(usize) -> Option<T>,
    ) -> Vec<Vec<Observation<T>>> {
        let mut columns = vec![Vec::new(); 1 + grouping.groups.len()];
        for (row, (&weight, &cluster)) in self.weights.iter().zip(&self.clusters).enumerate() {
            let Some(value) = value_of(row) else { continue };
            let observation = Observation { value, weight, cluster };
            columns[0].push(observation);
            if let Some(column) = grouping.of_row.get(row).and_then(|at| columns.get_mut(1 + at)) {
                column.push(observation);
            }
        }
        columns
    }
}

/// Each class's share of the weight. `None` if all weigh the same, so that counts give the shares.
pub(super) fn weighted_shares(rows: &[Observation<usize>], classes: usize) -> Option<Vec<f64>> {
    rows.iter().any(|row| row.weight != rows[0].weight).then(|| {
        let totals = weighted::totals(rows, classes);
        let total: f64 = totals.iter().sum();
        totals.into_iter().map(|weight| weight / total).collect()
    })
}

/// The cell of each class's percentage, whose counts are `parts` of `whole`. `others` are the
/// counts that a class's percentage could also tell.
pub(super) fn percents(
    draft: &mut Draft,
    weighted_shares: Option<&[f64]>,
    parts: &[CountId],
    whole: CountId,
    others: impl Fn(usize) -> Vec<CountId>,
) -> Vec<CellId> {
    Vec::from_iter(parts.iter().enumerate().map(|(class, part)| {
        let mut basis = Basis { sensitive_to: others(class), ..Basis::default() };
        let Some(share) = weighted_shares.map(|shares| shares[class]) else {
            // This is a share of counts, and must not undo their rounding.
            return draft.share(*part, whole, Format::Percent, &basis);
        };
        basis.reveals.extend([*part, whole]);
        let uncertainty = Uncertainty::of_share(share, draft.members(whole).people).scaled(100.0);
        draft.estimate(100.0 * share, uncertainty, Format::Percent, &basis)
    }))
}

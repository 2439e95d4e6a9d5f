//! How the weights of a sample are spread.

use crate::base::members::Members;
use crate::methods::sampling::propensity::Arms;
use crate::methods::sampling::{ON, PROPENSITY};
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::predictors;
use crate::stats::summary::{mean, variance};

const CUTS: [f64; 10] = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0];

pub(super) struct WeightDistribution {
    pub mean: f64,
    pub sd: f64,
    pub greatest: f64,
    /// The fewest of one group who share a level with whoever has that weight. With few variables,
    /// the weight is a published count over theirs.
    pub like_greatest: Option<Members>,
    pub cuts: Vec<f64>,
    /// Each group's people under the first cut, from there to the next, and so on.
    pub bands: [Vec<Members>; 2],
}

impl WeightDistribution {
    /// `weights` has one for each row in use, which is 0 if the row is not in the sample.
    pub fn new(input: &Input, arms: &Arms, weights: &[f64]) -> Option<Self> {
        let kept = Vec::from_iter(weights.iter().copied().filter(|weight| *weight > 0.0));
        let mean = mean(&kept)?;
        let mut of_row = vec![0.0; input.frame.rows()];
        arms.rows.used.iter().zip(weights).for_each(|(row, weight)| of_row[*row] = *weight);
        let tally = |cuts: &[f64]| {
            [false, true].map(|arm| {
                input.frame.tally(cuts.len() + 1, |row| {
                    let is_counted = of_row[row] > 0.0 && arms.rows.case_of(row) == Some(arm);
                    is_counted.then(|| cuts.partition_point(|cut| *cut <= of_row[row]))
                })
            })
        };
        let cuts = inner_cuts(input, &tally(&CUTS));
        let heaviest =
            (0..of_row.len()).max_by(|one, other| of_row[*one].total_cmp(&of_row[*other]))?;
        Some(WeightDistribution {
            mean,
            sd: variance(&kept).unwrap_or(0.0).sqrt(),
            greatest: of_row[heaviest],
            like_greatest: fewest_alike(input, arms, heaviest),
            bands: tally(&cuts),
            cuts,
        })
    }
}

/// Without those at either end that mark off no one, or too few of a group.
fn inner_cuts(input: &Input, bands: &[Vec<Members>; 2]) -> Vec<f64> {
    let is_sound = |range: std::ops::Range<usize>| {
        let people =
            bands.each_ref().map(|arm| arm[range.clone()].iter().map(|it| it.people).sum::<u64>());
        people != [0, 0] && !people.iter().any(|people| input.policy.is_small(*people))
    };
    let first = (0..CUTS.len()).find(|at| is_sound(0..at + 1)).unwrap_or(CUTS.len());
    let last = (first..CUTS.len()).rfind(|at| is_sound(at + 1..CUTS.len() + 1));
    last.map_or(Vec::new(), |last| CUTS[first..=last].to_vec())
}

fn fewest_alike(input: &Input, arms: &Arms, row: usize) -> Option<Members> {
    let all = [ON.name, PROPENSITY.name].map(|setting| predictors(input, setting, &arms.rows));
    let alike = all.iter().flatten().filter(|predictor| predictor.is_discrete).map(|predictor| {
        input.frame.count(|other| {
            arms.rows.case_of(other) == arms.rows.case_of(row)
                && predictor.class_of(other) == predictor.class_of(row)
        })
    });
    alike.min_by_key(|members| members.people)
}

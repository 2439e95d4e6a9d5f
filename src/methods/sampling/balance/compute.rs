//! The groups' sizes, the balance of all terms, and the score's overlap.

use super::codes::CodeBalance;
use super::comparability::{auc, equipoise, greatest_smd, preference_scores};
use crate::base::members::Members;
use crate::frame::{Comparability, Sample};
use crate::methods::sampling::ON;
use crate::methods::sampling::propensity::Arms;
use crate::methods::sampling::score_model::Scores;
use crate::methods::sampling::sets::CALIPERS;
pub use crate::methods::shared::balance::variables::SmdDenominator;
use crate::methods::shared::balance::variables::{ArmCounts, VariableBalance, WeightedArms};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::RowCounts;
use crate::methods::shared::terms::Predictor;
use crate::plan::CaliperWidth;
use crate::stats::weighted::kish_size;

/// An exact variable with more levels is an id, such as a practice, and would swamp the table.
const MOST_EXACT_LEVELS: usize = 20;
const BINS: usize = 20;

/// The results of `match`, `weight` and `stratify`.
pub struct BalancedSample {
    pub sample: Sample,
    pub rows: RowCounts,
    /// Each group's key and title.
    pub names: [(String, String); 2],
    pub sizes: ArmCounts,
    pub all_kept: Members,
    pub effective_sizes: [f64; 2],
    /// Whether any weight is other than 0 or 1.
    pub is_weighted: bool,
    pub denominator: SmdDenominator,
    pub variables: Vec<VariableBalance>,
    pub is_firth: bool,
    pub codes: Option<CodeBalance>,
    pub overlap: Option<ScoreBins>,
}

pub struct ScoreBins {
    /// Otherwise they are of the propensity score itself.
    pub are_of_preference: bool,
    /// The score at which equal bins from 0 end.
    pub top: f64,
    pub people: [Vec<Members>; 2],
}

/// `weights` has one for each row in use, which is 0 if the row is not in the sample.
pub fn assess<'a>(
    input: &Input<'a>,
    arms: &Arms<'a>,
    sample: Sample,
    weights: &[f64],
    denominator: SmdDenominator,
    scores: Option<&Scores>,
) -> BalancedSample {
    let frame = input.frame;
    let mut is_kept = vec![false; frame.rows()];
    arms.rows.used.iter().zip(weights).for_each(|(row, weight)| is_kept[*row] = *weight > 0.0);
    let groups = WeightedArms {
        frame,
        rows: &arms.rows,
        is_exposed: &arms.is_exposed,
        weights,
        is_kept,
        denominator,
    };
    let near = frame.variables(CALIPERS.name).zip(input.analysis.calipers());
    let near = near.filter_map(|(variable, width)| {
        let is_exact = frame.variables(ON.name).any(|exact| exact.name == variable.name);
        (matches!(width, CaliperWidth::Number(_)) && !is_exact).then_some(variable)
    });
    let exact = frame.variables(ON.name).chain(near).filter(|variable| {
        let levels = variable.values.as_category().map_or(0, |category| category.levels.len());
        let is_in_score = arms.predictors.iter().any(|other| other.variable.name == variable.name);
        levels <= MOST_EXACT_LEVELS && !is_in_score
    });
    let exact = Vec::from_iter(exact.map(|variable| Predictor::new(input, variable, &arms.rows)));
    let predictors = exact.iter().chain(&arms.predictors);
    let lasso = scores.and_then(|scores| scores.lasso.as_ref());
    let codes = arms.codes.as_ref().map(|codes| CodeBalance::new(input, &groups, codes, lasso));
    let sizes = groups.count(1, |_| Some(0));
    let variables = Vec::from_iter(predictors.map(|predictor| groups.variable(predictor)));
    let comparability = comparability(input, &sizes, &variables, codes.as_ref(), scores);
    BalancedSample {
        sample: Sample { comparability, ..sample },
        rows: arms.rows.count(frame),
        names: arms.names.clone(),
        sizes,
        all_kept: frame.count(|row| groups.is_kept[row]),
        effective_sizes: [0, 1].map(|arm| kish_size(groups.of_arm(arm).map(|at| weights[at]))),
        is_weighted: weights.iter().any(|weight| ![0.0, 1.0].contains(weight)),
        denominator,
        variables,
        codes,
        is_firth: scores.is_some_and(|scores| scores.is_firth),
        // The picture of overlap is of every row, so it goes where some have no score.
        overlap: scores
            .filter(|it| it.log_odds.len() == weights.len())
            .map(|it| overlap(&groups, it)),
    }
}

fn comparability(
    input: &Input,
    [before, kept, _]: &ArmCounts,
    variables: &[VariableBalance],
    codes: Option<&CodeBalance>,
    scores: Option<&Scores>,
) -> Comparability {
    let [before, kept] = [before, kept].map(|arms| arms.each_ref().map(|arm| arm[0].people));
    let smds = variables.iter().flat_map(|variable| {
        variable.rows.iter().filter_map(|row| {
            let with: u64 = variable.counts[0].iter().map(|arm| arm[row.class].people).sum();
            let without = (before[0] + before[1]).saturating_sub(with);
            let rarer = if variable.is_discrete { with.min(without) } else { with + without };
            Some((row.smds[1].filter(|_| !input.policy.is_small(rarer))?, rarer))
        })
    });
    let of_codes = codes.into_iter().flat_map(|codes| &codes.all);
    let smds = smds.chain(of_codes.filter_map(|term| Some((term.smds[1]?, term.rarer))));
    Comparability {
        auc: scores.and_then(|it| auc(&it.log_odds, &it.outcome, before[0].min(before[1]))),
        equipoise: scores.map(|scores| {
            let preferences = preference_scores(&scores.log_odds, &scores.outcome);
            equipoise(&preferences, before[0] + before[1])
        }),
        max_smd_after: greatest_smd(smds, kept[0].min(kept[1])),
    }
}

/// OHDSI's large-scale scores are customarily drawn as preference scores.
fn overlap(groups: &WeightedArms, scores: &Scores) -> ScoreBins {
    let are_of_preference = scores.lasso.is_some();
    let scores = match are_of_preference {
        true => preference_scores(&scores.log_odds, &scores.outcome),
        false => (0..scores.log_odds.len()).map(|at| scores.probability(at)).collect(),
    };
    let highest = scores.iter().copied().fold(0.0, f64::max);
    let top = [0.02, 0.05, 0.1, 0.2, 0.5].into_iter().find(|top| highest < *top);
    let top = top.filter(|_| !are_of_preference).unwrap_or(1.0);
    let mut bin_of = vec![0; groups.frame.rows()];
    for (row, score) in groups.rows.used.iter().zip(scores) {
        bin_of[*row] = ((score / top * BINS as f64) as usize).min(BINS - 1);
    }
    ScoreBins { are_of_preference, top, people: groups.tally(BINS, |row| Some(bin_of[row])) }
}

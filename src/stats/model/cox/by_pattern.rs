//! The partial likelihood of a design with few distinct rows, from each day's totals of those. It is
//! that of [`Efron`](super::efron::Efron), but a step takes no time for each row.

use nalgebra::{DMatrix, DVector};

use super::efron::TiedEvents;
use super::partial_likelihood::PartialLikelihood;
use crate::stats::model::by_row::{DesignRows, add_scaled, dot};
use crate::stats::model::design::DesignMatrix;
use crate::stats::model::error::ModelError;
use crate::stats::model::likelihood::{Derivatives, Likelihood};
use crate::stats::model::patterns::Patterns;

const MOST_PATTERNS: usize = 128;

pub(super) struct PatternTotals<'a> {
    cox: &'a PartialLikelihood,
    /// A spell with each pattern.
    examples: Vec<u32>,
    /// For each day and pattern, Σ weight·e^offset over those at risk and over those who fail.
    at_risk: Vec<f64>,
    failing: Vec<f64>,
    /// The weight of each pattern's events.
    events: Vec<f64>,
    /// Σ weight·offset over the events.
    constant: f64,
}

impl PartialLikelihood {
    pub(super) fn by_pattern(&self, design: &DesignMatrix) -> Option<PatternTotals<'_>> {
        let most = MOST_PATTERNS.min(self.sets.rows.len() / self.sets.days.len().max(1));
        Some(PatternTotals::new(self, &Patterns::new(design, most)?))
    }
}

impl<'a> PatternTotals<'a> {
    fn new(cox: &'a PartialLikelihood, patterns: &Patterns) -> Self {
        let sets = &cox.sets;
        let mut examples = vec![0; patterns.count];
        (0..).zip(&patterns.of_rows).for_each(|(spell, at)| examples[*at as usize] = spell);
        let pattern_of = |row: usize| patterns.of_rows[sets.sources[row] as usize] as usize;
        let (at_risk, failing) = sets.sums_by_day(patterns.count, |row, sums| {
            let factor = sets.offset.as_ref().map_or(1.0, |offset| libm::exp(offset[row]));
            sums[pattern_of(row)] += sets.rows[row].weight * factor;
        });
        let mut events = vec![0.0; patterns.count];
        let mut constant = 0.0;
        for row in sets.days.iter().flat_map(|day| day.failing()) {
            events[pattern_of(row)] += sets.rows[row].weight;
            constant += sets.offset.as_ref().map_or(0.0, |all| sets.rows[row].weight * all[row]);
        }
        PatternTotals { cox, examples, at_risk, failing, events, constant }
    }
}

/// Sets `sums` to Σ risk·x over the patterns, and gives Σ risk.
fn moments(design: &DesignRows, totals: &[f64], ratios: &[f64], sums: &mut [f64]) -> f64 {
    sums.fill(0.0);
    let risks = totals.iter().zip(ratios).map(|(total, ratio)| total * ratio);
    risks
        .clone()
        .enumerate()
        .for_each(|(pattern, risk)| add_scaled(sums, risk, design.row(pattern)));
    risks.sum()
}

impl Likelihood for PatternTotals<'_> {
    /// The patterns, and all spells.
    type Layout<'d> = (DesignRows, DesignMatrix<'d>);

    fn lay_out<'d>(&self, design: &DesignMatrix<'d>) -> Self::Layout<'d> {
        (DesignRows::new(design, &self.examples), design.clone())
    }

    fn start(&self, (patterns, _): &Self::Layout<'_>) -> DVector<f64> {
        self.cox.start(patterns)
    }

    fn derivatives(&self, (patterns, _): &Self::Layout<'_>, beta: &DVector<f64>) -> Derivatives {
        let count = self.examples.len();
        let predictors =
            Vec::from_iter((0..count).map(|at| dot(patterns.row(at), beta.as_slice())));
        let ratios = Vec::from_iter(predictors.iter().copied().map(libm::exp));
        let mut ln_likelihood = self.constant + dot(&predictors, &self.events);
        let mut hazards = vec![0.0; count];
        let mut means = DMatrix::zeros(patterns.width, patterns.width);
        let [mut of_all, mut of_failing] = [(); 2].map(|_| vec![0.0; patterns.width]);
        let totals = self.at_risk.chunks(count).zip(self.failing.chunks(count));
        for (day, (at_risk, failing)) in self.cox.sets.days.iter().zip(totals) {
            let all_risk = moments(patterns, at_risk, &ratios, &mut of_all);
            let failing_risk = moments(patterns, failing, &ratios, &mut of_failing);
            let ties = TiedEvents::new(day.events, day.weight, all_risk, failing_risk);
            ln_likelihood -= ties.ln_denominators;
            add_scaled(&mut hazards, ties.hazard, at_risk);
            add_scaled(&mut hazards, -ties.tied_hazard, failing);
            ties.add_squared_means(&mut means, 1.0, &of_all, &of_failing);
        }
        means.fill_lower_triangle_with_upper_triangle();
        let (score, squares) = patterns.cross_products(|at| {
            let expected = ratios[at] * hazards[at];
            (self.events[at] - expected, expected)
        });
        Derivatives { ln_likelihood, score, information: squares - means }
    }

    fn score_variance(
        &self,
        (_, spells): &Self::Layout<'_>,
        beta: &DVector<f64>,
    ) -> Option<Result<DMatrix<f64>, ModelError>> {
        self.cox.clusters.as_ref()?;
        self.cox.score_variance(&self.cox.lay_out(spells), beta)
    }

    fn negligible_information(&self) -> f64 {
        self.cox.negligible_information()
    }
}

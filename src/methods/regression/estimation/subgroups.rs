//! An exposure's effect in each group of another variable, from one model with their product.

use super::counts::{FEW_CLUSTERS_IN_GROUP, GroupCounts, ModelData, VariableCounts};
use super::fitting::{Fitting, MaybeFit, model_of};
use super::joint_tests::{JointTest, pooled_test};
use super::model::{ModelFamily, ModelRows, Response};
use crate::base::diagnostic::Diagnostic;
use crate::frame::Variable;
use crate::methods::shared::dependence::MatchedSets;
use crate::methods::shared::estimates::MaybeEstimate;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::MERGE_LEVELS;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::terms::{Predictor, TermColumn};
use crate::results::Scale;
use crate::stats::model::{Contrast, Fit, ModelError};

const MOST_EFFECTS: usize = 100;
/// The terms of a subgroup model's design start with these two.
const OF_SUBGROUP: usize = 0;
const OF_EXPOSURE: usize = 1;

/// For one variable of `subgroups:`.
pub struct SubgroupEffects<'a> {
    pub subgroups: VariableCounts<'a>,
    pub exposures: Vec<ExposureInSubgroups>,
}

pub struct ExposureInSubgroups {
    pub term: usize,
    /// For each subgroup, the counts of the exposure's classes, and last of those without one.
    pub counts: Vec<Vec<GroupCounts>>,
    /// For each subgroup, one for each column of the exposure.
    pub effects: Vec<Vec<MaybeEstimate>>,
    /// For each subgroup, why its counts alone leave it without estimates, and out of the test.
    obstacles: Vec<Option<&'static str>>,
    pub interaction_ln_p: Option<f64>,
    /// The relative excess risk due to interaction, where both variables have two levels.
    pub reri: Option<MaybeEstimate>,
}

/// The columns of a model by subgroup.
struct SubgroupDesign {
    /// Of all subgroups but the reference.
    indicators: Vec<TermColumn>,
    exposure: Vec<TermColumn>,
    /// Those of the exposure, within each subgroup in turn.
    products: Vec<TermColumn>,
    others: Vec<Vec<TermColumn>>,
}

impl<'a> SubgroupEffects<'a> {
    /// With its counts, and no estimates yet. `exposures` has each one's term and classes.
    pub fn new(
        input: &Input,
        data: &ModelData,
        rows: &ModelRows,
        variable: &'a Variable,
        exposures: &[(usize, &Predictor)],
        reason: &'static str,
    ) -> Result<Self, Diagnostic> {
        let levels = variable.values.as_category().map_or(0, |category| category.levels.len());
        if exposures.iter().any(|(_, exposure)| levels * exposure.classes.len() > 2 * MOST_EFFECTS)
        {
            return Err(input.past_limit(variable.group, "effects", MOST_EFFECTS, MERGE_LEVELS));
        }
        let subgroups = data.variable(input, rows, Predictor::new(input, variable, &rows.analysed));
        // Those in no subgroup are counted too, since the others' counts would tell theirs.
        let groups = subgroups.groups.len();
        let exposures = exposures.iter().map(|(term, exposure)| {
            let classes = exposure.classes.len();
            let mut counts = data.response.tally(input, rows, groups * (classes + 1), |row| {
                let class = exposure.class_of(row).unwrap_or(classes);
                Some(subgroups.predictor.class_of(row).unwrap_or(levels) * (classes + 1) + class)
            });
            let counts =
                Vec::from_iter((0..groups).map(|_| Vec::from_iter(counts.drain(..=classes))));
            ExposureInSubgroups {
                term: *term,
                obstacles: counts[..levels]
                    .iter()
                    .map(|groups| obstacle(&data.response, groups))
                    .collect(),
                counts,
                effects: vec![vec![Err(reason); classes.saturating_sub(1)]; levels],
                interaction_ln_p: None,
                reri: (levels == 2 && classes == 2 && exposure.is_discrete).then_some(Err(reason)),
            }
        });
        Ok(SubgroupEffects { exposures: exposures.collect(), subgroups })
    }

    /// Those whose subgroup is not known are left out of these models only.
    pub fn estimate(&mut self, fitting: Fitting, family: &dyn ModelFamily) {
        let predictor = &self.subgroups.predictor;
        if self.subgroups.groups.len() == predictor.classes.len() {
            return self.exposures.iter_mut().for_each(|found| found.estimate(fitting, predictor));
        }
        let statuses = fitting.rows.analysed.statuses.iter().enumerate().map(|(row, status)| {
            if predictor.class_of(row).is_some() { *status } else { RowStatus::Incomplete }
        });
        let known = AnalysisRows::new(statuses.collect());
        let rows = family.model_rows(fitting.input, known, MatchedSets::Strata);
        let model = model_of(fitting.input, family, &rows);
        for found in &mut self.exposures {
            match &model {
                Ok(model) => {
                    found.estimate(Fitting { rows: &rows, model: &**model, ..fitting }, predictor)
                }
                Err(reason) => {
                    found.effects.iter_mut().for_each(|effects| effects.fill(Err(reason)))
                }
            }
        }
    }
}

impl ExposureInSubgroups {
    fn estimate(&mut self, fitting: Fitting, subgroups: &Predictor) {
        let fits = fitting.each(|_, variables| self.fit(&fitting, subgroups, variables));
        self.interaction_ln_p = pooled_test(fits.iter().map(|(_, test)| test));
        let fits = Vec::from_iter(fits.iter().map(|(fit, _)| fit));
        for (subgroup, effects) in self.effects.iter_mut().enumerate() {
            let first = subgroup * effects.len();
            for (position, effect) in (first..).zip(effects) {
                *effect = match self.obstacles[subgroup] {
                    Some(reason) => Err(reason),
                    None => fitting.coefficient(&fits, OF_EXPOSURE, position),
                };
            }
        }
        let has_effects = self.effects.iter().flatten().all(Result::is_ok);
        self.reri = (self.reri.filter(|_| has_effects && fitting.scale == Scale::Ratio))
            .map(|_| fitting.estimate(&fits, Scale::Difference, reri));
    }

    /// The model has the exposure once for each subgroup, so that a subgroup without an estimate
    /// costs the others nothing. The test is that its coefficients are equal between subgroups.
    fn fit(
        &self,
        fitting: &Fitting,
        subgroups: &Predictor,
        variables: &[Variable],
    ) -> (MaybeFit, Option<JointTest>) {
        let rows = &fitting.rows.design_rows;
        let levels = Vec::from_iter(rows.iter().filter_map(|row| subgroups.class_of(*row)));
        let mut indicators =
            Vec::from_iter((0..subgroups.classes.len()).map(|subgroup| {
                TermColumn::of_flags(levels.iter().map(|level| *level == subgroup))
            }));
        let mut others = fitting.columns(variables);
        let exposure = others.remove(self.term);
        let products = Vec::from_iter(indicators.iter().flat_map(|indicator| {
            exposure.iter().map(|column| column.times(indicator, rows.len()))
        }));
        // What the subgroup and its product already say would leave both without an estimate.
        let ones = TermColumn::of_flags(rows.iter().map(|_| true));
        let spanned = Vec::from_iter([&ones].into_iter().chain(&exposure));
        for columns in &mut others {
            columns.retain(|column| !spanned.iter().any(|of| is_multiple(column, of, &levels)));
        }
        let reference = self.obstacles.iter().position(Option::is_none).unwrap_or(levels[0]);
        indicators.remove(reference);

        let design = fitting.design([&indicators, &products].into_iter().chain(&others));
        let by_subgroup = fitting.with_firth_limits(fitting.model.fit(&design), &design);

        let design = SubgroupDesign { indicators, exposure, products, others };
        let test = self.test_interaction(fitting, design, reference, &by_subgroup);
        (by_subgroup, test)
    }

    fn test_interaction(
        &self,
        fitting: &Fitting,
        SubgroupDesign { indicators, exposure, products, others }: SubgroupDesign,
        reference: usize,
        by_subgroup: &MaybeFit,
    ) -> Option<JointTest> {
        let width = exposure.len();
        let mut untested = Vec::new();
        let mut tested = Vec::new();
        // Each tested column of `by_subgroup`, with that of the reference.
        let mut pairs = Vec::new();
        for (position, product) in products.into_iter().enumerate() {
            match position / width {
                subgroup if subgroup == reference => {}
                subgroup if self.obstacles[subgroup].is_some() => untested.push(product),
                _ => {
                    tested.push(product);
                    let pair = [position, reference * width + position % width];
                    pairs.push(pair.map(|product| indicators.len() + product));
                }
            }
        }
        let reduced = [&indicators, &exposure].into_iter().chain(&others).chain([&untested]);
        if let Some(full) = by_subgroup.as_ref().ok().filter(|full| !full.fit.is_firth)
            && let Some(differences) = full.fit.differences(&pairs)
        {
            return match fitting.tests_by_likelihood(full) {
                true => fitting.likelihood_ratio(full, &fitting.design(reduced)),
                false => fitting.wald_test(full, differences),
            };
        }
        // Firth's test, and one that must skip aliased columns, need the model with a main effect.
        let terms = reduced.chain([&tested]);
        let columns = Vec::from_iter(terms.clone().flatten());
        let positions = Vec::from_iter(columns.len() - tested.len()..columns.len());
        fitting.joint_test(&columns, &fitting.model.fit(&fitting.design(terms)).ok()?, &positions)
    }
}

/// `groups` are a subgroup's classes of exposure, and last its rows without one.
fn obstacle(response: &Response, groups: &[GroupCounts]) -> Option<&'static str> {
    let [others, cases] =
        [0, 1].map(|at| groups.iter().map(|group| group.by_outcome[at].rows).sum::<u64>());
    match response {
        _ if others + cases == 0 => Some("no one is in this subgroup"),
        Response::YesOrNo if others == 0 => Some("everyone in this subgroup has the outcome"),
        Response::YesOrNo | Response::TimeToEvent | Response::Count { .. } if cases == 0 => {
            Some("no one in this subgroup has the outcome")
        }
        _ if groups[..groups.len() - 1].iter().any(|group| group.has_few_clusters) => {
            Some(FEW_CLUSTERS_IN_GROUP)
        }
        _ => None,
    }
}

/// Whether one column is the other times a number that depends only on the row's level.
fn is_multiple(column: &TermColumn, of: &TermColumn, levels: &[usize]) -> bool {
    let [values, units] = [column, of].map(|column| column.to_dense(levels.len()));
    let mut factors = vec![None; levels.iter().max().map_or(0, |last| last + 1)];
    values.iter().zip(units.iter()).zip(levels).all(|((value, unit), level)| match *unit == 0.0 {
        true => *value == 0.0,
        false => *factors[*level].get_or_insert(value / unit) == value / unit,
    })
}

/// R₁₁ − R₁₀ − R₀₁ + 1, against those with neither, by the delta method (Hosmer and Lemeshow, 1992).
fn reri(fit: &Fit) -> Result<Contrast, ModelError> {
    let columns = Vec::from_iter(fit.columns_of(OF_SUBGROUP).chain(fit.columns_of(OF_EXPOSURE)));
    let [subgroup, in_first, in_second] = columns[..] else { return Err(ModelError::Aliased) };
    let of_subgroup = libm::exp(fit.coefficient(subgroup)?.value);
    let of_exposure = libm::exp(fit.coefficient(in_first)?.value);
    let of_both = of_subgroup * libm::exp(fit.coefficient(in_second)?.value);
    let gradient =
        [(subgroup, of_both - of_subgroup), (in_first, -of_exposure), (in_second, of_both)];
    Ok(Contrast {
        value: of_both - of_exposure - of_subgroup + 1.0,
        ..fit.contrast(0.0, &gradient)?
    })
}

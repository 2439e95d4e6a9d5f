//! One model for each variable of `subgroups:`, in which only the exposures' effects differ by level.

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Category, Variable};
use crate::methods::self_controlled::estimation::{
    SelfControlledModel, StrataCounts, WithinPersonFit,
};
use crate::methods::self_controlled::periods::CaseStratum;
use crate::methods::self_controlled::settings::SUBGROUPS;
use crate::methods::shared::estimates::MaybeEstimate;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{MERGE_LEVELS, level_title, unnameable};
use crate::methods::shared::terms::TermColumn;
use crate::stats::ChiSquared;

const MOST_COLUMNS: usize = 300;

pub struct SubgroupModel {
    pub name: String,
    pub label: String,
    pub levels: Vec<CaseSubgroup>,
    /// All entries in each level, cases or not, and then those without a level.
    pub entries: Vec<Members>,
    /// The cases, and their events, whose subgroup is unknown.
    pub unknown: [Members; 2],
    /// For each exposure, of Wald's test that it has one effect in all subgroups with an estimate.
    pub interaction_ln_p: Vec<Option<f64>>,
}

pub struct CaseSubgroup {
    pub name: String,
    /// `None` if too few have the level for it to be named.
    pub title: Option<String>,
    pub cases: StrataCounts,
    pub time_controls: Option<StrataCounts>,
    /// For each column of each exposure.
    pub estimates: Vec<Vec<MaybeEstimate>>,
}

pub fn fit_subgroups(
    input: &Input,
    model: &SelfControlledModel,
) -> Result<Vec<SubgroupModel>, Diagnostic> {
    let variables = input.frame.variables(SUBGROUPS.name).filter(|_| !input.is_variant);
    let variables = variables.filter_map(|it| Some((it, it.values.as_category()?)));
    let width: usize = model.exposures().iter().map(|term| term.columns.len()).sum();
    variables
        .map(|(variable, category)| match category.levels.len() * width <= MOST_COLUMNS {
            true => Ok(SubgroupModel::new(input, model, variable, &category)),
            false => Err(input.past_limit(SUBGROUPS.name, "terms", MOST_COLUMNS, MERGE_LEVELS)),
        })
        .collect()
}

impl SubgroupModel {
    fn new(
        input: &Input,
        model: &SelfControlledModel,
        variable: &Variable,
        category: &Category,
    ) -> Self {
        let periods = &model.periods;
        let level_count = category.levels.len();
        let in_level = |strata: Vec<&'_ CaseStratum>, level| {
            let strata = strata.into_iter().filter(|it| category.level_of(it.rows.start) == level);
            StrataCounts::new(periods, &Vec::from_iter(strata), model.exposures())
        };
        let fitted = fit_by_level(model, category);
        let counts = (0..level_count).map(|level| in_level(periods.cases(), Some(level)));
        let counts = Vec::from_iter(counts);
        let sizes = Vec::from_iter(counts.iter().map(|counts| counts.size.clone()));
        let is_secret = unnameable(category, &sizes, input.policy);
        let levels = counts.into_iter().enumerate().map(|(level, cases)| {
            let estimates = model.exposures().iter().enumerate().map(|(at, term)| {
                let columns = 0..term.columns.len();
                columns.map(|column| fitted.estimate(at * level_count + level, column)).collect()
            });
            CaseSubgroup {
                name: category.levels[level].name.clone(),
                title: (!is_secret[level]).then(|| level_title(&category.levels[level])),
                cases,
                time_controls: (model.time_controls.is_some())
                    .then(|| in_level(periods.time_controls(), Some(level))),
                estimates: estimates.collect(),
            }
        });
        let unknown = in_level(periods.cases(), None);
        let tests = model.exposures().iter().enumerate().map(|(at, term)| {
            interaction(&fitted, at * level_count..(at + 1) * level_count, term.columns.len())
        });
        SubgroupModel {
            name: variable.name.clone(),
            label: variable.label.clone(),
            levels: levels.collect(),
            entries: (input.frame)
                .tally(level_count + 1, |row| category.level_of(row).or(Some(level_count))),
            unknown: [unknown.size, unknown.events],
            interaction_ln_p: tests.collect(),
        }
    }
}

/// Each exposure is a term for each level, before the other terms.
fn fit_by_level(model: &SelfControlledModel, category: &Category) -> WithinPersonFit {
    let (periods, origins) =
        model.periods.divided_by(|stratum| category.level_of(stratum.rows.start));
    let in_level = |columns: &[TermColumn], wanted: Option<usize>| {
        Vec::from_iter(columns.iter().map(|column| {
            let values = column.to_dense(model.periods.patterns.len());
            TermColumn::new(origins.iter().map(|(pattern, level)| {
                if wanted.is_none_or(|wanted| wanted == *level) { values[*pattern] } else { 0.0 }
            }))
        }))
    };
    let mut terms = Vec::new();
    for term in &model.terms {
        match term.is_exposure() {
            true => terms.extend(
                (0..category.levels.len()).map(|level| in_level(&term.columns, Some(level))),
            ),
            false => terms.push(in_level(&term.columns, None)),
        }
    }
    let strata = Vec::from_iter(&periods.strata);
    WithinPersonFit::new(&periods, &strata, terms, model.time_controls.is_some())
}

/// `terms` are those of one exposure, each with so many columns.
fn interaction(
    fitted: &WithinPersonFit,
    terms: std::ops::Range<usize>,
    width: usize,
) -> Option<f64> {
    let fit = fitted.fit.as_ref().ok()?;
    let pairs = (0..width).flat_map(|column| {
        let estimated = terms.clone().filter(|term| fitted.estimate(*term, column).is_ok());
        let columns = Vec::from_iter(estimated.filter_map(|term| fit.columns_of(term).nth(column)));
        Vec::from_iter(columns.windows(2).map(|pair| [pair[0], pair[1]]))
    });
    let (differences, covariance) = fit.differences(&Vec::from_iter(pairs))?;
    ChiSquared::of(&differences, &covariance).map(ChiSquared::ln_p)
}

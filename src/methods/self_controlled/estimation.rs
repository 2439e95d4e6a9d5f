//! Fits the terms to the periods, for all cases and within subgroups.

use rayon::prelude::*;

use super::counts::{DisjointWindows, PeriodCounts, count_term};
use super::periods::{CaseStratum, ComparedPeriods, members_of};
use super::settings::time_controls;
use super::terms::PatternTerm;
use crate::base::members::Members;
use crate::methods::shared::estimates::{Estimate, MaybeEstimate};
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::{TermColumn, design_matrix};
use crate::results::Scale;
use crate::stats::model::conditional_poisson::ConditionalPoisson;
use crate::stats::model::{self, Fit, ModelError};

/// A model of some strata. With time controls each term is in it twice: for the cases alone, which
/// gives the corrected ratio, and after all those for everyone, which gives the trend.
pub struct WithinPersonFit {
    pub fit: Result<Fit, &'static str>,
    terms: usize,
}

/// What is counted among the cases, or among the time controls.
pub struct StrataCounts {
    pub size: Members,
    pub events: Members,
    /// For each class of each term.
    pub terms: Vec<Vec<PeriodCounts>>,
}

pub struct SelfControlledModel {
    pub periods: ComparedPeriods,
    pub terms: Vec<PatternTerm>,
    pub fitted: WithinPersonFit,
    pub cases: StrataCounts,
    pub windows: DisjointWindows,
    pub time_controls: Option<StrataCounts>,
}

impl WithinPersonFit {
    /// `terms` has the columns of each term.
    pub fn new(
        periods: &ComparedPeriods,
        strata: &[&CaseStratum],
        mut terms: Vec<Vec<TermColumn>>,
        has_time_controls: bool,
    ) -> Self {
        let count = terms.len();
        if strata.iter().all(|stratum| stratum.is_time_control) {
            return WithinPersonFit { fit: Err("there are no cases"), terms: count };
        }
        let rows = periods.patterns.len();
        if has_time_controls {
            let is_case = periods.patterns.iter().map(|pattern| !pattern.is_time_control);
            let is_case = TermColumn::of_flags(is_case);
            let of_cases = terms.iter().map(|columns| {
                Vec::from_iter(columns.iter().map(|column| column.times(&is_case, rows)))
            });
            terms = [of_cases.collect(), terms].concat();
        }
        let people = Vec::from_iter(strata.iter().map(|stratum| stratum.person));
        let likelihood = ConditionalPoisson::new(
            &periods.periods,
            strata.iter().map(|stratum| stratum.periods.clone()),
            rows,
            periods.has_several_of_one_person().then_some(&people),
        );
        let design = design_matrix(rows, terms.iter().map(Vec::as_slice));
        WithinPersonFit { fit: model::fit(&likelihood, &design).map_err(why_none), terms: count }
    }

    /// The sum of one column of each of some terms.
    fn sum_of(&self, terms: &[usize], column: usize) -> MaybeEstimate {
        let fit = self.fit.as_ref().map_err(|reason| *reason)?;
        let columns = terms.iter().filter_map(|term| fit.columns_of(*term).nth(column));
        let factors = Vec::from_iter(columns.map(|column| (column, 1.0)));
        Ok(Estimate::wald(fit.contrast(0.0, &factors).map_err(why_none)?, Scale::Ratio))
    }

    pub fn estimate(&self, term: usize, column: usize) -> MaybeEstimate {
        self.sum_of(&[term], column)
    }

    /// The ratio among the time controls.
    pub fn trend(&self, term: usize, column: usize) -> MaybeEstimate {
        self.sum_of(&[self.terms + term], column)
    }

    /// The ratio among the cases.
    pub fn uncorrected(&self, term: usize, column: usize) -> MaybeEstimate {
        self.sum_of(&[term, self.terms + term], column)
    }
}

fn why_none(error: ModelError) -> &'static str {
    match error {
        ModelError::Aliased => {
            "it does not change within anyone, or cannot be told apart from other terms"
        }
        _ => Estimate::why_none(error, true),
    }
}

impl StrataCounts {
    pub fn new(periods: &ComparedPeriods, strata: &[&CaseStratum], terms: &[PatternTerm]) -> Self {
        StrataCounts {
            size: members_of(strata),
            events: periods.events(strata),
            terms: terms.par_iter().map(|term| count_term(periods, strata, term)).collect(),
        }
    }
}

impl SelfControlledModel {
    pub fn new(input: &Input, periods: ComparedPeriods, terms: Vec<PatternTerm>) -> Self {
        let has_time_controls = !time_controls(input.analysis).is_empty();
        let columns = terms.iter().map(|term| term.columns.clone()).collect();
        let everyone = Vec::from_iter(&periods.strata);
        let cases = periods.cases();
        SelfControlledModel {
            fitted: WithinPersonFit::new(&periods, &everyone, columns, has_time_controls),
            cases: StrataCounts::new(&periods, &cases, &terms),
            windows: DisjointWindows::new(&periods, &cases, &terms),
            time_controls: has_time_controls
                .then(|| StrataCounts::new(&periods, &periods.time_controls(), &terms)),
            periods,
            terms,
        }
    }

    /// The exposures come first.
    pub fn exposures(&self) -> &[PatternTerm] {
        &self.terms[..self.terms.partition_point(PatternTerm::is_exposure)]
    }
}

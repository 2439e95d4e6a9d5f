//! The adjusted model of each negative control. All share their terms, strata, weights and clusters.

use std::sync::Arc;

use rayon::prelude::*;

use super::counts::FEW_CLUSTERS_IN_GROUP;
use super::fitting::model_of;
use super::imputation::required_variables;
use super::merged_rows::{ChangedRows, MergedRows};
use super::model::{ModelFamily, ModelRows, NO_CASES, Response};
use super::shared_rows::SharedRows;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Frame;
use crate::methods::regression::settings::EXPOSURE;
use crate::methods::shared::controls::{ControlEstimate, ControlGroup, NegativeControl};
use crate::methods::shared::dependence::MatchedSets;
use crate::methods::shared::estimates::{Estimate, MaybeEstimate};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::terms::{Predictor, Term, TermColumn, design_matrix, terms};
use crate::plan::CONTROLS_SETTING;
use crate::results::Scale;
use crate::stats::model::robust::LEAST_CLUSTERS;
use crate::stats::model::{DesignMatrix, Fit, ModelError};

pub struct ControlFits<'a> {
    /// All who could be at risk of a control.
    pub size: Members,
    /// The title and the size of each of [`ControlEstimate::groups`], among those.
    pub groups: Vec<(String, Members)>,
    pub controls: Vec<ControlEstimate<'a>>,
}

/// What the models of all controls share.
struct ControlDesign<'d> {
    input: &'d Input<'d>,
    family: &'d dyn ModelFamily,
    /// The frame with only the variables that can leave a row out.
    required: Frame,
    /// All who could be at risk of a control.
    rows: &'d ModelRows,
    /// The same in one of two quicker forms, where the model allows it.
    shared: Option<SharedRows<'d>>,
    merged: Option<MergedRows<'d>>,
    terms: &'d [Term<'d>],
    /// Its position among the terms.
    exposure: usize,
    /// For each row of the frame, its position among [`ControlEstimate::groups`].
    group_of: Vec<u8>,
    /// Of each of those groups, among all who could be at risk.
    sizes: Vec<Members>,
    /// Why no control has an estimate.
    obstacle: Option<&'static str>,
}

pub fn fit_controls<'a>(
    input: &Input<'a>,
    family: &dyn ModelFamily,
) -> Result<ControlFits<'a>, Diagnostic> {
    let required = required_variables(input);
    let at_risk = AnalysisRows::at_risk(&Input { frame: &required, ..input.clone() });
    let rows = family.model_rows(input, at_risk, MatchedSets::Strata);
    let terms = terms(input, &rows.design_rows)?;
    let exposure = terms.iter().position(|term| term.written.group == EXPOSURE.name);
    let exposure = exposure.expect("negative controls are refused without an exposure");
    let variable = &input.frame.variables[terms[exposure].variable()];
    let predictor = Predictor::new(input, variable, &rows.analysed);
    let titles = group_titles(input, &predictor)?;
    let classes = (0..input.frame.rows()).map(|row| predictor.class_of(row));
    let group_of =
        Vec::from_iter(classes.map(|class| u8::from(titles.len() == 2 && class == Some(0))));
    let counts =
        Response::YesOrNo.tally(input, &rows, titles.len(), |row| Some(group_of[row].into()));
    let has_few_clusters = counts.iter().any(|group| group.has_few_clusters);
    let obstacle = match predictor.classes.len() {
        0 | 1 => Some("the exposure is the same for everyone"),
        _ => terms.iter().find_map(Term::obstacle),
    };
    let obstacle = obstacle.or(has_few_clusters.then_some(FEW_CLUSTERS_IN_GROUP));
    let size = rows.analysed.size(input.frame).clone();
    let sizes = Vec::from_iter(counts.into_iter().map(|group| group.size));
    let may_share = obstacle.is_none() && SharedRows::are_possible(input, family, &rows);
    let columns = may_share.then(|| columns_of(input, &terms, &rows));
    let shared = columns
        .as_ref()
        .and_then(|columns| SharedRows::new(input, &rows, design_of(columns, &rows)));
    let may_merge = terms.len() == 1 && sizes.len() == 2 && family.is_cox_since_index(input);
    let merged =
        (may_merge && shared.is_none()).then(|| MergedRows::new(input, &rows, &group_of)).flatten();
    let design = ControlDesign {
        input,
        family,
        required,
        rows: &rows,
        shared,
        merged,
        terms: &terms,
        exposure,
        group_of,
        sizes,
        obstacle,
    };

    let controls = NegativeControl::all(input.frame);
    // Few at a time, since each holds all its columns.
    let chunks =
        controls.par_chunks(controls.len().div_ceil(4 * rayon::current_num_threads()).max(1));
    let fitted = chunks.flat_map_iter(|chunk| chunk.iter().map(|control| design.fit(control)));
    let fitted: Vec<Result<_, _>> = fitted.collect();
    let groups = titles.into_iter().zip(design.sizes).collect();
    Ok(ControlFits { size, groups, controls: fitted.into_iter().collect::<Result<_, _>>()? })
}

fn columns_of(input: &Input, terms: &[Term], rows: &ModelRows) -> Vec<Vec<TermColumn>> {
    terms.iter().map(|term| term.columns(&input.frame.variables, &rows.design_rows)).collect()
}

fn design_of<'c>(columns: &'c [Vec<TermColumn>], rows: &ModelRows) -> DesignMatrix<'c> {
    design_matrix(rows.design_rows.len(), columns.iter().map(Vec::as_slice))
}

/// A number forms one group.
fn group_titles(input: &Input, predictor: &Predictor) -> Result<Vec<String>, Diagnostic> {
    match &predictor.classes[..] {
        [_, _, _, ..] => {
            let message = format!("`{}` has more than two levels", predictor.variable.name);
            Err(Diagnostic::error(message)
                .at(input.analysis.span_of(EXPOSURE.name))
                .label(input.analysis.span_of(CONTROLS_SETTING), "these calibrate one comparison")
                .help("keep two of them with a `require`, and set one against the other with a condition"))
        }
        [reference, exposed] if predictor.is_category() => Ok([exposed, reference]
            .map(|class| class.title.clone().unwrap_or("A rare level".to_owned()))
            .into()),
        [_, _] if predictor.is_discrete => Ok(["Exposed", "Unexposed"].map(str::to_owned).into()),
        _ => Ok(vec!["All".to_owned()]),
    }
}

impl ControlDesign<'_> {
    fn fit<'a>(&self, control: &NegativeControl<'a>) -> Result<ControlEstimate<'a>, Diagnostic> {
        if let Some(shared) = &self.shared {
            let rows = shared.of_control(self.input, control);
            let groups = self.count_changed(&rows.changed);
            let fit = self.check_cases(&groups).map(|()| shared.fit(&rows));
            // Strata without a case have a part in the shared scale of a column, which can spoil a fit.
            let is_spoilt =
                fit.as_ref().is_ok_and(|fit| fit.as_ref().map_or(true, Fit::has_aliased_column));
            if !is_spoilt {
                let estimate = fit.and_then(|fit| self.of_exposure(fit));
                return Ok(ControlEstimate { item: control.item, groups, estimate });
            }
        }
        let follow_up = Arc::new(control.follow_up(self.input.follow_up()));
        let frame = Frame { outcomes: vec![follow_up.clone()], ..self.input.frame.clone() };
        let input = &Input { frame: &frame, ..self.input.clone() };
        if let Some(merged) = &self.merged {
            let changed = merged.changed(&follow_up, control.rows());
            let groups = self.count_changed(&changed);
            // Merged rows could be too few clusters for a robust error.
            let has_enough =
                self.rows.clusters().is_none() || changed.cases.len() >= LEAST_CLUSTERS;
            let possible = self.check_cases(&groups);
            if has_enough || possible.is_err() {
                let estimate = possible
                    .and_then(|()| self.estimate(input, &merged.rows(&follow_up, &changed)));
                return Ok(ControlEstimate { item: control.item, groups, estimate });
            }
        }
        let required = Frame { outcomes: vec![follow_up], ..self.required.clone() };
        let (_, analysed) =
            self.family.select_rows(&Input { frame: &required, ..input.clone() })?;
        let cases =
            Vec::from_iter(control.rows().filter(|row| analysed.case_of(*row) == Some(true)));
        let groups = self.count(&analysed, &cases);
        let estimate = self
            .check_cases(&groups)
            .and_then(|()| self.estimate(input, &self.informative_rows(analysed)));
        Ok(ControlEstimate { item: control.item, groups, estimate })
    }

    /// The error is why there is no estimate.
    fn check_cases(&self, groups: &[ControlGroup]) -> Result<(), &'static str> {
        let without_cases = groups.iter().filter(|group| group.cases.rows == 0).count();
        match self.obstacle {
            Some(obstacle) => Err(obstacle),
            None if without_cases == groups.len() => Err(NO_CASES),
            // Firth's estimate would be finite, but would tell only of his penalty.
            None if without_cases > 0 => Err(Estimate::why_none(ModelError::Infinite, false)),
            None => Ok(()),
        }
    }

    fn count(&self, analysed: &AnalysisRows, cases: &[usize]) -> Vec<ControlGroup> {
        let group_of = |row| analysed.case_of(row).map(|_| usize::from(self.group_of[row]));
        let sizes = self.input.frame.tally(self.sizes.len(), group_of).into_iter().enumerate();
        Vec::from_iter(
            sizes.map(|(group, size)| ControlGroup { size, cases: self.people(cases, group) }),
        )
    }

    /// The same, where each row is a person.
    fn count_changed(&self, ChangedRows { cases, left_out }: &ChangedRows) -> Vec<ControlGroup> {
        Vec::from_iter(self.sizes.iter().enumerate().map(|(group, size)| ControlGroup {
            size: size.without(&self.people(left_out, group)),
            cases: self.people(cases, group),
        }))
    }

    fn people(&self, rows: &[usize], group: usize) -> Members {
        let rows = rows.iter().filter(|row| usize::from(self.group_of[**row]) == group);
        let mut people = Vec::from_iter(rows.map(|row| self.input.frame.person[*row]));
        people.sort_unstable();
        people.into_iter().collect()
    }

    fn informative_rows(&self, analysed: AnalysisRows) -> ModelRows {
        let strata = self.rows.dependence.strata.as_deref();
        self.rows.among(
            match strata.filter(|_| !self.family.needs_strata_without_cases(self.input)) {
                Some(strata) => self.in_strata_with_cases(analysed, strata),
                None => analysed,
            },
        )
    }

    fn estimate(&self, input: &Input, rows: &ModelRows) -> MaybeEstimate {
        let model = model_of(input, self.family, rows)?;
        let columns = columns_of(input, self.terms, rows);
        self.of_exposure(model.fit(&design_of(&columns, rows)).map(|fitted| fitted.fit))
    }

    fn of_exposure(&self, fit: Result<Fit, ModelError>) -> MaybeEstimate {
        let contrast = fit.and_then(|fit| {
            fit.coefficient(fit.columns_of(self.exposure).next().ok_or(ModelError::Aliased)?)
        });
        let has_strata = self.rows.dependence.strata.is_some();
        let contrast = contrast.map_err(|error| Estimate::why_none(error, has_strata))?;
        Ok(Estimate::wald(contrast, Scale::Ratio))
    }

    /// Of matched sets, that is usually a small part.
    fn in_strata_with_cases(&self, analysed: AnalysisRows, strata: &[u32]) -> AnalysisRows {
        let rows = self.rows.design_rows.iter().copied().zip(strata.iter().map(|at| *at as usize));
        let mut has_case = vec![false; strata.len()];
        for (row, stratum) in rows.clone() {
            has_case[stratum] |= analysed.case_of(row) == Some(true);
        }
        let mut statuses = analysed.statuses;
        for (row, _) in rows.filter(|(_, stratum)| !has_case[*stratum]) {
            statuses[row] = RowStatus::NotAtRisk;
        }
        AnalysisRows::new(statuses)
    }
}

//! Which values of a frame are imputed and from what, and the frame's variables with them filled in.
//!
//! Values are imputed once for an entry, however many pieces it has.

use std::ops::Range;

use rayon::prelude::*;

use super::model::{Model, ModelRows, RowOutcomes};
use crate::base::members::Members;
use crate::frame::{Category, Frame, Values, Variable};
use crate::methods::regression::settings::{ADJUST, EXPOSURE, IMPUTE_WITH, SUBGROUPS, imputations};
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::{Term, VariableCoding};
use crate::stats::impute::{ChainedEquations, ImputationError, ImputedColumn};

/// Strata up to so many each have an intercept in the models for imputation.
const MOST_STRATA: u32 = 30;

#[derive(Default)]
pub struct Imputations {
    /// 0 without `impute:`, or with nothing to impute.
    pub count: usize,
    /// Those with an imputed value, if there is an `impute:`.
    pub entries: Option<Members>,
    variables: Vec<ImputedVariable>,
}

struct ImputedVariable {
    position: usize,
    /// The frame's rows of each entry that lacks it.
    rows: Vec<Range<usize>>,
    /// For each imputation, a value for each of those entries.
    values: Vec<Vec<f64>>,
}

/// The frame with only the variables that can leave a row out, or that say what its outcome is.
pub fn required_variables(input: &Input) -> Frame {
    let frame = input.frame;
    let is_imputing = imputations(input.analysis) > 0;
    let required = frame.variables.par_iter().filter(|variable| match is_of_model(variable) {
        true => variable.values.has_missing() && !(is_imputing && is_fixed(frame, variable)),
        false => ![SUBGROUPS.name, IMPUTE_WITH.name].contains(&variable.group),
    });
    Frame { variables: required.cloned().collect(), ..frame.clone() }
}

fn is_of_model(variable: &Variable) -> bool {
    [EXPOSURE.name, ADJUST.name].contains(&variable.group)
}

/// Whether it has one value in all pieces of each entry.
fn is_fixed(frame: &Frame, variable: &Variable) -> bool {
    let mut later_pieces =
        (1..frame.rows()).filter(|row| frame.entry[*row] == frame.entry[row - 1]);
    later_pieces.all(|row| variable.values.is_same(row, row - 1))
}

impl Imputations {
    pub fn new(
        input: &Input,
        terms: &[Term],
        rows: &ModelRows,
        model: &dyn Model,
    ) -> Result<Imputations, &'static str> {
        let count = imputations(input.analysis);
        if count == 0 {
            return Ok(Imputations::default());
        }
        let frame = input.frame;
        let of_model = frame.variables.iter().filter(|variable| is_of_model(variable));
        let of_model = Vec::from_iter(of_model);
        let lacking = frame.count(|row| {
            rows.analysed.case_of(row).is_some()
                && of_model.iter().any(|variable| !variable.values.is_known(row))
        });
        if lacking.rows == 0 {
            return Ok(Imputations { entries: Some(lacking), ..Imputations::default() });
        }
        let entries = ImputedEntries::new(frame, rows);
        let equations = entries.equations(terms, model.outcomes_for_imputation(input));
        let mut drawn =
            entries.draw(&equations, input.seed, count).map_err(|error| match error {
                ImputationError::NothingObserved(_) => {
                    "one of the model’s variables is missing for everyone"
                }
                ImputationError::NoConvergence => "the models for imputation did not converge",
            })?;
        let variables =
            entries.fixed.iter().enumerate().map(|(column, position)| ImputedVariable {
                position: *position,
                rows: entries.lacking(&frame.variables[*position].values),
                values: drawn
                    .iter_mut()
                    .map(|columns| std::mem::take(&mut columns[column]))
                    .collect(),
            });
        let variables = variables.filter(|imputed| {
            !imputed.rows.is_empty() && is_of_model(&frame.variables[imputed.position])
        });
        Ok(Imputations { count, entries: Some(lacking), variables: variables.collect() })
    }

    pub fn has(&self, variable: usize) -> bool {
        self.variables.iter().any(|imputed| imputed.position == variable)
    }

    pub fn completed(&self, frame: &Frame, imputation: usize) -> Vec<Variable> {
        let mut variables = frame.variables.clone();
        for imputed in &self.variables {
            let variable = &mut variables[imputed.position];
            variable.values = match &variable.values {
                Values::Condition(truths) => Values::Condition(
                    imputed.filled(truths.to_vec(), imputation, |value| value > 0.0).into(),
                ),
                Values::Number(numbers) => Values::of_numbers(imputed.filled(
                    numbers.iter().collect(),
                    imputation,
                    |value| value,
                )),
                Values::Category(Category { levels, values }) => {
                    let values =
                        imputed.filled(values.to_vec(), imputation, |value| value as u32).into();
                    Values::Category(Category { levels: levels.clone(), values })
                }
            };
        }
        variables
    }
}

impl ImputedVariable {
    fn filled<T: Copy>(
        &self,
        mut filled: Vec<Option<T>>,
        at: usize,
        convert: fn(f64) -> T,
    ) -> Vec<Option<T>> {
        for (rows, value) in self.rows.iter().zip(&self.values[at]) {
            filled[rows.clone()].fill(Some(convert(*value)));
        }
        filled
    }
}

/// The entries in use, which are the rows of the imputation.
struct ImputedEntries<'e> {
    frame: &'e Frame,
    rows: &'e ModelRows,
    /// Each one's positions among the fitted rows.
    pieces: Vec<Range<usize>>,
    /// The variables that have one value for an entry, which are the columns of the imputation.
    fixed: Vec<usize>,
}

impl<'e> ImputedEntries<'e> {
    fn new(frame: &'e Frame, rows: &'e ModelRows) -> Self {
        let mut pieces = Vec::new();
        for entry in rows.design_rows.chunk_by(|one, next| frame.entry[*one] == frame.entry[*next])
        {
            let start = pieces.last().map_or(0, |earlier: &Range<usize>| earlier.end);
            pieces.push(start..start + entry.len());
        }
        let fixed = (0..frame.variables.len()).filter(|at| {
            let variable = &frame.variables[*at];
            variable.group == IMPUTE_WITH.name
                && rows.design_rows.iter().any(|row| variable.values.is_known(*row))
                || is_of_model(variable) && is_fixed(frame, variable)
        });
        ImputedEntries { frame, rows, pieces, fixed: fixed.collect() }
    }

    fn first_rows(&self) -> impl Iterator<Item = usize> {
        self.pieces.iter().map(|pieces| self.rows.design_rows[pieces.start])
    }

    fn lacking(&self, values: &Values) -> Vec<Range<usize>> {
        let fitted = &self.rows.design_rows;
        let rows =
            self.pieces.iter().map(|pieces| fitted[pieces.start]..fitted[pieces.end - 1] + 1);
        rows.filter(|rows| !values.is_known(rows.start)).collect()
    }

    fn sums(&self, of_row: impl Fn(usize) -> f64) -> Vec<f64> {
        self.pieces.iter().map(|pieces| pieces.clone().map(&of_row).sum()).collect()
    }

    fn column(&self, values: &Values) -> ImputedColumn {
        let Some(category) = values.as_category() else {
            let Values::Number(numbers) = values else { unreachable!("all else has levels") };
            return ImputedColumn::Number(self.first_rows().map(|row| numbers.get(row)).collect());
        };
        let values = self.first_rows().map(|row| category.values[row]).collect();
        ImputedColumn::Level { values, levels: category.levels.len() }
    }

    fn equations(&self, terms: &[Term], outcomes: RowOutcomes) -> ChainedEquations {
        let variables = &self.frame.variables;
        let mut columns =
            Vec::from_iter(self.fixed.iter().map(|at| self.column(&variables[*at].values)));
        if let Some((strata, levels @ ..=MOST_STRATA)) = self.strata() {
            let values = strata.into_iter().map(Some).collect();
            columns.push(ImputedColumn::Level { values, levels: levels as usize });
        }
        let mut splines = Vec::new();
        let mut products = Vec::new();
        for term in terms {
            let of_factors =
                term.factors.iter().map(|factor| self.fixed.binary_search(&factor.variable).ok());
            let Some(of_factors) = of_factors.collect::<Option<Vec<usize>>>() else { continue };
            match &term.factors[0].coding {
                _ if term.written.is_product() => products.push(of_factors),
                VariableCoding::Spline(knots) => splines.push((of_factors[0], knots.clone())),
                _ => {}
            }
        }
        let groups = self.frame.variables(SUBGROUPS.name).filter_map(|variable| {
            let Category { levels, values } = variable.values.as_category()?;
            Some(self.first_rows().map(|row| values[row].unwrap_or(levels.len() as u32)).collect())
        });
        let has_time = outcomes.1.is_some();
        let outcome = self.outcome_columns(terms, outcomes);
        ChainedEquations { columns, outcome, has_time, splines, products, groups: groups.collect() }
    }

    /// Each entry's stratum, and their number.
    fn strata(&self) -> Option<(Vec<u32>, u32)> {
        let strata = self.rows.dependence.strata.as_ref()?;
        let of_entries = self.pieces.iter().map(|pieces| strata[pieces.start]).collect();
        Some((of_entries, strata.iter().max()? + 1))
    }

    /// For each imputation, the values of each column.
    fn draw(
        &self,
        equations: &ChainedEquations,
        seed: u64,
        count: usize,
    ) -> Result<Vec<Vec<Vec<f64>>>, ImputationError> {
        let imputations = (0..count).into_par_iter();
        if let Some((strata, _)) = self.strata().filter(|(_, count)| *count > MOST_STRATA) {
            return imputations.map(|at| equations.complete_within(&strata, seed, at)).collect();
        }
        let model = equations.prepare()?;
        imputations.map(|at| model.complete(seed, at)).collect()
    }

    /// The events and the cumulative hazard, as White and Royston (2009) advise. A variable that
    /// changes enters as its sum over that hazard, and a sample's weights as they are.
    fn outcome_columns(&self, terms: &[Term], (outcomes, hazards): RowOutcomes) -> Vec<Vec<f64>> {
        let mut columns = vec![self.sums(|row| outcomes[row])];
        if let Some(hazards) = hazards {
            columns.push(self.sums(|row| hazards[row]));
            let changing = terms.iter().filter(|term| {
                term.factors
                    .iter()
                    .all(|factor| self.fixed.binary_search(&factor.variable).is_err())
            });
            for column in changing
                .flat_map(|term| term.columns(&self.frame.variables, &self.rows.design_rows))
            {
                let values = column.to_dense(hazards.len());
                columns.push(self.sums(|row| values[row] * hazards[row]));
            }
        }
        let weights = self.rows.weights();
        columns.extend(
            weights.map(|all| self.pieces.iter().map(|pieces| all[pieces.start]).collect()),
        );
        columns
    }
}

//! How each term of a model is coded: one column for a number or a condition, one for each level
//! of a category but the first, a basis for a spline, and all products of those for several.

use std::sync::Arc;

use super::columns::TermColumn;
use crate::base::diagnostic::Diagnostic;
use crate::base::numbers::Numbers;
use crate::frame::{Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::MERGE_LEVELS;
use crate::plan::{ModelTerm, TermFactor};
use crate::stats::spline;

const MOST_COLUMNS: usize = 300;

pub struct Term<'a> {
    pub written: &'a ModelTerm,
    pub factors: Vec<TermVariable>,
}

pub struct TermVariable {
    /// A position among the frame's variables.
    pub variable: usize,
    pub coding: VariableCoding,
}

pub enum VariableCoding {
    Itself,
    /// With the number of levels.
    Indicators(usize),
    /// With the knots.
    Spline(Vec<f64>),
}

/// The terms of the analysis. Knots that the study leaves open are placed by these rows.
pub fn terms<'a>(input: &Input<'a>, rows: &[usize]) -> Result<Vec<Term<'a>>, Diagnostic> {
    let mut columns = 0;
    let terms = input.analysis.terms.iter().map(|written| {
        let factors = written.factors.iter().map(|factor| TermVariable::new(factor, input, rows));
        let term = Term { written, factors: factors.collect() };
        columns += term.width();
        match columns <= MOST_COLUMNS {
            true => Ok(term),
            false => Err(input.past_limit(written.group, "terms", MOST_COLUMNS, MERGE_LEVELS)),
        }
    });
    terms.collect()
}

impl TermVariable {
    fn new(written: &TermFactor, input: &Input, rows: &[usize]) -> TermVariable {
        let coding = match (&input.frame.variables[written.column].values, &written.knots) {
            (Values::Number(numbers), Some(knots)) if knots.is_empty() => {
                let known = Vec::from_iter(rows.iter().filter_map(|row| numbers.get(*row)));
                VariableCoding::Spline(spline::default_knots(&known))
            }
            (_, Some(knots)) => VariableCoding::Spline(knots.clone()),
            (Values::Category(category), _) => VariableCoding::Indicators(category.levels.len()),
            _ => VariableCoding::Itself,
        };
        TermVariable { variable: written.column, coding }
    }

    pub fn width(&self) -> usize {
        match &self.coding {
            VariableCoding::Itself => 1,
            VariableCoding::Indicators(levels) => levels.saturating_sub(1),
            VariableCoding::Spline(knots) => knots.len().max(2) - 1,
        }
    }

    pub fn is_spline(&self) -> bool {
        matches!(self.coding, VariableCoding::Spline(_))
    }

    /// The columns of a number at one value.
    pub fn basis(&self, value: f64) -> Vec<f64> {
        let mut basis = vec![value; self.width()];
        if let VariableCoding::Spline(knots) = &self.coding {
            spline::basis(value, knots, &mut basis);
        }
        basis
    }

    fn columns(&self, variables: &[Variable], rows: &[usize]) -> Vec<TermColumn> {
        match (&variables[self.variable].values, &self.coding) {
            (Values::Condition(truths), _) => {
                vec![TermColumn::of_flags(rows.iter().map(|row| truths[*row] == Some(true)))]
            }
            (Values::Category(category), _) => Vec::from_iter((1..=self.width()).map(|level| {
                TermColumn::of_flags(rows.iter().map(|row| category.level_of(*row) == Some(level)))
            })),
            (Values::Number(numbers), VariableCoding::Spline(knots)) => {
                let mut columns = vec![Vec::with_capacity(rows.len()); self.width()];
                let mut basis = vec![0.0; self.width()];
                for row in rows {
                    spline::basis(numbers.get(*row).unwrap_or(f64::NAN), knots, &mut basis);
                    columns.iter_mut().zip(&basis).for_each(|(column, value)| column.push(*value));
                }
                columns
                    .into_iter()
                    .map(|column| TermColumn::Dense(Arc::new(Numbers::Floats(column))))
                    .collect()
            }
            (Values::Number(numbers), _) => {
                vec![TermColumn::of_known(numbers.known_among(rows))]
            }
        }
    }
}

impl Term<'_> {
    pub fn width(&self) -> usize {
        self.factors.iter().map(TermVariable::width).fold(1, usize::saturating_mul)
    }

    /// Why no model can have it.
    pub fn obstacle(&self) -> Option<&'static str> {
        let mut codings = self.factors.iter().map(|factor| &factor.coding);
        codings.any(|coding| matches!(coding, VariableCoding::Spline(knots) if knots.len() < 3)).then_some(
            "most values of a spline’s variable are equal, so that its percentiles give under 3 knots; write them in the study",
        )
    }

    /// That of its first factor, which is its only one unless it is a product.
    pub fn variable(&self) -> usize {
        self.factors[0].variable
    }

    /// For each factor, which of its columns goes into this column of the term.
    pub fn factor_columns(&self, mut column: usize) -> Vec<usize> {
        let mut positions = vec![0; self.factors.len()];
        for (position, factor) in positions.iter_mut().zip(&self.factors).rev() {
            *position = column % factor.width();
            column /= factor.width();
        }
        positions
    }

    /// For rows in which its variables are known.
    pub fn columns(&self, variables: &[Variable], rows: &[usize]) -> Vec<TermColumn> {
        let of_factors = self.factors.iter().map(|factor| factor.columns(variables, rows));
        let products = of_factors.reduce(|earlier, next| {
            let pairs = earlier.iter().flat_map(|one| next.iter().map(move |other| (one, other)));
            pairs.map(|(one, other)| one.times(other, rows.len())).collect()
        });
        products.unwrap_or_default()
    }

    /// `bmi` for a variable or a spline of it, and `interact(sex, spline(bmi))` for a product.
    pub fn name(&self, variables: &[Variable]) -> String {
        self.product_key(self.factors.iter().map(|factor| {
            let name = &variables[factor.variable].name;
            let is_wrapped = factor.is_spline() && self.written.is_product();
            if is_wrapped { format!("spline({name})") } else { name.clone() }
        }))
    }

    /// From a key for each factor.
    pub fn product_key(&self, keys: impl Iterator<Item = String>) -> String {
        keys.reduce(|one, other| format!("interact({one}, {other})")).unwrap_or_default()
    }

    pub fn label(&self, variables: &[Variable]) -> String {
        let labels = self.factors.iter().map(|factor| variables[factor.variable].label.as_str());
        Vec::from_iter(labels).join(" × ")
    }
}

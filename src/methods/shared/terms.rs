//! The columns of a model: one for a number or a condition, and one for each level of a category
//! but the first.

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Category, Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{level_title, unnameable};
use crate::methods::shared::rows::AnalysisRows;
use crate::stats::model::{DesignColumn, DesignMatrix};

const MOST_TERMS: usize = 300;

pub struct Predictor<'a> {
    pub variable: &'a Variable,
    /// The reference first. A number has two classes only if most rows share one value.
    pub classes: Vec<PredictorClass>,
    /// Each row's class, for the rows in use.
    classes_of_rows: Vec<Option<u16>>,
    /// Whether the classes are all there is to the variable, so that their counts mean something.
    pub is_discrete: bool,
    pub terms: Vec<PredictorTerm>,
}

pub struct PredictorClass {
    /// `None` if too few people have the level for it to be named.
    pub title: Option<String>,
    pub size: Members,
}

pub struct PredictorTerm {
    pub key: String,
    /// The class that it sets against the reference.
    pub class: usize,
    /// For the rows in use.
    pub column: Vec<f64>,
}

/// The variables of some settings, in their order.
pub fn predictors<'a>(
    input: &Input<'a>,
    settings: &[&str],
    rows: &AnalysisRows,
) -> Result<Vec<Predictor<'a>>, Diagnostic> {
    let variables: Vec<&Variable> =
        settings.iter().flat_map(|setting| input.frame.variables(setting)).collect();
    let mut terms = 0;
    for variable in &variables {
        terms += match &variable.values {
            Values::Category(category) => category.levels.len().saturating_sub(1),
            _ => 1,
        };
        if terms > MOST_TERMS {
            let help = "merge levels with `if` or `bands`";
            return Err(input.past_limit(variable.group, "terms", MOST_TERMS, help));
        }
    }
    Ok(variables.into_par_iter().map(|variable| predictor(input, variable, rows)).collect())
}

pub fn predictor<'a>(input: &Input, variable: &'a Variable, rows: &AnalysisRows) -> Predictor<'a> {
    match (&variable.values, variable.values.as_category()) {
        (Values::Number(numbers), _) => of_numbers(input, variable, numbers, rows),
        (_, category) => of_levels(input, variable, &category.expect("all else has levels"), rows),
    }
}

/// Its variables are numbered as the predictors stand.
pub fn design_matrix<'p>(rows: usize, predictors: &'p [Predictor]) -> DesignMatrix<'p> {
    let columns = predictors.iter().enumerate().flat_map(|(variable, predictor)| {
        predictor.terms.iter().map(move |term| (variable, DesignColumn::Dense(&term.column)))
    });
    DesignMatrix::new(rows, columns)
}

/// The value that more than half of them have, by Boyer and Moore's vote.
fn majority(numbers: &[f64]) -> Option<f64> {
    let (leader, _) = numbers.iter().fold((0.0, 0_usize), |(leader, lead), number| match lead {
        0 => (*number, 1),
        _ => (leader, if leader == *number { lead + 1 } else { lead - 1 }),
    });
    (2 * numbers.iter().filter(|number| **number == leader).count() > numbers.len())
        .then_some(leader)
}

fn of_numbers<'a>(
    input: &Input,
    variable: &'a Variable,
    numbers: &[Option<f64>],
    rows: &AnalysisRows,
) -> Predictor<'a> {
    let column: Vec<f64> = rows.used.iter().filter_map(|row| numbers[*row]).collect();
    let is_discrete = column.iter().all(|number| *number == 0.0 || *number == 1.0);
    let usual = if is_discrete { Some(0.0) } else { majority(&column) };
    let mut classes_of_rows = vec![None; numbers.len()];
    rows.used
        .iter()
        .for_each(|row| classes_of_rows[*row] = Some(u16::from(numbers[*row] != usual)));
    let sizes = input.frame.tally(2, |row| classes_of_rows[row].map(usize::from));
    let classes = sizes.into_iter().zip(["0", "1"]);
    Predictor {
        variable,
        classes: classes
            .map(|(size, title)| PredictorClass { title: Some(title.to_owned()), size })
            .collect(),
        classes_of_rows,
        is_discrete,
        terms: vec![PredictorTerm { key: variable.name.clone(), class: 1, column }],
    }
}

fn of_levels<'a>(
    input: &Input,
    variable: &'a Variable,
    category: &Category,
    rows: &AnalysisRows,
) -> Predictor<'a> {
    let mut classes_of_rows = vec![None; category.values.len()];
    rows.used
        .iter()
        .for_each(|row| classes_of_rows[*row] = category.values[*row].map(|level| level as u16));
    let sizes =
        input.frame.tally(category.levels.len(), |row| classes_of_rows[row].map(usize::from));
    let is_secret = unnameable(category, &sizes, input.policy);
    let classes = Vec::from_iter(sizes.into_iter().enumerate().map(|(at, size)| PredictorClass {
        title: (!is_secret[at]).then(|| level_title(&category.levels[at])),
        size,
    }));
    let terms = Vec::from_iter((1..classes.len()).map(|class| {
        let column =
            classes_of_rows.iter().flatten().map(|at| f64::from(usize::from(*at) == class));
        PredictorTerm { key: key(variable, class), class, column: column.collect() }
    }));
    Predictor { variable, classes, classes_of_rows, is_discrete: true, terms }
}

fn key(variable: &Variable, class: usize) -> String {
    match &variable.values {
        Values::Category(category) => format!("{}={}", variable.name, category.levels[class].name),
        _ => variable.name.clone(),
    }
}

impl Predictor<'_> {
    pub fn class_of(&self, row: usize) -> Option<usize> {
        self.classes_of_rows[row].map(usize::from)
    }

    pub fn key(&self, class: usize) -> String {
        key(self.variable, class)
    }

    pub fn is_category(&self) -> bool {
        matches!(self.variable.values, Values::Category(_))
    }

    /// Why the data can give no estimate for a term, where the counts alone tell.
    pub fn obstacle(&self, term: &PredictorTerm) -> Option<&'static str> {
        match (self.classes[0].size.rows, self.classes[term.class].size.rows) {
            (_, 0) if self.is_category() => Some("no one has this level"),
            (0, _) if self.is_category() => Some("no one has the reference level"),
            _ if term.column.iter().all(|value| *value == term.column[0]) => {
                Some("it is the same for everyone")
            }
            _ => None,
        }
    }
}

//! The columns of the terms' models, for groups of people who are alike in all of them.

use std::collections::BTreeMap;

use crate::base::diagnostic::Diagnostic;
use crate::frame::{Values, Variable};
use crate::methods::shared::input::Input;
use crate::stats::lanes::add_scaled;
use crate::stats::model::lasso::{Chosen, Grouped};
use crate::stats::summary::{mean, variance};

const MOST_COLUMNS: usize = 100;
/// Numbers are put in bins, of the first of these widths in standard deviations that leaves few enough
/// groups. The widest understates an expected count by about 0.5% where both slopes are 1.
const WIDTHS: [f64; 5] = [1e-9, 0.05, 0.1, 0.17, 0.25];
const FEW_GROUPS: usize = 4096;
/// With few terms, more groups cost little.
const FEW_PROBABILITIES: usize = 5_000_000;

pub struct Covariates {
    pub grouped: Grouped,
    /// For each of the rows given.
    pub group_of: Vec<u32>,
    /// For each column but the first, the position of its variable.
    pub variable_of: Vec<usize>,
}

/// A variable for the rows given. Missing is a level of its value.
enum CodedCovariate {
    Standard(Vec<Option<f64>>),
    Levels(Vec<Option<u32>>, usize),
}

fn standardised(numbers: &[Option<f64>]) -> Vec<Option<f64>> {
    let known = Vec::from_iter(numbers.iter().flatten().copied());
    let centre = mean(&known).unwrap_or(0.0);
    let sd = variance(&known).filter(|variance| *variance > 0.0).unwrap_or(1.0).sqrt();
    numbers.iter().map(|number| number.map(|value| (value - centre) / sd)).collect()
}

impl CodedCovariate {
    /// Counts such as visits have a long tail, and act through their logarithm.
    fn new(variable: &Variable, rows: &[usize]) -> CodedCovariate {
        let Values::Number(numbers) = &variable.values else {
            let category = variable.values.as_category().expect("all else has levels");
            let levels = rows.iter().map(|row| category.values[*row]).collect();
            return Self::Levels(levels, category.levels.len());
        };
        let numbers = Vec::from_iter(rows.iter().map(|row| numbers.get(*row)));
        let plain = standardised(&numbers);
        let cubes = Vec::from_iter(plain.iter().flatten().map(|z| z * z * z));
        let is_skewed = mean(&cubes).is_some_and(|skewness| skewness > 0.5);
        if !is_skewed || numbers.iter().flatten().any(|value| *value < 0.0) {
            return Self::Standard(plain);
        }
        let logarithms = Vec::from_iter(numbers.iter().map(|number| number.map(libm::log1p)));
        Self::Standard(standardised(&logarithms))
    }

    /// How many columns it counts as.
    fn width(&self) -> usize {
        if let Self::Levels(_, count) = self { *count } else { 2 }
    }

    fn bin(&self, at: usize, width: f64) -> Option<i64> {
        match self {
            Self::Standard(numbers) => numbers[at].map(|value| (value / width).floor() as i64),
            Self::Levels(levels, _) => levels[at].map(i64::from),
        }
    }

    /// Each column's sum in each group. A number has itself, its square and its missingness.
    fn sums(&self, group_of: &[u32], groups: usize) -> Vec<Vec<f64>> {
        let mut sums = vec![vec![0.0; groups]; self.width() + 1];
        for (at, group) in group_of.iter().map(|group| *group as usize).enumerate() {
            match self {
                Self::Standard(numbers) => match numbers[at] {
                    Some(value) => {
                        sums[0][group] += value;
                        sums[1][group] += value * value;
                    }
                    None => sums[2][group] += 1.0,
                },
                Self::Levels(levels, count) => {
                    sums[levels[at].map_or(*count, |level| level as usize)][group] += 1.0
                }
            }
        }
        if let Self::Levels(..) = self {
            // The commonest level is the reference.
            let commonest = (0..sums.len()).max_by_key(|at| sums[*at].iter().sum::<f64>() as u64);
            sums.remove(commonest.unwrap_or(0));
        }
        sums
    }
}

/// Each row's group, and the number of groups.
fn groups(coded: &[CodedCovariate], rows: usize, width: f64) -> (Vec<u32>, usize) {
    coded.iter().fold((vec![0; rows], rows.min(1)), |(earlier, _), variable| {
        let mut numbers = BTreeMap::new();
        let groups = earlier.into_iter().enumerate().map(|(at, group)| {
            let next = numbers.len() as u32;
            *numbers.entry((group, variable.bin(at, width))).or_insert(next)
        });
        (groups.collect(), numbers.len())
    })
}

/// The mean over people of the product of two columns.
fn mean_product(one: &[f64], other: &[f64], sizes: &[f64]) -> f64 {
    let products = one.iter().zip(other).zip(sizes).map(|((one, other), size)| one * other * size);
    products.sum::<f64>() / sizes.iter().sum::<f64>()
}

impl Covariates {
    pub fn new(
        input: &Input,
        variables: &[&Variable],
        rows: &[usize],
        terms: usize,
    ) -> Result<Self, Diagnostic> {
        let coded =
            Vec::from_iter(variables.iter().map(|variable| CodedCovariate::new(variable, rows)));
        if coded.iter().map(CodedCovariate::width).sum::<usize>() > MOST_COLUMNS {
            let help = "merge levels with `if` or `bands`";
            return Err(input.past_limit("adjust", "columns", MOST_COLUMNS, help));
        }
        let few = FEW_GROUPS.max(FEW_PROBABILITIES / terms.max(1));
        let chosen = WIDTHS.into_iter().find_map(|width| {
            let (group_of, count) = groups(&coded, rows.len(), width);
            (count <= few || width == WIDTHS[4]).then_some((group_of, count))
        });
        let (group_of, count) = chosen.unwrap_or_default();
        let mut sizes = vec![0.0; count];
        group_of.iter().for_each(|group| sizes[*group as usize] += 1.0);

        let mut columns = vec![vec![1.0; count]];
        let mut variable_of = Vec::new();
        for (at, variable) in coded.iter().enumerate() {
            for mut column in variable.sums(&group_of, count) {
                column.iter_mut().zip(&sizes).for_each(|(sum, size)| *sum /= size);
                // Gram–Schmidt centres it, and makes a square orthogonal to its number, so that a
                // number of two values has none.
                let is_square = matches!(variable, CodedCovariate::Standard(_))
                    && variable_of.last() == Some(&at);
                for base in [0].into_iter().chain(is_square.then_some(columns.len() - 1)) {
                    let slope = mean_product(&column, &columns[base], &sizes);
                    add_scaled(&mut column, -slope, &columns[base]);
                }
                let sd = mean_product(&column, &column, &sizes).sqrt();
                if sd > 1e-6 {
                    columns.push(column.iter().map(|value| value / sd).collect());
                    variable_of.push(at);
                }
            }
        }
        Ok(Covariates { grouped: Grouped { sizes, columns }, group_of, variable_of })
    }

    /// The logistic model of a term. `occurrences` are positions among the rows given.
    pub fn fit(&self, occurrences: impl Iterator<Item = usize>) -> Chosen {
        let mut events = vec![0.0; self.grouped.sizes.len()];
        occurrences.for_each(|row| events[self.group_of[row] as usize] += 1.0);
        self.grouped.choose(&events)
    }
}

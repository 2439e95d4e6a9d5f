//! The columns of the terms' models, for groups of people who are alike in all of them.

use std::collections::BTreeMap;

use crate::base::diagnostic::Diagnostic;
use crate::frame::{Values, Variable};
use crate::methods::shared::input::Input;
use crate::stats::lasso::Grouped;
use crate::stats::summary::{mean, variance};

const MOST_COLUMNS: usize = 100;
/// Numbers are put in bins, of the first of these widths in standard deviations that leaves few enough
/// groups. The widest understates an expected count by about 0.5% where both slopes are 1.
const WIDTHS: [f64; 5] = [1e-9, 0.05, 0.1, 0.17, 0.25];
const FEW_GROUPS: usize = 4096;
/// With few terms, more groups cost little.
const FEW_CHANCES: usize = 5_000_000;

pub(super) struct Covariates {
    pub grouped: Grouped,
    /// For each of the rows given.
    pub group_of: Vec<u32>,
    /// For each column but the first, the position of its variable.
    pub variable_of: Vec<usize>,
}

/// A variable for the rows given. Missing is a level of its own.
enum Coded {
    Standard(Vec<Option<f64>>),
    Levels(Vec<Option<u32>>, usize),
}

fn standardised(numbers: &[Option<f64>]) -> Vec<Option<f64>> {
    let known = Vec::from_iter(numbers.iter().flatten().copied());
    let (centre, spread) = (
        mean(&known).unwrap_or(0.0),
        variance(&known).filter(|own| *own > 0.0).unwrap_or(1.0).sqrt(),
    );
    numbers.iter().map(|number| number.map(|own| (own - centre) / spread)).collect()
}

impl Coded {
    /// Counts such as visits have a long tail, and act through their logarithm.
    fn new(variable: &Variable, rows: &[usize]) -> Coded {
        let Values::Number(numbers) = &variable.values else {
            let category = variable.values.as_category().expect("all else has levels");
            return Coded::Levels(
                rows.iter().map(|row| category.values[*row]).collect(),
                category.levels.len(),
            );
        };
        let numbers = Vec::from_iter(rows.iter().map(|row| numbers[*row]));
        let plain = standardised(&numbers);
        let skewness =
            mean(&Vec::from_iter(plain.iter().flatten().map(|own| own * own * own))).unwrap_or(0.0);
        Coded::Standard(match skewness > 0.5 && numbers.iter().flatten().all(|own| *own >= 0.0) {
            true => standardised(&Vec::from_iter(numbers.iter().map(|own| own.map(libm::log1p)))),
            false => plain,
        })
    }

    fn bin(&self, at: usize, width: f64) -> Option<i64> {
        match self {
            Coded::Standard(numbers) => numbers[at].map(|own| (own / width).floor() as i64),
            Coded::Levels(levels, _) => levels[at].map(i64::from),
        }
    }

    /// Each column's sum in each group.
    fn sums(&self, group_of: &[u32], groups: usize) -> Vec<Vec<f64>> {
        let mut sums =
            vec![vec![0.0; groups]; if let Coded::Levels(_, count) = self { count + 1 } else { 3 }];
        for (at, group) in group_of.iter().map(|group| *group as usize).enumerate() {
            match self {
                Coded::Standard(numbers) => match numbers[at] {
                    Some(own) => {
                        (sums[0][group], sums[1][group]) =
                            (sums[0][group] + own, sums[1][group] + own * own)
                    }
                    None => sums[2][group] += 1.0,
                },
                Coded::Levels(levels, count) => {
                    sums[levels[at].map_or(*count, |level| level as usize)][group] += 1.0
                }
            }
        }
        if let Coded::Levels(..) = self {
            let total = |column: &usize| sums[*column].iter().sum::<f64>() as u64;
            let commonest = (0..sums.len()).max_by_key(total).unwrap_or(0);
            sums.remove(commonest);
        }
        sums
    }
}

fn groups(coded: &[Coded], rows: usize, width: f64) -> (Vec<u32>, usize) {
    coded.iter().fold((vec![0; rows], rows.min(1)), |(earlier, _), variable| {
        let mut numbers = BTreeMap::new();
        let number = |(at, group): (usize, u32)| {
            let next = numbers.len() as u32;
            *numbers.entry((group, variable.bin(at, width))).or_insert(next)
        };
        (earlier.into_iter().enumerate().map(number).collect(), numbers.len())
    })
}

impl Covariates {
    pub fn new(
        input: &Input,
        variables: &[&Variable],
        rows: &[usize],
        terms: usize,
    ) -> Result<Covariates, Diagnostic> {
        let coded = Vec::from_iter(variables.iter().map(|variable| Coded::new(variable, rows)));
        if coded
            .iter()
            .map(|own| if let Coded::Levels(_, count) = own { *count } else { 2 })
            .sum::<usize>()
            > MOST_COLUMNS
        {
            return Err(input.past_limit(
                "adjust",
                "columns",
                MOST_COLUMNS,
                "merge levels with `if` or `bands`",
            ));
        }
        let mut tried = WIDTHS.into_iter().map(|width| (width, groups(&coded, rows.len(), width)));
        let is_last = |(width, (_, count)): &(f64, (Vec<u32>, usize))| {
            *width == WIDTHS[4] || *count <= FEW_GROUPS.max(FEW_CHANCES / terms.max(1))
        };
        let (group_of, count) = tried.find(is_last).map(|(_, groups)| groups).unwrap_or_default();
        let mut sizes = vec![0.0; count];
        group_of.iter().for_each(|group| sizes[*group as usize] += 1.0);

        let (mut columns, mut variable_of, people) =
            (vec![vec![1.0; count]], Vec::new(), rows.len() as f64);
        for (at, sums) in coded.iter().enumerate().flat_map(|(at, own)| {
            own.sums(&group_of, count).into_iter().map(move |sums| (at, sums))
        }) {
            let mut column = Vec::from_iter(sums.iter().zip(&sizes).map(|(sum, size)| sum / size));
            let product = |one: &[f64], other: &[f64]| {
                one.iter()
                    .zip(other)
                    .zip(&sizes)
                    .map(|((one, other), size)| one * other * size)
                    .sum::<f64>()
                    / people
            };
            // A square is made orthogonal to its number, so that a number of two values has none.
            let is_square =
                matches!(coded[at], Coded::Standard(_)) && variable_of.last() == Some(&at);
            for base in [0].into_iter().chain(is_square.then_some(columns.len() - 1)) {
                let slope = product(&column, &columns[base]);
                column
                    .iter_mut()
                    .zip(&columns[base])
                    .for_each(|(own, other)| *own -= slope * other);
            }
            let spread = product(&column, &column).sqrt();
            if spread > 1e-6 {
                columns.push(column.iter().map(|own| own / spread).collect());
                variable_of.push(at);
            }
        }
        Ok(Covariates { grouped: Grouped { sizes, columns }, group_of, variable_of })
    }
}

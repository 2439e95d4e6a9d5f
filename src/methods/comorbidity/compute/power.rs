//! One pair's test beside stratified χ², as covariates are added and the sample shrinks: Table 1 of
//! Wesołowski et al. 2022.

use std::collections::BTreeMap;

use super::covariates::Covariates;
use super::terms::TermIndex;
use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::{MemberCounter, Members};
use crate::base::random::mix;
use crate::frame::{Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{level_title, pooled};
use crate::stats::lanes::products;
use crate::stats::poisson_binomial::Trials;
use crate::stats::summary::quantile;
use crate::stats::tails::ln_chi_squared_tail;

/// Each sample is this share of all, and part of the one before.
const PERCENTS: [usize; 3] = [100, 10, 1];
const BANDS: usize = 5;

/// Some people, and those of them with neither term, the first only, the second only, and both.
pub struct PairTable {
    pub all: Members,
    pub cells: [Members; 4],
}

pub struct PowerComparison {
    pub pair: [usize; 2],
    /// Each with its percentage of everyone.
    pub samples: [(usize, PairTable); 3],
    /// With no variable, and then with one more each time.
    pub steps: Vec<PowerStep>,
}

pub struct PowerStep {
    /// The level or band that this step narrows the stratum to.
    pub level: String,
    /// For each sample: the stratum, and ln p of this test, of χ² there, and of χ² over all strata.
    pub tests: Vec<(PairTable, [Option<f64>; 3])>,
}

/// The strata of the variables so far.
struct NestedStrata {
    of_row: Vec<usize>,
    followed: usize,
}

impl NestedStrata {
    /// Divides the strata, and follows the largest part of the followed one. Gives its level.
    fn divide(&mut self, input: &Input, variable: &Variable) -> String {
        let (levels, names) = levels(input, variable);
        let mut sizes = BTreeMap::new();
        for (stratum, level) in self.of_row.iter().zip(&levels) {
            *sizes.entry((*stratum, *level)).or_insert(0) += 1;
        }
        let keys = Vec::from_iter(sizes.keys().copied());
        let parts = (0..keys.len()).filter(|at| keys[*at].0 == self.followed);
        self.followed = parts.max_by_key(|at| sizes[&keys[*at]]).unwrap_or(0);
        for (stratum, level) in self.of_row.iter_mut().zip(levels) {
            *stratum = keys.partition_point(|key| *key < (*stratum, level));
        }
        keys[self.followed].1.map_or("Unknown".to_owned(), |level| names[level].clone())
    }
}

/// Each row's level or band, and the words for each of those.
fn levels(input: &Input, variable: &Variable) -> (Vec<Option<usize>>, Vec<String>) {
    let Values::Number(numbers) = &variable.values else {
        let category = variable.values.as_category().expect("all else has levels");
        let category = pooled(category, input.frame, input.policy);
        let levels = (0..input.frame.rows()).map(|row| category.level_of(row));
        return (levels.collect(), category.levels.iter().map(level_title).collect());
    };
    let mut sorted = Vec::from_iter(numbers.iter().flatten());
    sorted.sort_unstable_by(f64::total_cmp);
    // Quantiles, to two significant digits.
    let cuts = (1..BANDS).filter_map(|band| quantile(&sorted, band as f64 / BANDS as f64));
    let mut cuts = Vec::from_iter(cuts.filter_map(|cut| format!("{cut:.1e}").parse::<f64>().ok()));
    cuts.dedup();
    let words = (0..=cuts.len()).map(|band| {
        match [cuts[..band].last(), cuts.get(band)].map(|cut| cut.copied().map(show)) {
            [Some(low), Some(high)] => format!("{low} to <{high}"),
            [Some(low), None] => format!("{low}+"),
            [None, high] => format!("<{}", high.unwrap_or_default()),
        }
    });
    let bands = numbers.iter().map(|number| number.map(|x| cuts.partition_point(|cut| *cut <= x)));
    (bands.collect(), words.collect())
}

/// ln p of Cochran's χ² = (Σ (O − E))² / Σ V over some tables. For one table that is Pearson's.
fn chi_squared<'a>(tables: impl IntoIterator<Item = &'a [f64; 4]>) -> Option<f64> {
    let mut excess = 0.0;
    let mut variance = 0.0;
    for [neither, first, second, both] in tables {
        let all = neither + first + second + both;
        let [one, other] = [first + both, second + both];
        excess = excess + both - one * other / all;
        variance += one * other * (all - one) * (all - other) / (all * all * all);
    }
    (variance > 0.0).then(|| ln_chi_squared_tail(excess * excess / variance, 1))
}

fn pair_table(input: &Input, rows: impl Iterator<Item = usize>, cell_of: &[usize]) -> PairTable {
    let mut all = MemberCounter::default();
    let mut cells: [MemberCounter; 4] = Default::default();
    for row in rows {
        all.add(input.frame.person[row]);
        cells[cell_of[row]].add(input.frame.person[row]);
    }
    PairTable { all: all.finish(), cells: cells.map(MemberCounter::finish) }
}

/// ln p of the Poisson binomial test, with the two terms' models fitted to these rows.
fn adjusted_test(covariates: &Covariates, rows: &[usize], cell_of: &[usize]) -> f64 {
    let [one, other] = [1, 2]
        .map(|bit| covariates.fit((0..rows.len()).filter(|at| cell_of[rows[*at]] & bit != 0)));
    let probabilities = &products(&one.chances, &other.chances);
    let observed = rows.iter().filter(|row| cell_of[**row] == 3).count();
    Trials { sizes: &covariates.grouped.sizes, probabilities }.ln_tail(observed as u64)
}

impl PowerComparison {
    pub fn new(input: &Input, terms: &TermIndex, pair: [usize; 2]) -> Result<Self, Diagnostic> {
        let variables = Vec::from_iter(input.frame.variables("adjust"));
        let mut cell_of = vec![0; input.frame.rows()];
        for (term, bit) in pair.into_iter().zip([1, 2]) {
            terms.occurrences[term].iter().for_each(|(row, _)| cell_of[*row as usize] |= bit);
        }
        let mut order = Vec::from_iter(0..cell_of.len());
        order.sort_by_cached_key(|row| mix(input.seed ^ mix(input.frame.person[*row].into())));
        let sample = |percent: usize| &order[..(order.len() * percent).div_ceil(100)];
        let mut strata = NestedStrata { of_row: vec![0; order.len()], followed: 0 };
        let mut steps = Vec::new();
        for added in (0..=variables.len()).map(|count| &variables[..count]) {
            let level = added.last().map_or("Everyone".into(), |last| strata.divide(input, last));
            let mut tests = Vec::new();
            for rows in PERCENTS.map(sample) {
                let mut tables: BTreeMap<usize, [f64; 4]> = BTreeMap::new();
                for row in rows {
                    tables.entry(strata.of_row[*row]).or_default()[cell_of[*row]] += 1.0;
                }
                let ln_p = [
                    Some(adjusted_test(&Covariates::new(input, added, rows, 2)?, rows, &cell_of)),
                    chi_squared(tables.get(&strata.followed)),
                    chi_squared(tables.values()),
                ];
                let followed = rows.iter().filter(|row| strata.of_row[**row] == strata.followed);
                tests.push((pair_table(input, followed.copied(), &cell_of), ln_p));
            }
            steps.push(PowerStep { level, tests });
        }
        let samples = PERCENTS
            .map(|percent| (percent, pair_table(input, sample(percent).iter().copied(), &cell_of)));
        Ok(PowerComparison { pair, samples, steps })
    }
}

//! One pair's test beside stratified χ², as covariates are added and the sample shrinks: Table 1 of
//! Wesołowski et al. 2022.

use std::collections::BTreeMap;

use super::chances::model;
use super::covariates::Covariates;
use super::terms::Terms;
use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::MemberCounter;
use crate::base::random::mix;
use crate::frame::{Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{level_title, pooled};
use crate::phrase;
use crate::results::*;
use crate::stats::poisson_binomial::Trials;
use crate::stats::summary::quantile;
use crate::stats::tails::ln_chi_squared_tail;

/// Each sample is this share of all, and part of the one before.
const PERCENTS: [usize; 3] = [100, 10, 1];
const BANDS: usize = 5;

/// Those with neither term, with the first only, with the second only, and with both.
type Cells = [f64; 4];

/// Each row's level or band, and the words for each of those.
fn strata(input: &Input, variable: &Variable) -> (Vec<Option<usize>>, Vec<String>) {
    let Values::Number(numbers) = &variable.values else {
        let category = pooled(
            variable.values.as_category().expect("all else has levels"),
            input.frame,
            input.policy,
        );
        return (
            (0..input.frame.rows()).map(|row| category.level_of(row)).collect(),
            category.levels.iter().map(level_title).collect(),
        );
    };
    let mut sorted = Vec::from_iter(numbers.iter().flatten().copied());
    sorted.sort_unstable_by(f64::total_cmp);
    let rounded = |cut: f64| format!("{cut:.1e}").parse::<f64>().ok();
    let mut cuts = Vec::from_iter(
        (1..BANDS).filter_map(|band| rounded(quantile(&sorted, band as f64 / BANDS as f64)?)),
    );
    cuts.dedup();
    let words = (0..=cuts.len()).map(|band| {
        match (
            band.checked_sub(1).map(|below| show(cuts[below])),
            cuts.get(band).copied().map(show),
        ) {
            (Some(low), Some(high)) => format!("{low} to <{high}"),
            (Some(low), None) => format!("{low}+"),
            (None, high) => format!("<{}", high.unwrap_or_default()),
        }
    });
    (
        numbers
            .iter()
            .map(|number| number.map(|own| cuts.partition_point(|cut| *cut <= own)))
            .collect(),
        words.collect(),
    )
}

/// ln p of Cochran's χ² over some tables. For one table that is Pearson's.
fn chi_squared<'a>(tables: impl Iterator<Item = &'a Cells>) -> Option<f64> {
    let add = |(excess, variance): (f64, f64), [neither, first, second, both]: &Cells| {
        let (all, one, other) = (neither + first + second + both, first + both, second + both);
        (
            excess + both - one * other / all,
            variance + one * other * (all - one) * (all - other) / (all * all * all),
        )
    };
    let (excess, variance) = tables.fold((0.0, 0.0), add);
    (variance > 0.0).then(|| ln_chi_squared_tail(excess * excess / variance, 1))
}

/// The count of some rows, and those of their [`Cells`].
fn two_by_two(
    input: &Input,
    draft: &mut Draft,
    rows: impl Iterator<Item = usize>,
    cell_of: &[usize],
) -> (CountId, Vec<CountId>) {
    let mut all = MemberCounter::default();
    let mut cells: [MemberCounter; 4] = Default::default();
    for row in rows {
        all.add(input.frame.person[row]);
        cells[cell_of[row]].add(input.frame.person[row]);
    }
    let all = draft.count(all.finish());
    (all, draft.partition(all, cells.map(MemberCounter::finish)))
}

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    everyone: CountId,
    terms: &Terms,
    pair: [usize; 2],
    variables: &[&Variable],
) -> Result<(), Diagnostic> {
    let mut cell_of = vec![0; input.frame.rows()];
    (0..2).for_each(|side| {
        terms.holders[pair[side]].iter().for_each(|(row, _)| cell_of[*row as usize] |= 1 << side)
    });
    let mut order = Vec::from_iter(0..cell_of.len());
    order.sort_by_cached_key(|row| mix(input.seed ^ mix(input.frame.person[*row].into())));
    let samples = PERCENTS.map(|percent| &order[..(order.len() * percent).div_ceil(100)]);
    let counts = samples.map(|rows| two_by_two(input, draft, rows.iter().copied(), &cell_of));
    // A sample's size is a known share of everyone.
    let sizes =
        counts.each_ref().map(|(size, _)| draft.shielded(*size, Basis::revealing([everyone])));

    let caption = format!(
        "log₁₀ p for “{}” with “{}”, as variables are added and the sample shrinks.",
        terms.items[pair[0]].title(),
        terms.items[pair[1]].title()
    );
    let of_sample = |name: &'static str| PERCENTS.map(|percent| format!("{name}, {percent}%"));
    let mut grid = Grid::new(
        caption,
        [
            &["Added".to_owned(), "Stratum".to_owned()][..],
            &of_sample("This test"),
            &of_sample("χ² in the stratum"),
            &of_sample("All strata"),
        ]
        .concat(),
    );
    grid.text_columns = 2;
    // Each row's stratum so far, and the one that is followed.
    let (mut stratum_of, mut followed) = (vec![0; order.len()], 0);
    for added in 0..=variables.len() {
        let mut words = "Everyone".to_owned();
        if let Some(variable) = variables[..added].last() {
            let ((levels, names), mut sizes) = (strata(input, variable), BTreeMap::new());
            stratum_of
                .iter()
                .zip(&levels)
                .for_each(|(stratum, level)| *sizes.entry((*stratum, *level)).or_insert(0) += 1);
            let keys = Vec::from_iter(sizes.keys().copied());
            let largest = (0..keys.len())
                .filter(|at| keys[*at].0 == followed)
                .max_by_key(|at| sizes[&keys[*at]])
                .unwrap_or(0);
            stratum_of.iter_mut().zip(levels).for_each(|(stratum, level)| {
                *stratum = keys.partition_point(|key| *key < (*stratum, level))
            });
            (followed, words) = (
                largest,
                keys[largest].1.map_or("Unknown".to_owned(), |level| names[level].clone()),
            );
        }
        let mut columns: [Vec<Phrase>; 3] = Default::default();
        let mut name = None;
        for (sample, (rows, percent)) in samples.into_iter().zip(PERCENTS).enumerate() {
            let (mut tables, mut all): (BTreeMap<usize, Cells>, Cells) = Default::default();
            for row in rows {
                tables.entry(stratum_of[*row]).or_default()[cell_of[*row]] += 1.0;
                all[cell_of[*row]] += 1.0;
            }
            let covariates = Covariates::new(input, &variables[..added], rows, 2)?;
            let [one, other] = [1, 2].map(|bit| {
                model(&covariates, (0..rows.len()).filter(|at| cell_of[rows[*at]] & bit != 0))
                    .chances
            });
            let chances = &Vec::from_iter(one.iter().zip(other).map(|(one, other)| one * other));
            let tail = Trials { sizes: &covariates.grouped.sizes, chances }.ln_tail(all[3] as u64);
            let own = tables.get(&followed).copied().unwrap_or_default();
            let in_stratum = rows.iter().copied().filter(|row| stratum_of[*row] == followed);
            let (stratum_n, stratum_cells) = two_by_two(input, draft, in_stratum, &cell_of);
            let bases = [&counts[sample].1, &stratum_cells, &counts[sample].1]
                .map(|cells| Basis::revealing(cells.iter().copied()));
            let ln_p = [Some(tail), chi_squared([own].iter()), chi_squared(tables.values())];
            let tests = [0, 1, 2].map(|at| draft.p_value(ln_p[at], &bases[at])[1]);
            columns.iter_mut().zip(tests).for_each(|(column, cell)| column.push(cell.into()));
            let name = *name
                .get_or_insert_with(|| draft.text(words.as_str(), &Basis::resting_on([stratum_n])));
            let stratum_n = if added == 0 { sizes[sample] } else { stratum_n.into() };
            let cells = [("n", sizes[sample]), ("stratum_n", stratum_n), ("stratum", name)];
            let key = format!(
                "{} / {percent}%",
                variables[..added].last().map_or("none", |own| &own.name)
            );
            draft.row(
                "power",
                key,
                cells.into_iter().chain(
                    ["log10_p", "chi_squared_log10_p", "mantel_haenszel_log10_p"]
                        .into_iter()
                        .zip(tests),
                ),
            );
        }
        grid.row(
            variables[..added].last().map_or("Nothing", |own| &own.label),
            name.map(Phrase::from).into_iter().chain(columns.concat()),
        );
    }
    grid.note(phrase![
        "The smaller samples are random, of ", sizes[1], " and ", sizes[2],
        " people. As in the paper, χ² is of one stratum, which each row narrows to its commonest level or band. \
         “All strata” is the Cochran–Mantel–Haenszel test over every such stratum, which is the fairer rival."
    ]);
    draft.show(grid);
    Ok(())
}

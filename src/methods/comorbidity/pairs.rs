//! Counts and tests pairs of terms. Cheap bounds on the tail settle most of them.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::chances::Chances;
use super::terms::Terms;
use crate::base::count::Count;
use crate::base::day::Step;
use crate::base::members::{MemberCounter, Members};
use crate::methods::shared::input::Input;
use crate::plan::OptionValue;
use crate::stats::lanes::{each_dot, vectorised};
use crate::stats::poisson_binomial::{Trials, ln_tail_bounds};

/// A pair that fewer people have is never significant.
const LEAST_OBSERVED: u64 = 3;
/// So many terms are paired with each other term in turn, whose chances then stay in the cache.
const BLOCK: usize = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub terms: [u32; 2],
    pub observed: u32,
    /// Those in whom each term came first.
    pub firsts: [u32; 2],
    pub expected: f64,
    /// The least that ln p can be.
    floor: f64,
}

pub(super) struct Tested {
    pub pair: Pair,
    pub ln_p: f64,
    pub variance: f64,
}

pub(super) struct Found {
    pub tested: usize,
    pub significant: Vec<Pair>,
    /// The `keep:` pairs with the least p, in order.
    pub ranked: Vec<Tested>,
}

pub(super) struct Search<'a> {
    input: &'a Input<'a>,
    pub terms: &'a Terms<'a>,
    chances: &'a Chances<'a>,
    pub gap: Step,
    pub ln_alpha: f64,
}

impl Pair {
    pub fn members(&self) -> [usize; 2] {
        self.terms.map(|term| term as usize)
    }
}

impl<'a> Search<'a> {
    pub fn new(input: &'a Input<'a>, terms: &'a Terms<'a>, chances: &'a Chances<'a>) -> Self {
        let count = terms.items.len() as f64;
        let alpha = input.analysis.number("alpha").unwrap_or(0.05 / (count * (count - 1.0) / 2.0));
        let gap = if let Some(OptionValue::Length(gap)) = input.analysis.option("min_gap") {
            gap
        } else {
            Step::ZERO
        };
        Search { input, terms, chances, gap, ln_alpha: libm::log(alpha) }
    }

    /// For each other term: those with both, those with `term` first, and those with it second.
    fn count(&self, term: usize, only_later_terms: bool) -> Vec<[u32; 3]> {
        let mut counts = vec![[0; 3]; self.terms.items.len()];
        for (row, place) in &self.terms.holders[term] {
            let own = &self.terms.of_rows[*row as usize];
            let (day, others) = (
                own[*place as usize].1,
                &own[if only_later_terms { *place as usize + 1 } else { 0 }..],
            );
            let limit = day.map(|day| day.plus(self.gap));
            for (other, other_day) in others {
                let counts = &mut counts[*other as usize];
                counts[0] += 1;
                if let Some(((day, limit), other_day)) = day.zip(limit).zip(*other_day) {
                    counts[1] += u32::from(other_day > limit);
                    counts[2] += u32::from(
                        other_day < day && (day == limit || other_day.plus(self.gap) < day),
                    );
                }
            }
        }
        counts
    }

    /// The pairs of each of `firsts` with each of `seconds` that at least `least` people have.
    fn pairs(
        &self,
        firsts: &[usize],
        seconds: &[usize],
        only_later_terms: bool,
        least: u64,
    ) -> Vec<Pair> {
        let Chances { covariates, models, greatest } = self.chances;
        let weighted = |term: usize| {
            Vec::from_iter(
                models[term]
                    .chances
                    .iter()
                    .zip(&covariates.grouped.sizes)
                    .map(|(chance, size)| chance * size),
            )
        };
        let firsts = Vec::from_iter(
            firsts.iter().map(|term| (*term, self.count(*term, only_later_terms), weighted(*term))),
        );
        let mut pairs = Vec::new();
        for second in seconds.iter().copied() {
            let met = Vec::from_iter(firsts.iter().filter(|(first, counts, _)| {
                u64::from(counts[second][0]) >= least
                    && if only_later_terms { *first < second } else { *first != second }
            }));
            let (weighted, mut sums) =
                (Vec::from_iter(met.iter().map(|own| own.2.as_slice())), vec![0.0; met.len()]);
            vectorised(
                #[inline(always)]
                || each_dot(&models[second].chances, &weighted, |at, sum| sums[at] = sum),
            );
            for ((first, counts, _), expected) in met.into_iter().zip(sums) {
                let [observed, before, after] = counts[second];
                let [floor, _] =
                    ln_tail_bounds(observed.into(), expected, greatest[*first] * greatest[second]);
                let (terms, firsts) = if *first < second {
                    ([*first, second], [before, after])
                } else {
                    ([second, *first], [after, before])
                };
                pairs.push(Pair {
                    terms: terms.map(|term| term as u32),
                    observed,
                    firsts,
                    expected,
                    floor,
                });
            }
        }
        pairs
    }

    /// Those with both terms: with the one first, with the other first, and with no order.
    pub fn by_order(&self, pair: &Pair) -> [Members; 3] {
        let [before, after] = pair.firsts;
        if !self.input.policy.is_masking() {
            return [before, after, pair.observed - before - after]
                .map(|people| Count::of_people(people.into()).into());
        }
        let [one, other] = pair.members().map(|term| &self.terms.holders[term]);
        let mut other = other.iter().peekable();
        let mut counters: [MemberCounter; 3] = Default::default();
        for (row, place) in one {
            while other.next_if(|(other_row, _)| other_row < row).is_some() {}
            if let Some((_, other_place)) = other.next_if(|(other_row, _)| other_row == row) {
                let days = [place, other_place]
                    .map(|place| self.terms.of_rows[*row as usize][*place as usize].1);
                let order = match days {
                    [Some(first), Some(second)] if first.plus(self.gap) < second => 0,
                    [Some(first), Some(second)] if second.plus(self.gap) < first => 1,
                    _ => 2,
                };
                counters[order].add(self.input.frame.person[*row as usize]);
            }
        }
        counters.map(MemberCounter::finish)
    }

    /// Those with a term.
    pub fn holders(&self, term: usize) -> Members {
        let rows = self.terms.holders[term].iter();
        match self.input.policy.is_masking() {
            true => rows.map(|(row, _)| self.input.frame.person[*row as usize]).collect(),
            false => Count::of_people(self.terms.people(term)).into(),
        }
    }

    pub fn test(&self, pair: Pair) -> Tested {
        let [one, other] = pair.members().map(|term| &self.chances.models[term].chances);
        let chances = &Vec::from_iter(one.iter().zip(other).map(|(one, other)| one * other));
        let trials = Trials { sizes: &self.chances.covariates.grouped.sizes, chances };
        Tested { pair, ln_p: trials.ln_tail(pair.observed.into()), variance: trials.moments(0.0).1 }
    }

    pub fn is_significant(&self, pair: &Pair) -> bool {
        let ceiling = || ln_tail_bounds(pair.observed.into(), pair.expected, 1.0)[1];
        u64::from(pair.observed) >= self.input.policy.at_least(LEAST_OBSERVED)
            && pair.floor < self.ln_alpha
            && (ceiling() < self.ln_alpha || self.test(*pair).ln_p < self.ln_alpha)
    }

    /// The significant pairs among some terms.
    pub fn among(&self, terms: &BTreeSet<usize>) -> Vec<Pair> {
        let terms = Vec::from_iter(terms.iter().copied());
        let pairs = terms
            .par_chunks(1)
            .flat_map_iter(|first| self.pairs(first, &terms, true, LEAST_OBSERVED));
        pairs.filter(|pair| self.is_significant(pair)).collect()
    }

    /// Tests all pairs, or those that hold the term `only`.
    pub fn run(&self, only: Option<usize>) -> Found {
        let (all, keep) =
            (Vec::from_iter(0..self.terms.items.len()), self.input.kept_and_shown().0);
        let firsts = only.map_or(all.clone(), |term| vec![term]);
        let tested = all.len().saturating_sub(1) * if only.is_some() { 2 } else { all.len() } / 2;
        let policy = self.input.policy;
        let least = if tested <= keep && !policy.is_masking() {
            0
        } else {
            policy.at_least(LEAST_OBSERVED)
        };
        let meter = self.input.meter("pairs of terms", firsts.len().div_ceil(BLOCK));
        let by_floor = |one: &Pair, other: &Pair| {
            one.floor.total_cmp(&other.floor).then(one.terms.cmp(&other.terms))
        };
        let of_block = |block: &[usize]| {
            let pairs = self.pairs(block, &all, only.is_none(), least);
            let (significant, others): (Vec<Pair>, Vec<Pair>) =
                pairs.into_iter().partition(|pair| self.is_significant(pair));
            // Where significant pairs fill the table, no other can enter it.
            let others = if significant.len() < keep { others } else { Vec::new() };
            meter.after((significant, others))
        };
        let (significant, others): (Vec<_>, Vec<_>) =
            firsts.par_chunks(BLOCK).with_max_len(1).map(of_block).unzip();
        let mut significant = significant.concat();
        significant.par_sort_unstable_by(by_floor);
        let mut ranked = self.least(&significant, keep);
        if ranked.len() < keep {
            let mut others = others.concat();
            others.par_sort_unstable_by(by_floor);
            ranked.extend(self.least(&others, keep - ranked.len()));
        }
        Found { tested, significant, ranked }
    }

    /// The `count` pairs with the least p, of some that are sorted by their floors.
    fn least(&self, pairs: &[Pair], count: usize) -> Vec<Tested> {
        let mut best: Vec<Tested> = Vec::new();
        for part in pairs.chunks(count.max(256)) {
            if best.get(count - 1).is_some_and(|last| last.ln_p < part[0].floor) {
                break;
            }
            best.par_extend(part.par_iter().map(|pair| self.test(*pair)));
            best.sort_by(|one, other| {
                one.ln_p.total_cmp(&other.ln_p).then(one.pair.terms.cmp(&other.pair.terms))
            });
            best.truncate(count);
        }
        best
    }
}

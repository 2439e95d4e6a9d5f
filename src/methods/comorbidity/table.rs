//! The tables of pairs and of their order in time.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::pairs::{Found, Pair, Search, Tested};
use crate::base::count::Count;
use crate::base::day::Step;
use crate::base::members::Members;
use crate::base::text::thousands;
use crate::frame::Item;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;
use crate::stats::tails::ln_sign_test;

pub(super) const FLUX_COLUMNS: &[&str] =
    &["label", "people", "reverse", "flux", "p", "log10_p", "directed"];

pub(super) struct Writer<'a> {
    pub input: &'a Input<'a>,
    pub draft: &'a mut Draft,
    pub search: &'a Search<'a>,
    everyone: CountId,
    /// Bonferroni's level for the tests of direction.
    ln_level: f64,
    margins: BTreeMap<usize, Vec<CountId>>,
    counts: BTreeMap<[u32; 2], Counts>,
}

struct Counts {
    both: CountId,
    /// Those with the one term first, with the other first, and with no order.
    by_order: Vec<CountId>,
}

impl<'a> Writer<'a> {
    pub fn new(
        input: &'a Input<'a>,
        draft: &'a mut Draft,
        search: &'a Search<'a>,
        everyone: CountId,
        significant: usize,
    ) -> Self {
        Writer {
            input,
            draft,
            search,
            everyone,
            ln_level: libm::log(0.05 / significant as f64),
            margins: BTreeMap::new(),
            counts: BTreeMap::new(),
        }
    }

    pub fn item(&self, term: usize) -> &'a Item {
        self.search.terms.items[term]
    }

    /// Those with a term, and those without.
    pub fn margin(&mut self, term: usize) -> Vec<CountId> {
        let halves = self.margins.entry(term).or_insert_with(|| {
            let with = self.search.holders(term);
            let without = self.draft.members(self.everyone).without(&with);
            self.draft.margins(self.everyone, [with, without])
        });
        halves.clone()
    }

    /// Counts the people of several pairs at once, which is quicker than one by one.
    pub fn count<'p>(&mut self, pairs: impl Iterator<Item = &'p Pair>) {
        let pairs = Vec::from_iter(pairs.filter(|pair| !self.counts.contains_key(&pair.terms)));
        let search = self.search;
        let with_orders = |pair: &&Pair| {
            let by_order = search.by_order(pair);
            (by_order[0].with(&by_order[1]).with(&by_order[2]), by_order)
        };
        let members: Vec<(Members, [Members; 3])> = pairs.par_iter().map(with_orders).collect();
        for (pair, (both, by_order)) in pairs.into_iter().zip(members) {
            let [one, other] = pair.members().map(|term| self.margin(term));
            let [one_only, other_only] =
                [one[0], other[0]].map(|with| self.draft.rows(with) - both.rows);
            let neither = self.draft.rows(one[1]) - other_only;
            let unpublished =
                [one_only, other_only, neither].map(|people| Count::of_people(people).into());
            let cells = Vec::from_iter([both].into_iter().chain(unpublished));
            let both = self.draft.cross(&one, &other, &cells)[0][0];
            let by_order = self.draft.partition(both, by_order);
            self.counts
                .insert(pair.terms, Counts { both: self.draft.keep(both, Keep::Margin), by_order });
        }
    }

    /// Which of the pair tends to come first, if that is significant.
    pub fn leader(&self, pair: &Pair) -> Option<usize> {
        (ln_sign_test(pair.firsts) < self.ln_level)
            .then_some(usize::from(pair.firsts[1] > pair.firsts[0]))
    }

    /// Adds the row from the pair's term `from` to its other, and gives its cells people, reverse and flux.
    pub fn flux(&mut self, table: &str, pair: &Pair, from: usize) -> [CellId; 3] {
        self.count([pair].into_iter());
        let [first, later] = [from, 1 - from].map(|side| pair.members()[side]);
        let ids = self.counts[&pair.terms].by_order.clone();
        let holders = self.margin(first)[0];
        let is_directed = self.leader(pair) == Some(from);
        let basis = Basis::revealing([ids[0], ids[1]]);
        let (first, later, draft) = (self.item(first), self.item(later), &mut *self.draft);
        let main = [
            ids[from].into(),
            ids[1 - from].into(),
            draft.share(ids[from], holders, Format::Decimals(3), &Basis::default()),
        ];
        let [p, log10_p] = draft.p_value(Some(ln_sign_test(pair.firsts)), &basis);
        let label = draft.text(format!("{} > {}", first.name(), later.name()), &Basis::default());
        let cells = [
            label,
            main[0],
            main[1],
            main[2],
            p,
            log10_p,
            draft.truth(is_directed, &Basis::default()),
        ];
        draft.row(
            table,
            format!("{} > {}", first.key, later.key),
            FLUX_COLUMNS.iter().copied().zip(cells),
        );
        main
    }

    /// The cells `p` and `log10_p` of a pair that has been counted, and what they are made from.
    pub fn test(&mut self, tested: &Tested) -> ([CellId; 2], Basis) {
        let both = self.counts[&tested.pair.terms].both;
        let margins = tested.pair.members().map(|term| self.margin(term)[0]);
        let basis = Basis {
            reveals: margins.into(),
            rests_on: vec![both],
            blurs: vec![both, self.everyone],
        };
        (self.draft.p_value(Some(tested.ln_p), &basis), basis)
    }

    pub fn flux_note(&self) -> String {
        let later = if self.search.gap == Step::ZERO {
            "on a later day".to_owned()
        } else {
            format!("over {} later", self.search.gap)
        };
        format!(
            "Flux is the share of those with the first term who first had the second {later}; it ignores how long they were followed."
        )
    }

    pub fn pairs(&mut self, found: &Found) {
        let directed = self
            .draft
            .size(found.significant.iter().filter(|pair| self.leader(pair).is_some()).count());
        self.draft.value("directed", directed);
        let ranked = &found.ranked;
        self.count(ranked.iter().map(|tested| &tested.pair));
        let shown = self.input.kept_and_shown().1.min(ranked.len());
        let which = if shown < found.tested {
            format!("The {shown} of {} pairs with the least p.", thousands(found.tested as u64))
        } else {
            "All pairs, by their p.".to_owned()
        };
        let mut grid = Grid::new(
            which,
            ["Pair", "Observed", "Expected", "Ratio", "log₁₀ p", "Significant", "Flux"],
        );
        let mut ranks = Vec::new();
        let mut flux_ranks = Vec::new();
        for (place, tested) in ranked.iter().enumerate() {
            let pair = &tested.pair;
            let is_significant = self.search.is_significant(pair);
            let leader = self.leader(pair).filter(|_| is_significant);
            let from = leader.unwrap_or(0);
            let fluxes =
                is_significant.then(|| [from, 1 - from].map(|from| self.flux("flux", pair, from)));
            let [one, other] = pair.members().map(|term| self.item(term));
            let ([p, log10_p], basis) = self.test(tested);
            let observed = f64::from(pair.observed);
            let ratio = observed / pair.expected;
            let z = (observed - pair.expected) / tested.variance.sqrt();
            // The relative error of the product of two margins.
            let of_margins: f64 = pair
                .members()
                .iter()
                .map(|term| 1.0 / self.search.terms.people(*term) as f64)
                .sum();
            let people = self.input.frame.rows() as u64;
            let error = |se: f64| Uncertainty { se, people };
            let of_expected = Basis { blurs: vec![self.everyone], ..basis.clone() };
            let draft = &mut *self.draft;
            let cells = [
                ("observed", self.counts[&pair.terms].both.into()),
                (
                    "expected",
                    draft.estimate(
                        pair.expected,
                        error(pair.expected * of_margins.sqrt()),
                        Format::Ratio,
                        &of_expected,
                    ),
                ),
                (
                    "ratio",
                    draft.estimate(ratio, error(ratio / observed.sqrt()), Format::Ratio, &basis),
                ),
                ("log10_p", log10_p),
                ("significant", draft.truth(is_significant, &Basis::default())),
                ("p", p),
                ("z", draft.estimate(z, error(ratio.max(1.0).sqrt()), Format::Decimals(1), &basis)),
                (
                    "label",
                    draft.text(format!("{} + {}", one.name(), other.name()), &Basis::default()),
                ),
            ];
            let key = format!("{} + {}", one.key, other.key);
            let rank = Rank::least_first(log10_p, &key);
            flux_ranks.extend(fluxes.iter().flatten().map(|_| rank.clone()));
            ranks.push(rank);
            draft.row("pairs", key, cells);
            if place < shown {
                let titles = [one.title(), other.title()];
                let title = format!(
                    "{} {} {}",
                    titles[from],
                    if leader.is_some() { "→" } else { "+" },
                    titles[1 - from]
                );
                let flux = leader.and(fluxes).map(|own| phrase![own[0][2]]);
                grid.row(title, cells[..5].iter().map(|(_, cell)| phrase![*cell]).chain(flux));
            }
        }
        grid.note("p is the upper tail of the Poisson binomial distribution, by a saddlepoint approximation. An arrow marks a significant pair with a significant order in time, by a sign test with Bonferroni’s correction.");
        grid.note(format!("{} Terms can go together through anything that is not adjusted for, so a pair is no evidence of cause.", self.flux_note()));
        self.draft.rank_rows("pairs", &ranks);
        self.draft.rank_rows("flux", &flux_ranks);
        if shown > 0 {
            self.draft.show_ranked(grid, &ranks);
        }
    }
}

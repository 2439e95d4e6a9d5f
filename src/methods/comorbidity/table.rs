//! The tables of pairs and of their order in time.

use std::collections::BTreeMap;
use std::f64::consts::LN_10;

use super::pairs::{Found, Pair, Search, Tested};
use crate::base::count::Count;
use crate::base::day::Step;
use crate::base::text::thousands;
use crate::frame::Item;
use crate::methods::Input;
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
    /// One id for a count wherever it is shown, so that it is masked everywhere or nowhere.
    margins: BTreeMap<usize, Vec<CountId>>,
    tables: BTreeMap<[u32; 2], Vec<CountId>>,
    orders: BTreeMap<[u32; 2], Vec<CountId>>,
}

impl<'a> Writer<'a> {
    pub fn new(
        input: &'a Input<'a>,
        draft: &'a mut Draft,
        search: &'a Search<'a>,
        everyone: CountId,
        significant: usize,
    ) -> Self {
        let (margins, tables, orders) = Default::default();
        Writer {
            input,
            draft,
            search,
            everyone,
            ln_level: libm::log(0.05 / significant as f64),
            margins,
            tables,
            orders,
        }
    }

    pub fn item(&self, term: usize) -> &'a Item {
        self.search.terms.items[term]
    }

    /// Those with a term, and those without.
    pub fn margin(&mut self, term: usize) -> Vec<CountId> {
        let (with, all) = (self.search.terms.people(term), self.input.frame.rows() as u64);
        self.margins
            .entry(term)
            .or_insert_with(|| {
                self.draft.margins(self.everyone, [with, all - with].map(Count::of_people))
            })
            .clone()
    }

    /// Those with both, with the first only, with the second only, and with neither.
    fn cells(&self, pair: &Pair) -> [u64; 4] {
        let ([one, other], both) =
            (pair.members().map(|term| self.search.terms.people(term)), u64::from(pair.observed));
        [both, one - both, other - both, self.input.frame.rows() as u64 + both - one - other]
    }

    fn table(&mut self, pair: &Pair) -> Vec<CountId> {
        let (cells, [one, other]) =
            (self.cells(pair).map(Count::of_people), pair.members().map(|term| self.margin(term)));
        self.tables
            .entry(pair.terms)
            .or_insert_with(|| self.draft.cross(&one, &other, &cells).concat())
            .clone()
    }

    /// Which of the pair tends to come first, if that is significant.
    pub fn leader(&self, pair: &Pair) -> Option<usize> {
        (ln_sign_test(pair.firsts) < self.ln_level)
            .then_some(usize::from(pair.firsts[1] > pair.firsts[0]))
    }

    /// Adds the row from the pair's term `from` to its other, and gives its cells people, reverse and flux.
    pub fn flux(&mut self, table: &str, pair: &Pair, from: usize) -> [CellId; 3] {
        let (both, [first, later]) =
            (self.table(pair)[0], [from, 1 - from].map(|side| pair.members()[side]));
        let counts =
            [pair.firsts[0], pair.firsts[1], pair.observed - pair.firsts[0] - pair.firsts[1]]
                .map(|own| Count::of_people(own.into()));
        let ids = self
            .orders
            .entry(pair.terms)
            .or_insert_with(|| self.draft.partition(both, counts))
            .clone();
        let (holders, is_directed, basis) = (
            self.margin(first)[0],
            self.leader(pair) == Some(from),
            Basis::revealing([ids[0], ids[1]]),
        );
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
        let mut ranked = Vec::from_iter(&found.ranked);
        // A row's place would bracket its masked counts, so such rows go last.
        ranked.sort_by_key(|own| {
            self.cells(&own.pair)
                .iter()
                .any(|cell| self.input.policy.is_small(*cell))
                .then_some(own.pair.terms)
        });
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
        for (place, Tested { pair, ln_p, variance }) in ranked.into_iter().enumerate() {
            let (counts, is_significant) = (self.table(pair), self.search.is_significant(pair));
            let leader = self.leader(pair).filter(|_| is_significant);
            let from = leader.unwrap_or(0);
            let fluxes =
                is_significant.then(|| [from, 1 - from].map(|from| self.flux("flux", pair, from)));
            let ([one, other], basis) = (
                pair.members().map(|term| self.item(term)),
                &Basis::revealing(counts.iter().copied()),
            );
            let (draft, observed) = (&mut *self.draft, f64::from(pair.observed));
            let cells = [
                ("observed", counts[0].into()),
                ("expected", draft.number(pair.expected, Format::Ratio, basis)),
                ("ratio", draft.number(observed / pair.expected, Format::Ratio, basis)),
                ("log10_p", draft.number(ln_p / LN_10, Format::Decimals(1), basis)),
                ("significant", draft.truth(is_significant, &Basis::default())),
                ("p", draft.number(libm::exp(*ln_p), Format::PValue, basis)),
                (
                    "z",
                    draft.number(
                        (observed - pair.expected) / variance.sqrt(),
                        Format::Decimals(1),
                        basis,
                    ),
                ),
                (
                    "label",
                    draft.text(format!("{} + {}", one.name(), other.name()), &Basis::default()),
                ),
            ];
            draft.row("pairs", format!("{} + {}", one.key, other.key), cells);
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
        if shown > 0 {
            self.draft.show(grid);
        }
    }
}

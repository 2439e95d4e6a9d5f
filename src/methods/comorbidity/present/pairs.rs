//! The tables of pairs and of their order in time, and the trajectory of the term in focus.

use std::collections::BTreeMap;

use super::counts::PairWriter;
use crate::base::day::Step;
use crate::base::text::thousands;
use crate::methods::comorbidity::compute::{Association, Trajectory};
use crate::methods::comorbidity::settings::min_gap;
use crate::methods::shared::input::caution;
use crate::results::*;

pub const PAIR_COLUMNS: [&str; 8] =
    ["label", "observed", "expected", "ratio", "z", "p", "log10_p", "significant"];
pub const FLUX_COLUMNS: &[&str] =
    &["label", "people", "reverse", "flux", "p", "log10_p", "directed"];

impl PairWriter<'_> {
    pub fn pairs(&mut self) {
        let results = self.results;
        let directed = self.draft.size(results.directed);
        self.draft.value("directed", directed);
        results.ranked.iter().for_each(|pair| _ = self.count(pair));
        let shown = self.input.kept_and_shown().1.min(results.ranked.len());
        let which = match results.tested {
            all if shown < all => {
                format!("The {shown} of {} pairs with the least p.", thousands(all as u64))
            }
            _ => "All pairs, by their p.".to_owned(),
        };
        let headings = ["Pair", "Observed", "Expected", "Ratio", "log₁₀ p", "Significant", "Flux"];
        let mut grid = Grid::new(which, headings);
        let mut ranks = Vec::new();
        let mut flux_ranks = Vec::new();
        for pair in &results.ranked {
            let from = pair.leader.unwrap_or(0);
            let fluxes = (pair.is_significant)
                .then(|| [from, 1 - from].map(|from| self.flux("flux", pair, from)));
            let cells = self.pair_cells(pair);
            let [_, observed, expected, ratio, _, _, log10_p, significant] = cells;
            let key = pair.terms.map(|term| &*results.items[term].key).join(" + ");
            let rank = Rank::least_first(log10_p, &key);
            flux_ranks.extend(fluxes.iter().flatten().map(|_| rank.clone()));
            ranks.push(rank);
            self.draft.row("pairs", key, PAIR_COLUMNS.into_iter().zip(cells));
            let titles = pair.in_order().map(|term| results.items[term].title());
            let flux = pair.leader.and(fluxes).map(|[[.., flux], _]| flux);
            let cells = [observed, expected, ratio, log10_p, significant].into_iter().chain(flux);
            let link = if flux.is_some() { " → " } else { " + " };
            grid.row(titles.join(link), cells.map(Phrase::from));
        }
        grid.print_first(shown);
        grid.note("p is the upper tail of the Poisson binomial distribution, by a saddlepoint approximation. An arrow marks a significant pair with a significant order in time, by a sign test with Bonferroni’s correction.");
        grid.note(format!("{} Terms can go together through anything that is not adjusted for, so a pair is no evidence of cause.", self.flux_note()));
        self.draft.rank_rows("pairs", &ranks);
        self.draft.rank_rows("flux", &flux_ranks);
        if shown > 0 {
            self.draft.show_ranked(grid, &ranks);
        }
    }

    /// Those of [`PAIR_COLUMNS`].
    fn pair_cells(&mut self, pair: &Association) -> [CellId; 8] {
        let observed = self.count(pair).0.into();
        let ([p, log10_p], basis) = self.p_value(pair);
        let people = self.results.everyone.rows;
        let of_expected = Basis { sensitive_to: vec![self.everyone], ..basis.clone() };
        let [expected, ratio, z] = [pair.expected, pair.ratio, pair.z]
            .map(|(value, se)| (value, Uncertainty { se, people }));
        let expected = self.draft.estimate(expected.0, expected.1, Format::Ratio, &of_expected);
        let ratio = self.draft.estimate(ratio.0, ratio.1, Format::Ratio, &basis);
        let z = self.draft.estimate(z.0, z.1, Format::Decimals(1), &basis);
        let significant = self.draft.truth(pair.is_significant, &Basis::default());
        let label = pair.terms.map(|term| self.results.items[term].name()).join(" + ");
        [self.draft.label(label), observed, expected, ratio, z, p, log10_p, significant]
    }

    /// The cells `p` and `log10_p`, and what they are made from.
    fn p_value(&mut self, pair: &Association) -> ([CellId; 2], Basis) {
        let (both, _) = self.count(pair);
        let reveals = pair.terms.map(|term| self.margin(term)[0]).into();
        let basis = Basis {
            reveals,
            rests_on: vec![both],
            sensitive_to: vec![both, self.everyone],
            ..Basis::default()
        };
        (self.draft.p_value(Some(pair.ln_p), &basis), basis)
    }

    /// Adds the row from the pair's term `from` to its other, and gives its cells people, reverse and flux.
    fn flux(&mut self, table: &str, pair: &Association, from: usize) -> [CellId; 3] {
        let (_, firsts) = self.count(pair);
        let with_first = self.margin(pair.terms[from])[0];
        let items = [from, 1 - from].map(|side| self.results.items[pair.terms[side]]);
        let [people, reverse] = [from, 1 - from].map(|side| firsts[side].into());
        let draft = &mut *self.draft;
        let flux = draft.share(firsts[from], with_first, Format::Decimals(3), &Basis::default());
        let [p, log10_p] = draft.p_value(Some(pair.order_ln_p), &Basis::revealing(firsts));
        let label = draft.label(items.map(|item| item.name()).join(" > "));
        let directed = draft.truth(pair.leader == Some(from), &Basis::default());
        let cells = [label, people, reverse, flux, p, log10_p, directed];
        let key = items.map(|item| &*item.key).join(" > ");
        draft.row(table, key, FLUX_COLUMNS.iter().copied().zip(cells));
        [people, reverse, flux]
    }

    fn flux_note(&self) -> String {
        let gap = min_gap(self.input);
        let later =
            if gap == Step::ZERO { "on a later day".into() } else { format!("over {gap} later") };
        format!(
            "Flux is the share of those with the first term who first had the second {later}; it ignores how long they were followed."
        )
    }

    pub fn trajectory(&mut self, Trajectory { focus, directed, order, links }: &Trajectory) {
        let items = &self.results.items;
        let title = items[*focus].title();
        let key = self.draft.label(&items[*focus].key);
        self.draft.value("focus", key);
        if directed.is_empty() {
            return self.draft.show(caution(format!("“{title}” has no trajectory, because no significant pair of it has a significant order in time.")));
        }
        let caption =
            format!("Terms that come before or after “{title}”, by the p of their pair with it.");
        let headings = ["First", "Later", "People", "In the reverse order", "Flux"];
        let mut grid = Grid { text_columns: 2, ..Grid::new(caption, headings) };
        directed.iter().for_each(|pair| _ = self.count(pair));
        let mut fluxes = BTreeMap::new();
        let mut ranks = Vec::new();
        for pair in directed {
            let cells = self.flux("trajectory", pair, pair.leader.unwrap_or(0));
            let [first, later] = pair.in_order();
            let other = if first == *focus { later } else { first };
            let ([_, log10_p], _) = self.p_value(pair);
            ranks.push(Rank::least_first(log10_p, &items[other].key));
            fluxes.insert([first, later], cells[2]);
            if grid.rows.len() < self.input.kept_and_shown().1 {
                let later = [items[later].title().into()].into_iter();
                grid.row(items[first].title(), later.chain(cells.map(Phrase::from)));
            }
        }
        self.draft.rank_rows("trajectory", &ranks);
        for pair in links {
            let [.., flux] = self.flux("trajectory", pair, pair.leader.unwrap_or(0));
            fluxes.insert(pair.in_order(), flux);
        }

        let place = |term: usize| order.iter().position(|drawn| *drawn == term);
        let nodes = order.iter().map(|term| (items[*term].title(), self.margin(*term)[0].into()));
        let edges = fluxes
            .into_iter()
            .filter_map(|([from, to], flux)| Some((place(from)?, place(to)?, flux)));
        let network = Network { nodes: nodes.collect(), edges: edges.collect() };
        let caption = format!(
            "The trajectory of “{title}”, from the top down. Arrows into and out of it run on the right, and others on the left; each carries its flux."
        );
        let chart = Chart::Trajectory(network, place(*focus).unwrap_or_default());
        self.draft.show_figure("trajectory", caption, chart);
        grid.note(self.flux_note());
        self.draft.show_ranked(grid, &ranks);
    }
}

//! The rows of a ranking, as cells and as a table.

use std::collections::BTreeMap;

use super::compute::SignalResults;
use super::ranking::{Signal, SignalRanking};
use crate::base::text::thousands;
use crate::methods::shared::disproportion::cells::{MeasureCells, order_words};
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

pub(super) const CORRECTED: &str = "A cell is 0, so ½ was added to all four.";

/// An item, an outcome or both, and which of their counts.
type CountPlace = (Option<u32>, Option<u32>, usize);

pub(super) struct RankingCells<'a> {
    results: &'a SignalResults<'a>,
    pub ranking: &'a SignalRanking,
    /// Those with and those without each item and each outcome, which the rows that have it share.
    items: BTreeMap<u32, Vec<CountId>>,
    outcomes: BTreeMap<u32, Vec<CountId>>,
    pub rank_by: &'static str,
    pub rows: Vec<RankedCells>,
    pub ranks: Vec<Rank>,
}

pub(super) struct RankedCells {
    /// The cells a, b, c and d.
    pub counts: [CountId; 4],
    pub measured: MeasureCells,
    criteria_met: CellId,
}

impl<'a> RankingCells<'a> {
    /// With its margins, and no rows yet.
    pub fn new(
        input: &Input,
        results: &'a SignalResults,
        ranking: &'a SignalRanking,
        total: CountId,
        draft: &mut Draft,
    ) -> Self {
        let [items, outcomes] = [&ranking.members.items, &ranking.members.outcomes].map(|halves| {
            halves.iter().map(|(kind, halves)| (*kind, draft.margins(total, halves))).collect()
        });
        let rank_by = input.analysis.choice("rank_by").unwrap_or_default();
        RankingCells {
            results,
            ranking,
            items,
            outcomes,
            rank_by,
            rows: Vec::new(),
            ranks: Vec::new(),
        }
    }

    /// With `cases:`, which is then the only outcome.
    pub fn cases(&self) -> CountId {
        self.outcomes[&0][0]
    }

    pub fn noun(&self) -> &'static str {
        if self.results.others.is_some() { "pairs" } else { "items" }
    }

    /// Adds all rows to a table of the results, with an ending for their keys.
    pub fn record(&mut self, table: &str, ending: &str, draft: &mut Draft) {
        (0..self.ranking.signals.len())
            .for_each(|place| self.record_row(place, table, ending, draft));
        draft.rank_rows(table, &self.ranks);
    }

    fn record_row(&mut self, place: usize, table: &str, ending: &str, draft: &mut Draft) {
        let Signal { pair, measures, chi_squared, ebgm, criteria } = &self.ranking.signals[place];
        let people = measures.table.total();
        let members = &self.ranking.members.cells[place];
        let counts =
            draft.cross(&self.items[&pair.item], &self.outcomes[&pair.outcome], members).concat();
        let counts = [0, 1, 2, 3].map(|at| counts[at]);
        let mut measured = MeasureCells::record(draft, measures, counts);
        let basis = &measured.basis;
        let shrunk = draft.interval(*ebgm, Scale::Ratio, people, Format::Ratio, basis);
        measured.cells.extend(["ebgm", "eb05", "eb95"].into_iter().zip(shrunk));
        let criteria_met =
            draft.number(criteria.len() as f64, Format::Whole, &Basis::resting_on(counts));
        let uncertainty = Uncertainty::of_statistic(Some(*chi_squared), people);
        let names = Vec::from_iter(self.results.members_of(*pair).iter().map(|item| item.name()));
        let cells = [
            ("label", draft.label(names.join(" / "))),
            ("chi_squared", draft.estimate(*chi_squared, uncertainty, Format::Decimals(1), basis)),
            ("signals", draft.text(criteria.join(" "), basis)),
            ("criteria_met", criteria_met),
        ];
        let key = self.results.key_of(*pair) + ending;
        self.ranks.push(measured.rank(self.rank_by, &key));
        draft.row(table, key, cells.into_iter().chain(measured.cells.iter().copied()));
        self.rows.push(RankedCells { counts, measured, criteria_met });
    }

    /// Tells masking that the margins and the cells of the groups are parts of these.
    pub fn record_sums_of(&self, groups: &[RankingCells], draft: &mut Draft) {
        let wholes = BTreeMap::from_iter(self.counts());
        let mut parts = BTreeMap::<CountPlace, Vec<CountId>>::new();
        for (place, count) in groups.iter().flat_map(RankingCells::counts) {
            parts.entry(place).or_default().push(count);
        }
        for (place, parts) in parts {
            let Some(&whole) = wholes.get(&place) else { continue };
            let members = parts.iter().map(|part| draft.members(*part).clone());
            let known = members.reduce(|sum, part| sum.with(&part)).unwrap_or_default();
            // Someone with several entries may be in several groups.
            if draft.members(whole).contains(&known) {
                match known.rows == draft.rows(whole) {
                    true => draft.sum(whole, parts),
                    false => draft.sum_with_rest(whole, parts),
                }
            }
        }
    }

    fn counts(&self) -> impl Iterator<Item = (CountPlace, CountId)> {
        let items = self.items.iter().map(|(item, halves)| (Some(*item), None, &halves[..]));
        let outcomes = self.outcomes.iter().map(|(kind, halves)| (None, Some(*kind), &halves[..]));
        let rows = self.ranking.signals.iter().zip(&self.rows).map(|(signal, row)| {
            (Some(signal.pair.item), Some(signal.pair.outcome), &row.counts[..])
        });
        items.chain(outcomes).chain(rows).flat_map(|(item, outcome, counts)| {
            counts.iter().enumerate().map(move |(at, count)| ((item, outcome, at), *count))
        })
    }

    /// The first `listed` rows, of which `shown` are printed, under a caption that ends with these words.
    pub fn grid(
        &self,
        shown: usize,
        listed: usize,
        ending: impl Into<Phrase>,
        draft: &mut Draft,
    ) -> Grid {
        let counts = match self.results.others {
            Some(_) => ["Item", "Paired with", "Both", "Expected"],
            None => ["Item", "Cases", "Others", "Ratio"],
        };
        let frequent = self.ranking.frequent;
        let which = match shown < frequent {
            true => format!("The first {shown} of {} {}", thousands(frequent as u64), self.noun()),
            false => format!("All {}", self.noun()),
        };
        let ebgm = self.results.shrinkage.prior().map(|_| "EBGM (EB05)");
        let measures = ["ROR (95% CI)", "PRR", "IC (IC025)"].into_iter().chain(ebgm);
        let headings = counts.into_iter().chain(measures).chain(["q", "Criteria"]);
        let caption =
            phrase![format!("{which}, ranked by {}", order_words(self.rank_by)), ending, "."];
        let mut grid = Grid::new(caption, headings);
        grid.text_columns += usize::from(self.results.others.is_some());
        for (signal, row) in self.ranking.signals.iter().zip(&self.rows).take(listed) {
            let named = self.results.members_of(signal.pair);
            let RankedCells { counts, measured, criteria_met } = row;
            let mut line = if let Some(other) = named.get(1) {
                vec![other.title().into(), counts[0].into(), measured.cell("expected")]
            } else {
                let with_outcome = &self.outcomes[&signal.pair.outcome];
                let [cases, others] = [0, 1].map(|at| {
                    phrase![counts[at], " (", draft.percent(counts[at], with_outcome[at]), "%)"]
                });
                vec![cases, others, measured.cell("ratio")]
            };
            line.extend([measured.ror_phrase(), measured.cell("prr"), measured.ic_phrase()]);
            line.extend(
                ebgm.map(|_| phrase![measured.cell("ebgm"), " (", measured.cell("eb05"), ")"]),
            );
            line.extend([measured.cell("q"), (*criteria_met).into()]);
            grid.row(named[0].title(), line);
        }
        grid.print_first(shown);
        grid
    }
}

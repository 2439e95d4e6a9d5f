//! The rows of a ranking.

use std::collections::BTreeMap;

use super::compute::{Signal, SignalResults};
use crate::base::text::thousands;
use crate::methods::shared::disproportion::cells::{MeasureCells, order_words};
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

pub(super) struct RankingTable<'a> {
    results: &'a SignalResults<'a>,
    /// Those with and those without each item and each outcome, which the rows that have it share.
    items: BTreeMap<u32, Vec<CountId>>,
    outcomes: BTreeMap<u32, Vec<CountId>>,
    shown: usize,
    pub noun: &'static str,
    pub rank_by: &'static str,
    pub grid: Grid,
    pub plotted: Vec<(String, MeasureCells)>,
    pub ranks: Vec<Rank>,
}

impl<'a> RankingTable<'a> {
    pub fn new(
        input: &Input,
        results: &'a SignalResults,
        total: CountId,
        draft: &mut Draft,
    ) -> Self {
        let [items, outcomes] = [&results.members.items, &results.members.outcomes].map(|halves| {
            halves.iter().map(|(kind, halves)| (*kind, draft.margins(total, halves))).collect()
        });
        let (noun, counts) = match results.others {
            Some(_) => ("pairs", ["Item", "Paired with", "Both", "Expected"]),
            None => ("items", ["Item", "Cases", "Others", "Ratio"]),
        };
        let (kept, shown) = input.kept_and_shown();
        let shown = shown.min(kept).min(results.frequent);
        let which = match shown < results.frequent {
            true => format!("The first {shown} of {} {noun}", thousands(results.frequent as u64)),
            false => format!("All {noun}"),
        };
        let rank_by = input.analysis.choice("rank_by").unwrap_or_default();
        let ebgm = results.shrinkage.prior().map(|_| "EBGM (EB05)");
        let measures = ["ROR (95% CI)", "PRR", "IC (IC025)"].into_iter().chain(ebgm);
        let headings = counts.into_iter().chain(measures).chain(["q", "Criteria"]);
        let mut grid = Grid::new(format!("{which}, ranked by {}.", order_words(rank_by)), headings);
        grid.text_columns += usize::from(results.others.is_some());
        let plotted = Vec::new();
        let ranks = Vec::new();
        RankingTable { results, items, outcomes, shown, noun, rank_by, grid, plotted, ranks }
    }

    /// With `cases:`, which is then the only outcome.
    pub fn cases(&self) -> CountId {
        self.outcomes[&0][0]
    }

    pub fn record_row(&mut self, place: usize, draft: &mut Draft) {
        let Signal { pair, measures, chi_squared, ebgm, criteria } = &self.results.ranking[place];
        let people = measures.table.total();
        let with_outcome = &self.outcomes[&pair.outcome];
        let members = &self.results.members.cells[place];
        let counts = draft.cross(&self.items[&pair.item], with_outcome, members).concat();
        let mut measured = MeasureCells::record(draft, measures, [0, 1, 2, 3].map(|at| counts[at]));
        let basis = &measured.basis;
        let shrunk = draft.interval(*ebgm, Scale::Ratio, people, Format::Ratio, basis);
        measured.cells.extend(["ebgm", "eb05", "eb95"].into_iter().zip(shrunk));
        let met =
            draft.number(criteria.len() as f64, Format::Whole, &Basis::resting_on(counts.clone()));
        let uncertainty = Uncertainty::of_statistic(Some(*chi_squared), people);

        let mut named = vec![&self.results.items.items[pair.item as usize]];
        named.extend(self.results.others.map(|others| &others.items[pair.outcome as usize]));
        let label = Vec::from_iter(named.iter().map(|item| item.name())).join(" / ");
        let cells = [
            ("label", draft.label(label)),
            ("chi_squared", draft.estimate(*chi_squared, uncertainty, Format::Decimals(1), basis)),
            ("signals", draft.text(criteria.join(" "), basis)),
            ("criteria_met", met),
        ];
        let key = Vec::from_iter(named.iter().map(|item| item.key.as_str())).join(" / ");
        self.ranks.push(measured.rank(self.rank_by, &key));
        draft.row("ranking", key, cells.into_iter().chain(measured.cells.iter().copied()));

        let titles = Vec::from_iter(named.iter().map(|item| item.title()));
        let mut line = if let Some(other) = titles.get(1) {
            vec![other.as_str().into(), counts[0].into(), measured.cell("expected")]
        } else {
            let [cases, others] = [0, 1].map(|at| {
                phrase![counts[at], " (", draft.percent(counts[at], with_outcome[at]), "%)"]
            });
            vec![cases, others, measured.cell("ratio")]
        };
        line.extend([measured.ror_phrase(), measured.cell("prr"), measured.ic_phrase()]);
        line.extend(ebgm[0].map(|_| phrase![shrunk[0], " (", shrunk[1], ")"]));
        line.extend([measured.cell("q"), met.into()]);
        self.grid.row(titles[0].as_str(), line);
        if place < self.shown {
            self.plotted.push((titles.join("\n/ "), measured));
        }
    }
}

//! A ranking as a table and a figure.

use std::collections::BTreeMap;

use super::members::Halves;
use super::pairs::{Against, Seen};
use crate::base::members::Members;
use crate::base::text::{join, thousands};
use crate::frame::Items;
use crate::methods::shared::disproportion::cells::{Measured, NOT_EVIDENCE, figure, order_words};
use crate::methods::shared::disproportion::measures::TwoByTwo;
use crate::methods::shared::disproportion::prior::Prior;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

/// Those with and those without each item and outcome, which the rows that have it share.
pub(super) struct Margins {
    items: BTreeMap<u32, Vec<CountId>>,
    pub outcomes: BTreeMap<u32, Vec<CountId>>,
}

impl Margins {
    pub fn new(draft: &mut Draft, total: CountId, items: Halves, outcomes: Halves) -> Margins {
        let [items, outcomes] = [items, outcomes].map(|halves| {
            halves.into_iter().map(|(kind, halves)| (kind, draft.margins(total, halves))).collect()
        });
        Margins { items, outcomes }
    }
}

pub(super) struct Writer<'a> {
    input: &'a Input<'a>,
    items: &'a Items,
    others: Option<&'a Items>,
    margins: Margins,
    rank_by: &'static str,
    grid: Grid,
    prior: Option<Prior>,
    plotted: Vec<(String, Measured)>,
    ranks: Vec<Rank>,
    has_undefined_rows: bool,
}

impl<'a> Writer<'a> {
    pub fn new(
        input: &'a Input<'a>,
        items: &'a Items,
        against: Against<'a>,
        margins: Margins,
        prior: Option<Prior>,
        shown: usize,
        total: usize,
    ) -> Self {
        let others = if let Against::Items(others) = against { Some(others) } else { None };
        let rank_by = input.analysis.choice("rank_by").unwrap_or_default();
        let order = order_words(rank_by);
        let noun = if others.is_some() { "pairs" } else { "items" };
        let which = if shown < total {
            format!("The first {shown} of {} {noun}", thousands(total as u64))
        } else {
            format!("All {noun}")
        };
        let names: &[&str] = if others.is_some() {
            &["Item", "Paired with", "Both"]
        } else {
            &["Item", "Cases", "Others"]
        };
        let measures: &[&str] = if others.is_some() {
            &["Expected", "ROR (95% CI)", "PRR"]
        } else {
            &["Ratio", "ROR (95% CI)", "PRR"]
        };
        let mut grid = Grid::new(
            format!("{which}, ranked by {order}."),
            [
                names,
                measures,
                &["IC (IC025)"],
                if prior.is_some() { &["EBGM (EB05)"] } else { &[] },
                &["q", "Criteria"],
            ]
            .concat(),
        );
        grid.text_columns += usize::from(others.is_some());
        Writer {
            input,
            items,
            others,
            margins,
            rank_by,
            grid,
            plotted: Vec::new(),
            prior,
            ranks: Vec::new(),
            has_undefined_rows: false,
        }
    }

    pub fn row(
        &mut self,
        draft: &mut Draft,
        Seen { item, outcome, .. }: Seen,
        table: TwoByTwo,
        members: &[Members; 4],
        tests: [Option<f64>; 2],
        is_shown: bool,
    ) {
        let TwoByTwo { a, expected, .. } = table;
        let with_outcome = &self.margins.outcomes[&outcome];
        let counts = draft.cross(&self.margins.items[&item], with_outcome, members).concat();
        let mut measured = Measured::new(draft, table, [0, 1, 2, 3].map(|at| counts[at]), tests);
        let basis = &measured.basis.clone();
        let shrunk = self.prior.map(|prior| {
            [
                prior.ebgm(a, expected),
                prior.quantile(a, expected, 0.05),
                prior.quantile(a, expected, 0.95),
            ]
        });
        let values = shrunk.map_or([None; 3], |values| values.map(Some));
        let [ebgm, eb05, eb95] =
            draft.interval(values, Scale::Ratio, table.total(), Format::Ratio, basis);
        measured.cells.extend([("ebgm", ebgm), ("eb05", eb05), ("eb95", eb95)]);
        let signals = table.signals(values[1]);
        let met =
            draft.number(signals.len() as f64, Format::Whole, &Basis::resting_on(counts.clone()));
        let chi_squared = table.chi_squared();
        let uncertainty = Uncertainty::of_statistic(Some(chi_squared), table.total());

        let named = [
            Some(&self.items.items[item as usize]),
            self.others.map(|others| &others.items[outcome as usize]),
        ];
        let named: Vec<_> = named.into_iter().flatten().collect();
        let label = Vec::from_iter(named.iter().map(|item| item.name())).join(" / ");
        let cells = [
            ("label", draft.text(label, &Basis::default())),
            ("chi_squared", draft.estimate(chi_squared, uncertainty, Format::Decimals(1), basis)),
            ("signals", draft.text(signals.join(" "), basis)),
            ("criteria_met", met),
        ];
        let key = named.iter().map(|item| item.key.as_str()).collect::<Vec<_>>().join(" / ");
        self.ranks.push(measured.rank(self.rank_by, &key));
        draft.row("ranking", key, cells.into_iter().chain(measured.cells.iter().copied()));
        self.has_undefined_rows |= !table.is_comparison();
        if !is_shown {
            return;
        }

        let titles: Vec<String> = named.iter().map(|item| item.title()).collect();
        let share = |draft: &mut Draft, at: usize| {
            phrase![counts[at], " (", draft.percent(counts[at], with_outcome[at]), "%)"]
        };
        let mut line = match titles.get(1) {
            Some(other) => vec![other.as_str().into(), counts[0].into(), measured.cell("expected")],
            None => vec![share(draft, 0), share(draft, 1), measured.cell("ratio")],
        };
        line.extend([measured.ror_phrase(), measured.cell("prr"), measured.ic_phrase()]);
        line.extend(
            shrunk
                .map(|_| phrase![ebgm, " (", eb05, ")"])
                .into_iter()
                .chain([measured.cell("q"), met.into()]),
        );
        self.grid.row(titles[0].as_str(), line);
        self.plotted.push((titles.join("\n/ "), measured));
    }

    pub fn finish(mut self, draft: &mut Draft, family: f64, of_prior: Phrase) {
        draft.rank_rows("ranking", &self.ranks);
        if self.plotted.is_empty() {
            return draft.show(caution("Nothing occurs often enough to be ranked."));
        }
        if self.has_undefined_rows {
            draft.show(caution("Some ratios are undefined, because everyone has the item or the outcome, which leaves no one to compare with."));
        }
        let ratio = if self.others.is_none() {
            "Ratio, the item’s frequency among cases over that among the others; "
        } else {
            ""
        };
        let (test, adjustment) = match self.input.labels("strata") {
            strata if strata.is_empty() => {
                ("Fisher’s exact", "Nothing is adjusted for confounding.".to_owned())
            }
            strata => (
                "the stratified",
                format!(
                    "Expected counts, IC, EBGM and q are stratified by {}; the other ratios are crude.",
                    join(strata, "and")
                ),
            ),
        };
        self.grid.note(format!(
            "{ratio}ROR, reporting odds ratio; PRR, proportional reporting ratio; IC, information component, with its 2.5% bound; \
             q, {test} p adjusted for a false-discovery rate over all {} comparisons.",
            thousands(family as u64)
        ));
        self.grid.note(of_prior);
        self.grid.note("Criteria, how many of the customary ones hold: ROR’s lower bound over 1, or PRR at least 2 with χ² at least 4, each on at least 3 cases; IC025 over 0; EB05 at least 2.");
        if self.plotted.iter().any(|(_, measured)| measured.is_corrected) {
            self.grid.note("† A cell is 0, so ½ was added to all four.");
        }
        self.grid.note(format!("{adjustment} {NOT_EVIDENCE}"));
        draft.show_ranked(self.grid, &self.ranks);
        draft.show_ranked(figure(self.rank_by, self.plotted), &self.ranks);
    }
}

//! A ranking as a table and a figure.

use std::collections::BTreeMap;

use super::measures::{TwoByTwo, count_quantile};
use super::pairs::{Against, Pair};
use super::ranking::Ranked;
use crate::base::count::Count;
use crate::base::text::thousands;
use crate::frame::Items;
use crate::methods::{Input, caution};
use crate::phrase;
use crate::results::*;

/// Rows that share an item or an outcome share its total, and each row tells it.
pub(super) struct Margins {
    total: CountId,
    people: u64,
    /// Those with and those without. The key is `None` for the cases, or the setting and the item.
    known: BTreeMap<Option<(&'static str, u32)>, [CountId; 2]>,
}

impl Margins {
    pub fn new(total: CountId, people: u64) -> Margins {
        Margins { total, people, known: BTreeMap::new() }
    }

    pub fn of(
        &mut self,
        draft: &mut Draft,
        key: Option<(&'static str, u32)>,
        having: u64,
    ) -> [CountId; 2] {
        *self.known.entry(key).or_insert_with(|| {
            let halves =
                draft.margins(self.total, [having, self.people - having].map(Count::of_people));
            [halves[0], halves[1]]
        })
    }
}

pub(super) struct Writer<'a> {
    items: &'a Items,
    others: Option<&'a Items>,
    margins: Margins,
    rank_by: &'static str,
    grid: Grid,
    plotted: Vec<IntervalRow>,
    has_corrected_rows: bool,
    has_undefined_rows: bool,
}

impl<'a> Writer<'a> {
    pub fn new(
        input: &Input,
        items: &'a Items,
        against: Against<'a>,
        margins: Margins,
        shown: usize,
        total: usize,
    ) -> Self {
        let others = if let Against::Items(others) = against { Some(others) } else { None };
        let rank_by = input.analysis.choice("rank_by").unwrap_or_default();
        let order = match rank_by {
            "ic025" => "the lower bound of the information component",
            "ror_lower" => "the lower bound of the reporting odds ratio",
            "prr_lower" => "the lower bound of the proportional reporting ratio",
            "ic" => "the information component",
            "ror" => "the reporting odds ratio",
            "prr" => "the proportional reporting ratio",
            "ratio" => "the frequency ratio",
            "a" => "the number observed",
            _ => "the p-value",
        };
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
            [names, measures, &["IC (IC025)", "q"]].concat(),
        );
        grid.text_columns += usize::from(others.is_some());
        Writer {
            items,
            others,
            margins,
            rank_by,
            grid,
            plotted: Vec::new(),
            has_corrected_rows: false,
            has_undefined_rows: false,
        }
    }

    fn plots_ic(&self) -> bool {
        self.rank_by.starts_with("ic")
    }

    pub fn row(&mut self, draft: &mut Draft, ranked: &Ranked, is_shown: bool) {
        let Pair { item, outcome, table: table @ TwoByTwo { a, b, c, .. } } = ranked.pair;
        let with_item = self.margins.of(draft, Some(("items", item)), a + b);
        let with_outcome = self.margins.of(draft, self.others.map(|_| ("against", outcome)), a + c);
        let counts =
            draft.cross(&with_item, &with_outcome, &table.cells().map(Count::of_people)).concat();
        let basis = &Basis::revealing(counts.iter().copied());
        let mut ratio = |value: f64| draft.number(value, Format::Ratio, basis);
        let (ror_bounds, prr_bounds) =
            (table.ror_interval().map(&mut ratio), table.prr_interval().map(&mut ratio));
        let [expected, frequency_ratio, ror, prr] =
            [table.expected(), table.ratio(), table.ror(), table.prr()].map(ratio);
        let ic = [table.ic(), ranked.ic025, table.ic_at(count_quantile(a, 0.975))]
            .map(|value| draft.number(value, Format::Decimals(2), basis));
        let ([p, log10_p], [q, log10_q]) =
            (draft.p_value(Some(ranked.ln_p), basis), draft.p_value(Some(ranked.ln_q), basis));

        let named = [
            Some(&self.items.items[item as usize]),
            self.others.map(|others| &others.items[outcome as usize]),
        ];
        let named: Vec<_> = named.into_iter().flatten().collect();
        let label = named
            .iter()
            .map(|item| item.label.as_deref().unwrap_or(&item.key))
            .collect::<Vec<_>>()
            .join(" / ");
        let cells = [
            ("label", draft.text(label, &Basis::default())),
            ("expected", expected),
            ("ratio", frequency_ratio),
            ("ror", ror),
            ("ror_lower", ror_bounds[1]),
            ("ror_upper", ror_bounds[2]),
            ("prr", prr),
            ("prr_lower", prr_bounds[1]),
            ("prr_upper", prr_bounds[2]),
            ("ic", ic[0]),
            ("ic025", ic[1]),
            ("ic975", ic[2]),
            ("p", p),
            ("log10_p", log10_p),
            ("q", q),
            ("log10_q", log10_q),
        ];
        let letters =
            ["a", "b", "c", "d"].into_iter().zip(counts.iter().map(|count| (*count).into()));
        let corrected = table.has_zero().then_some(("ror_corrected", ror_bounds[0]));
        let key = named.iter().map(|item| item.key.as_str()).collect::<Vec<_>>().join(" / ");
        draft.row("ranking", key, cells.into_iter().chain(letters).chain(corrected));
        self.has_undefined_rows |= !table.is_comparison();
        if !is_shown {
            return;
        }

        let titles: Vec<String> = named.iter().map(|item| item.title()).collect();
        let share = |draft: &mut Draft, at: usize| {
            phrase![counts[at], " (", draft.percent(counts[at], with_outcome[at]), "%)"]
        };
        let mut line = match titles.get(1) {
            Some(other) => vec![other.as_str().into(), counts[0].into(), expected.into()],
            None => vec![share(draft, 0), share(draft, 1), frequency_ratio.into()],
        };
        let is_corrected = table.has_zero() && table.is_comparison();
        let flag = if is_corrected { "†" } else { "" };
        self.has_corrected_rows |= is_corrected;
        line.extend([
            Phrase::interval(ror_bounds, Scale::Ratio).then(flag),
            prr.into(),
            phrase![ic[0], " (", ic[1], ")"],
            q.into(),
        ]);
        self.grid.row(titles[0].as_str(), line);
        self.plotted.push(IntervalRow {
            label: titles.join("\n/ "),
            marks: vec![if self.plots_ic() { ic } else { ror_bounds }],
        });
    }

    pub fn finish(mut self, draft: &mut Draft, family: f64) {
        if self.plotted.is_empty() {
            draft.show(caution("Nothing occurs often enough to be ranked."));
            return;
        }
        if self.has_undefined_rows {
            draft.show(caution("Some ratios are undefined, because everyone has the item or the outcome, which leaves no one to compare with."));
        }
        let ratio = if self.others.is_none() {
            "Ratio, the item’s frequency among cases over that among the others; "
        } else {
            ""
        };
        self.grid.note(format!(
            "{ratio}ROR, reporting odds ratio; PRR, proportional reporting ratio; IC, information component, with its 2.5% bound; \
             q, Fisher’s exact p adjusted for a false-discovery rate over all {} comparisons.",
            thousands(family as u64)
        ));
        if self.has_corrected_rows {
            self.grid.note("† A cell is 0, so ½ was added to all four.");
        }
        self.grid.note(
            "Nothing is adjusted for confounding. A signal is a hypothesis, not evidence of cause.",
        );
        let (axis, series, scale) = match self.plots_ic() {
            true => {
                ("Information component (log₂ of observed over expected)", "IC", Scale::Difference)
            }
            false => ("Reporting odds ratio", "ROR", Scale::Ratio),
        };
        let measure =
            if self.plots_ic() { "Information components" } else { "Reporting odds ratios" };
        draft.show(self.grid);
        draft.show(Figure {
            name: "ranking",
            caption: format!("{measure} of the rows above, with 95% intervals.").into(),
            chart: Chart::Intervals(Intervals {
                axis: axis.to_owned(),
                scale,
                series: vec![series.to_owned()],
                rows: self.plotted,
            }),
        });
    }
}

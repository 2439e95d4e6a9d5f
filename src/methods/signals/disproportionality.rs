//! `disproportionality`: a ranking of items by how much more often than expected they go with
//! being a case, or with other items.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::measures::{TwoByTwo, count_quantile};
use super::pairs::{self, Against, Pair, Pairs};
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{join, thousands};
use crate::frame::{Items, Values};
use crate::methods::{Input, KEEP, Method, TOP, caution};
use crate::phrase;
use crate::plan::{Role, Setting, Signature, Yields};
use crate::results::*;
use crate::stats::false_discovery_rates;

const MOST_PAIRS: usize = 50_000_000;

pub static DISPROPORTIONALITY: Method = Method {
    signature: Signature {
        name: "disproportionality",
        summary: "Items that go with an outcome more often than expected",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: false },
                meaning: "the items to rank",
            },
            Setting {
                name: "cases",
                role: Role::Cases,
                meaning: "the condition that makes someone a case",
            },
            Setting {
                name: "against",
                role: Role::Items { need_dates: false },
                meaning: "other items, each of which is paired with each of `items:`",
            },
            Setting {
                name: "min_count",
                role: Role::Count { default: 3 },
                meaning: "the least `a` of a ranked row",
            },
            Setting {
                name: "rank_by",
                role: Role::Choice {
                    words: &[
                        "ic025",
                        "ror_lower",
                        "prr_lower",
                        "ic",
                        "ror",
                        "prr",
                        "ratio",
                        "a",
                        "p",
                    ],
                    has_default: true,
                },
                meaning: "the column that orders the ranking",
            },
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"], &["cases", "against"]],
        at_most_one: &[&["cases", "against"]],
        yields: Yields {
            values: &["n", "n_incomplete", "cases", "pairs"],
            tables: &[(
                "ranking",
                &[
                    "label",
                    "a",
                    "b",
                    "c",
                    "d",
                    "expected",
                    "ratio",
                    "ror",
                    "ror_corrected",
                    "ror_lower",
                    "ror_upper",
                    "prr",
                    "prr_lower",
                    "prr_upper",
                    "ic",
                    "ic025",
                    "ic975",
                    "p",
                    "log10_p",
                    "q",
                    "log10_q",
                ],
            )],
        },
    },
    run,
};

struct Ranked {
    pair: Pair,
    ln_p: f64,
    ln_q: f64,
    ic025: f64,
}

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let frame = input.frame;
    let cases = frame.variables("cases").next();
    let (items, against) =
        match (frame.items("items"), frame.items("against"), cases.map(|cases| &cases.values)) {
            (Some(items), Some(others), _) => (items, Against::Items(others)),
            (Some(items), _, Some(Values::Condition(truths))) => (items, Against::Cases(truths)),
            _ => unreachable!("the signature requires items, and cases or other items"),
        };
    let too_many = || {
        input.past_limit("items", "pairs", MOST_PAIRS, "cut codes with `length:`, or choose fewer")
    };
    let pairs = pairs::count(frame, items, against, MOST_PAIRS).ok_or_else(too_many)?;
    let (least, raised) = input.threshold("min_count");
    let mut ranking = rank(input, &pairs, least);

    let everyone = Count::of_people(pairs.people);
    let (n, unknown) = input.record_rows(draft, everyone, Count::of_people(pairs.unknown));
    let reached = draft.size(ranking.len());
    draft.value("pairs", reached);
    let mut margins = Margins { total: n, people: pairs.people, known: BTreeMap::new() };
    let mut summary = phrase!["Among ", input.population(n, everyone)];
    if let (Some(cases), Against::Cases(truths)) = (cases, against) {
        let count = margins.of(draft, None, frame.count(|row| truths[row] == Some(true)).people)[0];
        draft.value("cases", count);
        summary = phrase![
            summary,
            ", ",
            count,
            format!(" are cases (“{}”). ", cases.label),
            reached,
            " items occur in at least "
        ];
        summary = phrase![summary, format!("{least} of them{raised}.")];
    } else {
        summary = phrase![
            summary,
            ", ",
            reached,
            format!(" pairs occur in at least {least} of them{raised}.")
        ];
    }
    if pairs.unknown > 0 {
        summary = phrase![
            summary,
            " Left out were those of whom it is unknown whether they are cases (",
            unknown,
            ")."
        ];
    }
    if frame.rows() as u64 > pairs.people + pairs.unknown {
        summary = summary.then(" A person with several entries counts once.");
    }
    if !items.left_out.is_empty() {
        summary = summary.then(format!(
            " The codes that define the cases are not ranked: {}.",
            join(&items.left_out, "and")
        ));
    }
    draft.show(summary);

    let (kept, shown) = input.kept_and_shown();
    let total = ranking.len();
    ranking.truncate(kept);
    let mut writer = Writer::new(input, items, against, margins, total.min(kept).min(shown), total);
    ranking.iter().enumerate().for_each(|(place, ranked)| writer.row(draft, ranked, place < shown));
    writer.finish(draft, pairs.possible);
    Ok(())
}

fn rank(input: &Input, pairs: &Pairs, least: u64) -> Vec<Ranked> {
    let ln_p: Vec<f64> = pairs.seen.par_iter().map(|pair| pair.table.ln_p()).collect();
    // The family is every pair, since keeping only the frequent ones already selects for small p.
    let ln_q = false_discovery_rates(&ln_p, pairs.possible);
    let reaching = || pairs.seen.iter().enumerate().filter(|(_, pair)| pair.table.a >= least);
    let counts: BTreeSet<u64> = reaching().map(|(_, pair)| pair.table.a).collect();
    let lows: BTreeMap<u64, f64> =
        counts.into_par_iter().map(|a| (a, count_quantile(a, 0.025))).collect();
    let ranked = |(at, pair): (usize, &Pair)| Ranked {
        pair: *pair,
        ln_p: ln_p[at],
        ln_q: ln_q[at],
        ic025: pair.table.ic_at(lows[&pair.table.a]),
    };

    let rank_by = input.analysis.choice("rank_by").unwrap_or_default();
    let score = |ranked: &Ranked| {
        let table = ranked.pair.table;
        let score = match rank_by {
            "ror_lower" => table.ror_interval()[1],
            "prr_lower" => table.prr_interval()[1],
            "ic" => table.ic(),
            "ror" => table.ror(),
            "prr" => table.prr(),
            "ratio" => table.ratio(),
            "a" => table.a as f64,
            "p" => -ranked.ln_p,
            _ => ranked.ic025,
        };
        // A row's place would bracket its masked measures, so such rows go last, in the order of their keys.
        let is_masked = table.cells().iter().any(|count| input.policy.is_small(*count));
        if is_masked || score.is_nan() { f64::NEG_INFINITY } else { score }
    };
    let mut scored: Vec<(f64, Ranked)> =
        reaching().map(ranked).map(|ranked| (score(&ranked), ranked)).collect();
    scored.sort_by(|one, other| other.0.total_cmp(&one.0));
    scored.into_iter().map(|(_, ranked)| ranked).collect()
}

/// Rows that share an item or an outcome share its total, and each row tells it.
struct Margins {
    total: CountId,
    people: u64,
    /// Those with and those without. The key is `None` for the cases, or the setting and the item.
    known: BTreeMap<Option<(&'static str, u32)>, [CountId; 2]>,
}

impl Margins {
    fn of(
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

struct Writer<'a> {
    items: &'a Items,
    others: Option<&'a Items>,
    margins: Margins,
    rank_by: &'static str,
    grid: Grid,
    plotted: Vec<IntervalRow>,
    has_corrected_rows: bool,
}

impl<'a> Writer<'a> {
    fn new(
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
        }
    }

    fn plots_ic(&self) -> bool {
        self.rank_by.starts_with("ic")
    }

    fn row(&mut self, draft: &mut Draft, ranked: &Ranked, is_shown: bool) {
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
        let flag = if table.has_zero() { "†" } else { "" };
        self.has_corrected_rows |= table.has_zero();
        line.extend([
            Phrase::interval(ror_bounds, Scale::Ratio).then(flag),
            prr.into(),
            phrase![ic[0], " (", ic[1], ")"],
            q.into(),
        ]);
        self.grid.row(titles[0].as_str(), line);
        self.plotted.push(IntervalRow {
            label: titles.join(" /\n"),
            marks: vec![if self.plots_ic() { ic } else { ror_bounds }],
        });
    }

    fn finish(mut self, draft: &mut Draft, family: f64) {
        if self.plotted.is_empty() {
            draft.show(caution("Nothing occurs often enough to be ranked."));
            return;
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

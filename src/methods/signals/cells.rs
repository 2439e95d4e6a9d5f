//! The cells that any ranked 2×2 table has, whether of an item, a pair or a pattern.

use super::measures::{TwoByTwo, count_quantile};
use crate::phrase;
use crate::results::*;

pub const NOT_EVIDENCE: &str = "A signal is a hypothesis, not evidence of cause.";

/// Named cells, and those that a report's table shows.
pub struct Measured {
    pub cells: Vec<(&'static str, CellId)>,
    pub ror: [CellId; 3],
    pub ic: [CellId; 3],
    pub is_corrected: bool,
}

impl Measured {
    /// `counts` are the cells a, b, c and d. `tests` are the logarithms of p and q.
    pub fn new(
        draft: &mut Draft,
        table: TwoByTwo,
        counts: [CellId; 4],
        tests: [Option<f64>; 2],
        basis: &Basis,
    ) -> Measured {
        let mut ratio = |value: f64| draft.number(value, Format::Ratio, basis);
        let (ror, prr) =
            (table.ror_interval().map(&mut ratio), table.prr_interval().map(&mut ratio));
        let mut cells = Vec::from_iter(["a", "b", "c", "d"].into_iter().zip(counts));
        let plain = [
            ("expected", table.expected),
            ("ratio", table.ratio()),
            ("ror", table.ror()),
            ("prr", table.prr()),
        ];
        cells.extend(plain.map(|(name, value)| (name, ratio(value))));
        cells.extend([
            ("ror_lower", ror[1]),
            ("ror_upper", ror[2]),
            ("prr_lower", prr[1]),
            ("prr_upper", prr[2]),
        ]);
        cells.extend(table.has_zero().then_some(("ror_corrected", ror[0])));
        let [low, high] =
            [0.025, 0.975].map(|probability| table.ic_at(count_quantile(table.a, probability)));
        let ic =
            [table.ic(), low, high].map(|value| draft.number(value, Format::Decimals(2), basis));
        cells.extend(["ic", "ic025", "ic975"].into_iter().zip(ic));
        for (names, ln_p) in [["p", "log10_p"], ["q", "log10_q"]].into_iter().zip(tests) {
            cells.extend(names.into_iter().zip(draft.p_value(ln_p, basis)));
        }
        Measured { cells, ror, ic, is_corrected: table.has_zero() && table.is_comparison() }
    }

    pub fn cell(&self, name: &str) -> Phrase {
        self.cells
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, cell)| phrase![*cell])
            .unwrap_or_default()
    }

    pub fn ror_phrase(&self) -> Phrase {
        Phrase::interval(self.ror, Scale::Ratio).then(if self.is_corrected { "†" } else { "" })
    }

    pub fn ic_phrase(&self) -> Phrase {
        phrase![self.ic[0], " (", self.ic[1], ")"]
    }
}

/// How a caption names the column that orders a ranking.
pub fn order_words(rank_by: &str) -> &'static str {
    match rank_by {
        "ic025" => "the lower bound of the information component",
        "eb05" => "the lower bound of the empirical Bayes ratio",
        "ror_lower" => "the lower bound of the reporting odds ratio",
        "prr_lower" => "the lower bound of the proportional reporting ratio",
        "ic" => "the information component",
        "ebgm" => "the empirical Bayes ratio",
        "ror" => "the reporting odds ratio",
        "prr" => "the proportional reporting ratio",
        "ratio" => "the frequency ratio",
        "p" => "the p-value",
        _ => "the number observed",
    }
}

/// The plot of a ranking's rows: their information components if it goes by those, or else their
/// reporting odds ratios.
pub fn figure(rank_by: &str, rows: Vec<(String, Measured)>) -> Figure {
    let is_ic = rank_by.starts_with("ic");
    let (axis, series, scale, name) = match is_ic {
        true => (
            "Information component (log₂ of observed over expected)",
            "IC",
            Scale::Difference,
            "Information components",
        ),
        false => ("Reporting odds ratio", "ROR", Scale::Ratio, "Reporting odds ratios"),
    };
    let row = |(label, measured): (String, Measured)| IntervalRow {
        label,
        marks: vec![if is_ic { measured.ic } else { measured.ror }],
    };
    Figure {
        name: "ranking",
        caption: format!("{name} of the rows above, with 95% intervals.").into(),
        chart: Chart::Intervals(Intervals {
            axis: axis.to_owned(),
            scale,
            series: vec![series.to_owned()],
            rows: rows.into_iter().map(row).collect(),
        }),
    }
}

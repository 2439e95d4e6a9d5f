//! The cells that any ranked 2×2 table has, whether of an item, a pair or a pattern.

use std::borrow::Borrow;

use super::measures::SignalMeasures;
use crate::phrase;
use crate::results::*;

pub const NOT_EVIDENCE: &str = "A signal is a hypothesis, not evidence of cause.";

/// Named cells, and those that a report's table shows.
pub struct MeasureCells {
    pub cells: Vec<(&'static str, CellId)>,
    pub ror: [CellId; 3],
    pub ic: [CellId; 3],
    pub is_corrected: bool,
    pub basis: Basis,
}

impl MeasureCells {
    /// `counts` are the cells a, b, c and d.
    pub fn record(
        draft: &mut Draft,
        measures: &SignalMeasures,
        counts: [CountId; 4],
    ) -> MeasureCells {
        // A row's counts are to give way before the totals that all rows share.
        let basis = &Basis::of_test(counts);
        let table = measures.table;
        let people = table.total();
        let mut cells =
            Vec::from_iter(["a", "b", "c", "d"].into_iter().zip(counts.map(CellId::from)));
        let [ror, prr] = [measures.ror, measures.prr].map(|values| {
            draft.interval(values.map(Some), Scale::Ratio, people, Format::Ratio, basis)
        });
        let points = ["expected", "ratio", "ror", "prr"].into_iter().zip(measures.points);
        for (name, (value, se_of_log)) in points {
            let uncertainty = Uncertainty { se: value * se_of_log, people };
            cells.push((name, draft.estimate(value, uncertainty, Format::Ratio, basis)));
        }
        cells.extend([("ror_lower", ror[1]), ("ror_upper", ror[2])]);
        cells.extend([("prr_lower", prr[1]), ("prr_upper", prr[2])]);
        cells.extend(table.has_zero().then_some(("ror_corrected", ror[0])));
        let ic = measures.ic.map(Some);
        let ic = draft.interval(ic, Scale::Difference, people, Format::Decimals(2), basis);
        cells.extend(["ic", "ic025", "ic975"].into_iter().zip(ic));
        for (names, ln_p) in [["p", "log10_p"], ["q", "log10_q"]].into_iter().zip(measures.tests) {
            cells.extend(names.into_iter().zip(draft.p_value(ln_p, basis)));
        }
        let is_corrected = table.has_zero() && table.is_comparison();
        MeasureCells { cells, ror, ic, is_corrected, basis: basis.clone() }
    }

    pub fn find(&self, name: &str) -> CellId {
        self.cells.iter().find(|(column, _)| *column == name).expect("it is a measure").1
    }

    pub fn cell(&self, name: &str) -> Phrase {
        self.find(name).into()
    }

    pub fn rank(&self, rank_by: &str, key: &str) -> Rank {
        match rank_by {
            "p" => Rank::least_first(self.find("log10_p"), key),
            _ => Rank::greatest_first(self.find(rank_by), key),
        }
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
pub fn figure(rank_by: &str, rows: Vec<(String, impl Borrow<MeasureCells>)>) -> Figure {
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
    let rows = Vec::from_iter(rows.into_iter().map(|(label, measured)| {
        let measured = measured.borrow();
        IntervalRow::new(label, vec![if is_ic { measured.ic } else { measured.ror }])
    }));
    let chart = Intervals::new(axis, scale, vec![series.to_owned()], rows);
    let caption = format!("{name} of the rows above, with 95% intervals.").into();
    Figure { name: "ranking", caption, chart: Chart::Intervals(chart) }
}

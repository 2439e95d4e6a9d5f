//! The rows of Table 1: each variable's counts, its summaries and its test.

use std::iter::repeat_n;

use super::columns::{ColumnCounts, DescribeColumns};
use super::compute::DescribedVariable;
use super::numbers::{Distribution, NumberSummary, QUARTILES};
use crate::frame::{Level, Values};
use crate::methods::descriptive::design::percents;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::level_title;
use crate::phrase;
use crate::results::*;

pub(super) struct TableOne<'a> {
    pub input: &'a Input<'a>,
    pub columns: &'a DescribeColumns<'a>,
    pub sizes: Vec<CountId>,
    pub draft: &'a mut Draft,
    pub grid: &'a mut Grid,
}

/// [`ColumnCounts`], as the draft has them.
struct ClassIds {
    known: CountId,
    missing: CountId,
    classes: Vec<CountId>,
    /// Of each class. Empty where no one asks for them.
    percents: Vec<CellId>,
}

impl TableOne<'_> {
    pub fn numbers(&mut self, described: &DescribedVariable, summary: &NumberSummary) {
        let variable = described.variable;
        let counts = self.record_counts(&summary.counts);
        let Values::Number(numbers) = &variable.values else { unreachable!("it has a mean") };
        // Disclosure control rounds a quartile by the values next to it. They are sorted anew here,
        // since keeping those of all variables would take more memory than the frame.
        let samples = self.columns.sorted(numbers).into_iter().enumerate();
        let columns = samples.map(|(column, mut sorted)| {
            if summary.counts[column].known.people < sorted.len() as u64 {
                sorted = self.columns.distinct_by_person(numbers, column);
            }
            self.distribution(&variable.name, summary, &counts, column, &sorted)
        });
        let (means, medians): (Vec<Phrase>, Vec<Phrase>) = columns.unzip();
        let basis = basis_of_mean(summary, self.columns.grouping.known(&counts[1..]));
        let tested = self.test(described, &basis);
        let only = match self.input.analysis.choice("numbers") {
            Some("median") => medians,
            Some("mean") => means,
            _ => {
                self.heading_row(variable.label.clone(), tested);
                self.grid.indented_row("Mean (SD)", means);
                self.grid.indented_row("Median [Q1, Q3]", medians);
                return self.missing_row(&counts);
            }
        };
        let sized = only.into_iter().zip(&counts).map(|(cell, column)| {
            let has_missing = summary.counts[0].missing.rows > 0;
            if has_missing { phrase![cell, ", n\u{A0}=\u{A0}", column.known] } else { cell }
        });
        self.grid.row(variable.label.as_str(), sized.chain(tested));
    }

    /// Gives a column's `mean (SD)` and `median [Q1, Q3]`.
    fn distribution(
        &mut self,
        name: &str,
        summary: &NumberSummary,
        counts: &[ClassIds],
        column: usize,
        sorted: &[f64],
    ) -> (Phrase, Phrase) {
        let Distribution { mean, sd, quartiles } = summary.distributions[column];
        let ClassIds { known, missing, .. } = counts[column];
        // Enough decimals for two digits of the overall standard deviation.
        let magnitude = libm::log10(summary.sd.filter(|sd| *sd > 0.0).unwrap_or(1.0)).floor();
        let format = Format::Decimals((1.0 - magnitude).clamp(1.0, 8.0) as usize);
        let mut basis = basis_of_mean(summary, [&counts[column]]);
        if column == 0 && self.columns.is_weighted() {
            // The groups weigh differently, so the overall mean can tell their counts apart.
            basis.sensitive_to = basis_of_mean(summary, &counts[1..]).sensitive_to;
        }
        let people = summary.counts[column].known.people;
        let uncertainty = Uncertainty::of_mean(sd.unwrap_or(0.0), people);
        let [mean, sd] = [mean, sd].map(|x| self.draft.estimate(x, uncertainty, format, &basis));
        let quartiles = [0, 1, 2].map(|at| (quartiles[at], QUARTILES[at]));
        let basis = Basis::resting_on([known]);
        let [median, q1, q3] = self.draft.quantiles(quartiles, (sorted, people), format, &basis);
        let cells = [("mean", mean), ("sd", sd), ("median", median), ("q1", q1), ("q3", q3)];
        let cells = cells.into_iter().chain([("n", known.into()), ("missing", missing.into())]);
        self.draft.row("summary", self.key(name, column), cells);
        (phrase![mean, " (", sd, ")"], phrase![median, " [", q1, ", ", q3, "]"])
    }

    /// Fills the table `bands`, and gives each column's heights for a histogram.
    pub fn bands(
        &mut self,
        name: &str,
        by_band: &[ColumnCounts],
        bands: &[String],
    ) -> Vec<Vec<CellId>> {
        let mut heights = Vec::new();
        for (column, counts) in self.record_percents(by_band).into_iter().enumerate() {
            let classes = Vec::from_iter(counts.classes.into_iter().map(CellId::from));
            for (at, band) in bands.iter().enumerate() {
                let cells = [("n", classes[at]), ("percent", counts.percents[at])];
                self.draft.row("bands", self.key(&format!("{name}={band}"), column), cells);
            }
            heights.push(if self.columns.is_weighted() { counts.percents } else { classes });
        }
        heights
    }

    pub fn levels(
        &mut self,
        described: &DescribedVariable,
        levels: &[Level],
        by_level: &[ColumnCounts],
    ) {
        let variable = described.variable;
        let counts = self.record_percents(by_level);
        let compared = self.columns.grouping.known(&counts[1..]);
        let basis = Basis::of_test(compared.flat_map(|counts| counts.classes.clone()));
        let tested = self.test(described, &basis);
        let label = format!("{}, n\u{A0}(%)", variable.label);
        if let Values::Condition(_) = variable.values {
            let shares = self.shares(&variable.name, 1, &counts);
            self.grid.row(label, shares.into_iter().chain(tested));
            return self.missing_row(&counts);
        }
        for (column, counts) in counts.iter().enumerate() {
            let cells = [("n", counts.known.into()), ("missing", counts.missing.into())];
            self.draft.row("summary", self.key(&variable.name, column), cells);
        }
        self.heading_row(label, tested);
        for (class, level) in levels.iter().enumerate() {
            let name = format!("{}={}", variable.name, level.name);
            self.draft.label_row(RowLabel::new(&name, level_title(level)));
            let shares = self.shares(&name, class, &counts);
            self.grid.indented_row(level_title(level), shares);
        }
        self.missing_row(&counts);
    }

    /// Adds each column's counts to the draft, with every way in which they add up.
    fn record_counts(&mut self, columns: &[ColumnCounts]) -> Vec<ClassIds> {
        let draft = &mut *self.draft;
        let counts = Vec::from_iter(columns.iter().zip(&self.sizes).map(|(column, size)| {
            let halves = draft.partition(*size, [&column.known, &column.missing]);
            // Where nothing is missing in any column, the known are the column's whole size.
            let known = if columns[0].missing.rows == 0 { *size } else { halves[0] };
            let classes = draft.partition(known, &column.classes);
            ClassIds { known, missing: halves[1], classes, percents: Vec::new() }
        }));
        if let [all, groups @ ..] = counts.as_slice()
            && !groups.is_empty()
        {
            draft.sum(all.known, groups.iter().map(|group| group.known));
            draft.sum(all.missing, groups.iter().map(|group| group.missing));
            for (class, total) in all.classes.iter().enumerate() {
                draft.keep(*total, Keep::Margin);
                draft.sum(*total, groups.iter().map(|group| group.classes[class]));
            }
        }
        counts
    }

    /// The same, with the percentage in each class.
    fn record_percents(&mut self, columns: &[ColumnCounts]) -> Vec<ClassIds> {
        let mut counts = self.record_counts(columns);
        for column in 0..columns.len() {
            // Beside the overall count, a weighted percentage is a second equation for the groups'.
            let groups = if column == 0 && self.columns.is_weighted() { &counts[1..] } else { &[] };
            let ClassIds { known, classes, .. } = &counts[column];
            let weighted = columns[column].weighted_shares.as_deref();
            counts[column].percents = percents(self.draft, weighted, classes, *known, |class| {
                groups.iter().flat_map(|group| [group.classes[class], group.known]).collect()
            });
        }
        counts
    }

    /// Adds a class to the table `summary`, and gives its `n (%)` in each column.
    fn shares(&mut self, name: &str, class: usize, counts: &[ClassIds]) -> Vec<Phrase> {
        Vec::from_iter(counts.iter().enumerate().map(|(column, counts)| {
            let count = counts.classes[class].into();
            let percent = counts.percents[class];
            let cells = [("n", count), ("percent", percent), ("missing", counts.missing.into())];
            self.draft.row("summary", self.key(name, column), cells);
            phrase![count, " (", percent, ")"]
        }))
    }

    /// Gives the cells of the last two columns, if the table has those.
    fn test(&mut self, described: &DescribedVariable, basis: &Basis) -> Vec<Phrase> {
        let DescribedVariable { variable, comparison, .. } = described;
        if !self.columns.is_grouped() {
            return Vec::new();
        }
        let test = comparison.test.ok();
        let [p, log10_p] = self.draft.p_value(test.map(|test| test.ln_p), basis);
        let people = self.draft.members(self.sizes[0]).people;
        let statistic = test.and_then(|test| test.statistic);
        let uncertainty = Uncertainty::of_statistic(statistic, people);
        let statistic = self.draft.estimate(statistic, uncertainty, Format::Decimals(2), basis);
        // Between two halves, a standardised difference has an error of 2 / √n.
        let uncertainty = Uncertainty::of_mean(2.0, people);
        let smd = self.draft.estimate(comparison.smd, uncertainty, Format::Decimals(2), basis);
        // Whether a design-based test can be made depends on the counts, so that is masked with them.
        let of_words = if self.columns.design.is_some() { basis } else { &Basis::default() };
        let name = test.map(|test| test.name);
        let reason = comparison.test.err().map(|why| why.reason());
        let words = [("test", name), ("reason", reason)].map(|(column, words)| match words {
            Some(words) => (column, self.draft.text(words, of_words)),
            None => (column, self.draft.number(None, Format::Whole, of_words)),
        });
        let cells = [("statistic", statistic), ("p", p), ("log10_p", log10_p), ("smd", smd)];
        self.draft.row("tests", &variable.name, cells.into_iter().chain(words));
        vec![p.into(), smd.into()]
    }

    fn heading_row(&mut self, label: String, tested: Vec<Phrase>) {
        self.grid.row(label, repeat_n(Phrase::default(), self.sizes.len()).chain(tested));
    }

    fn missing_row(&mut self, counts: &[ClassIds]) {
        if self.draft.rows(counts[0].missing) > 0 {
            self.grid.indented_row("Missing", counts.iter().map(|counts| counts.missing.into()));
        }
    }

    fn key(&self, name: &str, column: usize) -> String {
        match column {
            0 => name.to_owned(),
            _ => format!("{name} / {}", self.columns.grouping.groups[column - 1].key),
        }
    }
}

/// Only where most people share a value do the summaries amount to counts of the others.
fn basis_of_mean<'a>(
    summary: &NumberSummary,
    columns: impl IntoIterator<Item = &'a ClassIds>,
) -> Basis {
    let mut basis = Basis::default();
    for ClassIds { known, classes, .. } in columns {
        basis.rests_on.push(*known);
        if summary.has_usual_value {
            basis.rests_on.extend(classes);
            basis.sensitive_to.extend(classes);
        }
    }
    basis
}

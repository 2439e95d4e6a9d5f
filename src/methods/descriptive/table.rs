//! The rows of Table 1: each variable's summaries and its test.

use std::collections::BTreeMap;

use super::bands::Bands;
use super::design::{self, Design};
use super::estimates::{self, Comparison};
use super::splits::{Split, split};
use crate::base::diagnostic::Diagnostic;
use crate::base::random::{mix, stable_hash};
use crate::base::text::join;
use crate::frame::{Category, Values, Variable};
use crate::methods::shared::groups::Groups;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{commonest, level_title, pooled};
use crate::phrase;
use crate::results::{Basis, CellId, CountId, Draft, Figure, Format, Grid, Phrase, Uncertainty};
use crate::stats::summary;
use crate::stats::weighted::{Observation, RANK_TEST, RAO_SCOTT};

const MOST_LEVELS: usize = 300;

/// Wherever there is a value for each column, the first is for all rows, and the groups follow.
pub(super) struct Table<'a> {
    input: &'a Input<'a>,
    draft: &'a mut Draft,
    groups: &'a Groups,
    design: Option<&'a Design>,
    sizes: Vec<CountId>,
    grid: Grid,
    bands: Option<Bands>,
    /// The variables that each test was used for.
    tests: BTreeMap<&'static str, Vec<&'a str>>,
    untested: Vec<&'a str>,
}

impl<'a> Table<'a> {
    pub fn new(
        input: &'a Input,
        draft: &'a mut Draft,
        groups: &'a Groups,
        design: Option<&'a Design>,
        sizes: Vec<CountId>,
        grid: Grid,
    ) -> Self {
        let (tests, untested) = Default::default();
        Table {
            input,
            draft,
            groups,
            design,
            sizes,
            grid,
            bands: Bands::new(input, groups, design.is_some_and(Design::is_weighted)),
            tests,
            untested,
        }
    }

    pub fn finish(self) -> (Grid, Option<Figure>) {
        let Table { mut grid, tests, untested, groups, design, input, bands, .. } = self;
        if let Some(weighting) = design.and_then(|design| design.weighting) {
            grid.note(format!(
                "Percentages, means, standard deviations and quartiles are weighted, and counts are not. {weighting}"
            ));
        }
        if input.frame.variables("variables").any(|own| !matches!(own.values, Values::Number(_))) {
            grid.note("Percentages are of those whose value is known.");
        }
        match input.analysis.choice("numbers") {
            Some("median") => grid.note("Numbers are given as median [Q1, Q3]."),
            Some("mean") => grid.note("Numbers are given as mean (SD)."),
            _ => {}
        }
        if !groups.groups.is_empty() {
            grid.note(match design.is_some_and(Design::is_weighted) {
                true => "SMD, absolute weighted mean difference over the pooled weighted standard deviation.",
                false => "SMD, absolute standardised mean difference.",
            });
            // To name the variables without a test would tell which have a very rare level.
            grid.notes.extend(design.map(|design| phrase![format!(
                "Tests: {RANK_TEST} for numbers and {RAO_SCOTT} for the others{}. There is none for a \
                 variable that is equal by design, or where a group or a level is too small.",
                design.errors
            )]));
        }
        if !tests.is_empty() {
            let mut tests = Vec::from_iter(tests);
            tests.sort_by_key(|(_, labels)| labels.len());
            let words = tests.iter().zip(1..).map(|((test, labels), place)| match tests.len() {
                1 => (*test).to_owned(),
                last if place == last && labels.len() > 3 => format!("{test} (the others)"),
                _ => format!("{test} ({})", labels.join("; ")),
            });
            grid.note(format!("Tests: {}.", join(words, "and")));
        }
        if !untested.is_empty() {
            grid.note(format!(
                "Not tested, because fewer than two groups have a value or all values are the same: {}.",
                untested.join("; ")
            ));
        }
        (grid, bands.and_then(|bands| bands.figure()))
    }

    fn is_weighted(&self) -> bool {
        self.design.is_some_and(Design::is_weighted)
    }

    fn key(&self, name: &str, column: usize) -> String {
        column
            .checked_sub(1)
            .map_or(name.to_owned(), |group| format!("{name} / {}", self.groups.groups[group].key))
    }

    fn split(
        &mut self,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> (Vec<Split>, Vec<Vec<u64>>) {
        split(self.draft, self.input.frame, self.groups, &self.sizes, classes, class_of)
    }

    pub fn numbers(&mut self, variable: &'a Variable, numbers: &[Option<f64>]) {
        let mut columns = vec![Vec::new(); self.sizes.len()];
        for (row, number) in numbers.iter().enumerate() {
            columns[0].extend(*number);
            self.groups
                .of_row
                .get(row)
                .into_iter()
                .for_each(|group| columns[1 + group].extend(*number));
        }
        columns.iter_mut().for_each(|column| column.sort_unstable_by(f64::total_cmp));
        // Only where most people share a value do the summaries amount to counts of the others.
        let is_usual = |usual: &f64| {
            2 * columns[0].iter().filter(|number| *number == usual).count() >= columns[0].len()
        };
        let usual = commonest(&columns[0]).filter(is_usual);
        let (splits, _) =
            self.split(2, |row| numbers[row].map(|number| usize::from(Some(number) != usual)));
        let counts_of = |split: &Split| [split.known, split.classes[0], split.classes[1]];
        let basis_of = |splits: &[Split]| match usual {
            Some(_) => Basis {
                blurs: splits.iter().flat_map(|split| split.classes.clone()).collect(),
                rests_on: splits.iter().flat_map(counts_of).collect(),
                ..Basis::default()
            },
            None => Basis::resting_on(splits.iter().map(|split| split.known)),
        };

        let spread =
            summary::variance(&columns[0]).map(f64::sqrt).filter(|sd| *sd > 0.0).unwrap_or(1.0);
        let format = Format::Decimals((1.0 - libm::log10(spread).floor()).clamp(1.0, 8.0) as usize);
        let (summaries, comparison) =
            estimates::of_numbers(self.groups, self.design, numbers, &columns);
        let (mut means, mut medians) = (Vec::new(), Vec::new());
        for (column, (values, split)) in summaries.into_iter().zip(&splits).enumerate() {
            let basis = match column {
                // The groups weigh differently, so the overall mean can tell their counts apart.
                0 if self.is_weighted() => Basis {
                    blurs: basis_of(&splits[1..]).blurs,
                    ..basis_of(std::slice::from_ref(split))
                },
                _ => basis_of(std::slice::from_ref(split)),
            };
            let people = self.draft.members(split.known).people;
            let uncertainty = Uncertainty::of_mean(values[1].unwrap_or(0.0), people);
            let [mean, sd] =
                [0, 1].map(|at| self.draft.estimate(values[at], uncertainty, format, &basis));
            let distinct = (people < columns[column].len() as u64)
                .then(|| self.distinct_within_people(numbers, column));
            let sample = (distinct.as_deref().unwrap_or(&columns[column]), people);
            let of_known = Basis::resting_on([split.known]);
            let quartiles = [(values[2], 0.5), (values[3], 0.25), (values[4], 0.75)];
            let [median, q1, q3] = self.draft.quantiles(quartiles, sample, format, &of_known);
            let counts = [("n", split.known.into()), ("missing", split.missing.into())];
            let cells = [("mean", mean), ("sd", sd), ("median", median), ("q1", q1), ("q3", q3)];
            self.draft.row(
                "summary",
                self.key(&variable.name, column),
                counts.into_iter().chain(cells),
            );
            means.push(phrase![mean, " (", sd, ")"]);
            medians.push(phrase![median, " [", q1, ", ", q3, "]"]);
        }
        let compared = Vec::from_iter(self.groups.known(&splits[1..]).cloned());
        let tested = self.test(variable, comparison, &basis_of(&compared));
        self.count_in_bands(variable, numbers);
        let only = match self.input.analysis.choice("numbers") {
            Some("median") => medians,
            Some("mean") => means,
            _ => {
                self.heading_row(variable, tested);
                self.grid.indented_row("Mean (SD)", means);
                self.grid.indented_row("Median [Q1, Q3]", medians);
                return self.missing_row(variable, &splits);
            }
        };
        let sized = |(summary, split): (Phrase, &Split)| match numbers.contains(&None) {
            true => phrase![summary, ", n\u{A0}=\u{A0}", split.known],
            false => summary,
        };
        self.grid
            .row(variable.label.as_str(), only.into_iter().zip(&splits).map(sized).chain(tested));
    }

    /// A column's values, sorted, in which one that a person has on several entries counts once.
    fn distinct_within_people(&self, numbers: &[Option<f64>], column: usize) -> Vec<f64> {
        let is_in = |row: &usize| column == 0 || self.groups.of_row[*row] + 1 == column;
        let rows = (0..numbers.len()).filter(is_in);
        let mut pairs = Vec::from_iter(
            rows.filter_map(|row| Some((numbers[row]?, self.input.frame.person[row]))),
        );
        pairs.sort_unstable_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
        pairs.dedup();
        pairs.into_iter().map(|(value, _)| value).collect()
    }

    fn count_in_bands(&mut self, variable: &Variable, numbers: &[Option<f64>]) {
        let Some(mut bands) = self.bands.take() else { return };
        let band_of = |row: usize| Some(bands.of(numbers[row]?));
        let (splits, _) = self.split(bands.names.len(), band_of);
        let weighted = self.design.map(|design| design.columns(self.groups, band_of));
        let percents = self.percents(&splits, weighted.as_deref());
        for (column, split) in splits.iter().enumerate() {
            for (band, name) in bands.names.iter().enumerate() {
                let cells =
                    [("n", split.classes[band].into()), ("percent", percents[column][band])];
                self.draft.row(
                    "bands",
                    self.key(&format!("{}={name}", variable.name), column),
                    cells,
                );
            }
        }
        bands.add(variable, &splits, &percents);
        self.bands = Some(bands);
    }

    pub fn levels(&mut self, variable: &'a Variable, category: Category) -> Result<(), Diagnostic> {
        let input = self.input;
        let category = pooled(category, input.frame, input.policy);
        if category.levels.len() > MOST_LEVELS {
            return Err(input.past_limit(
                "variables",
                &format!("levels of `{}`", variable.name),
                MOST_LEVELS,
                "merge levels with `if` or `bands`",
            ));
        }
        let level_of = |row: usize| category.level_of(row);
        let (splits, by_group) = self.split(category.levels.len(), level_of);
        let weighted = self.design.map(|design| design.columns(self.groups, level_of));
        let percents = self.percents(&splits, weighted.as_deref());
        let seed = mix(input.seed ^ stable_hash(variable.name.as_bytes()));
        let comparison = match &weighted {
            Some(columns) => {
                estimates::of_weighted_levels(self.groups, columns, category.levels.len())
            }
            None => estimates::of_levels(self.groups, &by_group, seed),
        };
        let compared = self.groups.known(&splits[1..]);
        let basis = Basis::of_test(compared.flat_map(|split| split.classes.clone()));
        let tested = self.test(variable, comparison, &basis);

        if let Values::Condition(_) = variable.values {
            let shares = self.shares(&variable.name, 1, &splits, &percents);
            self.grid
                .row(format!("{}, n\u{A0}(%)", variable.label), shares.into_iter().chain(tested));
        } else {
            for (column, split) in splits.iter().enumerate() {
                self.draft.row(
                    "summary",
                    self.key(&variable.name, column),
                    [("n", split.known.into()), ("missing", split.missing.into())],
                );
            }
            self.heading_row(variable, tested);
            for (class, level) in category.levels.iter().enumerate() {
                let shares = self.shares(
                    &format!("{}={}", variable.name, level.name),
                    class,
                    &splits,
                    &percents,
                );
                self.grid.indented_row(level_title(level), shares);
            }
        }
        self.missing_row(variable, &splits);
        Ok(())
    }

    /// For each column, the percentage in each class.
    fn percents(
        &mut self,
        splits: &[Split],
        weighted: Option<&[Vec<Observation<usize>>]>,
    ) -> Vec<Vec<CellId>> {
        let weighted = weighted.filter(|_| self.is_weighted());
        let of_column = |(column, split): (usize, &Split)| {
            let Some(weighted) = weighted else {
                let counts = split.classes.iter();
                return counts.map(|count| self.draft.percent(*count, split.known)).collect();
            };
            // Beside the overall count, a weighted percentage is a second equation for the groups'.
            let groups = if column == 0 { &splits[1..] } else { &[] };
            design::percents(self.draft, &weighted[column], &split.classes, split.known, |class| {
                groups.iter().flat_map(|group| [group.classes[class], group.known]).collect()
            })
        };
        splits.iter().enumerate().map(of_column).collect()
    }

    fn shares(
        &mut self,
        name: &str,
        class: usize,
        splits: &[Split],
        percents: &[Vec<CellId>],
    ) -> Vec<Phrase> {
        let share = |(column, split): (usize, &Split)| {
            let count = split.classes[class];
            let percent = percents[column][class];
            let cells: [(&str, CellId); 3] =
                [("n", count.into()), ("percent", percent), ("missing", split.missing.into())];
            self.draft.row("summary", self.key(name, column), cells);
            phrase![count, " (", percent, ")"]
        };
        splits.iter().enumerate().map(share).collect()
    }

    /// Gives the cells of the last two columns, if the table has those.
    fn test(
        &mut self,
        variable: &'a Variable,
        comparison: Comparison,
        basis: &Basis,
    ) -> Vec<Phrase> {
        if self.groups.groups.is_empty() {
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
        let of_name = if self.design.is_some() { basis } else { &Basis::default() };
        let name = test.map(|test| test.name);
        let reason = comparison.test.err().map(|why| why.reason());
        // Whether a design-based test can be made depends on the counts, so that is masked with them.
        let words = [("test", name), ("reason", reason)].map(|(column, words)| match words {
            Some(words) => (column, self.draft.text(words, of_name)),
            None => (column, self.draft.number(None, Format::Whole, of_name)),
        });
        let cells = [("statistic", statistic), ("p", p), ("log10_p", log10_p), ("smd", smd)];
        self.draft.row("tests", &variable.name, cells.into_iter().chain(words));
        match test {
            _ if self.design.is_some() => {}
            Some(test) => self.tests.entry(test.name).or_default().push(&variable.label),
            None => self.untested.push(&variable.label),
        }
        vec![p.into(), smd.into()]
    }

    fn heading_row(&mut self, variable: &Variable, tested: Vec<Phrase>) {
        let unit = if matches!(variable.values, Values::Number(_)) { "" } else { ", n\u{A0}(%)" };
        self.grid.row(
            format!("{}{unit}", variable.label),
            self.sizes.iter().map(|_| Phrase::default()).chain(tested),
        );
    }

    fn missing_row(&mut self, variable: &Variable, splits: &[Split]) {
        if (0..self.input.frame.rows()).any(|row| !variable.values.is_known(row)) {
            self.grid.indented_row("Missing", splits.iter().map(|split| split.missing.into()));
        }
    }
}

//! `describe`: Table 1.

use std::collections::BTreeMap;

use super::groups::Groups;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::random::{mix, stable_hash};
use crate::base::text::join;
use crate::frame::{Category, Values, Variable};
use crate::methods::levels::{commonest, level_title, pooled};
use crate::methods::{Input, Method, caution};
use crate::phrase;
use crate::plan::{Role, Setting, Signature, Yields};
use crate::results::{Basis, CellId, CountId, Draft, Format, Grid, Keep, Phrase};
use crate::stats::{Test, contingency, ranks, summary};

const MOST_LEVELS: usize = 300;

pub static DESCRIBE: Method = Method {
    signature: Signature {
        name: "describe",
        summary: "Characteristics of a cohort, overall and by group",
        settings: &[
            Setting {
                name: "variables",
                role: Role::Described,
                meaning: "the numbers, conditions and categories to summarise",
            },
            Setting {
                name: "by",
                role: Role::Grouping,
                meaning: "conditions or categories whose levels are compared",
            },
        ],
        at_least_one: &[&["variables"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete"],
            tables: &[
                ("summary", &["n", "percent", "mean", "sd", "median", "q1", "q3", "missing"]),
                ("tests", &["test", "statistic", "p", "log10_p", "smd"]),
                ("groups", &["n", "percent"]),
            ],
        },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (frame, groups) = (input.frame, &Groups::new(input)?);
    let everyone = frame.count(|_| true);
    let total = draft.count_kept(everyone, Keep::Headline);
    let mut sizes = vec![total];
    if !groups.groups.is_empty() {
        sizes.extend(
            draft.margins(total, frame.tally(groups.groups.len(), |row| Some(groups.of_row[row]))),
        );
    }
    let mut headings = vec![phrase!["Characteristic"], phrase!["All (n = ", total, ")"]];
    let mut incomplete = draft.count(Count::default());
    for (group, size) in groups.groups.iter().zip(&sizes[1..]) {
        let percent = draft.percent(*size, total);
        draft.row("groups", &group.key, [("n", (*size).into()), ("percent", percent)]);
        headings.push(phrase![group.title.as_str(), " (n = ", *size, ")"]);
        incomplete = if group.is_known { incomplete } else { *size };
    }
    draft.value("n", total);
    draft.value("n_incomplete", incomplete);

    let by = join(frame.variables("by").map(|variable| format!("“{}”", variable.label)), "and");
    let by = if by.is_empty() { by } else { format!(", by {by}") };
    headings.extend(["p", "SMD"].into_iter().filter(|_| !by.is_empty()).map(Phrase::from));
    let grid = Grid::new(
        phrase!["Characteristics of ", input.population(total, everyone), by, "."],
        headings,
    );
    let mut table = Table { input, draft, groups, sizes, grid, tests: BTreeMap::new() };
    for variable in frame.variables("variables") {
        match (&variable.values, variable.values.as_category()) {
            (Values::Number(numbers), _) => table.numbers(variable, numbers),
            (_, category) => {
                category.into_iter().try_for_each(|category| table.levels(variable, category))?
            }
        }
    }
    let Table { mut grid, tests, .. } = table;
    grid.note("Percentages are of those whose value is known.");
    if !groups.groups.is_empty() {
        grid.note("SMD, absolute standardised mean difference.");
    }
    if !tests.is_empty() {
        let tests = tests.iter().map(|(test, labels)| format!("{test} ({})", labels.join("; ")));
        grid.note(format!("Tests: {}.", join(tests, "and")));
    }
    if everyone.rows == 0 {
        draft.show(caution("The cohort is empty, so there is nothing to describe."));
        return Ok(());
    }
    if everyone.rows > everyone.people && !groups.groups.is_empty() {
        draft.show(caution("Some people have several entries. The tests treat entries as independent, so their p-values may be too small."));
    }
    draft.show(grid);
    Ok(())
}

/// Wherever there is a value for each column, the first is for all rows, and the groups follow.
struct Table<'a> {
    input: &'a Input<'a>,
    draft: &'a mut Draft,
    groups: &'a Groups,
    sizes: Vec<CountId>,
    grid: Grid,
    /// The variables that each test was used for.
    tests: BTreeMap<&'static str, Vec<&'a str>>,
}

/// One column's counts of one variable.
struct Split {
    known: CountId,
    missing: CountId,
    classes: Vec<CountId>,
}

impl<'a> Table<'a> {
    fn key(&self, name: &str, column: usize) -> String {
        column
            .checked_sub(1)
            .map_or(name.to_owned(), |group| format!("{name} / {}", self.groups.groups[group].key))
    }

    /// Counts the rows by class in each column, and records every way in which those add up.
    /// Also gives the numbers of rows by class for each group.
    fn split(
        &mut self,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> (Vec<Split>, Vec<Vec<u64>>) {
        let (frame, groups) = (self.input.frame, self.groups);
        let tally = |classes: usize, class_of: &dyn Fn(usize) -> Option<usize>| {
            let mut counts = frame.tally(classes, class_of);
            if !groups.groups.is_empty() {
                counts.extend(frame.tally(classes * groups.groups.len(), |row| {
                    Some(groups.of_row[row] * classes + class_of(row)?)
                }));
            }
            counts
        };
        let (by_class, by_knowledge) = (
            tally(classes, &class_of),
            tally(2, &|row| Some(usize::from(class_of(row).is_none()))),
        );
        let of_column = |column: usize| &by_class[column * classes..][..classes];
        let split = |(column, size): (usize, &CountId)| {
            let halves =
                self.draft.partition(*size, by_knowledge[2 * column..][..2].iter().copied());
            // Where nothing is missing, the known are the column's whole size.
            let known = if by_knowledge[2 * column + 1].rows == 0 { *size } else { halves[0] };
            Split {
                known,
                missing: halves[1],
                classes: self.draft.partition(known, of_column(column).iter().copied()),
            }
        };
        let splits: Vec<Split> = self.sizes.iter().enumerate().map(split).collect();
        if let [all, groups @ ..] = splits.as_slice()
            && !groups.is_empty()
        {
            self.draft.sum(all.known, groups.iter().map(|group| group.known));
            self.draft.sum(all.missing, groups.iter().map(|group| group.missing));
            (0..classes).for_each(|class| {
                self.draft.sum(all.classes[class], groups.iter().map(|group| group.classes[class]))
            });
        }
        let rows = (1..self.sizes.len())
            .map(|column| of_column(column).iter().map(|count| count.rows).collect());
        (splits, rows.collect())
    }

    fn numbers(&mut self, variable: &'a Variable, numbers: &[Option<f64>]) {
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
                reveals: splits.iter().flat_map(|split| split.classes.clone()).collect(),
                rests_on: splits.iter().flat_map(counts_of).collect(),
            },
            None => Basis::resting_on(splits.iter().map(|split| split.known)),
        };

        let spread =
            summary::variance(&columns[0]).map(f64::sqrt).filter(|sd| *sd > 0.0).unwrap_or(1.0);
        let format = Format::Decimals((1.0 - libm::log10(spread).floor()).clamp(1.0, 8.0) as usize);
        let (mut means, mut medians) = (Vec::new(), Vec::new());
        for (column, (sorted, split)) in columns.iter().zip(&splits).enumerate() {
            let mut basis = basis_of(std::slice::from_ref(split));
            if column == 0 {
                // With all the other groups, the overall mean would give that of a small one.
                basis.rests_on.extend(splits.iter().map(|split| split.known));
            }
            let quantile = |probability: f64| summary::quantile(sorted, probability);
            let values = [
                summary::mean(sorted),
                summary::variance(sorted).map(f64::sqrt),
                quantile(0.5),
                quantile(0.25),
                quantile(0.75),
            ];
            let [mean, sd, median, q1, q3] =
                values.map(|value| self.draft.number(value, format, &basis));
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
        let samples: Vec<&[f64]> = self
            .groups
            .known(&columns[1..])
            .map(Vec::as_slice)
            .filter(|own| !own.is_empty())
            .collect();
        let tested = self.test(
            variable,
            ranks::compare(&samples),
            summary::smd_of_numbers(&samples),
            &basis_of(&splits[1..]),
        );
        self.heading_row(variable, tested);
        self.grid.indented_row("Mean (SD)", means);
        self.grid.indented_row("Median [Q1, Q3]", medians);
        self.missing_row(variable, &splits);
    }

    fn levels(&mut self, variable: &'a Variable, category: Category) -> Result<(), Diagnostic> {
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
        let (splits, by_group) = self.split(category.levels.len(), |row| category.level_of(row));
        let by_group: Vec<Vec<u64>> = self
            .groups
            .known(&by_group)
            .filter(|own| own.iter().any(|count| *count > 0))
            .cloned()
            .collect();
        let test = contingency::compare(
            &by_group,
            mix(input.seed ^ stable_hash(variable.name.as_bytes())),
        );
        let basis = Basis::revealing(splits[1..].iter().flat_map(|split| split.classes.clone()));
        let tested = self.test(variable, test, summary::smd_of_levels(&by_group), &basis);

        if let Values::Condition(_) = variable.values {
            let shares = self.shares(&variable.name, 1, &splits);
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
                let shares =
                    self.shares(&format!("{}={}", variable.name, level.name), class, &splits);
                self.grid.indented_row(level_title(&level.name), shares);
            }
        }
        self.missing_row(variable, &splits);
        Ok(())
    }

    fn shares(&mut self, name: &str, class: usize, splits: &[Split]) -> Vec<Phrase> {
        let share = |(column, split): (usize, &Split)| {
            let (count, percent) =
                (split.classes[class], self.draft.percent(split.classes[class], split.known));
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
        test: Option<Test>,
        smd: Option<f64>,
        basis: &Basis,
    ) -> Vec<Phrase> {
        if self.groups.groups.is_empty() {
            return Vec::new();
        }
        let [p, log10_p] = self.draft.p_value(test.map(|test| test.ln_p), basis);
        let statistic =
            self.draft.number(test.and_then(|test| test.statistic), Format::Decimals(2), basis);
        let smd = self.draft.number(smd, Format::Decimals(2), basis);
        let name = test.map(|test| ("test", self.draft.text(test.name, &Basis::default())));
        let cells = [("statistic", statistic), ("p", p), ("log10_p", log10_p), ("smd", smd)];
        self.draft.row("tests", &variable.name, cells.into_iter().chain(name));
        test.into_iter()
            .for_each(|test| self.tests.entry(test.name).or_default().push(&variable.label));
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

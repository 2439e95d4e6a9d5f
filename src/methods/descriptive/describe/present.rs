//! Table 1 with its headings and notes, and the figure of the bands.

use std::collections::BTreeMap;

use super::compute::{DescribeResults, DescribedVariable, VariableSummary};
use super::table::TableOne;
use crate::base::count::Count;
use crate::base::decimal::show;
use crate::base::text::join;
use crate::methods::descriptive::design::percents;
use crate::methods::shared::dependence::FEW_CLUSTERS;
use crate::methods::shared::groups::by_words;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;
use crate::stats::weighted::{RANK_TEST, RAO_SCOTT};

/// With more groups than this, their bands are drawn as one.
const MOST_SERIES: usize = 6;

pub(super) fn present(input: &Input, results: &DescribeResults, draft: &mut Draft) {
    let columns = &results.columns;
    let sizes = record_groups(results, draft);
    let mut headings = vec![phrase!["Characteristic"], phrase!["All (n = ", sizes[0], ")"]];
    for (group, size) in columns.grouping.groups.iter().zip(&sizes[1..]) {
        headings.push(phrase![group.title.as_str(), " (n = ", *size, ")"]);
    }
    let by = by_words(input);
    headings.extend(["p", "SMD"].into_iter().filter(|_| !by.is_empty()).map(Phrase::from));
    let subject =
        if columns.is_weighted() { "Weighted characteristics" } else { "Characteristics" };
    let population = input.population(sizes[0], &results.sizes[0]);
    let mut grid = Grid::new(phrase![subject, " of ", population, by, "."], headings);
    let mut table = TableOne { input, columns, sizes, draft, grid: &mut grid };
    let mut panels = Vec::new();
    for described in &results.variables {
        table.draft.label_row(RowLabel::new(&described.variable.name, &described.variable.label));
        match &described.summary {
            VariableSummary::Levels(levels, counts) => table.levels(described, levels, counts),
            VariableSummary::Numbers(summary) => {
                table.numbers(described, summary);
                if let (Some(counts), Some((_, names))) = (&summary.bands, &results.bands) {
                    let heights = table.bands(&described.variable.name, counts, names);
                    panels.push((described.variable.label.clone(), heights));
                }
            }
        }
    }
    if results.sizes[0].rows == 0 {
        return draft.show(caution("The cohort is empty, so there is nothing to describe."));
    }
    note_summaries(input, results, &mut grid);
    if columns.is_grouped() {
        note_comparisons(input, results, &mut grid);
        if columns.design.as_ref().is_some_and(|design| design.has_few_clusters) {
            draft.show(caution(FEW_CLUSTERS));
        }
    }
    draft.show(grid);
    if let Some((cuts, _)) = results.bands.as_ref().filter(|_| !panels.is_empty()) {
        draft.show(histograms(results, cuts, panels));
    }
}

/// Fills the table `groups`, and gives the size of each column.
fn record_groups(results: &DescribeResults, draft: &mut Draft) -> Vec<CountId> {
    let groups = &results.columns.grouping.groups;
    let total = draft.population(&results.sizes[0]);
    let sizes = match results.columns.is_grouped() {
        true => draft.margins(total, &results.sizes[1..]),
        false => Vec::new(),
    };
    let mut incomplete = draft.count(Count::default());
    let percents =
        percents(draft, results.weighted_shares.as_deref(), &sizes, total, |_| Vec::new());
    for ((group, size), percent) in groups.iter().zip(&sizes).zip(percents) {
        draft.row("groups", &group.key, [("n", (*size).into()), ("percent", percent)]);
        incomplete = if group.is_known { incomplete } else { *size };
    }
    draft.value("n", total);
    draft.value("n_incomplete", incomplete);
    [vec![total], sizes].concat()
}

fn note_summaries(input: &Input, results: &DescribeResults, grid: &mut Grid) {
    if let Some(weighting) = results.columns.design.as_ref().and_then(|design| design.weighting) {
        grid.note(format!(
            "Percentages, means, standard deviations and quartiles are weighted, and counts are not. {weighting}"
        ));
    }
    let mut summaries = results.variables.iter().map(|described| &described.summary);
    if summaries.any(|summary| matches!(summary, VariableSummary::Levels(..))) {
        grid.note("Percentages are of those whose value is known.");
    }
    match input.analysis.choice("numbers") {
        Some("median") => grid.note("Numbers are given as median [Q1, Q3]."),
        Some("mean") => grid.note("Numbers are given as mean (SD)."),
        _ => {}
    }
}

fn note_comparisons(input: &Input, results: &DescribeResults, grid: &mut Grid) {
    let smd = match results.columns.is_weighted() {
        true => "weighted mean difference over the pooled weighted standard deviation",
        false => "standardised mean difference",
    };
    grid.note(format!("SMD, absolute {smd}."));
    if let Some(design) = &results.columns.design {
        // To name the variables without a test would tell which have a very rare level.
        return grid.note(format!(
            "Tests: {RANK_TEST} for numbers and {RAO_SCOTT} for the others{}. There is none for a \
             variable that is equal by design, or where a group or a level is too small.",
            design.errors
        ));
    }
    let mut tests: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut untested = Vec::new();
    for DescribedVariable { variable, comparison, .. } in &results.variables {
        match comparison.test {
            Ok(test) => tests.entry(test.name).or_default().push(&variable.label),
            Err(_) => untested.push(variable.label.as_str()),
        }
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
    if input.sample.is_some_and(|sample| sample.has_sets) {
        grid.note("The sets are of one size, so nothing is weighted. The tests take no account of the matching.");
    }
}

/// Each panel comes with the heights of every column.
fn histograms(
    results: &DescribeResults,
    cuts: &[f64],
    mut panels: Vec<(String, Vec<Vec<CellId>>)>,
) -> Figure {
    let groups =
        results.columns.grouping.groups.iter().zip(1..).filter(|(group, _)| group.is_known);
    let (series, drawn): (_, Vec<usize>) = match groups.clone().count() {
        1..=MOST_SERIES => groups.map(|(group, column)| (group.title.clone(), column)).unzip(),
        _ => (vec!["All".to_owned()], vec![0]),
    };
    for (_, heights) in &mut panels {
        *heights = drawn.iter().map(|column| heights[*column].clone()).collect();
    }
    let heights = if results.columns.is_weighted() { "Weighted percentages" } else { "Counts" };
    let caption = format!(
        "{heights} in each band. The first and last bands are open, and each panel has a scale of its own."
    );
    let vertical = if results.columns.is_weighted() { "Weighted percentage" } else { "Number" };
    let axes = ["Value of the variable", vertical];
    let chart = Histograms { axes, cuts: cuts.iter().copied().map(show).collect(), series, panels };
    Figure { name: "bands", caption: caption.into(), chart: Chart::Histograms(chart) }
}

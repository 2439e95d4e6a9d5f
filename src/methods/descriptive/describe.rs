//! `describe`: Table 1.

use super::design::{self, Design};
use super::table::Table;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::Values;
use crate::methods::shared::dependence::FEW_CLUSTERS;
use crate::methods::shared::groups::Groups;
use crate::methods::shared::input::{Input, Method, caution};
use crate::phrase;
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::{Draft, Grid, Phrase};

pub static DESCRIBE: Method = Method {
    signature: Signature {
        name: "describe",
        summary: "Characteristics of a cohort, overall and by group",
        technique: "summarised the variables, comparing any groups by standardised mean differences and tests",
        settings: &[
            Setting {
                name: "variables",
                role: Role::Variable(VariableRole::Described),
                meaning: "the numbers, conditions and categories to summarise",
            },
            Setting {
                name: "by",
                role: Role::Variable(VariableRole::Grouping),
                meaning: "conditions or categories whose levels are compared",
            },
            Setting {
                name: "bands",
                role: Role::Option(OptionType::Cuts),
                meaning: "cut points at which to count and draw each number",
            },
            Setting {
                name: "numbers",
                role: Role::Option(OptionType::Choice {
                    words: &["both", "median", "mean"],
                    has_default: true,
                }),
                meaning: "which summary of a number the report prints",
            },
        ],
        at_least_one: &[&["variables"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete"],
            tables: &[
                ("summary", &["n", "percent", "mean", "sd", "median", "q1", "q3", "missing"]),
                ("tests", &["test", "statistic", "p", "log10_p", "smd", "reason"]),
                ("bands", &["n", "percent"]),
                ("groups", &["n", "percent"]),
                ("vary", &["n", "percent", "mean", "sd"]),
            ],
        },
        draws: None,
        takes_weights: true,
        varied: Varied { table: "summary", estimate: None },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (frame, groups) = (input.frame, &Groups::new(input)?);
    let everyone = frame.count(|_| true);
    let total = draft.population(&everyone);
    let mut sizes = vec![total];
    if !groups.groups.is_empty() {
        sizes.extend(
            draft.margins(total, frame.tally(groups.groups.len(), |row| Some(groups.of_row[row]))),
        );
    }
    let mut headings = vec![phrase!["Characteristic"], phrase!["All (n = ", total, ")"]];
    let mut incomplete = draft.count(Count::default());
    let design = Design::of(input);
    let weighted = design.as_ref().filter(|design| design.is_weighted());
    let percents = match weighted {
        Some(design) => {
            let columns = design.columns(groups, |row| groups.of_row.get(row).copied());
            design::percents(draft, &columns[0], &sizes[1..], total, |_| Vec::new())
        }
        None => sizes[1..].iter().map(|size| draft.percent(*size, total)).collect(),
    };
    for ((group, size), percent) in groups.groups.iter().zip(&sizes[1..]).zip(percents) {
        draft.row("groups", &group.key, [("n", (*size).into()), ("percent", percent)]);
        headings.push(phrase![group.title.as_str(), " (n = ", *size, ")"]);
        incomplete = if group.is_known { incomplete } else { *size };
    }
    draft.value("n", total);
    draft.value("n_incomplete", incomplete);

    let by = join(frame.variables("by").map(|variable| format!("“{}”", variable.label)), "and");
    let by = if by.is_empty() { by } else { format!(", by {by}") };
    headings.extend(["p", "SMD"].into_iter().filter(|_| !by.is_empty()).map(Phrase::from));
    let subject =
        if weighted.is_some() { "Weighted characteristics of " } else { "Characteristics of " };
    let grid = Grid::new(phrase![subject, input.population(total, &everyone), by, "."], headings);
    let mut table = Table::new(input, draft, groups, design.as_ref(), sizes, grid);
    for variable in frame.variables("variables") {
        match (&variable.values, variable.values.as_category()) {
            (Values::Number(numbers), _) => table.numbers(variable, numbers),
            (_, category) => {
                category.into_iter().try_for_each(|category| table.levels(variable, category))?
            }
        }
    }
    let (mut grid, figure) = table.finish();
    if everyone.rows == 0 {
        draft.show(caution("The cohort is empty, so there is nothing to describe."));
        return Ok(());
    }
    match &design {
        _ if groups.groups.is_empty() => {}
        Some(design) if design.has_few_clusters => draft.show(caution(FEW_CLUSTERS)),
        Some(_) => {}
        None if input.sample.is_some_and(|sample| sample.has_sets) => {
            grid.note("The sets are of one size, so nothing is weighted. The tests take no account of the matching.")
        }
        None => {}
    }
    draft.show(grid);
    figure.into_iter().for_each(|figure| draft.show(figure));
    Ok(())
}

//! `proportion`: the share with an outcome in each group, against a target.

use super::design::{self, Design};
use crate::base::decimal::{compare, show};
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::FEW_CLUSTERS;
use crate::methods::shared::groups::Groups;
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::yes_or_no::{self, CENSORED, OUTCOME};
use crate::phrase;
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::*;
use crate::stats::Z_95;
use crate::stats::summary::{effective_wilson, wilson};
use crate::stats::weighted::{self, Observation};

const MOST_GROUPS: usize = 2000;

pub static PROPORTION: Method = Method {
    signature: Signature {
        name: "proportion",
        summary: "The share with an outcome, by group",
        technique: "estimated proportions",
        settings: &[
            OUTCOME,
            Setting {
                name: "by",
                role: Role::Variable(VariableRole::Grouping),
                meaning: "the conditions or categories that form the groups",
            },
            Setting {
                name: "target",
                role: Role::Option(OptionType::Share { default: None }),
                meaning: "the share that each group should reach",
            },
            CENSORED,
        ],
        at_least_one: &[&["outcome"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete", "n_censored", "n_not_at_risk", "events"],
            tables: &[
                (
                    "groups",
                    &[
                        "n",
                        "events",
                        "percent",
                        "lower",
                        "upper",
                        "meets_target",
                        "verdict",
                        "effective_n",
                        "reason",
                    ],
                ),
                ("vary", &["percent", "lower", "upper", "n", "events"]),
            ],
        },
        draws: None,
        takes_weights: true,
        varied: Varied { table: "groups", estimate: Some(("Percent", false)) },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (frame, target) = (input.frame, input.analysis.number("target"));
    let (label, rows) = yes_or_no::classify(input)?;
    let mut groups = Groups::among(input, |row| rows.case_of(row).is_some(), MOST_GROUPS)?;
    groups.groups.retain(|group| group.is_known);
    let totals = rows.record(input, draft);
    let overall = frame.tally(2, |row| rows.case_of(row).map(usize::from));
    let outcomes = draft.margins(totals.n, overall);
    draft.value("events", outcomes[1]);
    let aim = target
        .map(|target| format!(" The target is {}%.", show(100.0 * target)))
        .unwrap_or_default();
    let start = phrase![
        "Of ",
        input.population(totals.n, &totals.size),
        ", ",
        outcomes[1],
        format!(" have “{label}”.")
    ];
    draft.show(phrase![start, aim, totals.left_out, yes_or_no::design(input, &rows)]);

    let count = groups.groups.len();
    let design = Design::of(input);
    let columns = design
        .as_ref()
        .map(|design| design.columns(&groups, |row| rows.case_of(row).map(usize::from)));
    let weighted = |column: usize| columns.as_ref().map(|columns| columns[column].as_slice());
    let mut lines = Vec::new();
    if count > 0 {
        let cells = frame.tally(2 * count, |row| {
            Some(2 * groups.of_row.get(row)? + usize::from(rows.case_of(row)?))
        });
        let sizes = draft.margins(
            totals.n,
            frame.tally(count, |row| rows.case_of(row).map(|_| groups.of_row[row])),
        );
        for (at, outcomes) in draft.cross(&sizes, &outcomes, &cells).into_iter().enumerate() {
            lines.push(Line {
                key: &groups.groups[at].key,
                title: &groups.groups[at].title,
                size: sizes[at],
                basis: Basis::revealing(outcomes.iter().copied().chain([sizes[at]])),
                outcomes,
                weighted: weighted(1 + at),
            });
        }
    }
    let mut basis = Basis::revealing(outcomes.iter().copied().chain([totals.n]));
    let weighting = design.as_ref().and_then(|design| design.weighting);
    if weighting.is_some() {
        // Beside the overall count, a weighted share is a second equation for the groups' counts.
        basis.blurs.extend(lines.iter().flat_map(|line| &line.basis.reveals));
    }
    lines.push(Line {
        key: "all",
        title: "All",
        size: totals.n,
        outcomes,
        basis,
        weighted: weighted(0),
    });

    let by = input.labels("by");
    let subject = format!(
        "“{label}”{}",
        if by.is_empty() {
            String::new()
        } else {
            format!(", by {}", crate::base::text::join(by, "and"))
        }
    );
    let (caption, estimates): (_, &[&str]) = match design {
        Some(_) if weighting.is_none() => ("Share", &["Effective n", "% (95% CI)"]),
        Some(_) => ("Weighted share", &["Effective n", "Weighted % (95% CI)"]),
        None => ("Share", &["% (95% CI)"]),
    };
    let headings = ["Group", "n", "With the outcome"].iter().chain(estimates).copied();
    let mut grid = Grid::new(
        format!("{caption} with {subject}."),
        headings.chain(target.map(|_| "Against the target")),
    );
    let mut points = Vec::from_iter(
        lines.iter().map(|line| (line.title.to_owned(), write(line, target, draft, &mut grid))),
    );
    if rows.used.is_empty() {
        draft.show(caution(format!("There are no shares, because {}.", input.why_empty())));
        return Ok(());
    }
    grid.notes.extend(
        weighting.map(|source| phrase!["Percentages are weighted, and counts are not. ", source]),
    );
    grid.note(match &design {
        Some(design) => format!(
            "The effective n is the number of independent, unweighted people that would give the same \
             precision{}. CI, Wilson’s confidence interval for that number; a very small group has none.",
            design.errors
        ),
        None => "CI, Wilson’s confidence interval.".to_owned(),
    });
    grid.notes.extend(target.map(|_| {
        phrase!["“Clearly” means that the whole interval lies on one side of the target."]
    }));
    grid.note(match input.sample {
        Some(_) => "Nothing is adjusted for, beyond what the sample was matched or weighted on.",
        None => "Groups may differ in their patients as well as in their care; nothing is adjusted for that.",
    });
    if design.as_ref().is_some_and(|design| design.has_few_clusters) {
        draft.show(caution(FEW_CLUSTERS));
    }
    draft.show(grid);
    if let (Some((_, [_, overall])), 2..) = (points.pop(), count) {
        let centre = if target.is_some() { "the target" } else { "the overall share" };
        let (shares, axis) = match design {
            Some(_) if weighting.is_none() => ("", "Effective size of the group"),
            Some(_) => (" Shares are weighted.", "Effective size of the group"),
            None => ("", "Size of the group"),
        };
        let caption = format!(
            "Funnel plot of {subject}.{shares} By chance alone, 95% and 99.8% of groups at {centre} would lie within the curves."
        );
        let chart = Funnel { target: target.map(|target| 100.0 * target), overall, axis, points };
        draft.show(Figure { name: "funnel", caption: caption.into(), chart: Chart::Funnel(chart) });
    }
    Ok(())
}

/// One row of the table.
struct Line<'a> {
    key: &'a str,
    title: &'a str,
    size: CountId,
    /// Those without the outcome, and those with it.
    outcomes: Vec<CountId>,
    basis: Basis,
    /// Each entry's outcome as 0 or 1, where there are weights or clusters.
    weighted: Option<&'a [Observation<usize>]>,
}

/// A share from 0 to 1.
struct Estimate {
    share: Option<f64>,
    bounds: Option<[f64; 2]>,
    effective_size: Option<f64>,
}

fn estimate(line: &Line, draft: &Draft) -> Estimate {
    let Some(outcomes) = line.weighted else {
        let events = draft.rows(line.outcomes[1]);
        let all = draft.rows(line.size);
        let share = (all > 0).then(|| events as f64 / all as f64);
        return Estimate { share, bounds: wilson(events, all), effective_size: None };
    };
    let totals = weighted::totals(outcomes, 2);
    let share = (!outcomes.is_empty()).then(|| totals[1] / (totals[0] + totals[1]));
    let effective_size = weighted::effective_size(outcomes);
    let bounds =
        share.zip(effective_size).and_then(|(share, size)| effective_wilson(share * size, size));
    Estimate { share, bounds, effective_size }
}

/// Gives the cells of the size and the percentage that the funnel plots.
fn write(line: &Line, target: Option<f64>, draft: &mut Draft, grid: &mut Grid) -> [CellId; 2] {
    let Line { size, outcomes, basis, .. } = line;
    let Estimate { share, bounds, effective_size } = estimate(line, draft);
    let se = bounds.map_or(0.0, |[lower, upper]| 100.0 * (upper - lower) / (2.0 * Z_95));
    let uncertainty = Uncertainty { se, people: draft.members(*size).people };
    let [lower, upper] = [0, 1].map(|at| {
        draft.estimate(bounds.map(|bounds| 100.0 * bounds[at]), uncertainty, Format::Percent, basis)
    });
    let percent = match line.weighted {
        Some(rows) => design::percents(draft, rows, outcomes, *size, |_| basis.blurs.clone())[1],
        None => draft.percent(outcomes[1], *size),
    };
    let effective =
        line.weighted.map(|_| draft.size_of_people(effective_size.unwrap_or(f64::NAN), basis));
    let mut cells = vec![("n", (*size).into()), ("events", outcomes[1].into())];
    cells.extend(effective.map(|cell| ("effective_n", cell)));
    let mut shown = Vec::from_iter(cells.iter().map(|(_, cell)| phrase![*cell]));
    shown.push(Phrase::interval([percent, lower, upper], Scale::Amount));
    cells.extend([("percent", percent), ("lower", lower), ("upper", upper)]);
    if bounds.is_none() {
        let reason = match share {
            Some(_) => "the group has too few sets or people for a robust interval",
            None => "no one is in the group",
        };
        cells.push(("reason", draft.text(reason, basis)));
    }
    if let Some((target, share)) = target.zip(share) {
        let meets = compare(share, target).is_ge();
        let verdict = match bounds {
            Some([low, _]) if meets && low > target => draft.text("clearly above", basis),
            Some([_, high]) if !meets && high < target => draft.text("clearly below", basis),
            Some(_) => draft.text(if meets { "met" } else { "below" }, basis),
            None => draft.number(None, Format::Whole, basis),
        };
        cells.extend([("meets_target", draft.truth(meets, basis)), ("verdict", verdict)]);
        shown.push(verdict.into());
    }
    draft.row("groups", line.key, cells);
    grid.row(line.title, shown);
    [effective.unwrap_or((*size).into()), percent]
}

//! `proportion`: the share with an outcome in each group, against a target.

use crate::base::decimal::{compare, show};
use crate::base::diagnostic::Diagnostic;
use crate::methods::groups::Groups;
use crate::methods::regression::yes_or_no::{self, CENSORED, OUTCOME};
use crate::methods::{Input, Method, caution};
use crate::phrase;
use crate::plan::{Role, Setting, Signature, Varied, Yields};
use crate::results::*;
use crate::stats::summary::wilson;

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
                role: Role::Grouping,
                meaning: "the conditions or categories that form the groups",
            },
            Setting {
                name: "target",
                role: Role::Share { default: None },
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
                    &["n", "events", "percent", "lower", "upper", "meets_target", "verdict"],
                ),
                ("vary", &["percent", "lower", "upper", "n", "events"]),
            ],
        },
        draws: None,
        takes_weights: false,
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
    let outcomes = draft.margins(totals.n, overall.iter().copied());
    draft.value("events", outcomes[1]);
    let aim = target
        .map(|target| format!(" The target is {}%.", show(100.0 * target)))
        .unwrap_or_default();
    let start = phrase![
        "Of ",
        input.population(totals.n, totals.size),
        ", ",
        outcomes[1],
        format!(" have “{label}”.")
    ];
    draft.show(phrase![start, aim, totals.left_out, yes_or_no::design(input, &rows)]);

    let mut lines = Vec::new();
    let count = groups.groups.len();
    let cells = frame.tally(2 * count, |row| {
        Some(2 * groups.of_row.get(row)? + usize::from(rows.case_of(row)?))
    });
    if count > 0 {
        let sizes = draft.margins(
            totals.n,
            frame.tally(count, |row| rows.case_of(row).map(|_| groups.of_row[row])),
        );
        for (at, ids) in draft.cross(&sizes, &outcomes, &cells).into_iter().enumerate() {
            lines.push((
                groups.groups[at].key.as_str(),
                groups.groups[at].title.as_str(),
                sizes[at],
                ids,
                &cells[2 * at..][..2],
            ));
        }
    }
    lines.push(("all", "All", totals.n, outcomes, &overall));

    let by = input.labels("by");
    let subject = format!(
        "“{label}”{}",
        if by.is_empty() {
            String::new()
        } else {
            format!(", by {}", crate::base::text::join(by, "and"))
        }
    );
    let headings = ["Group", "n", "With the outcome", "% (95% CI)"]
        .into_iter()
        .chain(target.map(|_| "Against the target"));
    let (mut grid, mut points) =
        (Grid::new(format!("Share with {subject}."), headings), Vec::new());
    for (key, title, size, ids, counts) in lines {
        let (events, all, basis) = (
            counts[1].rows,
            counts[0].rows + counts[1].rows,
            Basis::revealing(ids.iter().copied().chain([size])),
        );
        let bounds = wilson(events, all);
        let [lower, upper] = [0, 1]
            .map(|at| draft.number(bounds.map(|own| 100.0 * own[at]), Format::Percent, &basis));
        let percent = draft.share(ids[1], size, Format::Percent, &basis);
        let mut cells = vec![
            ("n", size.into()),
            ("events", ids[1].into()),
            ("percent", percent),
            ("lower", lower),
            ("upper", upper),
        ];
        let mut line = vec![
            phrase![size],
            phrase![ids[1]],
            Phrase::interval([percent, lower, upper], Scale::Amount),
        ];
        if let Some((target, [low, high])) = target.zip(bounds) {
            let meets = compare(events as f64 / all as f64, target).is_ge();
            let words = match meets {
                true if low > target => "clearly above",
                true => "met",
                false if high < target => "clearly below",
                false => "below",
            };
            let verdict = draft.text(words, &basis);
            cells.extend([("meets_target", draft.truth(meets, &basis)), ("verdict", verdict)]);
            line.push(verdict.into());
        }
        draft.row("groups", key, cells);
        grid.row(title, line);
        points.push((title.to_owned(), [size.into(), percent]));
    }
    if rows.used.is_empty() {
        draft.show(caution(format!("There are no shares, because {}.", input.why_empty())));
        return Ok(());
    }
    grid.note("CI, Wilson’s confidence interval.");
    grid.notes.extend(target.map(|_| {
        phrase!["“Clearly” means that the whole interval lies on one side of the target."]
    }));
    grid.notes.extend(
        (totals.size.rows > totals.size.people)
            .then(|| phrase!["It treats a person’s entries as independent."]),
    );
    grid.note("Groups may differ in their patients as well as in their care; nothing is adjusted for that.");
    draft.show(grid);
    if let (Some((_, [_, overall])), 2..) = (points.pop(), count) {
        let centre = if target.is_some() { "the target" } else { "the overall share" };
        let caption = format!(
            "Funnel plot of {subject}. By chance alone, 95% and 99.8% of groups at {centre} would lie within the curves."
        );
        let chart = Funnel { target: target.map(|target| 100.0 * target), overall, points };
        draft.show(Figure { name: "funnel", caption: caption.into(), chart: Chart::Funnel(chart) });
    }
    Ok(())
}

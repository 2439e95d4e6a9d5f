//! `incidence`: events per 1,000 person-years, with exact Poisson intervals.

use super::{BY, by_words, groups};
use crate::base::day::DAYS_A_YEAR;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::shared::dependence::{Dependence, Sets};
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::person_years::{PersonYears, person_years_by};
use crate::methods::shared::rows::Rows;
use crate::methods::shared::settings::{FOLLOWED_OUTCOME, SPLIT, SPLIT_NOTE};
use crate::phrase;
use crate::plan::{Signature, Varied, Yields};
use crate::results::*;
use crate::stats::Spell;
use crate::stats::rates;

const MOST_GROUPS: usize = 2000;
/// More than these would make the figure longer than a page.
const MOST_PLOTTED: usize = 40;
const AXIS: &str = "Rate per 1,000 person-years";

pub static INCIDENCE: Method = Method {
    signature: Signature {
        name: "incidence",
        summary: "Rates of an outcome",
        technique: "estimated incidence rates",
        settings: &[FOLLOWED_OUTCOME, BY, SPLIT],
        at_least_one: &[&["outcome"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete", "n_not_at_risk", "events"],
            tables: &[
                ("rates", &["n", "events", "person_years", "rate", "lower", "upper", "reason"]),
                ("vary", &["rate", "lower", "upper", "n", "events"]),
            ],
        },
        draws: None,
        takes_weights: true,
        varied: Varied { table: "rates", estimate: Some((AXIS, false)) },
    },
    run,
};

/// One row of the table. Each spell comes with its cluster.
struct Line<'a> {
    key: &'a str,
    title: &'a str,
    size: CountId,
    events: CountId,
    years: PersonYears,
    spells: Vec<(u32, Spell)>,
}

#[derive(Clone, Copy)]
enum Errors {
    Exact,
    /// Some people have several entries.
    Clustered,
    Weighted,
}

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (frame, label, rows) = (input.frame, &input.follow_up().label, Rows::at_risk(input));
    let groups = groups(input, &rows, MOST_GROUPS)?;
    let totals = rows.record(input, draft);
    let has_repeats = totals.size.rows > totals.size.people;
    let dependence = Dependence::new(input, &rows.used, has_repeats, Sets::Clusters);
    let errors = match (&dependence.weights, has_repeats) {
        (Some(_), _) => Errors::Weighted,
        (None, true) => Errors::Clustered,
        (None, false) => Errors::Exact,
    };
    let cluster =
        |position: usize| dependence.clusters.as_ref().map_or(0, |clusters| clusters[position]);
    let spells = rows.spells(input, dependence.weights.as_deref());
    let spells: Vec<(u32, Spell)> =
        spells.into_iter().enumerate().map(|(at, spell)| (cluster(at), spell)).collect();
    let margins = draft.margins(totals.n, [&totals.events, &totals.size.without(&totals.events)]);
    draft.value("events", margins[0]);

    let mut lines = Vec::new();
    if frame.variables(BY.name).next().is_some() {
        let tally = |includes: &dyn Fn(bool) -> bool| {
            frame.tally(groups.groups.len(), |row| {
                includes(rows.case_of(row)?).then(|| groups.of_row[row])
            })
        };
        let (sizes, events) = (tally(&|_| true), tally(&|is_case| is_case));
        let event_ids = draft.partition(margins[0], &events);
        let size_ids: Vec<CountId> = sizes.iter().map(|size| draft.count(size)).collect();
        let other = |(size, events): (&Members, &Members)| draft.count(size.without(events));
        let others: Vec<CountId> = sizes.iter().zip(&events).map(other).collect();
        // An entry that changes group is in several, and then only the events add up.
        if sizes.iter().map(|size| size.rows).sum::<u64>() == totals.size.rows {
            draft.sum(totals.n, size_ids.iter().copied());
            draft.sum(margins[1], others.iter().copied());
        }
        let years = person_years_by(input, groups.groups.len(), |row| {
            rows.case_of(row).map(|_| groups.of_row[row])
        });
        for (at, (group, years)) in groups.groups.iter().zip(years).enumerate() {
            draft.sum(size_ids[at], [event_ids[at], others[at]]);
            lines.push(Line {
                key: &group.key,
                title: &group.title,
                size: size_ids[at],
                events: event_ids[at],
                years,
                spells: Vec::new(),
            });
        }
        rows.used
            .iter()
            .zip(&spells)
            .for_each(|(row, spell)| lines[groups.of_row[*row]].spells.push(*spell));
    }
    let years = person_years_by(input, 1, |row| rows.case_of(row).map(|_| 0)).remove(0);
    lines.push(Line {
        key: "all",
        title: "All",
        size: totals.n,
        events: margins[0],
        years,
        spells,
    });

    let start = phrase![
        format!("“{label}” occurred "),
        margins[0],
        " times among ",
        input.population(totals.n, &totals.size)
    ];
    draft.show(phrase![start, ".", totals.left_out]);
    let caption = format!("Incidence of “{label}”{}", by_words(input));
    let mut grid = Grid::new(
        format!("{caption}."),
        ["Group", "n", "Events", "Person-years", "Rate per 1,000 (95% CI)"],
    );
    let empty: Vec<&str> =
        lines.iter().filter(|line| line.spells.is_empty()).map(|line| line.title).collect();
    let plotted: Vec<IntervalRow> =
        lines.into_iter().map(|line| write(line, errors, draft, &mut grid)).collect();
    if rows.used.is_empty() {
        draft.show(caution(format!("There are no rates, because {}.", input.why_empty())));
        return Ok(());
    } else if !empty.is_empty() {
        draft.show(caution(format!(
            "There is no rate for {}, because no one there is at risk.",
            crate::base::text::join(empty, "or")
        )));
    }
    grid.note(match errors {
        Errors::Weighted => format!("Rates are weighted, and counts are not. CI, confidence interval on the log scale{}; a rate of 0, or of very few people, has none.", dependence.errors),
        Errors::Clustered => format!("CI, the wider of the exact Poisson confidence interval and one on the log scale{}.", dependence.errors),
        Errors::Exact => "CI, exact Poisson confidence interval.".to_owned(),
    });
    if frame.is_split {
        grid.note(format!(
            "{SPLIT_NOTE} A person counts in the n of every group that they pass through."
        ));
    }
    draft.show(grid);
    if (2..=MOST_PLOTTED).contains(&plotted.len()) {
        let chart = Intervals {
            axis: AXIS.to_owned(),
            scale: Scale::Amount,
            series: vec!["Rate".to_owned()],
            rows: plotted,
        };
        draft.show(Figure {
            name: "rates",
            caption: format!("{caption}, with 95% confidence intervals.").into(),
            chart: Chart::Intervals(chart),
        });
    }
    Ok(())
}

fn write(mut line: Line, errors: Errors, draft: &mut Draft, grid: &mut Grid) -> IntervalRow {
    let daily = match errors {
        Errors::Weighted => rates::weighted(&mut line.spells),
        Errors::Clustered => rates::clustered(&mut line.spells),
        Errors::Exact => rates::exact(line.spells.iter().map(|(_, spell)| spell)),
    };
    let basis = Basis { reveals: vec![line.events], ..Basis::resting_on([line.size]) };
    let yearly = daily.map(|rate| rate.map(|rate| rate * 1000.0 * DAYS_A_YEAR));
    let people = draft.members(line.size).people;
    let interval = draft.interval(yearly, Scale::Amount, people, Format::Ratio, &basis);
    let years = line.years.write(draft, line.size, line.events);
    let mut cells =
        vec![("n", line.size.into()), ("events", line.events.into()), ("person_years", years)];
    grid.row(
        line.title,
        cells
            .iter()
            .map(|(_, cell)| phrase![*cell])
            .chain([Phrase::interval(interval, Scale::Amount)]),
    );
    cells.extend(["rate", "lower", "upper"].into_iter().zip(interval));
    cells.extend(
        line.spells
            .is_empty()
            .then(|| ("reason", draft.text("no one is at risk", &Basis::default()))),
    );
    draft.row("rates", line.key, cells);
    IntervalRow { label: line.title.to_owned(), marks: vec![interval] }
}

//! The table of crude rates, and what follows it.

use super::compute::{GroupRate, IncidenceResults};
use crate::base::text::{join, thousands};
use crate::methods::shared::input::{Input, caution};
use crate::methods::shared::rates::present::{RateCells, RateExhibits};
use crate::methods::shared::rates::settings::PER;
use crate::methods::shared::rates::words::unit;
use crate::methods::shared::rows::partition_repeated_events;
use crate::methods::shared::settings::{REPEATS_NOTE, SPLIT_NOTE};
use crate::results::*;
use crate::stats::rates::RateInterval;

/// Records the counts of each group and of all, and says who was analysed.
pub fn record_counts<'a>(
    input: &'a Input<'a>,
    results: &'a IncidenceResults<'a>,
    draft: &mut Draft,
) -> RateExhibits<'a> {
    let totals = results.rows.record(input, draft);
    let (events, others) = match totals.record_repeated_events(draft) {
        Some(events) => (events, None),
        None => {
            let [events, others] = totals.record_events(draft);
            (events, Some(others))
        }
    };
    let mut counts = match results.groups.is_grouped {
        true => record_groups(&results.by_group, [totals.n, events], others, draft),
        false => Vec::new(),
    };
    counts.push([totals.n, events]);
    draft.show(totals.occurrences(input, events));

    let rates = results.by_group.iter().chain([&results.overall]);
    let cells = rates.zip(counts).map(|(rate, [size, events])| {
        let basis = Basis { reveals: vec![events], ..Basis::resting_on([size]) };
        RateCells { group: rate.group.clone(), size, events, basis }
    });
    RateExhibits {
        input,
        groups: &results.groups,
        results: &results.rates,
        cells: cells.collect(),
        subject: format!("incidence of “{}”", input.follow_up().label),
    }
}

pub(super) fn present(input: &Input, results: &IncidenceResults, draft: &mut Draft) {
    let exhibits = record_counts(input, results, draft);
    let title = exhibits.title("");
    let heading = format!("Rate per {} (95% CI)", thousands(input.analysis.count(PER)));
    let mut grid =
        Grid::new(format!("{title}."), ["Group", "n", "Events", "Person-years", &heading]);
    let rates = results.by_group.iter().chain([&results.overall]).zip(&exhibits.cells);
    let intervals = Vec::from_iter(rates.map(|(rate, cells)| {
        let (interval, years) = record_rate(rate, cells, draft);
        let shown = Phrase::interval(interval, Scale::Amount);
        grid.row(
            rate.group.title.as_str(),
            [cells.size.into(), cells.events.into(), years.into(), shown],
        );
        Some(interval)
    }));
    let empty = results.by_group.iter().filter(|rate| rate.size.rows == 0);
    let empty = Vec::from_iter(empty.map(|rate| &rate.group.title));
    if results.overall.size.rows == 0 {
        return draft.show(caution(format!("There are no rates, because {}.", input.why_empty())));
    } else if !empty.is_empty() {
        let empty = join(empty, "or");
        let text = format!("There is no rate for {empty}, because no one there is at risk.");
        draft.show(caution(text));
    }
    add_notes(input, results, &mut grid);
    draft.show(grid);
    let axis = format!("Rate {}", unit(input.analysis));
    exhibits.plot("rates", &title, (&axis, Scale::Amount), &intervals, draft);
    exhibits.show_standardised(draft);
    exhibits.show_trends(draft);
}

fn add_notes(input: &Input, results: &IncidenceResults, grid: &mut Grid) {
    let errors = &results.dependence.errors;
    grid.note(match results.method {
        RateInterval::Weighted => format!("Rates are weighted, and counts are not. CI, confidence interval on the log scale{errors}; a rate of 0, or of very few people, has none."),
        RateInterval::Clustered => format!("CI, the wider of the exact Poisson confidence interval and one on the log scale{errors}."),
        RateInterval::Exact => "CI, exact Poisson confidence interval.".to_owned(),
    });
    if input.follow_up().repeats {
        grid.note(REPEATS_NOTE);
    }
    let counted = "A person counts in the n of every group that they pass through.";
    if input.frame.is_split {
        grid.note(format!("{SPLIT_NOTE} {counted}"));
    } else if results.groups.calendar.is_some_and(|calendar| calendar.cuts_follow_up) {
        grid.note(counted);
    }
}

/// From the overall counts, gives each group's size and events. Repeated events leave no `all_others`.
fn record_groups(
    rates: &[GroupRate],
    [all, all_events]: [CountId; 2],
    all_others: Option<CountId>,
    draft: &mut Draft,
) -> Vec<[CountId; 2]> {
    let events = rates.iter().map(|rate| &rate.events);
    let events = match all_others {
        Some(_) => draft.partition(all_events, events),
        None => partition_repeated_events(draft, all_events, events),
    };
    let sizes = Vec::from_iter(rates.iter().map(|rate| draft.count(&rate.size)));
    // An entry that changes group is in several, and then only the events add up.
    let is_partition = rates.iter().map(|rate| rate.size.rows).sum::<u64>() == draft.rows(all);
    if is_partition {
        draft.sum(all, sizes.iter().copied());
    }
    if let Some(all_others) = all_others {
        let others = rates.iter().map(|rate| draft.count(rate.size.without(&rate.events)));
        let others = Vec::from_iter(others);
        if is_partition {
            draft.sum(all_others, others.iter().copied());
        }
        (0..rates.len()).for_each(|at| draft.sum(sizes[at], [events[at], others[at]]));
    }
    sizes.into_iter().zip(events).map(<[CountId; 2]>::from).collect()
}

/// Gives the rate with its limits, and the person-years.
pub fn record_rate(
    rate: &GroupRate,
    &RateCells { size, events, ref basis, .. }: &RateCells,
    draft: &mut Draft,
) -> ([CellId; 3], CellId) {
    let people = rate.size.people;
    let interval = draft.interval(rate.interval, Scale::Amount, people, Format::Ratio, basis);
    let years = rate.person_years.write(draft, size, events);
    let mut cells = vec![("n", size.into()), ("events", events.into()), ("person_years", years)];
    cells.extend(["rate", "lower", "upper"].into_iter().zip(interval));
    if rate.size.rows == 0 {
        cells.push(("reason", draft.label("no one is at risk")));
    }
    draft.row("rates", &rate.group.key, cells);
    (interval, years)
}

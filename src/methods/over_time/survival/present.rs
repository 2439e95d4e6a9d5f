//! The table of risks, the numbers at risk and the curves.

use std::collections::{BTreeMap, BTreeSet};

use super::compute::SurvivalResults;
use crate::base::text::join;
use crate::methods::over_time::curves::axis::given_time;
use crate::methods::over_time::curves::cells::{GroupCells, figure};
use crate::methods::over_time::curves::contrasts;
use crate::methods::over_time::curves::sparse::FEW_AT_RISK;
use crate::methods::shared::dependence::FEW_CLUSTERS;
use crate::methods::shared::groups::by_words;
use crate::methods::shared::input::{Input, caution};
use crate::methods::shared::time_scale::TimeScale;
use crate::phrase;
use crate::results::*;
use crate::stats::Test;

const MOST_CURVES_DRAWN: usize = 8;

pub(super) fn present(input: &Input, results: &SurvivalResults, draft: &mut Draft) {
    let SurvivalResults { rows, dependence, axis, .. } = results;
    let totals = rows.record(input, draft);
    let (events, mut groups) = record_groups(results, totals.n, draft);
    let tested = record_tests(results, &groups, draft);
    draft.show(phrase![totals.occurrences(input, events), tested]);

    let risk = if dependence.weights.is_some() { "Weighted risk" } else { "Risk" };
    let subject = format!("{risk} of “{}”{}", input.follow_up().label, by_words(input));
    let headings = ["Group", "At risk", "Events", "Risk, % (95% CI)"];
    let mut grid = Grid::new(format!("{subject}."), headings);
    let tabled = groups.iter_mut().map(|group| group.record_risks(axis, draft, &mut grid));
    let tabled = Vec::from_iter(tabled);
    if rows.used.rows == 0 {
        contrasts::present(input, &tabled, &dependence.errors, draft);
        let reason = input.why_empty();
        return draft.show(caution(format!("There are no estimates, because {reason}.")));
    } else if rows.events.rows == 0 {
        draft.show(caution(
            "No one has the outcome, so there is no curve, and no risk has an interval.",
        ));
    }
    add_notes(input, results, &mut grid);
    if dependence.has_few_clusters() {
        draft.show(caution(FEW_CLUSTERS));
    }
    if results.risks.iter().any(|group| group.has_sparse_start) {
        draft.show(caution(format!("An event falls while fewer than {FEW_AT_RISK} of a group are at risk and others have yet to enter. It weighs on every later risk of that group, which is then unreliable or masked. Start the curves later with `from:`.")));
    }
    draft.show(grid);

    let series = Vec::from_iter(groups.iter().map(|group| group.record_curve(axis, draft)));
    if rows.events.rows > 0 && series.len() <= MOST_CURVES_DRAWN {
        draft.show(figure(&subject, axis, series, input.policy));
    }
    contrasts::present(input, &tabled, &dependence.errors, draft);
}

/// Records the groups by how follow-up ends, and gives the count of all events.
fn record_groups<'a>(
    results: &'a SurvivalResults,
    total: CountId,
    draft: &mut Draft,
) -> (CountId, Vec<GroupCells<'a>>) {
    let endings = draft.partition(total, &results.endings);
    let sizes = draft.margins(total, &results.sizes);
    let table = draft.cross(&sizes, &endings, &results.endings_by_group);
    let mut groups = Vec::new();
    for (at, (group, risks)) in results.groups.iter().zip(&results.risks).enumerate() {
        let events = draft.keep(table[at][0], Keep::Margin);
        let counts = [("n", sizes[at]), ("events", events), ("competing", table[at][1])];
        draft.row("groups", &group.key, counts.map(|(column, count)| (column, count.into())));
        draft.label_arm(&group.key, &group.title);
        let small_risk_set = risks.small_risk_set.as_ref();
        let small_risk_set =
            small_risk_set.map(|(day, few)| (*day, draft.count_kept(few, Keep::Minor)));
        let tabled = BTreeMap::new();
        groups.push(GroupCells { group, risks, size: sizes[at], events, small_risk_set, tabled });
    }
    draft.value("events", endings[0]);
    (draft.keep(endings[0], Keep::Margin), groups)
}

/// Sets the values of the tests, and gives a sentence on each with a space in front.
fn record_tests(results: &SurvivalResults, groups: &[GroupCells], draft: &mut Draft) -> Phrase {
    let events = groups.iter().map(|group| group.events);
    let basis = Basis::resting_on(events.chain(groups.iter().map(|group| group.size)));
    let people = results.rows.used.people;
    let log_rank = record_test(results.log_rank, "logrank", people, &basis, draft);
    let gray = record_test(results.gray, "gray", people, &basis, draft);
    match results.log_rank {
        None if groups.len() > 1 => {
            " There is no log-rank test, which needs events while two groups are at risk.".into()
        }
        _ => phrase![log_rank, gray],
    }
}

fn record_test(
    test: Option<Test>,
    prefix: &str,
    people: u64,
    basis: &Basis,
    draft: &mut Draft,
) -> Phrase {
    let [p, log10_p] = draft.p_value(test.map(|test| test.ln_p), basis);
    let statistic = test.and_then(|test| test.statistic);
    let uncertainty = Uncertainty::of_statistic(statistic, people);
    let statistic = draft.estimate(statistic, uncertainty, Format::Decimals(2), basis);
    for (name, cell) in [("statistic", statistic), ("p", p), ("log10_p", log10_p)] {
        draft.value(&format!("{prefix}_{name}"), cell);
    }
    test.map_or(phrase![], |test| phrase![format!(" {} test: p-value ", test.name), p, "."])
}

fn add_notes(input: &Input, results: &SurvivalResults, grid: &mut Grid) {
    let errors = &results.dependence.errors;
    grid.note(match input.follow_up().has_competitor {
        true => format!("Aalen–Johansen estimate, which allows for the competing event; CI, confidence interval for the log risk{errors}. The log-rank test compares cause-specific hazards, and Gray’s test these risks."),
        false => format!("One less the Kaplan–Meier estimate; CI, confidence interval for the log of survival{errors}."),
    });
    let late_entry = TimeScale::of(input).note();
    let start = match given_time(input, "from") {
        Some((key, _)) => Some(format!("Risks are for those still free of the outcome at {key}.")),
        None => {
            late_entry.as_ref().map(|_| "A group’s risk starts with its first entry.".to_owned())
        }
    };
    late_entry.into_iter().chain(start).for_each(|note| grid.note(note));
    let times = results.risks.iter().flat_map(|group| &group.at_times);
    let reasons = BTreeSet::from_iter(times.filter_map(|time| time.risk.reason));
    if !reasons.is_empty() {
        grid.note(format!("Figures are lacking where {}.", join(reasons, "or where")));
    }
}

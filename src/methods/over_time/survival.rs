//! `survival`: the risk of an outcome over time, by group, and the log-rank test.

use std::collections::BTreeSet;

use super::curve::{Followed, GroupCurve};
use super::{BY, by_words, groups};
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::methods::shared::dependence::{CLUSTER, Dependence, FEW_CLUSTERS, Sets};
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::rows::Rows;
use crate::methods::shared::settings::FOLLOWED_OUTCOME;
use crate::phrase;
use crate::plan::{OptionType, OptionValue, Role, Setting, Signature, Varied, Yields};
use crate::results::*;
use crate::stats::cox::Cox;
use crate::stats::{ChiSquared, Ending, Spell, curves};

const MOST_GROUPS: usize = 50;
const MOST_CURVES_DRAWN: usize = 8;

pub static SURVIVAL: Method = Method {
    signature: Signature {
        name: "survival",
        summary: "The risk of an outcome over time",
        technique: "estimated the cumulative risk (Kaplan–Meier, or Aalen–Johansen with a competing event)",
        settings: &[
            FOLLOWED_OUTCOME,
            BY,
            Setting {
                name: "at",
                role: Role::Option(OptionType::Times),
                meaning: "the times since index at which to give the risk",
            },
            Setting {
                name: "until",
                role: Role::Option(OptionType::Length),
                meaning: "the time since index at which the figure ends",
            },
            CLUSTER,
        ],
        at_least_one: &[&["outcome"]],
        at_most_one: &[],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_not_at_risk",
                "events",
                "logrank_statistic",
                "logrank_p",
                "logrank_log10_p",
            ],
            tables: &[
                ("groups", &["n", "events", "competing"]),
                ("risk", &["day", "at_risk", "events", "risk", "se", "lower", "upper", "reason"]),
                ("at_risk", &["day", "n"]),
                ("curve", &["day", "risk", "lower", "upper"]),
                ("vary", &["risk", "lower", "upper", "n", "events"]),
            ],
        },
        draws: None,
        takes_weights: true,
        varied: Varied { table: "risk", estimate: Some(("Risk", false)) },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (frame, policy, follow_up, rows) =
        (input.frame, input.policy, input.follow_up(), Rows::at_risk(input));
    let groups = groups(input, &rows, MOST_GROUPS)?;
    let totals = rows.record(input, draft);
    let dependence =
        Dependence::new(input, &rows.used, totals.size.rows > totals.size.people, Sets::Clusters);
    let spells = rows.spells(input, dependence.weights.as_deref());
    let mut members: Vec<Vec<Followed>> = vec![Vec::new(); groups.groups.len()];
    let mut ending_of = vec![None; frame.rows()];
    for (at, (row, spell)) in rows.used.iter().zip(&spells).enumerate() {
        let cluster = dependence.clusters.as_ref().map_or(at as u32, |clusters| clusters[at]);
        members[groups.of_row[*row]].push(Followed {
            person: frame.person[*row],
            cluster,
            spell: *spell,
        });
        ending_of[*row] = [Ending::Event, Ending::Competing, Ending::Censored]
            .iter()
            .position(|own| *own == spell.ending);
    }

    let endings = draft.partition(totals.n, frame.tally(3, |row| ending_of[row]));
    let sizes = draft.margins(
        totals.n,
        frame.tally(members.len(), |row| ending_of[row].map(|_| groups.of_row[row])),
    );
    let cells = frame.tally(3 * members.len(), |row| {
        ending_of[row].map(|ending| 3 * groups.of_row[row] + ending)
    });
    let table = draft.cross(&sizes, &endings, &cells);
    draft.keep(endings[0], Keep::Margin);
    let is_robust = dependence.clusters.is_some();
    let mut curves = Vec::new();
    for (((group, members), size), line) in
        groups.groups.iter().zip(&members).zip(&sizes).zip(&table)
    {
        draft.keep(line[0], Keep::Margin);
        curves.push(GroupCurve::new(
            group,
            members,
            *size,
            is_robust,
            follow_up.has_competitor,
            policy,
        ));
    }

    let last_day = curves.iter().map(|curve| curve.horizon).max().unwrap_or(0).max(1);
    let last_day = match input.analysis.option("until") {
        Some(OptionValue::Length(step)) => last_day.min(step.nominal_days().max(1)),
        _ => last_day,
    };
    let (unit, ticks) = ticks(last_day);
    let times = match input.analysis.option("at") {
        Some(OptionValue::Times(times)) => {
            // Follow-up of six calendar months can end a day short of half a year.
            let longest = curves.iter().map(|curve| curve.horizon).max().unwrap_or(0);
            let day = |step: Step| {
                if step.day_range().0 <= longest.into() {
                    step.nominal_days().min(longest)
                } else {
                    step.nominal_days()
                }
            };
            Vec::from_iter(times.into_iter().map(|(key, step)| (key, day(step))))
        }
        _ => ticks.iter().skip(1).map(|step| (step.to_string(), step.nominal_days())).collect(),
    };
    let events = endings[0];
    draft.value("events", events);
    let mut counts = Vec::new();
    for (at, group) in groups.groups.iter().enumerate() {
        let events = table[at][0];
        draft.row(
            "groups",
            &group.key,
            [
                ("n", sizes[at].into()),
                ("events", events.into()),
                ("competing", table[at][1].into()),
            ],
        );
        counts.push([phrase![sizes[at]], phrase![events]]);
    }

    let group_of: Vec<usize> = rows.used.iter().map(|row| groups.of_row[*row]).collect();
    let test = log_rank(&spells, &group_of, members.len(), dependence.clusters.as_deref());
    let basis = Basis::resting_on(table.iter().map(|line| line[0]).chain(sizes.iter().copied()));
    let [p, log10_p] = draft.p_value(test.map(ChiSquared::ln_p), &basis);
    let statistic = test.map(|test| test.statistic);
    let uncertainty = Uncertainty::of_statistic(statistic, totals.size.people);
    let statistic = draft.estimate(statistic, uncertainty, Format::Decimals(2), &basis);
    for (name, cell) in
        [("logrank_statistic", statistic), ("logrank_p", p), ("logrank_log10_p", log10_p)]
    {
        draft.value(name, cell);
    }
    let compared = match (test, members.len()) {
        (Some(_), _) => phrase![
            if is_robust { " Robust log-rank test: p-value " } else { " Log-rank test: p-value " },
            p,
            "."
        ],
        (None, 2..) => {
            phrase![" There is no log-rank test, which needs events while two groups are at risk."]
        }
        (None, _) => phrase![],
    };
    let start = phrase![
        format!("“{}” occurred ", follow_up.label),
        events,
        " times among ",
        input.population(totals.n, &totals.size)
    ];
    draft.show(phrase![start, ".", totals.left_out, compared]);

    let subject = format!(
        "{}isk of “{}”{}",
        if dependence.weights.is_some() { "Weighted r" } else { "R" },
        follow_up.label,
        by_words(input)
    );
    let mut grid =
        Grid::new(format!("{subject}."), ["Group", "At risk", "Events", "Risk, % (95% CI)"]);
    let mut reasons = BTreeSet::new();
    for ((curve, group), counts) in curves.iter_mut().zip(&groups.groups).zip(counts) {
        grid.row(group.title.as_str(), counts);
        reasons.extend(curve.write_risks(&times, draft, &mut grid));
    }
    if rows.used.is_empty() {
        draft.show(caution(format!("There are no estimates, because {}.", input.why_empty())));
        return Ok(());
    } else if totals.events.rows == 0 {
        draft.show(caution(
            "No one has the outcome, so there is no curve, and no risk has an interval.",
        ));
    }
    grid.note(match follow_up.has_competitor {
        true => format!("Aalen–Johansen estimate, which allows for the competing event; CI, confidence interval for the log risk{}. The log-rank test compares cause-specific hazards.", dependence.errors),
        false => format!("One less the Kaplan–Meier estimate; CI, confidence interval for the log of survival{}.", dependence.errors),
    });
    if !reasons.is_empty() {
        grid.note(format!("Figures are lacking where {}.", join(reasons, "or where")));
    }
    if dependence.has_few_clusters() {
        draft.show(caution(FEW_CLUSTERS));
    }
    draft.show(grid);

    let amount = |step: &Step| if unit == "Years" { step.amount() / 12 } else { step.amount() };
    let ticks: Vec<(i32, String)> =
        ticks.iter().map(|step| (step.nominal_days(), amount(step).to_string())).collect();
    let series: Vec<_> =
        curves.iter_mut().map(|curve| curve.write_curve(&ticks, last_day, policy, draft)).collect();
    if totals.events.rows > 0 && series.len() <= MOST_CURVES_DRAWN {
        let is_stepped = !policy.is_masking();
        let pooled = match is_stepped {
            true => "",
            false => " A curve runs straight between its points, so that it dates no one’s event.",
        };
        let axis = format!("{unit} since index");
        let chart = Curves { axis, last_day, ticks, series, is_stepped };
        draft.show(Figure {
            name: "curves",
            caption: format!("{subject}, with 95% confidence bands.{pooled}").into(),
            chart: Chart::Curves(chart),
        });
    }
    Ok(())
}

fn log_rank(
    spells: &[Spell],
    group_of: &[usize],
    groups: usize,
    clusters: Option<&[u32]>,
) -> Option<ChiSquared> {
    if clusters.is_none() {
        return curves::log_rank(
            &Vec::from_iter(group_of.iter().copied().zip(spells.iter().copied())),
            groups,
        );
    }
    let column = |group: usize| group_of.iter().map(|own| f64::from(*own == group)).collect();
    let columns: Vec<Vec<f64>> = (1..groups).map(column).collect();
    Cox::new(spells, None, clusters).score_test(&Vec::from_iter(columns.iter().map(Vec::as_slice)))
}

/// The unit of the time axis, and up to seven round times from 0.
fn ticks(last_day: i32) -> (&'static str, Vec<Step>) {
    let days = [1, 2, 5, 10, 20, 30, 60, 90, 120, 180].map(Step::Days);
    let years = [1, 2, 5, 10, 20, 50, 200, 2000].map(|years| Step::Months(12 * years));
    let fits = |step: &Step| last_day <= 6 * step.nominal_days() + step.nominal_days() / 12;
    let step = days
        .into_iter()
        .filter(|_| last_day < 1095)
        .chain(years)
        .find(fits)
        .unwrap_or(Step::Days(last_day));
    let ticks = (0..=6).map(|tick| step.with_amount(tick * step.amount()));
    (
        if matches!(step, Step::Days(_)) { "Days" } else { "Years" },
        ticks.take_while(|tick| tick.nominal_days() <= last_day).collect(),
    )
}

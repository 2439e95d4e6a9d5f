//! `risk_sets`: for each case, controls who were still at risk on its day.

use super::ON;
use super::sets::{self, SHORT_SETS};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::random::mix;
use crate::base::text::join;
use crate::frame::{Sample, Sampled, Values};
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::rows::Rows;
use crate::methods::shared::settings::FOLLOWED_OUTCOME;
use crate::phrase;
use crate::plan::{OptionType, Role, Sampling, Setting, Signature, Varied, Yields};
use crate::results::{Draft, Keep};
use crate::stats::Spell;
use crate::stats::matching::{Member, risk_sets};

const MOST_ENTRIES: usize = 20_000_000;

pub static RISK_SETS: Method<Sample> = Method {
    signature: Signature {
        name: "risk_sets",
        summary: "A nested case-control sample",
        technique: "drew controls for each case from its risk set",
        settings: &[
            FOLLOWED_OUTCOME,
            ON,
            Setting {
                name: "ratio",
                role: Role::Option(OptionType::Count { default: 4 }),
                meaning: "the most controls for a case",
            },
            Setting {
                name: "time",
                role: Role::Option(OptionType::TimeScale),
                meaning: "the time that a case and its controls share",
            },
            SHORT_SETS,
        ],
        at_least_one: &[&["outcome"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete", "n_not_at_risk", "events", "sets", "controls"],
            tables: &[("vary", &["sets", "controls", "n"])],
        },
        draws: Some(Sampling::RiskSets),
        takes_weights: false,
        varied: Varied { table: "", estimate: None },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<Sample, Diagnostic> {
    let (frame, rows, ratio) = (input.frame, Rows::at_risk(input), input.analysis.count("ratio"));
    let scale = input.analysis.choice("time").unwrap_or_default();
    // Where each row's index lies on the scale.
    let origin = |row: usize| match (scale, frame.variables("time").next().map(|own| &own.values)) {
        (_, Some(Values::Number(days_of_age))) => days_of_age[row].unwrap_or_default() as i32,
        ("calendar", _) => frame.index[row].map_or(0, |index| index.number()),
        _ => 0,
    };
    let strata = input.identities(ON.name, &rows.used);
    let member = |(at, (row, spell)): (usize, (&usize, Spell))| Member {
        stratum: strata.as_ref().map_or(0, |strata| strata[at]),
        person: frame.person[*row],
        spell: Spell { start: spell.start + origin(*row), end: spell.end + origin(*row), ..spell },
    };
    let members: Vec<Member> =
        rows.used.iter().zip(rows.spells(input, None)).enumerate().map(member).collect();
    let mut draws = (0..).map(|draw| mix(input.seed ^ mix(draw)));
    let sets =
        risk_sets(&members, ratio as usize, MOST_ENTRIES, || draws.next().unwrap_or_default())
            .ok_or_else(|| {
                input.past_limit(
                    "ratio",
                    "cases and controls",
                    MOST_ENTRIES,
                    "lower `ratio:`; past 10 controls a case, little precision is gained",
                )
            })?;
    let sets = sets::kept(input, sets);
    let control_weights = sets::control_weights(&sets);

    let (mut entries, mut has_set) = (Vec::new(), vec![false; frame.rows()]);
    for (set, number) in sets.iter().zip(0..) {
        has_set[rows.used[set[0]]] = true;
        for at in set {
            let (row, time) = (rows.used[*at], members[set[0]].spell.end);
            let index = frame.index[row].map(|index| index.plus_days(time - origin(row)));
            entries.push(Sampled {
                index,
                set: Some(number),
                weight: if *at == set[0] { 1.0 } else { control_weights[number as usize] },
                is_case: *at == set[0],
                ..Sampled::of(frame, row)
            });
        }
    }

    let totals = rows.record(input, draft);
    let events = draft.margins(totals.n, [&totals.events, &totals.size.without(&totals.events)])[0];
    let with_set = frame.count(|row| has_set[row]);
    let cases = draft.partition(events, [&with_set, &totals.events.without(&with_set)]);
    draft.keep(cases[0], Keep::Headline);
    let mut people: Vec<u32> =
        entries.iter().filter(|entry| !entry.is_case).map(|entry| entry.person).collect();
    people.sort_unstable();
    let controls = draft.count(Members::from_iter(people));
    sets::relate(draft, cases[0], controls, input.analysis.count("ratio"));
    for (name, cell) in [("events", events), ("sets", cases[0]), ("controls", controls)] {
        draft.value(name, cell);
    }

    let when = match scale {
        "calendar" => "on the same date",
        "age" => "at the same age in days",
        _ => "after the same length of follow-up",
    };
    let alike = Some(input.labels(ON.name)).filter(|labels| !labels.is_empty());
    let alike = alike
        .map(|labels| format!(", and had the same {} at cohort entry", join(labels, "and")))
        .unwrap_or_default();
    let drops_short = sets::drops_short(input);
    let limit = if drops_short { "exactly" } else { "up to" };
    let start = phrase![
        format!("“{}” occurred ", input.follow_up().label),
        events,
        " times among ",
        input.population(totals.n, &totals.size)
    ];
    draft.show(phrase![
        start, ".", totals.left_out,
        format!(" For each case, controls were drawn at random, {limit} {ratio}, from those who were still at risk {when}{alike}. That day is their index date. This gives "),
        cases[0], " sets, with ", controls, " controls. A control may be drawn again, and may later be a case."
    ]);
    let obstacle = match (totals.size.rows, totals.events.rows) {
        (0, _) => Some("there is no one to analyse"),
        (_, 0) => Some("no one has the outcome"),
        _ if drops_short => sets.is_empty().then_some("no case has enough controls"),
        _ => sets.is_empty().then_some("no case has a control"),
    };
    if let Some(obstacle) = obstacle {
        draft.show(caution(format!("There are no sets, because {obstacle}.")));
    } else if with_set.rows < totals.events.rows {
        draft.show(caution(phrase![
            "Cases for whom there ",
            if drops_short { "were too few controls" } else { "was no control" },
            " are left out (",
            cases[1],
            ")."
        ]));
    }
    Ok(Sample::new(frame, entries, obstacle))
}

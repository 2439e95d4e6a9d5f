//! The seam: an Extraction goes in, and the same Frames come out as from the built-in engine.

use super::{Answer, Link, Warehouse, natural, owned};
use crate::base::count::Count;
use crate::base::day::Day;
use crate::base::decimal;
use crate::base::members::Members;
use crate::base::tally::RowsAndPeople;
use crate::data::Code;
use crate::engine::fetched::{self, Column, Fetched, Row};
use crate::frame::{Attrition, Classifiers, Frame, Frames, Matches, Sample, Step};
use crate::plan::{
    CodeList, Cohort, CohortId, Extraction, FrameRequest, Graph, IndexRule, LevelSource, Type,
};
use crate::sql::Dialect;
use crate::sql::lower::{Lowering, VERDICTS};
use crate::sql::sessions::Datum;
use crate::sql::steps::{select, tallies};

/// Each list takes columns, of which a query may have only so many.
pub(super) const LISTS_AT_ONCE: usize = 200;

/// The queries of one frame, for one of its cohorts.
struct Queries {
    rows: String,
    items: Vec<String>,
}

impl Warehouse {
    pub fn extract(&self, extraction: &Extraction, classifiers: &Classifiers) -> Answer<Frames> {
        let mut link = self.link();
        let mut lowering = Lowering::new(&mut link.steps, &self.loaded, extraction, classifiers);
        let cohorts =
            Vec::from_iter((0..extraction.cohorts.len()).map(|id| lowering.cohort(CohortId(id))));
        let of_frame = |request: &FrameRequest| {
            request.sampled_by.is_none().then(|| queries(&mut lowering, request, None))
        };
        let frames = Vec::from_iter(extraction.frames.iter().map(of_frame));
        let cohorts = extraction.cohorts.iter().zip(cohorts).map(|(own, selected)| {
            attrition(&mut link, &extraction.graph, own, &selected.attrition_by_bucket())
        });
        let attrition = cohorts.collect::<Answer<_>>()?;
        let frames = extraction.frames.iter().zip(frames).map(|(request, own)| {
            own.map(|own| self.fetch(&mut link, extraction, request, &own)).transpose()
        });
        let frames = frames.collect::<Answer<Vec<_>>>()?;
        let matches = self.matches(&mut link, extraction)?;
        link.tidy()?;
        drop(link);
        let frame = |(request, parts): (_, Option<_>)| {
            parts.map_or(Ok(Frame::default()), |own| {
                fetched::assemble(extraction, request, own, &self.inventory)
            })
        };
        Ok(Frames {
            attrition,
            frames: extraction.frames.iter().zip(frames).map(frame).collect::<Answer<_>>()?,
            matches,
        })
    }

    /// One frame, of its cohorts or of a sample that was drawn from them.
    pub fn extract_frame(
        &self,
        extraction: &Extraction,
        request: &FrameRequest,
        sample: Option<&Sample>,
        classifiers: &Classifiers,
    ) -> Answer<Frame> {
        let mut link = self.link();
        let own = queries(
            &mut Lowering::new(&mut link.steps, &self.loaded, extraction, classifiers),
            request,
            sample,
        );
        let parts = self.fetch(&mut link, extraction, request, &own)?;
        link.tidy()?;
        // Assembling is parallel, and a thread that waits in it may take up another analysis.
        drop(link);
        fetched::assemble(extraction, request, parts, &self.inventory)
    }

    fn fetch(
        &self,
        link: &mut Link,
        extraction: &Extraction,
        request: &FrameRequest,
        all: &[Queries],
    ) -> Answer<Vec<Fetched>> {
        let day = |datum: Datum| datum.whole().map(Day::since_1970);
        let of_cohort = |queries: &Queries| {
            let blank =
                |column: &crate::plan::ColumnRequest| match extraction.graph[column.node].kind {
                    Type::Condition => Column::Truths(Vec::new()),
                    Type::Number => Column::Numbers(Vec::new()),
                    _ => Column::Texts(Vec::new()),
                };
            let mut part = Fetched {
                columns: request.columns.iter().map(blank).collect(),
                ..Fetched::default()
            };
            let mut entries = Vec::new();
            link.fetch(&queries.rows, |row| {
                let key = [row[0], row[1]].map(natural);
                entries.extend((entries.last() != Some(&key)).then_some(key));
                let [first_day, index, exit, event, competing, later_event] =
                    [2, 3, 4, 5, 6, 7].map(|at| day(row[at]));
                part.rows.push(Row {
                    person: key[0] as u32,
                    entry: entries.len() as u32 - 1,
                    first_day,
                    index,
                    exit,
                    event,
                    competing,
                    later_event,
                });
                for ((column, datum), own) in
                    part.columns.iter_mut().zip(&row[8..]).zip(&request.columns)
                {
                    push(column, *datum, own.levels.others == Some(LevelSource::Numbers));
                }
            })?;
            for query in &queries.items {
                let mut found = Vec::new();
                link.fetch(query, |row| {
                    let entry = entries.partition_point(|own| *own < [row[0], row[1]].map(natural));
                    let code = self
                        .inventory
                        .codes
                        .binary_search(&Code { system: owned(row[4]), code: owned(row[5]) });
                    let (source, code) = (natural(row[2]) as u32, code.ok().map(|at| at as u32));
                    found.push(fetched::Item {
                        entry: entry as u32,
                        day: day(row[3]),
                        source,
                        code,
                    });
                })?;
                part.items.push(found);
            }
            Ok(part)
        };
        all.iter().map(of_cohort).collect()
    }

    /// The events with a column for each list, and a named test of each of those.
    pub(super) fn in_lists(
        &self,
        lists: &[CodeList],
        dialect: Dialect,
    ) -> (String, Vec<(String, String)>) {
        let columns = lists.iter().enumerate().map(|(at, list)| {
            format!("{} AS in_{at}", self.loaded.hierarchies.test(&list.set, dialect))
        });
        let rows = format!(
            "({} FROM {}) AS tested",
            select(["person".to_owned()].into_iter().chain(columns)),
            self.loaded.events
        );
        (rows, (0..lists.len()).map(|at| (format!("list_{at}"), format!("in_{at}"))).collect())
    }

    fn matches(&self, link: &mut Link, extraction: &Extraction) -> Answer<Vec<Matches>> {
        let inventory = &self.inventory;
        let mut all = Vec::new();
        for lists in extraction.code_lists.chunks(LISTS_AT_ONCE) {
            let (rows, tests) = self.in_lists(lists, link.steps.dialect);
            for (list, total) in
                lists.iter().zip(link.counts(&tallies(&rows, "person", &[], &tests))?)
            {
                let codes = inventory
                    .codes
                    .iter()
                    .zip(&inventory.code_counts)
                    .filter(|(code, _)| inventory.terminology.is_in(&list.set, code));
                all.push(Matches {
                    total,
                    codes: codes
                        .map(|(own, count)| (own.system.clone(), own.code.clone(), *count))
                        .collect(),
                });
            }
        }
        Ok(all)
    }
}

fn push(column: &mut Column, datum: Datum, is_of_numbers: bool) {
    // Engines write very small and very large numbers in their own ways.
    let spelt = |text: &str| match text.parse() {
        Ok(number) if is_of_numbers && text.contains(['e', 'E']) => decimal::show(number),
        _ => text.to_owned(),
    };
    match (column, datum) {
        (Column::Truths(all), Datum::Truth(truth)) => all.push(Some(truth)),
        (Column::Truths(all), _) => all.push(None),
        (Column::Numbers(all), Datum::Number(number)) => {
            all.push(Some(number + 0.0).filter(|own| own.is_finite()))
        }
        (Column::Numbers(all), _) => all.push(None),
        (Column::Texts(all), datum) => all.push(datum.text().map(spelt)),
    }
}

fn queries(
    lowering: &mut Lowering,
    request: &FrameRequest,
    sample: Option<&Sample>,
) -> Vec<Queries> {
    let dialect = lowering.steps.dialect;
    let of_cohort = |(id, stacked): (&CohortId, u32)| {
        let at = match sample {
            Some(sample) => lowering.sample(
                &Vec::from_iter(sample.entries.iter().copied().filter(|own| own.cohort == stacked)),
                *id,
            ),
            None => {
                let entries = lowering.cohort(*id).entries;
                lowering.entries(entries, *id)
            }
        };
        let number = |column: &str| format!("{} AS {column}_number", dialect.day_number(column));
        let days = [
            "piece_start",
            "index_date",
            "exit_date",
            "outcome_date",
            "competing_date",
            "later_outcome_date",
        ]
        .map(number);
        let (rows, names) = lowering.frame(request, at);
        let columns = select(["person, entry".to_owned()].into_iter().chain(days).chain(names));
        let items = request.items.iter().map(|own| {
            format!(
                "SELECT person, entry, item_source, {}, code_system, code\nFROM ({}) AS own",
                number("first_day"),
                lowering.items(own, at)
            )
        });
        Queries {
            items: items.collect(),
            rows: format!(
                "{columns}\nFROM ({rows}) AS own\nORDER BY person, entry, piece_start_number"
            ),
        }
    };
    request.cohorts.iter().zip(0..).map(of_cohort).collect()
}

fn attrition(link: &mut Link, graph: &Graph, cohort: &Cohort, query: &str) -> Answer<Attrition> {
    let mut found = link.members(query, 1, |row| row[0].whole())?;
    let mut of_step = |step: i64| -> [RowsAndPeople; VERDICTS.len()] {
        found.remove(&Some(step)).and_then(|tests| tests.try_into().ok()).unwrap_or_default()
    };
    // With `first_eligible` the table counts people, who stay while any candidate day does.
    let by_person = cohort.index.is_some_and(|index| index.rule == IndexRule::FirstEligible);
    let size = |all: &RowsAndPeople| if by_person { &all.people } else { &all.rows }.clone();
    let rest = |all: &RowsAndPeople, some: &RowsAndPeople, others: &RowsAndPeople| {
        if by_person { all.people.without(&some.people) } else { others.rows.clone() }
    };
    let none = || Members::from(Count::default());

    let [start, ..] = of_step(-1);
    let [candidates, ..] = of_step(0);
    let without_index = start.people.without(&candidates.people);
    let mut steps = vec![Step {
        remaining: start.rows,
        people: start.people,
        removed: none(),
        unknown: none(),
        known_false: none(),
    }];
    steps.extend(cohort.index.map(|_| Step {
        remaining: size(&candidates),
        people: candidates.people,
        removed: without_index.clone(),
        unknown: none(),
        known_false: without_index,
    }));
    for (criterion, step) in cohort.criteria.iter().zip(1..) {
        let [tested, met, not_met, unknown, may_hold, may_fail, without_exit] = &of_step(step);
        if without_exit.rows.count.rows > 0 && graph[criterion.test].grain.exit {
            return Err(fetched::without_exits(cohort));
        }
        steps.push(match criterion.excludes {
            true => Step {
                remaining: size(may_fail),
                people: may_fail.people.clone(),
                removed: rest(tested, may_fail, met),
                unknown: rest(may_fail, not_met, unknown),
                known_false: size(not_met),
            },
            false => Step {
                remaining: size(met),
                people: met.people.clone(),
                removed: rest(tested, met, may_fail),
                unknown: rest(may_hold, met, unknown),
                known_false: rest(tested, may_hold, not_met),
            },
        });
    }
    Ok(steps)
}

//! The seam: an Extraction goes in, and the same Frames come out as from the built-in engine.

use super::attrition::attrition;
use super::runner::{StepRunner, Warehouse, code_of, counts, natural};
use crate::base::day::Day;
use crate::base::decimal;
use crate::base::diagnostic::Diagnostic;
use crate::engine::fetched::{self, Fetched, FetchedColumn, FetchedRow};
use crate::frame::{Classifiers, Frame, Frames, Matches, Sample};
use crate::plan::{CodeList, CohortId, Extraction, FrameRequest, LevelSource, Type};
use crate::sql::lower::{FRAME_DATES, Lowering};
use crate::sql::sessions::Datum;
use crate::sql::tallies::tallies;
use crate::sql::tree::*;

/// Each list takes columns, of which a query may have only so many.
pub const LISTS_AT_ONCE: usize = 200;

/// The queries of one frame, for one of its cohorts.
struct FrameQueries {
    rows: Select,
    items: Vec<Select>,
    repeated_events: Option<Select>,
}

impl Warehouse {
    pub fn extract(
        &self,
        extraction: &Extraction,
        classifiers: &Classifiers,
    ) -> Result<Frames, Diagnostic> {
        let mut runner = self.runner();
        let mut lowering = Lowering::new(&mut runner.steps, &self.loaded, extraction, classifiers);
        let cohorts =
            Vec::from_iter((0..extraction.cohorts.len()).map(|id| lowering.cohort(CohortId(id))));
        let queries = Vec::from_iter(extraction.frames.iter().map(|request| {
            request.sampled_by.is_none().then(|| queries(&mut lowering, request, None))
        }));
        let attrition = extraction.cohorts.iter().zip(cohorts).map(|(cohort, tables)| {
            attrition(&mut runner, &extraction.graph, cohort, tables.attrition_by_bucket())
        });
        let attrition = attrition.collect::<Result<_, _>>()?;
        let parts = extraction.frames.iter().zip(queries).map(|(request, queries)| {
            queries.map(|queries| self.fetch(&mut runner, extraction, request, queries)).transpose()
        });
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let matches = self.matches(&mut runner, extraction)?;
        runner.drop_steps()?;
        drop(runner);
        let frames = extraction.frames.iter().zip(parts).map(|(request, parts)| match parts {
            Some(parts) => fetched::assemble(extraction, request, parts, &self.inventory),
            None => Ok(Frame::default()),
        });
        Ok(Frames { attrition, frames: frames.collect::<Result<_, _>>()?, matches })
    }

    /// One frame, of its cohorts or of a sample that was drawn from them.
    pub fn extract_frame(
        &self,
        extraction: &Extraction,
        request: &FrameRequest,
        sample: Option<&Sample>,
        classifiers: &Classifiers,
    ) -> Result<Frame, Diagnostic> {
        let mut runner = self.runner();
        let mut lowering = Lowering::new(&mut runner.steps, &self.loaded, extraction, classifiers);
        let queries = queries(&mut lowering, request, sample);
        let parts = self.fetch(&mut runner, extraction, request, queries)?;
        runner.drop_steps()?;
        // Assembling is parallel, and a thread that waits in it may take up another analysis.
        drop(runner);
        fetched::assemble(extraction, request, parts, &self.inventory)
    }

    fn fetch(
        &self,
        runner: &mut StepRunner,
        extraction: &Extraction,
        request: &FrameRequest,
        queries: Vec<FrameQueries>,
    ) -> Result<Vec<Fetched>, Diagnostic> {
        let mut parts = Vec::new();
        for FrameQueries { rows, items, repeated_events } in queries {
            let columns =
                request.columns.iter().map(|column| match extraction.graph[column.node].kind {
                    Type::Condition => FetchedColumn::Truths(Vec::new()),
                    Type::Number => FetchedColumn::Numbers(Vec::new()),
                    _ => FetchedColumn::Texts(Vec::new()),
                });
            let mut part = Fetched { columns: columns.collect(), ..Fetched::default() };
            // The keys of the entries, which come in order.
            let mut entries = Vec::new();
            runner.fetch(rows, |row| {
                let key = [row[0], row[1]].map(natural);
                entries.extend((entries.last() != Some(&key)).then_some(key));
                let person = key[0] as u32;
                let entry = entries.len() as u32 - 1;
                let [first_day, index, exit, event, competing, later_event] =
                    [2, 3, 4, 5, 6, 7].map(|at| day(row[at]));
                part.rows.push(FetchedRow {
                    person,
                    entry,
                    first_day,
                    index,
                    exit,
                    event,
                    competing,
                    later_event,
                });
                for ((column, datum), wanted) in
                    part.columns.iter_mut().zip(&row[8..]).zip(&request.columns)
                {
                    push(column, *datum, wanted.levels.others == Some(LevelSource::Numbers));
                }
            })?;
            for query in items {
                let mut found = Vec::new();
                runner.fetch(query, |row| found.push(self.item(row, &entries)))?;
                part.items.push(found);
            }
            if let Some(query) = repeated_events {
                let events = &mut part.repeated_events;
                runner.fetch(query, |row| {
                    events.extend(day(row[2]).map(|day| (entry_of(row, &entries), day)))
                })?;
                events.sort_unstable();
            }
            parts.push(part);
        }
        Ok(parts)
    }

    fn item(&self, row: &[Datum], entries: &[[u64; 2]]) -> fetched::FetchedItem {
        let entry = entry_of(row, entries);
        let code = self.inventory.codes.binary_search(&code_of(&row[4..])).ok().map(|at| at as u32);
        let last_day = row.get(6).map(|end| day(*end).unwrap_or(Day::MAX));
        fetched::FetchedItem {
            entry,
            day: day(row[3]),
            last_day,
            source: natural(row[2]) as u32,
            code,
        }
    }

    /// The events with a column for each list, and those columns.
    pub(super) fn in_lists(&self, lists: &[CodeList]) -> (FromItem, Vec<Ident>) {
        let names = Vec::from_iter((0..lists.len()).map(|at| Ident::from(format!("in_{at}"))));
        let tests = lists
            .iter()
            .zip(&names)
            .map(|(list, name)| self.loaded.hierarchies.test(&list.set).named(name));
        (select(("person", tests)).from(&self.loaded.events).alias("tested"), names)
    }

    fn matches(
        &self,
        runner: &mut StepRunner,
        extraction: &Extraction,
    ) -> Result<Vec<Matches>, Diagnostic> {
        let inventory = &self.inventory;
        let mut matches = Vec::new();
        for lists in extraction.code_lists.chunks(LISTS_AT_ONCE) {
            let (rows, tests) = self.in_lists(lists);
            let totals = runner.one(tallies(rows, "person", &[], tests), counts)?;
            for (list, total) in lists.iter().zip(totals) {
                let codes = inventory.codes.iter().zip(&inventory.code_counts);
                let codes = codes.filter(|(code, _)| inventory.terminology.is_in(&list.set, code));
                let codes =
                    codes.map(|(code, count)| (code.system.clone(), code.code.clone(), *count));
                matches.push(Matches { total, codes: codes.collect() });
            }
        }
        Ok(matches)
    }
}

/// The position among `entries` of the key that a row starts with.
fn entry_of(row: &[Datum], entries: &[[u64; 2]]) -> u32 {
    entries.partition_point(|key| *key < [row[0], row[1]].map(natural)) as u32
}

fn day(datum: Datum) -> Option<Day> {
    datum.whole().map(Day::since_1970)
}

fn day_number(column: &'static str) -> SelectItem {
    days_between(epoch(), column).cast(SqlType::BigInt).named(format!("{column}_number"))
}

fn push(column: &mut FetchedColumn, datum: Datum, is_of_numbers: bool) {
    match (column, datum) {
        (FetchedColumn::Truths(all), Datum::Truth(truth)) => all.push(Some(truth)),
        (FetchedColumn::Truths(all), _) => all.push(None),
        // Adding zero makes 0 of -0.
        (FetchedColumn::Numbers(all), Datum::Number(number)) => {
            all.push(number.is_finite().then_some(number + 0.0))
        }
        (FetchedColumn::Numbers(all), _) => all.push(None),
        // Engines write very small and very large numbers in their own ways.
        (FetchedColumn::Texts(all), datum) => {
            all.push(datum.text().map(|text| match text.parse() {
                Ok(number) if is_of_numbers && text.contains(['e', 'E']) => decimal::show(number),
                _ => text.to_owned(),
            }))
        }
    }
}

fn queries(
    lowering: &mut Lowering,
    request: &FrameRequest,
    sample: Option<&Sample>,
) -> Vec<FrameQueries> {
    Vec::from_iter(request.cohorts.iter().zip(0..).map(|(id, stacked)| {
        let at = match sample {
            Some(sample) => {
                let drawn = sample.entries.iter().filter(|entry| entry.cohort == stacked);
                lowering.sample(&Vec::from_iter(drawn.copied()), *id)
            }
            None => lowering.entries_of(*id),
        };
        let (rows, names) = lowering.frame(request, at);
        let rows = select(("person", "entry", FRAME_DATES.map(day_number), names)).from(rows);
        let columns =
            ("person", "entry", "item_source", day_number("first_day"), "code_system", "code");
        let items = request.items.iter().map(|wanted| {
            let end = wanted.has_ends.then(|| day_number("last_day"));
            select((columns.clone(), end)).from(lowering.items(wanted, at))
        });
        FrameQueries {
            rows: rows.order_by(("person", "entry", "piece_start_number")),
            items: items.collect(),
            repeated_events: request.repeats().map(|repeats| {
                let events = lowering.repeated_events(repeats, at).alias("repeated");
                select(("person", "entry", day_number("outcome_date"))).from(events)
            }),
        }
    }))
}

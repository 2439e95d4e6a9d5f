//! What `index_row` and `merge:` make of a cohort: more criteria, and another exit.
//!
//! An entry stays a person and a day. Where a day has several rows, it is an entry if one of them
//! meets all the criteria, and it lasts as long as the longest of those.

use crate::compile::graph::{CandidateRows, PlanBuilder};
use crate::compile::prelude::*;

/// The events of a cohort's own index, where its criteria or its exit may read their rows.
pub struct IndexRows {
    events: NodeId,
    /// What `index_row` stands for.
    pub row: NodeId,
    /// The column that picks one of a day's eligible rows.
    ties: Option<String>,
}

impl IndexRows {
    /// `None` for an index that is a plain date, or rests on another index.
    pub fn of(builder: &mut PlanBuilder, index: Index, ties: Option<String>) -> Option<IndexRows> {
        let Index { events, .. } = index;
        let node = builder.node(events);
        if node.grain.is_per_entry() || matches!(node.op, Op::Dated(_)) {
            return None;
        } else if node.kind == Type::Event {
            return Some(IndexRows { events, row: events, ties });
        }
        // Picked twice, it is no node that a study writes for another purpose.
        let day = builder.index();
        let mut row = builder.on_day(events, day);
        for _ in 0..2 {
            row = builder.add(Op::Pick { events: row, which: EventPosition::Nth(1) }, Type::Event);
        }
        builder.extraction.phrases.insert(row, EventPhrase::IndexRow);
        Some(IndexRows { events, row, ties })
    }

    /// Has the criteria and the exit try each row of the day, where they read one.
    pub fn apply(&self, builder: &mut PlanBuilder, cohort: &mut Cohort, span: Span) -> Option<()> {
        let day = builder.index();
        let mut rows = builder.on_day(self.events, day);
        let mut narrows = false;
        for criterion in &mut cohort.criteria {
            if builder.reads(criterion.test, self.row) {
                let passes = builder.passes(criterion);
                rows = builder.rows_passing(rows, Some(self.row), vec![passes], span)?;
                *criterion =
                    Criterion { test: builder.exists(rows), excludes: false, ..criterion.clone() };
                narrows = true;
            }
        }
        let ends_by_row = cohort.ends.iter().any(|end| builder.reads(*end, self.row));
        if narrows {
            refuse_exit(builder, cohort, "a cohort whose criteria read `index_row`")?;
        }
        if ends_by_row {
            if let Some(column) = &self.ties {
                rows = builder.least_of_day(rows, column, 1);
            }
            cohort.ends = vec![self.latest_exit(builder, rows, cohort.ends.clone(), span)?];
        }
        Some(())
    }

    /// The day before index if every row's exit comes earlier, and missing if one has none.
    fn latest_exit(
        &self,
        builder: &mut PlanBuilder,
        rows: NodeId,
        ends: Vec<NodeId>,
        span: Span,
    ) -> Option<NodeId> {
        let exit = builder.earliest(ends);
        let candidates = CandidateRows { rows, index_row: Some(self.row), tests: Vec::new(), exit };
        let followed = builder.followed(candidates, span)?;
        let longest = builder.merged(followed, Step::ZERO);
        let end = end_of_first(builder, longest);
        let index = builder.index();
        let day_before = builder.shift(index, Step::Days(-1));
        let has_one = builder.exists(followed);
        Some(builder.chosen(&[has_one], &[end, day_before]))
    }
}

/// Merges the entries of a cohort. `as_written` is that cohort before any rows were tried.
pub fn merge_entries(
    builder: &mut PlanBuilder,
    cohort: &mut Cohort,
    (as_written, index_rows): (&Cohort, Option<&IndexRows>),
    gap: Step,
    span: Span,
) -> Option<()> {
    refuse_exit(builder, as_written, "a cohort whose entries are merged")?;
    let has_all_rows =
        !cohort.picks_eligible_day() && index_rows.is_none_or(|it| it.ties.is_none());
    let candidates = match has_all_rows {
        // Rows of one day overlap, and so need no merging of their own.
        true => CandidateRows {
            rows: builder.candidate_rows(cohort, span)?,
            index_row: index_rows.map(|rows| rows.row).filter(|row| builder.node(*row).grain.index),
            tests: as_written.criteria.iter().map(|criterion| builder.passes(criterion)).collect(),
            exit: builder.exit_of(as_written, span)?,
        },
        false => CandidateRows {
            rows: builder.rows_of_entries(cohort, span)?,
            index_row: None,
            tests: Vec::new(),
            exit: builder.exit_of(cohort, span)?,
        },
    };
    let followed = builder.followed(candidates, span)?;
    let eras = builder.merged(followed, gap);
    builder.refuse_unfit_for_events(eras, span)?;
    let index = builder.index();
    let starting = builder.on_day(eras, index);
    let test = builder.exists(starting);
    cohort.criteria.push(Criterion { label: MERGE_STEP.into(), test, excludes: false, span: None });
    cohort.ends = vec![end_of_first(builder, starting)];
    cohort.horizons.clear();
    cohort.merging = Some(Merging { gap, span, eras });
    Some(())
}

fn end_of_first(builder: &mut PlanBuilder, events: NodeId) -> NodeId {
    let event = builder.add(Op::Pick { events, which: EventPosition::Nth(1) }, Type::Event);
    builder.add(Op::Field { event, field: EventField::End }, Type::Date)
}

/// The exit of such a cohort follows from its criteria.
fn refuse_exit(builder: &mut PlanBuilder, cohort: &Cohort, which: &str) -> Option<()> {
    let mut criteria = cohort.criteria.iter();
    let reader = criteria.find(|criterion| builder.node(criterion.test).grain.exit);
    let Some(span) = reader.and_then(|criterion| criterion.span) else { return Some(()) };
    let error = error!(span, "a criterion cannot read `exit` in {which}");
    builder.fail(
        error.help("move it to a cohort that narrows this one: `cohort NAME from PARENT { … }`"),
    )
}

//! A case-crossover may read nothing after the event, and must treat the day of the event and each
//! control day alike: in what an exposure reads, and in which cases are analysed.

use std::collections::BTreeSet;

use super::compared_days::{ComparedDays, DayComparison, DayLimit, NamedDays};
use super::days_at_risk::indexing_level;
use super::design::{BiasReview, DesignInput, DesignPart};
use super::records::{any_share_records, measured_records};
use crate::compile::prelude::*;
use crate::plan::reach::{CohortReach, LookBack, Reach};

/// The records of the exposures, and the first and last day from index on which any is read.
struct ExposureWindows {
    records: BTreeSet<NodeId>,
    first: i64,
    last: i64,
}

impl BiasReview<'_, '_> {
    /// `events` give the index of the cohort.
    pub fn of_crossover(
        &self,
        inputs: &[DesignInput],
        events: NodeId,
        cohort: CohortId,
        levels: &[CohortReach],
    ) -> Vec<Diagnostic> {
        let reach = &levels[0].reach;
        let records = self.records_of_exposures(inputs);
        let mut found = Vec::from_iter(inputs.iter().filter_map(|input| {
            self.of_later_days(*input, reach)
                .or_else(|| self.of_history(*input, &records, reach))
                .or_else(|| self.of_day_of_event(*input, events, cohort, reach))
        }));
        if found.iter().any(Diagnostic::is_error) {
            return found;
        }
        let extraction = &self.study.builder.extraction;
        let exposures = Vec::from_iter(self.exposures(inputs).map(|input| input.node));
        let look_backs = exposures.iter().map(|id| LookBack::of(extraction, *id).first);
        let look_back = look_backs.map(Step::nominal_days).min().unwrap_or(0);
        let longest_lag = self.design.control_days.last().map_or(0, |(_, lag)| lag.nominal_days());
        let last = exposures.iter().map(|id| reach.of(*id)).max().unwrap_or(0);
        let windows = ExposureWindows { records, first: (look_back - longest_lag).into(), last };
        found.extend(self.of_selection(inputs, &windows, levels));
        found
    }

    fn of_later_days(&self, input: DesignInput, reach: &Reach) -> Option<Diagnostic> {
        (reach.of(input.node) > 0).then(|| {
            let error = Diagnostic::error(
                "looking ahead: this variable sees past the day of the event",
            )
            .label(input.span, "this reads records after index")
            .note(
                "What is recorded after the event may be an effect of it, and cannot be its cause.",
            )
            .help("use a window that ends before index, as in `A 1 to 30 days before index`");
            self.close(error)
        })
    }

    /// Refuses a variable that has more history to read at index than on a control day, or that
    /// leaves cases out by the records of an exposure.
    fn of_history(
        &self,
        input: DesignInput,
        exposures: &BTreeSet<NodeId>,
        reach: &Reach,
    ) -> Option<Diagnostic> {
        let extraction = &self.study.builder.extraction;
        let error = if self.is_subgroup(input) {
            return None;
        } else if self.is_unevenly_missing(input.node, exposures, reach) {
            Diagnostic::error("this variable leaves cases out by their history of exposure")
                .label(input.span, "this is missing on a day that has no earlier record")
                .note("A case with a missing value is left out. Those who are first exposed just before the event would be, and those exposed only on a control day would not.")
                .help("use a window, which is never missing, as in `A 1 to 30 days before index`")
                .help("or say what no record means, as in `coalesce(days_between(last(A before index), index), 9999) <= 30`")
        } else if input.part == DesignPart::Exposure && LookBack::of(extraction, input.node).is_open
        {
            Diagnostic::error("this exposure has no first day")
                .label(input.span, "a record counts here however old it is")
                .note("More history has been observed by the event than by any control day, so the event would seem exposed more often.")
                .help("give its window a start, as in `A 1 to 365 days before index`")
        } else {
            return None;
        };
        Some(self.close(error))
    }

    /// Where each day has a window of its own, a record that is lacking is as likely on any of them.
    fn is_unevenly_missing(
        &self,
        node: NodeId,
        exposures: &BTreeSet<NodeId>,
        reach: &Reach,
    ) -> bool {
        let extraction = &self.study.builder.extraction;
        let graph = &extraction.graph;
        let tests = graph.reachable([node]).into_iter();
        let guarded = BTreeSet::from_iter(tests.flat_map(|id| graph.tested_for_any(id)));
        let lags = self.design.control_days.iter().map(|(_, lag)| i64::from(lag.nominal_days()));
        let days = Vec::from_iter([0].into_iter().chain(lags));
        graph.picked_from([node]).difference(&guarded).any(|events| {
            let LookBack { first, is_open } = LookBack::of(extraction, *events);
            let length = reach.latest(*events) - i64::from(first.nominal_days()) + 1;
            graph[*events].grain.index
                && any_share_records(graph, &measured_records(extraction, *events), exposures)
                && (is_open || days.windows(2).any(|pair| pair[1] - pair[0] < length))
        })
    }

    fn of_day_of_event(
        &self,
        input: DesignInput,
        events: NodeId,
        cohort: CohortId,
        reach: &Reach,
    ) -> Option<Diagnostic> {
        let last_day = reach.of(input.node);
        let window = Extents::new(&self.study.builder.extraction, cohort).read_by(input.node)?;
        let is_of_cases = cohort == self.design.frame.cohorts[0];
        let is_earlier = last_day < 0 || window.1.is_some_and(|last| last.amount() < 0);
        if is_earlier || !is_of_cases || self.is_subgroup(input) {
            return None;
        }
        if self.reads_records_of(input.node, events) {
            let error = Diagnostic::error("this variable holds the event itself")
                .label(input.span, "this reads the event's records on its day")
                .note("Every case has that record at index, and on no control day.")
                .help("use a window that ends before index, or take the event's codes out with `except`");
            return Some(self.close(error));
        }
        (input.part == DesignPart::Exposure).then(|| {
            Diagnostic::warning("this exposure reads the day of the event")
                .at(input.span)
                .note("A record of that day may follow from the event, as a drug that is given for it does.")
                .help("end the window on the day before index")
        })
    }

    /// The index, the criteria and the subgroups may not favour exposure on some of the days compared.
    fn of_selection(
        &self,
        inputs: &[DesignInput],
        windows: &ExposureWindows,
        levels: &[CohortReach],
    ) -> Vec<Diagnostic> {
        let graph = self.study.graph();
        let mut rules = Vec::new();
        let mut named = NamedDays::default();
        let mut events = BTreeSet::new();
        let mut ends = ComparedDays::default();
        for (level, CohortReach { cohort, .. }) in levels.iter().enumerate().rev() {
            if let Some((index, span)) = cohort.index.zip(cohort.index_span) {
                rules.push((Located { node: index.events, span }, "index", named.clone()));
                let days = named.days(graph, index.events);
                events = days.origins.clone();
                named = named.with(Op::Entry(EntryField::Index), days);
            }
            for date in &cohort.until {
                ends.base = Some(date.node);
                ends.records.extend(named.days(graph, date.node).records);
                named = named.with(Op::Entry(EntryField::Exit), ends.clone());
            }
            let is_at_event = indexing_level(levels, level) == indexing_level(levels, 0);
            let named = if is_at_event { NamedDays::default() } else { named.clone() };
            rules.extend(cohort.criteria.iter().filter_map(|it| {
                Some((Located { node: it.test, span: it.span? }, "criterion", named.clone()))
            }));
        }
        let subgroups = inputs.iter().filter(|input| self.is_subgroup(**input));
        rules.extend(subgroups.map(|&DesignInput { node, span, .. }| {
            (Located { node, span }, "subgroup", NamedDays::default())
        }));
        events.retain(|id| matches!(graph[*id].op, Op::Scan(_) | Op::Person(_)));
        rules.retain(|(rule, _, named)| {
            let made = named.comparisons(graph, rule.node, |_| false);
            made.iter().any(|comparison| windows.are_divided_by(graph, comparison, &events))
        });
        Vec::from_iter(rules.into_iter().map(|(rule, noun, _)| {
            let error = Diagnostic::error(format!("this {noun} chooses cases by when they were exposed"))
                .label(rule.span, "this reads an exposure's records on some days, and not on others")
                .note("On which of their days a case was exposed is what a case-crossover measures. Use, or lack of it, near one of those days would decide the odds ratio.")
                .help("remove it, or take the exposure's codes out of it with `except`")
                .help("to keep to users, ask for a record at any time, as in `A on or before index`");
            self.close(error)
        }))
    }
}

impl ExposureWindows {
    /// Whether a comparison places an exposure's records, other than by one window that holds all of
    /// these. `events` are the records of the event.
    fn are_divided_by(
        &self,
        graph: &Graph,
        DayComparison { subject, other, limits }: &DayComparison,
        events: &BTreeSet<NodeId>,
    ) -> bool {
        if !any_share_records(graph, &subject.records, &self.records) {
            return false;
        }
        let is_event = other.is_from(graph, EntryField::Index)
            || other.is_from(graph, EntryField::Exit)
            || any_share_records(graph, &other.origins, events);
        if !is_event {
            return other.are_scheduled(graph);
        }
        // Everyone who bears on the estimate has had a first record by the last day.
        let is_first = subject.base.is_some_and(|id| {
            matches!(graph[id].op, Op::Pick { events, which: EventPosition::Nth(1) } if !graph[events].grain.index)
        });
        let is_outside = |limit: &DayLimit| match limit.closes || is_first {
            true => limit.day >= self.last,
            false => limit.day < self.first,
        };
        !limits.as_ref().is_some_and(|limits| limits.iter().all(is_outside))
    }
}

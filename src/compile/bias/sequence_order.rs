//! A sequence symmetry analysis reads both sides of a drug's start by design. So it may look ahead,
//! but nothing may favour one order of the two starts.

use super::records::{can_overlap, records, share_records};
use super::study::CompiledStudy;
use crate::compile::prelude::*;

const WAY_ROUND: &str =
    "to rerun a published design as it was, add `allow_look_ahead: \"the reason\"` to the analysis";

struct OrderReview<'c> {
    graph: &'c Graph,
    drugs: &'c ItemsRequest,
    markers: &'c ItemsRequest,
}

/// Nothing for the frame of another method.
pub fn review_order(study: CompiledStudy, frame: &FrameRequest) -> Vec<Diagnostic> {
    let sides = [DRUG_SETTING, MARKERS_SETTING]
        .map(|setting| frame.items.iter().find(|items| items.group == setting));
    let [Some(drugs), Some(markers)] = sides else { return Vec::new() };
    let review = OrderReview { graph: study.graph(), drugs, markers };
    let mut found = Vec::new();
    for side in [drugs, markers] {
        let each = side.sources.iter().zip(&side.spans);
        found.extend(each.filter_map(|(source, span)| review.of_item(source.events(), *span)));
    }
    let subgroups = frame.columns.iter().filter(|column| column.group == "subgroups");
    found.extend(subgroups.filter_map(|column| review.of_subgroup(column.node, column.span)));
    for id in &frame.cohorts {
        for cohort in study.builder.extraction.lineage(*id) {
            found.extend(review.of_bounds(cohort));
            found.extend(cohort.criteria.iter().filter_map(|criterion| {
                review.of_dependence(criterion.test, criterion.span?, "this criterion")
            }));
        }
    }
    let mut found = Vec::from_iter(found.into_iter().map(|error| error.help(WAY_ROUND)));
    found.extend(review.shared_records());
    found
}

fn named(side: &ItemsRequest) -> impl Iterator<Item = (NodeId, Span)> + '_ {
    let each = side.sources.iter().zip(&side.spans);
    let named = each.filter(|(source, _)| matches!(source, ItemSource::Named { .. }));
    named.map(|(source, span)| (source.events(), *span))
}

impl OrderReview<'_> {
    fn of_item(&self, events: NodeId, span: Span) -> Option<Diagnostic> {
        if records(self.graph, events).contains(&&Op::Person(PersonField::Death)) {
            let error = error!(span, "nothing starts after death, so only one order can occur");
            return Some(error.help("for death, compare cohorts with `cox` or `survival`"));
        }
        self.of_dependence(events, span, "this")
    }

    /// Starts count only in follow-up, so neither of its ends may depend on one.
    fn of_bounds(&self, cohort: &Cohort) -> Vec<Diagnostic> {
        let index = cohort.index.zip(cohort.index_span).map(|(index, span)| (index.events, span));
        let ends = cohort.until.iter().map(|date| (date.node, date.span));
        Vec::from_iter(index.into_iter().chain(ends).filter_map(|(date, span)| {
            let mut items = named(self.drugs).chain(named(self.markers));
            let (_, item_span) = items.find(|(events, _)| self.singles_out(date, *events))?;
            let error = error!(span, "follow-up starts or ends by the records whose order is compared")
                .label(item_span, "they are these")
                .note("only starts within follow-up count, so one order would have less time than the other");
            Some(error.help("use the calendar or the time under observation, as in `index: first(observation) + 1 year`"))
        }))
    }

    fn of_subgroup(&self, node: NodeId, span: Span) -> Option<Diagnostic> {
        let mut items = named(self.drugs).chain(named(self.markers));
        let Some((_, item_span)) = items.find(|(events, _)| self.singles_out(node, *events)) else {
            return self.of_dependence(node, span, "this subgroup");
        };
        let error =
            error!(span, "this subgroup is formed from the records whose order is compared")
                .label(item_span, "they are these")
                .note(
                    "the dates or the number of those records would favour one order in each level",
                );
        Some(error.help("form subgroups from something else, such as age at index"))
    }

    /// Refuses a window, or a comparison of dates, that sets one side against the other.
    fn of_dependence(&self, root: NodeId, span: Span, subject: &str) -> Option<Diagnostic> {
        let is_ordered = self.graph.reachable([root]).into_iter().any(|id| {
            let op = &self.graph[id].op;
            let inputs = op.inputs();
            let are_dates = inputs.iter().all(|input| self.graph[*input].kind == Type::Date);
            let relates =
                matches!(op, Op::Window { .. }) || matches!(op, Op::Call { .. }) && are_dates;
            relates && inputs.iter().skip(1).any(|other| self.are_opposite(inputs[0], *other))
        });
        is_ordered.then(|| {
            error!(span, "{subject} depends on the order of the drug and a marker")
                .note("that order is what the analysis counts, so it would decide the ratio")
                .help("name each alone, and limit the time between them with `max_gap:`")
        })
    }

    /// Whether one reads a drug and the other a marker. A window within one side, as for a second
    /// dispensing, reads the same records twice.
    fn are_opposite(&self, one: NodeId, other: NodeId) -> bool {
        let reads = |node: NodeId, side: &ItemsRequest| {
            side.sources.iter().any(|source| self.reads(node, source.events(), false))
        };
        let is_same = self.reads(one, other, true) && self.reads(other, one, true);
        let [drugs, markers] = [self.drugs, self.markers];
        !is_same
            && (reads(one, drugs) && reads(other, markers)
                || reads(one, markers) && reads(other, drugs))
    }

    fn singles_out(&self, node: NodeId, events: NodeId) -> bool {
        self.reads(node, events, true)
    }

    /// With `only_lists`, a whole system does not count, since it singles out no code.
    fn reads(&self, node: NodeId, events: NodeId, only_lists: bool) -> bool {
        let of_events = self.graph.scans([events]);
        let scans = self.graph.scans([node]).into_iter();
        scans.filter(|(_, set)| !only_lists || !set.lists().is_empty()).any(|(scan, _)| {
            of_events
                .iter()
                .any(|(other, _)| share_records(&self.graph[scan].op, &self.graph[*other].op))
        })
    }

    fn shared_records(&self) -> Vec<Diagnostic> {
        Vec::from_iter(named(self.markers).filter_map(|(marker, span)| {
            let (_, drug_span) = named(self.drugs)
                .find(|(drug, _)| *drug != marker && can_overlap(self.graph, *drug, marker))?;
            let warning = Diagnostic::warning("this marker shares codes with the drug")
                .at(span)
                .label(drug_span, "the drug is here")
                .note("a record of a shared code is of both, so the wider list cannot start later");
            Some(warning.help("take those codes out of one list, with `except`"))
        }))
    }
}

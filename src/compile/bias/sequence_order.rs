//! A sequence symmetry analysis reads both sides of a drug's start by design. So it may look ahead,
//! but nothing may favour one order of the two starts.

use std::collections::BTreeSet;

use super::compared_days::NamedDays;
use super::records::{any_share_records, can_overlap, records};
use super::study::CompiledStudy;
use crate::compile::prelude::*;
use crate::plan::reach::{CohortReach, Reach};

const WAY_ROUND: &str =
    "to rerun a published design as it was, add `allow_look_ahead: \"the reason\"` to the analysis";

struct OrderReview<'c> {
    extraction: &'c Extraction,
    graph: &'c Graph,
    drugs: &'c ItemsRequest,
    markers: &'c ItemsRequest,
}

/// Nothing for the frame of another method.
pub fn review_order(study: CompiledStudy, frame: &FrameRequest) -> Vec<Diagnostic> {
    let sides = [DRUG_SETTING, MARKERS_SETTING]
        .map(|setting| frame.items.iter().find(|items| items.group == setting));
    let [Some(drugs), Some(markers)] = sides else { return Vec::new() };
    let extraction = &study.builder.extraction;
    let review = OrderReview { extraction, graph: study.graph(), drugs, markers };
    let mut found = Vec::new();
    for side in [drugs, markers] {
        let each = side.sources.iter().zip(&side.spans);
        found.extend(each.filter_map(|(source, span)| review.of_item(source.events(), *span)));
    }
    for id in &frame.cohorts {
        let levels = Reach::lineage(extraction, *id, Step::Days(1));
        let subgroups = frame.columns.iter().filter(|column| column.group == SUBGROUPS_SETTING);
        found.extend(
            subgroups.filter_map(|it| review.of_subgroup(it.node, it.span, &levels[0].reach)),
        );
        for level in &levels {
            found.extend(review.of_bounds(level));
            found.extend(level.cohort.criteria.iter().filter_map(|criterion| {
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

fn offer_smaller_screen(error: Diagnostic, item: &ItemSource) -> Diagnostic {
    match item {
        ItemSource::Named { .. } => error,
        _ => error.help("or take those codes out of the screen, as in `codes_of(atc except A)`"),
    }
}

impl OrderReview<'_> {
    fn of_item(&self, events: NodeId, span: Span) -> Option<Diagnostic> {
        if records(self.graph, events).contains(&&Op::Person(PersonField::Death)) {
            let error = error!(span, "nothing starts after death, so only one order can occur");
            return Some(error.help("for death, compare cohorts with `cox` or `survival`"));
        }
        self.of_dependence(events, span, "this")
    }

    /// Starts count only in follow-up, so neither of its ends may depend on one. An index that is
    /// known on its day only takes its own codes out of a screen.
    fn of_bounds(&self, level: &CohortReach) -> Vec<Diagnostic> {
        let CohortReach { cohort, of_index, .. } = level;
        let index = cohort.index.zip(cohort.index_span);
        let index = index.map(|(index, span)| (index.events, span, *of_index > Some(0)));
        let ends = cohort.until.iter().map(|date| (date.node, date.span, true));
        Vec::from_iter(index.into_iter().chain(ends).filter_map(|(date, span, is_later)| {
            let (item, item_span) = self.singled_out(date, is_later)?;
            let error = error!(span, "follow-up starts or ends by the records whose order is compared")
                .label(item_span, "they are these")
                .note("only starts within follow-up count, so one order would have less time than the other")
                .help("use the calendar or the time under observation, as in `index: first(observation) + 1 year`");
            Some(offer_smaller_screen(error, item))
        }))
    }

    fn of_subgroup(&self, node: NodeId, span: Span, reach: &Reach) -> Option<Diagnostic> {
        let Some((item, item_span)) = self.singled_out(node, reach.of(node) > 0) else {
            return self.of_dependence(node, span, "this subgroup");
        };
        let error =
            error!(span, "this subgroup is formed from the records whose order is compared")
                .label(item_span, "they are these")
                .note(
                    "the dates or the number of those records would favour one order in each level",
                );
        Some(offer_smaller_screen(
            error.help("form subgroups from something else, such as age at index"),
            item,
        ))
    }

    /// Refuses a window, or a comparison of dates, that sets one side against the other.
    fn of_dependence(&self, root: NodeId, span: Span, subject: &str) -> Option<Diagnostic> {
        let made = NamedDays::default().comparisons(self.graph, root, |_| false);
        made.iter().any(|it| self.are_opposite(&it.subject.records, &it.other.records)).then(|| {
            error!(span, "{subject} depends on the order of the drug and a marker")
                .note("that order is what the analysis counts, so it would decide the ratio")
                .help("name each alone, and limit the time between them with `max_gap:`")
        })
    }

    /// Whether one reads a drug and the other a marker. A window within one side, as for a second
    /// dispensing, reads the same records twice, and those may be of both sides.
    fn are_opposite(&self, one: &BTreeSet<NodeId>, other: &BTreeSet<NodeId>) -> bool {
        let [one, other] = [one, other].map(|leaves| self.dated_scans(leaves));
        let is_same = any_share_records(self.graph, &self.lists(&one), &other)
            && any_share_records(self.graph, &self.lists(&other), &one);
        let mut markers = self.items_read(self.markers, &other);
        markers.any(|marker| {
            self.items_read(self.drugs, &one).any(|drug| !is_same || self.are_apart(drug, marker))
        })
    }

    fn items_read<'i>(
        &self,
        side: &'i ItemsRequest,
        scans: &BTreeSet<NodeId>,
    ) -> impl Iterator<Item = &'i ItemSource> {
        side.sources.iter().filter(|it| any_share_records(self.graph, scans, &self.records_of(it)))
    }

    fn are_apart(&self, drug: &ItemSource, marker: &ItemSource) -> bool {
        !any_share_records(self.graph, &self.records_of(drug), &self.records_of(marker))
    }

    /// A drug or marker of which a node reads some codes. A screen counts if the node `is_later` than index.
    fn singled_out(&self, node: NodeId, is_later: bool) -> Option<(&ItemSource, Span)> {
        let lists = self.lists(&self.graph.reachable([node]));
        let sides = [self.drugs, self.markers].into_iter();
        let mut items = sides.flat_map(|side| side.sources.iter().zip(side.spans.iter().copied()));
        items.find(|(item, _)| {
            (is_later || matches!(item, ItemSource::Named { .. }))
                && any_share_records(self.graph, &lists, &self.records_of(item))
        })
    }

    fn records_of(&self, item: &ItemSource) -> BTreeSet<NodeId> {
        self.dated_scans(&NamedDays::default().days(self.graph, item.events()).origins)
    }

    fn dated_scans(&self, nodes: &BTreeSet<NodeId>) -> BTreeSet<NodeId> {
        nodes.iter().copied().filter(|id| self.extraction.is_dated_scan(*id)).collect()
    }

    /// Leaves out a whole system, since it singles out no code.
    fn lists(&self, nodes: &BTreeSet<NodeId>) -> BTreeSet<NodeId> {
        let is_list =
            |id: &NodeId| matches!(&self.graph[*id].op, Op::Scan(set) if !set.lists().is_empty());
        nodes.iter().copied().filter(is_list).collect()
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

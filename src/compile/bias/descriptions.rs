//! A table may describe any time. But one that sets an outcome or the cases of risk sets against
//! groups compares risks, and the rules for an exposure hold.

use super::{Part, Review, Suspect};
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::compile::Compiler;
use crate::compile::analyses::Draft;
use crate::compile::value::Value;
use crate::plan::reach::Reach;
use crate::plan::*;

/// The outcome that a table compares, and the variables that it is set against.
struct Comparison<'c> {
    outcome_span: Span,
    opens: Step,
    is_of_cases: bool,
    against: Vec<&'c ColumnRequest>,
}

impl Compiler<'_> {
    pub(super) fn review_description(
        &self,
        method: &'static Signature,
        draft: &Draft,
    ) -> Vec<Diagnostic> {
        let mut refusals = Vec::new();
        for Comparison { outcome_span, opens, is_of_cases, against } in
            self.comparisons(method, &draft.frame)
        {
            let review = Review {
                compiler: self,
                method,
                draft,
                outcome_span,
                is_of_risk_sets: is_of_cases,
                first_day: opens.day_range().0,
            };
            let deadline = review.deadline();
            for id in &draft.frame.cohorts {
                let levels = Reach::lineage(&self.extraction, *id, opens);
                let in_risk_sets =
                    self.is_of_risk_sets(&draft.frame).then(|| levels[0].reach.at_later_index());
                let reach = in_risk_sets.as_ref().unwrap_or(&levels[0].reach);
                for ColumnRequest { node, span, .. } in &against {
                    let suspect =
                        Suspect { part: Part::Exposure, node: *node, span: *span, has_index: true };
                    let day = reach.of(*node);
                    refusals.extend(
                        (day > deadline).then(|| review.looks_ahead(suspect, day, deadline, reach)),
                    );
                }
            }
        }
        refusals
    }

    fn comparisons<'c>(&self, method: &Signature, frame: &'c FrameRequest) -> Vec<Comparison<'c>> {
        let outcome_of = |column: &ColumnRequest| match &self.traces.get(&column.span)?.value {
            Value::Outcome(outcome) => Some(&outcome.request),
            _ => None,
        };
        let having = |role: Role| {
            let has_role = move |column: &&ColumnRequest| {
                method.setting(column.group).is_some_and(|setting| setting.role == role)
            };
            Vec::from_iter(frame.columns.iter().filter(has_role))
        };
        let without_outcomes = |columns: &[&'c ColumnRequest]| {
            Vec::from_iter(columns.iter().copied().filter(|column| outcome_of(column).is_none()))
        };
        let described = having(Role::Variable(VariableRole::Described));
        let groups = having(Role::Variable(VariableRole::Grouping));
        let of_outcomes = described.iter().filter_map(|column| {
            let opens = outcome_of(column)?.risk_from;
            Some(Comparison {
                outcome_span: column.span,
                opens,
                is_of_cases: false,
                against: without_outcomes(&groups),
            })
        });
        let by_case =
            groups.iter().filter(|column| self.node(column.node).op == Op::Entry(EntryField::Case));
        let of_cases = by_case.map(|column| Comparison {
            outcome_span: column.span,
            opens: Step::Days(1),
            is_of_cases: true,
            against: without_outcomes(&described),
        });
        of_outcomes.chain(of_cases).collect()
    }
}

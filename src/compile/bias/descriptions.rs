//! A table may describe any time. But one that sets an outcome or the cases of risk sets against
//! groups compares risks, and the rules for an exposure hold.

use super::design::{BiasReview, DesignInput, DesignPart, ReviewedDesign};
use super::study::CompiledStudy;
use crate::compile::prelude::*;
use crate::compile::values::Value;
use crate::plan::reach::Reach;

/// The outcome that a table compares, and the variables that it is set against.
struct RiskComparison<'c> {
    outcome_span: Span,
    opens: Step,
    is_of_cases: bool,
    against: Vec<&'c ColumnRequest>,
}

pub fn review_description(study: CompiledStudy, design: ReviewedDesign) -> Vec<Diagnostic> {
    let is_of_risk_sets = study.builder.is_of_risk_sets(design.frame);
    let mut refusals = Vec::new();
    for RiskComparison { outcome_span, opens, is_of_cases, against } in comparisons(study, design) {
        let first_day = opens.day_range().0;
        let review =
            BiasReview { study, design, outcome_span, is_of_risk_sets: is_of_cases, first_day };
        let deadline = review.deadline();
        for id in &design.frame.cohorts {
            let levels = Reach::lineage(&study.builder.extraction, *id, opens);
            let in_risk_sets = is_of_risk_sets.then(|| levels[0].reach.at_later_index());
            let reach = in_risk_sets.as_ref().unwrap_or(&levels[0].reach);
            for ColumnRequest { node, span, .. } in &against {
                let input = DesignInput::variable(DesignPart::Exposure, *node, *span);
                let day = reach.of(*node);
                if day > deadline {
                    refusals.push(review.looks_ahead(input, day, deadline, reach));
                }
            }
        }
    }
    refusals
}

fn comparisons<'c>(study: CompiledStudy, design: ReviewedDesign<'c>) -> Vec<RiskComparison<'c>> {
    let [described, groups] = [VariableRole::Described, VariableRole::Grouping].map(|role| {
        Vec::from_iter(design.frame.columns.iter().filter(|column| {
            design.method.setting(column.group).map(|setting| setting.role)
                == Some(Role::Variable(role))
        }))
    });
    let of_outcomes = described
        .iter()
        .filter_map(|column| Some((column, risk_opens(study, column)?, false, &groups)));
    // As `exposed` it tells the groups of a matched cohort, whose follow-up may be described.
    let by_case = groups.iter().filter(|column| {
        study.graph()[column.node].op == Op::Entry(EntryField::Case)
            && column.naming.name != "exposed"
    });
    let of_cases = by_case.map(|column| (column, Step::Days(1), true, &described));
    let comparisons = of_outcomes.chain(of_cases).map(|(column, opens, is_of_cases, others)| {
        let against = others.iter().copied().filter(|other| risk_opens(study, other).is_none());
        RiskComparison { outcome_span: column.span, opens, is_of_cases, against: against.collect() }
    });
    comparisons.collect()
}

/// The first day at risk, if the column is a declared outcome.
fn risk_opens(study: CompiledStudy, column: &ColumnRequest) -> Option<Step> {
    let Value::Outcome(outcome) = &study.traces.get(&column.span)?.value else { return None };
    Some(outcome.request.risk_from)
}

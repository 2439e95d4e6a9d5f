//! The refusal of episodes that bridge a gap, where a grace period would be known in time.

use super::design::BiasReview;
use crate::compile::names::ExprForm;
use crate::compile::prelude::*;

fn bridges_gaps(op: &Op) -> bool {
    matches!(op, Op::Episodes { rule, .. } if rule.gap.day_range().1 > 1)
}

impl BiasReview<'_, '_> {
    /// `used` is the expression that looks ahead, and `how_far` says by how much.
    pub fn bridged_gap(&self, used: Span, how_far: String) -> Option<Diagnostic> {
        let call = self.study.written_as(used, |trace, node| {
            trace.form == ExprForm::Enclosing
                && trace.parts.len() > 1
                && bridges_gaps(self.study.op(node))
        });
        let nodes = self.study.builder.extraction.graph.reachable(self.study.node_at(used));
        if !nodes.into_iter().any(|node| bridges_gaps(self.study.op(node))) {
            return None;
        }
        let error = Diagnostic::error("immortal time: these episodes bridge a gap only for those who live to refill")
            .label(used, how_far)
            .note("A day in a gap belongs to the episode only if another record follows. Someone who has the outcome on that day then counts as off treatment, so any treatment looks protective.");
        let advice = "let each record last longer instead, which is known on the day";
        let Some((span, trace)) = call else {
            return Some(error.help(format!("{advice}: write `grace:` in place of `gap:`")));
        };
        let gap = self.option_name(&trace.parts, "gap");
        Some(match (gap, self.option_name(&trace.parts, "grace")) {
            (Some(gap), None) => error.edit(advice, gap, "grace"),
            _ => error.label(span, "the episodes").help(format!("{advice}: keep only `grace:`")),
        })
    }

    pub fn of_merging(&self, cohort: &Cohort) -> Option<Diagnostic> {
        let Merging { gap, span, .. } = cohort.merging.filter(|it| it.gap.day_range().1 > 1)?;
        let name = &cohort.naming.name;
        let error = Diagnostic::error("immortal time: entries are merged across a gap only for those who live to enter again")
            .label(span, format!("an entry's end is known only {gap} later"))
            .note("A day in a gap is followed only if another entry comes. Someone who has the outcome on that day may leave no further record, so every rate comes out too low.")
            .help(format!("analyse a cohort that enters on the same days and has its own end, as in `cohort followed {{ index: each({name})  until: index + 1 year }}`"));
        Some(self.close(error))
    }

    /// Where a call with these arguments names an option.
    fn option_name(&self, arguments: &[Span], name: &str) -> Option<Span> {
        arguments.windows(2).find_map(|pair| {
            let between = Span { start: pair[0].end, end: pair[1].start, ..pair[0] };
            let text =
                &self.study.builder.context.sources.get(between.source).text[between.range()];
            let start = between.start + text.rfind(name)?;
            self.study.written(between).contains(name).then_some(Span {
                start,
                end: start + name.len(),
                ..between
            })
        })
    }
}

//! Only what changes within a person can have an estimate.

use crate::compile::analyses::partial::PartialAnalysis;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

/// Refuses an exposure that is the same on all of a person's days, and warns of such a covariate.
/// `anchor` is the day that it must depend on.
pub fn check_variation(
    builder: &mut PlanBuilder,
    partial: &PartialAnalysis,
    anchor: &str,
    varies: fn(Grain) -> bool,
) -> Option<()> {
    let why = "each person is compared with themselves, which already adjusts for all that does not change";
    all(partial.terms.iter().map(|term| {
        let column = &partial.frame.columns[term.factors[0].column];
        if varies(builder.node(column.node).grain) {
            return Some(());
        }
        let subject = builder.quoted(column.span);
        let message = format!("{subject} does not depend on `{anchor}`, so it has no estimate");
        if term.group == "exposure" {
            let help = format!("write it as a window, such as `A 1 to 28 days before {anchor}`");
            return builder.fail(Diagnostic::error(message).at(column.span).note(why).help(help));
        }
        let warning = Diagnostic::warning(message).at(column.span).note(why);
        builder.report(warning.help("remove it, or move it to `subgroups:`"));
        Some(())
    }))
    .map(drop)
}

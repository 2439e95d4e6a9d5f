//! Warns of cohorts that nobody enters.

use crate::base::diagnostic::Diagnostic;
use crate::frame::Attrition;
use crate::plan::Extraction;
use crate::results::Policy;

pub fn findings(
    extraction: &Extraction,
    attritions: &[Attrition],
    policy: Policy,
    is_shown: impl Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for (cohort, attrition) in extraction.cohorts.iter().zip(attritions) {
        // `everyone` is empty only if the data is, of which the ledger warns.
        let Some(span) = cohort.span.filter(|_| is_shown(&cohort.naming.name)) else { continue };
        let Some(step) = attrition.iter().position(|step| step.remaining.rows == 0) else {
            continue;
        };
        let warning =
            Diagnostic::warning(format!("the cohort `{}` is empty", cohort.naming.name)).at(span);
        findings.push(match (step.checked_sub(1), cohort.parent) {
            (None, Some(parent)) => {
                let parent = &extraction.cohorts[parent.0].naming.name;
                warning.note(format!("so is `{parent}`, which it narrows"))
            }
            (None, None) => warning.note("the data has no people"),
            // The step would tell something of each of the few who reached it.
            (Some(before), _) if policy.is_small(attrition[before].remaining.people) => warning,
            (Some(_), _) => {
                let label = &extraction.attrition_steps(cohort)[step];
                warning.note(format!("nobody is left after the step `{label}`"))
            }
        });
    }
    findings
}

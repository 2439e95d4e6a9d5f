//! Fits the phenotypes whose output other parts of a study use, before those are extracted.

use super::records::Extractor;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Unwatched;
use crate::frame::Classifiers;
use crate::methods;
use crate::plan::{Analysis, Extraction, Function, NodeId, Op};
use crate::results::Policy;

pub(super) fn is_needed(extraction: &Extraction, roots: impl IntoIterator<Item = NodeId>) -> bool {
    let is_fitted = |id: &NodeId| {
        matches!(extraction.graph[*id].op, Op::Call { function: Function::Fitted(..), .. })
    };
    extraction.graph.reachable(roots).iter().any(is_fitted)
}

/// For the extraction and `others`. The compiler lists an analysis after all that it uses.
pub(super) fn fit(
    extraction: &Extraction,
    analyses: &[Analysis],
    others: &[NodeId],
    inputs: Extractor,
    policy: Policy,
) -> Result<Classifiers, Diagnostic> {
    let (graph, mut classifiers) = (&extraction.graph, Classifiers::new());
    let in_use = graph.reachable(extraction.roots().chain(others.iter().copied()));
    for analysis in analyses {
        let name = &analysis.naming.name;
        if !in_use.iter().any(|id| matches!(&graph[*id].op, Op::Call { function: Function::Fitted(own, _), .. } if own == name)) {
            continue;
        }
        let request = &extraction.frames[analysis.frame];
        let frame =
            &Extractor { classifiers: &classifiers, ..inputs }.frame(extraction, request, None)?;
        let input = methods::Input {
            analysis,
            frame,
            sample: None,
            cohorts: request.cohorts.iter().map(|id| &extraction.cohorts[id.0].naming).collect(),
            variants: Vec::new(),
            sources: Vec::new(),
            progress: &Unwatched,
            policy,
            seed: super::analyses::seed_of(extraction, analysis),
        };
        classifiers.insert(name.clone(), methods::classifier(&input)?);
    }
    Ok(classifiers)
}

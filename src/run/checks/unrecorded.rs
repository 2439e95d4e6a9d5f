//! Refuses to take people for unexposed whose files lack the column that would tell.

use std::collections::BTreeMap;

use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::join;
use crate::data::{Inventory, UnrecordedCodes};
use crate::frame::Frame;
use crate::plan::{Analysis, Cohort, Extraction, Function, Graph, NodeId, Op};

/// Whether a node needs codes that some files lack. It does not where it looks in another column of
/// the same files too, as `drug[…] or ingredient[…]` does.
fn needs(graph: &Graph, root: NodeId, unrecorded: &UnrecordedCodes) -> bool {
    // For each node, whether it needs them, and whether it reads such another column.
    let mut known = BTreeMap::<NodeId, (bool, bool)>::new();
    for id in graph.reachable_while(root, |_| true) {
        let op = &graph[id].op;
        let inputs =
            Vec::from_iter(op.inputs().iter().filter_map(|input| known.get(input).copied()));
        let (is_needed, has_other) = match op {
            Op::Scan(set) => [&unrecorded.systems, &unrecorded.other_systems]
                .map(|systems| set.systems().iter().any(|system| systems.contains(*system)))
                .into(),
            _ => (inputs.iter().any(|input| input.0), inputs.iter().any(|input| input.1)),
        };
        let are_alternatives =
            matches!(op, Op::Scan(_) | Op::Union(_) | Op::Call { function: Function::Or, .. });
        known.insert(id, (is_needed && !(are_alternatives && has_other), has_other));
    }
    known[&root].0
}

/// Whether it asks for any record of one system, or for their number.
fn counts_whole_system(graph: &Graph, node: NodeId) -> bool {
    let events = graph[node].op.counted_events();
    events.is_some_and(
        |events| matches!(&graph[events].op, Op::Scan(set) if matches!(**set, CodeSet::System(_))),
    )
}

fn lack_in_words(UnrecordedCodes { column, files, .. }: &UnrecordedCodes) -> String {
    match &files[..] {
        [only] => format!("`{only}` has no column `{column}`"),
        [first, _, .., last] => {
            format!("{} files, from `{first}` to `{last}`, have no column `{column}`", files.len())
        }
        _ => format!(
            "{} have no column `{column}`",
            join(files.iter().map(|name| format!("`{name}`")), "and")
        ),
    }
}

fn with_mends(diagnostic: Diagnostic, system: &str, unrecorded: &UnrecordedCodes) -> Diagnostic {
    let by_other = unrecorded.other_systems.iter().take(1).fold(
        diagnostic.note(lack_in_words(unrecorded)),
        |it, other| {
            it.help(format!(
                "find them by name as well, as in `{other}[containing \"…\"] or {system}[…]`"
            ))
        },
    );
    by_other.help(format!("keep only those who have the column: start the cohort with `require \"Recorded\": {system}`"))
}

fn criteria(cohort: &Cohort) -> impl Iterator<Item = (NodeId, Span)> {
    cohort.criteria.iter().filter_map(|criterion| Some((criterion.test, criterion.span?)))
}

/// Refuses an analysis that needs such codes, and has people from those files.
pub fn check(
    extraction: &Extraction,
    analysis: &Analysis,
    frame: &Frame,
    inventory: &Inventory,
) -> Result<(), Diagnostic> {
    let request = &extraction.frames[analysis.frame];
    for unrecorded in &inventory.unrecorded {
        // To describe how many records there are is no claim on exposure.
        let is_of_records =
            |node| analysis.method.is_descriptive && counts_whole_system(&extraction.graph, node);
        let columns = request.columns.iter().filter(|column| !is_of_records(column.node));
        let columns = columns.map(|column| (column.node, column.span));
        let items = request.items.iter().flat_map(|items| items.sources.iter().zip(&items.spans));
        let cohorts = request.cohorts.iter().flat_map(|id| extraction.lineage(*id));
        let mut roots = columns
            .chain(items.map(|(source, span)| (source.events(), *span)))
            .chain(cohorts.flat_map(criteria));
        if let Some((_, span)) = roots.find(|(root, _)| needs(&extraction.graph, *root, unrecorded))
            && let Some(system) = unrecorded.systems.first()
            && frame.person.iter().any(|person| unrecorded.is_affected[*person as usize])
        {
            let error = Diagnostic::error(format!(
                "`{system}` is not recorded for some {} of `{}`, which would count as having none",
                extraction.subjects.plural(),
                analysis.naming.name
            ));
            return Err(with_mends(error.at(span), system, unrecorded));
        }
    }
    Ok(())
}

/// Warns of criteria that cannot judge the people of those files, unless an earlier one has left them out.
pub fn findings(extraction: &Extraction, inventory: &Inventory) -> Vec<Diagnostic> {
    let graph = &extraction.graph;
    let mut findings = Vec::new();
    for unrecorded in &inventory.unrecorded {
        let Some(system) = unrecorded.systems.first() else { continue };
        let is_restricted = |cohort: &Cohort| {
            cohort.criteria.iter().any(|it| {
                !it.excludes
                    && counts_whole_system(graph, it.test)
                    && needs(graph, it.test, unrecorded)
            })
        };
        for cohort in &extraction.cohorts {
            let mut above = cohort.parent.into_iter().flat_map(|parent| extraction.lineage(parent));
            let needing = criteria(cohort).find(|(test, _)| needs(graph, *test, unrecorded));
            if let Some((_, span)) =
                needing.filter(|_| !is_restricted(cohort) && !above.any(is_restricted))
            {
                let warning = Diagnostic::warning(format!(
                    "`{system}` is not recorded in some files, so the cohort `{}` finds none there",
                    cohort.naming.name
                ));
                findings.push(with_mends(warning.at(span), system, unrecorded));
            }
        }
    }
    findings
}

//! An analysis of a list of outcomes is compiled, and checked for bias, once for each of them.

use std::collections::{BTreeMap, BTreeSet};

use super::analysis::compile_analysis;
use crate::compile::cohorts::listed_under;
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;
use crate::compile::values::{ListMember, Value};

/// Each is a whole analysis.
const MOST_OUTCOMES: usize = 1000;

/// One analysis, after a hidden one for each outcome if it is given several.
pub fn compile_analysis_block<'a>(
    lowerer: &mut Lowerer<'a>,
    naming: Naming,
    span: Span,
    method: &Word,
    block: &'a SettingsBlock,
) -> Option<Value> {
    let mut methods = lowerer.builder.context.methods.iter();
    let takes_list = methods.any(|known| known.name == method.text && known.takes_outcome_list());
    let members = if takes_list { listed_under(lowerer, block, OUTCOME_SETTING) } else { None };
    let Some(members) = members else {
        return compile_analysis(lowerer, naming, span, method, block, None);
    };
    check_members(&mut lowerer.builder, &members, span)?;
    let operations = lowerer.builder.operations;
    let mut positions = Vec::new();
    for member in &members {
        // The other settings give the same nodes each time, so they count once towards the limit.
        lowerer.builder.operations = operations;
        let earlier = lowerer.builder.diagnostics.list.len();
        let compiled = compile_analysis(lowerer, naming.clone(), span, method, block, Some(member));
        let Some(Value::Analysis(position)) = compiled else { return None };
        // The members that a rule gives all stand at its call, so no span tells them apart.
        if members.iter().filter(|other| other.span == member.span).count() > 1 {
            for diagnostic in &mut lowerer.builder.diagnostics.list[earlier..] {
                let note = format!("this was found with the outcome `{}`", member.naming.name);
                *diagnostic = diagnostic.clone().note(note);
            }
        }
        positions.push(position);
    }
    refuse_mixed_measures(&mut lowerer.builder, &members, &positions)?;
    let analyses = &mut lowerer.builder.analyses;
    let mut list = analyses[positions[0]].clone();
    let unchecked = positions.iter().flat_map(|position| &analyses[*position].unchecked);
    list.unchecked = BTreeSet::from_iter(unchecked.cloned()).into_iter().collect();
    let controls = positions.iter().flat_map(|position| analyses[*position].controls());
    let controls = Vec::from_iter(BTreeSet::from_iter(controls.cloned()));
    list.options
        .entry(CONTROLS_SETTING)
        .and_modify(|hidden| *hidden = OptionValue::Sources(controls));
    for (member, position) in members.iter().zip(positions) {
        list.outcomes.push(hide(&mut analyses[position], member));
    }
    analyses.push(list);
    Some(Value::Analysis(analyses.len() - 1))
}

fn check_members(builder: &mut PlanBuilder, members: &[ListMember], span: Span) -> Option<()> {
    if members.len() > MOST_OUTCOMES {
        let error = past_limit(span, "this analysis has more outcomes", MOST_OUTCOMES);
        return builder.fail(error.help("divide the list among several analyses"));
    }
    let mut named = BTreeMap::new();
    let checked = members.iter().map(|ListMember { naming, span, .. }| {
        let Some(first) = named.insert(&naming.name, *span) else { return Some(()) };
        let error = error!(*span, "`{}` appears twice among the outcomes", naming.name)
            .help("remove one, or give each list an analysis of its own");
        builder.fail(if first == *span {
            error
        } else {
            error.label(first, "it first appears here")
        })
    });
    all(checked).map(drop)
}

/// A method may estimate one thing for a condition and another for a count, and those share no table.
fn refuse_mixed_measures(
    builder: &mut PlanBuilder,
    members: &[ListMember],
    positions: &[usize],
) -> Option<()> {
    let methods = Vec::from_iter(positions.iter().map(|at| builder.analyses[*at].method));
    let Some(other) = methods.iter().position(|method| !std::ptr::eq(*method, methods[0])) else {
        return Some(());
    };
    let [first, other] = [&members[0], &members[other]];
    let names = list_names([&first.naming.name, &other.naming.name], "and");
    let error = error!(other.span, "the outcomes {names} have different kinds of estimate");
    builder.fail(error.help("give each kind of outcome an analysis of its own"))
}

/// Makes it the analysis of one member, under a name that no study can declare.
fn hide(analysis: &mut Analysis, member: &ListMember) -> ListedOutcome {
    analysis.is_hidden = true;
    analysis.naming.name = format!("{} / {}", analysis.naming.name, member.naming.name);
    // The covariates' rows would swamp a table of many outcomes.
    if analysis.method.setting("show").is_some() && analysis.setting_spans.contains_key("exposure")
    {
        analysis.options.entry("show").or_insert(OptionValue::Choice("exposure"));
    }
    let full = match &member.value {
        Value::Outcome(outcome) => &outcome.request.naming,
        _ => &member.naming,
    };
    ListedOutcome {
        naming: member.naming.clone(),
        full_label: full.label.clone(),
        analysis: analysis.naming.name.clone(),
    }
}

//! The tables of steps and flows, and their Sankey diagram.

use std::collections::BTreeMap;

use super::compute::{ItemFlows, STEP_COUNT};
use crate::base::members::Members;
use crate::methods::shared::input::Input;
use crate::results::*;

pub const STEPS: (&str, &[&str]) = ("steps", &["label", "n"]);
pub const FLOWS: (&str, &[&str]) = ("flows", &["label", "n"]);
const ORDINALS: [&str; STEP_COUNT] = ["First", "Second", "Third", "Fourth"];

/// The analysis's other counts, of the entries with one item, or with one and later another.
pub type Wholes = BTreeMap<Vec<u32>, CountId>;

/// Declares that some counts, which have no entry in common, lie within another.
fn declare_within(draft: &mut Draft, whole: Option<&CountId>, parts: Vec<CountId>) {
    let Some(whole) = whole.copied() else { return };
    let rest = (parts.iter())
        .fold(draft.members(whole).clone(), |rest, part| rest.without(draft.members(*part)));
    let rest = draft.count(rest);
    draft.keep(whole, Keep::Margin);
    draft.sum(whole, parts.into_iter().chain([rest]));
}

/// `n` is the count of all entries.
pub fn present(input: &Input, flows: &ItemFlows, draft: &mut Draft, n: CountId, wholes: &Wholes) {
    let items = flows.common.iter().map(|item| &flows.items.items[*item as usize]);
    let mut lanes = Vec::from_iter(items.map(|item| (item.key.as_str(), item.title())));
    lanes.extend([("(other)", "Another item".into()), ("(several)", "Several on one day".into())]);
    let is_drawn = |members: &Members| input.policy.at_least(1) <= members.people;

    let steps = flows.by_step.each_ref().map(|classes| draft.partition(n, classes));
    for (at, item) in flows.common.iter().enumerate() {
        let parts = steps.iter().map(|step| step[at]).collect();
        declare_within(draft, wholes.get(&[*item][..]), parts);
    }
    let mut chart =
        Sankey { steps: ORDINALS.map(str::to_owned).into(), lanes: Vec::new(), flows: Vec::new() };
    for (at, (key, title)) in lanes.iter().enumerate() {
        for step in (0..STEP_COUNT).filter(|step| is_drawn(&flows.by_step[*step][at])) {
            let cells = [("label", draft.label(title)), ("n", steps[step][at].into())];
            draft.row(STEPS.0, format!("{} / {key}", step + 1), cells);
        }
        chart.lanes.push((title.clone(), steps.iter().map(|step| step[at].into()).collect()));
    }

    let mut tables = Vec::new();
    for (members, step) in flows.between_steps.iter().zip(1..) {
        let table = draft.cross(&steps[step - 1], &steps[step], members);
        for (from, to) in ordered_pairs(lanes.len()) {
            if is_drawn(draft.members(table[from][to])) {
                let size = table[from][to].into();
                let label = draft.label(format!("{} > {}", lanes[from].1, lanes[to].1));
                let key = format!("{step} / {} > {}", lanes[from].0, lanes[to].0);
                draft.row(FLOWS.0, key, [("label", label), ("n", size)]);
                chart.flows.push(Flow { step, from, to, size });
            }
        }
        tables.push(table);
    }
    for (from, to) in ordered_pairs(flows.common.len()) {
        let whole = wholes.get(&[flows.common[from], flows.common[to]][..]);
        declare_within(draft, whole, tables.iter().map(|table| table[from][to]).collect());
    }
    let caption = "Each person’s first four new items. A bar gives how many had an item at that step, and a band those who went on from it to the next; the rest had no further item.";
    draft.show_figure("sankey", caption, Chart::Sankey(chart));
}

fn ordered_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count * count).map(move |at| (at / count, at % count))
}

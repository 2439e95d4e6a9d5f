//! Which item comes first, second and so on, as tables and a Sankey diagram.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::base::count::Count;
use crate::base::members::Members;
use crate::frame::Items;
use crate::methods::shared::input::Input;
use crate::methods::shared::items::people_with;
use crate::methods::shared::paths::Path;
use crate::results::*;

pub const STEPS: (&str, &[&str]) = ("steps", &["label", "n"]);
pub const FLOWS: (&str, &[&str]) = ("flows", &["label", "n"]);
const ORDINALS: [&str; 4] = ["First", "Second", "Third", "Fourth"];
const MOST_LANES: usize = 16;

/// The analysis's other counts, of the entries with one item, or with one and later another.
pub type Wholes = BTreeMap<Vec<u32>, CountId>;

/// Declares that some counts, which have no entry in common, lie within another.
fn declare_within(draft: &mut Draft, whole: Option<&CountId>, parts: Vec<CountId>) {
    let Some(whole) = whole.copied() else { return };
    let less = |rest: Members, part: &CountId| rest.without(draft.members(*part));
    let rest = parts.iter().fold(draft.members(whole).clone(), less);
    let rest = draft.count(rest);
    draft.keep(whole, Keep::Margin);
    draft.sum(whole, parts.into_iter().chain([rest]));
}

/// A band of the diagram: an item, or what stands for several.
struct Lane {
    key: String,
    title: String,
    item: Option<u32>,
}

/// The commonest items, then one lane for all others and one for ties.
fn lanes(input: &Input, items: &Items, least: u64) -> Vec<Lane> {
    let people = people_with(input.frame, items);
    let mut common = Vec::from_iter((0..people.len()).filter(|item| people[*item] >= least));
    common.sort_by_key(|item| Reverse(input.policy.rank(people[*item])));
    common.truncate(MOST_LANES);
    if input.policy.is_masking() {
        // Their order by size would narrow a rounded count.
        common.sort_unstable();
    }
    let of_item = |at: usize| Lane {
        key: items.items[at].key.clone(),
        title: items.items[at].title(),
        item: Some(at as u32),
    };
    let pooled = [("(other)", "Another item"), ("(several)", "Several on one day")];
    let pooled = pooled.map(|(key, title)| Lane {
        key: key.to_owned(),
        title: title.to_owned(),
        item: None,
    });
    common.into_iter().map(of_item).chain(pooled).collect()
}

/// `everyone` is the count of all entries. An item of fewer than `least` people has no lane.
pub fn write(
    input: &Input,
    draft: &mut Draft,
    items: &Items,
    everyone: CountId,
    least: u64,
    wholes: &Wholes,
) {
    let (frame, lanes) = (input.frame, lanes(input, items, least));
    let lane_of = |day: Vec<u32>| match day[..] {
        [only] => lanes.iter().position(|lane| lane.item == Some(only)).unwrap_or(lanes.len() - 2),
        _ => lanes.len() - 1,
    };
    // The class after the last lane is of those who have no such step.
    let (none, classes, paths) = (lanes.len(), lanes.len() + 1, Path::all(items));
    let place = |path: &Path| {
        let mut steps = path.steps();
        ORDINALS.map(|_| steps.next().map_or(none, lane_of))
    };
    let places = Vec::from_iter(paths.iter().map(place));
    let sizes: [Vec<Members>; 4] =
        std::array::from_fn(|step| frame.tally(classes, |row| Some(places[row][step])));
    let nodes = sizes.each_ref().map(|own| draft.partition(everyone, own));
    let with_item = || lanes.iter().enumerate().filter_map(|(at, lane)| Some((at, lane.item?)));
    for (at, item) in with_item() {
        declare_within(draft, wholes.get(&[item][..]), nodes.iter().map(|step| step[at]).collect());
    }

    let is_drawn = |count: &Count| input.policy.at_least(1) <= count.people;
    let mut chart =
        Sankey { steps: ORDINALS.map(str::to_owned).into(), lanes: Vec::new(), flows: Vec::new() };
    for (at, lane) in lanes.iter().enumerate() {
        for step in (0..ORDINALS.len()).filter(|step| is_drawn(&sizes[*step][at])) {
            let label = draft.text(lane.title.as_str(), &Basis::default());
            draft.row(
                STEPS.0,
                format!("{} / {}", step + 1, lane.key),
                [("label", label), ("n", nodes[step][at].into())],
            );
        }
        chart.lanes.push((lane.title.clone(), nodes.iter().map(|own| own[at].into()).collect()));
    }
    let mut tables = Vec::new();
    for step in 1..ORDINALS.len() {
        let counts = frame.tally(classes * classes, |row| {
            Some(places[row][step - 1] * classes + places[row][step])
        });
        let ids = draft.cross(&nodes[step - 1], &nodes[step], &counts);
        for (from, to) in (0..none * none)
            .map(|at| (at / none, at % none))
            .filter(|(from, to)| is_drawn(&counts[from * classes + to]))
        {
            let label = draft
                .text(format!("{} > {}", lanes[from].title, lanes[to].title), &Basis::default());
            let key = format!("{step} / {} > {}", lanes[from].key, lanes[to].key);
            draft.row(FLOWS.0, key, [("label", label), ("n", ids[from][to].into())]);
            chart.flows.push(Flow { step, from, to, size: ids[from][to].into() });
        }
        tables.push(ids);
    }
    for ((from, first), (to, later)) in
        with_item().flat_map(|one| with_item().map(move |other| (one, other)))
    {
        let flows = tables.iter().map(|table| table[from][to]).collect();
        declare_within(draft, wholes.get(&[first, later][..]), flows);
    }
    let caption = "Each person’s first four new items. A bar gives how many had an item at that step, and a band those who went on from it to the next; the rest had no further item.";
    draft.show(Figure { name: "sankey", caption: caption.into(), chart: Chart::Sankey(chart) });
}

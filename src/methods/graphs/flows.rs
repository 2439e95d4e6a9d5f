//! Which item comes first, second and so on, as tables and a Sankey diagram.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::transitions::people_with;
use crate::base::count::Count;
use crate::base::members::Members;
use crate::frame::Items;
use crate::methods::Input;
use crate::methods::paths::Path;
use crate::results::*;

pub const STEPS: (&str, &[&str]) = ("steps", &["label", "n"]);
pub const FLOWS: (&str, &[&str]) = ("flows", &["label", "n"]);
const ORDINALS: [&str; 4] = ["First", "Second", "Third", "Fourth"];
const MOST_LANES: usize = 16;

/// What the analysis publishes besides, which must not undo the masking here, nor be undone by it.
#[derive(Default)]
pub struct Told {
    /// The entries with one item, or with one and later another.
    pub counts: BTreeMap<Vec<u32>, CountId>,
    /// Items with a count that is masked because it nearly equals another.
    pub delicate: BTreeSet<u32>,
}

impl Told {
    fn rest(
        &self,
        draft: &Draft,
        items: &[u32],
        parts: impl Iterator<Item = CountId>,
    ) -> Option<u64> {
        draft.rows(*self.counts.get(items)?).checked_sub(parts.map(|part| draft.rows(part)).sum())
    }

    fn relate(
        &self,
        draft: &mut Draft,
        items: &[u32],
        parts: impl Iterator<Item = CountId> + Clone,
    ) {
        let Some(whole) = self.counts.get(items) else { return };
        if let Some(rest) = self.rest(draft, items, parts.clone()) {
            let rest = draft.count(Count::of_people(rest));
            draft.sum(*whole, parts.clone().chain([rest]));
        }
        // To mask a part that is the whole would cost the other table its count.
        if let Some(same) = parts.clone().find(|part| draft.rows(*part) == draft.rows(*whole)) {
            draft.keep(same, Keep::Headline);
        }
    }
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
    common.sort_by_key(|item| {
        Reverse((people[*item] + input.policy.round_to / 2) / input.policy.round_to)
    });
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
    common.into_iter().take(MOST_LANES).map(of_item).chain(pooled).collect()
}

/// `everyone` is the count of all entries. An item of fewer than `least` people has no lane.
pub fn write(
    input: &Input,
    draft: &mut Draft,
    items: &Items,
    everyone: CountId,
    least: u64,
    told: &Told,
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
    // Ties are the rest of an item's count, and so would tell a small step of it.
    for (own, sizes) in nodes.iter().zip(&sizes) {
        if sizes[..none - 1].iter().any(|size| input.policy.is_small(size.people)) {
            draft.withhold(own[none - 1]);
        }
    }
    let with_item = || lanes.iter().enumerate().filter_map(|(at, lane)| Some((at, lane.item?)));
    for (at, item) in with_item() {
        match told.delicate.contains(&item) {
            true => nodes.iter().for_each(|own| draft.withhold(own[at])),
            false => told.relate(draft, &[item], nodes.iter().map(|own| own[at])),
        }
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
        let (pair, flows) = ([first, later], tables.iter().map(|own| own[from][to]));
        // Where other items can come between two, a reader cannot know that none did.
        if sizes[2][..none].iter().all(|size| size.rows == 0)
            || told.rest(draft, &pair, flows.clone()) != Some(0)
        {
            told.relate(draft, &pair, flows);
        }
    }
    let masking = if input.policy.min_cell > 1 { " Masked counts are not drawn." } else { "" };
    let caption = format!(
        "Each person’s first four new items. A bar gives how many had an item at that step, and a band those who went on from it to the next; the rest had no further item.{masking}"
    );
    draft.show(Figure { name: "sankey", caption: caption.into(), chart: Chart::Sankey(chart) });
}

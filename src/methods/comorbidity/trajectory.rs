//! The terms that lead into the one in focus, and those that follow it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::pairs::{Found, Pair};
use super::table::Writer;
use crate::methods::shared::input::caution;
use crate::phrase;
use crate::results::*;

/// How many terms are drawn before the focus, and after it.
const DRAWN: [usize; 2] = [7, 4];

pub(super) fn write(writer: &mut Writer, found: &Found, focus: usize) {
    let (title, (kept, shown)) = (writer.item(focus).title(), writer.input.kept_and_shown());
    let key = writer.draft.text(writer.item(focus).key.as_str(), &Basis::default());
    writer.draft.value("focus", key);
    let own = found.significant.iter().filter(|pair| pair.members().contains(&focus));
    let mut directed = Vec::from_iter(
        own.filter_map(|pair| Some((writer.search.test(*pair), writer.leader(pair)?))),
    );
    directed.sort_by(|one, other| one.0.ln_p.total_cmp(&other.0.ln_p));
    if directed.is_empty() {
        return writer.draft.show(caution(format!("“{title}” has no trajectory, because no significant pair of it has a significant order in time.")));
    }
    let mut grid = Grid::new(
        format!("Terms that come before or after “{title}”, by the p of their pair with it."),
        ["First", "Later", "People", "In the reverse order", "Flux"],
    );
    grid.text_columns = 2;
    let (mut sides, mut fluxes): ([Vec<usize>; 2], BTreeMap<[usize; 2], CellId>) =
        Default::default();
    directed.truncate(kept);
    writer.count(directed.iter().map(|(tested, _)| &tested.pair));
    let mut ranks = Vec::new();
    for (tested, from) in directed {
        let (cells, [first, later]) =
            (writer.flux("trajectory", &tested.pair, from), ends(&tested.pair, from));
        let side = usize::from(first == focus);
        let ([_, log10_p], _) = writer.test(&tested);
        ranks.push(Rank::least_first(log10_p, &writer.item([first, later][side]).key));
        if sides[side].len() < DRAWN[side] {
            sides[side].push([first, later][side]);
            fluxes.insert([first, later], cells[2]);
        }
        if grid.rows.len() < shown {
            grid.row(
                writer.item(first).title(),
                [phrase![writer.item(later).title()]].into_iter().chain(cells.map(Phrase::from)),
            );
        }
    }
    writer.draft.rank_rows("trajectory", &ranks);

    let others = BTreeSet::from_iter(sides.concat());
    let links = Vec::from_iter(
        writer
            .search
            .among(&others)
            .into_iter()
            .filter_map(|pair| Some((pair, writer.leader(&pair)?))),
    );
    let earlier =
        |term: &usize| links.iter().filter(|(pair, from)| ends(pair, *from)[1] == *term).count();
    sides.iter_mut().for_each(|side| side.sort_by_key(earlier));
    let order = [&sides[0][..], &[focus], &sides[1]].concat();
    let place = |term: usize| order.iter().position(|own| *own == term).unwrap_or_default();
    // Each term also gets its arrow to the nearest that it leads to on its own side of the focus.
    for side in &sides {
        for term in side {
            let leads_on = |(pair, from): &&(Pair, usize)| matches!(ends(pair, *from), [first, later] if first == *term && side.contains(&later) && place(later) > place(first));
            if let Some((pair, from)) = links
                .iter()
                .filter(leads_on)
                .max_by_key(|(pair, from)| Reverse(place(ends(pair, *from)[1])))
            {
                fluxes.insert(ends(pair, *from), writer.flux("trajectory", pair, *from)[2]);
            }
        }
    }
    let nodes = order
        .iter()
        .map(|term| (writer.item(*term).title(), writer.margin(*term)[0].into()))
        .collect();
    let edges = fluxes
        .into_iter()
        .map(|([first, later], flux)| (place(first), place(later), flux))
        .collect();
    let caption = format!(
        "The trajectory of “{title}”, from the top down. Arrows into and out of it run on the right, and others on the left; each carries its flux."
    );
    writer.draft.show(Figure {
        name: "trajectory",
        caption: caption.into(),
        chart: Chart::Trajectory(Network { nodes, edges }, place(focus)),
    });
    grid.note(writer.flux_note());
    writer.draft.show_ranked(grid, &ranks);
}

fn ends(pair: &Pair, from: usize) -> [usize; 2] {
    [from, 1 - from].map(|side| pair.members()[side])
}

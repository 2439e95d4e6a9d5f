//! Greedy matching to the nearest score, and the sampling of risk sets.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::Spell;
use super::calipers::{BandedPlaces, Caliper, are_within};

/// Someone who can be matched.
#[derive(Clone, Copy)]
pub struct MatchCandidate {
    /// Only units of one stratum are matched, and never two of one person.
    pub stratum: u32,
    pub person: u32,
    pub is_exposed: bool,
    pub score: f64,
    /// A random number that breaks ties of score.
    pub tie_breaker: u64,
}

/// Each set's exposed unit, then its controls, as positions in `units`.
///
/// The closest pair is matched first, without replacement, and each exposed unit has a first control
/// before any has a second. That is `MatchIt`'s `m.order = "closest"`. Its default, highest score
/// first, drifts to the caliper's edge once controls run short, and so leaves confounding behind.
///
/// `caliper` limits the difference in score, and `calipers` those in other variables.
pub fn nearest(
    units: &[MatchCandidate],
    ratio: usize,
    caliper: f64,
    calipers: &[Caliper],
) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..units.len()).collect();
    order.sort_by(|one, other| {
        let [one, other] = [units[*one], units[*other]];
        one.stratum
            .cmp(&other.stratum)
            .then(one.score.total_cmp(&other.score))
            .then(one.tie_breaker.cmp(&other.tie_breaker))
    });
    let mut sets: Vec<Vec<usize>> = (0..units.len()).map(|unit| vec![unit]).collect();
    for round in 1..=ratio {
        let pairs = match calipers {
            [] => closest_pairs(units, &order, &sets, caliper),
            _ => closest_pairs_within(units, &order, &sets, caliper, calipers),
        };
        if pairs.is_empty() {
            break;
        }
        for (exposed, control) in pairs {
            sets[exposed].push(control);
            sets[control].clear();
        }
        order.retain(|unit| {
            sets[*unit].len() == if units[*unit].is_exposed { round + 1 } else { 1 }
        });
    }
    sets.retain(|set| set.len() > 1);
    sets
}

/// Pairs of an exposed unit and a control, among those in `order`. The closest pair is always two
/// neighbours in it, and taking them out makes neighbours of those on either side.
fn closest_pairs(
    units: &[MatchCandidate],
    order: &[usize],
    sets: &[Vec<usize>],
    caliper: f64,
) -> Vec<(usize, usize)> {
    let mut neighbours: Vec<Option<[usize; 2]>> =
        (0..order.len()).map(|at| Some([at.wrapping_sub(1), at + 1])).collect();
    let pair = |left, right| candidate_pair(units, order, sets, caliper, [left, right]);
    let mut waiting: BinaryHeap<_> = (1..order.len()).filter_map(|at| pair(at - 1, at)).collect();
    let mut pairs = Vec::new();
    while let Some(Reverse((.., [left, right], matched))) = waiting.pop() {
        let (Some([before, _]), Some([_, after])) = (neighbours[left], neighbours[right]) else {
            continue;
        };
        (neighbours[left], neighbours[right]) = (None, None);
        for (at, side, new) in [(before, 1, after), (after, 0, before)] {
            if let Some(Some(links)) = neighbours.get_mut(at) {
                links[side] = new;
            }
        }
        waiting.extend(pair(before, after));
        pairs.push(matched);
    }

    // A person's other entries can wall a unit in, so those who are left look past them.
    let left = (0..order.len()).filter(|at| neighbours[*at].is_some());
    let (unmatched, free): (Vec<usize>, Vec<usize>) =
        left.partition(|at| units[order[*at]].is_exposed);
    let mut free = BTreeSet::from_iter(free);
    for at in unmatched {
        let exposed = units[order[at]];
        let gap = |at: &usize| (units[order[*at]].score - exposed.score).abs();
        let is_near =
            |at: &usize| units[order[*at]].stratum == exposed.stratum && gap(at) <= caliper;
        let is_new =
            |other: &usize| is_new_to(&sets[order[at]], units, units[order[*other]].person);
        let below = free.range(..at).rev().copied().take_while(is_near).find(is_new);
        let above = free.range(at..).copied().take_while(is_near).find(is_new);
        let nearest =
            below.into_iter().chain(above).min_by(|one, other| gap(one).total_cmp(&gap(other)));
        if let Some(best) = nearest {
            free.remove(&best);
            pairs.push((order[at], order[best]));
        }
    }
    pairs
}

/// As [`closest_pairs`], where the closest pair that the `calipers` allow need not be neighbours.
/// Each exposed unit waits with its nearest control, and looks again if that has been taken.
fn closest_pairs_within(
    units: &[MatchCandidate],
    order: &[usize],
    sets: &[Vec<usize>],
    caliper: f64,
    calipers: &[Caliper],
) -> Vec<(usize, usize)> {
    let (exposed, controls): (Vec<usize>, Vec<usize>) =
        (0..order.len()).partition(|at| units[order[*at]].is_exposed);
    let mut free = BandedPlaces::new(&calipers[0], order, &controls);
    let nearest_pair = |at: usize, free: &BandedPlaces| {
        let unit = units[order[at]];
        let distance = |other: usize| {
            let other = units[order[other]];
            let distance = (other.score - unit.score).abs();
            (other.stratum == unit.stratum && distance <= caliper).then_some(distance)
        };
        let fits = |other: usize| {
            are_within(calipers, order[at], order[other])
                && is_new_to(&sets[order[at]], units, units[order[other]].person)
        };
        let (control, distance) = free.nearest(at, distance, fits)?;
        Some(Reverse((distance.to_bits(), unit.tie_breaker, at, control)))
    };
    let mut waiting: BinaryHeap<_> =
        exposed.into_iter().filter_map(|at| nearest_pair(at, &free)).collect();
    let mut pairs = Vec::new();
    while let Some(Reverse((.., at, control))) = waiting.pop() {
        match free.remove(control) {
            true => pairs.push((order[at], order[control])),
            false => waiting.extend(nearest_pair(at, &free)),
        }
    }
    pairs
}

/// A pair's distance, its tie-breaker, its places in the order, and its exposed unit and control.
type QueuedPair = Reverse<(u64, u64, [usize; 2], (usize, usize))>;

/// The units at two places of `order`, if they may be matched.
fn candidate_pair(
    units: &[MatchCandidate],
    order: &[usize],
    sets: &[Vec<usize>],
    caliper: f64,
    places: [usize; 2],
) -> Option<QueuedPair> {
    let one = *order.get(places[0])?;
    let other = *order.get(places[1])?;
    let (exposed, control) = if units[one].is_exposed { (one, other) } else { (other, one) };
    let distance = units[other].score - units[one].score;
    let fits = units[one].is_exposed != units[other].is_exposed
        && units[one].stratum == units[other].stratum
        && distance <= caliper
        && is_new_to(&sets[exposed], units, units[control].person);
    // Numbers that are not negative are in the order of their bits.
    let bits = distance.abs().to_bits();
    fits.then_some(Reverse((bits, units[exposed].tie_breaker, places, (exposed, control))))
}

fn is_new_to(set: &[usize], units: &[MatchCandidate], person: u32) -> bool {
    set.iter().all(|member| units[*member].person != person)
}

/// Someone who can be sampled, with their time at risk on the scale that sets share.
#[derive(Clone, Copy)]
pub struct RiskSetMember {
    pub stratum: u32,
    pub person: u32,
    pub spell: Spell,
}

/// For each event, its member and then up to `ratio` other people of its stratum, and within
/// the `calipers`, who were at risk and free of the event through that day. Anyone may be a control
/// many times, and a case later.
///
/// `random` gives uniform bits. Gives `None` as soon as the sets hold more than `limit` members.
pub fn risk_sets(
    members: &[RiskSetMember],
    calipers: &[Caliper],
    ratio: usize,
    limit: usize,
    mut random: impl FnMut() -> u64,
) -> Option<Vec<Vec<usize>>> {
    // On one day these come in this order, so a case is never a control for a case of that day.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Transition {
        Enters,
        Fails,
        Samples,
        Leaves,
    }
    let mut changes = Vec::new();
    for (at, RiskSetMember { stratum, spell, .. }) in members.iter().enumerate() {
        changes.push((*stratum, spell.start + 1, Transition::Enters, at));
        let ending = if spell.is_event() {
            &[Transition::Fails, Transition::Samples][..]
        } else {
            &[Transition::Leaves]
        };
        changes.extend(ending.iter().map(|change| (*stratum, spell.end, *change, at)));
    }
    changes.sort_unstable();

    // Those at risk, and each one's place among them.
    let mut present = Vec::new();
    let mut places = vec![0; members.len()];
    let mut sets = Vec::new();
    let mut size = 0;
    for (.., change, at) in changes {
        match change {
            Transition::Enters => {
                places[at] = present.len();
                present.push(at);
            }
            Transition::Fails | Transition::Leaves => {
                present.swap_remove(places[at]);
                if let Some(moved) = present.get(places[at]) {
                    places[*moved] = places[at];
                }
            }
            Transition::Samples => {
                let mut set = vec![at];
                let mut people = BTreeSet::from([members[at].person]);
                // The start of a Fisher–Yates shuffle.
                for next in 0..present.len() {
                    if set.len() > ratio {
                        break;
                    }
                    let drawn = next + (random() % (present.len() - next) as u64) as usize;
                    present.swap(next, drawn);
                    (places[present[next]], places[present[drawn]]) = (next, drawn);
                    let control = present[next];
                    if are_within(calipers, at, control) && people.insert(members[control].person) {
                        set.push(control);
                    }
                }
                size += set.len();
                if size > limit {
                    return None;
                }
                sets.extend((set.len() > 1).then_some(set));
            }
        }
    }
    Some(sets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn within_calipers_the_closest_pair_that_is_allowed_comes_first() {
        let draw = |at: usize, stream: u32| {
            (1e4 * libm::sin(at as f64 + f64::from(stream).sqrt())).rem_euclid(1.0)
        };
        let units = Vec::from_iter((0..200).map(|at| MatchCandidate {
            stratum: at as u32 % 2,
            person: at as u32,
            is_exposed: draw(at, 1) < 0.4,
            score: draw(at, 2),
            tie_breaker: 0,
        }));
        let calipers = [(3, 0.1), (4, 0.4)].map(|(stream, width)| Caliper {
            values: (0..200).map(|at| draw(at, stream)).collect(),
            width,
        });
        let gap = |pair: &Vec<usize>| (units[pair[0]].score - units[pair[1]].score).abs();
        let mut pairs = Vec::from_iter((0..200 * 200).map(|at| vec![at / 200, at % 200]));
        pairs.retain(|pair| {
            let [exposed, control] = [units[pair[0]], units[pair[1]]];
            let is_alike =
                exposed.stratum == control.stratum && are_within(&calipers, pair[0], pair[1]);
            exposed.is_exposed && !control.is_exposed && is_alike && gap(pair) <= 0.2
        });
        pairs.sort_by(|one, other| gap(one).total_cmp(&gap(other)));
        let mut taken = BTreeSet::new();
        pairs.retain(|pair| {
            let is_free = pair.iter().all(|unit| !taken.contains(unit));
            taken.extend(pair.iter().copied().filter(|_| is_free));
            is_free
        });
        pairs.sort();
        assert!(pairs.len() > 40);
        assert_eq!(nearest(&units, 1, 0.2, &calipers), pairs);
    }
}

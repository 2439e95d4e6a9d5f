//! The terms that lead into the one in focus, and those that follow it.

use super::association::{Association, OrderTest};
use super::pairs::{TermPair, TestedPair};

/// How many terms are drawn before the focus, and after it.
const DRAWN: [usize; 2] = [7, 4];

pub struct Trajectory {
    pub focus: usize,
    /// The `keep:` directed pairs of the focus with the least p, in order.
    pub directed: Vec<Association>,
    /// The terms that are drawn, from the earliest.
    pub order: Vec<usize>,
    /// From each of those to the nearest that it leads to on the same side of the focus.
    pub links: Vec<Association>,
}

impl Trajectory {
    pub fn new(test: &OrderTest, significant: &[TermPair], focus: usize) -> Trajectory {
        let of_focus = significant.iter().filter(|pair| pair.members().contains(&focus));
        let mut directed = only_directed(test, of_focus.copied().collect());
        directed.sort_by(|one, other| one.ln_p.total_cmp(&other.ln_p));
        directed.truncate(test.pairs.input.kept_and_shown().0);
        let directed = test.describe(directed);
        let mut sides = [Vec::new(), Vec::new()];
        for terms in directed.iter().map(Association::in_order) {
            let side = usize::from(terms[0] == focus);
            if sides[side].len() < DRAWN[side] {
                sides[side].push(terms[side]);
            }
        }

        let mut others = sides.concat();
        others.sort_unstable();
        let mut arrows = test.describe(only_directed(test, test.pairs.among(&others)));
        for side in &mut sides {
            side.sort_by_key(|term| {
                arrows.iter().filter(|arrow| arrow.in_order()[1] == *term).count()
            });
        }
        let mut links = Vec::new();
        for side in &sides {
            for (at, term) in side.iter().enumerate() {
                let nearest = side[at + 1..].iter().find_map(|later| {
                    arrows.iter().position(|arrow| arrow.in_order() == [*term, *later])
                });
                links.extend(nearest.map(|arrow| arrows.swap_remove(arrow)));
            }
        }
        Trajectory { focus, directed, order: sides.join(&focus), links }
    }
}

fn only_directed(test: &OrderTest, mut pairs: Vec<TermPair>) -> Vec<TestedPair> {
    pairs.retain(|pair| test.leader(pair).is_some());
    pairs.into_iter().map(|pair| test.pairs.test(pair)).collect()
}

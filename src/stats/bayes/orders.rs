//! Hill-climbing over orders of the variables, in which each takes its best parents from those before it.

use super::families::Families;

const STARTS: u64 = 40;
/// How many pairs of variables are swapped at random in the best order so far, to start again.
const SWAPS: usize = 4;

pub fn cost(families: &Families, order: &[usize]) -> f64 {
    let earlier = order.iter().scan(0, |set, at| Some(std::mem::replace(set, *set | 1 << at)));
    order.iter().zip(earlier).map(|(variable, earlier)| families.best(*variable, earlier).0).sum()
}

/// Moves a variable to its best place. Whether that gained anything.
fn reinsert(families: &Families, order: &mut Vec<usize>, variable: usize) -> bool {
    let place = order.iter().position(|other| *other == variable).unwrap_or_default();
    order.remove(place);
    // Costs at each place, less what the others would cost if it came first.
    let mut costs = vec![families.best(variable, 0).0];
    let mut earlier = 0;
    let mut lost = 0.0;
    for other in order.iter().copied() {
        lost += families.best(other, earlier).0 - families.best(other, earlier | 1 << variable).0;
        earlier |= 1 << other;
        costs.push(lost + families.best(variable, earlier).0);
    }
    let best = (0..costs.len()).min_by(|one, other| costs[*one].total_cmp(&costs[*other]));
    let best = best.filter(|best| costs[*best] < costs[place] - 1e-6);
    order.insert(best.unwrap_or(place), variable);
    best.is_some()
}

/// Iterated local search: each start perturbs the best order so far, and every fourth shuffles it.
pub fn hill_climb(families: &Families, random: impl Fn(u64) -> u64) -> Vec<usize> {
    let count = families.count();
    let mut draws = (0..).map(|at| (random(at) % count as u64) as usize);
    let mut best = Vec::from_iter(0..count);
    let mut least = f64::INFINITY;
    for start in 0..STARTS {
        let mut order = best.clone();
        for _ in 0..if start % 4 == 0 { count } else { SWAPS } {
            let [one, other] = [draws.next(), draws.next()].map(Option::unwrap_or_default);
            order.swap(one, other);
        }
        while (0..count).filter(|variable| reinsert(families, &mut order, *variable)).count() > 0 {}
        if cost(families, &order) < least + 1e-6 {
            least = cost(families, &order);
            best = order;
        }
    }
    best
}

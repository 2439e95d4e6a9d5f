//! Hill-climbing over orders of the variables, in which each takes its best parents from those before it.

use super::families::Families;

const STARTS: u64 = 40;
/// How many variables are moved at random from the best order so far, to start again.
const KICKS: usize = 4;

pub(super) fn cost(families: &Families, order: &[usize]) -> f64 {
    order
        .iter()
        .fold((0.0, 0), |(sum, earlier), at| {
            (sum + families.best(*at, earlier).0, earlier | 1 << at)
        })
        .0
}

/// Moves a variable to its best place. Whether that gained anything.
fn reinsert(families: &Families, order: &mut Vec<usize>, variable: usize) -> bool {
    let place = order.iter().position(|own| *own == variable).unwrap_or_default();
    order.remove(place);
    // Costs at each place, less what the others would cost if it came first.
    let (mut costs, mut earlier, mut lost) = (vec![families.best(variable, 0).0], 0, 0.0);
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

pub(super) fn climb(families: &Families, random: impl Fn(u64) -> u64) -> Vec<usize> {
    let (count, mut draws) = (families.count(), (0..).map(random));
    let mut draw = || (draws.next().unwrap_or_default() % count as u64) as usize;
    let (mut best, mut least) = (Vec::from_iter(0..count), f64::INFINITY);
    for start in 0..STARTS {
        let mut order = best.clone();
        (0..if start % 4 == 0 { count } else { KICKS }).for_each(|_| order.swap(draw(), draw()));
        while (0..count).filter(|variable| reinsert(families, &mut order, *variable)).count() > 0 {}
        if cost(families, &order) < least + 1e-6 {
            (least, best) = (cost(families, &order), order);
        }
    }
    best
}

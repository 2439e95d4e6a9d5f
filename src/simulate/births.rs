//! The children whom a woman has during observation, and what is recorded of her pregnancies.

use super::life::{DrawnRecord, Life};
use super::model::{MOST_PEOPLE, Population};
use crate::base::day::DAYS_A_YEAR;

const FERTILE_AGES: (f64, f64) = (18.0, 45.0);
const MOST_CHILDREN: u64 = 16;
/// A condition of pregnancy is recorded so many days before the birth.
const DAYS_BEFORE: (f64, f64) = (20.0, 140.0);

/// A drawn person and her children, each with an id.
pub(super) struct Family<'a> {
    pub members: Vec<(u64, Life)>,
    pub of_pregnancies: Vec<DrawnRecord<'a>>,
}

impl<'a> Family<'a> {
    pub fn draw(population: &'a Population, id: u64) -> Family<'a> {
        let mut mother = Life::draw(population, id);
        let mut children = Vec::new();
        let mut of_pregnancies = Vec::new();
        // Each pregnancy lies wholly within observation, and births are at least a year apart.
        let mut age = mother.observed.0.max(FERTILE_AGES.0 - 1.0);
        let last = mother.observed.1.min(FERTILE_AGES.1);
        for order in (0..MOST_CHILDREN).filter(|_| population.birth_rate > 0.0) {
            age += 1.0 + mother.exponential() / population.birth_rate;
            if age >= last || !mother.is_female {
                break;
            }
            let mut inherited = Vec::new();
            for (at, condition) in population.conditions.iter().enumerate() {
                let arises = condition.in_pregnancy > 0.0
                    && mother.uniform()
                        < condition.in_pregnancy * mother.ratio(&condition.hazard, age);
                if arises {
                    let days = DAYS_BEFORE.0 + mother.uniform() * (DAYS_BEFORE.1 - DAYS_BEFORE.0);
                    let recorded_at = age - days / DAYS_A_YEAR;
                    of_pregnancies.push(mother.record(recorded_at, &condition.coding, None));
                }
                inherited.push(arises || mother.has(at, age));
            }
            // Children's ids lie past those of all drawn people, and depend only on the mother's.
            let child = 10 * MOST_PEOPLE + MOST_CHILDREN * id + order;
            children.push((child, Life::of_child(population, child, &mother, age, inherited)));
        }
        Family { members: [(id, mother)].into_iter().chain(children).collect(), of_pregnancies }
    }
}

//! One person's life under the model, and the records that it leaves.

mod records;
mod treatment;

use libm::{exp, log1p};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::model::{Cause, Condition, Hazard, Population};
use crate::base::day::{DAYS_A_YEAR, Day};
use crate::base::random::unit_interval;
use treatment::Treatment;

const REFERENCE_AGE: f64 = 60.0;

pub(super) struct Life {
    pub is_female: bool,
    pub birth: Day,
    pub death: Option<Day>,
    pub entry: Day,
    pub exit: Day,
    /// The level of each group.
    pub levels: Vec<usize>,
    /// The age at the onset of each condition.
    onsets: Vec<Option<f64>>,
    /// For each condition that is a treatment and has begun.
    treatments: Vec<Option<Treatment>>,
    /// The ages at entry and at exit.
    pub observed: (f64, f64),
    /// Which conditions the mother had in the pregnancy. Empty unless she was drawn too.
    inherited: Vec<bool>,
    random: ChaCha8Rng,
}

pub(super) struct DrawnRecord<'a> {
    pub day: Day,
    pub end: Option<Day>,
    pub system: &'a str,
    pub code: &'a str,
    pub value: Option<f64>,
}

/// The files that draw from a stretch of the person's stream that the records never reach.
pub(super) enum Substream {
    Notes = 1,
    Reviews,
}

#[derive(Clone, Copy)]
enum LifeEvent {
    Onset(usize),
    /// The effects of a treatment end, or come back with a late refill.
    Treatment,
    Death,
    Leaving,
}

impl Life {
    /// Conditions can begin from birth. Death and leaving wait for entry, since everyone in a
    /// registry has lived to be in it.
    pub fn draw(population: &Population, id: u64) -> Life {
        let mut life = Life::unborn(population, id);
        let (youngest, oldest) = population.ages;
        let days_old = (youngest + (oldest - youngest) * life.uniform()) * DAYS_A_YEAR;
        life.birth = life.entry.plus_days(-(days_old as i32));
        life.levels =
            population.groups.iter().map(|group| group.level_at(life.uniform())).collect();
        life.lived(population)
    }

    /// Born when the mother is `age`, into her groups.
    pub fn of_child(
        population: &Population,
        id: u64,
        mother: &Life,
        age: f64,
        inherited: Vec<bool>,
    ) -> Life {
        let birth = mother.day_at(age);
        let levels = mother.levels.clone();
        Life { birth, entry: birth, levels, inherited, ..Life::unborn(population, id) }
            .lived(population)
    }

    fn unborn(population: &Population, id: u64) -> Life {
        let mut random = ChaCha8Rng::seed_from_u64(population.seed);
        random.set_stream(id);
        Life {
            is_female: unit_interval(random.next_u64()) < population.female,
            birth: population.start,
            death: None,
            entry: population.start,
            exit: population.end,
            levels: Vec::new(),
            onsets: vec![None; population.conditions.len()],
            treatments: vec![None; population.conditions.len()],
            observed: (0.0, 0.0),
            inherited: Vec::new(),
            random,
        }
    }

    fn lived(self, population: &Population) -> Life {
        let days = [self.entry, self.exit.plus_days(1)];
        let ages = days.map(|day| f64::from(day.days_since(self.birth)) / DAYS_A_YEAR);
        let mut life = Life { observed: ages.into(), ..self };
        for (at, Condition { at_birth, hazard, .. }) in population.conditions.iter().enumerate() {
            if *at_birth > 0.0 && life.uniform() < at_birth * life.ratio(hazard, 0.0) {
                life.begin(at, population, 0.0);
            }
        }

        // Every hazard is drawn anew after each change, which is exact because they have no memory but age.
        let mut age = 0.0;
        while let Some((at, change)) =
            life.next_change(population, age).filter(|(at, _)| *at < life.observed.1)
        {
            age = at;
            match change {
                LifeEvent::Onset(condition) => life.begin(condition, population, age),
                LifeEvent::Treatment => {}
                LifeEvent::Death | LifeEvent::Leaving => {
                    life.exit = life.day_at(age);
                    life.observed.1 = age;
                    life.death = matches!(change, LifeEvent::Death).then_some(life.exit);
                }
            }
        }
        life
    }

    fn begin(&mut self, condition: usize, population: &Population, age: f64) {
        self.onsets[condition].get_or_insert(age);
        if let Some(course) = &population.conditions[condition].course {
            let mut treatment = self.treatments[condition].take().unwrap_or_default();
            treatment.add_course(course, age, || self.exponential());
            self.treatments[condition] = Some(treatment);
        }
    }

    pub fn has(&self, condition: usize, age: f64) -> bool {
        self.onsets[condition].is_some_and(|onset| onset <= age)
            && self.treatments[condition].as_ref().is_none_or(|treatment| treatment.acts_at(age))
    }

    pub fn is_under(&self, cause: Cause, age: f64) -> bool {
        match cause {
            Cause::Condition(condition) => self.has(condition, age),
            Cause::Order(first, second) => {
                self.has(second, age)
                    && self.onsets[second].is_some_and(|onset| self.has(first, onset))
            }
            Cause::Maternal(condition) => self.inherited.get(condition) == Some(&true),
            Cause::Level(group, level) => self.levels[group] == level,
        }
    }

    pub fn uniform(&mut self) -> f64 {
        unit_interval(self.random.next_u64())
    }

    pub fn exponential(&mut self) -> f64 {
        -log1p(-self.uniform())
    }

    pub fn day_at(&self, age: f64) -> Day {
        self.birth.plus_days((age * DAYS_A_YEAR) as i32).clamp(self.entry, self.exit)
    }

    fn next_change(&mut self, population: &Population, age: f64) -> Option<(f64, LifeEvent)> {
        // Each with its hazard, its baseline rate, and the age from which it can happen.
        let mut possible = Vec::new();
        for (at, condition) in population.conditions.iter().enumerate() {
            let hazard = &condition.hazard;
            match (&condition.course, &self.treatments[at]) {
                _ if self.onsets[at].is_none() => {
                    possible.push((LifeEvent::Onset(at), hazard, hazard.rate, age))
                }
                (Some(course), Some(treatment)) if course.restarts > 0.0 => {
                    let from = age.max(treatment.runs_out);
                    possible.push((LifeEvent::Onset(at), hazard, course.restarts, from))
                }
                _ => {}
            }
        }
        for (hazard, change) in
            [(&population.death, LifeEvent::Death), (&population.leaving, LifeEvent::Leaving)]
        {
            let from = age.max(self.observed.0);
            possible.extend(hazard.as_ref().map(|hazard| (change, hazard, hazard.rate, from)));
        }
        let treatments = self.treatments.iter().flatten();
        let of_treatment = treatments.filter_map(|it| it.next_change(age)).reduce(f64::min);
        let times = possible
            .into_iter()
            .map(|(change, hazard, rate, from)| (from + self.wait(hazard, rate, from), change));
        times
            .chain(of_treatment.map(|at| (at, LifeEvent::Treatment)))
            .filter(|(at, _)| at.is_finite())
            .min_by(|one, other| one.0.total_cmp(&other.0))
    }

    /// The effects of sex and of all that holds at this age.
    pub fn ratio(&self, hazard: &Hazard, age: f64) -> f64 {
        self.product(&hazard.effects, age) * if self.is_female { 1.0 } else { hazard.male }
    }

    /// Years until the event, by inversion. With the hazard h now and the slope b, the cumulative
    /// hazard after t years is h (exp(b t) − 1) / b. It reaches a standard exponential draw E at
    /// t = log(1 + b E / h) / b.
    fn wait(&mut self, hazard: &Hazard, rate: f64, age: f64) -> f64 {
        let ratio = self.ratio(hazard, age);
        let at_constant_rate =
            self.exponential() / (rate * ratio * exp(hazard.slope * (age - REFERENCE_AGE)));
        if hazard.slope == 0.0 {
            at_constant_rate
        } else {
            log1p(hazard.slope * at_constant_rate) / hazard.slope
        }
    }

    /// Moves to that stretch, so that a model which gains notes or reviews keeps its records.
    pub fn use_substream(&mut self, part: Substream) {
        self.random.set_word_pos((part as u128) << 60);
    }

    pub fn product(&self, effects: &[(Cause, f64)], age: f64) -> f64 {
        let present = effects.iter().filter(|(cause, _)| self.is_under(*cause, age));
        present.map(|(_, ratio)| ratio).product()
    }
}

//! `studyc simulate`.

use super::arguments::Simulate;
use super::bar::ProgressDisplay;
use crate::base::progress::Progress;
use crate::base::text::thousands;
use crate::run::{Failure, Messages, open_population, output};

pub(super) fn run(arguments: &Simulate, messages: &mut Messages) -> Result<String, Failure> {
    let opened = open_population(&arguments.population, &mut messages.sources);
    let mut population = messages.accept(opened)?;
    population.people = arguments.people.unwrap_or(population.people);
    population.seed = arguments.seed.unwrap_or(population.seed);
    let people = thousands(population.people);
    let bar = ProgressDisplay::new();
    bar.begin("Simulating", None);
    messages.accept(output::write_simulated(&arguments.out, population))?;
    Ok(format!(
        "wrote {people} made-up people; run a study on them with `--data {}`",
        arguments.out.join("data.toml").display()
    ))
}

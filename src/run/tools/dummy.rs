//! `run --dummy`: makes people until each cohort has enough, by varying those who got furthest.

use std::cmp::Reverse;

use crate::base::diagnostic::Diagnostic;
use crate::base::progress::{Progress, Unwatched};
use crate::engine::{self, Inputs, InspectedRows, Inspection};
use crate::frame::Classifiers;
use crate::plan::{CohortId, MadeUpPerson};
use crate::results::Document;
use crate::run::messages::{Failure, Messages};
use crate::run::study::Study;
use crate::run::tasks::fitted_models;
use crate::simulate::dummy::{DummyGenerator, FIRST_PEOPLE, PersonSeeds};

const ENOUGH: usize = 600;
const A_ROUND: u64 = 1500;
const MOST_ROUNDS: usize = 25;
const MOST_PARENTS: usize = 200;

impl Study {
    pub fn run_on_dummies(
        &mut self,
        progress: &dyn Progress,
        messages: &mut Messages,
    ) -> Result<Document, Failure> {
        self.plan.claims.clear();
        let earlier = messages.diagnostics.len();
        // A study that needs equal follow-up may well have it in the real data.
        self.attempt(true, progress, messages).or_else(|_| {
            messages.diagnostics.truncate(earlier);
            self.attempt(false, progress, messages)
        })
    }

    fn attempt(
        &mut self,
        has_losses: bool,
        progress: &dyn Progress,
        messages: &mut Messages,
    ) -> Result<Document, Failure> {
        progress.begin("Making up people", None);
        let site = (self.dummies(has_losses, messages))
            .and_then(|people| self.site.stand_in(&self.schema, &people, &mut messages.sources));
        let real = std::mem::replace(&mut self.site, messages.accept(site)?);
        let document = self.run(progress, messages);
        self.site = real;
        document
    }

    fn dummies(
        &self,
        has_losses: bool,
        messages: &mut Messages,
    ) -> Result<Vec<MadeUpPerson>, Diagnostic> {
        let maker = DummyGenerator::new(&self.plan, &self.schema, has_losses);
        let extraction = &self.plan.extraction;
        let mut kept = Vec::from_iter((1..=FIRST_PEOPLE).map(|id| maker.fresh(id)));
        let mut next_id = FIRST_PEOPLE;
        for id in (0..extraction.cohorts.len()).map(CohortId) {
            let roots = extraction.lineage(id).flat_map(|cohort| cohort.roots());
            if !fitted_models(extraction, roots).is_empty() {
                continue;
            }
            let mut ranked = Vec::from_iter(
                self.steps_passed(&maker, &kept, id, messages)?
                    .into_iter()
                    .zip(kept.iter().cloned()),
            );
            let mut members =
                ranked.iter().filter(|(steps_passed, _)| *steps_passed == usize::MAX).count();
            for _ in 0..MOST_ROUNDS {
                if members >= ENOUGH {
                    break;
                }
                // Of equals the newest, so that the search moves on where it cannot improve.
                ranked.sort_by_key(|(steps_passed, recipe)| Reverse((*steps_passed, recipe.id)));
                ranked.truncate(
                    ranked.partition_point(|other| other.0 == ranked[0].0).clamp(1, MOST_PARENTS),
                );
                let parents = ranked.iter().map(|(_, recipe)| recipe).cycle();
                let new = Vec::from_iter(
                    parents
                        .zip(next_id + 1..=next_id + A_ROUND)
                        .map(|(parent, id)| maker.variation(parent, id)),
                );
                next_id += A_ROUND;
                let linked =
                    if self.schema.links.is_empty() { &[] } else { &kept[..FIRST_PEOPLE as usize] };
                let steps_passed = self
                    .steps_passed(&maker, &[linked, &new].concat(), id, messages)?
                    .split_off(linked.len());
                let entered = new
                    .iter()
                    .zip(&steps_passed)
                    .filter(|(_, steps_passed)| **steps_passed == usize::MAX);
                // A few from each round are less alike than many from one.
                let entered =
                    Vec::from_iter(entered.map(|(recipe, _)| recipe.clone()).take(ENOUGH / 4));
                members += entered.len();
                kept.extend(entered);
                ranked.extend(steps_passed.into_iter().zip(new));
            }
            if members == 0 {
                let cohort = &extraction.cohorts[id.0];
                let warning = Diagnostic::warning(format!("no made-up person could be found for `{}`", cohort.naming.name))
                    .help("see in its flow chart where they leave, and write an `example` to check that someone can enter");
                messages.diagnostics.push(cohort.span.into_iter().fold(warning, Diagnostic::at));
            }
        }
        Ok(kept.iter().map(|recipe| maker.person(recipe)).collect())
    }

    /// For each person, in the order of ids, the steps passed towards a cohort, and the maximum if they are in it.
    fn steps_passed(
        &self,
        maker: &DummyGenerator,
        recipes: &[PersonSeeds],
        id: CohortId,
        messages: &mut Messages,
    ) -> Result<Vec<usize>, Diagnostic> {
        let people = Vec::from_iter(recipes.iter().map(|recipe| maker.person(recipe)));
        let site = self.site.stand_in(&self.schema, &people, &mut messages.sources)?;
        let store = &site.load(
            &self.plan.needed_codes(),
            &self.plan.rolled_up_systems(),
            false,
            &Unwatched,
        )?;
        let inputs = Inputs { store, classifiers: &Classifiers::new(), progress: &Unwatched };
        let question =
            Inspection { among: InspectedRows::Candidates(id), nodes: &[], outcomes: &[] };
        let mut steps_passed = vec![0; people.len()];
        if let Some(parent) = self.plan.extraction.cohorts[id.0].parent {
            let members = Inspection { among: InspectedRows::Entries(parent), ..question };
            engine::inspect(&self.plan.extraction, inputs, &members, 0..people.len())?
                .iter()
                .for_each(|entry| steps_passed[entry.person] = 1);
        }
        for answer in engine::inspect(&self.plan.extraction, inputs, &question, 0..people.len())? {
            let steps = if answer.is_entry { usize::MAX } else { 2 + answer.criteria_met };
            steps_passed[answer.person] = steps.max(steps_passed[answer.person]);
        }
        Ok(steps_passed)
    }
}

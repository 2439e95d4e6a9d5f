//! Runs the steps in a session, and brings back counts and the columns of cohorts. No id comes back.

mod activity;
mod attrition;
mod extraction;
mod groups;
mod inventory;
mod overview;
mod runner;

use std::sync::Mutex;

use super::load;
use super::sessions::{self, Session};
use super::tree::SqlStatement;
use crate::base::diagnostic::Diagnostic;
use crate::data::overview::activity::{OtherRows, Survey};
use crate::data::{Mapping, Request};
use runner::StepRunner;
pub use runner::Warehouse;

impl Warehouse {
    /// Connects to the mapping's `[engine]`, once it is clear that the study can run there.
    pub fn connect(mapping: &Mapping, request: Request) -> Result<Warehouse, Diagnostic> {
        let engine = mapping.engine.as_ref().expect("only a site with an engine connects");
        load::check(mapping, request.codes)?;
        request.progress.begin("Connecting", None);
        Warehouse::load(sessions::connect(engine, (mapping, request.location))?, mapping, request)
    }

    pub fn load(
        mut session: Box<dyn Session>,
        mapping: &Mapping,
        request: Request,
    ) -> Result<Warehouse, Diagnostic> {
        request.progress.begin("Reading the data", None);
        let profile = session.dialect().profile();
        // All that reads the site's tables sees them as of one moment.
        profile
            .settings
            .iter()
            .chain(&profile.begin)
            .try_for_each(|setting| session.execute(setting))?;
        let mut runner = StepRunner::new(session);
        let loaded = runner.load(mapping, request)?;
        let inventory = inventory::read(&mut runner, &loaded, mapping, request)?;
        if profile.begin.is_some() {
            runner.execute(&SqlStatement::Commit)?;
        }
        runner.keep_steps();
        Ok(Warehouse { inventory, loaded, runner: Mutex::new(runner) })
    }

    /// Loads the rows of other codes in the same session, counts them, and drops them again.
    pub fn other_rows(
        &self,
        mapping: &Mapping,
        request: Request,
        survey: Survey,
    ) -> Result<OtherRows, Diagnostic> {
        let runner = &mut *self.runner();
        let counted = runner.load(mapping, request).and_then(|loaded| {
            Ok(OtherRows {
                vocabulary: inventory::vocabulary(runner, &loaded, mapping, request)?,
                systems: overview::systems(runner, &loaded)?,
                series: activity::series(runner, &loaded, survey)?,
            })
        });
        runner.steps.waiting.clear();
        runner.drop_steps()?;
        counted
    }
}

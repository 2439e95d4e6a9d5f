//! A compiled study, and the loading of its data.

use std::path::Path;

use super::listing;
use super::opened::{Opened, Options};
use super::site::Site;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::source::SourceId;
use crate::compile;
use crate::data::Store;
use crate::plan::{Plan, Schema};
use crate::results::Listing;
use crate::run::messages::{Failure, Messages};
use crate::sql::{self, DialectRef, Warehouse, sessions::Session};

/// A compiled study, with the site that it was compiled for.
pub struct Study {
    pub plan: Plan,
    /// Whether its report withholds the effects on real outcomes.
    pub is_blind: bool,
    pub(in crate::run) schema: Schema,
    pub(in crate::run) site: Site,
    pub(in crate::run) listings: Vec<(SourceId, Listing)>,
}

impl Study {
    /// Reads no row of data.
    pub fn open(path: &Path, options: &Options, messages: &mut Messages) -> Result<Study, Failure> {
        let opened = Opened::new(path, options, messages)?;
        let plan = opened.compile(compile::compile, messages);
        let mut study = Study::new(opened, plan, messages)?;
        if study.site.mapping.keep_columns(|name| study.plan.may_read_column(name)) {
            study.schema = study.site.mapping.schema();
        }
        Ok(study)
    }

    pub(in crate::run) fn new(
        opened: Opened,
        plan: Option<Plan>,
        messages: &Messages,
    ) -> Result<Study, Failure> {
        let mut spans = messages.diagnostics.iter().filter_map(Diagnostic::span);
        let is_in_override = spans
            .any(|span| opened.overrides.values().any(|value| value.span.source == span.source));
        let plan = plan
            .filter(|_| !messages.diagnostics.iter().any(Diagnostic::is_error))
            .ok_or(if is_in_override { Failure::Usage } else { Failure::Input })?;
        let listings = listing::of(&opened.program, opened.files.names(), &messages.sources);
        Ok(Study { plan, is_blind: false, schema: opened.schema, site: opened.site, listings })
    }

    pub fn load(&self, progress: &dyn Progress) -> Result<Store, Diagnostic> {
        self.site.load(&self.plan.needed_codes(), &self.plan.rolled_up_systems(), false, progress)
    }

    /// As [`Study::load`], in a session of the caller's.
    pub fn load_in(
        &self,
        session: Box<dyn Session>,
        progress: &dyn Progress,
    ) -> Result<Warehouse, Diagnostic> {
        let codes = self.plan.needed_codes();
        let rolled_up = &self.plan.rolled_up_systems();
        let request = crate::data::Request { rolled_up, ..self.site.request(&codes, progress) };
        Warehouse::load(session, &self.site.mapping, request)
    }

    pub fn script(&self, dialect: DialectRef) -> Result<String, Diagnostic> {
        sql::script(&self.plan, (&self.site.mapping, &self.site.location), dialect)
    }
}

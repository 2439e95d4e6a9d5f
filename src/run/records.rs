//! The seam between a study and whichever engine holds its data.

use std::collections::BTreeSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::data::overview::Overview;
use crate::data::overview::activity::{Activity, OtherRows, Survey};
use crate::data::overview::groups::Groups;
use crate::data::{self, Inventory, Mapping, Request, Store};
use crate::engine::{self, Inputs};
use crate::frame::{Classifiers, Frame, Frames, Sample};
use crate::plan::{CodeList, Extraction, FrameRequest};
use crate::sql::Warehouse;

#[derive(Clone, Copy)]
pub(super) enum Records<'a> {
    Loaded(&'a Store),
    Remote(&'a Warehouse),
}

/// What an extraction reads. The data is loaded once, however many extractions follow.
#[derive(Clone, Copy)]
pub(super) struct Extractor<'a> {
    pub records: Records<'a>,
    pub classifiers: &'a Classifiers,
    pub progress: &'a dyn Progress,
}

impl<'a> Records<'a> {
    pub fn inventory(self) -> &'a Inventory {
        match self {
            Records::Loaded(store) => &store.inventory,
            Records::Remote(warehouse) => &warehouse.inventory,
        }
    }

    pub fn overview(self, categories: &BTreeSet<&str>) -> Result<Overview, Diagnostic> {
        match self {
            Records::Loaded(store) => Ok(store.overview(categories)),
            Records::Remote(warehouse) => warehouse.overview(categories),
        }
    }

    pub fn find_members(self, groups: &mut Groups, lists: &[CodeList]) -> Result<(), Diagnostic> {
        match self {
            Records::Loaded(store) => engine::find_members(groups, lists, store),
            Records::Remote(warehouse) => warehouse.find_members(groups, lists)?,
        }
        Ok(())
    }

    pub fn activity(self, survey: Survey) -> Result<Activity, Diagnostic> {
        match self {
            Records::Loaded(store) => Ok(store.activity(survey)),
            Records::Remote(warehouse) => warehouse.activity(survey),
        }
    }

    /// Reads the data once more, for the codes of the request.
    pub fn other_rows(
        self,
        mapping: &Mapping,
        request: Request,
        survey: Survey,
    ) -> Result<OtherRows, Diagnostic> {
        match self {
            Records::Loaded(_) => Ok(data::load(mapping, request)?.into_other_rows(survey)),
            Records::Remote(warehouse) => warehouse.other_rows(mapping, request, survey),
        }
    }
}

impl<'a> From<Inputs<'a>> for Extractor<'a> {
    fn from(Inputs { store, classifiers, progress }: Inputs<'a>) -> Self {
        Extractor { records: Records::Loaded(store), classifiers, progress }
    }
}

impl Extractor<'_> {
    pub fn extract(self, extraction: &Extraction) -> Result<Frames, Diagnostic> {
        let Extractor { records, classifiers, progress } = self;
        match records {
            Records::Loaded(store) => {
                engine::extract(extraction, Inputs { store, classifiers, progress })
            }
            Records::Remote(warehouse) => {
                progress.begin("Building cohorts", None);
                warehouse.extract(extraction, classifiers)
            }
        }
    }

    /// One frame: ahead of the others, or of the entries that an analysis has drawn.
    pub fn frame(
        self,
        extraction: &Extraction,
        request: &FrameRequest,
        sample: Option<&Sample>,
    ) -> Result<Frame, Diagnostic> {
        let Extractor { records, classifiers, progress } = self;
        let inputs = |store| Inputs { store, classifiers, progress };
        match (records, sample) {
            (Records::Loaded(store), Some(sample)) => {
                engine::extract_sample(extraction, request, sample, inputs(store))
            }
            (Records::Loaded(store), None) => {
                engine::extract_frame(extraction, request, inputs(store))
            }
            (Records::Remote(warehouse), _) => {
                warehouse.extract_frame(extraction, request, sample, classifiers)
            }
        }
    }
}

//! The seam between a study and whichever engine holds its data.

use std::collections::BTreeSet;

use crate::base::code::CodeSet;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;

use crate::data::overview::Overview;
use crate::data::overview::activity::{Activity, OtherRows, Survey};
use crate::data::overview::groups::CountedGroups;
use crate::data::{self, Inventory, Mapping, Request, Store};
use crate::engine;

use crate::plan::CodeList;
use crate::sql::Warehouse;

#[derive(Clone, Copy)]
pub enum Dataset<'a> {
    Loaded(&'a Store),
    Remote(&'a Warehouse),
}

impl<'a> Dataset<'a> {
    pub fn inventory(self) -> &'a Inventory {
        match self {
            Dataset::Loaded(store) => &store.inventory,
            Dataset::Remote(warehouse) => &warehouse.inventory,
        }
    }

    pub fn overview(self, categories: &BTreeSet<&str>) -> Result<Overview, Diagnostic> {
        match self {
            Dataset::Loaded(store) => Ok(store.overview(categories)),
            Dataset::Remote(warehouse) => warehouse.overview(categories),
        }
    }

    /// The dated records of a set that have no time, and then those that have one.
    pub fn count_timed(self, set: &CodeSet, is_of_ends: bool) -> Result<Vec<Count>, Diagnostic> {
        match self {
            Dataset::Loaded(store) => Ok(engine::count_timed(set, is_of_ends, store)),
            Dataset::Remote(warehouse) => warehouse.count_timed(set, is_of_ends),
        }
    }

    pub fn find_members(
        self,
        groups: &mut CountedGroups,
        lists: &[CodeList],
    ) -> Result<(), Diagnostic> {
        match self {
            Dataset::Loaded(store) => engine::find_members(groups, lists, store),
            Dataset::Remote(warehouse) => warehouse.find_members(groups, lists)?,
        }
        Ok(())
    }

    pub fn activity(self, survey: Survey) -> Result<Activity, Diagnostic> {
        match self {
            Dataset::Loaded(store) => Ok(store.activity(survey)),
            Dataset::Remote(warehouse) => warehouse.activity(survey),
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
            Dataset::Loaded(_) => Ok(data::load(mapping, request)?.into_other_rows(survey)),
            Dataset::Remote(warehouse) => warehouse.other_rows(mapping, request, survey),
        }
    }
}

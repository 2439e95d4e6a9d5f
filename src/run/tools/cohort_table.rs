//! `studyc export --ohdsi`: the entries of many cohorts, as OHDSI's tools read them.

use std::path::Path;

use super::bench::ExampleStudy;
use super::export::date;
use super::table_file::{ExportedType, TableFile};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::engine::{self, Inputs, InspectedValue};
use crate::plan::{Cohort, CohortId};
use crate::run::checks::times::without_times;
use crate::run::records::Dataset;
use crate::run::tasks::prepare_inspection;

const ROWS_A_PART: usize = 1 << 16;

impl ExampleStudy {
    /// Gives the number of rows.
    pub fn export_cohort_table(
        self,
        name: Option<&str>,
        path: &Path,
        progress: &dyn Progress,
    ) -> Result<u64, Vec<Diagnostic>> {
        let numbered = self.numbered_cohorts(name)?;
        self.refuse_overwriting_input(path)?;
        TableFile::check_name(path)?;
        let study = &self.study;
        let extraction = self.extraction();
        let cohorts = Vec::from_iter(numbered.iter().map(|(_, id)| *id));
        let roots = cohorts.iter().flat_map(|id| extraction.lineage(*id)).flat_map(Cohort::roots);
        let roots = Vec::from_iter(roots);
        let store = &study.site.load(&self.codes(&[]), &Default::default(), true, progress)?;
        without_times(&study.plan, &[], Dataset::Loaded(store), study.site.policy)?;
        let runner = study.runner(Dataset::Loaded(store), progress);
        let (classifiers, _) = &prepare_inspection(runner, &roots, None)?;
        let entries =
            engine::entries_of(extraction, Inputs { store, classifiers, progress }, &cohorts)?;

        let ids = store.people.ids.iter().map(|id| id.parse().ok().map(InspectedValue::Whole));
        let (subject_type, subjects) = match ids.collect::<Option<Vec<_>>>() {
            Some(numbers) => (ExportedType::Whole, numbers),
            None => (
                ExportedType::Text,
                store.people.ids.iter().cloned().map(InspectedValue::Text).collect(),
            ),
        };
        let heading = [
            ("cohort_definition_id", ExportedType::Whole),
            ("subject_id", subject_type),
            ("cohort_start_date", ExportedType::Date),
            ("cohort_end_date", ExportedType::Date),
        ];
        let mut file =
            TableFile::create(path, heading.map(|(name, kind)| (name.to_owned(), kind)).into())?;
        let mut part = Vec::new();
        for ((number, _), entries) in numbered.iter().zip(&entries) {
            for entry in entries {
                let subject = subjects[entry.person as usize].clone();
                let number = InspectedValue::Whole((*number).into());
                part.push([number, subject, date(entry.index), date(entry.exit)]);
                if part.len() == ROWS_A_PART {
                    file.write(&part)?;
                    part.clear();
                }
            }
        }
        file.write(&part)?;
        file.finish()?;
        Ok(entries.iter().map(|entries| entries.len() as u64).sum())
    }

    /// The one that is named, or those with a `cohort_id:`, or else all that have an index, numbered from 1.
    fn numbered_cohorts(&self, name: Option<&str>) -> Result<Vec<(u32, CohortId)>, Diagnostic> {
        let cohorts = &self.extraction().cohorts;
        let mut chosen = Vec::from_iter((0..cohorts.len()).map(CohortId));
        chosen.sort_by_key(|id| cohorts[id.0].span);
        if let Some(name) = name {
            chosen = match self.cohorts_named(name)? {
                (named, None) => named,
                _ => Vec::new(),
            };
        } else if cohorts.iter().any(|cohort| cohort.number.is_some()) {
            chosen.retain(|id| cohorts[id.0].number.is_some());
        }
        chosen.retain(|id| cohorts[id.0].is_indexed);
        if chosen.is_empty() {
            let error = Diagnostic::error("OHDSI's table holds only cohorts that have an index");
            return Err(error.help("name one of those, or leave out `--ohdsi`"));
        }
        let numbered =
            chosen.into_iter().zip(1..).map(|(id, at)| (cohorts[id.0].number.unwrap_or(at), id));
        let mut numbered = Vec::from_iter(numbered);
        numbered.sort_unstable();
        Ok(numbered)
    }
}

//! `studyc export` of a `pathways` analysis: a row for each line of treatment.

use std::path::Path;

use super::bench::ExampleStudy;
use super::export::{date, first_cells, first_headings};
use super::table_file::{ExportedType, TableFile};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::data::Store;
use crate::engine::{self, FramePass, Inputs, InspectedValue};
use crate::frame::Frame;
use crate::methods::pathways::{self, PATHWAYS};
use crate::run::records::Dataset;
use crate::run::tasks::prepare_inspection;

const COLUMNS: [(&str, ExportedType); 5] = [
    ("line", ExportedType::Number),
    ("treatment", ExportedType::Text),
    ("start", ExportedType::Date),
    ("end", ExportedType::Date),
    ("ending", ExportedType::Text),
];

impl ExampleStudy {
    /// Its position among the analyses.
    pub(super) fn pathways_named(&self, name: &str) -> Option<usize> {
        self.study.plan.analyses.iter().position(|analysis| {
            analysis.naming.name == name && analysis.method.name == PATHWAYS.signature.name
        })
    }

    /// Gives the number of rows.
    pub(super) fn export_lines(
        &self,
        position: usize,
        path: &Path,
        progress: &dyn Progress,
    ) -> Result<u64, Vec<Diagnostic>> {
        self.refuse_overwriting_input(path)?;
        let heading = first_headings().into_iter().chain(COLUMNS);
        let heading = heading.map(|(name, kind)| (name.to_owned(), kind));
        let mut file = TableFile::create(path, heading.collect())?;
        let store = &self.study.site.load(
            &self.codes(&[]),
            &self.study.plan.rolled_up_systems(),
            true,
            progress,
        )?;
        let frame = self.frame_of(position, store, progress)?;
        let mut rows = Vec::new();
        let all = pathways::lines_of_entries(&self.study.plan.analyses[position], &frame);
        for (entry, lines) in all.iter().enumerate() {
            for (line, number) in lines.iter().zip(1..) {
                let dates = [frame.index[entry], frame.exit[entry]];
                let mut row = first_cells(store, frame.person[entry] as usize, dates);
                row.extend([
                    InspectedValue::Number(f64::from(number)),
                    InspectedValue::Text(pathways::treatment_key(&frame, &line.items)),
                    date(Some(line.first)),
                    date(Some(line.last).filter(|last| *last < Day::MAX)),
                    InspectedValue::Text(line.ending.name().to_owned()),
                ]);
                rows.push(row);
            }
        }
        file.write(&rows)?;
        file.finish()?;
        Ok(rows.len() as u64)
    }

    fn frame_of(
        &self,
        position: usize,
        store: &Store,
        progress: &dyn Progress,
    ) -> Result<Frame, Vec<Diagnostic>> {
        let analyses = &self.study.plan.analyses;
        let extraction = self.extraction();
        let request = &extraction.frames[analyses[position].frame];
        let sampler = analyses.iter().position(|other| Some(other.frame) == request.sampled_by);
        let runner = self.study.runner(Dataset::Loaded(store), progress);
        let (classifiers, sample) = &prepare_inspection(runner, &[], sampler)?;
        let inputs = Inputs { store, classifiers, progress };
        let pass = FramePass { extraction, inputs, requests: &[request], later: &[] };
        Ok(match sample {
            Some(sample) => engine::extract_sample(extraction, request, sample, inputs)?,
            None => pass.first()?.1.swap_remove(0),
        })
    }
}

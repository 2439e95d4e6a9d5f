//! Does one task, from what its edges bring: `extract` calls either engine, and `analyse` a method.

use super::graph::{AnalysisId, Job, Scenario, TaskEdge};
use super::matched_cohort::followed_sets;
use super::scheduler::{TaskInputs, TaskOutputs};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::{Progress, Unwatched};
use crate::base::random::{mix, stable_hash};
use crate::data::Store;
use crate::engine::{self, FramePass, Inputs, Retained};
use crate::frame::{Attrition, Classifier, Classifiers, Frame, Frames, Matches, Sample};
use crate::methods;
use crate::plan::{Analysis, FrameRequest, Plan};
use crate::results::{Draft, Policy};
use crate::run::checks::{late_outcomes, unrecorded};
use crate::run::records::Dataset;
use crate::sql::Warehouse;

/// Does the job of any task, and holds what all of them read.
#[derive(Clone, Copy)]
pub struct JobRunner<'a> {
    pub plan: &'a Plan,
    pub records: Dataset<'a>,
    pub policy: Policy,
    pub is_dummy: bool,
    pub progress: &'a dyn Progress,
}

/// In the order of the extraction's cohorts and code lists.
pub struct ExtractedCounts {
    pub attrition: Vec<Attrition>,
    pub matches: Vec<Matches>,
}

/// What goes along a [`TaskEdge`].
pub(super) enum Product<'a> {
    Classifier(Classifier),
    Counts(ExtractedCounts),
    Retained(Retained<'a>),
    /// The failure of a sample's frame is that of its analysis.
    Frame(Result<Frame, Diagnostic>),
    Sample(Sample),
    /// With any warning for the top of the report.
    Results(Box<Draft>, Option<Diagnostic>),
}

/// A task's needs, by their types.
#[derive(Default)]
struct JobInputs<'n, 'a> {
    classifiers: Classifiers,
    retained: Option<&'n Retained<'a>>,
    frame: Option<&'n Frame>,
    sample: Option<&'n Sample>,
    sources: Vec<&'n Draft>,
    variants: Vec<(&'a str, &'n Draft)>,
}

/// The counts are those of a first pass, and the frames are in the order of their requests.
type Extracted<'a> = (Option<ExtractedCounts>, Vec<Result<Frame, Diagnostic>>, Retained<'a>);

impl<'a> JobRunner<'a> {
    pub(super) fn run(
        self,
        job: &Job,
        needed: TaskInputs<TaskEdge, Product<'a>>,
    ) -> TaskOutputs<TaskEdge, Product<'a>> {
        let (Job::ExtractTraining(AnalysisId { scenario, .. })
        | Job::Fit(AnalysisId { scenario, .. })
        | Job::Analyse(AnalysisId { scenario, .. })
        | Job::StackOutcomes(AnalysisId { scenario, .. })
        | Job::Extract { scenario, .. }) = job;
        let scenario = Scenario::of(self.plan, *scenario);
        let given = self.inputs(scenario, &needed).and_then(|inputs| match job {
            Job::ExtractTraining(id) => {
                let frame = self.training_frame(scenario, id.position, &inputs.classifiers)?;
                Ok(vec![(TaskEdge::TrainingFrame(*id), Product::Frame(Ok(frame)))])
            }
            Job::Fit(id) => {
                let input = self.method_input(scenario, id.position, inputs);
                let model = methods::classifier(&methods::Input { progress: &Unwatched, ..input })?;
                Ok(vec![(TaskEdge::Classifier(*id), Product::Classifier(model))])
            }
            Job::Extract { now, later, .. } => self.extract(scenario, [now, later], &inputs),
            Job::Analyse(id) => self.analyse(scenario, *id, inputs),
            Job::StackOutcomes(id) => {
                let draft =
                    methods::stack_outcomes(&scenario.analyses[id.position], &inputs.sources);
                Ok(vec![(TaskEdge::Results(*id), Product::Results(Box::new(draft), None))])
            }
        });
        given.map_err(|error| match scenario.label {
            Some(label) => error.note(format!("this is with `vary: {label}`")),
            None => error,
        })
    }

    fn inputs<'n>(
        self,
        scenario: Scenario,
        needed: &'n TaskInputs<TaskEdge, Product<'a>>,
    ) -> Result<JobInputs<'n, 'a>, Diagnostic> {
        let mut inputs = JobInputs::default();
        for (edge, product) in needed {
            match (edge, &**product) {
                (TaskEdge::Classifier(id), Product::Classifier(classifier)) => {
                    let name = &scenario.analyses[id.position].naming.name;
                    inputs.classifiers.insert(name.clone(), classifier.clone());
                }
                (_, Product::Retained(retained)) => inputs.retained = Some(retained),
                (_, Product::Frame(frame)) => {
                    inputs.frame = Some(frame.as_ref().map_err(Clone::clone)?)
                }
                (_, Product::Sample(sample)) => inputs.sample = Some(sample),
                (TaskEdge::Results(id), Product::Results(draft, _)) => {
                    match Scenario::of(self.plan, id.scenario).label {
                        Some(label) if id.scenario != scenario.number => {
                            inputs.variants.push((label, draft))
                        }
                        _ => inputs.sources.push(draft),
                    }
                }
                _ => {
                    unreachable!("an edge has a product of its type, and no task needs the counts")
                }
            }
        }
        Ok(inputs)
    }

    fn training_frame(
        self,
        Scenario { extraction, analyses, .. }: Scenario,
        position: usize,
        classifiers: &Classifiers,
    ) -> Result<Frame, Diagnostic> {
        let request = &extraction.frames[analyses[position].frame];
        match self.records {
            Dataset::Loaded(store) => {
                let inputs = Inputs { store, classifiers, progress: &Unwatched };
                let pass = FramePass { extraction, inputs, requests: &[request], later: &[] };
                Ok(pass.first()?.1.swap_remove(0))
            }
            Dataset::Remote(warehouse) => {
                warehouse.extract_frame(extraction, request, None, classifiers)
            }
        }
    }

    fn extract(
        self,
        scenario: Scenario<'a>,
        [now, later]: [&[usize]; 2],
        inputs: &JobInputs<'_, 'a>,
    ) -> TaskOutputs<TaskEdge, Product<'a>> {
        let (counts, frames, retained) = match self.records {
            Dataset::Loaded(store) => self.extract_loaded(store, scenario, [now, later], inputs)?,
            Dataset::Remote(warehouse) => self.extract_remote(warehouse, scenario, now, inputs)?,
        };
        let edges = now.iter().map(|position| TaskEdge::Frame(scenario.id(*position)));
        let mut given = Vec::from_iter(edges.zip(frames.into_iter().map(Product::Frame)));
        let next = later.first().map(|position| TaskEdge::Retained(scenario.id(*position)));
        given.extend(next.zip(Some(Product::Retained(retained))));
        let counts = counts.filter(|_| scenario.label.is_none());
        given.extend(counts.map(|counts| (TaskEdge::Counts, Product::Counts(counts))));
        Ok(given)
    }

    fn extract_loaded(
        self,
        store: &Store,
        scenario: Scenario<'a>,
        positions: [&[usize]; 2],
        JobInputs { classifiers, retained, sample, .. }: &JobInputs<'_, 'a>,
    ) -> Result<Extracted<'a>, Diagnostic> {
        let extraction = scenario.extraction;
        let [now, later] = positions.map(|positions| requests(scenario, positions));
        let inputs = Inputs { store, classifiers, progress: self.cohorts_progress(scenario) };
        let pass = FramePass { extraction, inputs, requests: &now, later: &later };
        let retained = match (retained, sample) {
            (Some(retained), _) => Retained::clone(retained),
            (None, Some(sample)) => Retained::of_sample(sample, &now[0].cohorts, store),
            (None, None) => {
                inputs.progress.begin("Building cohorts", Some(store.people.count() as u64));
                let (attrition, frames, retained) = pass.first()?;
                let lists = if scenario.label.is_none() { &extraction.code_lists[..] } else { &[] };
                let counts =
                    ExtractedCounts { attrition, matches: engine::count_matches(lists, store) };
                return Ok((Some(counts), frames.into_iter().map(Ok).collect(), retained));
            }
        };
        let (frames, retained) = pass.resume(retained);
        Ok((None, frames, retained))
    }

    fn extract_remote(
        self,
        warehouse: &Warehouse,
        scenario: Scenario<'a>,
        positions: &[usize],
        JobInputs { classifiers, sample, .. }: &JobInputs,
    ) -> Result<Extracted<'a>, Diagnostic> {
        let Scenario { extraction, analyses, .. } = scenario;
        if sample.is_some() {
            let frames = (requests(scenario, positions).into_iter())
                .map(|request| warehouse.extract_frame(extraction, request, *sample, classifiers));
            return Ok((None, frames.collect(), Retained::default()));
        }
        self.cohorts_progress(scenario).begin("Building cohorts", None);
        let Frames { attrition, mut frames, matches } =
            warehouse.extract(extraction, classifiers)?;
        let frames =
            positions.iter().map(|at| Ok(std::mem::take(&mut frames[analyses[*at].frame])));
        Ok((Some(ExtractedCounts { attrition, matches }), frames.collect(), Retained::default()))
    }

    /// A variant's cohorts are built while the progress of the analyses is shown.
    fn cohorts_progress(self, scenario: Scenario) -> &'a dyn Progress {
        if scenario.label.is_none() { self.progress } else { &Unwatched }
    }

    fn method_input<'n>(
        self,
        scenario: Scenario<'a>,
        position: usize,
        JobInputs { frame, sample, sources, variants, .. }: JobInputs<'n, 'a>,
    ) -> methods::Input<'n> {
        let Scenario { extraction, analyses, .. } = scenario;
        let analysis @ Analysis { naming, .. } = &analyses[position];
        let stacked = extraction.frames[analysis.frame].cohorts.iter();
        methods::Input {
            analysis,
            extraction,
            frame: frame.expect("a method's task needs a frame"),
            sample,
            cohorts: match scenario.sampler(position) {
                Some(sampler) => vec![&analyses[sampler].naming],
                None => stacked.map(|id| &extraction.cohorts[id.0].naming).collect(),
            },
            variants,
            sources,
            progress: self.progress,
            policy: self.policy,
            is_dummy: self.is_dummy,
            is_variant: scenario.label.is_some(),
            seed: mix(mix(extraction.seed) ^ stable_hash(naming.name.as_bytes())),
        }
    }

    fn analyse(
        self,
        scenario: Scenario<'a>,
        id: AnalysisId,
        inputs: JobInputs<'_, 'a>,
    ) -> TaskOutputs<TaskEdge, Product<'a>> {
        let input = self.method_input(scenario, id.position, inputs);
        unrecorded::check(
            scenario.extraction,
            input.analysis,
            input.frame,
            self.records.inventory(),
        )?;
        let followed = input.sample.and_then(|sample| followed_sets(sample, input.frame));
        let input = match &followed {
            Some((sample, frame)) => methods::Input { sample: Some(sample), frame, ..input },
            None => input,
        };
        let weighted = input.sample.map(|sample| sample.weigh(input.frame.clone()));
        let input = methods::Input { frame: weighted.as_ref().unwrap_or(input.frame), ..input };
        let Analysis { naming, is_hidden, .. } = input.analysis;
        let (draft, sample) = methods::run(&input).map_err(|error| match is_hidden {
            true => error.note(format!("this is in `{}`", naming.name)),
            false => error,
        })?;
        self.progress.advance(1);
        let warning =
            late_outcomes::warning(scenario.extraction, input.analysis, input.frame, self.policy);
        let mut given = vec![(TaskEdge::Results(id), Product::Results(Box::new(draft), warning))];
        given.extend(sample.map(|sample| (TaskEdge::Sample(id), Product::Sample(sample))));
        Ok(given)
    }
}

fn requests<'a>(scenario: Scenario<'a>, positions: &[usize]) -> Vec<&'a FrameRequest> {
    positions.iter().map(|at| &scenario.extraction.frames[scenario.analyses[*at].frame]).collect()
}

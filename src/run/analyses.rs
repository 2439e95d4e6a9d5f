//! Runs the analyses: the variants first, and each after any whose sample or results it needs.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::records::Extractor;
use super::{late_outcomes, models};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Unwatched;
use crate::base::random::{mix, stable_hash};
use crate::frame::{Frames, Sample};
use crate::methods;
use crate::plan::{Analysis, Extraction, Plan};
use crate::results::{Draft, Place, Policy};

type Drafts = BTreeMap<String, Draft>;

struct Stage<'a> {
    extraction: &'a Extraction,
    analyses: &'a [Analysis],
    frames: &'a Frames,
    inputs: Extractor<'a>,
    policy: Policy,
    /// Each variant's results, by its label.
    variants: &'a BTreeMap<&'a str, Drafts>,
}

#[derive(Default)]
pub(super) struct Analysed {
    pub results: Drafts,
    /// The results that `vary:` quotes.
    pub variants: Vec<Draft>,
    /// For the top of the report.
    pub warnings: Vec<Diagnostic>,
    /// By the frame that each was drawn from.
    samples: BTreeMap<usize, Sample>,
}

struct Done {
    draft: Draft,
    sample: Option<Sample>,
    warning: Option<Diagnostic>,
}

pub(super) fn run_all(
    plan: &Plan,
    frames: &Frames,
    inputs: Extractor,
    policy: Policy,
) -> Result<Analysed, Vec<Diagnostic>> {
    let count = plan.analyses.len()
        + plan.variants.iter().map(|variant| variant.analyses.len()).sum::<usize>();
    inputs.progress.begin("Running analyses", Some(count as u64));
    let mut variants = BTreeMap::new();
    for variant in &plan.variants {
        let (extraction, analyses) = (&variant.extraction, &variant.analyses);
        let results = models::fit(extraction, analyses, &[], inputs, policy)
            .map_err(|error| vec![error])
            .and_then(|classifiers| {
                let inputs = Extractor { classifiers: &classifiers, ..inputs };
                let frames = &Extractor { progress: &Unwatched, ..inputs }
                    .extract(extraction)
                    .map_err(|error| vec![error])?;
                Stage { extraction, analyses, frames, inputs, policy, variants: &BTreeMap::new() }
                    .run()
                    .map(|analysed| analysed.results)
            });
        let in_variant =
            |error: Diagnostic| error.note(format!("this is with `vary: {}`", variant.label));
        variants.insert(
            variant.label.as_str(),
            results.map_err(|errors| Vec::from_iter(errors.into_iter().map(in_variant)))?,
        );
    }
    let analysed = Stage {
        extraction: &plan.extraction,
        analyses: &plan.analyses,
        frames,
        inputs,
        policy,
        variants: &variants,
    }
    .run()?;
    let variants = variants.into_values().flat_map(Drafts::into_values);
    let variants = variants.map(|draft| draft.placed(Place::Variant)).collect();
    Ok(Analysed { variants, samples: BTreeMap::new(), ..analysed })
}

/// The samples that some analyses draw, by the frames that they are drawn from.
pub(super) fn samples(
    extraction: &Extraction,
    analyses: &[Analysis],
    inputs: Extractor,
    policy: Policy,
) -> Result<BTreeMap<usize, Sample>, Vec<Diagnostic>> {
    let frames = &inputs.extract(extraction)?;
    Ok(Stage { extraction, analyses, frames, inputs, policy, variants: &BTreeMap::new() }
        .run()?
        .samples)
}

pub(super) fn seed_of(extraction: &Extraction, analysis: &Analysis) -> u64 {
    mix(mix(extraction.seed) ^ stable_hash(analysis.naming.name.as_bytes()))
}

impl Stage<'_> {
    fn run(&self) -> Result<Analysed, Vec<Diagnostic>> {
        let Analysed { mut results, mut warnings, mut samples, variants } = Analysed::default();
        let mut waiting = Vec::from_iter(self.analyses);
        while !waiting.is_empty() {
            let is_due = |analysis: &mut &Analysis| {
                self.extraction.frames[analysis.frame]
                    .sampled_by
                    .is_none_or(|frame| samples.contains_key(&frame))
                    && analysis.sources().all(|name| results.contains_key(name))
            };
            let due = Vec::from_iter(waiting.extract_if(.., is_due)).into_par_iter();
            let done: Vec<_> = due
                .map(|analysis| (analysis.frame, self.analyse(analysis, &samples, &results)))
                .collect();
            let mut errors = Vec::new();
            for (frame, outcome) in done {
                match outcome {
                    Ok(Done { draft, sample, warning }) => {
                        // Analyses of one outcome in one cohort say the same.
                        let is_new = |new: &Diagnostic| {
                            warnings.iter().all(|said| said.message != new.message)
                        };
                        let warning = warning.filter(is_new);
                        warnings.extend(warning);
                        results.insert(draft.layout().name.clone(), draft);
                        samples.extend(sample.map(|sample| (frame, sample)));
                    }
                    Err(error) => errors.push(error),
                }
            }
            if !errors.is_empty() {
                return Err(errors);
            }
        }
        Ok(Analysed { results, warnings, samples, variants })
    }

    /// `samples` are keyed by the frame that each was drawn from.
    fn analyse(
        &self,
        analysis: &Analysis,
        samples: &BTreeMap<usize, Sample>,
        earlier: &Drafts,
    ) -> Result<Done, Diagnostic> {
        let (extraction, name) = (self.extraction, &analysis.naming.name);
        let request = &extraction.frames[analysis.frame];
        let sample = request.sampled_by.map(|frame| &samples[&frame]);
        let own_frame = sample
            .map(|sample| self.inputs.frame(extraction, request, Some(sample)))
            .transpose()?
            .zip(sample)
            .map(|(frame, sample)| sample.weigh(frame));
        let cohorts =
            match self.analyses.iter().find(|other| Some(other.frame) == request.sampled_by) {
                Some(sampler) => vec![&sampler.naming],
                None => request.cohorts.iter().map(|id| &extraction.cohorts[id.0].naming).collect(),
            };
        let variants = analysis.variants.iter().filter_map(|label| {
            Some((label.as_str(), self.variants.get(label.as_str())?.get(name)?))
        });
        let input = methods::Input {
            analysis,
            frame: own_frame.as_ref().unwrap_or(&self.frames.frames[analysis.frame]),
            sample,
            cohorts,
            variants: variants.collect(),
            sources: analysis.sources().map(|name| &earlier[name]).collect(),
            progress: self.inputs.progress,
            policy: self.policy,
            seed: seed_of(extraction, analysis),
        };
        let (draft, drawn) = methods::run(&input)?;
        self.inputs.progress.advance(1);
        let warning = late_outcomes::warning(extraction, analysis, input.frame, self.policy);
        Ok(Done { draft, sample: drawn, warning })
    }
}

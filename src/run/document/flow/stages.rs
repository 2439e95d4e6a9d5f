//! The boxes that follow a cohort: its arms, those whom a sample keeps, and those analysed.

use super::arms::{AnalysedCounts, FlowArm};
use crate::phrase;
use crate::plan::{Analysis, CohortId, Plan, Sampling};
use crate::results::{ArmFlow, FlowStep, Phrase, Published, Shown};
use crate::run::document::addresses::ResultsByName;

pub struct FlowPath {
    sample: Option<(Sampling, AnalysedCounts)>,
    analysis: Option<AnalysedCounts>,
}

fn of_outcomes<'a>(
    analyses: impl Iterator<Item = &'a Analysis>,
    plan: &Plan,
    results: &ResultsByName,
) -> impl Iterator<Item = AnalysedCounts> {
    let with_outcome = analyses.filter(|analysis| analysis.estimates_outcome());
    with_outcome.filter_map(|it| AnalysedCounts::new(it, plan, results.get(&it.naming.name)?))
}

impl FlowPath {
    /// To the first analysis that has arms or is self-controlled, or else to the first that leaves someone out.
    pub fn direct<'a>(
        analyses: impl Iterator<Item = &'a Analysis>,
        plan: &Plan,
        results: &ResultsByName,
    ) -> Option<FlowPath> {
        let all = of_outcomes(analyses, plan, results);
        let telling = all.filter(|counts| counts.has_comparison() || !counts.left_out.is_empty());
        let first = telling.min_by_key(|counts| !counts.has_comparison())?;
        Some(FlowPath { sample: None, analysis: Some(first) })
    }

    /// Through a sample to the first analysis of its arms, or else to its first of an outcome.
    pub fn sampled(sampler: &Analysis, plan: &Plan, results: &ResultsByName) -> Option<FlowPath> {
        let published = results.get(&sampler.naming.name)?;
        let mut sample = AnalysedCounts::new(sampler, plan, published)?;
        let sampling = sampler.method.draws?;
        if sampling == Sampling::RiskSets {
            let titles = match plan.draws_matched_cohort(sampler) {
                true => ["Newly exposed", "Comparators"],
                false => ["Cases", "Controls"],
            };
            let arms = titles.into_iter().zip(["sets", "controls"]).map(|(title, value)| {
                let size = published.cell(published.layout().value(value)).clone();
                FlowArm { size, ..FlowArm::new(title, |_| Shown::Undefined) }
            });
            sample.arms = arms.collect();
        }
        sample.arms.first()?;
        let cohort = plan.extraction.frames[sampler.frame].cohorts[0];
        let all = of_outcomes(analyses_of(plan, cohort, Some(sampler.frame)), plan, results);
        let analysis = all.min_by_key(|counts| !has_same_arms(&sample, counts));
        Some(FlowPath { sample: Some((sampling, sample)), analysis })
    }
}

fn has_same_arms(sample: &AnalysedCounts, analysis: &AnalysedCounts) -> bool {
    sample.variable.is_some()
        && sample.variable == analysis.variable
        && sample.arms.iter().all(|arm| analysis.arm(&arm.title).is_some())
}

/// Copies the counts that it shows into the results that will hold the chart.
pub struct FlowBuilder<'a> {
    published: &'a mut Published,
    flow: ArmFlow,
}

impl<'a> FlowBuilder<'a> {
    pub fn new(published: &'a mut Published) -> Self {
        FlowBuilder { published, flow: ArmFlow::default() }
    }

    /// Also gives the sentences that the caption needs, with a space in front.
    pub fn follow(mut self, path: &FlowPath) -> (ArmFlow, Phrase) {
        let mut caption = Phrase::default();
        if let Some((sampling, sample)) = &path.sample {
            self.add_sample(*sampling, sample);
            caption = phrase![format!(" The sample is “{}”.", sample.title)];
            if *sampling == Sampling::RiskSets {
                caption = caption.then(" A person may be in several sets.");
            }
        }
        let Some(analysis) = &path.analysis else { return (self.flow, caption) };
        self.flow.reaches_analysis = true;
        caption = caption.then(format!(" The analysis is “{}”.", analysis.title));
        match &path.sample {
            None if analysis.is_of_cases => self.add_cases(analysis),
            None => self.add_analysis(analysis),
            Some((_, sample)) if has_same_arms(sample, analysis) => {
                self.add_analysed_arms(sample, analysis);
                let reasons =
                    self.reasons(analysis).map(|it| phrase![" Left out of it: ", it, "."]);
                caption = caption.then(reasons.unwrap_or_default());
            }
            Some(_) => self.flow.joined = Some(self.step(analysis, "Analysed", true)),
        }
        if analysis.is_cloned && path.sample.is_none() {
            caption = caption.then(" Each entry is cloned into both arms.");
        }
        (self.flow, caption)
    }

    fn size(&mut self, size: &Shown) -> Phrase {
        match size {
            Shown::Undefined => Phrase::default(),
            _ => phrase!["n = ", self.published.add_cell(size.clone())],
        }
    }

    fn counts(&mut self, arm: &FlowArm) -> Phrase {
        arm.further.iter().fold(self.size(&arm.size), |counts, (words, count)| {
            phrase![counts, format!(";\n{words}: "), self.published.add_cell(count.clone())]
        })
    }

    fn reasons(&mut self, analysis: &AnalysedCounts) -> Option<Phrase> {
        let each = analysis.left_out.iter().map(|(words, count)| {
            phrase![format!("{words} ("), self.published.add_cell(count.clone()), ")"]
        });
        each.reduce(|earlier, next| phrase![earlier, ", ", next])
    }

    /// All whom an analysis uses, after those whom it leaves out.
    fn step(&mut self, analysis: &AnalysedCounts, heading: &str, has_events: bool) -> FlowStep {
        let removed = self.reasons(analysis).map(|reasons| ("Left out:".to_owned(), reasons));
        let whole = &analysis.whole;
        let counts = if has_events { self.counts(whole) } else { self.size(&whole.size) };
        FlowStep { removed, remaining: (heading.to_owned(), counts) }
    }

    fn add_arms(&mut self, arms: &[FlowArm]) {
        for arm in arms {
            let remaining = (arm.title.clone(), self.counts(arm));
            self.flow.arms.push(vec![FlowStep { removed: None, remaining }]);
        }
    }

    /// The chart is that of the analysis's cohort.
    fn add_cases(&mut self, analysis: &AnalysedCounts) {
        let cohort = self.published.cell(self.published.layout().value("n"));
        let others = cohort.remainder([&analysis.whole.size]);
        let removed = (others != Shown::Count(0))
            .then(|| ("Not a case, or left out".to_owned(), self.size(&others)));
        let remaining = ("Cases analysed".to_owned(), self.counts(&analysis.whole));
        self.flow.trunk.push(FlowStep { removed, remaining });
    }

    fn add_analysis(&mut self, analysis: &AnalysedCounts) {
        if !analysis.left_out.is_empty() {
            let step = self.step(analysis, "Analysed", analysis.arms.is_empty());
            self.flow.trunk.push(step);
        }
        self.add_arms(&analysis.arms);
    }

    fn add_sample(&mut self, sampling: Sampling, sample: &AnalysedCounts) {
        if !sample.left_out.is_empty() {
            let step = self.step(sample, "Remaining", false);
            self.flow.trunk.push(step);
        }
        self.add_arms(&sample.arms);
        let [lost, kept] = match sampling {
            Sampling::Matched => ["Not matched", "Matched"],
            Sampling::Weighted => ["Not kept", "Weighted"],
            Sampling::Stratified => ["Not kept", "Stratified"],
            Sampling::RiskSets => return,
        };
        for (at, arm) in sample.arms.iter().enumerate() {
            let is_whole = arm.size == arm.kept && arm.size != Shown::Masked;
            let removed =
                (!is_whole).then(|| (lost.to_owned(), self.size(&arm.size.remainder([&arm.kept]))));
            let remaining = (kept.to_owned(), self.size(&arm.kept));
            self.flow.arms[at].push(FlowStep { removed, remaining });
        }
    }

    fn add_analysed_arms(&mut self, sample: &AnalysedCounts, analysis: &AnalysedCounts) {
        for (at, arm) in sample.arms.iter().enumerate() {
            let Some(analysed) = analysis.arm(&arm.title) else { continue };
            // The caption has the total, where rounding hides how many each arm loses.
            let lost = arm.kept.remainder([&analysed.size]);
            let has_loss = !analysis.left_out.is_empty() && lost.number() > Some(0.0);
            let removed = has_loss.then(|| ("Left out".to_owned(), self.size(&lost)));
            let remaining = ("Analysed".to_owned(), self.counts(analysed));
            self.flow.arms[at].push(FlowStep { removed, remaining });
        }
    }
}

/// Those of this cohort alone, or of a sample of it, in the study's order.
pub fn analyses_of(
    plan: &Plan,
    cohort: CohortId,
    sampled_by: Option<usize>,
) -> impl Iterator<Item = &Analysis> + Clone {
    plan.outlined_analyses().filter(move |analysis| {
        let frame = &plan.extraction.frames[analysis.frame];
        frame.cohorts == [cohort] && frame.sampled_by == sampled_by
    })
}

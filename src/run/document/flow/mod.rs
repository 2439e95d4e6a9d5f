//! Carries a cohort's flow chart on through its arms and its sample to those analysed, from
//! published counts only.

mod arms;
mod stages;

use super::addresses::ResultsByName;
use crate::phrase;
use crate::plan::{Analysis, CohortId, Plan};
use crate::results::{ArmFlow, Chart, Exhibit, Figure, FlowStep, Published};
use stages::{FlowBuilder, FlowPath, analyses_of};

/// Where an appendix has the way from the rows of the files to the cases, the chart of each cohort
/// that is drawn from everyone starts with that. Its last box is their first.
pub(super) fn start_from_rows(plan: &Plan, results: &mut ResultsByName, appendices: &[Published]) {
    let mut charts =
        appendices.iter().flat_map(|data| data.layout().exhibits.iter().map(move |it| (data, it)));
    let Some((data, Exhibit::Figure(Figure { chart: Chart::Flow(earlier), .. }))) =
        charts.find(|(_, it)| is_flow_chart(it))
    else {
        return;
    };
    for cohort in plan.extraction.cohorts.iter().filter(|cohort| cohort.parent.is_none()) {
        let Some(published) = results.get_mut(&cohort.naming.name) else { continue };
        let Some(at) = published.layout().exhibits.iter().position(is_flow_chart) else { continue };
        let mut copied = Vec::new();
        for FlowStep { removed, remaining: (heading, size) } in earlier {
            let removed = removed
                .as_ref()
                .map(|(why, count)| (why.clone(), published.copy_phrase(data, count)));
            copied.push(FlowStep {
                removed,
                remaining: (heading.clone(), published.copy_phrase(data, size)),
            });
        }
        if let Exhibit::Figure(Figure { chart: Chart::Flow(steps), .. }) =
            &mut published.layout_mut().exhibits[at]
        {
            steps[0].removed = copied.pop().and_then(|last| last.removed);
            steps.splice(..0, copied);
        }
    }
}

/// A cohort's own chart follows its first sample, or else its first analysis of arms. Any other
/// sample gets a chart in its own section.
pub(super) fn extend_charts(plan: &Plan, results: &mut ResultsByName) {
    for (position, cohort) in plan.extraction.cohorts.iter().enumerate() {
        let Some(mut published) = results.remove(&cohort.naming.name) else { continue };
        let of_cohort = analyses_of(plan, CohortId(position), None);
        let samplers = of_cohort.clone().filter(|analysis| analysis.method.draws.is_some());
        let mut samplers = Vec::from_iter(samplers);
        if let Some(at) = published.layout().exhibits.iter().position(is_flow_chart) {
            let path = match samplers.is_empty() {
                true => FlowPath::direct(of_cohort, plan, results),
                false => FlowPath::sampled(samplers.remove(0), plan, results),
            };
            path.into_iter().for_each(|path| extend(&mut published, at, &path));
        }
        for sampler in samplers {
            add_own_chart(&published, sampler, plan, results);
        }
        results.insert(cohort.naming.name.clone(), published);
    }
}

fn is_flow_chart(exhibit: &Exhibit) -> bool {
    matches!(exhibit, Exhibit::Figure(Figure { chart: Chart::Flow(_), .. }))
}

fn extend(cohort: &mut Published, position: usize, path: &FlowPath) {
    let (mut flow, words) = FlowBuilder::new(cohort).follow(path);
    let Exhibit::Figure(figure) = &mut cohort.layout_mut().exhibits[position] else { return };
    let Chart::Flow(steps) = &mut figure.chart else { return };
    flow.trunk.splice(..0, std::mem::take(steps));
    figure.chart = Chart::ArmFlow(flow);
    figure.caption = phrase![figure.caption.clone(), words];
}

fn add_own_chart(cohort: &Published, sampler: &Analysis, plan: &Plan, results: &mut ResultsByName) {
    let Some(path) = FlowPath::sampled(sampler, plan, results) else { return };
    let Some(published) = results.get_mut(&sampler.naming.name) else { return };
    let title = &cohort.layout().title;
    let size = published.add_cell(cohort.cell(cohort.layout().value("n")).clone());
    let start = FlowStep { removed: None, remaining: (title.clone(), phrase!["n = ", size]) };
    let (mut flow, words): (ArmFlow, _) = FlowBuilder::new(published).follow(&path);
    flow.trunk.insert(0, start);
    let caption = phrase![format!("What became of the cohort “{title}”."), words];
    published.show(Figure { name: "flow", caption, chart: Chart::ArmFlow(flow) });
}

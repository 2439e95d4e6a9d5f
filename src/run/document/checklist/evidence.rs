//! What a guideline's item may need, and where a report has it.

use crate::base::text::contains_letters;
use crate::plan::{Analysis, CONTROLS_SETTING, OutlinePart, Plan, Sampling};
use crate::results::{Chart, Exhibit, Figure, Published, ReportPlace};
use crate::run::document::addresses::ResultsByName;

/// An item points at no more than so many parts for each of its needs.
const MOST_PLACES: usize = 4;

pub enum ItemNeed {
    /// A `text` with this in its title.
    Text(&'static str),
    /// The table of a trial's protocol, or else a `text` with this in its title.
    TrialProtocol(&'static str),
    /// The Methods section, where the study has such a part.
    Methods(Feature),
    /// The results of such a part, unless they are withheld.
    Results(Feature),
    DesignDiagram,
    FlowChart,
    /// One that goes on to those analysed.
    FullFlowChart,
    Definitions,
    CodeLists,
    /// What became of the rows of the data.
    Ledger,
    Source,
}

#[derive(Clone, Copy)]
pub enum Feature {
    Cohort,
    FollowUp,
    Outcome,
    OutcomeByGroup,
    AnyAnalysis,
    Description,
    DescriptionByGroup,
    Matching,
    Adjustment,
    CrudeAndAdjusted,
    PersonTime,
    AbsoluteRisk,
    /// A difference and a ratio of risks.
    RiskContrast,
    Subgroups,
    Sensitivity,
    /// Subgroups, sensitivity analyses or negative controls.
    FurtherAnalyses,
    /// Of balance, of proportional hazards, by negative controls, or of a case series.
    Diagnostics,
    Trial,
    Disproportionality,
    /// Descriptions of reports, and their times to onset.
    ReportDescription,
    /// Disproportionality within groups, over time or under other settings.
    SignalSensitivity,
}

impl ItemNeed {
    /// The words for a report that does not have it.
    pub fn lack(&self) -> String {
        match self {
            ItemNeed::Text(title) | ItemNeed::TrialProtocol(title) => {
                return format!("no text titled “{title}”");
            }
            ItemNeed::Methods(feature) => return format!("the study has no {}", feature.words()),
            ItemNeed::Results(feature) => {
                return format!("the report shows no {}", feature.words());
            }
            ItemNeed::DesignDiagram => "no design diagram",
            ItemNeed::FlowChart => "no flow chart",
            ItemNeed::FullFlowChart => "no flow chart that reaches those analysed",
            ItemNeed::Definitions => "no definitions",
            ItemNeed::CodeLists => "no code lists",
            ItemNeed::Ledger | ItemNeed::Source => "no account of the data",
        }
        .to_owned()
    }
}

impl Feature {
    fn words(self) -> &'static str {
        match self {
            Feature::Cohort => "cohort with criteria",
            Feature::FollowUp => "follow-up from an index date",
            Feature::Outcome => "analysis of an outcome",
            Feature::OutcomeByGroup => "outcomes by group",
            Feature::AnyAnalysis => "analysis",
            Feature::Description | Feature::ReportDescription => "table of characteristics",
            Feature::DescriptionByGroup => "table of characteristics by group",
            Feature::Matching => "matching",
            Feature::Adjustment => "control of confounding",
            Feature::CrudeAndAdjusted => "crude estimate beside an adjusted one",
            Feature::PersonTime => "person-time",
            Feature::AbsoluteRisk => "absolute risks or rates",
            Feature::RiskContrast => "difference and ratio of risks",
            Feature::Subgroups => "subgroups",
            Feature::Sensitivity | Feature::SignalSensitivity => "sensitivity analysis",
            Feature::FurtherAnalyses => "further analyses",
            Feature::Diagnostics => "checks of assumptions",
            Feature::Trial => "emulated trial",
            Feature::Disproportionality => "disproportionality analysis",
        }
    }

    fn is_in(self, analysis: &Analysis, plan: &Plan) -> bool {
        let has =
            |settings: &[&str]| settings.iter().any(|it| analysis.setting_spans.contains_key(it));
        let is_by = |methods: &[&str]| methods.contains(&analysis.method.name);
        let frame = &plan.extraction.frames[analysis.frame];
        let draws = analysis.method.draws;
        match self {
            Feature::Cohort | Feature::FollowUp => false,
            Feature::Outcome => analysis.estimates_outcome(),
            Feature::OutcomeByGroup => {
                analysis.estimates_outcome() && has(&["exposure", "by", "treatment"])
            }
            Feature::AnyAnalysis => true,
            Feature::Description => is_by(&["describe"]),
            Feature::DescriptionByGroup => is_by(&["describe"]) && has(&["by"]),
            Feature::Matching => matches!(draws, Some(Sampling::Matched | Sampling::RiskSets)),
            Feature::Adjustment => {
                has(&["adjust", "standardise"])
                    || draws.is_some()
                    || analysis.method.self_controlled.is_some()
            }
            Feature::CrudeAndAdjusted => {
                has(&["adjust"]) && analysis.method.yields.columns("crude").is_some()
            }
            Feature::PersonTime => {
                is_by(&["cox", "incidence"])
                    || is_by(&["poisson"])
                        && analysis.method.yields.values.contains(&"person_years")
                        && frame.follow_up.is_some()
            }
            Feature::AbsoluteRisk => {
                is_by(&["survival", "trial", "incidence", "proportion"])
                    || analysis.choice("marginal") == Some("true")
            }
            Feature::RiskContrast => {
                is_by(&["trial"])
                    || is_by(&["survival"]) && has(&["by"]) && has(&["at"])
                    || analysis.choice("marginal") == Some("true")
            }
            Feature::Subgroups => has(&["subgroups"]),
            Feature::Sensitivity => !analysis.variants.is_empty(),
            Feature::FurtherAnalyses => has(&["subgroups", "vary", CONTROLS_SETTING]),
            Feature::Diagnostics => {
                has(&["propensity", CONTROLS_SETTING]) || is_by(&["cox", "sccs"])
            }
            Feature::Trial => is_by(&["trial"]),
            Feature::Disproportionality => is_by(&["disproportionality"]),
            Feature::ReportDescription => is_by(&["describe", "onset"]),
            Feature::SignalSensitivity => {
                is_by(&["disproportionality"]) && has(&["by", "over", "vary"])
            }
        }
    }

    /// Whether an analysis's first table is the one that shows it.
    fn is_in_first_table(self) -> bool {
        use Feature::*;
        !matches!(
            self,
            Subgroups
                | Sensitivity
                | FurtherAnalyses
                | Diagnostics
                | SignalSensitivity
                | AbsoluteRisk
                | RiskContrast
                | Trial
                | Matching
        )
    }
}

pub struct ReportContents<'a> {
    pub plan: &'a Plan,
    pub results: &'a ResultsByName,
    pub appendices: &'a [Published],
}

fn section(title: &str) -> ReportPlace {
    ReportPlace::Section(title.to_owned())
}

impl ReportContents<'_> {
    pub fn places(&self, evidence: &ItemNeed) -> Vec<ReportPlace> {
        let mut places = match evidence {
            ItemNeed::Text(word) => self.texts(word),
            ItemNeed::TrialProtocol(word) if self.is_own_text(evidence) => self.texts(word),
            ItemNeed::TrialProtocol(_) => self.results_with(Feature::Trial),
            ItemNeed::Methods(feature) => {
                Vec::from_iter(self.has(*feature).then(|| section("Methods")))
            }
            ItemNeed::Results(feature) => self.results_with(*feature),
            ItemNeed::DesignDiagram => {
                figures(self.cohorts(), |chart| matches!(chart, Chart::Timeline(_)))
            }
            ItemNeed::FlowChart => self.flow_charts(),
            ItemNeed::FullFlowChart => {
                let samples = self
                    .plan
                    .outlined_analyses()
                    .filter_map(|it| self.results.get(&it.naming.name));
                figures(
                    self.cohorts().chain(samples),
                    |chart| matches!(chart, Chart::ArmFlow(flow) if flow.reaches_analysis),
                )
            }
            ItemNeed::Definitions => self.appendix("definitions"),
            ItemNeed::CodeLists => self.appendix("code_lists"),
            ItemNeed::Ledger => self.appendix("data"),
            ItemNeed::Source => vec![section("Source")],
        };
        places.truncate(MOST_PLACES);
        places
    }

    pub fn is_own_text(&self, evidence: &ItemNeed) -> bool {
        match evidence {
            ItemNeed::TrialProtocol(_) => self.results_with(Feature::Trial).is_empty(),
            other => matches!(other, ItemNeed::Text(_)),
        }
    }

    fn texts(&self, word: &str) -> Vec<ReportPlace> {
        // “Limitation” is as good as “Limitations”.
        let stem = word.trim_end_matches('s');
        Vec::from_iter(self.plan.outline.iter().filter_map(|part| match part {
            OutlinePart::Text { title, .. } if contains_letters(title, stem) => {
                Some(section(title))
            }
            _ => None,
        }))
    }

    fn has(&self, feature: Feature) -> bool {
        let mut cohorts = self.plan.extraction.cohorts.iter();
        match feature {
            Feature::Cohort => cohorts.any(|cohort| !cohort.criteria.is_empty()),
            Feature::FollowUp => cohorts.any(|cohort| cohort.is_indexed && !cohort.ends.is_empty()),
            _ => self.plan.outlined_analyses().any(|analysis| feature.is_in(analysis, self.plan)),
        }
    }

    /// Those that are shown whole, and have something to show.
    fn shown(&self, name: &str) -> Option<&Published> {
        self.results.get(name).filter(|published| {
            let layout = published.layout();
            let has_table = layout
                .exhibits
                .iter()
                .any(|it| matches!(it, Exhibit::Grid(_) | Exhibit::Figure(_)));
            layout.withheld_tables.is_empty() && has_table
        })
    }

    fn results_with(&self, feature: Feature) -> Vec<ReportPlace> {
        let names = self.plan.outline.iter().filter_map(|part| match part {
            OutlinePart::Analysis(at) => {
                let analysis = &self.plan.analyses[*at];
                feature.is_in(analysis, self.plan).then_some(&analysis.naming.name)
            }
            OutlinePart::Table(table) => {
                let crude = table.columns.iter().filter(|column| column.is_crude).count();
                let has_both = (1..table.columns.len()).contains(&crude);
                let is_wanted = matches!(feature, Feature::Outcome)
                    || matches!(feature, Feature::CrudeAndAdjusted) && has_both;
                is_wanted.then_some(&table.naming.name)
            }
            _ => None,
        });
        Vec::from_iter(names.filter_map(|name| self.shown(name)).map(|published| {
            let layout = published.layout();
            // The first table of a trial is its protocol.
            match feature.is_in_first_table() && published.rows("arms").is_empty() {
                true => ReportPlace::FirstTable(layout.name.clone()),
                false => section(&layout.title),
            }
        }))
    }

    /// Without a cohort's, spontaneous reports still have one in the appendix on the data.
    fn flow_charts(&self) -> Vec<ReportPlace> {
        let is_flow = |chart: &Chart| matches!(chart, Chart::Flow(_) | Chart::ArmFlow(_));
        let of_cohorts = figures(self.cohorts(), is_flow);
        let is_in_appendix = !figures(self.appendices.iter(), is_flow).is_empty();
        if of_cohorts.is_empty() && is_in_appendix { self.appendix("data") } else { of_cohorts }
    }

    fn cohorts(&self) -> impl Iterator<Item = &Published> {
        self.plan
            .extraction
            .cohorts
            .iter()
            .filter_map(|cohort| self.results.get(&cohort.naming.name))
    }

    fn appendix(&self, name: &str) -> Vec<ReportPlace> {
        let layouts = self.appendices.iter().map(Published::layout);
        let found = layouts.filter(|layout| layout.name == name && !layout.exhibits.is_empty());
        found.map(|layout| section(&layout.title)).collect()
    }
}

fn figures<'p>(
    parts: impl Iterator<Item = &'p Published>,
    is_wanted: impl Fn(&Chart) -> bool,
) -> Vec<ReportPlace> {
    let exhibits = parts
        .map(Published::layout)
        .flat_map(|it| it.exhibits.iter().map(move |exhibit| (it, exhibit)));
    Vec::from_iter(exhibits.filter_map(|(layout, exhibit)| match exhibit {
        Exhibit::Figure(Figure { name, chart, .. }) if is_wanted(chart) => {
            Some(ReportPlace::Figure(layout.name.clone(), name))
        }
        _ => None,
    }))
}

//! The items of each guideline. The numbers are the guideline's, and the words are short ones of our own.

use super::evidence::Feature::*;
use super::evidence::ItemNeed::{self, *};
use crate::plan::Guideline;

/// Its number, its topic, and all that a report needs to answer it.
pub type GuidelineItem = (&'static str, &'static str, &'static [ItemNeed]);

const ABSTRACT: ItemNeed = Text("Abstract");
const BACKGROUND: ItemNeed = Text("Background");
const OBJECTIVES: ItemNeed = Text("Objectives");
const DESIGN: ItemNeed = Text("Design");
const SOURCES: ItemNeed = Text("Data sources");
const VALIDATION: ItemNeed = Text("Validation");
const EXPOSURE: ItemNeed = Text("Exposure");
const PROTOCOL: ItemNeed = TrialProtocol("Protocol");
const ASSUMPTIONS: ItemNeed = TrialProtocol("Assumptions");
const DISCUSSION: ItemNeed = Text("Discussion");
const LIMITATIONS: ItemNeed = Text("Limitations");
const FUNDING: ItemNeed = Text("Funding");
const CONFLICTS: ItemNeed = Text("Conflicts of interest");
const AVAILABILITY: ItemNeed = Text("Availability");
const REGISTRATION: ItemNeed = Text("Registration");
const CASE_REVIEW: ItemNeed = Text("Case review");

const STROBE: &[GuidelineItem] = &[
    ("1a", "The design, named in the title or abstract", &[ABSTRACT]),
    ("1b", "A balanced abstract", &[ABSTRACT]),
    ("2", "Why the study was done", &[BACKGROUND]),
    ("3", "Aims, and hypotheses set in advance", &[OBJECTIVES]),
    ("4", "Main features of the design", &[Methods(AnyAnalysis), DesignDiagram]),
    ("5", "Where and when", &[Text("Setting")]),
    ("6a", "Who was eligible, and how they were chosen and followed", &[Methods(Cohort)]),
    ("6b", "Any matching: its criteria and numbers", &[Methods(Matching), Results(Matching)]),
    ("7", "Outcomes, exposures and covariates defined", &[Methods(AnyAnalysis), Definitions]),
    ("8", "How each variable was recorded and measured", &[Definitions, SOURCES]),
    ("9", "What was done about bias", &[Text("Bias")]),
    ("10", "Why the study has this size", &[Text("Study size")]),
    ("11", "How numbers were used or grouped, and why", &[Text("Variables")]),
    ("12a", "Statistical methods, with those against confounding", &[Methods(AnyAnalysis)]),
    ("12b", "Methods for subgroups and interactions", &[Methods(Subgroups)]),
    ("12c", "How missing values were handled", &[Methods(Outcome)]),
    (
        "12d",
        "How loss to follow-up, matching or sampling was handled",
        &[Methods(FollowUp), Methods(Outcome)],
    ),
    ("12e", "Methods of sensitivity analyses", &[Methods(Sensitivity)]),
    ("13a", "Numbers at each stage, up to those analysed", &[FullFlowChart]),
    ("13b", "Why people left at each stage", &[FlowChart]),
    ("13c", "A flow chart", &[FlowChart]),
    ("14a", "Characteristics of those studied", &[Results(Description)]),
    ("14b", "How many lack each variable", &[Results(Description)]),
    ("14c", "Length of follow-up", &[Results(PersonTime)]),
    ("15", "Counts of outcomes", &[Results(Outcome)]),
    (
        "16a",
        "Crude and adjusted estimates, with intervals and covariates",
        &[Results(CrudeAndAdjusted)],
    ),
    ("16b", "The limits of any categories", &[Definitions]),
    ("16c", "Absolute risks", &[Results(AbsoluteRisk)]),
    ("17", "Results of further analyses", &[Results(FurtherAnalyses)]),
    ("18", "Main findings, against the aims", &[DISCUSSION]),
    ("19", "Limitations, and which way they bias", &[LIMITATIONS]),
    ("20", "What the findings mean, beside other evidence", &[DISCUSSION]),
    ("21", "Whom else they hold for", &[DISCUSSION]),
    ("22", "Who paid, and their role", &[FUNDING]),
];

const RECORD: &[GuidelineItem] = &[
    ("1.1", "The kind of data and the databases, in the title or abstract", &[ABSTRACT]),
    ("1.2", "Region and period, in the title or abstract", &[ABSTRACT]),
    ("1.3", "Any linkage, in the title or abstract", &[ABSTRACT]),
    ("6.1", "Codes and rules that select the population", &[Methods(Cohort), CodeLists]),
    ("6.2", "How those were validated", &[VALIDATION]),
    ("6.3", "Any linkage, as a chart with numbers", &[Text("Linkage")]),
    (
        "7.1",
        "All codes and rules for exposures, outcomes and covariates",
        &[Definitions, CodeLists],
    ),
    ("12.1", "How much of the database the authors could reach", &[SOURCES]),
    ("12.2", "How the data were cleaned", &[Ledger, Text("Cleaning")]),
    ("12.3", "How any linkage was done and checked", &[Text("Linkage")]),
    ("13.1", "Selection from the database, step by step", &[FlowChart]),
    ("19.1", "What follows from data kept for other purposes", &[LIMITATIONS]),
    ("22.1", "How to get the protocol, data and code", &[Source, AVAILABILITY]),
];

const RECORD_PE: &[GuidelineItem] = &[
    ("4.a", "Each design that was used, in detail", &[Methods(Outcome), Methods(Cohort)]),
    ("4.b", "A diagram of the design’s windows", &[DesignDiagram]),
    (
        "6.1.a",
        "Entry criteria in their order, and whether people enter again",
        &[Methods(Cohort), FlowChart],
    ),
    ("7.1.a", "How the definition of exposure came about", &[EXPOSURE]),
    ("7.1.b", "Where the records of drugs come from", &[SOURCES]),
    ("7.1.c", "When a person counts as exposed, and why", &[Definitions, EXPOSURE]),
    ("7.1.d", "Why events go to current, past or cumulative use", &[EXPOSURE]),
    ("7.1.e", "How dose and time on treatment enter", &[EXPOSURE]),
    ("7.1.f", "The comparator, and why it was chosen", &[Text("Comparator")]),
    ("7.1.g", "How users of several drugs were handled", &[EXPOSURE]),
    ("8.a", "The health system, and how it records drugs", &[SOURCES]),
    ("12.1.a", "How assumptions were checked", &[Results(Diagnostics)]),
    ("12.1.b", "Why several designs or analyses were used", &[DESIGN]),
    ("19.1.a", "How well the data capture use of the drug", &[LIMITATIONS]),
    ("20.a", "Confounding by indication, and other explanations", &[DISCUSSION]),
];

const TARGET: &[GuidelineItem] = &[
    ("1a", "That a trial is emulated, and which, in the abstract", &[ABSTRACT]),
    ("1b", "The data, in the abstract", &[ABSTRACT]),
    ("1c", "Assumptions, methods and findings, in the abstract", &[ABSTRACT]),
    ("2", "What is not yet known", &[BACKGROUND]),
    ("3", "The causal question", &[OBJECTIVES]),
    ("4", "Why emulate a trial in these data", &[BACKGROUND]),
    ("5", "The data: purpose, place, period and linkage", &[SOURCES]),
    ("6a", "Target trial: who would be eligible", &[PROTOCOL]),
    ("6b", "Target trial: its strategies", &[PROTOCOL]),
    ("6c", "Target trial: random assignment", &[PROTOCOL]),
    ("6d", "Target trial: start and end of follow-up", &[PROTOCOL]),
    ("6e", "Target trial: its outcomes", &[PROTOCOL]),
    ("6f", "Target trial: contrasts and measures", &[PROTOCOL]),
    ("6g", "Target trial: what it would assume", &[PROTOCOL]),
    ("6h", "Target trial: its analysis", &[PROTOCOL]),
    ("7a", "Emulation: eligibility in the data", &[Methods(Cohort)]),
    ("7b", "Emulation: strategies in the data", &[PROTOCOL]),
    ("7c", "Emulation: assignment", &[PROTOCOL]),
    ("7d", "Emulation: start and end of follow-up", &[Methods(FollowUp), DesignDiagram]),
    ("7e", "Emulation: outcomes in the data", &[Methods(Outcome), Definitions]),
    ("7f", "Emulation: contrasts and measures", &[Methods(Outcome)]),
    ("7g.i", "Emulation: what is assumed, as of confounding", &[ASSUMPTIONS]),
    (
        "7g.ii",
        "Emulation: the variables behind those assumptions",
        &[Methods(Adjustment), Definitions],
    ),
    ("7h.i", "Emulation: analysis, with missing values", &[Methods(Outcome)]),
    ("7h.ii", "Emulation: sensitivity analyses", &[Methods(Sensitivity)]),
    ("8", "Numbers assessed, eligible and in each strategy", &[FullFlowChart]),
    ("9", "Characteristics at baseline, by strategy", &[Results(DescriptionByGroup)]),
    (
        "10",
        "Length of follow-up and why it ended, by strategy",
        &[Results(AbsoluteRisk), Text("Follow-up")],
    ),
    ("11", "How many lack each variable, by strategy", &[Results(DescriptionByGroup)]),
    ("12", "Outcomes, by strategy", &[Results(OutcomeByGroup)]),
    ("13", "Absolute and relative effects, with intervals", &[Results(RiskContrast)]),
    ("14", "Results of sensitivity analyses", &[Results(Sensitivity)]),
    ("15", "What the findings mean", &[DISCUSSION]),
    ("16", "Where the emulation falls short of the trial", &[LIMITATIONS]),
    ("17", "Ethical approval", &[Text("Ethics")]),
    ("18", "Whether and where the protocol was registered", &[REGISTRATION]),
    ("19", "How to get the data and code", &[Source, AVAILABILITY]),
    ("20", "Who paid, and their role", &[FUNDING]),
    ("21", "The authors’ competing interests", &[CONFLICTS]),
];

const READUS_PV: &[GuidelineItem] = &[
    ("1a", "The kind of analysis and the database, in the title", &[ABSTRACT]),
    ("1b", "The drugs and events, in the title", &[ABSTRACT]),
    ("2a", "What is known of the drugs and events", &[BACKGROUND]),
    ("2b", "Why the analysis was done", &[BACKGROUND]),
    ("2c", "Why spontaneous reports suit the question", &[BACKGROUND]),
    ("3", "Aims, with drugs, events and reference group", &[OBJECTIVES]),
    ("4a", "The kind of study and of data", &[Methods(Disproportionality), SOURCES]),
    ("4b", "An outline of all analyses", &[Methods(Disproportionality)]),
    ("5a", "The database, its keeper, coverage and coding", &[SOURCES]),
    (
        "5b",
        "When the data were taken, and how they were prepared and why",
        &[Ledger, Text("Cleaning")],
    ),
    ("6a", "Which reports were studied", &[Methods(Disproportionality)]),
    ("6b", "What the main variables mean", &[Definitions]),
    ("6c", "How drugs and events were grouped, and why", &[CodeLists, Text("Variables")]),
    ("6d", "Any other sources of data", &[SOURCES]),
    ("7a", "Descriptive methods", &[Methods(ReportDescription)]),
    (
        "7b",
        "Measures and thresholds of a signal, and why these",
        &[Results(Disproportionality), Text("Thresholds")],
    ),
    ("7c", "Sensitivity analyses, and control of confounding", &[Methods(SignalSensitivity)]),
    ("7d", "How cases were reviewed one by one", &[CASE_REVIEW]),
    ("7e", "Methods for any other sources", &[SOURCES]),
    ("8a", "Reports at each stage, and why some were left out", &[FlowChart]),
    ("8b", "Characteristics of the cases", &[Results(ReportDescription)]),
    ("9", "All estimates, with intervals", &[Results(Disproportionality)]),
    ("10", "What the review of cases found", &[CASE_REVIEW]),
    ("11", "Main findings, against the aims", &[DISCUSSION]),
    ("12a", "Whom else they hold for", &[DISCUSSION]),
    ("12b", "What they mean for practice", &[DISCUSSION]),
    ("12c", "Which studies should follow", &[DISCUSSION]),
    ("13", "Limitations, and that a signal shows no cause or incidence", &[LIMITATIONS]),
    ("14a", "Who paid, and their role", &[FUNDING]),
    ("14b", "The authors’ competing interests", &[CONFLICTS]),
    ("14c", "How to get the data and code", &[Source, AVAILABILITY]),
    ("14d", "Whether the protocol was registered", &[REGISTRATION]),
];

pub fn name_and_source(guideline: Guideline) -> (&'static str, &'static str) {
    match guideline {
        Guideline::Strobe => ("STROBE", "von Elm et al., 2007"),
        Guideline::Record => ("RECORD", "Benchimol et al., 2015"),
        Guideline::RecordPe => ("RECORD-PE", "Langan et al., 2018"),
        Guideline::Target => ("TARGET", "Cashin et al., 2025"),
        Guideline::ReadusPv => ("READUS-PV", "Fusaroli et al., 2024"),
    }
}

/// Each with its full number. Those of an extension of STROBE follow the item that they extend.
pub fn items(guideline: Guideline) -> Vec<(String, &'static GuidelineItem)> {
    let extended = [("STROBE ", STROBE), ("RECORD ", RECORD), ("RECORD-PE ", RECORD_PE)];
    let lists = match guideline {
        Guideline::Strobe => &[("", STROBE)],
        Guideline::Record => &extended[..2],
        Guideline::RecordPe => &extended[..],
        Guideline::Target => &[("", TARGET)],
        Guideline::ReadusPv => &[("", READUS_PV)],
    };
    let numbered = lists.iter().flat_map(|(name, items)| {
        items.iter().map(move |item| (format!("{name}{}", item.0), item))
    });
    let mut items = Vec::from_iter(numbered);
    items.sort_by_key(|(_, (number, ..))| {
        number.split(|c: char| !c.is_ascii_digit()).next().and_then(|it| it.parse::<u32>().ok())
    });
    items
}

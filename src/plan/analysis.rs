//! One use of a method, with its options.

use std::collections::BTreeMap;

use super::{
    CalendarGroups, ListedOutcome, ModelTerm, Naming, OVERALL_TABLE, OptionType, PERIOD_SETTING,
    Role, Signature, StandardTable, TableShape,
};
use crate::base::day::{Day, Step};
use crate::base::decimal::show;
use crate::base::source::Span;

#[derive(Debug, Clone)]
pub struct Analysis {
    pub naming: Naming,
    pub method: &'static Signature,
    /// A position in [`super::Extraction::frames`].
    pub frame: usize,
    /// The counts and choices that the study gave.
    pub options: BTreeMap<&'static str, OptionValue>,
    /// What its model is made of, if its method [takes terms](Signature::takes_terms).
    pub terms: Vec<ModelTerm>,
    /// Whether its sample was drawn by its outcome, so that the share of cases is no risk.
    pub is_case_control: bool,
    /// The reason given for lifting the checks for bias.
    pub look_ahead: Option<String>,
    /// The undated columns and systems that those checks had to take on trust.
    pub unchecked: Vec<String>,
    /// The labels of the variables that can change within a piece of follow-up.
    pub stale: Vec<String>,
    /// The labels of the [`super::Variant`]s that it is rerun in.
    pub variants: Vec<String>,
    /// Empty unless it is given a list of them.
    pub outcomes: Vec<ListedOutcome>,
    /// Whether its results appear only where they are quoted, as those of one outcome of a list do.
    pub is_hidden: bool,
    /// Whether it fits the negative controls of another.
    pub is_of_controls: bool,
    pub span: Span,
    /// Where each setting's value stands.
    pub setting_spans: BTreeMap<&'static str, Span>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum OptionValue {
    Count(u64),
    Date(Day),
    Choice(&'static str),
    Choices(Vec<&'static str>),
    /// The cut points, and the names of the bands around them.
    Bands(Vec<f64>, Vec<String>),
    /// A share, or a width, which is infinite for `none`.
    Number(f64),
    Numbers(Vec<f64>),
    /// For each item, the keys that it may go by.
    Keys(Vec<Vec<String>>),
    /// Each with its variables' names and their states.
    Queries(Vec<(Naming, Vec<(String, String)>)>),
    /// The names of analyses.
    Sources(Vec<String>),
    /// Positions among the stacked cohorts.
    Cohorts(Vec<usize>),
    Model(StoredModel),
    Length(Step),
    /// One for each column of the setting.
    Calipers(Vec<CaliperWidth>),
    /// Each with its key.
    Times(Vec<(String, Step)>),
    Standard(Box<StandardTable>),
    Calendar(CalendarGroups),
}

#[derive(Debug, Clone, PartialEq)]
pub enum CaliperWidth {
    Number(f64),
    /// Of a date, whose column holds days from 1970.
    Length(Step),
}

impl CaliperWidth {
    /// In the units of its column.
    pub fn amount(&self) -> f64 {
        match self {
            CaliperWidth::Number(width) => *width,
            // A year is then as long as any that lies between two dates.
            CaliperWidth::Length(step) => step.day_range().1 as f64,
        }
    }
}

impl std::fmt::Display for CaliperWidth {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            CaliperWidth::Number(width) => out.write_str(&show(*width)),
            CaliperWidth::Length(step) => step.fmt(out),
        }
    }
}

/// A phenotype's model as another run wrote it.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredModel {
    pub intercept: f64,
    pub is_screened: bool,
    pub terms: Vec<StoredTerm>,
    /// By the name of a cohort, and for any other. `None` where the target was unattainable.
    pub cutoffs: BTreeMap<String, Option<f64>>,
    pub cutoff: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StoredTerm {
    pub feature: String,
    pub level: Option<String>,
    pub mean: f64,
    pub slope: f64,
}

impl Analysis {
    /// If so, it runs no method, and its frame is that of its first outcome.
    pub fn is_of_list(&self) -> bool {
        !self.outcomes.is_empty()
    }

    /// The names of its values.
    pub fn values(&self) -> &'static [&'static str] {
        if self.is_of_list() { &[] } else { self.method.yields.values }
    }

    /// With those that come only with a setting.
    pub fn tables(&self) -> Vec<TableShape> {
        let method = self.method;
        let tables = method.yields.tables.iter().copied();
        if !self.is_of_list() {
            return tables.collect();
        }
        let renamed = tables.map(|(name, columns)| (method.table_for_list(name), columns));
        renamed.chain([(OVERALL_TABLE, method.yields.values)]).collect()
    }

    /// The value in force for a setting, given or by default.
    pub fn option(&self, name: &str) -> Option<OptionValue> {
        self.options.get(name).cloned().or(match self.method.setting(name)?.role {
            Role::Option(OptionType::Count { default } | OptionType::Whole { default }) => {
                Some(OptionValue::Count(default))
            }
            Role::Option(OptionType::Choice { words: [first, ..], has_default: true }) => {
                Some(OptionValue::Choice(first))
            }
            Role::Option(OptionType::TimeScale { default }) => Some(OptionValue::Choice(default)),
            Role::Option(OptionType::Width { default }) => Some(OptionValue::Number(default)),
            Role::Option(OptionType::Share { default }) => default.map(OptionValue::Number),
            _ => None,
        })
    }

    /// The value of a [`OptionType::Count`] setting of this method.
    pub fn count(&self, name: &str) -> u64 {
        match self.option(name) {
            Some(OptionValue::Count(count)) => count,
            _ => unreachable!("`{name}` is not a count of {}", self.method.name),
        }
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        if let OptionValue::Number(number) = self.option(name)? { Some(number) } else { None }
    }

    pub fn choice(&self, name: &str) -> Option<&'static str> {
        match self.option(name)? {
            OptionValue::Choice(word) => Some(word),
            _ => None,
        }
    }

    pub fn date(&self, name: &str) -> Option<Day> {
        if let OptionValue::Date(day) = self.option(name)? { Some(day) } else { None }
    }

    pub fn length(&self, name: &str) -> Option<Step> {
        if let OptionValue::Length(step) = self.option(name)? { Some(step) } else { None }
    }

    /// The width of each column of `calipers:`.
    pub fn calipers(&self) -> &[CaliperWidth] {
        match self.options.get("calipers") {
            Some(OptionValue::Calipers(widths)) => widths,
            _ => &[],
        }
    }

    /// `within 5 in “Age”` for each caliper, from the labels of their variables.
    pub fn caliper_words(&self, labels: impl IntoIterator<Item = String>) -> Vec<String> {
        let each = labels.into_iter().zip(self.calipers());
        each.map(|(label, width)| format!("within {width} in {label}")).collect()
    }

    pub fn standard(&self, name: &str) -> Option<&StandardTable> {
        if let OptionValue::Standard(it) = self.options.get(name)? { Some(it) } else { None }
    }

    pub fn calendar_groups(&self) -> Option<&CalendarGroups> {
        let OptionValue::Calendar(groups) = self.options.get(PERIOD_SETTING)? else { return None };
        Some(groups)
    }

    /// The analyses whose results this one reads.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        let lists = self.options.values().filter_map(|option| {
            if let OptionValue::Sources(names) = option { Some(names) } else { None }
        });
        let hidden = self.outcomes.iter().map(|outcome| &outcome.analysis);
        hidden.chain(lists.flatten()).map(String::as_str)
    }

    pub fn span_of(&self, setting: &str) -> Span {
        self.setting_spans.get(setting).copied().unwrap_or(self.span)
    }
}

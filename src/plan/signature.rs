//! What a method accepts and yields. The compiler checks analyses and addresses against it.

use super::SelfControlled;

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub summary: &'static str,
    /// What a Methods section says after “we”.
    pub technique: &'static str,
    /// Besides `cohort:`, `vary:` and `allow_look_ahead:`, which every method has.
    pub settings: &'static [Setting],
    /// Groups of settings of which at least one must be given.
    pub at_least_one: &'static [&'static [&'static str]],
    /// Groups of settings of which at most one may be given.
    pub at_most_one: &'static [&'static [&'static str]],
    /// Settings of like methods that it cannot take, each with why, or what to do instead.
    pub refused: &'static [(&'static str, &'static str)],
    pub yields: Yields,
    /// What it is instead where its outcome is a condition, or `measure:` is `risk`.
    pub for_risks: Option<&'static Signature>,
    /// Whether its exposures and covariates may be splines and products.
    pub takes_terms: bool,
    /// The sample that it draws, which other analyses can name as their cohort.
    pub draws: Option<Sampling>,
    /// Its design, if it compares each person with themselves.
    pub self_controlled: Option<SelfControlled>,
    /// Whether it can run on a sample with weights.
    pub takes_weights: bool,
    /// Whether its outcome may have `repeats: true`.
    pub takes_repeats: bool,
    /// Whether, without `cases:`, it compares no groups, so that unequal weights bias nothing.
    pub only_counts: bool,
    /// Whether it only summarises its variables, so that a blind report may show it where those
    /// tell nothing of an outcome. Of any other method it shows only what that has exempted.
    pub is_descriptive: bool,
    /// The tables that come only with a setting, each with that setting.
    pub optional_tables: &'static [(&'static str, &'static str)],
    pub varied: Varied,
    /// Further tables of variants, each with the estimates that it sets side by side.
    pub varied_differences: &'static [(&'static str, Varied)],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sampling {
    Matched,
    Weighted,
    Stratified,
    RiskSets,
}

/// What `vary:` sets side by side. The method's table `vary` names the columns that it copies.
#[derive(Debug)]
pub struct Varied {
    pub table: &'static str,
    /// If the first three columns are an estimate and its bounds: its name, and whether 1 means
    /// no effect. In the name, `{per}` stands for the analysis's `per:`.
    pub estimate: Option<(&'static str, bool)>,
}

/// The names that results are addressed by.
#[derive(Debug)]
pub struct Yields {
    pub values: &'static [&'static str],
    /// Each table with its columns.
    pub tables: &'static [(&'static str, &'static [&'static str])],
}

pub const COHORT_YIELDS: Yields = Yields {
    values: &["n", "people"],
    tables: &[("attrition", &["remaining", "removed", "unknown", "people"])],
};

#[derive(Debug)]
pub struct Setting {
    pub name: &'static str,
    pub role: Role,
    pub meaning: &'static str,
}

/// What a setting takes, and what the compiler does with it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// Columns of the frame.
    Variable(VariableRole),
    /// A constant, which the method reads from its [`super::Analysis`].
    Option(OptionType),
    /// The results of other analyses, or a file.
    Source(SourceType),
    /// Named events and `codes_of`.
    Items { need_dates: bool },
    /// Dated items, each occurrence with its last day.
    ItemsWithEnds,
    /// Events that start a treatment. Its column has the days from index to the first, or −1.
    Treatment,
    /// Events at which follow-up is cut.
    Split,
    /// Named events and `codes_of`, each of which is fitted as the outcome.
    Controls,
    /// `variable = "level"` pairs.
    Reference,
    /// `variable = number` pairs, at which the splines of those variables are read.
    Points,
    /// `variable = width` pairs: columns of numbers, and the most by which each may differ in a set.
    Calipers,
    /// Some of the cohorts that are stacked. With these, `cohort:` is only their default.
    Cohorts,
    /// Cohorts that are stacked after those of `cohort:`.
    FurtherCohorts,
}

/// The part that variables play in a design, which decides the checks for bias.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum VariableRole {
    /// One condition, or one `outcome` declaration.
    Outcome,
    /// One `outcome` declaration.
    FollowUp,
    /// An outcome that is one number.
    Measurement,
    /// One count, one condition, or one `outcome` declaration.
    Counted,
    /// One number that is neither an outcome nor a predictor.
    Amount,
    /// One number of days, which is unknown where it would rest on a partial date.
    ExactDays,
    /// One date that is neither an outcome nor a predictor. Its column has the days from 1970.
    Date,
    /// One condition that sets cases apart.
    Cases,
    Exposure,
    Covariate,
    /// One condition, or a category of two levels.
    Arm,
    /// Variables of any type, of which only equality matters.
    Stratum,
    /// As strata, but they only say which rows depend on one another.
    Cluster,
    /// Variables, and `codes_of` as items.
    Features,
    /// Variables that are only summarised.
    Described,
    /// Conditions or categories that form groups.
    Grouping,
    /// Conditions, categories and `codes_of`, of which the outcome may be one.
    States,
    /// An age, conditions and categories, which form the strata of standardisation.
    Standardised,
    /// One condition that is neither an outcome nor a predictor.
    Test,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OptionType {
    /// A whole number from 1.
    Count { default: u64 },
    /// A whole number from 0.
    Whole { default: u64 },
    /// A whole number from 0, which the method works out unless it is given.
    WholeOrAutomatic,
    /// One fixed date.
    Date,
    /// A number above 0, or the word `none`.
    Width { default: f64 },
    /// A number above 0 and up to 100%.
    Share { default: Option<f64> },
    /// The numbers, all above 0, of a prior. Without them the frame has the items to fit it to.
    Prior,
    /// The least and the greatest of some probabilities.
    ProbabilityRange,
    /// Rising numbers that cut a scale into bands.
    Cuts,
    /// One length of time.
    Length,
    /// One of [`OptionType::Times`].
    Time,
    /// Lengths of time on the scale of `time:`. On the calendar's they are dates, as days from 1970.
    Times,
    /// One of [`TIME_SCALES`], or [`SINCE_DATE`]. For `age` and a date, the frame has the days from
    /// then to index as a column.
    TimeScale { default: &'static str },
    /// One of these words. With a default, that is the first.
    Choice { words: &'static [&'static str], has_default: bool },
    /// Any of these words.
    Choices { words: &'static [&'static str] },
    /// So many of the analysis's items.
    Keys { count: usize },
    /// Conjunctions of the states of the analysis's variables.
    Queries,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SourceType {
    /// An analysis by this method and with this setting.
    Analysis { method: &'static str, needs: &'static str },
    /// Other analyses by the same method.
    SameMethod,
    /// The path of a `results.json`.
    StoredModel,
    /// One of [`super::STANDARD_NAMES`], or the path of a file of weights.
    StandardPopulation,
    /// The path of a file of rates.
    OutsideRates,
}

/// The state of a variable whose value is unknown.
pub const MISSING_STATE: &str = "(missing)";
/// For each setting whose items are ranked, the group of the items that a prior is fitted to. A
/// frame has that group only where they differ.
pub const PRIOR_GROUPS: [(&str, &str); 2] =
    [("items", "prior_items"), ("against", "prior_against")];
/// The setting whose `codes_of` are terms of a lasso.
pub const PROPENSITY_SETTING: &str = "propensity";
/// The two sides of a sequence symmetry analysis.
pub const SUBGROUPS_SETTING: &str = "subgroups";
pub const DRUG_SETTING: &str = "drug";
pub const MARKERS_SETTING: &str = "markers";
/// The date that interrupts a time series.
pub const CHANGE_SETTING: &str = "change";
pub const TIME_SCALES: &[&str] = &["calendar", "follow_up", "age"];
/// The time scale where `time:` is a date.
pub const SINCE_DATE: &str = "date";

impl Role {
    /// Whether an outcome is explained by its variables, so that they must not see the outcome's time.
    pub fn predicts(self) -> bool {
        use VariableRole::*;
        matches!(
            self,
            Role::Variable(
                Exposure | Covariate | Arm | Stratum | Grouping | Features | States | Standardised
            ) | Role::Items { .. }
                | Role::ItemsWithEnds
                | Role::Calipers
        )
    }
}

impl Setting {
    pub const fn variable(
        name: &'static str,
        role: VariableRole,
        meaning: &'static str,
    ) -> Setting {
        Setting { name, role: Role::Variable(role), meaning }
    }

    pub const fn count(name: &'static str, default: u64, meaning: &'static str) -> Setting {
        Setting { name, role: Role::Option(OptionType::Count { default }), meaning }
    }

    /// The first word is the default.
    pub const fn choice(
        name: &'static str,
        words: &'static [&'static str],
        meaning: &'static str,
    ) -> Setting {
        Setting {
            name,
            role: Role::Option(OptionType::Choice { words, has_default: true }),
            meaning,
        }
    }
}

impl Signature {
    /// What a signature has where it says nothing else.
    pub const DEFAULT: Signature = Signature {
        name: "",
        summary: "",
        technique: "",
        settings: &[],
        at_least_one: &[],
        at_most_one: &[],
        refused: &[],
        for_risks: None,
        takes_terms: false,
        yields: Yields { values: &[], tables: &[] },
        draws: None,
        self_controlled: None,
        takes_weights: false,
        takes_repeats: false,
        only_counts: false,
        is_descriptive: false,
        optional_tables: &[],
        varied: Varied { table: "", estimate: None },
        varied_differences: &[],
    };

    /// `cohort`, and then any that stand in for it.
    pub fn cohort_settings(&self) -> Vec<&'static str> {
        let parts = self.settings.iter().filter(|setting| setting.role == Role::Cohorts);
        ["cohort"].into_iter().chain(parts.map(|setting| setting.name)).collect()
    }

    /// Whether it counts time at risk, which can then be cut into pieces.
    pub fn cuts_follow_up(&self) -> bool {
        self.settings.iter().any(|setting| setting.role == Role::Split)
    }

    pub fn setting(&self, name: &str) -> Option<&'static Setting> {
        self.settings.iter().find(|setting| setting.name == name)
    }
}

impl Yields {
    pub fn columns(&self, table: &str) -> Option<&'static [&'static str]> {
        self.tables.iter().find(|(name, _)| *name == table).map(|(_, columns)| *columns)
    }
}

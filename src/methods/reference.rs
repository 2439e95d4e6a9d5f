//! The reference of methods, as their signatures give it.

use std::fmt::Write;

use crate::base::text::join;
use crate::plan::{
    OptionType, Role, STANDARD_NAMES, Setting, Signature, SourceType, TIME_SCALES, VariableRole,
};

const HEADING: &str = "# Reference of methods

`studyc methods` prints this page. Every method also takes `cohort:`, `vary:` and `allow_look_ahead:`.
[Methods](methods.md) says what the results mean.
";

fn ticked(names: &[&str], conjunction: &str) -> String {
    join(names.iter().map(|name| format!("`{name}`")), conjunction)
}

/// What a setting takes, and its default.
fn takes(role: Role) -> (String, Option<String>) {
    let words = match role {
        Role::Option(option) => return option_takes(option),
        Role::Variable(role) => match role {
            VariableRole::Outcome => "a condition or an outcome",
            VariableRole::FollowUp => "an outcome",
            VariableRole::Measurement | VariableRole::Amount => "a number",
            VariableRole::Date => "a date",
            VariableRole::ExactDays => "a number of days",
            VariableRole::Counted => "an outcome, a count or a condition",
            VariableRole::Cases | VariableRole::Test => "a condition",
            VariableRole::Exposure
            | VariableRole::Covariate
            | VariableRole::Stratum
            | VariableRole::Cluster
            | VariableRole::Described => "variables",
            VariableRole::Arm => "a condition, or a category of two levels",
            VariableRole::Features => "variables and `codes_of`",
            VariableRole::Grouping => "conditions and categories",
            VariableRole::Standardised => "`age`, conditions and categories",
            VariableRole::States => "conditions, categories and `codes_of`",
        },
        Role::Source(SourceType::Analysis { method, needs }) => {
            &format!("a `{method}` analysis with `{needs}:`")
        }
        Role::Source(SourceType::StoredModel) => "the path of a `results.json`",
        Role::Source(SourceType::StandardPopulation) => {
            &format!("{}, or the path of a file of weights", ticked(&STANDARD_NAMES, "or"))
        }
        Role::Source(SourceType::OutsideRates) => "the path of a file of rates",
        Role::Source(SourceType::SameMethod) => "other analyses by this method",
        Role::Split | Role::Treatment => "events",
        Role::Items { .. } | Role::ItemsWithEnds | Role::Controls => "events and `codes_of`",
        Role::Reference => "pairs such as `sex = \"male\"`",
        Role::Points => "pairs such as `bmi = 30`",
        Role::Calipers => "pairs such as `age = 5` or `birth = 1 year`",
        Role::Cohorts | Role::FurtherCohorts => "cohorts",
    };
    (words.to_owned(), None)
}

fn option_takes(option: OptionType) -> (String, Option<String>) {
    let (words, default): (&str, _) = match option {
        OptionType::Count { default } => ("a whole number from 1", Some(default.to_string())),
        OptionType::Whole { default } => ("a whole number", Some(default.to_string())),
        OptionType::Width { default } => ("a number above 0, or `none`", Some(default.to_string())),
        OptionType::Share { default } => ("a share", default.map(|share| share.to_string())),
        OptionType::Choice { words, has_default } => {
            (&ticked(words, "or"), has_default.then(|| ticked(&words[..1], "")))
        }
        OptionType::TimeScale { default } => {
            (&format!("{}, or a date", ticked(TIME_SCALES, "or")), Some(ticked(&[default], "")))
        }
        OptionType::Choices { words } => (&format!("any of {}", ticked(words, "and")), None),
        OptionType::Keys { count } => (&format!("{count} of the items"), None),
        OptionType::Time => ("a length of time, or on the calendar a date", None),
        OptionType::Times => ("lengths of time, or on the calendar dates", None),
        OptionType::WholeOrAutomatic => ("a whole number", None),
        OptionType::Date => ("a date", None),
        OptionType::Length => ("a length of time", None),
        OptionType::Prior => ("numbers above 0", None),
        OptionType::Queries => ("states of the variables, joined by `and`", None),
        OptionType::ProbabilityRange => ("two rising numbers from 0 to 1", None),
        OptionType::Cuts => ("rising numbers", None),
    };
    (words.to_owned(), default)
}

/// Of one method, or else of all under a heading.
pub(super) fn page(mut signatures: Vec<&Signature>, method: Option<&str>) -> String {
    signatures.retain(|signature| method.is_none_or(|name| signature.name == name));
    signatures.sort_by_key(|signature| signature.name);
    let heading = method.is_none().then(|| HEADING.to_owned());
    let sections = heading.into_iter().chain(signatures.into_iter().map(section));
    Vec::from_iter(sections).join("\n").trim_end().to_owned()
}

fn section(signature: &Signature) -> String {
    let mut text = format!(
        "## {}\n\n{}.\n\n| Setting | Takes | Default | Meaning |\n|---|---|---|---|\n",
        signature.name, signature.summary
    );
    for Setting { name, role, meaning } in signature.settings {
        let (takes, default) = takes(*role);
        _ = writeln!(text, "| `{name}:` | {takes} | {} | {meaning} |", default.unwrap_or_default());
    }
    text.push('\n');
    for names in signature.at_least_one {
        _ = writeln!(text, "- Needs {}.", ticked(names, "or"));
    }
    for names in signature.at_most_one {
        _ = writeln!(text, "- Takes at most one of {}.", ticked(names, "and"));
    }
    _ = writeln!(text, "- Values: {}.", ticked(signature.yields.values, "and"));
    for (name, columns) in signature.yields.tables {
        _ = writeln!(text, "- Table `{name}`: {}.", ticked(columns, "and"));
    }
    text
}

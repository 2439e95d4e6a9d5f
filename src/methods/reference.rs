//! The reference of methods, as their signatures give it.

use std::fmt::Write;

use crate::base::text::join;
use crate::plan::{OptionType, Role, Signature, SourceType, TIME_SCALES, VariableRole};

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
        Role::Option(OptionType::Count { default }) => {
            return ("a whole number from 1".into(), Some(default.to_string()));
        }
        Role::Option(OptionType::Whole { default }) => {
            return ("a whole number".into(), Some(default.to_string()));
        }
        Role::Option(OptionType::Width { default }) => {
            return ("a number above 0, or `none`".into(), Some(default.to_string()));
        }
        Role::Option(OptionType::Share { default }) => {
            return ("a share".into(), default.map(|share| share.to_string()));
        }
        Role::Option(OptionType::Choice { words, has_default }) => {
            return (ticked(words, "or"), has_default.then(|| ticked(&words[..1], "")));
        }
        Role::Option(OptionType::TimeScale) => {
            return (ticked(TIME_SCALES, "or"), Some(ticked(&TIME_SCALES[..1], "")));
        }
        Role::Option(OptionType::Choices { words }) => {
            return (format!("any of {}", ticked(words, "and")), None);
        }
        Role::Option(OptionType::Keys { count }) => return (format!("{count} of the items"), None),
        Role::Source(SourceType::Analysis { method, needs }) => {
            return (format!("a `{method}` analysis with `{needs}:`"), None);
        }
        Role::Variable(VariableRole::Outcome) => "a condition or an outcome",
        Role::Variable(VariableRole::FollowUp) => "an outcome",
        Role::Variable(VariableRole::Cases | VariableRole::Test) => "a condition",
        Role::Variable(
            VariableRole::Exposure
            | VariableRole::Covariate
            | VariableRole::Stratum
            | VariableRole::Cluster
            | VariableRole::Described,
        ) => "variables",
        Role::Variable(VariableRole::Arm) => "a condition, or a category of two levels",
        Role::Split => "events",
        Role::Option(OptionType::Times) => "lengths of time",
        Role::Option(OptionType::Length) => "a length of time",
        Role::Variable(VariableRole::Features) => "variables and `codes_of`",
        Role::Option(OptionType::Prior) => "numbers above 0",
        Role::Variable(VariableRole::Grouping) => "conditions and categories",
        Role::Items { .. } => "events and `codes_of`",
        Role::Reference => "pairs such as `sex = \"male\"`",
        Role::Variable(VariableRole::States) => "conditions, categories and `codes_of`",
        Role::Option(OptionType::Queries) => "states of the variables, joined by `and`",
        Role::Option(OptionType::Cuts) => "rising numbers",
        Role::Cohorts => "cohorts",
        Role::Source(SourceType::StoredModel) => "the path of a `results.json`",
        Role::Source(SourceType::SameMethod) => "other analyses by this method",
    };
    (words.to_owned(), None)
}

/// Markdown for one method, or a page for all.
pub fn reference(method: Option<&str>) -> String {
    let mut signatures = super::signatures();
    signatures.retain(|own| method.is_none_or(|name| own.name == name));
    signatures.sort_by_key(|own| own.name);
    let heading = method.is_none().then(|| HEADING.to_owned());
    Vec::from_iter(heading.into_iter().chain(signatures.into_iter().map(section)))
        .join("\n")
        .trim_end()
        .to_owned()
}

fn section(signature: &Signature) -> String {
    let mut text = format!(
        "## {}\n\n{}.\n\n| Setting | Takes | Default | Meaning |\n|---|---|---|---|\n",
        signature.name, signature.summary
    );
    for setting in signature.settings {
        let (takes, default) = takes(setting.role);
        _ = writeln!(
            text,
            "| `{}:` | {takes} | {} | {} |",
            setting.name,
            default.unwrap_or_default(),
            setting.meaning
        );
    }
    text.push('\n');
    signature
        .at_least_one
        .iter()
        .for_each(|names| _ = writeln!(text, "- Needs {}.", ticked(names, "or")));
    signature
        .at_most_one
        .iter()
        .for_each(|names| _ = writeln!(text, "- Takes at most one of {}.", ticked(names, "and")));
    _ = writeln!(text, "- Values: {}.", ticked(signature.yields.values, "and"));
    signature.yields.tables.iter().for_each(|(name, columns)| {
        _ = writeln!(text, "- Table `{name}`: {}.", ticked(columns, "and"))
    });
    text
}

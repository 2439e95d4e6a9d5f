//! The variables of a network, each with its states. Missing is a state like any other.

use crate::base::diagnostic::Diagnostic;
use crate::base::text::same_letters;
use crate::frame::{Items, Values, Variable};
use crate::methods::bayes_net::chosen_by::preceding_terms;
use crate::methods::shared::input::Input;
use crate::methods::shared::items::{inverse, people_with};
use crate::methods::shared::levels::{level_title, pooled};
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::yes_or_no;
use crate::plan::MISSING_STATE;
use crate::stats::bayes::{DiscreteData, MOST_VARIABLES};

const MOST_STATES: usize = 50;

pub struct NetworkVariable {
    pub key: String,
    pub title: String,
    /// Names, each with its title. Only those that someone has.
    pub states: Vec<(String, String)>,
}

pub struct NetworkVariables {
    pub all: Vec<NetworkVariable>,
    pub outcome: Option<usize>,
    pub data: DiscreteData,
    /// For each node, the state of each row of the frame.
    pub states: Vec<Vec<u8>>,
    pub rows: AnalysisRows,
}

/// A node, with each row's state.
type NodeColumn = (NetworkVariable, Vec<usize>);

impl NetworkVariable {
    /// A last state is for missing values.
    fn new(key: &str, title: &str, mut states: Vec<(String, String)>) -> Self {
        states.push((MISSING_STATE.to_owned(), "Not recorded".to_owned()));
        NetworkVariable { key: key.to_owned(), title: title.to_owned(), states }
    }

    pub fn state(&self, name: &str) -> Option<usize> {
        let exact = self.states.iter().position(|(state, _)| state == name);
        exact.or_else(|| self.states.iter().position(|(state, _)| same_letters(state, name)))
    }
}

fn condition(key: &str, title: &str, truths: impl Iterator<Item = Option<bool>>) -> NodeColumn {
    let states = vec![("no".into(), "Absent".into()), ("yes".into(), "Present".into())];
    let node = NetworkVariable::new(key, title, states);
    (node, truths.map(|truth| truth.map_or(2, usize::from)).collect())
}

fn of_variable(input: &Input, Variable { name, label, values, .. }: &Variable) -> NodeColumn {
    if let Values::Condition(truths) = values {
        return condition(name, label, truths.iter().copied());
    }
    let category = values.as_category().expect("the compiler refuses numbers");
    let category = pooled(category, input.frame, input.policy);
    let levels = category.levels.iter().map(|level| (level.name.clone(), level_title(level)));
    let states =
        (0..input.frame.rows()).map(|row| category.level_of(row).unwrap_or(category.levels.len()));
    (NetworkVariable::new(name, label, levels.collect()), states.collect())
}

/// The codes that may be named or, with `chosen_by:`, the first of those that precede its focus.
fn codes(input: &Input, items: &Items) -> Vec<usize> {
    let people = people_with(input.frame, items);
    let common = (0..people.len()).filter(|item| people[*item] >= input.policy.at_least(1));
    let Some(keys) = preceding_terms(input) else { return common.collect() };
    let chosen = keys.into_iter().filter_map(|key| {
        // One of the two analyses may span several systems, and so have them in its keys.
        common.clone().find(|item| {
            let item = &items.items[*item];
            item.key == key
                || format!("{}:{}", item.system.as_deref().unwrap_or_default(), item.key) == key
                || item.key.split_once(':').is_some_and(|(_, code)| code == key)
        })
    });
    chosen.take(input.analysis.count("max_codes") as usize).collect()
}

fn check_count(input: &Input, variables: usize) -> Result<(), Diagnostic> {
    if variables <= MOST_VARIABLES {
        return Ok(());
    }
    let help = "choose among codes with `chosen_by:`, or cut them with `length:`";
    Err(input.past_limit("variables", "variables", MOST_VARIABLES, help))
}

/// The rows in use, and the outcome if there is one.
fn outcome(input: &Input) -> Result<(AnalysisRows, Option<NodeColumn>), Diagnostic> {
    let frame = input.frame;
    let Some(follow_up) = frame.follow_up() else {
        let all = vec![RowStatus::Used { is_case: false, is_cut_short: false }; frame.rows()];
        let variable = frame.variables("outcome").next();
        return Ok((AnalysisRows::new(all), variable.map(|variable| of_variable(input, variable))));
    };
    let rows = AnalysisRows::new(yes_or_no::followed(input, follow_up, |_| true)?);
    let truths = (0..frame.rows()).map(|row| rows.case_of(row));
    let column = condition(&follow_up.name, &follow_up.label, truths);
    Ok((rows, Some(column)))
}

/// Drops the states that no row in use has, and numbers the rest anew.
fn drop_unused_states(column: NodeColumn, used: &[usize]) -> (NetworkVariable, Vec<u8>) {
    let (mut node, states) = column;
    let mut is_held = vec![false; node.states.len()];
    used.iter().for_each(|row| is_held[states[*row]] = true);
    let held = Vec::from_iter((0..is_held.len()).filter(|state| is_held[*state]));
    node.states = held.iter().map(|state| node.states[*state].clone()).collect();
    let numbers = inverse(&held, is_held.len());
    (node, states.iter().map(|state| numbers[*state].unwrap_or(0) as u8).collect())
}

impl NetworkVariables {
    pub fn new(input: &Input) -> Result<Self, Diagnostic> {
        let frame = input.frame;
        let variables = frame.variables("variables");
        let mut columns = Vec::from_iter(variables.map(|variable| of_variable(input, variable)));
        if let Some(items) = frame.items("variables") {
            let codes = codes(input, items);
            check_count(input, codes.len())?;
            for code in codes {
                let truths = (0..frame.rows())
                    .map(|row| Some(items.of(row).iter().any(|(_, item)| *item as usize == code)));
                columns.push(condition(&items.items[code].key, &items.items[code].title(), truths));
            }
        }
        let (rows, outcome) = outcome(input)?;
        let outcome = outcome.map(|column| {
            let listed = columns.iter().position(|(node, _)| node.key == column.0.key);
            columns.extend(listed.is_none().then_some(column));
            listed.unwrap_or(columns.len() - 1)
        });
        check_count(input, columns.len())?;
        let columns = columns.into_iter().map(|column| drop_unused_states(column, &rows.used));
        let (all, states): (Vec<NetworkVariable>, Vec<Vec<u8>>) = columns.unzip();
        if let Some(node) = all.iter().find(|node| node.states.len() > MOST_STATES) {
            let what = format!("levels of `{}`", node.key);
            let help = "merge levels with `if` or `bands`";
            return Err(input.past_limit("variables", &what, MOST_STATES, help));
        }
        let used = rows.used.iter().map(|row| states.iter().map(|states| states[*row]).collect());
        let data = DiscreteData::new(all.iter().map(|node| node.states.len()).collect(), used);
        Ok(NetworkVariables { all, outcome, data, states, rows })
    }
}

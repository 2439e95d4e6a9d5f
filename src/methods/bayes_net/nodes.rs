//! The variables of a network, each with its states. Missing is a state like any other.

use crate::base::diagnostic::Diagnostic;
use crate::frame::{Item, Items, Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::items::people_with;
use crate::methods::shared::levels::{level_title, pooled};
use crate::methods::shared::rows::{Rows, Status};
use crate::methods::shared::yes_or_no;
use crate::plan::MISSING_STATE;
use crate::stats::bayes::{Data, MOST_VARIABLES};

const MOST_STATES: usize = 50;

pub(super) struct Node {
    pub key: String,
    pub title: String,
    /// Names, each with its title. Only those that someone has.
    pub states: Vec<(String, String)>,
}

pub(super) struct Nodes {
    pub all: Vec<Node>,
    pub outcome: Option<usize>,
    pub data: Data,
    /// For each node, the state of each row of the frame.
    pub states: Vec<Vec<u8>>,
    pub rows: Rows,
    /// Sentences on how the variables came about, with a space in front.
    pub remarks: String,
}

/// A node, with each row's state.
type Column = (Node, Vec<usize>);

fn condition(key: &str, title: &str, truths: impl Iterator<Item = Option<bool>>) -> Column {
    let states = [("no", "Absent"), ("yes", "Present"), (MISSING_STATE, "Not recorded")]
        .map(|(name, title)| (name.to_owned(), title.to_owned()));
    (
        Node { key: key.to_owned(), title: title.to_owned(), states: states.into() },
        truths.map(|truth| truth.map_or(2, usize::from)).collect(),
    )
}

fn of_variable(input: &Input, Variable { name, label, values, .. }: &Variable) -> Column {
    let category = match values {
        Values::Condition(truths) => return condition(name, label, truths.iter().copied()),
        _ => pooled(
            values.as_category().expect("the compiler refuses numbers"),
            input.frame,
            input.policy,
        ),
    };
    let states = category.levels.iter().map(|level| (level.name.clone(), level_title(level)));
    let node = Node {
        key: name.clone(),
        title: label.clone(),
        states: states.chain([(MISSING_STATE.to_owned(), "Not recorded".to_owned())]).collect(),
    };
    (
        node,
        (0..input.frame.rows())
            .map(|row| category.level_of(row).unwrap_or(category.levels.len()))
            .collect(),
    )
}

/// The codes that may be named or, with `chosen_by:`, the first of those that precede its focus.
fn codes(input: &Input, items: &Items) -> Vec<usize> {
    let people = people_with(input.frame, items);
    let common = (0..people.len()).filter(|item| people[*item] >= input.policy.at_least(1));
    let Some(source) = input.sources.first() else { return common.collect() };
    // One of the two analyses may span several systems, and so have them in its keys.
    let is_same = |item: &Item, key: &str| {
        let with_system = format!("{}:{}", item.system.as_deref().unwrap_or_default(), item.key);
        item.key == key
            || with_system == key
            || item.key.split_once(':').is_some_and(|(_, code)| code == key)
    };
    let chosen = preceding(source)
        .into_iter()
        .filter_map(|key| common.clone().find(|item| is_same(&items.items[*item], key)));
    chosen.take(input.analysis.count("max_codes") as usize).collect()
}

impl Nodes {
    pub fn new(input: &Input) -> Result<Nodes, Diagnostic> {
        let (frame, items) = (input.frame, input.frame.items("variables"));
        let codes = items.map(|items| codes(input, items)).unwrap_or_default();
        let too_many = || {
            input.past_limit(
                "variables",
                "variables",
                MOST_VARIABLES,
                "choose among codes with `chosen_by:`, or cut them with `length:`",
            )
        };
        if codes.len() > MOST_VARIABLES {
            return Err(too_many());
        }
        let mut columns = Vec::from_iter(
            frame.variables("variables").map(|variable| of_variable(input, variable)),
        );
        for (items, code) in items.into_iter().cycle().zip(&codes) {
            let truths = (0..frame.rows())
                .map(|row| Some(items.of(row).iter().any(|(_, item)| *item as usize == *code)));
            columns.push(condition(&items.items[*code].key, &items.items[*code].title(), truths));
        }
        let mut rows =
            Rows::new(vec![Status::Used { is_case: false, is_cut_short: false }; frame.rows()]);
        let mut outcome =
            frame.variables("outcome").next().map(|variable| of_variable(input, variable));
        if let Some(follow_up) = frame.follow_up() {
            rows = Rows::new(yes_or_no::followed(input, follow_up, |_| true)?);
            outcome = Some(condition(
                &follow_up.name,
                &follow_up.label,
                (0..frame.rows()).map(|row| rows.case_of(row)),
            ));
        }
        let mut remarks =
            outcome.as_ref().map_or("", |_| yes_or_no::design(input, &rows)).to_owned();
        let outcome = outcome.map(|own| {
            columns
                .iter()
                .position(|(node, _)| node.key == own.0.key)
                .unwrap_or_else(|| (columns.len(), columns.push(own)).0)
        });
        if columns.len() > MOST_VARIABLES {
            return Err(too_many());
        }
        for (node, states) in &mut columns {
            let mut is_held = vec![false; node.states.len()];
            rows.used.iter().for_each(|row| is_held[states[*row]] = true);
            let numbers = Vec::from_iter(is_held.iter().scan(0, |next, is_held| {
                Some(std::mem::replace(next, *next + usize::from(*is_held)))
            }));
            states.iter_mut().for_each(|state| *state = numbers[*state]);
            let mut is_held = is_held.into_iter();
            node.states.retain(|_| is_held.next() == Some(true));
            if node.states.len() > MOST_STATES {
                return Err(input.past_limit(
                    "variables",
                    &format!("levels of `{}`", node.key),
                    MOST_STATES,
                    "merge levels with `if` or `bands`",
                ));
            }
        }
        if let Some(source) = input.sources.first() {
            remarks += &format!(
                " Its codes are those that come before the focus in “{}”; where the same people chose them, risks lean high.",
                source.layout().title
            );
        }
        if columns.iter().any(|(node, _)| node.state(MISSING_STATE).is_some()) {
            remarks += " A missing value is a state of its own, so no one is left out for one.";
        }
        let narrowed = |states: Vec<usize>| states.into_iter().map(|state| state as u8).collect();
        let (all, states): (Vec<Node>, Vec<Vec<u8>>) =
            columns.into_iter().map(|(node, states)| (node, narrowed(states))).unzip();
        let data = Data::new(
            all.iter().map(|node| node.states.len()).collect(),
            rows.used.iter().map(|row| states.iter().map(|states| states[*row]).collect()),
        );
        Ok(Nodes { all, outcome, data, states, rows, remarks })
    }
}

impl Node {
    pub fn state(&self, name: &str) -> Option<usize> {
        let exact = self.states.iter().position(|(own, _)| own == name);
        exact.or_else(|| {
            self.states.iter().position(|(own, _)| crate::base::text::same_letters(own, name))
        })
    }
}

/// The keys of the terms that lead into the focus of a `comorbidity` analysis, the most significant first.
fn preceding(draft: &crate::results::Draft) -> Vec<&str> {
    let Some(focus) = draft.plain_text(draft.layout().value("focus")) else { return Vec::new() };
    let ending = format!(" > {focus}");
    let rows = draft.layout().rows("trajectory");
    rows.iter().filter_map(|(key, _)| key.strip_suffix(&ending)).collect()
}

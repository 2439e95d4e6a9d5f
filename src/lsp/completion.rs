//! What may come next. It goes by the text before the cursor, which seldom parses.

use serde_json::{Value, json};

use crate::compile::{BUILT_IN_VALUES, YIELDING_VALUES, function_forms};
use crate::methods::signatures;
use crate::plan::{COHORT_YIELDS, Guideline, OptionType, Role, Signature, TIME_SCALES};
use crate::run::Opened;
use crate::syntax::DECLARATION_WORDS;
use crate::syntax::tree::{Body, DeclarationKind};

/// The protocol's numbers.
#[derive(Clone, Copy)]
enum ItemKind {
    Method = 2,
    Function = 3,
    Field = 5,
    Name = 6,
    Setting = 10,
    Keyword = 14,
}

const OPERATORS: &str = "and or not except if then else in where before after on within from to during covering overlapping contains hours days weeks months years";

fn item(label: &str, kind: ItemKind, detail: &str) -> Value {
    json!({ "label": label, "kind": kind as u8, "detail": detail })
}

fn plain<'a>(labels: impl IntoIterator<Item = &'a str>, kind: ItemKind) -> Vec<Value> {
    labels.into_iter().map(|label| item(label, kind, "")).collect()
}

/// The words and signs, without strings and comments. `None` if the text ends inside one of those.
fn tokens(text: &str) -> Option<Vec<&str>> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => rest.find('\n')?,
            '"' if rest.starts_with("\"\"\"") => rest[3..].find("\"\"\"")? + 6,
            '"' => {
                let mut ends = rest.match_indices(['"', '\n']).skip(1);
                ends.find(|(at, _)| !rest[..*at].ends_with('\\'))?.0 + 1
            }
            _ if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        tokens.extend(
            (first == '\n' || !first.is_whitespace() && !matches!(first, '#' | '"'))
                .then(|| &rest[..length]),
        );
        rest = &rest[length..];
    }
    Some(tokens)
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(super) fn signature_of(name: &str) -> Option<&'static Signature> {
    signatures().into_iter().find(|method| method.name == name)
}

pub(super) fn items(before: &str, opened: Option<&Opened>) -> Vec<Value> {
    let Some(all) = tokens(before.trim_end_matches(is_in_word)) else { return Vec::new() };
    let start = (0..all.len()).rfind(|at| {
        DECLARATION_WORDS.contains(&all[*at])
            && (*at == 0 || all[at - 1] == "\n")
            && all.get(at + 1) != Some(&":")
    });
    let declaration = &all[start.unwrap_or(0)..];
    let words = Vec::from_iter(declaration.iter().copied().filter(|token| *token != "\n"));

    let starts_line = declaration.last().is_none_or(|last| ["\n", "{"].contains(last));
    let method =
        if let ["analysis", _, "=", name, ..] = words[..] { signature_of(name) } else { None };
    match words[..] {
        ["analysis", _, "="] => signatures()
            .iter()
            .map(|method| item(method.name, ItemKind::Method, method.summary))
            .collect(),
        ["expect", owner, ".", ref rest @ ..] if words.last() == Some(&".") => {
            results(owner, rest.first().copied(), opened)
        }
        _ if is_open(&words, "[", "]") && !words.contains(&"in") => Vec::new(),
        [.., "."] => {
            let columns = opened.into_iter().flat_map(|opened| opened.schema.event_columns.keys());
            plain(
                ["start", "end", "code", "system"].into_iter().chain(columns.map(String::as_str)),
                ItemKind::Field,
            )
        }
        [.., name, ":"]
            if let Some(choices) =
                method.and_then(|method| choices(method.setting(name)?.role)) =>
        {
            plain(choices.iter().copied(), ItemKind::Keyword)
        }
        ["study", .., "checklist", ":"] => {
            plain(Guideline::NAMED.map(|(name, _)| name), ItemKind::Keyword)
        }
        [.., "cohort", ":"] | ["cohort", _, "from"] => [
            declared(opened, |body| matches!(body, Body::Cohort { .. } | Body::Analysis { .. })),
            plain(["everyone"], ItemKind::Name),
        ]
        .concat(),
        [.., ":" | "=" | "and" | "or"] => values(opened),
        [keyword, .., last] if starts_line && is_open(&words, "{", "}") => {
            [settings(keyword, method), if last == "," { values(opened) } else { Vec::new() }]
                .concat()
        }
        _ if starts_line && words.last() != Some(&",") => {
            plain(DECLARATION_WORDS, ItemKind::Keyword)
        }
        _ => values(opened),
    }
}

fn is_open(words: &[&str], open: &str, close: &str) -> bool {
    words.iter().rfind(|word| **word == open || **word == close) == Some(&open)
}

fn choices(role: Role) -> Option<&'static [&'static str]> {
    match role {
        Role::Option(OptionType::Choice { words, .. } | OptionType::Choices { words }) => {
            Some(words)
        }
        Role::Option(OptionType::TimeScale { .. }) => Some(TIME_SCALES),
        _ => None,
    }
}

fn settings(keyword: &str, method: Option<&Signature>) -> Vec<Value> {
    let shared: &[&str] = match keyword {
        "study" => &["data", "seed", "checklist"],
        "table" => &crate::compile::TABLE_SETTINGS,
        "cohort" => &crate::compile::COHORT_SETTINGS,
        "outcome" => &["event", "risk", "competing", "repeats", "pause"],
        "example" => &["person", "check", "cohort"],
        _ => &["cohort", "vary", "allow_look_ahead"],
    };
    let of_method = method.into_iter().flat_map(|method| method.settings);
    let settings =
        shared.iter().map(|name| (*name, "")).chain(of_method.map(|it| (it.name, it.meaning)));
    let settings = settings.map(|(name, meaning)| {
        let mut item = item(name, ItemKind::Setting, meaning);
        item["insertText"] = format!("{name}: ").into();
        item
    });
    let criteria = plain(
        ["require", "exclude"].into_iter().filter(|_| keyword == "cohort"),
        ItemKind::Keyword,
    );
    settings.chain(criteria).collect()
}

fn declared(opened: Option<&Opened>, is_wanted: impl Fn(&Body) -> bool) -> Vec<Value> {
    let declarations = opened.into_iter().flat_map(|opened| opened.program.declarations());
    let items = declarations.filter_map(|declaration| match &declaration.kind {
        DeclarationKind::Named { name, label, body } if is_wanted(body) => {
            Some(item(&name.text, ItemKind::Name, label.as_ref().map_or("", |label| &label.text)))
        }
        _ => None,
    });
    items.collect()
}

fn values(opened: Option<&Opened>) -> Vec<Value> {
    let of_data = opened.into_iter().map(|opened| &opened.schema).flat_map(|schema| {
        let columns = schema.person_columns.keys().chain(schema.event_columns.keys());
        columns.chain(&schema.links).chain(schema.systems.keys()).filter(|name| *name != "sex")
    });
    let mut items = declared(opened, |_| true);
    items.extend(of_data.map(|name| item(name, ItemKind::Field, "in the data")));
    items.extend(function_forms().map(|(name, example)| item(name, ItemKind::Function, example)));
    items.extend(plain(["unknown", "id"].into_iter().chain(YIELDING_VALUES), ItemKind::Name));
    [items, plain(BUILT_IN_VALUES, ItemKind::Name), plain(OPERATORS.split(' '), ItemKind::Keyword)]
        .concat()
}

/// The values and tables of a cohort or an analysis, or the columns of one table.
fn results(owner: &str, table: Option<&str>, opened: Option<&Opened>) -> Vec<Value> {
    let yields = opened.into_iter().flat_map(|opened| opened.program.declarations()).find_map(
        |declaration| match &declaration.kind {
            DeclarationKind::Named { name, .. } if name.text != owner => None,
            DeclarationKind::Named { body: Body::Analysis { method, .. }, .. } => {
                Some(&signature_of(&method.text)?.yields)
            }
            DeclarationKind::Named { body: Body::Cohort { .. }, .. } => Some(&COHORT_YIELDS),
            _ => None,
        },
    );
    let names = yields.map_or(Vec::new(), |yields| match table {
        Some(table) => yields.columns(table).unwrap_or_default().to_vec(),
        None => yields
            .values
            .iter()
            .copied()
            .chain(yields.tables.iter().map(|(name, _)| *name))
            .collect(),
    });
    plain(names, ItemKind::Field)
}

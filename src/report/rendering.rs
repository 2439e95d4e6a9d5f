//! The templates, which escape all text that goes into them.

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::markdown;

const TEMPLATES: [(&str, &str); 6] = [
    ("colours.css", include_str!("templates/colours.css")),
    ("calculator.html", include_str!("templates/calculator.html")),
    ("report.html", include_str!("templates/report.html")),
    ("report.css", include_str!("templates/report.css")),
    ("report.md", include_str!("templates/report.md")),
    ("figure.svg", include_str!("templates/figure.svg")),
];

/// On every file of a dummy report, since a figure or a table soon travels without the rest.
pub(super) const DUMMY_STAMP: &str = "Dummy data: these numbers mean nothing";

/// A page's one script, with the hash that lets it and no other run.
#[derive(Serialize)]
pub(super) struct Script {
    text: &'static str,
    hash: String,
}

impl Script {
    pub fn new(text: &'static str) -> Script {
        Script { text, hash: BASE64_STANDARD.encode(Sha256::digest(text)) }
    }
}

pub(super) struct Templates(Environment<'static>);

impl Templates {
    pub fn new() -> Self {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build();
        environment.set_syntax(syntax.expect("only white space is configured"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        // Every template escapes by default, so that no user's text can slip through as markup.
        environment.set_auto_escape_callback(|name| {
            if name.ends_with(".md") { AutoEscape::Custom("md".into()) } else { AutoEscape::Html }
        });
        environment.set_formatter(|out, state, value| {
            let text = value.to_string();
            Ok(out.write_str(&match state.auto_escape() {
                _ if value.is_safe() => text,
                AutoEscape::Html => escape_markup(&text),
                _ => markdown::escape(&text),
            })?)
        });
        for (name, source) in TEMPLATES {
            environment.add_template(name, source).expect("the built-in templates parse");
        }
        Templates(environment)
    }

    pub fn render(&self, name: &str, context: &impl Serialize) -> String {
        let rendered = self
            .0
            .get_template(name)
            .and_then(|template| template.render(Value::from(Serde(context))));
        rendered.expect("the built-in templates fit their context")
    }
}

/// For HTML and for SVG, which as XML may not hold control characters.
pub(super) fn escape_markup(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&#39;"),
            _ if character.is_control() || matches!(character, '\u{FFFE}' | '\u{FFFF}') => {
                escaped.push(' ')
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

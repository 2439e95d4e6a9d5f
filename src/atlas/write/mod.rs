//! Says a definition in the study language. The text is not yet laid out.

mod attributes;
mod cohort;
mod conventions;
mod declarations;
mod groups;
mod rows;
mod text;
mod windows;

use super::definition::Definition;
use crate::base::diagnostic::Checked;
use cohort::{IGNORED_BOUNDS, cohort_body};
pub use conventions::is_rule_name;
use declarations::Declarations;
use text::label;
pub use text::{identifier, on_one_line};

/// What the study calls the cohort.
pub struct CohortIdentity {
    pub name: String,
    pub title: String,
    /// Its `cohort_id:`.
    pub id: Option<u32>,
}

pub fn write_study(definition: &Definition, identity: &CohortIdentity) -> Checked<String> {
    let CohortIdentity { name, title, id } = identity;
    let mut declarations = Declarations::new(name, &definition.concept_sets);
    let mut body = cohort_body(definition, &mut declarations)?;
    let mut text = format!("study {}\n\n", label(title));
    if definition.censor_window != [None, None] {
        let uncut = declarations.new_name("uncut");
        let uncut_title = label(&format!("{title}, before it is cut to its window"));
        text += &format!("cohort {uncut} {uncut_title} {{\n{body}}}\n\n");
        body = cut_to_window(definition, &uncut);
    }
    let description =
        definition.description.as_deref().map(on_one_line).filter(|it| !it.is_empty());
    text += &format!("## {}\n", description.as_deref().unwrap_or("Imported from ATLAS."));
    let id = id.map(|id| format!("cohort_id: {id}\n")).unwrap_or_default();
    Ok(format!("{text}cohort {name} {} {{\n{id}{body}}}\n{}", label(title), declarations.text()))
}

fn cut_to_window(definition: &Definition, uncut: &str) -> String {
    let [first, last] = definition.censor_window;
    let start = first.map(|day| format!(", start: latest(start, {day})")).unwrap_or_default();
    let end = last.map(|day| format!(", end: earliest(end, {day})")).unwrap_or_default();
    format!("index: each(with_dates({uncut}{start}{end}))\n{IGNORED_BOUNDS}until: index_row.end\n")
}

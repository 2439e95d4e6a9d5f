//! Sets a reporting guideline's items beside the parts of the report that answer them.

mod evidence;
mod guidelines;

use super::addresses::ResultsByName;
use crate::plan::{Guideline, Plan};
use crate::results::{Checklist, ChecklistItem, ItemStatus, Published};
use evidence::ReportContents;
use guidelines::GuidelineItem;

pub(super) fn checklists(
    plan: &Plan,
    results: &ResultsByName,
    appendices: &[Published],
) -> Vec<Checklist> {
    let contents = ReportContents { plan, results, appendices };
    plan.guidelines.iter().map(|guideline| checklist(*guideline, &contents)).collect()
}

fn checklist(guideline: Guideline, contents: &ReportContents) -> Checklist {
    let (name, source) = guidelines::name_and_source(guideline);
    let items = guidelines::items(guideline).into_iter();
    let items = items.map(|(number, item)| answer(number, item, contents));
    Checklist { guideline: name, source, items: items.collect() }
}

/// An item is answered only if the report has all that it needs.
fn answer(
    number: String,
    (_, topic, needs): &GuidelineItem,
    contents: &ReportContents,
) -> ChecklistItem {
    let mut places = Vec::new();
    let mut gaps = Vec::new();
    for need in *needs {
        let found = contents.places(need);
        gaps.extend(found.is_empty().then(|| need.lack()));
        for place in found {
            places.extend((!places.contains(&place)).then_some(place));
        }
    }
    let status = match gaps.is_empty() {
        false => ItemStatus::Gap(gaps.join("; ")),
        true if needs.iter().any(|need| contents.is_own_text(need)) => ItemStatus::InOwnText,
        true => ItemStatus::Answered,
    };
    ChecklistItem { number, topic, places, status }
}

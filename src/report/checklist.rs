//! A guideline's checklist as text.

use crate::base::text::capitalised;
use crate::results::{Checklist, ChecklistItem, ItemStatus};

pub(super) const HEADINGS: [&str; 4] = ["Item", "Topic", "Where", "Status"];

pub(super) fn summary(checklist: &Checklist) -> String {
    let Checklist { guideline, source, items } = checklist;
    let count = |status: ItemStatus| items.iter().filter(|item| item.status == status).count();
    let [answered, own] = [ItemStatus::Answered, ItemStatus::InOwnText].map(count);
    format!(
        "The items of {guideline} ({source}), in short words; the guideline has their full text. \
         Answered by this report: {answered} of {}. Resting on the authors’ own text, which no program \
         has checked: {own}. Gaps, to fill or to mark as not applicable: {}.",
        items.len(),
        items.len() - answered - own
    )
}

/// `places` are the words for the item's.
pub(super) fn cells(item: &ChecklistItem, places: &[String]) -> Vec<String> {
    let status = match &item.status {
        ItemStatus::Answered => "answered".to_owned(),
        ItemStatus::InOwnText => "in the authors’ text".to_owned(),
        ItemStatus::Gap(lack) => format!("gap: {lack}"),
    };
    vec![item.number.clone(), item.topic.to_owned(), places.join("; "), capitalised(&status)]
}

//! A guideline's checklist as a table, with the numbers that the report's tables and figures have got.

use super::view::{ReportBlock, ReportSection, TableBlock, TableRowView};
use crate::base::text::capitalised;
use crate::results::{Checklist, ItemStatus, ReportPlace};

pub(super) fn blocks(checklist: &Checklist, sections: &[ReportSection]) -> Vec<ReportBlock> {
    let Checklist { guideline, source, items } = checklist;
    let count = |status: ItemStatus| items.iter().filter(|item| item.status == status).count();
    let [answered, own] = [ItemStatus::Answered, ItemStatus::InOwnText].map(count);
    let text = format!(
        "The items of {guideline} ({source}), in short words; the guideline has their full text. \
         Answered by this report: {answered} of {}. Resting on the authors’ own text, which no program \
         has checked: {own}. Gaps, to fill or to mark as not applicable: {}.",
        items.len(),
        items.len() - answered - own
    );
    let mut table = TableBlock::default();
    table.headings = ["Item", "Topic", "Where", "Status"].map(str::to_owned).into();
    table.text_columns = table.headings.len();
    table.rows.extend(items.iter().map(|item| {
        let places = Vec::from_iter(item.places.iter().filter_map(|it| place_words(it, sections)));
        let status = match &item.status {
            ItemStatus::Answered => "answered".to_owned(),
            ItemStatus::InOwnText => "in the authors’ text".to_owned(),
            ItemStatus::Gap(lack) => format!("gap: {lack}"),
        };
        let cells =
            [item.number.clone(), item.topic.to_owned(), places.join("; "), capitalised(&status)];
        TableRowView { style: "", cells: cells.into() }
    }));
    vec![ReportBlock::Paragraph { text }, ReportBlock::Table(table)]
}

fn place_words(place: &ReportPlace, sections: &[ReportSection]) -> Option<String> {
    let (name, figure) = match place {
        ReportPlace::Section(title) => return Some(title.clone()),
        ReportPlace::FirstTable(name) => (name, None),
        ReportPlace::Figure(name, figure) => (name, Some(format!("-{figure}.svg"))),
    };
    let section = sections.iter().find(|section| section.results_name == *name)?;
    let numbered = section.blocks.iter().find_map(|block| match (block, &figure) {
        (ReportBlock::Table(table), None) => Some(format!("Table {}", table.number)),
        (ReportBlock::Figure { number, path, .. }, Some(end)) if path.ends_with(end) => {
            Some(format!("Figure {number}"))
        }
        _ => None,
    });
    Some(numbered.unwrap_or_else(|| section.title.clone()))
}

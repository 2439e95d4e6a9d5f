//! A reporting guideline's items, each with the parts of the report that answer it.

#[derive(Debug)]
pub struct Checklist {
    /// `RECORD-PE`.
    pub guideline: &'static str,
    pub source: &'static str,
    pub items: Vec<ChecklistItem>,
}

#[derive(Debug)]
pub struct ChecklistItem {
    pub number: String,
    pub topic: &'static str,
    pub places: Vec<ReportPlace>,
    pub status: ItemStatus,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ItemStatus {
    Answered,
    /// Some of it rests on a `text`, which only its author can judge.
    InOwnText,
    /// With what is lacking.
    Gap(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum ReportPlace {
    /// By its title.
    Section(String),
    /// The first table of the results with this name.
    FirstTable(String),
    /// The name of the results, and that of their figure.
    Figure(String, &'static str),
}

//! Finds the published cell at an address.

use std::collections::BTreeMap;

use crate::base::text::nearest;
use crate::plan::Address;
use crate::results::{CellId, Published, Shown};

pub(super) type ResultsByName = BTreeMap<String, Published>;

pub(super) struct FoundCell<'a> {
    pub shown: &'a Shown,
    /// Absent for a field that is not set, and in a row that is withheld.
    pub cell: Option<CellId>,
}

/// A field of the address's row, or else a note on why there is no such row.
pub(super) fn look_up<'a>(
    address: &Address,
    field: &str,
    results: &'a ResultsByName,
) -> Result<FoundCell<'a>, String> {
    let published = &results[&address.owner];
    let found = |cell| Ok(FoundCell { shown: published.cell(cell), cell });
    let Some((table, key)) = &address.row else { return found(published.layout().value(field)) };
    let rows = published.rows(table);
    // A key that is an expression is spaced as `studyc fmt` has it, and an address need not be.
    // Nor need it have the letter case of a name from the data.
    let bare = |text: &str| text.replace(' ', "").to_uppercase();
    let alike = Vec::from_iter(rows.iter().filter(|(found, _)| bare(found) == bare(key)));
    if let Some((key, _)) = alike.iter().find(|(found, _)| found == key || alike.len() == 1) {
        return found(published.layout().cell(table, key, field));
    }
    if published.layout().withheld_tables.contains(&table.as_str()) {
        return Ok(FoundCell { shown: &Shown::Withheld, cell: None });
    }
    let keys = rows.iter().map(|(key, _)| key.as_str());
    let advice = match nearest(key, keys.clone()) {
        Some(near) => format!("did you mean {near:?}?"),
        None if rows.is_empty() => "it is empty".to_owned(),
        None => format!(
            "its keys start {:?}, and rare or low-ranked rows are left out",
            keys.take(3).collect::<Vec<_>>()
        ),
    };
    Err(format!("`{table}` has no row {key:?}; {advice}"))
}

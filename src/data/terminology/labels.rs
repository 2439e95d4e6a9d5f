//! A site's labels for the codes that a study has found.

use std::collections::{BTreeMap, BTreeSet};

use super::concepts::ConceptReader;
use super::lookup::CodeLookup;
use crate::base::code::Code;
use crate::base::diagnostic::Checked;
use crate::data::mapping::{Mapping, Slot};
use crate::data::request::Request;
use crate::data::table::{Batch, Stop, Worker, scan_apart};

/// From files, labels for the stored codes and their stems. Of two for a code, the first in the alphabet stands.
pub fn read_labels(
    mapping: &Mapping,
    stored: &[Code],
    request: Request,
) -> Checked<BTreeMap<Code, String>> {
    let used = request.systems();
    let concepts = mapping
        .concepts_for(|system| used.contains(system))
        .filter(|map| map.source.table.is_none());
    let mut labels = BTreeMap::new();
    if let Some((map, label)) = concepts.and_then(|map| Some((map, map.label?))) {
        let wanted = Vec::from_iter(used.iter().map(|system| stems_in(system, stored, mapping)));
        let parts = scan_apart(&map.source, request.location, || ConceptLabels {
            reader: ConceptReader::new(map, mapping, &used),
            label,
            wanted: &wanted,
            found: Vec::new(),
        })?;
        let names = Vec::from_iter(&used);
        let found = BTreeSet::from_iter(parts.into_iter().flat_map(|part| part.found));
        for (system, code, label) in found.into_iter().rev() {
            labels.insert(Code { code, system: names[system as usize].to_string() }, label);
        }
    }
    for (name, system) in mapping.systems.iter().filter(|(name, _)| used.contains(name.as_str())) {
        let Some((source, code, label)) =
            system.labels.as_ref().filter(|(source, ..)| source.table.is_none())
        else {
            continue;
        };
        let codes = stems_in(name, stored, mapping);
        let wanted = CodeLookup::new(name, system.hierarchical, &codes);
        let found = wanted.find(source, [*code, *label], None, request.location)?;
        for (code, all) in codes.into_iter().zip(found.cells) {
            labels.extend(
                all.into_iter().min().map(|label| (Code { code, system: name.clone() }, label)),
            );
        }
    }
    Ok(labels)
}

/// Sorted.
fn stems_in(system: &str, stored: &[Code], mapping: &Mapping) -> Vec<String> {
    let codes = stored.iter().filter(|code| code.system == system);
    let stems = codes.flat_map(|code| mapping.stems(code)).map(|stem| stem.code);
    Vec::from_iter(BTreeSet::from_iter(stems))
}

struct ConceptLabels<'a> {
    reader: ConceptReader<'a>,
    label: Slot,
    /// For each system, its sorted codes.
    wanted: &'a [Vec<String>],
    /// The position of the system, the code and its label.
    found: Vec<(u32, String, String)>,
}

impl Worker for ConceptLabels<'_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let mut rows = Vec::new();
        let mut codes = Vec::new();
        self.reader.read(batch, |row, system, code| {
            if self.wanted[system as usize].binary_search(&code).is_ok() {
                rows.push(row);
                codes.push((system, code));
            }
        });
        let labels = batch.read(self.label, &rows, |notation, cell| notation.text(cell));
        for ((system, code), label) in codes.into_iter().zip(labels) {
            self.found.extend(label.map(|label| (system, code, label.into_owned())));
        }
        batch.bad_rows().map(drop)
    }
}

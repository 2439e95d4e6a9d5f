//! A site's labels for the codes that a study has found.

use std::collections::{BTreeMap, BTreeSet};

use super::concepts::ConceptReader;
use super::lookup::CodeLookup;
use crate::base::code::{Code, normal_form, read};
use crate::base::diagnostic::Checked;
use crate::data::mapping::{Mapping, Slot, Source};
use crate::data::request::Request;
use crate::data::table::{Batch, Location, Stop, Worker, scan_apart};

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
    for (name, system) in &mapping.systems {
        let users = Vec::from_iter(used.iter().filter(|user| mapping.vocabulary_of(user) == name));
        let file = system.labels.as_ref().filter(|(source, ..)| source.table.is_none());
        let Some((source, code, label)) = file.filter(|_| !users.is_empty()) else { continue };
        let stems = Vec::from_iter(users.iter().map(|user| stems_in(user, stored, mapping)));
        let all = Vec::from_iter(BTreeSet::from_iter(stems.concat()));
        let found =
            labels_in((source, [*code, *label]), name, system.hierarchical, all, request.location)?;
        for (user, stems) in users.into_iter().zip(stems) {
            labels.extend(stems.into_iter().filter_map(|code| {
                let label = found.get(&code)?.clone();
                Some((Code { code, system: (*user).to_owned() }, label))
            }));
        }
    }
    for (system, written) in
        mapping.labels.iter().filter(|(system, _)| used.contains(system.as_str()))
    {
        for (code, label) in written {
            let code = normal_form(system, code, mapping.is_hierarchical(system));
            labels.entry(Code { code, system: system.clone() }).or_insert_with(|| label.clone());
        }
    }
    Ok(labels)
}

/// From a table with the slots of codes and labels, for those of these codes that have one.
fn labels_in(
    (source, slots): (&Source, [Slot; 2]),
    system: &str,
    hierarchical: bool,
    codes: Vec<String>,
    location: &Location,
) -> Checked<BTreeMap<String, String>> {
    let others = codes.iter().map(|code| other_length(system, code, hierarchical));
    let others = Vec::from_iter(others);
    let wanted = BTreeSet::from_iter(codes.iter().chain(others.iter().flatten()).cloned());
    let wanted = Vec::from_iter(wanted);
    let found =
        CodeLookup::new(system, hierarchical, &wanted).find(source, slots, None, location)?;
    let mut labels = BTreeMap::new();
    for (code, other) in codes.into_iter().zip(others) {
        let forms = [code.clone()].into_iter().chain(other);
        let mut positions = forms.filter_map(|form| wanted.binary_search(&form).ok());
        let label = positions.find_map(|at| found.cells[at].iter().min()).cloned();
        labels.extend(label.map(|label| (code, label)));
    }
    Ok(labels)
}

/// A Read code with a term may take the label of the bare code, and a bare code that of `00`, its
/// preferred term.
fn other_length(system: &str, code: &str, hierarchical: bool) -> Option<String> {
    match read::is_system(system) {
        true if read::has_term(code) => Some(read::without_term(code, hierarchical).to_owned()),
        true if code.len() <= read::LENGTH => Some(format!("{code:.<0$}00", read::LENGTH)),
        _ => None,
    }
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

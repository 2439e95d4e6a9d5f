//! The groups that a table puts codes in, at each of its levels, as MedDRA's hierarchy does.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::{Code, normal_form};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::data::fields::FilterReader;
use crate::data::mapping::HierarchyMap;
use crate::data::table::{Batch, Location, Stop, Worker, scan_apart};

/// So that no record is lost from a ranking of groups.
const NO_GROUP: &str = "(not in the hierarchy)";

#[derive(Debug, Default)]
pub(super) struct CodeGroups {
    levels: Vec<String>,
    /// For each code, its groups in normal form, each with the position of its level.
    of_codes: BTreeMap<String, BTreeSet<(usize, String)>>,
    /// Of the spellings of a group, the last in the alphabet, which is not one in capitals.
    spellings: BTreeMap<String, String>,
}

struct GroupReader<'a> {
    map: &'a HierarchyMap,
    filter: FilterReader<'a>,
    /// A code, the position of a level, and a group, as they are written.
    found: Vec<(String, usize, String)>,
}

impl Worker for GroupReader<'_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let rows = &*self.filter.passing(batch, batch.all_rows());
        let texts = |slot: &usize| batch.read(*slot, rows, |notation, cell| notation.line(cell));
        let levels = Vec::from_iter(self.map.levels.values().map(texts));
        for codes in self.map.codes.iter().map(texts) {
            for (level, groups) in levels.iter().enumerate() {
                let pairs = codes
                    .iter()
                    .zip(groups)
                    .filter_map(|(code, group)| code.as_ref().zip(group.as_ref()));
                self.found.extend(
                    pairs.map(|(code, group)| (code.to_string(), level, group.to_string())),
                );
            }
        }
        batch.bad_rows().map(drop)
    }
}

impl CodeGroups {
    pub fn read(
        map: &HierarchyMap,
        system: &str,
        is_hierarchical: bool,
        location: &Location,
    ) -> Checked<CodeGroups> {
        let new_reader =
            || GroupReader { map, filter: FilterReader::new(&map.filter), found: Vec::new() };
        let mut groups =
            CodeGroups { levels: map.levels.keys().cloned().collect(), ..CodeGroups::default() };
        for (code, level, written) in scan_apart(&map.source, location, new_reader)?
            .into_iter()
            .flat_map(|reader| reader.found)
        {
            let group = normal_form(system, &written, is_hierarchical);
            let spelling = groups.spellings.entry(group.clone()).or_default();
            *spelling = written.max(std::mem::take(spelling));
            groups
                .of_codes
                .entry(normal_form(system, &code, is_hierarchical))
                .or_default()
                .insert((level, group));
        }
        if groups.of_codes.is_empty() {
            let error =
                Diagnostic::error(format!("this hierarchy puts no code of `{system}` in a group"));
            return Err(error.at(map.source.span()).help(
                "name MedDRA’s `mdhier.asc`, or give `code` and `levels` for a table of your own",
            ));
        }
        Ok(groups)
    }

    /// As the table spells them. `stems` are the code, and then any that it lies under by its letters.
    pub fn at_level<'a>(&self, stems: impl Iterator<Item = &'a str>, level: &str) -> Vec<String> {
        let all = BTreeSet::from_iter(stems.filter_map(|stem| self.of_codes.get(stem)).flatten());
        let at_level = all.into_iter().filter(|(at, _)| self.levels[*at] == level);
        let mut names = Vec::from_iter(at_level.map(|(_, group)| self.spellings[group].clone()));
        names.extend(names.is_empty().then(|| NO_GROUP.to_owned()));
        names
    }

    pub fn has(&self, code: &Code) -> bool {
        self.of_codes.contains_key(&code.code)
    }

    /// Each code with each of its groups. A group that has the name of a code is left out, so that
    /// a list with that name still means the code.
    pub fn memberships(&self) -> impl Iterator<Item = (&String, &String)> {
        let pairs = self
            .of_codes
            .iter()
            .flat_map(|(code, groups)| groups.iter().map(move |(_, group)| (code, group)));
        pairs.filter(|(_, group)| !self.of_codes.contains_key(*group))
    }
}

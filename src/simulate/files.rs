//! A population as CSV files, which are made as they are read.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::iter::repeat;
use std::sync::Arc;

use rayon::prelude::*;

use super::births::Family;
use super::life::{DrawnRecord, Life, Substream};
use super::model::{PERSON_COLUMNS, Population};
use crate::data::Generator;
use crate::data::stand_in::{csv_file, csv_text};

const PEOPLE_AT_ONCE: u64 = 1024;
const PEOPLE_A_TASK: usize = 32;

impl Population {
    pub fn files(self) -> BTreeMap<String, Generator> {
        let mut files = BTreeMap::<String, Generator>::new();
        for (system, labels) in &self.labels {
            let rows = labels.iter().map(|(code, label)| vec![code.clone(), label.clone()]);
            let header = vec!["code".into(), "label".into()];
            files.insert(format!("labels_{system}.csv"), csv_file(header, rows));
        }
        let groups = self.groups.iter().map(|group| group.name.as_str());
        let groups: String = groups
            .chain(self.reviews.iter().map(|review| review.name.as_str()))
            .chain((self.birth_rate > 0.0).then_some("mother"))
            .map(|name| format!(",{name}"))
            .collect();
        let population = Arc::new(self);
        let mut tables: Vec<(&str, String, FamilyRows)> = vec![
            ("people.csv", format!("{}{groups}\n", PERSON_COLUMNS.join(",")), person_rows),
            ("events.csv", "id,date,end,system,code,value\n".into(), event_rows),
        ];
        if !population.notes.is_empty() {
            tables.push(("notes.csv", "id,date,text\n".into(), note_rows));
        }
        for (name, header, rows) in tables {
            let pending = io::Cursor::new(header.into());
            let start = CsvStream { population: population.clone(), rows, made: 0, pending };
            files.insert(name.to_owned(), Arc::new(move || Box::new(start.clone())));
        }
        files
    }
}

/// The rows of the family of the drawn person with this id.
type FamilyRows = fn(&Population, u64) -> Vec<Vec<String>>;

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn person_rows(population: &Population, id: u64) -> Vec<Vec<String>> {
    let members = Family::draw(population, id).members.into_iter();
    let rows = members.map(|(member, mut life)| {
        life.use_substream(Substream::Reviews);
        let reviews =
            population.reviews.iter().map(|review| cell(life.review(review).map(u8::from)));
        let reviews = Vec::from_iter(reviews);
        let Life { is_female, birth, death, entry, exit, levels, .. } = life;
        let sex = if is_female { "female" } else { "male" };
        let days = [Some(birth), death, Some(entry), Some(exit)].map(cell);
        let groups = population.groups.iter().zip(levels);
        let levels = groups.map(|(group, level)| group.levels[level].0.clone());
        let mother = (population.birth_rate > 0.0).then(|| cell((member != id).then_some(id)));
        let start = [member.to_string(), sex.into()].into_iter().chain(days);
        start.chain(levels).chain(reviews).chain(mother).collect()
    });
    rows.collect()
}

fn event_rows(population: &Population, id: u64) -> Vec<Vec<String>> {
    let Family { members, of_pregnancies } = Family::draw(population, id);
    let records =
        members.into_iter().flat_map(|(id, life)| repeat(id).zip(life.records(population)));
    let all = records.chain(repeat(id).zip(of_pregnancies));
    let rows = all.map(|(id, DrawnRecord { day, end, system, code, value })| {
        vec![id.to_string(), day.to_string(), cell(end), system.into(), code.into(), cell(value)]
    });
    rows.collect()
}

fn note_rows(population: &Population, id: u64) -> Vec<Vec<String>> {
    let members = Family::draw(population, id).members.into_iter();
    let notes = members.flat_map(|(id, life)| repeat(id).zip(life.notes(population)));
    notes.map(|(id, (day, text))| vec![id.to_string(), day.to_string(), text.to_owned()]).collect()
}

/// A CSV file that is made as it is read.
#[derive(Clone)]
struct CsvStream {
    population: Arc<Population>,
    rows: FamilyRows,
    made: u64,
    pending: io::Cursor<Vec<u8>>,
}

impl CsvStream {
    fn text(&self, ids: &[u64]) -> Vec<u8> {
        csv_text(ids.iter().flat_map(|id| (self.rows)(&self.population, *id)))
    }
}

impl Read for CsvStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.pending.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.made == self.population.people {
                return Ok(count);
            }
            let ids = self.made + 1..=self.population.people.min(self.made + PEOPLE_AT_ONCE);
            self.made = *ids.end();
            let ids = Vec::from_iter(ids);
            let parts = ids.par_chunks(PEOPLE_A_TASK).map(|ids| self.text(ids));
            // The loader's threads read under a lock, so they must take on no other work meanwhile.
            self.pending = io::Cursor::new(match rayon::current_thread_index() {
                Some(_) => self.text(&ids),
                None => parts.collect::<Vec<_>>().concat(),
            });
        }
    }
}

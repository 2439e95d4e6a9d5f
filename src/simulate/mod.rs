//! Made-up people, drawn from a stated model and handed to the loader as ordinary files.
//!
//! Each person has a random stream of their own, so the first thousand are the same whatever the
//! size of the population, and files of any length are made without holding them in memory.

mod births;
mod causes;
pub mod dummy;
mod life;
mod model;
mod notes;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use births::Family;
use life::{Life, Part, Record};
pub use model::{MOST_PEOPLE, Population};
use rayon::prelude::*;

use crate::data::Generator;

/// The first line of every mapping that the simulator writes.
pub const MARK: &str = "# Written by `studyc simulate`. These people are made up.";
const PERSON_COLUMNS: [&str; 6] = ["id", "sex", "birth", "death", "entry", "exit"];
const PEOPLE_AT_ONCE: u64 = 1024;
const PEOPLE_A_TASK: usize = 32;

impl Population {
    /// The `data.toml` for [`Population::files`].
    pub fn mapping(&self) -> String {
        let mut text = format!(
            "{MARK}\nsimulated = true\ndata_end = {}\n\n[people]\nfile = \"people.csv\"\nid = \"id\"\nsex = \"sex\"\n\
             birth = \"birth\"\ndeath = \"death\"\nobserved = [\"entry\", \"exit\"]\n",
            self.end
        );
        if !self.groups.is_empty() {
            let names =
                Vec::from_iter(self.groups.iter().map(|group| format!("\"{}\"", group.name)));
            text += &format!("categories = [{}]\n", names.join(", "));
        }
        if !self.reviews.is_empty() {
            text += &format!(
                "numbers = {:?}\n",
                Vec::from_iter(self.reviews.iter().map(|review| &review.name))
            );
        }
        if self.birth_rate > 0.0 {
            text += "links = { mother = \"mother\" }\n";
        }
        if !self.systems.is_empty() {
            let names: Vec<String> =
                self.systems.iter().map(|name| format!("{name} = \"{name}\"")).collect();
            text += &format!(
                "\n[[events]]\nfile = \"events.csv\"\nperson = \"id\"\ndate = \"date\"\nend = \"end\"\n\
                 system = {{ column = \"system\", values = {{ {} }} }}\ncode = \"code\"\nvalue = \"value\"\n",
                names.join(", ")
            );
        }
        if !self.notes.is_empty() {
            text += "\n[notes]\nfile = \"notes.csv\"\nperson = \"id\"\ndate = \"date\"\ntext = \"text\"\n";
        }
        for system in self.labels.keys() {
            text += &format!(
                "\n[systems.{system}]\nlabels = {{ file = \"labels_{system}.csv\", code = \"code\", label = \"label\" }}\n"
            );
        }
        text
    }

    pub fn files(self) -> BTreeMap<String, Generator> {
        let mut files = BTreeMap::new();
        for (system, labels) in &self.labels {
            let rows = labels.iter().map(|(code, label)| vec![code.clone(), label.clone()]);
            let text = csv([vec!["code".into(), "label".into()]].into_iter().chain(rows));
            let generator: Generator = Arc::new(move || Box::new(io::Cursor::new(text.clone())));
            files.insert(format!("labels_{system}.csv"), generator);
        }
        let groups = self.groups.iter().map(|group| group.name.as_str());
        let groups: String = groups
            .chain(self.reviews.iter().map(|review| review.name.as_str()))
            .chain((self.birth_rate > 0.0).then_some("mother"))
            .map(|name| format!(",{name}"))
            .collect();
        let population = Arc::new(self);
        let table = |header: String, rows: Rows| -> Generator {
            let population = population.clone();
            Arc::new(move || {
                Box::new(Stream {
                    population: population.clone(),
                    rows,
                    made: 0,
                    pending: io::Cursor::new(header.clone().into()),
                })
            })
        };
        files.insert(
            "people.csv".to_owned(),
            table(format!("{}{groups}\n", PERSON_COLUMNS.join(",")), person_rows),
        );
        files.insert(
            "events.csv".to_owned(),
            table("id,date,end,system,code,value\n".into(), event_rows),
        );
        if !population.notes.is_empty() {
            files.insert("notes.csv".to_owned(), table("id,date,text\n".into(), note_rows));
        }
        files
    }
}

type Rows = fn(&Population, u64) -> Vec<Vec<String>>;

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn person_rows(population: &Population, id: u64) -> Vec<Vec<String>> {
    let row = |(own_id, mut life): (u64, Life)| {
        life.turn_to(Part::Reviews);
        let reviews = Vec::from_iter(
            population.reviews.iter().map(|own| cell(life.review(own).map(u8::from))),
        );
        let Life { is_female, birth, death, entry, exit, levels, .. } = life;
        let sex = if is_female { "female" } else { "male" };
        let own = [
            own_id.to_string(),
            sex.into(),
            birth.to_string(),
            cell(death),
            entry.to_string(),
            exit.to_string(),
        ];
        let levels = population
            .groups
            .iter()
            .zip(levels)
            .map(|(group, level)| group.levels[level].0.clone());
        let mother = (population.birth_rate > 0.0).then(|| cell((own_id != id).then_some(id)));
        own.into_iter().chain(levels).chain(reviews).chain(mother).collect()
    };
    Family::draw(population, id).members.into_iter().map(row).collect()
}

fn event_rows(population: &Population, id: u64) -> Vec<Vec<String>> {
    let Family { members, of_pregnancies } = Family::draw(population, id);
    let records = members
        .into_iter()
        .flat_map(|(id, life)| life.records(population).into_iter().map(move |own| (id, own)));
    let row = |(id, own): (u64, Record)| {
        vec![
            id.to_string(),
            own.day.to_string(),
            cell(own.end),
            own.system.into(),
            own.code.into(),
            cell(own.value),
        ]
    };
    records.chain(of_pregnancies.into_iter().map(|own| (id, own))).map(row).collect()
}

fn note_rows(population: &Population, id: u64) -> Vec<Vec<String>> {
    let members = Family::draw(population, id).members.into_iter();
    members
        .flat_map(|(id, life)| {
            life.notes(population)
                .into_iter()
                .map(move |(day, text)| vec![id.to_string(), day.to_string(), text.to_owned()])
        })
        .collect()
}

fn csv(rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter()
        .try_for_each(|row| writer.write_record(row))
        .expect("rows of one width go into memory");
    writer.into_inner().expect("memory can be flushed")
}

/// A CSV file that is made as it is read.
struct Stream {
    population: Arc<Population>,
    rows: Rows,
    made: u64,
    pending: io::Cursor<Vec<u8>>,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.pending.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.made == self.population.people {
                return Ok(count);
            }
            let ids = self.made + 1..=self.population.people.min(self.made + PEOPLE_AT_ONCE);
            self.made = *ids.end();
            let (ids, rows) = (Vec::from_iter(ids), |id: &u64| (self.rows)(&self.population, *id));
            let text = |ids: &[u64]| csv(ids.iter().flat_map(rows));
            // The loader's threads read under a lock, so they must take on no other work meanwhile.
            self.pending = io::Cursor::new(match rayon::current_thread_index() {
                Some(_) => text(&ids),
                None => ids.par_chunks(PEOPLE_A_TASK).map(text).collect::<Vec<_>>().concat(),
            });
        }
    }
}

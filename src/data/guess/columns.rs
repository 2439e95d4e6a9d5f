//! What a column seems to hold, by its name and its first cells.

use std::collections::BTreeSet;

use crate::base::code::{is_standard_system, malformation, normal_form, system_name};
use crate::data::cell::{Cell, FaultKind, Habits, Precision, Read, Row};
use crate::data::mapping::Format;
use crate::data::table::Sample;

const MOST_LEVELS: usize = 20;
/// Words that a study needs for itself.
const RESERVED: &str = "and or not except if then else in where before after on within from to during \
    covering index exit birth death sex random cohort this now code observation everyone true false \
    value start end system people overview year_born";
const PERSON_WORDS: [&str; 10] =
    ["lopnr", "pnr", "patid", "usubjid", "seqn", "eid", "pid", "patient", "subject", "person"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Nature {
    Empty,
    Number,
    Date,
    Sex,
    Category,
    Text,
}

pub(super) struct Column {
    pub name: String,
    /// The name in lower case, with `_` for all that is no letter or digit.
    pub key: String,
    pub nature: Nature,
    pub is_unique: bool,
    pub is_undecoded: bool,
    pub has_question_marks: bool,
    pub has_several_codes: bool,
    is_ambiguous: bool,
    are_years: bool,
    /// Whether its cells are times of day, with or without a date.
    are_times: bool,
    /// A standard system whose form nearly all cells have.
    shape: Option<&'static str>,
    /// The standard systems that its cells name.
    pub systems: BTreeSet<String>,
    are_versions: bool,
}

/// Whether every cell can be read, and whether some needs a setting for that.
fn reads(cells: &[&str], read: impl Fn(&Row) -> Read<bool>) -> (bool, bool) {
    let (mut habits, format, mut is_ambiguous) = (Habits::default(), Format::default(), false);
    cells.iter().for_each(|cell| habits.observe(Cell::Text(cell.as_bytes())));
    let is_read = cells.iter().all(|cell| {
        let (cells, habits) = ([Cell::Text(cell.as_bytes())], [habits]);
        let row = Row {
            cells: &cells,
            format: &format,
            habits: Some(&habits),
            may_group_with_points: false,
            is_unjoined: false,
            remarks: Default::default(),
            place: (0, 0),
        };
        read(&row).unwrap_or_else(|fault| {
            is_ambiguous |= fault.kind == FaultKind::Mapping;
            fault.kind == FaultKind::Mapping
        })
    });
    (is_read, is_ambiguous)
}

pub(super) fn as_name(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphabetic() && !c.is_ascii_digit())
        .filter(|word| !word.is_empty());
    Vec::from_iter(words).join("_").to_lowercase()
}

impl Column {
    pub fn all_of(sample: &Sample) -> Vec<Column> {
        let column = |(at, name): (usize, &String)| {
            Column::of(name, sample.rows.iter().map(|row| &*row[at]).collect())
        };
        sample.names.iter().enumerate().map(column).collect()
    }

    fn of(name: &str, all: Vec<&str>) -> Column {
        let cells = Vec::from_iter(all.iter().copied().filter(|cell| !matches!(*cell, "" | "?")));
        let (distinct, key) = (BTreeSet::from_iter(cells.iter().copied()), as_name(name));
        let is_undecoded =
            name.contains('\u{FFFD}') || cells.iter().any(|cell| cell.contains('\u{FFFD}'));
        let is_number = !is_undecoded && reads(&cells, |row| row.number(0).map(|_| true)).0;
        let (is_date, is_ambiguous) = reads(&cells, |row| row.date(0, true).map(|_| true));
        let are_years = is_date
            && reads(&cells, |row| {
                Ok(row.date(0, true)?.is_some_and(|own| own.precision == Precision::Year))
            }) == (true, false);
        let are_times = cells.iter().any(|cell| cell.contains(':'))
            && reads(&cells, |row| row.time(0).map(|_| true)).0;
        let is_named_as_date =
            ["dat", "dt", "time", "day", "birth", "death"].iter().any(|part| key.contains(part));
        let is_sex = |cell: &&str| ["f", "m", "female", "male"].contains(&&*cell.to_lowercase());
        let fits = |system: &&str| {
            let codes = || cells.iter().flat_map(|cell| cell.split(' '));
            let is_formed = |code: &&str| {
                let code = normal_form(system, code, true);
                code.len() <= 7
                    && (*system != "atc" || code.len() >= 5)
                    && code[code.floor_char_boundary(1)..].starts_with(|c: char| c.is_ascii_digit())
                    && malformation(system, &code, true).is_none()
            };
            !cells.is_empty() && 10 * codes().filter(is_formed).count() >= 9 * codes().count()
        };
        let shape = ["atc", "icd10"].into_iter().find(fits);
        Column {
            nature: match () {
                _ if cells.is_empty() => Nature::Empty,
                _ if is_date
                    && !is_undecoded
                    && !are_years
                    && (!is_number || is_named_as_date && !is_ambiguous) =>
                {
                    Nature::Date
                }
                _ if is_number => Nature::Number,
                _ if distinct.iter().all(is_sex)
                    || distinct.iter().filter(|cell| is_sex(cell)).count() > 1 =>
                {
                    Nature::Sex
                }
                _ if distinct.len() <= MOST_LEVELS
                    && distinct.len() < cells.len()
                    && !cells.iter().any(|cell| cell.contains('\n')) =>
                {
                    Nature::Category
                }
                _ => Nature::Text,
            },
            is_unique: distinct.len() == all.len(),
            has_question_marks: all.contains(&"?"),
            has_several_codes: shape.is_some() && cells.iter().any(|cell| cell.contains(' ')),
            systems: distinct
                .iter()
                .map(|cell| system_name(cell))
                .filter(|name| {
                    is_standard_system(name) && name.chars().all(|c| c.is_ascii_alphanumeric())
                })
                .collect(),
            are_versions: key.contains("version")
                && distinct.iter().all(|cell| ["9", "10"].contains(cell)),
            name: name.to_owned(),
            key,
            is_undecoded,
            is_ambiguous,
            are_years,
            are_times,
            shape,
        }
    }

    fn has_any(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.key.contains(part))
    }

    fn has_word(&self, words: &[&str]) -> bool {
        self.key.split('_').any(|word| words.contains(&word))
    }

    /// 2 for a name that speaks of a person's id, 1 for any id, and otherwise 0.
    pub fn id_rank(&self) -> u8 {
        let bare = self.key.replace('_', "");
        let stem =
            ["id", "nbr", "nr", "number", "no"].iter().find_map(|end| bare.strip_suffix(end));
        match () {
            _ if matches!(self.nature, Nature::Empty | Nature::Date | Nature::Sex) => 0,
            _ if PERSON_WORDS.iter().any(|word| bare == *word || stem == Some(word)) => 2,
            _ => u8::from(self.has_word(&["id"])),
        }
    }

    /// Its values could name someone, so no draft maps it.
    pub fn is_identifying(&self) -> bool {
        self.id_rank() > 0
            || self.has_any(&["name", "namn", "address", "phone", "mail", "subjid", "spid"])
            || self.has_word(&["ssn", "zip", "postcode", "lat", "lon", "mrn"])
    }

    /// The key of `[people]` that it seems to be.
    pub fn person_key(&self) -> Option<&'static str> {
        let is_date = self.nature == Nature::Date;
        if self.nature == Nature::Empty {
            None
        } else if self.has_word(&[
            "sex",
            "gender",
            "kon",
            "kön",
            "kjonn",
            "koen",
            "sukupuoli",
            "geschlecht",
        ]) {
            Some("sex")
        } else if (is_date || self.are_years)
            && (self.has_any(&["birth", "born", "brth", "fod", "föd", "fød", "foed", "synt"])
                || self.has_word(&["dob", "yob"]))
        {
            Some("birth")
        } else {
            (is_date
                && self.has_any(&[
                    "death", "dead", "died", "dth", "dod", "död", "død", "doed", "kuol",
                ]))
            .then_some("death")
        }
    }

    pub fn is_start(&self) -> bool {
        self.has_any(&["start", "admit", "indat", "inddto", "stdt", "onset"])
    }

    pub fn is_end(&self) -> bool {
        self.has_any(&["stop", "disch", "utdat", "uddto", "endtc", "enddat", "endtime"])
            || self.has_word(&["end", "to", "out", "ut"])
    }

    /// Whether it seems to hold the times of that column's dates, as `chart_time` for `chart_date`.
    pub fn is_time_of(&self, date: &Column) -> bool {
        let names = [
            ("date", "time"),
            ("date", "datetime"),
            ("day", "time"),
            ("dt", "tm"),
            ("dat", "tim"),
            ("datum", "tid"),
            ("dato", "tid"),
        ];
        let fits = |(of_date, of_time): &(&str, &str)| {
            date.key.contains(of_date)
                && [date.key.replace(of_date, of_time), (*of_time).to_owned()].contains(&self.key)
        };
        self.are_times && names.iter().any(fits)
    }

    pub fn is_result(&self) -> bool {
        self.nature == Nature::Number
            && ["value", "valuenum", "result", "numeric_value"].contains(&&*self.key)
    }

    pub fn names_systems(&self) -> bool {
        (self.are_versions || !self.systems.is_empty())
            && self.has_any(&["system", "version", "vocab"])
    }

    /// If it seems to hold codes. A system that cannot be told is named after the file.
    pub fn system(&self, file_stem: &str) -> Option<String> {
        let is_named_as_code = self.has_word(&[
            "code",
            "kod",
            "test",
            "event",
            "drug",
            "itemid",
            "diagnosis",
            "product",
        ]) || self.key.ends_with("decod");
        match self.shape {
            _ if matches!(self.nature, Nature::Empty | Nature::Date)
                || self.names_systems()
                || self.is_identifying() =>
            {
                None
            }
            Some(system) if !self.has_any(&["hosp", "ward", "site"]) => Some(system.to_owned()),
            _ if !is_named_as_code || self.has_word(&["type", "date"]) => None,
            _ => Some(match as_name(file_stem).replace('_', "") {
                stem if stem.starts_with(char::is_alphabetic) => format!("{stem}_code"),
                _ => "event_code".to_owned(),
            }),
        }
    }

    /// Its name for studies. A suffix keeps it apart from the language's own words.
    pub fn study_name(&self) -> String {
        let name = self.key.clone();
        match () {
            _ if !name.starts_with(char::is_alphabetic) => format!("column_{name}"),
            _ if RESERVED.split(' ').any(|word| word == name) => format!("{name}_recorded"),
            _ => name,
        }
    }

    pub fn remark(&self) -> &'static str {
        match self.nature {
            Nature::Date if self.is_ambiguous => {
                ": its first rows are ambiguous, so the run may ask for `date_format`"
            }
            _ => "",
        }
    }
}

//! What a column seems to hold, by its name and its first cells.

use std::collections::{BTreeMap, BTreeSet};

use super::cells::{
    ColumnType, are_numbers, are_times, are_years, as_dates, code_system, icd9_digits,
};
use crate::base::code::{is_standard_system, system_name};
use crate::data::table::FileSample;

/// In bytes. Longer cells are free text.
const LONGEST_TERM: usize = 150;
/// Words that a study needs for itself.
const RESERVED: &str = "and or not except if then else in where before after on within from to during \
    covering index exit birth death sex random cohort this now code observation everyone true false \
    value start end system people overview year_born new_year birthday";
const PERSON_WORDS: [&str; 10] =
    ["lopnr", "pnr", "patid", "usubjid", "seqn", "eid", "pid", "patient", "subject", "person"];

pub(super) struct SampledColumn {
    pub name: String,
    /// The name in lower case, with `_` for all that is no letter or digit.
    pub key: String,
    pub kind: ColumnType,
    pub is_unique: bool,
    pub is_undecoded: bool,
    pub has_question_marks: bool,
    pub has_several_codes: bool,
    /// Whether it holds ICD-9 codes that have lost their leading zeros.
    pub needs_padding: bool,
    pub is_zero_or_one: bool,
    /// Whether it has both `female` and `male`; `F` and `M` may stand for anything.
    pub has_sexes_in_words: bool,
    /// Whether its cells are short texts that recur, as the names of products or reactions do.
    pub has_terms: bool,
    /// For each row, a number that stands for its cell. `None` if that is missing.
    levels: Vec<Option<u16>>,
    is_ambiguous: bool,
    are_years: bool,
    /// Whether its cells are times of day, with or without a date.
    are_times: bool,
    /// A standard system whose form nearly all cells have.
    system_by_form: Option<&'static str>,
    /// The standard systems that its cells name.
    pub systems: BTreeSet<String>,
    are_versions: bool,
}

pub(super) fn as_name(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphabetic() && !c.is_ascii_digit())
        .filter(|word| !word.is_empty());
    Vec::from_iter(words).join("_").to_lowercase()
}

fn is_named_as_diagnosis(key: &str) -> bool {
    let mut words = key.split('_').map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let usual = ["diag", "diagnos", "diagnosis", "diagnose", "dia", "hdia", "dx", "dgns", "icd"];
    let contrary = ["age", "year", "days", "count", "n", "proc", "prcdr", "procedure", "bp"];
    words.clone().any(|word| usual.contains(&word)) && !words.any(|word| contrary.contains(&word))
}

impl SampledColumn {
    pub fn all_of(sample: &FileSample) -> Vec<SampledColumn> {
        let names = sample.names.iter().enumerate();
        let columns = names.map(|(at, name)| (name, sample.rows.iter().map(move |row| &*row[at])));
        columns.map(|(name, cells)| SampledColumn::of(name, cells.collect())).collect()
    }

    fn of(name: &str, all: Vec<&str>) -> SampledColumn {
        let cells = Vec::from_iter(all.iter().copied().filter(|cell| !matches!(*cell, "" | "?")));
        let distinct = BTreeSet::from_iter(cells.iter().copied());
        let key = as_name(name);
        let is_undecoded =
            name.contains('\u{FFFD}') || cells.iter().any(|cell| cell.contains('\u{FFFD}'));
        let is_number = !is_undecoded && are_numbers(&cells);
        let dates = as_dates(&cells);
        let are_years = dates.is_readable && are_years(&cells);
        let is_named_as_date =
            ["dat", "dt", "time", "day", "birth", "death"].iter().any(|part| key.contains(part));
        // `20100131` is both a number and a date, so there the name decides.
        let is_date = dates.is_readable
            && !is_undecoded
            && !are_years
            && (!is_number || is_named_as_date && !dates.is_ambiguous);
        let system_by_form = code_system(&cells, is_named_as_diagnosis(&key));
        let numbers = BTreeMap::from_iter(distinct.iter().copied().zip(0..=u16::MAX));
        let names =
            distinct.iter().map(|cell| system_name(cell)).filter(|name| is_standard_system(name));
        SampledColumn {
            kind: match () {
                _ if cells.is_empty() => ColumnType::Empty,
                _ if is_date => ColumnType::Date,
                _ if is_number => ColumnType::Number,
                _ => ColumnType::of_text(&cells, &distinct),
            },
            needs_padding: system_by_form == Some("icd9")
                && cells.iter().any(|cell| icd9_digits(cell).is_some_and(|digits| digits < 3)),
            is_zero_or_one: is_number
                && BTreeSet::from_iter(distinct.iter().map(|cell| cell.trim_end_matches(".0")))
                    == BTreeSet::from(["0", "1"]),
            has_sexes_in_words: ["female", "male"]
                .iter()
                .all(|sex| distinct.iter().any(|cell| cell.eq_ignore_ascii_case(sex))),
            has_terms: 2 * distinct.len() <= cells.len()
                && 10 * cells.iter().filter(|cell| cell.len() > LONGEST_TERM).count() < cells.len(),
            levels: all.iter().map(|cell| numbers.get(cell).copied()).collect(),
            is_unique: distinct.len() == all.len(),
            has_question_marks: all.contains(&"?"),
            has_several_codes: system_by_form.is_some()
                && cells.iter().any(|cell| cell.contains(' ')),
            systems: names.filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric())).collect(),
            are_versions: key.contains("version")
                && distinct.iter().all(|cell| ["9", "10"].contains(cell)),
            name: name.to_owned(),
            key,
            is_undecoded,
            is_ambiguous: dates.is_ambiguous,
            are_years,
            are_times: are_times(&cells),
            system_by_form,
        }
    }

    /// Whether two rows with one id have different cells.
    pub fn varies_within(&self, id: &SampledColumn) -> bool {
        let mut first = BTreeMap::new();
        let mut pairs = id.levels.iter().zip(&self.levels).filter_map(|(id, cell)| id.zip(*cell));
        pairs.any(|(id, cell)| *first.entry(id).or_insert(cell) != cell)
    }

    /// Whether it seems to describe a person, and not one of their rows.
    pub fn is_personal(&self) -> bool {
        self.person_key().is_some() || self.has_word(&["race", "ethnicity"])
    }

    pub fn has_standard_codes(&self) -> bool {
        self.system_by_form.is_some()
            && self.system("").is_some_and(|system| is_standard_system(&system))
    }

    /// The key under which it would be a further column.
    pub fn group(&self) -> Option<&'static str> {
        match self.kind {
            _ if self.is_identifying() => None,
            ColumnType::Number => Some("numbers"),
            ColumnType::Date => Some("dates"),
            ColumnType::Category | ColumnType::Sex => Some("categories"),
            ColumnType::Empty | ColumnType::Text => None,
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
            _ if matches!(self.kind, ColumnType::Empty | ColumnType::Date | ColumnType::Sex) => 0,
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
        let is_date = self.kind == ColumnType::Date;
        let sex = ["sex", "gender", "kon", "kön", "kjonn", "koen", "sukupuoli", "geschlecht"];
        let birth = ["birth", "born", "brth", "fod", "föd", "fød", "foed", "synt"];
        let death = ["death", "dead", "died", "dth", "dod", "död", "død", "doed", "kuol"];
        let is_named_as_birth = self.has_any(&birth) || self.has_word(&["dob", "yob"]);
        match self.kind {
            ColumnType::Empty => None,
            _ if self.has_word(&sex) => Some("sex"),
            _ if (is_date || self.are_years) && is_named_as_birth => Some("birth"),
            _ => (is_date && self.has_any(&death)).then_some("death"),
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
    pub fn is_time_of(&self, date: &SampledColumn) -> bool {
        let names = [
            ("date", "time"),
            ("date", "datetime"),
            ("day", "time"),
            ("dt", "tm"),
            ("dat", "tim"),
            ("datum", "tid"),
            ("dato", "tid"),
        ];
        let mut pairs =
            names.into_iter().filter(|(of_date, _)| self.are_times && date.key.contains(of_date));
        pairs.any(|(from, to)| self.key == to || self.key == date.key.replace(from, to))
    }

    pub fn is_result(&self) -> bool {
        self.kind == ColumnType::Number
            && ["value", "valuenum", "result", "numeric_value"].contains(&&*self.key)
    }

    pub fn names_systems(&self) -> bool {
        (self.are_versions || !self.systems.is_empty())
            && self.has_any(&["system", "version", "vocab"])
    }

    /// If it seems to hold codes. A system that cannot be told is named after the file.
    pub fn system(&self, file_stem: &str) -> Option<String> {
        let words = ["code", "kod", "test", "event", "drug", "itemid", "diagnosis", "product"];
        let is_named_as_code = self.has_word(&words) || self.key.ends_with("decod");
        match self.system_by_form {
            _ if matches!(self.kind, ColumnType::Empty | ColumnType::Date)
                || self.names_systems()
                || self.is_identifying() =>
            {
                None
            }
            Some("icd9") if file_stem.contains("proc") => Some("icd9proc".to_owned()),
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
        match self.kind {
            ColumnType::Date if self.is_ambiguous => {
                ": its first rows are ambiguous, so the run may ask for `date_format`"
            }
            _ => "",
        }
    }
}

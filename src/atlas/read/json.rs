//! JSON that knows its path, and objects that refuse a key which nothing has read.

use std::cell::RefCell;

use serde_json::{Map, Value};

use crate::base::day::Day;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::text::join;

/// A length of more days than this is as good as endless, and is past the language's limit.
const MOST_DAYS: i64 = 365_000;

#[derive(Clone)]
pub(super) struct JsonAt<'a> {
    pub value: &'a Value,
    pub path: String,
}

pub(super) struct JsonKeys<'a> {
    entries: &'a Map<String, Value>,
    path: &'a str,
    read: RefCell<Vec<&'a str>>,
}

impl<'a> JsonAt<'a> {
    pub fn wrong(&self, expected: &str) -> Diagnostic {
        let place =
            if self.path.is_empty() { "the file".into() } else { format!("`{}`", self.path) };
        Diagnostic::error(format!("{place} should be {expected}"))
    }

    pub fn object<T>(&self, read: impl FnOnce(&JsonKeys) -> Checked<T>) -> Checked<T> {
        let entries = self.value.as_object().ok_or_else(|| self.wrong("an object"))?;
        let keys = JsonKeys { entries, path: &self.path, read: RefCell::default() };
        let result = read(&keys)?;
        let unread = entries.keys().find(|key| !keys.read.borrow().contains(&key.as_str()));
        unread.map_or(Ok(result), |key| Err(not_implemented(&keys.path_of(key))))
    }

    pub fn list<T>(&self, read: impl Fn(&JsonAt) -> Checked<T>) -> Checked<Vec<T>> {
        let members = self.value.as_array().ok_or_else(|| self.wrong("a list"))?.iter().enumerate();
        members
            .map(|(at, value)| read(&JsonAt { value, path: format!("{}[{at}]", self.path) }))
            .collect()
    }

    /// Some versions of ATLAS put numbers in quotes.
    pub fn number(&self) -> Checked<f64> {
        let number = self.value.as_f64().or_else(|| self.value.as_str()?.trim().parse().ok());
        number.filter(|number| number.abs() < 1e15).ok_or_else(|| self.wrong("a number"))
    }

    pub fn whole(&self) -> Checked<i64> {
        let number = self.number().ok().filter(|number| number.fract() == 0.0);
        number.map(|number| number as i64).ok_or_else(|| self.wrong("a whole number"))
    }

    pub fn count(&self) -> Checked<usize> {
        usize::try_from(self.whole()?).map_err(|_| self.wrong("0 or more"))
    }

    pub fn days(&self) -> Checked<i32> {
        Ok(self.whole()?.clamp(-MOST_DAYS, MOST_DAYS) as i32)
    }

    /// Days that may not be negative.
    pub fn length(&self) -> Checked<i32> {
        self.count().and_then(|_| self.days())
    }

    pub fn text(&self) -> Checked<String> {
        self.value.as_str().map(str::to_owned).ok_or_else(|| self.wrong("text"))
    }

    pub fn truth(&self) -> Checked<bool> {
        self.value.as_bool().ok_or_else(|| self.wrong("true or false"))
    }

    pub fn date(&self) -> Checked<Day> {
        let parts = self.value.as_str().unwrap_or_default().split('-');
        let parts = Vec::from_iter(parts.map(|part| part.parse::<u16>().ok()));
        let day = match parts[..] {
            [Some(year), Some(month), Some(day)] => {
                Day::from_parts(year.into(), month.into(), day.into())
            }
            _ => None,
        };
        day.filter(|day| day.is_writable())
            .ok_or_else(|| self.wrong("a date such as \"2020-01-31\""))
    }

    /// Circe ignores the case of these words.
    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Checked<T> {
        let text = self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned);
        let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&text));
        let words = choices.iter().map(|(word, _)| format!("`{word}`"));
        found.map(|(_, value)| *value).ok_or_else(|| self.wrong(&join(words, "or")))
    }
}

pub(super) fn not_implemented(path: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "the key `{}` is not one that studyc implements",
        path.escape_debug()
    ))
    .note("to pass over it could change who is in the cohort")
    .help("take that part out in ATLAS, import the rest, and add it to the study by hand")
}

impl<'a> JsonKeys<'a> {
    fn path_of(&self, key: &str) -> String {
        if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.entries.keys().map(String::as_str)
    }

    /// `None` also for a null.
    pub fn get(&self, key: &str) -> Option<JsonAt<'a>> {
        let (key, value) = self.entries.get_key_value(key)?;
        self.read.borrow_mut().push(key);
        (!value.is_null()).then(|| JsonAt { value, path: self.path_of(key) })
    }

    pub fn need(&self, key: &str) -> Checked<JsonAt<'a>> {
        let lacking = || Diagnostic::error(format!("the key `{}` is lacking", self.path_of(key)));
        self.get(key).ok_or_else(lacking)
    }

    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&JsonAt<'a>) -> Checked<T>,
    ) -> Checked<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }

    pub fn flag(&self, key: &str) -> Checked<bool> {
        Ok(self.read(key, JsonAt::truth)? == Some(true))
    }

    pub fn list<T>(&self, key: &str, read: impl Fn(&JsonAt) -> Checked<T>) -> Checked<Vec<T>> {
        Ok(self.read(key, |list| list.list(read))?.unwrap_or_default())
    }

    /// Accepts keys, written with spaces between them, that have no bearing on any row.
    pub fn descriptive(&self, keys: &str) {
        let given = self.names().filter(|name| keys.split(' ').any(|key| key == *name));
        self.read.borrow_mut().extend(given);
    }

    /// Accepts such keys where they ask for nothing.
    pub fn if_empty(&self, keys: &str) {
        for (name, value) in self.entries {
            let is_empty =
                value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty);
            if is_empty && keys.split(' ').any(|key| key == name) {
                self.read.borrow_mut().push(name);
            }
        }
    }
}

//! Small, awkward data, and the files that hold it.

use std::path::Path;

use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::dice::Dice;
use crate::ratio::Ratio;

/// Some codes nest, some are spelled two ways, and `HB` and `I21` are in two systems.
pub const SYSTEMS: [(&str, &[&str]); 4] = [
    ("icd10", &["I20", "I21", "I21.0", "i210", "I21.9", "I25.10", "I26", "E11", "E11.9"]),
    ("atc", &["C09AA01", "C09AA05", "c09ca01", "M01AH01"]),
    ("lab", &["hb", "HB", "hba1c", "042", "42", "4.2"]),
    ("local", &["hb", "I21"]),
];
pub const REGIONS: [&str; 3] = ["north", "south", "East"];
pub const WARDS: [&str; 3] = ["a", "b", "icu"];

pub fn is_hierarchical(system: &str) -> bool {
    matches!(system, "icd10" | "atc")
}

pub struct Data {
    pub end: Option<Date>,
    pub has_periods: bool,
    /// In ascending order of id.
    pub people: Vec<Person>,
}

#[derive(Debug, Clone)]
pub struct Person {
    pub id: usize,
    pub sex: Option<&'static str>,
    pub birth: Option<Date>,
    pub death: Option<Date>,
    pub region: Option<&'static str>,
    pub bmi: Option<Ratio>,
    pub emigrated: Option<Date>,
    pub periods: Vec<(Date, Option<Date>)>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone)]
pub struct Row {
    pub system: &'static str,
    pub codes: Vec<&'static str>,
    pub start: Option<Date>,
    pub end: Option<Date>,
    /// Each counts only beside its date.
    pub start_time: Option<Clock>,
    pub end_time: Option<Clock>,
    /// In a column of its own, where it goes before the time in `start`.
    pub taken: Option<Clock>,
    pub value: Option<Ratio>,
    pub booked: Option<Date>,
    pub dose: Option<Ratio>,
    pub ward: Option<&'static str>,
}

/// A time as a file spells it, and the milliseconds in UTC since its day began.
#[derive(Debug, Clone, Copy)]
pub struct Clock(&'static str, pub Option<i32>);

const HOUR: i32 = 3_600_000;
/// Few, so that ties are common. Midnight is the same as no time.
const CLOCKS: [Clock; 9] = [
    Clock("00:00:00", None),
    Clock("09:00:00", Some(9 * HOUR)),
    Clock("09:00:00.25", Some(9 * HOUR + 250)),
    Clock("23:59:59", Some(24 * HOUR - 1000)),
    Clock("00:30:00+02:00", Some(-3 * HOUR / 2)),
    Clock("12:30 AM", Some(HOUR / 2)),
    Clock("04:00:00-0500", Some(9 * HOUR)),
    Clock("13:00:00Z", Some(13 * HOUR)),
    Clock("1:00 pm", Some(13 * HOUR)),
];
/// A column of timestamps can hold so many of the first.
const PLAIN_CLOCKS: usize = 4;

pub fn fits_timestamps(text: &str) -> bool {
    CLOCKS[PLAIN_CLOCKS..].iter().all(|Clock(spelling, _)| !text.contains(spelling))
}

/// Crowds round month ends and a leap day, so that ties and the edges of windows are common.
pub fn day(dice: &Dice) -> Date {
    let (year, month) = match dice.below(3) {
        0 => (dice.pick(&[2011, 2012, 2013]), dice.pick(&[1, 2, 3, 4, 8, 12])),
        _ => (2012, dice.pick(&[1, 2, 2, 3])),
    };
    date(year, month, 1).last_of_month() + dice.pick(&[-14, -7, -2, -1, -1, 0, 0, 0, 1, 1]).days()
}

/// Tenths, whose sums are not exact in binary.
pub fn number(dice: &Dice) -> Ratio {
    Ratio::new(dice.pick(&[-15, 0, 1, 2, 3, 3, 10, 10, 11, 14, 20, 30, 64]), 10)
}

fn row(dice: &Dice, earlier: &[Row]) -> Row {
    let (system, codes) = SYSTEMS[dice.pick(&[0, 0, 0, 1, 1, 2, 2, 3])];
    let mut row = Row {
        system,
        codes: (0..dice.pick(&[1, 1, 1, 2])).map(|_| dice.pick(codes)).collect(),
        start: dice.missing_one_in(12, || day(dice)),
        end: None,
        start_time: None,
        end_time: None,
        taken: None,
        value: dice.missing_one_in(4, || number(dice)),
        booked: dice.missing_one_in(3, || day(dice)),
        dose: dice.missing_one_in(4, || number(dice)),
        ward: dice.missing_one_in(4, || dice.pick(&WARDS)),
    };
    let length = dice.missing_one_in(3, || dice.pick(&[0, 1, 2, 6, 28, 29, 30, 90]));
    // Twins that agree on more and more reach the later tie-breaks.
    let twin = (!earlier.is_empty() && dice.one_in(3)).then(|| dice.pick(earlier));
    let likeness = dice.below(7);
    if let Some(twin) = &twin {
        row.start = twin.start;
    }
    row.end = row.start.zip(length).map(|(start, length)| start + length.days());
    match (twin, likeness) {
        (None, _) | (_, 0) => row,
        (Some(twin), 1) => Row { system: twin.system, codes: twin.codes, ..row },
        (Some(twin), 2) => Row { end: row.end, booked: row.booked, ..twin },
        (Some(twin), 3) => Row { booked: row.booked, dose: row.dose, ..twin },
        (Some(twin), 4) => Row { dose: row.dose, ward: row.ward, ..twin },
        (Some(twin), 5) => Row { ward: row.ward, ..twin },
        (Some(twin), _) => twin,
    }
}

fn periods(dice: &Dice, data_end: Option<Date>) -> Vec<(Date, Option<Date>)> {
    let mut periods = Vec::new();
    let mut start = if dice.one_in(4) { day(dice) } else { date(2010, 6, 1) };
    for _ in 0..dice.pick(&[0, 1, 1, 1, 2, 2, 2, 3, 3, 3]) {
        let end = day(dice).max(start + dice.pick(&[0, 30, 400]).days());
        let is_open = data_end.is_some_and(|last| start <= last) && dice.one_in(3);
        periods.push((start, (!is_open).then_some(end)));
        start = end + dice.pick(&[-10, 0, 1, 1, 2, 2, 30]).days();
    }
    periods
}

impl Data {
    pub fn generate(dice: &Dice, people: usize) -> Data {
        let end = dice.missing_one_in(5, || {
            dice.pick(&[date(2012, 3, 31), date(2013, 1, 1), date(2013, 2, 28), date(2014, 6, 30)])
        });
        let has_periods = !dice.one_in(4);
        let clocks = &CLOCKS[..dice.pick(&[0, PLAIN_CLOCKS, CLOCKS.len(), CLOCKS.len()])];
        let clock = || (!dice.one_in(2)).then(|| dice.pick(clocks));
        let person = |rank| {
            let mut rows = Vec::new();
            for _ in 0..dice.pick(&[0, 2, 5, 8, 10, 14]) {
                let mut row = row(dice, &rows);
                // A twin keeps its times half of the time.
                if !clocks.is_empty() && (row.start_time.is_none() || dice.one_in(2)) {
                    row.start_time = clock();
                    row.end_time = clock();
                    row.taken = clock().filter(|_| dice.one_in(2));
                }
                rows.push(row);
            }
            Person {
                id: 3 * rank + 1,
                sex: dice.missing_one_in(6, || dice.pick(&["male", "female"])),
                birth: dice.missing_one_in(8, || day(dice) - dice.pick(&[0, 1, 4, 4, 12]).years()),
                death: dice.one_in(3).then(|| day(dice)),
                region: dice.missing_one_in(4, || dice.pick(&REGIONS)),
                bmi: dice.missing_one_in(4, || number(dice)),
                emigrated: dice.missing_one_in(3, || day(dice)),
                periods: if has_periods { periods(dice, end) } else { Vec::new() },
                rows,
            }
        };
        Data { end, has_periods, people: (0..people).map(person).collect() }
    }

    pub fn mapping(&self) -> String {
        let end = self.end.map(|end| format!("data_end = {end}\n")).unwrap_or_default();
        let periods = if self.has_periods { PERIODS } else { "" };
        format!("{end}{MAPPING}{periods}")
    }

    pub fn write(&self, folder: &Path, dice: &Dice) {
        let write =
            |name, text| std::fs::write(folder.join(name), text).expect("a file is written");
        write("data.toml", self.mapping());
        for (name, header, lines) in TABLES {
            let mut lines: Vec<String> = self.people.iter().flat_map(lines).collect();
            dice.shuffle(&mut lines);
            write(name, format!("{header}\n{}\n", lines.join("\n")));
        }
    }
}

type Lines = fn(&Person) -> Vec<String>;

const TABLES: [(&str, &str, Lines); 3] = [
    ("people.csv", "id,sex,birth,death,region,bmi,emigrated", Person::person_line),
    ("periods.csv", "id,start,end", Person::period_lines),
    (
        "events.csv",
        "id,system,code1,code2,start,end,value,booked,dose,ward,taken",
        Person::event_lines,
    ),
];

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn moment(day: Option<Date>, clock: Option<Clock>) -> String {
    match (day, clock) {
        (Some(day), Some(Clock(text, _))) => format!("{day} {text}"),
        _ => cell(day),
    }
}

impl Person {
    /// Their lines of each file.
    pub fn excerpt(&self) -> String {
        let tables = TABLES
            .map(|(name, header, lines)| format!("{name}\n{header}\n{}\n", lines(self).join("\n")));
        tables.join("\n")
    }

    fn person_line(&self) -> Vec<String> {
        let cells = [
            self.id.to_string(),
            cell(self.sex),
            cell(self.birth),
            cell(self.death),
            cell(self.region),
            cell(self.bmi.map(Ratio::float)),
            cell(self.emigrated),
        ];
        vec![cells.join(",")]
    }

    fn period_lines(&self) -> Vec<String> {
        self.periods.iter().map(|(from, to)| format!("{},{from},{}", self.id, cell(*to))).collect()
    }

    fn event_lines(&self) -> Vec<String> {
        let line = |row: &Row| {
            let cells = [
                self.id.to_string(),
                row.system.to_owned(),
                cell(row.codes.first()),
                cell(row.codes.get(1)),
                moment(row.start, row.start_time),
                moment(row.end, row.end_time),
                cell(row.value.map(Ratio::float)),
                cell(row.booked),
                cell(row.dose.map(Ratio::float)),
                cell(row.ward),
                cell(row.taken.map(|Clock(text, _)| text)),
            ];
            cells.join(",")
        };
        self.rows.iter().map(line).collect()
    }
}

const MAPPING: &str = r#"
[people]
file = "people.csv"
id = "id"
sex = "sex"
birth = "birth"
death = "death"
categories = ["region"]
numbers = ["bmi"]
dates = ["emigrated"]

[[events]]
file = "events.csv"
person = "id"
date = "start"
time = "taken"
end = "end"
system = { column = "system" }
code = ["code1", "code2"]
value = "value"
categories = ["ward"]
numbers = ["dose"]
dates = ["booked"]

[systems.lab]
[systems.local]
"#;

const PERIODS: &str = r#"
[observation]
file = "periods.csv"
person = "id"
start = "start"
end = "end"
"#;

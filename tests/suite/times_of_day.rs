//! Records that have a time of day. The answers are read off the rows by hand.

use std::fmt::Write;
use std::sync::Arc;

use parquet::data_type::{ByteArrayType, DataType, Int32Type, Int64Type, Int96, Int96Type};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use serde_json::{Value, json};
use studyc::base::day::Day;
use studyc::base::random::mix;

use crate::file_formats::fixture;
use crate::folder::Folder;
use crate::layouts::{count, ledger};
use crate::report_files::whole_results;

const PEOPLE: &str = "min_cell = 1\n[people]\nfile = 'people.csv'\nid = 'id'\n";
const DAY: i64 = 86_400_000_000;

/// A table of events in the system `lab`.
fn table(file: &str, keys: &str) -> String {
    format!("[[events]]\nfile = '{file}'\nperson = 'id'\nsystem = 'lab'\ncode = 'code'\n{keys}\n")
}

fn site(tables: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.write("people.csv", "id\n1\n2\n");
    folder.write("data.toml", format!("{PEOPLE}{tables}"));
    folder
}

/// One person's results on these dates, which are worth 2, 1 and 3 in that order.
fn three_results(dates: [&str; 3], keys: &str) -> Folder {
    let [first, second, third] = dates;
    let rows = format!("id;date;code;value\n1;{third};a;3\n1;{first};a;2\n1;{second};a;1\n");
    site(
        &table("labs.csv", &format!("date = 'date'\nvalue = 'value'\n{keys}")),
        &[("labs.csv", &rows)],
    )
}

fn digest(folder: &Folder) -> Value {
    whole_results(folder)["provenance"]["data_digest"].take()
}

#[test]
fn first_last_and_nth_follow_the_times_and_all_else_goes_by_days() {
    let rows = "id,date,code,value\n1,2015-03-01 21:10,a,1.1\n1,2015-03-01 06:30,b,2.4\n\
        1,2015-03-01 13:00,a,1.9\n1,2015-03-02 18:00,a,4\n1,2015-03-02 07:00,a,5\n";
    let folder = site(&table("labs.csv", "date = 'date'\nvalue = 'value'"), &[("labs.csv", rows)]);
    count(
        &folder,
        &[
            ("first(lab).value = 2.4 and first(lab[a]).value = 1.9", 1),
            ("last(lab on 2015-03-01).value = 1.1 and last(lab).value = 4", 1),
            ("nth(lab, 2).value = 5 and missing(nth(lab, 3)) and count(lab) = 2", 1),
            ("first(lab + 1 month).value = 2.4 and last(end_of(lab)).value = 4", 1),
            ("first(lab or 2015-03-01).value = 2.4", 1),
            ("count_rows(lab or end_of(lab)) = 5", 1),
            ("count_rows(lab on first(lab)) = 3 and not (lab[a] before lab[b])", 1),
        ],
    );
    let timeline = folder.studyc(&["explain", "s.study", "--person", "1"]).exits(0).stdout;
    let lines = Vec::from_iter(timeline.lines().filter(|line| line.starts_with("  2015")));
    assert_eq!(
        lines[..3],
        [
            "  2015-03-01 06:30  lab[B]  value = 2.4",
            "  2015-03-01 13:00  lab[A]  value = 1.9",
            "  2015-03-01 21:10  lab[A]  value = 1.1",
        ]
    );
}

#[test]
fn each_way_of_writing_times_puts_the_records_in_order() {
    let forms = [
        (["2015-03-01 9:00", "2015-03-01 10:00", "2015-03-01 21:00"], ""),
        (["25/03/2015 12:15 AM", "25/03/2015 11:00 AM", "25/03/2015 1:00 PM"], ""),
        (["01MAR2015:09:00:00.000001", "01MAR2015:09:00:00.01", "01MAR2015:09:00:00.1"], ""),
        (["201503010900", "20150301090001", "201503012100"], ""),
        // The clocks go back between the first two.
        (["2015-11-01T01:30-04:00", "2015-11-01T01:10-05:00", "2015-11-01T23:00-05:00"], ""),
        (["1.3.15 09.00", "1.3.15 10.00", "1.3.15 21.00"], "date_format = '%d.%m.%y %H.%M'"),
        (["2015-03-01 09:00", "2015-03-01 10:00", "2015-03-01 21:00"], "missing = ['?']"),
        (["2015-03-01", "2015-03-01T00:30+02:00", "2015-03-01 00:01"], ""),
    ];
    for (dates, keys) in forms {
        let in_order = "first(lab).value = 2 and first(lab where value != 2).value = 1 \
            and last(lab where value < 3).value = 1 and count(lab) = 1";
        count(&three_results(dates, keys), &[(in_order, 1)]);
    }
}

#[test]
fn records_at_one_time_go_by_their_values_and_midnight_is_no_time() {
    let study = "first(lab).value = 1 and last(lab).value = 3";
    let digests = [
        ["2015-03-01"; 3],
        ["2015-03-01", "2015-03-01 00:00:00", "2015-03-01T00:00Z"],
        ["2015-03-01 08:00"; 3],
        ["2015-03-01 08:00", "2015-03-01 08:00", "2015-03-01 08:00:01"],
    ]
    .map(|dates| {
        let folder = three_results(dates, "");
        count(&folder, &[(study, 1)]);
        digest(&folder)
    });
    assert_eq!(digests[0], digests[1]);
    assert!(digests[1] != digests[2] && digests[2] != digests[3]);
}

#[test]
fn times_come_through_joins_unions_ends_counts_of_days_and_notes() {
    let tables = [
        table("ward.csv", "date = 'day'\ntime = 'at'\nend = 'left'\nend_time = 'left_at'"),
        table("tests.csv", "date = 'drawn'\njoin = { file = 'samples.csv', on = 'sample' }"),
        table("serial.csv", "date = { days = 'day', since = 1899-12-30 }"),
        "[notes]\nfile = 'notes.csv'\nperson = 'id'\ndate = 'day'\ntime = 'at'\ntext = 'text'"
            .into(),
    ];
    let ward = "id,code,day,at,left,left_at\n1,w1,2015-03-01,0930,2015-03-04,4 PM\n\
        1,w2,2015-03-01,7:00,2015-03-04,17:00\n1,w3,2015-03-01,2000,2015-03-04,0800\n\
        2,w1,2015-03-01,14:00,2015-03-01,\n2,w2,2015-03-01,9:00,2015-03-01,10:00\n";
    let folder = site(
        &tables.concat(),
        &[
            ("ward.csv", ward),
            ("tests.csv", "sample,code\n7,t1\n8,t2\n"),
            ("samples.csv", "sample,id,drawn\n7,1,2015-03-01 22:00\n8,1,2015-03-01 08:00\n"),
            ("serial.csv", "id,code,day\n1,s1,42064.95\n1,s2,42064.25\n"),
            ("notes.csv", "id,day,at,text\n1,2015-03-01,18:00,Cough.\n1,2015-03-01,6:00,Fever.\n"),
        ],
    );
    let codes = |events: &str, first: &str, last: &str| {
        format!("first({events}).code = \"{first}\" and last({events}).code = \"{last}\"")
    };
    let conditions = [
        codes("lab[w1, w2, w3]", "w2", "w3"),
        codes("end_of(lab[w1, w2, w3])", "w3", "w2"),
        // Without a time of its own, an end on the first day has that of the start.
        codes("end_of(lab[w1, w2]) on 2015-03-01", "w2", "w1"),
        codes("lab[t1, t2]", "t2", "t1"),
        codes("lab[w1] or lab[t1, t2]", "t2", "t1"),
        codes("lab[s1, w2, t1] or lab[s2]", "s2", "s1"),
        codes("notes[\"cough\", \"fever\"] or lab[w1]", "fever", "cough"),
    ];
    count(&folder, &Vec::from_iter(conditions.iter().map(|condition| (condition.as_str(), 1))));
    let explained = folder.studyc(&["explain", "s.study", "--person", "1"]).exits(0);
    explained.says("2015-03-01 07:00 to 2015-03-04 17:00  lab[W2]");
}

#[test]
fn a_cell_that_is_no_time_stops_the_run_unless_it_may_be_missing() {
    let rows = [("labs.csv", "id,day,at,code\n1,2015-03-01,9:00,a\n1,2015-03-01,noon,b\n")];
    let keys = "date = 'day'\ntime = 'at'";
    let refused =
        site(&table("labs.csv", keys), &rows).run("cohort c { index: first(lab) }").exits(1);
    refused.says("in the column `at`, the cell is not a time of day").says("labs.csv:3");
    let folder = site(&table("labs.csv", &format!("{keys}\non_bad_cell = 'missing'")), &rows);
    count(&folder, &[("first(lab).code = \"b\" and last(lab).code = \"a\"", 1)]);
    assert_eq!(ledger(&folder, "labs.csv", &["used", "bad_cell"]), json!([2, 1]));
    site(&table("labs.csv", "time = 'at'"), &rows)
        .run("")
        .exits(1)
        .says("the key `date` is missing");
}

#[test]
fn the_layouts_give_their_times() {
    let measurement = "person_id,measurement_concept_id,measurement_date,measurement_datetime,value_as_number\n\
        1,5,2015-03-01,2015-03-02 01:00:00,1\n1,5,2015-03-01,2015-03-01 15:00:00,2\n";
    let visits = "person_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date,visit_end_datetime\n\
        1,7,2015-03-01,2015-03-01 09:00,2015-03-02,2015-03-02 11:00\n\
        1,8,2015-03-01,2015-03-01 08:00,2015-03-02,2015-03-02 10:00\n";
    let omop = [
        ("in/person.csv", "person_id,gender_concept_id,year_of_birth\n1,8507,1950\n"),
        ("in/measurement.csv", measurement),
        ("in/visit_occurrence.csv", visits),
    ];
    let meds = [(
        "in/data/0.csv",
        "subject_id,time,code,numeric_value\n1,2015-03-01T21:00:00,LAB,1\n1,2015-03-01T06:00:00,LAB,2\n",
    )];
    let synthea = [
        (
            "in/patients.csv",
            "Id,BIRTHDATE,DEATHDATE,RACE,ETHNICITY,GENDER\na,1950-01-01,,white,,F\n",
        ),
        (
            "in/observations.csv",
            "DATE,PATIENT,CODE,DESCRIPTION,VALUE,UNITS,TYPE\n2015-03-01T21:00:00Z,a,5,L,1,%,numeric\n\
             2015-03-01T06:00:00Z,a,5,L,2,%,numeric\n",
        ),
    ];
    let of_visits = "first(omop[7, 8]).code = \"8\" and last(end_of(omop[7, 8])).code = \"7\"";
    for (layout, files, events, also) in [
        ("omop", &omop[..], "omop[5]", of_visits),
        ("meds", &meds, "meds[LAB]", "true"),
        ("synthea", &synthea, "loinc[5]", "true"),
    ] {
        let folder = Folder::with(files);
        folder.write("data.toml", format!("layout = '{layout}'\nfolder = 'in'\nmin_cell = 1\n"));
        let in_order = format!("first({events}).value = 2 and last({events}).value = 1 and {also}");
        count(&folder, &[(&in_order, 1), (&format!("count({events}) = 1"), 1)]);
        let within = |hours| format!("{events} within {hours} hours after {events}");
        count(&folder, &[(&within(9), 0), (&within(15), 1)]);
    }
}

/// The three ways to map a table that has the columns `day`, `clock`, and `moment` with both.
const MAPPINGS: [&str; 3] =
    ["date = 'moment'", "date = 'day'\ntime = 'clock'", "date = 'day'\ntime = 'moment'"];

/// `tests/formats/write_times.R` wrote the files.
#[test]
fn sas_stata_and_excel_give_the_times_of_their_text() {
    let mut digests = Vec::new();
    for ending in ["csv", "sas7bdat", "xpt", "dta", "xlsx"] {
        let name = format!("times.{ending}");
        for keys in MAPPINGS {
            let folder = site(&table(&name, &format!("{keys}\nvalue = 'value'")), &[]);
            folder.write(&name, fixture(&name));
            count(
                &folder,
                &[
                    ("first(lab).value = 5 and last(lab).value = 3", 1),
                    ("sum((lab within 5.5 hours before (lab where value = 8)).value) = 6", 1),
                    ("lab at least 5.5 hours before (lab where value = 8)", 0),
                    ("sum((lab 23 to 24 hours before last(lab)).value) = 15", 1),
                    ("first(lab).value = 6 and last(lab).value = 2 and last(lab) = 1959-12-25", 1),
                ],
            );
            digests.push(digest(&folder));
            assert_eq!(digests[0], digest(&folder), "{name}: {keys}");
        }
    }
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<Vec<u8>>,
    values: impl Iterator<Item = T::T>,
) {
    let mut column = group.next_column().ok().flatten().expect("the schema has another column");
    column.typed::<T>().write_batch(&Vec::from_iter(values), None, None).expect("it is written");
    column.close().expect("it is written");
}

struct Test {
    person: i32,
    /// Since 1970.
    micros: i64,
    code: String,
}

/// `unit` is Parquet's name for it, or `INT96`.
fn as_parquet(tests: &[Test], unit: &str) -> Vec<u8> {
    let (moment, clock) = match unit {
        "INT96" => ("int96 moment".to_owned(), "int64 clock (TIME_MICROS)".to_owned()),
        _ => (
            format!("int64 moment (TIMESTAMP({unit},false))"),
            format!("int{} clock (TIME({unit},false))", if unit == "MILLIS" { 32 } else { 64 }),
        ),
    };
    let schema = format!(
        "message tests {{ required int32 id; required binary code (STRING);
         required int32 day (DATE); required {moment}; required {clock}; }}"
    );
    let schema = Arc::new(parse_message_type(&schema).expect("it is a schema"));
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema, Default::default()).expect("it opens");
    let mut group = writer.next_row_group().expect("a group starts");
    let scaled = |micros: i64| match unit {
        "MILLIS" => micros / 1000,
        "NANOS" => micros * 1000,
        _ => micros,
    };
    let old_form = |micros: i64| {
        const JULIAN_DAY_OF_1970: i64 = 2_440_588;
        let nanos = 1000 * micros.rem_euclid(DAY);
        let day = micros.div_euclid(DAY) + JULIAN_DAY_OF_1970;
        Int96::from(vec![nanos as u32, (nanos >> 32) as u32, day as u32])
    };
    let moments = tests.iter().map(|test| test.micros);
    let clocks = moments.clone().map(|micros| scaled(micros.rem_euclid(DAY)));
    write_column::<Int32Type>(&mut group, tests.iter().map(|test| test.person));
    write_column::<ByteArrayType>(&mut group, tests.iter().map(|test| test.code.as_str().into()));
    write_column::<Int32Type>(
        &mut group,
        moments.clone().map(|micros| micros.div_euclid(DAY) as i32),
    );
    match unit {
        "INT96" => write_column::<Int96Type>(&mut group, moments.map(old_form)),
        _ => write_column::<Int64Type>(&mut group, moments.map(scaled)),
    }
    match unit {
        "MILLIS" => write_column::<Int32Type>(&mut group, clocks.map(|count| count as i32)),
        _ => write_column::<Int64Type>(&mut group, clocks),
    }
    group.close().expect("the group ends");
    writer.into_inner().expect("the file ends")
}

fn as_text(tests: &[Test]) -> String {
    let mut text = String::from("id,code,day,moment,clock\n");
    for Test { person, micros, code } in tests {
        let day = Day::since_1970(micros.div_euclid(DAY));
        let millis = micros.rem_euclid(DAY) / 1000;
        let minutes = millis / 60_000;
        let seconds = (millis % 60_000) as f64 / 1000.0;
        let clock = format!("{:02}:{:02}:{seconds:06.3}", minutes / 60, minutes % 60);
        _ = writeln!(text, "{person},{code},{day},{day} {clock},{clock}");
    }
    text
}

/// The first batches have no times, and some rows are of unknown people, so that reading by column
/// and by row take turns. A mapped `end` has every row read whole.
#[test]
fn parquet_of_every_unit_and_every_way_of_reading_give_the_same_records() {
    const KNOWN_PEOPLE: i32 = 200;
    let test = |row: u64| {
        let draw = |stream: u64, choices: i64| (mix(4 * row + stream) % choices as u64) as i64;
        let time = if row < 9000 { 0 } else { 1000 * (1 + draw(0, DAY / 1000 - 1)) };
        let day = if row < 9000 { 0 } else { 2 * draw(1, 2) - 1 };
        let code = format!("c{}", draw(2, 2));
        Test { person: 1 + draw(3, 205) as i32, micros: DAY * day + time, code }
    };
    let tests = Vec::from_iter((0..14_000).map(test));
    let starts_with_c1 = |person: &i32| {
        let theirs = tests.iter().filter(|test| test.person == *person);
        theirs.min_by_key(|test| test.micros).is_some_and(|test| test.code == "c1")
    };
    let expected = (1..=KNOWN_PEOPLE).filter(starts_with_c1).count() as u64;
    let people = String::from_iter((1..=KNOWN_PEOPLE).map(|person| format!("{person}\n")));
    let mut files = vec![("tests.csv", as_text(&tests).into_bytes())];
    files.extend(
        ["MILLIS", "MICROS", "NANOS", "INT96"]
            .map(|unit| ("tests.parquet", as_parquet(&tests, unit))),
    );
    let mut digests = Vec::new();
    for (name, bytes) in files {
        for keys in MAPPINGS.into_iter().chain(["date = 'moment'\nend = 'day'"]) {
            let folder = site(&table(name, keys), &[]);
            folder.write("people.csv", format!("id\n{people}"));
            folder.write(name, &bytes);
            count(&folder, &[("first(lab).code = \"c1\"", expected)]);
            digests.push(digest(&folder));
            assert_eq!(digests[0], digest(&folder), "{name}: {keys}");
        }
    }
}

#[test]
fn a_parquet_file_may_lack_the_optional_columns() {
    let tests = [Test { person: 1, micros: DAY, code: "a".into() }];
    let tables = table("t.parquet", "date = 'day'\ntime = 'absent|'")
        + &table("t.parquet", "date = 'absent|'")
        + &table("t.parquet", "date = 'day'").replace("'code'", "'absent|'");
    let folder = site(&tables, &[]);
    folder.write("t.parquet", as_parquet(&tests, "MICROS"));
    count(&folder, &[("count(lab) = 1 and count_rows(lab) = 2", 1)]);
}

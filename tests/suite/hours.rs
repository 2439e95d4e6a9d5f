//! Windows in hours. The answers are read off the rows by hand.

use crate::each_event::refuses;
use crate::folder::Folder;
use crate::layouts::count;

const MAPPING: &str = "[[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'date'\nend = 'end'\n\
    system = 'lab'\ncode = 'code'\nvalue = 'value'\n";

/// Creatinine rises by 0.3 in 48 hours, in a minute more, within one day, and falls within one day.
const ROWS: &str = "id,date,end,code,value
1,2015-03-01 08:00,,cr,1.1
1,2015-03-03 08:00,,cr,1.4
2,2015-03-01 08:00,,cr,1.1
2,2015-03-03 08:01,,cr,1.4
3,2015-03-01 06:00,,cr,0.4
3,2015-03-01 22:00,,cr,0.7
4,2015-03-01 06:00,,cr,2
4,2015-03-01 22:00,,cr,1
1,2015-02-28 20:00,2015-03-03,stay,
3,2015-03-01 06:00,2015-03-04,stay,
4,2015-03-01,,culture,
";

const INJURY: &str =
    "lab[cr] where value >= min((lab[cr] within 48 hours before this).value) + 0.3";

fn site(min_cell: u32, rows: &str) -> Folder {
    Folder::with(&[("data.toml", &format!("min_cell = {min_cell}\n{MAPPING}")), ("e.csv", rows)])
}

#[test]
fn a_window_in_hours_holds_its_far_end_and_not_its_anchor() {
    count(
        &site(1, ROWS),
        &[
            (INJURY, 2),
            (&format!("({INJURY}) and lab[stay]"), 2),
            ("lab[cr] within 12 hours after lab[stay]", 1),
            ("lab[cr] 0 to 12 hours after lab[stay]", 2),
            ("lab[cr] not within 16 hours after first(lab[stay])", 4),
            ("lab[cr] at least 60 hours after lab[stay]", 1),
            ("lab[cr] at least 60.5 hours after lab[stay]", 0),
            ("lab[stay] 12 to 15 hours before lab[cr]", 1),
            ("lab[cr] within 1 hour after (lab[cr] + 2 days)", 1),
        ],
    );
}

#[test]
fn hours_can_be_a_param_that_varies_and_be_tested_by_an_example() {
    let folder = site(1, ROWS);
    let study = "param span = 48 hours
        cohort c { require \"It\": lab[cr] within span after lab[cr] }
        analysis p = proportion { cohort: everyone  outcome: lab[cr] within span after lab[cr]
                                  vary: span = 16 hours }
        example \"Late\" { 2015-03-01 08:00 lab[cr]  2015-03-03 08:01 lab[cr]  check: not c }
        example \"In time\" { 2015-03-01 08:00 to 2015-03-01 09:00 lab[cr]  2015-03-01 08:01 lab[cr]  check: c }";
    assert_eq!(folder.results(study)["c"]["values"]["n"], 3);
    assert!(folder.read("reports/s/report.md").contains("within 48 hours after a record of"));
    folder.studyc(&["test", "s.study"]).exits(0).says("2 of 2");
}

#[test]
fn records_without_times_are_refused_if_all_lack_them_and_otherwise_counted() {
    let study = |condition: &str| format!("cohort c {{ require \"It\": {condition} }}");
    let folder = site(1, ROWS);
    assert!(!folder.run(&study(INJURY)).exits(0).stderr.contains("midnight"));
    for (condition, subject) in [
        ("lab[cr] within 9 hours after lab[culture]", "records of lab[culture] have none"),
        ("lab[culture] where (lab[cr] within 9 hours after this)", "lab[culture] have none"),
        ("lab[cr] within 9 hours after end_of(lab[stay])", "ends of lab[stay] have none"),
    ] {
        folder.run(&study(condition)).exits(1).says(subject);
        folder
            .studyc(&["export", "s.study", "--cohort", "c", "--to", "c.csv"])
            .exits(1)
            .says(subject);
    }

    let rows = format!("{ROWS}5,2015-03-01,,cr,1\n5,2015-03-03 00:00,,cr,2\n");
    let folder = site(1, &rows);
    let warning = "20% of the records of lab[cr] have no time of day";
    folder.run(&study(INJURY)).exits(0).says(warning);
    assert!(folder.read("reports/s/report.md").contains("take them to be at midnight"));
    count(&folder, &[(INJURY, 3)]);
    site(3, &rows).run(&study(INJURY)).exits(0).says("some of the records of lab[cr]");
}

#[test]
fn hours_are_refused_where_there_are_only_days() {
    let folder = site(1, ROWS);
    refuses(
        &folder,
        &[
            ("lab within 48 hours after index", "`index` has none"),
            ("episodes(lab) within 48 hours after lab", "`episodes(lab)` has none"),
            ("lab before index + 48 hours", "hours stand only in a window"),
            ("episodes(lab, gap: 12 hours)", "hours stand only in a window"),
            ("lab 6 hours to 2 days after lab", "both ends of the window in hours"),
            ("lab 48 to 6 hours after lab", "this range runs backwards"),
            ("lab within 0 hours after lab", "this window holds no time"),
            ("lab within count(lab) hours after lab", "differs between people"),
            ("lab within 1e99 hours after lab", "1,000 years"),
        ],
    );
    let risk = "outcome o { event: lab  risk: within 48 hours after index }";
    folder.run(risk).exits(1).says("follow-up are in whole days");
}

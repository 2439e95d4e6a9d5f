//! Outcomes that fall just after follow-up ends.

use crate::dice::Dice;
use crate::folder::Folder;

const WARNING: &str = "fall just after follow-up ends";
const STUDY: &str = "
cohort c { index: 2010-01-01 }
outcome died = death
analysis m = match { cohort: c  exposure: arm  on: ward }
analysis rate = incidence { cohort: m  outcome: died }
analysis risk = survival { cohort: m  outcome: died }
";

/// A tenth die each year. `left` gives the last day of observation, from that of death.
fn site(settings: &str, left: impl Fn(u32, &mut Dice) -> u32) -> Folder {
    let dice = &mut Dice(3);
    let mut people = "id,arm,ward,left,death\n".to_owned();
    for id in 0..1000 {
        let death = 1 + (-3650.0 * libm::log(dice.uniform())) as u32;
        let recorded = if death < 1800 { death.to_string() } else { String::new() };
        people += &format!("{id},{},a,{},{recorded}\n", id % 2, left(death, dice).min(1800));
    }
    let mapping = format!(
        "{settings}\ndata_end = 2014-12-06
         [people]\nfile = 'people.csv'\nid = 'id'\ncategories = ['arm', 'ward']
         death = {{ days = 'death', since = 2010-01-01 }}
         observed = [2010-01-01, {{ days = 'left', since = 2010-01-01 }}]"
    );
    Folder::with(&[("data.toml", &mapping), ("people.csv", &people)])
}

fn last_visit(death: u32, dice: &mut Dice) -> u32 {
    if dice.below(4) == 0 { death.saturating_sub(dice.below(200) as u32) } else { death }
}

#[test]
fn deaths_after_the_last_visit_are_named_once_at_the_top_of_the_report() {
    let folder = site("", last_visit);
    assert_eq!(folder.run(STUDY).exits(0).stderr.matches(WARNING).count(), 1);
    let report = folder.read("reports/s/report.md");
    assert!(report.split("\n## ").next().unwrap().contains(WARNING), "{report}");
    folder.studyc(&["run", "s.study", "--deny-warnings"]).exits(1);
}

#[test]
fn leaving_for_other_reasons_is_not() {
    let folder = site("", |death, dice| death.min(dice.below(2000) as u32));
    assert_eq!(folder.run(STUDY).exits(0).stderr, "");
    let planned = STUDY.replace("2010-01-01", "2010-01-01  until: index + 30 days, 2010-01-20");
    assert_eq!(folder.run(&planned).exits(0).stderr, "");
}

fn early_deaths_are_late(death: u32, _: &mut Dice) -> u32 {
    if death < 12 { death - 1 } else { death }
}

#[test]
fn it_is_not_said_of_fewer_than_min_cell_people() {
    let study = "cohort c { index: 2010-01-01 }  outcome died { event: death  risk: 1 to 20 days after index }
        analysis rate = incidence { cohort: c  outcome: died }";
    site("min_cell = 1", early_deaths_are_late).run(study).exits(0).says(WARNING);
    assert_eq!(site("min_cell = 10", early_deaths_are_late).run(study).exits(0).stderr, "");
}

#[test]
fn an_accepted_warning_stays_in_the_report_and_is_not_denied() {
    let folder = site("accept_warnings = ['Events of the outcome “died” fall']", last_visit);
    assert_eq!(folder.run(STUDY).exits(0).stderr, "");
    folder.studyc(&["run", "s.study", "--deny-warnings"]).exits(0);
    assert!(folder.read("reports/s/report.html").contains(WARNING));
    folder.run(&STUDY.replace("died", "dead")).says(WARNING);
    site("accept_warnings = ['the']", last_visit).run(STUDY).exits(1).says("three words");
}

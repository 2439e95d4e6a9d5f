//! Biased designs are refused with a mend that compiles, and sound ones pass.

use insta::assert_snapshot;

use crate::folder::{Folder, Ran};

const DATA: &str = r#"
[people]
file = "people.csv"
id = "id"
sex = "sex"
birth = "birth"
death = "death"
observed = ["entry", "exit"]
numbers = ["bmi"]
dates = ["transplanted"]

[[events]]
file = "events.csv"
person = "id"
date = "date"
end = "end"
system = "dx"
code = "code"
value = "value"

[[events]]
file = "dispensed.csv"
person = "id"
date = "date"
days = "days"
system = "atc"
code = "code"

[[events]]
file = "visits.csv"
person = "id"
date = "date"
system = "visit"
code = "code"
"#;

const COMMON: &str = "
codes dm = dx[dm]  codes statin = dx[statin]  codes mi = dx[mi]  codes stay = dx[stay]  codes lab = dx[lab]
define courses = episodes(statin, grace: 30 days)
define bridged = episodes(statin, gap: 30 days)
define later(x) = x after index
outcome attack = mi
outcome early_death { event: death  risk: 0 to 30 days after index }
outcome late_attack { event: mi  risk: 181 to 730 days after index }
cohort ill { index: first(dm) }
cohort fixed { index: 2015-01-01 }
";

/// A line that starts with `adjust`, `cohort:` or `split` is that part of a Cox model. `⏎` is a line break.
fn study(case: &str) -> String {
    let cox = |cohort: &str, rest: &str| {
        format!("analysis a = cox {{ cohort: {cohort}  outcome: attack  {rest} }}")
    };
    let body = match case.trim().split_once(' ').expect("a case has several words") {
        ("adjust", variable) => cox("ill", &format!("exposure: sex  adjust: {variable}")),
        ("cohort:", body) => format!("cohort c {body}\n{}", cox("c", "exposure: sex")),
        ("split", variable) => {
            cox("ill", &format!("split: statin, birthday  exposure: {variable}"))
        }
        _ => case.trim().replace('⏎', "\n"),
    };
    format!("study \"S\" use \"common.study\"\n{body}\n")
}

fn check(study: &str) -> Ran {
    Folder::with(&[("data.toml", DATA), ("common.study", COMMON), ("s.study", study)])
        .studyc(&["check", "s.study"])
}

#[test]
fn sound_designs_pass() {
    let cases = r#"
        adjust age, bmi, statin before index, statin on index, count(stay within 1 year before index)
        adjust last(lab on or before index).value, mean((lab before index).value), year(index), random
        adjust courses covering index, stay covering index, statin not after index
        adjust days_between(first(dm), index), age_at(first(dm)), dm
        adjust (statin 30 to 365 days after statin) before index, statin before first(dm)
        adjust (statin within 30 days after (mi before index)) before index
        adjust if statin before index then days_between(first(statin), index) else 0
        adjust (statin before index) and days_between(first(statin), index) > 365
        adjust (lab before index) where value > min((lab before this).value)
        adjust stay where end < index, end_of(stay) before index, transplanted before index
        adjust statin before earliest(first(mi), index), observed(index - 1 year, index)
        adjust (statin during stay) before index, days_between(earliest(last(episodes(stay before index)).end, index), index)
        adjust days_between(last(episodes(atc before index, gap: 30 days)).end, index), days_between(index, first(atc on index).end)
        adjust (atc where days_between(start, end) >= 27) on index
        outcome o = death⏎analysis a = cox { cohort: ill  outcome: o  split: stay  exposure: stay covering now, end_of(stay) within 30 days before now }
        cohort c from ill { until: index + 30 days }⏎outcome o = mi within 30 days after index⏎analysis a = incidence { cohort: c  outcome: o }
        analysis a = describe { cohort: ill  variables: attack, later(statin)  by: statin before index, late_attack }
        analysis a = describe { cohort: ill  variables: late_attack  by: statin within 180 days after index }
        analysis s = risk_sets { cohort: ill  outcome: attack }⏎analysis a = describe { cohort: s  variables: courses covering index  by: case }
        adjust days_between(last(episodes(visit before index, lasting: 90 days)).end, index)
        adjust episodes(statin, gap: 1 day) covering index, episodes(statin before index, gap: 30 days) covering index
        adjust bridged covering index - 30 days, bridged before index, index during courses, statin before earliest(index, exit)
        cohort: { index: first(dm 30 to 365 days after dm) }
        cohort: { index: nth(dm, 2)  require "Twice": count(dm) >= 2 }
        cohort: { index: first(end_of(stay))  until: first(statin after index) - 1 day, index + 1 year, 2020-01-01, transplanted }
        cohort: { index: first(statin)  until: first(courses covering index).end, last(courses covering index).end }
        cohort: { index: first(statin)  until: first(bridged covering index).end + 30 days, first(end_of(bridged) after index) + 30 days }
        cohort: { index: first(statin)  until: last(bridged on or before index).end + 30 days, first(bridged where end >= index).end + 30 days }
        cohort: { index: first(statin)  until: first(episodes(statin, gap: 3 months) covering index).end + 3 months }
        cohort: { index: first(dm)  until: if statin on index then first(stay after index) else birth + 80 years }
        cohort: { index: first(dm)  until: first(stay on or after index).end, last(observation).end, last(lab before index) + 1 year }
        cohort: { index: first(dm)  until: first(statin from index to index + 1 year)  exclude "Gone": exit <= index }
        cohort c { index: first(dm)  until: last(statin) }⏎analysis a = describe { cohort: c  variables: days_between(index, exit) }
        outcome o { event: end_of(courses), mi before exit  competing: mi 30 to 365 days after mi }⏎analysis a = incidence { cohort: ill  outcome: o }
        cohort c { index: first(mi)  require "Treated": statin on index }⏎analysis a = cox { cohort: c  outcome: early_death  exposure: statin before index  adjust: stay on index }
        outcome o { event: death, dm after index, end_of(dm)  risk: on or after index }⏎analysis a = survival { cohort: ill  outcome: o }
        analysis a = cox { cohort: ill  outcome: attack  split: bridged, last(statin)  exposure: statin before now }
        cohort: { index: first(end_of(bridged)) + 30 days }
        cohort: { index: first(end_of(courses)) + 1 day }
        cohort: { index: each(mi not within 28 days after mi) }
        cohort: { index: first_eligible(statin)  exclude "Used": statin within 1 year before index }
        cohort: { index: first(dm) + 6 months  require "Treated": statin within 6 months after first(dm) }
        cohort: { index: first(dm) + 1 year  require "Seen": observed(first(dm), first(dm) + 1 year) }
        cohort: { index: latest(first(dm), 2010-01-01, birth + 18 years)  require "Ill": dm }
        cohort: { index: latest(first(observation) + 1 year, 2010-01-01) }
        cohort: { index: 2015-01-01  require "Ill": dm from 2010-01-01 to 2014-12-31 }
        cohort: { index: first(dm on or after 2010-01-01)  exclude "Early": mi before 2010-01-01 }
        cohort: { index: first(dm)  exclude "Earlier": first(mi) <= index }
        cohort: { index: first(dm)  require "Alive": missing(death) or death > index }
        cohort: { index: transplanted }
        cohort: { index: latest(transplanted, 2010-01-01)  require "Listed": transplanted }
        cohort: from ill { index: index + 6 months  require "Treated": statin within 6 months after first(dm) }
        cohort: { index: first(dm)  require "Long": days_between(first(statin), index) >= 365 }
        cohort: { index: 2012-01-01  require "Ill": dm where year(this) = 2011 }
        adjust last(statin before index).end >= index, days_between(first(observation), index)
        outcome o { event: mi  risk: at least 1 year after index }⏎analysis a = cox { cohort: ill  outcome: o  exposure: statin before index + 1 year }
        cohort: from ill { index: index + 6 months  require "Treated": statin within 6 months before index }
        cohort: from ill { index: first(statin after index) }
        cohort: from ill { index: first(statin)  require "Ill first": dm on or before index }
        cohort p from ill { require "Treated": statin within 6 months after index }⏎cohort c from p { index: index + 6 months }⏎analysis a = cox { cohort: c  outcome: attack  exposure: sex }
        split statin before now, courses covering now, count(statin within 90 days before now), age_at(now)
        analysis a = cox { cohort: ill  outcome: late_attack  exposure: statin within 180 days after index }
        analysis a = describe { cohort: ill  variables: later(statin)  by: attack }
        analysis a = logistic { cohort: ill  outcome: mi before index  exposure: statin before index }
        analysis a = logistic { cohort: everyone  outcome: mi  exposure: statin before earliest(first(mi), exit) }
        analysis a = logistic { cohort: everyone  outcome: lab where value > 6  exposure: statin before last(lab) }
        analysis s = risk_sets { cohort: ill  outcome: attack  on: sex }⏎analysis a = logistic { cohort: s  outcome: case  exposure: courses covering index  adjust: days_between(first(dm), index) }
        analysis a = cox { cohort: ill  outcome: attack  exposure: statin  allow_look_ahead: "As published" }
        analysis m = match { cohort: ill  exposure: statin  on: sex  allow_look_ahead: "As published" }⏎analysis a = incidence { cohort: m  outcome: attack }
    "#;
    let said = |case: &str| Some(check(&study(case)).stderr).filter(|said| !said.is_empty());
    let refused: Vec<String> = cases.trim().lines().filter_map(said).collect();
    assert!(refused.is_empty(), "{}", refused.concat());
}

#[test]
fn biased_designs_are_refused() {
    let cases = r#"
        adjust statin
        adjust count(statin)
        adjust last(lab).value
        adjust later(statin)
        adjust statin within 1 day after index
        adjust statin before 2020-01-01
        adjust (statin before stay) before index
        adjust (statin within 30 days before stay) before index
        adjust (lab before index) where (lab after this)
        adjust statin during (stay covering index)
        adjust days_between(index, first(courses covering index).end)
        adjust end_of(bridged) before index
        adjust days_between(index, last(episodes(stay on or before index)).end)
        adjust days_between(index, first(episodes(atc) covering index).end)
        analysis a = cox { cohort: ill  outcome: attack  split: dx  exposure: atc before now }
        analysis a = cox { cohort: ill  outcome: attack  split: dx  exposure: count(dx within 30 days before now + 1 day) }
        outcome o = death⏎analysis a = cox { cohort: ill  outcome: o  split: stay  exposure: end_of(stay) 0 to 30 days before now }
        outcome o = death⏎analysis s = risk_sets { cohort: ill  outcome: o }⏎analysis a = logistic { cohort: s  outcome: case  exposure: end_of(stay) on or before index }
        outcome o = death 0 to 30 days after index⏎analysis a = proportion { cohort: ill  outcome: o }
        outcome o = mi within 30 days after index⏎analysis a = incidence { cohort: ill  outcome: o }
        analysis a = describe { cohort: ill  variables: attack  by: later(statin) }
        analysis s = risk_sets { cohort: ill  outcome: attack }⏎analysis a = describe { cohort: s  variables: bridged covering index  by: case }
        adjust bridged covering index
        adjust index during bridged
        adjust (mi during bridged) before index
        adjust last(bridged before index).end >= index
        adjust episodes(bridged or stay) on index
        adjust episodes(statin, grace: 30 days, gap: 2 days) covering index
        split bridged covering now
        split now during bridged
        cohort: { index: first(dm)  exclude "Treated": bridged covering index }
        cohort: { index: first(statin)  until: last(statin) + 30 days }
        cohort: { index: first(statin)  until: first(bridged covering index).end }
        cohort: { index: first(statin)  until: first(bridged covering index).end + 28 days }
        cohort: { index: first(statin)  until: first(courses covering index).end - 1 day }
        cohort: { index: first(statin)  until: last(courses).end }
        cohort: { index: first(dm)  until: death - 30 days }
        cohort: { index: first(dm)  until: if statin then first(statin) else index + 1 year }
        cohort: { index: first(dm)  until: latest(index + 1 year, first(statin)) }
        cohort p { index: first(dm)  until: last(lab) }⏎cohort c from p { index: index + 1 year }⏎analysis a = survival { cohort: c  outcome: attack }
        cohort c { index: first(dm)  until: last(lab) }⏎analysis m = match { cohort: c  exposure: sex  on: age }⏎analysis a = incidence { cohort: m  outcome: attack }
        outcome o { event: mi  competing: last(statin) + 30 days }⏎analysis a = survival { cohort: ill  outcome: o }
        outcome o = end_of(bridged)⏎analysis a = survival { cohort: ill  outcome: o }
        analysis a = cox { cohort: ill  outcome: attack  split: last(statin)  exposure: days_between(index, now) > 1 }
        analysis s = risk_sets { cohort: ill  outcome: attack }⏎analysis a = logistic { cohort: s  outcome: case  exposure: bridged covering index }
        outcome o { event: dx  risk: 0 to 30 days after index }⏎analysis a = survival { cohort: ill  outcome: o }
        outcome o { event: mi  competing: dm or stay  risk: on index }⏎analysis a = survival { cohort: ill  outcome: o }
        cohort c { index: first(stay)  require "Cause": mi on index }⏎outcome o { event: mi  risk: on or after index }⏎analysis a = survival { cohort: c  outcome: o }
        outcome o { event: mi  risk: 0 to 30 days after index }⏎analysis a = cox { cohort: ill  outcome: o  exposure: sex  adjust: mi on or before index }
        analysis a = cox { cohort: ill  outcome: early_death  exposure: statin within 1 day after index }
        adjust days_between(index, exit)
        adjust missing(death)
        adjust missing(death) or death > first(stay before index)
        adjust transplanted
        adjust first(statin) < index
        adjust if statin then 1 else 0
        adjust statin before earliest(first(mi), exit)
        adjust late_attack
        cohort: { index: last(dm) }
        cohort: { index: last(dm before 2015-01-01) }
        cohort: { index: first(dm) - 1 day }
        cohort: { index: first(dm 30 to 365 days before dm) }
        cohort: { index: first(end_of(courses)) }
        cohort: { index: each(statin not within 30 days before mi) }
        cohort: { index: latest(first(statin), 2010-01-01) }
        cohort: { index: if statin then first(statin) else first(dm) }
        cohort: { index: first(dm)  require "Twice": count(dm) >= 2 }
        cohort: { index: first(dm)  require "Seen": observed(index, index + 1 year) }
        cohort: { index: first(dm)  exclude "Ever": statin }
        cohort: { index: first(dm)  require "Later": first(statin) > index }
        cohort: { index: first(dm)  require "Lived": missing(death) or death > index + 90 days }
        cohort: { index: first(dm) + 180 days  require "Treated": statin within 6 months after first(dm) }
        cohort: { index: 2015-01-01  require "Ill": dm from 2010-01-01 to 2015-01-02 }
        cohort: from ill { index: first(statin) }
        cohort: from ill { index: index - 30 days }
        cohort p { require "Ever": statin }⏎cohort c from p { index: first(dm) }⏎analysis a = survival { cohort: c  outcome: attack }
        cohort p from ill { require "Treated": statin within 7 months after index }⏎cohort c from p { index: index + 6 months }⏎analysis a = incidence { cohort: c  outcome: attack }
        cohort: from ill { index: latest(index, transplanted) }
        cohort: { index: first(dm)  exclude "Later": transplanted > index }
        cohort: { index: first(dm)  require "Both": latest(first(statin), first(stay)) < index }
        cohort: { index: first(dm)  exclude "Later": latest(first(statin), index) > index }
        cohort: { index: first(dm)  require "Near": days_between(first(statin), index) <= 30 }
        analysis a = cox { cohort: ill  outcome: attack  split: mi  exposure: mi covering now }
        analysis a = logistic { cohort: everyone  outcome: mi  exposure: statin where this < first(mi) }
        analysis a = logistic { cohort: everyone  outcome: mi  exposure: age_at(first(mi)) }
        analysis a = logistic { cohort: everyone  outcome: 0 < count(mi)  exposure: statin before mi }
        outcome o { event: mi  risk: at least 1 year after index }⏎analysis a = cox { cohort: ill  outcome: o  exposure: statin within 1 year after index }
        split statin after now
        split statin covering now + 1 day
        split statin within 90 days after index
        analysis a = cox { cohort: ill  outcome: late_attack  exposure: statin within 181 days after index }
        analysis a = cox { cohort: ill  outcome: attack  exposure: sex  strata: count(stay) }
        analysis a = cox { cohort: ill, fixed  outcome: attack  exposure: dm }
        analysis a = survival { cohort: ill  outcome: attack  by: statin }
        analysis a = disproportionality { cohort: ill  cases: attack  items: codes_of(dx) }
        analysis a = disproportionality { cohort: everyone  cases: mi  items: codes_of(dx before first(mi)) }
        analysis a = logistic { cohort: everyone  outcome: mi  exposure: mi after statin }
        analysis a = logistic { cohort: ill  outcome: death  exposure: sex }
        analysis w = weight { cohort: ill  exposure: sex  propensity: count(stay) }⏎analysis a = survival { cohort: w  outcome: attack }
        analysis s = risk_sets { cohort: ill  outcome: attack  on: statin }
        analysis s = risk_sets { cohort: ill  outcome: attack }⏎analysis a = logistic { cohort: s  outcome: case  exposure: statin }
        param wait = 180 days⏎analysis a = cox { cohort: ill  outcome: late_attack  exposure: statin within wait after index  vary: wait = 365 days }
    "#;
    let is_missed = |case: &&str| !check(&study(case)).stderr.contains("allow_look_ahead");
    assert_eq!(cases.trim().lines().filter(is_missed).collect::<Vec<_>>(), [""; 0]);
}

/// The study with the first mended line that the message shows.
fn mended(study: &str, message: &str) -> String {
    let changed = |line: &str| {
        let (number, rest) = line.trim_start().split_once(' ')?;
        let (mark, text) = rest.split_once(' ').filter(|(mark, _)| ["|", "+"].contains(mark))?;
        let number = number.parse::<usize>().ok()? - 1;
        (mark == "+" || study.lines().nth(number) != Some(text)).then(|| (number, text.to_owned()))
    };
    let (number, text) = message
        .lines()
        .skip_while(|line| !line.starts_with("help:"))
        .find_map(changed)
        .unwrap_or_else(|| panic!("no mended line in:\n{message}"));
    study
        .lines()
        .enumerate()
        .map(|(at, line)| format!("{}\n", if at == number { &text } else { line }))
        .collect()
}

#[test]
fn each_refusal_explains_itself_and_its_mended_line_compiles() {
    let cases = r#"
        define treated = statin within 90 days after index⏎analysis a = cox { cohort: ill  outcome: attack  exposure: treated }
        adjust 2 * statin + (stay before index)
        adjust last(lab).value
        adjust first(statin) < index
        split statin after now
        cohort: { index: first(dm)  require "Twice": count(dm) >= 2 }
        cohort: { index: first(dm)  require "Seen": observed(index, index + 1 year) }
        cohort: { index: last(dm) }
        cohort: { index: first(dm 30 to 365 days before dm) }
        cohort: { index: first(end_of(bridged)) }
        split episodes(statin, gap: 30 days) covering now
        cohort: { index: first(statin)  until: first(episodes(statin, lasting: 90 days, gap: 1 month) covering index).end }
        cohort: { index: first(statin)  until: last(statin) + 30 days }
        cohort: { index: first(statin)  until: last(lab or stay) }
        cohort: { index: first(dm)  until: death - 30 days }
        outcome o = mi 0 to 30 days before death⏎analysis a = survival { cohort: ill  outcome: o }
        outcome o = mi 30 to 365 days before mi⏎analysis a = survival { cohort: ill  outcome: o }
        outcome o { event: mi  competing: statin not within 1095 days before stay }⏎analysis a = survival { cohort: ill  outcome: o }
        outcome o { event: dm or death  risk: 0 to 30 days after index }⏎analysis a = survival { cohort: ill  outcome: o }
        analysis m = match { cohort: ill  exposure: sex  propensity: stay or lab }⏎analysis a = survival { cohort: m  outcome: attack }
        analysis s = risk_sets { cohort: ill  outcome: attack }⏎analysis a = logistic { cohort: s  outcome: case  exposure: statin }
        define event = mi within 1 year after index⏎analysis a = logistic { cohort: ill  outcome: event  exposure: sex }
        analysis a = logistic { cohort: everyone  outcome: mi  exposure: statin before first(mi) }
        analysis a = disproportionality { cohort: everyone  cases: mi  items: codes_of(dx before first(mi)) }
        adjust statin before first(mi)
        adjust lab where value > 7 within 1 year after index
        cohort: from ill { index: first(statin) }
        analysis s = risk_sets { cohort: ill  outcome: attack }⏎analysis a = logistic { cohort: s  outcome: case  exposure: mi on index }
    "#;
    let one = |case: &str| {
        let message = check(&study(case)).exits(1).stderr;
        check(&mended(&study(case), &message)).exits(0);
        format!("────\n{}\n\n", message.trim_end())
    };
    assert_snapshot!(cases.trim().lines().map(one).collect::<String>());
}

#[test]
fn misuse_of_the_settings_for_follow_up_is_explained() {
    let cases = r#"
        adjust statin before now
        analysis a = cox { cohort: ill  outcome: early_death  exposure: statin on or before index }
        cohort p { require "Ever": statin }⏎cohort c from p { index: first(dm) }⏎analysis a = survival { cohort: c  outcome: attack }
        analysis a = cox { cohort: ill  outcome: attack  split: stay  exposure: statin before now }
        split days_between(index, now) > 365
        analysis a = cox { cohort: ill  outcome: attack  split: stay before now  exposure: sex }
        analysis a = survival { cohort: ill  outcome: attack  by: statin before now }
        cohort: { index: first(dm)  require "Treated": statin before now }
        analysis a = cox { cohort: ill  outcome: death  exposure: sex }
        analysis a = logistic { cohort: ill  outcome: case  exposure: sex }
        analysis a = survival { cohort: ill  outcome: attack  at: 365 }
        analysis a = cox { cohort: ill  outcome: attack  exposure: statin  allow_look_ahead: true }
        analysis m = match { cohort: ill  exposure: sex  propensity: age  caliper: 0 }
        analysis m = match { cohort: ill  exposure: sex  on: age }⏎analysis a = describe { cohort: m, fixed  variables: age }
        analysis m = match { cohort: ill  exposure: sex  on: age }⏎analysis a = risk_sets { cohort: m  outcome: attack }
        analysis w = weight { cohort: ill  exposure: sex  on: age }⏎analysis a = network { cohort: w  items: mi, stay }
        analysis s = risk_sets { cohort: ill  outcome: attack }⏎analysis a = cox { cohort: s  outcome: attack  exposure: sex }
        adjust age  vary: 180 days
        adjust age  vary: washout = 180 days
        param wait = 9 days⏎analysis a = incidence { cohort: ill  outcome: attack  vary: wait = 5 days }
        param old = 65⏎analysis a = incidence { cohort: ill  outcome: attack  by: age > old  vary: old = 70, old = 70 }
        param old = 65⏎analysis a = incidence { cohort: ill  outcome: attack  by: age > old  vary: old = 70 years }
    "#;
    let one = |case: &str| {
        let message = check(&study(case)).stderr;
        assert!(!message.is_empty(), "nothing is said of:\n{case}");
        format!("────\n{}\n\n", message.trim_end())
    };
    assert_snapshot!(cases.trim().lines().map(one).collect::<String>());
}

#[test]
fn a_long_chain_of_guarded_definitions_is_checked_in_full() {
    let link = |at: usize| {
        format!(
            "define d{} = if statin within {at} days before index then d{at} + 1 else d{at}⏎",
            at + 1
        )
    };
    let chain: String = (1..100).map(link).collect();
    check(&study(&format!(
        "define d1 = age⏎{chain}analysis a = cox {{ cohort: ill  outcome: attack  exposure: d100 }}"
    )))
    .exits(0);
}

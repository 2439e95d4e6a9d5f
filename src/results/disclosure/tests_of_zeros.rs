//! Exact counts must not tell where a few people are not.

use super::tests::{COLUMNS, POLICY, listed, printed};
use super::*;
use crate::base::members::Members;
use crate::results::Keep;

fn people(size: u32, is_in: impl Fn(u32) -> bool) -> Members {
    (0..size).filter(|person| is_in(*person)).collect()
}

/// The first two are of unknown sex, which is 2.
fn sex(person: u32) -> u32 {
    if person < 2 { 2 } else { person % 2 }
}

/// A third of all but those two.
fn is_treated(person: u32) -> bool {
    person % 3 == 2
}

/// There are 100 treated, of whom 50 are women and 50 men. Any three of these counts but the first
/// two would tell that the treated women and men are all the treated.
#[test]
fn the_parts_of_an_arm_in_subgroups_do_not_tell_the_arm_of_those_in_none() {
    for shows_the_untreated in [false, true] {
        let mut draft = Draft::new(&[], &COLUMNS);
        let total = draft.population(people(300, |_| true));
        let treated = draft.part_of(total, people(300, is_treated));
        let sexes = draft.margins(total, [0, 1, 2].map(|at| people(300, |one| sex(one) == at)));
        let arms = [0, 1, 2].map(|at| {
            let arms = [true, false]
                .map(|arm| people(300, |one| sex(one) == at && is_treated(one) == arm));
            draft.partition(sexes[at as usize], arms)
        });
        let of_women = arms[0][usize::from(shows_the_untreated)];
        listed(&mut draft, [total, sexes[0], treated, of_women, arms[1][0]]);
        let expected = match shows_the_untreated {
            false => "300; 149; about 100; 50; 50",
            true => "300; 149; about 100; 99; 50",
        };
        assert_eq!(printed(vec![draft]), [expected]);
    }
}

/// The two of unknown sex are among the first 100. With the 298 others of all 300, the 98 others of
/// those would give the 200 whom a cohort removes, unless some of the two were among them.
#[test]
fn those_whom_a_cohort_removes_are_not_told_to_lack_the_few_whom_analyses_leave_out() {
    let mut cohort = Draft::new(&[], &COLUMNS).named("first", "", None);
    let [all, removed, kept] =
        [0..300, 100..300, 0..100].map(|people| cohort.count(Members::from_iter(people)));
    cohort.sum(all, [removed, kept]);
    listed(&mut cohort, [removed]);
    let mut everyone = Draft::new(&[], &COLUMNS).named("everyone", "", None);
    everyone.count(Members::from_iter(0..300));
    let known = [("everyone", 300), ("first", 100)].map(|(source, size)| {
        let mut draft = Draft::new(&[], &COLUMNS).drawn_from([source.to_owned()]);
        let used = draft.population(Members::from_iter(2..size));
        draft.count(Members::from_iter(0..2));
        listed(&mut draft, [used]);
        draft
    });
    let found = printed([everyone, cohort].into_iter().chain(known).collect());
    assert_eq!(found[1..], ["about 200", "298", "98"]);
}

#[test]
fn a_step_that_removes_a_few_unknowns_among_many_stays_exact() {
    let mut cohort = Draft::new(&[], &COLUMNS);
    let [all, removed, unknown, known] =
        [0..300, 0..100, 0..2, 2..100].map(|people| cohort.count(Members::from_iter(people)));
    cohort.exclude(unknown, None);
    let kept = cohort.count_kept(Members::from_iter(100..300), Keep::Headline);
    cohort.sum(all, [removed, kept]);
    cohort.sum(removed, [unknown, known]);
    listed(&mut cohort, [all, removed, unknown, kept]);
    assert_eq!(printed(vec![cohort]), ["300; 100; masked; 200"]);
}

#[test]
fn a_zero_in_part_of_a_cohort_does_not_tell_where_its_few_with_a_trait_are() {
    let with_share = |people: std::ops::Range<u32>| {
        let mut draft = Draft::new(&[], &COLUMNS);
        let total = draft.population(Members::from_iter(people.clone()));
        let having = draft.part_of(total, Members::from_iter(people.filter(|one| *one == 0)));
        draft.percent(having, total);
        listed(&mut draft, [having]);
        draft
    };
    assert_eq!(printed(vec![with_share(0..90), with_share(40..90)]), ["masked"; 2]);
    assert_eq!(printed(vec![with_share(0..90), with_share(90..150)]), ["masked", "0"]);
}

/// The 100 whom the second step removes stay exact, since three steps of 2 or 3 cover each other.
/// If as many in all the data had that trait, the two of the first step would lack it.
#[test]
fn a_count_that_small_groups_leave_exact_is_still_compared_with_all_the_data() {
    let mut cohort = Draft::new(&[], &COLUMNS);
    let all = cohort.count_kept(Members::from_iter(0..300), Keep::Headline);
    let mut remaining = all;
    let removed = [0..2, 2..102, 102..105, 105..107].map(|people| {
        let removed = cohort.count(Members::from_iter(people.clone()));
        cohort.exclude(removed, None);
        let rest = cohort.count(Members::from_iter(people.end..300));
        cohort.sum(remaining, [removed, rest]);
        remaining = rest;
        removed
    });
    cohort.keep(remaining, Keep::Headline);
    listed(&mut cohort, [all, removed[1], remaining]);
    let mut data = Draft::new(&[], &COLUMNS);
    let having = data.count(Members::from_iter(2..102));
    listed(&mut data, [having]);
    assert_eq!(printed(vec![cohort, data]), ["300; 100; 193", "about 100"]);
}

/// The steps remove 326 and then 2, and the records are of the same 328. An upper limit of 328 for
/// those would tell that neither of the 2 has a record of the first step's codes too.
#[test]
fn records_leave_open_that_a_few_who_are_excluded_have_more() {
    for removed in 320..330 {
        let mut cohort = Draft::new(&[], &COLUMNS);
        let all = cohort.count_kept(Members::from_iter(0..1000), Keep::Headline);
        let mut remaining = all;
        for people in [0..removed - 2, removed - 2..removed] {
            let step = cohort.count(Members::from_iter(people.clone()));
            cohort.exclude(step, None);
            let rest = cohort.count(Members::from_iter(people.end..1000));
            cohort.sum(remaining, [step, rest]);
            remaining = rest;
        }
        cohort.keep(remaining, Keep::Headline);
        listed(&mut cohort, [all, remaining]);
        let mut data = Draft::new(&[], &COLUMNS).placed(Place::Appendix);
        let records = data.count(Members::from_iter(0..removed));
        data.of_records(records);
        listed(&mut data, [records]);
        let published = publish(vec![cohort, data], POLICY);
        let shown = published[1].field(&published[1].rows("counts")[0].1, "n");
        let error = shown.number().unwrap() - f64::from(removed);
        assert!(error.abs() + 1.0 <= shown.step().unwrap() / 2.0, "{removed}: {shown}");
    }
}

/// Of 60, 21 are at risk on one day and 20 on the next. If the other 40 have all had the event by
/// then, so has the one.
#[test]
fn those_at_risk_and_the_events_do_not_tell_why_a_few_left() {
    for (at_risk, expected) in [(21, "60; 20; about 20; about 40"), (30, "60; 20; 30; 40")] {
        let mut draft = Draft::new(&[], &COLUMNS);
        let total = draft.population(Members::from_iter(0..60));
        let parts = [0..20, 0..at_risk, 20..60];
        let parts = parts.map(|people| draft.part_of(total, Members::from_iter(people)));
        listed(&mut draft, [total].into_iter().chain(parts));
        assert_eq!(printed(vec![draft]), [expected]);
    }
}

/// Of 100 treated, the first 30 are never exposed. A region has 2 of those, so if the events of the
/// treated and of the exposed differ by 30 too, both have had one.
#[test]
fn equal_differences_in_a_cohort_do_not_tell_of_a_few_in_a_part_of_it() {
    let model = |people: std::ops::Range<u32>| {
        let mut draft = Draft::new(&[], &COLUMNS);
        let cells = [("a", 0..100), ("b", 30..100), ("c", 0..55), ("d", 30..55)];
        for (key, cell) in cells {
            let count = draft.count(Members::from_iter(cell.filter(|one| people.contains(one))));
            draft.row("counts", key, [("n", count.into())]);
        }
        draft
    };
    assert_eq!(printed(vec![model(0..100), model(20..45)])[0], "100; 70; 55; 25");
    assert_eq!(printed(vec![model(0..100), model(28..45)])[0], "about 100; 70; 55; 25");
}

/// A model lacks 5 of 300 people, of whom 2 are over an age. If it also lacks 5 cases, those 2 are cases.
#[test]
fn two_equal_differences_in_different_analyses_do_not_tell_of_the_few_in_them() {
    let with_cases = |first: u32, is_case: fn(u32) -> bool| {
        let mut draft = Draft::new(&[], &COLUMNS);
        let total = draft.population(Members::from_iter(first..300));
        let cases = draft.part_of(total, people(300, |one| one >= first && is_case(one)));
        draft.row("counts", format!("all from {first}"), [("n", total.into())]);
        draft.row("counts", format!("cases from {first}"), [("n", cases.into())]);
        draft
    };
    let few = || {
        let mut draft = Draft::new(&[], &COLUMNS);
        let count = draft.count(Members::from_iter(0..2));
        listed(&mut draft, [count]);
        draft
    };
    let is_case = |one| one < 150;
    let found = printed(vec![with_cases(0, is_case), with_cases(5, is_case), few()]);
    assert_eq!(found, ["300; 150", "295; about 140", "masked"]);
    let found = printed(vec![with_cases(0, is_case), with_cases(5, is_case)]);
    assert_eq!(found, ["300; 150", "295; 145"]);
}

/// One cohort excludes a person, and another three for lack of an income. If a model of the first has
/// as many people as the second, that person has no income.
#[test]
fn the_few_of_one_criterion_are_not_told_to_be_among_those_of_another() {
    let cohort = |name: &str, removed: u32, rule: usize| {
        let mut draft = Draft::new(&[], &COLUMNS).named(name, "", None);
        let [all, removed, kept] = [0..300, 0..removed, removed..300]
            .map(|people| draft.count(Members::from_iter(people)));
        draft.exclude(removed, Some(rule));
        draft.sum(all, [removed, kept]);
        (draft, kept)
    };
    let (mut second, kept) = cohort("second", 3, 1);
    listed(&mut second, [kept]);
    let mut model = Draft::new(&[], &COLUMNS).drawn_from(["first".to_owned()]);
    let used = model.population(Members::from_iter(3..300));
    listed(&mut model, [used]);
    assert_eq!(printed(vec![second, cohort("first", 1, 0).0, model]), ["about 300", "", "297"]);
}

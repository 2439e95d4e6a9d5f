//! The expected figures are worked out by hand.

use super::*;
use crate::base::members::Members;
use crate::results::{Basis, CountId, Format, Keep, Uncertainty};

pub(super) const POLICY: Policy = Policy { min_cell: 5, round_to: 1 };
pub(super) const COLUMNS: [(&str, &[&str]); 1] = [("counts", &["n"])];

pub(super) fn listed(draft: &mut Draft, cells: impl IntoIterator<Item = impl Into<CellId>>) {
    cells.into_iter().for_each(|cell| draft.row("counts", "", [("n", cell.into())]));
}

/// A total of the people under `size`, and its parts by their class.
fn table(size: u32, classes: u32, class_of: impl Fn(u32) -> u32) -> Draft {
    let mut draft = Draft::new(&[], &COLUMNS);
    let total = draft.population(Members::from_iter(0..size));
    let parts = draft.partition(
        total,
        (0..classes)
            .map(|class| Members::from_iter((0..size).filter(|person| class_of(*person) == class))),
    );
    listed(&mut draft, [total].into_iter().chain(parts));
    draft
}

fn alone(people: impl IntoIterator<Item = u32>) -> Draft {
    let mut draft = Draft::new(&[], &COLUMNS);
    let count = draft.count(Members::from_iter(people));
    listed(&mut draft, [count]);
    draft
}

pub(super) fn printed(drafts: Vec<Draft>) -> Vec<String> {
    let of_one = |published: &Published| {
        let rows = published.rows("counts").iter();
        Vec::from_iter(rows.map(|(_, fields)| published.field(fields, "n").to_string())).join("; ")
    };
    publish(drafts, POLICY).iter().map(of_one).collect()
}

#[test]
fn a_small_count_is_masked_and_one_other_is_coarsened() {
    assert_eq!(
        printed(vec![
            table(101_766, 3, |person| u32::from(person >= 3) + u32::from(person >= 47_058))
        ]),
        ["101,766; masked; 47,055; about 54,710"]
    );
}

#[test]
fn counts_far_from_anything_small_stay_exact() {
    let tables = vec![table(300, 2, |person| person % 2), table(295, 3, |person| person % 3)];
    assert_eq!(printed(tables), ["300; 150; 150", "295; 99; 98; 98"]);
}

#[test]
fn equal_sizes_of_other_people_are_no_reason_to_coarsen() {
    assert_eq!(printed(vec![alone(0..41), alone(100..140)]), ["41", "40"]);
    assert_eq!(printed(vec![alone(0..41), alone(0..40)]), ["41", "about 40"]);
}

#[test]
fn three_counts_that_nearly_make_up_a_fourth_do_not_all_stay_exact() {
    for scale in [1, 1000] {
        let bands = [0..102 * scale, 0..30 * scale, 30 * scale..70 * scale];
        let last = 70 * scale..102 * scale - 2;
        let found = printed(bands.into_iter().chain([last]).map(alone).collect());
        assert_eq!(found[3], if scale == 1 { "about 30" } else { "about 32,000" });
        assert!(found[..3].iter().all(|count| !count.starts_with("about")));
    }
}

#[test]
fn tables_that_differ_by_one_person_read_the_same_whatever_that_persons_class() {
    let without_last = |class_of_last: u32| {
        // Either way the larger table has 31 in each class.
        let class_of = move |person: u32| (person + 1 + class_of_last) % 2;
        printed(vec![table(62, 2, class_of), table(61, 2, class_of)])
    };
    assert_eq!(without_last(0), ["62; 31; 31", "about 60; about 30; about 30"]);
    assert_eq!(without_last(0), without_last(1));
}

#[test]
fn regions_that_lack_one_person_do_not_tell_that_persons_arm() {
    // Person 0 has no region, and is in the first arm.
    let arms = |region: Option<u32>| {
        let people = (0..900)
            .filter(|person| region.is_none_or(|region| *person > 0 && person % 3 == region));
        let mut draft = Draft::new(&[], &COLUMNS);
        let total = draft.population(Members::from_iter(people.clone()));
        let (first, second): (Vec<u32>, Vec<u32>) = people.partition(|person| person % 7 < 2);
        let arms = draft.partition(total, [first, second].map(Members::from_iter));
        // Those of an arm whose covariates are known, as a table of balance counts them.
        let known =
            Vec::from_iter(arms.iter().map(|arm| draft.part_of(*arm, draft.members(*arm).clone())));
        known.iter().for_each(|count| _ = draft.keep(*count, crate::results::Keep::Headline));
        listed(&mut draft, [total].into_iter().chain(known));
        draft
    };
    let found = printed(Vec::from_iter([None, Some(0), Some(1), Some(2)].map(arms)));
    assert_eq!(found[3].matches("about").count(), 3, "{found:?}");
}

#[test]
fn a_row_past_the_regression_does_not_give_the_subgroup_that_lacks_it() {
    let ranking = |people: std::ops::Range<u32>| {
        let mut draft = Draft::new(&[], &COLUMNS);
        for row in 0..320 {
            let has_it = |person: &u32| {
                crate::base::random::mix(u64::from(
                    (people.len() as u32 + row) * 1000 + person + people.end * 1_000_000,
                ))
                .is_multiple_of(2)
            };
            let count = draft.count(Members::from_iter((0..200).filter(has_it)));
            draft.row("counts", format!("{} {row}", people.len()), [("n", count.into())]);
        }
        let last = draft.count(Members::from_iter(people));
        draft.row("counts", "last", [("n", last.into())]);
        draft
    };
    let found = printed(vec![ranking(200..603), ranking(200..390), ranking(390..600)]);
    assert!(found[0].ends_with("; 403") && found[1].ends_with("; 190"));
    assert!(found[2].ends_with("; about 210"), "{}", &found[2][found[2].len() - 20..]);
}

#[test]
fn two_traits_that_differ_by_one_person_do_not_tell_that_persons_group() {
    let mut draft = Draft::new(&[], &COLUMNS);
    let total = draft.population(Members::from_iter(0..200));
    let of_group = |size: u32, group: u32| (0..size).filter(move |person| person % 2 == group);
    let groups = draft.margins(total, [0, 1].map(|group| Members::from_iter(of_group(200, group))));
    for size in [80, 81] {
        let having = draft.part_of(total, Members::from_iter(0..size));
        let by_group = [0, 1]
            .map(|at| draft.part_of(groups[at as usize], Members::from_iter(of_group(size, at))));
        draft.sum(having, by_group);
        listed(&mut draft, [having].into_iter().chain(by_group));
    }
    assert_eq!(printed(vec![draft]), ["80; 40; 40; about 80; about 40; about 40"]);
}

#[test]
fn a_total_gives_way_where_its_large_part_could_only_be_the_least_that_is_shown() {
    let found = printed(vec![table(6, 2, |person| u32::from(person > 0))]);
    assert_eq!(found, ["about 10; masked; about 10"]);
}

#[test]
fn a_zero_within_a_small_group_is_masked() {
    assert_eq!(printed(vec![table(3, 2, |_| 0)]), ["masked; masked; masked"]);
}

#[test]
fn a_total_stays_exact_where_several_small_parts_cover_each_other() {
    let found = printed(vec![table(30, 5, |person| (person / 2).min(4))]);
    assert_eq!(found, ["30; masked; masked; masked; masked; 22"]);
    // Four parts that add up to 4 could each only be 1.
    let found = printed(vec![table(30, 5, |person| person.min(4))]);
    assert!(found[0].starts_with("30; masked; masked; masked; masked; about"));
}

#[test]
fn a_zero_is_masked_where_it_would_tell_the_trait_of_those_left_out() {
    let with_shares = |size: u32| {
        let mut draft = table(size, 2, |person| u32::from(person == 60));
        draft.percent(CountId(2), CountId(0));
        // Under a key of its own, it is not the same cell as in the other table.
        draft.layout.tables[0].rows[2].0 = size.to_string();
        draft
    };
    assert!(printed(vec![with_shares(61), with_shares(60)])[1].ends_with("masked"));
    assert!(printed(vec![with_shares(61), with_shares(50)])[1].ends_with("; 0"));
}

#[test]
fn many_rows_of_few_people_are_small() {
    assert_eq!(printed(vec![alone([7; 40].into_iter().chain([8; 40]))]), ["masked"]);
}

#[test]
fn a_percentage_does_not_undo_the_rounding_of_its_counts() {
    let mut draft = Draft::new(&[], &[]);
    let [part, whole]: [CountId; 2] = [12, 48].map(|size| draft.count(Members::from_iter(0..size)));
    let percent = draft.percent(part, whole);
    let published = &publish(vec![draft], Policy { min_cell: 5, round_to: 5 })[0];
    let cells = [part.into(), whole.into(), percent];
    // From 7.5 / 52.5 to 12.5 / 47.5 is from 14.3% to 26.3%, all of which round to 18 in steps of 18.
    assert_eq!(cells.map(|cell| published.cell(cell).number().unwrap()), [10.0, 50.0, 18.0]);
}

/// With an SD of 20,000, 3 SD over 61 is 984. Over a million people, a tenth of the error is 2.
#[test]
fn a_mean_has_no_digits_that_one_person_could_be_subtracted_from() {
    for (people, expected) in [(61, "54,000"), (1_000_000, "53,706")] {
        let mut draft = Draft::new(&[], &COLUMNS);
        let uncertainty = Uncertainty::of_mean(20_000.0, people);
        let mean = draft.estimate(53_706.278, uncertainty, Format::Decimals(1), &Basis::default());
        listed(&mut draft, [mean]);
        assert_eq!(printed(vec![draft]), [expected]);
    }
}

/// All 300 people, less the 2 whom one step excludes and the 100 whom the next does.
fn cohort() -> Draft {
    let mut draft = Draft::new(&[], &COLUMNS).named("cohort", "", None);
    let mut remaining = draft.count(Members::from_iter(0..300));
    for (start, end) in [(0, 2), (2, 102)] {
        let removed = draft.count(Members::from_iter(start..end));
        draft.exclude(removed, None);
        let rest = draft.count(Members::from_iter(end..300));
        draft.sum(remaining, [removed, rest]);
        remaining = rest;
    }
    draft
}

fn in_cohort(people: std::ops::Range<u32>, having: std::ops::Range<u32>) -> Draft {
    let mut draft = Draft::new(&[], &COLUMNS).drawn_from(["cohort".to_owned()]);
    let total = draft.population(Members::from_iter(people));
    let part = draft.part_of(total, Members::from_iter(having));
    listed(&mut draft, [total, part]);
    draft
}

#[test]
fn a_count_in_all_the_data_does_not_tell_that_the_few_whom_a_cohort_excludes_lack_a_trait() {
    let found = printed(vec![cohort(), in_cohort(102..300, 250..300), alone(250..300)]);
    assert_eq!(found[1..], ["198; 50", "about 50"]);
}

#[test]
fn equal_counts_stay_exact_where_both_exclude_the_few() {
    let analyses = [102..300, 200..300].map(|people| in_cohort(people, 250..300));
    let found = printed([cohort()].into_iter().chain(analyses).collect());
    assert_eq!(found[1..], ["198; 50", "100; 50"]);
}

#[test]
fn a_count_that_holds_a_small_group_twice_leaves_open_one_person_more_or_fewer() {
    let policy = Policy { min_cell: 3, round_to: 1 };
    for size in 5..200 {
        let count = crate::base::count::Count::of_people(size);
        let step = ranges::Coarse::around_multiple(count, 2.0, policy).step;
        assert!(steps::joins(step, [size as f64 - 2.0, size as f64 + 2.0]), "{size}");
    }
}

#[test]
fn a_small_group_without_events_does_not_follow_from_the_events_of_the_others() {
    let mut draft = table(102, 2, |person| u32::from(person >= 100));
    let twice_each = Members::from_iter((0..40).flat_map(|person| [person; 2]));
    let events = draft.count(&twice_each);
    let by_group = draft.partition(events, [twice_each, Members::from_iter([])]);
    by_group.iter().for_each(|count| _ = draft.of_records(*count));
    listed(&mut draft, [events].into_iter().chain(by_group));
    assert!(printed(vec![draft])[0].ends_with("; 80; about 80; masked"));
}

#[test]
fn equal_people_do_not_tell_that_those_with_a_rare_record_have_a_common_one_too() {
    let mut draft = Draft::new(&[], &[("lists", &["records", "people"])]);
    for (key, twice) in [("common", 0..0), ("any", 0..1)] {
        let people = draft.count(Members::from_iter(0..40));
        let records = draft.count(Members::from_iter(twice.chain(0..40)));
        draft.of_records(records);
        draft.row("lists", key, [("records", records.into()), ("people", people.into())]);
    }
    let published = &publish(vec![draft], POLICY)[0];
    let rows = published.rows("lists").iter();
    let people = Vec::from_iter(rows.map(|(_, row)| published.field(row, "people").to_string()));
    assert_eq!(people, ["40", "about 40"]);
}

/// So many other counts of so few people add up to any set of them, which hides the few outliers.
#[test]
fn two_parts_that_nearly_make_up_their_total_are_found_among_many_counts_of_few_people() {
    let mut others = Draft::new(&[], &COLUMNS);
    for row in 0..200 {
        let has_it = |person: &u32| {
            crate::base::random::mix(u64::from(row * 1000 + person)).is_multiple_of(2)
        };
        let count = others.count(Members::from_iter((0..60).filter(has_it)));
        others.row("counts", row.to_string(), [("n", count.into())]);
    }
    let mut draft = Draft::new(&[], &COLUMNS);
    let total = draft.population(Members::from_iter(0..60));
    let parts = [0..21, 23..60].map(|people| draft.part_of(total, Members::from_iter(people)));
    listed(&mut draft, [total].into_iter().chain(parts));
    assert!(printed(vec![others, draft])[1].contains("about"));
}

/// With a standard error of 5,000 the step is 1,000, and a total of 300 has no digit left.
#[test]
fn a_whole_number_that_is_rounded_to_0_reads_as_under_half_its_step() {
    let mut draft = Draft::new(&[], &COLUMNS);
    let all = draft.population(Members::from_iter(0..400));
    let uncertainty = Uncertainty { se: 5000.0, people: 400 };
    let totals = [300.0, 700.0]
        .map(|sum| draft.total(sum, uncertainty, Format::Whole, &Basis::revealing([all])));
    listed(&mut draft, totals);
    assert_eq!(printed(vec![draft]), ["<500; 1,000"]);
}

/// Each masked count is at most 4, so an exact 92 of 100 would tell that both are.
#[test]
fn a_few_whom_a_cohort_removes_and_a_few_whom_its_analysis_leaves_out_are_not_added_up() {
    let mut cohort = Draft::new(&[], &COLUMNS).named("cohort", "Cohort", None);
    let start = cohort.count_kept(Members::from_iter(0..100), Keep::Headline);
    let parts = cohort.partition(start, [0..4, 4..100].map(Members::from_iter));
    listed(&mut cohort, [start].into_iter().chain(parts));
    let mut analysis = Draft::new(&[], &COLUMNS).drawn_from(["cohort".to_owned()]);
    let used = analysis.population(Members::from_iter(8..100));
    let incomplete = analysis.count(Members::from_iter(4..8));
    listed(&mut analysis, [used, incomplete]);
    assert_eq!(printed(vec![cohort, analysis]), ["100; masked; about 100", "about 90; masked"]);
}

/// An exact 8 would tell that both are 4.
#[test]
fn a_count_that_equals_an_unshown_total_of_small_counts_is_coarsened() {
    let mut draft = Draft::new(&[], &COLUMNS);
    let both = draft.count(Members::from_iter(0..8));
    let parts = draft.partition(both, [0..4, 4..8].map(Members::from_iter));
    listed(&mut draft, parts);
    assert_eq!(printed(vec![draft, alone(0..8)]), ["masked; masked", "about 10"]);
}

/// Less an exact 6 of one region, the 14 of all three would tell that the other two have 4 each.
#[test]
fn a_cell_of_several_cohorts_does_not_give_the_sum_of_two_masked_counts() {
    let regions = [0..14, 0..6, 6..10, 10..14].map(alone);
    assert_eq!(printed(regions.into()), ["14", "about 10", "masked", "masked"]);
}

#[test]
fn a_greatest_value_reads_about_where_it_is_rounded_to_less_than_another() {
    for (other, expected) in [(-0.11, "about 0.10"), (-0.09, "0.10")] {
        let mut draft = Draft::new(&["greatest"], &COLUMNS);
        let format = Format::Decimals(2);
        let other = draft.plain_number(other, format);
        listed(&mut draft, [other]);
        let uncertainty = Uncertainty { se: 0.4, people: 10_000 };
        let greatest = draft.estimate(0.11, uncertainty, format, &Basis::default());
        draft.greatest_of(greatest, &["counts"], "n");
        listed(&mut draft, [greatest]);
        assert_eq!(printed(vec![draft])[0].split("; ").last(), Some(expected));
    }
}

/// Two years each have a large count and two masked ones, of 4 and 4, and of 1 and 4. The four add up
/// to 13, which tells nothing, unless the total of one year is given too.
#[test]
fn a_total_that_holds_more_than_a_few_masked_people_does_not_give_their_sum() {
    let limits = [4, 8, 9, 13, 500, 1000];
    let rates = table(1000, 6, |person| limits.partition_point(|limit| *limit <= person) as u32);
    let found = printed(vec![rates, alone(8..500)]);
    assert_eq!(found[0], "1,000; masked; masked; masked; masked; 487; 500");
    assert!(found[1].starts_with("about"), "{found:?}");
}

//! `symmetry` against counts by hand, and the designs that it refuses.

use serde_json::json;

use crate::folder::Folder;
use crate::made_up_site::{Kind, site};
use crate::methods::{assert_near, assert_prints};
use crate::report_files::row;

const PEOPLE: [Kind; 9] = [
    (5, ",,", "D10 M20"),
    (2, ",,", "D30 M25"),
    (1, ",,", "D10 M10"),
    (1, ",,", "D10 M40"),
    (1, ",,", "D10 M41"),
    (1, ",,", "M5 D35 M50"),
    (3, ",,", "D20 X21"),
    (2, ",,", "M30"),
    (1, ",,", "X2 Y3"),
];
const LISTS: &str = "codes drug = dx[D]\ncodes marker = dx[M]\n";

fn unmasked() -> Folder {
    site("min_cell = 1\ndata_end = 2010-12-31", &PEOPLE)
}

/// The drug starts 8, 3, 2 and 1 times on days 10, 20, 30 and 35. The marker starts 10, 6, 2 and 2
/// times in the 30 days after those, and 1, 2, 9 and 11 times before, so the null ratio is 104 / 43.
/// The odds of the limits are from R's `binom.test(6, 9)`.
#[test]
fn the_ratios_are_those_by_hand_alone_and_in_a_screen() {
    let results = unmasked().results(&format!(
        "{LISTS}param gap = 30 days
         analysis one = symmetry {{ cohort: everyone  drug: drug  markers: marker  max_gap: gap  vary: gap = 31 days }}
         analysis screen = symmetry {{ cohort: everyone  drug: drug  markers: codes_of(dx)  max_gap: gap }}
         analysis all = symmetry {{ cohort: everyone  drug: codes_of(dx)  markers: codes_of(dx)  max_gap: gap }}
         analysis best = symmetry {{ cohort: everyone  drug: codes_of(dx)  markers: codes_of(dx)  max_gap: gap  keep: 1 }}"
    ));
    let null = 104.0 / 43.0;
    for (analysis, key) in [("one", "marker"), ("screen", "M"), ("all", "D / M")] {
        let expected = [
            ("drug_first", 6.0),
            ("marker_first", 3.0),
            ("crude_ratio", 2.0),
            ("null_ratio", null),
            ("ratio", 2.0 / null),
            ("lower", 0.4271342 / null),
            ("upper", 12.359227 / null),
        ];
        assert_near(row(&results[analysis], "ranking", key), &expected);
    }
    assert_near(row(&results["all"], "ranking", "M / D"), &[("ratio", null / 2.0)]);
    assert_eq!(
        results["best"]["tables"]["ranking"],
        json!([results["all"]["tables"]["ranking"][0]])
    );
    assert_eq!(results["screen"]["values"]["pairs"], 2);
    let one_sided = row(&results["screen"], "ranking", "X");
    assert_eq!([&one_sided["ratio"], &one_sided["upper"]], [&json!(null); 2]);
    assert_eq!(one_sided["reason"], "no one starts the marker first");
    for (bin, people) in
        [("7 to 12 days after", 5), ("1 to 6 days before", 2), ("25 to 30 days before", 1)]
    {
        assert_eq!(row(&results["one"], "gaps", &format!("marker / {bin}"))["n"], people);
    }
    assert_eq!(results["one"]["tables"]["vary"][1]["drug_first"], 7);
}

/// In arm `a` the drug starts 6 and 2 times on days 10 and 30, and the marker 6 and 2 times on days
/// 20 and 25: the null ratio is 6·8 / (2·8) = 3. In `b` it is 3·12 / (9·12) = 1/3, and the ratios are
/// 3 / 3 and (1/3) / (1/3). Arm `c` has 4 of each order and 4 more markers on day 1, so its null ratio
/// is 4·8 / (4·8 + 8·4) = 1/2. The p is `metafor::rma(log(c(1, 1, 2)), c(2/3, 4/9, 1/2), method = "EE")$QEp`.
#[test]
fn each_subgroup_has_its_own_null_ratio_and_those_in_none_still_count_in_all() {
    let people = [
        (6, "a,,", "D10 M20"),
        (2, "a,,", "D30 M25"),
        (3, "b,,", "D10 M20"),
        (9, "b,,", "D30 M25"),
        (4, "c,,", "D10 M20"),
        (4, "c,,", "D30 M25"),
        (4, "c,,", "M1"),
        (1, ",,", "D10 M20"),
    ];
    let folder = site("min_cell = 1\ndata_end = 2010-12-31", &people);
    let settings = "cohort: everyone  drug: drug  markers: marker";
    let results =
        folder.results(&format!("{LISTS}analysis a = symmetry {{ {settings}  subgroups: arm }}"));
    for (arm, first, null, ratio) in
        [("a", 6.0, 3.0, 1.0), ("b", 3.0, 1.0 / 3.0, 1.0), ("c", 4.0, 0.5, 2.0)]
    {
        let expected = [("drug_first", first), ("null_ratio", null), ("ratio", ratio)];
        assert_near(row(&results["a"], "subgroups", &format!("marker / arm={arm}")), &expected);
    }
    assert_near(row(&results["a"], "interaction", "marker / arm"), &[("p", 0.7310021)]);
    assert_eq!(row(&results["a"], "ranking", "marker")["drug_first"], 14);
    let study =
        format!("{LISTS}analysis a = symmetry {{ {settings}  subgroups: count(marker) > 1 }}");
    folder.run(&study).exits(1).says("formed from the records whose order is compared");
}

#[test]
fn a_first_record_up_to_index_is_no_start_and_nor_is_a_later_one() {
    let results = unmasked().results(&format!(
        "{LISTS}cohort later {{ index: 2010-01-05  until: 2010-02-09 }}
         analysis a = symmetry {{ cohort: later  drug: drug  markers: marker }}"
    ));
    assert_near(
        row(&results["a"], "ranking", "marker"),
        &[("drug_first", 6.0), ("marker_first", 2.0)],
    );
}

#[test]
fn a_small_count_takes_every_ratio_with_it() {
    let folder = site("data_end = 2010-12-31", &PEOPLE);
    folder.results(&format!(
        "{LISTS}analysis a = symmetry {{ cohort: everyone  drug: drug  markers: marker  max_gap: 30 days }}"
    ));
    let table = folder.read("reports/s/tables/a-ranking.csv");
    assert!(!table.lines().nth(1).unwrap().contains('.'), "{table}");
    assert_prints(&folder, "no run-in");
}

#[test]
fn bars_are_widened_until_none_is_small_and_the_counts_stay_exact() {
    let people =
        [(7, ",,", "D40 M41"), (1, ",,", "D40 M49"), (9, ",,", "M39 D40"), (20, ",,", "X1")];
    let results = site("data_end = 2010-12-31", &people).results(&format!(
        "{LISTS}analysis a = symmetry {{ cohort: everyone  drug: drug  markers: marker  max_gap: 30 days }}"
    ));
    assert_eq!(row(&results["a"], "ranking", "marker")["drug_first"], 8);
    assert_eq!(row(&results["a"], "gaps", "marker / 1 to 10 days after")["n"], 8);
}

#[test]
fn what_favours_one_order_is_refused() {
    let folder = unmasked();
    for (cohort, markers, words) in [
        ("index: first(drug)", "marker", "follow-up starts or ends by"),
        ("index: 2010-01-01  until: first(marker)", "marker", "follow-up starts or ends by"),
        ("exclude \"Earlier\": marker before drug", "marker", "depends on the order"),
        ("require \"Later\": first(marker) > first(drug)", "marker", "depends on the order"),
        ("index: 2010-01-01", "codes_of(dx after drug)", "depends on the order"),
    ] {
        let study = format!(
            "{LISTS}cohort c {{ {cohort} }}\nanalysis a = symmetry {{ cohort: c  drug: drug  markers: {markers} }}"
        );
        folder.run(&study).exits(1).says(words);
    }
    folder.results(&format!(
        "{LISTS}cohort c {{ index: 2010-01-05  exclude \"Users\": (drug or marker) before index  require \"Both\": drug and marker }}
         analysis a = symmetry {{ cohort: c  drug: drug  markers: marker }}"
    ));
}

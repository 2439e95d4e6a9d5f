//! Rules that are given lists, and the screen of a logistic model.

use serde_json::{Value, json};

use crate::made_up_site::site;
use crate::report_files::row;

#[test]
fn a_rule_on_a_list_gives_what_calls_on_each_member_give() {
    let folder =
        site("min_cell = 1", &[(6, "a,,", "P1 P2 Q3"), (4, "b,,", "Q1"), (3, "b,,", "P9")]);
    let results = folder.results(
        r#"codes p "Pox" = dx[P]  codes q = dx[Q]  define both = p, q
           define early(x, days) = x before 2010-01-01 + days
           define traits(y) = early(y, 5 days), count(y)
           analysis mapped = describe { cohort: everyone  variables: traits(both)  by: arm }
           analysis written = describe { cohort: everyone  variables: early(p, 5 days), count(p), early(q, 5 days), count(q)  by: arm }"#,
    );
    assert_eq!(results["mapped"], results["written"]);
    assert_eq!(row(&results["mapped"], "summary", "early(p, 5 days)")["n"], 6);
}

#[test]
fn the_checks_for_bias_see_through_a_list_and_two_lists_are_refused() {
    let folder = site("data_end = 2010-12-31", &[(6, "a,,", "P1")]);
    let shared =
        "define both = dx[P], dx[Q]  define ever(x) = x after index  define pair(x, y) = x before y
                  cohort c { index: 2010-01-01 }  outcome o = dx[R]";
    let study = |exposure: &str| {
        format!("{shared}\nanalysis m = cox {{ cohort: c  outcome: o  exposure: {exposure} }}")
    };
    folder.run(&study("ever(both)")).exits(1).says("allow_look_ahead").says("ever(both)");
    folder.run(&study("pair(both, both)")).exits(1).says("is given two lists");
}

#[test]
fn a_screened_model_equals_one_of_the_variables_that_pass() {
    let mut kinds = Vec::new();
    for (columns, sizes) in [
        ("a,x,", [30, 28, 12, 10]),
        ("a,y,", [20, 20, 4, 5]),
        ("b,x,", [8, 9, 20, 20]),
        ("b,y,", [20, 20, 40, 41]),
    ] {
        kinds.extend(
            sizes
                .into_iter()
                .zip(["P1 Q1", "P1", "Q1", ""])
                .map(|(size, events)| (size, columns, events)),
        );
    }
    let folder = site("min_cell = 1", &kinds);
    let model = |name: &str, rest: &str| {
        format!("analysis {name} = logistic {{ cohort: everyone  outcome: arm = \"a\"  {rest} }}\n")
    };
    let all = "exposure: dx[Q], dx[P]  adjust: grade";
    let results = folder.results(
        &[
            model("screened", &format!("{all}  screen_p: 0.001")),
            model("chosen", "exposure: dx[P]  adjust: grade"),
            model("whole", all),
            model("none", &format!("{all}  screen_p: 0.00000000000000000001")),
        ]
        .concat(),
    );
    let table = |name: &str, table: &str| -> Value { results[name]["tables"][table].clone() };
    assert_eq!(table("screened", "adjusted"), table("chosen", "adjusted"));
    assert_eq!(table("screened", "crude"), table("whole", "crude"));
    assert_eq!(table("none", "adjusted"), json!([]));
}

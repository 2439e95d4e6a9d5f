//! A pharmacovigilance paper from FAERS. The values are counted by hand, or were planted.

use serde_json::{Value, json};

use crate::against_r::agrees_with_r;
use crate::folder::{Folder, checkout};
use crate::layouts::{count, layout};
use crate::methods::assert_near;
use crate::report_files::{cells, row, whole_results};

const DEMO: &str = "primaryid$caseid$event_dt$fda_dt$age$age_cod$sex$occp_cod";

/// So many cases with a sex, drugs and reactions. Names are parted by commas.
type Cases<'a> = (u32, &'a str, &'a str, &'a str);

/// Each quarter comes with its name and a day in it. Those before 2015 have no ingredients.
fn quarters(all: &[(&str, &str, &[Cases])]) -> Folder {
    let folder = layout("faers", &[]);
    let mut id = 0;
    for (quarter, day, kinds) in all {
        let has_ingredients = *day >= "2015";
        let mut demo = format!("{DEMO}\n");
        let mut drug = format!(
            "primaryid$role_cod$drugname{}\n",
            if has_ingredients { "$prod_ai" } else { "" }
        );
        let mut reac = "primaryid$pt\n".to_owned();
        for (_, sex, drugs, reactions) in
            kinds.iter().flat_map(|kind| (0..kind.0).map(move |_| kind))
        {
            id += 1;
            demo += &format!("{id}${id}${day}${day}${}$YR${sex}$MD\n", id % 90);
            for name in drugs.split(',') {
                let ingredient = if has_ingredients { format!("${name}") } else { String::new() };
                drug += &format!("{id}$PS${name}{ingredient}\n");
            }
            reac.extend(reactions.split(',').map(|name| format!("{id}${name}\n")));
        }
        for (table, text) in [("DEMO", demo), ("DRUG", drug), ("REAC", reac)] {
            folder.write(&format!("in/{table}{quarter}.txt"), text);
        }
    }
    folder
}

fn add_keys(folder: &Folder, keys: &str) {
    folder.write("data.toml", folder.read("data.toml") + keys);
}

/// The PRR of X and rash is (12 / 20) / (6 / 60) = 6. The other way round it would be (12 / 18) / (8 / 62).
const TABLE: [Cases; 4] =
    [(12, "F", "X", "Rash"), (8, "M", "X", "Pain"), (6, "F", "Y", "Rash"), (54, "M", "Y", "Pain")];

#[test]
fn the_prr_is_of_the_drug_on_whichever_side_it_stands() {
    let results = quarters(&[("20Q1", "20200101", &TABLE)]).results(
        "codes x = drug[X]
         analysis usual = disproportionality { cohort: everyone  items: x  against: codes_of(reaction) }
         analysis cases = disproportionality { cohort: everyone  cases: x  items: codes_of(reaction)  over: received }
         analysis against = disproportionality { cohort: everyone  items: codes_of(reaction)  against: x }
         analysis sets = itemsets { cohort: everyone  cases: x  items: codes_of(reaction)  per: person }
         analysis of_women = disproportionality { cohort: everyone  cases: sex = \"female\"  items: codes_of(reaction) }",
    );
    let usual =
        cells(row(&results["usual"], "ranking", "x / RASH"), &["prr", "prr_lower", "prr_upper"]);
    assert_eq!(usual[0].as_f64(), Some(6.0));
    for (analysis, table, key) in [
        ("cases", "ranking", "RASH"),
        ("cases", "trend", "RASH / 2020-Q1"),
        ("against", "ranking", "RASH / x"),
        ("sets", "patterns", "RASH"),
    ] {
        assert_eq!(
            cells(row(&results[analysis], table, key), &["prr", "prr_lower", "prr_upper"]),
            usual,
            "{analysis}"
        );
    }
    assert_eq!(
        cells(row(&results["of_women"], "ranking", "RASH"), &["a", "b", "c"]),
        json!([18, 0, 0])
    );
}

#[test]
fn reports_without_a_column_of_ingredients_do_not_pass_for_unexposed() {
    let folder = quarters(&[("14Q1", "20140101", &TABLE), ("20Q1", "20200101", &TABLE)]);
    let study = |cohort: &str, items: &str| {
        format!("{cohort}  define x = {items}
                 analysis d = disproportionality {{ cohort: c  items: x  against: codes_of(reaction) }}")
    };
    let all = "cohort c { require \"All\": true }";
    folder
        .run(&study(all, "ingredient[X]"))
        .exits(1)
        .says("`DRUG14Q1.txt` has no column `prod_ai`")
        .says("require \"Recorded\": ingredient");
    folder
        .run("analysis p = proportion { cohort: everyone  outcome: ingredient[X] and drug[X] }")
        .exits(1)
        .says("is not recorded");
    folder
        .run(&study("cohort c { exclude \"Y\": ingredient[Y] }", "drug[X]"))
        .exits(1)
        .says("is not recorded");
    folder.run("cohort c { require \"X\": ingredient[X] }").exits(0).says("finds none there");
    for (cohort, items, cases) in [
        ("cohort c { require \"Recorded\": ingredient }", "ingredient[X]", 12),
        ("cohort c { require \"Late\": received >= 2015-01-01 }", "ingredient[X]", 12),
        (all, "(drug[X] where role = \"PS\") or (ingredient[X] where role = \"PS\")", 24),
    ] {
        let results = folder.results(&study(cohort, items));
        assert_eq!(
            cells(row(&results["d"], "ranking", "x / RASH"), &["a", "prr"]),
            json!([cases, 6]),
            "{cohort}"
        );
    }
}

/// Case 1 has two drugs, of which the first was started twice. Case 2's earliest start is partial,
/// case 3's event is, and case 4 is in two quarters.
fn with_details() -> Folder {
    let drug = "primaryid$drug_seq$role_cod$drugname$route$dechal$rechal$dose_amt$dose_unit";
    let therapy = "primaryid$dsg_drug_seq$start_dt$end_dt";
    let indication = "primaryid$indi_drug_seq$indi_pt";
    layout(
        "faers",
        &[
            (
                "in/DEMO20Q1.txt",
                &format!(
                    "{DEMO}\n1$1$20190111$20200101$$$F$MD\n2$2$20190601$20200101$$$F$CN\n3$3$201906$20200101$$$M$CN\n4$4$20190103$20200101$$$M$LW\n"
                ),
            ),
            (
                "in/DRUG20Q1.txt",
                &format!(
                    "{drug}\n1$1$PS$X$Oral$Y$N$10$MG\n1$2$C$Y$Topical$$$$\n2$1$PS$X$ORAL$$$$\n3$1$PS$X$$$$$\n4$1$PS$X$$$$$\n"
                ),
            ),
            (
                "in/THER20Q1.txt",
                &format!(
                    "{therapy}\n1$2$20100101$\n1$1$20190105$20190301\n1$1$20190101$20190102\n2$1$20190501$\n2$1$2018$\n3$1$20190601$\n4$1$20180101$\n"
                ),
            ),
            ("in/INDI20Q1.txt", &format!("{indication}\n1$2$Eczema\n1$1$Gout\n")),
            ("in/DEMO20Q2.txt", &format!("{DEMO}\n4$4$20190103$20200401$$$M$LW\n")),
            ("in/DRUG20Q2.txt", &format!("{drug}\n4$1$PS$X$$$$$\n")),
            ("in/THER20Q2.txt", &format!("{therapy}\n4$1$20190101$\n")),
            ("in/INDI20Q2.txt", &format!("{indication}\n")),
        ],
    )
}

#[test]
fn each_drug_has_its_own_dates_indication_and_dose() {
    count(
        &with_details(),
        &[
            (
                "drug[X] where (drug_indication = \"gout\" and dose_amount = 10 and dose_unit = \"mg\")",
                1,
            ),
            ("drug[X] where drug_indication = \"eczema\"", 0),
            ("drug[X] where (therapy_start = 2019-01-01 and therapy_end = 2019-03-01)", 1),
            ("drug[X] where therapy_start = 2019-01-01", 2),
            ("drug[X] where missing(therapy_start)", 1),
            ("drug where route = \"ORAL\"", 2),
            (
                "drug where (dechallenge = \"positive\" and rechallenge = \"N\" and role = \"primary suspect\")",
                1,
            ),
            ("reporter = \"consumer\" and reporter = \"CN\"", 2),
        ],
    );
}

#[test]
fn a_study_keeps_its_own_names_for_the_new_columns() {
    let folder = with_details();
    let results = folder
        .results("define route = sex  cohort c { require \"F\": route = \"female\" and drug[X] }");
    assert_eq!(results["c"]["values"]["n"], 2);
    folder
        .run("define therapy_start = min(drug[X].therapy_start)")
        .exits(1)
        .says("give yours another");
}

#[test]
fn times_to_onset_come_from_whole_dates_only() {
    let folder = with_details();
    let results = folder.results(
        "analysis t = onset { cohort: everyone  days: days_between(min(drug[X].therapy_start), event_date) }
         analysis who = describe { cohort: everyone  variables: reporter }",
    );
    assert_eq!(cells(&results["t"]["values"], &["n", "n_incomplete"]), json!([2, 2]));
    assert_near(row(&results["t"], "groups", "all"), &[("median", 6.0)]);
    let report = folder.read("reports/s/report.md");
    assert!(report.contains("Among 4 reports in the data") && report.contains("CN Consumer"));

    let own = Folder::with(&[(
        "cases.csv",
        "id,start,event\n1,2019-01-01,2019-01-11\n2,2019-01,2019-03-01\n",
    )]);
    let study = "analysis t = onset { cohort: everyone  days: days_between(started, reacted) }";
    let mapping = |start: &str| {
        format!(
            "min_cell = 1\n[people]\nfile = 'cases.csv'\nid = 'id'\ndates = {{ started = {start}, reacted = 'event' }}"
        )
    };
    own.write("data.toml", mapping("'start'"));
    own.run(study).exits(1).says("some of `started` in `cases.csv` are partial");
    own.write("data.toml", mapping("{ column = 'start', whole = true }"));
    assert_eq!(own.results(study)["t"]["values"]["n"], 1);
    own.studyc(&["sql", "s.study", "--dialect", "duckdb"])
        .exits(1)
        .says("`whole` has no form in SQL");
}

#[test]
fn weibull_fits_and_quartiles_are_within_a_millionth_of_r() {
    agrees_with_r("onset", "onset.csv", 30);
}

#[test]
fn times_that_allow_no_fit_give_none() {
    let folder = quarters(&[("20Q1", "20200101", &TABLE)]);
    for (days, n, negative) in
        [("0 * age_years", 80, 0), ("-1 - age_years", 0, 80), ("weight_kg", 0, 0)]
    {
        let results = folder
            .results(&format!("analysis t = onset {{ cohort: everyone  days: {days}  by: sex }}"));
        assert_eq!(cells(&results["t"]["values"], &["n", "n_negative"]), json!([n, negative]));
        assert_eq!(row(&results["t"], "groups", "all")["shape"], Value::Null);
    }
}

/// Woolf's statistic is from the corrected cells 12.5, 0.5, 6.5, 10.5 and 0.5, 8.5, 4.5, 54.5.
#[test]
fn groups_and_quarters_equal_rankings_of_those_reports_alone() {
    let later = [(10, "F", "Y", "Pain"), (4, "M", "Y", "Rash"), (5, "", "X", "Rash")];
    let results = quarters(&[("20Q1", "20200101", &TABLE), ("20Q3", "20200930", &later)]).results(
        "codes x = drug[X]
         cohort women { require \"F\": sex = \"female\" }
         cohort early { require \"Q2\": received <= 2020-06-30 }
         define old = age_years > 10
         analysis all = disproportionality { cohort: everyone  items: x  against: codes_of(reaction)  by: sex  over: received  strata: old }
         analysis f = disproportionality { cohort: women  items: x  against: codes_of(reaction)  strata: old }
         analysis q2 = disproportionality { cohort: early  items: x  against: codes_of(reaction)  strata: old }",
    );
    let all = &results["all"];
    let columns = &["a", "b", "c", "d", "expected", "ror_lower", "prr", "ic025"];
    let measures = |analysis: &Value, table, key| cells(row(analysis, table, key), columns);
    assert_eq!(all["values"]["n"], 99);
    assert_eq!(
        measures(all, "subgroups", "x / RASH / female"),
        measures(&results["f"], "ranking", "x / RASH")
    );
    assert_eq!(
        measures(all, "trend", "x / RASH / 2020-Q2"),
        measures(&results["q2"], "ranking", "x / RASH")
    );
    assert_eq!(measures(all, "trend", "x / RASH / 2020-Q3"), measures(all, "ranking", "x / RASH"));
    assert_eq!(
        cells(row(all, "subgroups", "x / RASH / male"), &["a", "b", "c", "d"]),
        json!([0, 8, 4, 54])
    );
    assert_near(row(all, "interaction", "x / RASH"), &[("p", 0.0621956)]);
    assert_eq!(row(all, "years", "x / 2020")["n"], 25);
}

#[test]
fn levels_come_from_meddra_or_a_table_in_any_letter_case() {
    let folder = quarters(&[(
        "20Q1",
        "20200101",
        &[(5, "F", "X", "RASH,itch"), (4, "F", "X", "Pain"), (3, "F", "X", "Odd")],
    )]);
    let paths = "1$2$3$4$Rash$Rashes, plain$Surface$Outer skin$S$$4$Y$\r\n1$2$3$5$Rash$Reactions$Defence$Immunity$I$$4$N$\r\n\
                 6$2$3$4$Itch$Rashes, plain$Surface$Outer skin$S$$4$Y$\r\n7$8$9$5$Pain$Aches$Feelings$General$G$$5$Y$\r\n";
    folder.write("mdhier.asc", paths);
    folder.write("own.csv", "term,Query\nrash,Allergy\nRash,Skin\nITCH,SKIN\n");
    let layout = folder.read("data.toml");
    let ranked = |hierarchy: &str, level: &str| {
        folder.write("data.toml", format!("{layout}[systems.reaction]\nhierarchy = {hierarchy}"));
        let results = folder.results(&format!("analysis d = disproportionality {{ cohort: everyone  items: drug[X]  against: codes_of(reaction, level: \"{level}\")  rank_by: a }}"));
        let rows = results["d"]["tables"]["ranking"].as_array().unwrap().iter();
        Vec::from_iter(rows.map(|row| {
            format!("{} {}", row["key"].as_str().unwrap().split(" / ").nth(1).unwrap(), row["a"])
        }))
        .join("; ")
    };
    assert_eq!(
        ranked("{ file = 'own.csv', code = 'term', levels = ['Query'] }", "query"),
        "(not in the hierarchy) 7; Allergy 5; Skin 5"
    );
    assert_eq!(ranked("'mdhier.asc'", "hlt"), "Rashes, plain 5; Aches 4; (not in the hierarchy) 3");
    assert_eq!(ranked("'mdhier.asc'", "SOC"), "Outer skin 5; General 4; (not in the hierarchy) 3");
    assert!(folder.read("reports/s/report.md").contains("They are “ODD”"));
    count(&folder, &[("reaction[\"outer skin\"]", 5), ("reaction[immunity]", 0)]);
    let study = |level: &str| {
        format!(
            "analysis d = disproportionality {{ cohort: everyone  items: codes_of({level})  cases: drug[X] }}"
        )
    };
    folder.run(&study("reaction, level: \"sco\"")).exits(1).says("has no level \"sco\"");
    folder.run(&study("drug, level: \"soc\"")).exits(1).says("gives `drug` no hierarchy");
}

#[test]
fn frequent_near_misses_are_named_and_rare_ones_are_masked() {
    let names = [
        (20, "CITALOPRAM"),
        (9, "CITALOPRAM HBR"),
        (6, "CITALOPRAN"),
        (7, "ESCITALOPRAM"),
        (2, "APO-CITALOPRAM"),
    ];
    let folder =
        quarters(&[("20Q1", "20200101", &names.map(|(cases, name)| (cases, "F", name, "Rash")))]);
    let study = |list: &str| format!("codes ssri = {list}  cohort c {{ require \"It\": ssri }}");
    folder
        .run(&study("drug[citalopram]"))
        .exits(0)
        .says("also has `CITALOPRAM HBR`, `CITALOPRAN` and `APO-CITALOPRAM`");
    assert_eq!(
        row(
            &whole_results(&folder)["appendices"]["code_lists"],
            "near_misses",
            "ssri / CITALOPRAM HBR"
        )["rows"],
        9
    );
    let settled = folder
        .run(&study("drug[containing \"citalopram\"] except drug[citalopran, escitalopram]"))
        .exits(0);
    assert!(!settled.stderr.contains("warning"), "{}", settled.stderr);
    folder.write("data.toml", "layout = 'faers'\nfolder = 'in'");
    let masked = folder
        .run(&study("drug[citalopram]"))
        .exits(0)
        .says("also has `CITALOPRAM HBR` and `CITALOPRAN`");
    assert!(
        !(masked.stderr
            + &folder.read("reports/s/results.json")
            + &folder.read("reports/s/report.html"))
            .contains("APO-")
    );
}

/// Cases 1 to 3 are one, though a drug stands twice in one and their order differs. Each of the
/// others differs from them in one thing, or lacks its age. Case 9 was deleted.
fn with_duplicates() -> Folder {
    let cases = [
        ("40", "F", "X,Y", "Rash"),
        ("40", "F", "y,X,X.", "RASH"),
        ("40", "F", "X,Y", "Rash"),
        ("40", "M", "X,Y", "Rash"),
        ("40", "F", "X", "Rash"),
        ("40", "F", "X,Y", "Rash,Pain"),
        ("", "F", "X,Y", "Rash"),
        ("", "F", "X,Y", "Rash"),
        ("40", "F", "X,Y", "Rash"),
    ];
    let mut tables = [
        format!("{DEMO}\n10$1$$20200101$1$YR$M$\n"),
        "primaryid$role_cod$drugname\n".to_owned(),
        "primaryid$pt\n".to_owned(),
    ];
    for ((age, sex, drugs, reactions), case) in cases.into_iter().zip(1..) {
        let day = if case == 2 { 20200303 } else { 20200202 };
        tables[0] += &format!("{case}1${case}$${day}${age}$YR${sex}$\n");
        tables[1].extend(drugs.split(',').map(|name| format!("{case}1$PS${name}\n")));
        tables[2].extend(reactions.split(',').map(|name| format!("{case}1${name}\n")));
    }
    let folder = layout(
        "faers",
        &[
            ("in/DEMO20Q1.txt", &tables[0]),
            ("in/DRUG20Q1.txt", &tables[1]),
            ("in/REAC20Q1.txt", &tables[2]),
            ("in/DELETE20Q1.txt", "9\n"),
        ],
    );
    add_keys(&folder, "[people]\nduplicates = ['sex', 'age_years']");
    folder
}

fn removed(results: &Value) -> Value {
    let steps = ["versions", "deletions", "duplicates"];
    json!(
        steps.map(|step| row(&results["appendices"]["data"], "selection", step)["removed"].clone())
    )
}

#[test]
fn duplicates_count_once_whatever_the_study_reads() {
    let folder = with_duplicates();
    count(&folder, &[("true", 6), ("received = 2020-03-03", 1)]);
    count(&folder, &[("drug[Y]", 5)]);
    assert_eq!(removed(&whole_results(&folder)), json!([1, 1, 2]));
    let chart = folder.read("reports/s/figures/c0-flow.svg");
    assert!(
        [
            "Rows in the files",
            "n = 10",
            "Duplicates of another case",
            "Reports in the data",
            "n = 5"
        ]
        .iter()
        .all(|words| chart.contains(words))
    );
    folder.write("data.toml", folder.read("data.toml").replace("age_years", "age"));
    folder.run("").exits(1).says("this table maps no column `age`");
}

/// Of 206 rows, 2 are duplicates and 8 were deleted.
#[test]
fn a_few_duplicates_do_not_follow_from_the_flow_chart() {
    let folder = quarters(&[(
        "20Q1",
        "20200101",
        &[(92, "F", "X", "Rash"), (90, "M", "X", "Rash"), (24, "M", "Y", "Rash")],
    )]);
    folder.write("in/DELETE20Q1.txt", "11\n12\n13\n14\n15\n16\n17\n18\n");
    folder.write(
        "data.toml",
        "layout = 'faers'\nfolder = 'in'\n[people]\nduplicates = ['sex', 'age_years']",
    );
    folder.results("cohort c { require \"It\": drug[Y] }");
    let results = whole_results(&folder);
    let data = &results["appendices"]["data"];
    assert_eq!(row(data, "selection", "duplicates")["removed"], "masked");
    let is_exact = |row: &Value, column: &str| row["approximate"][column].is_null();
    let [first, deletions, last] =
        ["rows", "deletions", "duplicates"].map(|step| row(data, "selection", step));
    let superseded = is_exact(row(data, "ledger", "DEMO20Q1.txt"), "superseded");
    let both_ends = is_exact(first, "remaining") && is_exact(last, "remaining");
    assert!(!(is_exact(deletions, "remaining") && is_exact(last, "remaining")), "{data}");
    assert!(!(is_exact(deletions, "removed") && (both_ends || superseded)), "{data}");
}

/// Its `expect` lines are the planted signal, subgroup and shape.
#[test]
fn the_example_finds_what_was_planted() {
    let example = checkout().join("studies/spontaneous_reports");
    let folder = Folder::with(&[]);
    folder
        .studyc(&["run", &example.join("spontaneous_reports.study").to_string_lossy()])
        .exits(0)
        .says("8 of 8");
    let parsed = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    let planted = parsed(std::fs::read_to_string(example.join("planted.json")).unwrap());
    let results = parsed(folder.read("reports/spontaneous_reports/results.json"));
    assert_eq!(removed(&results), cells(&planted, &["versions", "deletions", "duplicates"]));
    for figure in [
        "classes-ranking",
        "terms-volcano",
        "terms-years",
        "terms-trend",
        "terms-subgroups",
        "timing-onset",
    ] {
        assert!(folder.path(&format!("reports/spontaneous_reports/figures/{figure}.svg")).exists());
    }
}

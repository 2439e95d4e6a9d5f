//! Standardised rates, and rates over calendar time.

use serde_json::{Value, json};

use crate::against_r::agrees_with_r;
use crate::folder::Folder;
use crate::report_files::row;

const DATA: &str = "data_end = 2012-12-31
[people]\nfile = \"people.csv\"\nid = \"id\"\nsex = \"sex\"\nbirth = \"born\"\ndeath = \"died\"\ncategories = [\"area\"]";
const COHORT: &str = "cohort c { index: 2009-12-31 }  outcome dies = death\n";

/// So many people of each kind, which is a sex, a birth, a death and an area.
fn site(min_cell: u32, kinds: &[(usize, &str)]) -> Folder {
    let people = kinds.iter().flat_map(|(count, kind)| std::iter::repeat_n(kind, *count));
    let rows = String::from_iter(people.zip(1..).map(|(kind, id)| format!("{id},{kind}\n")));
    Folder::with(&[
        ("data.toml", &format!("min_cell = {min_cell}\n{DATA}")),
        ("people.csv", &format!("id,sex,born,died,area\n{rows}")),
    ])
}

/// Aged 44 until 1 July 2010 and then 45 to 47, or 70 to 72.
fn two_ages() -> Folder {
    site(
        1,
        &[
            (3, "F,1965-07-01,,a"),
            (1, "M,1965-07-01,2010-07-01,a"),
            (2, "M,1940-01-01,2011-06-30,a"),
            (2, "F,1940-01-01,,b"),
        ],
    )
}

fn incidence(settings: &str) -> String {
    format!("{COHORT}analysis r = incidence {{ cohort: c  outcome: dies  {settings} }}")
}

fn rates(folder: &Folder, settings: &str) -> Value {
    folder.results(&incidence(settings))["r"].take()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    let number = found.as_f64().unwrap_or(f64::NAN);
    assert!((number - expected).abs() <= 1e-6 * expected.abs(), "{found} is not {expected}");
}

/// The rates of [`two_ages`] per 1,000 at 40-44, 45-49 and 70-74. The death on a 45th birthday is at 45.
fn rates_by_age() -> [f64; 3] {
    [0.0, 1.0 / (3.0 * 915.0 + 1.0), 2.0 / (2.0 * 546.0 + 2.0 * 1096.0)]
        .map(|daily| daily * 365_250.0)
}

#[test]
fn standardised_rates_and_trends_are_within_a_millionth_of_r() {
    agrees_with_r("rates", "rates.csv", 300);
}

#[test]
fn a_standard_is_cut_to_the_attained_ages_of_the_cohort() {
    let found = rates(&two_ages(), "by: area  standardise: age  to: european_2013");
    let [_, middle, old] = rates_by_age();
    assert_near(&row(&found, "standardised", "all")["rate"], (7.0 * middle + 5.0 * old) / 19.0);
    let lacking = row(&found, "standardised", "b");
    assert_eq!(lacking["rate"], Value::Null);
    assert_eq!(lacking["reason"], "the group has no time at risk for age 40-44");
    // The reference's rate at 70-74 is 2 in 1,092 days.
    assert_near(&lacking["expected"], 2192.0 * 2.0 / 1092.0);
    assert_eq!(lacking["smr"], 0);
}

#[test]
fn a_merged_first_band_starts_with_the_cohort() {
    let folder = two_ages();
    let rate = |groups: &str| {
        let found =
            rates(&folder, &format!("standardise: age  to: european_2013  age_groups: {groups}"));
        row(&found, "standardised", "all")["rate"].clone()
    };
    // One death in 3 × 1,096 + 182 days under 70. The standard has 39 from 40, 86 from birth, and 14 from 70.
    let young = 365_250.0 / (3.0 * 1096.0 + 182.0);
    let [_, _, old] = rates_by_age();
    assert_near(&rate("70"), (39.0 * young + 14.0 * old) / 53.0);
    assert_eq!(rate("70"), rate("40, 70"));
    assert_near(&rate("0, 70"), (86.0 * young + 14.0 * old) / 100.0);
}

#[test]
fn an_age_in_years_advances_from_the_day_that_it_was_recorded() {
    let folder = two_ages();
    let by_birth = rates(&folder, "standardise: age  to: segi_1960");
    let people = folder.read("people.csv").replace("1965-07-01", "2005-07-01,40");
    let people = people.replace("1940-01-01", "2009-01-01,69").replace("born", "seen,age");
    folder.write("people.csv", people);
    let columns = "numbers = [\"age\"]\ndates = { age_on = \"seen\" }";
    folder.write("data.toml", folder.read("data.toml").replace("birth = \"born\"", columns));
    assert_eq!(rates(&folder, "standardise: age  to: segi_1960")["tables"], by_birth["tables"]);
}

#[test]
fn those_of_unknown_age_or_sex_are_counted_as_left_out() {
    let folder = site(1, &[(4, "F,1950-01-01,,a"), (2, "F,,2011-01-01,a"), (1, ",1950-01-01,,a")]);
    let found = rates(&folder, "standardise: age, sex");
    assert_eq!([&found["values"]["n"], &found["values"]["n_incomplete"]], [4, 3]);
    assert!(
        folder.read("reports/s/report.md").contains("Left out were those with a missing value (3)")
    );
}

#[test]
fn a_file_of_weights_may_be_saved_in_the_usual_ways() {
    let folder = two_ages();
    let [young, middle, old] = rates_by_age();
    for file in [
        "age,weight\n40-44,10\n45-69,25\n70+,5\n",
        "\u{feff}Age group;Population\r\n70 and over;0,5\r\n40–44;1,0\r\n45–69;2,5\r\nTotal;4\r\n;\r\n",
        "age_from\tage_below\tweight\n0\t40\t99\n40\t45\t10\n45\t70\t25\n70\t\t5\n",
        "age_from,age_to,weight,source\n40,44,10,x\n45,69,25,x\n70,79,5,x\n",
        "age,share\n40,0.25\n45,0.625\n70,0.125\n",
    ] {
        folder.write("weights.csv", file);
        let found = rates(&folder, "standardise: age  to: \"weights.csv\"");
        let expected = (10.0 * young + 25.0 * middle + 5.0 * old) / 40.0;
        assert_near(&row(&found, "standardised", "all")["rate"], expected);
    }
}

#[test]
fn a_faulty_file_is_refused_with_the_band_at_fault() {
    let folder = two_ages();
    for (setting, file, words) in [
        ("to", "age,weight\n0-44,1\n50+,1", "`f.csv` lacks the band 45-49"),
        ("to", "age,weight\n0-49,1\n50-69,1", "`f.csv` has nothing for age 70+"),
        ("to", "age,weight\n45-49,1\n50+,1", "has nothing for age 0-44"),
        ("to", "age,weight\n0-49,\n50+,1", "has nothing for age 0-49"),
        ("to", "age,sex,weight\n0-49,F,1\n50+,F,1\n0-49,M,1", "nothing for age 50+ and sex male"),
        ("to", "age,weight\n0-49,1\n45+,1", "has both 0-49 and 45+"),
        ("to", "age,area,weight\n0+,a,1\n0+,b,1", "has two rows for 0+"),
        ("to", "age,weight\n0-4,1\n05-Sep,1", "\"05-Sep\" under `age`, which is no band"),
        ("to", "age,weight\n0+,-1", "\"-1\", which is not plainly a number"),
        ("to", "age;weight\n0-49;5.500\n50+;500", "\"5.500\", which is not plainly a number"),
        ("to", "age,size\n0+,1", "has no column `weight` or `population`"),
        ("to", "age,weight\n", "has no rows"),
        ("expected", "age,rate\n0-39,1\n45+,1", "lacks the band 40-44"),
        ("expected", "age,year,rate\n0+,2010,1\n0+,2011,1", "nothing for age 0+ from 2012 on"),
        ("expected", "age,year,rate\n0+,2010,1\n0+,2012,1", "lacks the years 2011"),
        ("expected", "age,deaths\n0+,1", "has no rates"),
    ] {
        folder.write("f.csv", file);
        let settings = format!("standardise: age, sex  {setting}: \"f.csv\"");
        folder.run(&incidence(&settings)).exits(1).says(words);
    }
}

#[test]
fn outside_rates_are_read_in_their_unit() {
    let folder = two_ages();
    let expected = (0.002 * (4.0 * 181.0 + 2746.0) + 0.03 * 3284.0) / 365.25;
    for file in [
        "age,rate\n<60,200\n60+,3000",
        "age,rate_per_1000\n<60,2\n60+,30",
        "age,deaths,population\n<60,10,5000\n60+,9,300",
    ] {
        folder.write("rates.csv", file);
        let found = rates(&folder, "standardise: age  expected: \"rates.csv\"  per: 100000");
        assert_near(&row(&found, "standardised", "all")["smr"], 3.0 / expected);
    }
}

#[test]
fn settings_that_do_not_go_together_are_refused() {
    let folder = two_ages();
    for (settings, words) in [
        ("to: segi_1960", "`to:` needs `standardise:`"),
        ("standardise: sex  to: segi_1960", "add `age` to `standardise:`"),
        ("standardise: age  to: european", "european_2013"),
        ("standardise: age  to: \"none.csv\"", "none.csv"),
        ("standardise: age, sex  by: sex", "forms the groups"),
        ("standardise: random", "this is another number"),
        ("standardise: age  to: us_2000  age_groups: 42", "starts at 42"),
        ("period: year  split: new_year  by: year(now)", "already groups by the calendar"),
        ("standardise: age, death after index", "allow_look_ahead"),
    ] {
        folder.run(&incidence(settings)).exits(1).says(words);
    }
    folder
        .run(&incidence("standardise: bands(age, 60)"))
        .exits(0)
        .says("bands of the age at index");
    let undated = "analysis p = proportion { cohort: everyone  outcome: death  period: year }";
    folder.run(undated).exits(1).says("`period:` needs an index date");
}

#[test]
fn periods_give_what_pieces_of_follow_up_do() {
    let folder = two_ages();
    for (split, by, pieces) in [
        ("new_year", "sex, year(now), area", "sex, category(year(now) + 0), area"),
        ("new_month", "year(now), month(now)", "category(year(now) + 0), category(month(now) + 0)"),
        ("new_month", "month(now)", "category(month(now) + 0)"),
        (
            "new_year, birthday",
            "year(now), age_at(now) > 45",
            "category(year(now) + 0), age_at(now) > 45",
        ),
    ] {
        let [added_up, cut] = [by, pieces].map(|by| {
            rates(&folder, &format!("split: {split}  by: {by}  standardise: age  age_groups: 45"))
        });
        for table in ["rates", "standardised"] {
            assert_eq!(added_up["tables"][table], cut["tables"][table], "{by}");
        }
    }
    folder.run(&incidence("split: new_year  by: year(now)")).exits(0);
    assert!(!folder.studyc(&["plan", "s.study"]).exits(0).stdout.contains("split:"));
}

#[test]
fn a_file_of_weights_is_fingerprinted_varied_and_never_overwritten() {
    let folder = two_ages();
    folder.write("w.csv", "age,weight\n0-59,1\n60+,1\n");
    let study = "param standard = \"w.csv\"\n".to_owned()
        + &incidence("standardise: age  to: standard  per: 10  vary: standard = \"segi_1960\"");
    let found = folder.results(&study);
    let [_, middle, old] = rates_by_age();
    let varied = row(&found["r"], "vary_standardised", "standard = \"segi_1960\" / all");
    assert_near(&varied["rate"], (6.0 * middle + 2.0 * old) / 1400.0);
    assert!(folder.read("reports/s/report.md").contains("Rate per 10 person-years (95% CI)"));
    folder.write("old.json", folder.read("reports/s/results.json"));
    folder.write("w.csv", "age,weight\n0-59,9\n60+,1\n");
    folder.run(&study).exits(0);
    let changes = folder.studyc(&["diff", "old.json", "reports/s/results.json"]);
    changes.says("w.csv").says("table standardised");
    folder
        .studyc(&["export", "s.study", "--cohort", "c", "--to", "w.csv"])
        .exits(1)
        .says("own files");
}

/// Deaths at 40 and 70, of which `young_deaths` are at 40.
fn masked_site(young_deaths: usize, centenarians: usize) -> Folder {
    site(
        5,
        &[
            (300 - young_deaths, "F,1970-01-01,,a"),
            (young_deaths, "F,1970-01-01,2012-12-31,a"),
            (460 + young_deaths, "F,1940-01-01,,a"),
            (40 - young_deaths, "F,1940-01-01,2012-12-31,a"),
            (centenarians, "F,1905-01-01,,a"),
        ],
    )
}

#[test]
fn a_standardised_rate_does_not_tell_the_small_count_of_a_stratum() {
    let found = rates(&masked_site(2, 0), "standardise: age  to: european_2013");
    let all = row(&found, "standardised", "all");
    let [rate, step] = [&all["rate"], &all["approximate"]["rate"]].map(|it| it.as_f64().unwrap());
    let [young, old] = [7.0 / 300.0, 5.0 / 500.0].map(|weight| weight / 12.0 * 365_250.0 / 1096.0);
    for young_deaths in [1.0, 2.0, 3.0] {
        let possible = young * young_deaths + old * (40.0 - young_deaths);
        assert!((possible - rate).abs() <= step / 2.0, "{all} rules out {young_deaths}");
    }
    let found = rates(&masked_site(20, 0), "standardise: age  to: european_2013");
    let step = &row(&found, "standardised", "all")["approximate"]["rate"];
    assert!(step.as_f64().unwrap() < young, "nothing is small, but the step is {step}");
}

/// Two of the young die. One more would add 7/12 of 1,000 over their years, and the step must span
/// four such. That is 7.8 for 100 of them, where the standard error is 4.6, and 3.9 for 200, where it is 3.4.
#[test]
fn a_standardised_rate_that_is_rounded_by_much_of_its_error_says_so_or_is_masked() {
    let published = [100, 200].map(|young| {
        let of_young = [(young - 2, "F,1970-01-01,,a"), (2, "F,1970-01-01,2012-12-31,a")];
        let of_old = [(400, "F,1940-01-01,,a"), (100, "F,1940-01-01,2012-12-31,a")];
        let folder = site(5, &[of_young, of_old].concat());
        let found = rates(&folder, "standardise: age  to: european_2013");
        (row(&found, "standardised", "all").clone(), folder.read("reports/s/report.md"))
    });
    let [(of_100, _), (of_200, report)] = published;
    assert_eq!([&of_100["rate"], &of_100["lower"], &of_100["upper"]], [&json!("masked"); 3]);
    // 7/12 of 2 in 600 years, and 5/12 of 100 in 1,500, are 29.7 per 1,000.
    assert_eq!(of_200["approximate"]["rate"], 5);
    assert!(report.contains("| All | about 30 ("), "{report}");
}

#[test]
fn a_rate_that_a_few_people_dominate_is_masked_until_bands_are_merged() {
    let folder = masked_site(20, 2);
    let found = rates(&folder, "standardise: age  to: european_2013");
    let all = row(&found, "standardised", "all");
    assert_eq!([&all["rate"], &all["upper"]], [&json!("masked"); 2]);
    assert!(!folder.read("reports/s/report.md").contains("oldest at 90"));
    let found = rates(&folder, "standardise: age  to: european_2013  age_groups: 40, 70");
    assert!(row(&found, "standardised", "all")["rate"].is_number());
    assert!(folder.read("reports/s/report.md").contains("oldest at 70"));
}

#[test]
fn a_period_that_few_people_reach_is_not_named() {
    let folder = site(
        5,
        &[
            (30, "F,1950-01-01,2010-05-05,a"),
            (20, "F,1950-01-01,2011-05-05,a"),
            (2, "F,1950-01-01,,a"),
        ],
    );
    let found = rates(&folder, "period: year");
    let keys = found["tables"]["rates"].as_array().unwrap().iter().map(|row| &row["key"]);
    assert_eq!(Vec::from_iter(keys), ["2010", "2011", "(rare levels)", "all"]);
    assert_eq!(row(&found, "trend", "all")["reason"], "fewer than 3 periods have a rate");
}

#[test]
fn a_file_need_not_cover_the_ages_of_dummy_people() {
    let folder = two_ages();
    folder.write("w.csv", "age,weight\n40-59,1\n60-74,1\n");
    folder.run(&incidence("standardise: age  to: \"w.csv\"")).exits(0);
    folder.studyc(&["run", "s.study", "--dummy", "--out", "dummy"]).exits(0);
    assert!(folder.read("dummy/s/report.md").contains("Standardised incidence"));
}

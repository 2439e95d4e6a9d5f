//! `studyc pool`, on sites that the tests make up and run.

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::folder::{Folder, Ran, checkout};

const HEADER: &str = "id,site,drug,frail,exit,onset\n";
const MAPPING: &str = r#"
[people]
file = "ROWS"
id = "id"
observed = [2010-01-01, { days = "exit", since = 2010-01-01 }]
numbers = { site = "site", frail = "frail" }
categories = ["drug"]
dates = { onset = { days = "onset", since = 2010-01-01 } }

[[events]]
file = "ROWS"
person = "id"
date = { days = "exit", since = 2010-01-01 }
system = "lab"
code = "drug"
"#;
const COMMON: &str = r#"study "Sites" { data: "data.toml" }
param least = 0
cohort all { index: first(observation)  require "Known": frail >= least }
outcome ill = onset
define treated "Treated" = drug = "b"
"#;
const COX: &str = "analysis m = cox { cohort: all  outcome: ill  exposure: treated }";

/// 100 people in each arm, of whom so many have the outcome.
fn site_with(events: [usize; 2], arms: [&str; 2]) -> String {
    let rows = (0..200).map(|id| {
        let onset = if id / 2 < events[id % 2] { (10 + id).to_string() } else { String::new() };
        format!("{id},1,{},{},400,{onset}\n", arms[id % 2], id / 2 % 2)
    });
    rows.collect()
}

/// The hazard ratio is 0.4, and the frail are more often treated and ill.
fn random_site(site: usize, dice: &mut Dice) -> String {
    let rows = (0..40 + 25 * site).map(|id| {
        let is_frail = dice.uniform() < 0.4;
        let is_treated = dice.uniform() < if is_frail { 0.7 } else { 0.3 };
        let hazard = if is_frail { 1.5e-4 } else { 5e-5 } * if is_treated { 0.4 } else { 1.0 };
        let onset = (-libm::log(dice.uniform()) / hazard).ceil() as usize;
        let exit = 500 + dice.below(500);
        let onset = if onset <= exit { onset.to_string() } else { String::new() };
        let drug = if is_treated { "b" } else { "a" };
        format!("{},{site},{drug},{},{exit},{onset}\n", 1000 * site + id, u8::from(is_frail))
    });
    rows.collect()
}

struct Network {
    folder: Folder,
    min_cell: u64,
}

impl Network {
    fn new(analyses: &str, min_cell: u64) -> Network {
        Network { folder: Folder::with(&[("s.study", &format!("{COMMON}{analyses}\n"))]), min_cell }
    }

    /// Runs the study into the folder `name`.
    fn add(&self, name: &str, rows: &str, options: &[&str]) -> &Self {
        let mapping = format!("min_cell = {}{MAPPING}", self.min_cell);
        let mapping = mapping.replace("ROWS", &format!("{name}.csv"));
        let data = format!("{name}.toml");
        self.folder.write(&data, mapping);
        self.folder.write(&format!("{name}.csv"), format!("{HEADER}{rows}"));
        let command = ["run", "s.study", "--data", &data, "--out", name];
        self.folder.studyc(&[&command, options].concat()).exits(0);
        self
    }

    fn add_events(&self, name: &str, events: [usize; 2]) -> &Self {
        self.add(name, &site_with(events, ["a", "b"]), &[])
    }

    fn pool(&self, sites: &[&str]) -> Ran {
        self.folder.studyc(&[&["pool", "--out", "pooled"], sites].concat())
    }

    fn stored(&self, report: &str) -> Value {
        serde_json::from_str(&self.folder.read(&format!("{report}/results.json")))
            .expect("it is JSON")
    }

    #[track_caller]
    fn row(&self, report: &str, [result, table, key]: [&str; 3]) -> Value {
        let stored = self.stored(report);
        let mut rows =
            stored["results"][result]["tables"][table].as_array().expect("it is a table").iter();
        rows.find(|row| row["key"] == key).unwrap_or_else(|| panic!("no row {key}")).clone()
    }

    fn pooled(&self, kind: &str) -> Value {
        self.row("pooled", ["m", "pooled", &format!("{kind} / treated")])
    }
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!(
        (found.as_f64().expect("it is a number") - expected).abs() < tolerance,
        "{found}, expected {expected}"
    );
}

#[test]
fn ten_small_sites_pool_to_one_stratified_analysis_of_all_their_rows() {
    let methods = ["cox", "poisson", "logistic"];
    let models = methods.map(|method| {
        let censored = if method == "logistic" { "censored: no_event" } else { "" };
        format!("analysis by_{method} = {method} {{ cohort: all  outcome: ill  exposure: treated  strata: site, frail  {censored} }}\n")
    });
    let adjusted = "analysis m = cox { cohort: all  outcome: ill  exposure: treated  adjust: frail  strata: site }";
    let network = Network::new(&(models.concat() + adjusted), 1);
    let mut dice = Dice(1);
    let sites =
        Vec::from_iter((0..10).map(|site| (format!("site{site}"), random_site(site, &mut dice))));
    sites.iter().for_each(|(name, rows)| _ = network.add(name, rows, &[]));
    network.add("whole", &String::from_iter(sites.iter().map(|(_, rows)| rows.as_str())), &[]);
    let names = Vec::from_iter(sites.iter().map(|(name, _)| name.as_str()));
    network.pool(&names).exits(0).says("may have biased `fixed / treated` and `random / treated`");
    // Each site has its own coefficient for frailty, which the whole has only once.
    for (model, tolerance) in
        [("by_cox", 0.003), ("by_poisson", 0.003), ("by_logistic", 0.003), ("m", 0.05)]
    {
        let whole = network.row("whole/s", [model, "adjusted", "treated"]);
        let [likelihood, fixed] = ["likelihood", "fixed"]
            .map(|kind| network.row("pooled", [model, "pooled", &format!("{kind} / treated")]));
        let expected = whole["coefficient"].as_f64().unwrap();
        assert_near(&likelihood["coefficient"], expected, tolerance);
        assert_near(&likelihood["se"], whole["se"].as_f64().unwrap(), 0.01);
        assert_eq!((&likelihood["left_out"], &likelihood["caution"]), (&json!(0), &Value::Null));
        assert!(fixed["coefficient"].as_f64().unwrap() - expected > 0.1, "{fixed}, {expected}");
    }
}

#[test]
fn estimates_are_pooled_by_inverse_variance() {
    let network = Network::new(
        "analysis m = logistic { cohort: all  outcome: ill  exposure: treated  censored: no_event }",
        1,
    );
    network.add_events("north", [50, 20]).add_events("south", [20, 20]);
    let ran = network.pool(&["north", "Far south=south/s/results.json"]).exits(0);
    assert_eq!(ran.stderr, "");
    // Woolf's variances are 2 / 50 + 1 / 20 + 1 / 80 and 2 / 20 + 2 / 80.
    let [north, south] = [0.1025, 0.125];
    let ln_ratio = libm::log(0.25);
    assert_near(&network.pooled("fixed")["coefficient"], ln_ratio * south / (north + south), 1e-6);
    let values = &network.stored("pooled")["results"]["m"]["values"];
    assert_near(&values["tau2"], (ln_ratio * ln_ratio - north - south) / 2.0, 1e-5);
    assert_near(&network.row("pooled", ["m", "sites", "Far south / treated"])["ratio"], 1.0, 1e-6);
    for file in ["report.html", "report.md", "tables/m-pooled.csv", "figures/m-forest.svg"] {
        assert!(!network.folder.read(&format!("pooled/{file}")).is_empty());
    }
}

#[test]
fn a_masked_arm_has_one_profile_for_all_its_counts_and_is_still_pooled() {
    let network = Network::new(COX, 5);
    let profiles = [1, 2, 4].map(|few| {
        network.add_events("small", [24 - few, few]);
        network.row("small/s", ["m", "profile", "treated"])
    });
    for profile in &profiles {
        assert_eq!(profile["form"], "grouped");
        for column in ["at_0_02", "at_0_25", "at_1", "at_50"] {
            let step = profile["approximate"][column].as_f64().unwrap();
            assert_near(&profile[column], profiles[0][column].as_f64().unwrap(), 1.01 * step);
        }
    }
    network.add_events("large", [30, 15]).add_events("tiny", [2, 1]).add_events("none", [0, 0]);
    network.pool(&["small", "large", "tiny", "none"]).exits(0);
    let [fixed, likelihood] = ["fixed", "likelihood"].map(|kind| network.pooled(kind));
    assert_eq!((&fixed["sites"], &fixed["left_out"]), (&json!(1), &json!(1)));
    assert!(fixed["caution"].as_str().unwrap().contains("leaves out small,"));
    assert_eq!((&likelihood["sites"], &likelihood["caution"]), (&json!(2), &Value::Null));
    assert!(likelihood["ratio"].as_f64() < Some(0.38) && fixed["ratio"].as_f64() > Some(0.42));
    let site = network.row("pooled", ["m", "sites", "small / treated"]);
    assert_eq!([&site["events"], &site["ratio"]], ["masked"; 2]);
}

#[test]
fn rounded_counts_allow_no_profile_and_the_report_says_what_that_leaves_out() {
    let network = Network::new(COX, 5);
    network.add_events("large", [30, 15]).add_events("small", [20, 2]);
    network
        .folder
        .write("small.toml", format!("round_to = 5\n{}", network.folder.read("small.toml")));
    network.folder.studyc(&["run", "s.study", "--data", "small.toml", "--out", "small"]).exits(0);
    assert_eq!(network.row("small/s", ["m", "profile", "treated"])["at_1"], "masked");
    network.pool(&["large", "small"]).exits(0).says("`likelihood / treated`");
    assert_eq!(network.pooled("likelihood")["left_out"], 1);
    let report = network.folder.read("pooled/report.md");
    assert!(report.contains("the pooled likelihood may be biased: it leaves out small,"));
    assert!(report.contains("Likelihood, 1 of 2 sites‡"));
}

#[test]
fn masked_and_coarse_cells_of_table_one_stay_so() {
    let network = Network::new("analysis t = describe { cohort: all  variables: drug, frail }", 5);
    let rows = site_with([0, 0], ["a", "b"]) + "900,1,,1,400,\n901,1,,1,400,\n";
    network.add("north", &rows, &[]).add_events("south", [1, 1]).pool(&["north", "south"]).exits(0);
    let own = network.stored("north/s")["results"]["t"]["tables"]["summary"].take();
    assert!(
        own.to_string().contains("masked") && own.to_string().contains("\"approximate\":{\"n\"")
    );
    for row in own.as_array().unwrap() {
        let mut expected = row.clone();
        let key = format!("north / {}", row["key"].as_str().unwrap());
        expected["key"] = json!(key);
        assert_eq!(network.row("pooled", ["t", "summary", &key]), expected);
    }
    let report = network.folder.read("pooled/report.md");
    assert!(
        report.contains("Missing | masked | 0 |") && report.contains("| about 100"),
        "{report}"
    );
}

#[test]
fn sites_that_compare_with_different_levels_are_not_pooled() {
    let network = Network::new("analysis m = cox { cohort: all  outcome: ill  exposure: drug }", 1);
    network.add("north", &site_with([20, 30], ["a", "c"]), &[]);
    network.add("south", &site_with([20, 25], ["b", "c"]), &[]);
    network.pool(&["north", "south"]).exits(0).says("name the level with `reference:`");
    assert!(network.row("pooled", ["m", "pooled", "fixed / drug=c"])["ratio"].is_null());
}

#[test]
fn each_outcome_of_a_list_and_a_difference_in_means_are_pooled() {
    let network = Network::new(
        "define when_frail = if frail = 1 then onset else unknown
        outcome both = onset, when_frail
        analysis d = linear { cohort: all  outcome: frail  exposure: treated }
        analysis m = cox { cohort: all  outcome: both  exposure: treated }",
        1,
    );
    network
        .add_events("north", [40, 24])
        .add_events("south", [30, 0])
        .pool(&["north", "south"])
        .exits(0);
    assert_eq!(network.row("pooled", ["m", "pooled", "likelihood / onset / treated"])["sites"], 2);
    assert_eq!(
        network.row("pooled", ["m", "sites", "south / onset / treated"])["total_events"],
        30
    );
    assert_near(
        &network.row("pooled", ["d", "pooled", "fixed / treated"])["coefficient"],
        0.0,
        1e-9,
    );
}

#[test]
fn a_blind_site_gives_its_diagnostics_and_nothing_is_pooled() {
    let network = Network::new(COX, 5);
    network
        .add("north", &site_with([30, 15], ["a", "b"]), &["--blind"])
        .add_events("south", [20, 20]);
    assert!(!network.folder.read("north/s/results.json").contains("at_0_5"));
    network.pool(&["north", "south"]).exits(0).says("since a site ran blind");
    assert!(network.pooled("fixed")["ratio"].is_null());
    assert!(
        network.row("pooled", ["m", "diagnostics", "north / detectable_effect"])["value"]
            .is_number()
    );
    assert!(network.folder.read("pooled/report.md").contains("the study was run blind at north"));
}

#[test]
fn results_that_do_not_belong_together_are_refused() {
    let network = Network::new(
        &format!(
            "codes listed = lab[file \"lists/codes.csv\"]\ncohort some {{ index: first(listed) }}\n{COX}"
        ),
        5,
    );
    let folder = &network.folder;
    let rows = site_with([20, 20], ["a", "b"]);
    folder.write("lists/codes.csv", "code\na\n");
    network.add_events("north", [30, 15]).add_events("again", [30, 15]);
    let refused =
        |other: &str, words: &str| _ = network.pool(&["north", other]).exits(1).says(words);
    refused("./north/s", "is given twice");
    refused("again", "are from the same data");
    refused("nowhere", "cannot read `nowhere`");
    network.add("south", &rows, &["--set", "least=1"]);
    refused("south", "`least` is 0 at the first, and 1 at the second");
    network.add("dummy", &rows, &["--dummy"]);
    refused("dummy", "a mix of real and dummy data");
    folder.write("lists/codes.csv", "code\nb\n");
    network.add("south", &rows, &[]);
    refused("south", "were run with different code lists");
    let study = folder.read("s.study");
    folder.write("s.study", study.replace(">= least", ">= least - 1"));
    network.add("south", &rows, &[]);
    refused("south", "are results of different studies");
    assert!(!folder.path("pooled").exists());

    folder.write("codes.csv", "code\na\n");
    folder.write("s.study", study.replace("lists/", "").replace("data.toml", "/srv/our data.toml"));
    network.add("south", &rows, &[]).pool(&["north", "south"]).exits(0);
    refused("pooled", "is itself pooled");
}

#[test]
fn a_pooled_report_and_a_site_s_never_replace_each_other() {
    let network = Network::new(COX, 5);
    network.add_events("north", [30, 15]).add_events("south", [20, 20]).add_events("east", [9, 9]);
    let pool_to = |out| network.folder.studyc(&["pool", "north", "south", "--out", out]);
    pool_to("north/s").exits(1).says("holds a site’s results");
    pool_to("east/s").exits(1).says("holds one site’s report");
    pool_to("east/s/more").exits(1).says("leads into a report’s folder");
    pool_to("reports/s").exits(0);
    let first = network.folder.read("reports/s/report.html");
    pool_to("reports/s").exits(0);
    let ran = network.folder.studyc(&["run", "s.study", "--data", "east.toml"]);
    ran.exits(1).says("holds a report pooled from several sites");
    assert_eq!(network.folder.read("reports/s/report.html"), first);
}

#[test]
fn results_of_the_first_release_are_pooled() {
    let network = Network::new("", 5);
    let text = std::fs::read_to_string(checkout().join("tests/stored/format_1.json")).unwrap();
    let mut other: Value = serde_json::from_str(&text).unwrap();
    other["provenance"]["data_digest"] = json!("other");
    other["results"]["adults"]["values"]["n"] = json!(1);
    network.folder.write("one.json", text);
    network.folder.write("other.json", other.to_string());
    network.pool(&["one.json", "other.json"]).exits(0);
    let own = &other["results"]["five_year_risk"]["tables"]["adjusted"][0];
    let key = format!("fixed / {}", own["key"].as_str().unwrap());
    let fixed = network.row("pooled", ["five_year_risk", "pooled", &key]);
    assert_near(&fixed["se"], own["se"].as_f64().unwrap() / 2_f64.sqrt(), 1e-9);
}

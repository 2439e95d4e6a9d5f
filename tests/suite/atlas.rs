//! `studyc import atlas`, and `studyc export --ohdsi`.

use serde_json::{Value, json};

use crate::folder::{Folder, checkout};

const CDM: &str = "tests/against_circe";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(checkout().join(CDM).join(name)).expect("it is there")
}

/// With a data file for the made-up CDM.
fn site() -> Folder {
    let tables = checkout().join(CDM).join("cdm");
    let data = format!("layout = \"omop\"\nfolder = '{}'\nmin_cell = 1\n", tables.display());
    Folder::with(&[("data.toml", &data)])
}

fn window(first: Option<i32>, last: Option<i32>) -> Value {
    let edge = |days: Option<i32>, open: i32| match days {
        Some(days) => json!({ "Days": days.abs(), "Coeff": if days > 0 { 1 } else { -1 } }),
        None => json!({ "Coeff": open }),
    };
    json!({ "Start": edge(first, -1), "End": edge(last, 1) })
}

/// Each row of a table that has a concept, for a week.
fn definition(table: &str, concept: u32) -> Value {
    let item = json!({ "concept": { "CONCEPT_ID": concept }, "includeDescendants": true });
    json!({
        "ConceptSets": [{ "id": 0, "name": "Set", "expression": { "items": [item] } }],
        "PrimaryCriteria": {
            "CriteriaList": [{ table: { "CodesetId": 0 } }],
            "ObservationWindow": { "PriorDays": 0, "PostDays": 0 },
            "PrimaryCriteriaLimit": { "Type": "All" },
        },
        "ExpressionLimit": { "Type": "All" },
        "EndStrategy": { "DateOffset": { "DateField": "StartDate", "Offset": 7 } },
    })
}

fn with_rule(mut definition: Value, name: &str, mut rule: Value) -> Value {
    rule["Occurrence"] = json!({ "Type": 2, "Count": 1 });
    let group = json!({ "Type": "ALL", "CriteriaList": [rule] });
    definition["InclusionRules"] = json!([{ "name": name, "expression": group }]);
    definition
}

fn import(folder: &Folder, name: &str, definition: &Value) {
    let [json, study] = ["json", "study"].map(|ending| format!("{name}.{ending}"));
    folder.write(&json, definition.to_string());
    folder.studyc(&["import", "atlas", &json, "--to", &study]).exits(0);
}

/// `expected.csv` is from Circe 1.11.3 on DuckDB.
#[test]
fn random_definitions_give_the_rows_of_circe() {
    let folder = site();
    for (definition, number) in fixture("definitions.jsonl").lines().zip(1..) {
        folder.write(&format!("json/{number}.json"), definition);
    }
    folder.studyc(&["import", "atlas", "json", "--to", "cohorts"]).exits(0).says("60 cohorts");
    let export =
        ["export", "cohorts/all.study", "--data", "data.toml", "--ohdsi", "--to", "cohort.csv"];
    folder.studyc(&export).exits(0);
    let sorted = |text: String| {
        let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
        lines.sort();
        lines
    };
    assert_eq!(sorted(folder.read("cohort.csv")), sorted(fixture("expected.csv")));
    folder.studyc(&["fmt", "--check", "cohorts/cohort_1.study", "cohorts/all.study"]).exits(0);
}

#[test]
fn imported_cohorts_are_target_comparator_and_outcome() {
    let folder = site();
    for (name, concept) in [("target", 1), ("comparator", 5)] {
        let mut first_use = definition("DrugExposure", concept);
        first_use["ExpressionLimit"]["Type"] = "First".into();
        first_use["EndStrategy"] = Value::Null;
        import(&folder, name, &first_use);
    }
    let during_visit = json!({
        "Criteria": { "VisitOccurrence": {} },
        "StartWindow": window(None, Some(0)),
        "EndWindow": window(Some(0), None),
    });
    let mut admitted = with_rule(definition("ConditionOccurrence", 1), "In a visit", during_visit);
    admitted["CollapseSettings"] = json!({ "CollapseType": "ERA", "EraPad": 30 });
    import(&folder, "admitted", &admitted);
    let results = folder.results(
        r#"use "target.study"  use "comparator.study"  use "admitted.study"
        outcome admission = admitted
        cohort alive from target { exclude "Dead": death before index  until: death }
        analysis rates = incidence { cohort: target, comparator  outcome: admission  by: cohort }
        analysis while_alive = incidence { cohort: alive  outcome: admission }"#,
    );

    // The same from the three tables of entries.
    let entries = |name: &str| {
        let study = format!("{name}.study");
        folder.studyc(&["export", &study, "--cohort", name, "--to", "rows.csv"]).exits(0);
        let rows = folder.read("rows.csv");
        let cells = |line: &str| Vec::from_iter(line.split(',').take(3).map(str::to_owned));
        Vec::from_iter(rows.lines().skip(1).map(cells))
    };
    let outcomes = entries("admitted");
    let followed = [entries("target"), entries("comparator")].concat();
    let has_outcome = |entry: &&Vec<String>| {
        outcomes.iter().any(|it| it[0] == entry[0] && entry[1] < it[1] && it[1] <= entry[2])
    };
    let events = followed.iter().filter(has_outcome).count();
    assert!(events > 0);
    assert_eq!(results["rates"]["values"]["events"], events);
}

#[test]
fn a_comparison_knows_which_records_make_an_imported_cohort() {
    let folder = site();
    for (name, table, concept) in [
        ("target", "DrugExposure", 2),
        ("comparator", "DrugExposure", 5),
        ("disease", "ConditionOccurrence", 7),
        ("other", "ProcedureOccurrence", 4),
    ] {
        let mut first = definition(table, concept);
        first["ExpressionLimit"]["Type"] = "First".into();
        import(&folder, name, &first);
    }
    let study = r#"study "S" { data: "data.toml" }
        use "target.study"  use "comparator.study"  use "disease.study"  use "other.study"
        outcome onset = disease
        analysis rates = incidence { cohort: target  outcome: onset }
        analysis pairs = match {
          cohort: target, comparator  exposure: cohort  propensity: codes_of(omop on or before index)
        }"#;
    folder.write("s.study", study);
    folder.studyc(&["plan", "s.study"]).exits(0).says("omop[2]").says("omop[5]");

    // All four read the observation periods, which tell nothing of the outcome.
    folder.write("s.study", &study[..study.find("analysis pairs").unwrap()]);
    folder.studyc(&["run", "s.study", "--blind"]).exits(0);
    assert_eq!(folder.read("reports/s/report.md").matches("chosen by an outcome").count(), 1);
}

#[test]
fn a_definition_that_looks_ahead_is_refused_only_with_an_outcome() {
    let folder = site();
    let later =
        json!({ "Criteria": { "DrugExposure": {} }, "StartWindow": window(Some(1), Some(30)) });
    import(&folder, "late", &with_rule(definition("ConditionOccurrence", 1), "Treated", later));
    let results = folder
        .results("use \"late.study\"  analysis who = describe { cohort: late  variables: sex }");
    let steps = results["late"]["tables"]["attrition"].as_array().unwrap();
    assert!(steps.iter().any(|step| step["key"] == "Treated" && step["removed"] != 0));
    let rate = "use \"late.study\"  outcome o = death  analysis rate = incidence { cohort: late  outcome: o }";
    folder.run(rate).exits(1).says("immortal time").says("up to 30 days after index");
}

#[test]
fn what_is_not_understood_is_refused_with_its_path() {
    let folder = site();
    let refused = |text: String, words: &str| {
        folder.write("json/bad.json", text);
        folder
            .studyc(&["import", "atlas", "json", "--to", "cohorts"])
            .exits(1)
            .says(words)
            .says("bad.json");
        assert!(!folder.path("cohorts").exists());
    };
    let changed = |pointer: &str, key: &str, value: Value| {
        let mut definition = definition("DrugExposure", 1);
        definition.pointer_mut(pointer).unwrap()[key] = value;
        definition.to_string()
    };
    folder.write("json/good.json", definition("DrugExposure", 1).to_string());
    let drug = "/PrimaryCriteria/CriteriaList/0/DrugExposure";
    let path = "PrimaryCriteria.CriteriaList[0].DrugExposure";
    refused(changed(drug, "Colour", json!("red")), &format!("`{path}.Colour`"));
    refused(changed(drug, "RouteConceptCS", json!({ "CodesetId": 0 })), "RouteConceptCS`");
    refused(changed(drug, "Age", json!({ "Op": "near", "Value": 1 })), &format!("`{path}.Age.Op`"));
    refused(changed(drug, "CodesetId", json!([0])), "should be a whole number");
    refused(changed("", "Extra", json!(1)), "`Extra`");
    refused(changed("/ExpressionLimit", "Type", json!("Some")), "`ExpressionLimit.Type`");
    refused(definition("PayerPlanPeriod", 1).to_string(), "[0].PayerPlanPeriod`");
    refused(json!({ "items": [] }).to_string(), "no cohort definition");
    refused("[1, 2".to_owned(), "not JSON");
    refused("[".repeat(10_000), "not JSON");
}

#[test]
fn names_stay_text() {
    let folder = site();
    let name = "a \"b\" \\ <b>c</b> {{ d }} #\n} cohort e { | \u{202E}f";
    let same_day = json!({ "Criteria": { "Death": {} }, "StartWindow": window(None, Some(0)) });
    let mut definition = with_rule(definition("ConditionOccurrence", 1), name, same_day);
    definition["Title"] = name.into();
    definition["ConceptSets"][0]["name"] = name.into();
    definition["ConceptSets"][0]["expression"]["items"][0]["concept"]["CONCEPT_NAME"] = name.into();
    definition["InclusionRules"][0]["description"] = name.into();
    import(&folder, "odd", &definition);
    folder.studyc(&["run", "odd.study"]).exits(0);
    let results: Value = serde_json::from_str(&folder.read("reports/odd/results.json")).unwrap();
    assert_eq!(Vec::from_iter(results["results"].as_object().unwrap().keys()), ["odd"]);
    let steps = results["results"]["odd"]["tables"]["attrition"].as_array().unwrap();
    assert!(steps.iter().any(|it| it["key"] == "a \"b\" \\ <b>c</b> {{ d }} # } cohort e { | f"));
    assert!(!folder.read("reports/odd/report.html").contains("<b>c"));
}

#[test]
fn an_import_keeps_what_someone_has_edited() {
    let folder = site();
    import(&folder, "drug", &definition("DrugExposure", 1));
    import(&folder, "drug", &definition("DrugExposure", 2));
    let edited = folder.read("drug.study").replace("7 days", "8 days");
    folder.write("drug.study", &edited);
    folder
        .studyc(&["import", "atlas", "drug.json", "--to", "drug.study"])
        .exits(1)
        .says("no import wrote");
    assert_eq!(folder.read("drug.study"), edited);
    folder
        .studyc(&["import", "atlas", "drug.json", "--name", "index"])
        .exits(1)
        .says("cannot be the name");
}

#[test]
fn the_answer_of_the_web_api_gives_the_title_and_the_id() {
    let folder = site();
    let expression = definition("DrugExposure", 1).to_string();
    import(
        &folder,
        "drug",
        &json!({ "id": 1770674, "name": "New users", "expression": expression }),
    );
    assert!(folder.read("drug.study").contains("cohort drug \"New users\" {"));
    folder.studyc(&["export", "drug.study", "--ohdsi", "--to", "cohort.csv"]).exits(0);
    assert!(folder.read("cohort.csv").lines().nth(1).unwrap().starts_with("1770674,"));
}

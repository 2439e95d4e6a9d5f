//! A study's extraction as a script that runs alone.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::Dialect;
use super::dialect::POSTGRES_ZONE_CHECK;
use super::load::{Loaded, load};
use super::lower::Lowering;
use super::steps::{Kind, Step, Steps, comment, indented};
use crate::base::diagnostic::Diagnostic;
use crate::data::{Location, Mapping};
use crate::frame::Classifiers;
use crate::plan::{CohortId, Extraction, Function, NodeId, Op, Plan};

const LEGEND: &str = "It leaves the temporary tables cohort_NAME, with a row for each entry, attrition_NAME, frame_ANALYSIS, items_ANALYSIS_SETTING and row_ledger. None of their counts is masked.";

const HEADINGS: [&str; 3] = [
    "1. The data, read as the data file maps it. Only this part reads the site's tables.",
    "2. The study's definitions and cohorts.",
    "3. The results.",
];
const RULE: &str =
    "-- ------------------------------------------------------------------------------";

pub fn script(
    plan: &Plan,
    site: (&Mapping, &Location),
    dialect: Dialect,
) -> Result<String, Diagnostic> {
    let (extraction, mut steps) = (&plan.extraction, Steps::new(dialect));
    if let Some(cohort) =
        extraction.cohorts.iter().find(|own| needs_a_model(extraction, own.roots()))
    {
        let error = Diagnostic::error(format!(
            "the cohort `{}` uses a phenotype, whose model no script can fit",
            cohort.naming.name
        ));
        return Err(cohort
            .span
            .into_iter()
            .fold(error, Diagnostic::at)
            .help("use `studyc run` with an `[engine]`"));
    }
    let loaded = load(&mut steps, site, &extraction.needed_codes(), None)?;
    let loading = steps.waiting.len();
    let classifiers = Classifiers::new();
    let mut results =
        Results { dialect, made: Vec::new(), left_out: String::new(), names: BTreeSet::new() };
    results.add_all(
        plan,
        &loaded,
        &mut Lowering::new(&mut steps, &loaded, extraction, &classifiers),
    );

    let title = comment(&format!(
        "“{}”: its extraction for {}, by studyc {}.",
        plan.title,
        dialect.title(),
        env!("CARGO_PKG_VERSION")
    ));
    let settings = String::from_iter(dialect.settings().iter().map(|own| format!("{own};\n")));
    let schema = (dialect == Dialect::Spark).then(|| schema_of(&steps.waiting));
    let [notice, opening, closing] = match &schema {
        Some(schema) => around_stored_steps(schema),
        None => around_temporary_steps(&steps.waiting, dialect),
    };
    let mut parts = vec![title + &comment(LEGEND) + &notice + &results.left_out, settings, opening];
    let text = |step: &Step| match (&schema, step.kind) {
        (Some(schema), Kind::Table) => step.stored_in(schema),
        _ => step.text(dialect),
    };
    let (of_mapping, of_study) = steps.waiting.split_at(loading);
    let [mut of_mapping, of_study] =
        [of_mapping, of_study].map(|own| Vec::from_iter(own.iter().map(text)));
    of_mapping.extend((dialect == Dialect::Postgres).then(|| format!("{POSTGRES_ZONE_CHECK};\n")));
    let made = Vec::from_iter(results.made.iter().map(|result| result.text(dialect)));
    for (heading, texts) in HEADINGS.into_iter().zip([of_mapping, of_study, made]) {
        parts.push(format!("{RULE}\n{}{RULE}\n", comment(heading)));
        parts.extend(texts);
    }
    parts.push(closing);
    Ok(parts.join("\n").trim_end().to_owned() + "\n")
}

/// Named after the steps, so that a script replaces only what the same script has left.
fn schema_of(steps: &[Step]) -> String {
    let hash = steps.iter().fold(Sha256::new(), |hash, step| hash.chain_update(&step.query));
    let digits = hash.finalize().into_iter().take(6).map(|byte| format!("{byte:02x}"));
    format!("studyc_{}", String::from_iter(digits))
}

/// What a script says that it writes, and how it opens and closes.
fn around_stored_steps(schema: &str) -> [String; 3] {
    let removal = format!("DROP SCHEMA {schema} CASCADE");
    let notice = comment(
        "Spark has no temporary tables, so these are views of steps that stay in a schema of their own. They hold people's records. When you are done, run:",
    ) + &comment(&removal);
    // Dropping also clears files that a catalogue kept in memory has forgotten.
    let opening =
        format!("CREATE SCHEMA IF NOT EXISTS {schema};\n{removal};\nCREATE SCHEMA {schema};\n");
    [notice, opening, String::new()]
}

/// After a failed check, the transaction keeps the later steps from running.
fn around_temporary_steps(steps: &[Step], dialect: Dialect) -> [String; 3] {
    let level = if dialect == Dialect::Postgres { " ISOLATION LEVEL REPEATABLE READ" } else { "" };
    let removals = steps.iter().rev().filter_map(|step| Some(step.removal(dialect)? + ";\n"));
    let closing = comment("Only the results stay.") + &String::from_iter(removals) + "COMMIT;\n";
    [comment("It writes nothing else."), format!("BEGIN{level};\n"), closing]
}

fn needs_a_model(extraction: &Extraction, roots: impl Iterator<Item = NodeId>) -> bool {
    let is_fitted = |id: &NodeId| {
        matches!(extraction.graph[*id].op, Op::Call { function: Function::Fitted(..), .. })
    };
    extraction.graph.reachable(roots).iter().any(is_fitted)
}

struct Results {
    dialect: Dialect,
    made: Vec<Step>,
    left_out: String,
    names: BTreeSet<String>,
}

impl Results {
    fn add(&mut self, name: String, meaning: &str, query: String) {
        // Engines ignore case, and PostgreSQL cuts names at 63 bytes.
        let name = name.to_lowercase();
        let stem = &name[..name.floor_char_boundary(60)];
        let mut tried =
            [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        let name = tried.find(|own| self.names.insert(own.clone())).unwrap_or_default();
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let name = if is_plain { name } else { self.dialect.identifier(&name) };
        self.made.push(Step::new(name, Kind::Table, meaning, query));
    }

    fn add_all(&mut self, plan: &Plan, loaded: &Loaded, lowering: &mut Lowering) {
        let (dialect, extraction) = (self.dialect, &plan.extraction);
        let with_ids = |rows: &str, columns: &str| {
            format!(
                "SELECT people.id, {columns}\nFROM {rows} AS own JOIN {} AS people ON people.person = own.person",
                loaded.people
            )
        };
        for (id, cohort) in extraction.cohorts.iter().enumerate() {
            let (selected, name) = (lowering.cohort(CohortId(id)), &cohort.naming.name);
            let query = with_ids(&selected.entries, "own.index_date, own.exit_date");
            self.add(
                format!("cohort_{name}"),
                &format!("{}: a row for each entry.", cohort.naming.label),
                query,
            );
            let labels =
                cohort.criteria.iter().zip(1..).map(|(own, step)| {
                    format!("\n  WHEN {step} THEN {}", dialect.text(&own.label))
                });
            let query = format!(
                "SELECT CASE step WHEN -1 THEN 'Could enter' WHEN 0 THEN 'Candidates'{} END AS criterion, *\nFROM {} AS counts",
                String::from_iter(labels),
                indented(&selected.attrition())
            );
            self.add(
                format!("attrition_{name}"),
                "The candidates and people that reach each criterion, by its verdict.",
                query,
            );
        }
        for analysis in &plan.analyses {
            let (request, name) = (&extraction.frames[analysis.frame], &analysis.naming.name);
            if request.sampled_by.is_some() || needs_a_model(extraction, request.roots()) {
                self.left_out += &comment(&format!(
                    "{name} has no frame here, since it needs the results of another analysis."
                ));
                continue;
            }
            let (mut frames, mut items) = (Vec::new(), vec![Vec::new(); request.items.len()]);
            for id in &request.cohorts {
                let entries = lowering.cohort(*id).entries;
                let at = lowering.entries(entries, *id);
                let cohort = dialect.text(&extraction.cohorts[id.0].naming.name);
                let stacked = |query: String| {
                    with_ids(&indented(&query), &format!("{cohort} AS cohort, own.*"))
                };
                frames.push(stacked(lowering.frame(request, at).0));
                items
                    .iter_mut()
                    .zip(&request.items)
                    .for_each(|(all, own)| all.push(stacked(lowering.items(own, at))));
            }
            self.add(
                format!("frame_{name}"),
                &format!("{}: what its method reads.", analysis.naming.label),
                frames.join("\nUNION ALL\n"),
            );
            for (all, own) in items.iter().zip(&request.items) {
                self.add(
                    format!("items_{name}_{}", own.group),
                    &match analysis.method.setting(own.group) {
                        Some(_) => format!("The events under its `{}:`.", own.group),
                        None => "The events that its prior is fitted to.".to_owned(),
                    },
                    all.join("\nUNION ALL\n"),
                );
            }
        }
        let counts = loaded.ledger.iter().map(|table| {
            let (query, outcomes) = table.query();
            let name = |own: &crate::data::Outcome| dialect.text(own.name());
            let rows = String::from_iter(outcomes.iter().map(|own| format!("\n  WHEN {} THEN {}", name(own), own.name())));
            let each = format!("SELECT {} AS outcome", dialect.each_of(&Vec::from_iter(outcomes.iter().map(name))));
            format!(
                "SELECT {} AS source, {} AS holds, outcome, CASE outcome{rows} END AS row_count\nFROM {} AS counts CROSS JOIN ({each}) AS outcomes",
                dialect.text(&table.account.title), dialect.text(&table.account.holds), indented(&query)
            )
        });
        self.add(
            "row_ledger".to_owned(),
            "What became of every row.",
            Vec::from_iter(counts).join("\nUNION ALL\n"),
        );
    }
}

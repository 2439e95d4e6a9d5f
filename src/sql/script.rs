//! A study's extraction as a script that runs alone.

use sha2::{Digest, Sha256};

use super::load::load;
use super::lower::Lowering;
use super::results::{ResultTables, needs_a_model};
use super::steps::{SqlStep, SqlSteps, StepKind};
use super::timed_records::refuse_untimed;
use super::tree::*;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::hexadecimal;
use crate::data::{Location, Mapping};
use crate::frame::Classifiers;
use crate::plan::{Extraction, Plan};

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
    dialect: DialectRef,
) -> Result<String, Diagnostic> {
    refuse_phenotypes(&plan.extraction)?;
    let mut steps = SqlSteps::new(dialect);
    let loaded =
        load(&mut steps, site, &plan.extraction.needed_codes(), &plan.rolled_up_systems(), None)?;
    let loading = steps.waiting.len();
    refuse_untimed(&plan.extraction, &loaded, &mut steps);
    let classifiers = Classifiers::new();
    let lowering = Lowering::new(&mut steps, &loaded, &plan.extraction, &classifiers);
    let results = ResultTables::of(plan, &loaded, lowering);

    let profile = dialect.profile();
    let version = env!("CARGO_PKG_VERSION");
    let title =
        format!("“{}”: its extraction for {}, by studyc {version}.", plan.title, profile.title);
    let schema = schema_of(&steps.waiting, dialect);
    let [notice, opening, closing] = match &schema {
        Some(schema) => around_stored_steps(schema, dialect),
        None => around_temporary_steps(&steps.waiting, dialect),
    };
    let notes = String::from_iter(results.left_out.iter().map(|note| comment(note)));
    let head = comment(&title) + &comment(LEGEND) + &notice + &notes;
    let mut parts = vec![head, terminated(profile.settings), opening];
    let texts = steps.waiting.iter().map(|step| step_text(step, schema.as_ref(), dialect));
    let mut of_mapping = Vec::from_iter(texts);
    let of_study = of_mapping.split_off(loading);
    of_mapping.extend(profile.after_reading.map(|statement| terminated([statement])));
    let of_results = result_texts(&results.steps, dialect);
    for (heading, texts) in HEADINGS.into_iter().zip([of_mapping, of_study, of_results]) {
        parts.push(format!("{RULE}\n{}{RULE}\n", comment(heading)));
        parts.extend(texts);
    }
    parts.push(closing);
    Ok(parts.join("\n").trim_end().to_owned() + "\n")
}

fn refuse_phenotypes(extraction: &Extraction) -> Result<(), Diagnostic> {
    let found = extraction.cohorts.iter().find(|cohort| needs_a_model(extraction, cohort.roots()));
    let Some(cohort) = found else { return Ok(()) };
    let name = &cohort.naming.name;
    let problem = format!("the cohort `{name}` uses a phenotype, whose model no script can fit");
    let error = cohort.span.into_iter().fold(Diagnostic::error(problem), Diagnostic::at);
    Err(error.help("use `studyc run` with an `[engine]`"))
}

/// Where a dialect without temporary tables keeps the steps. It is named after them, so that a
/// script replaces only what the same script has left.
fn schema_of(steps: &[SqlStep], dialect: DialectRef) -> Option<Ident> {
    let TableStorage::Schema { .. } = dialect.profile().storage else { return None };
    let queries = steps.iter().map(|step| dialect.print(&step.query));
    let hash = queries.fold(Sha256::new(), Sha256::chain_update).finalize();
    Some(format!("studyc_{}", hexadecimal(&hash[..6])).into())
}

fn step_text(step: &SqlStep, schema: Option<&Ident>, dialect: DialectRef) -> String {
    let statements = match schema.filter(|_| step.kind == StepKind::Table) {
        Some(schema) => {
            let stored = FromItem::table([schema.clone(), step.name.clone()]);
            let rows = select("*").from(&stored).into();
            let view = SqlStatement::CreateTemporary(SqlObject::View, step.name.clone(), rows);
            vec![SqlStatement::CreateInSchema(stored, step.query.clone()), view]
        }
        None => vec![step.creation(dialect)],
    };
    comment(&step.comment) + &printed(statements, dialect)
}

fn result_texts(results: &[SqlStep], dialect: DialectRef) -> Vec<String> {
    let mut texts = Vec::from_iter(results.iter().map(|step| {
        step_text(step, None, dialect) + &printed([SqlStatement::Cache(step.name.clone())], dialect)
    }));
    if let TableStorage::Schema { before_results, after_results, .. } = dialect.profile().storage {
        texts.insert(0, terminated([before_results]));
        texts.push(terminated([after_results]));
    }
    texts
}

/// What a script says that it writes, and how it opens and closes.
fn around_stored_steps(schema: &Ident, dialect: DialectRef) -> [String; 3] {
    let notice = comment(&format!(
        "{} has no temporary tables, so these are cached views. The steps hold people's records, and are stored in a schema that the last statement drops. If the script stops early, run:",
        dialect.profile().title
    ));
    let removal = SqlStatement::DropSchema(schema.clone());
    let notice = notice + &comment(&dialect.statements(&removal).concat());
    let opening = printed([SqlStatement::ReplaceSchema(schema.clone())], dialect);
    [notice, opening, comment("Only the cached results stay.") + &printed([removal], dialect)]
}

/// After a failed check, the transaction keeps the later steps from running.
fn around_temporary_steps(steps: &[SqlStep], dialect: DialectRef) -> [String; 3] {
    let begin = dialect.profile().begin;
    let removals = steps.iter().rev().filter_map(|step| step.removal(dialect));
    let closing = printed(removals.chain(begin.map(|_| SqlStatement::Commit)), dialect);
    let closing = comment("Only the results stay.") + &closing;
    [comment("It writes nothing else."), terminated(begin), closing]
}

fn printed(statements: impl IntoIterator<Item = SqlStatement>, dialect: DialectRef) -> String {
    terminated(statements.into_iter().flat_map(|statement| dialect.statements(&statement)))
}

fn terminated(statements: impl IntoIterator<Item: std::fmt::Display>) -> String {
    statements.into_iter().map(|statement| format!("{statement};\n")).collect()
}

/// Nothing in it can end the comment, continue it, or be taken for a variable or a statement's end.
fn comment(text: &str) -> String {
    let harmless = text.chars().map(|c| match c {
        '\\' => '/',
        '$' => '＄',
        ';' => ',',
        _ if c.is_control() => ' ',
        _ => c,
    });
    let mut lines = vec![String::new()];
    for word in String::from_iter(harmless).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.is_empty() || line.len() + word.len() < 96 => {
                line.extend([" ", word])
            }
            _ => lines.push(format!(" {word}")),
        }
    }
    lines.iter().map(|line| format!("--{line}\n")).collect()
}

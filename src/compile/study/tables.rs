//! `table`: the terms of several models, side by side.

use super::addresses::address_owner;
use crate::compile::expressions::Lowerer;
use crate::compile::input::check_settings;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::Value;

pub const TABLE_SETTINGS: [&str; 4] = ["columns", "rows", "headings", "forest"];
const MOST_COLUMNS: usize = 24;
const MODELS: &str =
    "a column is an analysis by `cox`, `logistic`, `poisson`, `linear`, `sccs` or `case_crossover`";

pub fn compile_table(
    lowerer: &mut Lowerer,
    name: &Word,
    block: &SettingsBlock,
) -> Option<OutlinePart> {
    let naming = lowerer.names.naming(&name.text)?.clone();
    let mut errors = Vec::new();
    let settings = check_settings("`table`", block, &TABLE_SETTINGS, false, &mut errors);
    let is_misspelt = !errors.is_empty();
    errors.into_iter().for_each(|error| lowerer.builder.report(error));
    let Some(written) = settings.get("columns") else {
        let error = error!(name.span, "this table has no `columns:`");
        let error = error.help("name its models, as in `columns: crude_model, matched_model`");
        return if is_misspelt { None } else { lowerer.fail(error) };
    };
    if written.values.len() > MOST_COLUMNS {
        let error = past_limit(written.values_span(), "this table has more columns", MOST_COLUMNS);
        return lowerer.fail(error.help("split it into several tables"));
    }
    let mut columns = all(written.values.iter().map(|value| column(lowerer, value)))?;
    if let Some(headings) = settings.get("headings") {
        set_headings(lowerer, headings, &mut columns)?;
    }
    refuse_repeated_headings(lowerer, &columns, settings.get("headings").unwrap_or(written))?;
    let rows = match settings.get("rows") {
        Some(rows) => named_rows(lowerer, rows, &columns)?,
        None => usual_rows(lowerer, written, &columns)?,
    };
    let has_forest =
        settings.get("forest").map_or(Some(false), |it| forest(lowerer, it, &columns))?;
    Some(OutlinePart::Table(ModelTable { naming, columns, rows, has_forest }))
}

/// `model`, `model.crude` or `model.adjusted`.
fn column(lowerer: &mut Lowerer, written: &Expr) -> Option<ComparedModel> {
    let (model, table) = match &written.kind {
        ExprKind::Field { of, field } => (&**of, Some(field)),
        _ => (written, None),
    };
    let not_a_model = error!(model.span, "this is not the name of a model").help(MODELS);
    let Some(name) = model.as_name() else { return lowerer.fail(not_a_model) };
    let owner = address_owner(lowerer, &Word { text: name.to_owned(), span: model.span })?;
    let position = match owner {
        Value::Analysis(at) if lowerer.builder.analyses[at].model_estimate().is_some() => at,
        _ => return lowerer.fail(not_a_model),
    };
    let analysis = &lowerer.builder.analyses[position];
    let label = &analysis.naming.label;
    let heading = table.map_or(label.clone(), |table| format!("{label}, {}", table.text));
    let mut known = vec!["crude", "adjusted"];
    known.retain(|table| analysis.method.yields.columns(table).is_some());
    if let Some(Word { text, span }) = table.filter(|table| !known.contains(&table.text.as_str())) {
        let error = error!(*span, "`{name}` has no estimates called `{text}`");
        return lowerer.fail(error.suggest(*span, text, known));
    }
    let is_crude = table.is_some_and(|table| table.text == "crude");
    Some(ComparedModel { analysis: position, is_crude, heading })
}

fn set_headings(
    lowerer: &mut Lowerer,
    headings: &WrittenSetting,
    columns: &mut [ComparedModel],
) -> Option<()> {
    let texts = Vec::from_iter(headings.values.iter().filter_map(|value| match &value.kind {
        ExprKind::Text(text) => Some(text.clone()),
        _ => None,
    }));
    if texts.len() != columns.len() || texts.len() != headings.values.len() {
        let error =
            error!(headings.values_span(), "`headings:` takes a text in quotes for each column");
        return lowerer.fail(error.note(format!("this table has {}", columns.len())));
    }
    columns.iter_mut().zip(texts).for_each(|(column, text)| column.heading = text);
    Some(())
}

fn refuse_repeated_headings(
    lowerer: &mut Lowerer,
    columns: &[ComparedModel],
    setting: &WrittenSetting,
) -> Option<()> {
    let is_repeated =
        |at: &usize| columns[..*at].iter().any(|it| it.heading == columns[*at].heading);
    let Some(at) = (0..columns.len()).find(is_repeated) else { return Some(()) };
    let error = error!(setting.values[at].span, "two columns are headed “{}”", columns[at].heading);
    lowerer.fail(error.help("remove one, or give each its own with `headings:`"))
}

/// The names of the variables that have rows of their own in some column, each with its setting.
fn variables(lowerer: &Lowerer, columns: &[ComparedModel]) -> Vec<(String, &'static str)> {
    let of_columns = columns.iter().flat_map(|column| {
        let analysis = &lowerer.builder.analyses[column.analysis];
        let frame = &lowerer.builder.extraction.frames[analysis.frame];
        let plain = analysis.terms.iter().filter(|term| !term.is_product() && !term.is_spline());
        plain.map(|term| (frame.columns[term.factors[0].column].naming.name.clone(), term.group))
    });
    of_columns.collect()
}

fn without_repeats(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    names.filter(|name| seen.insert(name.clone())).collect()
}

fn named_rows(
    lowerer: &mut Lowerer,
    rows: &WrittenSetting,
    columns: &[ComparedModel],
) -> Option<Vec<String>> {
    let known = without_repeats(variables(lowerer, columns).into_iter().map(|(name, _)| name));
    let members = lowerer.members(&rows.values, &Scope::default())?;
    let names = all(members.into_iter().map(|member| {
        let name = member.naming.name;
        if known.contains(&name) {
            return Some(name);
        }
        let error = error!(member.span, "no column of this table has an estimate for `{name}`");
        lowerer.fail(match &known[..] {
            [] => error.note("a spline has no one estimate, and nor has a product"),
            _ => error.help(format!("its models have {}", list_names(&known, "and"))),
        })
    }))?;
    Some(without_repeats(names.into_iter()))
}

/// The exposures, or all variables where no model names one.
fn usual_rows(
    lowerer: &mut Lowerer,
    written: &WrittenSetting,
    columns: &[ComparedModel],
) -> Option<Vec<String>> {
    let mut variables = variables(lowerer, columns);
    let mut terms = columns.iter().flat_map(|it| &lowerer.builder.analyses[it.analysis].terms);
    if terms.any(|term| term.group == "exposure") {
        variables.retain(|(_, group)| *group == "exposure");
    }
    if variables.is_empty() {
        let error =
            error!(written.values_span(), "these models have no exposure with one estimate");
        return lowerer.fail(error.help("name other variables with `rows:`"));
    }
    Some(without_repeats(variables.into_iter().map(|(name, _)| name)))
}

fn forest(
    lowerer: &mut Lowerer,
    setting: &WrittenSetting,
    columns: &[ComparedModel],
) -> Option<bool> {
    let span = setting.values_span();
    let value = lowerer.list(&setting.values, &Scope::default())?;
    let Some(&Constant::Truth(is_wanted)) = value.constant(&lowerer.builder) else {
        return lowerer.fail(error!(span, "`forest:` takes `true` or `false`"));
    };
    let measures =
        columns.iter().filter_map(|it| lowerer.builder.analyses[it.analysis].model_estimate());
    let differences = measures.filter(|column| is_difference(column)).count();
    if is_wanted && (1..columns.len()).contains(&differences) {
        let error =
            error!(span, "a forest plot cannot have both ratios and differences on its axis");
        return lowerer.fail(error.help("give the `linear` models a table of their own"));
    }
    Some(is_wanted)
}

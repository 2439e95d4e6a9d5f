//! `expect` lines, and the checks of any address against what each method yields.

use crate::base::text::in_quotes;
use crate::compile::cohorts::everyone_id;
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;
use crate::compile::values::Value;

pub fn compile_claim(
    lowerer: &mut Lowerer,
    address: &WrittenAddress,
    comparison: Comparison,
    expected: &WrittenExpectation,
) -> Option<Claim> {
    let address = checked_address(lowerer, address)?;
    let (expected, Word { span, .. }) = match expected {
        WrittenExpectation::Number(word) => (stated_number(&word.text), word),
        WrittenExpectation::Text(word)
            if matches!(comparison, Comparison::Equal | Comparison::NotEqual) =>
        {
            (Expected::Text(word.text.clone()), word)
        }
        WrittenExpectation::Text(word) => {
            let symbol = comparison.symbol();
            return lowerer.fail(error!(word.span, "`{symbol}` needs a number"));
        }
    };
    let written = lowerer.builder.written(*span);
    let span = address.span.to(*span);
    Some(Claim { address, comparison, expected, written, description: None, span })
}

pub(super) fn checked_address(lowerer: &mut Lowerer, address: &WrittenAddress) -> Option<Address> {
    let WrittenAddress { owner, row, field, span } = address;
    let (values, tables, cohort) = match address_owner(lowerer, owner)? {
        Value::Cohort(id) => (COHORT_YIELDS.values, COHORT_YIELDS.tables.to_vec(), Some(id)),
        Value::Analysis(position) => {
            let analysis = &lowerer.builder.analyses[position];
            if let Some(error) = without_outcome(analysis, address) {
                return lowerer.fail(error);
            }
            (analysis.values(), analysis.tables(), None)
        }
        other => {
            let error = other.mismatch(&lowerer.builder, "a cohort or an analysis", owner.span);
            return lowerer.fail(error);
        }
    };
    let (kind, known) = match row {
        None if tables.iter().any(|(name, _)| *name == field.text) => {
            let error = error!(field.span, "`{}` is a table", field.text);
            return lowerer.fail(error.help(format!(
                "name a row and a column: `{}.{}[\"row\"].column`",
                owner.text, field.text
            )));
        }
        None => (format!("`{}` has no value", owner.text), values),
        Some((table, key)) => {
            let Some(&(_, columns)) = tables.iter().find(|(name, _)| *name == table.text) else {
                let error = error!(table.span, "`{}` has no table `{}`", owner.text, table.text);
                let tables = tables.iter().map(|(name, _)| *name);
                return lowerer.fail(error.suggest(table.span, &table.text, tables));
            };
            if let Some(id) = cohort {
                attrition_key(&mut lowerer.builder, id, key)?;
            }
            (format!("`{}` has no column", table.text), columns)
        }
    };
    if !known.contains(&field.text.as_str()) {
        let error = error!(field.span, "{kind} `{}`", field.text);
        return lowerer.fail(error.suggest(field.span, &field.text, known.iter().copied()));
    }
    let row = row.as_ref().map(|(table, key)| (table.text.clone(), key.text.clone()));
    Some(Address { owner: owner.text.clone(), row, field: field.text.clone(), span: *span })
}

/// The error for an address in an analysis of a list that is written as if it had one outcome.
fn without_outcome(analysis: &Analysis, address: &WrittenAddress) -> Option<Diagnostic> {
    let WrittenAddress { owner, row, field, span } = address;
    let first = &analysis.outcomes.first()?.naming.name;
    let Signature { yields, varied, .. } = analysis.method;
    let (table, key) = match row {
        None if yields.values.contains(&field.text.as_str()) => (OVERALL_TABLE, first.clone()),
        Some((table, key)) if table.text == varied.table => {
            (OUTCOMES_TABLE, format!("{first} / {}", key.text))
        }
        _ => return None,
    };
    let example = format!("{}.{table}[{}].{}", owner.text, in_quotes(&key), field.text);
    let error = error!(*span, "`{}` has results for each of several outcomes", owner.text);
    Some(error.help(format!("name one, as in `{example}`")))
}

pub(super) fn address_owner(lowerer: &mut Lowerer, Word { text, span }: &Word) -> Option<Value> {
    match lowerer.names.position(text) {
        Some(position) if lowerer.names.parameters(text).is_empty() => {
            lowerer.resolve(position, *span)
        }
        None if text == "everyone" => Some(Value::Cohort(everyone_id(&mut lowerer.builder))),
        None if lowerer.names.is_excused(text) => None,
        _ => {
            let names = &lowerer.names;
            let known = names
                .candidates(|body| matches!(body, Body::Cohort { .. } | Body::Analysis { .. }));
            let error = error!(*span, "no cohort or analysis is called `{text}`");
            lowerer.fail(error.suggest(*span, text, known))
        }
    }
}

fn attrition_key(builder: &mut PlanBuilder, cohort: CohortId, key: &Word) -> Option<()> {
    let Word { text, span } = key;
    let steps = builder.extraction.attrition_steps(&builder.extraction.cohorts[cohort.0]);
    if steps.contains(text) {
        return Some(());
    }
    let error = error!(*span, "this cohort has no criterion \"{text}\"");
    builder.fail(suggest_quoted(error, key, &steps, "rows"))
}

/// The grammar has already checked that this is a number.
fn stated_number(written: &str) -> Expected {
    let digits = written.trim_end_matches('%');
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    Expected::Number {
        value: digits.parse().unwrap_or(f64::NAN),
        decimals: places.saturating_sub(exponent.parse().unwrap_or(0)),
        percent: digits.len() < written.len(),
    }
}

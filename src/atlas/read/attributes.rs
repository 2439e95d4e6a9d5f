//! Reads what a criterion asks of a row, or of its person.

use super::json::{JsonAt, JsonKeys};
use crate::atlas::definition::*;
use crate::atlas::tables::{AttributeKind, NOT_IMPLEMENTED};
use crate::base::day::Day;
use crate::base::diagnostic::Checked;

pub(super) fn attributes(
    keys: &JsonKeys,
    known: &[&[(&str, AttributeKind)]],
) -> Checked<Vec<RowAttribute>> {
    keys.if_empty(NOT_IMPLEMENTED);
    let all = known.iter().copied().flatten().map(|(key, kind)| attribute(keys, key, *kind));
    all.filter_map(Result::transpose).collect()
}

fn attribute(keys: &JsonKeys, key: &str, kind: AttributeKind) -> Checked<Option<RowAttribute>> {
    // An empty list asks for nothing.
    let concepts = || Checked::Ok(Some(keys.list(key, concept)?).filter(|list| !list.is_empty()));
    let among = |column, is_excluded| {
        Ok(concepts()?.map(|concepts| RowAttribute::Concepts { column, concepts, is_excluded }))
    };
    match kind {
        AttributeKind::Range(measure) => {
            let range = keys.read(key, |json| json.object(|keys| range(keys, measure)))?;
            Ok(range.map(|range| RowAttribute::Range(measure, range)))
        }
        AttributeKind::Concepts(column) => among(column, false),
        AttributeKind::TypeOfRecord => {
            among("type_concept_id", keys.flag(&format!("{key}Exclude"))?)
        }
        AttributeKind::Person(system) => Ok(concepts()?.map(|it| RowAttribute::Person(system, it))),
        AttributeKind::Visit(system) => Ok(concepts()?.map(|it| RowAttribute::Visit(system, it))),
        AttributeKind::Text(column) => {
            keys.read(key, |json| json.object(|keys| search(keys, column)))
        }
        AttributeKind::Abnormal => Ok(keys.flag(key)?.then_some(RowAttribute::Abnormal)),
    }
}

pub(super) fn concept(json: &JsonAt) -> Checked<NamedConcept> {
    json.object(|keys| {
        keys.descriptive(
            "CONCEPT_CLASS_ID CONCEPT_CODE DOMAIN_ID INVALID_REASON INVALID_REASON_CAPTION \
            STANDARD_CONCEPT STANDARD_CONCEPT_CAPTION VOCABULARY_ID VALID_START_DATE VALID_END_DATE \
            RECORD_COUNT DESCENDANT_RECORD_COUNT PERSON_COUNT DESCENDANT_PERSON_COUNT",
        );
        let name = keys.read("CONCEPT_NAME", JsonAt::text)?.unwrap_or_default();
        Ok(NamedConcept { id: keys.need("CONCEPT_ID")?.whole()?, name })
    })
}

/// A first and a last day, either of which may be absent.
pub(super) fn period(json: &JsonAt) -> Checked<[Option<Day>; 2]> {
    json.object(|keys| {
        Ok([keys.read("StartDate", JsonAt::date)?, keys.read("EndDate", JsonAt::date)?])
    })
}

fn range(keys: &JsonKeys, measure: RowMeasure) -> Checked<ValueRange> {
    let operator = keys.need("Op")?.one_of(&[
        ("lt", "<"),
        ("lte", "<="),
        ("eq", "="),
        ("!eq", "!="),
        ("gt", ">"),
        ("gte", ">="),
        ("bt", "between"),
        ("!bt", "outside"),
    ])?;
    let value = bound(&keys.need("Value")?, measure)?;
    // ATLAS leaves it behind when the operator is changed.
    keys.descriptive("Extent");
    Ok(match operator {
        "between" => ValueRange::Between([value, bound(&keys.need("Extent")?, measure)?]),
        "outside" => ValueRange::Outside([value, bound(&keys.need("Extent")?, measure)?]),
        _ => ValueRange::Compared(operator, value),
    })
}

/// Circe cuts a bound to a whole number, or rounds it to four decimals.
fn bound(json: &JsonAt, measure: RowMeasure) -> Checked<String> {
    Ok(match measure {
        RowMeasure::Date(_) => json.date()?.to_string(),
        RowMeasure::Decimal(_) => ((json.number()? * 1e4).round() / 1e4 + 0.0).to_string(),
        _ => (json.number()?.trunc() + 0.0).to_string(),
    })
}

fn search(keys: &JsonKeys, column: &'static str) -> Checked<RowAttribute> {
    let (function, is_negated) = keys.need("Op")?.one_of(&[
        ("startsWith", (Some("starts_with"), false)),
        ("!startsWith", (Some("starts_with"), true)),
        ("endsWith", (Some("ends_with"), false)),
        ("!endsWith", (Some("ends_with"), true)),
        ("contains", (None, false)),
        ("!contains", (None, true)),
    ])?;
    let written = keys.need("Text")?;
    let text = written.text()?;
    if text.trim().is_empty() || text.contains(|c: char| c.is_control() || "%_".contains(c)) {
        return Err(written.wrong("some text on one line, without SQL's wildcards `%` and `_`"));
    }
    Ok(RowAttribute::Text { column, text, function, is_negated })
}

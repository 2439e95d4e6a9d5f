//! Reads a cohort definition, as ATLAS exports it or as its WebAPI wraps it.

mod attributes;
mod criteria;
mod json;

use serde_json::Value;

use super::definition::*;
use crate::base::diagnostic::{Checked, Diagnostic};
use attributes::concept;
use criteria::{criterion, group};
use json::{JsonAt, JsonKeys};

const HOW_TO_EXPORT: &str = "in ATLAS, open the cohort definition and save the JSON under Export";

pub fn read_definition(text: &str) -> Checked<Definition> {
    let value = &parsed(text)?;
    let root = JsonAt { value, path: String::new() };
    match value.get("expression") {
        Some(_) => root.object(wrapped),
        None => expression(&root),
    }
}

fn parsed(text: &str) -> Checked<Value> {
    let invalid =
        |error| Diagnostic::error(format!("this is not JSON: {error}")).help(HOW_TO_EXPORT);
    serde_json::from_str(text).map_err(invalid)
}

fn wrapped(keys: &JsonKeys) -> Checked<Definition> {
    keys.descriptive(
        "createdBy createdDate modifiedBy modifiedDate expressionType hasReadAccess hasWriteAccess tags",
    );
    let inner = keys.need("expression")?;
    let definition = match inner.value.as_str() {
        Some(text) => expression(&JsonAt { value: &parsed(text)?, path: inner.path })?,
        None => expression(&inner)?,
    };
    let id = keys.read("id", JsonAt::whole)?;
    Ok(Definition {
        title: keys.read("name", JsonAt::text)?.or(definition.title.clone()),
        description: keys.read("description", JsonAt::text)?,
        id: id.and_then(|id| u32::try_from(id).ok()),
        ..definition
    })
}

fn expression(json: &JsonAt) -> Checked<Definition> {
    if json.value.get("PrimaryCriteria").is_none() {
        let path = if json.path.is_empty() { String::new() } else { format!("{}.", json.path) };
        let message =
            format!("this is no cohort definition, since it lacks the key `{path}PrimaryCriteria`");
        return Err(Diagnostic::error(message).help(HOW_TO_EXPORT));
    }
    json.object(|keys| {
        keys.descriptive("cdmVersionRange");
        let qualified = limit(keys, "QualifiedLimit")?;
        let window = keys.read("CensorWindow", attributes::period)?;
        Ok(Definition {
            title: keys.read("Title", JsonAt::text)?,
            description: None,
            id: None,
            concept_sets: keys.list("ConceptSets", concept_set)?,
            entry: keys.need("PrimaryCriteria")?.object(entry_events)?,
            // Without additional criteria, Circe does not apply this limit.
            additional: keys.read("AdditionalCriteria", group)?.map(|group| (group, qualified)),
            inclusion_rules: keys.list("InclusionRules", inclusion_rule)?,
            limit: limit(keys, "ExpressionLimit")?,
            exit: keys.read("EndStrategy", end_strategy)?.unwrap_or(EndStrategy::EndOfObservation),
            censoring: keys.list("CensoringCriteria", criterion)?,
            era_pad: keys.read("CollapseSettings", era_pad)?.unwrap_or(0),
            censor_window: window.unwrap_or_default(),
        })
    })
}

fn concept_set(json: &JsonAt) -> Checked<ConceptSet> {
    json.object(|keys| {
        let items = keys.read("expression", |it| it.object(|keys| keys.list("items", set_item)))?;
        Ok(ConceptSet {
            id: keys.need("id")?.whole()?,
            name: keys.read("name", JsonAt::text)?.unwrap_or_default(),
            items: items.unwrap_or_default(),
        })
    })
}

fn set_item(json: &JsonAt) -> Checked<ConceptSetItem> {
    json.object(|keys| {
        Ok(ConceptSetItem {
            concept: concept(&keys.need("concept")?)?,
            is_excluded: keys.flag("isExcluded")?,
            has_descendants: keys.flag("includeDescendants")?,
            has_mapped: keys.flag("includeMapped")?,
        })
    })
}

fn entry_events(keys: &JsonKeys) -> Checked<EntryEvents> {
    let list = keys.need("CriteriaList")?;
    let criteria = list.list(criterion)?;
    if criteria.is_empty() {
        return Err(list.wrong("at least one entry event"));
    }
    let observed = keys.need("ObservationWindow")?.object(|keys| {
        let [before, after] = ["PriorDays", "PostDays"].map(|key| keys.read(key, JsonAt::length));
        Ok([before?.unwrap_or(0), after?.unwrap_or(0)])
    })?;
    let limit = limit(keys, "PrimaryCriteriaLimit")?;
    let fixed = criteria.iter().find(|criterion| criterion.fixed_period[0].is_some());
    if let Some(fixed) = fixed.filter(|_| criteria.len() > 1 && limit != EventLimit::All) {
        let path = &fixed.path;
        let message = format!("`{path}.UserDefinedPeriod` cannot compete with other entry events");
        return Err(Diagnostic::error(message)
            .note(
                "Circe would rank it by the start of the observation period, not by the date given",
            )
            .help("in ATLAS, keep all initial events, and put the limit on the qualifying ones"));
    }
    Ok(EntryEvents { criteria, observed, limit })
}

/// One that is absent means the first event.
fn limit(keys: &JsonKeys, key: &str) -> Checked<EventLimit> {
    let choices =
        [("All", EventLimit::All), ("First", EventLimit::First), ("Last", EventLimit::Last)];
    let limit =
        keys.read(key, |it| it.object(|keys| keys.read("Type", |it| it.one_of(&choices))))?;
    Ok(limit.flatten().unwrap_or(EventLimit::First))
}

fn inclusion_rule(json: &JsonAt) -> Checked<InclusionRule> {
    json.object(|keys| {
        Ok(InclusionRule {
            name: keys.read("name", JsonAt::text)?.unwrap_or_default(),
            description: keys.read("description", JsonAt::text)?.unwrap_or_default(),
            group: group(&keys.need("expression")?)?,
        })
    })
}

fn end_strategy(json: &JsonAt) -> Checked<EndStrategy> {
    json.object(|keys| match (keys.get("DateOffset"), keys.get("CustomEra")) {
        (Some(offset), None) => offset.object(date_offset),
        (None, Some(era)) => era.object(drug_era),
        (None, None) => Ok(EndStrategy::EndOfObservation),
        _ => Err(json.wrong("one strategy")),
    })
}

fn date_offset(keys: &JsonKeys) -> Checked<EndStrategy> {
    let choices = [("StartDate", RowEdge::Start), ("EndDate", RowEdge::End)];
    Ok(EndStrategy::Offset {
        from: keys.read("DateField", |it| it.one_of(&choices))?.unwrap_or(RowEdge::Start),
        days: keys.read("Offset", JsonAt::days)?.unwrap_or(0),
    })
}

fn drug_era(keys: &JsonKeys) -> Checked<EndStrategy> {
    Ok(EndStrategy::DrugEra {
        set: keys.need("DrugCodesetId")?.whole()?,
        gap: keys.read("GapDays", JsonAt::length)?.unwrap_or(0),
        offset: keys.read("Offset", JsonAt::length)?.unwrap_or(0),
        days_supply: keys.read("DaysSupplyOverride", JsonAt::length)?,
    })
}

fn era_pad(json: &JsonAt) -> Checked<i32> {
    json.object(|keys| {
        keys.read("CollapseType", |it| it.one_of(&[("ERA", ())]))?;
        Ok(keys.read("EraPad", JsonAt::length)?.unwrap_or(0))
    })
}

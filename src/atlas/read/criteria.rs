//! Reads criteria, and the groups that count them around an index event.

use super::attributes::{attributes, period};
use super::json::{JsonAt, JsonKeys, not_implemented};
use crate::atlas::definition::*;
use crate::atlas::tables::{CdmTable, DEMOGRAPHICS, PERIODS, TABLES};
use crate::base::diagnostic::Checked;

pub(super) fn criterion(json: &JsonAt) -> Checked<RowCriterion> {
    json.object(|keys| {
        let name = keys.names().next().ok_or_else(|| json.wrong("a criterion"))?;
        let of_table = keys.need(name)?;
        let table = TABLES.iter().find(|table| table.key == name);
        let table = table.ok_or_else(|| not_implemented(&of_table.path))?;
        of_table.object(|keys| rows_of(table, &of_table.path, keys))
    })
}

fn rows_of(table: &'static CdmTable, path: &str, keys: &JsonKeys) -> Checked<RowCriterion> {
    let is_of_periods = table.key == PERIODS.key;
    let (set, fixed_period) = match is_of_periods {
        true => (None, keys.read("UserDefinedPeriod", period)?),
        false => (keys.read("CodesetId", JsonAt::whole)?, None),
    };
    let source_set = table.source_key.and_then(|key| keys.get(key));
    let nested = keys.read("CorrelatedCriteria", group)?;
    let adjustment =
        keys.read("DateAdjustment", |json| match (table.key, json.object(adjustment)?) {
            // Circe passes over that of a specimen, which its author can hardly have meant.
            ("Specimen", _) => Err(not_implemented(&json.path)),
            // It moves each day of a death from itself, whichever is named.
            ("Death", [start, end]) => Ok([(RowEdge::Start, start.1), (RowEdge::End, end.1)]),
            (_, days) => Ok(days),
        })?;
    Ok(RowCriterion {
        path: path.to_owned(),
        table,
        set,
        source_set: source_set.as_ref().map(JsonAt::whole).transpose()?,
        is_first: table.key != "Death" && keys.flag("First")?,
        adjustment,
        attributes: attributes(keys, table.attributes)?,
        fixed_period: fixed_period.unwrap_or_default(),
        nested: nested.filter(|group| group.member_count() > 0),
    })
}

fn adjustment(keys: &JsonKeys) -> Checked<[(RowEdge, i32); 2]> {
    let edges = [("START_DATE", RowEdge::Start), ("END_DATE", RowEdge::End)];
    let [start, end] = [("Start", RowEdge::Start), ("End", RowEdge::End)].map(|(name, own)| {
        let from = keys.read(&format!("{name}With"), |json| json.one_of(&edges))?;
        let days = keys.read(&format!("{name}Offset"), JsonAt::days)?;
        Checked::Ok((from.unwrap_or(own), days.unwrap_or(0)))
    });
    Ok([start?, end?])
}

pub(super) fn group(json: &JsonAt) -> Checked<CriteriaGroup> {
    json.object(|keys| {
        let demographics = |json: &JsonAt| json.object(|keys| attributes(keys, DEMOGRAPHICS));
        let mut group = CriteriaGroup {
            quorum: CountRange::AtLeast(0),
            rules: keys.list("CriteriaList", |json| json.object(rule))?,
            demographics: keys.list("DemographicCriteriaList", demographics)?,
            groups: keys.list("Groups", group)?,
        };
        let count = keys.read("Count", JsonAt::count)?.unwrap_or(0);
        let quorum = keys.need("Type")?.one_of(&[
            ("ALL", CountRange::AtLeast(group.member_count())),
            ("ANY", CountRange::AtLeast(1)),
            ("AT_LEAST", CountRange::AtLeast(count)),
            ("AT_MOST", CountRange::AtMost(count)),
        ])?;
        // An empty group of any type holds.
        if group.member_count() > 0 {
            group.quorum = quorum;
        }
        Ok(group)
    })
}

fn rule(keys: &JsonKeys) -> Checked<CorrelatedRule> {
    let start = keys.need("StartWindow")?.object(|keys| window(keys, RowEdge::Start))?;
    let end = keys.read("EndWindow", |json| json.object(|keys| window(keys, RowEdge::End)))?;
    let (count, distinct) = keys.need("Occurrence")?.object(occurrence)?;
    Ok(CorrelatedRule {
        criterion: criterion(&keys.need("Criteria")?)?,
        windows: [start].into_iter().chain(end).collect(),
        count,
        distinct,
        is_in_same_visit: keys.flag("RestrictVisit")?,
        ignores_observation: keys.flag("IgnoreObservationPeriod")?,
    })
}

fn window(keys: &JsonKeys, usual: RowEdge) -> Checked<RuleWindow> {
    let edge = |is_end: bool| if is_end { RowEdge::End } else { RowEdge::Start };
    Ok(RuleWindow {
        tested: keys.read("UseEventEnd", JsonAt::truth)?.map_or(usual, edge),
        anchor: edge(keys.flag("UseIndexEnd")?),
        bounds: [keys.need("Start")?.object(bound)?, keys.need("End")?.object(bound)?],
    })
}

fn bound(keys: &JsonKeys) -> Checked<WindowEdge> {
    let sign = keys.need("Coeff")?.one_of(&[("-1", -1), ("1", 1)])?;
    Ok(match keys.read("Days", JsonAt::days)? {
        Some(days) => WindowEdge::Days(sign * days),
        None => WindowEdge::OfPeriod(if sign < 0 { RowEdge::Start } else { RowEdge::End }),
    })
}

fn occurrence(keys: &JsonKeys) -> Checked<(CountRange, Option<DistinctColumn>)> {
    use {CountRange::*, DistinctColumn::*};
    let count = keys.need("Count")?.count()?;
    let ranges = [("0", Exactly(count)), ("1", AtMost(count)), ("2", AtLeast(count))];
    let columns = [("DOMAIN_CONCEPT", Concept), ("START_DATE", StartDate), ("VISIT_ID", Visit)];
    let distinct = match keys.flag("IsDistinct")? {
        true => keys.read("CountColumn", |json| json.one_of(&columns))?.or(Some(Concept)),
        false => None,
    };
    // Circe reads it only for a count of distinct values.
    keys.descriptive("CountColumn");
    Ok((keys.need("Type")?.one_of(&ranges)?, distinct))
}

//! A cohort: its index, its criteria and the end of its follow-up.

use super::built_in::{
    Bounds, alive_and_observed, everyone_id, natural_ends, open_cohort, push_cohort,
};
use super::index_rows::{IndexRows, merge_entries};
use super::needs::{cohort_lineage, fits_cohort};
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::{GivenSettings, has_unknown};
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{ListMember, Value};

/// A cohort as it is being put together.
struct PartialCohort<'c, 'a> {
    lowerer: &'c mut Lowerer<'a>,
    cohort: Cohort,
    index_rows: Option<IndexRows>,
}

pub const COHORT_SETTINGS: [&str; 5] = ["index", "until", "merge", "ignore", "cohort_id"];

pub fn cohort_named(lowerer: &mut Lowerer, name: &str, span: Span) -> Option<CohortId> {
    let value = match lowerer.names.position(name) {
        Some(position) => lowerer.resolve(position, span)?,
        None if name == "everyone" => return Some(everyone_id(&mut lowerer.builder)),
        None if lowerer.names.is_excused(name) => return None,
        None => {
            let known = lowerer.names.candidates(|body| matches!(body, Body::Cohort { .. }));
            let error = error!(span, "unknown cohort `{name}`");
            return lowerer.fail(error.suggest(span, name, known.into_iter().chain(["everyone"])));
        }
    };
    match value {
        Value::Cohort(id) => Some(id),
        other => lowerer.fail(other.mismatch(&lowerer.builder, "a cohort", span)),
    }
}

pub fn compile_cohort(
    lowerer: &mut Lowerer,
    naming: Naming,
    span: Span,
    parent: Option<&Word>,
    block: &SettingsBlock,
) -> Option<Value> {
    let given = lowerer.builder.checked_settings("a cohort", block, &COHORT_SETTINGS, true);
    let parent = match parent {
        Some(parent) => Some(cohort_named(lowerer, &parent.text, parent.span)?),
        None => None,
    };
    let mut cohort = open_cohort(naming, Some(span), parent);
    cohort.is_indexed =
        parent.is_some_and(|parent| lowerer.builder.extraction.cohorts[parent.0].is_indexed);
    PartialCohort { lowerer, cohort, index_rows: None }.complete(block, &given).map(Value::Cohort)
}

impl PartialCohort<'_, '_> {
    /// Each part is compiled even if one before it failed, so that all faults show at once.
    fn complete(mut self, block: &SettingsBlock, given: &GivenSettings) -> Option<CohortId> {
        let mut is_sound = !has_unknown(block, given);
        let bounds = self.bounds(given);
        is_sound &= bounds.is_some();
        let bounds = bounds.unwrap_or(Bounds::ALL);
        if let Some(setting) = given.get("index") {
            self.cohort.index = self.new_index(setting);
            self.cohort.index_span = Some(setting.values_span());
            is_sound &= self.cohort.index.is_some();
            self.cohort.criteria.extend(alive_and_observed(&mut self.lowerer.builder, bounds));
        }
        // A misspelt setting may have been `index:`, so its lack is not reported too.
        self.cohort.is_indexed |= given.contains_key("index") || !is_sound;
        if let Some(setting) = given.get("until") {
            is_sound &= self.until(setting).is_some();
        }
        if self.cohort.parent.is_none() || self.cohort.index.is_some() {
            let ends = natural_ends(&mut self.lowerer.builder, self.cohort.is_indexed, bounds);
            self.cohort.ends.extend(ends);
        }
        self.cohort.stated_ends = self.cohort.ends.clone();
        for (position, criterion) in block.criteria.iter().enumerate() {
            is_sound &= self.criterion(criterion, &block.criteria[..position]).is_some();
        }
        if let Some(setting) = given.get("cohort_id") {
            is_sound &= self.number(setting).is_some();
        }
        is_sound.then_some(())?;
        self.apply_rows_and_merging(given)?;
        Some(push_cohort(&mut self.lowerer.builder, self.cohort))
    }

    fn scope(&self) -> Scope<'static> {
        let index_row = self.index_rows.as_ref().map(|rows| rows.row);
        let has_failed_index = self.cohort.index_span.is_some() && self.cohort.index.is_none();
        Scope { index_row, has_failed_index, ..Scope::default() }
    }

    fn bounds(&mut self, given: &GivenSettings) -> Option<Bounds> {
        let Some(setting) = given.get("ignore") else { return Some(Bounds::ALL) };
        if self.cohort.parent.is_some() {
            let error =
                error!(setting.name.span, "a cohort that narrows another keeps within its bounds");
            return self.lowerer.fail(error.help("to enter on its days with other bounds, write `index: each(PARENT)` without `from`"));
        }
        Bounds::without(&mut self.lowerer.builder, setting)
    }

    fn number(&mut self, setting: &WrittenSetting) -> Option<()> {
        let expr = self.lowerer.builder.only_value(setting)?;
        let number = self.lowerer.typed(expr, &Scope::default(), Value::as_count)?;
        let cohorts = &self.lowerer.builder.extraction.cohorts;
        if let Some(other) = cohorts.iter().find(|other| other.number == Some(number)) {
            let error = error!(expr.span, "the cohort `{}` has this id too", other.naming.name);
            return self.lowerer.fail(error.help("give each cohort its own"));
        }
        self.cohort.number = Some(number);
        Some(())
    }

    fn apply_rows_and_merging(&mut self, given: &GivenSettings) -> Option<()> {
        let as_written = self.cohort.clone();
        if let Some((rows, span)) = self.index_rows.as_ref().zip(self.cohort.index_span) {
            rows.apply(&mut self.lowerer.builder, &mut self.cohort, span)?;
        }
        let Some(setting) = given.get("merge") else { return Some(()) };
        let expr = self.lowerer.builder.only_value(setting)?;
        let gap = self.lowerer.typed(expr, &Scope::default(), Value::as_length)?;
        let builder = &mut self.lowerer.builder;
        if self.cohort.index.is_none() {
            let error =
                error!(setting.name.span, "only a cohort with its own `index:` can merge entries");
            return builder.fail(error.help("to merge those of another cohort, write `index: each(OTHER)  until: index_row.end`"));
        }
        let written = (&as_written, self.index_rows.as_ref());
        merge_entries(builder, &mut self.cohort, written, gap, expr.span)
    }

    /// The cohort is as yet what its parent is, and that is what the index may refer to.
    fn new_index(&mut self, setting: &WrittenSetting) -> Option<Index> {
        let expr = self.lowerer.builder.only_value(setting)?;
        let (index, ties) = self.lowerer.typed(expr, &Scope::default(), as_index)?;
        let builder = &mut self.lowerer.builder;
        let cohort = &self.cohort;
        let rules = cohort_lineage(builder, cohort).filter_map(|above| Some(above.index?.rule));
        if Vec::from_iter(rules).contains(&IndexRule::Each) {
            let error = error!(
                expr.span,
                "a cohort cannot move the index of one with several entries a person"
            );
            let error = error.note("two entries could then fall on one day");
            return builder
                .fail(error.help("move the index inside `each`, as in `each(stay + 30 days)`"));
        }
        let grain = builder.node(index.events).grain;
        if grain.index && !cohort.is_indexed || grain.exit && cohort.parent.is_none() {
            let error = error!(
                expr.span,
                "`index:` cannot depend on `index`, `exit` or `age`, which follow from it"
            );
            return builder
                .fail(error.help("put that part in a criterion, and take `first_eligible(…)`"));
        }
        fits_cohort(builder, index.events, expr.span, cohort)?;
        self.index_rows = IndexRows::of(builder, index, ties);
        Some(index)
    }

    fn until(&mut self, setting: &WrittenSetting) -> Option<()> {
        let members = self.lowerer.members(&setting.values, &self.scope())?;
        let builder = &mut self.lowerer.builder;
        let cohort = &mut self.cohort;
        cohort.until = all(members.iter().map(|ListMember { value, span, .. }| {
            if value.is_length() {
                let from_index = format!("index + {}", builder.written(*span));
                let error = value.mismatch(builder, "a date", *span);
                return builder.fail(error.edit("count it from index", *span, from_index));
            }
            let node = value.as_date(builder, *span)?;
            if builder.node(node).grain.exit {
                let error =
                    error!(*span, "`until:` cannot depend on `exit`, which follows from it");
                let help = "name the date that you mean, such as `death` or `index + 1 year`";
                return builder.fail(error.help(help));
            }
            fits_cohort(builder, node, *span, cohort).map(|()| Located { node, span: *span })
        }))?;
        cohort.ends = cohort.until.iter().map(|date| date.node).collect();
        let index = builder.index();
        for date in &cohort.ends {
            if let Op::Call { function: Function::Shift(step), arguments } = &builder.node(*date).op
                && arguments[0] == index
            {
                cohort.horizons.push(*step);
            }
        }
        Some(())
    }

    fn criterion(
        &mut self,
        criterion: &WrittenCriterion,
        earlier: &[WrittenCriterion],
    ) -> Option<()> {
        let WrittenCriterion { label, test, excludes } = criterion;
        let mut built_in = self.lowerer.builder.extraction.attrition_steps(&self.cohort);
        built_in.push(MERGE_STEP.to_owned());
        let repeated = earlier.iter().find(|other| other.label.text == label.text);
        if repeated.is_some() || built_in.contains(&label.text) || label.text.trim().is_empty() {
            let error = error!(label.span, "each criterion needs a label of its own");
            let error = error.note("labels are the keys of the attrition table");
            return self.lowerer.fail(match repeated {
                Some(first) => error.label(first.label.span, "already used here"),
                None if label.text.trim().is_empty() => {
                    error.help("say in a few words who is kept or removed")
                }
                None => error.help("the table has a built-in row of this name, so choose another"),
            });
        }
        let node = self.lowerer.typed(test, &self.scope(), Value::as_condition)?;
        fits_cohort(&mut self.lowerer.builder, node, test.span, &self.cohort)?;
        self.cohort.criteria.push(Criterion {
            label: label.text.clone(),
            test: node,
            excludes: *excludes,
            span: Some(test.span),
        });
        Some(())
    }
}

/// With the column that `ties:` names.
fn as_index(
    value: &Value,
    builder: &mut PlanBuilder,
    span: Span,
) -> Option<(Index, Option<String>)> {
    if let Value::Index(index, ties) = value {
        return Some((*index, ties.clone()));
    }
    if value.kind(builder) == Some(Type::Events) {
        let events = builder.written(span);
        let error = value.mismatch(builder, "a date", span);
        let error = error.edit("for the first of them", span, format!("first({events})"));
        return builder.fail(error.help(format!("`first_eligible({events})` takes the first that meets the criteria, and `each({events})` every one")));
    }
    value.as_date(builder, span)?;
    Some((Index { events: value.as_events(builder, span)?, rule: IndexRule::Date }, None))
}

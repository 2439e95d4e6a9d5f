//! Reads a frame's columns for one batch, and joins the batches.

use std::collections::{BTreeMap, BTreeSet};

use super::cohorts::{Entries, require_exits};
use super::domain::{Domain, Text, Values};
use super::items::{Catalogue, ItemsPart};
use crate::base::day::{Day, Step};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::same_letters;
use crate::frame::{
    self, Category, Ending, FollowUp, Frame, Level, LevelOrigin, TimeAtRisk, Variable,
};
use crate::plan::{CohortId, ColumnRequest, FollowUpRequest, FrameRequest, LevelSource};

#[derive(Default)]
pub(super) struct FramePart<'a> {
    person: Vec<u32>,
    entries: Entries,
    columns: Vec<ColumnPart<'a>>,
    items: Vec<ItemsPart>,
    follow_up: Vec<TimeAtRisk>,
}

/// One of the three is filled.
#[derive(Default)]
struct ColumnPart<'a> {
    truths: Option<Vec<Option<bool>>>,
    numbers: Option<Vec<Option<f64>>>,
    texts: Vec<Option<Text<'a>>>,
}

impl<'a> FramePart<'a> {
    pub fn new(
        request: &FrameRequest,
        catalogues: &[Catalogue],
        cohort: CohortId,
        entries: &Entries,
        domain: &Domain<'_, 'a>,
    ) -> Result<Self, Diagnostic> {
        let extraction = domain.shared.extraction;
        if request.roots().any(|root| extraction.graph[root].grain.exit) {
            require_exits(&extraction.cohorts[cohort.0], entries.exit.iter())?;
        }
        let column = |column: &ColumnRequest| match domain.values(column.node) {
            Values::Truths(truths) => {
                ColumnPart { truths: Some(truths.to_vec()), ..ColumnPart::default() }
            }
            Values::Numbers(numbers) => {
                ColumnPart { numbers: Some(numbers.to_vec()), ..ColumnPart::default() }
            }
            _ => ColumnPart { texts: domain.texts(column.node).to_vec(), ..ColumnPart::default() },
        };
        let lineage = std::iter::successors(Some(&extraction.cohorts[cohort.0]), |below| {
            Some(&extraction.cohorts[below.parent.filter(|_| below.index.is_none())?.0])
        });
        let horizons: Vec<Step> = lineage.flat_map(|cohort| &cohort.horizons).copied().collect();
        Ok(FramePart {
            person: domain.people.clone(),
            entries: entries.clone(),
            columns: request.columns.iter().map(column).collect(),
            items: request
                .items
                .iter()
                .zip(catalogues)
                .map(|(items, catalogue)| catalogue.read(items, domain, &entries.exit))
                .collect(),
            follow_up: request
                .follow_up
                .as_ref()
                .map(|outcome| follow(outcome, &horizons, entries, domain))
                .unwrap_or_default(),
        })
    }
}

fn follow(
    outcome: &FollowUpRequest,
    horizons: &[Step],
    entries: &Entries,
    domain: &Domain,
) -> Vec<TimeAtRisk> {
    let events = domain.dates(outcome.event);
    let competitors = outcome.competing.map(|competing| domain.dates(competing));
    let time_at_risk = |row: usize| {
        let (Some(index), Some(exit)) = (entries.index[row], entries.exit[row]) else {
            unreachable!("an outcome needs an index and an exit, and both are checked")
        };
        let (event, competing) = (events[row], competitors.as_ref().and_then(|days| days[row]));
        let (opens, closes) =
            (index.plus(outcome.risk_from), outcome.risk_to.map(|step| index.plus(step)));
        let planned = closes.or_else(|| horizons.iter().map(|step| index.plus(*step)).min());
        let end = [event, competing, closes].into_iter().flatten().fold(exit, Day::min);
        let ending = match Some(end) {
            _ if exit <= index => Ending::NoTimeAtRisk,
            _ if end < opens => Ending::BeforeWindow,
            day if day == event => Ending::Event,
            day if day == competing => Ending::Competing,
            _ => Ending::Censored,
        };
        let (start, is_whole) = (opens.days_since(index) - 1, Some(end) == planned);
        TimeAtRisk { start, end: end.days_since(index), ending, is_whole }
    };
    (0..domain.rows()).map(time_at_risk).collect()
}

pub(super) fn assemble(
    request: &FrameRequest,
    mut parts: Vec<FramePart>,
    catalogues: Vec<Catalogue>,
) -> Frame {
    let mut frame = Frame::default();
    for part in &parts {
        frame.person.extend(&part.person);
        frame.index.extend(&part.entries.index);
        frame.exit.extend(&part.entries.exit);
    }
    for (position, column) in request.columns.iter().enumerate() {
        let own: Vec<ColumnPart> =
            parts.iter_mut().map(|part| std::mem::take(&mut part.columns[position])).collect();
        let values = match (&own[0].truths, &own[0].numbers) {
            (Some(_), _) => frame::Values::Condition(
                own.into_iter().flat_map(|part| part.truths).flatten().collect(),
            ),
            (_, Some(_)) => frame::Values::Number(
                own.into_iter().flat_map(|part| part.numbers).flatten().collect(),
            ),
            _ => frame::Values::Category(category(
                column,
                own.iter().flat_map(|part| &part.texts).map(Option::as_deref),
            )),
        };
        let (name, label) = (column.naming.name.clone(), column.naming.label.clone());
        frame.variables.push(Variable { group: column.group, name, label, values });
    }
    for (position, (items, catalogue)) in request.items.iter().zip(catalogues).enumerate() {
        let own = parts.iter_mut().map(|part| std::mem::take(&mut part.items[position]));
        frame.items.push(catalogue.assemble(items, own.collect()));
    }
    frame.follow_up = request.follow_up.as_ref().map(|outcome| FollowUp {
        name: outcome.naming.name.clone(),
        label: outcome.naming.label.clone(),
        has_window: outcome.risk_to.is_some(),
        entries: parts.into_iter().flat_map(|part| part.follow_up).collect(),
    });
    frame
}

fn category<'t>(
    column: &ColumnRequest,
    texts: impl Iterator<Item = Option<&'t str>> + Clone,
) -> Category {
    let written = &column.levels.written;
    let mut found = BTreeSet::new();
    found.extend(texts.clone().flatten());
    let mut others: Vec<&str> =
        found.into_iter().filter(|text| !written.iter().any(|level| level == text)).collect();
    others.sort_by_cached_key(|text| text.to_lowercase());
    if column.levels.others == Some(LevelSource::Numbers) {
        let number = |text: &str| text.parse().unwrap_or(f64::INFINITY);
        others.sort_by(|one, other| number(one).total_cmp(&number(other)));
    }
    let origin = match column.levels.others {
        None | Some(LevelSource::Mapping) => LevelOrigin::Declared,
        Some(LevelSource::Column) => LevelOrigin::Column,
        Some(LevelSource::Codes | LevelSource::Numbers) => LevelOrigin::Record,
    };
    let declared = |name: &String| Level { name: name.clone(), origin: LevelOrigin::Declared };
    let mut levels: Vec<Level> = written.iter().map(declared).collect();
    levels.extend(others.into_iter().map(|name| Level { name: name.to_owned(), origin }));
    if let Some(reference) = &column.reference {
        let exact = levels.iter().position(|level| level.name == *reference);
        let position =
            exact.or_else(|| levels.iter().position(|level| same_letters(&level.name, reference)));
        let name = position.map_or(reference.clone(), |position| levels.remove(position).name);
        levels.insert(0, declared(&name));
    }
    let numbers: BTreeMap<&str, u32> =
        levels.iter().map(|level| level.name.as_str()).zip(0..).collect();
    let values = texts.map(|text| Some(numbers[text?])).collect();
    Category { levels, values }
}

//! Each case's time, as periods in which nothing changes. Periods with the same values share a pattern.

use std::ops::Range;

use foldhash::HashMap;

use crate::base::members::Members;
use crate::frame::{Frame, Values};
use crate::stats::model::conditional_poisson::StratumPeriod;

/// The entries that are compared with themselves.
#[derive(Default)]
pub struct ComparedPeriods {
    /// By person.
    pub strata: Vec<CaseStratum>,
    /// Each one's `row` is its pattern.
    pub periods: Vec<StratumPeriod>,
    pub patterns: Vec<PeriodPattern>,
    /// The frame's first row with each distinct set of values, rising.
    pub distinct_rows: Vec<usize>,
}

#[derive(Clone)]
pub struct CaseStratum {
    pub person: u32,
    /// In the frame.
    pub rows: Range<usize>,
    pub periods: Range<usize>,
    pub is_time_control: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PeriodPattern {
    /// A position in [`ComparedPeriods::distinct_rows`].
    pub values: u32,
    pub age_group: u8,
    /// From 0.
    pub month: u8,
    pub is_time_control: bool,
}

/// Takes the frame's rows in their order.
pub struct PeriodCollector<'f> {
    frame: &'f Frame,
    variables: Vec<&'f Values>,
    key: Vec<Option<u64>>,
    known_values: HashMap<Vec<Option<u64>>, u32>,
    known_patterns: HashMap<PeriodPattern, u32>,
    found: ComparedPeriods,
}

impl<'f> PeriodCollector<'f> {
    /// `variables` are positions in the frame.
    pub fn new(frame: &'f Frame, variables: &[usize]) -> Self {
        PeriodCollector {
            frame,
            variables: variables.iter().map(|at| &frame.variables[*at].values).collect(),
            key: Vec::new(),
            known_values: HashMap::default(),
            known_patterns: HashMap::default(),
            found: ComparedPeriods::default(),
        }
    }

    pub fn is_complete(&self, row: usize) -> bool {
        self.variables.iter().all(|values| values.is_known(row))
    }

    /// For [`PeriodPattern::values`].
    pub fn values_of(&mut self, row: usize) -> u32 {
        self.key.clear();
        self.key.extend(self.variables.iter().map(|values| match values {
            Values::Condition(truths) => truths[row].map(u64::from),
            Values::Number(numbers) => numbers.get(row).map(f64::to_bits),
            Values::Category(category) => category.values[row].map(u64::from),
        }));
        if let Some(known) = self.known_values.get(&self.key) {
            return *known;
        }
        let position = self.found.distinct_rows.len() as u32;
        self.found.distinct_rows.push(row);
        self.known_values.insert(self.key.clone(), position);
        position
    }

    pub fn add_period(&mut self, pattern: PeriodPattern, length: u32, events: u32) {
        let patterns = &mut self.found.patterns;
        let row = *self.known_patterns.entry(pattern).or_insert_with(|| {
            patterns.push(pattern);
            patterns.len() as u32 - 1
        });
        self.found.periods.push(StratumPeriod { row, length, events });
    }

    /// Makes a stratum of the periods that were added since the last.
    pub fn end_stratum(&mut self, rows: Range<usize>, is_time_control: bool) {
        let first = self.found.strata.last().map_or(0, |last| last.periods.end);
        self.found.strata.push(CaseStratum {
            person: self.frame.person[rows.start],
            rows,
            periods: first..self.found.periods.len(),
            is_time_control,
        });
    }

    pub fn finish(mut self) -> ComparedPeriods {
        self.found.strata.sort_by_key(|stratum| stratum.person);
        self.found
    }
}

impl ComparedPeriods {
    pub fn of(&self, stratum: &CaseStratum) -> &[StratumPeriod] {
        &self.periods[stratum.periods.clone()]
    }

    pub fn cases(&self) -> Vec<&CaseStratum> {
        self.strata.iter().filter(|stratum| !stratum.is_time_control).collect()
    }

    pub fn time_controls(&self) -> Vec<&CaseStratum> {
        self.strata.iter().filter(|stratum| stratum.is_time_control).collect()
    }

    pub fn has_several_of_one_person(&self) -> bool {
        self.strata.windows(2).any(|pair| pair[0].person == pair[1].person)
    }

    /// The strata that have a level, with patterns that no two levels share. For each of those it
    /// also gives the pattern that it came from, and its level.
    pub fn divided_by(
        &self,
        level_of: impl Fn(&CaseStratum) -> Option<usize>,
    ) -> (ComparedPeriods, Vec<(usize, usize)>) {
        let mut divided = ComparedPeriods { periods: self.periods.clone(), ..Default::default() };
        let mut origins = Vec::new();
        let mut known = HashMap::default();
        for stratum in &self.strata {
            let Some(level) = level_of(stratum) else { continue };
            for period in &mut divided.periods[stratum.periods.clone()] {
                let origin = (period.row as usize, level);
                period.row = *known.entry(origin).or_insert_with(|| {
                    origins.push(origin);
                    origins.len() as u32 - 1
                });
            }
            divided.strata.push(stratum.clone());
        }
        divided.patterns = origins.iter().map(|(pattern, _)| self.patterns[*pattern]).collect();
        (divided, origins)
    }

    pub fn events(&self, strata: &[&CaseStratum]) -> Members {
        let people = strata.iter().flat_map(|stratum| {
            let events: u32 = self.of(stratum).iter().map(|period| period.events).sum();
            std::iter::repeat_n(stratum.person, events as usize)
        });
        people.collect()
    }
}

pub fn members_of<'s>(strata: impl IntoIterator<Item = &'s &'s CaseStratum>) -> Members {
    strata.into_iter().map(|stratum| stratum.person).collect()
}

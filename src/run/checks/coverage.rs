//! Times in which records, deaths or people are missing.

use std::collections::BTreeSet;
use std::ops::Range;

use super::evidence::{Anomaly, AnomalyKind, Evidence, Wording, during, quarter_name, year_of};
use super::gaps::{self, GapRule, Quarter, RecordGap};
use crate::base::code::OMOP_PERIODS;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::data::overview::activity::{QUARTERS, RecordCounts, Series, SeriesKey, month_of};
use crate::results::Policy;

/// Without the first and the last year, which hold placeholders.
const CALENDAR: Range<usize> = 4..QUARTERS - 4;
/// Fewer people after a gap are a trickle, and do not show that the data goes on.
pub(super) const FEWEST_AT_AN_END: u64 = 5;
const CHECK_EXPORT: &str = "check that the export is whole";
const SET_END: &str = "check that the export is whole; if the data ends there, set `data_end`";

/// What says that there should be records.
#[derive(Clone, Copy, PartialEq)]
enum CoverageEvidence {
    Observation,
    DataEnd,
    OtherRecords,
    /// People's own date, where records have none.
    DatedPeople,
}

pub(super) struct DataCalendar {
    /// For each quarter, the months that lie within the data.
    months: Vec<f64>,
    pub exposure: Vec<f64>,
    witness: CoverageEvidence,
    /// Whether its end is only the last quarter that has records.
    has_inferred_end: bool,
}

impl DataCalendar {
    pub fn of(evidence: &Evidence) -> DataCalendar {
        let is_observed = evidence.activity.observed.iter().any(|periods| *periods > 0);
        let data_end = evidence.mapping.data_end.map(month_of).filter(|end| end / 3 < CALENDAR.end);
        let is_bounded = is_observed && evidence.activity.observed[3 * CALENDAR.end] == 0;
        let end = match data_end {
            Some(month) => month + 1,
            None if is_bounded => 3 * CALENDAR.end,
            None => 3 * end_of_records(evidence),
        };
        let months = by_quarter(3 * CALENDAR.start..end, |_| 1.0);
        let (witness, exposure) = match evidence.survey.date_column {
            Some(_) => {
                let people = &evidence.activity.dated_people;
                let dated =
                    (0..QUARTERS).map(|at| if CALENDAR.contains(&at) { people[at] } else { 0 });
                (CoverageEvidence::DatedPeople, dated.map(|people| people as f64).collect())
            }
            None if is_observed => (
                CoverageEvidence::Observation,
                by_quarter(3 * CALENDAR.start..end, |month| {
                    evidence.activity.observed[month] as f64
                }),
            ),
            None if data_end.is_some() => (CoverageEvidence::DataEnd, months.clone()),
            None => (CoverageEvidence::OtherRecords, months.clone()),
        };
        let has_inferred_end =
            data_end.is_none() && !is_bounded && witness != CoverageEvidence::DatedPeople;
        DataCalendar { months, exposure, witness, has_inferred_end }
    }

    /// Nothing is expected before the first record, unless people were there to have one.
    pub fn quarters(&self, records: &[RecordCounts], policy: Policy) -> Vec<Quarter> {
        let mut quarters = scaled(records, &self.exposure, policy);
        if matches!(self.witness, CoverageEvidence::DataEnd | CoverageEvidence::OtherRecords) {
            start_at_first(&mut quarters);
        }
        quarters
    }

    pub fn rule(&self, evidence: &Evidence) -> GapRule {
        let has_seasons = self.witness != CoverageEvidence::DatedPeople;
        GapRule {
            cycle: if has_seasons { 4 } else { 1 },
            enough_people: evidence.enough_people(),
            finds_falls: has_seasons,
        }
    }

    pub fn is_unexplained(
        &self,
        key: &SeriesKey,
        gap: &RecordGap,
        quarters: &[Quarter],
        evidence: &Evidence,
    ) -> bool {
        // People may stop entering a database while their records go on.
        key.system != OMOP_PERIODS
            && self.is_telling(gap, quarters)
            && !is_handed_over(key, &evidence.activity.series[key], gap, evidence)
    }

    pub fn suspicion(&self, key: &SeriesKey, gap: RecordGap, evidence: &Evidence) -> Anomaly {
        Anomaly {
            subject: evidence.subject(key),
            wording: wording(&gap, self.witness, evidence),
            doubt: Some(AnomalyKind::Gap {
                key: key.clone(),
                gap,
                exposure: self.exposure.clone(),
            }),
        }
    }

    /// Registers lag behind each other by some months, and many start long after people are born.
    fn is_telling(&self, gap: &RecordGap, quarters: &[Quarter]) -> bool {
        match (gap.is_at_edge, gap.is_backward()) {
            (false, _) => true,
            (true, false) => !self.has_inferred_end || gap.quarters.len() >= 4,
            (true, true) => {
                let exposed =
                    |part: &[Quarter]| part.iter().filter(|quarter| quarter.exposure > 0.0).count();
                let covered = exposed(&quarters[gap.quarters.end..]);
                matches!(
                    self.witness,
                    CoverageEvidence::Observation | CoverageEvidence::DatedPeople
                ) && exposed(&quarters[gap.quarters.clone()]) <= covered.max(12)
            }
        }
    }
}

/// For each quarter, the sum of the weights of its months that lie `within` the data.
fn by_quarter(within: Range<usize>, weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let weights =
        (0..3 * QUARTERS).map(|month| if within.contains(&month) { weight(month) } else { 0.0 });
    Vec::from_iter(weights).chunks(3).map(|months| months.iter().sum()).collect()
}

/// The quarter after the last in which some system, or death, is still recorded as usual.
fn end_of_records(evidence: &Evidence) -> usize {
    let systems = evidence.activity.series.values();
    let people =
        systems.map(|series| Vec::from_iter(series.quarters.iter().map(|records| records.people)));
    let all = people.chain([evidence.activity.deaths.clone()]);
    all.filter_map(|people| last_quarter(&people, evidence)).max().map_or(0, |last| last + 1)
}

/// Of one series, from its people in each quarter.
fn last_quarter(people: &[u64], evidence: &Evidence) -> Option<usize> {
    let last_usual = (8..CALENDAR.end).rev().find(|at| {
        let [earlier, later] =
            [at - 7..at - 3, at - 3..at + 1].map(|year| people[year].iter().sum::<u64>());
        earlier.min(later) >= evidence.enough_people() && 40 * people[*at] >= earlier + later
    });
    // Sparse records have no usual quarter. They last at least until their final fiftieth begins.
    let total: u64 = people[CALENDAR].iter().sum();
    let fewest = evidence.policy.at_least(FEWEST_AT_AN_END).max(total / 50);
    let mut later = 0;
    last_usual.max(CALENDAR.rev().find(|at| {
        later += people[*at];
        later >= fewest
    }))
}

/// A count that would be masked stands at the middle of its range, so that no warning can tell it.
pub(super) fn scaled(records: &[RecordCounts], exposure: &[f64], policy: Policy) -> Vec<Quarter> {
    let shown = records.iter().filter(|records| policy.may_name(records.people));
    let rows: u64 = shown.clone().map(|records| records.rows).sum();
    let people: u64 = shown.map(|records| records.people).sum();
    let quarters = records.iter().zip(exposure).map(|(records, exposure)| match records.people {
        _ if *exposure == 0.0 => Quarter::default(),
        0 => Quarter { count: 0.0, people: 0, exposure: *exposure },
        few if policy.is_small(few) => {
            Quarter { count: policy.at_least(1) as f64 / 2.0, people: 1, exposure: *exposure }
        }
        many => {
            let count = records.rows as f64 * people as f64 / rows as f64;
            Quarter { count, people: many, exposure: *exposure }
        }
    });
    quarters.collect()
}

fn start_at_first(quarters: &mut [Quarter]) {
    let first = quarters.iter().position(|quarter| quarter.people > 0).unwrap_or(quarters.len());
    quarters[..first].fill(Quarter::default());
}

fn one_each(people: impl Iterator<Item = u64>) -> Vec<RecordCounts> {
    people.map(|people| RecordCounts { rows: people, people, ..RecordCounts::default() }).collect()
}

fn wording(gap: &RecordGap, witness: CoverageEvidence, evidence: &Evidence) -> Wording {
    let Range { start, end } = gap.quarters;
    // A gap that starts or ends with a year is named by years.
    let name = |quarter: usize, edge: usize| {
        if edge.is_multiple_of(4) { year_of(quarter).to_string() } else { quarter_name(quarter) }
    };
    let predicate = match (gap.is_nearly_empty, gap.is_at_edge, gap.is_backward()) {
        (true, false, _) => format!("are missing, or nearly so, {}", during(&gap.quarters)),
        (true, true, false) => format!("stop after {}", name(start - 1, start)),
        (true, true, true) => format!("start only in {}", name(end, end)),
        (false, false, _) => format!("fall by over a third {}", during(&gap.quarters)),
        (false, true, _) => {
            format!("fall by over a third after {}", name(start - 1, start))
        }
    };
    let stops = gap.is_nearly_empty && gap.is_at_edge && !gap.is_backward();
    let note = match witness {
        CoverageEvidence::DatedPeople => {
            format!("this goes by people’s `{}`", evidence.survey.date_column.unwrap_or_default())
        }
        _ if !gap.is_nearly_empty => "the three years before were steady".to_owned(),
        _ if !gap.is_at_edge => "there are many before and after".to_owned(),
        CoverageEvidence::Observation if stops => "people are observed for longer".to_owned(),
        CoverageEvidence::Observation => "people are observed before then".to_owned(),
        CoverageEvidence::DataEnd => "`data_end` is later".to_owned(),
        CoverageEvidence::OtherRecords => "other records go on".to_owned(),
    };
    let help =
        if stops && witness != CoverageEvidence::DatedPeople { SET_END } else { CHECK_EXPORT };
    Wording { predicate, note, help }
}

pub(super) fn of_records(evidence: &Evidence) -> Vec<Anomaly> {
    let calendar = DataCalendar::of(evidence);
    let mut suspicions = Vec::new();
    for (key, series) in &evidence.activity.series {
        let quarters = calendar.quarters(&series.quarters, evidence.policy);
        for gap in gaps::find(quarters.clone(), calendar.rule(evidence)) {
            if calendar.is_unexplained(key, &gap, &quarters, evidence) {
                suspicions.push(calendar.suspicion(key, gap, evidence));
            }
        }
    }
    suspicions
}

/// Whether another system or table takes over at an edge, as ICD-10 does from ICD-9.
fn is_handed_over(key: &SeriesKey, series: &Series, gap: &RecordGap, evidence: &Evidence) -> bool {
    let system = key.system.as_str();
    // The study may rightly name only the revision of its own years, and a phrase may be new.
    let mut revisions =
        evidence.inventory.vocabulary.systems.keys().filter_map(|name| revision(name));
    let has_no_past = revisions.any(|earlier| Some(earlier) < revision(system))
        || evidence.schema.is_of_notes(system) && system != "notes";
    if !gap.is_at_edge || gap.is_backward() && has_no_past {
        return gap.is_at_edge;
    }
    // The two may overlap for up to two years.
    let Range { start, end } = gap.quarters;
    let (within, outside) = match gap.is_backward() {
        true => (end.saturating_sub(4)..end, end + 8..end + 12),
        false => (start..start + 4, start.saturating_sub(12)..start.saturating_sub(8)),
    };
    let rows = |series: &Series, quarters: &Range<usize>| {
        series.sum(quarters.start.min(QUARTERS)..quarters.end.min(QUARTERS)).rows
    };
    let usual = rows(series, &gap.reference);
    let has_records_outside = rows(series, &outside) > 0;
    let outside = if has_records_outside { &outside } else { &gap.reference };
    evidence.activity.series.iter().any(|(other_key, other)| {
        let taken = rows(other, &within);
        other_key != key && 5 * taken >= usual && taken >= 5 * rows(other, outside)
    })
}

/// 9 for `icd9` and `icd9cm`.
fn revision(system: &str) -> Option<u32> {
    let digits = system.strip_prefix("icd")?.trim_start_matches('_');
    digits.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

pub(super) fn of_people(evidence: &Evidence) -> Vec<Diagnostic> {
    let calendar = DataCalendar::of(evidence);
    let mut warnings = Vec::from_iter(missing_quarter_files(evidence));
    if warnings.is_empty() {
        warnings.extend(of_dated_people(evidence));
    }
    let rule = GapRule { cycle: 4, enough_people: evidence.enough_people(), finds_falls: false };
    // Those who died before some day are often left out of the data, so deaths may start late.
    let is_late_start = |gap: &RecordGap| gap.is_at_edge && gap.is_backward();
    if calendar.witness != CoverageEvidence::DatedPeople {
        let deaths = one_each(evidence.activity.deaths.iter().copied());
        let quarters = calendar.quarters(&deaths, evidence.policy);
        for gap in gaps::find(quarters.clone(), rule) {
            if !is_late_start(&gap) && calendar.is_telling(&gap, &quarters) {
                warnings.push(wording(&gap, calendar.witness, evidence).about("deaths"));
            }
        }
    }
    let by_quarter = evidence.activity.observed.chunks(3);
    let observed = one_each(by_quarter.map(|months| months.iter().copied().max().unwrap_or(0)));
    let is_within = Vec::from_iter(calendar.months.iter().map(|months| months.min(1.0)));
    let mut quarters = scaled(&observed, &is_within, evidence.policy);
    start_at_first(&mut quarters);
    for gap in gaps::find(quarters, rule) {
        let is_cut = evidence.mapping.data_end.is_some_and(|end| month_of(end) / 3 < CALENDAR.end)
            && gap.quarters.len() >= 4;
        if !gap.is_at_edge || is_cut && !is_late_start(&gap) {
            warnings.push(
                wording(&gap, CoverageEvidence::DataEnd, evidence).about("observation periods"),
            );
        }
    }
    warnings
}

fn of_dated_people(evidence: &Evidence) -> Vec<Diagnostic> {
    let people = one_each(evidence.activity.dated_people.iter().copied());
    let end = evidence.mapping.data_end.map_or(CALENDAR.end, |end| (month_of(end) + 1) / 3);
    let exposure = (0..QUARTERS).map(|at| f64::from(u8::from((CALENDAR.start..end).contains(&at))));
    let mut quarters = scaled(&people, &Vec::from_iter(exposure), evidence.policy);
    start_at_first(&mut quarters);
    let rule = GapRule { cycle: 1, enough_people: evidence.enough_people(), finds_falls: false };
    let gaps = gaps::find(quarters.clone(), rule).into_iter().filter(|gap| match gap.is_at_edge {
        true => !gap.is_backward() && end < CALENDAR.end,
        // Two samples of years that lie far apart are not a series with a hole.
        false => {
            gap.quarters.len()
                < quarters.iter().filter(|quarter| quarter.people >= rule.enough_people).count()
        }
    });
    gaps.map(|gap| wording(&gap, CoverageEvidence::DatedPeople, evidence).about("people")).collect()
}

/// The quarters that are skipped by names such as `DEMO24Q1.txt`.
fn missing_quarter_files(evidence: &Evidence) -> Option<Diagnostic> {
    let files = &evidence.mapping.people.as_ref()?.source.files;
    let present: BTreeSet<usize> =
        files.iter().map(|(path, _)| quarter_in_name(path)).collect::<Option<_>>()?;
    let missing = (*present.first()?..*present.last()?).filter(|at| !present.contains(at));
    let missing = Vec::from_iter(missing.map(|at| format!("{:02}Q{}", at / 4, at % 4 + 1)));
    (1..present.len()).contains(&missing.len()).then(|| {
        let noun = if missing.len() == 1 { "quarter" } else { "quarters" };
        Diagnostic::warning(format!("there are no files of the {noun} {}", join(&missing, "and")))
            .note("there are files of earlier and of later quarters")
            .help("download what is missing")
    })
}

fn quarter_in_name(path: &str) -> Option<usize> {
    let name = path.rsplit(['/', '\\']).next()?.to_ascii_uppercase();
    name.as_bytes().windows(4).find_map(|part| match *part {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9', b'Q', number @ b'1'..=b'4'] => Some(
            4 * (10 * usize::from(tens - b'0') + usize::from(ones - b'0'))
                + usize::from(number - b'1'),
        ),
        _ => None,
    })
}

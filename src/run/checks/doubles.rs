//! Rows and people that were loaded twice.
//!
//! Records repeat by chance too, but then an odd number of times about as often as an even one.

use super::evidence::{Anomaly, Evidence, Wording, during};
use crate::base::diagnostic::Diagnostic;
use crate::data::overview::activity::{QUARTERS, Repeats, Series, SeriesKey};

const NEARLY_ALL: f64 = 0.9;
/// One of several files is doubled if so many records come in twos, and this few of that in threes.
const SOME: f64 = 0.2;
const FEW_THREES: f64 = 0.04;
const FEWEST_FOR_SOME: u64 = 100;
/// As −ln p.
const LEAST_EVIDENCE: f64 = 13.0;
const HELP: &str = "check that no file or row was loaded twice";

#[derive(Clone, Copy)]
struct Multiple {
    count: fn(Repeats) -> u64,
    participle: &'static str,
    times: &'static str,
}

const TWICE: Multiple =
    Multiple { count: |repeats| repeats.in_twos, participle: "doubled", times: "twice" };
const THRICE: Multiple =
    Multiple { count: |repeats| repeats.in_threes, participle: "tripled", times: "three times" };

impl Multiple {
    /// 0 where there are no records.
    fn share(self, repeats: Repeats) -> f64 {
        (self.count)(repeats) as f64 / repeats.distinct.max(1) as f64
    }

    /// Whether so many cases, each a multiple by chance with this probability, hardly all would be.
    fn is_beyond(probability: f64, cases: u64) -> bool {
        -libm::log(probability) * cases as f64 >= LEAST_EVIDENCE
    }
}

pub(super) fn of_records(evidence: &Evidence) -> Vec<Anomaly> {
    let suspicions = evidence.activity.series.iter().filter_map(|(key, series)| {
        let (predicate, note) = [TWICE, THRICE]
            .into_iter()
            .find_map(|multiple| nearly_all(key, series, multiple, evidence))
            .or_else(|| some(key, series, evidence))?;
        let wording = Wording { predicate, note, help: HELP };
        Some(Anomaly { subject: evidence.subject(key), wording, doubt: None })
    });
    suspicions.collect()
}

/// The predicate and the note, if that holds for the whole series or for a run of quarters.
fn nearly_all(
    key: &SeriesKey,
    series: &Series,
    multiple: Multiple,
    evidence: &Evidence,
) -> Option<(String, String)> {
    let note = format!("nearly every one stands {}, equal in all that is mapped", multiple.times);
    let total = series.total();
    let people = evidence.overview.systems[&key.system].total.people;
    let is_repeated = |at: &usize| multiple.share(series.quarters[*at].repeats) >= NEARLY_ALL;
    let used = Vec::from_iter((0..QUARTERS).filter(|at| series.quarters[*at].rows > 0));
    if multiple.share(total.repeats) >= NEARLY_ALL {
        return (people.min(total.people) >= evidence.enough_people())
            .then(|| (format!("are {}", multiple.participle), note));
    }
    let runs = used.chunk_by(|one, other| is_repeated(one) == is_repeated(other));
    let runs = runs.filter(|run| is_repeated(&run[0])).map(|run| run[0]..run[run.len() - 1] + 1);
    let runs = Vec::from_iter(runs.filter(|run| {
        let within = series.sum(run.clone());
        let others = (multiple.count)(total.repeats) - (multiple.count)(within.repeats);
        let probability =
            others as f64 / (total.repeats.distinct - within.repeats.distinct).max(1) as f64;
        let cases = people.min(within.people);
        cases >= evidence.enough_people()
            && Multiple::is_beyond((probability / NEARLY_ALL).max(0.25), cases)
    }));
    runs.first()?;
    // A quarter of few people could date them.
    let times = runs.iter().map(|run| {
        let mut common =
            run.clone().filter(|at| series.quarters[*at].people >= evidence.policy.at_least(1));
        let first = common.next()?;
        Some(during(&(first..common.next_back().unwrap_or(first) + 1)))
    });
    let times = times.collect::<Option<Vec<_>>>();
    let times = times.map_or("for some time".to_owned(), |times| times.join(", and "));
    Some((format!("are {} {times}", multiple.participle), note))
}

/// Undated records are left out: a report with two drugs may list each reaction twice.
fn some(key: &SeriesKey, series: &Series, evidence: &Evidence) -> Option<(String, String)> {
    let dated = series.sum(0..QUARTERS);
    let repeats = dated.repeats;
    let is_doubled = !evidence.schema.is_undated(&key.system)
        && evidence.overview.systems[&key.system].total.people >= evidence.enough_people()
        && repeats.in_twos >= FEWEST_FOR_SOME
        && TWICE.share(repeats) >= SOME
        && THRICE.share(repeats) <= FEW_THREES * TWICE.share(repeats);
    let note = "over a fifth stand twice, equal in all that is mapped, and hardly any three times";
    is_doubled.then(|| ("are partly doubled".to_owned(), note.to_owned()))
}

pub(super) fn of_people(evidence: &Evidence) -> Option<Diagnostic> {
    let alike = evidence.activity.alike_people;
    // Where many share their values by chance, half of the sets have an even size.
    let Multiple { participle, times, .. } = [TWICE, THRICE].into_iter().find(|multiple| {
        multiple.share(alike) >= NEARLY_ALL
            && alike.distinct >= evidence.enough_people()
            && Multiple::is_beyond(0.7, alike.distinct)
    })?;
    let note = format!("nearly everyone stands {times}, equal in all that is mapped but the id");
    Some(Diagnostic::warning(format!("the people are {participle}")).note(note).help(HELP))
}

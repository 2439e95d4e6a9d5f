//! Warns of outcomes that fall just after follow-up ends, as deaths do when observation ends at
//! the last visit. Follow-up that ends for unrelated reasons is followed by the usual rate.

use std::collections::BTreeSet;

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::{Ending, Frame, TimeAtRisk};
use crate::plan::{Analysis, DAYS_WATCHED_AFTER_EXIT, Extraction, FollowUpRequest};
use crate::results::Policy;

const WINDOWS: [i32; 3] = [7, 30, DAYS_WATCHED_AFTER_EXIT];
const LEAST_RATE_RATIO: f64 = 3.0;
/// Of the events that are counted. Fewer would hardly move an estimate.
const LEAST_SHARE: f64 = 0.05;
const SIGNIFICANCE: f64 = 0.01;

#[derive(Default, Clone, Copy)]
struct PersonTime {
    events: u64,
    days: u64,
}

pub fn warning(
    extraction: &Extraction,
    analysis: &Analysis,
    frame: &Frame,
    policy: Policy,
) -> Option<Diagnostic> {
    let request = &extraction.frames[analysis.frame];
    let outcome = request.follow_up.as_ref()?;
    let times = &frame.follow_up()?.entries;
    if times.iter().all(|time| time.days_to_later_event.is_none()) {
        return None;
    }
    let mut during = PersonTime::default();
    for time in times.iter().filter(|time| time.is_at_risk()) {
        during.events += u64::from(time.ending == Ending::Event);
        during.days += u64::from((time.end - time.start).unsigned_abs());
    }
    let window = WINDOWS.into_iter().find(|window| {
        let (after, people) = after_exit(frame, times, outcome, extraction.data_end, *window);
        !policy.is_small(people) && is_raised(after, during)
    })?;
    let cohorts =
        request.cohorts.iter().map(|id| format!("`{}`", extraction.cohorts[id.0].naming.name));
    let message = format!(
        "events of the outcome `{}` fall just after follow-up ends in {}, and are not counted",
        outcome.naming.name,
        join(cohorts, "and")
    );
    Some(
        Diagnostic::warning(message)
            .at(analysis.span_of("outcome"))
            .note(format!("in the {window} days after it, their rate is over {LEAST_RATE_RATIO} times that during follow-up"))
            .note("follow-up that ends because the outcome is near makes rates and risks too low")
            .help("if observation ends at the last visit, end it where the outcome's source does; if `until:` ends it, add a grace period"),
    )
}

/// The first `window` days after exit, of those who leave early without an event. Time stops at
/// the end of the data or of the `risk:` window. Also gives the number of people with such an event.
fn after_exit(
    frame: &Frame,
    times: &[TimeAtRisk],
    outcome: &FollowUpRequest,
    data_end: Option<Day>,
    window: i32,
) -> (PersonTime, u64) {
    let mut after = PersonTime::default();
    let mut people = BTreeSet::new();
    for (row, time) in times.iter().enumerate() {
        let (Some(index), Some(exit)) = (&frame.index[row], &frame.exit[row]) else { continue };
        let is_eventless = matches!(time.ending, Ending::Censored | Ending::NoTimeAtRisk);
        if !is_eventless || time.is_whole || exit < index || time.end != exit.days_since(*index) {
            continue;
        }
        let limits = data_end.into_iter().chain(outcome.risk_to.map(|step| index.plus(step)));
        let watched = limits.map(|limit| limit.days_since(*exit)).fold(window, i32::min).max(0);
        let event = time.days_to_later_event.map(i32::from).filter(|day| *day <= watched);
        people.extend(event.map(|_| frame.person[row]));
        after.events += u64::from(event.is_some());
        after.days += u64::from(event.unwrap_or(watched).unsigned_abs());
    }
    (after, people.len() as u64)
}

/// At equal rates, the events after exit are binomial among all, with that time's share of all.
fn is_raised(after: PersonTime, during: PersonTime) -> bool {
    let rate = |time: PersonTime| time.events as f64 / time.days as f64;
    let share_of_time = after.days as f64 / (after.days + during.days) as f64;
    after.events > 0
        && after.events as f64 >= LEAST_SHARE * during.events as f64
        && rate(after) > LEAST_RATE_RATIO * rate(during)
        && Binomial::new(share_of_time, after.events + during.events)
            .is_ok_and(|null| null.sf(after.events - 1) < SIGNIFICANCE)
}

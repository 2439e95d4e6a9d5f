//! The times to onset of each group, their distribution, and the fit of Weibull's.

use std::collections::BTreeSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::shared::groups::{ByGroup, Grouping};
use crate::methods::shared::input::Input;
use crate::results::{Policy, RunningTotal};
use crate::stats::weibull::{self, WeibullFit};
use crate::stats::{Test, ranks};

const MOST_GROUPS: usize = 50;
/// The last day of each band but the last.
pub(super) const BAND_ENDS: [i32; 6] = [7, 30, 60, 90, 180, 360];
/// Without masking, the curve has points on these days too.
const FURTHER_DAYS: [i32; 15] = [0, 1, 2, 3, 5, 10, 14, 21, 45, 120, 270, 540, 720, 1080, 1800];
/// Weibull's times are positive.
const TIME_OF_DAY_0: f64 = 0.5;

pub(super) struct OnsetResults {
    pub everyone: Members,
    /// Those without a time, and those whose reaction came before the drug.
    pub incomplete: Members,
    pub negative: Members,
    pub all: GroupOnsets,
    /// Empty without `by:`.
    pub groups: Vec<GroupOnsets>,
    pub test: Option<Test>,
}

pub(super) struct GroupOnsets {
    pub group: ByGroup,
    pub members: Members,
    pub sorted: Vec<f64>,
    pub fit: Option<WeibullFit>,
    pub bands: Vec<Members>,
    /// Rising days, each with those whose onset is no later.
    pub curve: Vec<(i32, Members)>,
}

pub(super) fn compute(input: &Input) -> Result<OnsetResults, Diagnostic> {
    let frame = input.frame;
    let everyone = input.one_entry_each()?;
    let days = input.numbers("days").expect("the signature requires days");
    let time_of = |row: usize| days.get(row).filter(|days| days.is_finite());
    let grouping = Grouping::of_all(input, MOST_GROUPS)?;
    let mut all = Vec::new();
    let mut of_groups = vec![Vec::new(); grouping.groups.len()];
    for row in 0..frame.rows() {
        let Some(time) = time_of(row).filter(|days| *days >= 0.0) else { continue };
        let onset = (time, frame.person[row]);
        all.push(onset);
        grouping.of_row.get(row).into_iter().for_each(|group| of_groups[*group].push(onset));
    }
    let groups = grouping.groups.into_iter().zip(of_groups);
    let groups =
        Vec::from_iter(groups.map(|(group, onsets)| GroupOnsets::new(group, onsets, input.policy)));
    let compared = groups.iter().filter(|onsets| onsets.is_compared());
    Ok(OnsetResults {
        everyone,
        incomplete: frame.count(|row| time_of(row).is_none()),
        negative: frame.count(|row| time_of(row).is_some_and(|days| days < 0.0)),
        all: GroupOnsets::new(ByGroup::all(), all, input.policy),
        test: ranks::compare(&Vec::from_iter(compared.map(|onsets| onsets.sorted.as_slice()))),
        groups,
    })
}

impl GroupOnsets {
    /// Each onset is a time and a person.
    fn new(group: ByGroup, mut onsets: Vec<(f64, u32)>, policy: Policy) -> GroupOnsets {
        onsets.sort_by(|one, other| one.0.total_cmp(&other.0));
        let sorted = Vec::from_iter(onsets.iter().map(|(time, _)| *time));
        let mut positive = Vec::from_iter(
            sorted.iter().map(|time| if *time > 0.0 { *time } else { TIME_OF_DAY_0 }),
        );
        positive.sort_by(f64::total_cmp);
        let mut totals = RunningTotal::new(
            onsets.iter().map(|(time, person)| (time.ceil() as i32, *person)).collect(),
            policy,
        );
        let people = Vec::from_iter(onsets.iter().map(|(_, person)| *person));
        let mut ends = vec![0];
        ends.extend(BAND_ENDS.into_iter().chain([i32::MAX]).map(|day| totals.total_through(day)));
        let bands =
            ends.array_windows().map(|[start, end]| people[*start..*end].iter().copied().collect());
        let is_large_enough = totals.admit(i32::MAX).is_none() && !people.is_empty();
        let further = FURTHER_DAYS.into_iter().filter(|_| !policy.is_masking());
        let mut days = Vec::from_iter(BAND_ENDS.into_iter().chain(further));
        // Two equal points would tell that a masked band is empty.
        let mut published = BTreeSet::from([0, people.len()]);
        days.retain(|day| {
            is_large_enough
                && totals.admit(*day).is_none()
                && (published.insert(totals.total_through(*day)) || !policy.is_masking())
        });
        days.sort_unstable();
        let curve = days
            .into_iter()
            .map(|day| (day, people[..totals.total_through(day)].iter().copied().collect()));
        GroupOnsets {
            group,
            members: people.iter().copied().collect(),
            fit: weibull::fit(&positive),
            sorted,
            bands: bands.collect(),
            curve: curve.collect(),
        }
    }

    pub fn is_compared(&self) -> bool {
        self.group.is_known && !self.sorted.is_empty()
    }
}

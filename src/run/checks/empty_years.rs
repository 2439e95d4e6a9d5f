//! Finds calendar years without any record, in data that is too sparse to judge by quarters.
//!
//! If the rate is steady, each of the n people-years with a record falls outside the empty years with
//! the probability that is those other years' share of the exposure. So p = share ^ n.

use std::ops::Range;

use super::gaps::RecordGap;

/// On each side of a gap, the rate is taken from at most so many years.
const YEARS_COMPARED: usize = 5;
/// A rate that ends a series is not trusted to last longer.
const YEARS_EXTRAPOLATED: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct YearOfRecords {
    /// Those who have a record in it.
    pub people: u64,
    pub exposure: f64,
}

#[derive(Clone, Copy)]
pub(super) struct YearRule {
    /// The years next to a gap must have so many people on average.
    pub enough_people: u64,
    /// A year with fewer people is a trickle, and counts as having one.
    pub least_in_a_year: u64,
    pub greatest_p: f64,
}

pub(super) fn find(years: &[YearOfRecords], rule: YearRule) -> Vec<RecordGap> {
    let years = Vec::from_iter(years.iter().map(|year| match year.people < rule.least_in_a_year {
        true => YearOfRecords { people: year.people.min(1), ..*year },
        false => *year,
    }));
    let is_empty = |year: &YearOfRecords| year.people == 0 && year.exposure > 0.0;
    let mut gaps = Vec::new();
    let mut start = 0;
    for run in years.chunk_by(|one, other| is_empty(one) == is_empty(other)) {
        if is_empty(&run[0]) {
            gaps.extend(judge(&years, start..start + run.len(), rule));
        }
        start += run.len();
    }
    gaps
}

fn people(years: &[YearOfRecords]) -> u64 {
    years.iter().map(|year| year.people).sum()
}

fn exposure(years: &[YearOfRecords]) -> f64 {
    years.iter().map(|year| year.exposure).sum()
}

fn rate(years: &[YearOfRecords]) -> f64 {
    people(years) as f64 / exposure(years)
}

/// The years with records on one side of a gap, from the nearest on. None if it has only a trickle.
fn side<'a>(
    years: impl Iterator<Item = &'a YearOfRecords> + Clone,
    rule: YearRule,
) -> Vec<YearOfRecords> {
    let has_records = years.clone().any(|year| year.people >= rule.least_in_a_year);
    let compared = years.take(YEARS_COMPARED).filter(|year| year.exposure > 0.0 && year.people > 0);
    compared.filter(|_| has_records).copied().collect()
}

fn judge(years: &[YearOfRecords], empty: Range<usize>, rule: YearRule) -> Option<RecordGap> {
    let before = side(years[..empty.start].iter().rev(), rule);
    let after = side(years[empty.end..].iter(), rule);
    let nearest = [&before[..before.len().min(2)], &after[..after.len().min(2)]];
    let neighbours = nearest.concat();
    if neighbours.len() < 2 || people(&neighbours) < rule.enough_people * neighbours.len() as u64 {
        return None;
    }
    let compared = [&before[..], &after[..]].concat();
    let mut lost = years[empty.clone()].to_vec();
    let is_at_edge = before.is_empty() || after.is_empty();
    let is_backward = before.is_empty();
    let local_rate = if is_at_edge {
        if is_backward {
            lost.reverse();
        }
        lost.truncate(YEARS_EXTRAPOLATED);
        // Records that were dwindling may have run out.
        rate(&neighbours[..1]) * (rate(&neighbours[..1]) / rate(&compared[1..])).min(1.0)
    } else {
        rate(nearest[0]).min(rate(nearest[1]))
    };
    // More exposure need not bring more records, as where observation ends at the last visit.
    let most = neighbours.iter().map(|year| year.exposure).fold(0.0, f64::max);
    let lost_exposure: f64 = lost.iter().map(|year| year.exposure.min(most)).sum();
    let share = exposure(&compared) / (exposure(&compared) + lost_exposure);
    let count = local_rate.min(rate(&compared)) * exposure(&compared);
    let reference = if is_backward { empty.end } else { empty.start - 1 };
    (libm::pow(share, count) <= rule.greatest_p).then_some(RecordGap {
        quarters: 4 * empty.start..4 * empty.end,
        reference: 4 * reference..4 * reference + 4,
        is_nearly_empty: true,
        is_at_edge,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::checks::gaps::tests::poisson;

    const RULE: YearRule = YearRule { enough_people: 10, least_in_a_year: 5, greatest_p: 1e-5 };

    /// The years of each gap, and whether it is at an edge.
    fn gaps_in(people: &[u64], rule: YearRule) -> Vec<(Range<usize>, bool)> {
        let years =
            Vec::from_iter(people.iter().map(|&people| YearOfRecords { people, exposure: 1.0 }));
        let gaps = find(&years, rule).into_iter();
        gaps.map(|gap| (gap.quarters.start / 4..gap.quarters.end / 4, gap.is_at_edge)).collect()
    }

    #[test]
    fn the_p_value_is_binomial() {
        // By hand: (4 / 5) ^ 48 = 2.23e-5.
        let people = [12, 12, 0, 12, 12];
        assert_eq!(gaps_in(&people, YearRule { greatest_p: 2.2e-5, ..RULE }), []);
        assert_eq!(gaps_in(&people, YearRule { greatest_p: 2.3e-5, ..RULE }), [(2..3, false)]);
    }

    #[test]
    fn a_longer_loss_shows_at_least_as_well() {
        for length in 1..8 {
            let [kept, lost] = [vec![15; 5], vec![0; length]];
            let found = |parts: &[&[u64]]| gaps_in(&parts.concat(), RULE);
            assert_eq!(found(&[&kept, &lost]), [(5..5 + length, true)]);
            assert_eq!(found(&[&lost, &kept]), [(0..length, true)]);
            assert_eq!(found(&[&kept, &lost, &kept]), [(5..5 + length, false)]);
        }
    }

    #[test]
    fn chance_and_trends_hardly_ever_leave_a_gap() {
        let shapes: [fn(f64) -> f64; 4] = [
            |_| 1.0,
            |at| 8.0 * libm::exp(-at / 2.0),
            |at| libm::exp((at - 12.0) / 2.0),
            |at| 3.0 * libm::exp(-(at - 7.0) * (at - 7.0) / 8.0),
        ];
        let mut alarms = [0; 4];
        for seed in 0..4000 {
            let mean = [1.0, 3.0, 6.0, 12.0, 25.0][seed as usize % 5];
            let shape = seed as usize / 5 % 4;
            let count = |at: u64| poisson(mean * shapes[shape](at as f64), 100 * seed + at);
            let people = Vec::from_iter((0..15).map(count));
            alarms[shape] += gaps_in(&people, RULE).len();
        }
        // A steep bell can by chance look just like a loss, as 11, 13, 10, 13, 0, 0, 0, 0 does.
        assert!(matches!(alarms, [0, 0, 0, 0..=2]), "{alarms:?}");
    }
}

//! Numbers that a method both applies and publishes, such as a cut-off. They are rounded before they
//! are applied, so that what is counted by them is true to their published digits.

use std::collections::BTreeSet;

use super::precision::NumberPrecision;
use super::{Basis, Format, Policy, Uncertainty};

/// A value, and the person who has it.
type PersonValue = (f64, u32);

/// 1, 2 or 5 times a power of ten.
#[derive(Clone, Copy)]
struct DecimalStep {
    digit: f64,
    power: i32,
}

impl DecimalStep {
    /// Downwards from over `size`, for as many digits as a number has.
    fn from_above(size: f64) -> impl Iterator<Item = DecimalStep> {
        let first = libm::log10(size).floor() as i32 + 1;
        let powers = (0..17).map(move |lower| first.saturating_sub(lower));
        powers.flat_map(|power| [5.0, 2.0, 1.0].map(|digit| DecimalStep { digit, power }))
    }

    /// Dividing by a whole power gives 0.3, where multiplying by 0.1 would not.
    fn times(self, multiple: f64) -> f64 {
        let scale = libm::pow(10.0, f64::from(self.power).abs());
        let digits = multiple * self.digit + 0.0;
        if self.power < 0 { digits / scale } else { digits * scale }
    }

    fn nearest(self, value: f64) -> f64 {
        self.times((value / self.times(1.0)).round())
    }
}

/// The roundest number from `low` up to, but not including, `high`.
fn roundest(low: f64, high: f64) -> Option<f64> {
    let steps = DecimalStep::from_above(low.abs().max(high.abs())).filter(|_| low < high);
    let mut multiples =
        steps.flat_map(|step| [step.nearest(low.midpoint(high)), step.nearest(low)]);
    multiples.find(|cut| (low..high).contains(cut))
}

impl Policy {
    /// Round numbers, in ascending order, with enough people at or under the first, between any two,
    /// and over the last. Each is the roundest in a span of many values, so it locates no one's own.
    pub fn round_cuts(self, values: Vec<PersonValue>) -> Vec<f64> {
        self.cut_repeatedly(values, None)
    }

    /// The one of [`Policy::round_cuts`] that parts the values most nearly as `wanted` does.
    pub fn round_cut_near(self, values: &[PersonValue], wanted: f64) -> Option<f64> {
        let cuts = self.cut_repeatedly(values.to_vec(), Some(wanted));
        let (lower, higher) = cuts.split_at(cuts.partition_point(|cut| *cut <= wanted));
        lower.last().into_iter().chain(higher.first()).copied().min_by_key(|cut| {
            values.iter().filter(|(value, _)| (*value <= *cut) != (*value <= wanted)).count()
        })
    }

    fn cut_repeatedly(self, values: Vec<PersonValue>, towards: Option<f64>) -> Vec<f64> {
        let mut cuts = Vec::new();
        let mut spans = vec![values];
        while let Some(span) = spans.pop() {
            let low = span.iter().fold(f64::INFINITY, |low, (value, _)| low.min(*value));
            let high = span.iter().fold(low, |high, (value, _)| high.max(*value));
            let Some(cut) = roundest(low, high) else { continue };
            let (under, over): (Vec<PersonValue>, Vec<PersonValue>) =
                span.into_iter().partition(|(value, _)| *value <= cut);
            let is_kept = self.has_enough(&under) && self.has_enough(&over);
            cuts.extend(is_kept.then_some(cut));
            match towards.filter(|_| is_kept) {
                Some(wanted) => spans.push(if wanted < cut { under } else { over }),
                None => {
                    spans.extend([under, over].into_iter().filter(|side| self.has_enough(side)))
                }
            }
        }
        cuts.sort_unstable_by(f64::total_cmp);
        cuts
    }

    fn has_enough(self, values: &[PersonValue]) -> bool {
        let mut people = BTreeSet::new();
        values.iter().any(|(_, person)| people.insert(person) && self.may_name(people.len() as u64))
    }

    /// An estimate with the digits that [`super::Draft::estimate`] leaves it.
    pub fn round_estimate(self, value: f64, uncertainty: Uncertainty) -> f64 {
        let precision = NumberPrecision::Estimate(uncertainty);
        let least = precision.least_step(value, Format::Ratio, &Basis::default(), self);
        let Some(least) = least.filter(|least| self.is_masking() && *least > 0.0) else {
            return value;
        };
        let steps = DecimalStep::from_above(least).take_while(|step| step.times(1.0) >= least);
        steps.last().map_or(value, |step| step.nearest(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{mix, unit_interval};

    const POLICY: Policy = Policy { min_cell: 5, round_to: 1 };

    fn incomes(seed: u64) -> Vec<PersonValue> {
        let income = |person: u32| 1e4 / (0.01 + unit_interval(mix(mix(seed) ^ u64::from(person))));
        (0..200).map(|person| (income(person), person)).collect()
    }

    #[test]
    fn cuts_are_round_and_have_enough_people_between_them() {
        for values in (0..20).map(incomes) {
            let cuts = POLICY.round_cuts(values.clone());
            assert!(cuts.len() > 15 && cuts.iter().all(|cut| cut % 50.0 == 0.0), "{cuts:?}");
            let mut sizes = vec![0; cuts.len() + 1];
            for (value, _) in &values {
                sizes[cuts.partition_point(|cut| cut < value)] += 1;
            }
            assert!(sizes.iter().all(|size| *size >= 5), "{sizes:?}");
            for cut in cuts {
                assert_eq!(POLICY.round_cut_near(&values, cut + 1e-6), Some(cut));
            }
        }
    }

    #[test]
    fn common_values_are_parted_but_not_the_many_entries_of_one_person() {
        let doses = [0.1, 0.2, 0.3, 0.4].into_iter().flat_map(|dose| [dose; 6]).zip(0..);
        assert_eq!(POLICY.round_cuts(doses.chain([(77.0, 99); 20]).collect()), [0.1, 0.2, 0.3]);
    }

    #[test]
    fn an_estimate_is_rounded_to_a_tenth_of_its_error() {
        let uncertainty = Uncertainty { se: 0.3, people: 10_000 };
        assert_eq!(POLICY.round_estimate(1.337, uncertainty), 1.35);
        assert_eq!(Policy { min_cell: 1, round_to: 1 }.round_estimate(1.337, uncertainty), 1.337);
    }
}

//! What each cell shows, once the counts are decided.

use super::counts::Decision;
use super::gathered::ReportCounts;
use super::ranges::Coarse;
use super::steps;
use crate::base::count::Count;
use crate::results::cell::{Basis, CountId};
use crate::results::draft::DraftCell;
use crate::results::precision::NumberPrecision;
use crate::results::{Format, Policy, Rounded, Shown};

/// A coarse number must be the same with one person more or less, whose effect is known only roughly.
const SHIFTS_KEPT_OPEN: f64 = 1.5;

pub(super) struct Publisher<'a> {
    pub gathered: &'a ReportCounts<'a>,
    pub decisions: &'a [Decision],
    pub draft: usize,
    pub policy: Policy,
}

impl Publisher<'_> {
    /// A quoted cell is undefined, since it is shown as its source is. So is a verdict.
    pub fn show(&self, position: usize, cell: &DraftCell) -> Shown {
        match cell {
            DraftCell::Count(..) => self.count(CountId(position), self.decision(CountId(position))),
            DraftCell::CountWithBasis(count, basis) => {
                self.count(*count, self.decision_with_basis(*count, basis))
            }
            DraftCell::Share { basis, .. }
            | DraftCell::Number { basis, .. }
            | DraftCell::Text(_, basis)
            | DraftCell::Truth(_, basis)
            | DraftCell::People(_, basis)
                if self.is_about_few(basis) =>
            {
                Shown::Masked
            }
            DraftCell::Share { part, whole, format, basis } => {
                self.share(*part, *whole, *format, basis)
            }
            DraftCell::Number { value, format, precision, basis } => {
                self.number(*value, *format, precision, basis)
            }
            DraftCell::People(size, basis) => self.people(*size, basis),
            DraftCell::Copied(shown) => shown.clone(),
            DraftCell::Text(text, _) => Shown::Text(text.clone()),
            DraftCell::Truth(truth, _) => Shown::Truth(*truth),
            DraftCell::Quoted(..) | DraftCell::Verdict(..) | DraftCell::Undefined => {
                Shown::Undefined
            }
        }
    }

    fn decision(&self, count: CountId) -> Decision {
        self.decisions[self.gathered.position(self.draft, count)]
    }

    fn size(&self, count: CountId) -> Count {
        self.gathered.counts[self.gathered.position(self.draft, count)].members.count
    }

    fn is_about_few(&self, basis: &Basis) -> bool {
        basis.reveals.iter().any(|count| self.decision(*count) == Decision::Masked)
            || basis.rests_on.iter().any(|count| self.policy.is_small(self.size(*count).people))
            || basis.requires_exact.iter().any(|count| !self.is_exact(*count))
    }

    fn is_exact(&self, count: CountId) -> bool {
        self.decision(count) == Decision::Exact && self.policy.round_to == 1
    }

    /// The counts that the digits of a number must not give, each with its size and how far it must stay open.
    fn protected<'b>(&'b self, basis: &'b Basis) -> impl Iterator<Item = (f64, f64)> + 'b {
        let least = self.policy.min_cell as f64;
        basis.reveals.iter().chain(&basis.sensitive_to).filter_map(move |count| {
            match self.decision(*count) {
                Decision::Exact => None,
                Decision::Coarse(coarse) => Some((self.size(*count).rows as f64, coarse.width())),
                Decision::Masked => Some((least, least - 1.0)),
            }
        })
    }

    fn decision_with_basis(&self, count: CountId, basis: &Basis) -> Decision {
        let is_telling = self.is_about_few(basis) || self.protected(basis).next().is_some();
        match self.decision(count) {
            Decision::Exact if is_telling && self.size(count).rows == 0 => Decision::Masked,
            Decision::Exact if is_telling => {
                Decision::Coarse(Coarse::around(self.size(count), self.policy))
            }
            decision => decision,
        }
    }

    fn count(&self, count: CountId, decision: Decision) -> Shown {
        let rows = self.size(count).rows;
        match decision {
            Decision::Masked => Shown::Masked,
            Decision::Coarse(coarse) => rounded(rows as f64, coarse.step, Format::Whole, true),
            Decision::Exact if self.policy.round_to == 1 => Shown::Count(rows),
            Decision::Exact => {
                rounded(rows as f64, self.policy.round_to as f64, Format::Whole, false)
            }
        }
    }

    fn people(&self, size: f64, basis: &Basis) -> Shown {
        let round_to = self.policy.round_to as f64;
        if self.protected(basis).next().is_some() && size >= 1.0 {
            let people = (size as u64).max(self.policy.min_cell);
            let coarse = Coarse::around(Count::of_people(people), self.policy);
            return rounded(size, coarse.step, Format::Whole, true);
        }
        match size.is_finite() && (self.policy.is_masking() || round_to > 1.0) {
            true => rounded(size, round_to, Format::Whole, false),
            false => exact(size.round(), Format::Whole),
        }
    }

    fn share(&self, part: CountId, whole: CountId, format: Format, basis: &Basis) -> Shown {
        let scale = if format == Format::Percent { 100.0 } else { 1.0 };
        let [part_rows, whole_rows] = [part, whole].map(|count| self.size(count).rows as f64);
        let round_to = self.policy.round_to as f64;
        if !self.policy.is_masking() || part_rows == 0.0 {
            // From the rounded counts, or it would undo their rounding.
            let [part, whole] = [part_rows, whole_rows].map(|rows| steps::round(rows, round_to));
            return exact(scale * part / whole, format);
        }
        let others = Basis {
            reveals: basis
                .reveals
                .iter()
                .copied()
                .filter(|count| ![part, whole].contains(count))
                .collect(),
            ..basis.clone()
        };
        let decisions = [self.decision_with_basis(part, &others), self.decision(whole)];
        let is_coarse = decisions != [Decision::Exact; 2];
        if !is_coarse && round_to == 1.0 {
            return exact(scale * part_rows / whole_rows, format);
        }
        let parts = self.range(decisions[0], part_rows);
        let wholes = self.range(decisions[1], whole_rows);
        let range =
            [parts[0] / wholes[1], parts[1] / wholes[0]].map(|share| scale * share.min(1.0));
        let step = steps::centred_on(range, format.last_digit(range[1]), |step| {
            steps::round(range[1], step) <= scale
        });
        let step = step.unwrap_or(scale);
        let share = scale * part_rows / whole_rows;
        // With all its printed digits it reads as it would without masking.
        rounded(share, step, format, is_coarse && step > format.last_digit(share))
    }

    /// The values that a published count leaves open.
    fn range(&self, decision: Decision, rows: f64) -> [f64; 2] {
        let round_to = self.policy.round_to as f64;
        match decision {
            Decision::Coarse(coarse) => coarse.range,
            _ if round_to > 1.0 => {
                [-0.5, 0.5].map(|side| (steps::round(rows, round_to) + side * round_to).max(1.0))
            }
            _ => [rows; 2],
        }
    }

    fn number(
        &self,
        value: f64,
        format: Format,
        precision: &NumberPrecision,
        basis: &Basis,
    ) -> Shown {
        if self.policy.min_cell == 1 || !value.is_finite() {
            return exact(value, format);
        }
        let Some(least_step) = precision.least_step(value, format, basis, self.policy) else {
            return Shown::Masked;
        };
        let small_width = (self.policy.min_cell - 1) as f64;
        let shifts = (self.protected(basis))
            .map(|(size, width)| (precision.shift_by_one_person(value, size), width))
            .chain(precision.shift_of_small_count().map(|shift| (shift, small_width)))
            .map(|(shift, width)| (SHIFTS_KEPT_OPEN * shift, shift * width));
        let (shift, coarse_step) = shifts
            .fold((0.0, 0.0), |most: (f64, f64), next| (most.0.max(next.0), most.1.max(next.1)));
        if least_step == 0.0 && coarse_step == 0.0 {
            return exact(value, format);
        }
        let least = least_step.max(coarse_step);
        // Such an estimate is rounded for counts that no reader sees, and may be by much of its error.
        let error = precision.stratified_error();
        if error.is_some_and(|se| least > 1.5 * se) {
            return Shown::Masked;
        }
        let is_large = error.is_some_and(|se| least > se / 4.0);
        let digits = if coarse_step > least_step || is_large { steps::ANY } else { steps::ROUND };
        let printed = format.apply(value);
        let fitting =
            steps::from(least, digits).find(|step| match *step < format.last_digit(value) {
                // A report rounds it again, which must not move its last digit.
                true if format.apply(steps::round(value, *step)) != printed => false,
                _ => steps::joins(*step, [value - shift, value + shift]),
            });
        let mut step = fitting.unwrap_or(least);
        if format == Format::Ratio && steps::round(value, step) == 0.0 && value > 0.0 {
            // A ratio of 0 would be untrue, and could not be drawn.
            step = steps::from(0.75 * value, steps::ROUND).next().unwrap_or(value);
        }
        if format == Format::PValue && step > 0.5 {
            return Shown::Masked;
        }
        let has_no_digit = steps::round(value, step) == 0.0 && step > 1.0;
        let is_coarse = has_no_digit
            || (coarse_step > least_step || is_large) && step > format.last_digit(value);
        rounded(value, step, format, is_coarse)
    }
}

fn exact(value: f64, format: Format) -> Shown {
    match steps::twelve_digits(value) {
        value if value.is_nan() => Shown::Undefined,
        value => Shown::Number(value, format),
    }
}

fn rounded(value: f64, step: f64, format: Format, is_coarse: bool) -> Shown {
    Shown::Rounded(Rounded { value: steps::round(value, step), step, format, is_coarse })
}

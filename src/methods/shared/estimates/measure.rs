//! What an estimate is called, and its cells in a draft.

use super::estimate::{Estimate, MaybeEstimate};
use crate::phrase;
use crate::results::*;
use crate::stats::Z_95;
use crate::stats::e_value::AsRiskRatio;

pub const NNT_NOTE: &str = "NNT, number needed to treat: one over the difference. It is for one event fewer where the difference is negative, and for one more where it is positive. Where the difference may be 0, its interval is unbounded, and takes in both benefit and harm.";

#[derive(Clone, Copy)]
pub struct EffectMeasure {
    pub column: &'static str,
    pub name: &'static str,
    pub letters: &'static str,
    pub scale: Scale,
    /// What the column `method` says.
    pub fitted_by: &'static str,
    /// Whether a model of separated data is fitted by Firth's method instead.
    pub may_be_firth: bool,
    /// For its E-values.
    pub as_risk_ratio: AsRiskRatio,
    /// How many times its standard error an estimate may truly vary by, which decides its digits.
    pub error_factor: f64,
}

/// An estimate in a draft.
pub struct EstimateCells {
    /// Why there is none. This and the next are left unsaid where they would tell of a few people.
    pub reason: Option<&'static str>,
    pub is_firth: bool,
    pub interval: [CellId; 3],
    pub p: CellId,
    /// For a row of results.
    pub fields: Vec<(&'static str, CellId)>,
}

impl EffectMeasure {
    pub fn ratio(column: &'static str, name: &'static str, letters: &'static str) -> Self {
        let as_risk_ratio = AsRiskRatio::Itself;
        EffectMeasure {
            column,
            name,
            letters,
            scale: Scale::Ratio,
            fitted_by: "maximum likelihood",
            may_be_firth: false,
            as_risk_ratio,
            error_factor: 1.0,
        }
    }

    pub fn names(self) -> ModelMeasure {
        ModelMeasure { column: self.column, name: self.name, letters: self.letters }
    }

    pub fn is_ratio(self) -> bool {
        self.scale == Scale::Ratio
    }

    pub fn format(self, standard_error: f64) -> Format {
        // Two decimals would print a ratio for a small unit as 1.00 (1.00–1.00).
        match self.is_ratio() && !(f64::MIN_POSITIVE..0.003).contains(&standard_error) {
            true => Format::Ratio,
            false => Format::for_size(standard_error * if self.is_ratio() { 10.0 } else { 1.0 }),
        }
    }

    pub fn of_reference(self) -> &'static str {
        if self.is_ratio() { "1 (reference)" } else { "0 (reference)" }
    }

    pub fn uncertainty(self, se: f64, people: u64) -> Uncertainty {
        Uncertainty { se: self.error_factor * se, people }
    }

    /// An estimate and its limits.
    pub fn interval(
        self,
        draft: &mut Draft,
        estimate: Option<Estimate>,
        people: u64,
        format: Format,
        basis: &Basis,
    ) -> [CellId; 3] {
        let values = estimate.map_or([None; 3], |found| found.interval().map(Some));
        // The limits of a profile or of Student's t tell the uncertainty better than the error does.
        let se = estimate.map_or(0.0, |found| (found.limits[1] - found.limits[0]) / (2.0 * Z_95));
        values.map(|value| {
            let slope = value.filter(|_| self.is_ratio()).unwrap_or(1.0);
            draft.estimate(value, self.uncertainty(se * slope, people), format, basis)
        })
    }

    /// `people` is the number that the estimate rests on.
    pub fn cells(
        self,
        draft: &mut Draft,
        estimate: MaybeEstimate,
        people: u64,
        basis: &Basis,
        policy: Policy,
    ) -> EstimateCells {
        let found = estimate.ok();
        let se = found.map(|found| found.standard_error);
        let uncertainty = self.uncertainty(se.unwrap_or(0.0), people);
        let format = self.format(se.unwrap_or(0.0));
        let interval = self.interval(draft, found, people, format, basis);
        let of_coefficient = if format == Format::Ratio { Format::Decimals(3) } else { format };
        let [coefficient, se] = [found.map(|found| found.value), se]
            .map(|value| draft.estimate(value, uncertainty, of_coefficient, basis));
        let [p, log10_p] = draft.p_value(found.map(|found| found.ln_p), basis);
        let is_about_few = basis.counts().any(|count| policy.is_small(draft.members(count).people));
        let reason = estimate.err().filter(|_| !is_about_few);
        let is_firth = !is_about_few && found.is_some_and(|found| found.is_firth);
        let method = if is_firth { "Firth" } else { self.fitted_by };
        let (column, remark) = reason.map_or(("method", method), |reason| ("reason", reason));
        let mut fields = vec![
            ("coefficient", coefficient),
            ("se", se),
            (self.column, interval[0]),
            ("lower", interval[1]),
            ("upper", interval[2]),
            ("p", p),
            ("log10_p", log10_p),
            (column, draft.text(remark, &Basis::resting_on(basis.counts()))),
        ];
        let missing = found.and_then(|found| found.missing_information);
        fields
            .extend(missing.map(|share| ("fmi", draft.number(share, Format::Decimals(2), basis))));
        EstimateCells { reason, is_firth, interval, p, fields }
    }
}

impl EstimateCells {
    /// `1.35 (1.02–1.79)`, with a dagger if it is Firth's.
    pub fn phrase(&self, scale: Scale) -> Phrase {
        Phrase::interval(self.interval, scale).then(if self.is_firth { "†" } else { "" })
    }

    /// For a plot of estimates against their errors.
    pub fn point(&self, label: String, draft: &mut Draft) -> EstimatePoint {
        let error = self.fields.iter().find(|(column, _)| *column == "se");
        let error = error.map_or_else(|| draft.undefined(), |(_, cell)| *cell);
        EstimatePoint { label, ratio: self.interval[0], error }
    }
}

/// One over the size of a difference in risks, with limits unless its own cover 0; and how that is
/// printed. `uncertainty` is that of the difference.
pub fn number_needed(
    [difference, lower, upper]: [Option<f64>; 3],
    uncertainty: Uncertainty,
    basis: &Basis,
    policy: Policy,
    draft: &mut Draft,
) -> ([CellId; 3], Phrase) {
    let limits = lower.zip(upper);
    let sizes = limits.filter(|(lower, upper)| lower * upper > 0.0);
    let sizes =
        sizes.map(|(lower, upper)| (lower.abs().max(upper.abs()), lower.abs().min(upper.abs())));
    let (greatest, least) = sizes.unzip();
    // The inverse of a difference that is rounded to 0 would tell its digits.
    let negligible = if policy.is_masking() { uncertainty.least_step().max(1e-12) } else { 1e-12 };
    let [number, lower, upper] = [difference.map(f64::abs), greatest, least]
        .map(|size| size.filter(|size| *size > negligible).map(|size| 1.0 / size));
    let cells = [number, lower, upper.or(least.and(Some(f64::INFINITY)))].map(|number| {
        // By the delta method, so that it tells no more than the difference does.
        let uncertainty = uncertainty.scaled(number.map_or(0.0, |number| number * number));
        draft.estimate(number, uncertainty, Format::Ratio, basis)
    });
    let printed = match sizes {
        _ if number.is_none() || limits.is_none() => phrase![cells[0]],
        None => phrase![cells[0], " (", draft.text("unbounded", basis), ")"],
        _ => Phrase::interval(cells, Scale::Amount),
    };
    (cells, printed)
}

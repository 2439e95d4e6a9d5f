//! The cells of one effect: the step, the change of slope or the earlier trend.

use super::compute::{MaybeSeriesEffect, SeriesDesign};
use crate::methods::shared::estimates::Estimate;
use crate::phrase;
use crate::results::*;
use crate::stats::interrupted_series::{SLOPE, STEP};

pub(super) struct SeriesEffectCells {
    pub fields: Vec<(&'static str, CellId)>,
    pub interval: Option<[CellId; 3]>,
    /// The estimate with its interval, its p and its kind of error; or only why there is none.
    pub line: Vec<Phrase>,
}

/// A coefficient's key, title and format.
pub(super) fn effect_names(
    design: &SeriesDesign,
    coefficient: usize,
) -> (&'static str, String, Format) {
    let period = design.unit.name();
    match coefficient {
        STEP => ("step", "Step".to_owned(), Format::Ratio),
        SLOPE => ("slope", format!("Change of slope, per {period}"), Format::Decimals(3)),
        _ => ("trend", format!("Earlier trend, per {period}"), Format::Decimals(3)),
    }
}

/// `sides` are the counts of events that the effect is made from.
pub(super) fn record_effect(
    effect: &MaybeSeriesEffect,
    format: Format,
    sides: &[CountId],
    has_small_count: bool,
    draft: &mut Draft,
) -> SeriesEffectCells {
    let basis_of_words = &Basis::resting_on(sides.iter().copied());
    let effect = match effect {
        Ok(effect) => effect,
        Err(reason) => {
            let reason = draft.text(*reason, basis_of_words);
            let line = vec![phrase!["none: ", reason]];
            return SeriesEffectCells { fields: vec![("reason", reason)], interval: None, line };
        }
    };
    let basis = &Basis::of_test(sides.iter().copied());
    let people = sides.iter().map(|side| draft.members(*side).people).sum();
    let estimate = Estimate::wald(effect.contrast, Scale::Ratio);
    let se = estimate.standard_error;
    let interval =
        draft.interval(estimate.interval().map(Some), Scale::Ratio, people, format, basis);
    if has_small_count {
        interval.iter().for_each(|cell| draft.hide_small_count(*cell, effect.shift / se));
    }
    let [p, log10_p] = draft.p_value(Some(estimate.ln_p), basis);
    let errors = if effect.is_newey_west { "Newey–West" } else { "quasi-Poisson" };
    let errors = draft.text(errors, basis_of_words);
    let se = draft.estimate(se, Uncertainty { se, people }, Format::Ratio, basis);
    let mut fields = vec![("se", se), ("errors", errors), ("p", p), ("log10_p", log10_p)];
    fields.extend(["rate_ratio", "lower", "upper"].into_iter().zip(interval));
    let line = vec![Phrase::interval(interval, Scale::Ratio), p.into(), errors.into()];
    SeriesEffectCells { fields, interval: Some(interval), line }
}

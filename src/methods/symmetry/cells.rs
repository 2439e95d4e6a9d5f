//! The cells of one pair of a drug and a marker.

use super::compute::RankedSequence;
use crate::phrase;
use crate::results::*;

pub(super) const RATIO: &str = "Adjusted sequence ratio";

/// What the tables and figures take from a pair, among all or in a subgroup.
pub(super) struct SequenceCells {
    pub orders: [CountId; 2],
    pub interval: [CellId; 3],
    pub fields: Vec<(&'static str, CellId)>,
    pub line: Vec<Phrase>,
}

pub(super) fn record_pair(
    pair: &RankedSequence,
    everyone: CountId,
    draft: &mut Draft,
) -> SequenceCells {
    let RankedSequence { counts, members: [drug_first, marker_first], .. } = pair;
    let others = draft.members(everyone).without(drug_first).without(marker_first);
    let parts = draft.margins(everyone, [drug_first, marker_first, &others]);
    let orders = [parts[0], parts[1]];
    let people = drug_first.people + marker_first.people;
    let basis = &Basis::revealing(orders);
    let se_of_logarithm = counts.standard_error();
    let ratios = [(counts.crude_ratio(), basis), (counts.null_ratio, &Basis::of_test(orders))];
    let [crude, null] = ratios.map(|(ratio, basis)| {
        let uncertainty = Uncertainty { se: ratio.unwrap_or(0.0) * se_of_logarithm, people };
        draft.estimate(ratio, uncertainty, Format::Ratio, basis)
    });
    let interval = draft.interval(pair.interval, Scale::Ratio, people, Format::Ratio, basis);
    let [p, log10_p] = draft.p_value(pair.ln_p, basis);
    let reason = match (counts.orders, counts.null_ratio) {
        ([0, 0], _) => Some("no one starts both"),
        (_, None) => Some("the dates of all starts allow only one order"),
        ([_, 0], _) => Some("no one starts the marker first"),
        _ => None,
    };
    let reason = reason.map(|reason| draft.text(reason, basis));
    let mut fields = vec![
        ("drug_first", orders[0].into()),
        ("marker_first", orders[1].into()),
        ("crude_ratio", crude),
        ("null_ratio", null),
        ("p", p),
        ("log10_p", log10_p),
    ];
    fields.extend(["ratio", "lower", "upper"].into_iter().zip(interval));
    fields.extend(reason.map(|reason| ("reason", reason)));
    let adjusted = match reason.filter(|_| counts.null_ratio.is_none()) {
        Some(reason) => phrase!["none: ", reason],
        None => Phrase::interval(interval, Scale::Ratio),
    };
    let line = vec![orders[0].into(), orders[1].into(), crude.into(), null.into(), adjusted];
    SequenceCells { orders, interval, fields, line }
}

//! One table that says whether a comparison can be trusted, without telling its result.
//! The thresholds are those of OHDSI's CohortMethod.

use super::comparability::{comparability_cells, rare_terms_note};
use super::input::Input;
use crate::base::decimal::show;
use crate::phrase;
use crate::results::*;

const BALANCE: &str = "balance";
pub const DIAGNOSTICS_TABLE: (&str, &[&str]) = ("diagnostics", &["value", "threshold", "verdict"]);

/// The least detectable ratio of a comparison.
pub struct DetectableEffect {
    /// Such as `hazard ratio`.
    pub measure: &'static str,
    pub ratio: CellId,
    /// Those of all groups together.
    pub events: CellId,
}

struct Diagnosis {
    key: &'static str,
    title: Phrase,
    value: CellId,
    threshold: Threshold,
}

/// Adds the table, and gives its grid if it has any rows. `sizes` are those of the compared groups.
/// Any `ease` must be among the values by now.
pub fn record_diagnostics(
    input: &Input,
    outcome: &str,
    sizes: &Basis,
    detectable: Option<DetectableEffect>,
    draft: &mut Draft,
) -> Option<Grid> {
    let mut found = of_sample(input, sizes, draft);
    let has_balance = found.iter().any(|diagnosis| diagnosis.key == BALANCE);
    let has_power = detectable.is_some();
    found.extend(detectable.map(|DetectableEffect { measure, ratio, events }| Diagnosis {
        key: "detectable_effect",
        title: phrase![format!("Power: least detectable {measure}, with "), events, " events"],
        value: ratio,
        threshold: Threshold::AtMost(10.0),
    }));
    found.extend(draft.layout().value("ease").map(|ease| Diagnosis {
        key: "systematic_error",
        title: "Systematic error: its expected absolute size (EASE)".into(),
        value: ease,
        threshold: Threshold::AtMost(0.25),
    }));
    let headings = ["Diagnostic", "Value", "Threshold", "Verdict"];
    let mut grid = Grid::new(format!("Diagnostics of the comparison for “{outcome}”."), headings);
    for Diagnosis { key, title, value, threshold } in found {
        let (side, limit) = match threshold {
            Threshold::AtMost(limit) => ("at most", limit),
            Threshold::AtLeast(limit) => ("at least", limit),
        };
        let verdict = draft.verdict(value, threshold);
        let cells = [value, draft.plain_number(limit, Format::Decimals(2)), verdict];
        draft.exempt_from_blinding(cells);
        draft.row(DIAGNOSTICS_TABLE.0, key, DIAGNOSTICS_TABLE.1.iter().copied().zip(cells));
        grid.row(title, [value.into(), format!("{side} {}", show(limit)).into(), verdict.into()]);
    }
    grid.note("The thresholds are customary ones, and passing them does not rule out bias.");
    if let Some(note) = rare_terms_note(input.policy).filter(|_| has_balance) {
        grid.note(note);
    }
    if has_power {
        grid.note("The least detectable ratio is for 80% power in a two-sided test at 5%.");
    }
    (!grid.rows.is_empty()).then_some(grid)
}

/// What is balanced in a sample of cases and controls is no exposure.
fn of_sample(input: &Input, sizes: &Basis, draft: &mut Draft) -> Vec<Diagnosis> {
    let Some(sample) = input.sample.filter(|_| !input.analysis.is_case_control) else {
        return Vec::new();
    };
    let [_, equipoise, smd] = comparability_cells(sample.comparability, sizes, draft);
    let balance = sample.comparability.max_smd_after.map(|_| Diagnosis {
        key: BALANCE,
        title: "Balance: greatest standardised mean difference".into(),
        value: smd,
        threshold: Threshold::AtMost(0.1),
    });
    let equipoise = sample.comparability.equipoise.map(|_| Diagnosis {
        key: "equipoise",
        title: "Equipoise: share with a preference score of 0.3 to 0.7".into(),
        value: equipoise,
        threshold: Threshold::AtLeast(0.2),
    });
    balance.into_iter().chain(equipoise).collect()
}

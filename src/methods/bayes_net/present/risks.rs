//! The table of risks.

use crate::methods::bayes_net::compute::{LearntNetwork, NetworkVariables, QueryRisk};
use crate::phrase;
use crate::results::*;

pub const RISK_COLUMNS: [&str; 9] = [
    "label",
    "n",
    "events",
    "risk",
    "risk_sd",
    "fold_change",
    "sd",
    "replicates",
    "calculator_risk",
];

/// `n` is the count of all rows.
pub fn present(nodes: &NetworkVariables, network: &LearntNetwork, draft: &mut Draft, n: CountId) {
    let LearntNetwork { ref risks, resamples, .. } = *network;
    let Some((overall, outcome)) = risks.first().zip(nodes.outcome) else { return };
    let known = draft.part_of(n, overall.observed[0].with(&overall.observed[1]));
    let totals = draft.margins(known, &overall.observed);
    let totals = [known, totals[0], totals[1]];
    draft.value("events", totals[2]);
    let sd = if resamples > 1 { " ± SD" } else { "" };
    let caption = format!("Risk of “{}”, by the network.", nodes.all[outcome].title);
    let headings = ["Given", "Observed", &format!("Risk, %{sd}"), &format!("Fold change{sd}")];
    let mut grid = Grid::new(caption, headings);
    for (at, found) in risks.iter().enumerate() {
        let [size, others, cases] = if at == 0 { totals } else { observed(found, draft, totals) };
        // Where the evidence is all that the outcome depends on, the risk is the observed share.
        let basis = &Basis {
            sensitive_to: vec![others, totals[2], known],
            ..Basis::revealing([cases, size])
        };
        let of_risk = Uncertainty::of_share(found.risk[0].unwrap_or(f64::NAN), draft.rows(size));
        let [risk, fold_change, percent] = [
            (found.risk, of_risk),
            (found.fold_change, of_risk.scaled(1.0 / overall.risk[0].unwrap_or(f64::NAN))),
            (found.risk.map(|risk| risk.map(|risk| 100.0 * risk)), of_risk.scaled(100.0)),
        ]
        .map(|(values, uncertainty)| {
            values.map(|value| draft.estimate(value, uncertainty, Format::Ratio, basis))
        });
        draft.print_as_percentages(&risk, &percent, PercentUnit::Percent);
        let [shown_risk, shown_change] = [percent, fold_change].map(|[value, sd]| {
            if resamples > 1 { phrase![value, " ± ", sd] } else { phrase![value] }
        });
        let shown_change = if at == 0 { "1".into() } else { shown_change };
        grid.row(&*found.query.title, [phrase![cases, " / ", size], shown_risk, shown_change]);
        if at == 0 {
            draft.value("risk", risk[0]);
            continue;
        }
        let mut cells = vec![draft.label(&found.query.title), size.into(), cases.into()];
        cells.extend([risk, fold_change].concat());
        cells.push(draft.size(found.replicates));
        cells.push(draft.plain_number(found.calculator_risk, Format::Ratio));
        draft.row("risks", &found.query.key, RISK_COLUMNS.into_iter().zip(cells));
    }
    grid.note("Fold change is against everyone, not against those without. A variable that is not given is left unknown. These are predictions, and not effects of the variables.");
    if resamples > 1 {
        grid.note(format!(
            "SD, over {resamples} resamples, in each of which the structure is learnt again."
        ));
    }
    if risks.iter().any(|found| found.risk[0].is_none()) {
        grid.note("There is no risk where the network holds the states to be impossible together, or is too tangled to answer.");
    }
    draft.show(grid);
}

/// Those with the evidence, and the non-cases and cases among them. `totals` are those of everyone.
fn observed(found: &QueryRisk, draft: &mut Draft, totals: [CountId; 3]) -> [CountId; 3] {
    let observed = &found.observed;
    let size = draft.part_of(totals[0], observed[0].with(&observed[1]));
    let rest = draft.count(draft.members(totals[0]).without(draft.members(size)));
    let others = [0, 1].map(|side| draft.members(totals[1 + side]).without(&observed[side]));
    let table = draft.cross(&[size, rest], &totals[1..], &[&observed[..], &others].concat());
    [size, table[0][0], table[0][1]]
}

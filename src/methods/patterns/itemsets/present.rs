//! The table of itemsets, with Ω for pairs.

use super::compute::ItemsetResults;
use crate::methods::patterns::table::PatternTable;
use crate::methods::patterns::tree::Pattern;
use crate::methods::shared::input::Input;
use crate::results::{Basis, CellId, Draft, Format, Uncertainty};
use crate::stats::Z_95;

pub(super) fn present(input: &Input, results: &ItemsetResults, draft: &mut Draft) {
    let noun = if results.is_closed { "closed itemsets" } else { "itemsets" };
    let rule = match (results.is_per_visit, results.has_undated) {
        (false, _) => "A set’s items may be from any days.",
        (true, false) => "A set’s items must fall on one day.",
        (true, true) => "A set’s items must fall on one day, so undated records are in none.",
    };
    let table = PatternTable::new(input, (&results.entries, &results.ranking), (noun, rule), draft);
    table.write(&|draft, pair, basis| omega_cells(results, &table, pair, basis, draft), draft);
    table.declare_overlaps(false, draft);
}

fn omega_cells(
    results: &ItemsetResults,
    table: &PatternTable,
    pair: &Pattern,
    basis: &Basis,
    draft: &mut Draft,
) -> Option<[CellId; 2]> {
    let interaction = results.interactions.get(pair)?;
    let mut basis = basis.clone();
    basis.rests_on.extend(interaction.strata.iter().flatten().map(|members| draft.count(members)));
    let singles = pair[0].iter().filter_map(|item| table.counts.get(&vec![vec![*item]]));
    basis.sensitive_to.extend(singles.flat_map(|counts| &counts.with));
    let se = interaction.omega.map_or(0.0, |[omega, lower]| (omega - lower) / Z_95);
    let uncertainty = Uncertainty { se, people: results.entries.order.len() as u64 };
    Some([0, 1].map(|at| {
        let value = interaction.omega.map(|values| values[at]);
        draft.estimate(value, uncertainty, Format::Decimals(2), &basis)
    }))
}

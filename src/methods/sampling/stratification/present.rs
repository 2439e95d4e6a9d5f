//! The strata, and the balance that they give.

use super::compute::Stratification;
use crate::methods::sampling::balance;
use crate::methods::sampling::words::score_words;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::{Basis, Draft, Grid, Keep};

pub(super) fn present(input: &Input, results: &Stratification, draft: &mut Draft) {
    let description = format!(
        "The cohort is cut into {} strata at the quantiles of the propensity score. For the balance, each group is weighted to the distribution of both over the strata. {}",
        input.analysis.count("strata"),
        score_words(input).unwrap_or_default()
    );
    let sizes =
        balance::present::present(input, &results.balance, "stratifying", description, draft);
    if results.balance.sample.obstacle.is_some() {
        return;
    }
    if results.has_dropped {
        draft.show(caution("Strata that have only one of the groups are left out, so the results are not about people with those scores."));
    }
    let [(_, unexposed), (_, exposed)] = &results.balance.names;
    let mut grid = Grid::new(
        "The strata, from the lowest scores to the highest.",
        ["Stratum", exposed, unexposed],
    );
    let [of_unexposed, of_exposed] =
        [0, 1].map(|arm| draft.partition(sizes.kept[arm], &results.strata[arm]));
    for (number, (exposed, unexposed)) in (1..).zip(of_exposed.into_iter().zip(of_unexposed)) {
        // The strata are of about one size, so each group's count would tell the other's.
        let both = draft.members(exposed).with(draft.members(unexposed));
        let both = draft.count_kept(both, Keep::Headline);
        draft.sum(both, [exposed, unexposed]);
        let cells = [("exposed", exposed), ("unexposed", unexposed)].map(|(column, count)| {
            let basis = Basis { sensitive_to: vec![exposed, unexposed], ..Basis::default() };
            (column, draft.count_with_basis(count, basis))
        });
        grid.row(format!("{number}"), cells.map(|(_, cell)| phrase![cell]));
        draft.row("strata", format!("{number}"), cells);
    }
    grid.note("Equal scores are never parted, so there may be fewer strata than were asked for.");
    draft.show(grid);
}

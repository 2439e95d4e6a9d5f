//! The table of one pair's test beside stratified χ².

use crate::methods::comorbidity::compute::{ComorbidityResults, PairTable, PowerComparison};
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

pub const POWER_COLUMNS: [&str; 6] =
    ["n", "log10_p", "stratum", "stratum_n", "chi_squared_log10_p", "mantel_haenszel_log10_p"];

/// The count of a table, and the basis of its tests.
fn count(table: &PairTable, draft: &mut Draft) -> (CountId, Basis) {
    let all = draft.count(&table.all);
    (all, Basis::revealing(draft.partition(all, &table.cells)))
}

pub fn present(input: &Input, results: &ComorbidityResults, draft: &mut Draft, everyone: CountId) {
    let Some(PowerComparison { pair, samples, steps }) = &results.power else { return };
    let counts = samples.each_ref().map(|(_, table)| count(table, draft));
    // A sample's size is a known share of everyone.
    let sizes = counts
        .each_ref()
        .map(|(size, _)| draft.count_with_basis(*size, Basis::revealing([everyone])));

    let [one, other] = pair.map(|term| results.items[term].title());
    let caption = format!(
        "log₁₀ p for “{one}” with “{other}”, as variables are added and the sample shrinks."
    );
    let mut grid = Grid { text_columns: 2, ..Grid::new(caption, ["Added", "Stratum"]) };
    for test in ["This test", "χ² in the stratum", "All strata"] {
        grid.headings
            .extend(samples.iter().map(|(percent, _)| format!("{test}, {percent}%").into()));
    }
    let added = [None].into_iter().chain(input.frame.variables("adjust").map(Some));
    for (variable, step) in added.zip(steps) {
        let (name, label) =
            variable.map_or(("none", "Nothing"), |added| (&added.name, &added.label));
        let mut columns: [Vec<Phrase>; 3] = Default::default();
        let mut level = None;
        for (sample, (stratum, ln_p)) in step.tests.iter().enumerate() {
            let (size, of_stratum) = count(stratum, draft);
            let bases = [&counts[sample].1, &of_stratum, &counts[sample].1];
            let tests = [0, 1, 2].map(|at| draft.p_value(ln_p[at], bases[at])[1]);
            columns.iter_mut().zip(tests).for_each(|(column, cell)| column.push(cell.into()));
            let level =
                *level.get_or_insert_with(|| draft.text(&step.level, &Basis::resting_on([size])));
            let size = variable.map_or(sizes[sample], |_| size.into());
            let cells = [sizes[sample], tests[0], level, size, tests[1], tests[2]];
            let key = format!("{name} / {}%", samples[sample].0);
            draft.row("power", key, POWER_COLUMNS.into_iter().zip(cells));
        }
        grid.row(label, level.map(Phrase::from).into_iter().chain(columns.concat()));
    }
    grid.note(phrase![
        "The smaller samples are random, of ", sizes[1], " and ", sizes[2],
        " people. As in the paper, χ² is of one stratum, which each row narrows to its commonest level or band. \
         “All strata” is the Cochran–Mantel–Haenszel test over every such stratum, which is the fairer rival."
    ]);
    draft.show(grid);
}

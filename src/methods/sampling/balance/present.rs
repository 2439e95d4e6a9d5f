//! The tables of the groups and of their balance, the Love plot, and the picture of overlap.

use super::code_exhibits::CodeExhibits;
use super::compute::{BalancedSample, ScoreBins, SmdDenominator};
use crate::methods::sampling::{BALANCE, CODE_BALANCE, STRONGEST};
use crate::methods::shared::balance::variable_cells::{ArmSizes, VariableCells, balance_grid};
use crate::methods::shared::balance::variables::VariableBalance;
use crate::methods::shared::comparability::{
    COMPARABILITY_VALUES, comparability_cells, rare_terms_note,
};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

pub struct RecordedSizes {
    /// Of both groups, before.
    pub n: CountId,
    pub kept: [CountId; 2],
}

/// `verb` is `matching`, `weighting` or `stratifying`.
pub fn present(
    input: &Input,
    balance: &BalancedSample,
    verb: &str,
    description: String,
    draft: &mut Draft,
) -> RecordedSizes {
    let totals = balance.rows.record(input, draft);
    let sizes @ [before, kept, _] = record_sizes(balance, totals.n, draft);
    let population = input.population(totals.n, &totals.size);
    draft.show(phrase![description, " This starts from ", population, ".", totals.left_out]);
    let codes = balance.codes.as_ref().map(|codes| CodeExhibits { codes, balance, sizes, verb });
    match &codes {
        Some(codes) => codes.show_model(input, totals.n, draft),
        None => ["terms", "selected", "penalty"].into_iter().for_each(|name| {
            let undefined = draft.undefined();
            draft.value(name, undefined)
        }),
    }
    show_cautions(input, balance, draft);
    let groups = groups_table(balance, sizes, verb, draft);
    draft.show(groups);
    let greatest_smd = show_comparability(input, balance, sizes, verb, draft);
    show_variables(balance, sizes, verb, draft);
    if let Some(codes) = codes.filter(|_| balance.sample.obstacle.is_none()) {
        codes.show(input, draft);
    }
    draft.greatest_of(greatest_smd, &[BALANCE.0, CODE_BALANCE.0], "smd_after");
    [CODE_BALANCE.0, STRONGEST.0].into_iter().for_each(|table| draft.omit_if_empty(table));
    if let Some(bins) = &balance.overlap {
        show_overlap(balance, bins, before, verb, draft);
    }
    RecordedSizes { n: totals.n, kept }
}

fn show_cautions(input: &Input, balance: &BalancedSample, draft: &mut Draft) {
    if let Some(obstacle) = balance.sample.obstacle {
        draft.show(caution(format!("No one is kept, because {obstacle}.")));
    }
    // Beside a small class, the caution would tell that its few are all in one group.
    if balance.is_firth
        && !balance.variables.iter().any(|variable| has_small_class(input, variable))
    {
        draft.show(caution("Some values of the variables occur in one group only, so the score is Firth’s penalised estimate. Those people have no counterpart, and are better excluded from the cohort."));
    }
}

/// Gives the cell of the greatest standardised difference.
fn show_comparability(
    input: &Input,
    balance: &BalancedSample,
    sizes: ArmSizes,
    verb: &str,
    draft: &mut Draft,
) -> CellId {
    let comparability = balance.sample.comparability;
    let basis = Basis::resting_on(sizes[..2].concat());
    let cells @ [auc, equipoise, smd] = comparability_cells(comparability, &basis, draft);
    draft.set_values(COMPARABILITY_VALUES, cells);
    if comparability.auc.is_none() {
        return smd;
    }
    let of_score = phrase![
        "The score has an area under the ROC curve of ",
        auc,
        ". The share in equipoise, with a preference score from 0.3 to 0.7, is ",
        equipoise,
        "."
    ];
    let words = format!(" After {verb}, the greatest absolute standardised difference is ");
    draft.show(match comparability.max_smd_after {
        Some(_) => phrase![
            of_score,
            words,
            smd,
            ".",
            rare_terms_note(input.policy).map(|note| format!(" {note}")).unwrap_or_default()
        ],
        None => of_score,
    });
    smd
}

fn show_variables(balance: &BalancedSample, sizes: ArmSizes, verb: &str, draft: &mut Draft) {
    let mut grid =
        balance_grid(format!("Balance before and after {verb}."), "Variable", &balance.names);
    let mut plotted = Vec::new();
    for variable in &balance.variables {
        let cells = VariableCells::new(variable, sizes, balance.is_weighted, draft);
        plotted.extend(cells.record(BALANCE.0, draft, &mut grid));
    }
    if balance.sample.obstacle.is_none() && !plotted.is_empty() {
        let denominator = match balance.denominator {
            SmdDenominator::OfExposed => format!("standard deviation of “{}”", balance.names[1].1),
            SmdDenominator::Pooled => "pooled standard deviation".to_owned(),
        };
        grid.note(format!("Means, or percentages. SMD, standardised mean difference, over the {denominator} before {verb}; under 0.1 counts as balanced."));
        draft.show(grid);
        let caption = format!("Absolute standardised mean differences before and after {verb}.");
        draft.show_figure("love", caption, Chart::Balance(plotted));
    }
}

fn show_overlap(
    balance: &BalancedSample,
    bins: &ScoreBins,
    before: [CountId; 2],
    verb: &str,
    draft: &mut Draft,
) {
    let series = [1, 0].map(|arm| {
        let counts = draft.partition(before[arm], &bins.people[arm]);
        (balance.names[arm].1.clone(), counts.into_iter().map(CellId::from).collect())
    });
    let (axis, meaning) = match bins.are_of_preference {
        true => (
            "Preference score",
            " It is what the propensity score would be if the groups were of one size.",
        ),
        false => ("Propensity score", ""),
    };
    let caption = format!("Overlap of the {} before {verb}.{meaning}", axis.to_lowercase());
    draft.show_figure("overlap", caption, Chart::Overlap(Overlap { axis, top: bins.top, series }));
}

fn record_sizes(balance: &BalancedSample, total: CountId, draft: &mut Draft) -> ArmSizes {
    let [before, kept, dropped] = &balance.sizes;
    let before = draft.margins(total, before.iter().flatten());
    let parts = [0, 1].map(|arm| draft.partition(before[arm], [&dropped[arm][0], &kept[arm][0]]));
    // A group that is kept whole gives way first, since other analyses may count it before sampling.
    let kept = [0, 1].map(|arm| match dropped[arm][0].rows {
        0 => parts[arm][1],
        _ => draft.keep(parts[arm][1], Keep::Headline),
    });
    let all_kept = draft.count_kept(&balance.all_kept, Keep::Headline);
    draft.sum(all_kept, kept);
    // If only a few are dropped, a group that loses no one would tell which they are in.
    let all_dropped = draft.count(dropped[0][0].with(&dropped[1][0]));
    draft.sum(all_dropped, [parts[0][0], parts[1][0]]);
    draft.value("kept", all_kept);
    [[before[0], before[1]], kept, [parts[0][0], parts[1][0]]]
}

fn groups_table(balance: &BalancedSample, sizes: ArmSizes, verb: &str, draft: &mut Draft) -> Grid {
    let headings = ["Group", "Before", "Kept", "Effective n"];
    let mut grid = Grid::new(format!("The groups before and after {verb}."), headings);
    for arm in [1, 0] {
        let (key, title) = &balance.names[arm];
        let [before, kept, _] = sizes.map(|counts| counts[arm]);
        let basis = Basis::revealing([kept]);
        let effective = draft.size_of_people(balance.effective_sizes[arm], &basis);
        let cells = [("n", before.into()), ("kept", kept.into()), ("effective_n", effective)];
        grid.row(title.as_str(), cells.map(|(_, cell)| phrase![cell]));
        draft.row("groups", key, cells);
        draft.label_arm(key, title);
    }
    grid.note(
        "The effective n is the number of unweighted people that would give the same precision.",
    );
    grid
}

fn has_small_class(input: &Input, variable: &VariableBalance) -> bool {
    let [unexposed, exposed] = &variable.counts[0];
    unexposed
        .iter()
        .zip(exposed)
        .any(|(one, other)| input.policy.is_small(one.people + other.people))
}

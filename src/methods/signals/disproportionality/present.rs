//! Who was screened, the prior, and the ranking with its notes and its figure.

use super::compute::SignalResults;
use super::shrinkage::Shrinkage;
use super::table::RankingTable;
use crate::base::text::{join, thousands};
use crate::methods::shared::dependence::STRATA;
use crate::methods::shared::disproportion::cells::{NOT_EVIDENCE, figure};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

const PRIOR_VALUES: [(&str, &str); 5] = [
    ("prior_alpha1", "α₁ = "),
    ("prior_beta1", ", β₁ = "),
    ("prior_alpha2", ", α₂ = "),
    ("prior_beta2", ", β₂ = "),
    ("prior_p", ", P = "),
];

pub(super) fn present(input: &Input, results: &SignalResults, draft: &mut Draft) {
    let (everyone, unknown) = input.record_rows(draft, &results.everyone, &results.unknown);
    let frequent = draft.size(results.frequent);
    draft.value("pairs", frequent);
    let mut table = RankingTable::new(input, results, everyone, draft);
    let mut summary = phrase!["Among ", input.population(everyone, &results.everyone), ", "];
    if let Some(cases) = input.frame.variables("cases").next() {
        draft.value("cases", table.cases());
        summary = phrase![summary, table.cases(), format!(" are cases (“{}”). ", cases.label)];
    }
    let (least, raised) = input.threshold("min_count");
    let rule = format!(" {} occur in at least {least} of them{raised}.", table.noun);
    draft.show(phrase![summary, frequent, rule, exclusions(input, results, unknown)]);
    let of_prior = record_prior(&results.shrinkage, everyone, draft);

    (0..results.ranking.len()).for_each(|place| table.record_row(place, draft));
    let RankingTable { mut grid, plotted, ranks, rank_by, .. } = table;
    draft.rank_rows("ranking", &ranks);
    if plotted.is_empty() {
        return draft.show(caution("Nothing occurs often enough to be ranked."));
    }
    if results.ranking.iter().any(|signal| !signal.measures.table.is_comparison()) {
        draft.show(caution("Some ratios are undefined, because everyone has the item or the outcome, which leaves no one to compare with."));
    }
    grid.print_first(plotted.len());
    add_notes(input, results, of_prior, &mut grid);
    draft.show_ranked(grid, &ranks);
    draft.show_ranked(figure(rank_by, plotted), &ranks);
}

/// Sentences on what was not counted, each with a space in front.
fn exclusions(input: &Input, results: &SignalResults, unknown: CountId) -> Phrase {
    let mut text = Phrase::default();
    if results.unknown.rows > 0 {
        text = phrase![" Left out were those with a missing value (", unknown, ")."];
    }
    if input.frame.rows() as u64 > results.everyone.rows + results.unknown.rows {
        text = text.then(" A person with several entries counts once.");
    }
    if !results.items.left_out.is_empty() {
        let lists = join(&results.items.left_out, "and");
        text = text.then(format!(" The codes that define the cases are not ranked: {lists}."));
    }
    text
}

/// Sets the prior's values, and gives a note on it.
fn record_prior(shrinkage: &Shrinkage, everyone: CountId, draft: &mut Draft) -> Phrase {
    let fitted = match &shrinkage.fitted {
        Ok(fitted) => fitted,
        Err(why) => return format!("There is no EBGM, since fitting its prior {why}.").into(),
    };
    let mut note =
        phrase!["EBGM, empirical Bayes geometric mean, with its 5% bound. Its prior was "];
    if shrinkage.is_given {
        note = note.then("given, and is ");
    } else {
        let pairs = draft.size(shrinkage.pairs);
        draft.value("prior_pairs", pairs);
        let source = format!("fitted to {} in these people (", shrinkage.database);
        note = phrase![note, source, pairs, " pairs seen), and is "];
    }
    let basis = &Basis::resting_on([everyone]);
    let of_prior = if shrinkage.is_given { &Basis::default() } else { basis };
    for ((name, words), value) in PRIOR_VALUES.into_iter().zip(fitted.prior.0) {
        let cell = draft.number(value, Format::Ratio, of_prior);
        draft.value(name, cell);
        note = phrase![note, words, cell];
    }
    // Each pair's term has a standard deviation of about 1.
    let se = (shrinkage.pairs as f64).sqrt();
    let uncertainty = Uncertainty { se, people: draft.members(everyone).people };
    let [best, second] = [Some(fitted.ln_likelihood), fitted.second_optimum]
        .map(|value| draft.estimate(value, uncertainty, Format::Decimals(2), basis));
    draft.value("prior_log_likelihood", best);
    draft.value("rival_log_likelihood", second);
    if fitted.second_optimum.is_some() {
        let start = "Another prior fits almost as well (log-likelihood ";
        let end = "), and would give other EBGMs, above all for rare pairs.";
        draft.show(caution(phrase![start, second, " against ", best, end]));
    }
    let boundary = " It lies at a boundary, so the data do not support two components.";
    phrase![
        note,
        " (log-likelihood ",
        best,
        ").",
        if fitted.is_at_boundary { boundary } else { "" }
    ]
}

fn add_notes(input: &Input, results: &SignalResults, of_prior: Phrase, grid: &mut Grid) {
    let ratio = match results.others {
        None => "Ratio, the item’s frequency among cases over that among the others; ",
        Some(_) => "",
    };
    let strata = input.listed(STRATA.name);
    let test = if strata.is_some() { "the stratified" } else { "Fisher’s exact" };
    grid.note(format!(
        "{ratio}ROR, reporting odds ratio; PRR, proportional reporting ratio; IC, information component, with its 2.5% bound; \
         q, {test} p adjusted for a false-discovery rate over all {} comparisons.",
        thousands(results.possible as u64)
    ));
    grid.note(of_prior);
    grid.note("Criteria, how many of the customary ones hold: ROR’s lower bound over 1, or PRR at least 2 with χ² at least 4, each on at least 3 cases; IC025 over 0; EB05 at least 2.");
    grid.explain_mark('†', "A cell is 0, so ½ was added to all four.");
    grid.note(match strata {
        Some(strata) => format!("Expected counts, IC, EBGM and q are stratified by {strata}; the other ratios are crude. {NOT_EVIDENCE}"),
        None => format!("Nothing is adjusted for confounding. {NOT_EVIDENCE}"),
    });
}

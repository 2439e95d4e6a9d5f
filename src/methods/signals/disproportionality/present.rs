//! Who was screened, the prior, and the ranking with its notes and its figure.

use super::compute::SignalResults;
use super::figures::{ranking_plot, volcano_plot};
use super::over_time::show_trend;
use super::shrinkage::Shrinkage;
use super::subgroups::show_subgroups;
use super::table::{CORRECTED, RankingCells};
use crate::base::text::{join, thousands};
use crate::methods::shared::dependence::STRATA;
use crate::methods::shared::disproportion::cells::NOT_EVIDENCE;
use crate::methods::shared::disproportion::direction::REVERSED_NOTE;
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
    let overall = &results.overall;
    let (everyone, unknown) = input.record_rows(draft, &overall.everyone, &overall.unknown);
    let frequent = draft.size(overall.frequent);
    draft.value("pairs", frequent);
    let mut cells = RankingCells::new(input, results, overall, everyone, draft);
    let mut summary = phrase!["Among ", input.population(everyone, &overall.everyone), ", "];
    if let Some(cases) = input.frame.variables("cases").next() {
        draft.value("cases", cells.cases());
        summary = phrase![summary, cells.cases(), format!(" are cases (“{}”). ", cases.label)];
    }
    let (least, raised) = input.threshold("min_count");
    let rule = format!(" {} occur in at least {least} of them{raised}.", cells.noun());
    draft.show(phrase![summary, frequent, rule, exclusions(input, results, unknown)]);
    let of_prior = record_prior(input, &results.shrinkage, everyone, draft);

    cells.record("ranking", "", draft);
    show_ranking(input, results, &cells, of_prior, draft);
    show_subgroups(input, results, everyone, &cells, draft);
    if let Some(trend) = &results.trend {
        show_trend(input, results, trend, everyone, draft);
    }
}

fn show_ranking(
    input: &Input,
    results: &SignalResults,
    cells: &RankingCells,
    of_prior: Phrase,
    draft: &mut Draft,
) {
    let shown = results.overall.shown(input);
    if shown == 0 {
        return draft.show(caution("Nothing occurs often enough to be ranked."));
    }
    if results.overall.signals.iter().any(|signal| !signal.measures.table.is_comparison()) {
        draft.show(caution("Some ratios are undefined, because everyone has the item or the outcome, which leaves no one to compare with."));
    }
    let mut grid = cells.grid(shown, cells.rows.len(), Phrase::default(), draft);
    add_notes(input, results, of_prior, &mut grid);
    draft.show_ranked(grid, &cells.ranks);
    draft.show_ranked(ranking_plot(input, results, cells, shown), &cells.ranks[..shown]);
    volcano_plot(results, cells).into_iter().for_each(|figure| draft.show(figure));
}

/// Sentences on what was not counted, each with a space in front.
fn exclusions(input: &Input, results: &SignalResults, unknown: CountId) -> Phrase {
    let mut text = Phrase::default();
    if results.overall.unknown.rows > 0 {
        text = phrase![" Left out were those with a missing value (", unknown, ")."];
    }
    if input.frame.rows() as u64 > results.overall.everyone.rows + results.overall.unknown.rows {
        text = text.then(" A person with several entries counts once.");
    }
    if !results.items.left_out.is_empty() {
        let lists = join(&results.items.left_out, "and");
        text = text.then(format!(" The codes that define the cases are not ranked: {lists}."));
    }
    text
}

/// Sets the prior's values, and gives a note on it.
fn record_prior(
    input: &Input,
    shrinkage: &Shrinkage,
    everyone: CountId,
    draft: &mut Draft,
) -> Phrase {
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
        let source = format!(
            "fitted to {} in these {} (",
            shrinkage.database,
            input.extraction.subjects.plural()
        );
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
        thousands(results.overall.possible as u64)
    ));
    grid.notes.extend(results.is_reversed.then(|| REVERSED_NOTE.into()));
    grid.note(of_prior);
    grid.note("Criteria, how many of the customary ones hold: ROR’s lower bound over 1, or PRR at least 2 with χ² at least 4, each on at least 3 cases; IC025 over 0; EB05 at least 2.");
    grid.explain_mark('†', CORRECTED);
    grid.note(match strata {
        Some(strata) => format!("Expected counts, IC, EBGM and q are stratified by {strata}; the other ratios are crude. {NOT_EVIDENCE}"),
        None => format!("Nothing is adjusted for confounding. {NOT_EVIDENCE}"),
    });
}

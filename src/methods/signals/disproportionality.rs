//! `disproportionality`: a ranking of items by how much more often than expected they go with
//! being a case, or with other items.

use super::crossing::MOST_PAIRS;
use super::members;
use super::pairs::{self, Against};
use super::shrinkage::Shrinkage;
use super::table::{Margins, Writer};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::Values;
use crate::methods::shared::dependence::STRATA;
use crate::methods::shared::disproportion::ranking::{Tables, rank};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::phrase;
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

pub static DISPROPORTIONALITY: Method = Method {
    signature: Signature {
        name: "disproportionality",
        summary: "Items that go with an outcome more often than expected",
        technique: "ranked items by disproportionality (reporting odds ratio, proportional reporting ratio and information component, with false-discovery rates) and by the empirical Bayes geometric mean (whose prior, unless given, was fitted to all codes of the items’ systems in these people)",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: false },
                meaning: "the items to rank",
            },
            Setting {
                name: "cases",
                role: Role::Variable(VariableRole::Cases),
                meaning: "the condition that makes someone a case",
            },
            Setting {
                name: "against",
                role: Role::Items { need_dates: false },
                meaning: "other items, each of which is paired with each of `items:`",
            },
            Setting {
                name: "min_count",
                role: Role::Option(OptionType::Count { default: 3 }),
                meaning: "the least `a` of a ranked row",
            },
            Setting {
                name: "rank_by",
                role: Role::Option(OptionType::Choice {
                    words: &[
                        "ic025",
                        "eb05",
                        "ror_lower",
                        "prr_lower",
                        "ic",
                        "ebgm",
                        "ror",
                        "prr",
                        "ratio",
                        "a",
                        "p",
                    ],
                    has_default: true,
                }),
                meaning: "the column that orders the ranking",
            },
            STRATA,
            Setting {
                name: "prior",
                role: Role::Option(OptionType::Prior),
                meaning: "α₁, β₁, α₂, β₂ and P of EBGM's prior, in place of fitting it",
            },
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"], &["cases", "against"]],
        at_most_one: &[&["cases", "against"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "cases",
                "pairs",
                "prior_log_likelihood",
                "rival_log_likelihood",
                "prior_alpha1",
                "prior_beta1",
                "prior_alpha2",
                "prior_beta2",
                "prior_p",
                "prior_pairs",
            ],
            tables: &[
                (
                    "ranking",
                    &[
                        "label",
                        "a",
                        "b",
                        "c",
                        "d",
                        "expected",
                        "ratio",
                        "ror",
                        "ror_corrected",
                        "ror_lower",
                        "ror_upper",
                        "prr",
                        "prr_lower",
                        "prr_upper",
                        "ic",
                        "ic025",
                        "ic975",
                        "ebgm",
                        "eb05",
                        "eb95",
                        "chi_squared",
                        "signals",
                        "criteria_met",
                        "p",
                        "log10_p",
                        "q",
                        "log10_q",
                    ],
                ),
                ("vary", &["ror", "ror_lower", "ror_upper", "a", "ic025"]),
            ],
        },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "ranking", estimate: Some(("Reporting odds ratio", true)) },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let frame = input.frame;
    let cases = frame.variables("cases").next();
    let (items, against) =
        match (frame.items("items"), frame.items("against"), cases.map(|cases| &cases.values)) {
            (Some(items), Some(others), _) => (items, Against::Items(others)),
            (Some(items), _, Some(Values::Condition(truths))) => (items, Against::Cases(truths)),
            _ => unreachable!("the signature requires items, and cases or other items"),
        };
    let pairs = pairs::count(input, items, against)?.ok_or_else(|| {
        let help = "cut codes with `length:`, or choose fewer";
        input.past_limit("items", "pairs", MOST_PAIRS, help)
    })?;
    let (least, raised) = input.threshold("min_count");
    let shrinkage = Shrinkage::new(input, &pairs, items, against)?;
    let prior = shrinkage.prior();
    let tables =
        Tables { count: pairs.seen.len(), at: |at| pairs.table(at), family: pairs.possible() };
    let (ranking, total) = rank(input, &tables, least, prior);

    let chosen = Vec::from_iter(ranking.iter().map(|ranked| pairs.seen[ranked.at]));
    let counted = members::count(&pairs, &chosen, cases.is_some(), input.policy);

    let (n, unknown) = input.record_rows(draft, &pairs.everyone, &pairs.unknown);
    let reached = draft.size(total);
    draft.value("pairs", reached);
    let margins = Margins::new(draft, n, counted.items, counted.outcomes);
    let mut summary = phrase!["Among ", input.population(n, &pairs.everyone)];
    if let Some(cases) = cases {
        let count = margins.outcomes[&0][0];
        draft.value("cases", count);
        summary = phrase![
            summary,
            ", ",
            count,
            format!(" are cases (“{}”). ", cases.label),
            reached,
            " items occur in at least "
        ];
        summary = phrase![summary, format!("{least} of them{raised}.")];
    } else {
        summary = phrase![
            summary,
            ", ",
            reached,
            format!(" pairs occur in at least {least} of them{raised}.")
        ];
    }
    if pairs.unknown.rows > 0 {
        summary = phrase![summary, " Left out were those with a missing value (", unknown, ")."];
    }
    if frame.rows() as u64 > pairs.everyone.rows + pairs.unknown.rows {
        summary = summary.then(" A person with several entries counts once.");
    }
    if !items.left_out.is_empty() {
        summary = summary.then(format!(
            " The codes that define the cases are not ranked: {}.",
            join(&items.left_out, "and")
        ));
    }
    draft.show(summary);

    let (kept, shown) = input.kept_and_shown();
    let note = shrinkage.describe(draft, n);
    let mut writer =
        Writer::new(input, items, against, margins, prior, total.min(kept).min(shown), total);
    for (place, (ranked, cells)) in ranking.iter().zip(&counted.cells).enumerate() {
        writer.row(
            draft,
            chosen[place],
            pairs.table(ranked.at),
            cells,
            ranked.tests,
            place < shown,
        );
    }
    writer.finish(draft, tables.family, note);
    Ok(())
}

//! `comorbidity`: pairs of terms that people have together more often than their own chances of each
//! would give. It is a reconstruction of the test of Lemmon et al. 2021.

mod chances;
mod clusters;
mod covariates;
mod pairs;
mod power;
mod table;
mod terms;
mod trajectory;

use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::memory;
use crate::base::text::{join, thousands};
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::phrase;
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::{Basis, Draft, Format};
use chances::Chances;
use covariates::Covariates;
use pairs::Search;
use table::Writer;
use terms::Terms;

/// With more terms, a study with `focus:` tests only that term's pairs, and one without is refused.
const MOST_BESIDE_FOCUS: usize = 6000;
const MOST_TERMS: usize = 12_000;
/// Terms times groups of people who are alike in the covariates.
const MOST_CHANCES: usize = 600_000_000;

pub static COMORBIDITY: Method = Method {
    signature: Signature {
        name: "comorbidity",
        summary: "Terms that go together, given each person's chance of each",
        technique: "tested all pairs of terms against a Poisson binomial null, with Bonferroni’s correction",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: false },
                meaning: "the terms to pair",
            },
            Setting {
                name: "adjust",
                role: Role::Variable(VariableRole::Covariate),
                meaning: "the variables that each term's chance depends on",
            },
            Setting {
                name: "min_people",
                role: Role::Option(OptionType::Count { default: 15 }),
                meaning: "the fewest people with a term for it to be tested",
            },
            Setting {
                name: "alpha",
                role: Role::Option(OptionType::Share { default: None }),
                meaning: "the p-value that a pair must be under, in place of Bonferroni's",
            },
            Setting {
                name: "min_gap",
                role: Role::Option(OptionType::Length),
                meaning: "the time that must pass for one term to count as after another",
            },
            Setting {
                name: "focus",
                role: Role::Option(OptionType::Keys { count: 1 }),
                meaning: "the item whose trajectory is drawn",
            },
            Setting {
                name: "pair",
                role: Role::Option(OptionType::Keys { count: 2 }),
                meaning: "two items whose test is set against stratified χ²",
            },
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        at_most_one: &[],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "terms",
                "tested",
                "significant",
                "directed",
                "log10_alpha",
                "clusters",
                "description_length",
                "focus",
            ],
            tables: &[
                (
                    "pairs",
                    &["label", "observed", "expected", "ratio", "z", "p", "log10_p", "significant"],
                ),
                ("flux", table::FLUX_COLUMNS),
                ("clusters", &["label", "people", "cluster", "degree"]),
                ("influence", &["terms", "percent"]),
                ("trajectory", table::FLUX_COLUMNS),
                (
                    "power",
                    &[
                        "n",
                        "log10_p",
                        "stratum",
                        "stratum_n",
                        "chi_squared_log10_p",
                        "mantel_haenszel_log10_p",
                    ],
                ),
                ("vary", &["observed", "expected", "ratio", "log10_p"]),
            ],
        },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "pairs", estimate: None },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (everyone, (least, raised)) = (input.one_entry_each()?, input.threshold("min_people"));
    let terms = Terms::new(input, least);
    let (focus, pair, count) =
        (terms.named(input, "focus")?.pop(), terms.named(input, "pair")?, terms.items.len());
    let help = "raise `min_people:`, cut codes with `length:`, or name one term with `focus:`";
    if count > MOST_TERMS && focus.is_none() {
        return Err(input.past_limit("items", "terms", MOST_TERMS, help));
    }
    let variables = Vec::from_iter(input.frame.variables("adjust"));
    let covariates =
        Covariates::new(input, &variables, &Vec::from_iter(0..input.frame.rows()), count)?;
    if count * covariates.grouped.sizes.len() > MOST_CHANCES {
        let help = "raise `min_people:`, or adjust for fewer variables";
        return Err(input.past_limit("items", "terms times kinds of people", MOST_CHANCES, help));
    }
    let work = format!("the chances of {} terms", thousands(count as u64));
    memory::claim(size_of::<f64>() * count * covariates.grouped.sizes.len(), &work)
        .map_err(|error| error.at(input.analysis.span_of("items")))?;
    let (n, _) = input.record_rows(draft, &everyone, Count::default());
    let chances = Chances::new(input, &terms, &covariates);
    let search = Search::new(input, &terms, &chances);
    let only = focus.filter(|_| count > MOST_BESIDE_FOCUS);
    let found = search.run(only);

    let [term_count, tested, significant] =
        [count, found.tested, found.significant.len()].map(|size| draft.size(size));
    let level = draft.number(
        Some(search.ln_alpha / std::f64::consts::LN_10).filter(|_| count > 1),
        Format::Decimals(1),
        &Basis::default(),
    );
    [
        ("terms", term_count),
        ("tested", tested),
        ("significant", significant),
        ("log10_alpha", level),
    ]
    .into_iter()
    .for_each(|(name, cell)| draft.value(name, cell));
    let start = phrase![
        "Among ",
        input.population(n, &everyone),
        ", ",
        term_count,
        format!(" terms occur in at least {least} people{raised}.")
    ];
    if count < 2 {
        draft.show(start);
        draft.show(caution(
            "There are no pairs to test, because fewer than two terms occur often enough.",
        ));
        return Ok(());
    }
    let given = match input.labels("adjust") {
        labels if labels.is_empty() => {
            "Nothing is adjusted for, so everyone has the same chance of a term.".to_owned()
        }
        labels => format!(
            "Each person’s chance of each term comes from a logistic model on {}.",
            join(labels, "and")
        ),
    };
    let which = if only.is_some() { " pairs that hold the term in focus, " } else { " pairs, " };
    let rule = if input.analysis.number("alpha").is_some() {
        "the level given"
    } else {
        "Bonferroni’s level for all pairs"
    };
    draft.show(phrase![
        start,
        format!(" {given} Of "),
        tested,
        which,
        significant,
        format!(" occur together more often than those chances give, at {rule} (log₁₀ p under "),
        level,
        ")."
    ]);

    let mut writer = Writer::new(input, draft, &search, n, found.significant.len());
    writer.pairs(&found);
    if let Some(focus) = focus {
        trajectory::write(&mut writer, &found, focus);
    }
    clusters::write(&mut writer, &found, focus, only.is_none());
    chances.write_influence(writer.draft, &variables);
    if let [one, other] = pair[..] {
        power::write(input, draft, n, &terms, [one, other], &variables)?;
    }
    Ok(())
}

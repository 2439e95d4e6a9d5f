//! `logistic`: crude and adjusted odds ratios.

use libm::exp;
use rayon::prelude::*;

use super::terms::{Predictor, Term, predictors};
use super::yes_or_no::{self, CENSORED, Outcome, Status};
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::methods::{Input, Method, caution};
use crate::phrase;
use crate::plan::{Role, Setting, Signature, Yields};
use crate::results::*;
use crate::stats::logistic::{Coefficient, Fit, fit};
use crate::stats::{Z_95, tails};

const COLUMNS: &[&str] = &[
    "n",
    "events",
    "coefficient",
    "se",
    "odds_ratio",
    "lower",
    "upper",
    "p",
    "log10_p",
    "method",
    "reason",
];
/// Below this many of the rarer outcome for each term, estimates are unstable.
const EVENTS_A_TERM: u64 = 10;

pub static LOGISTIC: Method = Method {
    signature: Signature {
        name: "logistic",
        summary: "Crude and adjusted odds ratios",
        settings: &[
            Setting {
                name: "outcome",
                role: Role::Outcome,
                meaning: "a condition, or an `outcome` declaration",
            },
            Setting {
                name: "exposure",
                role: Role::Exposure,
                meaning: "the variables of interest",
            },
            Setting {
                name: "adjust",
                role: Role::Covariate,
                meaning: "the variables to adjust for",
            },
            Setting {
                name: "reference",
                role: Role::Reference,
                meaning: "the level that a category's others are compared with",
            },
            CENSORED,
        ],
        at_least_one: &[&["outcome"], &["exposure", "adjust"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete", "n_censored", "n_not_at_risk", "events", "intercept"],
            tables: &[("crude", COLUMNS), ("adjusted", COLUMNS)],
        },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let frame = input.frame;
    let is_complete =
        |row: usize| frame.variables.iter().all(|variable| variable.values.is_known(row));
    let outcome = yes_or_no::classify(input, is_complete)?;
    let case_of = |row: usize| {
        if let Status::Used { is_case, .. } = outcome.rows[row] { Some(is_case) } else { None }
    };
    let is_used: Vec<bool> = (0..frame.rows()).map(|row| case_of(row).is_some()).collect();
    let predictors = predictors(input, &is_used)?;

    let used = frame.count(|row| is_used[row]);
    let (n, incomplete) =
        input.record_rows(draft, used, frame.count(|row| outcome.rows[row] == Status::Incomplete));
    let by_outcome = frame.tally(2, |row| case_of(row).map(usize::from));
    let outcomes = draft.margins(n, by_outcome.iter().copied());
    draft.value("events", outcomes[1]);
    let start = phrase![
        format!("Logistic regression of “{}” among ", outcome.label),
        input.population(n, used)
    ];
    let left_out = left_out(input, draft, &outcome, incomplete);
    draft.show(phrase![start, ", with ", outcomes[1], " cases.", left_out]);

    let cases: Vec<bool> = (0..frame.rows()).filter_map(case_of).collect();
    let people: Vec<u32> = frame
        .person
        .iter()
        .zip(&is_used)
        .filter(|(_, is_used)| **is_used)
        .map(|(person, _)| *person)
        .collect();
    let clusters = (used.rows > used.people).then_some(people.as_slice());
    let obstacle = match (by_outcome[0].rows, by_outcome[1].rows) {
        (0, 0) => Some("there is no one to analyse"),
        (_, 0) => Some("no one has the outcome"),
        (0, _) => Some("everyone has the outcome"),
        _ => None,
    };
    let fit_of = |predictors: &[Predictor]| {
        let columns: Vec<&[f64]> = predictors
            .iter()
            .flat_map(|own| &own.terms)
            .map(|term| term.column.as_slice())
            .collect();
        let failure = if clusters.is_some() {
            "the fit did not converge, or had too few people"
        } else {
            "the fit did not converge"
        };
        obstacle.map_or_else(|| fit(&columns, &cases, clusters).ok_or(failure), Err)
    };
    let adjusted = fit_of(&predictors);
    let crude: Vec<_> = predictors.par_chunks(1).map(fit_of).collect();

    let mut writer = Writer::new(draft, outcome.label, outcomes, predictors.len() > 1);
    let mut first_term = 0;
    for (predictor, crude) in predictors.iter().zip(&crude) {
        let cells = frame.tally(2 * predictor.classes.len(), |row| {
            Some(2 * predictor.class_of[row]? + usize::from(case_of(row)?))
        });
        writer.predictor(
            predictor,
            n,
            &cells,
            [Model { fit: crude, first_term: 0 }, Model { fit: &adjusted, first_term }],
        );
        first_term += predictor.terms.len();
    }
    let is_whole = |fit: &&Fit| fit.coefficients.iter().all(Option::is_some);
    let intercept = adjusted.as_ref().ok().filter(is_whole).map(|fit| fit.intercept);
    let intercept = writer.draft.number(
        intercept,
        Format::Decimals(3),
        &Basis::revealing(writer.all_counts.iter().copied()),
    );
    writer.draft.value("intercept", intercept);
    if let Some(obstacle) = obstacle {
        draft.show(caution(format!("There are no estimates, because {obstacle}.")));
        return Ok(());
    }
    if first_term > 1
        && by_outcome[0].rows.min(by_outcome[1].rows) < EVENTS_A_TERM * first_term as u64
    {
        writer.draft.show(caution(format!("There are fewer than {EVENTS_A_TERM} cases or non-cases for each term, so the adjusted estimates may be unstable.")));
    }
    writer.finish(clusters.is_some());
    Ok(())
}

/// Sets the values that count the entries left out, and says why they were.
fn left_out(input: &Input, draft: &mut Draft, outcome: &Outcome, incomplete: CountId) -> Phrase {
    let mut count = |name: &str, status: Status| {
        let id = draft.count(input.frame.count(|row| outcome.rows[row] == status));
        draft.value(name, id);
        id
    };
    let reasons = [
        (
            Status::NotAtRisk,
            count("n_not_at_risk", Status::NotAtRisk),
            "those with no time at risk",
        ),
        (Status::Incomplete, incomplete, "those with a missing value"),
        (
            Status::Censored,
            count("n_censored", Status::Censored),
            "non-cases whose follow-up was cut short",
        ),
    ];
    // The cohort's size less `n` tells how many were left out in all.
    let in_all = input.frame.count(|row| !matches!(outcome.rows[row], Status::Used { .. }));
    let in_all = draft.count_kept(in_all, Keep::Headline);
    draft.sum(in_all, reasons.map(|(_, id, _)| id));
    let mut sentence = Phrase::default();
    for (_, id, reason) in reasons.into_iter().filter(|(status, ..)| outcome.rows.contains(status))
    {
        let link = if sentence.0.is_empty() { " Left out were " } else { ", and " };
        sentence = phrase![sentence, link, reason, " (", id, ")"];
    }
    let stop = if sentence.0.is_empty() { "" } else { "." };
    let cut_short = input
        .frame
        .count(|row| matches!(outcome.rows[row], Status::Used { is_cut_short: true, .. }));
    match (cut_short.rows, outcome.is_followed) {
        (0, true) => sentence.then(stop),
        (0, false) => phrase![
            sentence,
            stop,
            " The outcome is a condition, and takes no account of time at risk."
        ],
        _ => phrase![
            sentence,
            stop,
            " Those whose follow-up was cut short count as non-cases, which can bias the estimates."
        ],
    }
}

/// A fit, and where one predictor's terms start in it.
#[derive(Clone, Copy)]
struct Model<'a> {
    fit: &'a Result<Fit, &'static str>,
    first_term: usize,
}

impl Model<'_> {
    /// Whether no other predictor has an estimate, so that the model is the crude one.
    fn is_only(self, predictor: &Predictor) -> bool {
        let own = self.first_term..self.first_term + predictor.terms.len();
        let mut all = self.fit.iter().flat_map(|fit| &fit.coefficients).enumerate();
        all.all(|(term, coefficient)| own.contains(&term) || coefficient.is_none())
    }

    fn coefficient(
        self,
        predictor: &Predictor,
        position: usize,
    ) -> Result<(Coefficient, bool), &'static str> {
        let fit = self.fit.as_ref().map_err(|reason| *reason)?;
        let found = fit.coefficients[self.first_term + position]
            .ok_or("it cannot be told apart from other terms");
        predictor
            .obstacle(&predictor.terms[position])
            .map_or(found, Err)
            .map(|coefficient| (coefficient, fit.is_firth))
    }
}

struct Writer<'a> {
    draft: &'a mut Draft,
    outcome: &'a str,
    /// The non-cases and the cases.
    outcomes: Vec<CountId>,
    has_several: bool,
    grid: Grid,
    plotted: Vec<IntervalRow>,
    all_counts: Vec<CountId>,
    reasons: Vec<String>,
    uses_firth: bool,
}

impl<'a> Writer<'a> {
    fn new(
        draft: &'a mut Draft,
        outcome: &'a str,
        outcomes: Vec<CountId>,
        has_several: bool,
    ) -> Self {
        let headings: &[&str] = match has_several {
            true => {
                &["Variable", "Cases / n", "Crude OR (95% CI)", "p", "Adjusted OR (95% CI)", "p"]
            }
            false => &["Variable", "Cases / n", "OR (95% CI)", "p"],
        };
        let grid = Grid::new(format!("Odds ratios for “{outcome}”."), headings.iter().copied());
        let (plotted, reasons) = Default::default();
        Writer {
            draft,
            outcome,
            all_counts: outcomes.clone(),
            outcomes,
            has_several,
            grid,
            plotted,
            reasons,
            uses_firth: false,
        }
    }

    /// `cells` are the non-cases and the cases of each class in turn.
    fn predictor(
        &mut self,
        predictor: &Predictor,
        n: CountId,
        cells: &[Count],
        models: [Model; 2],
    ) {
        let sizes = self.draft.partition(n, predictor.classes.iter().map(|class| class.size));
        let table = self.draft.cross(&sizes, &self.outcomes, cells);
        self.all_counts.extend(table.iter().flatten());
        let label = &predictor.variable.label;
        let counts = |class: usize| phrase![table[class][1], " / ", sizes[class]];
        let reference =
            predictor.classes.first().map(|class| class.title.as_deref().unwrap_or("A rare level"));
        if let (true, Some(reference)) = (predictor.is_category(), reference) {
            self.grid.row(label.as_str(), []);
            let ones = [phrase!["1 (reference)"], phrase![], phrase!["1 (reference)"]];
            self.grid.indented_row(
                reference,
                [counts(0)].into_iter().chain(ones.into_iter().take(if self.has_several {
                    3
                } else {
                    1
                })),
            );
        }
        for (position, term) in predictor.terms.iter().enumerate() {
            let Some(level) = &predictor.classes[term.class].title else { continue };
            let four: Vec<CountId> =
                [&table[0], &table[term.class]].into_iter().flatten().copied().collect();
            let exact = Basis { reveals: four.clone(), rests_on: self.outcomes.clone() };
            let loose = Basis::resting_on(four.into_iter().chain(self.outcomes.clone()));
            let bases =
                [predictor.is_discrete, predictor.is_discrete && models[1].is_only(predictor)]
                    .map(|is_exact| if is_exact { &exact } else { &loose });
            let title = if predictor.is_category() {
                format!("{label}: {level} vs {}", reference.unwrap_or_default())
            } else {
                label.clone()
            };
            let counted = predictor.is_discrete.then(|| {
                [("n", sizes[term.class].into()), ("events", table[term.class][1].into())]
            });

            let mut line = vec![if predictor.is_discrete { counts(term.class) } else { phrase![] }];
            let mut marks = Vec::new();
            for ((name, model), basis) in ["crude", "adjusted"].into_iter().zip(models).zip(bases) {
                let found = model.coefficient(predictor, position);
                let (interval, p) = self.estimate(name, term, found, counted, basis);
                if let Err(reason) = found {
                    let reason = format!("{title} has no estimate, because {reason}.");
                    self.reasons.extend((self.reasons.last() != Some(&reason)).then_some(reason));
                }
                if self.has_several || name == "adjusted" {
                    let is_firth = found.is_ok_and(|(_, is_firth)| is_firth);
                    self.uses_firth |= is_firth;
                    line.extend([
                        Phrase::interval(interval, Scale::Ratio).then(if is_firth {
                            "†"
                        } else {
                            ""
                        }),
                        p.into(),
                    ]);
                    marks.push(interval);
                }
            }
            let unit = match term.key.as_str() {
                _ if predictor.is_discrete => "",
                "age" => ", per year",
                _ => ", per unit",
            };
            match predictor.is_category() {
                true => self.grid.indented_row(level.as_str(), line),
                false => self.grid.row(format!("{label}{unit}"), line),
            }
            self.plotted.push(IntervalRow { label: title + unit, marks });
        }
        if predictor.classes.iter().any(|class| class.title.is_none()) {
            self.grid
                .note(format!("Rare levels of “{label}” are in the model, but are not named."));
        }
    }

    /// Adds a row to a table, and gives its odds ratio with bounds, and its p-value.
    fn estimate(
        &mut self,
        table: &str,
        term: &Term,
        found: Result<(Coefficient, bool), &'static str>,
        counts: Option<[(&'static str, CellId); 2]>,
        basis: &Basis,
    ) -> ([CellId; 3], CellId) {
        let draft = &mut *self.draft;
        let coefficient = found.ok().map(|(coefficient, _)| coefficient);
        let interval = [0.0, -Z_95, Z_95].map(|z| {
            draft.number(
                coefficient.map(|own| exp(own.estimate + z * own.se)),
                Format::Ratio,
                basis,
            )
        });
        let [p, log10_p] = draft.p_value(
            coefficient.map(|own| tails::ln_normal_two_sided(own.estimate / own.se)),
            basis,
        );
        let remark = match found {
            Ok((_, is_firth)) => (
                "method",
                draft
                    .text(if is_firth { "Firth" } else { "maximum likelihood" }, &Basis::default()),
            ),
            Err(reason) => ("reason", draft.text(reason, &Basis::default())),
        };
        let cells = [
            (
                "coefficient",
                draft.number(coefficient.map(|own| own.estimate), Format::Decimals(3), basis),
            ),
            ("se", draft.number(coefficient.map(|own| own.se), Format::Decimals(3), basis)),
            ("odds_ratio", interval[0]),
            ("lower", interval[1]),
            ("upper", interval[2]),
            ("p", p),
            ("log10_p", log10_p),
            remark,
        ];
        draft.row(table, &term.key, cells.into_iter().chain(counts.into_iter().flatten()));
        (interval, p)
    }

    fn finish(mut self, is_clustered: bool) {
        let clustered = if is_clustered { ", with errors clustered by person" } else { "" };
        self.grid.note(format!("OR, odds ratio; CI, Wald confidence interval{clustered}."));
        if self.has_several {
            self.grid.note("A crude ratio is for the variable alone, in the same people. An adjusted one is from a model with all the variables.");
        }
        if self.uses_firth {
            self.grid.note("† Firth’s penalised estimate: the data are separated, so maximum likelihood has no finite answer.");
        }
        if !self.reasons.is_empty() {
            self.draft.show(caution(self.reasons.join(" ")));
        }
        self.draft.show(self.grid);
        let series: &[&str] =
            if self.has_several { &["Crude", "Adjusted"] } else { &["Odds ratio"] };
        let kinds = if self.has_several { "Crude and adjusted odds ratios" } else { "Odds ratios" };
        let series = series.iter().map(|name| (*name).to_owned()).collect();
        self.draft.show(Figure {
            name: "forest",
            caption: format!("{kinds} for “{}”, with 95% confidence intervals.", self.outcome)
                .into(),
            chart: Chart::Intervals(Intervals {
                axis: "Odds ratio".to_owned(),
                scale: Scale::Ratio,
                series,
                rows: self.plotted,
            }),
        });
    }
}

//! The tables and the forest plot of a model's crude and adjusted ratios.

use libm::exp;

use super::models::Models;
use crate::base::text::capitalised;
use crate::methods::shared::dependence::{Dependence, FEW_CLUSTERS};
use crate::methods::shared::input::{Input, caution};
use crate::methods::shared::person_years::{PersonYears, person_years_by};
use crate::methods::shared::rows::{Rows, Totals};
use crate::methods::shared::terms::{Predictor, Term};
use crate::phrase;
use crate::results::*;
use crate::stats::fit::{Coefficient, Failure, Fit, Gap};
use crate::stats::{Z_95, tails};

/// Below this many of the rarer outcome for each term, estimates are unstable.
const EVENTS_A_TERM: u64 = 10;

pub(super) struct Measure {
    pub column: &'static str,
    pub name: &'static str,
    pub letters: &'static str,
    /// What those with the outcome are called.
    pub events: &'static str,
}

/// A term's coefficient and whether it is Firth's, or why it has none.
type Found = Result<(Coefficient, bool), &'static str>;

pub(super) struct Estimates<'a> {
    input: &'a Input<'a>,
    pub draft: &'a mut Draft,
    measure: Measure,
    outcome: &'a str,
    rows: &'a Rows,
    pub totals: &'a Totals,
    dependence: &'a Dependence,
    others: CountId,
    pub events: CountId,
    /// For each predictor written so far, its classes' counts without and with the outcome.
    pub counts: Vec<Vec<CountId>>,
    has_several: bool,
    grid: Grid,
    plotted: Vec<IntervalRow>,
    reasons: Vec<String>,
    uses_firth: bool,
}

impl<'a> Estimates<'a> {
    pub fn new(
        input: &'a Input<'a>,
        draft: &'a mut Draft,
        measure: Measure,
        outcome: &'a str,
        rows: &'a Rows,
        totals: &'a Totals,
        dependence: &'a Dependence,
    ) -> Self {
        let others = match input.frame.is_split {
            true => totals.size.without(&totals.events),
            false => input.frame.count(|row| rows.case_of(row) == Some(false)),
        };
        let margins = draft.margins(totals.n, [&others, &totals.events]);
        draft.keep(margins[1], Keep::Headline);
        draft.value("events", margins[1]);
        let (counts, has_several, grid, plotted, reasons, uses_firth) = Default::default();
        let (others, events) = (margins[0], margins[1]);
        Estimates {
            input,
            draft,
            measure,
            outcome,
            rows,
            totals,
            dependence,
            others,
            events,
            counts,
            has_several,
            grid,
            plotted,
            reasons,
            uses_firth,
        }
    }

    fn is_over_time(&self) -> bool {
        self.input.analysis.method.yields.values.contains(&"person_years")
    }

    pub fn write(&mut self, predictors: &[Predictor], models: &Result<Models, &'static str>) {
        self.has_several = predictors.len() > 1;
        let (Measure { name, letters, events, .. }, kinds) =
            (&self.measure, ["Crude ", "Adjusted "]);
        let counted = format!(
            "{} / {}",
            capitalised(events),
            if self.is_over_time() { "person-years" } else { "n" }
        );
        let kinds = if self.has_several { &kinds[..] } else { &[""] };
        let ratios =
            kinds.iter().flat_map(|kind| [format!("{kind}{letters} (95% CI)"), "p".to_owned()]);
        let caption = format!("{}s for “{}”.", capitalised(name), self.outcome);
        self.grid = Grid::new(caption, ["Variable".to_owned(), counted].into_iter().chain(ratios));

        let adjusted = models.as_ref().ok().and_then(|models| models.adjusted.as_ref().ok());
        let estimated = |terms: std::ops::Range<usize>| {
            adjusted.map_or(0, |fit| fit.coefficients[terms].iter().flatten().count())
        };
        let is_in =
            |position: usize| models.as_ref().map_or(true, |own| own.is_adjusted_for[position]);
        let all_terms = (0..predictors.len())
            .filter(|at| is_in(*at))
            .map(|at| predictors[at].terms.len())
            .sum();
        let mut first_term = 0;
        for (position, predictor) in predictors.iter().enumerate() {
            let found = |term: usize| {
                let models = models.as_ref().map_err(|reason| *reason);
                let fits = [
                    Some(models.map(|own| (&own.crude[position], term))),
                    is_in(position).then(|| models.map(|own| (&own.adjusted, first_term + term))),
                ];
                fits.into_iter()
                    .flatten()
                    .map(|fit| {
                        fit.and_then(|(fit, at)| {
                            self.coefficient(fit, at, predictor.obstacle(&predictor.terms[term]))
                        })
                    })
                    .collect()
            };
            let found: Vec<Vec<Found>> = (0..predictor.terms.len()).map(found).collect();
            let terms = if is_in(position) { found.len() } else { 0 };
            // Where nothing else has an estimate, the adjusted model is the crude one.
            let is_alone = estimated(first_term..first_term + terms) == estimated(0..all_terms);
            self.predictor(predictor, &found, is_alone);
            first_term += terms;
        }
        let rarer = match self.is_over_time() {
            true => self.totals.events.rows,
            false => self.totals.events.rows.min(self.totals.size.rows - self.totals.events.rows),
        };
        if models.is_ok() && all_terms > 1 && rarer < EVENTS_A_TERM * all_terms as u64 {
            let noun = if self.is_over_time() { "events" } else { "cases or non-cases" };
            self.draft.show(caution(format!("There are fewer than {EVENTS_A_TERM} {noun} for each term, so the adjusted estimates may be unstable.")));
        }
    }

    fn coefficient(
        &self,
        fit: &Result<Fit, Failure>,
        term: usize,
        obstacle: Option<&'static str>,
    ) -> Found {
        let fit = fit.as_ref().map_err(|failure| match failure {
            Failure::NoConvergence => "the fit did not converge",
            Failure::TooFewClusters => "there are too few people or clusters for robust errors",
        });
        let fit = obstacle.map_or(fit, Err)?;
        match fit.coefficients[term] {
            Ok(coefficient) => Ok((coefficient, fit.is_firth)),
            Err(Gap::Infinite) => Err(
                "a group that it compares has none of the events, so the ratio would be zero or infinite",
            ),
            Err(Gap::WithoutError) => {
                Err("too few people or clusters bear on it for a robust error")
            }
            Err(Gap::Aliased) if self.dependence.strata.is_some() => {
                Err("it does not vary within strata, or cannot be told apart from other terms")
            }
            Err(Gap::Aliased) => Err("it cannot be told apart from other terms"),
        }
    }

    /// Each class's size, and its counts without and with the outcome.
    fn tabulate(&mut self, predictor: &Predictor) -> (Vec<CountId>, Vec<Vec<CountId>>) {
        let (frame, classes) = (self.input.frame, &predictor.classes);
        let mut cells = frame.tally(2 * classes.len(), |row| {
            Some(2 * predictor.class_of(row)? + usize::from(self.rows.case_of(row)?))
        });
        if frame.is_split {
            cells
                .chunks_mut(2)
                .zip(classes)
                .for_each(|(pair, class)| pair[0] = class.size.without(&pair[1]));
        }
        let sizes = classes.iter().map(|class| &class.size);
        if sizes.clone().map(|size| size.rows).sum::<u64>() == self.totals.size.rows {
            let sizes = self.draft.partition(self.totals.n, sizes);
            let table = self.draft.cross(&sizes, &[self.others, self.events], &cells);
            return (sizes, table);
        }
        // An entry that changes class is in several, so only the events add up.
        let sizes: Vec<CountId> = sizes.map(|size| self.draft.count(size)).collect();
        let lines = sizes.iter().zip(cells.chunks(2));
        let table: Vec<_> = lines.map(|(size, pair)| self.draft.partition(*size, pair)).collect();
        self.draft.sum(self.events, table.iter().map(|line| line[1]));
        (sizes, table)
    }

    fn predictor(&mut self, predictor: &Predictor, found: &[Vec<Found>], is_alone: bool) {
        let (sizes, table) = self.tabulate(predictor);
        // Every ratio of the variable would be coarsened with its reference.
        for count in table.iter().take(1).flatten().chain(sizes.first()) {
            self.draft.keep(*count, Keep::Margin);
        }
        self.counts.push(table.concat());
        let years = (self.is_over_time() && predictor.is_discrete).then(|| {
            let years = person_years_by(self.input, sizes.len(), |row| predictor.class_of(row));
            let cell = |(class, years): (usize, PersonYears)| {
                years.write(self.draft, sizes[class], table[class][1])
            };
            years.into_iter().enumerate().map(cell).collect::<Vec<_>>()
        });
        let label = &predictor.variable.label;
        let counts = |class: usize| {
            phrase![
                table[class][1],
                " / ",
                years.as_ref().map_or(sizes[class].into(), |years| years[class])
            ]
        };
        let reference =
            predictor.classes.first().map(|class| class.title.as_deref().unwrap_or("A rare level"));
        let has_rows_of_levels = predictor.is_category()
            || predictor.is_discrete
                && self.is_over_time()
                && predictor.variable.group == "exposure";
        if let (true, Some(reference)) = (has_rows_of_levels, reference) {
            self.grid.row(label.as_str(), []);
            let ones = [phrase!["1 (reference)"], phrase![], phrase!["1 (reference)"]];
            let has_both = self.has_several && found.iter().all(|own| own.len() > 1);
            self.grid.indented_row(
                reference,
                [counts(0)].into_iter().chain(ones.into_iter().take(if has_both { 3 } else { 1 })),
            );
        }
        for (term, found) in predictor.terms.iter().zip(found) {
            let Some(level) = &predictor.classes[term.class].title else { continue };
            let four = [&table[0][..], &table[term.class]].concat();
            let exact =
                Basis { reveals: four.clone(), ..Basis::resting_on([self.others, self.events]) };
            let loose = Basis::resting_on(four.into_iter().chain([self.others, self.events]));
            let bases = [true, is_alone]
                .map(|is_crude| if is_crude && predictor.is_discrete { &exact } else { &loose });
            let title = match predictor.is_category() {
                true => format!("{label}: {level} vs {}", reference.unwrap_or_default()),
                false => label.clone(),
            };
            let mut counted =
                vec![("n", sizes[term.class].into()), ("events", table[term.class][1].into())];
            counted.extend(years.as_ref().map(|years| ("person_years", years[term.class])));
            counted.retain(|_| predictor.is_discrete);

            let mut line = vec![if predictor.is_discrete { counts(term.class) } else { phrase![] }];
            let mut marks = Vec::new();
            for ((name, found), basis) in
                ["crude", "adjusted"].into_iter().zip(found.iter().copied()).zip(bases)
            {
                let (interval, p) = self.estimate(name, term, found, &counted, basis);
                if let Err(reason) = found {
                    let reason = format!("{title} has no estimate, because {reason}.");
                    self.reasons.extend((self.reasons.last() != Some(&reason)).then_some(reason));
                }
                if self.has_several || name == "crude" {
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
            if self.has_several && found.len() == 1 {
                line.push(phrase!["not entered"]);
                marks.push([self.draft.undefined(); 3]);
            }
            let unit = match term.key.as_str() {
                _ if predictor.is_discrete => "",
                "age" => ", per year",
                _ => ", per unit",
            };
            match has_rows_of_levels {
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

    /// Adds a row to a table, and gives its ratio with bounds, and its p-value.
    fn estimate(
        &mut self,
        table: &str,
        term: &Term,
        found: Found,
        counts: &[(&'static str, CellId)],
        basis: &Basis,
    ) -> ([CellId; 3], CellId) {
        let draft = &mut *self.draft;
        let coefficient = found.ok().map(|(coefficient, _)| coefficient);
        let people = self.totals.size.people;
        let ratios =
            [0.0, -Z_95, Z_95].map(|z| coefficient.map(|own| exp(own.estimate + z * own.se)));
        let interval = draft.interval(ratios, Scale::Ratio, people, Format::Ratio, basis);
        let se = coefficient.map(|own| own.se);
        let uncertainty = Uncertainty { se: se.unwrap_or(0.0), people };
        let [estimate, se] = [coefficient.map(|own| own.estimate), se]
            .map(|value| draft.estimate(value, uncertainty, Format::Decimals(3), basis));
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
            ("coefficient", estimate),
            ("se", se),
            (self.measure.column, interval[0]),
            ("lower", interval[1]),
            ("upper", interval[2]),
            ("p", p),
            ("log10_p", log10_p),
            remark,
        ];
        draft.row(table, &term.key, cells.into_iter().chain(counts.iter().copied()));
        (interval, p)
    }

    pub fn intercept(&mut self, intercept: Option<f64>) {
        let basis =
            Basis::of_test(self.counts.concat().into_iter().chain([self.others, self.events]));
        // The error of the overall log odds, which no intercept's is under.
        let variance = [self.others, self.events].map(|count| 1.0 / self.draft.rows(count) as f64);
        let se = (variance[0] + variance[1]).sqrt();
        let uncertainty = Uncertainty { se, people: self.totals.size.people };
        let intercept = self.draft.estimate(intercept, uncertainty, Format::Decimals(3), &basis);
        self.draft.value("intercept", intercept);
    }

    pub fn show(mut self, models: &Result<Models, &'static str>, notes: Vec<Phrase>) {
        if let Err(obstacle) = models {
            return self
                .draft
                .show(caution(format!("There are no estimates, because {obstacle}.")));
        }
        let Measure { name, letters, .. } = self.measure;
        self.grid.note(format!(
            "{letters}, {name}; CI, Wald confidence interval{}.",
            self.dependence.errors
        ));
        if self.has_several {
            let is_screened = models.as_ref().is_ok_and(|own| own.is_adjusted_for.contains(&false));
            let which = if is_screened { "those that entered" } else { "all the variables" };
            self.grid.note(format!("A crude ratio is for the variable alone, in the same people. An adjusted one is from a model with {which}."));
        }
        if self.dependence.weights.is_some() {
            self.grid.note("All ratios are weighted; the counts are not.");
        }
        if self.uses_firth {
            self.grid.note("† Firth’s penalised estimate: the data are separated, so maximum likelihood has no finite answer.");
        }
        self.grid.notes.extend(notes);
        if self.dependence.has_few_clusters() {
            self.draft.show(caution(FEW_CLUSTERS));
        }
        if !self.reasons.is_empty() {
            self.draft.show(caution(self.reasons.join(" ")));
        }
        self.draft.show(self.grid);
        let (series, kinds) = match self.has_several {
            true => (
                vec!["Crude".to_owned(), "Adjusted".to_owned()],
                format!("Crude and adjusted {name}s"),
            ),
            false => (vec![capitalised(name)], format!("{}s", capitalised(name))),
        };
        self.draft.show(Figure {
            name: "forest",
            caption: format!("{kinds} for “{}”, with 95% confidence intervals.", self.outcome)
                .into(),
            chart: Chart::Intervals(Intervals {
                axis: capitalised(name),
                scale: Scale::Ratio,
                series,
                rows: self.plotted,
            }),
        });
    }
}

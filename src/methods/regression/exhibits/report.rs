//! The parts of a regression's report, in their order.

use super::count_cells::CountCells;
use super::curves::CurveExhibit;
use super::diagnostics::show_diagnostics;
use super::main_table::{TermCounts, TermTable};
use super::marginal::show_marginal;
use super::model_cells::{MASKED_METHOD_NOTE, ModelCells};
use super::profiles::{add_profiles, label_exposures};
use super::subgroups::show_subgroups;
use crate::base::decimal::show;
use crate::base::text::{capitalised, join};
use crate::methods::regression::estimation::{Regression, Response, VariableCounts};
use crate::methods::regression::settings::{ADJUST, SCREEN, SHOW, imputations};
use crate::methods::shared::dependence::FEW_CLUSTERS;
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::{Basis, CellId, CountId, Draft, Format, Keep, Phrase};

/// Below this many of the rarer outcome for each coefficient, estimates are unstable.
const EVENTS_A_COEFFICIENT: u64 = 10;
/// With more exposures, their E-values are only in the results.
const MOST_E_VALUES: usize = 4;

pub struct RegressionReport<'r> {
    input: &'r Input<'r>,
    regression: &'r Regression<'r>,
    measure: EffectMeasure,
    all: CountCells,
    counts: TermCounts,
    /// A sentence on those left out, with a space in front.
    left_out: Phrase,
}

impl<'r> RegressionReport<'r> {
    /// Adds the counts to the draft, and sets those that are values.
    pub fn new(
        input: &'r Input<'r>,
        regression: &'r Regression<'r>,
        measure: EffectMeasure,
        draft: &mut Draft,
    ) -> Self {
        let data = &regression.data;
        let totals = regression.rows.analysed.record(input, draft);
        let margins = draft.margins(totals.n, &data.all.by_outcome);
        let by_outcome = [margins[0], draft.keep(margins[1], Keep::Headline)];
        let repeated = totals.record_repeated_events(draft);
        let all = CountCells::new(draft, &data.response, &data.all, totals.n, by_outcome, repeated);
        for (name, cell) in all.fields(["n", "events", "person_years"]) {
            draft.value(name, cell);
        }
        let counts = TermCounts::new(ModelCells::new(input, regression, measure, &all), draft);
        RegressionReport { input, regression, measure, all, counts, left_out: totals.left_out }
    }

    fn cells(&self) -> ModelCells<'_> {
        ModelCells::new(self.input, self.regression, self.measure, &self.all)
    }

    /// The counts that a test of one term rests on, or without one, a test of the model.
    pub fn counts_of(&self, term: Option<usize>) -> Vec<CountId> {
        let terms = self
            .regression
            .terms
            .iter()
            .enumerate()
            .filter(|(at, _)| term.is_none_or(|term| term == *at));
        let groups = terms.flat_map(|(at, term)| self.counts.of_term(at, term));
        groups.flat_map(|group| group.by_outcome).collect()
    }

    /// Sets a value that is about the whole model. `error` is no more than its standard error.
    pub fn set_value(
        &self,
        name: &str,
        value: Option<f64>,
        error: f64,
        draft: &mut Draft,
    ) -> CellId {
        let basis = match name {
            "intercept" => {
                Basis::of_test(self.counts_of(None).into_iter().chain(self.all.by_outcome))
            }
            _ => Basis::resting_on(self.all.by_outcome),
        };
        let uncertainty = self.measure.uncertainty(error, self.regression.data.people());
        let cell = draft.estimate(value, uncertainty, Format::Decimals(3), &basis);
        draft.value(name, cell);
        cell
    }

    /// That of the adjusted model, if all its terms have estimates.
    pub fn set_intercept(&self, least_error: f64, draft: &mut Draft) {
        let intercept = self.regression.mean_of(|fitted| {
            fitted.fit.coefficients().all(|found| found.is_ok()).then(|| fitted.fit.intercept())?
        });
        self.set_value("intercept", intercept, least_error, draft);
    }

    /// `Cox regression of “Death” among 300 people in the data, with 12 events in 900 person-years.`
    pub fn summary(&self, model: &str) -> Phrase {
        let data = &self.regression.data;
        let population = self.input.population(self.all.size, &data.all.size);
        let events = match (self.all.events, self.all.person_years, &data.response) {
            (Some(events), Some(years), _) => {
                phrase![", with ", events, " events in ", years, " person-years"]
            }
            (Some(cases), _, Response::YesOrNo) => phrase![", with ", cases, " cases"],
            (Some(events), ..) => phrase![", with ", events, " events"],
            (None, ..) => Phrase::default(),
        };
        phrase![
            format!("{model} of “{}” among ", data.outcome),
            population,
            events,
            ".",
            self.left_out.clone()
        ]
    }

    /// `Weighted Cox regression, stratified by “Sex”,`.
    pub fn model_name(&self, family: &str) -> String {
        let dependence = &self.regression.rows.dependence;
        let kind = if dependence.weights.is_some() {
            format!("Weighted {family}")
        } else {
            family.to_owned()
        };
        let strata = dependence.stratified_by.as_ref().map(|by| format!(", stratified by {by},"));
        format!("{} regression{}", capitalised(&kind), strata.unwrap_or_default())
    }

    /// Shows any cautions, the table of terms with the method's own notes last, and all that follows.
    pub fn show(&self, draft: &mut Draft, notes: Vec<Phrase>) {
        let model = self.cells();
        let estimates = &self.regression.estimates;
        let adjusted = model.with_groups(self.counts.of_model(model), draft);
        let terms = TermTable::new(adjusted, &self.counts, draft);
        let curves =
            estimates.curves.iter().map(|curve| CurveExhibit::new(adjusted, &self.counts, curve));
        let curves = Vec::from_iter(curves);
        let imputed = self.imputed(draft);
        match estimates.obstacle {
            Some(obstacle) => {
                draft.show(caution(format!("There are no estimates, because {obstacle}.")))
            }
            None => {
                self.show_cautions(draft);
                let mut all_notes = self.notes();
                all_notes.extend(imputed);
                all_notes.extend(curves.iter().map(|curve| curve.knots(draft)));
                all_notes.extend(self.e_value_note(&terms.e_values));
                all_notes.extend(terms.masks_method.then(|| MASKED_METHOD_NOTE.into()));
                terms.table.show(draft, all_notes, notes);
            }
        }
        for (curve, values) in curves.iter().zip(&estimates.curves) {
            let grid = curve.table(draft);
            if estimates.obstacle.is_none() && !values.listed.is_empty() {
                draft.show(grid);
                curve.show_figure(draft);
            }
        }
        label_exposures(model, draft);
        add_profiles(adjusted, &self.counts, draft);
        show_diagnostics(model, &self.counts, draft);
        show_marginal(model, &self.counts, draft);
        show_subgroups(model, &self.counts, terms.exposures, draft);
        ["tests", "curve", "diagnostics"].into_iter().for_each(|table| draft.omit_if_empty(table));
    }

    fn show_cautions(&self, draft: &mut Draft) {
        let Regression { data, rows, estimates, .. } = self.regression;
        let columns =
            estimates.terms.iter().flat_map(|term| &term.adjusted).flatten().count() as u64;
        let [others, cases] = data.all.by_outcome.each_ref().map(|entries| entries.rows);
        let (rarer, noun) = match &data.response {
            Response::YesOrNo => (cases.min(others), "cases or non-cases"),
            Response::Measurement => (data.all.size.rows, "rows"),
            Response::Count { .. } => {
                (data.all.total.as_ref().map_or(0, |total| total.sum as u64), "events")
            }
            Response::TimeToEvent => {
                (data.all.repeated_events.as_ref().map_or(cases, |all| all.rows), "events")
            }
        };
        if columns > 1 && rarer < EVENTS_A_COEFFICIENT * columns {
            draft.show(caution(format!("There are fewer than {EVENTS_A_COEFFICIENT} {noun} for each coefficient, so the adjusted estimates may be unstable.")));
        }
        if rows.dependence.has_few_clusters() {
            draft.show(caution(FEW_CLUSTERS));
        }
        for VariableCounts { predictor, groups } in self.regression.variables.values() {
            let imputed =
                groups.get(predictor.classes.len()).map_or(0, |missing| missing.size.rows);
            if 2 * imputed > data.all.size.rows {
                let label = &predictor.variable.label;
                draft.show(caution(format!("Over half of the values of “{label}” are imputed, so the estimates rest much on the model for imputation.")));
            }
        }
        let incomplete = &data.incomplete;
        if 20 * incomplete.rows > incomplete.rows + data.all.size.rows
            && self.input.policy.may_name(incomplete.people)
        {
            let mend = match imputations(self.input.analysis) {
                0 => {
                    "The setting “impute: 20” would keep those who lack only an exposure or a covariate."
                }
                _ => {
                    "Only exposures and covariates that do not change during follow-up are imputed."
                }
            };
            draft.show(caution(format!("Over a twentieth of the rows were left out for a missing value, which can bias the estimates. {mend}")));
        }
    }

    /// Sets the value `n_imputed`, and gives a note on it.
    fn imputed(&self, draft: &mut Draft) -> Option<Phrase> {
        let entries = draft.part_of(self.all.size, self.regression.imputed.as_ref()?);
        draft.value("n_imputed", entries);
        let lacking = self.regression.variables.iter().filter_map(|(at, counts)| {
            let missing = self.counts.variables[at].get(counts.predictor.classes.len())?;
            Some(phrase![format!("“{}” (", counts.predictor.variable.label), missing.size, ")"])
        });
        let lacking = Vec::from_iter(lacking);
        if lacking.is_empty() {
            return Some(phrase!["No value was missing, so none was imputed."]);
        }
        let imputations = imputations(self.input.analysis);
        Some(phrase![
            format!(
                "Estimates are pooled by Rubin’s rules over {imputations} imputations of the missing values of "
            ),
            Phrase::list(lacking),
            ". Those with any imputed value number ",
            entries,
            ", and the counts in the table are of known values."
        ])
    }

    fn notes(&self) -> Vec<Phrase> {
        let Regression { rows, terms, estimates, .. } = self.regression;
        let analysis = self.input.analysis;
        let EffectMeasure { name, letters, .. } = self.measure;
        let is_student =
            estimates.adjusted.len() > 1 || estimates.adjusted.iter().any(|fit| fit.is_student);
        let interval = if is_student {
            "confidence interval from Student’s t"
        } else {
            "Wald confidence interval"
        };
        let mut notes =
            vec![format!("{letters}, {name}; CI, {interval}{}.", rows.dependence.errors)];
        let noun = if self.measure.is_ratio() { "ratio" } else { "difference" };
        if terms.len() > 1 {
            let is_screened = estimates.terms.iter().any(|term| term.adjusted.is_none());
            let which = if is_screened { "those that entered" } else { "all the variables" };
            notes.push(format!("A crude {noun} is for the variable alone, in the same people. An adjusted one is from a model with {which}."));
        }
        let adjusted = terms.iter().filter(|term| term.written.group == ADJUST.name);
        let adjusted = Vec::from_iter(
            adjusted.map(|term| format!("“{}”", term.label(&self.input.frame.variables))),
        );
        if analysis.choice(SHOW.name) != Some("all") && (1..terms.len()).contains(&adjusted.len()) {
            notes.push(format!("Adjusted for {}.", join(adjusted, "and")));
        }
        if terms.iter().any(|term| term.written.is_product()) {
            notes.push(format!("The adjusted {noun} of a variable that is in a product holds where the other variable is 0, or at its reference level."));
        }
        if rows.dependence.weights.is_some() {
            notes.push(format!("All {noun}s are weighted; the counts are not."));
        }
        notes.extend(analysis.number(SCREEN.name).map(|screen| format!(
            "Only variables with a crude p under {} were adjusted for one another. Choosing them by the data makes their {noun}s too far from {} and their intervals too narrow.",
            show(screen),
            u8::from(self.measure.is_ratio())
        )));
        notes.into_iter().map(Phrase::from).collect()
    }

    fn e_value_note(&self, e_values: &[(String, [CellId; 2])]) -> Option<Phrase> {
        let each = e_values.iter().map(|(title, [value, limit])| {
            phrase![*value, " (", *limit, format!(") for “{title}”")]
        });
        (1..=MOST_E_VALUES).contains(&e_values.len()).then(|| phrase![
            "E-value, the least risk ratio with both exposure and outcome by which unmeasured confounding could explain an estimate (or its nearer limit): ",
            Phrase::list(each.collect()),
            "."
        ])
    }
}

//! The tables `crude`, `adjusted` and `tests`, with their grid and their forest plot.

use std::collections::BTreeMap;

use super::count_cells::{COUNT_COLUMNS, CountCells};
use super::model_cells::{ComparedGroups, ModelCells};
use crate::methods::regression::estimation::{TermResults, has_rows};
use crate::methods::regression::settings::{EXPOSURE, SHOW, imputations};
use crate::methods::shared::estimates::{
    EstimateCells, EstimateLine, EstimateTable, MaybeEstimate,
};
use crate::methods::shared::terms::{Predictor, Term};
use crate::phrase;
use crate::results::{CellId, Draft, Phrase, ReferenceLevel, TermLabels};

const MODELS: [&str; 2] = ["crude", "adjusted"];

/// The counts of each variable's classes, by its position in the frame, and those of each
/// product's combinations, by its term.
pub struct TermCounts {
    pub variables: BTreeMap<usize, Vec<CountCells>>,
    combinations: BTreeMap<usize, Vec<CountCells>>,
    /// How many classes each variable has.
    classes: BTreeMap<usize, usize>,
}

pub struct TermTable<'r> {
    model: ModelCells<'r>,
    counts: &'r TermCounts,
    pub table: EstimateTable<'r>,
    /// The title of each exposure's row, with its E-value and that of its limit.
    pub e_values: Vec<(String, [CellId; 2])>,
    pub masks_method: bool,
    pub exposures: Vec<OverallEffect>,
}

/// An exposure's adjusted estimate, as the table has it.
pub struct OverallEffect {
    pub title: String,
    /// Of the exposed and of the reference, or else blank.
    pub counts: [Phrase; 2],
    pub interval: [CellId; 3],
    pub estimate: Phrase,
    pub is_firth: bool,
}

impl TermCounts {
    pub fn new(model: ModelCells, draft: &mut Draft) -> TermCounts {
        let response = &model.regression.data.response;
        let variables = model.regression.variables.iter();
        let variables =
            variables.map(|(at, counts)| (*at, model.all.divide(draft, response, &counts.groups)));
        let variables = variables.collect();
        let combinations = model.regression.combinations.iter();
        let combinations =
            combinations.map(|(at, groups)| (*at, model.all.divide(draft, response, groups)));
        let combinations = combinations.collect();
        let classes = model
            .regression
            .variables
            .iter()
            .map(|(at, counts)| (*at, counts.predictor.classes.len()));
        TermCounts { variables, combinations, classes: classes.collect() }
    }

    /// All groups that a term's variables form, without that of the rows which lack a value.
    pub fn of_term(&self, at: usize, term: &Term) -> &[CountCells] {
        match self.combinations.get(&at) {
            Some(groups) => &groups[..groups.len() - 1],
            None => &self.variables[&term.variable()][..self.classes[&term.variable()]],
        }
    }

    /// Those of all terms.
    pub fn of_model(&self, model: ModelCells) -> Vec<&CountCells> {
        let terms = model.regression.terms.iter().enumerate();
        terms.flat_map(|(at, term)| self.of_term(at, term)).collect()
    }

    /// Those of each product that has this variable.
    pub fn of_products(&self, model: ModelCells, variable: usize) -> Vec<&CountCells> {
        let products = self.combinations.iter();
        let products =
            products.filter(|(at, _)| model.regression.terms[**at].written.has_column(variable));
        products.flat_map(|(_, groups)| &groups[..groups.len() - 1]).collect()
    }

    /// The combinations, in all products, that a coefficient compares: those in which each variable
    /// has its reference class, or the one that `classes` gives it.
    pub fn compared(&self, model: ModelCells, classes: &[(usize, usize)]) -> Vec<&CountCells> {
        let mut compared = Vec::new();
        for (at, groups) in &self.combinations {
            let term = &model.regression.terms[*at];
            if !classes.iter().all(|(variable, _)| term.written.has_column(*variable)) {
                continue;
            }
            let mut positions = vec![0];
            for factor in &term.factors {
                let size = model.regression.variables[&factor.variable].predictor.classes.len();
                let chosen = classes.iter().filter(|(variable, _)| *variable == factor.variable);
                let chosen = Vec::from_iter([0].into_iter().chain(chosen.map(|(_, class)| *class)));
                positions = (positions.iter())
                    .flat_map(|earlier| chosen.iter().map(move |class| earlier * size + class))
                    .collect();
            }
            compared.extend(positions.into_iter().map(|position| &groups[position]));
        }
        compared
    }
}

impl<'r> TermTable<'r> {
    /// Adds the rows of results, and lays out the grid.
    pub fn new(model: ModelCells<'r>, counts: &'r TermCounts, draft: &mut Draft) -> Self {
        let terms = &model.regression.terms;
        // With one variable, the adjusted model is the crude one.
        let is_lone = terms.len() == 1 && !terms[0].written.is_product();
        let models = if is_lone { &MODELS[..1] } else { &MODELS[..] };
        let outcome = &model.regression.data.outcome;
        let table = EstimateTable::new(model.measure, outcome, model.counts_heading(), models);
        let mut laid_out = TermTable {
            model,
            counts,
            table,
            e_values: Vec::new(),
            masks_method: false,
            exposures: Vec::new(),
        };
        let has_exposure = terms.iter().any(|term| term.written.group == EXPOSURE.name);
        let shows_all = !has_exposure || model.input.analysis.choice(SHOW.name) == Some("all");
        for (at, term) in terms.iter().enumerate() {
            laid_out.table.is_printing = shows_all || term.written.group == EXPOSURE.name;
            match (term.written.is_product(), has_rows(term)) {
                (false, true) => laid_out.add_variable(at, draft),
                (true, true) => laid_out.add_product(at, draft),
                (_, false) => {}
            }
            if term.written.is_product() || term.written.is_spline() {
                laid_out.add_test(at, draft);
            }
        }
        laid_out.table.is_printing = true;
        laid_out
    }

    fn predictor(&self, variable: usize) -> &'r Predictor<'r> {
        &self.model.regression.variables[&variable].predictor
    }

    fn add_variable(&mut self, at: usize, draft: &mut Draft) {
        let estimates = &self.model.regression.estimates;
        let TermResults { crude, adjusted, .. } = &estimates.terms[at];
        let variable = self.model.regression.terms[at].variable();
        let predictor = self.predictor(variable);
        let classes = &self.counts.variables[&variable];
        let has_levels = self.add_reference(predictor, classes, adjusted.is_some());
        draft.label_term(self.labels(at, has_levels));
        let of_adjusted = self.model.for_variables(&[predictor]);
        let of_crude = of_adjusted.with_groups(&classes[..predictor.classes.len()], draft);
        // Where no other term has an estimate, the adjusted ones are crude.
        let is_alone = estimates
            .terms
            .iter()
            .enumerate()
            .all(|(other, term)| other == at || !term.has_estimate());
        for class in 1..predictor.classes.len() {
            let Some(title) = predictor.title(class) else { continue };
            let counts = predictor.is_discrete.then_some(&classes[class]);
            let fields = counts.map(|counts| counts.fields(COUNT_COLUMNS)).unwrap_or_default();
            let obstacle = estimates.obstacle.or(predictor.obstacle(class));
            let cells = [(MODELS[0], crude), (MODELS[1], adjusted)].map(|(model, of_columns)| {
                let estimate = obstacle.map_or(of_columns.as_ref()?[class - 1], Err);
                let is_crude = model == MODELS[0];
                let mut groups = vec![&classes[0], &classes[class]];
                if !is_crude {
                    groups.extend(self.counts.compared(self.model, &[(variable, class)]));
                }
                let groups =
                    self.model.compare(groups, predictor.is_discrete && (is_crude || is_alone));
                let writer = if is_crude { of_crude } else { of_adjusted };
                let row =
                    ResultRow { model, writer, key: predictor.key(class), title: &title, term: at };
                Some(self.add_row(row, estimate, &groups, &fields, draft))
            });
            if let (Some(adjusted), true) = (&cells[1], predictor.variable.group == EXPOSURE.name) {
                self.exposures.push(OverallEffect {
                    title: title.clone(),
                    counts: [class, 0]
                        .map(|class| counts.map(|_| classes[class].phrase()).unwrap_or_default()),
                    interval: adjusted.interval,
                    estimate: adjusted.phrase(self.model.measure.scale),
                    is_firth: adjusted.is_firth,
                });
            }
            self.table.line(
                EstimateLine {
                    title,
                    unit: predictor.unit(),
                    level: predictor.classes[class].title.as_deref().filter(|_| has_levels),
                    counts: counts.map(CountCells::phrase).unwrap_or_default(),
                    estimates: cells.into(),
                },
                draft,
            );
        }
        if predictor.classes.iter().any(|class| class.title.is_none()) {
            let label = &predictor.variable.label;
            self.table
                .note(format!("Rare levels of “{label}” are in the model, but are not named."));
        }
    }

    fn labels(&self, at: usize, has_levels: bool) -> TermLabels {
        let ModelCells { input, regression, measure, .. } = self.model;
        let term = &regression.terms[at];
        let predictor = self.predictor(term.variable());
        let counts = self.counts.variables[&term.variable()].first();
        let titles = predictor.classes.iter().map(|class| class.title.clone());
        let reference =
            (predictor.is_discrete && !predictor.classes.is_empty()).then(|| ReferenceLevel {
                title: predictor.reference().to_owned(),
                counts: counts
                    .filter(|_| has_levels && self.table.is_printing)
                    .map(CountCells::phrase),
                is_remainder: titles.clone().all(|title| title.is_some())
                    && !input.frame.is_split
                    && imputations(input.analysis) == 0,
            });
        let levels = titles.enumerate().skip(1);
        TermLabels {
            outcome: regression.data.outcome.to_string(),
            measure: measure.names(),
            name: predictor.variable.name.clone(),
            label: predictor.variable.label.clone() + predictor.unit(),
            is_exposure: term.written.group == EXPOSURE.name,
            is_category: predictor.is_category(),
            counts_heading: self.model.counts_heading(),
            reference,
            levels: levels
                .filter_map(|(class, title)| Some((predictor.key(class), title?)))
                .collect(),
            listed_outcome: None,
        }
    }

    /// Gives whether the variable's levels each have a line, under a heading.
    fn add_reference(
        &mut self,
        predictor: &Predictor,
        classes: &[CountCells],
        is_selected: bool,
    ) -> bool {
        // The unexposed get a line where that is the only way to tell their rate.
        let shows_rate = predictor.is_discrete
            && self.model.all.person_years.is_some()
            && predictor.variable.group == EXPOSURE.name;
        let has_levels = predictor.is_category() || shows_rate;
        if has_levels && !predictor.classes.is_empty() {
            let models = 1 + usize::from(is_selected || predictor.classes.len() == 1);
            self.table.heading(&predictor.variable.label);
            self.table.reference(predictor.reference(), classes[0].phrase(), models);
        }
        has_levels
    }

    fn add_product(&mut self, at: usize, draft: &mut Draft) {
        let term = &self.model.regression.terms[at];
        let adjusted = &self.model.regression.estimates.terms[at].adjusted;
        for (column, estimate) in adjusted.iter().flatten().enumerate() {
            let variables = term.factors.iter().map(|factor| factor.variable);
            let classes = Vec::from_iter(
                variables.zip(term.factor_columns(column).into_iter().map(|at| at + 1)),
            );
            let titles =
                classes.iter().map(|(variable, class)| self.predictor(*variable).title(*class));
            let Some(titles) = titles.collect::<Option<Vec<_>>>() else { continue };
            let title = titles.join(" × ");
            let key = term.product_key(
                classes.iter().map(|(variable, class)| self.predictor(*variable).key(*class)),
            );
            let groups = self.model.compare(self.counts.compared(self.model, &classes), false);
            let row =
                ResultRow { model: MODELS[1], writer: self.model, key, title: &title, term: at };
            let estimates = vec![None, Some(self.add_row(row, *estimate, &groups, &[], draft))];
            let line =
                EstimateLine { title, unit: "", level: None, counts: Phrase::default(), estimates };
            self.table.line(line, draft);
        }
    }

    fn add_row(
        &mut self,
        ResultRow { model, writer, key, title, term }: ResultRow,
        estimate: MaybeEstimate,
        groups: &ComparedGroups,
        counts: &[(&'static str, CellId)],
        draft: &mut Draft,
    ) -> EstimateCells {
        let cells = writer.estimate(draft, estimate, groups);
        self.masks_method |= self.table.is_printing && writer.masks_method();
        let written = self.model.regression.terms[term].written;
        let has_e_value =
            model == MODELS[1] && written.group == EXPOSURE.name && !written.is_product();
        let e_values = has_e_value.then(|| writer.e_values(draft, estimate, groups)).flatten();
        // In a product, the estimate holds at one value only, and its E-value would mislead.
        if self.counts.of_products(self.model, written.factors[0].column).is_empty() {
            self.e_values
                .extend(e_values.map(|cells| (title.to_owned(), cells.map(|(_, cell)| cell))));
        }
        let calibrated =
            if has_e_value { writer.calibrated(draft, estimate, groups) } else { Vec::new() };
        let more = counts.iter().copied().chain(e_values.into_iter().flatten()).chain(calibrated);
        draft.row(model, key, cells.fields.iter().copied().chain(more));
        cells
    }

    fn add_test(&mut self, at: usize, draft: &mut Draft) {
        let variables = &self.model.input.frame.variables;
        let term = &self.model.regression.terms[at];
        let TermResults { ln_p, nonlinear_ln_p, .. } = self.model.regression.estimates.terms[at];
        let groups = self.model.compare(self.counts.of_term(at, term), false).for_test();
        let [ln_p, nonlinear_ln_p] =
            [ln_p, nonlinear_ln_p].map(|ln_p| ln_p.filter(|_| groups.obstacle.is_none()));
        let [p, log10_p] = draft.p_value(ln_p, &groups.basis);
        let [nonlinear_p, _] = draft.p_value(nonlinear_ln_p, &groups.basis);
        let cells = [("p", p), ("log10_p", log10_p), ("nonlinear_p", nonlinear_p)];
        let reason = self.model.why_untested(draft, ln_p, &groups);
        draft.row("tests", term.name(variables), cells.into_iter().chain(reason));
        let label = term.label(variables);
        if term.written.is_spline() {
            self.table.test_line(&format!("{label}, as a spline"), p);
            if nonlinear_ln_p.is_some() {
                self.table.note(phrase![
                    format!("Test that the curve of “{label}” is a straight line: p-value "),
                    nonlinear_p,
                    "."
                ]);
            }
        } else if term.width() > 1 {
            self.table.test_line(&format!("{label}, as a whole"), p);
        }
    }
}

struct ResultRow<'t> {
    model: &'static str,
    writer: ModelCells<'t>,
    key: String,
    title: &'t str,
    term: usize,
}

//! The table `adjusted` of a self-controlled model, with its grids and its forest plot.

use super::counts::{CaseTotals, PeriodCells};
use super::estimation::SelfControlledModel;
use super::terms::TermPart;
use crate::base::text::{capitalised, join};
use crate::methods::shared::controls::Calibration;
use crate::methods::shared::estimates::*;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

pub struct WithinPersonReport<'r> {
    pub input: &'r Input<'r>,
    pub model: &'r SelfControlledModel,
    pub measure: EffectMeasure,
    pub outcome: &'r str,
    pub totals: CaseTotals,
    /// For each class of each term, among the cases and among any time controls.
    pub classes: Vec<Vec<PeriodCells>>,
    pub classes_of_time_controls: Vec<Vec<PeriodCells>>,
    /// The time in none of several disjoint windows.
    outside_windows: Option<PeriodCells>,
}

impl<'r> WithinPersonReport<'r> {
    /// Records the counts of all terms.
    pub fn new(
        input: &'r Input<'r>,
        model: &'r SelfControlledModel,
        (measure, outcome): (EffectMeasure, &'r str),
        totals: CaseTotals,
        draft: &mut Draft,
    ) -> Self {
        let classes = model.cases.terms.iter().map(|term| totals.record(term, draft));
        let classes = Vec::from_iter(classes);
        let outside_windows = (model.windows.terms.len() > 1).then(|| {
            let outside = totals.record(&model.windows.counts, draft)[0];
            let inside = model.windows.terms.iter().flat_map(|term| classes[*term].iter().skip(1));
            draft.sum(totals.events, inside.chain([&outside]).map(|class| class.events));
            outside
        });
        let classes_of_time_controls = Vec::new();
        WithinPersonReport {
            input,
            model,
            measure,
            outcome,
            totals,
            classes,
            classes_of_time_controls,
            outside_windows,
        }
    }

    pub fn counts_heading(&self) -> &'static str {
        if self.totals.has_days { "Events / days" } else { "Cases exposed at index" }
    }

    /// Whether the estimates can follow from the counts alone.
    pub fn is_exact(&self) -> bool {
        self.model.windows.terms.len() == self.model.terms.len()
    }

    pub fn cells(
        &self,
        estimate: MaybeEstimate,
        basis: &Basis,
        draft: &mut Draft,
    ) -> EstimateCells {
        self.measure.cells(draft, estimate, self.model.cases.size.people, basis, self.input.policy)
    }

    pub fn basis(&self, term: usize, class: usize) -> Basis {
        let groups = [&self.classes, &self.classes_of_time_controls];
        let groups = groups.into_iter().filter_map(|terms| terms.get(term));
        let mut compared = Vec::from_iter(groups.flat_map(|classes| [classes[0], classes[class]]));
        compared.extend(self.outside_windows.filter(|_| self.model.windows.terms.contains(&term)));
        self.totals.basis(&compared, self.is_exact())
    }

    /// Shows the exposures and the covariates.
    pub fn show_terms(&self, notes: Vec<Phrase>, draft: &mut Draft) {
        let mut table =
            EstimateTable::new(self.measure, self.outcome, self.counts_heading(), &["adjusted"]);
        for at in (0..self.classes.len()).filter(|at| self.model.terms[*at].part != TermPart::Time)
        {
            self.add_term(at, &mut table, draft);
        }
        if let Some(outside) = self.outside_windows.filter(|_| self.totals.has_days) {
            let labels = self.model.windows.terms.iter().map(|at| &self.model.terms[*at].label);
            let labels = join(labels.map(|label| format!("“{label}”")), "and");
            table.note(phrase![format!("Events / days outside {labels}: "), outside.phrase(), "."]);
        }
        if self.model.periods.has_several_of_one_person() {
            table.note("Some people have several entries, so errors are clustered by person.");
        }
        table.show(draft, Vec::new(), notes);
    }

    fn add_term(&self, at: usize, table: &mut EstimateTable, draft: &mut Draft) {
        let term = &self.model.terms[at];
        let classes = &self.classes[at];
        if classes.is_empty() {
            return table.note(format!("The model also holds “{}”.", term.label));
        }
        let is_lone_window = self.model.windows.terms == [at] && self.totals.has_days;
        let has_levels = term.is_category || is_lone_window;
        if has_levels {
            table.heading(&term.label);
            table.reference(&term.classes[0].level, classes[0].phrase(), 1);
        }
        draft.label_term(self.labels(at, has_levels));
        for (class, title) in term.named_classes() {
            let line = EstimateLine {
                title: title.to_owned(),
                unit: term.unit,
                level: has_levels.then_some(&term.classes[class].level),
                counts: if term.is_discrete { classes[class].phrase() } else { Phrase::default() },
                estimates: vec![Some(self.add_row(at, class, draft))],
            };
            table.line(line, draft);
            if term.is_exposure() {
                let label =
                    RowLabel::new(&term.classes[class].key, format!("{title}{}", term.unit));
                draft.label_row(RowLabel { reference: term.reference_name.clone(), ..label });
            }
        }
        if term.classes.iter().any(|class| class.title.is_none()) {
            let label = &term.label;
            table.note(format!("Rare levels of “{label}” are in the model, but are not named."));
        }
    }

    fn labels(&self, at: usize, has_levels: bool) -> TermLabels {
        let term = &self.model.terms[at];
        let levels = term.named_classes().map(|(class, _)| &term.classes[class]);
        TermLabels {
            outcome: self.outcome.to_owned(),
            measure: self.measure.names(),
            name: term.name.clone(),
            label: format!("{}{}", term.label, term.unit),
            is_exposure: term.is_exposure(),
            is_category: term.is_category,
            counts_heading: self.counts_heading(),
            reference: has_levels.then(|| ReferenceLevel {
                title: term.classes[0].level.clone(),
                counts: Some(self.classes[at][0].phrase()),
                is_remainder: false,
            }),
            levels: levels.map(|class| (class.key.clone(), class.level.clone())).collect(),
            listed_outcome: None,
        }
    }

    fn add_row(&self, at: usize, class: usize, draft: &mut Draft) -> EstimateCells {
        let term = &self.model.terms[at];
        let estimate = self.model.fitted.estimate(at, class - 1);
        let basis = self.basis(at, class);
        let cells = self.cells(estimate, &basis, draft);
        let mut fields = cells.fields.clone();
        if term.is_discrete {
            fields.extend(self.classes[at][class].fields());
        }
        if let Some(calibration) = Calibration::of(self.input).filter(|_| term.is_exposure()) {
            let people = self.model.cases.size.people;
            fields.extend(calibration.cells(estimate.ok(), self.measure, (people, &basis), draft));
        }
        draft.row("adjusted", &term.classes[class].key, fields);
        cells
    }

    /// Shows age and season, if the model has either.
    pub fn show_time(&self, draft: &mut Draft) {
        let estimate = format!("{} (95% CI)", self.measure.letters);
        let caption =
            format!("{}s over time, from the same model.", capitalised(self.measure.name));
        let mut grid = Grid::new(caption, ["Variable", self.counts_heading(), &estimate]);
        let terms = self.model.terms.iter().enumerate();
        for (at, term) in terms.filter(|(_, term)| term.part == TermPart::Time) {
            let classes = &self.classes[at];
            grid.row(term.label.as_str(), []);
            let reference = [classes[0].phrase(), self.measure.of_reference().into()];
            grid.indented_row(term.classes[0].level.as_str(), reference);
            for (class, _) in term.named_classes() {
                let estimate = self.add_row(at, class, draft).phrase(Scale::Ratio);
                let level = term.classes[class].level.as_str();
                grid.indented_row(level, [classes[class].phrase(), estimate]);
            }
        }
        if !grid.rows.is_empty() {
            draft.show(grid);
        }
    }
}

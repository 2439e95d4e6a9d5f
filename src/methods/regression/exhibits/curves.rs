//! A spline's knots, its table `curve` and its figure.

use super::main_table::TermCounts;
use super::model_cells::{ComparedGroups, ModelCells};
use crate::base::decimal::show;
use crate::base::text::capitalised;
use crate::methods::regression::estimation::SplineCurve;
use crate::methods::shared::terms::Term;
use crate::phrase;
use crate::results::{Basis, CellId, Chart, Draft, EffectCurve, Format, Grid, Phrase};
use crate::stats::spline::DEFAULT_QUANTILES;
use crate::stats::summary::quantile;

pub struct CurveExhibit<'r> {
    model: ModelCells<'r>,
    curve: &'r SplineCurve,
    term: &'r Term<'r>,
    groups: ComparedGroups,
}

impl<'r> CurveExhibit<'r> {
    pub fn new(model: ModelCells<'r>, counts: &TermCounts, curve: &'r SplineCurve) -> Self {
        let term = &model.regression.terms[curve.term];
        let mut groups = Vec::from_iter(counts.of_term(curve.term, term));
        groups.extend(counts.compared(model, &[(term.variable(), 1)]));
        CurveExhibit { model, curve, term, groups: model.compare(groups, false) }
    }

    fn label(&self) -> &str {
        &self.model.input.frame.variables[self.term.variable()].label
    }

    fn quantiles<const N: usize>(&self, probabilities: [f64; N], draft: &mut Draft) -> [CellId; N] {
        let sorted = &self.curve.sorted;
        let values = probabilities.map(|probability| (quantile(sorted, probability), probability));
        let people = self.model.people().min(sorted.len() as u64);
        let spread = quantile(sorted, 0.95)
            .zip(quantile(sorted, 0.05))
            .map_or(1.0, |(high, low)| high - low);
        draft.quantiles(
            values,
            (sorted, people),
            Format::for_size(spread / 10.0),
            &Basis::resting_on([self.model.all.size]),
        )
    }

    /// For the notes of the model's table.
    pub fn knots(&self, draft: &mut Draft) -> Phrase {
        let start = format!("The spline of “{}” ", self.label());
        let places = match self.term.written.factors[0].knots.as_deref() {
            Some(knots @ [_, ..]) => {
                Vec::from_iter(knots.iter().map(|knot| Phrase::from(show(*knot))))
            }
            _ => self.quantiles(DEFAULT_QUANTILES, draft).map(Phrase::from).into(),
        };
        phrase![start, "is restricted and cubic, with knots at ", Phrase::list(places), "."]
    }

    /// `70`, or `69.8, about the median`.
    pub fn reference(&self) -> String {
        let value = show(self.curve.reference);
        match self.term.written.reference {
            Some(_) => value,
            None if Some(self.curve.reference) == quantile(&self.curve.sorted, 0.5) => {
                format!("{value}, the median")
            }
            None => format!("{value}, about the median"),
        }
    }

    /// Adds the rows of `curve`, and gives their grid.
    pub fn table(&self, draft: &mut Draft) -> Grid {
        let measure = self.model.measure;
        let name = &self.model.input.frame.variables[self.term.variable()].name;
        let caption = phrase![self.subject(), self.reference(), "."];
        let headings =
            [self.label().to_owned(), format!("{} (95% CI)", measure.letters), "p".to_owned()];
        let mut grid = Grid::new(caption, headings);
        for (value, estimate) in &self.curve.listed {
            let cells = self.model.estimate(draft, *estimate, &self.groups);
            draft.row("curve", format!("{name}={}", show(*value)), cells.fields.iter().copied());
            let line = match self.groups.checked(*estimate) {
                Err(reason) => vec![phrase![format!("no estimate, because {reason}")]],
                Ok(_) if *value == self.curve.reference => vec![measure.of_reference().into()],
                Ok(_) => vec![Phrase::interval(cells.interval, measure.scale), cells.p.into()],
            };
            grid.row(show(*value), line);
        }
        grid
    }

    fn subject(&self) -> String {
        let outcome = &self.model.regression.data.outcome;
        let adjusted = if self.model.regression.terms.len() > 1 { "adjusted " } else { "" };
        let name = capitalised(&format!("{adjusted}{}", self.model.measure.name));
        format!("{name}s for “{outcome}” by “{}”, against ", self.label())
    }

    pub fn show_figure(&self, draft: &mut Draft) {
        let measure = self.model.measure;
        let ComparedGroups { ref basis, people, .. } = self.groups;
        let points = self.curve.drawn.iter().filter_map(|(value, estimate)| {
            let estimate = self.groups.checked(*estimate).ok()?;
            let format = measure.format(estimate.standard_error);
            Some((*value, measure.interval(draft, Some(estimate), people, format, basis)))
        });
        let chart = EffectCurve {
            points: points.collect(),
            variable: self.label().to_owned(),
            axis: capitalised(measure.name),
            scale: measure.scale,
        };
        let caption = phrase![
            self.subject(),
            self.reference(),
            ", with a 95% confidence band. The figure leaves out the extremes of the data."
        ];
        draft.show_figure("spline", caption, Chart::EffectCurve(chart));
    }
}

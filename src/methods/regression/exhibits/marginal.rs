//! The table `marginal`: standardised risks, rates or means, with their differences and ratios.

use super::curves::CurveExhibit;
use super::main_table::TermCounts;
use super::model_cells::{ComparedGroups, ModelCells};
use crate::methods::regression::estimation::{MarginalEffect, Response, StandardisedMeans};
use crate::methods::shared::estimates::{EffectMeasure, NNT_NOTE, number_needed};
use crate::methods::shared::input::caution;
use crate::phrase;
use crate::results::*;

/// What is standardised.
#[derive(Clone, Copy, PartialEq)]
enum Standardised {
    Risk,
    Rate,
    Mean,
}

struct MarginalTable<'r> {
    model: ModelCells<'r>,
    kind: Standardised,
    grid: Grid,
    plotted: Vec<IntervalRow>,
}

impl Standardised {
    /// Its name, and the unit of a difference.
    fn words(self) -> [&'static str; 2] {
        match self {
            Standardised::Risk => ["risk", ", percentage points"],
            Standardised::Rate => ["rate", " per 1,000 person-years"],
            Standardised::Mean => ["mean", ""],
        }
    }

    /// The factor for `results.json`, and that for the report.
    fn factors(self) -> [f64; 2] {
        match self {
            Standardised::Risk => [1.0, 100.0],
            Standardised::Rate => [1000.0; 2],
            Standardised::Mean => [1.0; 2],
        }
    }
}

pub fn show_marginal(model: ModelCells, counts: &TermCounts, draft: &mut Draft) {
    let regression = model.regression;
    let kind = match &regression.data.response {
        Response::YesOrNo => Standardised::Risk,
        response if response.has_time() => Standardised::Rate,
        _ => Standardised::Mean,
    };
    let [noun, unit] = kind.words();
    let of_means = if kind == Standardised::Risk { ", %" } else { "" };
    let mut headings =
        vec!["Exposure".to_owned(), format!("Unexposed{of_means}"), format!("Exposed{of_means}")];
    headings.extend(["Difference (95% CI)", "Ratio (95% CI)"].map(str::to_owned));
    headings.extend((kind == Standardised::Risk).then(|| "NNT (95% CI)".to_owned()));
    let per = if kind == Standardised::Rate { unit } else { "" };
    let subject = format!("Standardised {noun}s of “{}”{per}", regression.data.outcome);
    let grid = Grid::new(format!("{subject}."), headings);
    let mut table = MarginalTable { model, kind, grid, plotted: Vec::new() };
    for effect in &regression.estimates.marginal {
        let variable = regression.terms[effect.term].variable();
        let classes = &counts.variables[&variable];
        let mut groups = vec![&classes[0], &classes[effect.class]];
        groups.extend(counts.of_products(model, variable));
        let predictor = &regression.variables[&variable].predictor;
        let is_exact = regression.terms.len() == 1 && predictor.is_discrete;
        table.model = model.for_variables(&[predictor]);
        table.add(effect, &model.compare(groups, is_exact), draft);
    }
    if table.plotted.is_empty() {
        return;
    }
    table.add_notes(counts);
    draft.show(table.grid);
    let axis = format!("Difference in {noun}{unit}");
    let chart = Chart::forest_plot(&axis, Scale::Difference, "Difference", table.plotted);
    let caption = format!("{subject}: the differences, with 95% confidence intervals.");
    draft.show_figure("marginal", caption, chart);
}

impl MarginalTable<'_> {
    fn add(&mut self, effect: &MarginalEffect, groups: &ComparedGroups, draft: &mut Draft) {
        let ComparedGroups { ref basis, people, .. } = *groups;
        let found = match groups.checked(effect.means.as_ref().map_err(|reason| *reason)) {
            Ok(found) => found,
            Err(reason) => {
                let cell = draft.text(reason, &Basis::resting_on(basis.counts()));
                draft.row("marginal", &effect.key, [("reason", cell)]);
                if self.model.regression.estimates.obstacle.is_none() {
                    let start =
                        format!("{} has no standardised estimate. The reason: ", effect.title);
                    draft.show(caution(phrase![start, cell, "."]));
                }
                return;
            }
        };
        let [stored, printed] =
            self.kind.factors().map(|factor| self.scaled(found, factor, groups, draft));
        let of_ratio = EffectMeasure { scale: Scale::Ratio, ..self.model.measure };
        let ratio = of_ratio.interval(draft, found.ratio.ok(), people, Format::Ratio, basis);
        let columns = [
            "unexposed",
            "exposed",
            "difference",
            "difference_lower",
            "difference_upper",
            "difference_se",
        ];
        let mut fields = Vec::from_iter(columns.into_iter().zip(stored));
        fields.extend(["ratio", "ratio_lower", "ratio_upper"].into_iter().zip(ratio));

        let difference = [printed[2], printed[3], printed[4]];
        let mut line = vec![
            phrase![printed[0]],
            phrase![printed[1]],
            Phrase::interval(difference, Scale::Difference),
        ];
        line.push(Phrase::interval(ratio, Scale::Ratio));
        if self.kind == Standardised::Risk {
            draft.print_as_percentages(&stored[..2], &printed[..2], PercentUnit::Percent);
            draft.print_as_percentages(&stored[2..5], &difference, PercentUnit::Points);
            let uncertainty = Uncertainty { se: found.difference.standard_error, people };
            let (cells, printed) = number_needed(
                found.difference.interval().map(Some),
                uncertainty,
                basis,
                self.model.input.policy,
                draft,
            );
            fields.extend(["nnt", "nnt_lower", "nnt_upper"].into_iter().zip(cells));
            line.push(printed);
        }
        draft.row("marginal", &effect.key, fields);
        self.grid.row(effect.title.as_str(), line);
        self.plotted.push(IntervalRow::new(effect.title.clone(), vec![difference]));
    }

    /// The two means, and the difference with its limits and its error.
    fn scaled(
        &self,
        found: &StandardisedMeans,
        factor: f64,
        groups: &ComparedGroups,
        draft: &mut Draft,
    ) -> [CellId; 6] {
        let StandardisedMeans { means: [unexposed, exposed], difference, .. } = found;
        let error = difference.standard_error;
        let values = [
            (unexposed.value, unexposed.standard_error),
            (exposed.value, exposed.standard_error),
            (difference.value, error),
            (difference.limits[0], error),
            (difference.limits[1], error),
            (error, error),
        ];
        values.map(|(value, se)| {
            let uncertainty = self.model.measure.uncertainty(factor * se, groups.people);
            draft.estimate(
                factor * value,
                uncertainty,
                Format::for_size(factor * error),
                &groups.basis,
            )
        })
    }

    fn add_notes(&mut self, counts: &TermCounts) {
        let regression = self.model.regression;
        self.grid.note("Each is the mean of the adjusted model’s predictions for all who were analysed, with their exposure set to one value. Intervals are by the delta method.");
        if self.kind == Standardised::Rate {
            self.grid.note("Each person counts by their time at risk.");
        }
        if regression.rows.dependence.strata.is_some() {
            self.grid.note("The predictions are from a model that pools the matched sets, with errors clustered by set.");
        }
        let is_shifted = regression.estimates.marginal.iter().any(|effect| {
            let term = &regression.terms[effect.term];
            !term.written.is_spline()
                && !regression.variables[&term.variable()].predictor.is_discrete
        });
        if is_shifted {
            self.grid.note("For a number, “unexposed” is with each person’s own value, and “exposed” with one unit more.");
        }
        for curve in &regression.estimates.curves {
            if regression.estimates.marginal.iter().any(|effect| effect.term == curve.term) {
                let label = regression.terms[curve.term].label(&self.model.input.frame.variables);
                let reference = CurveExhibit::new(self.model, counts, curve).reference();
                self.grid.note(phrase![
                    format!("For “{label}”, “unexposed” is at "),
                    reference,
                    "."
                ]);
            }
        }
        if self.kind == Standardised::Risk {
            self.grid.note(NNT_NOTE);
        }
    }
}

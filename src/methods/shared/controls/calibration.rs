//! An estimate set against the empirical null, in the analysis of the real outcome.

use std::f64::consts::FRAC_2_PI;

use super::{CALIBRATED_COLUMNS, CONTROLS_TABLE, NULL_VALUES};
use crate::methods::shared::estimates::{EffectMeasure, Estimate};
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;
use crate::stats::calibration::EmpiricalNull;
use crate::stats::model::Contrast;

#[derive(Clone, Copy)]
pub struct Calibration<'a> {
    /// The results of the hidden analysis.
    pub source: &'a Draft,
    null: Option<EmpiricalNull>,
    /// How far one person of a masked count may move the null.
    shift: f64,
}

impl<'a> Calibration<'a> {
    /// `None` without negative controls.
    pub fn of(input: &Input<'a>) -> Option<Self> {
        let name = input.analysis.controls().first()?;
        let source = *input.sources.iter().find(|source| source.layout().name == *name)?;
        let [mean, sd] = ["null_mean", "null_sd"]
            .map(|name| source.unpublished_estimate(source.layout().value(name)?));
        let null = mean.zip(sd).map(|((mean, _), (sd, _))| EmpiricalNull { mean, sd });
        Some(Calibration { source, null, shift: mean.map_or(0.0, |(_, shift)| shift) })
    }

    /// The further columns of the estimate's row. `people` and `basis` are the estimate's own.
    pub fn cells(
        self,
        estimate: Option<Estimate>,
        measure: EffectMeasure,
        (people, basis): (u64, &Basis),
        draft: &mut Draft,
    ) -> Vec<(&'static str, CellId)> {
        let calibrated =
            estimate.zip(self.null).map(|(Estimate { value, standard_error, .. }, null)| {
                Estimate::wald(null.calibrate(Contrast { value, standard_error }), Scale::Ratio)
            });
        let se = calibrated.map_or(0.0, |found| found.standard_error);
        let [ratio, lower, upper] =
            measure.interval(draft, calibrated, people, measure.format(se), basis);
        let p = match calibrated.filter(|_| self.shift > 0.0) {
            // Its printed digits would tell more of the null than the interval does.
            Some(found) => {
                let z = found.value / se;
                let slope = FRAC_2_PI.sqrt() * libm::exp(-z * z / 2.0);
                let uncertainty = Uncertainty { se: slope, people };
                draft.estimate(libm::exp(found.ln_p), uncertainty, Format::PValue, basis)
            }
            None => draft.p_value(calibrated.map(|found| found.ln_p), basis)[0],
        };
        let cells = [ratio, lower, upper, p];
        cells.iter().for_each(|cell| draft.hide_small_count(*cell, self.shift / se));
        CALIBRATED_COLUMNS.into_iter().zip(cells).collect()
    }

    /// Copies the values and the table of the controls.
    pub fn quote(self, draft: &mut Draft) {
        let layout = self.source.layout();
        for name in NULL_VALUES {
            let cell = draft.quote(self.source, layout.value(name));
            draft.exempt_from_blinding([cell]);
            draft.value(name, cell);
        }
        for (key, fields) in layout.rows(CONTROLS_TABLE) {
            draft.quote_row(CONTROLS_TABLE, key.clone(), self.source, fields);
        }
        layout.labels.iter().for_each(|label| draft.label_row(label.clone()));
    }

    /// Shows the row `key` of the method's main table, before and after calibration.
    pub fn show(
        self,
        input: &Input,
        (key, title): (&str, &str),
        outcome: &str,
        measure: EffectMeasure,
        draft: &mut Draft,
    ) {
        let table = input.analysis.method.varied.table;
        if self.null.is_none() {
            return draft.show(phrase![
                "Too few negative controls have an estimate, so nothing is calibrated."
            ]);
        }
        let EffectMeasure { name, letters, column, .. } = measure;
        let estimates = [format!("{letters} (95% CI)"), format!("Calibrated {letters} (95% CI)")];
        let headings = ["Variable", &estimates[0], "p", &estimates[1], "Calibrated p"];
        let mut grid = Grid::new(format!("Calibrated {name} for “{outcome}”."), headings);
        let line = [[column, "lower", "upper", "p"], CALIBRATED_COLUMNS].map(|columns| {
            let [ratio, lower, upper, p] = columns.map(|column| {
                draft.layout().cell(table, key, column).unwrap_or_else(|| draft.undefined())
            });
            [Phrase::interval([ratio, lower, upper], Scale::Ratio), p.into()]
        });
        grid.row(title, line.concat());
        grid.note("Calibration takes away the mean error of the negative controls, and widens the interval by their spread. It assumes that the outcome is biased as they are, whatever the true effect.");
        draft.show(grid);
    }
}

/// Shows the exhibits of the hidden analysis `source`. Its plot gains each calibrated row of `table`
/// for which `label_of` gives a label.
pub fn show_controls(
    source: &Draft,
    table: &str,
    label_of: impl Fn(&str) -> Option<String>,
    draft: &mut Draft,
) {
    let layout = draft.layout();
    let outcomes = layout.rows(table).iter().filter_map(|(key, fields)| {
        layout.cell(table, key, CALIBRATED_COLUMNS[0])?;
        // The ratio's column has the method's own name, and stands before the lower limit.
        let lower = fields.iter().position(|(column, _)| *column == "lower")?;
        let error = layout.cell(table, key, "se")?;
        Some(EstimatePoint { label: label_of(key)?, ratio: fields[lower - 1].1?, error })
    });
    let outcomes = Vec::from_iter(outcomes);
    for exhibit in &source.layout().exhibits {
        let quoted = match exhibit {
            Exhibit::Paragraph(words) => draft.quote_phrase(source, words).into(),
            Exhibit::Caution(words) => Exhibit::Caution(draft.quote_phrase(source, words)),
            Exhibit::Grid(grid) => quote_grid(source, grid, draft).into(),
            Exhibit::Figure(Figure { name, caption, chart: Chart::Calibration(plot) }) => {
                let plot = quote_plot(source, plot, outcomes.clone(), draft);
                Figure { name, caption: caption.clone(), chart: Chart::Calibration(plot) }.into()
            }
            _ => unreachable!("`record_controls` shows nothing else"),
        };
        draft.show_diagnostic(quoted);
    }
}

fn quote_grid(source: &Draft, grid: &Grid, draft: &mut Draft) -> Grid {
    let rows = grid.rows.iter().map(|row| GridRow {
        is_indented: row.is_indented,
        cells: row.cells.iter().map(|cell| draft.quote_phrase(source, cell)).collect(),
    });
    let empty = Grid::new(grid.caption.clone(), grid.headings.clone());
    Grid { rows: rows.collect(), notes: grid.notes.clone(), ..empty }
}

fn quote_plot(
    source: &Draft,
    plot: &CalibrationPlot,
    outcomes: Vec<EstimatePoint>,
    draft: &mut Draft,
) -> CalibrationPlot {
    let null = plot.null.map(|cell| draft.quote(source, Some(cell)));
    let controls = plot.controls.iter().map(|point| {
        let [ratio, error] = [point.ratio, point.error].map(|cell| draft.quote(source, Some(cell)));
        EstimatePoint { label: point.label.clone(), ratio, error }
    });
    CalibrationPlot { axis: plot.axis.clone(), controls: controls.collect(), outcomes, null }
}

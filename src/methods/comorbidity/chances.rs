//! Each group's chance of each term, and which covariates those depend on.

use rayon::prelude::*;

use super::covariates::Covariates;
use super::terms::Terms;
use crate::frame::Variable;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;
use crate::stats::lasso::Chosen;
use crate::stats::summary::wilson;

pub(super) struct Chances<'a> {
    pub covariates: &'a Covariates,
    /// These two have one for each term.
    pub models: Vec<Chosen>,
    pub greatest: Vec<f64>,
}

/// `holders` are positions among the covariates' rows.
pub(super) fn model(covariates: &Covariates, holders: impl Iterator<Item = usize>) -> Chosen {
    let mut events = vec![0.0; covariates.grouped.sizes.len()];
    holders.for_each(|row| events[covariates.group_of[row] as usize] += 1.0);
    covariates.grouped.choose(&events)
}

impl<'a> Chances<'a> {
    pub fn new(input: &Input, terms: &Terms, covariates: &'a Covariates) -> Self {
        let meter = input.meter("models of terms", terms.items.len());
        let of_term = |holders: &Vec<(u32, u32)>| {
            meter.after(model(covariates, holders.iter().map(|(row, _)| *row as usize)))
        };
        let models: Vec<Chosen> = terms.holders.par_iter().map(of_term).collect();
        let greatest =
            models.iter().map(|own| own.chances.iter().copied().fold(0.0, f64::max)).collect();
        Chances { covariates, models, greatest }
    }

    pub fn write_influence(&self, draft: &mut Draft, variables: &[&Variable]) {
        let (mut rows, plain, all) = (Vec::new(), &Basis::default(), self.models.len());
        for (at, variable) in variables.iter().enumerate() {
            let is_in = |model: &&Chosen| {
                model.coefficients[1..]
                    .iter()
                    .zip(&self.covariates.variable_of)
                    .any(|(own, of)| *of == at && *own != 0.0)
            };
            let count = self.models.iter().filter(is_in).count();
            let [lower, upper] = wilson(count as u64, all as u64).unwrap_or_default();
            let percents = [count as f64 / all as f64, lower, upper]
                .map(|share| draft.number(100.0 * share, Format::Percent, plain));
            let cells = [("terms", draft.size(count)), ("percent", percents[0])];
            draft.row("influence", &variable.name, cells);
            rows.push(IntervalRow { label: variable.label.clone(), marks: vec![percents] });
        }
        let chart = Intervals {
            axis: "Percent of terms".to_owned(),
            scale: Scale::Amount,
            series: vec!["%".to_owned()],
            rows,
        };
        let caption = phrase![
            "The share of terms whose model keeps each variable. A weak effect on a rare term is not kept."
        ];
        draft.show(Figure { name: "influence", caption, chart: Chart::Intervals(chart) });
    }
}

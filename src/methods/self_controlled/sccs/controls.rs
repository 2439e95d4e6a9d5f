//! Fits each negative control as the outcome of the same case series.

use rayon::prelude::*;

use super::observation::ObservedCases;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::self_controlled::counts::count_term;
use crate::methods::self_controlled::estimation::WithinPersonFit;
use crate::methods::self_controlled::settings::EXPOSURE;
use crate::methods::shared::controls::{ControlEstimate, ControlGroup, NegativeControl};
use crate::methods::shared::input::Input;

pub struct SeriesOfControls<'a> {
    /// The cohort's.
    pub entries: Members,
    /// Each has one group: its cases, and those whose event fell in the exposure's window.
    pub controls: Vec<ControlEstimate<'a>>,
}

pub fn fit_controls<'a>(input: &Input<'a>) -> Result<SeriesOfControls<'a>, Diagnostic> {
    let controls = NegativeControl::all(input.frame);
    let controls: Vec<_> = controls.par_iter().map(|control| fit_control(input, control)).collect();
    let controls = controls.into_iter().collect::<Result<_, _>>()?;
    Ok(SeriesOfControls { entries: input.frame.count(|_| true), controls })
}

fn fit_control<'a>(
    input: &Input,
    control: &NegativeControl<'a>,
) -> Result<ControlEstimate<'a>, Diagnostic> {
    let observed = ObservedCases::new(input, &Vec::from_iter(control.first_days()));
    let terms = observed.terms(input)?;
    if terms[0].columns.len() != 1 {
        return Err(Diagnostic::error("negative controls need an exposure with one estimate")
            .at(input.analysis.span_of(EXPOSURE))
            .help("make one window the exposure, and put the others in `adjust:`"));
    }
    let periods = &observed.periods;
    let cases = periods.cases();
    let exposed = count_term(periods, &cases, &terms[0]).swap_remove(1);
    let columns = terms.into_iter().map(|term| term.columns).collect();
    Ok(ControlEstimate {
        item: control.item,
        groups: vec![ControlGroup { size: periods.events(&cases), cases: exposed.events }],
        estimate: WithinPersonFit::new(periods, &cases, columns, false).estimate(0, 0),
    })
}

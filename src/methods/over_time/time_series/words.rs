//! What the Methods section says of an interrupted time series.

use super::compute::SeriesDesign;
use crate::base::text::plural;
use crate::methods::shared::settings::BY;
use crate::plan::{Analysis, OptionValue};

/// Each with a space in front.
pub fn sentences(analysis: &Analysis) -> String {
    let SeriesDesign { change, unit, model, mixed_period } = SeriesDesign::of(analysis);
    let period = unit.name();
    let slope = if model.has_slope { " and a change of slope" } else { "" };
    let seasons = match model.cycle {
        1 => "",
        4 => ", and terms for the quarter of the year",
        _ => ", and two pairs of sine and cosine terms for the seasons",
    };
    let mut text = format!(
        " The events of each calendar {period} were modelled by quasi-Poisson regression, with person-time as the offset, a log-linear trend, a step{slope} on {change}{seasons}."
    );
    if mixed_period.is_some() {
        text += &format!(" The {period} in which the change fell was left out.");
    }
    if analysis.setting_spans.contains_key(BY.name) {
        text += " Each group had a model of its own, and its rate ratios were divided by those of the control series.";
    }
    let lags = match analysis.option("lags") {
        Some(OptionValue::Count(lags)) => plural(lags, "lag"),
        _ => "a number of lags set by the series’ length".to_owned(),
    };
    text + &format!(" Newey and West’s errors, over {lags}, were used where they were wider.")
}

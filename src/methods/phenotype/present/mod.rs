//! The report of a phenotype.

mod accuracy;
mod comparison;
mod counts;
mod curves;
mod model;

pub use accuracy::ACCURACY_COLUMNS;
pub use comparison::COMPARISON_COLUMNS;

use super::compute::PhenotypeResults;
use crate::methods::shared::input::{Input, caution};
use crate::results::{Basis, Draft};
use counts::CohortCounts;

pub fn present(input: &Input, results: &Result<PhenotypeResults, String>, draft: &mut Draft) {
    let results = match results {
        Ok(results) => results,
        Err(obstacle) => {
            draft.warn(format!("it has no model: {obstacle}"));
            return draft.show(caution(format!("There is no model: {obstacle}. The label must be true for reviewed cases, false for reviewed non-cases, and unknown for everyone else.")));
        }
    };
    let mut cohorts =
        Vec::from_iter(results.cohorts.iter().map(|found| CohortCounts::new(found, draft)));
    let is_screened = draft.truth(results.charts.has_screen, &Basis::default());
    draft.value("is_screened", is_screened);
    let revealed = model::present(input, results, draft);
    accuracy::present(input, results, draft, &mut cohorts, &revealed);
    if results.model.is_some() {
        curves::present(input, draft, &mut cohorts);
    }
    comparison::present(input, draft, &mut cohorts);
}

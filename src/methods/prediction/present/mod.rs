//! The report of `next_event`.

mod histories;
mod models;

pub use models::COLUMNS;

use super::compute::NextEventResults;
use crate::base::count::Count;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::Draft;

pub fn present(input: &Input, results: &NextEventResults, draft: &mut Draft) {
    let (n, _) = input.record_rows(draft, &results.entries, Count::default());
    let sequences = draft.margins(n, &results.by_length)[1];
    let total = draft.count(&results.examples);
    draft.value("sequences", sequences);
    draft.value("examples", total);
    let rare = match input.threshold("min_people") {
        (..=1, _) => String::new(),
        (least, raised) => format!(" An item counts if at least {least} people have it{raised}."),
    };
    draft.show(phrase![
        "Of ", input.population(n, &results.entries), ", ", sequences, " gained items on two days or more. That gives ", total,
        " examples, in each of which the items so far are to predict the next. Each item counts on its first day only.", rare
    ]);
    let Some(comparison) = &results.comparison else {
        let reason = match results.by_length[1].people {
            0 => "no one has",
            _ => "too few people to hold some out have",
        };
        return draft.show(caution(format!(
            "There are no models, because {reason} a sequence of two items on different days."
        )));
    };
    models::overall(comparison, draft, total);
    models::by_outcome(input, results, draft, total);
    histories::present(input, results, draft, n);
}

//! What the Methods section says of a sequence symmetry analysis.

use super::compute::max_gap;
use crate::base::text::plural;
use crate::plan::Analysis;

/// `at most 90 days apart`.
pub(super) fn gap_words(analysis: &Analysis) -> String {
    match max_gap(analysis) {
        Some(days) => format!("at most {} apart", plural(days as u64, "day")),
        None => "any time apart".to_owned(),
    }
}

/// Each with a space in front.
pub fn sentences(analysis: &Analysis) -> String {
    let least = match analysis.count("min_count") {
        1 => String::new(),
        least => format!(" A code was ranked if at least {least} people had both starts."),
    };
    format!(
        " A start was a person’s first record, if that fell within follow-up. Among those who started both on different days, {}, the crude sequence ratio was the number who started the drug first over the number who started the marker first. It was divided by the null-effect ratio, which all starts in the cohort give, to allow for trends in use. Limits were Clopper and Pearson’s.{least}",
        gap_words(analysis)
    )
}

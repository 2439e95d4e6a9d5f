//! The records whose times a window in hours reads.

use super::load::Loaded;
use super::steps::SqlSteps;
use super::tree::*;
use crate::base::code::CodeSet;
use crate::plan::Extraction;

/// The `person` and the `time_of_day` of each dated record of a set, at its start or its end.
pub(super) fn times_of(set: &CodeSet, is_of_ends: bool, loaded: &Loaded) -> FromItem {
    let time = col(if is_of_ends { "last_time" } else { "first_time" });
    let is_wanted = (loaded.hierarchies.test(set), col("first_day").not_null());
    select(("person", time.named("time_of_day")))
        .from(&loaded.events)
        .filter(is_wanted)
        .alias("times")
}

/// Stops a script where a run would stop: if none of a list's records has a time.
pub(super) fn refuse_untimed(extraction: &Extraction, loaded: &Loaded, steps: &mut SqlSteps) {
    for list in extraction.timed_lists(&[]) {
        let has_none = count_rows().gt(0).and(count("time_of_day").equals(0));
        let fault = string(list.refusal()).only_if(has_none).named("fault");
        let query = select(fault).from(times_of(list.set, list.is_of_ends, loaded));
        steps.refuse("without times", "Whether these records all lack a time of day.", query);
    }
}

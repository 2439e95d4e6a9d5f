//! How the controls were drawn, and how many.

use super::compute::RiskSetResults;
use crate::base::text::join;
use crate::methods::sampling::{ON, sets};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::{Draft, Keep};

pub(super) fn present(input: &Input, results: &RiskSetResults, draft: &mut Draft) {
    let totals = results.rows.record(input, draft);
    let [events, _] = totals.record_events(draft);
    let parts = draft.partition(events, [&results.cases, &totals.events.without(&results.cases)]);
    let cases = draft.keep(parts[0], Keep::Headline);
    let controls = draft.count(&results.controls);
    sets::record(input, cases, controls, draft);
    draft.value("controls", controls);

    let when = match input.analysis.choice("time") {
        Some("calendar") => "on the same date",
        Some("age") => "at the same age in days",
        _ => "after the same length of follow-up",
    };
    let same = input.listed(ON.name).map(|on| format!("had the same {on}"));
    let near = sets::caliper_words(input).map(|within| format!("were {within}"));
    let alike = join(same.into_iter().chain(near), "and");
    let alike = if alike.is_empty() { alike } else { format!(", and {alike} at cohort entry") };
    let ratio = input.analysis.count("ratio");
    let (limit, lacking) = match sets::drops_short(input) {
        true => ("exactly", "were too few controls"),
        false => ("up to", "was no control"),
    };
    draft.show(phrase![
        totals.occurrences(input, events),
        format!(" For each case, controls were drawn at random, {limit} {ratio}, from those who were still at risk {when}{alike}. That day is their index date. This gives "),
        cases, " sets, with ", controls, " controls. A control may be drawn again, and may later be a case."
    ]);
    if let Some(obstacle) = results.sample.obstacle {
        draft.show(caution(format!("There are no sets, because {obstacle}.")));
    } else if results.cases.rows < totals.events.rows {
        let text = phrase!["Cases for whom there ", lacking, " are left out (", parts[1], ")."];
        draft.show(caution(text));
    }
}

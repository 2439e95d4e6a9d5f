//! The conditions of a comorbidity score, with their codes, points and people.

use std::collections::BTreeSet;

use crate::base::text::join;
use crate::phrase;
use crate::plan::{CodeList, ComorbidityScore, IcdRevision, ScoreCondition};
use crate::results::{CountId, Grid, Phrase};

/// Each of the score's lists comes with the count of its people, among the `census`.
pub(super) fn conditions_table(
    score: &ComorbidityScore,
    lists: &[(&CodeList, CountId)],
    census: CountId,
) -> Grid {
    let scored = lists.iter().filter_map(|(list, _)| list.scored.as_ref());
    let weights = BTreeSet::from_iter(scored.flat_map(|scored| &scored.weights).copied());
    let mut headings = Vec::from(["Condition", "Name of its list", "Codes"].map(str::to_owned));
    headings.extend(weights.iter().map(|at| format!("Points, {}", score.weights[*at].year)));
    headings.push("People".to_owned());
    let caption = phrase![
        format!("The conditions that count in the {} score, and how many of all ", score.title),
        census,
        " people in the data ever have a record of each."
    ];
    let mut grid = Grid::new(caption, headings);
    grid.text_columns = 3;
    let conditions = score.conditions();
    let mut superseded = Vec::new();
    for condition in &conditions {
        let mut its_lists = lists.iter().filter(|(list, _)| {
            list.scored.as_ref().is_some_and(|scored| scored.condition.key == condition.key)
        });
        let Some((list, people)) = its_lists.next() else { continue };
        let words = [list.naming.name.clone(), codes_in_words(list, condition)];
        let points = weights.iter().map(|at| condition.points[*at].to_string().replace('-', "−"));
        let cells = words.into_iter().chain(points).map(Phrase::from);
        grid.row(condition.label, cells.chain([phrase![*people]]));
        let graver = conditions.iter().find(|other| Some(other.key) == condition.superseded_by);
        superseded.extend(
            graver.map(|graver| format!("“{}” beside “{}”", condition.label, graver.label)),
        );
    }
    let sources = join(weights.iter().map(|at| score.weights[*at].to_string()), "and");
    grid.note(format!(
        "The codes are those of Quan et al. (2005), each with all below it, and the points those of {sources}. A condition counts once."
    ));
    if !superseded.is_empty() {
        grid.note(format!("No points are given for {}.", join(superseded, "or")));
    }
    grid
}

fn codes_in_words(list: &CodeList, condition: &ScoreCondition) -> String {
    if !list.is_built_in() {
        return format!("The study’s own: {}", list.set);
    }
    let revisions = BTreeSet::from_iter(list.set.systems().into_iter().filter_map(IcdRevision::of));
    let each = revisions.into_iter().map(|revision| {
        let codes = condition.written(revision).replace(' ', ", ").replace('-', "–");
        format!("{}: {codes}", revision.title())
    });
    Vec::from_iter(each).join("; ")
}

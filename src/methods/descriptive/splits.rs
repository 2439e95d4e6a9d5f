//! A variable's counts in each column of Table 1, and the ways in which they add up.

use crate::base::members::Members;
use crate::frame::Frame;
use crate::methods::shared::groups::Groups;
use crate::results::{CountId, Draft, Keep};

/// One column's counts of one variable.
#[derive(Clone)]
pub(super) struct Split {
    pub known: CountId,
    pub missing: CountId,
    pub classes: Vec<CountId>,
}

fn tally(
    frame: &Frame,
    groups: &Groups,
    classes: usize,
    class_of: impl Fn(usize) -> Option<usize>,
) -> Vec<Members> {
    let mut counts = frame.tally(classes, &class_of);
    if !groups.groups.is_empty() {
        let within = |row: usize| Some(groups.of_row[row] * classes + class_of(row)?);
        counts.extend(frame.tally(classes * groups.groups.len(), within));
    }
    counts
}

/// Counts the rows by class in each column, and records every way in which those add up.
/// Also gives the numbers of rows by class for each group.
pub(super) fn split(
    draft: &mut Draft,
    frame: &Frame,
    groups: &Groups,
    sizes: &[CountId],
    classes: usize,
    class_of: impl Fn(usize) -> Option<usize>,
) -> (Vec<Split>, Vec<Vec<u64>>) {
    let (by_class, by_knowledge) = (
        tally(frame, groups, classes, &class_of),
        tally(frame, groups, 2, |row| Some(usize::from(class_of(row).is_none()))),
    );
    let of_column = |column: usize| &by_class[column * classes..][..classes];
    let split = |(column, size): (usize, &CountId)| {
        let halves = draft.partition(*size, by_knowledge[2 * column..][..2].iter());
        // Where nothing is missing in any column, the known are the column's whole size.
        let known = if by_knowledge[1].rows == 0 { *size } else { halves[0] };
        Split { known, missing: halves[1], classes: draft.partition(known, of_column(column)) }
    };
    let splits: Vec<Split> = sizes.iter().enumerate().map(split).collect();
    if let [all, groups @ ..] = splits.as_slice()
        && !groups.is_empty()
    {
        draft.sum(all.known, groups.iter().map(|group| group.known));
        draft.sum(all.missing, groups.iter().map(|group| group.missing));
        (0..classes).for_each(|class| {
            draft.keep(all.classes[class], Keep::Margin);
            draft.sum(all.classes[class], groups.iter().map(|group| group.classes[class]))
        });
    }
    let rows =
        (1..sizes.len()).map(|column| of_column(column).iter().map(|count| count.rows).collect());
    (splits, rows.collect())
}

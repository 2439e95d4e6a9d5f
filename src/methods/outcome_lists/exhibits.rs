//! Makes one table of the like tables of all outcomes, and one forest plot of their like plots.

use super::quoting::OutcomeResults;
use super::remarks::{OutcomeRemarks, quoted_labels};
use crate::phrase;
use crate::plan::ListedOutcome;
use crate::results::*;

const UNDRAWN: &str =
    "Figures other than forest plots are drawn only in an analysis of one outcome.";

#[derive(Default)]
pub(super) struct StackedExhibits<'a> {
    cautions: OutcomeRemarks<'a>,
    stacks: Vec<ExhibitStack<'a>>,
    /// What is said of each outcome, as one paragraph.
    paragraphs: Vec<Phrase>,
    has_undrawn_figures: bool,
}

struct ExhibitStack<'a> {
    /// A grid, or a figure of intervals.
    exhibit: Exhibit,
    /// The labels of those that are in it, and in a plot that of each row's outcome.
    outcomes: Vec<&'a str>,
    notes: OutcomeRemarks<'a>,
}

impl<'a> StackedExhibits<'a> {
    pub fn add(&mut self, results: OutcomeResults<'a>, exhibits: &[Exhibit], draft: &mut Draft) {
        let mut said = Phrase::default();
        // An outcome may lack some exhibits, so a new one goes after the last that it shares.
        let mut next = 0;
        for exhibit in exhibits {
            match exhibit {
                Exhibit::Paragraph(phrase) => {
                    let space = if said.0.is_empty() { "" } else { " " };
                    said = phrase![said, space, results.phrase(phrase, draft)];
                }
                Exhibit::Caution(phrase) => {
                    self.cautions.add(results.phrase(phrase, draft), &results.outcome.naming.label)
                }
                _ => match without_rows(exhibit, results, draft) {
                    Some(empty) => {
                        let at = self.position_of(empty, next);
                        self.stacks[at].add(exhibit, results, draft);
                        next = at + 1;
                    }
                    None => self.has_undrawn_figures = true,
                },
            }
        }
        self.paragraphs.extend((!said.0.is_empty()).then_some(said));
    }

    /// Starts a stack at `next`, unless there is one like it.
    fn position_of(&mut self, exhibit: Exhibit, next: usize) -> usize {
        self.stacks.iter().position(|stack| are_alike(&stack.exhibit, &exhibit)).unwrap_or_else(
            || {
                let notes = OutcomeRemarks::default();
                self.stacks.insert(next, ExhibitStack { exhibit, outcomes: Vec::new(), notes });
                next
            },
        )
    }

    /// Only the tables and the plots.
    pub fn into_stacks(self, outcomes: &[ListedOutcome]) -> impl Iterator<Item = Exhibit> {
        self.stacks.into_iter().map(|stack| stack.finish(outcomes))
    }

    pub fn show(self, outcomes: &[ListedOutcome], draft: &mut Draft) {
        let count = outcomes.len();
        draft.show(phrase![format!(
            "Each of {count} outcomes is analysed on its own. Intervals and p-values are not adjusted for their number."
        )]);
        self.cautions.into_phrases(count).for_each(|caution| draft.show(Exhibit::Caution(caution)));
        self.stacks.into_iter().for_each(|stack| draft.show(stack.finish(outcomes)));
        self.paragraphs.into_iter().for_each(|paragraph| draft.show(paragraph));
        if self.has_undrawn_figures {
            draft.show(phrase![UNDRAWN]);
        }
    }
}

impl<'a> ExhibitStack<'a> {
    fn add(&mut self, exhibit: &Exhibit, results: OutcomeResults<'a>, draft: &mut Draft) {
        let label = results.outcome.naming.label.as_str();
        match (&mut self.exhibit, exhibit) {
            (Exhibit::Grid(stacked), Exhibit::Grid(grid)) => {
                stacked.rows.extend(results.grid_rows(grid, draft));
                grid.notes
                    .iter()
                    .for_each(|note| self.notes.add(results.phrase(note, draft), label));
                self.outcomes.push(label);
            }
            (
                Exhibit::Figure(Figure { chart: Chart::Intervals(stacked), .. }),
                Exhibit::Figure(Figure { chart: Chart::Intervals(plot), .. }),
            ) => {
                stacked.rows.extend(plot.rows.iter().map(|row| results.plotted_row(row, draft)));
                self.outcomes.resize(stacked.rows.len(), label);
            }
            _ => unreachable!("a stack has grids, or else figures of intervals"),
        }
    }

    fn finish(mut self, all: &[ListedOutcome]) -> Exhibit {
        match &mut self.exhibit {
            Exhibit::Grid(grid) => {
                grid.notes.extend(self.notes.into_phrases(self.outcomes.len()));
                let labels = all.iter().map(|outcome| outcome.naming.label.as_str());
                let absent = quoted_labels(labels.filter(|label| !self.outcomes.contains(label)));
                if !absent.is_empty() {
                    grid.note(format!("There are no such results for {absent}."));
                }
            }
            Exhibit::Figure(Figure { chart: Chart::Intervals(plot), caption, .. }) => {
                label_rows(&mut plot.rows, &self.outcomes, caption)
            }
            _ => {}
        }
        self.exhibit
    }
}

/// A label that all rows share moves to the caption, and leaves each with just its outcome.
fn label_rows(rows: &mut [IntervalRow], outcomes: &[&str], caption: &mut Phrase) {
    let first = rows.first().map(|row| row.label.clone());
    let shared = first.filter(|first| rows.iter().all(|row| row.label == *first));
    for (row, outcome) in rows.iter_mut().zip(outcomes) {
        row.label = match shared {
            Some(_) => (*outcome).to_owned(),
            None => format!("{outcome}:\n{}", row.label),
        };
    }
    caption.0.extend(shared.map(|label| Piece::Text(format!(" Each row is for “{label}”."))));
}

/// `None` for an exhibit that cannot be stacked.
fn without_rows(exhibit: &Exhibit, results: OutcomeResults, draft: &mut Draft) -> Option<Exhibit> {
    match exhibit {
        Exhibit::Grid(grid) => {
            let caption = results.caption(&grid.caption, draft);
            let mut headings =
                Vec::from_iter(grid.headings.iter().map(|heading| results.phrase(heading, draft)));
            headings[0] = phrase!["Outcome"];
            Some(Grid { text_columns: grid.text_columns, ..Grid::new(caption, headings) }.into())
        }
        Exhibit::Figure(Figure { name, caption, chart: Chart::Intervals(plot) }) => {
            let Intervals { axis, scale, series, details, .. } = plot;
            let rows = Vec::new();
            let plot = Intervals {
                axis: axis.clone(),
                scale: *scale,
                series: series.clone(),
                details: details.clone(),
                rows,
            };
            let caption = results.caption(caption, draft);
            Some(Figure { name, caption, chart: Chart::Intervals(plot) }.into())
        }
        _ => None,
    }
}

fn are_alike(one: &Exhibit, other: &Exhibit) -> bool {
    match (one, other) {
        (Exhibit::Grid(one), Exhibit::Grid(other)) => {
            one.caption == other.caption && one.headings == other.headings
        }
        (
            Exhibit::Figure(Figure { name, caption, chart: Chart::Intervals(plot) }),
            Exhibit::Figure(other @ Figure { chart: Chart::Intervals(other_plot), .. }),
        ) => *name == other.name && *caption == other.caption && plot.series == other_plot.series,
        _ => false,
    }
}

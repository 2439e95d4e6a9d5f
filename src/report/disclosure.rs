//! What a report says of its disclosure control: footnotes, and the statement for an output checker.

use crate::base::text::thousands;
use crate::results::{CellId, Chart, Document, Format, Policy, Published, Shown};

/// The footnotes that these cells call for.
pub(super) fn notes(
    cells: impl IntoIterator<Item = CellId>,
    published: &Published,
    policy: Policy,
) -> Vec<String> {
    let cells = Vec::from_iter(cells.into_iter().map(|cell| published.cell(cell)));
    let least = policy.min_cell;
    let masked = cells.contains(&&Shown::Masked).then(|| {
        format!("Masked: a count of fewer than {least} people, or a number that is about so few.")
    });
    let coarse = cells.iter().any(|cell| cell.is_coarse()).then(|| {
        format!("About: rounded, so that nothing about fewer than {least} people follows from it.")
    });
    let rounded = cells.iter().any(|cell| skips_digits(cell)).then(|| {
        "For privacy, some numbers are rounded further than their last digit; results.json has each step."
            .to_owned()
    });
    masked.into_iter().chain(coarse).chain(rounded).collect()
}

fn skips_digits(cell: &Shown) -> bool {
    matches!(cell, Shown::Rounded(rounded) if !rounded.is_coarse && rounded.skips_digits())
}

/// The end of a figure's caption, with a space in front.
pub(super) fn figure_note(chart: &Chart, published: &Published, policy: Policy) -> Option<String> {
    let has_masked = chart.cells().into_iter().any(|cell| *published.cell(cell) == Shown::Masked);
    let least = policy.min_cell;
    match chart {
        Chart::Flow(_) | Chart::ArmFlow(_) => {
            let notes = notes(chart.cells(), published, policy);
            Some(notes.iter().flat_map(|note| [" ", note]).collect())
        }
        Chart::Histograms(_) | Chart::Matrix(_) if has_masked => {
            Some(format!(" × is a masked count, of fewer than {least} people."))
        }
        Chart::Curves(curves) => {
            let mut at_risk = curves.series.iter().flat_map(|series| &series.at_risk);
            at_risk.any(|cell| published.cell(*cell).is_coarse()).then(|| {
                format!(" ≈ is a number rounded so that nothing about fewer than {least} people follows from it.")
            })
        }
        Chart::Calibration(_) if has_masked => Some(" Masked estimates are not drawn.".to_owned()),
        Chart::Lines(_) if has_masked => Some(" A masked rate leaves a gap.".to_owned()),
        Chart::Sankey(_) if has_masked => {
            Some(format!(" Counts of fewer than {least} people are not drawn."))
        }
        _ => None,
    }
}

/// The cells of `results.json` that hold a number or are masked.
fn figures(document: &Document) -> impl Iterator<Item = &Shown> {
    let parts = document.results().chain(&document.appendices);
    let cells = parts.flat_map(|part| part.layout().listed().map(|cell| part.cell(cell)));
    cells.filter(|cell| **cell == Shown::Masked || cell.number().is_some())
}

fn count(document: &Document, is_such: fn(&Shown) -> bool) -> usize {
    figures(document).filter(|cell| is_such(cell)).count()
}

pub(super) fn summary(document: &Document) -> String {
    format!(
        "For an output checker. The rules below were applied to all tables, figures, text, variants and \
         appendices together. They are counted among the {} numbers of results.json, whose key \
         “approximate” gives the step of each that was rounded.",
        thousands(figures(document).count() as u64)
    )
}

/// Each rule, with the number of cells that it touched where that may be told.
pub(super) fn rules(document: &Document) -> Vec<(String, Option<usize>)> {
    let Policy { min_cell, round_to } = document.provenance.policy;
    let coarse_counts =
        count(document, |cell| cell.is_coarse() && cell.format() == Some(Format::Whole));
    let coarse = count(document, Shown::is_coarse);
    let rounded = match round_to {
        1 => String::new(),
        _ => format!(" Other counts are rounded to a multiple of {round_to}."),
    };
    vec![
        (
            format!(
                "A count of fewer than {min_cell} people is masked, with its parts and the numbers that are about so few."
            ),
            Some(count(document, |cell| *cell == Shown::Masked)),
        ),
        (
            format!(
                "A count or total is coarsened if a group of fewer than {min_cell} people would follow from it and from others anywhere in the report."
            ),
            Some(coarse_counts),
        ),
        (
            "A percentage, estimate or test is coarsened if it would give such a count.".to_owned(),
            Some(coarse - coarse_counts),
        ),
        (
            format!(
                "Means, totals, quantiles and estimates have no digits from which one person’s value follows.{rounded}"
            ),
            Some(count(document, |cell| cell.step().is_some()) - coarse),
        ),
        (
            format!(
                "No level, code or pattern of fewer than {min_cell} people is named, and no step of a curve is that small."
            ),
            None,
        ),
    ]
}

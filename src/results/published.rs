//! Results after disclosure control, and how their cells read.

use super::disclosure::masked_counts;
use super::draft::{Basis, Cell, CellId, CountId, Draft};
use super::{Fields, Layout, Policy};
use crate::base::text::thousands;

#[derive(Debug)]
pub struct Published {
    layout: Layout,
    cells: Vec<Shown>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Shown {
    Count(u64),
    /// Possibly infinite, but never NaN.
    Number(f64, Format),
    Text(String),
    Truth(bool),
    Masked,
    Undefined,
}

/// How a number is rounded in a report. `results.json` and the CSV files have 12 digits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Whole,
    Decimals(usize),
    /// Three significant digits from 1 up, and two below.
    Ratio,
    /// From 0 to 100.
    Percent,
    PValue,
}

impl Draft {
    pub fn publish(self, policy: Policy) -> Published {
        let masked = masked_counts(&self, policy);
        let rounded = |count: CountId| {
            (self.counted(count).0.rows + policy.round_to / 2) / policy.round_to * policy.round_to
        };
        let is_hidden = |basis: &Basis| {
            basis.reveals.iter().any(|count| masked.contains(count))
                || basis.rests_on.iter().any(|count| policy.is_small(self.counted(*count).0.people))
        };
        let show = |(position, cell): (usize, &Cell)| match cell {
            Cell::Count(..) if masked.contains(&CountId(position)) => Shown::Masked,
            Cell::Count(..) => Shown::Count(rounded(CountId(position))),
            Cell::Share { basis, .. } | Cell::Truth(_, basis) if is_hidden(basis) => Shown::Masked,
            Cell::Share { part, whole, format, .. } => {
                let scale = if *format == Format::Percent { 100.0 } else { 1.0 };
                number(scale * rounded(*part) as f64 / rounded(*whole) as f64, *format)
            }
            Cell::Truth(truth, _) => Shown::Truth(*truth),
            Cell::Number(_, _, basis)
            | Cell::Text(_, basis)
            | Cell::Shielded(_, basis)
            | Cell::People(_, basis)
                if is_hidden(basis) =>
            {
                Shown::Masked
            }
            Cell::Shielded(count, _) if masked.contains(count) => Shown::Masked,
            Cell::Shielded(count, _) => Shown::Count(rounded(*count)),
            Cell::People(size, _) => number(
                (size / policy.round_to as f64).round() * policy.round_to as f64,
                Format::Whole,
            ),
            Cell::Quoted(shown, _) => shown.clone(),
            Cell::Number(Some(value), format @ (Format::Decimals(_) | Format::Percent), basis)
                if policy.round_to > 1 && !basis.blurs.is_empty()
                    || basis.blurs.iter().any(|count| masked.contains(count)) =>
            {
                let decimals = if let Format::Decimals(decimals) = *format { decimals } else { 1 };
                number(format!("{value:.decimals$}").parse().unwrap_or(f64::NAN), *format)
            }
            Cell::Number(value, format, _) => number(value.unwrap_or(f64::NAN), *format),
            Cell::Text(text, _) => Shown::Text(text.clone()),
        };
        let mut cells: Vec<Shown> = self.cells.iter().enumerate().map(show).collect();
        for (position, cell) in self.cells.iter().enumerate() {
            if let Cell::Quoted(Shown::Count(count), beside) = cell
                && beside.iter().any(|other| matches!(cells[other.0], Shown::Count(other) if policy.is_small(other.abs_diff(*count))))
            {
                cells[position] = Shown::Masked;
            }
        }
        Published { cells, layout: self.layout }
    }
}

/// Digits past the twelfth are rounding error, and would only make diffs noisy.
fn number(value: f64, format: Format) -> Shown {
    match format!("{value:.11e}").parse::<f64>() {
        Ok(rounded) if !rounded.is_nan() => Shown::Number(rounded + 0.0, format),
        _ => Shown::Undefined,
    }
}

impl Published {
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn cell(&self, cell: impl Into<Option<CellId>>) -> &Shown {
        cell.into().map_or(&Shown::Undefined, |cell| &self.cells[cell.0])
    }

    pub fn field(&self, fields: &Fields, name: &str) -> &Shown {
        self.cell(super::field(fields, name))
    }

    pub fn rows(&self, table: &str) -> &[(String, Fields)] {
        self.layout.rows(table)
    }
}

impl Shown {
    pub fn number(&self) -> Option<f64> {
        match self {
            Shown::Count(count) => Some(*count as f64),
            Shown::Number(number, _) => Some(*number),
            _ => None,
        }
    }
}

/// The cell as a report prints it.
impl std::fmt::Display for Shown {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Shown::Count(count) => out.write_str(&thousands(*count)),
            Shown::Number(number, format) => out.write_str(&format.apply(*number)),
            Shown::Text(text) => out.write_str(text),
            Shown::Truth(truth) => out.write_str(if *truth { "yes" } else { "no" }),
            Shown::Masked => out.write_str("masked"),
            Shown::Undefined => out.write_str("–"),
        }
    }
}

impl Format {
    pub fn apply(self, number: f64) -> String {
        let size = number.abs();
        let decimals = match self {
            _ if number.is_infinite() => return if number > 0.0 { "∞" } else { "−∞" }.to_owned(),
            _ if size >= 1e12 => return format!("{number:.2e}").replace('-', "−"),
            Format::PValue if number < 0.001 => return "<0.001".to_owned(),
            Format::Percent if size > 0.0 && size < 0.05 => return "<0.1".to_owned(),
            Format::Ratio if size > 0.0 && size < 1e-4 => {
                return format!("{number:.1e}").replace('-', "−");
            }
            Format::Ratio if size >= 99.95 => 0,
            Format::Ratio if size >= 9.995 => 1,
            Format::Ratio if size > 0.0 && size < 0.1 => 1 - libm::log10(size).floor() as i32,
            Format::Ratio => 2,
            Format::Whole => 0,
            Format::Decimals(decimals) => decimals as i32,
            Format::Percent => 1,
            Format::PValue => 3,
        };
        // Rust rounds an exact half to even; readers expect 6.25 to become 6.3.
        let digits = format!("{:.*}", decimals as usize, size * (1.0 + 1e-14));
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let sign =
            if number < 0.0 && digits.contains(|c| ('1'..='9').contains(&c)) { "−" } else { "" };
        // A mean calendar year reads better without a comma.
        let is_grouped = whole.len() > 4 || !matches!(self, Format::Decimals(_));
        let whole = whole.parse().ok().filter(|_| is_grouped).map_or(whole.to_owned(), thousands);
        format!("{sign}{whole}{fraction}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::count::Count;

    #[test]
    fn numbers_read_as_in_a_journal() {
        assert_eq!(
            [3.005, 0.0456, 1234.5, f64::INFINITY].map(|n| Format::Ratio.apply(n)),
            ["3.01", "0.046", "1,235", "∞"]
        );
        assert_eq!([0.0004, 0.0314].map(|n| Format::PValue.apply(n)), ["<0.001", "0.031"]);
        assert_eq!([-0.04, -6.25].map(|n| Format::Decimals(1).apply(n)), ["0.0", "−6.3"]);
    }

    #[test]
    fn a_percentage_is_of_the_rounded_counts_so_that_it_does_not_undo_the_rounding() {
        let mut draft = Draft::new(&[], &[]);
        let (part, whole) = (draft.count(Count::of_people(12)), draft.count(Count::of_people(48)));
        let percent = draft.percent(part, whole);
        let published = draft.publish(Policy { min_cell: 5, round_to: 5 });
        assert_eq!(
            [part.into(), whole.into(), percent].map(|cell| published.cell(cell).number().unwrap()),
            [10.0, 50.0, 20.0]
        );
    }
}

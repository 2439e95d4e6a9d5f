//! Short forms of what presenting often adds to a draft.

use crate::results::*;

pub trait Shorthand {
    /// Text that tells nothing of any count.
    fn label(&mut self, text: impl Into<String>) -> CellId;
    /// A number that tells nothing of any count, and so keeps all its digits.
    fn plain_number(&mut self, value: impl Into<Option<f64>>, format: Format) -> CellId;
    fn set_values<const N: usize>(&mut self, names: [&str; N], cells: [CellId; N]);
    fn show_figure(&mut self, name: &'static str, caption: impl Into<Phrase>, chart: Chart);
}

impl Shorthand for Draft {
    fn label(&mut self, text: impl Into<String>) -> CellId {
        self.text(text, &Basis::default())
    }

    fn plain_number(&mut self, value: impl Into<Option<f64>>, format: Format) -> CellId {
        self.number(value, format, &Basis::default())
    }

    fn set_values<const N: usize>(&mut self, names: [&str; N], cells: [CellId; N]) {
        names.into_iter().zip(cells).for_each(|(name, cell)| self.value(name, cell));
    }

    fn show_figure(&mut self, name: &'static str, caption: impl Into<Phrase>, chart: Chart) {
        self.show(Figure { name, caption: caption.into(), chart });
    }
}

/// A forest plot of one series.
pub fn forest_plot(axis: &str, scale: Scale, series: &str, rows: Vec<IntervalRow>) -> Chart {
    Chart::Intervals(Intervals { axis: axis.into(), scale, series: vec![series.into()], rows })
}

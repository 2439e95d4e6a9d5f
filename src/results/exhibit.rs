//! Paragraphs, tables and figures as data. Every number in them is a cell, never text, so that
//! disclosure control reaches it.

use super::{CellId, Chart, Phrase, Piece};

#[derive(Debug)]
pub enum Exhibit {
    Paragraph(Phrase),
    /// Something that the reader must know before trusting the numbers.
    Caution(Phrase),
    /// Terms, each with its meaning.
    Glossary(Vec<(String, String)>),
    Grid(Grid),
    Figure(Figure),
    Calculator(Calculator),
}

/// A Bayesian network for a page of its own. Its numbers are no cells, so its probabilities must come
/// from counts that [`Calculator::protect`] has made safe.
#[derive(Debug)]
pub struct Calculator {
    pub nodes: Vec<CalculatorNode>,
    pub outcome: Option<usize>,
    /// How it was made safe, and any caveat.
    pub note: String,
    /// The standard deviation by which its counts may be off.
    pub count_error: f64,
}

#[derive(Debug)]
pub struct CalculatorNode {
    pub title: String,
    pub states: Vec<String>,
    /// For a condition, the state in which it holds.
    pub present: Option<usize>,
    pub missing: Option<usize>,
    /// The node and then its parents, and a probability for each combination of their states.
    pub variables: Vec<usize>,
    pub probabilities: Vec<f64>,
    /// For each combination of the parents' states, the size that [`Calculator::protect`] gave.
    pub sizes: Vec<f64>,
}

impl From<Calculator> for Exhibit {
    fn from(calculator: Calculator) -> Exhibit {
        Exhibit::Calculator(calculator)
    }
}

/// A table as a paper would print it.
#[derive(Debug, Default)]
pub struct Grid {
    pub caption: Phrase,
    pub headings: Vec<Phrase>,
    /// This many columns, from the left, hold words; the rest hold numbers.
    pub text_columns: usize,
    /// A row may have fewer cells than there are headings.
    pub rows: Vec<GridRow>,
    pub notes: Vec<Phrase>,
    /// The rest of a ranking, which no paper prints and the HTML page shows on request.
    pub further_rows: Vec<GridRow>,
    pub further_notes: Vec<Phrase>,
}

#[derive(Debug, Default)]
pub struct GridRow {
    /// Whether it belongs under the row above.
    pub is_indented: bool,
    pub cells: Vec<Phrase>,
}

impl Grid {
    pub fn new<H: Into<Phrase>>(
        caption: impl Into<Phrase>,
        headings: impl IntoIterator<Item = H>,
    ) -> Grid {
        Grid {
            caption: caption.into(),
            headings: headings.into_iter().map(Into::into).collect(),
            text_columns: 1,
            ..Grid::default()
        }
    }

    pub fn row(&mut self, label: impl Into<Phrase>, cells: impl IntoIterator<Item = Phrase>) {
        self.rows.push(GridRow {
            is_indented: false,
            cells: [label.into()].into_iter().chain(cells).collect(),
        });
    }

    pub fn indented_row(
        &mut self,
        label: impl Into<Phrase>,
        cells: impl IntoIterator<Item = Phrase>,
    ) {
        self.rows.push(GridRow {
            is_indented: true,
            cells: [label.into()].into_iter().chain(cells).collect(),
        });
    }

    pub fn note(&mut self, note: impl Into<Phrase>) {
        self.notes.push(note.into());
    }

    /// Makes further rows of all that follow.
    pub fn print_first(&mut self, rows: usize) {
        self.further_rows = self.rows.split_off(rows.min(self.rows.len()));
    }

    /// Adds a footnote on a mark such as †, to be shown with the rows that have it.
    pub fn explain_mark(&mut self, mark: char, meaning: &str) {
        let is_in = |rows: &[GridRow]| {
            let mut pieces = rows.iter().flat_map(|row| &row.cells).flat_map(|cell| &cell.0);
            pieces.any(|piece| matches!(piece, Piece::Text(text) if text.contains(mark)))
        };
        let note = format!("{mark} {meaning}").into();
        if is_in(&self.rows) {
            self.notes.push(note);
        } else if is_in(&self.further_rows) {
            self.further_notes.push(note);
        }
    }

    pub fn further_cells(&self) -> impl Iterator<Item = CellId> {
        let phrases = self.further_rows.iter().flat_map(|row| &row.cells);
        phrases.chain(&self.further_notes).flat_map(Phrase::cells)
    }
}

#[derive(Debug)]
pub struct Figure {
    /// Part of its file's name.
    pub name: &'static str,
    pub caption: Phrase,
    pub chart: Chart,
}

impl Exhibit {
    /// The cells that a reader sees in it.
    pub fn cells(&self) -> Vec<CellId> {
        match self {
            Exhibit::Paragraph(phrase) | Exhibit::Caution(phrase) => phrase.cells().collect(),
            Exhibit::Grid(grid) => (grid.rows.iter().flat_map(|row| &row.cells))
                .chain(grid.headings.iter().chain([&grid.caption]).chain(&grid.notes))
                .flat_map(Phrase::cells)
                .collect(),
            Exhibit::Figure(figure) => figure.caption.cells().chain(figure.chart.cells()).collect(),
            Exhibit::Glossary(_) | Exhibit::Calculator(_) => Vec::new(),
        }
    }
}

impl From<Phrase> for Exhibit {
    fn from(phrase: Phrase) -> Exhibit {
        Exhibit::Paragraph(phrase)
    }
}

impl From<Grid> for Exhibit {
    fn from(grid: Grid) -> Exhibit {
        Exhibit::Grid(grid)
    }
}

impl From<Figure> for Exhibit {
    fn from(figure: Figure) -> Exhibit {
        Exhibit::Figure(figure)
    }
}

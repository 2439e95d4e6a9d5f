//! Estimates as rows of results, as a table with a pair of columns for each model, and as a forest plot.

use super::estimate::MaybeEstimate;
use crate::base::text::capitalised;
use crate::methods::shared::input::caution;
use crate::phrase;
use crate::results::*;

/// What a method's estimates are called.
#[derive(Clone, Copy)]
pub struct EffectMeasure {
    pub column: &'static str,
    pub name: &'static str,
    pub letters: &'static str,
    pub scale: Scale,
}

/// An estimate in a draft.
pub struct EstimateCells {
    estimate: MaybeEstimate,
    interval: [CellId; 3],
    p: CellId,
    /// For a row of results.
    pub fields: [(&'static str, CellId); 8],
}

impl EffectMeasure {
    /// `people` is the number that the model rests on.
    pub fn cells(
        self,
        draft: &mut Draft,
        estimate: MaybeEstimate,
        people: u64,
        basis: &Basis,
    ) -> EstimateCells {
        let found = estimate.ok();
        let values = found.map_or([None; 3], |found| found.interval().map(Some));
        let format = if self.scale == Scale::Ratio { Format::Ratio } else { Format::Decimals(3) };
        let interval = draft.interval(values, self.scale, people, format, basis);
        let se = found.map(|found| found.standard_error);
        let uncertainty = Uncertainty { se: se.unwrap_or(0.0), people };
        let [coefficient, se] = [found.map(|found| found.value), se]
            .map(|value| draft.estimate(value, uncertainty, Format::Decimals(3), basis));
        let [p, log10_p] = draft.p_value(found.map(|found| found.ln_p), basis);
        let (column, remark) = match estimate {
            Ok(found) if found.is_firth => ("method", "Firth"),
            Ok(_) => ("method", "maximum likelihood"),
            Err(reason) => ("reason", reason),
        };
        let fields = [
            ("coefficient", coefficient),
            ("se", se),
            (self.column, interval[0]),
            ("lower", interval[1]),
            ("upper", interval[2]),
            ("p", p),
            ("log10_p", log10_p),
            (column, draft.label(remark)),
        ];
        EstimateCells { estimate, interval, p, fields }
    }
}

pub struct EstimateTable<'a> {
    measure: EffectMeasure,
    outcome: &'a str,
    /// Such as `crude` and `adjusted`. A lone model goes unnamed.
    models: &'a [&'a str],
    /// Headings and notes go straight into it.
    pub grid: Grid,
    plotted: Vec<IntervalRow>,
    reasons: Vec<String>,
    has_firth: bool,
}

/// A term's line in the table and in the plot.
pub struct EstimateLine<'a> {
    /// It must make sense alone: `Grade: B vs A`.
    pub title: String,
    /// `, per year`, or nothing.
    pub unit: &'a str,
    /// If given, it stands indented under a heading, in place of the title.
    pub level: Option<&'a str>,
    pub counts: Phrase,
    /// For the models in their order, as far as they hold the term.
    pub estimates: Vec<EstimateCells>,
}

impl<'a> EstimateTable<'a> {
    /// `counts` heads the column before the estimates.
    pub fn new(measure: EffectMeasure, outcome: &'a str, counts: &str, models: &'a [&str]) -> Self {
        let mut headings = vec!["Variable".to_owned(), counts.to_owned()];
        for model in models {
            let model = if models.len() > 1 { capitalised(model) + " " } else { String::new() };
            headings.extend([format!("{model}{} (95% CI)", measure.letters), "p".to_owned()]);
        }
        EstimateTable {
            measure,
            outcome,
            models,
            grid: Grid::new(format!("{}s for “{outcome}”.", capitalised(measure.name)), headings),
            plotted: Vec::new(),
            reasons: Vec::new(),
            has_firth: false,
        }
    }

    /// The line of the level that the first so many models set the others against.
    pub fn reference(&mut self, level: &str, counts: Phrase, models: usize) {
        let none =
            if self.measure.scale == Scale::Ratio { "1 (reference)" } else { "0 (reference)" };
        let cells = [none, ""].into_iter().cycle().take(2 * models.min(self.models.len()) - 1);
        self.grid.indented_row(level, [counts].into_iter().chain(cells.map(|cell| phrase![cell])));
    }

    pub fn line(&mut self, draft: &mut Draft, line: EstimateLine) {
        let EstimateLine { title, unit, level, counts, estimates } = line;
        let mut cells = vec![counts];
        let mut marks = Vec::new();
        for EstimateCells { estimate, interval, p, .. } in estimates.iter().take(self.models.len())
        {
            if let Err(reason) = estimate {
                self.reasons.push(format!("{title} has no estimate, because {reason}."));
            }
            let is_firth = estimate.is_ok_and(|estimate| estimate.is_firth);
            self.has_firth |= is_firth;
            let dagger = if is_firth { "†" } else { "" };
            cells.extend([
                Phrase::interval(*interval, self.measure.scale).then(dagger),
                (*p).into(),
            ]);
            marks.push(*interval);
        }
        if marks.len() < self.models.len() {
            cells.push(phrase!["not entered"]);
            marks.resize(self.models.len(), [draft.undefined(); 3]);
        }
        let label = title + unit;
        match level {
            Some(level) => self.grid.indented_row(level, cells),
            None => self.grid.row(label.as_str(), cells),
        }
        self.plotted.push(IntervalRow { label, marks });
    }

    /// Shows why any estimates are missing, the table with some last notes, and the plot.
    pub fn show(mut self, draft: &mut Draft, notes: Vec<Phrase>) {
        if self.has_firth {
            self.grid.note("† Firth’s penalised estimate: the data are separated, so maximum likelihood has no finite answer.");
        }
        self.grid.notes.extend(notes);
        self.reasons.dedup();
        if !self.reasons.is_empty() {
            draft.show(caution(self.reasons.join(" ")));
        }
        draft.show(self.grid);

        let EffectMeasure { name, scale, .. } = self.measure;
        let (series, subject) = match self.models {
            [_] => (&[name][..], name.to_owned()),
            models => (models, format!("{} {name}", models.join(" and "))),
        };
        let series = series.iter().map(|name| capitalised(name)).collect();
        let subject = capitalised(&subject);
        let caption = format!("{subject}s for “{}”, with 95% confidence intervals.", self.outcome);
        let chart = Intervals { axis: capitalised(name), scale, series, rows: self.plotted };
        draft.show(Figure {
            name: "forest",
            caption: caption.into(),
            chart: Chart::Intervals(chart),
        });
    }
}

//! The terms of a self-controlled model, coded with a row for each pattern.

use super::periods::ComparedPeriods;
use super::settings::EXPOSURE;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::terms::{Predictor, Term, TermColumn, terms};
use crate::plan::Analysis;

#[derive(Clone, Copy, PartialEq)]
pub enum TermPart {
    Exposure,
    Covariate,
    /// Age or season.
    Time,
}

pub struct PatternTerm {
    pub part: TermPart,
    pub name: String,
    pub label: String,
    /// `, per unit`, or nothing.
    pub unit: &'static str,
    pub is_category: bool,
    /// Whether its classes are all there is to it, so that their counts mean something.
    pub is_discrete: bool,
    pub reference_name: Option<String>,
    /// The reference first, and then one for each column. A spline has none.
    pub classes: Vec<TermClass>,
    /// For each pattern.
    pub class_of: Vec<usize>,
    pub columns: Vec<TermColumn>,
}

pub struct TermClass {
    pub key: String,
    pub level: String,
    /// It makes sense alone. `None` for a level that too few people have for it to be named.
    pub title: Option<String>,
}

/// The positions in the frame of the model's variables.
pub fn model_variables(analysis: &Analysis) -> Vec<usize> {
    analysis.terms.iter().map(|term| term.factors[0].column).collect()
}

/// The rows of the frame that belong to a case.
pub fn rows_of_cases(
    input: &Input,
    periods: &ComparedPeriods,
    is_used: impl Fn(usize) -> bool,
) -> AnalysisRows {
    let mut statuses = vec![RowStatus::NotAtRisk; input.frame.rows()];
    let rows = periods.cases().into_iter().flat_map(|stratum| stratum.rows.clone());
    for row in rows.filter(|row| is_used(*row)) {
        statuses[row] = RowStatus::Used { is_case: true, is_cut_short: false };
    }
    AnalysisRows::new(statuses)
}

/// Those of `exposure:` and `adjust:`.
pub fn written_terms(
    input: &Input,
    periods: &ComparedPeriods,
    rows: &AnalysisRows,
) -> Result<Vec<PatternTerm>, Diagnostic> {
    let written = terms(input, &rows.used)?;
    if let Some((term, obstacle)) = written.iter().find_map(|term| Some((term, term.obstacle()?)))
        && !rows.used.is_empty()
    {
        return Err(Diagnostic::error(obstacle).at(term.written.span));
    }
    Ok(written.iter().map(|term| PatternTerm::new(input, term, periods, rows)).collect())
}

impl PatternTerm {
    fn new(input: &Input, term: &Term, periods: &ComparedPeriods, rows: &AnalysisRows) -> Self {
        let ComparedPeriods { patterns, distinct_rows, .. } = periods;
        let variables = &input.frame.variables;
        let predictor = Predictor::new(input, &variables[term.variable()], rows);
        let columns = term.columns(variables, distinct_rows).into_iter().map(|column| {
            let values = column.to_dense(distinct_rows.len());
            TermColumn::new(patterns.iter().map(|pattern| values[pattern.values as usize]))
        });
        let classes = predictor.classes.iter().enumerate().map(|(at, class)| TermClass {
            key: predictor.key(at),
            level: class.title.clone().unwrap_or_else(|| predictor.reference().to_owned()),
            title: predictor.title(at),
        });
        let class_of = patterns
            .iter()
            .map(|pattern| predictor.class_of(distinct_rows[pattern.values as usize]).unwrap_or(0));
        let is_exposure = term.written.group == EXPOSURE;
        PatternTerm {
            part: if is_exposure { TermPart::Exposure } else { TermPart::Covariate },
            name: predictor.variable.name.clone(),
            label: predictor.variable.label.clone(),
            unit: predictor.unit(),
            is_category: predictor.is_category(),
            is_discrete: predictor.is_discrete && !term.written.is_spline(),
            reference_name: predictor.reference_name(),
            classes: classes.filter(|_| !term.written.is_spline()).collect(),
            class_of: class_of.collect(),
            columns: columns.collect(),
        }
    }

    /// Age or season, from the names of its levels and the level of each pattern.
    pub fn of_time(
        (name, label): (&str, &str),
        mut levels: Vec<String>,
        reference: usize,
        level_of: &[usize],
    ) -> Self {
        levels[..=reference].rotate_right(1);
        let class_of = Vec::from_iter(level_of.iter().map(|level| match *level == reference {
            true => 0,
            false => level + usize::from(*level < reference),
        }));
        let classes = levels.iter().map(|level| TermClass {
            key: format!("{name}={level}"),
            level: level.clone(),
            title: Some(format!("{label}: {level} vs {}", levels[0])),
        });
        let columns = (1..levels.len())
            .map(|class| TermColumn::of_flags(class_of.iter().map(|other| *other == class)));
        PatternTerm {
            part: TermPart::Time,
            name: name.to_owned(),
            label: label.to_owned(),
            unit: "",
            is_category: true,
            is_discrete: true,
            reference_name: None,
            classes: classes.collect(),
            columns: columns.collect(),
            class_of,
        }
    }

    pub fn is_exposure(&self) -> bool {
        self.part == TermPart::Exposure
    }

    /// Each class but the reference that may be named, with its title.
    pub fn named_classes(&self) -> impl Iterator<Item = (usize, &str)> {
        let classes = self.classes.iter().enumerate().skip(1);
        classes.filter_map(|(at, class)| Some((at, class.title.as_deref()?)))
    }
}

//! The classes into which a model's variable puts the rows, so that they can be counted.

use rayon::prelude::*;

use crate::base::members::Members;
use crate::base::numbers::positions_where;
use crate::frame::{Category, Frame, Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{RARE_LEVELS, level_title, unnameable};
use crate::methods::shared::rows::AnalysisRows;

pub const NO_REFERENCE: &str = "no one has the reference level";
pub const CONSTANT: &str = "it is the same for everyone";

pub struct Predictor<'a> {
    pub variable: &'a Variable,
    /// The reference first. A number has two classes only if most rows share one value.
    pub classes: Vec<PredictorClass>,
    /// That value.
    usual: Option<f64>,
    /// Whether the classes are all there is to the variable, so that their counts mean something.
    pub is_discrete: bool,
    is_constant: bool,
    /// A class that is likely to be large, and the rows in use that are not in it. Its counts are then
    /// those of all rows less theirs. `None` where people have several rows, so that they are not.
    pub outside_common_class: Option<(usize, Vec<u32>)>,
}

pub struct PredictorClass {
    /// `None` if too few people have the level for it to be named.
    pub title: Option<String>,
    /// Among the rows in use.
    pub size: Members,
}

/// The variables of a setting, in their order.
pub fn predictors<'a>(input: &Input<'a>, setting: &str, rows: &AnalysisRows) -> Vec<Predictor<'a>> {
    let variables = Vec::from_iter(input.frame.variables(setting));
    variables.into_par_iter().map(|variable| Predictor::new(input, variable, rows)).collect()
}

impl<'a> Predictor<'a> {
    pub fn new(input: &Input, variable: &'a Variable, rows: &AnalysisRows) -> Self {
        let mut predictor = Predictor {
            variable,
            classes: Vec::new(),
            usual: None,
            is_discrete: true,
            is_constant: false,
            outside_common_class: None,
        };
        let titles = match &variable.values {
            Values::Category(category) => category.levels.iter().map(level_title).collect(),
            Values::Condition(_) => vec!["No".to_owned(), "Yes".to_owned()],
            Values::Number(numbers) => {
                let known = numbers.known_among(&rows.used);
                let first = known.iter().next();
                predictor.is_constant = known.iter().all(|number| Some(number) == first);
                predictor.is_discrete = known.are_flags();
                predictor.usual = if predictor.is_discrete { Some(0.0) } else { known.majority() };
                vec!["0".to_owned(), "1".to_owned()]
            }
        };
        predictor.outside_common_class = predictor.rows_outside_common_class(input.frame, rows);
        let sizes = predictor.sizes(input.frame, rows, titles.len());
        let is_secret = match &variable.values {
            Values::Category(category) => unnameable(category, &sizes, input.policy),
            _ => vec![false; 2],
        };
        let classes =
            titles.into_iter().zip(is_secret).zip(sizes).map(|((title, is_secret), size)| {
                PredictorClass { title: (!is_secret).then_some(title), size }
            });
        Predictor { classes: classes.collect(), ..predictor }
    }

    fn sizes(&self, frame: &Frame, rows: &AnalysisRows, classes: usize) -> Vec<Members> {
        let Some((common, others)) = &self.outside_common_class else {
            return frame.tally(classes, |row| rows.case_of(row).and_then(|_| self.class_of(row)));
        };
        let mut sizes =
            frame.tally_among(others, classes + 1, |row| self.class_of(row).or(Some(classes)));
        sizes[*common] =
            sizes.iter().fold(rows.size(frame).clone(), |rest, size| rest.without(size));
        sizes.truncate(classes);
        sizes
    }

    fn rows_outside_common_class(
        &self,
        frame: &Frame,
        rows: &AnalysisRows,
    ) -> Option<(usize, Vec<u32>)> {
        let middle = *rows.used.get(rows.used.len() / 2).filter(|_| rows.are_people(frame))?;
        let (common, mut others) = match (&self.variable.values, self.usual) {
            (Values::Condition(truths), _) => {
                (0, positions_where(truths, |truth| *truth != Some(false)))
            }
            (Values::Number(numbers), Some(usual)) => (0, numbers.rows_other_than(usual)),
            (Values::Number(numbers), None) => (1, numbers.missing_rows()),
            (Values::Category(Category { values, .. }), _) => {
                let level = values[middle]?;
                (level as usize, positions_where(values, |other| *other != Some(level)))
            }
        };
        if rows.used.len() < frame.rows() {
            others.retain(|row| rows.case_of(*row as usize).is_some());
        }
        Some((common, others))
    }

    #[inline(always)]
    pub fn class_of(&self, row: usize) -> Option<usize> {
        match &self.variable.values {
            Values::Condition(truths) => truths[row].map(usize::from),
            Values::Number(numbers) => {
                numbers.get(row).map(|number| usize::from(Some(number) != self.usual))
            }
            Values::Category(category) => category.level_of(row),
        }
    }

    /// `sex=male`, or the name alone where the variable has one column.
    pub fn key(&self, class: usize) -> String {
        let name = &self.variable.name;
        match &self.variable.values {
            Values::Category(category) => format!("{name}={}", category.levels[class].name),
            _ => name.clone(),
        }
    }

    /// `Grade: B vs A`, or the label alone. `None` for a level that may not be named.
    pub fn title(&self, class: usize) -> Option<String> {
        let label = &self.variable.label;
        let level = self.classes[class].title.as_ref()?;
        Some(match self.is_category() {
            true => format!("{label}: {level} vs {}", self.reference()),
            false => label.clone(),
        })
    }

    pub fn reference(&self) -> &str {
        self.classes.first().and_then(|class| class.title.as_deref()).unwrap_or("A rare level")
    }

    /// That of a category's first level, if it may be named.
    pub fn reference_name(&self) -> Option<String> {
        let Values::Category(category) = &self.variable.values else { return None };
        let is_named = self.classes.first()?.title.is_some();
        Some(if is_named { &category.levels[0].name } else { RARE_LEVELS }.to_owned())
    }

    /// `, per year`, or nothing.
    pub fn unit(&self) -> &'static str {
        match self.variable.name.as_str() {
            _ if self.is_discrete => "",
            "age" => ", per year",
            _ => ", per unit",
        }
    }

    pub fn is_category(&self) -> bool {
        matches!(self.variable.values, Values::Category(_))
    }

    /// Why the data can give no estimate for a class, where the counts alone tell.
    pub fn obstacle(&self, class: usize) -> Option<&'static str> {
        match (self.classes[0].size.rows, self.classes[class].size.rows) {
            (_, 0) if self.is_category() => Some("no one has this level"),
            (0, _) if self.is_category() => Some(NO_REFERENCE),
            (0, _) | (_, 0) if self.is_discrete => Some(CONSTANT),
            _ => self.is_constant.then_some(CONSTANT),
        }
    }
}

//! The columns of a model: one for a number or a condition, and one for each level of a category
//! but the first.

use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::frame::{Category, Values, Variable};
use crate::methods::Input;
use crate::methods::levels::{commonest, level_title, unnameable};

const MOST_TERMS: usize = 300;

pub(super) struct Predictor<'a> {
    pub variable: &'a Variable,
    /// The reference first. A number has two classes only if most rows share one value.
    pub classes: Vec<Class>,
    /// Each row's class, for the rows in use.
    pub class_of: Vec<Option<usize>>,
    /// Whether the classes are all there is to the variable, so that their counts mean something.
    pub is_discrete: bool,
    pub terms: Vec<Term>,
}

pub(super) struct Class {
    /// `None` if too few people have the level for it to be named.
    pub title: Option<String>,
    pub size: Count,
}

pub(super) struct Term {
    pub key: String,
    /// The class that it sets against the reference.
    pub class: usize,
    /// For the rows in use.
    pub column: Vec<f64>,
}

/// The exposures, then the covariates.
pub(super) fn predictors<'a>(
    input: &Input<'a>,
    is_used: &[bool],
) -> Result<Vec<Predictor<'a>>, Diagnostic> {
    let mut room = MOST_TERMS;
    let mut predictors = Vec::new();
    for variable in input.frame.variables("exposure").chain(input.frame.variables("adjust")) {
        let category = variable.values.as_category();
        let terms = category.as_ref().map_or(1, |category| category.levels.len().saturating_sub(1));
        let too_many = || {
            input.past_limit(
                variable.group,
                "terms",
                MOST_TERMS,
                "merge levels with `if` or `bands`",
            )
        };
        room = room.checked_sub(terms).ok_or_else(too_many)?;
        predictors.extend(match (&variable.values, category) {
            (Values::Number(numbers), _) => Some(of_numbers(input, variable, numbers, is_used)),
            (_, category) => {
                category.map(|category| of_levels(input, variable, &category, is_used))
            }
        });
    }
    Ok(predictors)
}

fn of_numbers<'a>(
    input: &Input,
    variable: &'a Variable,
    numbers: &[Option<f64>],
    is_used: &[bool],
) -> Predictor<'a> {
    let numbers = numbers.iter().zip(is_used).map(|(number, is_used)| number.filter(|_| *is_used));
    let column: Vec<f64> = numbers.clone().flatten().collect();
    let mut sorted = column.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let is_discrete = sorted.iter().all(|number| *number == 0.0 || *number == 1.0);
    let is_usual =
        |usual: &f64| 2 * column.iter().filter(|number| *number == usual).count() >= column.len();
    let usual = if is_discrete { Some(0.0) } else { commonest(&sorted).filter(is_usual) };
    let class_of: Vec<Option<usize>> =
        numbers.map(|number| number.map(|number| usize::from(Some(number) != usual))).collect();
    let classes = input
        .frame
        .tally(2, |row| class_of[row])
        .into_iter()
        .map(|size| Class { title: Some(String::new()), size });
    Predictor {
        variable,
        classes: classes.collect(),
        class_of,
        is_discrete,
        terms: vec![Term { key: variable.name.clone(), class: 1, column }],
    }
}

fn of_levels<'a>(
    input: &Input,
    variable: &'a Variable,
    category: &Category,
    is_used: &[bool],
) -> Predictor<'a> {
    let class_of: Vec<Option<usize>> =
        (0..is_used.len()).map(|row| category.level_of(row).filter(|_| is_used[row])).collect();
    let sizes = input.frame.tally(category.levels.len(), |row| class_of[row]);
    let is_secret = unnameable(category, &sizes, input.policy);
    let class = |at: usize| Class {
        title: (!is_secret[at]).then(|| level_title(&category.levels[at].name)),
        size: sizes[at],
    };
    let term = |class: usize| Term {
        key: match variable.values {
            Values::Condition(_) => variable.name.clone(),
            _ => format!("{}={}", variable.name, category.levels[class].name),
        },
        class,
        column: class_of.iter().flatten().map(|own| f64::from(*own == class)).collect(),
    };
    let (classes, terms) =
        ((0..sizes.len()).map(class).collect(), (1..sizes.len()).map(term).collect());
    Predictor { variable, classes, class_of, is_discrete: true, terms }
}

impl Predictor<'_> {
    pub fn is_category(&self) -> bool {
        matches!(self.variable.values, Values::Category(_))
    }

    /// Why the data can give no estimate for a term, where the counts alone tell.
    pub fn obstacle(&self, term: &Term) -> Option<&'static str> {
        match (self.classes[0].size.rows, self.classes[term.class].size.rows) {
            (_, 0) if self.is_category() => Some("no one has this level"),
            (0, _) if self.is_category() => Some("no one has the reference level"),
            _ if term.column.iter().all(|value| *value == term.column[0]) => {
                Some("it is the same for everyone")
            }
            _ => None,
        }
    }
}

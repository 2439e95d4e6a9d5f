//! The strata of standardisation: bands of attained age, of calendar years, and further variables.

use super::birthday::Birthday;
use super::cell::StratumCell;
use super::settings::STANDARDISE;
use crate::base::day::{DAYS_A_YEAR, Day};
use crate::base::diagnostic::Diagnostic;
use crate::base::numbers::Numbers;
use crate::base::text::join;
use crate::frame::{Category, Values, Variable};
use crate::methods::shared::groups::combinations;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{MERGE_LEVELS, unnameable};
use crate::methods::shared::rows::AnalysisRows;
use crate::plan::*;

const MOST_COMBINATIONS: usize = 2000;

/// Numbered by age within years, within the combinations of the variables.
#[derive(Default)]
pub struct Strata<'a> {
    pub age_cuts: &'a [i32],
    pub year_cuts: &'a [i32],
    /// For the usual ages, to spare a search.
    band_of_ages: Vec<usize>,
    ages: Option<AgeColumns<'a>>,
    variables: Vec<(&'a Variable, Category)>,
    /// The levels of each combination that occurs, and each row's combination.
    combinations: Vec<Vec<usize>>,
    of_row: Vec<usize>,
}

#[derive(Clone, Copy)]
enum AgeColumns<'a> {
    DaysAtIndex(&'a Numbers),
    /// With the days since it was recorded, if that was not at index.
    YearsAtIndex(&'a Numbers, Option<&'a Numbers>),
}

impl<'a> Strata<'a> {
    /// All rows are in one.
    pub fn single() -> Self {
        Strata { combinations: vec![Vec::new()], ..Strata::default() }
    }

    pub fn new(
        input: &Input<'a>,
        rows: &AnalysisRows,
        standard: &'a StandardTable,
    ) -> Result<Self, Diagnostic> {
        let frame = input.frame;
        let variables = standard.categories.iter().filter_map(|naming| {
            let variable = frame.variables.iter().find(|variable| variable.name == naming.name)?;
            Some((variable, variable.values.as_category()?))
        });
        let mut strata = Strata {
            band_of_ages: (0..120).map(|age| band_of(&standard.age_cuts, age)).collect(),
            age_cuts: &standard.age_cuts,
            year_cuts: &standard.year_cuts,
            ages: age_columns(input),
            variables: variables.collect(),
            ..Strata::single()
        };
        if !strata.variables.is_empty() {
            let categories = Vec::from_iter(strata.variables.iter().map(|(_, category)| category));
            let is_used = |row| rows.case_of(row).is_some();
            (strata.combinations, strata.of_row) =
                combinations(&categories, is_used, MOST_COMBINATIONS).ok_or_else(|| {
                    input.past_limit(STANDARDISE.name, "strata", MOST_COMBINATIONS, MERGE_LEVELS)
                })?;
        }
        Ok(strata)
    }

    pub fn age_bands(&self) -> usize {
        self.age_cuts.len() + 1
    }

    fn of_each_combination(&self) -> usize {
        self.age_bands() * (self.year_cuts.len() + 1)
    }

    pub fn count(&self) -> usize {
        self.of_each_combination() * self.combinations.len().max(1)
    }

    /// That of the row's first age band in the first band of years.
    #[inline]
    pub fn first_of_row(&self, row: usize) -> usize {
        self.of_row.get(row).map_or(0, |combination| combination * self.of_each_combination())
    }

    /// An age in whole years is taken to be reached on the day that it was recorded.
    #[inline(always)]
    pub fn birthday(&self, row: usize, index: i32) -> Birthday {
        let before_index = |days: f64| Day::since_1970(i64::from(index) - days as i64);
        match self.ages {
            None => Birthday::default(),
            Some(AgeColumns::DaysAtIndex(days)) => {
                Birthday::of(before_index(days.get(row).unwrap_or(0.0)), 0)
            }
            Some(AgeColumns::YearsAtIndex(years, days_since)) => {
                let recorded =
                    before_index(days_since.and_then(|days| days.get(row)).unwrap_or(0.0));
                let age = years.get(row).unwrap_or(0.0).clamp(0.0, 1000.0);
                let age_then = age.floor() as i32 - before_index(0.0).years_since(recorded);
                let birthday = recorded.plus_days(-((age.fract() * DAYS_A_YEAR).min(364.0) as i32));
                Birthday::of(birthday, age_then)
            }
        }
    }

    /// The band of a person's age on a day.
    #[inline(always)]
    pub fn age_band(&self, birthday: Birthday, day: i32) -> usize {
        let age = birthday.age_on(day);
        let listed = self.band_of_ages.get(age as usize).copied();
        listed.unwrap_or_else(|| band_of(self.age_cuts, age))
    }

    /// The last day of each band of years.
    pub fn year_ends(&self) -> Vec<i32> {
        let new_year = Birthday::of(Day::since_1970(0), 1970);
        self.year_cuts.iter().map(|year| new_year.day_of_age(*year) - 1).chain([i32::MAX]).collect()
    }

    #[inline(always)]
    pub fn last_day_in(&self, band: usize, birthday: Birthday) -> i32 {
        self.age_cuts.get(band).map_or(i32::MAX, |age| birthday.day_of_age(*age) - 1)
    }

    /// As a standard has it, which may not tell all variables apart.
    pub fn in_standard(&self, stratum: usize, standard: &StandardTable) -> StandardStratum {
        let levels = &self.combinations[stratum / self.of_each_combination()];
        let levels = standard.variables.iter().filter_map(|name| {
            let at = self.variables.iter().position(|(variable, _)| variable.name == *name)?;
            Some(comparable_level(&self.variables[at].1.levels[levels[at]].name))
        });
        StandardStratum {
            age_band: stratum % self.age_bands(),
            year_band: stratum % self.of_each_combination() / self.age_bands(),
            levels: levels.collect(),
        }
    }

    /// The strata that a standard does not tell from this one, itself included.
    pub fn alike(&self, stratum: usize, standard: &StandardTable) -> usize {
        let wanted = self.in_standard(stratum, standard);
        let step = self.of_each_combination();
        let others = (stratum % step..self.count()).step_by(step);
        others.filter(|other| self.in_standard(*other, standard) == wanted).count()
    }

    /// `age 40-44, sex female, in 2015`. `may_name` says so of a variable's position and level.
    fn words(
        &self,
        stratum: usize,
        standard: &StandardTable,
        may_name: impl Fn(usize, usize) -> Option<bool>,
    ) -> String {
        let StandardStratum { age_band, year_band, .. } = self.in_standard(stratum, standard);
        let age = self.ages.map(|_| format!("age {}", standard.age_band(age_band)));
        let levels = self.combinations[stratum / self.of_each_combination()].iter().enumerate();
        let levels = levels.filter_map(|(at, level)| {
            let (variable, category) = &self.variables[at];
            Some(match may_name(at, *level)? {
                true => format!("{} {}", variable.name, category.levels[*level].name),
                false => format!("a rare level of {}", variable.name),
            })
        });
        let words = join(age.into_iter().chain(levels), "and");
        [words].into_iter().chain(standard.year_band(year_band)).collect::<Vec<_>>().join(" ")
    }

    /// For a reason in a report. `all` has the whole cohort's cell of each stratum.
    pub fn name(
        &self,
        input: &Input,
        stratum: usize,
        standard: &StandardTable,
        all: &[StratumCell],
    ) -> String {
        match input.policy.may_name(all[stratum].people.into()) {
            true => self.words(stratum, standard, |_, _| Some(true)),
            false => "a stratum that has very few of the cohort".to_owned(),
        }
    }

    /// A file's value for each stratum in which the cohort has time, and 0 for the others. Dummy
    /// people may be where no real one is, so a file need not cover them.
    pub fn values_in(
        &self,
        input: &Input,
        setting: &str,
        standard: &StandardTable,
        all: &[StratumCell],
    ) -> Result<Vec<f64>, Diagnostic> {
        let values = (0..self.count()).map(|stratum| match &standard.values {
            _ if all[stratum].people == 0 => Ok(0.0),
            None => Ok(all[stratum].total.time),
            Some(values) => (values.get(&self.in_standard(stratum, standard)).copied())
                .or(input.is_dummy.then_some(0.0))
                .ok_or_else(|| self.lacking(input, setting, standard, stratum)),
        });
        values.collect()
    }

    fn lacking(
        &self,
        input: &Input,
        setting: &str,
        standard: &StandardTable,
        stratum: usize,
    ) -> Diagnostic {
        let words = self.words(stratum, standard, |at, level| {
            let (variable, category) = &self.variables[at];
            let counts = input.frame.tally(category.levels.len(), |row| category.level_of(row));
            let is_rare = unnameable(category, &counts, input.policy)[level];
            standard.variables.contains(&variable.name).then_some(!is_rare)
        });
        let file = standard.file.as_ref().map_or("the standard", |(name, _)| name);
        Diagnostic::error(format!("`{file}` has nothing for {words}"))
            .label(input.analysis.span_of(setting), "some of the cohort are in that stratum")
            .help("add it to the file, or keep the cohort out of it with `require` and `until:`")
    }
}

fn age_columns<'a>(input: &Input<'a>) -> Option<AgeColumns<'a>> {
    let mut numbers = input.frame.variables(STANDARDISE.name).filter_map(|variable| {
        let Values::Number(numbers) = &variable.values else { return None };
        Some((variable.name.as_str(), &**numbers))
    });
    Some(match numbers.next()? {
        (DAYS_OF_AGE, days) => AgeColumns::DaysAtIndex(days),
        (_, years) => AgeColumns::YearsAtIndex(years, numbers.next().map(|(_, days)| days)),
    })
}

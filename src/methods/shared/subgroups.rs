//! An analysis that is run again in each level of the variables of `subgroups:`.

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::MERGE_LEVELS;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::terms::{Predictor, predictors};
use crate::plan::{Setting, VariableRole};
use crate::results::*;
use crate::stats::ChiSquared;
use crate::stats::model::Contrast;

const MOST_LEVELS: usize = 20;

pub const SUBGROUPS: Setting = Setting::variable(
    "subgroups",
    VariableRole::Grouping,
    "conditions or categories at index, in each level of which the analysis is run again",
);
pub const INTERACTION_TABLE: (&str, &[&str]) = ("interaction", &["p", "log10_p"]);
pub const SUBGROUP_TABLES: [(&str, &str); 2] =
    [("subgroups", SUBGROUPS.name), (INTERACTION_TABLE.0, SUBGROUPS.name)];

/// Those of one variable, each with a `T` of results.
pub struct RerunSubgroups<T> {
    pub name: String,
    pub label: String,
    /// Each level that someone has and that may be named.
    pub levels: Vec<RerunSubgroup<T>>,
}

pub struct RerunSubgroup<T> {
    /// Its key is `sex=female`, or `frail=yes`.
    pub group: ByGroup,
    pub size: Members,
    pub results: T,
}

/// `analyse` is given the rows of one level at a time. A variant of `vary:` has no subgroups.
pub fn in_each_subgroup<T>(
    input: &Input,
    rows: &AnalysisRows,
    analyse: impl Fn(&ByGroup, AnalysisRows) -> Result<T, Diagnostic>,
) -> Result<Vec<RerunSubgroups<T>>, Diagnostic> {
    if input.is_variant {
        return Ok(Vec::new());
    }
    let of_variables = predictors(input, SUBGROUPS.name, rows).into_iter().map(|predictor| {
        let classes = predictor.classes.iter().enumerate().filter(|(_, class)| class.size.rows > 0);
        let named = Vec::from_iter(classes.filter_map(|(at, it)| Some((at, it.title.clone()?))));
        if named.len() > MOST_LEVELS {
            return Err(input.past_limit(SUBGROUPS.name, "subgroups", MOST_LEVELS, MERGE_LEVELS));
        }
        let levels = named.into_iter().map(|(class, title)| {
            let group = ByGroup { key: key_of(&predictor, class), title, is_known: true };
            let results =
                analyse(&group, rows.among(|row| predictor.class_of(row) == Some(class)))?;
            Ok(RerunSubgroup { group, size: predictor.classes[class].size.clone(), results })
        });
        Ok(RerunSubgroups {
            name: predictor.variable.name.clone(),
            label: predictor.variable.label.clone(),
            levels: levels.collect::<Result<_, Diagnostic>>()?,
        })
    });
    of_variables.collect()
}

fn key_of(predictor: &Predictor, class: usize) -> String {
    match predictor.is_category() {
        true => predictor.key(class),
        false => format!("{}={}", predictor.variable.name, ["no", "yes"][class]),
    }
}

impl<T> RerunSubgroups<T> {
    /// Each level's part of a total. The rest of it is recorded too, and comes last.
    pub fn divide<'s>(
        &'s self,
        total: CountId,
        part: impl Fn(&'s RerunSubgroup<T>) -> &'s Members,
        draft: &mut Draft,
    ) -> Vec<CountId> {
        draft.partition_with_rest(total, &Vec::from_iter(self.levels.iter().map(part)))
    }

    /// Adds the row `key` of the table `interaction`, and gives its p. There is none unless each
    /// level has an estimate, since the levels that were compared would tell of those that were not.
    pub fn record_interaction(
        &self,
        key: String,
        estimate: impl Fn(&T) -> Option<Contrast>,
        basis: &Basis,
        draft: &mut Draft,
    ) -> CellId {
        let estimates = self.levels.iter().map(|level| estimate(&level.results));
        let estimates = estimates.map(|it| it.map(|it| (it.value, it.standard_error)));
        let estimates: Option<Vec<_>> = estimates.collect();
        let test = estimates.and_then(|estimates| ChiSquared::of_heterogeneity(&estimates));
        let [p, log10_p] = draft.p_value(test.map(ChiSquared::ln_p), basis);
        draft.row(INTERACTION_TABLE.0, key, [("p", p), ("log10_p", log10_p)]);
        p
    }
}

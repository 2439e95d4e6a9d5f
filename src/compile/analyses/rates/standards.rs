//! `to:` and `expected:`, and how they must agree with `standardise:` and `age_groups:`.

use std::collections::{BTreeMap, BTreeSet};

use super::files::WantedFile;
use super::populations::{built_in_standard, pooled};
use crate::base::text::join;
use crate::compile::analyses::partial::{PartialAnalysis, SettingCompiler};
use crate::compile::graph::PlanBuilder;
use crate::compile::input::GivenSettings;
use crate::compile::names::Scope;
use crate::compile::prelude::*;

impl PartialAnalysis {
    pub fn has_age(&self, builder: &PlanBuilder) -> bool {
        let mut columns = self.columns_of(STANDARDISE_SETTING);
        columns.any(|column| builder.node(column.node).kind == Type::Number)
    }
}

impl SettingCompiler<'_, '_> {
    /// `to:`.
    pub fn standard_population(&mut self) -> Option<StandardTable> {
        let expr = self.only_value()?;
        let params = self.lowerer.names.params();
        let name = match expr.as_name().filter(|name| !params.contains(name)) {
            Some(name) if !STANDARD_NAMES.contains(&name) => {
                let error = error!(expr.span, "there is no standard population `{name}`");
                let error = error.suggest(expr.span, name, STANDARD_NAMES);
                return self.fail(error.help("for one of your own, write a file’s path in quotes"));
            }
            Some(name) => name.to_owned(),
            None => self.path(expr)?,
        };
        match built_in_standard(&name) {
            Some(standard) => Some(standard),
            None => self.read_file(Word { text: name, span: expr.span }, None),
        }
    }

    /// `expected:`. A signature lists `per:` before it.
    pub fn outside_rates(&mut self) -> Option<StandardTable> {
        let expr = self.only_value()?;
        let path = Word { text: self.path(expr)?, span: expr.span };
        let per = match (self.partial.options.get("per"), self.method.setting("per")?.role) {
            (Some(&OptionValue::Count(per)), _)
            | (_, Role::Option(OptionType::Count { default: per })) => per,
            _ => unreachable!("`per:` is a count"),
        };
        self.read_file(path, Some(per))
    }

    fn path(&mut self, expr: &Expr) -> Option<String> {
        let value = self.lowerer.lower(expr, &Scope::default())?;
        if let Some(Constant::Text(text)) = value.constant(&self.lowerer.builder) {
            return Some(text.clone());
        }
        self.fail(error!(expr.span, "expected the path of a file, in quotes"))
    }

    /// Outside rates may also differ by what forms the groups.
    fn read_file(&mut self, path: Word, rates_per: Option<u64>) -> Option<StandardTable> {
        // `complete_standards` refuses that.
        if self.partial.columns_of(STANDARDISE_SETTING).next().is_none() {
            return Some(StandardTable::default());
        }
        let builder = &mut self.lowerer.builder;
        let has_age = self.partial.has_age(builder);
        let groups = self.partial.columns_of("by").filter(|column| {
            let is_age = has_age && column.naming.name.starts_with("age");
            rates_per.is_some() && !is_age && !is_of_calendar(builder, column.node)
        });
        let columns = self.partial.columns_of(STANDARDISE_SETTING).chain(groups);
        let kinds = columns.map(|column| (&column.naming.name, builder.node(column.node).kind));
        let variables = kinds.filter(|(_, kind)| *kind != Type::Number);
        let variables = variables.map(|(name, kind)| (name.clone(), kind == Type::Condition));
        let variables = Vec::from_iter(BTreeSet::from_iter(variables));
        let wanted = WantedFile { path: &path, rates_per, has_age, variables };
        wanted.read(builder.context.workspace).map_or_else(|error| builder.fail(error), Some)
    }
}

fn is_of_calendar(builder: &PlanBuilder, variable: NodeId) -> bool {
    super::periods::calendar_unit(builder, variable).is_some()
}

/// Refuses settings that do not go together, and gives `to:` its default and its `age_groups:`.
pub fn complete_standards(
    builder: &mut PlanBuilder,
    method: &Signature,
    partial: &mut PartialAnalysis,
    given: &GivenSettings,
) -> Option<()> {
    if method.setting(STANDARDISE_SETTING).is_none() {
        return Some(());
    }
    let dependent = ["to", "expected", "age_groups"].into_iter().find_map(|name| given.get(name));
    if !given.contains_key(STANDARDISE_SETTING) {
        let Some(Word { text, span }) = dependent.map(|setting| &setting.name) else {
            return Some(());
        };
        let error = error!(*span, "`{text}:` needs `standardise:`");
        return builder.fail(error.help("say what to standardise for, as in `standardise: age`"));
    }
    let has_age = partial.has_age(builder);
    if let Some(OptionValue::Standard(outside)) = partial.options.remove("expected") {
        let outside = with_variables(builder, partial, *outside);
        partial.options.insert("expected", OptionValue::Standard(Box::new(outside)));
    }
    let mut standard = match partial.options.remove("to") {
        Some(OptionValue::Standard(standard)) => *standard,
        _ if !given.contains_key("expected") => pooled(),
        _ => {
            let Some(groups) = given.get("age_groups") else { return Some(()) };
            let error = error!(groups.name.span, "`age_groups:` is for direct standardisation");
            return builder.fail(error.note("outside rates are used in the bands of their file"));
        }
    };
    refuse_grouping_variables(builder, partial)?;
    if !has_age {
        let is_of_ages = standard.values.is_some() && standard.file.is_none();
        if let Some(setting) = given.get("to").filter(|_| is_of_ages).or(given.get("age_groups")) {
            let error =
                error!(setting.values_span(), "this is about ages, and `standardise:` has none");
            return builder.fail(error.help("add `age` to `standardise:`"));
        }
        standard.age_cuts.clear();
    }
    if let Some(OptionValue::Bands(cuts, _)) = partial.options.get("age_groups") {
        let span = given["age_groups"].values_span();
        standard =
            regrouped(standard, cuts).map_or_else(|error| builder.fail(error.at(span)), Some)?;
    }
    let standard = with_variables(builder, partial, standard);
    partial.options.insert("to", OptionValue::Standard(Box::new(standard)));
    Some(())
}

/// Those of `standardise:`, and any of `by:` that its file has a column for.
fn with_variables(
    builder: &PlanBuilder,
    partial: &PartialAnalysis,
    mut standard: StandardTable,
) -> StandardTable {
    let of_groups =
        partial.columns_of("by").filter(|it| standard.variables.contains(&it.naming.name));
    for column in partial.columns_of(STANDARDISE_SETTING).chain(of_groups) {
        if builder.node(column.node).kind == Type::Number {
            standard.age.get_or_insert_with(|| column.naming.clone());
        } else if !standard.categories.contains(&column.naming) {
            standard.categories.push(column.naming.clone());
        }
    }
    standard
}

/// Each group would lack all of the standard's strata but those of its own level.
fn refuse_grouping_variables(builder: &mut PlanBuilder, partial: &PartialAnalysis) -> Option<()> {
    for column in partial.columns_of(STANDARDISE_SETTING) {
        let Some(group) = partial.columns_of("by").find(|group| group.node == column.node) else {
            continue;
        };
        let name = builder.quoted(column.span);
        let error =
            error!(column.span, "{name} forms the groups, so it cannot be standardised for")
                .label(group.span, "each group has only one of its levels");
        return builder.fail(error.help("take it out of `standardise:`"));
    }
    Some(())
}

/// Adds up the weights within wider bands. Ages that a file leaves out stay apart.
fn regrouped(standard: StandardTable, starts: &[f64]) -> Result<StandardTable, Diagnostic> {
    if starts.iter().any(|age| age.fract() != 0.0 || !(0.0..=150.0).contains(age)) {
        return Err(Diagnostic::error("an age group starts at a whole number of years, up to 150"));
    }
    let mut cuts = BTreeSet::from_iter(starts.iter().map(|age| *age as i32).filter(|age| *age > 0));
    let Some(weights) = &standard.values else {
        return Ok(StandardTable { age_cuts: cuts.into_iter().collect(), ..standard });
    };
    if let Some(age) = cuts.iter().find(|age| !standard.age_cuts.contains(age)) {
        let choices = join(standard.age_cuts.iter().map(i32::to_string), "and");
        let error = Diagnostic::error(format!("no band of {} starts at {age}", standard.title));
        return Err(error.help(format!("choose among {choices}")));
    }
    let covered = BTreeSet::from_iter(weights.keys().map(|stratum| stratum.age_band));
    let edges = standard.age_cuts.iter().enumerate();
    let edges = edges.filter(|(at, _)| covered.contains(at) != covered.contains(&(at + 1)));
    cuts.extend(edges.map(|(_, age)| age));
    let age_cuts = Vec::from_iter(cuts);
    let is_from_birth = starts.contains(&0.0);
    let starts = [0].iter().chain(&standard.age_cuts);
    let wider_bands = Vec::from_iter(starts.map(|from| band_of(&age_cuts, *from)));
    let values = Some(merged_weights(weights, &wider_bands));
    let in_first =
        weights.iter().filter(|(stratum, _)| wider_bands[stratum.age_band] == 0 && !is_from_birth);
    let first_band_parts = Vec::from_iter(in_first.filter_map(|(stratum, weight)| {
        let age_below = *standard.age_cuts.get(stratum.age_band)?;
        Some(BandPart { age_below, levels: stratum.levels.clone(), weight: *weight })
    }));
    Ok(StandardTable { age_cuts, values, first_band_parts, ..standard })
}

/// `wider_bands` has one for each band. One that lacks the row of any of its parts is lacking too.
fn merged_weights(
    weights: &BTreeMap<StandardStratum, f64>,
    wider_bands: &[usize],
) -> BTreeMap<StandardStratum, f64> {
    let mut parts = BTreeMap::<_, Vec<f64>>::new();
    for (stratum, weight) in weights {
        let wider = StandardStratum { age_band: wider_bands[stratum.age_band], ..stratum.clone() };
        parts.entry(wider).or_default().push(*weight);
    }
    parts.retain(|wider, parts| {
        parts.len() == wider_bands.iter().filter(|band| **band == wider.age_band).count()
    });
    parts.into_iter().map(|(wider, parts)| (wider, parts.iter().sum())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cancer deaths of 1940 (Selvin 2004): the start of each band, its deaths and its population.
    const DEATHS: [(i32, f64, f64); 11] = [
        (0, 45.0, 906_897.0),
        (1, 201.0, 3_794_573.0),
        (5, 320.0, 10_003_544.0),
        (15, 670.0, 10_629_526.0),
        (25, 1126.0, 9_465_330.0),
        (35, 3160.0, 8_249_558.0),
        (45, 9723.0, 7_294_330.0),
        (55, 17935.0, 5_022_499.0),
        (65, 22179.0, 2_920_220.0),
        (75, 13461.0, 1_019_504.0),
        (85, 2238.0, 142_532.0),
    ];

    /// Per 100,000, by R's epitools, in the bands that the data and each standard share.
    #[test]
    fn merged_standards_give_the_rates_that_r_does() {
        for (name, expected) in [
            ("european_2013", 276.31027),
            ("who_2000_2025", 135.19584),
            ("us_2000", 192.38179),
            ("segi_1960", 117.43018),
        ] {
            let standard = built_in_standard(name).unwrap();
            let shared = DEATHS.iter().filter(|(age, ..)| standard.age_cuts.contains(age));
            let starts = Vec::from_iter(shared.map(|(age, ..)| f64::from(*age)));
            let StandardTable { age_cuts, values, .. } = regrouped(standard, &starts).unwrap();
            let mut totals = vec![[0.0; 2]; age_cuts.len() + 1];
            for (age, deaths, population) in DEATHS {
                totals[band_of(&age_cuts, age)][0] += deaths;
                totals[band_of(&age_cuts, age)][1] += population;
            }
            let weights = Vec::from_iter(values.unwrap().into_values());
            let terms =
                weights.iter().zip(totals).map(|(weight, [deaths, of])| weight * deaths / of);
            let rate = 1e5 * terms.sum::<f64>() / weights.iter().sum::<f64>();
            assert!((rate - expected).abs() < 1e-5, "{name}: {rate}");
        }
    }
}

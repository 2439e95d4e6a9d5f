//! Each variable's summaries, overall and by group, and how the groups differ in it.

use super::columns::{ColumnCounts, DescribeColumns, GroupComparison};
use super::numbers::{self, NumberSummary};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::random::{mix, stable_hash};
use crate::frame::{Level, Values, Variable};
use crate::methods::descriptive::design::{SurveyDesign, weighted_shares};
use crate::methods::shared::groups::Grouping;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{MERGE_LEVELS, pooled};
use crate::plan::OptionValue;
use crate::stats::weighted::{self, Untestable};
use crate::stats::{contingency, summary};

const MOST_GROUPS: usize = 200;
const MOST_LEVELS: usize = 300;

pub(super) struct DescribeResults<'a> {
    pub columns: DescribeColumns<'a>,
    pub sizes: Vec<Members>,
    /// Of each group, where weights differ.
    pub weighted_shares: Option<Vec<f64>>,
    /// The cut points of `bands:`, and the names of the bands around them.
    pub bands: Option<(Vec<f64>, Vec<String>)>,
    pub variables: Vec<DescribedVariable<'a>>,
}

pub(super) struct DescribedVariable<'a> {
    pub variable: &'a Variable,
    pub summary: VariableSummary,
    pub comparison: GroupComparison,
}

pub(super) enum VariableSummary {
    Numbers(NumberSummary),
    /// Of a category, or of a condition as `no` and `yes`.
    Levels(Vec<Level>, Vec<ColumnCounts>),
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<DescribeResults<'a>, Diagnostic> {
    let frame = input.frame;
    let grouping = Grouping::of_all(input, MOST_GROUPS)?;
    let columns = DescribeColumns { frame, grouping, design: SurveyDesign::of(input) };
    let bands = match input.analysis.option("bands") {
        Some(OptionValue::Bands(cuts, names)) => Some((cuts, names)),
        _ => None,
    };
    let cuts = bands.as_ref().map(|(cuts, _)| cuts.as_slice());
    let mut variables = Vec::new();
    for variable in frame.variables("variables") {
        let (summary, comparison) = if let Values::Number(values) = &variable.values {
            let (summary, comparison) = numbers::summarise(&columns, values, cuts);
            (VariableSummary::Numbers(summary), comparison)
        } else {
            summarise_levels(input, &columns, variable)?
        };
        variables.push(DescribedVariable { variable, summary, comparison });
    }
    let Grouping { groups, of_row, .. } = &columns.grouping;
    let observations = columns.observations(|row| of_row.get(row).copied());
    let weighted_shares = observations.and_then(|all| weighted_shares(&all[0], groups.len()));
    let sizes = columns.grouping.tally_columns(frame, 1, |_| Some(0));
    Ok(DescribeResults { columns, sizes, weighted_shares, bands, variables })
}

fn summarise_levels(
    input: &Input,
    columns: &DescribeColumns,
    variable: &Variable,
) -> Result<(VariableSummary, GroupComparison), Diagnostic> {
    let category = variable.values.as_category().expect("all but numbers have levels");
    let category = pooled(category, input.frame, input.policy);
    let levels = category.levels.len();
    if levels > MOST_LEVELS {
        let what = format!("levels of `{}`", variable.name);
        return Err(input.past_limit("variables", &what, MOST_LEVELS, MERGE_LEVELS));
    }
    let observations = columns.observations(|row| category.level_of(row));
    let counts = columns.count(levels, |row| category.level_of(row), observations.as_deref());
    let (test, totals): (_, Vec<Vec<f64>>) = if let Some(observations) = &observations {
        let groups = columns.compared(observations);
        let totals = groups.iter().map(|group| weighted::totals(group, levels));
        (weighted::compare_levels(&groups), totals.collect())
    } else {
        let groups = columns.grouping.known(&counts[1..]).filter(|group| group.known.rows > 0);
        let table: Vec<Vec<u64>> =
            groups.map(|group| group.classes.iter().map(|class| class.rows).collect()).collect();
        let seed = mix(input.seed ^ stable_hash(variable.name.as_bytes()));
        let totals = table.iter().map(|counts| counts.iter().map(|count| *count as f64).collect());
        (contingency::compare(&table, seed).ok_or(Untestable::NothingToCompare), totals.collect())
    };
    let comparison = GroupComparison { test, smd: summary::smd_of_levels(&totals) };
    Ok((VariableSummary::Levels(category.levels, counts), comparison))
}

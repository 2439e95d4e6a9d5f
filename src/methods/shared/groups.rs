//! The groups that a `by:` setting forms.

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Category, Frame, Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{MERGE_LEVELS, level_title, name_title, pooled};
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::settings::{BY, REFERENCE};
use crate::plan::OptionValue;

#[derive(Default)]
pub struct Grouping {
    /// Empty without `by:`.
    pub groups: Vec<ByGroup>,
    /// Each row's position in `groups`.
    pub of_row: Vec<usize>,
    /// Each known group's level of each variable.
    pub levels: Vec<Vec<GroupLevel>>,
}

/// Groups are in the order of their levels.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupLevel {
    rank: i64,
    pub key: String,
    title: String,
}

impl GroupLevel {
    pub fn new(rank: i64, name: String) -> GroupLevel {
        GroupLevel { rank, title: name_title(&name), key: name }
    }

    fn of(variable: &Variable, category: &Category, position: usize) -> GroupLevel {
        let level = &category.levels[position];
        let title = match variable.values {
            Values::Condition(_) => format!("{}: {}", variable.label, level.name),
            _ => level_title(level),
        };
        GroupLevel { rank: position as i64, key: level.name.clone(), title }
    }
}

#[derive(Clone)]
pub struct ByGroup {
    pub key: String,
    pub title: String,
    pub is_known: bool,
}

impl ByGroup {
    pub fn all() -> ByGroup {
        ByGroup { key: "all".to_owned(), title: "All".to_owned(), is_known: true }
    }

    pub fn of_levels(levels: &[GroupLevel]) -> ByGroup {
        let key = Vec::from_iter(levels.iter().map(|level| level.key.as_str())).join(", ");
        let title = Vec::from_iter(levels.iter().map(|level| level.title.as_str())).join(", ");
        ByGroup { key, title, is_known: true }
    }
}

impl Grouping {
    /// Ends with a group for the rows whose group is unknown, if there are any.
    pub fn of_all(input: &Input, limit: usize) -> Result<Grouping, Diagnostic> {
        let mut grouping = Grouping::among(input, |_| true, limit)?;
        if grouping.of_row.contains(&grouping.groups.len()) {
            let title = "Group unknown".to_owned();
            grouping.groups.push(ByGroup { key: "(missing)".to_owned(), title, is_known: false });
        }
        Ok(grouping)
    }

    pub fn of_used(
        input: &Input,
        rows: &AnalysisRows,
        limit: usize,
    ) -> Result<Grouping, Diagnostic> {
        Grouping::among(input, |row| rows.case_of(row).is_some(), limit)
    }

    /// Everyone in the one group `all`.
    pub fn single(frame: &Frame) -> Grouping {
        Grouping {
            groups: vec![ByGroup::all()],
            of_row: vec![0; frame.rows()],
            levels: vec![Vec::new()],
        }
    }

    /// One variable gives a group for each of its levels; several, for each combination that occurs.
    /// A row that is not in use, or whose group is unknown, has the position after the last group.
    fn among(
        input: &Input,
        is_used: impl Fn(usize) -> bool,
        limit: usize,
    ) -> Result<Grouping, Diagnostic> {
        let frame = input.frame;
        let variables = Vec::from_iter(frame.variables(BY.name));
        let categories = variables.iter().filter_map(|variable| in_order(input, variable));
        let categories: Vec<Category> =
            categories.map(|category| pooled(category, frame, input.policy)).collect();
        let found = match categories.as_slice() {
            [] => return Ok(Grouping::default()),
            [only] => Some(each_level(only, is_used)).filter(|(levels, _)| levels.len() <= limit),
            _ => combinations(&Vec::from_iter(&categories), is_used, limit),
        };
        let (positions, of_row) =
            found.ok_or_else(|| input.past_limit(BY.name, "groups", limit, MERGE_LEVELS))?;
        let levels = Vec::from_iter(positions.into_iter().map(|positions| {
            let parts = variables.iter().zip(&categories).zip(positions);
            Vec::from_iter(parts.map(|((variable, by), at)| GroupLevel::of(variable, by, at)))
        }));
        let groups = levels.iter().map(|levels| ByGroup::of_levels(levels)).collect();
        Ok(Grouping { groups, of_row, levels })
    }

    /// The members of each class, for one group after another.
    pub fn tally(
        &self,
        frame: &Frame,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Members> {
        match classes * self.groups.len() {
            0 => Vec::new(),
            cells => frame.tally(cells, |row| Some(class_of(row)? + classes * self.of_row[row])),
        }
    }

    /// As [`Grouping::tally`], after the members of each class among all rows.
    pub fn tally_columns(
        &self,
        frame: &Frame,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Members> {
        [frame.tally(classes, &class_of), self.tally(frame, classes, &class_of)].concat()
    }

    /// Each group's share of some values, of which there is one for each row in use.
    pub fn partition<T: Clone>(
        &self,
        rows: &AnalysisRows,
        values: impl Iterator<Item = T>,
    ) -> Vec<Vec<T>> {
        let mut parts = vec![Vec::new(); self.groups.len()];
        rows.used.iter().zip(values).for_each(|(row, value)| parts[self.of_row[*row]].push(value));
        parts
    }

    /// Of something that each group has, that of the known groups.
    pub fn known<'s, T>(&'s self, all: &'s [T]) -> impl Iterator<Item = &'s T> {
        self.groups.iter().zip(all).filter(|(group, _)| group.is_known).map(|(_, value)| value)
    }
}

/// Lists of levels, in order, and each row's position among them. A row that is not in use, or
/// lacks a value, has the position after the last.
pub type Combinations = (Vec<Vec<usize>>, Vec<usize>);

fn each_level(category: &Category, is_used: impl Fn(usize) -> bool) -> Combinations {
    let count = category.levels.len();
    let of_row = (0..category.values.len())
        .map(|row| category.level_of(row).filter(|_| is_used(row)).unwrap_or(count));
    ((0..count).map(|level| vec![level]).collect(), of_row.collect())
}

/// Those that occur, unless they are more than `limit`.
pub fn combinations(
    categories: &[&Category],
    is_used: impl Fn(usize) -> bool,
    limit: usize,
) -> Option<Combinations> {
    const NONE: usize = usize::MAX;
    let is_known = |row| is_used(row) && categories.iter().all(|by| by.level_of(row).is_some());
    let rows = 0..categories.first()?.values.len();
    let mut of_row = Vec::from_iter(rows.map(|row| if is_known(row) { 0 } else { NONE }));
    let mut found = vec![Vec::new()];
    for category in categories {
        // For each earlier combination, the position that it has with each level.
        let mut positions = vec![Vec::new(); found.len()];
        let level_of = |row| category.level_of(row).unwrap_or(0);
        let mut count = 0;
        for (row, earlier) in of_row.iter().enumerate().filter(|(_, at)| **at != NONE) {
            positions[*earlier].resize(category.levels.len(), NONE);
            count +=
                usize::from(std::mem::replace(&mut positions[*earlier][level_of(row)], 0) != 0);
            (count <= limit).then_some(())?;
        }
        let mut longer = Vec::new();
        for (earlier, positions) in found.iter().zip(&mut positions) {
            for (level, position) in positions.iter_mut().enumerate().filter(|(_, at)| **at == 0) {
                *position = longer.len();
                longer.push([&earlier[..], &[level]].concat());
            }
        }
        for (row, position) in of_row.iter_mut().enumerate().filter(|(_, at)| **at != NONE) {
            *position = positions[*position][level_of(row)];
        }
        found = longer;
    }
    of_row.iter_mut().for_each(|position| *position = found.len().min(*position));
    Some((found, of_row))
}

/// A variable's levels, with the reference first. A category has that order already.
fn in_order(input: &Input, variable: &Variable) -> Option<Category> {
    let mut category = variable.values.as_category()?;
    if let Some(OptionValue::Keys(reversed)) = input.analysis.options.get(REFERENCE.name)
        && reversed.iter().any(|keys| keys.contains(&variable.name))
    {
        category.levels.reverse();
        category.values = category.values.iter().map(|level| Some(1 - (*level)?)).collect();
    }
    Some(category)
}

pub fn is_grouped(input: &Input) -> bool {
    input.frame.variables(BY.name).next().is_some()
}

/// `, by “Sex” and “Age”`, or nothing.
pub fn by_words(input: &Input) -> String {
    input.listed(BY.name).map(|labels| format!(", by {labels}")).unwrap_or_default()
}

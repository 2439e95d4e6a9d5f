//! Which levels of a category may be named, and their titles.

use crate::base::members::Members;
use crate::base::text::label_of;
use crate::frame::{Category, Frame, Level, LevelOrigin};
use crate::results::Policy;

pub const RARE_LEVELS: &str = "(rare levels)";
/// The help for an error about too many.
pub const MERGE_LEVELS: &str = "merge levels with `if` or `bands`";

/// For each level, whether its very name would tell of too few people.
pub fn unnameable(category: &Category, counts: &[Members], policy: Policy) -> Vec<bool> {
    Vec::from_iter(category.levels.iter().zip(counts).map(|(level, count)| {
        level.origin != LevelOrigin::Declared && !policy.may_name(count.people)
    }))
}

/// The category with its unnameable levels pooled in one, which comes last.
pub fn pooled(category: Category, frame: &Frame, policy: Policy) -> Category {
    if !policy.is_masking() {
        return category;
    }
    let counts = frame.tally(category.levels.len(), |row| category.level_of(row));
    let is_pooled = unnameable(&category, &counts, policy);
    if !is_pooled.contains(&true) {
        return category;
    }
    let is_pool_used = counts.iter().zip(&is_pooled).any(|(count, is_in)| *is_in && count.rows > 0);
    let pool = is_pooled.iter().filter(|is_pooled| !**is_pooled).count();
    let mut levels = Vec::new();
    let mut renumbered = Vec::new();
    for (level, is_pooled) in category.levels.into_iter().zip(is_pooled) {
        renumbered.push(if is_pooled { pool } else { levels.len() } as u32);
        levels.extend((!is_pooled).then_some(level));
    }
    levels.extend(is_pool_used.then(|| Level::declared(RARE_LEVELS)));
    let values = category.values.iter().map(|level| level.map(|level| renumbered[level as usize]));
    Category { levels, values: values.collect() }
}

/// A code is followed by its label.
pub fn level_title(Level { name, label, .. }: &Level) -> String {
    label.as_ref().map_or_else(|| name_title(name), |label| format!("{name} {label}"))
}

/// A name as a heading: `female` reads "Female". Codes, units and names with capitals stay as they are.
pub fn name_title(name: &str) -> String {
    let is_words = name.chars().all(|c| c.is_lowercase() || c == ' ' || c == '_');
    if is_words { label_of(name) } else { name.to_owned() }
}

//! Which levels of a category may be named, and when a number is really a count of few people.

use crate::base::members::Members;
use crate::frame::{Category, Frame, Level, LevelOrigin};
use crate::results::Policy;

pub const RARE_LEVELS: &str = "(rare levels)";

/// For each level, whether its very name would tell of too few people.
pub fn unnameable(category: &Category, counts: &[Members], policy: Policy) -> Vec<bool> {
    let is_rare = |(level, count): (&Level, &Members)| {
        level.origin != LevelOrigin::Declared && !policy.may_name(count.people)
    };
    category.levels.iter().zip(counts).map(is_rare).collect()
}

/// The category with its unnameable levels pooled in one, which comes last.
pub fn pooled(category: Category, frame: &Frame, policy: Policy) -> Category {
    let counts = frame.tally(category.levels.len(), |row| category.level_of(row));
    let is_pooled = unnameable(&category, &counts, policy);
    if !is_pooled.contains(&true) {
        return category;
    }
    let is_pool_used = counts.iter().zip(&is_pooled).any(|(count, is_in)| *is_in && count.rows > 0);
    let pool = is_pooled.iter().filter(|is_pooled| !**is_pooled).count() as u32;
    let mut kept = 0..;
    let numbers: Vec<u32> = is_pooled
        .iter()
        .map(|is_pooled| if *is_pooled { pool } else { kept.next().unwrap_or(pool) })
        .collect();
    let levels = category
        .levels
        .into_iter()
        .zip(&is_pooled)
        .filter(|(_, is_pooled)| !**is_pooled)
        .map(|(level, _)| level);
    Category {
        levels: levels.chain(is_pool_used.then(|| Level::declared(RARE_LEVELS))).collect(),
        values: category
            .values
            .iter()
            .map(|level| level.map(|level| numbers[level as usize]))
            .collect(),
    }
}

/// The commonest of some sorted numbers. A mean gives away how many differ from it when few do,
/// as with a 0/1 column, so those are counted like any other cell.
pub fn commonest(sorted: &[f64]) -> Option<f64> {
    sorted
        .chunk_by(|one, other| one == other)
        .rev()
        .max_by_key(|same| same.len())
        .map(|same| same[0])
}

/// A code is followed by its label.
pub fn level_title(Level { name, label, .. }: &Level) -> String {
    label.as_ref().map_or_else(|| name_title(name), |label| format!("{name} {label}"))
}

/// A name as a heading: `female` reads "Female". Codes, units and names with capitals stay as they are.
pub fn name_title(name: &str) -> String {
    let is_words = name.chars().all(|c| c.is_lowercase() || c == ' ' || c == '_');
    if is_words { crate::base::text::label_of(name) } else { name.to_owned() }
}

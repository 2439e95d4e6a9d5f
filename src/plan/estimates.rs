//! Which columns of a table are an estimate and its limits.

use super::Analysis;

/// The estimates whose limits are not named after them.
const OTHER_LIMITS: [(&str, [&str; 2]); 3] = [
    ("calibrated_ratio", ["calibrated_lower", "calibrated_upper"]),
    ("ic", ["ic025", "ic975"]),
    ("ebgm", ["eb05", "eb95"]),
];
const DIFFERENCES: [&str; 7] =
    ["coefficient", "difference", "annual_percent_change", "reri", "ic", "gain", "importance"];

/// Whether an estimate may be negative.
pub fn is_difference(column: &str) -> bool {
    DIFFERENCES.contains(&column)
}

impl Analysis {
    /// Of one of its tables: that which `lower` and `upper` belong to, or else the first with limits.
    pub fn main_estimate(&self, columns: &[&'static str]) -> Option<&'static str> {
        // Estimates that are pooled as they stand have no ratio.
        let lacks_ratio = self.choice("scale").is_some_and(|scale| scale != "log");
        let is_estimate = |column: &&str| *column != "se" && (*column != "ratio" || !lacks_ratio);
        match columns.iter().position(|column| *column == "lower") {
            Some(lower) => columns[..lower].iter().copied().rfind(is_estimate),
            None => columns.iter().copied().find(|column| own_limits(columns, column).is_some()),
        }
    }

    pub fn limits_of(&self, columns: &[&'static str], estimate: &str) -> Option<[&'static str; 2]> {
        let is_main = columns.contains(&"lower") && self.main_estimate(columns) == Some(estimate);
        is_main.then_some(["lower", "upper"]).or_else(|| own_limits(columns, estimate))
    }

    /// Whether it gives rates, risks or effects for an outcome, and does not just predict or sample it.
    pub fn estimates_outcome(&self) -> bool {
        let is_estimated =
            self.method.takes_outcome_list() && self.method.setting("features").is_none();
        is_estimated || self.model_estimate().is_some()
    }

    /// The column of its estimates, if it is a model with the table `adjusted`.
    pub fn model_estimate(&self) -> Option<&'static str> {
        self.main_estimate(self.method.yields.columns("adjusted")?)
    }
}

fn own_limits(columns: &[&'static str], estimate: &str) -> Option<[&'static str; 2]> {
    let other = OTHER_LIMITS.iter().find(|(name, _)| *name == estimate);
    let usual = ["lower", "upper"].map(|side| format!("{estimate}_{side}"));
    let names = other.map_or(usual, |(_, limits)| limits.map(str::to_owned));
    let [lower, upper] = names.map(|name| columns.iter().copied().find(|column| *column == name));
    Some([lower?, upper?])
}

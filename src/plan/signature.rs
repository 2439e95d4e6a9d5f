//! What a method accepts and yields. The compiler checks analyses and addresses against it.

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub summary: &'static str,
    /// Besides `cohort:`, which every method has.
    pub settings: &'static [Setting],
    /// Groups of settings of which at least one must be given.
    pub at_least_one: &'static [&'static [&'static str]],
    /// Groups of settings of which at most one may be given.
    pub at_most_one: &'static [&'static [&'static str]],
    pub yields: Yields,
}

/// The names that results are addressed by.
#[derive(Debug)]
pub struct Yields {
    pub values: &'static [&'static str],
    /// Each table with its columns.
    pub tables: &'static [(&'static str, &'static [&'static str])],
}

pub const COHORT_YIELDS: Yields = Yields {
    values: &["n", "people"],
    tables: &[("attrition", &["remaining", "removed", "unknown", "people"])],
};

#[derive(Debug)]
pub struct Setting {
    pub name: &'static str,
    pub role: Role,
    pub meaning: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// One condition, or one `outcome` declaration.
    Outcome,
    /// One condition that sets cases apart.
    Cases,
    Exposure,
    Covariate,
    /// Variables that are only summarised.
    Described,
    /// Conditions or categories that form groups.
    Grouping,
    /// Named events and `codes_of`.
    Items {
        need_dates: bool,
    },
    /// `variable = "level"` pairs.
    Reference,
    /// A whole number from 1.
    Count {
        default: u64,
    },
    /// One of these words. With a default, that is the first.
    Choice {
        words: &'static [&'static str],
        has_default: bool,
    },
}

impl Signature {
    pub fn setting(&self, name: &str) -> Option<&'static Setting> {
        self.settings.iter().find(|setting| setting.name == name)
    }
}

impl Yields {
    pub fn columns(&self, table: &str) -> Option<&'static [&'static str]> {
        self.tables.iter().find(|(name, _)| *name == table).map(|(_, columns)| *columns)
    }
}

//! A phenotype's model, as its method fits it and as the engine applies it.

use std::collections::BTreeMap;

/// By the name of the analysis that fitted each.
pub type Classifiers = BTreeMap<String, Classifier>;

/// Probabilities are compared with cut-offs in whole thousandths, so that a printed cut-off is the real one.
pub const GRADES: f64 = 1000.0;

#[derive(Debug, Clone)]
pub struct Classifier {
    pub intercept: f64,
    pub terms: Vec<ClassifierTerm>,
    /// Each cohort's cut-off, in thousandths. `None` where the target is unattainable.
    pub cutoffs: BTreeMap<String, Option<u32>>,
    /// For any other cohort.
    pub cutoff: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct ClassifierTerm {
    /// A position among the features.
    pub feature: usize,
    /// For a category, the level that counts as 1.
    pub level: Option<String>,
    /// In training. It stands in for a missing value.
    pub mean: f64,
    pub slope: f64,
}

impl Classifier {
    /// 1 / (1 + exp(−intercept − Σ slope · x)). `value_of` gives one person's value of the term at a position.
    pub fn probability(&self, value_of: impl Fn(usize) -> Option<f64>) -> f64 {
        let parts = self
            .terms
            .iter()
            .enumerate()
            .map(|(at, term)| term.slope * value_of(at).unwrap_or(term.mean));
        1.0 / (1.0 + libm::exp(-self.intercept - parts.sum::<f64>()))
    }

    /// That of the nearest cohort, from one up through its parents, that has one.
    pub fn cutoff_in<'a>(&self, lineage: impl Iterator<Item = &'a str>) -> Option<u32> {
        *lineage.chain(["everyone"]).find_map(|name| self.cutoffs.get(name)).unwrap_or(&self.cutoff)
    }

    pub fn grade(probability: f64) -> u32 {
        (probability * GRADES) as u32
    }
}

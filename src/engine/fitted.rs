//! Applies the model that a phenotype has fitted.

use super::domain::{Domain, NodeValues, PerRow};
use crate::base::text::same_letters;
use crate::frame::{Classifier, ClassifierTerm};
use crate::plan::{NodeId, Type};

impl<'a> Domain<'_, 'a> {
    /// A model is unknown only to extractions that are run for the sake of an earlier one.
    pub(super) fn fitted(&self, name: &str, kind: Type, arguments: &[NodeId]) -> NodeValues<'a> {
        let model = self.shared.classifiers.get(name);
        let screen = self.truths(arguments[0]);
        let terms = model.iter().flat_map(|model| &model.terms);
        let columns =
            Vec::from_iter(terms.map(|term| self.term(term, arguments[1 + term.feature])));
        let probability = |row: usize| Some(model?.probability(|at| columns[at][row]));
        if kind == Type::Number {
            return NodeValues::Numbers(self.each_row(|row| {
                if screen[row] == Some(true) { probability(row) } else { Some(0.0) }
            }));
        }
        let cutoff = model.and_then(|model| self.cutoff(model));
        NodeValues::Truths(self.each_row(|row| {
            Some(Classifier::grade(probability(row)?) >= cutoff? && screen[row] == Some(true))
        }))
    }

    fn term(&self, term: &ClassifierTerm, feature: NodeId) -> PerRow<f64> {
        match (self.values(feature), &term.level) {
            (NodeValues::Numbers(numbers), _) => numbers,
            (NodeValues::Truths(truths), _) => self.each_row(|row| truths[row].map(f64::from)),
            (NodeValues::Texts(texts), Some(level)) => {
                self.each_row(|row| Some(same_letters(texts[row].as_ref()?, level).into()))
            }
            _ => unreachable!("the compiler checks the types of features"),
        }
    }

    fn cutoff(&self, model: &Classifier) -> Option<u32> {
        let cohorts = &self.shared.extraction.cohorts;
        let lineage = std::iter::successors(self.cohort(), |below| Some(&cohorts[below.parent?.0]));
        model.cutoff_in(lineage.map(|cohort| cohort.naming.name.as_str()))
    }
}

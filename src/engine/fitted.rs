//! Applies the model that a phenotype has fitted.

use super::domain::{Cells, Domain, Values};
use crate::base::text::same_letters;
use crate::frame::{Classifier, Term};
use crate::plan::{NodeId, Type};

impl<'a> Domain<'_, 'a> {
    /// A model is unknown only to extractions that are run for the sake of an earlier one.
    pub(super) fn fitted(&self, name: &str, kind: Type, arguments: &[NodeId]) -> Values<'a> {
        let (model, screen) = (self.shared.classifiers.get(name), self.truths(arguments[0]));
        let terms = model.iter().flat_map(|model| &model.terms);
        let columns =
            Vec::from_iter(terms.map(|term| self.term(term, arguments[1 + term.feature])));
        let chance = |row: usize| Some(model?.chance(|at| columns[at][row]));
        if kind == Type::Number {
            return Values::Numbers(
                self.each_row(
                    |row| if screen[row] == Some(true) { chance(row) } else { Some(0.0) },
                ),
            );
        }
        let cutoff = model.and_then(|model| self.cutoff(model));
        Values::Truths(self.each_row(|row| {
            Some(Classifier::grade(chance(row)?) >= cutoff? && screen[row] == Some(true))
        }))
    }

    fn term(&self, term: &Term, feature: NodeId) -> Cells<f64> {
        match (self.values(feature), &term.level) {
            (Values::Numbers(numbers), _) => numbers,
            (Values::Truths(truths), _) => self.each_row(|row| truths[row].map(f64::from)),
            (Values::Texts(texts), Some(level)) => {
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

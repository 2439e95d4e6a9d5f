//! Decides from the plan alone what a blind report may show.
//!
//! Cohorts, samples and descriptions are shown unless they can tell of an outcome. Of any other
//! analysis, only the cells that its method has exempted are.

mod arms;
mod outcomes;
mod views;

use std::collections::BTreeMap;

use super::addresses::ResultsByName;
use crate::plan::{Plan, Variant};
use outcomes::BlindedStudy;
use views::BlindView;

const WITH_DIAGNOSTICS: &str = "The estimates are withheld in this blind report, with the events of each group. What follows tells nothing of them.";
const WITHHELD: &str = "These results are withheld in this blind report";

/// What may be shown of each cohort and analysis, by its name.
pub(super) struct Blinding(BTreeMap<String, BlindView>);

impl Blinding {
    pub fn of(plan: &Plan) -> Blinding {
        let main = BlindedStudy { extraction: &plan.extraction, analyses: &plan.analyses };
        let variants = plan
            .variants
            .iter()
            .map(|Variant { extraction, analyses, .. }| BlindedStudy { extraction, analyses });
        let studies = Vec::from_iter([main].into_iter().chain(variants));
        let outcomes = Vec::from_iter(studies.iter().flat_map(|study| study.outcomes()));
        let mut views = main.views(&outcomes);
        // An analysis quotes its variants, so it is withheld with any of them.
        for (name, view) in studies[1..].iter().flat_map(|variant| variant.views(&outcomes)) {
            let is_varied = plan
                .analyses
                .iter()
                .any(|analysis| analysis.naming.name == name && !analysis.variants.is_empty());
            if is_varied && matches!(view, BlindView::Nothing(_)) {
                views.insert(name, view);
            }
        }
        Blinding(views)
    }

    pub fn shows(&self, name: &str) -> bool {
        self.0.get(name) == Some(&BlindView::Whole)
    }

    pub fn apply(&self, results: &mut ResultsByName) {
        for (name, published) in results {
            match self.0.get(name) {
                Some(BlindView::Whole) => {}
                Some(BlindView::Diagnostics) if published.has_diagnostics() => {
                    published.blind(WITH_DIAGNOSTICS.to_owned())
                }
                Some(BlindView::Nothing(why)) => {
                    published.withhold_all(format!("{WITHHELD}, because {why}."))
                }
                _ => published.withhold_all(format!("{WITHHELD}.")),
            }
        }
    }
}

//! The cells of a sample's [`Comparability`].

use crate::frame::{Comparability, SampleStatistic};
use crate::results::{Basis, CellId, Draft, Format, Policy, Uncertainty};

pub const COMPARABILITY_VALUES: [&str; 3] = ["auc", "equipoise", "max_smd_after"];

/// In the order of [`COMPARABILITY_VALUES`]. The basis has the sizes of the groups.
pub fn comparability_cells(of: Comparability, basis: &Basis, draft: &mut Draft) -> [CellId; 3] {
    [of.auc, of.equipoise, of.max_smd_after].map(|statistic| match statistic {
        Some(SampleStatistic { value, se, people }) => {
            draft.estimate(value, Uncertainty { se, people }, Format::Decimals(2), basis)
        }
        None => draft.undefined(),
    })
}

pub fn rare_terms_note(policy: Policy) -> Option<String> {
    let few = policy.too_few()?;
    Some(format!("The greatest difference leaves out any term that {few} have or lack."))
}

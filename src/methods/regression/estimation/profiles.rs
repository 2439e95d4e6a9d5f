//! The profile of the likelihood in each exposure's ratio, by which `studyc pool` pools sites.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::counts::VariableCounts;
use super::crude_and_adjusted::{TermFits, TermResults};
use super::fitting::Fitting;
use super::model::ModelRows;
use crate::methods::regression::settings::{EXPOSURE, imputations};
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::Term;
use crate::results::Scale;
use crate::stats::model::ratio_profile::RatioProfile;

/// Under this standard error, which takes some 45 events in the smaller arm, the likelihood is as
/// good as normal. So a large study pays nothing for profiles.
const NORMAL_ERROR: f64 = 0.15;

pub struct ExposureProfile {
    pub term: usize,
    /// Of the term's variable, set against its first.
    pub class: usize,
    pub shape: LikelihoodShape,
}

pub enum LikelihoodShape {
    /// The model was not fitted, or its profile could not be found.
    Unknown,
    /// The estimate and its error tell it.
    Normal,
    /// With the ratio of the robust variance to the model's.
    Profile(Box<RatioProfile>, f64),
}

/// One for each level of an exposure whose ratio has a likelihood of its own.
pub fn unknown_profiles(
    input: &Input,
    scale: Scale,
    rows: &ModelRows,
    terms: &[Term],
    variables: &BTreeMap<usize, VariableCounts>,
) -> Vec<ExposureProfile> {
    let has_likelihood = scale == Scale::Ratio
        && rows.weights().is_none()
        && imputations(input.analysis) == 0
        && matches!(input.analysis.choice("dispersion"), None | Some("none"));
    let mut profiles = Vec::new();
    for (at, term) in terms.iter().enumerate().filter(|_| has_likelihood && !input.is_variant) {
        let variable = term.variable();
        let predictor = &variables[&variable].predictor;
        let is_in_product =
            terms.iter().any(|term| term.written.is_product() && term.written.has_column(variable));
        let is_plain = predictor.is_discrete && !is_in_product && !term.written.is_spline();
        if term.written.group == EXPOSURE.name && is_plain {
            let named = (1..predictor.classes.len()).filter(|at| predictor.title(*at).is_some());
            profiles.extend(named.map(|class| ExposureProfile {
                term: at,
                class,
                shape: LikelihoodShape::Unknown,
            }));
        }
    }
    profiles
}

impl Fitting<'_> {
    pub fn find_profiles(
        &self,
        profiles: &mut [ExposureProfile],
        fits: &TermFits,
        results: &[TermResults],
    ) {
        let mut wanted = Vec::new();
        for profile in profiles {
            match results[profile.term].adjusted.as_ref().map(|all| all[profile.class - 1]) {
                Some(Ok(found)) if found.standard_error < NORMAL_ERROR => {
                    profile.shape = LikelihoodShape::Normal
                }
                Some(_) => wanted.push(profile),
                None => {}
            }
        }
        if wanted.is_empty() {
            return;
        }
        let columns = self.columns(&self.input.frame.variables);
        let design = self.design(&columns).of_terms(|term| fits.is_selected[term]);
        wanted.into_par_iter().for_each(|profile| {
            let earlier = (0..profile.term).filter(|term| fits.is_selected[*term]);
            let column = earlier.map(|term| columns[term].len()).sum::<usize>() + profile.class - 1;
            let adjusted = fits.adjusted.as_ref();
            let design_effect = adjusted.map_or(1.0, |fitted| fitted.fit.design_effect(column));
            if let Some(found) = self.model.ratio_profile(&design, column) {
                profile.shape = LikelihoodShape::Profile(Box::new(found), design_effect);
            }
        });
    }
}

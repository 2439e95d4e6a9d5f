//! From the fit of each data set to one estimate: as it stands, or by Rubin's rules.

use super::fitting::{Fitting, MaybeFit};
use super::model::FittedModel;
use crate::methods::shared::estimates::{Estimate, MaybeEstimate};
use crate::results::Scale;
use crate::stats::model::{Contrast, Fit, ModelError};
use crate::stats::pooling::rubin;

/// From the contrast of each data set, and the degrees of freedom of one that is complete.
pub fn wald_or_pooled(contrasts: &[Contrast], degrees: f64, scale: Scale) -> Estimate {
    let values = Vec::from_iter(contrasts.iter().map(|contrast| contrast.value));
    let errors = contrasts.iter().map(|contrast| contrast.standard_error);
    let variances = Vec::from_iter(errors.map(|error| error * error));
    let Some(found) = rubin(&values, &variances, degrees.max(1.0)) else {
        return Estimate::wald(contrasts[0], scale);
    };
    let contrast = Contrast { value: found.value, standard_error: found.standard_error };
    let missing_information = Some(found.missing_information);
    Estimate { missing_information, ..Estimate::student(contrast, found.degrees, scale) }
}

impl Fitting<'_> {
    pub fn why_none(&self, error: ModelError) -> &'static str {
        Estimate::why_none(error, self.rows.dependence.strata.is_some())
    }

    pub fn all_fitted<'m>(
        &self,
        fits: &[&'m MaybeFit],
    ) -> Result<Vec<&'m FittedModel>, &'static str> {
        fits.iter().map(|fit| fit.as_ref().map_err(|error| self.why_none(*error))).collect()
    }

    /// Any function of the coefficients.
    pub fn estimate(
        &self,
        fits: &[&MaybeFit],
        scale: Scale,
        contrast: impl Fn(&Fit) -> Result<Contrast, ModelError>,
    ) -> MaybeEstimate {
        let fits = self.all_fitted(fits)?;
        let contrasts: Result<Vec<_>, _> =
            fits.iter().map(|fitted| contrast(&fitted.fit)).collect();
        let contrasts = contrasts.map_err(|error| self.why_none(error))?;
        let degrees = fits[0].residual_degrees;
        let estimate = match contrasts[..] {
            [only] if fits[0].is_student => Estimate::student(only, degrees, scale),
            [only] => Estimate::wald(only, scale),
            _ => wald_or_pooled(&contrasts, degrees, scale),
        };
        Ok(Estimate { is_firth: fits.iter().any(|fitted| fitted.fit.is_firth), ..estimate })
    }

    /// The coefficient of one of a term's columns.
    pub fn coefficient(&self, fits: &[&MaybeFit], term: usize, position: usize) -> MaybeEstimate {
        let first = self.all_fitted(fits)?[0];
        let column = first.fit.columns_of(term).nth(position).expect("the model holds the term");
        let estimate = self.estimate(fits, self.scale, |fit| fit.coefficient(column))?;
        let Some(Some(profile)) = first.profiles.get(column) else { return Ok(estimate) };
        Ok(Estimate { limits: profile.limits, ln_p: profile.ln_p, ..estimate })
    }
}

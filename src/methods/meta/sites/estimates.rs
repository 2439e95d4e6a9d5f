//! What one site gives to the pooling of one term, or why it gives nothing.

use super::columns::SiteColumn;
use crate::methods::shared::estimates::{PROFILE_TABLE, ProfileForm};
use crate::methods::shared::terms::{CONSTANT, NO_REFERENCE};
use crate::plan::{OUTCOMES_TABLE, OVERALL_TABLE};
use crate::results::{Scale, StoredRow};
use crate::stats::Z_95;
use crate::stats::meta_analysis::SiteLikelihood;
use crate::stats::model::Contrast;

/// With fewer events in an arm, an estimate and its error depend on each other.
const FEW_EVENTS: f64 = 10.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Omission {
    Blind,
    NoEvents,
    FewEvents,
    FewPeople,
    Masked,
    NoEstimate,
}

impl Omission {
    /// Whether it may depend on how the outcome differs between the arms. The size of a site, and its
    /// events in all arms together, do not.
    pub fn may_bias(self) -> bool {
        matches!(self, Omission::Masked | Omission::NoEstimate)
    }

    pub fn words(self) -> &'static str {
        match self {
            Omission::Blind => "it ran the study blind",
            Omission::NoEvents => "no event bears on the comparison",
            Omission::FewEvents => "its events are too few to be published",
            Omission::FewPeople => "an arm has no one, or too few people to be shown",
            Omission::Masked => "its result is masked",
            Omission::NoEstimate => "it has no estimate",
        }
    }
}

pub(super) struct SiteEstimate<'a> {
    pub site: SiteColumn<'a>,
    pub row: StoredRow<'a>,
    /// Its name, where the model has a list of outcomes.
    pub outcome: Option<&'a str>,
    /// The counts of the whole model.
    pub totals: StoredRow<'a>,
    pub profile: StoredRow<'a>,
    pub estimate: Result<Contrast, Omission>,
}

impl<'a> SiteEstimate<'a> {
    pub fn new(site: SiteColumn<'a>, table: &str, key: &'a str, scale: Scale) -> Self {
        let result = site.result;
        let parts = key.split_once(" / ").filter(|_| table == OUTCOMES_TABLE);
        let outcome = parts.map(|(outcome, _)| outcome);
        let totals = outcome.map_or(result.values(), |outcome| result.row(OVERALL_TABLE, outcome));
        let row = result.row(table, key);
        let profile = result.row(PROFILE_TABLE.0, key);
        let mut found =
            SiteEstimate { site, row, outcome, totals, profile, estimate: Err(Omission::Blind) };
        if !site.is_blind {
            found.estimate = contrast(row, scale).ok_or_else(|| found.omission(key));
        }
        found
    }

    fn has_form(&self, form: ProfileForm) -> bool {
        self.profile.text("form") == Some(form.word())
    }

    fn omission(&self, key: &str) -> Omission {
        let SiteEstimate { site, row, totals, .. } = *self;
        let is_everyone =
            row.text("reason") == Some(NO_REFERENCE) || row.text("reason") == Some(CONSTANT);
        // A term that `screen_p:` kept out of the adjusted model still has its crude row.
        let is_unnamed = !row.exists() && !site.result.row("crude", key).exists();
        let has_one_arm = row.is_zero("n") || is_everyone;
        if totals.is_masked("n") || row.is_masked("n") || is_unnamed || has_one_arm {
            Omission::FewPeople
        } else if totals.is_zero("events") || self.has_form(ProfileForm::Flat) {
            Omission::NoEvents
        } else if totals.is_masked("events") || self.has_form(ProfileForm::FewEvents) {
            Omission::FewEvents
        } else if row.is_masked("coefficient") {
            Omission::Masked
        } else {
            Omission::NoEstimate
        }
    }

    /// With the word for its form. Without a profile, the estimate stands in for it.
    pub fn likelihood(&self) -> Result<(SiteLikelihood, &'static str), Omission> {
        let roots = PROFILE_TABLE.1[1..].iter().map(|column| self.profile.number(column));
        let roots: Option<Vec<f64>> =
            roots.map(|root| root.filter(|root| root.abs() < 1e6)).collect();
        let form = [ProfileForm::Profile, ProfileForm::Grouped]
            .into_iter()
            .find(|form| self.has_form(*form));
        match form.zip(roots.and_then(|roots| roots.try_into().ok())) {
            Some((form, roots)) => Ok((SiteLikelihood::of_signed_roots(roots), form.word())),
            None if self.has_form(ProfileForm::Flat) => Err(Omission::NoEvents),
            None if self.has_form(ProfileForm::FewEvents) => Err(Omission::FewEvents),
            None => Ok((SiteLikelihood::Normal(self.estimate?), ProfileForm::Normal.word())),
        }
    }

    /// Among the exposed, or among all others.
    pub fn has_few_events(&self) -> bool {
        let events = self.row.number("events").zip(self.totals.number("events"));
        events.is_some_and(|(exposed, all)| exposed.min(all - exposed) < FEW_EVENTS)
    }
}

/// Masking rounds an error coarsely, so within that rounding it is read from the limits. An
/// estimate that was rounded by much of its error gets the variance of that rounding too.
pub(super) fn contrast(row: StoredRow, scale: Scale) -> Option<Contrast> {
    let value = row.number("coefficient").filter(|value| value.abs() < 1e50)?;
    let published = row.number("se")?;
    let reach = row.step("se") / 2.0;
    let width = row.number("lower").zip(row.number("upper")).map(|(lower, upper)| match scale {
        Scale::Ratio => libm::log(upper / lower),
        _ => upper - lower,
    });
    let of_limits = width.filter(|width| width.is_finite()).map(|width| width / (2.0 * Z_95));
    let error =
        of_limits.map_or(published, |error| error.clamp(published - reach, published + reach));
    let step = Some(row.step("coefficient")).filter(|step| *step > error / 2.0).unwrap_or(0.0);
    let standard_error = (error * error + step * step / 12.0).sqrt();
    (error > 1e-50 && standard_error < 1e50).then_some(Contrast { value, standard_error })
}

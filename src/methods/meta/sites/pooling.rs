//! The pooled estimates of one term, each with the sites that it leaves out.

use std::collections::BTreeSet;

use super::columns::{SiteColumn, SiteColumns};
use super::controls::PooledControls;
use super::estimates::{Omission, SiteEstimate};
use crate::methods::shared::estimates::{Estimate, MaybeEstimate};
use crate::results::{Scale, StoredRow};
use crate::stats::Z_95;
use crate::stats::meta_analysis::{MetaAnalysis, PooledLikelihood, SiteLikelihood};
use crate::stats::model::Contrast;

pub(super) const BLIND: &str = "a site ran the study blind, and withheld its estimates";
pub(super) const OTHER_REFERENCE: &str = "the sites compare with different levels";

pub(super) struct PooledTerm<'a> {
    pub sites: Vec<SiteEstimate<'a>>,
    /// Why nothing is pooled.
    pub obstacle: Option<&'static str>,
    pub by_variance: Result<MetaAnalysis, &'static str>,
    /// `None` for a model without a likelihood.
    pub by_likelihood: Option<MaybeEstimate>,
    /// `None` for a model without negative controls.
    pub controls: Option<PooledControls<'a>>,
}

/// Which sites are in a pooled estimate.
pub(super) struct SiteCoverage<'a> {
    pub used: usize,
    /// Those whose absence may bias it.
    pub left_out: Vec<&'a str>,
    /// Those whose few events it takes to give a normal estimate.
    pub with_few_events: Vec<&'a str>,
}

impl<'a> PooledTerm<'a> {
    pub fn new(columns: &SiteColumns<'a>, table: &str, key: &'a str, scale: Scale) -> Self {
        let sites = columns.0.iter().map(|site| SiteEstimate::new(*site, table, key, scale));
        let sites = Vec::from_iter(sites);
        let obstacle = match columns.0.iter().any(|site| site.is_blind) {
            true => Some(BLIND),
            false => (!have_one_reference(columns, table, key)).then_some(OTHER_REFERENCE),
        };
        let estimates = Vec::from_iter(sites.iter().filter_map(|site| site.estimate.ok()));
        let by_variance = obstacle
            .map_or_else(|| MetaAnalysis::new(&estimates).ok_or("no site has an estimate"), Err);
        let has_likelihood = sites.iter().any(|site| site.profile.exists());
        let by_likelihood =
            has_likelihood.then(|| obstacle.map_or_else(|| pool_likelihoods(&sites), Err));
        let has_controls = sites.iter().any(|site| site.totals.is_defined("controls_used"));
        let controls = has_controls.then(|| PooledControls::new(&sites));
        PooledTerm { sites, obstacle, by_variance, by_likelihood, controls }
    }

    /// The fixed effect, by the null of the pooled controls. `None` for a model without any.
    pub fn calibrated(&self) -> Option<MaybeEstimate> {
        let null = self.controls.as_ref()?.null.ok_or("too few negative controls have an estimate");
        let fixed = self.by_variance.as_ref().map(|pooled| pooled.fixed).map_err(|reason| *reason);
        Some(fixed.and_then(|fixed| Ok(Estimate::wald(null?.calibrate(fixed), Scale::Ratio))))
    }

    pub fn coverage_by_variance(&self) -> SiteCoverage<'a> {
        self.coverage(|site| site.estimate.map(|_| true))
    }

    pub fn coverage_by_likelihood(&self) -> SiteCoverage<'a> {
        self.coverage(|site| Ok(matches!(site.likelihood()?.0, SiteLikelihood::Normal(_))))
    }

    /// `is_normal` says how a site is used, or why it is not.
    fn coverage(
        &self,
        is_normal: impl Fn(&SiteEstimate) -> Result<bool, Omission>,
    ) -> SiteCoverage<'a> {
        let mut coverage =
            SiteCoverage { used: 0, left_out: Vec::new(), with_few_events: Vec::new() };
        for site in self.sites.iter().filter(|_| self.obstacle.is_none()) {
            let name = site.site.name;
            match is_normal(site) {
                Ok(is_normal) => {
                    coverage.used += 1;
                    coverage
                        .with_few_events
                        .extend((is_normal && site.has_few_events()).then_some(name));
                }
                Err(omission) => coverage.left_out.extend(omission.may_bias().then_some(name)),
            }
        }
        coverage
    }
}

/// A category's first level may depend on a site's data. Files of the first release do not name
/// it, and there the sites must have the same other levels.
fn have_one_reference(columns: &SiteColumns, table: &str, key: &str) -> bool {
    let Some((variable, _)) = key.split_once('=') else { return true };
    let is_level = |other: &str| other.split_once('=').is_some_and(|(name, _)| name == variable);
    let are_named = columns.0.iter().all(|site| site.result.labels.is_some());
    let levels = |site: &SiteColumn<'_>| -> BTreeSet<String> {
        let labels = site.result.labels.into_iter().flatten().filter(|label| is_level(&label.key));
        let keys = site.result.rows(table).map(StoredRow::key).filter(|key| is_level(key));
        match are_named {
            true => labels.filter_map(|label| label.reference.clone()).collect(),
            false => keys.map(str::to_owned).collect(),
        }
    };
    BTreeSet::from_iter(columns.0.iter().map(levels).filter(|levels| !levels.is_empty())).len() < 2
}

fn pool_likelihoods(sites: &[SiteEstimate]) -> MaybeEstimate {
    let likelihoods =
        Vec::from_iter(sites.iter().filter_map(|site| Some(site.likelihood().ok()?.0)));
    likelihoods.first().ok_or("no site has published a likelihood")?;
    let PooledLikelihood { value, limits, ln_p } = PooledLikelihood::new(&likelihoods).ok_or(
        "the likelihood has no peak between the ratios 0.02 and 50, as when an arm has next to no events at any site",
    )?;
    let standard_error = (limits[1] - limits[0]) / (2.0 * Z_95);
    Ok(Estimate {
        limits,
        ln_p,
        ..Estimate::wald(Contrast { value, standard_error }, Scale::Ratio)
    })
}

//! The sites' negative controls, each pooled as the outcome is, and the empirical null of those.

use super::columns::SiteColumns;
use super::estimates::{SiteEstimate, contrast};
use crate::base::text::capitalised;
use crate::methods::meta::pooled::PooledWriter;
use crate::methods::shared::controls::{CALIBRATION_CAPTION, CONTROLS_TABLE, describe_null};
use crate::methods::shared::estimates::Estimate;
use crate::methods::shared::input::caution;
use crate::phrase;
use crate::plan::TableShape;
use crate::results::*;
use crate::stats::calibration::{EmpiricalNull, GREATEST_RATIO};
use crate::stats::meta_analysis::MetaAnalysis;
use crate::stats::model::Contrast;

pub(super) const POOLED_CONTROLS: TableShape =
    (CONTROLS_TABLE, &["coefficient", "se", "ratio", "lower", "upper", "p", "log10_p", "sites"]);
pub(super) const CALIBRATION: TableShape =
    ("calibration", &["controls", "null_mean", "null_sd", "ease"]);

pub(super) struct PooledControls<'a> {
    /// Those that have an estimate at any site.
    controls: Vec<PooledControl<'a>>,
    /// How many estimates there would be if each site had one for each control that any site names.
    possible_estimates: usize,
    /// `None` with too few controls.
    pub null: Option<EmpiricalNull>,
}

struct PooledControl<'a> {
    /// Without that of the outcome.
    name: &'a str,
    label: String,
    sites: usize,
    estimate: Contrast,
}

impl<'a> PooledControls<'a> {
    /// Only the sites that are in the outcome's fixed effect count, since its bias is theirs.
    pub fn new(sites: &[SiteEstimate<'a>]) -> Self {
        let used = sites.iter().filter(|site| site.estimate.is_ok());
        let used = SiteColumns(used.map(|site| site.site).collect());
        let outcome = sites.iter().find_map(|site| site.outcome);
        let prefix = outcome.map_or(String::new(), |outcome| format!("{outcome} / "));
        let mut keys = used.keys(CONTROLS_TABLE);
        keys.retain(|key| key.starts_with(&prefix));
        let controls =
            Vec::from_iter(keys.iter().filter_map(|key| pool_control(&used, key, &prefix)));
        let null = EmpiricalNull::fit(&Vec::from_iter(controls.iter().map(|one| one.estimate)));
        PooledControls { controls, possible_estimates: keys.len() * used.0.len(), null }
    }

    /// `outcome` is the fixed effect of the term `key`.
    pub fn show(
        &self,
        key: &str,
        outcome: EstimatePoint,
        writer: &PooledWriter,
        draft: &mut Draft,
    ) {
        let null = self.show_null(key, draft);
        let name = writer.measure.name;
        let caption = format!("Pooled {name}s of the negative controls for “{}”.", outcome.label);
        let estimate = format!("{} (95% CI)", capitalised(name));
        let mut grid = Grid::new(caption, ["Negative control", "Sites", &estimate, "p"]);
        let points = self.controls.iter().map(|control| control.add(key, writer, &mut grid, draft));
        let controls = Vec::from_iter(points);
        if controls.is_empty() {
            return;
        }
        grid.note("Each is the fixed effect of the sites that have published an estimate of both it and the outcome.");
        let plot =
            CalibrationPlot { axis: capitalised(name), controls, outcomes: vec![outcome], null };
        let caption = format!("{CALIBRATION_CAPTION} All are fixed effects.");
        draft.show_figure("calibration", caption, Chart::Calibration(plot));
        draft.show(grid);
    }

    /// Gives the cells of its mean and its standard deviation.
    fn show_null(&self, key: &str, draft: &mut Draft) -> [CellId; 2] {
        let count = draft.size(self.controls.len());
        let figures =
            self.null.map_or([None; 3], |null| [null.mean, null.sd, null.ease()].map(Some));
        let [mean, sd, ease] =
            figures.map(|figure| draft.plain_number(figure, Format::Decimals(2)));
        draft.row(CALIBRATION.0, key, CALIBRATION.1.iter().copied().zip([count, mean, sd, ease]));
        draft.show(describe_null((self.controls.len(), count), self.null.map(|_| [mean, sd])));
        let estimates: usize = self.controls.iter().map(|control| control.sites).sum();
        if self.null.is_some() && 2 * estimates < self.possible_estimates {
            draft.show(caution("Most of the sites’ estimates of negative controls are masked or missing, as they are when one arm has few events or none. Leaving those out can shift the null."));
        }
        [mean, sd]
    }
}

fn pool_control<'a>(
    sites: &SiteColumns<'a>,
    key: &'a str,
    prefix: &str,
) -> Option<PooledControl<'a>> {
    let rows = sites.rows(CONTROLS_TABLE, key).into_iter();
    let mut estimates = Vec::from_iter(rows.filter_map(|row| contrast(row, Scale::Ratio)));
    estimates.retain(|estimate| estimate.value.abs() <= libm::log(GREATEST_RATIO));
    let estimate = MetaAnalysis::new(&estimates)?.fixed;
    let name = key.strip_prefix(prefix)?;
    Some(PooledControl { name, label: sites.label(key), sites: estimates.len(), estimate })
}

impl PooledControl<'_> {
    /// Adds its row to the table and the grid.
    fn add(
        &self,
        term: &str,
        writer: &PooledWriter,
        grid: &mut Grid,
        draft: &mut Draft,
    ) -> EstimatePoint {
        let estimate = Ok(Estimate::wald(self.estimate, Scale::Ratio));
        let cells = writer.measure.cells(draft, estimate, 0, writer.basis, writer.policy);
        let sites = draft.size(self.sites);
        let fields = cells.fields.iter().filter(|(column, _)| POOLED_CONTROLS.1.contains(column));
        let key = format!("{} / {term}", self.name);
        draft.row(CONTROLS_TABLE, key, fields.copied().chain([("sites", sites)]));
        grid.row(self.label.as_str(), [phrase![sites], cells.phrase(Scale::Ratio), cells.p.into()]);
        cells.point(self.label.clone(), draft)
    }
}

//! The numbers of Table 1 counted in bands, and drawn.

use super::splits::Split;
use crate::base::decimal::{compare, show};
use crate::frame::Variable;
use crate::methods::shared::groups::Groups;
use crate::methods::shared::input::Input;
use crate::plan::OptionValue;
use crate::results::*;

/// With more groups than this, they are drawn as one.
const MOST_SERIES: usize = 6;

pub(super) struct Bands {
    cuts: Vec<f64>,
    pub names: Vec<String>,
    /// Which columns of Table 1 are drawn.
    columns: Vec<usize>,
    is_weighted: bool,
    chart: Histograms,
}

impl Bands {
    pub fn new(input: &Input, groups: &Groups, is_weighted: bool) -> Option<Bands> {
        let OptionValue::Bands(cuts, names) = input.analysis.option("bands")? else { return None };
        let known = groups.groups.iter().zip(1..).filter(|(group, _)| group.is_known);
        let (series, columns) = match known.clone().count() {
            1..=MOST_SERIES => known.map(|(group, column)| (group.title.clone(), column)).unzip(),
            _ => (vec!["All".to_owned()], vec![0]),
        };
        let chart = Histograms {
            cuts: cuts.iter().copied().map(show).collect(),
            series,
            panels: Vec::new(),
        };
        Some(Bands { cuts, names, columns, is_weighted, chart })
    }

    pub fn of(&self, number: f64) -> usize {
        self.cuts.partition_point(|cut| compare(number, *cut).is_ge())
    }

    pub fn add(&mut self, variable: &Variable, splits: &[Split], percents: &[Vec<CellId>]) {
        let heights = |column: &usize| match self.is_weighted {
            true => percents[*column].clone(),
            false => splits[*column].classes.iter().copied().map(CellId::from).collect(),
        };
        self.chart
            .panels
            .push((variable.label.clone(), self.columns.iter().map(heights).collect()));
    }

    pub fn figure(self) -> Option<Figure> {
        let heights = if self.is_weighted { "Weighted percentages" } else { "Counts" };
        let caption = format!(
            "{heights} in each band. The first and last bands are open, and each panel has a scale of its own."
        );
        (!self.chart.panels.is_empty()).then(|| Figure {
            name: "bands",
            caption: caption.into(),
            chart: Chart::Histograms(self.chart),
        })
    }
}

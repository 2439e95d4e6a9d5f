//! The table and the forest plot of one term: a line for each site, and then the pooled ones.

use super::estimates::SiteEstimate;
use super::pooling::PooledTerm;
use crate::base::text::capitalised;
use crate::methods::meta::pooled::{POOLING_NOTE, PooledCells, weight_cells};
use crate::methods::shared::estimates::EffectMeasure;
use crate::phrase;
use crate::plan::TableShape;
use crate::results::*;

const LIKELIHOOD_NOTE: &str = "The pooled likelihood is that of one model of all sites’ rows, stratified by site. It takes the ratio to be the same everywhere, and holds where events are few. A site gives its profile, or that of a masked count being small (grouped), or its estimate (normal).";
const CALIBRATION_NOTE: &str = "The calibrated row takes away the mean error of the negative controls, and is widened by their spread. No other row is calibrated.";
const BIAS_NOTE: &str = "‡ May be biased: see the caution above.";

pub(super) struct TermExhibit<'a> {
    term: &'a PooledTerm<'a>,
    measure: EffectMeasure,
    grid: Grid,
    plotted: Vec<IntervalRow>,
    /// Whether the model counts events, and not only people.
    has_events: bool,
    has_caution: bool,
}

impl<'a> TermExhibit<'a> {
    pub const SITES: TableShape = (
        "sites",
        &[
            "n",
            "events",
            "total_events",
            "coefficient",
            "se",
            "ratio",
            "lower",
            "upper",
            "p",
            "fixed_weight",
            "random_weight",
            "likelihood",
            "reason",
        ],
    );

    /// Fills the table `sites`. `ratio_column` is where the sites have their estimates.
    pub fn new(
        key: &str,
        term: &'a PooledTerm<'a>,
        measure: EffectMeasure,
        ratio_column: &str,
        draft: &mut Draft,
    ) -> Self {
        let has_events = measure.is_ratio();
        let counts = if has_events { "Events, exposed / all" } else { "n, exposed / all" };
        let estimate = format!("{} (95% CI)", capitalised(measure.name));
        let headings = ["Site", counts, &estimate, "p", "Weight, %"].into_iter();
        let grid = Grid::new("", headings.chain(term.by_likelihood.map(|_| "Likelihood")));
        let mut exhibit = TermExhibit {
            term,
            measure,
            grid,
            plotted: Vec::new(),
            has_events,
            has_caution: false,
        };
        let mut used = 0;
        for site in &term.sites {
            exhibit.add_site(key, site, used, ratio_column, draft);
            used += usize::from(site.estimate.is_ok());
        }
        exhibit
    }

    /// `position` is its place among those that have an estimate.
    fn add_site(
        &mut self,
        key: &str,
        site: &SiteEstimate,
        position: usize,
        ratio_column: &str,
        draft: &mut Draft,
    ) {
        let SiteEstimate { row, totals, estimate, .. } = *site;
        let name = site.site.name;
        let format = self.measure.format(estimate.map_or(0.0, |found| found.standard_error));
        let interval =
            [ratio_column, "lower", "upper"].map(|column| draft.copy(row, column, format));
        let [n, events, total_n, total_events] =
            [(row, "n"), (row, "events"), (totals, "n"), (totals, "events")]
                .map(|(row, column)| draft.copy(row, column, Format::Whole));
        let p = draft.copy(row, "p", Format::PValue);
        let mut cells =
            vec![("n", n), ("events", events), ("total_events", total_events), ("p", p)];
        cells.extend(["coefficient", "se"].map(|column| (column, draft.copy(row, column, format))));
        cells.extend([self.measure.column, "lower", "upper"].into_iter().zip(interval));
        let pooled = self.term.by_variance.as_ref().ok().filter(|_| estimate.is_ok());
        let weights = pooled.map(|pooled| weight_cells(pooled, position, draft));
        cells.extend(weights.into_iter().flatten());
        let form =
            self.term.by_likelihood.map(|_| site.likelihood().map_or("none", |(_, form)| form));
        cells.extend(form.map(|form| ("likelihood", draft.label(form))));
        if let Err(omission) = estimate {
            let reason =
                row.text("reason").filter(|_| omission.may_bias() && !row.is_masked("reason"));
            let reason = reason.unwrap_or(omission.words());
            cells.push(("reason", draft.label(reason)));
            self.grid.note(format!("At {name} there is no estimate to pool, because {reason}."));
        }
        draft.row(Self::SITES.0, format!("{name} / {key}"), cells);
        let [part, whole] = if self.has_events { [events, total_events] } else { [n, total_n] };
        let weight = weights.map_or(phrase!["–"], |[_, (_, random)]| random.into());
        let line = [
            phrase![part, " / ", whole],
            Phrase::interval(interval, self.measure.scale),
            p.into(),
            weight,
        ];
        self.grid.row(name, line.into_iter().chain(form.map(Phrase::from)));
        self.plotted.push(IntervalRow::new(name.to_owned(), vec![interval]));
    }

    pub fn add_pooled(&mut self, row: &PooledCells, sites_used: usize, has_caution: bool) {
        let PooledCells { title, cells, .. } = row;
        let all = self.term.sites.len();
        let mut label = (*title).to_owned();
        match cells.reason {
            Some(reason) => self.grid.note(format!("{title}: no estimate, because {reason}.")),
            None if sites_used < all => label += &format!(", {sites_used} of {all} sites"),
            None => {}
        }
        label += if has_caution { "‡" } else { "" };
        self.has_caution |= has_caution;
        if row.key == "fixed" {
            self.grid.row("Pooled", []);
        }
        let line = [Phrase::default(), cells.phrase(self.measure.scale), cells.p.into()];
        self.grid.indented_row(label.as_str(), line);
        self.plotted.push(row.plotted(label));
    }

    pub fn show(mut self, label: &str, heterogeneity: Option<Phrase>, draft: &mut Draft) {
        let name = capitalised(self.measure.name);
        let subject = format!("{name} for “{label}”, by site and pooled");
        let bias_note = self.has_caution.then_some(BIAS_NOTE);
        self.grid.caption = format!("{subject}.").into();
        self.grid.notes.splice(..0, bias_note.map(Phrase::from).into_iter().chain(heterogeneity));
        self.grid.note(format!("{POOLING_NOTE} The weights are those of the random effects."));
        self.grid.notes.extend(self.term.by_likelihood.map(|_| LIKELIHOOD_NOTE.into()));
        self.grid.notes.extend(self.term.controls.as_ref().map(|_| CALIBRATION_NOTE.into()));
        draft.show(self.grid);
        let caption = format!(
            "{subject} (diamonds), with 95% confidence intervals. {}",
            bias_note.unwrap_or_default()
        );
        let chart = Intervals::new(&name, self.measure.scale, vec![name.clone()], self.plotted);
        draft.show_figure("forest", caption.trim_end(), Chart::Intervals(chart));
    }
}

//! The tables `subgroups` and `interaction`, with one grid and one forest plot.

use super::count_cells::{COUNT_COLUMNS, CountCells};
use super::main_table::{OverallEffect, TermCounts};
use super::model_cells::{MASKED_METHOD_NOTE, ModelCells};
use crate::base::text::capitalised;
use crate::methods::regression::estimation::{ExposureInSubgroups, SubgroupEffects};
use crate::methods::shared::estimates::FIRTH_NOTE;
use crate::methods::shared::input::caution;
use crate::methods::shared::terms::Predictor;
use crate::phrase;
use crate::results::{CellId, Chart, Draft, Format, Grid, IntervalRow, Intervals, Phrase, Scale};

const REFERENCE_COLUMNS: [&str; 3] = ["reference_n", "reference_events", "reference_person_years"];

struct SubgroupTable<'r> {
    model: ModelCells<'r>,
    grid: Grid,
    plotted: Vec<IntervalRow>,
    reasons: Vec<String>,
    has_firth: bool,
    masks_method: bool,
}

/// One exposure in the groups of one variable.
struct ExposureByGroup<'r> {
    exposure: &'r Predictor<'r>,
    subgroups: &'r Predictor<'r>,
    effects: &'r ExposureInSubgroups,
    /// For each subgroup, those of the exposure's classes.
    counts: Vec<Vec<CountCells>>,
    model: ModelCells<'r>,
}

pub fn show_subgroups(
    model: ModelCells,
    overall: &TermCounts,
    exposures: Vec<OverallEffect>,
    draft: &mut Draft,
) {
    let all = &model.regression.estimates.subgroups;
    if all.is_empty() {
        return;
    }
    let measure = model.measure;
    let lone = match &exposures[..] {
        [only] => format!(" of “{}”", only.title),
        _ => String::new(),
    };
    let subject = format!(
        "{}s{lone} for “{}” in subgroups",
        capitalised(measure.name),
        model.regression.data.outcome
    );
    let counts = model.counts_heading().to_lowercase();
    let headings = [
        "Subgroup".to_owned(),
        format!("Exposed, {counts}"),
        format!("Reference, {counts}"),
        format!("{} (95% CI)", measure.letters),
        "p for interaction".to_owned(),
    ];
    let grid = Grid::new(format!("{subject}."), headings);
    let mut table = SubgroupTable {
        model,
        grid,
        plotted: Vec::new(),
        reasons: Vec::new(),
        has_firth: false,
        masks_method: false,
    };
    table.grid.note("The overall estimate is that of the main model. The estimates for each variable are from one model, which also holds that variable and its product with the exposure.");
    exposures.into_iter().for_each(|effect| table.add_overall(effect, lone.is_empty()));
    all.iter().for_each(|effects| table.add_variable(effects, overall, lone.is_empty(), draft));
    if model.regression.estimates.obstacle.is_none() {
        table.show(&subject, draft);
    }
}

fn exposure_of<'r>(model: ModelCells<'r>, effects: &ExposureInSubgroups) -> &'r Predictor<'r> {
    &model.regression.variables[&model.regression.terms[effects.term].variable()].predictor
}

impl<'r> SubgroupTable<'r> {
    fn add_overall(&mut self, effect: OverallEffect, names_exposure: bool) {
        let OverallEffect { title, counts, interval, estimate, is_firth } = effect;
        let label = if names_exposure { format!("{title}, overall") } else { "Overall".to_owned() };
        self.has_firth |= is_firth;
        self.grid.row(label.as_str(), counts.iter().cloned().chain([estimate]));
        self.plotted.push(IntervalRow {
            details: counts.into(),
            ..IntervalRow::new(label, vec![interval])
        });
    }

    fn add_variable(
        &mut self,
        all: &'r SubgroupEffects<'r>,
        overall: &TermCounts,
        names_exposure: bool,
        draft: &mut Draft,
    ) {
        let response = &self.model.regression.data.response;
        let subgroups = &all.subgroups.predictor;
        let label = &subgroups.variable.label;
        let groups = self.model.all.divide(draft, response, &all.subgroups.groups);
        for effects in &all.exposures {
            let counts = groups.iter().zip(&effects.counts);
            let counts = Vec::from_iter(
                counts.map(|(group, classes)| group.divide(draft, response, classes)),
            );
            let exposure = exposure_of(self.model, effects);
            let known = counts[..subgroups.classes.len()].iter();
            let in_model = known.flat_map(|classes| &classes[..exposure.classes.len()]);
            let model = self.model.for_variables(&[exposure, subgroups]);
            let model = model.with_groups(in_model.chain(overall.of_model(model)), draft);
            self.masks_method |= model.masks_method();
            let by_group = ExposureByGroup { exposure, subgroups, effects, counts, model };
            let mut p = Some(self.add_interaction(&by_group, draft));
            for class in 1..exposure.classes.len() {
                let Some(title) = exposure.title(class) else { continue };
                let heading =
                    if names_exposure { format!("{title}, by {label}") } else { label.clone() };
                let blanks = std::iter::repeat_n(Phrase::default(), 3);
                self.grid.row(heading.as_str(), blanks.chain(p.map(Phrase::from)));
                for group in 0..subgroups.classes.len() {
                    self.add_effect(&by_group, group, class, (&heading, p.take()), draft);
                }
            }
        }
        if let Some(unknown) = groups.get(subgroups.classes.len()) {
            self.grid.note(phrase![
                format!("Those without a value of “{label}” ("),
                unknown.size,
                ") are left out of its model."
            ]);
        }
    }

    fn add_effect(
        &mut self,
        by_group: &ExposureByGroup,
        group: usize,
        class: usize,
        (heading, p): (&str, Option<CellId>),
        draft: &mut Draft,
    ) {
        let ExposureByGroup { exposure, subgroups, effects, counts, model } = by_group;
        let Some(level) = &subgroups.classes[group].title else { return };
        let [reference, exposed] = [0, class].map(|class| &counts[group][class]);
        let sizes = [reference, exposed].map(|cells| draft.rows(cells.size));
        let estimate = match sizes {
            [0, size] | [size, 0] if size > 0 && exposure.is_discrete => {
                Err("the subgroup has no one in one of the two groups")
            }
            _ => effects.effects[group][class - 1],
        };
        let estimate = self.model.regression.estimates.obstacle.map_or(estimate, Err);
        let is_exact = exposure.is_discrete && self.model.regression.terms.len() == 1;
        let mut groups = self.model.compare([reference, exposed], is_exact);
        groups.people = groups
            .people
            .min(draft.members(reference.size).people + draft.members(exposed.size).people);
        let cells = model.estimate(draft, estimate, &groups);
        let mut fields = cells.fields.clone();
        fields.extend(model.e_values(draft, estimate, &groups).into_iter().flatten());
        let mut line = vec![Phrase::default(); 2];
        if exposure.is_discrete {
            fields.extend(
                [exposed.fields(COUNT_COLUMNS), reference.fields(REFERENCE_COLUMNS)].concat(),
            );
            line = vec![exposed.phrase(), reference.phrase()];
        }
        let name = &subgroups.variable.name;
        let key = if subgroups.is_category() {
            subgroups.key(group)
        } else {
            format!("{name}={}", level.to_lowercase())
        };
        draft.row("subgroups", format!("{} / {key}", exposure.key(class)), fields);

        if let Some(reason) = cells.reason {
            self.reasons.push(format!("{heading}: {level} has no estimate, because {reason}."));
        }
        self.has_firth |= cells.is_firth;
        let details = line.iter().cloned().chain(p.map(Phrase::from)).collect();
        self.plotted.push(IntervalRow {
            is_summary: false,
            details,
            ..IntervalRow::new(format!("{heading}:\n{level}"), vec![cells.interval])
        });
        line.push(cells.phrase(self.model.measure.scale));
        self.grid.indented_row(level.as_str(), line);
    }

    /// Gives its p.
    fn add_interaction(&mut self, by_group: &ExposureByGroup, draft: &mut Draft) -> CellId {
        let ExposureByGroup { exposure, subgroups, effects, counts, .. } = by_group;
        let known = counts[..subgroups.classes.len()].iter();
        let compared = known.flat_map(|classes| &classes[..exposure.classes.len()]);
        let groups = self.model.compare(compared, false).for_test();
        let basis = &groups.basis;
        let [p, log10_p] = draft.p_value(effects.interaction_ln_p, basis);
        let mut fields = vec![("p", p), ("log10_p", log10_p)];
        fields.extend(self.model.why_untested(draft, effects.interaction_ln_p, &groups));
        if let Some(Ok(reri)) = effects.reri {
            let uncertainty = self.model.measure.uncertainty(reri.standard_error, groups.people);
            let cells = reri
                .interval()
                .map(|value| draft.estimate(value, uncertainty, Format::Decimals(2), basis));
            fields.extend(["reri", "reri_lower", "reri_upper"].into_iter().zip(cells));
            let pair = format!("“{}” and “{}”", exposure.variable.label, subgroups.variable.label);
            let interval = Phrase::interval(cells, Scale::Difference);
            self.grid.note(phrase![
                format!("Relative excess risk due to interaction (RERI) of {pair}: "),
                interval,
                "."
            ]);
        }
        draft.row(
            "interaction",
            format!("{} / {}", exposure.variable.name, subgroups.variable.name),
            fields,
        );
        p
    }

    fn show(mut self, subject: &str, draft: &mut Draft) {
        if !self.reasons.is_empty() {
            draft.show(caution(self.reasons.join(" ")));
        }
        if self.has_firth {
            self.grid.note(FIRTH_NOTE);
        }
        if self.masks_method {
            self.grid.note(MASKED_METHOD_NOTE);
        }
        draft.show(self.grid);
        let name = capitalised(self.model.measure.name);
        let details = ["Exposed", "Reference", "p"].map(str::to_owned).into();
        let chart = Intervals {
            details,
            ..Intervals::new(&name, self.model.measure.scale, vec![name.clone()], self.plotted)
        };
        let counts = self.model.counts_heading().to_lowercase();
        let caption = format!(
            "{subject}, with 95% confidence intervals, {counts}, and the p-value for interaction."
        );
        draft.show_figure("subgroups", caption, Chart::Intervals(chart));
    }
}

//! What a regression publishes so that sites can be pooled: the table `profile`, and its labels.
//!
//! A profile's slopes at its ends are the events in each arm. So it is published only where those
//! are published exactly, and for an arm with few events it is that of their being few.

use super::count_cells::CountCells;
use super::main_table::TermCounts;
use super::model_cells::ModelCells;
use crate::methods::regression::estimation::{
    ExposureProfile, LikelihoodShape, Response, has_rows,
};
use crate::methods::regression::settings::EXPOSURE;
use crate::methods::shared::estimates::{PROFILE_TABLE, ProfileForm};
use crate::results::{Basis, CountId, Draft, Format, RowLabel, Uncertainty};
use crate::stats::ratio_grid::POINTS;

/// In strata of fewer rows, such as matched sets, an event often has no one left to be compared with.
const SMALL_STRATUM: usize = 50;

/// Labels the rows of the exposures, or of all terms where the model names no exposure.
pub fn label_exposures(model: ModelCells, draft: &mut Draft) {
    let terms = &model.regression.terms;
    let has_exposure = terms.iter().any(|term| term.written.group == EXPOSURE.name);
    let plain = terms.iter().filter(|term| has_rows(term) && !term.written.is_product());
    for term in plain.filter(|term| !has_exposure || term.written.group == EXPOSURE.name) {
        let predictor = &model.regression.variables[&term.variable()].predictor;
        for class in 1..predictor.classes.len() {
            let Some(title) = predictor.title(class) else { continue };
            draft.label_row(RowLabel {
                key: predictor.key(class),
                label: title + predictor.unit(),
                reference: predictor.reference_name(),
                is_control: false,
            });
        }
    }
}

pub fn add_profiles(model: ModelCells, counts: &TermCounts, draft: &mut Draft) {
    let (table, columns) = PROFILE_TABLE;
    for profile in &model.regression.estimates.profiles {
        let term = &model.regression.terms[profile.term];
        let predictor = &model.regression.variables[&term.variable()].predictor;
        let comparison =
            ProfiledComparison { model, profile, classes: counts.of_term(profile.term, term) };
        let (form, roots) = comparison.shape(draft);
        let basis = comparison.basis(form, draft);
        let mut cells = vec![draft.text(form.word(), &basis)];
        let uncertainty = Uncertainty { se: 1.0, people: model.people() };
        // Where the form is masked, the lack of a curve must not tell it.
        cells.extend((0..POINTS).map(|at| {
            draft.estimate(roots.map(|roots| roots[at]), uncertainty, Format::Decimals(2), &basis)
        }));
        draft.row(table, predictor.key(profile.class), columns.iter().copied().zip(cells));
    }
    draft.omit_if_empty(table);
}

struct ProfiledComparison<'r> {
    model: ModelCells<'r>,
    profile: &'r ExposureProfile,
    /// All those of the exposure.
    classes: &'r [CountCells],
}

impl ProfiledComparison<'_> {
    fn arms(&self) -> [&CountCells; 2] {
        [&self.classes[0], &self.classes[self.profile.class]]
    }

    fn shape(&self, draft: &Draft) -> (ProfileForm, Option<[f64; POINTS]>) {
        let policy = self.model.input.policy;
        let is_of_totals = matches!(self.model.regression.data.response, Response::Count { .. });
        let (profile, design_effect) = match &self.profile.shape {
            LikelihoodShape::Normal => return (ProfileForm::Normal, None),
            LikelihoodShape::Unknown if draft.rows(self.model.all.by_outcome[1]) == 0 => {
                return (ProfileForm::Flat, None);
            }
            // The slopes would be exact totals of a number, which masking rounds.
            LikelihoodShape::Profile(profile, effect) if !is_of_totals || !policy.is_masking() => {
                (profile, *effect)
            }
            _ => return (ProfileForm::Unknown, None),
        };
        let events: u64 = profile.events.iter().sum();
        if !policy.is_masking() && events == 0 {
            return (ProfileForm::Flat, None);
        }
        // This depends on the total alone, so leaving such sites out biases nothing.
        if policy.is_too_few_to_halve(events) {
            return (ProfileForm::FewEvents, None);
        }
        let few = policy.masked_counts(self.has_small_strata());
        match profile.events.iter().position(|events| few.contains(events)) {
            Some(arm) => (ProfileForm::Grouped, Some(profile.signed_roots_of_range(arm, few))),
            None => (ProfileForm::Profile, Some(profile.signed_roots(design_effect))),
        }
    }

    /// If so, a few events may all be without bearing, which a profile must not tell.
    fn has_small_strata(&self) -> bool {
        self.model.regression.rows.dependence.strata.as_ref().is_some_and(|strata| {
            let count = strata.iter().max().map_or(0, |last| *last as usize + 1);
            strata.len() < SMALL_STRATUM * count
        })
    }

    fn basis(&self, form: ProfileForm, draft: &Draft) -> Basis {
        let all = self.model.all;
        let arms = self.arms();
        let sizes = arms.map(|arm| arm.size);
        let mut rests_on = Vec::from_iter(all.by_outcome.into_iter().chain(sizes));
        let (told, non_cases) = match form {
            ProfileForm::Normal | ProfileForm::Unknown => return Basis::resting_on(rests_on),
            ProfileForm::Profile => {
                // Beside the estimate, the profile's peak would tell whether that is Firth's.
                rests_on.extend(self.model.deciding_group);
                let non_cases = Vec::from(arms.map(|arm| arm.by_outcome[0]));
                rests_on.extend(&non_cases);
                (Vec::from(arms), non_cases)
            }
            // Only the sum of the two arms' events, which is the total less those of other levels.
            _ => {
                let others = self.classes.iter().enumerate().skip(1);
                let others = others.filter(|(class, _)| *class != self.profile.class);
                (others.map(|(_, class)| class).chain([all]).collect(), vec![all.by_outcome[0]])
            }
        };
        let mut requires_exact = Vec::from_iter(told.iter().flat_map(|group| event_counts(group)));
        // Where the outcome is common, the slopes are counts of those without it.
        let cases = draft.rows(all.by_outcome[1]);
        let margins = Vec::from_iter(non_cases.into_iter().chain(sizes));
        if matches!(self.model.regression.data.response, Response::YesOrNo) {
            requires_exact.extend(margins.iter().filter(|count| draft.rows(**count) <= cases));
        }
        Basis { requires_exact, sensitive_to: margins, ..Basis::resting_on(rests_on) }
    }
}

fn event_counts(group: &CountCells) -> impl Iterator<Item = CountId> {
    [group.by_outcome[1]].into_iter().chain(group.repeated_events)
}

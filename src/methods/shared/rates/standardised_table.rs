//! The table `standardised`, and its figure.

use super::direct::DirectRates;
use super::estimate::StratifiedEstimate;
use super::indirect::ExpectedEvents;
use super::present::{RateCells, RateExhibits};
use super::settings::{EXPECTED, STANDARDISED_TABLE, TO};
use super::words::{cutting, strata, unit};
use crate::methods::shared::input::caution;
use crate::phrase;
use crate::results::*;

const MOST_REASONS: usize = 4;

/// One row, as it is being filled.
#[derive(Default)]
struct StandardisedRow {
    fields: Vec<(&'static str, CellId)>,
    shown: Vec<Phrase>,
    /// Of the first estimate that it lacks.
    reason: Option<String>,
    /// The rate, or without one the SMR.
    plotted: Option<[CellId; 3]>,
}

impl StandardisedRow {
    fn add(&mut self, column: &'static str, cell: CellId) {
        self.fields.push((column, cell));
        self.shown.push(cell.into());
    }

    fn add_interval(&mut self, columns: [&'static str; 3], interval: [CellId; 3]) {
        self.fields.extend(columns.into_iter().zip(interval));
        self.shown.push(Phrase::interval(interval, Scale::Amount));
    }

    fn add_reference(&mut self, column: &'static str, draft: &mut Draft) {
        self.fields.push((column, draft.plain_number(1.0, Format::Ratio)));
        self.shown.push("1 (reference)".into());
    }

    /// The columns are `null`.
    fn lack(&mut self, columns: &[&'static str], reason: &str, draft: &mut Draft) {
        let undefined = draft.undefined();
        self.fields.extend(columns.iter().map(|column| (*column, undefined)));
        self.shown.push(undefined.into());
        self.reason.get_or_insert_with(|| reason.to_owned());
    }
}

const RATE: [&str; 3] = ["rate", "lower", "upper"];
const RATIO: [&str; 3] = ["ratio", "ratio_lower", "ratio_upper"];
const SMR: [&str; 3] = ["smr", "smr_lower", "smr_upper"];

impl RateExhibits<'_> {
    pub fn show_standardised(&self, draft: &mut Draft) {
        if self.results.indirect.is_empty() {
            return;
        }
        let title = self.title("standardised");
        let mut grid = Grid::new(format!("{title}."), self.headings());
        let mut plotted = Vec::new();
        let mut reasons = Vec::new();
        let references = self.groups.references();
        // Without groups, only the row of all is given.
        let skipped = self.results.indirect.len() - self.cells.len();
        for (group, cells) in (skipped..).zip(&self.cells) {
            let mut row = self.row(group, cells, references.get(group).copied().flatten(), draft);
            if let Some(reason) = row.reason {
                let reason = draft.text(reason, &cells.basis);
                row.fields.push(("reason", reason));
                reasons.push(phrase![format!(" {}: ", cells.group.title), reason, "."]);
            }
            draft.row(STANDARDISED_TABLE.0, &cells.group.key, row.fields);
            grid.row(cells.group.title.as_str(), row.shown);
            plotted.push(row.plotted);
        }
        show_reasons(reasons, draft);
        self.warn_of_unit(draft);
        self.notes().into_iter().for_each(|note| grid.note(note));
        draft.show(grid);
        let axis = match self.results.direct {
            Some(_) => (self.rate_heading(), Scale::Amount),
            None => ("Observed over expected".to_owned(), Scale::Ratio),
        };
        self.plot(STANDARDISED_TABLE.0, &title, (&axis.0, axis.1), &plotted, draft);
    }

    fn rate_heading(&self) -> String {
        match unit(self.input.analysis).as_str() {
            "%" => "Standardised %".to_owned(),
            unit => format!("Standardised rate {unit}"),
        }
    }

    fn has_references(&self) -> bool {
        self.groups.groups.len() > 1
    }

    fn has_expected(&self) -> bool {
        self.results.indirect.iter().any(Option::is_some)
    }

    fn headings(&self) -> Vec<String> {
        let mut headings = vec!["Group".to_owned()];
        if self.results.direct.is_some() {
            headings.push(format!("{} (95% CI)", self.rate_heading()));
            headings.extend(self.has_references().then(|| "Ratio (95% CI)".to_owned()));
        }
        headings.push("Observed".to_owned());
        if self.has_expected() {
            headings.extend(["Expected", "SMR (95% CI)"].map(str::to_owned));
        }
        headings
    }

    fn row(
        &self,
        group: usize,
        cells: &RateCells,
        reference: Option<usize>,
        draft: &mut Draft,
    ) -> StandardisedRow {
        let mut row = StandardisedRow::default();
        let other = reference.map(|reference| &self.cells[reference]);
        let is_reference = reference == Some(group);
        if let Some(direct) = &self.results.direct {
            add_rate(&mut row, &direct.rates[group], cells, draft);
            match other {
                Some(_) if is_reference && direct.rates[group].is_ok() => {
                    row.add_reference(RATIO[0], draft)
                }
                Some(other) => add_ratio(&mut row, direct, group, [cells, other], draft),
                None if self.has_references() && group + 1 < direct.rates.len() => {
                    row.lack(&RATIO, "the reference group is absent from that period", draft)
                }
                None => row.shown.extend(self.has_references().then(Phrase::default)),
            }
        }
        let observed = self.observed(group, cells, draft);
        row.add("observed", observed);
        let is_internal = self.input.analysis.standard(EXPECTED.name).is_none();
        match &self.results.indirect[group] {
            None => {}
            Some(_) if is_internal && is_reference => {
                row.add("expected", observed);
                row.add_reference(SMR[0], draft);
            }
            Some(Ok(expected)) => {
                add_expected(&mut row, expected, cells, other.filter(|_| is_internal), draft)
            }
            Some(Err(reason)) => {
                row.lack(&["expected"], reason, draft);
                row.lack(&SMR, reason, draft);
            }
        }
        row
    }

    fn observed(&self, group: usize, cells: &RateCells, draft: &mut Draft) -> CellId {
        if !self.results.is_weighted {
            return cells.events.into();
        }
        let (total, _) = self.results.crude[group];
        let people = draft.members(cells.events).people;
        let uncertainty = Uncertainty { se: total.squared_weights.sqrt(), people };
        draft.total(total.events, uncertainty, format_of_events(total.events), &cells.basis)
    }

    /// Outside rates in another unit are out by a factor of 10, 100 or 1,000.
    fn warn_of_unit(&self, draft: &mut Draft) {
        let Some(Some(Ok(ExpectedEvents { smr: Some(smr), .. }))) = self.results.indirect.last()
        else {
            return;
        };
        if let [_, Some(lower), Some(upper)] = smr.interval
            && (lower > 8.0 || upper < 1.0 / 8.0)
        {
            let unit = unit(self.input.analysis);
            draft.show(caution(format!(
                "Observed and expected events are far apart. Check the unit of the outside rates: a column “rate” is read in that of this analysis ({unit})."
            )));
        }
    }

    fn notes(&self) -> Vec<String> {
        let analysis = self.input.analysis;
        let mut notes = Vec::new();
        if let Some((standard, direct)) =
            analysis.standard(TO.name).zip(self.results.direct.as_ref())
        {
            let ages = direct.ages.as_ref().map(|[first, last]| {
                format!(
                    " The cohort’s youngest band starts at age {first}, and its oldest at {last}."
                )
            });
            notes.push(format!(
                "Directly standardised for {} to {}, with Fay and Feuer’s confidence interval (CI).{}{}",
                strata(analysis, standard),
                standard.title,
                cutting(analysis, standard),
                ages.unwrap_or_default()
            ));
            notes.extend(self.has_references().then(|| {
                format!(
                    "Ratios are to {}, with normal intervals on the log scale.",
                    self.groups.reference_words()
                )
            }));
        }
        let rates = match analysis.standard(EXPECTED.name) {
            Some(outside) => format!("{}, for {}", outside.title, strata(analysis, outside)),
            None if self.has_references() => {
                format!("the rates of {}", self.groups.reference_words())
            }
            None => String::new(),
        };
        notes.extend((!rates.is_empty()).then(|| format!(
            "SMR, standardised mortality or morbidity ratio: observed over expected events, at {rates}. Its Poisson interval takes those rates as known."
        )));
        let errors = &self.results.errors;
        if self.results.is_weighted {
            notes.push("Rates and observed and expected events are weighted.".to_owned());
        }
        if !errors.is_empty() {
            notes.push(format!(
                "An interval is widened where its robust variance is the greater{errors}."
            ));
        }
        let mut rates = self.results.direct.iter().flat_map(|direct| &direct.rates).flatten();
        if rates.any(|rate| rate.influence.dominant_few.is_some()) {
            notes.push(
                "A rate is masked where the few people of one stratum would weigh heavily in it. Wider bands of age avoid that."
                    .to_owned(),
            );
        }
        notes
    }
}

fn add_rate(
    row: &mut StandardisedRow,
    rate: &Result<StratifiedEstimate, String>,
    cells: &RateCells,
    draft: &mut Draft,
) {
    match rate {
        Ok(rate) => {
            let interval = rate.write(Scale::Amount, people(cells, draft), &cells.basis, draft);
            row.add_interval(RATE, interval);
            row.plotted = Some(interval);
        }
        Err(reason) => row.lack(&RATE, reason, draft),
    }
}

fn add_ratio(
    row: &mut StandardisedRow,
    direct: &DirectRates,
    group: usize,
    [cells, other]: [&RateCells; 2],
    draft: &mut Draft,
) {
    match direct.ratios[group].unwrap_or(Err("the group has no standardised rate")) {
        Ok(ratio) => {
            let people = people(cells, draft).min(people(other, draft));
            let interval =
                ratio.write(Scale::Ratio, people, &joint_basis(cells, Some(other)), draft);
            row.add_interval(RATIO, interval);
        }
        Err(reason) => row.lack(&RATIO, reason, draft),
    }
}

/// `reference` is the group whose rates are expected, unless they are from outside.
fn add_expected(
    row: &mut StandardisedRow,
    &ExpectedEvents { expected, se, influence, smr }: &ExpectedEvents,
    cells: &RateCells,
    reference: Option<&RateCells>,
    draft: &mut Draft,
) {
    let mut basis = reference.map(|other| other.basis.clone()).unwrap_or_default();
    basis.rests_on.push(cells.size);
    basis.sensitive_to.push(cells.size);
    let basis = influence.basis(&basis, draft);
    let uncertainty = Uncertainty { se, people: people(cells, draft) };
    let cell = draft.estimate(expected, uncertainty, format_of_events(expected), &basis);
    draft.hide_small_count(cell, influence.shift / se);
    row.add("expected", cell);
    let Some(smr) = smr else { return row.lack(&SMR, "no event is expected", draft) };
    let interval =
        smr.write(Scale::Amount, people(cells, draft), &joint_basis(cells, reference), draft);
    row.add_interval(SMR, interval);
    if !row.fields.iter().any(|(column, _)| *column == RATE[0]) {
        row.plotted = Some(interval);
    }
}

fn format_of_events(events: f64) -> Format {
    if events < 1000.0 { Format::Decimals(1) } else { Format::Whole }
}

fn people(cells: &RateCells, draft: &Draft) -> u64 {
    draft.members(cells.size).people
}

fn joint_basis(cells: &RateCells, other: Option<&RateCells>) -> Basis {
    let mut basis = cells.basis.clone();
    if let Some(RateCells { basis: other, .. }) = other {
        basis.reveals.extend(&other.reveals);
        basis.rests_on.extend(&other.rests_on);
    }
    basis
}

fn show_reasons(reasons: Vec<Phrase>, draft: &mut Draft) {
    if reasons.is_empty() {
        return;
    }
    let more =
        if reasons.len() > MOST_REASONS { " The table’s CSV file has the others." } else { "" };
    let start = phrase!["Some standardised figures cannot be given."];
    let listed = reasons.into_iter().take(MOST_REASONS).fold(start, Phrase::then);
    draft.show(caution(listed.then(more)));
}

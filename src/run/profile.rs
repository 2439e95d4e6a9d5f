//! What the data that a study uses looks like: its years, its gaps and its commonest codes.

use std::cmp::Reverse;

use crate::base::count::Count;
use crate::data::Inventory;
use crate::data::overview::{FIRST_YEAR, Overview, SystemOverview, YEARS, Year};
use crate::phrase;
use crate::plan::Schema;
use crate::results::{
    Basis, CellId, Chart, CountId, Draft, Figure, Format, Grid, Histograms, Keep, Phrase, Policy,
};

const COMMONEST: usize = 5;
pub(super) const TABLES: [(&str, &[&str]); 4] = [
    ("systems", &["records", "people", "first_year", "last_year"]),
    ("years", &["records"]),
    ("commonest", &["label", "people"]),
    ("missing", &["percent"]),
];

struct Profile<'a> {
    inventory: &'a Inventory,
    overview: &'a Overview,
    policy: Policy,
    /// The records of each system.
    totals: Vec<CountId>,
}

/// `census` counts the people in the data.
pub(super) fn add(
    draft: &mut Draft,
    census: CountId,
    (inventory, overview): (&Inventory, &Overview),
    schema: &Schema,
    policy: Policy,
) {
    let totals =
        overview.systems.values().map(|own| draft.count_kept(own.total, Keep::Margin)).collect();
    let profile = Profile { inventory, overview, policy, totals };
    profile.systems_and_years(draft);
    profile.missing(draft, census, schema);
}

/// An exact count would tell what a cohort's attrition masks of those whose value is unknown.
fn rounding_step(policy: Policy) -> u64 {
    (2 * policy.min_cell - 1).max(policy.round_to)
}

fn rounded(part: u64, all: u64, step: u64) -> u64 {
    if part == all { all } else { ((part + step / 2) / step * step).min(all) }
}

/// Sets the value `deaths`, and gives a sentence with it.
pub(super) fn deaths(draft: &mut Draft, census: CountId, deaths: u64, policy: Policy) -> Phrase {
    let people = draft.rows(census);
    let parts = draft.partition(census, [deaths, people - deaths].map(Count::of_people));
    let basis = Basis { reveals: vec![census], rests_on: parts, ..Basis::default() };
    let step = match rounding_step(policy) {
        1 => 1,
        least => least.next_multiple_of(10),
    };
    let cell = draft.size_of_people(rounded(deaths, people, step) as f64, &basis);
    draft.value("deaths", cell);
    match step {
        1 => phrase![" Deaths: ", cell, "."],
        step => phrase![format!(" Deaths, to the nearest {step}: "), cell, "."],
    }
}

/// The events before some years, in each of them, after them, and without a date.
fn bands(system: &SystemOverview, first: usize, last: usize) -> Vec<Count> {
    let pooled = |years: &[Year], people: fn(&Year) -> u64| Count {
        rows: years.iter().map(|year| year.count.rows).sum(),
        people: years.iter().map(people).sum(),
    };
    let earlier = pooled(&system.years[..first], |year| year.first_seen);
    let later = pooled(&system.years[last + 1..], |year| year.last_seen);
    let within = system.years[first..=last].iter().map(|year| year.count);
    [earlier].into_iter().chain(within).chain([later, system.undated]).collect()
}

impl Profile<'_> {
    fn systems_and_years(&self, draft: &mut Draft) {
        let systems = &self.overview.systems;
        // A year of few people could date them, so it never stands first or last.
        let span = |own: &SystemOverview| {
            let mut common =
                (1..YEARS - 1).filter(|year| own.years[*year].count.people >= self.policy.min_cell);
            common.next().map(|first| (first, common.next_back().unwrap_or(first)))
        };
        let spans = Vec::from_iter(systems.values().map(span));
        let whole = spans
            .iter()
            .flatten()
            .copied()
            .reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
        let caption = "The records that this study uses, by system.";
        let mut grid = Grid::new(
            caption,
            ["System", "Commonest codes (people)", "Years", "People", "Records"],
        );
        grid.text_columns = 3;
        for (at, (system, own)) in systems.iter().enumerate() {
            let people = draft.count_kept(Count::of_people(own.total.people), Keep::Margin);
            let ends = spans[at].map(|(first, last)| {
                [first, last].map(|year| draft.text(year_name(year), &Basis::default()))
            });
            let cells = [("records", self.totals[at].into()), ("people", people.into())];
            draft.row(
                "systems",
                system.as_str(),
                cells
                    .into_iter()
                    .chain(["first_year", "last_year"].into_iter().zip(ends.into_iter().flatten())),
            );
            let years = ends.map_or(phrase!["–"], |[first, last]| phrase![first, "–", last]);
            grid.row(
                system.as_str(),
                [
                    self.commonest(draft, system, people),
                    years,
                    phrase![people],
                    phrase![self.totals[at]],
                ],
            );
        }
        if self.policy.min_cell > 1 {
            grid.note(format!(
                "The years are the first and the last with records of at least {} people.",
                self.policy.min_cell
            ));
        }
        if !grid.rows.is_empty() {
            draft.show(grid);
        }
        let Some((first, last)) = whole else { return };
        let mut chart = Histograms {
            cuts: (first..=last + 1).map(year_name).collect(),
            series: vec!["Records".into()],
            panels: Vec::new(),
        };
        let names = Vec::from_iter(
            ["earlier".into()]
                .into_iter()
                .chain((first..=last).map(year_name))
                .chain(["later".into(), "undated".into()]),
        );
        for (at, (system, own)) in systems.iter().enumerate().filter(|(at, _)| spans[*at].is_some())
        {
            let counts = Vec::from_iter(
                draft
                    .partition(self.totals[at], bands(own, first, last))
                    .into_iter()
                    .map(CellId::from),
            );
            names.iter().zip(&counts).for_each(|(name, count)| {
                draft.row("years", format!("{system} / {name}"), [("records", *count)])
            });
            chart.panels.push((system.clone(), vec![counts[..counts.len() - 1].to_vec()]));
        }
        let masking = if self.policy.min_cell > 1 { " × is a masked count." } else { "" };
        let caption = format!(
            "Records a year, of those that this study uses. Rare years at either end share one bar.{masking}"
        );
        draft.show(Figure {
            name: "years",
            caption: caption.into(),
            chart: Chart::Histograms(chart),
        });
    }

    fn commonest(&self, draft: &mut Draft, system: &str, people: CountId) -> Phrase {
        let by_code = &self.inventory.code_counts;
        let (all, Policy { min_cell, round_to }) = (draft.rows(people), self.policy);
        let mut codes = Vec::from_iter((0..by_code.len()).filter(|at| {
            self.inventory.codes[*at].system == system && by_code[*at].people >= min_cell
        }));
        // Rounded counts that tie must not betray, by their order, which was the greater.
        codes.sort_by_key(|at| Reverse((by_code[*at].people + round_to / 2) / round_to));
        let (mut words, mut listed) = (Phrase::default(), Vec::new());
        for at in codes.into_iter().take(COMMONEST) {
            let (code, having) = (&self.inventory.codes[at], by_code[at].people);
            let having = draft.partition(people, [having, all - having].map(Count::of_people))[0];
            let label = self.inventory.labels.get(code);
            let cell = label.map(|label| ("label", draft.text(label, &Basis::default())));
            draft.row(
                "commonest",
                format!("{} / {}", code.system, code.code),
                [("people", having.into())].into_iter().chain(cell),
            );
            let title = label.map_or(code.code.clone(), |label| format!("{} {label}", code.code));
            words =
                phrase![words, if listed.is_empty() { "" } else { "; " }, title, " (", having, ")"];
            listed.push(having);
        }
        // Where no one has two codes, the system less its common codes gives the rare ones.
        match all.checked_sub(listed.iter().map(|having| draft.rows(*having)).sum()) {
            _ if listed.is_empty() => return phrase!["Only rare codes"],
            Some(left) if listed.len() > 1 => {
                listed.push(draft.count(Count::of_people(left)));
                draft.sum(people, listed);
            }
            _ => {}
        }
        words
    }

    fn missing(&self, draft: &mut Draft, census: CountId, schema: &Schema) {
        let Overview { people, known, systems, .. } = self.overview;
        let of_people = known.iter().skip(usize::from(!schema.has_birth));
        let mut parts = Vec::from_iter(of_people.map(|(name, known)| {
            (name.clone(), census, [people - known, *known].map(Count::of_people))
        }));
        for name in schema.event_columns.keys() {
            let having = systems
                .iter()
                .zip(&self.totals)
                .filter(|((system, _), _)| schema.has_column(system, name));
            parts.extend(having.map(|((system, own), total)| {
                (format!("{system} / {name}"), *total, own.known[name])
            }));
        }
        let mut grid = Grid::new(
            "Missing values, among people and among the records that this study uses.",
            ["Column", "Missing, %"],
        );
        let step = rounding_step(self.policy);
        grid.notes.extend((step > 1).then(|| {
            phrase![format!(
                "Each share comes from a count that is rounded to a multiple of {step}."
            )]
        }));
        let mut whole = Vec::new();
        for (name, total, counts) in parts {
            let parts = draft.partition(total, counts);
            let (missing, all) = (counts[0].rows, draft.rows(total));
            let near = rounded(missing, all, step);
            let basis = Basis { reveals: vec![total], rests_on: parts, ..Basis::default() };
            let percent =
                draft.number(100.0 * near as f64 / all as f64, Format::Decimals(1), &basis);
            draft.row("missing", &name, [("percent", percent)]);
            match counts[0].rows {
                0 => whole.push(name),
                _ => grid.row(name, [phrase![percent]]),
            }
        }
        if !grid.rows.is_empty() {
            grid.notes.extend(
                (!whole.is_empty())
                    .then(|| phrase![format!("Nothing is missing in: {}.", whole.join(", "))]),
            );
            draft.show(grid);
        }
    }
}

fn year_name(position: usize) -> String {
    (FIRST_YEAR + position as i32).to_string()
}

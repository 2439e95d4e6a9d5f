//! What the data that a study uses looks like: its years, its gaps and its commonest codes.

use std::cmp::Reverse;

use crate::base::count::Count;
use crate::base::day::Day;
use crate::data::Store;
use crate::phrase;
use crate::plan::Schema;
use crate::results::{
    Basis, CellId, Chart, CountId, Draft, Figure, Format, Grid, Histograms, Keep, Phrase, Policy,
};

const FIRST_YEAR: i32 = 1850;
/// Years outside of these are placeholders or slips, and count with the nearest.
const YEARS: usize = 400;
const COMMONEST: usize = 5;
pub(super) const TABLES: [(&str, &[&str]); 4] = [
    ("systems", &["records", "people", "first_year", "last_year"]),
    ("years", &["records"]),
    ("commonest", &["label", "people"]),
    ("missing", &["percent"]),
];

struct Profile<'a> {
    store: &'a Store,
    policy: Policy,
    systems: Vec<&'a str>,
    /// For each code of the store, the position of its system.
    system_of: Vec<usize>,
    /// The records of each system.
    totals: Vec<CountId>,
}

/// `census` counts the people in the data.
pub(super) fn add(
    draft: &mut Draft,
    census: CountId,
    store: &Store,
    schema: &Schema,
    policy: Policy,
) {
    let mut systems = Vec::from_iter(store.codes.iter().map(|code| &*code.system));
    systems.sort_unstable();
    systems.dedup();
    let system_of = Vec::from_iter(
        store.codes.iter().map(|code| systems.partition_point(|own| **own < *code.system)),
    );
    let sizes = store.tally(systems.len(), |row| Some(system_of[store.events.code[row] as usize]));
    let totals = sizes.iter().map(|size| draft.count_kept(*size, Keep::Margin)).collect();
    let profile = Profile { store, policy, systems, system_of, totals };
    profile.systems_and_years(draft, &sizes);
    profile.missing(draft, census, schema);
}

impl Profile<'_> {
    fn system(&self, row: usize) -> usize {
        self.system_of[self.store.events.code[row] as usize]
    }

    fn systems_and_years(&self, draft: &mut Draft, sizes: &[Count]) {
        let (store, events) = (self.store, &self.store.events);
        let new_year = Day::from_parts(FIRST_YEAR, 1, 1).unwrap_or(Day::MIN);
        let mut years: Vec<u16> = Vec::new();
        for year in 0..YEARS as i32 {
            let next = new_year.plus_months(12 * (year + 1));
            years.resize(next.days_since(new_year) as usize, year as u16);
        }
        let year = |day: Day| {
            usize::from(years[(day.days_since(new_year).max(0) as usize).min(years.len() - 1)])
        };
        let by_year = store.tally(self.systems.len() * YEARS, |row| {
            Some(self.system(row) * YEARS + year(events.day[row]?))
        });
        // A year of few people could date them, so it never stands first or last.
        let span = |own: &[Count]| {
            let mut common =
                (1..YEARS - 1).filter(|year| own[*year].people >= self.policy.min_cell);
            common.next().map(|first| (first, common.next_back().unwrap_or(first)))
        };
        let spans = Vec::from_iter(by_year.chunks(YEARS).map(span));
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
        for (at, system) in self.systems.iter().enumerate() {
            let people = draft.count_kept(Count::of_people(sizes[at].people), Keep::Margin);
            let ends = spans[at].map(|(first, last)| {
                [first, last].map(|year| draft.text(year_name(year), &Basis::default()))
            });
            let cells = [("records", self.totals[at].into()), ("people", people.into())];
            draft.row(
                "systems",
                *system,
                cells
                    .into_iter()
                    .chain(["first_year", "last_year"].into_iter().zip(ends.into_iter().flatten())),
            );
            let years = ends.map_or(phrase!["–"], |[first, last]| phrase![first, "–", last]);
            grid.row(
                *system,
                [
                    self.commonest(draft, at, people, &store.code_counts),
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
        // Earlier, each year, later, and undated.
        let bands = last - first + 4;
        let band = |day: Option<Day>| {
            day.map_or(bands - 1, |day| year(day).clamp(first - 1, last + 1) + 1 - first)
        };
        let mut by_band = Vec::new();
        for own in by_year.chunks(YEARS) {
            by_band
                .extend([&[Count::default()], &own[first..=last], &[Count::default(); 2]].concat());
        }
        if by_band.iter().map(|count| count.rows as usize).sum::<usize>() < events.code.len() {
            by_band = store.tally(self.systems.len() * bands, |row| {
                Some(self.system(row) * bands + band(events.day[row]))
            });
        }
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
        for (at, system) in self.systems.iter().enumerate().filter(|(at, _)| spans[*at].is_some()) {
            let counts = Vec::from_iter(
                draft
                    .partition(self.totals[at], by_band[at * bands..][..bands].iter().copied())
                    .into_iter()
                    .map(CellId::from),
            );
            names.iter().zip(&counts).for_each(|(name, count)| {
                draft.row("years", format!("{system} / {name}"), [("records", *count)])
            });
            chart.panels.push(((*system).to_owned(), vec![counts[..bands - 1].to_vec()]));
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

    fn commonest(
        &self,
        draft: &mut Draft,
        system: usize,
        people: CountId,
        by_code: &[Count],
    ) -> Phrase {
        let (all, Policy { min_cell, round_to }) = (draft.rows(people), self.policy);
        let mut codes = Vec::from_iter(
            (0..by_code.len())
                .filter(|at| self.system_of[*at] == system && by_code[*at].people >= min_cell),
        );
        // Rounded counts that tie must not betray, by their order, which was the greater.
        codes.sort_by_key(|at| Reverse((by_code[*at].people + round_to / 2) / round_to));
        let (mut words, mut listed) = (Phrase::default(), Vec::new());
        for at in codes.into_iter().take(COMMONEST) {
            let (code, having) = (&self.store.codes[at], by_code[at].people);
            let having = draft.partition(people, [having, all - having].map(Count::of_people))[0];
            let label = self.store.labels.get(code);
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
        let (people, mut parts) = (&self.store.people, Vec::new());
        let mut of_people = |name: &str, is_known: &dyn Fn(usize) -> bool| {
            let known = (0..people.count()).filter(|person| is_known(*person)).count();
            parts.push((
                name.to_owned(),
                census,
                [people.count() - known, known].map(|size| Count::of_people(size as u64)),
            ));
        };
        if schema.has_birth {
            of_people("birth", &|person| people.birth[person].is_some());
        }
        people
            .columns
            .iter()
            .for_each(|(name, column)| of_people(name, &|person| column.is_known(person)));
        for (name, column) in self
            .store
            .events
            .columns
            .iter()
            .filter(|(name, _)| schema.event_columns.contains_key(*name))
        {
            let counts = self.store.tally(2 * self.systems.len(), |row| {
                Some(2 * self.system(row) + usize::from(column.is_known(row)))
            });
            let own = self.systems.iter().zip(&self.totals).zip(counts.as_chunks().0);
            let own = own.filter(|((system, _), _)| schema.has_column(system, name));
            parts.extend(
                own.map(|((system, total), counts)| {
                    (format!("{system} / {name}"), *total, *counts)
                }),
            );
        }
        let mut grid = Grid::new(
            "Missing values, among people and among the records that this study uses.",
            ["Column", "Missing, %"],
        );
        // An exact count would tell what a cohort's attrition masks of those whose value is unknown.
        let step = (2 * self.policy.min_cell - 1).max(self.policy.round_to);
        grid.notes.extend((step > 1).then(|| {
            phrase![format!(
                "Each share comes from a count that is rounded to a multiple of {step}."
            )]
        }));
        let mut whole = Vec::new();
        for (name, total, counts) in parts {
            let parts = draft.partition(total, counts);
            parts.iter().for_each(|part| draft.leave_unshown(*part));
            let (missing, all) = (counts[0].rows, draft.rows(total));
            let near =
                if missing == all { all } else { ((missing + step / 2) / step * step).min(all) };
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

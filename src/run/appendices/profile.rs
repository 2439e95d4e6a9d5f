//! What the data that a study uses looks like: its years, its gaps and its commonest codes.

use std::collections::BTreeMap;

use super::common_codes::{CommonCodes, write_code};
use crate::base::count::Count;
use crate::data::Inventory;
use crate::data::overview::groups::{CountedGroup, CountedGroups};
use crate::data::overview::{FIRST_YEAR, Overview, SystemOverview, YEARS, YearOverview};
use crate::phrase;
use crate::plan::{Schema, Subjects};
use crate::results::{
    CellId, Chart, CountId, Draft, Figure, Grid, Histograms, Keep, Phrase, Policy,
};

const COMMONEST: usize = 5;
pub(super) const TABLES: [(&str, &[&str]); 4] = [
    ("systems", &["records", "people", "first_year", "last_year"]),
    ("years", &["records"]),
    ("commonest", &["label", "people"]),
    ("missing", &["percent"]),
];

struct DataProfile<'a> {
    inventory: &'a Inventory,
    overview: &'a Overview,
    groups: &'a CountedGroups,
    policy: Policy,
    subjects: Subjects,
    /// The records of each system.
    totals: BTreeMap<&'a str, CountId>,
}

/// All that the profile counts.
pub(super) fn add_groups(
    groups: &mut CountedGroups,
    inventory: &Inventory,
    overview: &Overview,
    deaths: u64,
    policy: Policy,
) {
    groups.add(CountedGroup::Everyone, Count::of_people(overview.people));
    groups.add(CountedGroup::Dead, Count::of_people(deaths));
    for (name, known) in &overview.known {
        groups.add(
            CountedGroup::PeopleWithout(name.clone()),
            Count::of_people(overview.people - known),
        );
    }
    let years = years_of_all(overview, policy);
    if let Some([first, last]) = years {
        groups.outer_years = [first - 1, last + 1];
    }
    for (system, counts) in &overview.systems {
        groups.add(CountedGroup::System(system.clone()), counts.total);
        for band in years.into_iter().flat_map(|years| bands(system, counts, years)) {
            groups.add(band.group, band.count);
        }
        for (column, [missing, _]) in &counts.known {
            groups.add(without_value(system, counts, column), *missing);
        }
        commonest(system, inventory, policy).add_groups(groups);
    }
}

/// `census` counts the people in the data. Gives the records of each system.
pub(super) fn add<'a>(
    draft: &mut Draft,
    census: CountId,
    (inventory, overview, groups): (&'a Inventory, &'a Overview, &'a CountedGroups),
    schema: &Schema,
    policy: Policy,
) -> BTreeMap<&'a str, CountId> {
    let totals = BTreeMap::from_iter(overview.systems.keys().map(|system| {
        let records = &groups[CountedGroup::System(system.clone())].rows;
        let records = draft.count_kept(records, Keep::Margin);
        (system.as_str(), draft.of_records(records))
    }));
    let profile =
        DataProfile { inventory, overview, groups, policy, subjects: schema.subjects, totals };
    profile.systems(draft, census);
    profile.years(draft);
    profile.missing(draft, census, schema);
    profile.totals
}

/// The first and the last. A year of few people could date them, so it is neither.
fn years_of(system: &SystemOverview, policy: Policy) -> Option<[usize; 2]> {
    let least = policy.at_least(1);
    let mut common = (1..YEARS - 1).filter(|year| system.years[*year].count.people >= least);
    common.next().map(|first| [first, common.next_back().unwrap_or(first)])
}

fn years_of_all(overview: &Overview, policy: Policy) -> Option<[usize; 2]> {
    let years = overview.systems.values().filter_map(|system| years_of(system, policy));
    years.reduce(|one, other| [one[0].min(other[0]), one[1].max(other[1])])
}

struct YearBand {
    name: String,
    group: CountedGroup,
    count: Count,
}

/// The events before some years, in each of them, after them, and without a date.
fn bands(system: &str, counts: &SystemOverview, [first, last]: [usize; 2]) -> Vec<YearBand> {
    let dated = (first - 1..=last + 1).map(|year| {
        let (name, count) = if year < first {
            ("earlier".to_owned(), pooled(&counts.years[..first], |year| year.first_seen))
        } else if year > last {
            ("later".to_owned(), pooled(&counts.years[year..], |year| year.last_seen))
        } else {
            (year_name(year), counts.years[year].count)
        };
        YearBand { name, group: CountedGroup::Year(system.to_owned(), year), count }
    });
    let group = CountedGroup::Undated(system.to_owned());
    let undated = YearBand { name: "undated".to_owned(), group, count: counts.undated };
    dated.chain([undated]).collect()
}

/// `people` counts each person in only one of the years.
fn pooled(years: &[YearOverview], people: fn(&YearOverview) -> u64) -> Count {
    let rows = years.iter().map(|year| year.count.rows).sum();
    Count { rows, people: years.iter().map(people).sum() }
}

/// Most columns are of other systems, and it would take time to count all records once more for each.
fn without_value(system: &str, counts: &SystemOverview, column: &str) -> CountedGroup {
    match counts.known[column] {
        [_, known] if known.rows == 0 => CountedGroup::System(system.to_owned()),
        _ => CountedGroup::RecordsWithout(system.to_owned(), column.to_owned()),
    }
}

fn commonest(system: &str, inventory: &Inventory, policy: Policy) -> CommonCodes {
    let codes = inventory.codes.iter().zip(&inventory.code_counts);
    let of_system = codes.filter(|(code, _)| code.system == system);
    let of_system = of_system.map(|(code, count)| (code.clone(), *count));
    CommonCodes::new(of_system, COMMONEST, policy, |code, _| CountedGroup::Code(code.clone(), None))
}

impl DataProfile<'_> {
    fn systems(&self, draft: &mut Draft, census: CountId) {
        let caption = "The records that this study uses, by system.";
        let mut grid = Grid::new(
            caption,
            ["System", "Commonest codes (people)", "Years", "People", "Records"]
                .map(|heading| self.subjects.reword(heading)),
        );
        grid.text_columns = 3;
        for (system, counts) in &self.overview.systems {
            let records = self.totals[system.as_str()];
            let people = &self.groups[CountedGroup::System(system.clone())].people;
            let people = draft.part_of(census, people);
            draft.keep(people, Keep::Margin);
            let ends = years_of(counts, self.policy)
                .map(|years| years.map(|year| draft.label(year_name(year))));
            let cells = [("records", records.into()), ("people", people.into())];
            let years = ["first_year", "last_year"].into_iter().zip(ends.into_iter().flatten());
            draft.row("systems", system.as_str(), cells.into_iter().chain(years));
            let years = ends.map_or(phrase!["–"], |[first, last]| phrase![first, "–", last]);
            let codes = self.commonest(draft, system, people);
            grid.row(system.as_str(), [codes, years, phrase![people], phrase![records]]);
        }
        if self.policy.is_masking() {
            grid.note(format!(
                "The years are the first and the last with records of at least {} {}.",
                self.policy.at_least(1),
                self.subjects.plural()
            ));
        }
        if !grid.rows.is_empty() {
            draft.show(grid);
        }
    }

    fn years(&self, draft: &mut Draft) {
        let Some(years @ [first, last]) = years_of_all(self.overview, self.policy) else { return };
        let mut chart = Histograms {
            axes: ["Year", "Records"],
            cuts: (first..=last + 1).map(year_name).collect(),
            series: vec!["Records".into()],
            panels: Vec::new(),
        };
        for (system, counts) in &self.overview.systems {
            if years_of(counts, self.policy).is_none() {
                continue;
            }
            let bands = bands(system, counts, years);
            let members = bands.iter().map(|band| &self.groups[band.group.clone()].rows);
            let records = draft.partition(self.totals[system.as_str()], members);
            let records = Vec::from_iter(records.into_iter().map(CellId::from));
            for (band, records) in bands.iter().zip(&records) {
                draft.row("years", format!("{system} / {}", band.name), [("records", *records)]);
            }
            chart.panels.push((system.clone(), vec![records[..records.len() - 1].to_vec()]));
        }
        let caption = "Records a year, of those that this study uses. Rare years at either end share one bar.";
        draft.show(Figure {
            name: "years",
            caption: phrase![caption],
            chart: Chart::Histograms(chart),
        });
    }

    fn commonest(&self, draft: &mut Draft, system: &str, people: CountId) -> Phrase {
        let common = commonest(system, self.inventory, self.policy);
        if common.listed.is_empty() {
            return phrase!["Only rare codes"];
        }
        let counts = common.count(draft, people, self.groups);
        let mut words = Phrase::default();
        for (place, ((code, ..), having)) in common.listed.iter().zip(counts).enumerate() {
            let row = ("commonest", format!("{} / {}", code.system, code.code));
            let label = self.inventory.labels.get(code);
            let code = write_code(draft, row, code.code.clone(), label, having);
            words = phrase![words, if place > 0 { "; " } else { "" }, code];
        }
        words
    }

    fn missing(&self, draft: &mut Draft, census: CountId, schema: &Schema) {
        let of_people = self.overview.known.iter().skip(usize::from(!schema.has_birth));
        let mut columns =
            Vec::from_iter(of_people.map(|(name, _)| {
                (name.clone(), census, CountedGroup::PeopleWithout(name.clone()))
            }));
        for name in schema.event_columns.keys() {
            let systems = self.overview.systems.iter();
            for (system, counts) in systems.filter(|(system, _)| schema.has_column(system, name)) {
                let group = without_value(system, counts, name);
                columns.push((format!("{system} / {name}"), self.totals[system.as_str()], group));
            }
        }
        let mut grid = Grid::new(
            self.subjects
                .reword("Missing values, among people and among the records that this study uses."),
            ["Column", "Missing, %"],
        );
        let mut whole = Vec::new();
        for (name, total, group) in columns {
            let missing = draft.part_of(total, &self.groups[group].rows);
            let percent = draft.percent(missing, total);
            draft.row("missing", &name, [("percent", percent)]);
            // That none of a few people lack a value is masked too.
            if draft.rows(missing) == 0 && !self.policy.is_small(draft.members(total).people) {
                whole.push(name);
            } else {
                grid.row(name, [phrase![percent]]);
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

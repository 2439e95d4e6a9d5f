//! The report's account of every row.

use std::collections::BTreeMap;

use super::{profile, selection};
use crate::base::count::Count;

use crate::data::overview::Overview;
use crate::data::overview::groups::{CountedGroup, CountedGroups};
use crate::data::{Account, Inventory, RowOutcome, RowTally};
use crate::phrase;
use crate::plan::Schema;
use crate::results::{CountId, Draft, Grid, Keep, Policy};

/// Each row is one of these. The last field tells whether the report shows a column of zeros.
const DISPOSITIONS: [(RowOutcome, &str, bool); 6] = [
    (RowOutcome::NotNeeded, "Not needed", true),
    (RowOutcome::WithoutCode, "Without a code", false),
    (RowOutcome::OfUnknownPeople, "Of unknown people", true),
    (RowOutcome::Superseded, "Superseded", false),
    (RowOutcome::Skipped, "Bad, and skipped", false),
    (RowOutcome::Used, "Used", true),
];
/// Rows that are used may also be these.
const TRAITS: [(RowOutcome, &str, bool); 12] = [
    (RowOutcome::Undated, "Undated", true),
    (RowOutcome::BeforeBirth, "Before birth", true),
    (RowOutcome::AfterDeath, "After death", true),
    (RowOutcome::Unjoined, "No match in the join", false),
    (RowOutcome::Unlinked, "Link to no one", false),
    (RowOutcome::PartialDate, "Partial date", false),
    (RowOutcome::EarlyEnd, "Ended before start", false),
    (RowOutcome::BadCell, "Bad cell", false),
    (RowOutcome::Contradicted, "Contradicted", false),
    (RowOutcome::BornInYear, "Born in a bare year", false),
    (RowOutcome::BornInMonth, "Born in a bare month", false),
    (RowOutcome::DiedBeforeBirth, "Died before birth", false),
];
const NOTES: [(&[RowOutcome], &str); 6] = [
    (
        &[RowOutcome::Superseded],
        "Only the latest version of a case counts, and none of a case that was withdrawn or that duplicates another.",
    ),
    (
        &[RowOutcome::PartialDate, RowOutcome::BornInYear, RowOutcome::BornInMonth],
        "A bare year counts as 1 July, and a bare month as its 15th.",
    ),
    (&[RowOutcome::EarlyEnd], "A row that ended before its start ends on its first day."),
    (&[RowOutcome::BadCell], "A bad cell counts as missing."),
    (
        &[RowOutcome::Contradicted],
        "Where a person’s rows contradict each other, the earliest birth and death count, and any other value is missing.",
    ),
    (
        &[RowOutcome::Unjoined],
        "A row with no match in the join is not used if the join was to supply its person, or a column of its filter.",
    ),
];
const COLUMNS: [&str; 1 + DISPOSITIONS.len() + TRAITS.len()] = {
    let mut columns = [RowOutcome::TOTAL_NAME; 1 + DISPOSITIONS.len() + TRAITS.len()];
    let mut at = 0;
    while at + 1 < columns.len() {
        columns[at + 1] = if at < DISPOSITIONS.len() {
            DISPOSITIONS[at].0
        } else {
            TRAITS[at - DISPOSITIONS.len()].0
        }
        .name();
        at += 1;
    }
    columns
};

/// The loader counts people only until they are enough to publish. How far a count is rounded
/// depends on its rows a person, so from there on they are taken to be as many as they could be.
fn count(tally: &RowTally, census: u64, policy: Policy) -> Count {
    let people = match tally.people() {
        few if !policy.may_name(few) => few,
        enough => enough.max(tally.rows.min(census)),
    };
    Count { rows: tally.rows, people }
}

fn occurs(inventory: &Inventory, outcome: RowOutcome) -> bool {
    inventory.ledger.iter().any(|account| account.of(outcome).rows > 0)
}

pub(super) fn summarise(
    inventory: &Inventory,
    overview: &Overview,
    groups: &CountedGroups,
    schema: &Schema,
    policy: Policy,
) -> Draft {
    let tables = [&[("ledger", &COLUMNS[..])][..], &profile::TABLES, &[selection::TABLE]].concat();
    let mut draft = Draft::new(&["people", "deaths"], &tables).named("data", "Data", None);
    let census = draft.count_kept(&groups[CountedGroup::Everyone].people, Keep::Headline);
    draft.value("people", census);
    let mut opening = phrase![schema.subjects.reword("People in the data: "), census, "."];
    // What the used rows of each kind of table are also counted as.
    let mut repeated = BTreeMap::from([("people", census), ("observation", census)]);
    if schema.has_death {
        let deaths = draft.part_of(census, &groups[CountedGroup::Dead].people);
        draft.keep(deaths, Keep::Headline);
        draft.value("deaths", deaths);
        opening = phrase![opening, " Deaths: ", deaths, "."];
        repeated.insert("deaths", deaths);
    }
    draft.show(opening);
    let systems = profile::add(&mut draft, census, (inventory, overview, groups), schema, policy);
    let count = |tally: &RowTally| count(tally, overview.people, policy);
    let mut used: BTreeMap<&str, Vec<CountId>> = BTreeMap::new();
    let kinds = DISPOSITIONS.iter().chain(&TRAITS);
    let shown =
        kinds.enumerate().filter(|(_, (kind, _, always))| *always || occurs(inventory, *kind));
    let headings =
        ["File", "Rows"].into_iter().chain(shown.clone().map(|(_, (_, heading, _))| *heading));
    let mut grid = Grid::new(
        "What became of every row.",
        headings.map(|heading| schema.subjects.reword(heading)),
    );
    for (position, account) in inventory.ledger.iter().enumerate() {
        let holds = account.holds.as_str();
        let is_only = inventory.ledger.iter().filter(|other| other.holds == holds).count() == 1;
        let in_profile = repeated.get(holds).or(systems.get(holds)).copied();
        let used_rows = count(account.of(RowOutcome::Used));
        let used_rows = in_profile
            .filter(|same| is_only && draft.rows(*same) == used_rows.rows)
            .unwrap_or_else(|| draft.count(used_rows));
        // Cohorts and code lists repeat this one, so it is the last to be coarsened.
        if !account.is_of_details {
            used.entry(holds).or_default().push(draft.keep(used_rows, Keep::Headline));
        }
        let total = match count(&account.total()) {
            all if all.rows == draft.rows(used_rows) => used_rows,
            all => draft.count_kept(all, Keep::Margin),
        };
        let mut counts = Vec::from(DISPOSITIONS.map(|(outcome, ..)| match outcome {
            RowOutcome::Used => used_rows,
            _ => draft.count(count(account.of(outcome))),
        }));
        draft.sum(total, counts.iter().copied());
        let [merged, _, _, superseded, skipped, _] = counts[..] else {
            unreachable!("there are six dispositions")
        };
        let rows = selection::CaseRows { total, skipped, merged, superseded, used: used_rows };
        selection::add(&mut draft, account, rows, schema.subjects, count);
        counts.extend(TRAITS.map(|(outcome, ..)| draft.count(count(account.of(outcome)))));
        relate_traits(&mut draft, &counts);

        let key = key(&inventory.ledger, position);
        let cells = shown.clone().map(|(at, _)| phrase![counts[at]]);
        grid.row(key.as_str(), [phrase![total]].into_iter().chain(cells));
        draft.row(
            "ledger",
            key,
            COLUMNS.into_iter().zip([total].into_iter().chain(counts).map(Into::into)),
        );
    }
    relate_to_profile(&mut draft, used, &repeated, systems);
    grid.note("A row is needed if it has a code that the study asks for. The columns after “Used” count rows among those, which stay in the record.");
    for (_, note) in NOTES.iter().filter(|(of, _)| of.iter().any(|kind| occurs(inventory, *kind))) {
        grid.note(*note);
    }
    draft.show(grid);
    draft.omit_if_empty(selection::TABLE.0);
    draft
}

/// The ledger does not know whose its rows are, but the profile counts the used ones again and does.
/// `used` goes by what the tables hold.
fn relate_to_profile(
    draft: &mut Draft,
    used: BTreeMap<&str, Vec<CountId>>,
    repeated: &BTreeMap<&str, CountId>,
    mut systems: BTreeMap<&str, CountId>,
) {
    let mut of_several_systems = Vec::new();
    for (holds, rows) in used {
        match repeated.get(holds).copied().or_else(|| systems.remove(holds)) {
            Some(count) => relate_sums(draft, [rows, vec![count]]),
            None => of_several_systems.extend(rows),
        }
    }
    relate_sums(draft, [of_several_systems, systems.into_values().collect()]);
}

/// Records that two sums are equal, but for a difference that may be of few people.
fn relate_sums(draft: &mut Draft, sides: [Vec<CountId>; 2]) {
    if sides.iter().any(Vec::is_empty) || sides[0] == sides[1] {
        return;
    }
    let sums =
        sides.each_ref().map(|side| side.iter().map(|count| draft.rows(*count)).sum::<u64>());
    let greater = sums[0].max(sums[1]);
    let total = draft.count(Count::of_people(greater));
    for (side, sum) in sides.into_iter().zip(sums) {
        let difference = (sum < greater).then(|| draft.count(Count::of_people(greater - sum)));
        draft.sum(total, side.into_iter().chain(difference));
    }
}

/// Records what each trait leaves of the rows that it is among. `counts` are dispositions, then traits.
fn relate_traits(draft: &mut Draft, counts: &[CountId]) {
    use RowOutcome::*;
    let kinds = DISPOSITIONS.iter().chain(&TRAITS);
    let singles = TRAITS.iter().map(|(outcome, ..)| (Used, std::slice::from_ref(outcome)));
    let others: [(RowOutcome, &[RowOutcome]); 3] = [
        (Used, &[Undated, BeforeBirth, AfterDeath]),
        (Used, &[BornInYear, BornInMonth]),
        // Where the join supplies the person, a row without a match is of no known person.
        (OfUnknownPeople, &[Unjoined]),
    ];
    let id = |wanted: &RowOutcome| {
        counts[kinds.clone().position(|kind| kind.0 == *wanted).expect("each has a column")]
    };
    for (whole, parts) in singles.chain(others) {
        let all = draft.members(id(&whole)).count;
        let rows: u64 = parts.iter().map(|part| draft.rows(id(part))).sum();
        if let Some(rest) = all.rows.checked_sub(rows).filter(|_| rows > 0) {
            let rest = draft.count(Count { rows: rest, people: rest.min(all.people) });
            draft.sum(id(&whole), parts.iter().map(id).chain([rest]));
        }
    }
}

/// The files' name, with more only if several tables read the same files.
pub fn key(ledger: &[Account], position: usize) -> String {
    let Account { title, holds, .. } = &ledger[position];
    let namesakes = ledger.iter().filter(|other| other.title == *title);
    match (namesakes.clone().count(), namesakes.filter(|other| other.holds == *holds).count()) {
        (1, _) => title.clone(),
        (_, 1) => format!("{title} ({holds})"),
        _ => format!("{title} ({holds}, table {})", position + 1),
    }
}

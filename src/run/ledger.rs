//! The report's account of every row, and warnings where too many went unused.

use std::collections::BTreeMap;

use super::profile;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::data::overview::Overview;
use crate::data::overview::groups::{Group, Groups};
use crate::data::{Account, Inventory, Outcome, Tally};
use crate::phrase;
use crate::plan::Schema;
use crate::results::{CountId, Draft, Grid, Keep, Policy};

/// Each row is one of these. The last field tells whether the report shows a column of zeros.
const FATES: [(Outcome, &str, bool); 6] = [
    (Outcome::NotNeeded, "Not needed", true),
    (Outcome::WithoutCode, "Without a code", false),
    (Outcome::OfUnknownPeople, "Of unknown people", true),
    (Outcome::Superseded, "Superseded", false),
    (Outcome::Skipped, "Bad, and skipped", false),
    (Outcome::Used, "Used", true),
];
/// Rows that are used may also be these.
const TRAITS: [(Outcome, &str, bool); 12] = [
    (Outcome::Undated, "Undated", true),
    (Outcome::BeforeBirth, "Before birth", true),
    (Outcome::AfterDeath, "After death", true),
    (Outcome::Unjoined, "No match in the join", false),
    (Outcome::Unlinked, "Link to no one", false),
    (Outcome::PartialDate, "Partial date", false),
    (Outcome::EarlyEnd, "Ended before start", false),
    (Outcome::BadCell, "Bad cell", false),
    (Outcome::Contradicted, "Contradicted", false),
    (Outcome::BornInYear, "Born in a bare year", false),
    (Outcome::BornInMonth, "Born in a bare month", false),
    (Outcome::DiedBeforeBirth, "Died before birth", false),
];
const NOTES: [(&[Outcome], &str); 6] = [
    (
        &[Outcome::Superseded],
        "Only the latest version of a case counts, and none of a case that was withdrawn.",
    ),
    (
        &[Outcome::PartialDate, Outcome::BornInYear, Outcome::BornInMonth],
        "A bare year counts as 1 July, and a bare month as its 15th.",
    ),
    (&[Outcome::EarlyEnd], "A row that ended before its start ends on its first day."),
    (&[Outcome::BadCell], "A bad cell counts as missing."),
    (
        &[Outcome::Contradicted],
        "Where a person’s rows contradict each other, the earliest birth and death count, and any other value is missing.",
    ),
    (
        &[Outcome::Unjoined],
        "A row with no match in the join is not used if the join was to supply its person, or a column of its filter.",
    ),
];
const COLUMNS: [&str; 1 + FATES.len() + TRAITS.len()] = {
    let mut columns = ["rows"; 1 + FATES.len() + TRAITS.len()];
    let mut at = 0;
    while at + 1 < columns.len() {
        columns[at + 1] =
            if at < FATES.len() { FATES[at].0 } else { TRAITS[at - FATES.len()].0 }.name();
        at += 1;
    }
    columns
};

/// The loader counts people only until they are enough to publish. How far a count is rounded
/// depends on its rows a person, so from there on they are taken to be as many as they could be.
fn count(tally: &Tally, census: u64, policy: Policy) -> Count {
    let people = match tally.people() {
        few if !policy.may_name(few) => few,
        enough => enough.max(tally.rows.min(census)),
    };
    Count { rows: tally.rows, people }
}

pub(super) fn summarise(
    inventory: &Inventory,
    overview: &Overview,
    groups: &Groups,
    schema: &Schema,
    policy: Policy,
) -> Draft {
    let tables = [&[("ledger", &COLUMNS[..])][..], &profile::TABLES].concat();
    let mut draft = Draft::new(&["people", "deaths"], &tables).named("data", "Data", None);
    let census = draft.count_kept(&groups[Group::Everyone].people, Keep::Headline);
    draft.value("people", census);
    let mut opening = phrase!["People in the data: ", census, "."];
    // What the used rows of each kind of table are also counted as.
    let mut repeated = BTreeMap::from([("people", census), ("observation", census)]);
    if schema.has_death {
        let deaths = draft.part_of(census, &groups[Group::Dead].people);
        draft.keep(deaths, Keep::Headline);
        draft.value("deaths", deaths);
        opening = phrase![opening, " Deaths: ", deaths, "."];
        repeated.insert("deaths", deaths);
    }
    draft.show(opening);
    let systems = profile::add(&mut draft, census, (inventory, overview, groups), schema, policy);
    let count = |tally: &Tally| count(tally, overview.people, policy);
    let mut used: BTreeMap<&str, Vec<CountId>> = BTreeMap::new();
    let occurs =
        |outcome: Outcome| inventory.ledger.iter().any(|account| account.of(outcome).rows > 0);
    let kinds = || FATES.iter().chain(&TRAITS);
    let is_shown: Vec<bool> =
        kinds().map(|(outcome, .., always)| *always || occurs(*outcome)).collect();
    let headings = kinds()
        .zip(&is_shown)
        .filter(|(_, is_shown)| **is_shown)
        .map(|((_, heading, _), _)| *heading);
    let mut grid =
        Grid::new("What became of every row.", ["File", "Rows"].into_iter().chain(headings));
    for (position, account) in inventory.ledger.iter().enumerate() {
        let holds = account.holds.as_str();
        let is_only = inventory.ledger.iter().filter(|other| other.holds == holds).count() == 1;
        let in_profile = repeated.get(holds).or(systems.get(holds)).copied();
        let used_rows = count(account.of(Outcome::Used));
        let used_rows = in_profile
            .filter(|same| is_only && draft.rows(*same) == used_rows.rows)
            .unwrap_or_else(|| draft.count(used_rows));
        // Cohorts and code lists repeat this one, so it is the last to be coarsened.
        used.entry(holds).or_default().push(draft.keep(used_rows, Keep::Headline));
        let total = match count(&account.total()) {
            all if all.rows == draft.rows(used_rows) => used_rows,
            all => draft.count_kept(all, Keep::Margin),
        };
        let of_fate = |(outcome, ..): &(Outcome, &str, bool)| match outcome {
            Outcome::Used => used_rows,
            _ => draft.count(count(account.of(*outcome))),
        };
        let mut counts = Vec::from_iter(FATES.iter().map(of_fate));
        draft.sum(total, counts.iter().copied());
        counts.extend(TRAITS.map(|(outcome, ..)| draft.count(count(account.of(outcome)))));
        relate_traits(&mut draft, &counts);

        let key = key(&inventory.ledger, position);
        let shown = counts
            .iter()
            .zip(&is_shown)
            .filter(|(_, is_shown)| **is_shown)
            .map(|(count, _)| phrase![*count]);
        grid.row(key.as_str(), [phrase![total]].into_iter().chain(shown));
        draft.row(
            "ledger",
            key,
            COLUMNS.into_iter().zip([total].into_iter().chain(counts).map(Into::into)),
        );
    }
    relate_to_profile(&mut draft, used, &repeated, systems);
    grid.note("A row is needed if it has a code that the study asks for. The columns after “Used” count rows among those, which stay in the record.");
    for (_, note) in NOTES.iter().filter(|(outcomes, _)| outcomes.iter().copied().any(occurs)) {
        grid.note(*note);
    }
    draft.show(grid);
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

/// Records what each trait leaves of the rows that it is among. `counts` are fates, then traits.
fn relate_traits(draft: &mut Draft, counts: &[CountId]) {
    use Outcome::*;
    let id = |wanted: Outcome| {
        let position = FATES.iter().chain(&TRAITS).position(|(outcome, ..)| *outcome == wanted);
        counts[position.expect("every outcome has a column")]
    };
    let mut relate = |whole: Outcome, parts: &[Outcome]| {
        let all = draft.members(id(whole)).count;
        let rows: u64 = parts.iter().map(|part| draft.rows(id(*part))).sum();
        if let Some(rest) = all.rows.checked_sub(rows).filter(|_| rows > 0) {
            let rest = draft.count(Count { rows: rest, people: rest.min(all.people) });
            draft.sum(id(whole), parts.iter().map(|part| id(*part)).chain([rest]));
        }
    };
    TRAITS.iter().for_each(|(outcome, ..)| relate(Used, &[*outcome]));
    relate(Used, &[Undated, BeforeBirth, AfterDeath]);
    relate(Used, &[BornInYear, BornInMonth]);
    // Where the join supplies the person, a row without a match is of no known person.
    relate(OfUnknownPeople, &[Unjoined]);
}

/// The files' name, with more only if several tables read the same files.
fn key(ledger: &[Account], position: usize) -> String {
    let Account { title, holds, .. } = &ledger[position];
    let namesakes = || ledger.iter().filter(|other| other.title == *title);
    match (namesakes().count(), namesakes().filter(|other| other.holds == *holds).count()) {
        (1, _) => title.clone(),
        (_, 1) => format!("{title} ({holds})"),
        _ => format!("{title} ({holds}, table {})", position + 1),
    }
}

/// `words`, if the rows of an outcome are more than the used ones over `divisor`. That could narrow
/// down a masked count, so a few people's rows are "some", and always count where few rows are used.
fn share_over<'w>(
    account: &Account,
    outcome: Outcome,
    divisor: u64,
    words: &'w str,
    policy: Policy,
) -> Option<&'w str> {
    let (part, used) = (account.of(outcome), account.of(Outcome::Used));
    let has_few_used = policy.is_small(used.people());
    let is_over = part.rows > used.rows / divisor;
    if policy.is_small(part.people()) || has_few_used && part.rows > 0 {
        let is_tiny = has_few_used || policy.is_small(used.rows / divisor + 1);
        return (is_over || is_tiny).then_some("some");
    }
    is_over.then_some(words)
}

/// These give no counts, since they are shown before and outside disclosure control.
pub(super) fn findings(inventory: &Inventory, policy: Policy) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for (position, account) in inventory.ledger.iter().enumerate() {
        let name = format!("`{}`", key(&inventory.ledger, position));
        let rows = |outcome: Outcome| account.of(outcome).rows;
        let mut warn = |applies: bool, message: String, help: &str| {
            findings.extend(applies.then(|| Diagnostic::warning(message).help(help)))
        };
        let unknown = share_over(account, Outcome::OfUnknownPeople, 4, "over a fifth", policy);
        let unlinked = share_over(account, Outcome::Unlinked, 5, "over a fifth", policy);
        let undated = share_over(account, Outcome::Undated, 2, "most", policy);
        warn(
            unknown.is_some(),
            format!(
                "{} of the needed rows of {name} belong to no known person, and were left out",
                unknown.unwrap_or_default()
            ),
            "check that all files write ids alike: `007` and `7` are different people",
        );
        warn(
            account.total().rows == 0 && !account.may_be_empty,
            format!("{name} has no rows"),
            "check that the export finished",
        );
        warn(
            account.is_filtered_out,
            format!("no row of {name} passes its `where`"),
            "check the value in the data file",
        );
        warn(
            rows(Outcome::Skipped) > 0,
            format!("bad rows of {name} were skipped"),
            "remove `on_bad_row` to see the first",
        );
        warn(
            rows(Outcome::Unjoined) > 0,
            format!("some rows of {name} have no match in the file that it joins"),
            "the columns that the join supplies are missing for them",
        );
        warn(
            unlinked.is_some(),
            format!(
                "{} of the rows of {name} link to no known person, and so count as having no link",
                unlinked.unwrap_or_default()
            ),
            "check that the link's column writes ids as `id` does, and that the linked people have rows of their own",
        );
        warn(
            account.is_dated && undated.is_some(),
            format!("{} of the used rows of {name} lack their date", undated.unwrap_or_default()),
            "an undated event passes no window, and a period without a start is no period",
        );
    }
    findings
}

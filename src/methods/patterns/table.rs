//! Ranks mined patterns, and writes them as a table and a figure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::found::{Found, Limits, Pattern};
use super::holders::Finder;
use super::{CASES, Holders, Subjects, asked_count, overlaps, redundancy};
use crate::base::members::Members;
use crate::base::text::{join, thousands};
use crate::frame::Item;
use crate::methods::shared::disproportion::cells::{Measured, NOT_EVIDENCE, figure, order_words};
use crate::methods::shared::disproportion::measures::TwoByTwo;
use crate::methods::shared::disproportion::ranking::{Tables, is_masked, rank};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

/// How many of the first sequences stand beside their reverses and single items.
const MOST_COMPARED: usize = 5;
const OF_EACH_LENGTH: usize = 3;

pub(super) struct Mined<'a> {
    pub subjects: &'a Subjects<'a>,
    pub found: &'a Found,
    /// The patterns to report, as positions among those found.
    pub kept: Vec<usize>,
    pub limits: &'a Limits,
    pub finder: &'a dyn Fn() -> &'a Finder,
    pub noun: &'a str,
    pub rule: &'a str,
    /// Whether a pattern goes below a shorter one that explains it.
    pub demotes: bool,
    /// Whether an entry has a set of items in one order at most, and with it all parts of that.
    pub has_one_order: bool,
}

struct Row {
    pattern: Pattern,
    /// Cases, and others.
    counts: [u64; 2],
    tests: [Option<f64>; 2],
    /// A shorter pattern that it adds nothing to.
    explained_by: Option<Pattern>,
}

/// A pattern's counts among the cases and, if there are any, the others.
pub(super) struct Counts {
    pub with: Vec<CountId>,
    without: Vec<CountId>,
    people: CountId,
}

/// Gives Ω and its lower bound for a pattern with these counts, if it is a pair.
type Omegas<'f> = &'f dyn Fn(&mut Draft, &Pattern, [u64; 2], &Basis) -> Option<[CellId; 2]>;

pub(super) struct Table<'a> {
    input: &'a Input<'a>,
    draft: &'a mut Draft,
    mined: Mined<'a>,
    /// The cases and, if there are any, the others.
    pub sizes: Vec<CountId>,
    rows: Vec<Row>,
    pub counts: BTreeMap<Pattern, Counts>,
}

impl Mined<'_> {
    fn holders(&self, patterns: &[&Pattern]) -> Vec<Holders> {
        let subjects = self.subjects;
        (self.finder)().holders(patterns, |entries| subjects.holders(entries))
    }

    fn key(&self, pattern: &Pattern) -> String {
        self.words(pattern, |item| item.key.clone())
    }

    fn words(&self, pattern: &Pattern, of_item: impl Fn(&Item) -> String) -> String {
        let of_set = |set: &Vec<u32>| {
            Vec::from_iter(
                set.iter().map(|item| of_item(&self.subjects.items.items[*item as usize])),
            )
            .join(" + ")
        };
        Vec::from_iter(pattern.iter().map(of_set)).join(" > ")
    }
}

impl<'a> Table<'a> {
    pub fn new(input: &'a Input<'a>, draft: &'a mut Draft, mined: Mined<'a>) -> Self {
        let Mined { subjects, found, kept, .. } = &mined;
        let totals = subjects.rows.record(input, draft);
        let sides: [Members; 2] =
            [totals.events, input.frame.count(|row| subjects.rows.case_of(row) == Some(false))];
        let sizes =
            if subjects.has_cases { draft.margins(totals.n, &sides) } else { vec![totals.n] };
        let (most, count) = (input.kept_and_shown().0, draft.size(kept.len()));
        draft.value("found", count);
        let mut summary = phrase!["Among ", input.population(totals.n, &totals.size), ", "];
        if let Some(cases) = input.frame.variables(CASES.name).next() {
            draft.value("cases", sizes[0]);
            summary = phrase![summary, sizes[0], format!(" are cases (“{}”), and ", cases.label)];
        }
        let least = u64::from(mined.limits.least);
        let threshold = match asked_count(input, subjects.cases) < least {
            true => format!("{least} of them, the smallest count that may be published"),
            false => format!(
                "{}% of them",
                crate::base::decimal::show(
                    100.0 * input.analysis.number(super::MIN_SUPPORT.name).unwrap_or_default()
                )
            ),
        };
        let dropped = Some(&subjects.items.left_out).filter(|lists| !lists.is_empty());
        let dropped = dropped
            .map(|lists| {
                format!(" The codes that define the cases are no items: {}.", join(lists, "and"))
            })
            .unwrap_or_default();
        draft.show(phrase![
            summary,
            count,
            format!(" {} occur in at least {threshold}. {}", mined.noun, mined.rule),
            totals.left_out,
            dropped
        ]);

        let counts_of = |at: &usize| found.all[*at].counts.map(u64::from);
        let table = |[a, b]: [u64; 2]| TwoByTwo::new(a, b, sides[0].rows - a, sides[1].rows - b);
        let chosen: Vec<(usize, [Option<f64>; 2])> = if subjects.has_cases {
            let (at, family) = (|at| table(counts_of(&kept[at])), mined.limits.examined() as f64);
            let (ranked, _) = rank(input, &Tables { count: kept.len(), at, family }, 0, None);
            ranked.into_iter().map(|ranked| (kept[ranked.at], ranked.tests)).collect()
        } else {
            let key = |(place, at): (usize, &usize)| {
                (Reverse(found.all[*at].counts[0]), found.all[*at].length, place)
            };
            let mut order = Vec::from_iter(kept.iter().enumerate().map(key));
            if order.len() > most {
                order.select_nth_unstable(most);
                order.truncate(most);
            }
            order.sort_unstable();
            order.into_iter().map(|(.., place)| (kept[place], [None; 2])).collect()
        };
        let row = |(at, tests): (usize, [Option<f64>; 2])| Row {
            pattern: found.pattern(at),
            counts: counts_of(&at),
            tests,
            explained_by: None,
        };
        let rows = Vec::from_iter(chosen.into_iter().map(row));
        let holders = match subjects.people {
            Some(_) => mined.holders(&Vec::from_iter(rows.iter().map(|row| &row.pattern))),
            None => rows.iter().map(|row| Holders::of_counts(row.counts)).collect(),
        };
        let mut counts = BTreeMap::new();
        let mut named = Vec::new();
        for (row, holders) in rows.into_iter().zip(holders) {
            if input.policy.may_name(holders.sides[0].people) {
                counts.insert(row.pattern.clone(), Counts::new(draft, &sizes, holders));
                named.push(row);
            }
        }
        if subjects.has_cases {
            let is_unmasked = |row: &&Row| !is_masked(table(row.counts), input.policy);
            let unmasked = named.iter().take_while(is_unmasked).count();
            explain(&mut named, unmasked.min(redundancy::MOST_COMPARED), mined.demotes);
        }
        Table { input, draft, mined, sizes, rows: named, counts }
    }

    /// Writes one row of a table, and gives its line in the report.
    fn row(
        &mut self,
        table: &str,
        key: String,
        row: &Row,
        omegas: Omegas,
    ) -> (Vec<Phrase>, Option<Measured>) {
        let draft = &mut *self.draft;
        let Counts { with, without, people } = &self.counts[&row.pattern];
        let percents = Vec::from_iter(
            with.iter().zip(&self.sizes).map(|(count, size)| draft.percent(*count, *size)),
        );
        let mut cells = vec![
            ("label", draft.text(self.mined.words(&row.pattern, Item::name), &Basis::default())),
            ("length", draft.size(row.pattern.iter().map(Vec::len).sum())),
            ("people", (*people).into()),
            ("entries", with[0].into()),
            (
                "support",
                draft.share(with[0], self.sizes[0], Format::Decimals(3), &Basis::default()),
            ),
        ];
        if !self.mined.subjects.has_cases {
            draft.row(table, key, cells);
            return (vec![phrase![with[0]], phrase![percents[0]]], None);
        }
        let counts = [with[0], with[1], without[0], without[1]];
        let [a, b, c, d] = counts.map(|count| draft.rows(count));
        let measured = Measured::new(draft, TwoByTwo::new(a, b, c, d), counts, row.tests);
        let omega = omegas(draft, &row.pattern, [a, b], &measured.basis);
        cells.extend(&measured.cells);
        cells.extend(["omega", "omega025"].into_iter().zip(omega.into_iter().flatten()));
        let shorter = row.explained_by.as_ref().map(|shorter| self.mined.key(shorter));
        cells.extend(shorter.map(|key| ("explained_by", draft.text(key, &measured.basis))));
        draft.row(table, key, cells);
        let mut line =
            Vec::from_iter((0..2).map(|side| phrase![with[side], " (", percents[side], "%)"]));
        line.extend([
            measured.cell("ratio"),
            measured.ror_phrase(),
            measured.ic_phrase(),
            measured.cell("q"),
        ]);
        line.extend(omega.map(|[omega, lower]| phrase![omega, " (", lower, ")"]));
        (line, Some(measured))
    }

    /// `companions` gives the patterns that one should be read beside.
    pub fn write(&mut self, omegas: Omegas, companions: &dyn Fn(&Pattern) -> Vec<Pattern>) {
        self.write_rows(omegas, companions);
        for (side, size) in self.sizes.iter().enumerate().filter(|_| self.input.policy.is_masking())
        {
            let counts = self.counts.iter().map(|(pattern, counts)| (pattern, counts.with[side]));
            let counts =
                counts.filter(|(pattern, _)| self.mined.has_one_order || pattern.len() == 1);
            overlaps::declare(self.draft, *size, counts.collect(), self.input.policy);
        }
    }

    fn write_rows(&mut self, omegas: Omegas, companions: &dyn Fn(&Pattern) -> Vec<Pattern>) {
        let (rows, has_cases) = (std::mem::take(&mut self.rows), self.mined.subjects.has_cases);
        let (shown, noun) = (self.input.kept_and_shown().1.min(rows.len()), self.mined.noun);
        let rank_by = self.input.analysis.choice("rank_by").filter(|_| has_cases).unwrap_or("a");
        let which = if shown < self.mined.kept.len() {
            format!("The first {shown} of {}", thousands(self.mined.kept.len() as u64))
        } else {
            "All".to_owned()
        };
        let headings: &[&str] = if has_cases {
            &["Pattern", "Cases", "Others", "Ratio", "ROR (95% CI)", "IC (IC025)", "q"]
        } else {
            &["Pattern", "n", "%"]
        };
        let mut grid = Grid::new(
            format!("{which} {noun}, ranked by {}.", order_words(rank_by)),
            headings.iter().copied(),
        );
        let (mut plotted, mut by_length) = (Vec::new(), BTreeMap::<usize, Vec<_>>::new());
        let mut ranks: Vec<Rank> = Vec::new();
        for (place, row) in rows.iter().enumerate() {
            let key = self.mined.key(&row.pattern);
            let (line, measured) = self.row("patterns", key.clone(), row, omegas);
            let mut rank = match &measured {
                Some(measured) => measured.rank(rank_by, &key),
                None => Rank::greatest_first(self.counts[&row.pattern].with[0], &key),
            };
            if let Some(shorter) = row.explained_by.as_ref().filter(|_| self.mined.demotes) {
                let above = rows.iter().zip(&ranks).find(|(row, _)| row.pattern == *shorter);
                rank.scores.extend(above.into_iter().flat_map(|(_, rank)| &rank.scores));
            }
            ranks.push(rank);
            let length = by_length.entry(row.pattern.iter().map(Vec::len).sum()).or_default();
            length.extend((length.len() < OF_EACH_LENGTH).then(|| (place, line.clone())));
            if place < shown {
                plotted.extend(
                    measured.map(|measured| {
                        (self.mined.words(&row.pattern, Item::short_title), measured)
                    }),
                );
                let mark = if row.explained_by.is_some() { "\u{A0}‡" } else { "" };
                grid.row(self.mined.words(&row.pattern, Item::title) + mark, line);
            }
        }
        self.draft.rank_rows("patterns", &ranks);
        if rows.is_empty() {
            return self.draft.show(caution("Nothing occurs often enough to be ranked."));
        } else if !has_cases {
            self.draft.show_ranked(grid, &ranks);
            if by_length.values().any(|own| own[0].0 >= shown) {
                let mut grid = Grid::new(
                    format!("The commonest {noun} of each length."),
                    headings.iter().copied(),
                );
                // The true order within a length would narrow a rounded count.
                for commonest in by_length.values_mut().filter(|_| self.input.policy.is_masking()) {
                    commonest.sort_by_key(|(place, _)| &rows[*place].pattern);
                }
                for (place, line) in by_length.into_values().flatten() {
                    grid.row(self.mined.words(&rows[place].pattern, Item::title), line);
                }
                self.draft.show(grid);
            }
            return;
        }
        let has_omega = grid.rows.iter().any(|row| row.cells.len() > headings.len());
        grid.headings.extend(has_omega.then(|| phrase!["Ω (Ω025)"]));
        grid.note(format!(
            "Ratio, the pattern’s frequency among cases over that among the others; ROR, reporting odds ratio; IC, information component, with its 2.5% bound; \
             q, Fisher’s exact p adjusted for a false-discovery rate over the {} candidates examined.",
            thousands(self.mined.limits.examined() as u64)
        ));
        grid.notes.extend(has_omega.then(|| phrase!["Ω, the same for a pair against what its two items would give alone; above 0 it suggests an interaction."]));
        grid.notes.extend(
            plotted
                .iter()
                .any(|(_, measured)| measured.is_corrected)
                .then(|| phrase!["† A cell is 0, so ½ was added to all four."]),
        );
        if rows[..shown].iter().any(|row| row.explained_by.is_some()) {
            let place = if self.mined.demotes { ", and never ranked above it" } else { "" };
            grid.note(format!("‡ Not clearly different from a shorter pattern within it{place}."));
        }
        if self
            .sizes
            .iter()
            .map(|size| self.draft.members(*size))
            .any(|size| size.rows > size.people)
        {
            grid.note("Counts are of entries, which are treated as independent.");
        }
        grid.note(format!("Nothing is adjusted for confounding. {NOT_EVIDENCE}"));
        self.draft.show_ranked(grid, &ranks);
        self.draft.show_ranked(figure(rank_by, plotted), &ranks);
        self.compare(&rows, &ranks[..shown], companions);
    }

    /// `ranks` are those of the rows shown.
    fn compare(
        &mut self,
        rows: &[Row],
        ranks: &[Rank],
        companions: &dyn Fn(&Pattern) -> Vec<Pattern>,
    ) {
        let leading =
            rows.iter().zip(ranks).filter(|(row, _)| !companions(&row.pattern).is_empty());
        let leading = Vec::from_iter(leading);
        if leading.is_empty() {
            return;
        }
        let others = leading.iter().flat_map(|(row, _)| companions(&row.pattern));
        let uncounted =
            BTreeSet::from_iter(others.filter(|other| !self.counts.contains_key(other)));
        let mut unranked = Vec::new();
        for (holders, pattern) in
            self.mined.holders(&Vec::from_iter(&uncounted)).into_iter().zip(uncounted)
        {
            let counts = holders.sides.each_ref().map(|side| side.rows);
            self.counts.insert(pattern.clone(), Counts::new(self.draft, &self.sizes, holders));
            unranked.push(Row { pattern, counts, tests: [None; 2], explained_by: None });
        }

        let headings = ["Pattern", "Cases", "Others", "Ratio", "ROR (95% CI)", "IC (IC025)"];
        let mut grid = Grid::new(
            "The first sequences, each beside its reverse and its single items.",
            headings,
        );
        let mut room = MOST_COMPARED;
        let mut shown_ranks = Vec::new();
        let mut all_ranks = Vec::new();
        for (leader, rank) in leading {
            let is_shown = leader.explained_by.is_none() && room > 0;
            room -= usize::from(is_shown);
            for other in [leader.pattern.clone()].into_iter().chain(companions(&leader.pattern)) {
                let row = rows.iter().chain(&unranked).find(|row| row.pattern == other);
                let key = format!("{} / {}", rank.key, self.mined.key(&other));
                let (mut line, _) =
                    self.row("beside", key, row.expect("it was counted"), &|_, _, _, _| None);
                line.truncate(headings.len() - 1);
                all_ranks.push(rank.clone());
                shown_ranks.extend(is_shown.then(|| rank.clone()));
                match (is_shown, other == leader.pattern) {
                    (false, _) => {}
                    (true, true) => grid.row(self.mined.words(&other, Item::title), line),
                    (true, false) => grid.indented_row(self.mined.words(&other, Item::title), line),
                }
            }
        }
        self.draft.rank_rows("beside", &all_ranks);
        if !grid.rows.is_empty() {
            grid.note("A single item counts everyone who has it, with or without the others. If the order matters, a sequence stands above both its reverse and its items.");
            self.draft.show_ranked(grid, &shown_ranks);
        }
    }
}

impl Counts {
    fn new(draft: &mut Draft, sizes: &[CountId], holders: Holders) -> Counts {
        let split = |(size, with): (&CountId, Members)| {
            let without = draft.members(*size).without(&with);
            let halves = draft.partition(*size, [with, without]);
            (halves[0], halves[1])
        };
        let (with, without): (Vec<_>, Vec<_>) = sizes.iter().zip(holders.sides).map(split).unzip();
        let people = holders.people.map_or(with[0], |people| draft.count(people));
        Counts { with, without, people }
    }
}

/// Sets `explained_by` among the first `count` rows.
fn explain(rows: &mut Vec<Row>, count: usize, demotes: bool) {
    let patterns = rows[..count].iter().map(|row| (&row.pattern, row.counts));
    let explainers = redundancy::explainers(&Vec::from_iter(patterns));
    for (at, explainer) in explainers.iter().enumerate() {
        rows[at].explained_by = explainer.map(|other| rows[other].pattern.clone());
    }
    if demotes {
        let mut placed =
            Vec::from_iter(redundancy::places(&explainers).into_iter().zip(rows.drain(..count)));
        placed.sort_by_key(|(place, _)| *place);
        rows.splice(..0, placed.into_iter().map(|(_, row)| row));
    }
}

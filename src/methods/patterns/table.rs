//! Ranks mined patterns, and writes them as a table and a figure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::exposure::Exposure;
use super::found::{Found, Limits, Pattern};
use super::{CASES, Subjects, asked_count, redundancy};
use crate::base::count::Count;
use crate::base::members::Members;
use crate::base::text::{join, thousands};
use crate::frame::Item;
use crate::methods::graphs::flows::Told;
use crate::methods::signals::cells::{Measured, NOT_EVIDENCE, figure, order_words};
use crate::methods::signals::measures::TwoByTwo;
use crate::methods::signals::ranking::{Tables, rank};
use crate::methods::{Input, caution};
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
    /// The entries that have any pattern, as positions in the subjects' order.
    pub holders: &'a (dyn Fn(&Pattern) -> Vec<u32> + Sync),
    pub noun: &'a str,
    pub rule: &'a str,
    /// Whether a pattern goes below a shorter one that explains it.
    pub demotes: bool,
    /// Whether an entry has a set of items in one order at most.
    pub has_one_order: bool,
}

pub(super) struct Row {
    pub pattern: Pattern,
    /// Cases, and others.
    counts: [Count; 2],
    tests: [Option<f64>; 2],
    /// The few whose number would follow from its counts and those of other rows.
    exposes: Option<Count>,
    /// A shorter pattern that it adds nothing to.
    explained_by: Option<Pattern>,
}

/// Gives Ω and its lower bound for a pattern with these counts, if it is a pair.
type Omegas<'f> = &'f dyn Fn(&mut Draft, &Pattern, [u32; 2], &Basis) -> Option<[CellId; 2]>;

pub(super) struct Table<'a> {
    input: &'a Input<'a>,
    draft: &'a mut Draft,
    mined: Mined<'a>,
    /// The cases and the others.
    sizes: [Members; 2],
    pub size_ids: Vec<CountId>,
    pub rows: Vec<Row>,
    pub told: Told,
    exposure: Exposure,
}

impl Mined<'_> {
    fn counts(&self, input: &Input, pattern: &Pattern) -> [Count; 2] {
        let entries = (self.holders)(pattern);
        let (cases, others) = entries
            .split_at(entries.partition_point(|entry| (*entry as usize) < self.subjects.cases));
        [cases, others].map(|entries| {
            let people = BTreeSet::from_iter(
                entries
                    .iter()
                    .map(|entry| input.frame.person[self.subjects.order[*entry as usize]]),
            );
            Count { rows: entries.len() as u64, people: people.len() as u64 }
        })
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
        let sizes =
            [totals.events, input.frame.count(|row| subjects.rows.case_of(row) == Some(false))];
        let size_ids =
            if subjects.has_cases { draft.margins(totals.n, &sizes) } else { vec![totals.n] };
        let (most, count) = (input.kept_and_shown().0, draft.size(kept.len()));
        draft.value("found", count);
        let mut summary = phrase!["Among ", input.population(totals.n, &totals.size), ", "];
        if let Some(cases) = input.frame.variables(CASES.name).next() {
            draft.value("cases", size_ids[0]);
            summary =
                phrase![summary, size_ids[0], format!(" are cases (“{}”), and ", cases.label)];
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
        let chosen: Vec<(usize, [Option<f64>; 2])> = if subjects.has_cases {
            let table =
                |[a, b]: [u64; 2]| TwoByTwo::new(a, b, sizes[0].rows - a, sizes[1].rows - b);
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
        let has_repeats = totals.size.rows > totals.size.people;
        let row = |(at, tests): (usize, [Option<f64>; 2])| {
            let pattern = found.pattern(at);
            let counts = if has_repeats {
                mined.counts(input, &pattern)
            } else {
                counts_of(&at).map(Count::of_people)
            };
            Row { pattern, counts, tests, exposes: None, explained_by: None }
        };
        let mut rows: Vec<Row> = chosen.into_par_iter().map(row).collect();
        rows.retain(|row| !input.policy.is_small(row.counts[0].people));
        let mut exposure = Exposure::new(
            sizes.each_ref().map(|size| size.count),
            mined.has_one_order,
            input.policy,
        );
        for row in &mut rows {
            row.exposes = exposure.admit(&row.pattern, row.counts);
        }
        // A row's place would bracket its masked counts, so such rows go last.
        let is_masked = |row: &Row| {
            row.exposes.is_some()
                || (0..2).any(|side| {
                    [row.counts[side].into(), sizes[side].without(&row.counts[side].into())]
                        .iter()
                        .any(|own| input.policy.is_small(own.people))
                })
        };
        rows.sort_by_cached_key(|row| is_masked(row).then(|| row.pattern.clone()));
        if subjects.has_cases {
            let unmasked = rows.partition_point(|row| !is_masked(row));
            explain(&mut rows, unmasked.min(redundancy::MOST_COMPARED), mined.demotes);
        }
        Table { input, draft, mined, sizes, size_ids, rows, told: Told::default(), exposure }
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
        let split = |(side, size): (usize, &CountId)| {
            draft.partition(
                *size,
                [row.counts[side].into(), self.sizes[side].without(&row.counts[side].into())],
            )
        };
        let sides: Vec<Vec<CountId>> = self.size_ids.iter().enumerate().map(split).collect();
        let basis = Basis {
            reveals: sides.concat(),
            ..Basis::resting_on(row.exposes.map(|count| draft.count(count)))
        };
        let shown: Vec<Vec<CellId>> = sides
            .iter()
            .map(|side| side.iter().map(|count| draft.shielded(*count, basis.clone())).collect())
            .collect();
        if row.pattern.len() <= 2 && row.pattern.iter().all(|set| set.len() == 1) {
            self.told.counts.insert(row.pattern.concat(), sides[0][0]);
            if row.exposes.is_some() {
                draft.withhold(sides[0][0]);
            }
        }
        if row.exposes.is_some() && row.pattern.concat().len() <= 2 {
            self.told.delicate.extend(row.pattern.concat());
        }
        let people = draft.count(Count::of_people(row.counts[0].people));
        let percents: Vec<CellId> = sides
            .iter()
            .zip(&self.size_ids)
            .map(|(side, size)| draft.share(side[0], *size, Format::Percent, &basis))
            .collect();
        let mut cells = vec![
            ("label", draft.text(self.mined.words(&row.pattern, Item::name), &Basis::default())),
            ("length", draft.size(row.pattern.iter().map(Vec::len).sum())),
            ("people", draft.shielded(people, basis.clone())),
            ("entries", shown[0][0]),
            ("support", draft.share(sides[0][0], self.size_ids[0], Format::Decimals(3), &basis)),
        ];
        if !self.mined.subjects.has_cases {
            draft.row(table, key, cells);
            return (vec![phrase![shown[0][0]], phrase![percents[0]]], None);
        }
        let [a, b] = row.counts.map(|count| count.rows);
        let counts = TwoByTwo::new(a, b, self.sizes[0].rows - a, self.sizes[1].rows - b);
        let measured = Measured::new(
            draft,
            counts,
            [shown[0][0], shown[1][0], shown[0][1], shown[1][1]],
            row.tests,
            &basis,
        );
        let omega = omegas(draft, &row.pattern, [a as u32, b as u32], &basis);
        cells.extend(
            measured
                .cells
                .iter()
                .copied()
                .chain(["omega", "omega025"].into_iter().zip(omega.into_iter().flatten())),
        );
        let shorter =
            row.explained_by.as_ref().map(|own| self.mined.words(own, |item| item.key.clone()));
        cells.extend(shorter.map(|key| ("explained_by", draft.text(key, &basis))));
        draft.row(table, key, cells);
        let mut line =
            Vec::from_iter((0..2).map(|side| phrase![shown[side][0], " (", percents[side], "%)"]));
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
        for (place, row) in rows.iter().enumerate() {
            let (line, measured) = self.row(
                "patterns",
                self.mined.words(&row.pattern, |item| item.key.clone()),
                row,
                omegas,
            );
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
        if rows.is_empty() {
            return self.draft.show(caution("Nothing occurs often enough to be ranked."));
        } else if !has_cases {
            self.draft.show(grid);
            if by_length.values().any(|own| own[0].0 >= shown) {
                let mut grid = Grid::new(
                    format!("The commonest {noun} of each length."),
                    headings.iter().copied(),
                );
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
        if self.sizes.iter().any(|size| size.rows > size.people) {
            grid.note("Counts are of entries, which are treated as independent.");
        }
        grid.note(format!("Nothing is adjusted for confounding. {NOT_EVIDENCE}"));
        self.draft.show(grid);
        self.draft.show(figure(rank_by, plotted));
        self.compare(rows, shown, companions);
    }

    fn compare(
        &mut self,
        mut published: Vec<Row>,
        shown: usize,
        companions: &dyn Fn(&Pattern) -> Vec<Pattern>,
    ) {
        let headings = ["Pattern", "Cases", "Others", "Ratio", "ROR (95% CI)", "IC (IC025)"];
        let mut grid = Grid::new(
            "The first sequences, each beside its reverse and its single items.",
            headings,
        );
        let leading: Vec<(Pattern, bool)> = published[..shown]
            .iter()
            .map(|row| (row.pattern.clone(), row.explained_by.is_none()))
            .filter(|(own, _)| !companions(own).is_empty())
            .collect();
        let mut room = MOST_COMPARED;
        for (pattern, is_own) in leading {
            let is_shown = is_own && room > 0;
            room -= usize::from(is_shown);
            let key = self.mined.words(&pattern, |item| item.key.clone());
            for other in [pattern.clone()].into_iter().chain(companions(&pattern)) {
                let known =
                    published.iter().position(|row| row.pattern == other).unwrap_or_else(|| {
                        let mut row = Row {
                            counts: self.mined.counts(self.input, &other),
                            pattern: other.clone(),
                            tests: [None; 2],
                            exposes: None,
                            explained_by: None,
                        };
                        row.exposes = self.exposure.admit(&row.pattern, row.counts);
                        published.push(row);
                        published.len() - 1
                    });
                let key = format!("{key} / {}", self.mined.words(&other, |item| item.key.clone()));
                let (mut line, _) = self.row("beside", key, &published[known], &|_, _, _, _| None);
                line.truncate(headings.len() - 1);
                match (is_shown, other == pattern) {
                    (false, _) => {}
                    (true, true) => grid.row(self.mined.words(&other, Item::title), line),
                    (true, false) => grid.indented_row(self.mined.words(&other, Item::title), line),
                }
            }
        }
        if !grid.rows.is_empty() {
            grid.note("A single item counts everyone who has it, with or without the others. If the order matters, a sequence stands above both its reverse and its items.");
            self.draft.show(grid);
        }
    }
}

/// Sets `explained_by` among the first `count` rows.
fn explain(rows: &mut Vec<Row>, count: usize, demotes: bool) {
    let patterns = rows[..count].iter().map(|row| (&row.pattern, row.counts.map(|own| own.rows)));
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

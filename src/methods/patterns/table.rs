//! Ranked patterns as a table and a figure.

use std::collections::BTreeMap;

use super::entries::MinedEntries;
use super::overlaps;
use super::ranking::{PatternRanking, PatternRow};
use super::settings::{CASES, MIN_SUPPORT};
use super::support::Support;
use super::tree::{Pattern, length};
use crate::base::decimal;
use crate::base::text::{join, thousands};
use crate::frame::Item;
use crate::methods::shared::disproportion::cells::{
    MeasureCells, NOT_EVIDENCE, figure, order_words,
};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

const OF_EACH_LENGTH: usize = 3;
pub(super) const CASE_HEADINGS: [&str; 7] =
    ["Pattern", "Cases", "Others", "Ratio", "ROR (95% CI)", "IC (IC025)", "q"];
const HEADINGS: [&str; 3] = ["Pattern", "n", "%"];

/// A pattern's counts among the cases and, if there are any, the others.
pub(super) struct PatternCounts {
    pub with: Vec<CountId>,
    without: Vec<CountId>,
    people: CountId,
}

/// Gives Ω and its lower bound for a pattern, if it is a pair.
pub(super) type OmegaCells<'f> = &'f dyn Fn(&mut Draft, &Pattern, &Basis) -> Option<[CellId; 2]>;

pub(super) struct PatternTable<'a> {
    input: &'a Input<'a>,
    entries: &'a MinedEntries<'a>,
    ranking: &'a PatternRanking,
    noun: &'a str,
    /// The cases and, if there are any, the others.
    pub sizes: Vec<CountId>,
    pub counts: BTreeMap<&'a Pattern, PatternCounts>,
}

/// A row as the report shows it.
pub(super) struct PatternLine {
    pub cells: Vec<Phrase>,
    measured: Option<MeasureCells>,
}

impl<'a> PatternTable<'a> {
    /// Writes the opening paragraph, in which `rule` says what counts as a pattern.
    pub fn new(
        input: &'a Input<'a>,
        (entries, ranking): (&'a MinedEntries<'a>, &'a PatternRanking),
        (noun, rule): (&'a str, &str),
        draft: &mut Draft,
    ) -> Self {
        let totals = entries.rows.record(input, draft);
        let sizes = match entries.has_cases {
            true => draft.margins(totals.n, [&totals.events, &ranking.others]),
            false => vec![totals.n],
        };
        let found = draft.size(ranking.found);
        draft.value("found", found);
        let mut summary = phrase!["Among ", input.population(totals.n, &totals.size), ", "];
        if let Some(cases) = input.frame.variables(CASES.name).next() {
            draft.value("cases", sizes[0]);
            summary = phrase![summary, sizes[0], format!(" are cases (“{}”), and ", cases.label)];
        }
        let threshold = if entries.asked_count(input) < ranking.min_count {
            format!("{} of them, the smallest count that may be published", ranking.min_count)
        } else {
            let share = input.analysis.number(MIN_SUPPORT.name).unwrap_or_default();
            format!("{}% of them", decimal::show(100.0 * share))
        };
        let dropped = match &entries.items.left_out[..] {
            [] => String::new(),
            lists => {
                format!(" The codes that define the cases are no items: {}.", join(lists, "and"))
            }
        };
        let occurrence = format!(" {noun} occur in at least {threshold}. {rule}");
        draft.show(phrase![summary, found, occurrence, totals.left_out, dropped]);

        let mut table =
            PatternTable { input, entries, ranking, noun, sizes, counts: BTreeMap::new() };
        // Earlier counts are the last to be coarsened.
        let mut by_score = Vec::from_iter(&ranking.rows);
        by_score.sort_by_key(|row| row.place);
        by_score.into_iter().for_each(|row| table.add_counts(row, draft));
        table
    }

    pub fn add_counts(&mut self, row: &'a PatternRow, draft: &mut Draft) {
        let Support { sides, people } = &row.support;
        let halves = self.sizes.iter().zip(sides).map(|(size, with)| {
            let without = draft.members(*size).without(with);
            let halves = draft.partition(*size, [with, &without]);
            (halves[0], halves[1])
        });
        let (with, without): (Vec<_>, Vec<_>) = halves.unzip();
        if let [cases, others] = with[..] {
            // Where two patterns differ by a few people, equal numbers of cases would tell who those are.
            let all = draft.count(sides[0].with(&sides[1]));
            draft.sum(all, [cases, others]);
        }
        let people = people.as_ref().map_or(with[0], |people| draft.count(people));
        self.counts.insert(&row.pattern, PatternCounts { with, without, people });
    }

    pub fn key(&self, pattern: &Pattern) -> String {
        self.words(pattern, |item| item.key.clone())
    }

    pub fn words(&self, pattern: &Pattern, of_item: impl Fn(&Item) -> String) -> String {
        let items = &self.entries.items.items;
        let sets = pattern.iter().map(|set| {
            Vec::from_iter(set.iter().map(|item| of_item(&items[*item as usize]))).join(" + ")
        });
        Vec::from_iter(sets).join(" > ")
    }

    /// Writes one row of a table of results.
    pub fn write_row(
        &self,
        (table, key): (&str, String),
        row: &PatternRow,
        omega_cells: OmegaCells,
        draft: &mut Draft,
    ) -> PatternLine {
        let PatternCounts { with, without, people } = &self.counts[&row.pattern];
        let sides = with.iter().zip(&self.sizes);
        let percents = Vec::from_iter(sides.map(|(count, size)| draft.percent(*count, *size)));
        let no_basis = &Basis::default();
        let mut cells = vec![
            ("label", draft.text(self.words(&row.pattern, Item::name), no_basis)),
            ("length", draft.size(length(&row.pattern))),
            ("people", (*people).into()),
            ("entries", with[0].into()),
            ("support", draft.share(with[0], self.sizes[0], Format::Decimals(3), no_basis)),
        ];
        let Some(measures) = &row.measures else {
            draft.row(table, key, cells);
            return PatternLine {
                cells: vec![phrase![with[0]], phrase![percents[0]]],
                measured: None,
            };
        };
        let counts = [with[0], with[1], without[0], without[1]];
        let measured = MeasureCells::record(draft, measures, counts);
        let omega = omega_cells(draft, &row.pattern, &measured.basis);
        cells.extend(&measured.cells);
        cells.extend(["omega", "omega025"].into_iter().zip(omega.into_iter().flatten()));
        let shorter = row.explained_by.as_ref().map(|shorter| self.key(shorter));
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
        PatternLine { cells: line, measured: Some(measured) }
    }

    fn rank_by(&self) -> &'static str {
        self.input.analysis.choice("rank_by").filter(|_| self.entries.has_cases).unwrap_or("a")
    }

    /// Writes the table `patterns`, shows its first rows, and gives what each row is ranked by.
    pub fn write(&self, omega_cells: OmegaCells, draft: &mut Draft) -> Vec<Rank> {
        let rows = &self.ranking.rows;
        let mut lines = Vec::new();
        let mut ranks: Vec<Rank> = Vec::new();
        for row in rows {
            let key = self.key(&row.pattern);
            let line = self.write_row(("patterns", key.clone()), row, omega_cells, draft);
            let mut rank = match &line.measured {
                Some(measured) => measured.rank(self.rank_by(), &key),
                None => Rank::greatest_first(self.counts[&row.pattern].with[0], &key),
            };
            if let Some(shorter) = row.explained_by.as_ref().filter(|_| self.ranking.demotes) {
                let above = rows.iter().zip(&ranks).find(|(row, _)| row.pattern == *shorter);
                rank.scores.extend(above.into_iter().flat_map(|(_, rank)| &rank.scores));
            }
            ranks.push(rank);
            lines.push(line);
        }
        draft.rank_rows("patterns", &ranks);
        if rows.is_empty() {
            draft.show(caution("Nothing occurs often enough to be ranked."));
        } else if self.entries.has_cases {
            self.show_comparison(lines, &ranks, draft);
        } else {
            draft.show_ranked(self.grid(&HEADINGS, &lines), &ranks);
            self.show_each_length(&lines, draft);
        }
        ranks
    }

    fn grid(&self, headings: &[&str], lines: &[PatternLine]) -> Grid {
        let shown = self.ranking.shown(self.input);
        let which = match shown.len() < self.ranking.found {
            true => {
                format!("The first {} of {}", shown.len(), thousands(self.ranking.found as u64))
            }
            false => "All".to_owned(),
        };
        let caption = format!("{which} {}, ranked by {}.", self.noun, order_words(self.rank_by()));
        let mut grid = Grid::new(caption, headings.iter().copied());
        for (row, line) in self.ranking.rows.iter().zip(lines) {
            let mark = if row.explained_by.is_some() { "\u{A0}‡" } else { "" };
            grid.row(self.words(&row.pattern, Item::title) + mark, line.cells.clone());
        }
        grid.print_first(shown.len());
        grid
    }

    /// Long patterns are rarer than their parts, so they may all be past the rows shown.
    fn show_each_length(&self, lines: &[PatternLine], draft: &mut Draft) {
        let rows = &self.ranking.rows;
        let mut by_length = BTreeMap::<usize, Vec<usize>>::new();
        for (at, row) in rows.iter().enumerate() {
            let commonest = by_length.entry(length(&row.pattern)).or_default();
            commonest.extend((commonest.len() < OF_EACH_LENGTH).then_some(at));
        }
        if by_length.values().all(|commonest| commonest[0] < self.ranking.shown(self.input).len()) {
            return;
        }
        let mut grid = Grid::new(format!("The commonest {} of each length.", self.noun), HEADINGS);
        // The true order within a length would narrow a rounded count.
        for commonest in by_length.values_mut().filter(|_| self.input.policy.is_masking()) {
            commonest.sort_by_key(|at| &rows[*at].pattern);
        }
        for at in by_length.into_values().flatten() {
            grid.row(self.words(&rows[at].pattern, Item::title), lines[at].cells.clone());
        }
        draft.show(grid);
    }

    fn show_comparison(&self, lines: Vec<PatternLine>, ranks: &[Rank], draft: &mut Draft) {
        let shown = self.ranking.shown(self.input);
        let mut grid = self.grid(&CASE_HEADINGS, &lines);
        let plotted = Vec::from_iter(shown.iter().zip(lines).filter_map(|(row, line)| {
            Some((self.words(&row.pattern, Item::short_title), line.measured?))
        }));
        grid.note(format!(
            "Ratio, the pattern’s frequency among cases over that among the others; ROR, reporting odds ratio; IC, information component, with its 2.5% bound; \
             q, Fisher’s exact p adjusted for a false-discovery rate over the {} candidates examined.",
            thousands(self.ranking.examined as u64)
        ));
        if grid.rows.iter().any(|row| row.cells.len() > CASE_HEADINGS.len()) {
            grid.headings.push(phrase!["Ω (Ω025)"]);
            grid.note("Ω, the same for a pair against what its two items would give alone; above 0 it suggests an interaction.");
        }
        grid.explain_mark('†', "A cell is 0, so ½ was added to all four.");
        let place = if self.ranking.demotes { ", and never ranked above it" } else { "" };
        grid.explain_mark(
            '‡',
            &format!("Not clearly different from a shorter pattern within it{place}."),
        );
        if self.sizes.iter().map(|size| draft.members(*size)).any(|size| size.rows > size.people) {
            grid.note("Counts are of entries, which are treated as independent.");
        }
        grid.note(format!("Nothing is adjusted for confounding. {NOT_EVIDENCE}"));
        draft.show_ranked(grid, ranks);
        draft.show_ranked(figure(self.rank_by(), plotted), ranks);
    }

    /// `has_one_order` says that an entry has a set of items in one order at most, and with it all
    /// parts of that.
    pub fn declare_overlaps(&self, has_one_order: bool, draft: &mut Draft) {
        let policy = self.input.policy;
        for (side, size) in self.sizes.iter().enumerate().filter(|_| policy.is_masking()) {
            let counts = self.counts.iter().map(|(pattern, counts)| (*pattern, counts.with[side]));
            let counts = counts.filter(|(pattern, _)| has_one_order || pattern.len() == 1);
            overlaps::declare(draft, *size, counts.collect(), policy);
        }
    }
}

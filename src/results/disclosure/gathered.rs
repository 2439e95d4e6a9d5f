//! The counts of all drafts in one list, with how much each matters to the reader.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::equations::Equation;
use crate::base::members::Members;
use crate::results::Policy;
use crate::results::cell::{Basis, CellId, CountId, Keep};
use crate::results::draft::{Draft, DraftCell, Place};
use crate::results::layout::Fields;

/// A row's table and key, and its counts by column.
type CountsByColumn<'a> = ([&'a str; 2], Vec<(&'a str, usize)>);

/// Of counts that would together give a small one away, the last in this order is coarsened.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CountUse {
    /// An estimate would have to be coarsened with it, or with one of its parts.
    UnderEstimate,
    Listed(Reverse<Keep>),
    /// A figure or a percentage may show it.
    Indirect,
    InVariant,
    InAppendix(Reverse<Keep>),
    Unshown,
}

pub(super) struct ReportCount<'a> {
    pub members: &'a Members,
    /// The total that it is a part of.
    pub whole: Option<usize>,
    /// All whom its analysis uses.
    pub population: Option<usize>,
    /// Whether it is also given as a share of a total.
    pub has_share: bool,
    pub is_of_records: bool,
    pub is_in_appendix: bool,
    /// The criterion by which its people are excluded, if they are.
    pub excluding_rule: Option<usize>,
    used: CountUse,
    keep: Keep,
    pub draft: usize,
}

impl ReportCount<'_> {
    pub fn is_shown(&self) -> bool {
        self.used != CountUse::Unshown
    }
}

pub(super) struct ReportCounts<'a> {
    drafts: &'a [Draft],
    policy: Policy,
    pub counts: Vec<ReportCount<'a>>,
    /// The count of the most people, who are all those in the data.
    pub everyone: Option<usize>,
    /// Each total with its parts.
    pub sums: Vec<(usize, Vec<usize>)>,
    /// For each draft, those of the cohorts or the sample that it is drawn from.
    pub sources: Vec<Vec<usize>>,
    /// For each cell of each draft, the position of the next count.
    positions: Vec<Vec<usize>>,
}

fn sources(draft: &Draft, drafts: &[Draft]) -> Vec<usize> {
    let others = drafts.iter().enumerate().filter(|(_, other)| {
        other.place == Place::Results
            && other.layout.name != draft.layout.name
            && draft.sources.contains(&other.layout.name)
    });
    others.map(|(position, _)| position).collect()
}

impl<'a> ReportCounts<'a> {
    pub fn new(drafts: &'a [Draft], policy: Policy) -> Self {
        let mut gathered = ReportCounts {
            drafts,
            policy,
            everyone: None,
            counts: Vec::new(),
            sums: Vec::new(),
            sources: drafts.iter().map(|draft| sources(draft, drafts)).collect(),
            positions: Vec::new(),
        };
        (0..drafts.len()).for_each(|draft| gathered.add(draft));
        gathered.everyone = (0..gathered.counts.len()).max_by_key(|count| {
            let members = gathered.counts[*count].members;
            (members.histogram().is_some(), members.people, Reverse(members.rows))
        });
        for (position, draft) in drafts.iter().enumerate() {
            if draft.place != Place::Variant {
                draft.layout.listed().for_each(|cell| gathered.mark_listed(position, cell));
                let exhibited = draft.layout.exhibited().chain(draft.layout.further_cells());
                exhibited.for_each(|cell| gathered.mark_exhibited(position, cell));
            }
        }
        gathered.raise_headlines();
        gathered
    }

    /// The numbers that an analysis is about go before the counts under its estimates.
    fn raise_headlines(&mut self) {
        for counts in self.counts.chunk_by_mut(|one, other| one.draft == other.draft) {
            if counts.iter().any(|count| count.used == CountUse::UnderEstimate) {
                counts
                    .iter_mut()
                    .filter(|count| count.used == CountUse::Listed(Reverse(Keep::Headline)))
                    .for_each(|count| count.used = CountUse::UnderEstimate);
            }
        }
    }

    fn add(&mut self, position: usize) {
        let draft = &self.drafts[position];
        let first = self.counts.len();
        let mut positions = Vec::new();
        for cell in &draft.cells {
            positions.push(self.counts.len());
            if let DraftCell::Count(members, keep) = cell {
                self.counts.push(ReportCount {
                    members,
                    whole: None,
                    population: None,
                    has_share: false,
                    is_of_records: false,
                    is_in_appendix: draft.place == Place::Appendix,
                    excluding_rule: None,
                    used: CountUse::Unshown,
                    keep: *keep,
                    draft: position,
                });
            }
        }
        if let Some(population) = draft.population.map(|count| positions[count.0]) {
            let others = (first..self.counts.len()).filter(|count| *count != population);
            for count in others {
                self.counts[count].whole = Some(population);
                self.counts[count].population = Some(population);
            }
        }
        for cell in &draft.cells {
            if let DraftCell::Share { part, .. } = cell {
                self.counts[positions[part.0]].has_share = true;
            }
        }
        for (part, whole) in &draft.wholes {
            self.counts[positions[part.0]].whole = Some(positions[whole.0]);
        }
        for (count, rule) in &draft.excluded {
            self.counts[positions[count.0]].excluding_rule = *rule;
        }
        draft.records.iter().for_each(|count| self.counts[positions[count.0]].is_of_records = true);
        self.sums.extend(draft.sums.iter().map(|(total, parts)| {
            (positions[total.0], parts.iter().map(|part| positions[part.0]).collect())
        }));
        self.positions.push(positions);
    }

    pub fn position(&self, draft: usize, count: CountId) -> usize {
        self.positions[draft][count.0]
    }

    pub fn counts_of(&self, draft: usize) -> Range<usize> {
        let [first, end] =
            [draft, draft + 1].map(|at| self.counts.partition_point(|count| count.draft < at));
        first..end
    }

    pub fn population(&self, draft: usize) -> Option<usize> {
        self.drafts[draft].population.map(|count| self.position(draft, count))
    }

    /// Each analysis's count of all whom it uses, with each shown count of what it is drawn from.
    /// A cohort may lack a few people and its analysis a few more, who are not few together.
    pub fn populations_with_sources(&self) -> impl Iterator<Item = (usize, usize)> {
        let populations = (0..self.drafts.len()).filter_map(|at| Some((at, self.population(at)?)));
        populations.flat_map(move |(draft, population)| {
            let counts = self.sources[draft].iter().flat_map(|source| self.counts_of(*source));
            counts
                .filter(|count| self.counts[*count].is_shown())
                .map(move |count| (population, count))
        })
    }

    /// A count elsewhere may equal one of these, and so give the sum of its small parts.
    pub fn totals_of_several_small(&self) -> BTreeSet<usize> {
        let is_small = |part: &&usize| self.policy.is_small(self.counts[**part].members.people);
        let sums = self.sums.iter().filter(|(_, parts)| parts.iter().filter(is_small).count() > 1);
        sums.map(|(total, _)| *total).collect()
    }

    pub fn excluded(&self, draft: usize) -> impl Iterator<Item = usize> {
        self.drafts[draft].excluded.iter().map(move |(count, _)| self.position(draft, *count))
    }

    /// Whether an equation sets two counts equal that are no parts of different totals.
    pub fn is_repeat(&self, equation: &Equation) -> bool {
        let [(one, _), (other, _)] = equation[..] else { return false };
        let whole = |count: usize| Some(self.counts[self.counts.get(count)?.whole?].members);
        whole(one).zip(whole(other)).is_none_or(|(one, other)| one == other)
    }

    /// Whether it is the difference of two counts that are parts of no total.
    pub fn is_of_two_populations(&self, terms: &Equation) -> bool {
        terms.len() == 2 && terms.iter().all(|(count, _)| self.counts[*count].whole.is_none())
    }

    /// The greatest total that a count is a part of, or else the count itself.
    pub fn outermost(&self, count: usize) -> usize {
        self.counts[count].whole.map_or(count, |whole| self.outermost(whole))
    }

    /// Whether a count is of records, or is a part of one that is.
    pub fn lies_in_records(&self, count: usize) -> bool {
        let ReportCount { is_of_records, whole, .. } = self.counts[count];
        is_of_records || whole.is_some_and(|whole| self.lies_in_records(whole))
    }

    /// The draft and the cell that a cell stands for, which differ where it is quoted.
    pub fn origin(&self, draft: usize, cell: CellId) -> (usize, CellId) {
        let DraftCell::Quoted(source, quoted) = &self.drafts[draft].cells[cell.0] else {
            return (draft, cell);
        };
        let source = self.drafts.iter().position(|draft| draft.serial == *source);
        self.origin(source.expect("a draft is published with those that it quotes"), *quoted)
    }

    fn mark_listed(&mut self, draft: usize, cell: CellId) {
        let (draft, cell) = self.origin(draft, cell);
        match &self.drafts[draft].cells[cell.0] {
            DraftCell::Count(_, keep) => {
                self.mark(draft, CountId(cell.0), CountUse::Listed(Reverse(*keep)))
            }
            DraftCell::CountWithBasis(count, _) => self.mark_listed(draft, (*count).into()),
            DraftCell::Number { precision, basis, .. }
                if precision.is_of_estimate() && !self.has_small(draft, basis) =>
            {
                basis
                    .reveals
                    .iter()
                    .for_each(|count| self.mark(draft, *count, CountUse::UnderEstimate));
                self.mark_exhibited(draft, cell)
            }
            _ => self.mark_exhibited(draft, cell),
        }
    }

    fn has_small(&self, draft: usize, basis: &Basis) -> bool {
        let mut counts = basis.reveals.iter().chain(&basis.rests_on);
        counts.any(|count| self.policy.is_small(self.drafts[draft].members(*count).people))
    }

    fn mark_exhibited(&mut self, draft: usize, cell: CellId) {
        let (draft, cell) = self.origin(draft, cell);
        let revealed = match &self.drafts[draft].cells[cell.0] {
            DraftCell::Count(..) => &[CountId(cell.0)][..],
            DraftCell::CountWithBasis(count, _) => &[*count],
            DraftCell::Share { basis, .. } | DraftCell::Number { basis, .. } => {
                &[&basis.reveals[..], &basis.sensitive_to].concat()
            }
            _ => &[],
        };
        revealed.iter().for_each(|count| self.mark(draft, *count, CountUse::Indirect));
    }

    fn mark(&mut self, draft: usize, count: CountId, used: CountUse) {
        let is_minor = self.counts[self.positions[draft][count.0]].keep == Keep::Minor;
        let used = match (&self.drafts[draft].place, used) {
            (Place::Results, _) if is_minor => CountUse::Indirect,
            (Place::Results, _) => used,
            (Place::Variant, _) => CountUse::InVariant,
            (Place::Appendix, CountUse::Listed(keep)) => CountUse::InAppendix(keep),
            (Place::Appendix, _) => CountUse::InAppendix(Reverse(Keep::Ordinary)),
        };
        let mut next = Some(self.positions[draft][count.0]);
        while let Some(counted) = next.map(|count| &mut self.counts[count]) {
            next = counted.whole.filter(|_| used == CountUse::UnderEstimate && used < counted.used);
            counted.used = counted.used.min(used);
        }
    }

    /// Ways to rank the counts, the most important first. Where some analyses leave out a few people
    /// whom others of the same cohort have, there is a second, in which the former give way.
    pub fn orders(&self) -> Vec<Vec<usize>> {
        let mut order = Vec::from_iter(0..self.counts.len());
        // Of equals, the greatest loses least by being rounded.
        order.sort_by_key(|count| {
            let ReportCount { used, draft, keep, members, .. } = self.counts[*count];
            (used, draft, Reverse(keep), members.rows)
        });
        let leaves_out = Vec::from_iter((0..self.drafts.len()).map(|at| self.leaves_out_few(at)));
        let mut second = order.clone();
        let listed = order.partition_point(|count| self.counts[*count].used < CountUse::Indirect);
        second[..listed].sort_by_key(|count| leaves_out[self.counts[*count].draft]);
        if second == order { vec![order] } else { vec![order, second] }
    }

    fn people(&self, draft: usize) -> Option<u64> {
        Some(self.counts[self.population(draft)?].members.people)
    }

    fn leaves_out_few(&self, draft: usize) -> bool {
        let others = (0..self.drafts.len()).filter(|other| {
            self.drafts[*other].place == Place::Results
                && self.drafts[*other].sources == self.drafts[draft].sources
        });
        let mut differences =
            others.filter_map(|other| self.people(other)?.checked_sub(self.people(draft)?));
        differences.any(|people| self.policy.is_small(people))
    }

    /// For each row of a draft's tables, its table and key, and its counts by column.
    fn rows(&self, draft: usize) -> impl Iterator<Item = CountsByColumn<'a>> {
        self.drafts[draft].layout.tables.iter().flat_map(move |table| {
            let rows = table.rows.iter();
            rows.map(move |(key, fields)| ([table.name, key], self.counts_among(draft, fields)))
        })
    }

    /// Its values stand as a row of no table.
    fn rows_and_values(&self, draft: usize) -> impl Iterator<Item = CountsByColumn<'a>> {
        let values = self.counts_among(draft, &self.drafts[draft].layout.values);
        self.rows(draft).chain([([""; 2], values)])
    }

    fn counts_among(&self, draft: usize, fields: &Fields) -> Vec<(&'a str, usize)> {
        let cells = fields.iter().filter_map(|(column, cell)| Some((*column, (*cell)?.0)));
        let counts =
            cells.filter(|(_, at)| matches!(self.drafts[draft].cells[*at], DraftCell::Count(..)));
        counts.map(|(column, at)| (column, self.positions[draft][at])).collect()
    }

    /// The counts that have one table, row and column in different analyses.
    pub fn same_cells(&self) -> impl Iterator<Item = Vec<usize>> {
        let mut by_address: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        let analyses = (0..self.drafts.len()).filter(|at| self.drafts[*at].place == Place::Results);
        for (row, counts) in analyses.flat_map(|draft| self.rows_and_values(draft)) {
            for (column, count) in counts {
                by_address.entry((row, column)).or_default().push(count);
            }
        }
        by_address.into_values()
    }

    /// For each count of people that has their records in its row, those records.
    pub fn records_of_people(&self) -> BTreeMap<usize, usize> {
        let mut records_of = BTreeMap::new();
        let with_records = (0..self.drafts.len()).filter(|at| !self.drafts[*at].records.is_empty());
        for (_, counts) in with_records.flat_map(|draft| self.rows(draft)) {
            let counts = counts.into_iter().map(|(_, count)| count);
            let (records, people): (Vec<usize>, Vec<usize>) =
                counts.partition(|count| self.counts[*count].is_of_records);
            if let ([records], [people]) = (&records[..], &people[..]) {
                records_of.insert(*people, *records);
            }
        }
        records_of
    }

    /// The counts of which others add up to a multiple, such as that of matched sets.
    pub fn multiplied(&self) -> impl Iterator<Item = usize> {
        let drafts = self.drafts.iter().zip(&self.positions);
        drafts.flat_map(|(draft, positions)| {
            draft.multiples.iter().map(|(_, count, _)| positions[count.0])
        })
    }

    pub fn equations(&self) -> impl Iterator<Item = Equation> {
        let sums = self.sums.iter().map(|(total, parts)| {
            parts.iter().map(|part| (*part, 1.0)).chain([(*total, -1.0)]).collect()
        });
        let multiples = self.drafts.iter().zip(&self.positions).flat_map(|(draft, positions)| {
            draft.multiples.iter().map(|(factor, count, parts)| {
                let parts = parts.iter().map(|part| (positions[part.0], 1.0));
                parts.chain([(positions[count.0], -(*factor as f64))]).collect()
            })
        });
        sums.chain(multiples)
    }
}

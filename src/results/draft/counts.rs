//! A draft's counts, and the sums that relate them.

use super::{Draft, DraftCell};
use crate::base::members::Members;
use crate::results::cell::{CountId, Keep};

impl Draft {
    /// Also for counts that are shown nowhere but follow from others, such as those without a condition.
    pub fn count(&mut self, count: impl Into<Members>) -> CountId {
        CountId(self.add(DraftCell::Count(count.into(), Keep::Ordinary)).0)
    }

    /// The count of all whom the analysis uses.
    pub fn population(&mut self, members: impl Into<Members>) -> CountId {
        let count = self.count_kept(members, Keep::Headline);
        *self.population.insert(count)
    }

    pub fn keep(&mut self, count: CountId, keep: Keep) -> CountId {
        if let DraftCell::Count(_, kept) = &mut self.cells[count.0] {
            *kept = keep.max(*kept);
        }
        count
    }

    pub fn count_kept(&mut self, count: impl Into<Members>, keep: Keep) -> CountId {
        CountId(self.add(DraftCell::Count(count.into(), keep)).0)
    }

    pub fn members(&self, count: CountId) -> &Members {
        let DraftCell::Count(members, _) = &self.cells[count.0] else {
            unreachable!("a count id names a count")
        };
        members
    }

    pub fn rows(&self, count: CountId) -> u64 {
        self.members(count).rows
    }

    /// Says that a count is of records, of which a person may have any number.
    pub fn of_records(&mut self, count: CountId) -> CountId {
        self.records.push(count);
        count
    }

    /// Says that these are in no count that is added later, here or in a draft drawn from this one.
    /// `rule` is the same wherever the same criterion excludes people.
    pub fn exclude(&mut self, count: CountId, rule: Option<usize>) {
        self.excluded.push((count, rule));
    }

    /// Records that the parts add up to the total.
    pub fn sum(&mut self, total: CountId, parts: impl IntoIterator<Item = CountId>) {
        let parts: Vec<CountId> = parts.into_iter().collect();
        debug_assert_eq!(self.rows(total), parts.iter().map(|part| self.rows(*part)).sum::<u64>());
        self.sums.push((total, parts));
    }

    /// Records that the parts lie within the total and do not overlap, and counts what is left of it.
    pub fn sum_with_rest(&mut self, total: CountId, parts: impl IntoIterator<Item = CountId>) {
        let parts = Vec::from_iter(parts);
        let rest =
            self.rest_of(total, &Vec::from_iter(parts.iter().map(|part| self.members(*part))));
        let rest = self.count(rest);
        self.sum(total, parts.into_iter().chain([rest]));
    }

    /// Records that the parts add up to so many times a count.
    pub fn multiple(&mut self, factor: u64, count: CountId, parts: [CountId; 2]) {
        self.multiples.push((factor, count, parts));
    }

    /// A count that lies within `whole`, with the rest of that.
    pub fn part_of(&mut self, whole: CountId, part: impl Into<Members>) -> CountId {
        self.partition_with_rest(whole, &[&part.into()])[0]
    }

    /// Counts that add up to `total`.
    pub fn partition(
        &mut self,
        total: CountId,
        parts: impl IntoIterator<Item: Into<Members>>,
    ) -> Vec<CountId> {
        let parts: Vec<CountId> = parts.into_iter().map(|part| self.count(part)).collect();
        self.sum(total, parts.iter().copied());
        self.wholes.extend(parts.iter().map(|part| (*part, total)));
        parts
    }

    /// Counts that lie within `total` and do not overlap, and last what is left of it.
    pub fn partition_with_rest(&mut self, total: CountId, parts: &[&Members]) -> Vec<CountId> {
        let rest = self.rest_of(total, parts);
        self.partition(total, parts.iter().copied().chain([&rest]))
    }

    fn rest_of(&self, total: CountId, parts: &[&Members]) -> Members {
        parts.iter().fold(self.members(total).clone(), |rest, part| rest.without(part))
    }

    /// A partition whose parts are totals of further counts, and so are the last to be coarsened.
    pub fn margins(
        &mut self,
        total: CountId,
        parts: impl IntoIterator<Item: Into<Members>>,
    ) -> Vec<CountId> {
        self.partition(total, parts).into_iter().map(|part| self.keep(part, Keep::Margin)).collect()
    }

    /// The cells of a two-way table with these margins, given row by row.
    pub fn cross(
        &mut self,
        rows: &[CountId],
        columns: &[CountId],
        cells: &[impl Into<Members> + Clone],
    ) -> Vec<Vec<CountId>> {
        let lines = rows.iter().zip(cells.chunks(columns.len().max(1)));
        let table: Vec<Vec<CountId>> =
            lines.map(|(row, line)| self.partition(*row, line.iter().cloned())).collect();
        for (position, column) in columns.iter().enumerate() {
            self.sum(*column, table.iter().map(|line| line[position]));
        }
        table
    }
}

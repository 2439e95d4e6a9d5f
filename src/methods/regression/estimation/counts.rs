//! Who is in a regression, and the counts that stand beside its estimates.

use super::model::{ModelRows, Response};
use crate::base::members::Members;
use crate::methods::shared::input::Input;
use crate::methods::shared::person_years::{PersonYears, person_years_among};
use crate::methods::shared::rows::RowStatus;
use crate::methods::shared::terms::Predictor;
use crate::methods::shared::totals::{PersonTotal, totals_among};
use crate::stats::model::robust::LEAST_CLUSTERS;

pub const FEW_CLUSTERS_IN_GROUP: &str =
    "a group that it compares has under 5 people or clusters, too few for a robust error";

#[derive(Clone)]
pub struct GroupCounts {
    pub size: Members,
    /// The entries without the outcome, and those with it.
    pub by_outcome: [Members; 2],
    pub repeated_events: Option<Members>,
    /// For an outcome that is a count.
    pub total: Option<PersonTotal>,
    pub person_years: Option<PersonYears>,
    /// Whether errors are robust, and its rows lie in too few clusters to tell theirs.
    pub has_few_clusters: bool,
}

pub struct ModelData {
    /// The outcome's label.
    pub outcome: String,
    pub response: Response,
    pub all: GroupCounts,
    /// The entries that were left out for a missing value.
    pub incomplete: Members,
}

pub struct VariableCounts<'a> {
    pub predictor: Predictor<'a>,
    /// One for each class and then, if any value is missing, one for those rows.
    pub groups: Vec<GroupCounts>,
}

impl Response {
    pub fn has_time(&self) -> bool {
        matches!(self, Response::TimeToEvent | Response::Count { person_years: Some(_), .. })
    }

    /// Counts the rows in use that are in each of some groups.
    pub fn tally(
        &self,
        input: &Input,
        rows: &ModelRows,
        groups: usize,
        group_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<GroupCounts> {
        let sizes =
            input.frame.tally(groups, |row| rows.analysed.case_of(row).and_then(|_| group_of(row)));
        self.tally_within(input, rows, None, sizes, group_of)
    }

    /// The same, for groups whose sizes are known. With `among`, no other rows are counted.
    fn tally_within(
        &self,
        input: &Input,
        rows: &ModelRows,
        among: Option<&[u32]>,
        sizes: Vec<Members>,
        group_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<GroupCounts> {
        let groups = sizes.len();
        let in_use = |row| rows.analysed.case_of(row).and_then(|_| group_of(row));
        let class_of = |row| Some(usize::from(rows.analysed.case_of(row)?) + 2 * group_of(row)?);
        let by_outcome = match among {
            Some(among) => input.frame.tally_among(among, 2 * groups, class_of),
            None => input.frame.tally(2 * groups, class_of),
        };
        let (totals, years) = match among {
            Some(among) => {
                self.totals(input, among.iter().map(|row| *row as usize), groups, in_use)
            }
            None => self.totals(input, 0..input.frame.rows(), groups, in_use),
        };
        let repeated = input
            .frame
            .has_repeated_events()
            .then(|| rows.analysed.tally_events(input.frame, groups, &group_of));
        let clusters = first_clusters(rows, groups, &group_of);
        let pairs = sizes.into_iter().zip(by_outcome.chunks(2)).enumerate();
        Vec::from_iter(pairs.map(|(group, (size, pair))| {
            // An entry with the outcome may have earlier pieces without it.
            let others =
                if input.frame.has_pieces() { size.without(&pair[1]) } else { pair[0].clone() };
            GroupCounts {
                size,
                by_outcome: [others, pair[1].clone()],
                repeated_events: repeated.as_ref().map(|events| events[group].clone()),
                has_few_clusters: (1..LEAST_CLUSTERS).contains(&clusters[group].len()),
                total: totals.get(group).cloned(),
                person_years: years.get(group).cloned(),
            }
        }))
    }

    /// Each group's total of a count, and its time, if the outcome has them.
    fn totals(
        &self,
        input: &Input,
        rows: impl Iterator<Item = usize> + Clone,
        groups: usize,
        group_of: impl Fn(usize) -> Option<usize>,
    ) -> (Vec<PersonTotal>, Vec<PersonYears>) {
        match self {
            Response::TimeToEvent => {
                (Vec::new(), person_years_among(input, rows, groups, group_of))
            }
            Response::Count { counts, person_years } => {
                let [counts, years] = [Some(counts), person_years.as_ref()].map(|numbers| {
                    let Some(numbers) = numbers else { return Vec::new() };
                    totals_among(input.frame, rows.clone(), groups, |row| {
                        group_of(row).zip(numbers.get(row))
                    })
                });
                (counts, years.into_iter().map(PersonYears::from).collect())
            }
            Response::YesOrNo | Response::Measurement => Default::default(),
        }
    }
}

impl GroupCounts {
    /// Takes away a part of these people.
    fn remove(&mut self, part: &GroupCounts) {
        self.by_outcome = [0, 1].map(|at| self.by_outcome[at].without(&part.by_outcome[at]));
        self.total =
            self.total.take().zip(part.total.as_ref()).map(|(all, part)| all.without(part));
        let years = self.person_years.take().zip(part.person_years.as_ref());
        self.person_years = years.map(|(all, part)| all.without(part));
    }
}

/// The clusters of each group, up to as many as a robust error needs.
fn first_clusters(
    rows: &ModelRows,
    groups: usize,
    group_of: impl Fn(usize) -> Option<usize>,
) -> Vec<Vec<u32>> {
    let mut found = vec![Vec::new(); groups];
    for (row, cluster) in rows.design_rows.iter().zip(rows.clusters().unwrap_or_default()) {
        if let Some(known) = group_of(*row).map(|group| &mut found[group])
            && known.len() < LEAST_CLUSTERS
            && !known.contains(cluster)
        {
            known.push(*cluster);
        }
    }
    found
}

impl ModelData {
    pub fn new(input: &Input, response: Response, rows: &ModelRows) -> ModelData {
        let of_variable = input.frame.variables("outcome").next().map(|variable| &variable.label);
        ModelData {
            outcome: of_variable.unwrap_or_else(|| &input.follow_up().label).clone(),
            all: response.tally(input, rows, 1, |_| Some(0)).swap_remove(0),
            incomplete: input
                .frame
                .count(|row| rows.analysed.statuses[row] == RowStatus::Incomplete),
            response,
        }
    }

    pub fn people(&self) -> u64 {
        self.all.size.people
    }

    /// Whether over 15% have the outcome, so that odds and hazards no longer stand for risks.
    pub fn is_common(&self) -> bool {
        20 * self.all.by_outcome[1].rows > 3 * self.all.size.rows
    }

    pub fn variable<'a>(
        &self,
        input: &Input,
        rows: &ModelRows,
        mut predictor: Predictor<'a>,
    ) -> VariableCounts<'a> {
        let outside = predictor.outside_common_class.take();
        let mut sizes = Vec::from_iter(predictor.classes.iter().map(|class| class.size.clone()));
        let missing = sizes.len();
        let is_missing =
            |row: usize| rows.analysed.case_of(row).is_some() && predictor.class_of(row).is_none();
        // Where an entry is one row, classes that hold everyone leave no value missing.
        let is_everyone = sizes.iter().map(|size| size.rows).sum::<u64>() == self.all.size.rows;
        if (input.frame.has_pieces() || !is_everyone)
            && rows.analysed.used.iter().copied().any(is_missing)
        {
            sizes.push(input.frame.count(is_missing));
        }
        let group_of = |row| Some(predictor.class_of(row).unwrap_or(missing));
        // A difference of sums could leave a rounding error in place of a total of 0.
        let outside = outside.filter(|(_, others)| {
            let cases =
                others.iter().filter(|row| rows.analysed.case_of(**row as usize) == Some(true));
            (cases.count() as u64) < self.all.by_outcome[1].rows && !input.frame.has_pieces()
        });
        let among = outside.as_ref().map(|(_, others)| others.as_slice());
        let mut groups = self.response.tally_within(input, rows, among, sizes, group_of);
        if let Some((common, _)) = outside {
            let mut rest = self.all.clone();
            groups.iter().for_each(|group| rest.remove(group));
            let GroupCounts { size, has_few_clusters, .. } = groups[common].clone();
            groups[common] = GroupCounts { size, has_few_clusters, ..rest };
        }
        VariableCounts { groups, predictor }
    }
}

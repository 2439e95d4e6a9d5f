//! The first rows of a ranking as they were known at the end of each quarter.

use std::ops::RangeInclusive;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::numbers::Numbers;
use crate::methods::shared::disproportion::measures::{SignalMeasures, TwoByTwo};
use crate::methods::shared::input::Input;
use crate::methods::signals::crossing::PairCount;
use crate::methods::signals::members::PairMembers;
use crate::methods::signals::pairs::Pairs;
use crate::methods::signals::quarters::{PairClasses, QuarterlyCounts};
use crate::methods::signals::subjects::ScreenedRows;

const MOST_QUARTERS: usize = 600;

pub(super) struct SignalTrend {
    pub pairs: Vec<PairCount>,
    pub undated: Members,
    /// Without gaps.
    pub quarters: Vec<KnownTables>,
    /// The years of those, and for each pair's drug its reports in each.
    pub years: Vec<i32>,
    pub yearly_reports: Vec<Vec<Members>>,
}

/// Of all who are dated up to the end of a quarter.
pub(super) struct KnownTables {
    pub quarter: i32,
    pub everyone: Members,
    pub members: PairMembers,
    /// For each pair.
    pub measures: Vec<SignalMeasures>,
}

impl SignalTrend {
    pub fn new(
        input: &Input,
        counted: &Pairs,
        pairs: &[PairCount],
        screened: ScreenedRows,
        days: &Numbers,
    ) -> Result<SignalTrend, Diagnostic> {
        if input.is_of_risk_sets() {
            let error = Diagnostic::error(
                "`over:` counts each person once, and risk sets may hold one many times",
            );
            return Err(error
                .at(input.analysis.span_of("over"))
                .help("use the cohort that the sets were drawn from"));
        }
        let classes = PairClasses::new(pairs, screened.strata.count);
        let batches = counted.subjects.as_deref().unwrap_or_default();
        let counts = classes.count(batches, days, input.policy.is_masking());
        let drugs = Vec::from_iter(
            pairs.iter().map(|pair| classes.sides(*pair)[usize::from(counted.is_reversed)]),
        );
        let mut trend = SignalTrend {
            pairs: pairs.to_vec(),
            undated: counts.undated.clone(),
            quarters: Vec::new(),
            years: Vec::new(),
            yearly_reports: vec![Vec::new(); pairs.len()],
        };
        let Some(span) = span_of_quarters(input, &counts, &drugs, classes.everyone()) else {
            return Ok(trend);
        };
        if span.clone().count() > MOST_QUARTERS {
            let help = "some dates are far from the others; leave those out of the cohort";
            return Err(input.past_limit("over", "quarters", MOST_QUARTERS, help));
        }
        let mut known = classes.zeros();
        counts.quarters.range(..span.start()).for_each(|(_, earlier)| known.add(earlier));
        for quarter in span.clone() {
            counts.quarters.get(&quarter).into_iter().for_each(|added| known.add(added));
            let members = classes.members(&known);
            let measures = pairs.iter().zip(&members.cells).map(|(pair, cells)| {
                let table = TwoByTwo {
                    is_reversed: counted.is_reversed,
                    ..classes.table(*pair, cells, &known)
                };
                SignalMeasures::new(table, [None; 2])
            });
            let everyone = known.members[classes.everyone()].clone();
            trend.quarters.push(KnownTables {
                quarter,
                everyone,
                measures: measures.collect(),
                members,
            });
        }
        trend.years = Vec::from_iter(span.start() / 4..=span.end() / 4);
        for year in &trend.years {
            let mut of_year = classes.zeros();
            counts.quarters.range(4 * year..4 * year + 4).for_each(|(_, added)| of_year.add(added));
            for (reports, drug) in trend.yearly_reports.iter_mut().zip(&drugs) {
                reports.push(of_year.members[*drug].clone());
            }
        }
        Ok(trend)
    }

    /// The position of the quarter since which a pair's IC025 has stayed above 0.
    pub fn signal_since(&self, pair: usize) -> Option<usize> {
        let as_signal =
            self.quarters.iter().rev().take_while(|known| known.measures[pair].ic[1] > 0.0);
        Some(self.quarters.len() - as_signal.count()).filter(|first| *first < self.quarters.len())
    }
}

/// From the first with reports of one of the drugs to the last with any. One of few people would date them.
fn span_of_quarters(
    input: &Input,
    counts: &QuarterlyCounts,
    drugs: &[usize],
    everyone: usize,
) -> Option<RangeInclusive<i32>> {
    let having = |classes: &[usize]| {
        let quarters = counts.quarters.iter().filter(|(_, counts)| {
            classes.iter().any(|class| counts.members[*class].people >= input.policy.at_least(1))
        });
        Vec::from_iter(quarters.map(|(quarter, _)| *quarter))
    };
    let with_any = having(&[everyone]);
    let first = *having(drugs).first().or(with_any.first()).filter(|_| !drugs.is_empty())?;
    Some(first..=*with_any.last()?)
}

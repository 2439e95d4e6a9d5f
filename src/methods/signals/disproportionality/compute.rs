//! The ranking among everyone, within groups, and over time.

use super::ranking::{SignalRanking, count_pairs};
use super::shrinkage::Shrinkage;
use super::trend::SignalTrend;
use crate::base::diagnostic::Diagnostic;
use crate::frame::{Item, Items, Values};
use crate::methods::shared::disproportion::prior::Prior;
use crate::methods::shared::groups::{ByGroup, Grouping};
use crate::methods::shared::input::Input;
use crate::methods::signals::crossing::PairCount;
use crate::methods::signals::subjects::{Against, RowStrata, ScreenedRows};

const MOST_GROUPS: usize = 50;
/// So many of the rows shown are compared between groups, and followed over time.
pub(super) const MOST_FOLLOWED: usize = 100;

pub(super) struct SignalResults<'a> {
    pub items: &'a Items,
    /// Those of `against:`.
    pub others: Option<&'a Items>,
    /// Whether the items are reactions, and the outcomes drugs.
    pub is_reversed: bool,
    pub shrinkage: Shrinkage,
    pub overall: SignalRanking,
    pub subgroups: Vec<(ByGroup, SignalRanking)>,
    pub trend: Option<SignalTrend>,
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<SignalResults<'a>, Diagnostic> {
    let frame = input.frame;
    let cases = frame.variables("cases").next().map(|cases| &cases.values);
    let others = frame.items("against");
    let (items, against) = match (frame.items("items"), others, cases) {
        (Some(items), Some(others), _) => (items, Against::Items(others)),
        (Some(items), _, Some(Values::Condition(truths))) => (items, Against::Cases(truths)),
        _ => unreachable!("the signature requires items, and cases or other items"),
    };
    let screened = ScreenedRows { rows: &frame.rows_by_person(), strata: &RowStrata::new(input)? };
    let days = input.numbers("over").filter(|_| !input.is_variant);
    let keeps_subjects = input.policy.is_masking() || days.is_some();
    let mut pairs = count_pairs(input, items, against, screened, keeps_subjects)?;
    let shrinkage = Shrinkage::new(input, &pairs, items, against, screened)?;
    let overall = SignalRanking::new(input, &mut pairs, shrinkage.prior(), &[]);
    let followed = overall.leading(input, MOST_FOLLOWED);
    let trend =
        days.map(|days| SignalTrend::new(input, &pairs, &followed, screened, days)).transpose()?;
    let is_reversed = pairs.is_reversed;
    drop(pairs);
    let subgroups = match input.is_variant {
        true => Vec::new(),
        false => within_groups(input, (items, against), screened, shrinkage.prior(), &followed)?,
    };
    Ok(SignalResults { items, others, is_reversed, shrinkage, overall, subgroups, trend })
}

/// Each known group's ranking, which has the `followed` pairs too.
fn within_groups(
    input: &Input,
    (items, against): (&Items, Against),
    screened: ScreenedRows,
    prior: Option<Prior>,
    followed: &[PairCount],
) -> Result<Vec<(ByGroup, SignalRanking)>, Diagnostic> {
    let Grouping { groups, of_row, .. } = Grouping::of_all(input, MOST_GROUPS)?;
    let mut rows_of_group = vec![Vec::new(); groups.len()];
    for row in screened.rows.iter().take_while(|_| !groups.is_empty()) {
        rows_of_group[of_row[*row]].push(*row);
    }
    let known = groups.into_iter().zip(rows_of_group).filter(|(group, _)| group.is_known);
    let rankings = known.map(|(group, rows)| {
        let screened = ScreenedRows { rows: &rows, ..screened };
        let mut pairs = count_pairs(input, items, against, screened, input.policy.is_masking())?;
        Ok((group, SignalRanking::new(input, &mut pairs, prior, followed)))
    });
    rankings.collect()
}

impl SignalResults<'_> {
    /// Its item and, with `against:`, the other.
    pub fn members_of(&self, pair: PairCount) -> Vec<&Item> {
        let other = self.others.map(|others| &others.items[pair.outcome as usize]);
        [&self.items.items[pair.item as usize]].into_iter().chain(other).collect()
    }

    pub fn key_of(&self, pair: PairCount) -> String {
        Vec::from_iter(self.members_of(pair).iter().map(|item| item.key.as_str())).join(" / ")
    }

    /// For a figure. It leaves out a side that has only one item.
    pub fn short_title(&self, pair: PairCount) -> String {
        let mut titles = Vec::from_iter(self.members_of(pair).iter().map(|item| item.title()));
        match self.others {
            Some(_) if self.items.items.len() == 1 => titles.swap_remove(1),
            Some(others) if others.items.len() == 1 => titles.swap_remove(0),
            _ => titles.join(" / "),
        }
    }
}

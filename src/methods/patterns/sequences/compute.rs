//! Mines the sequences, and counts those that the first are read beside.

use std::collections::BTreeSet;

use super::prefix_span::PrefixSpan;
use crate::base::day::{Day, Step};
use crate::base::diagnostic::Diagnostic;
use crate::frame::Items;
use crate::methods::patterns::entries::{MinedEntries, too_many_patterns};
use crate::methods::patterns::histories::{Histories, positions};
use crate::methods::patterns::ranking::{PatternRanking, PatternRow};
use crate::methods::patterns::settings::RANK_BY;
use crate::methods::patterns::support::SupportCounter;
use crate::methods::patterns::tree::{Pattern, PatternTree};
use crate::methods::shared::flows::{self, ItemFlows};
use crate::methods::shared::input::Input;
use crate::plan::OptionValue;

pub(super) struct SequenceResults<'a> {
    pub entries: MinedEntries<'a>,
    pub ranking: PatternRanking,
    /// The [`companions`] of the rows shown that are not in the ranking.
    pub unranked: Vec<PatternRow>,
    /// Absent with `cases:`.
    pub flows: Option<ItemFlows<'a>>,
    /// Whether only an item's first day counts.
    pub is_first_only: bool,
    pub max_gap: Option<Step>,
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<SequenceResults<'a>, Diagnostic> {
    let entries = MinedEntries::new(input)?;
    let is_first_only = input.analysis.choice("onsets") == Some("first");
    let max_gap = match input.analysis.option("max_gap") {
        Some(OptionValue::Length(gap)) => Some(gap),
        _ => None,
    };
    let limits = entries.limits(input);
    let items = frequent_items(&entries, limits.min_count);
    let numbers = positions(&items, entries.items.items.len());
    let histories = histories(&entries, &numbers, is_first_only);
    let cases = entries.cases as u32;
    let miner =
        PrefixSpan { histories: &histories, items: &items, cases, max_gap, limits: &limits };
    let tree = PatternTree::new(miner.mine().ok_or_else(|| too_many_patterns(input))?);

    let min_length = input.analysis.count("min_length") as u32;
    let kept =
        Vec::from_iter((0..tree.nodes.len()).filter(|at| tree.nodes[*at].length >= min_length));
    let counter = SupportCounter {
        entries: &entries,
        numbers: &numbers,
        max_gap,
        append_history: &|entry, part| {
            part.items.extend(&histories.items[histories.of(entry as u32)]);
            part.days.extend(&histories.days[histories.of(entry as u32)]);
        },
    };
    let demotes = !input.analysis.options.contains_key(RANK_BY.name);
    let ranking = PatternRanking::new(input, &counter, (&tree, &kept), &limits, demotes);
    let unranked = unranked_companions(input, &ranking, &counter);
    let flows =
        (!entries.has_cases).then(|| flows::compute(input, entries.items, ranking.min_count));
    Ok(SequenceResults { entries, ranking, unranked, flows, is_first_only, max_gap })
}

fn dated(items: &Items, row: usize) -> impl Iterator<Item = (Day, usize)> {
    items.of(row).iter().filter_map(|(day, item)| Some(((*day)?, *item as usize)))
}

fn frequent_items(entries: &MinedEntries, min_count: u32) -> Vec<u32> {
    let mut seen = vec![(usize::MAX, 0); entries.items.items.len()];
    for row in &entries.order[..entries.cases] {
        for (_, item) in dated(entries.items, *row) {
            let (latest, count) = &mut seen[item];
            *count += u32::from(std::mem::replace(latest, *row) != *row);
        }
    }
    (0..seen.len() as u32).filter(|item| seen[*item as usize].1 >= min_count).collect()
}

/// Of the items that have a number, with the cases first.
fn histories(entries: &MinedEntries, numbers: &[Option<u32>], is_first_only: bool) -> Histories {
    let mut histories = Histories::default();
    let mut latest = vec![usize::MAX; numbers.len()];
    // Room that is never filled costs nothing, while growing would leave copies behind.
    let most = entries.order.iter().map(|row| entries.items.of(*row).len()).sum();
    histories.items.reserve(most);
    histories.days.reserve(most);
    for row in &entries.order {
        for (day, item) in dated(entries.items, *row) {
            if let Some(number) = numbers[item]
                && (std::mem::replace(&mut latest[item], *row) != *row || !is_first_only)
            {
                histories.items.push(number);
                histories.days.push(day);
            }
        }
        histories.ends.push(histories.items.len() as u32);
    }
    histories
}

/// A sequence's reverse and its single items, which tell whether it is the order that matters.
pub(super) fn companions(pattern: &Pattern) -> Vec<Pattern> {
    let reverse: Pattern = pattern.iter().rev().cloned().collect();
    let mut companions = vec![reverse];
    for item in pattern.iter().flatten() {
        let single = vec![vec![*item]];
        companions.extend((!companions.contains(&single)).then_some(single));
    }
    companions.retain(|other| other != pattern);
    companions
}

fn unranked_companions(
    input: &Input,
    ranking: &PatternRanking,
    counter: &SupportCounter,
) -> Vec<PatternRow> {
    let leaders = ranking.shown(input).iter().filter(|_| counter.entries.has_cases);
    let mut unranked = BTreeSet::from_iter(leaders.flat_map(|row| companions(&row.pattern)));
    ranking.rows.iter().for_each(|row| _ = unranked.remove(&row.pattern));
    let supports = counter.count(&Vec::from_iter(&unranked));
    let rows = unranked.into_iter().zip(supports);
    rows.map(|(pattern, support)| PatternRow::new(counter.entries, pattern, support, [None; 2]))
        .collect()
}

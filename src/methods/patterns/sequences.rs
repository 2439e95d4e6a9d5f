//! `sequences`: items that often occur in one order.

use super::found::{Found, Pattern};
use super::holders::Finder;
use super::prefix_span::{Histories, Miner};
use super::table::{Mined, Table};
use super::{CASES, COLUMNS, MAX_PATTERNS, MIN_SUPPORT, RANK_BY, Subjects, VALUES, VARY, too_many};
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::flows::{self, FLOWS, STEPS};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::plan::{OptionType, OptionValue, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static SEQUENCES: Method = Method {
    signature: Signature {
        name: "sequences",
        summary: "Items that often occur in one order",
        technique: "mined frequent sequences of items with PrefixSpan",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: true },
                meaning: "the items that sequences are made of",
            },
            CASES,
            MIN_SUPPORT,
            Setting {
                name: "min_length",
                role: Role::Option(OptionType::Count { default: 1 }),
                meaning: "the fewest items in a sequence that is reported",
            },
            Setting {
                name: "max_length",
                role: Role::Option(OptionType::Count { default: 6 }),
                meaning: "the most items in a sequence",
            },
            Setting {
                name: "max_gap",
                role: Role::Option(OptionType::Length),
                meaning: "the longest time from one step to the next",
            },
            Setting {
                name: "onsets",
                role: Role::Option(OptionType::Choice {
                    words: &["first", "all"],
                    has_default: true,
                }),
                meaning: "whether only an item's first day counts",
            },
            super::ENTRIES,
            RANK_BY,
            MAX_PATTERNS,
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        at_most_one: &[],
        yields: Yields {
            values: VALUES,
            tables: &[("patterns", COLUMNS), ("beside", COLUMNS), STEPS, FLOWS, VARY],
        },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "patterns", estimate: None },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    super::refuse_dependent_entries(input)?;
    let (subjects, only_first) =
        (Subjects::new(input), input.analysis.choice("onsets") == Some("first"));
    let max_gap = if let Some(OptionValue::Length(gap)) = input.analysis.option("max_gap") {
        Some(gap)
    } else {
        None
    };
    let limits = subjects.limits(input);
    let (items, histories) = histories(&subjects, only_first, limits.least);
    let miner = Miner {
        histories: &histories,
        items: &items,
        cases: subjects.cases as u32,
        max_gap,
        limits: &limits,
    };
    let found = Found::new(miner.mine().ok_or_else(|| too_many(input))?);

    let finder = &Finder { histories, items, max_gap };
    let onsets = if only_first {
        "Each item counts on its first day only"
    } else {
        "Each item counts on all its days"
    };
    let gap = max_gap
        .map(|gap| format!(", and one step follows another within {gap}"))
        .unwrap_or_default();
    let rule = &format!("{onsets}{gap}. “>” means on a later day, and “+” on the same day.");
    let shortest = input.analysis.count("min_length") as u32;
    let kept = (0..found.all.len()).filter(|at| found.all[*at].length >= shortest).collect();
    let mined = Mined {
        subjects: &subjects,
        found: &found,
        kept,
        limits: &limits,
        finder: &|| finder,
        noun: "sequences",
        rule,
        demotes: !input.analysis.options.contains_key(RANK_BY.name),
        has_one_order: only_first && max_gap.is_none(),
    };
    let mut table = Table::new(input, draft, mined);
    table.write(&|_, _, _, _| None, &companions);
    if !subjects.has_cases {
        // With a maximum gap, a step of the diagram need not be a sequence.
        let is_whole = |pattern: &Pattern| {
            pattern.len() <= 2 - usize::from(max_gap.is_some())
                && pattern.iter().all(|set| set.len() == 1)
        };
        let wholes = table.counts.iter().filter(|(pattern, _)| is_whole(pattern));
        let wholes = wholes.map(|(pattern, counts)| (pattern.concat(), counts.with[0])).collect();
        let everyone = table.sizes[0];
        flows::write(input, draft, subjects.items, everyone, limits.least.into(), &wholes);
    }
    Ok(())
}

/// The frequent items, and the histories of those alone.
fn histories(subjects: &Subjects, only_first: bool, least: u32) -> (Vec<u32>, Histories) {
    let dated = |row: &usize| {
        subjects.items.of(*row).iter().filter_map(|(day, item)| Some(((*day)?, *item as usize)))
    };
    let mut seen = vec![(usize::MAX, 0); subjects.items.items.len()];
    for row in &subjects.order[..subjects.cases] {
        dated(row).for_each(|(_, item)| {
            seen[item] = (*row, seen[item].1 + u32::from(seen[item].0 != *row))
        });
    }
    let items: Vec<u32> =
        (0..seen.len() as u32).filter(|item| seen[*item as usize].1 >= least).collect();
    let mut places = vec![None; seen.len()];
    items.iter().zip(0..).for_each(|(item, place)| places[*item as usize] = Some(place));
    let (mut histories, mut latest) = (Histories::default(), vec![usize::MAX; seen.len()]);
    // Room that is never filled costs nothing, while growing would leave copies behind.
    let most = subjects.order.iter().map(|row| subjects.items.of(*row).len()).sum();
    histories.items.reserve(most);
    histories.days.reserve(most);
    for row in &subjects.order {
        for (day, item) in dated(row) {
            if let Some(place) = places[item]
                .filter(|_| std::mem::replace(&mut latest[item], *row) != *row || !only_first)
            {
                histories.items.push(place);
                histories.days.push(day);
            }
        }
        histories.ends.push(histories.items.len() as u32);
    }
    (items, histories)
}

/// A sequence's reverse and its single items, which tell whether it is the order that matters.
fn companions(pattern: &Pattern) -> Vec<Pattern> {
    let reverse: Pattern = pattern.iter().rev().cloned().collect();
    let mut companions = vec![reverse];
    for item in pattern.iter().flatten() {
        let single = vec![vec![*item]];
        companions.extend((!companions.contains(&single)).then_some(single));
    }
    companions.retain(|other| other != pattern);
    companions
}

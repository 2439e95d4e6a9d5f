//! Frequent sets and sequences of items, and how they differ between cases and the others.

mod entries;
mod histories;
mod itemsets;
mod overlaps;
mod ranking;
mod redundancy;
mod sequences;
mod settings;
mod support;
mod table;
mod tree;

pub(super) use itemsets::ITEMSETS;
pub(super) use sequences::SEQUENCES;

//! Queries that count rows and people at once.

use super::tree::*;
use crate::base::members::{BUCKET_FACTOR, BUCKETS};

/// After the keys, for each test, how many rows pass it and then of how many people they are.
pub(super) fn tallies(
    rows: impl Into<FromItem>,
    person: &'static str,
    keys: &[&'static str],
    tests: impl SqlList<SelectItem>,
) -> Select {
    let mut of_person = Vec::new();
    let mut totals = Vec::new();
    for (at, SelectItem { value, alias }) in tests.into_items().into_iter().enumerate() {
        let name = alias.unwrap_or_else(|| format!("test_{at}").into());
        of_person.push(count(int(1).only_if(value)).named(&name));
        totals.push(coalesce(sum(&name), 0).cast(SqlType::BigInt).named(&name));
        totals.push(count(nullif(&name, 0)).named(format!("{}_people", name.as_str())));
    }
    // Grouping by person first takes one pass, where each `count(DISTINCT)` would take its own.
    let each_person = select((keys, of_person)).from(rows).group_by((keys, person));
    select((keys, totals)).from(each_person.alias("each_person")).group_by(keys)
}

/// As [`tallies`], with a row for each bucket of people, whose number follows the keys.
pub(super) fn tallies_by_bucket(
    rows: impl Into<FromItem>,
    keys: &[&'static str],
    tests: impl SqlList<SelectItem>,
) -> Select {
    // The top bits of a multiplicative hash of 32 bits, as in `base::members`.
    let hash = col("person") * int(BUCKET_FACTOR) % (1_u64 << 32);
    let bucket = floor(hash / ((1 << 32) / BUCKETS as u64)).cast(SqlType::BigInt);
    let rows = select(("*", bucket.named("person_bucket"))).from(rows);
    tallies(rows.alias("bucketed"), "person", &[keys, &["person_bucket"]].concat(), tests)
}

/// One of 32 bits, for an id as text.
pub(super) fn person_bit(id: Sql) -> Sql {
    hashed_bit(coalesce(id, string("")))
}

/// Counting the people of a group would shuffle its rows. Each sets a bit instead, so that there
/// are never more bits than people.
pub(super) fn people_bits(id: Sql) -> Sql {
    bit_or(person_bit(id))
}

//! `random`, with the very numbers of `base::random`.
//!
//! No engine has whole numbers that wrap around, so a word of 64 bits is a high and a low half.

use super::lowering::{Lowering, PEOPLE};
use crate::base::random::{MIX_ADDEND, MIX_ROUNDS, mix};
use crate::sql::layers::Layers;
use crate::sql::tree::*;

const HALF: u64 = 1 << 32;
const QUARTER: u64 = 1 << 16;
type WordHalves = [Sql; 2];

#[derive(Default)]
struct WordMixer(Layers);

impl WordMixer {
    fn word(&mut self, high: Sql, low: Sql) -> WordHalves {
        [self.0.define("high", high), self.0.define("low", low)]
    }

    fn with_carry(&mut self, high: Sql, low: Sql) -> WordHalves {
        self.word((high + quotient(&low, HALF)) % HALF, low % HALF)
    }

    /// Itself, exclusive-or itself shifted right.
    fn xor_shifted(&mut self, [high, low]: &WordHalves, shift: u32) -> WordHalves {
        let unit = 1_u64 << shift;
        let shifted = quotient(low, unit) + high % unit * (HALF / unit);
        self.word(xor(high, quotient(high, unit)), xor(low, shifted))
    }

    /// The factor goes in parts of 16 bits, so that no product overflows.
    fn times(&mut self, [high, low]: &WordHalves, factor: u64) -> WordHalves {
        let [a, b, c, d] = [0, 16, 32, 48].map(|shift| (factor >> shift) % QUARTER);
        let upper = high * a + low * c + (high * b + low * d) % QUARTER * QUARTER;
        self.with_carry(upper + quotient(low * b, QUARTER), low * a + low * b % QUARTER * QUARTER)
    }

    fn mixed(&mut self, [high, low]: WordHalves) -> WordHalves {
        let mut word = self.with_carry(high + MIX_ADDEND / HALF, low + MIX_ADDEND % HALF);
        for (shift, factor) in MIX_ROUNDS {
            word = self.xor_shifted(&word, shift);
            if factor != 1 {
                word = self.times(&word, factor);
            }
        }
        word
    }
}

/// A whole id is mixed once, and text once for each byte.
fn hashed_ids(people: &Ident) -> Select {
    let hashing = Ident::from("hashing");
    // The halves of the id's two's complement.
    let low = (col("whole_id") % HALF + HALF) % HALF;
    let high = (quotient(col("whole_id") - &low, HALF) + HALF) % HALF;
    let bytes = when(col("whole_id").is_null(), to_hex("id")).otherwise(string("00"));
    let first = select(("person", bytes.cast(SqlType::Text), coalesce(high, 0), coalesce(low, 0)));

    let mut mixer = WordMixer::default();
    let byte = mixer.0.define("byte", from_hex(substr("bytes", 1, 2)));
    let word = mixer.mixed([col("high"), xor("low", byte)]);
    let unfinished = select("*").from(&hashing).filter(col("bytes").differs(string("")));
    let next = mixer.0.nested(unfinished, select(("person", substr_from("bytes", 3), word)));
    let rounds = union_all([first.from(people), next]);
    let finished =
        select(("person", "high", "low")).from(&hashing).filter(col("bytes").equals(string("")));
    let finished = finished.with_recursive(hashing, &["person", "bytes", "high", "low"], rounds);
    select("*").from(finished.alias("hashed"))
}

impl Lowering<'_> {
    pub(super) fn random(&mut self) -> Sql {
        let comment = "A hash of each id, as two halves of 64 bits.";
        let hashes = self.steps.table("hashed ids", comment, hashed_ids(&self.loaded.people));
        let seed = mix(self.extraction.seed);
        let mut mixer = WordMixer::default();
        let [high, low] = mixer.mixed([col("high"), col("low")]);
        let seeded = mixer.word(xor(high, seed / HALF), xor(low, seed % HALF));
        let [high, low] = mixer.mixed(seeded);
        // The top 53 bits, as a share of 2^53.
        let bits = (high * (1_u64 << 21) + quotient(low, 1_u64 << 11)).cast(SqlType::Double);
        let columns = select(("person", (bits / double((1_u64 << 53) as f64)).named("value")));
        let query = mixer.0.query(self.steps.dialect, select("*").from(hashes), columns);
        let comment = "Each person's `random`, from that and the study's seed.";
        let table = self.steps.table("random", comment, query);
        self.keyed.insert(table.clone(), PEOPLE);
        table.col("value")
    }
}

//! `random`, with the very numbers of `base::random`.
//!
//! No engine has whole numbers that wrap around, so a word of 64 bits is a high and a low half.

use super::Lowering;
use crate::base::random::{MIX_ADDEND, MIX_ROUNDS, mix};
use crate::sql::Dialect;
use crate::sql::layers::Layers;

const HALF: u64 = 1 << 32;
type Word = [String; 2];

struct Mixer(Dialect, Layers);

impl Mixer {
    fn word(&mut self, high: String, low: String) -> Word {
        [self.1.define("high", high), self.1.define("low", low)]
    }

    fn with_carry(&mut self, high: String, low: String) -> Word {
        self.word(
            format!("({high} + {}) % {HALF}", self.0.quotient(&low, HALF)),
            format!("{low} % {HALF}"),
        )
    }

    /// Itself, exclusive-or itself shifted right.
    fn folded(&mut self, [high, low]: &Word, shift: u32) -> Word {
        let (dialect, unit) = (self.0, 1 << shift);
        let shifted =
            format!("({} + {high} % {unit} * {})", dialect.quotient(low, unit), HALF / unit);
        self.word(dialect.xor(high, &dialect.quotient(high, unit)), dialect.xor(low, &shifted))
    }

    /// The factor goes in parts of 16 bits, so that no product overflows.
    fn times(&mut self, [high, low]: &Word, factor: u64) -> Word {
        let [a, b, c, d] = [0, 16, 32, 48].map(|shift| factor >> shift & 0xFFFF);
        let carried = self.0.quotient(&format!("({low} * {b})"), 1 << 16);
        let upper = format!(
            "{high} * {a} + {low} * {c} + ({high} * {b} + {low} * {d}) % 65536 * 65536 + {carried}"
        );
        self.with_carry(upper, format!("({low} * {a} + {low} * {b} % 65536 * 65536)"))
    }

    fn mixed(&mut self, [high, low]: &Word) -> Word {
        let mut word = self.with_carry(
            format!("{high} + {}", MIX_ADDEND / HALF),
            format!("({low} + {})", MIX_ADDEND % HALF),
        );
        for (shift, factor) in MIX_ROUNDS {
            word = self.folded(&word, shift);
            if factor != 1 {
                word = self.times(&word, factor);
            }
        }
        word
    }
}

impl Lowering<'_> {
    pub(super) fn random(&mut self) -> String {
        let (dialect, people) = (self.dialect, &self.loaded.people);
        let new = || Mixer(dialect, Layers::new(dialect));
        let mut mixer = new();
        let byte = mixer.1.define("byte", dialect.read_hexadecimal("substr(bytes, 1, 2)"));
        let [high, low] = mixer.mixed(&["high".to_owned(), dialect.xor("low", &byte)]);
        let next = mixer.1.nested(
            "SELECT * FROM hashing WHERE bytes <> ''",
            &format!("SELECT person, substr(bytes, 3), {high}, {low}"),
        );
        // A whole id is mixed once, and text once for each byte.
        let of_low = format!("(whole_id % {HALF} + {HALF}) % {HALF}");
        let of_high = format!(
            "({} + {HALF}) % {HALF}",
            dialect.quotient(&format!("(whole_id - {of_low})"), HALF)
        );
        let bytes = dialect.as_text(&format!(
            "CASE WHEN whole_id IS NULL THEN {} ELSE '00' END",
            dialect.hexadecimal("id")
        ));
        let query = format!(
            "SELECT * FROM (\nWITH RECURSIVE hashing(person, bytes, high, low) AS (\nSELECT person, {bytes}, coalesce({of_high}, 0), coalesce({of_low}, 0) FROM {people}\nUNION ALL\n{next}\n)\nSELECT person, high, low FROM hashing WHERE bytes = '') AS hashed"
        );
        let keys =
            self.steps.table("hashed ids", "A hash of each id, as two halves of 64 bits.", query);

        let (mut mixer, seed) = (new(), mix(self.extraction.seed));
        let [high, low] = mixer.mixed(&["high".to_owned(), "low".to_owned()]);
        let seeded = mixer.word(
            dialect.xor(&high, &(seed / HALF).to_string()),
            dialect.xor(&low, &(seed % HALF).to_string()),
        );
        let [high, low] = mixer.mixed(&seeded);
        let bits = dialect.as_number(&format!(
            "{high} * {} + {}",
            1 << 21,
            dialect.quotient(&low, 1 << 11)
        ));
        let columns =
            format!("SELECT person, {bits} / {} AS value", dialect.number((1_u64 << 53) as f64));
        let query = mixer.1.query(&format!("SELECT * FROM {keys}"), &columns, "");
        self.steps.table("random", "Each person's `random`, from that and the study's seed.", query)
    }
}

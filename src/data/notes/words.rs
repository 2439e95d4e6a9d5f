//! Splits text into words and signs, and finds runs of them.

use foldhash::HashMap;

use crate::base::random::{fibonacci_hash, mix};

/// A word or a sign.
#[derive(Clone, Copy)]
pub(super) struct Token {
    key: u64,
    pub spacing: Spacing,
}

/// What stands between a token and the one before it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spacing {
    Space,
    /// A line break, and then what looks like the start of a sentence or of an item in a list.
    Line,
    Paragraph,
}

/// Upper case for the bytes of ASCII words, and 0 for all others.
const FOLDED: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] =
            if byte.is_ascii_alphanumeric() { byte.to_ascii_uppercase() } else { 0 };
        byte += 1;
    }
    table
};

/// Times a byte, it is that byte eight times.
const EACH: u64 = u64::from_le_bytes([1; 8]);

/// The top bit of each of eight 7-bit bytes that lies from `first` to `last`. Adding carries into
/// a byte's top bit just where it reaches a bound.
#[inline(always)]
fn bytes_within(bytes: u64, first: u8, last: u8) -> u64 {
    let from_first = bytes + EACH * u64::from(0x80 - first);
    let past_last = bytes + EACH * u64::from(0x7F - last);
    from_first & !past_last & (EACH * 0x80)
}

/// A word's bytes themselves up to eight, and past that a hash of them.
#[derive(Default)]
struct WordKey {
    value: u64,
    length: usize,
}

impl WordKey {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        if self.length.is_multiple_of(8) && self.length > 0 {
            self.value = mix(self.value);
        }
        self.value ^= u64::from(byte) << (8 * (self.length % 8));
        self.length += 1;
    }

    /// The ASCII letters and digits at the start of eight bytes. A loop's end could not be predicted.
    #[inline(always)]
    fn of_start(bytes: &[u8; 8]) -> WordKey {
        let eight = u64::from_le_bytes(*bytes);
        // Clearing bit 5 makes a letter upper case, and `!eight` drops the bytes past ASCII.
        let letters = bytes_within(eight & (EACH * 0x5F), b'A', b'Z') & !eight;
        let digits = bytes_within(eight & (EACH * 0x7F), b'0', b'9') & !eight;
        let others = !(letters | digits) & (EACH * 0x80);
        let before_others = (others & others.wrapping_neg()) >> 7;
        WordKey {
            value: eight & !(letters >> 2) & before_others.wrapping_sub(1),
            length: others.trailing_zeros() as usize / 8,
        }
    }

    fn push_char(&mut self, character: char) {
        character.to_uppercase().for_each(|upper| {
            upper.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| self.push(byte))
        });
    }
}

/// Scripts from here on are written without spaces, so each of their characters is a word.
const FIRST_IDEOGRAPH: char = '\u{2E80}';

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() && character < FIRST_IDEOGRAPH
        || ('\u{300}'..='\u{36F}').contains(&character)
}

/// Whether the text after a line break looks like a new sentence or an item of a list.
#[inline(always)]
fn starts_anew(bytes: &[u8]) -> bool {
    // In UTF-8, bullets and dashes start with 0xE2.
    matches!(bytes, [b'-' | b'*' | 0xE2, ..] | [b'A'..=b'Z', b'a'..=b'z', ..])
}

/// Calls `visit` with each token's key. A hyphen after a word is a space, and a point between digits is no sign.
#[inline(always)]
fn split(text: &str, mut visit: impl FnMut(u64, Spacing)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut breaks = 0;
    while at < bytes.len() {
        let start = at;
        let mut key = bytes[at..].first_chunk().map_or_else(WordKey::default, WordKey::of_start);
        at += key.length;
        if at > start && breaks == 0 && bytes.get(at) == Some(&b' ') {
            visit(key.value, Spacing::Space);
            at += 1;
            continue;
        }
        loop {
            while let Some(folded @ 1..) = bytes.get(at).map(|byte| FOLDED[*byte as usize]) {
                key.push(folded);
                at += 1;
            }
            let next = match bytes.get(at) {
                Some(b'.')
                    if at > start
                        && bytes[at - 1].is_ascii_digit()
                        && bytes.get(at + 1).is_some_and(u8::is_ascii_digit) =>
                {
                    Some('.')
                }
                Some(128..) => text[at..].chars().next().filter(|next| is_in_word(*next)),
                _ => None,
            };
            let Some(next) = next else { break };
            key.push_char(next);
            at += next.len_utf8();
        }
        if at > start {
            at += usize::from(matches!(bytes.get(at), Some(b' ' | b'-')));
        } else {
            let sign = text[at..].chars().next().unwrap_or(' ');
            at += sign.len_utf8();
            breaks += usize::from(sign == '\n' || sign == '\r' && bytes.get(at) != Some(&b'\n'));
            if sign.is_whitespace() || matches!(sign, '\u{2010}' | '\u{2011}') {
                continue;
            }
            key.push_char(if sign == '’' { '\'' } else { sign });
        }
        let spacing = match std::mem::take(&mut breaks) {
            2.. => Spacing::Paragraph,
            1 if starts_anew(&bytes[start..]) => Spacing::Line,
            _ => Spacing::Space,
        };
        visit(key.value, spacing);
    }
}

pub(super) fn read_tokens(text: &str, tokens: &mut Vec<Token>) {
    tokens.clear();
    split(text, |key, spacing| tokens.push(Token { key, spacing }));
}

const FILTER_BITS: u32 = 16;

/// A trie of phrases as runs of tokens, each with a `T`.
pub(super) struct PhraseTrie<T> {
    /// By [`fibonacci_hash`], whether some phrase may start with a token. It spares most look-ups.
    first_tokens: Vec<bool>,
    /// From a node and a token to the next node. Phrases start at 0.
    edges: HashMap<(u32, u64), u32>,
    values: Vec<T>,
}

impl<T: Default> PhraseTrie<T> {
    pub fn new() -> Self {
        let first_tokens = vec![false; 1 << FILTER_BITS];
        PhraseTrie { first_tokens, edges: HashMap::default(), values: vec![T::default()] }
    }

    /// The value of a phrase, which starts as the default.
    pub fn entry(&mut self, phrase: &str) -> &mut T {
        let mut node = 0;
        split(phrase, |key, _| {
            self.first_tokens[fibonacci_hash(key, FILTER_BITS)] |= node == 0;
            node = *self.edges.entry((node, key)).or_insert_with(|| {
                self.values.push(T::default());
                self.values.len() as u32 - 1
            });
        });
        &mut self.values[node as usize]
    }

    #[inline(always)]
    pub fn may_start_with(&self, token: Token) -> bool {
        self.first_tokens[fibonacci_hash(token.key, FILTER_BITS)]
    }

    /// The length and the value of each run at the start of `tokens` that starts some phrase.
    pub fn starts<'a>(&'a self, tokens: &'a [Token]) -> impl Iterator<Item = (usize, &'a T)> {
        let edges = tokens.iter().scan(0, |node, token| {
            *node = *self.edges.get(&(*node, token.key))?;
            Some(&self.values[*node as usize])
        });
        (1..).zip(edges)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_bytes_at_once_give_the_key_of_one_at_a_time() {
        for (place, byte) in (0..8).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
            let mut bytes = *b"aZ09zAm5";
            let mut key = WordKey::default();
            bytes[place] = byte;
            let folded = bytes.iter().map(|byte| FOLDED[*byte as usize]);
            folded.take_while(|byte| *byte != 0).for_each(|byte| key.push(byte));
            let WordKey { value, length } = WordKey::of_start(&bytes);
            assert_eq!((value, length), (key.value, key.length), "{bytes:?}");
        }
    }
}

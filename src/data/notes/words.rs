//! Splits text into words and signs, and numbers those that some phrase has.

use foldhash::HashMap;

use crate::base::random::mix;

/// A word or a sign.
#[derive(Clone, Copy)]
pub(super) struct Token {
    /// 0 for one that no phrase has.
    pub number: u32,
    pub gap: Gap,
}

/// What stands between a token and the one before it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    Space,
    /// A line break, and then what looks like the start of a sentence or of an item in a list.
    Line,
    Paragraph,
}

/// Upper case for the bytes of ASCII words, and 0 for all others.
const FOLDED: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] =
            if byte.is_ascii_alphanumeric() { byte.to_ascii_uppercase() } else { 0 };
        byte += 1;
    }
    table
};

/// A word's bytes themselves up to eight, and past that a hash of them.
#[derive(Default)]
struct Key {
    value: u64,
    length: usize,
}

impl Key {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        if self.length.is_multiple_of(8) && self.length > 0 {
            self.value = mix(self.value);
        }
        (self.value, self.length) = (self.value.rotate_left(8) ^ u64::from(byte), self.length + 1);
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

/// Calls `visit` with each token's key. A hyphen after a word is a space, and a point between digits is no sign.
#[inline(always)]
fn split(text: &str, mut visit: impl FnMut(u64, Gap)) {
    let (bytes, mut at, mut breaks) = (text.as_bytes(), 0, 0);
    let is = |at: usize, test: fn(&u8) -> bool| bytes.get(at).is_some_and(test);
    while at < bytes.len() {
        let (start, mut key) = (at, Key::default());
        loop {
            while let Some(folded @ 1..) = bytes.get(at).map(|byte| FOLDED[*byte as usize]) {
                key.push(folded);
                at += 1;
            }
            let next = match bytes.get(at) {
                Some(b'.')
                    if at > start
                        && bytes[at - 1].is_ascii_digit()
                        && is(at + 1, u8::is_ascii_digit) =>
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
        let starts_anew = || {
            matches!(bytes[start], b'-' | b'*' | 0xE2)
                || is(start, u8::is_ascii_uppercase) && is(start + 1, u8::is_ascii_lowercase)
        };
        visit(
            key.value,
            match std::mem::take(&mut breaks) {
                2.. => Gap::Paragraph,
                1 if starts_anew() => Gap::Line,
                _ => Gap::Space,
            },
        );
    }
}

/// The tokens of all phrases.
#[derive(Default)]
pub(super) struct Lexicon(HashMap<u64, u32>);

impl Lexicon {
    pub fn add(&mut self, phrase: &str) -> Vec<u32> {
        let mut numbers = Vec::new();
        split(phrase, |key, _| {
            let next = self.0.len() as u32 + 1;
            numbers.push(*self.0.entry(key).or_insert(next));
        });
        numbers
    }

    pub fn read(&self, text: &str, tokens: &mut Vec<Token>) {
        tokens.clear();
        split(text, |key, gap| {
            tokens.push(Token { number: self.0.get(&key).copied().unwrap_or(0), gap })
        });
    }
}

/// Phrases as runs of tokens, each with a `T`.
pub(super) struct Phrases<T> {
    /// For each token, the node that it starts, or 0.
    firsts: Vec<u32>,
    later: HashMap<(u32, u32), u32>,
    values: Vec<T>,
}

impl<T: Default> Phrases<T> {
    pub fn new() -> Self {
        Phrases { firsts: Vec::new(), later: HashMap::default(), values: vec![T::default()] }
    }

    /// The value of a phrase, which starts as the default.
    pub fn entry(&mut self, numbers: &[u32]) -> &mut T {
        let mut node = 0;
        for number in numbers.iter().copied() {
            self.firsts.resize(self.firsts.len().max(number as usize + 1), 0);
            let next = if node == 0 {
                &mut self.firsts[number as usize]
            } else {
                self.later.entry((node, number)).or_default()
            };
            if *next == 0 {
                *next = self.values.len() as u32;
                self.values.push(T::default());
            }
            node = *next;
        }
        &mut self.values[node as usize]
    }

    /// The length and the value of each run at the start of `tokens` that starts some phrase.
    #[inline]
    pub fn starts<'a>(&'a self, tokens: &'a [Token]) -> impl Iterator<Item = (usize, &'a T)> {
        let first = self.firsts.get(tokens[0].number as usize).copied().filter(|node| *node != 0);
        let next = |(length, node): &(usize, u32)| {
            Some((length + 1, *self.later.get(&(*node, tokens.get(*length)?.number))?))
        };
        std::iter::successors(first.map(|node| (1, node)), next)
            .map(|(length, node)| (length, &self.values[node as usize]))
    }
}

//! Times of day as text spells them.

use crate::base::day::Time;

/// No zone is further from UTC.
const MOST_HOURS_OF_OFFSET: i64 = 14;

/// A time as it is written, in microseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct WrittenTime {
    since_midnight: i64,
    ahead_of_utc: i64,
}

impl WrittenTime {
    /// From `14:30`, `14:30:15.25`, `2:30 PM` or `2 p.m.`, and any offset. A zone's name is ignored.
    pub fn parse(text: &[u8]) -> Option<WrittenTime> {
        let mut rest = UnparsedTime(text);
        let hour = rest.two_digits()?;
        let minute = rest.after_colon();
        let second = minute.and_then(|_| rest.after_colon());
        let fraction = second.map_or(0, |_| rest.fraction());
        if rest.0.first().is_some_and(u8::is_ascii_digit) {
            return None;
        }
        let hour = match rest.is_afternoon() {
            // SDTM writes an unknown minute as `-`.
            None if minute.is_none() && !matches!(rest.0, [] | [b'Z'] | [b':', b'-', ..]) => {
                return None;
            }
            None => hour,
            Some(false) if hour > 12 => return None,
            Some(true) if hour > 12 => hour,
            Some(is_afternoon) => hour % 12 + 12 * i64::from(is_afternoon),
        };
        let clock = WrittenTime::of(hour, minute.unwrap_or(0), second.unwrap_or(0), fraction)?;
        Some(WrittenTime { ahead_of_utc: rest.offset(), ..clock })
    }

    /// From `930`, `0930` or `093015`.
    pub fn parse_digits(text: &str) -> Option<WrittenTime> {
        let digits = text.strip_suffix(".0").unwrap_or(text);
        let number: i64 =
            digits.bytes().all(|b| b.is_ascii_digit()).then(|| digits.parse().ok())??;
        match digits.len() {
            ..=4 => WrittenTime::of(number / 100, number % 100, 0, 0),
            6 => WrittenTime::of(number / 10_000, number / 100 % 100, number % 100, 0),
            _ => None,
        }
    }

    /// From ISO 8601's basic form, `143015.25+0200`.
    pub fn parse_basic(text: &str) -> Option<WrittenTime> {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let (pairs, rest) = text.as_bytes().split_at(digits);
        WrittenTime::parse(&[&Vec::from_iter(pairs.chunks(2)).join(&b':'), rest].concat())
    }

    /// From what a `date_format` has read.
    pub fn of_parsed(parsed: &jiff::fmt::strtime::BrokenDownTime) -> WrittenTime {
        let time = parsed.to_time().unwrap_or_default();
        let offset = parsed.offset().map_or(0, |offset| offset.seconds());
        WrittenTime {
            since_midnight: time.duration_since(jiff::civil::Time::midnight()).as_micros() as i64,
            ahead_of_utc: i64::from(offset) * Time::SECOND,
        }
    }

    /// `24:00` ends a day, and a leap second is the 60th.
    fn of(hour: i64, minute: i64, second: i64, micros: i64) -> Option<WrittenTime> {
        let within_hour = minute * Time::MINUTE + second * Time::SECOND + micros;
        let is_sound = minute < 60 && second <= 60 && (hour < 24 || hour == 24 && within_hour == 0);
        is_sound.then_some(WrittenTime {
            since_midnight: hour * Time::HOUR + within_hour,
            ahead_of_utc: 0,
        })
    }

    pub fn time(self) -> Option<Time> {
        (self != WrittenTime::default())
            .then(|| Time::from_micros(self.since_midnight - self.ahead_of_utc))
    }
}

/// What has not been read of a time. Each method takes its part from the front, if that is there.
struct UnparsedTime<'a>(&'a [u8]);

impl UnparsedTime<'_> {
    /// One will do.
    fn two_digits(&mut self) -> Option<i64> {
        let (number, rest) = match self.0 {
            [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] => {
                (10 * (tens - b'0') + (ones - b'0'), rest)
            }
            [ones @ b'0'..=b'9', rest @ ..] => (ones - b'0', rest),
            _ => return None,
        };
        self.0 = rest;
        Some(number.into())
    }

    fn after_colon(&mut self) -> Option<i64> {
        let [b':', b'0'..=b'9', ..] = self.0 else { return None };
        self.0 = &self.0[1..];
        self.two_digits()
    }

    /// In whole microseconds. SQL Server puts a colon before it.
    fn fraction(&mut self) -> i64 {
        let [b'.' | b',' | b':', rest @ ..] = self.0 else { return 0 };
        let digits;
        (digits, self.0) = rest.split_at(rest.iter().take_while(|b| b.is_ascii_digit()).count());
        let padded = digits.iter().chain(b"000000").take(6);
        padded.fold(0, |micros, digit| 10 * micros + i64::from(digit - b'0'))
    }

    fn word(&mut self, word: &str) -> bool {
        let split = self.0.split_at_checked(word.len());
        let found = split.filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        found.inspect(|(_, rest)| self.0 = rest).is_some()
    }

    fn spaces(&mut self) {
        while self.word(" ") || self.word("\u{A0}") || self.word("\u{202F}") {}
    }

    /// `None` for a clock of 24 hours.
    fn is_afternoon(&mut self) -> Option<bool> {
        self.0.first()?;
        self.spaces();
        let is_afternoon = self.word("PM") || self.word("P.M");
        let has_half = is_afternoon || self.word("AM") || self.word("A.M");
        has_half.then(|| {
            self.word(".");
            self.spaces();
            is_afternoon
        })
    }

    /// From `+02`, `+0200`, `-05:30` or `UTC+2`.
    fn offset(&mut self) -> i64 {
        _ = self.word("UTC") || self.word("GMT");
        let sign = match self.0.split_off_first() {
            Some(b'+') => 1,
            Some(b'-') => -1,
            _ => return 0,
        };
        let Some(hours @ ..=MOST_HOURS_OF_OFFSET) = self.two_digits() else { return 0 };
        self.word(":");
        sign * (hours * Time::HOUR + self.two_digits().unwrap_or(0) * Time::MINUTE)
    }
}

//! Builds calls of functions: those of standard SQL, and those that each dialect must spell.

use super::expressions::{conversions, int, iso_date, literal, null, string, template};
use super::lists::SqlList;
use super::nodes::{CommonFunction::*, SqlExtension::*, *};
use crate::base::day::{Day, Step};

fn extension(function: impl Into<SqlExtension>, operands: impl SqlList) -> Sql {
    Sql::new(SqlNode::Extension(function.into(), operands.into_items()))
}

macro_rules! functions {
    ($build:ident: $($(#[$doc:meta])* $name:ident($($operand:ident),*) = $form:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name($($operand: impl Into<Sql>),*) -> Sql {
            $build($form, Vec::<Sql>::from([$($operand.into()),*]))
        }
    )*};
}

functions! { template:
    coalesce(value, otherwise) = "coalesce({..})";
    nullif(value, blank) = "nullif({..})";
    abs(number) = "abs({0})";
    floor(number) = "floor({0})";
    ceil(number) = "ceil({0})";
    ln(number) = "ln({0})";
    log10(number) = "log10({0})";
    exp(number) = "exp({0})";
    sqrt(number) = "sqrt({0})";
    power(base, exponent) = "power({..})";
    upper(text) = "upper({0})";
    lower(text) = "lower({0})";
    trim(text) = "trim({0})";
    trim_trailing(text, letters) = "trim(TRAILING {1} FROM {0})";
    year_of(date) = "CAST(EXTRACT(YEAR FROM {0}) AS INT)";
    month_of(date) = "CAST(EXTRACT(MONTH FROM {0}) AS INT)";
    day_of(date) = "CAST(EXTRACT(DAY FROM {0}) AS INT)";
    quarter_of(date) = "CAST(EXTRACT(QUARTER FROM {0}) AS INT)";
    contains(text, part) = "(POSITION({1} IN {0}) > 0)";
    count_rows() = "count(*)";
    count(value) = "count({0})";
    count_distinct(value) = "count(DISTINCT {0})";
    min(value) = "min({0})";
    max(value) = "max({0})";
    sum(number) = "sum({0})";
    median(number) = "percentile_cont(0.5) WITHIN GROUP (ORDER BY {0})";
    row_number() = "row_number()";
    dense_rank() = "dense_rank()";
    lag(value) = "lag({0})";
}

functions! { extension:
    bit_or(bits) = BitOr;
    bool_and(test) = BoolAnd;
    bool_or(test) = BoolOr;
    /// It passes over NULL, as `greatest` does.
    least(one, other) = Least;
    greatest(one, other) = Greatest;
    sign(number) = Sign;
    length(text) = Length;
    lpad(text, length, letter) = Lpad;
    rpad(text, length, letter) = Rpad;
    md5(text) = Md5;
    repeat(text, times) = Repeat;
    replace(text, old, new) = Replace;
    regexp_replace(text, pattern, new) = RegexpReplace;
    right(text, length) = Right;
    split_part(text, separator, number) = SplitPart;
    substr(text, start, length) = Substr;
    substr_from(text, start) = Substr;
    translate(text, old, new) = Translate;
    make_date(year, month, day) = MakeDate;
    /// A site's column as text, without padding, with plain spaces and composed accents, and
    /// without a collation of its own.
    trimmed(column) = Trimmed;
    /// It makes `SS` of `ß`.
    full_upper(text) = FullUpper;
    /// It may leave `ß` where studyc can run the steps, since a run refuses such codes.
    code_upper(code) = CodeUpper;
    /// For ordering text as its bytes do.
    bytewise(text) = Bytewise;
    /// Two digits for each byte of its UTF-8.
    to_hex(text) = ToHex;
    /// Of up to 15 digits.
    from_hex(digits) = FromHex;
    days_between(from, to) = DaysBetween;
    /// The microseconds since midnight of a date or a timestamp.
    time_of_day(moment) = TimeOfDay;
    /// For whole numbers that are not negative.
    quotient(number, divisor) = Quotient;
    xor(one, other) = Xor;
    /// One of 32 bits, by a hash of the text.
    hashed_bit(text) = HashedBit;
    /// In decimals, so that the order of rows cannot change it, unless those have too few places.
    exact_sum(number) = ExactSum;
    /// Differs between the rows of one query.
    row_mark() = RowMark;
}

pub fn least_of(values: impl SqlList) -> Sql {
    extension(Least, values)
}

pub fn greatest_of(values: impl SqlList) -> Sql {
    extension(Greatest, values)
}

pub fn concat_ws(separator: &str, texts: impl SqlList) -> Sql {
    extension(ConcatWs, (string(separator), texts))
}

/// False where it would be unknown.
pub fn holds(test: impl Into<Sql>) -> Sql {
    let test = test.into();
    if test.is_always(false) { test } else { coalesce(test, false) }
}

pub fn null_of(kind: SqlType) -> Sql {
    null().cast(kind)
}

/// For comparing a text with some others whatever the case. Only an `SS` in them needs [`full_upper`].
pub fn upper_against(text: &Sql, others: &[&str]) -> Sql {
    let has_sharp_s = others.iter().any(|other| other.to_uppercase().contains("SS"));
    if has_sharp_s { full_upper(text) } else { upper(text) }
}

/// A pattern that matches just this text.
pub fn literally(text: &str) -> String {
    let marks = text.chars().map(|c| c.is_ascii_punctuation().then_some('\\'));
    marks.zip(text.chars()).flat_map(|(mark, c)| mark.into_iter().chain([c])).collect()
}

/// In a select list, a row for each member.
pub fn each_of(members: impl SqlList) -> Sql {
    extension(EachOf, members)
}

/// In a select list, a row for each part. The third operand is the separator as a pattern.
pub fn each_part(text: Sql, separator: &str) -> Sql {
    extension(EachPart, (text, string(separator), string(literally(separator))))
}

/// A table whose column `n` counts from one number to another. The third operand lies past them.
pub fn series(first: i32, last: i32) -> FromItem {
    let source = FromSource::Function(extension(Series, (first, last, last + 1)));
    FromItem { source, alias: Some("series".into()), columns: vec!["n".into()] }
}

/// The day from which days are numbered.
pub fn epoch() -> Sql {
    iso_date("1970-01-01")
}

conversions! {
    // A day that cannot be written, as the end of an open period, lies far past all that can.
    Day => Sql: |day| match day.is_writable() {
        true => literal(SqlLiteral::Date(day.to_string())),
        false => epoch().plus_days(int(day.number().clamp(-2_000_000, 30_000_000))),
    };
}

impl Sql {
    /// Whether the whole text fits a pattern.
    pub fn matches(&self, pattern: &str) -> Sql {
        extension(Matches, (self, string(format!("^({pattern})$"))))
    }

    /// In a text that fits a pattern, what one of its groups matches, counted from 1.
    pub fn group(&self, pattern: &str, number: usize) -> Sql {
        extension(RegexpGroup, (self, string(format!("^{pattern}$")), Sql::from(number)))
    }

    /// The same for its first groups, with `|` between them. Any other text stays as it is.
    pub fn groups(&self, pattern: &str, count: usize) -> Sql {
        regexp_replace(self, string(format!("^{pattern}$")), literal(SqlLiteral::Groups(count)))
    }

    pub fn plus(&self, step: Step) -> Sql {
        match step {
            _ if step.amount() == 0 => self.clone(),
            Step::Days(days) => self.plus_days(int(days)),
            Step::Months(months) => self.plus_months(int(months)),
        }
    }

    pub fn plus_days(&self, days: impl Into<Sql>) -> Sql {
        let days = days.into();
        match *days.0 {
            SqlNode::Literal(SqlLiteral::Integer(days @ ..0)) => {
                extension(MinusDays, (self, int(-days)))
            }
            _ => extension(PlusDays, (self, days.as_int())),
        }
    }

    /// Clamped to the last day of the month that it lands in.
    pub fn plus_months(&self, months: Sql) -> Sql {
        extension(PlusMonths, (self, months.as_int()))
    }

    fn as_int(&self) -> Sql {
        let is_literal = matches!(*self.0, SqlNode::Literal(SqlLiteral::Integer(_)));
        if is_literal { self.clone() } else { self.cast(SqlType::Int) }
    }
}

//! Numbers that behave as the decimals they were written as, just as `base::decimal` has them.

use super::Value;
use crate::plan::{Arithmetic, Comparison, Maths};
use crate::sql::Dialect;

/// `constant` is the right side, where that is known.
pub(super) fn compare(
    dialect: Dialect,
    left: &Value,
    comparison: Comparison,
    right: &Value,
    constant: Option<f64>,
) -> String {
    let (one, other, symbol) = (&left.sql, &right.sql, symbol(comparison));
    match constant {
        _ if left.is_whole && (right.is_whole || constant.is_some()) => {
            format!("({one} {symbol} {other})")
        }
        Some(0.0) => format!("({one} {symbol} 0)"),
        Some(constant) if constant.abs() < 1e12 => {
            let slack = dialect.number(format!("{}e-13", constant.abs()).parse().unwrap_or(0.0));
            match comparison {
                Comparison::Equal => format!("(abs({one} - {other}) <= {slack})"),
                Comparison::NotEqual => format!("(abs({one} - {other}) > {slack})"),
                Comparison::Less | Comparison::GreaterOrEqual => {
                    format!("({one} {symbol} {other} - {slack})")
                }
                Comparison::Greater | Comparison::LessOrEqual => {
                    format!("({one} {symbol} {other} + {slack})")
                }
            }
        }
        _ => format!(
            "(CASE WHEN {} THEN 0 ELSE {one} - {other} END {symbol} 0)",
            is_close(one, other)
        ),
    }
}

pub(super) fn symbol(comparison: Comparison) -> &'static str {
    if comparison == Comparison::NotEqual { "<>" } else { comparison.symbol() }
}

fn is_close(one: &str, other: &str) -> String {
    format!("abs({one} - {other}) <= least(0.5, 1e-13 * greatest(abs({one}), abs({other})))")
}

/// Engines differ on halves, so none's own rounding is used.
fn rounded(number: &str) -> String {
    format!("sign({number}) * floor(abs({number}) + 0.5)")
}

/// To so many significant digits of `size`.
fn to_digits(dialect: Dialect, number: &str, size: &str, digits: u8) -> String {
    let scale = format!(
        "power({}, least(22, {} - floor(log10({size}))))",
        dialect.number(10.0),
        digits - 1
    );
    format!("sign({number}) * floor(abs({number}) * {scale} + 0.5) / {scale}")
}

pub(super) fn arithmetic(
    dialect: Dialect,
    left: &Value,
    operation: Arithmetic,
    right: &Value,
) -> Value {
    let (one, other, is_whole) = (&left.sql, &right.sql, left.is_whole && right.is_whole);
    let sum = format!("({one} {} {other})", if operation == Arithmetic::Add { '+' } else { '-' });
    let sql = match operation {
        Arithmetic::Multiply => format!("({one} * {other})"),
        Arithmetic::Divide => format!("({one} / nullif({other}, 0))"),
        _ if is_whole => sum,
        _ => {
            let size = format!("greatest(abs({one}), abs({other}))");
            let is_rounded =
                format!("{one} <> 0 AND {other} <> 0 AND {size} >= 1e-8 AND {size} < 1e15");
            format!(
                "CASE WHEN {is_rounded}\n    THEN {}\n    ELSE {sum} END",
                to_digits(dialect, &sum, &size, 15)
            )
        }
    };
    Value::of(sql, [left, right]).whole(is_whole && operation != Arithmetic::Divide)
}

pub(super) fn maths(dialect: Dialect, function: Maths, argument: &Value) -> Value {
    let own = &argument.sql;
    let sql = match function {
        Maths::Floor | Maths::Round if argument.is_whole => own.clone(),
        Maths::Log => format!("ln(CASE WHEN {own} > 0 THEN {own} END)"),
        Maths::Sqrt => format!("sqrt(CASE WHEN {own} >= 0 THEN {own} END)"),
        Maths::Exp => {
            format!("CASE WHEN {own} < -745.13 THEN 0 WHEN {own} < 709.78 THEN exp({own}) END")
        }
        Maths::Abs => format!("abs({own})"),
        // 4.35 * 100 is 434.99999999999994 in binary, and must still round down to 435.
        Maths::Floor => {
            dialect.as_number(&format!("floor({own} + least(1e-13 * abs({own}), 0.25))"))
        }
        Maths::Round => dialect.as_number(&rounded(&format!(
            "({own} + sign({own}) * least(1e-13 * abs({own}), 0.25))"
        ))),
    };
    let is_whole = matches!(function, Maths::Floor | Maths::Round)
        || function == Maths::Abs && argument.is_whole;
    Value::of(sql, [argument]).whole(is_whole)
}

/// Without the noise of its last binary digits.
pub(super) fn shown(dialect: Dialect, number: &Value) -> Value {
    number.map(|own| {
        // PostgreSQL's decimals keep only 15 digits of a double.
        let [exact, huge] =
            ["BIGINT", "DECIMAL(38, 0)"].map(|kind| dialect.as_text(&format!("CAST({own} AS {kind})")));
        let whole = format!("CASE WHEN abs({own}) < 9e18 THEN {exact} ELSE {huge} END");
        let near = dialect.as_text(&to_digits(dialect, own, &format!("abs({own})"), 13));
        match number.is_whole {
            true => whole,
            false => format!("CASE WHEN {own} = floor({own}) THEN {whole} ELSE regexp_replace({near}, '[.]0$', '') END"),
        }
    })
}

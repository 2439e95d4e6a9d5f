//! The rules of [`crate::base::code::read`] as SQL.

use super::tree::*;
use crate::base::code::read::LENGTH;

/// Of a code that is trimmed.
pub(super) fn normal_form(code: &Sql, hierarchical: bool) -> Sql {
    let code = replace(code, '…', string("..."));
    let stem = rpad(substr(&code, 1, length(&code) - 2), LENGTH, '.');
    let ends_in_term = length(&code).lt(LENGTH + 2).and(code.matches("[0-9A-Za-z]+[.]+[0-9]{2}"));
    let padded = when(code.matches("[0-9]{1,5}[.]0"), &stem)
        .when(ends_in_term, concat((stem, right(&code, 2))))
        .when(length(&code).between(1, LENGTH), rpad(&code, LENGTH, '.'))
        .otherwise(code);
    if hierarchical { trim_trailing(padded, '.') } else { padded }
}

pub(super) fn has_term(code: &Sql) -> Sql {
    code.matches("[ -~]{5}[0-9][0-9A-Za-z]")
}

fn without_term(code: &Sql) -> Sql {
    trim_trailing(when(has_term(code), substr(code, 1, LENGTH)).otherwise(code), '.')
}

/// Terms count only if both codes have one.
pub(super) fn is_same(one: &Sql, other: &Sql) -> Sql {
    when(has_term(one).and(has_term(other)), one.equals(other))
        .otherwise(without_term(one).equals(without_term(other)))
}

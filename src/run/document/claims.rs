//! Checks `expect` lines and fills in `text` blocks, from published results only.

use std::collections::BTreeMap;

use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{nearest, same_letters};
use crate::plan::{Address, Claim, Comparison, Expected, TextPiece};
use crate::results::{CheckedClaim, Format, Passage, Policy, Published, Shown, Verdict};

pub(super) type ResultsByName = BTreeMap<String, Published>;

/// The cell, or else a note on why there is no such row.
fn look_up<'a>(address: &Address, results: &'a ResultsByName) -> Result<&'a Shown, String> {
    let published = &results[&address.owner];
    let Some((table, key)) = &address.row else {
        return Ok(published.field(&published.layout().values, &address.field));
    };
    let rows = published.rows(table);
    // A key that is an expression is spaced as `studyc fmt` has it, and an address need not be.
    let bare = |text: &str| text.replace(' ', "");
    let alike = Vec::from_iter(rows.iter().filter(|(found, _)| bare(found) == bare(key)));
    if let Some((_, fields)) = alike.iter().find(|(found, _)| found == key || alike.len() == 1) {
        return Ok(published.field(fields, &address.field));
    }
    if published.layout().withheld_tables.contains(&table.as_str()) {
        return Ok(&Shown::Withheld);
    }
    let keys = rows.iter().map(|(key, _)| key.as_str());
    let advice = match nearest(key, keys.clone()) {
        Some(near) => format!("did you mean {near:?}?"),
        None if rows.is_empty() => "it is empty".to_owned(),
        None => format!(
            "its keys start {:?}, and rare or low-ranked rows are left out",
            keys.take(3).collect::<Vec<_>>()
        ),
    };
    Err(format!("`{table}` has no row {key:?}; {advice}"))
}

pub(super) fn check(
    claim: &Claim,
    results: &ResultsByName,
    policy: Policy,
    errors: &mut Vec<Diagnostic>,
) -> CheckedClaim {
    let Judgement { found, verdict, reason } = match look_up(&claim.address, results) {
        Ok(shown) => judge(claim, shown, policy),
        Err(note) => unchecked("no such row", note),
    };
    if verdict.is_failure() {
        let message = if verdict == Verdict::Broken {
            "this claim does not hold"
        } else {
            "this claim cannot be checked"
        };
        errors.push(Diagnostic::error(message).label(claim.span, reason));
    }
    let stated = format!("{} {}", claim.comparison.symbol(), claim.written);
    CheckedClaim {
        address: claim.address.to_string(),
        stated,
        found,
        verdict,
        description: claim.description.clone(),
    }
}

struct Judgement {
    found: String,
    verdict: Verdict,
    reason: String,
}

fn unchecked(found: impl ToString, reason: impl Into<String>) -> Judgement {
    Judgement { found: found.to_string(), verdict: Verdict::CannotBeChecked, reason: reason.into() }
}

fn judged(found: String, holds: bool) -> Judgement {
    let verdict = if holds { Verdict::Holds } else { Verdict::Broken };
    Judgement { reason: format!("the result is {found}"), found, verdict }
}

fn judge(claim: &Claim, shown: &Shown, policy: Policy) -> Judgement {
    let comparison = claim.comparison;
    match (shown, &claim.expected, shown.number()) {
        (Shown::Masked, ..) => {
            let least = policy.min_cell;
            unchecked("masked", format!("the result is masked, to protect counts under {least}"))
        }
        (Shown::Withheld, ..) => Judgement { verdict: Verdict::NotJudged, ..unchecked(shown, "") },
        (Shown::Undefined, ..) => {
            unchecked("undefined", "the result is undefined; the report says why")
        }
        (Shown::Truth(truth), ..) => {
            let written = claim.written.trim_matches('"');
            let mut spellings = [["false", "no", "0"], ["true", "yes", "1"]].into_iter();
            match spellings.position(|words| words.iter().any(|word| same_letters(word, written))) {
                Some(stated) => {
                    judged(truth.to_string(), comparison.holds(usize::from(*truth).cmp(&stated)))
                }
                None => unchecked(truth, "the result is true or false"),
            }
        }
        (_, Expected::Text(text), Some(_)) if !text.ends_with("inf") => {
            unchecked(shown, "the result is a number, not text")
        }
        (_, Expected::Text(text), number) => {
            let found = number.map_or_else(|| shown.to_string(), |number| number.to_string());
            let is_same = same_letters(&found, text);
            judged(found, is_same == (comparison == Comparison::Equal))
        }
        (_, Expected::Number { .. }, None) => unchecked(shown, "the result is text, not a number"),
        (_, &Expected::Number { value, decimals, percent }, Some(number)) => {
            let scale =
                if percent && shown.format() != Some(Format::Percent) { 100.0 } else { 1.0 };
            let unit = if percent { "%" } else { "" };
            let number = scale * number;
            let Some(step) = shown.step().map(|step| scale * step) else {
                let holds = holds(number, comparison, value, decimals);
                return judged(spelt(number, decimals) + unit, holds);
            };
            let found = format!("{}{unit}, to the nearest {}", show(number), show(step));
            match holds_if_rounded(number, step, comparison, value, decimals) {
                Some(holds) => judged(found, holds),
                None => unchecked(
                    &found,
                    format!("the result is {found}, which may lie on either side"),
                ),
            }
        }
    }
}

/// `=` holds if the number rounds to the digits written. An exact half may go either way, since
/// papers differ in how they round it.
fn holds(number: f64, comparison: Comparison, stated: f64, decimals: i32) -> bool {
    let allowance = 0.5 * libm::pow(10.0, -f64::from(decimals));
    let rounds_to_it = (number - stated).abs() <= allowance + 1e-14 * stated.abs();
    match comparison {
        Comparison::Equal => rounds_to_it,
        Comparison::NotEqual => !rounds_to_it,
        _ => comparison.holds(crate::base::decimal::compare(number, stated)),
    }
}

/// `=` holds if a number that rounds to the published one also rounds to the digits written. Any other
/// comparison must come out the same for all such numbers.
fn holds_if_rounded(
    number: f64,
    step: f64,
    comparison: Comparison,
    stated: f64,
    decimals: i32,
) -> Option<bool> {
    let reach = step / 2.0 * (1.0 - 1e-6);
    let nearest = stated.clamp(number - reach, number + reach);
    let verdict = |number: f64| holds(number, comparison, stated, decimals);
    match comparison {
        Comparison::Equal | Comparison::NotEqual => Some(verdict(nearest)),
        _ => Some(verdict(number - reach)).filter(|low| *low == verdict(number + reach)),
    }
}

/// With two more digits than the claim has.
fn spelt(number: f64, decimals: i32) -> String {
    match number.abs() {
        size if size.is_infinite() || size.fract() == 0.0 => show(number),
        size if size < 1e-4 => format!("{number:.3e}"),
        size => format!(
            "{number:.*}",
            (decimals.clamp(0, 12) + 2).max(2 - libm::log10(size) as i32) as usize
        ),
    }
}

pub(super) fn fill(
    pieces: &[TextPiece],
    results: &ResultsByName,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Passage> {
    let passages = pieces.iter().map(|piece| match piece {
        TextPiece::Markdown(text) => Passage::Markdown(text.clone()),
        TextPiece::Literal(text) => Passage::Literal(text.clone()),
        TextPiece::Result(address) => Passage::Literal(match look_up(address, results) {
            Ok(Shown::Masked) => "[masked]".to_owned(),
            Ok(Shown::Withheld) => "[withheld]".to_owned(),
            Ok(Shown::Undefined) => "[undefined]".to_owned(),
            Ok(shown) => shown.to_string(),
            Err(note) => {
                warnings.push(Diagnostic::warning("this text has a gap").label(address.span, note));
                "[no such row]".to_owned()
            }
        }),
    });
    passages.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_result_is_judged_to_its_step() {
        let verdict = |comparison, stated| holds_if_rounded(1.35, 0.05, comparison, stated, 2);
        let equal = [1.32, 1.33, 1.37, 1.38].map(|stated| verdict(Comparison::Equal, stated));
        assert_eq!(equal, [false, true, true, false].map(Some));
        let greater = [1.32, 1.34, 1.38].map(|stated| verdict(Comparison::Greater, stated));
        assert_eq!(greater, [Some(true), None, Some(false)]);
    }

    #[test]
    fn equality_goes_by_the_digits_written() {
        let equals = |number, stated, decimals| holds(number, Comparison::Equal, stated, decimals);
        assert!(
            equals(1.3549, 1.35, 2)
                && equals(1.3451, 1.35, 2)
                && equals(2.798, 2.80, 2)
                && equals(1.24e-30, 1.2e-30, 31)
        );
        assert!(
            !equals(1.3551, 1.35, 2)
                && !equals(2.79, 2.80, 2)
                && !equals(1.26e-30, 1.2e-30, 31)
                && !equals(f64::INFINITY, 1.0, 0)
        );
        assert!(
            !holds(1.0, Comparison::Less, 1.0, 0)
                && holds(f64::INFINITY, Comparison::Greater, 1.0, 0)
        );
    }
}

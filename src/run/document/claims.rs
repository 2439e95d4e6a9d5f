//! Checks `expect` lines, against published results only.

use super::address_words::address_words;
use super::addresses::{ResultsByName, look_up};
use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::same_letters;
use crate::plan::{Claim, Comparison, Expected, Plan};
use crate::results::{CheckedClaim, Format, Policy, Shown, Verdict};

pub(super) fn check(
    claim: &Claim,
    plan: &Plan,
    results: &ResultsByName,
    policy: Policy,
    errors: &mut Vec<Diagnostic>,
) -> CheckedClaim {
    let address = &claim.address;
    let Judgement { found, verdict, reason } = match look_up(address, &address.field, results) {
        Ok(found) => judge(claim, found.shown, policy),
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
        address: address.to_string(),
        subject: address_words(address, plan, &results[&address.owner]),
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

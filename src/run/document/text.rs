//! Fills in `text` blocks, from published results only.

use super::addresses::{FoundCell, ResultsByName, look_up};
use crate::base::diagnostic::Diagnostic;
use crate::plan::{Address, Arithmetic, Formula, TextPiece, is_difference};
use crate::results::{Derived, Passage, Shown};

struct TextFiller<'a> {
    results: &'a ResultsByName,
    warnings: &'a mut Vec<Diagnostic>,
}

/// What stands in the text, in brackets, for a number that is not there.
type Absence = &'static str;

pub(super) fn fill(
    pieces: &[TextPiece],
    results: &ResultsByName,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Passage> {
    let mut filler = TextFiller { results, warnings };
    Vec::from_iter(pieces.iter().map(|piece| {
        let filled = match piece {
            TextPiece::Markdown(text) => return Passage::Markdown(text.clone()),
            TextPiece::Literal(text) => Ok(text.clone()),
            TextPiece::Result(address) => filler
                .printed(address, &address.field)
                .map(|(shown, unit)| format!("{shown}{unit}")),
            TextPiece::Interval(address, limits) => filler.interval(address, *limits),
            TextPiece::Arithmetic(formula, decimals) => filler.arithmetic(formula, *decimals),
        };
        Passage::Literal(filled.unwrap_or_else(|absence| format!("[{absence}]")))
    }))
}

fn present(shown: &Shown) -> Result<(), Absence> {
    match shown {
        Shown::Masked => Err("masked"),
        Shown::Withheld => Err("withheld"),
        Shown::Undefined => Err("undefined"),
        _ => Ok(()),
    }
}

impl<'a> TextFiller<'a> {
    fn warn(&mut self, address: &Address, note: String) {
        self.warnings.push(Diagnostic::warning("this text has a gap").label(address.span, note));
    }

    fn find(&mut self, address: &Address, field: &str) -> Result<FoundCell<'a>, Absence> {
        let found = look_up(address, field, self.results).map_err(|note| {
            self.warn(address, note);
            "no such row"
        })?;
        present(found.shown).map(|()| found)
    }

    /// As the tables have it, with any unit that they have in a heading.
    fn printed(
        &mut self,
        address: &Address,
        field: &str,
    ) -> Result<(Shown, &'static str), Absence> {
        let FoundCell { shown, cell } = self.find(address, field)?;
        let percentage = cell.and_then(|cell| self.results[&address.owner].percentage(cell));
        let (shown, unit) =
            percentage.map_or((shown.clone(), ""), |(it, unit)| (it, unit.suffix()));
        present(&shown).map(|()| (shown, unit))
    }

    /// One "about" serves for the estimate and its limits.
    fn interval(&mut self, address: &Address, limits: [&str; 2]) -> Result<String, Absence> {
        let (estimate, unit) = self.printed(address, &address.field)?;
        let mut is_about = estimate.is_coarse();
        let limits = limits.map(|field| {
            let (limit, _) = self.printed(address, field)?;
            let text = match &limit {
                Shown::Rounded(rounded) if is_about => rounded.digits(),
                _ => limit.to_string(),
            };
            is_about |= limit.is_coarse();
            Ok::<_, Absence>(text)
        });
        let link = if is_difference(&address.field) { " to " } else { "–" };
        Ok(match limits {
            [Ok(lower), Ok(upper)] => format!("{estimate}{unit} ({lower}{link}{upper})"),
            [Err(absence), _] | [_, Err(absence)] => {
                format!("{estimate}{unit} (interval {absence})")
            }
        })
    }

    fn arithmetic(
        &mut self,
        formula: &Formula,
        decimals: Option<usize>,
    ) -> Result<String, Absence> {
        let shown = self.evaluate(formula)?.shown(decimals);
        present(&shown).map(|()| shown.to_string())
    }

    fn evaluate(&mut self, formula: &Formula) -> Result<Derived, Absence> {
        match formula {
            Formula::Number(number) => Ok(Derived::exact(*number)),
            Formula::Result(address) => {
                let shown = self.find(address, &address.field)?.shown;
                Derived::of(shown).map_err(|_| {
                    self.warn(
                        address,
                        "arithmetic takes numbers, and this result is none".to_owned(),
                    );
                    "undefined"
                })
            }
            Formula::Negative(value) => self.evaluate(value).map(Derived::negated),
            Formula::Absolute(value) => self.evaluate(value).map(Derived::absolute),
            Formula::Chain(first, rest) => {
                rest.iter().try_fold(self.evaluate(first)?, |left, (operation, right)| {
                    let right = self.evaluate(right)?;
                    Ok(match operation {
                        Arithmetic::Add => left.plus(right),
                        Arithmetic::Subtract => left.plus(right.negated()),
                        Arithmetic::Multiply => left.times(right),
                        Arithmetic::Divide => left.over(right),
                        Arithmetic::Power => unreachable!("a text's grammar has no powers"),
                    })
                })
            }
        }
    }
}

//! `text` blocks: the results that they quote, with intervals and arithmetic.

use super::addresses::{address_owner, checked_address};
use crate::base::text::in_quotes;
use crate::compile::expressions::Lowerer;
use crate::compile::prelude::*;
use crate::compile::values::Value;

const FUNCTIONS: [&str; 3] = ["abs", "interval", "round"];
const MOST_DECIMALS: f64 = 12.0;

pub fn compile_text(
    lowerer: &mut Lowerer,
    title: &Word,
    pieces: &[WrittenPiece],
) -> Option<OutlinePart> {
    let pieces = all(pieces.iter().map(|piece| match piece {
        WrittenPiece::Markdown(text) => Some(TextPiece::Markdown(text.clone())),
        WrittenPiece::Quoted(written) => quoted(lowerer, written),
    }))?;
    Some(OutlinePart::Text { title: title.text.clone(), pieces })
}

fn quoted(lowerer: &mut Lowerer, written: &WrittenFormula) -> Option<TextPiece> {
    match written {
        WrittenFormula::Result(address) => checked_address(lowerer, address).map(TextPiece::Result),
        WrittenFormula::Param(name) => {
            param(lowerer, name)?.constant_text(&lowerer.builder).map(TextPiece::Literal)
        }
        WrittenFormula::Row { owner, table, key, span } => {
            let address = main_estimate(lowerer, [owner, table, key], *span)?;
            interval(lowerer, &address)
        }
        WrittenFormula::Call { function, arguments } if function.text == "interval" => {
            let [WrittenFormula::Result(address)] = &arguments[..] else {
                let error = error!(function.span, "`interval` takes one estimate");
                return lowerer
                    .fail(error.help("write it as `interval(m.contrast[\"row\"].ratio)`"));
            };
            interval(lowerer, address)
        }
        WrittenFormula::Call { function, arguments } if function.text == "round" => {
            let (value, decimals) = match &arguments[..] {
                [value] => (value, 0),
                [value, WrittenFormula::Number(decimals)]
                    if decimals.fract() == 0.0 && *decimals <= MOST_DECIMALS =>
                {
                    (value, *decimals as usize)
                }
                _ => {
                    let error = error!(
                        function.span,
                        "`round` takes a number, and from 0 to {MOST_DECIMALS} decimals"
                    );
                    return lowerer
                        .fail(error.help("write it as `round(100 * m.events / m.n, 1)`"));
                }
            };
            Some(TextPiece::Arithmetic(formula(lowerer, value)?, Some(decimals)))
        }
        _ => Some(TextPiece::Arithmetic(formula(lowerer, written)?, None)),
    }
}

fn formula(lowerer: &mut Lowerer, written: &WrittenFormula) -> Option<Formula> {
    Some(match written {
        WrittenFormula::Number(number) => Formula::Number(*number),
        WrittenFormula::Result(address) => Formula::Result(checked_address(lowerer, address)?),
        WrittenFormula::Param(name) => match param(lowerer, name)?.constant(&lowerer.builder) {
            Some(Constant::Number(number)) => Formula::Number(number.0),
            _ => return lowerer.fail(error!(name.span, "`{}` is not a plain number", name.text)),
        },
        WrittenFormula::Row { owner, table, key, span } => {
            let estimate = main_estimate(lowerer, [owner, table, key], *span)?;
            let address = checked_address(lowerer, &estimate)?;
            let error = error!(*span, "arithmetic takes numbers, and this is a whole row");
            return lowerer.fail(error.edit("name its column", *span, address.to_string()));
        }
        WrittenFormula::Negative(value) => Formula::Negative(Box::new(formula(lowerer, value)?)),
        WrittenFormula::Chain(first, rest) => {
            let first = formula(lowerer, first);
            let rest = rest.iter();
            let rest =
                all(rest.map(|(sign, value)| Some((arithmetic(*sign), formula(lowerer, value)?))));
            Formula::Chain(Box::new(first?), rest?)
        }
        WrittenFormula::Call { function, arguments } => match &arguments[..] {
            [value] if function.text == "abs" => {
                Formula::Absolute(Box::new(formula(lowerer, value)?))
            }
            _ => return lowerer.fail(misused(function)),
        },
    })
}

fn arithmetic(sign: Operator) -> Arithmetic {
    match sign {
        Operator::Plus => Arithmetic::Add,
        Operator::Minus => Arithmetic::Subtract,
        Operator::Times => Arithmetic::Multiply,
        Operator::Divided => Arithmetic::Divide,
        Operator::Power => Arithmetic::Power,
    }
}

fn misused(Word { text, span }: &Word) -> Diagnostic {
    match text.as_str() {
        "abs" => error!(*span, "`abs` takes one number"),
        "interval" | "round" => error!(*span, "`{text}` says how a result is printed")
            .help("put it around all that stands between `{{` and `}}`"),
        _ => error!(*span, "a text has no function `{text}`").suggest(*span, text, FUNCTIONS),
    }
}

fn param(lowerer: &mut Lowerer, Word { text, span }: &Word) -> Option<Value> {
    let params = lowerer.names.params();
    if !params.contains(&text.as_str()) && !lowerer.names.is_excused(text) {
        let error = error!(*span, "`{text}` is not a `param`");
        return lowerer
            .fail(error.suggest(*span, text, params).help("a result has a dot, as in `adults.n`"));
    }
    lowerer.resolve(lowerer.names.position(text)?, *span)
}

/// The analysis that an address is in, with the columns of its table or the names of its values.
fn fields<'l>(
    lowerer: &'l mut Lowerer,
    owner: &Word,
    table: Option<&Word>,
) -> Option<(&'l Analysis, &'static [&'static str])> {
    let Value::Analysis(position) = address_owner(lowerer, owner)? else { return None };
    let analysis = &lowerer.builder.analyses[position];
    let Some(table) = table else { return Some((analysis, analysis.values())) };
    let mut tables = analysis.tables().into_iter().chain(analysis.method.yields.tables.to_vec());
    Some((analysis, tables.find(|(name, _)| *name == table.text)?.1))
}

/// The address that a row stands for. That its table exists is left to be checked.
fn main_estimate(
    lowerer: &mut Lowerer,
    [owner, table, key]: [&Word; 3],
    span: Span,
) -> Option<WrittenAddress> {
    let found = fields(lowerer, owner, Some(table));
    let column = match found.map(|(analysis, columns)| (analysis.main_estimate(columns), columns)) {
        Some((Some(estimate), _)) => estimate,
        Some((None, columns)) => {
            let example =
                format!("{}.{}[{}].{}", owner.text, table.text, in_quotes(&key.text), columns[0]);
            let error = error!(span, "`{}` has no estimate with an interval", table.text);
            return lowerer.fail(error.help(format!("name a column, as in `{example}`")));
        }
        None => COHORT_YIELDS.tables[0].1[0],
    };
    let field = Word { text: column.to_owned(), span };
    let row = Some((table.clone(), key.clone()));
    Some(WrittenAddress { owner: owner.clone(), row, field, span })
}

fn interval(lowerer: &mut Lowerer, written: &WrittenAddress) -> Option<TextPiece> {
    let address = checked_address(lowerer, written)?;
    let table = written.row.as_ref().map(|(table, _)| table);
    let found = fields(lowerer, &written.owner, table);
    match found.and_then(|(analysis, columns)| analysis.limits_of(columns, &address.field)) {
        Some(limits) => Some(TextPiece::Interval(address, limits)),
        None => {
            let error = error!(address.span, "`{}` has no interval", address.field);
            lowerer.fail(error.help(format!("quote the number alone, as `{address}`")))
        }
    }
}

//! `expect` lines and `text` blocks, with their addresses checked against what each method yields.

use super::comparisons::comparison;
use super::value::Value;
use super::{Compiler, all};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{in_quotes, join, nearest};
use crate::plan::*;
use crate::syntax::tree::{self, Body, Comparator, Word};

impl Compiler<'_> {
    pub(super) fn text(&mut self, title: &Word, pieces: &[tree::TextPiece]) -> Option<Part> {
        let pieces = all(pieces.iter().map(|piece| match piece {
            tree::TextPiece::Markdown(text) => Some(TextPiece::Markdown(text.clone())),
            tree::TextPiece::Result(address) => self.address(address).map(TextPiece::Result),
            tree::TextPiece::Param(name) => self.param_text(name).map(TextPiece::Literal),
        }))?;
        Some(Part::Text { title: title.text.clone(), pieces })
    }

    fn param_text(&mut self, Word { text, span }: &Word) -> Option<String> {
        let params = self.names.those(|body| matches!(body, Body::Param(_)));
        if !params.contains(&text.as_str()) && !self.names.is_excused(text) {
            let error = Diagnostic::error(format!("`{text}` is not a `param`")).at(*span);
            return self.fail(
                error.suggest(*span, text, params).help("a result has a dot, as in `adults.n`"),
            );
        }
        let value = self.resolve(self.names.position(text)?, *span)?;
        self.constant_text(&value)
    }

    pub(super) fn claim(
        &mut self,
        address: &tree::Address,
        comparator: Comparator,
        expected: &tree::Expected,
        description: &Option<String>,
    ) -> Option<Claim> {
        let (address, comparison) = (self.address(address)?, comparison(comparator));
        let (expected, Word { span, .. }) = match expected {
            tree::Expected::Number(word) => (stated_number(&word.text), word),
            tree::Expected::Text(word)
                if matches!(comparison, Comparison::Equal | Comparison::NotEqual) =>
            {
                (Expected::Text(word.text.clone()), word)
            }
            tree::Expected::Text(word) => {
                return self.fail(
                    Diagnostic::error(format!("`{}` needs a number", comparison.symbol()))
                        .at(word.span),
                );
            }
        };
        let (written, span) = (self.written(*span), address.span.to(*span));
        Some(Claim {
            address,
            comparison,
            expected,
            written,
            description: description.clone(),
            span,
        })
    }

    fn address(&mut self, address: &tree::Address) -> Option<Address> {
        let tree::Address { owner, row, field, span } = address;
        let (yields, cohort) = match self.owner(owner)? {
            Value::Cohort(id) => (&COHORT_YIELDS, Some(id)),
            Value::Analysis(position) => (&self.analyses[position].method.yields, None),
            other => {
                return self.fail(self.mismatch("a cohort or an analysis", &other, owner.span));
            }
        };
        let (kind, known) = match row {
            None if yields.columns(&field.text).is_some() => {
                let error =
                    Diagnostic::error(format!("`{}` is a table", field.text)).at(field.span);
                return self.fail(error.help(format!(
                    "name a row and a column: `{}.{}[\"row\"].column`",
                    owner.text, field.text
                )));
            }
            None => (format!("`{}` has no value", owner.text), yields.values),
            Some((table, key)) => {
                let Some(columns) = yields.columns(&table.text) else {
                    let error = Diagnostic::error(format!(
                        "`{}` has no table `{}`",
                        owner.text, table.text
                    ))
                    .at(table.span);
                    return self.fail(error.suggest(
                        table.span,
                        &table.text,
                        yields.tables.iter().map(|(name, _)| *name),
                    ));
                };
                if let Some(id) = cohort {
                    self.attrition_key(id, key)?;
                }
                (format!("`{}` has no column", table.text), columns)
            }
        };
        if !known.contains(&field.text.as_str()) {
            let error = Diagnostic::error(format!("{kind} `{}`", field.text)).at(field.span);
            return self.fail(error.suggest(field.span, &field.text, known.iter().copied()));
        }
        let row = row.as_ref().map(|(table, key)| (table.text.clone(), key.text.clone()));
        Some(Address { owner: owner.text.clone(), row, field: field.text.clone(), span: *span })
    }

    fn owner(&mut self, Word { text, span }: &Word) -> Option<Value> {
        match self.names.position(text) {
            Some(position) if self.names.parameters(text).is_empty() => {
                self.resolve(position, *span)
            }
            None if text == "everyone" => Some(Value::Cohort(self.everyone())),
            None if self.names.is_excused(text) => None,
            _ => {
                let known = self
                    .names
                    .those(|body| matches!(body, Body::Cohort { .. } | Body::Analysis { .. }));
                let error = Diagnostic::error(format!("no cohort or analysis is called `{text}`"))
                    .at(*span);
                self.fail(error.suggest(*span, text, known))
            }
        }
    }

    fn attrition_key(&mut self, cohort: CohortId, Word { text, span }: &Word) -> Option<()> {
        let steps = self.extraction.attrition_steps(&self.extraction.cohorts[cohort.0]);
        if steps.contains(text) {
            return Some(());
        }
        let error = Diagnostic::error(format!("this cohort has no criterion \"{text}\"")).at(*span);
        self.fail(match nearest(text, steps.iter().map(String::as_str)) {
            Some(step) => error.edit(format!("did you mean \"{step}\"?"), *span, in_quotes(step)),
            None => error.help(format!(
                "its rows are {}",
                join(steps.iter().map(|step| format!("\"{step}\"")), "and")
            )),
        })
    }
}

/// The grammar has already checked that this is a number.
fn stated_number(written: &str) -> Expected {
    let digits = written.trim_end_matches('%');
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    Expected::Number {
        value: digits.parse().unwrap_or(f64::NAN),
        decimals: places.saturating_sub(exponent.parse().unwrap_or(0)),
        percent: digits.len() < written.len(),
    }
}

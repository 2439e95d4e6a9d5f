//! Builds `example` blocks from pest's pairs.

use pest::iterators::Pair;

use super::expressions::date;
use super::tree::*;
use super::{Fragment, Parts, Rule};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;

impl<'a> Fragment<'a> {
    pub(super) fn example(self, mut parts: Parts<'a>) -> Result<WrittenExample, Diagnostic> {
        let title = self.string(&parts.child());
        let (facts, periods, events, checks) = Default::default();
        let mut example = WrittenExample { title, cohort: None, facts, periods, events, checks };
        for entry in parts {
            let (rule, span) = (entry.as_rule(), self.tight_span(&entry));
            let mut parts = Parts::of(entry);
            if rule == Rule::record {
                let days = parts.child_if(Rule::days).map(|days| self.days(days)).transpose()?;
                let (system, code) = (self.word(&parts.child()), parts.child());
                let code = if code.as_rule() == Rule::string {
                    self.string(&code)
                } else {
                    self.word(&code)
                };
                let facts = parts.skip(1).map(|fact| self.fact(fact)).collect::<Result<_, _>>()?;
                example.events.push(ExampleEvent { days, system, code, facts, span });
                continue;
            }
            for part in parts.skip(1) {
                match part.as_rule() {
                    Rule::name => example.cohort = Some(self.word(&part)),
                    Rule::fact => example.facts.push(self.fact(part)?),
                    Rule::period => example
                        .periods
                        .extend(Parts::of(part).last().map(|days| self.days(days)).transpose()?),
                    Rule::exclusion => {
                        let (span, mut parts) = (self.tight_span(&part), Parts::of(part));
                        let (cohort, _, label) =
                            (self.word(&parts.child()), parts.child(), self.string(&parts.child()));
                        example.checks.push(WrittenCheck::Excluded { cohort, label, span });
                    }
                    _ => example.checks.push(WrittenCheck::Holds(self.expression(part, 0)?)),
                }
            }
        }
        Ok(example)
    }

    fn day(self, pair: &Pair<Rule>) -> Result<Day, Diagnostic> {
        date(pair.as_str(), self.span_of(pair))
    }

    fn days(self, pair: Pair<'a, Rule>) -> Result<(Day, Day), Diagnostic> {
        let (span, mut parts) = (self.tight_span(&pair), Parts::of(pair));
        let first = self.day(&parts.child())?;
        match parts.last().map_or(Ok(first), |last| self.day(&last))? {
            last if last < first => Err(Diagnostic::error("this ends before it starts")
                .at(span)
                .help("swap the two dates")),
            last => Ok((first, last)),
        }
    }

    fn fact(self, pair: Pair<'a, Rule>) -> Result<Fact, Diagnostic> {
        let mut parts = Parts::of(pair);
        let (name, value) = (self.word(&parts.child()), parts.child());
        let span = self.tight_span(&value);
        let value = match value.as_rule() {
            Rule::date => Literal::Date(self.day(&value)?),
            Rule::string => Literal::Text(self.string(&value).text),
            _ => match value.as_str().parse() {
                Ok(number) if f64::is_finite(number) => Literal::Number(number),
                _ => return Err(Diagnostic::error("expected a plain number").at(span)),
            },
        };
        Ok(Fact { name, value, span })
    }
}

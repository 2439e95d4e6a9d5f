//! Builds `example` blocks from pest's pairs.

use pest::iterators::Pair;

use super::expressions::date;
use super::fragment::{Children, Fragment, Rule};
use super::tree::*;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;

impl<'a> Fragment<'a> {
    pub(super) fn example(self, mut parts: Children<'a>) -> Result<WrittenExample, Diagnostic> {
        let title = self.string(&parts.child());
        let mut example = WrittenExample {
            title,
            cohort: None,
            facts: Vec::new(),
            periods: Vec::new(),
            events: Vec::new(),
            checks: Vec::new(),
        };
        for entry in parts {
            let rule = entry.as_rule();
            let span = self.tight_span(&entry);
            let mut parts = Children::of(entry);
            if rule == Rule::record {
                let moments = parts.child_if(Rule::moments);
                let times = moments.clone().map(times).unwrap_or_default();
                let days = moments.map(|days| self.days(days)).transpose()?;
                let system = self.word(&parts.child());
                let code = parts.child();
                let code = self.word_or_string(&code);
                let facts = parts.skip(1).map(|fact| self.fact(fact)).collect::<Result<_, _>>()?;
                example.events.push(ExampleEvent { days, times, system, code, facts, span });
                continue;
            }
            for part in parts.skip(1) {
                match part.as_rule() {
                    Rule::name => example.cohort = Some(self.word(&part)),
                    Rule::fact => example.facts.push(self.fact(part)?),
                    Rule::period => example
                        .periods
                        .extend(Children::of(part).last().map(|days| self.days(days)).transpose()?),
                    Rule::exclusion => {
                        let span = self.tight_span(&part);
                        let mut parts = Children::of(part);
                        let cohort = self.word(&parts.child());
                        parts.child();
                        let label = self.string(&parts.child());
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
        let span = self.tight_span(&pair);
        let mut parts = Children::of(pair);
        let first = self.day(&parts.child())?;
        match parts
            .find(|part| part.as_rule() == Rule::date)
            .map_or(Ok(first), |last| self.day(&last))?
        {
            last if last < first => Err(Diagnostic::error("this ends before it starts")
                .at(span)
                .help("swap the two dates")),
            last => Ok((first, last)),
        }
    }

    fn fact(self, pair: Pair<'a, Rule>) -> Result<Fact, Diagnostic> {
        let mut parts = Children::of(pair);
        let name = self.word(&parts.child());
        let value = parts.child();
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

/// The time that follows the first date, and the one that follows the second.
fn times(moments: Pair<Rule>) -> [Option<String>; 2] {
    let mut parts = Children::of(moments);
    parts.child();
    let start = parts.child_if(Rule::clock);
    let end = parts.find(|part| part.as_rule() == Rule::clock);
    [start, end].map(|clock| clock.map(|clock| clock.as_str().to_owned()))
}

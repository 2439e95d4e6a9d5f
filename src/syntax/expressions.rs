//! Builds expressions from pest's pairs.

use pest::iterators::Pair;

use super::fragment::{Children, Fragment, MAX_NESTING, Rule, too_deep};
use super::tree::*;
use crate::base::comparison::Comparison;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

type ParseResult<T> = Result<T, Diagnostic>;

impl<'a> Fragment<'a> {
    pub(super) fn expressions(self, parts: Children<'a>, depth: usize) -> ParseResult<Vec<Expr>> {
        parts.map(|pair| self.expression(pair, depth)).collect()
    }

    pub(super) fn expression(self, mut pair: Pair<'a, Rule>, depth: usize) -> ParseResult<Expr> {
        // Most levels of the grammar only pass one child on.
        while pair.as_rule() != Rule::named && pair.as_rule() != Rule::risk_window {
            let mut children = pair.clone().into_inner();
            let (Some(only), None) = (children.next(), children.next()) else { break };
            pair = only;
        }
        let rule = pair.as_rule();
        let span = self.tight_span(&pair);
        if depth > MAX_NESTING {
            return Err(too_deep(Span { end: span.start, ..span }));
        }
        let mut parts = Children::of(pair.clone());
        let next = |parts: &mut Children<'a>| self.expression(parts.child(), depth).map(Box::new);
        let kind = match rule {
            Rule::number => {
                self.refuse_grouped_digits(span)?;
                ExprKind::Number(number(pair.as_str(), span)?)
            }
            Rule::date => ExprKind::Date(date(pair.as_str(), span)?),
            Rule::string => ExprKind::Text(self.string(&pair).text),
            Rule::group => ExprKind::Group(Box::new(self.expression(parts.child(), depth + 1)?)),
            Rule::named => self.name_call_or_list(parts, depth + 1)?,
            Rule::access => return self.access(parts, span, depth),
            Rule::quantity => {
                let amount = next(&mut parts)?;
                quantity(amount, parts.child().as_str())
            }
            Rule::signed if parts.child_if(Rule::minus).is_some() => {
                ExprKind::Negative(Box::new(self.power(parts, depth)?))
            }
            Rule::signed => return self.power(parts, depth),
            Rule::sum | Rule::product => ExprKind::Arithmetic {
                first: next(&mut parts)?,
                rest: self.chain(parts, depth, operator)?,
            },
            Rule::logic => ExprKind::Logic {
                first: next(&mut parts)?,
                rest: self.chain(parts, depth, connective)?,
            },
            Rule::comparison => self.comparison(parts, depth)?,
            Rule::narrowed => {
                let events = next(&mut parts)?;
                let by =
                    parts.map(|pair| self.narrowing(pair, depth)).collect::<ParseResult<_>>()?;
                ExprKind::Narrowed { events, by }
            }
            Rule::negation | Rule::where_test => return self.negation(parts, depth),
            Rule::conditional => self.conditional(parts, depth + 1)?,
            Rule::risk_window => ExprKind::Window(Box::new(self.window(parts.child(), depth)?)),
            _ => unreachable!("{rule:?} is not an expression"),
        };
        Ok(Expr { kind, span })
    }

    fn comparison(self, mut parts: Children<'a>, depth: usize) -> ParseResult<ExprKind> {
        let left = Box::new(self.expression(parts.child(), depth)?);
        let negated = parts.child_if(Rule::kw_not).is_some();
        let sign = parts.child();
        if sign.as_rule() == Rule::kw_in {
            let choices = self.expressions(parts, depth + 1)?;
            return Ok(ExprKind::In { value: left, choices, negated });
        }
        let right = Box::new(self.expression(parts.child(), depth)?);
        Ok(match sign.as_rule() {
            Rule::kw_contains => ExprKind::Contains { text: left, part: right },
            _ => ExprKind::Compare { left, comparator: comparator(sign.as_str()), right },
        })
    }

    /// Commas also part values, so `min(cost, 1,000)` would be the least of `cost`, 1 and 0.
    fn refuse_grouped_digits(self, number: Span) -> ParseResult<()> {
        let Some(before) = self.text[..number.start].strip_suffix(',') else { return Ok(()) };
        let rest = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let digits = self.text[number.range()].chars().take_while(char::is_ascii_digit).count();
        let ends_other_token = rest.ends_with(|c: char| c.is_alphabetic() || c == '_' || c == '.');
        if digits != 3 || !(1..=3).contains(&(before.len() - rest.len())) || ends_other_token {
            return Ok(());
        }
        let whole = Span { start: rest.len(), ..number };
        let comma = Span::new(number.source, before.len()..number.start);
        let message = format!("`{}` could be one number or two", &self.text[whole.range()]);
        Err(Diagnostic::error(message)
            .at(whole)
            .edit("for one, leave out the comma", comma, "")
            .edit("for two, add a space", comma, ", "))
    }

    fn access(self, mut parts: Children<'a>, span: Span, depth: usize) -> ParseResult<Expr> {
        if let Some(link) = parts.child_if(Rule::value_name) {
            let link = self.word(&link);
            let of =
                Box::new(self.access(parts, Span { start: link.span.end + 1, ..span }, depth)?);
            return Ok(Expr { kind: ExprKind::Linked { link, of }, span });
        }
        let of = self.expression(parts.child(), depth)?;
        Ok(match parts.next() {
            Some(field) => {
                Expr { kind: ExprKind::Field { of: Box::new(of), field: self.word(&field) }, span }
            }
            None => of,
        })
    }

    /// A base, with its exponent if it has one.
    fn power(self, mut parts: Children<'a>, depth: usize) -> ParseResult<Expr> {
        let base = self.expression(parts.child(), depth)?;
        if parts.child_if(Rule::caret).is_none() {
            return Ok(base);
        }
        let exponent = self.expression(parts.child(), depth + 1)?;
        let span = base.span.to(exponent.span);
        let rest = vec![(Operator::Power, exponent)];
        Ok(Expr { kind: ExprKind::Arithmetic { first: Box::new(base), rest }, span })
    }

    fn chain<T>(
        self,
        mut parts: Children<'a>,
        depth: usize,
        link: fn(Rule) -> T,
    ) -> ParseResult<Vec<(T, Expr)>> {
        let mut rest = Vec::new();
        while let Some(sign) = parts.next() {
            rest.push((link(sign.as_rule()), self.expression(parts.child(), depth)?));
        }
        Ok(rest)
    }

    fn negation(self, mut parts: Children<'a>, depth: usize) -> ParseResult<Expr> {
        let nots: Vec<_> = std::iter::from_fn(|| parts.child_if(Rule::kw_not)).collect();
        if let Some(not) = nots.get(MAX_NESTING - depth) {
            return Err(too_deep(self.span_of(not)));
        }
        // `not (…)` is one level, not two.
        let operand = self.expression(parts.child(), depth + nots.len() - 1)?;
        Ok(nots.iter().rev().fold(operand, |operand, not| {
            let span = self.span_of(not).to(operand.span);
            Expr { kind: ExprKind::Not(Box::new(operand)), span }
        }))
    }

    fn conditional(self, mut parts: Children<'a>, depth: usize) -> ParseResult<ExprKind> {
        let mut branches = Vec::new();
        while parts.child_if(Rule::kw_if).is_some() {
            let test = self.expression(parts.child(), depth)?;
            parts.child();
            branches.push((test, self.expression(parts.child(), depth)?));
            parts.child();
        }
        Ok(ExprKind::If { branches, otherwise: Box::new(self.expression(parts.child(), depth)?) })
    }

    fn name_call_or_list(self, mut parts: Children<'a>, depth: usize) -> ParseResult<ExprKind> {
        let name = self.word(&parts.child());
        let Some(brackets) = parts.next() else { return Ok(ExprKind::Name(name.text)) };
        if brackets.as_rule() == Rule::arguments {
            let arguments = Children::of(brackets).map(Children::of).map(|mut parts| {
                let name = parts.child_if(Rule::setting_name).map(|pair| self.word(&pair));
                Ok(Argument { name, value: self.expression(parts.child(), depth)? })
            });
            let arguments = arguments.collect::<ParseResult<_>>()?;
            return Ok(ExprKind::Call { function: name, arguments });
        }
        let mut entries = Children::of(brackets);
        if let Some(file) = entries.child_if(Rule::code_file) {
            let mut strings = Children::of(file);
            strings.child();
            let path = self.string(&strings.child());
            let column = strings.last().map(|pair| self.string(&pair));
            return Ok(ExprKind::CodeFile { system: name, path, column });
        }
        if let Some(search) = entries.child_if(Rule::code_search) {
            let strings = Children::of(search).filter(|pair| pair.as_rule() == Rule::string);
            let texts = strings.map(|pair| self.string(&pair)).collect();
            return Ok(ExprKind::CodeSearch { system: name, texts });
        }
        let entries = entries.map(Children::of).map(|mut ends| CodeEntry {
            first: self.word_or_string(&ends.child()),
            last: ends.next().map(|last| self.word_or_string(&last)),
        });
        Ok(ExprKind::Codes { system: name, entries: entries.collect() })
    }

    fn narrowing(self, pair: Pair<'a, Rule>, depth: usize) -> ParseResult<Narrowing> {
        let span = self.tight_span(&pair);
        let kind = match pair.as_rule() {
            rule @ (Rule::filter | Rule::negated_window) => {
                let mut parts = Children::of(pair);
                parts.child();
                if rule == Rule::filter {
                    NarrowingKind::Where(self.expression(parts.child(), depth)?)
                } else {
                    let window = self.window(parts.child(), depth)?;
                    NarrowingKind::Window { window, negated: true }
                }
            }
            _ => NarrowingKind::Window { window: self.window(pair, depth)?, negated: false },
        };
        Ok(Narrowing { kind, span })
    }

    fn window(self, pair: Pair<'a, Rule>, depth: usize) -> ParseResult<Window> {
        let rule = pair.as_rule();
        let mut side = WindowSide::After;
        let mut operands = Vec::new();
        for part in Children::of(pair) {
            match part.as_rule() {
                Rule::kw_before => side = WindowSide::Before,
                Rule::sum | Rule::quantity => {
                    operands.push(Box::new(self.expression(part, depth)?))
                }
                _ => {}
            }
        }
        let mut operands = operands.into_iter();
        let mut next = || operands.next().expect("the grammar gives a window its operands");
        let shape = match rule {
            Rule::on_or => WindowShape::OnOr(side),
            Rule::side_of => WindowShape::Strictly(side),
            Rule::same_day => WindowShape::On,
            Rule::within => WindowShape::Within(next(), side),
            Rule::at_least => WindowShape::AtLeast(next(), side),
            Rule::offset_range => WindowShape::Range(next(), next(), side),
            Rule::between => WindowShape::From(next()),
            Rule::overlapping => WindowShape::Overlapping(next()),
            Rule::during => WindowShape::During,
            _ => WindowShape::Covering,
        };
        Ok(Window { shape, anchor: *next() })
    }
}

fn quantity(amount: Box<Expr>, unit: &str) -> ExprKind {
    let unit = match unit.trim_end_matches('s') {
        "%" => return ExprKind::Percent(amount),
        "hour" => return ExprKind::Hours(amount),
        "day" => TimeUnit::Days,
        "week" => TimeUnit::Weeks,
        "month" => TimeUnit::Months,
        _ => TimeUnit::Years,
    };
    ExprKind::Duration { amount, unit }
}

pub(super) fn number(text: &str, span: Span) -> ParseResult<f64> {
    let finite = text.parse().ok().filter(|number: &f64| number.is_finite());
    finite.ok_or_else(|| {
        Diagnostic::error("this number is too large").at(span).note("the largest is about 1.8e308")
    })
}

pub(super) fn date(text: &str, span: Span) -> ParseResult<Day> {
    if let Some(day) = Day::from_iso(text.as_bytes()) {
        return Ok(day);
    }
    let parts: Vec<&str> = text.split(['-', '/', '.']).collect();
    let as_date = match parts[..] {
        [year, month, day] if year.len() == 4 => format!("{year}-{month:0>2}-{day:0>2}"),
        [year, month] => format!("{year}-{month}-01"),
        _ => {
            let error = Diagnostic::error(format!("`{text}` does not say which part is the month"));
            return Err(error.at(span).help("write a date as year, month, day: `2010-01-31`"));
        }
    };
    if Day::from_iso(as_date.as_bytes()).is_none() {
        return Err(Diagnostic::error(format!("the calendar has no {text}"))
            .at(span)
            .help("write a date as year, month, day: `2010-01-31`"));
    }
    Err(Diagnostic::error(format!("`{text}` could be a date or arithmetic"))
        .at(span)
        .edit("for the date, write it in full", span, as_date)
        .help("for arithmetic, put spaces around the signs"))
}

pub(super) fn operator(rule: Rule) -> Operator {
    match rule {
        Rule::plus => Operator::Plus,
        Rule::minus => Operator::Minus,
        Rule::times => Operator::Times,
        _ => Operator::Divided,
    }
}

fn connective(rule: Rule) -> Connective {
    match rule {
        Rule::kw_and => Connective::And,
        Rule::kw_or => Connective::Or,
        _ => Connective::Except,
    }
}

pub(super) fn comparator(sign: &str) -> Comparison {
    match sign {
        "=" => Comparison::Equal,
        "!=" => Comparison::NotEqual,
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        _ => Comparison::GreaterOrEqual,
    }
}

//! Says where each form of the language may break its line.

use pest::iterators::Pair;

use crate::syntax::{Fragment, Rule};

/// A list with more members has one on each line, so that a change to it is a small diff.
const MOST_ON_A_LINE: usize = 8;

pub(super) enum Shape {
    /// A lexeme, by where it starts.
    Lexeme(usize),
    /// A new line if its group is broken.
    Break,
    /// A comma if its group is broken.
    LastComma,
    Indent(Vec<Shape>),
    /// On one line if it fits and is not always broken.
    Group {
        parts: Vec<Shape>,
        is_always_broken: bool,
    },
}

fn group(parts: Vec<Shape>) -> Shape {
    Shape::Group { parts, is_always_broken: false }
}

type Parts = Vec<(Rule, Shape)>;

fn shapes(parts: impl IntoIterator<Item = (Rule, Shape)>) -> Vec<Shape> {
    parts.into_iter().map(|(_, shape)| shape).collect()
}

/// With a break before each part that `starts_line` picks, given the part before it.
fn chain(parts: Parts, starts_line: impl Fn(Rule, Rule) -> bool) -> Vec<Shape> {
    let (mut chained, mut before) = (Vec::new(), None);
    for (rule, shape) in parts {
        chained.extend(
            before.replace(rule).filter(|before| starts_line(*before, rule)).map(|_| Shape::Break),
        );
        chained.push(shape);
    }
    chained
}

/// The head, the members indented, and any closing bracket.
fn list(
    head: Parts,
    mut members: Parts,
    closer: Option<(Rule, Shape)>,
    takes_last_comma: bool,
) -> Shape {
    members.pop_if(|(rule, _)| *rule == Rule::comma);
    let commas = members.iter().filter(|(rule, _)| *rule == Rule::comma).count();
    let mut inner = vec![Shape::Break];
    inner.extend(chain(members, |before, _| before == Rule::comma));
    inner
        .extend((takes_last_comma && (commas > 0 || closer.is_some())).then_some(Shape::LastComma));
    let mut parts = shapes(head);
    parts.push(Shape::Indent(inner));
    parts.extend(closer.into_iter().flat_map(|(_, closer)| [Shape::Break, closer]));
    Shape::Group { parts, is_always_broken: commas >= MOST_ON_A_LINE }
}

/// Whether a value ends in brackets of its own that can take the break.
fn is_bracketed(mut pair: Pair<Rule>) -> bool {
    loop {
        let (rule, mut children) = (pair.as_rule(), pair.into_inner());
        match (children.next(), children.next()) {
            (Some(only), None) => pair = only,
            (_, second) => return second.is_some() && matches!(rule, Rule::named | Rule::group),
        }
    }
}

pub(super) fn of(pair: Pair<Rule>, fragment: Fragment) -> Shape {
    use Rule::*;
    let (rule, start) = (pair.as_rule(), fragment.span_of(&pair).start);
    let children = Vec::from_iter(pair.into_inner());
    let last_value = children.iter().rfind(|child| child.as_rule() != comma).cloned();
    let mut parts =
        Parts::from_iter(children.into_iter().map(|child| (child.as_rule(), of(child, fragment))));
    if parts.len() <= 1 {
        return parts.pop().map_or(Shape::Lexeme(start), |(_, only)| only);
    }
    let after = |parts: &Parts, sign: Rule| {
        parts.iter().position(|(rule, _)| *rule == sign).map(|at| at + 1)
    };
    if let Some(inside) = after(&parts, open_curly) {
        let (closer, entries) = (parts.pop(), parts.split_off(inside));
        let is_always_broken = entries.len() > usize::from(rule == study);
        let entries = entries.into_iter().flat_map(|(_, entry)| [Shape::Break, entry]);
        let body =
            [Shape::Indent(entries.collect()), Shape::Break].into_iter().chain(shapes(closer));
        return Shape::Group {
            parts: shapes(parts).into_iter().chain(body).collect(),
            is_always_broken,
        };
    }
    let bracket = after(&parts, open_round).or(after(&parts, open_square));
    let sign = after(&parts, equals).or(after(&parts, colon)).or(after(&parts, kw_with));
    match (rule, bracket, sign) {
        (arguments | code_list | comparison | group | parameters, Some(inside), _) => {
            let (closer, members) = (parts.pop(), parts.split_off(inside));
            let takes_last_comma = !matches!(rule, group | parameters) && members[0].0 != code_file;
            list(parts, members, closer, takes_last_comma)
        }
        (
            param | codes | define | outcome | setting | criterion | person | checks | record,
            _,
            Some(values),
        ) => {
            parts.pop_if(|(rule, _)| *rule == comma);
            if parts.len() == values + 1 && last_value.is_some_and(is_bracketed) {
                return self::group(shapes(parts));
            }
            let members = parts.split_off(values);
            list(parts, members, None, matches!(rule, define | setting))
        }
        (logic, ..) => {
            self::group(chain(parts, |_, next| matches!(next, kw_and | kw_or | kw_except)))
        }
        (conditional, ..) => self::group(chain(parts, |_, next| next == kw_else)),
        (sum, ..) => self::group(chain(parts, |_, next| matches!(next, plus | minus))),
        _ => self::group(shapes(parts)),
    }
}

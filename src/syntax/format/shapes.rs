//! Says where each form of the language may break its line.

use pest::iterators::Pair;

use crate::syntax::fragment::{Fragment, Rule};

/// A list with more members has one on each line, so that a change to it is a small diff.
const MOST_ON_A_LINE: usize = 8;

/// A document as in Wadler's pretty printer: a group breaks at all its breaks, or at none.
pub(super) enum Doc {
    /// A lexeme, by where it starts.
    Lexeme(usize),
    /// A new line if its group is broken.
    Break,
    /// A comma if its group is broken.
    LastComma,
    Indent(Vec<Doc>),
    /// On one line if it fits and is not always broken.
    Group {
        parts: Vec<Doc>,
        is_always_broken: bool,
    },
}

fn group(parts: Vec<Doc>) -> Doc {
    Doc::Group { parts, is_always_broken: false }
}

type RuleShapes = Vec<(Rule, Doc)>;

fn shapes(parts: impl IntoIterator<Item = (Rule, Doc)>) -> Vec<Doc> {
    parts.into_iter().map(|(_, shape)| shape).collect()
}

/// With a break before each part that `starts_line` picks, given the part before it.
fn chain(parts: RuleShapes, starts_line: impl Fn(Rule, Rule) -> bool) -> Vec<Doc> {
    let mut chained = Vec::new();
    let mut before = None;
    for (rule, shape) in parts {
        if before.replace(rule).is_some_and(|before| starts_line(before, rule)) {
            chained.push(Doc::Break);
        }
        chained.push(shape);
    }
    chained
}

/// The head, the members indented, and any closing bracket.
fn list(
    head: RuleShapes,
    mut members: RuleShapes,
    closer: Option<(Rule, Doc)>,
    takes_last_comma: bool,
) -> Doc {
    members.pop_if(|(rule, _)| *rule == Rule::comma);
    let commas = members.iter().filter(|(rule, _)| *rule == Rule::comma).count();
    let mut inner = vec![Doc::Break];
    inner.extend(chain(members, |before, _| before == Rule::comma));
    inner.extend((takes_last_comma && (commas > 0 || closer.is_some())).then_some(Doc::LastComma));
    let mut parts = shapes(head);
    parts.push(Doc::Indent(inner));
    parts.extend(closer.into_iter().flat_map(|(_, closer)| [Doc::Break, closer]));
    Doc::Group { parts, is_always_broken: commas >= MOST_ON_A_LINE }
}

/// Whether a value ends in brackets of its own that can take the break.
fn is_bracketed(mut pair: Pair<Rule>) -> bool {
    loop {
        let rule = pair.as_rule();
        let mut children = pair.into_inner();
        match (children.next(), children.next()) {
            (Some(only), None) => pair = only,
            (_, second) => return second.is_some() && matches!(rule, Rule::named | Rule::group),
        }
    }
}

/// The position that follows a sign.
fn after(parts: &RuleShapes, sign: Rule) -> Option<usize> {
    parts.iter().position(|(rule, _)| *rule == sign).map(|at| at + 1)
}

pub(super) fn of(pair: Pair<Rule>, fragment: Fragment) -> Doc {
    use Rule::*;
    let rule = pair.as_rule();
    let start = fragment.span_of(&pair).start;
    let children = Vec::from_iter(pair.into_inner());
    let last_value = children.iter().rfind(|child| child.as_rule() != comma).cloned();
    let mut parts = RuleShapes::from_iter(
        children.into_iter().map(|child| (child.as_rule(), of(child, fragment))),
    );
    if parts.len() <= 1 {
        return parts.pop().map_or(Doc::Lexeme(start), |(_, only)| only);
    }

    if let Some(inside) = after(&parts, open_curly) {
        let closer = parts.pop();
        let entries = parts.split_off(inside);
        let is_always_broken = entries.len() > usize::from(rule == study);
        let entries = entries.into_iter().flat_map(|(_, entry)| [Doc::Break, entry]);
        let mut parts = shapes(parts);
        parts.extend([Doc::Indent(entries.collect()), Doc::Break]);
        parts.extend(shapes(closer));
        return Doc::Group { parts, is_always_broken };
    }
    let bracket = after(&parts, open_round).or(after(&parts, open_square));
    let sign = after(&parts, equals).or(after(&parts, colon)).or(after(&parts, kw_with));
    match (rule, bracket, sign) {
        (arguments | code_list | comparison | group | parameters, Some(inside), _) => {
            let closer = parts.pop();
            let members = parts.split_off(inside);
            let takes_last_comma = !matches!(rule, group | parameters)
                && !matches!(members[0].0, code_file | code_search);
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
            list(parts, members, None, matches!(rule, define | outcome | setting))
        }
        (code_search, ..) => {
            parts.pop_if(|(rule, _)| *rule == comma);
            self::group(chain(parts, |before, _| before == comma))
        }
        (logic, ..) => {
            self::group(chain(parts, |_, next| matches!(next, kw_and | kw_or | kw_except)))
        }
        (conditional, ..) => self::group(chain(parts, |_, next| next == kw_else)),
        (sum, ..) => self::group(chain(parts, |_, next| matches!(next, plus | minus))),
        _ => self::group(shapes(parts)),
    }
}

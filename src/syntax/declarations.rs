//! Builds declarations from pest's pairs.

use pest::iterators::Pair;

use super::expressions::comparator;
use super::fragment::{Children, Fragment, Rule};
use super::lexemes::Lexeme;
use super::tree::*;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

pub type Parsed = (Declaration, Vec<Lexeme>);

impl<'a> Fragment<'a> {
    pub(super) fn declaration(self, comments: &[Comment]) -> Result<Parsed, Diagnostic> {
        let pair = self.parse(Rule::declaration)?.child();
        let lexemes = self.lexemes(pair.clone());
        let rule = pair.as_rule();
        let span = self.tight_span(&pair);
        let mut parts = Children::of(pair);
        parts.child();
        let kind = match rule {
            Rule::study => DeclarationKind::Study {
                title: self.string(&parts.child()),
                block: self.block(parts)?,
            },
            Rule::use_file => DeclarationKind::Use { path: self.string(&parts.child()) },
            Rule::text => DeclarationKind::Text {
                title: self.string(&parts.child()),
                pieces: self.text_pieces(&parts.child())?,
            },
            Rule::expect => DeclarationKind::Expect {
                address: self.address(parts.child()),
                comparator: comparator(parts.child().as_str()),
                expected: self.expected(&parts.child()),
            },
            Rule::example => DeclarationKind::Example(self.example(parts)?),
            _ => self.named(rule, parts)?,
        };
        Ok((Declaration { kind, description: self.description(span, comments), span }, lexemes))
    }

    fn named(self, rule: Rule, mut parts: Children<'a>) -> Result<DeclarationKind, Diagnostic> {
        let name = self.word(&parts.child());
        let parameters = parts.child_if(Rule::parameters).into_iter().flat_map(Children::of);
        let parameters: Vec<Word> = parameters.map(|pair| self.word(&pair)).collect();
        let mut label = parts.child_if(Rule::string);
        let body = match rule {
            Rule::param => Body::Param(self.expression(parts.child(), 0)?),
            Rule::codes => Body::Codes(self.expression(parts.child(), 0)?),
            Rule::define => Body::Define { parameters, values: self.expressions(parts, 0)? },
            Rule::cohort => {
                let parent = parts.child_if(Rule::kw_from).map(|_| self.word(&parts.child()));
                label = parts.child_if(Rule::string).or(label);
                Body::Cohort { parent, block: self.block(parts)? }
            }
            Rule::table => Body::Table(self.block(parts)?),
            Rule::analysis => {
                Body::Analysis { method: self.word(&parts.child()), block: self.block(parts)? }
            }
            _ => match parts.child_if(Rule::logic).or_else(|| parts.child_if(Rule::conditional)) {
                Some(event) => {
                    let event = self.expression(event, 0)?;
                    let name = Word { text: "event".to_owned(), span: event.span };
                    let mut values = vec![event];
                    values.extend(self.expressions(parts, 0)?);
                    let settings = vec![WrittenSetting { name, values }];
                    Body::Outcome(SettingsBlock { settings, criteria: Vec::new() })
                }
                None => Body::Outcome(self.block(parts)?),
            },
        };
        Ok(DeclarationKind::Named { name, label: label.map(|pair| self.string(&pair)), body })
    }

    fn block(self, entries: Children<'a>) -> Result<SettingsBlock, Diagnostic> {
        let mut block = SettingsBlock::default();
        for entry in entries {
            let is_criterion = entry.as_rule() == Rule::criterion;
            let mut parts = Children::of(entry);
            if is_criterion {
                block.criteria.push(WrittenCriterion {
                    excludes: parts.child().as_rule() == Rule::kw_exclude,
                    label: self.string(&parts.child()),
                    test: self.expression(parts.child(), 0)?,
                });
            } else {
                let name = self.word(&parts.child());
                block.settings.push(WrittenSetting { name, values: self.expressions(parts, 0)? });
            }
        }
        Ok(block)
    }

    fn address(self, pair: Pair<Rule>) -> WrittenAddress {
        let span = self.tight_span(&pair);
        let mut parts = Children::of(pair);
        let owner = self.word(&parts.child());
        let second = self.word(&parts.child());
        match parts.next() {
            Some(key) => {
                let row = Some((second, self.string(&key)));
                WrittenAddress { owner, row, field: self.word(&parts.child()), span }
            }
            None => WrittenAddress { owner, row: None, field: second, span },
        }
    }

    fn expected(self, pair: &Pair<Rule>) -> WrittenExpectation {
        match pair.as_rule() {
            Rule::signed_number => WrittenExpectation::Number(self.word(pair)),
            _ => WrittenExpectation::Text(self.word_or_string(pair)),
        }
    }

    /// The `##` lines among the comment lines directly above a declaration.
    fn description(self, declaration: Span, comments: &[Comment]) -> Option<String> {
        let above = comments.partition_point(|comment| comment.span.start < declaration.start);
        let mut below = declaration.start;
        let mut lines = Vec::new();
        for comment in comments[..above].iter().rev() {
            let lead = self.text[..comment.span.start].trim_end_matches([' ', '\t']);
            let starts_line = lead.is_empty() || lead.ends_with('\n');
            let gap = &self.text[comment.span.end..below];
            if !starts_line || !gap.trim().is_empty() || gap.matches('\n').count() > 1 {
                break;
            }
            if comment.text.starts_with("##") && !comment.text.starts_with("###") {
                lines.push(comment.text[2..].trim());
            }
            below = comment.span.start;
        }
        lines.reverse();
        Some(lines.join(" ").trim().to_owned()).filter(|text| !text.is_empty())
    }
}

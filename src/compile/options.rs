//! The settings of an analysis that are constants: words, numbers and lengths of time.

use super::Compiler;
use super::analyses::LOOK_AHEAD;
use super::expressions::Scope;
use super::value::Member;
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::syntax::tree::{self, Body, Expr, ExprKind};

impl Compiler<'_> {
    pub(super) fn reason(&mut self, setting: &tree::Setting) -> Option<String> {
        match &self.only_value(setting)?.kind {
            ExprKind::Text(reason) if !reason.trim().is_empty() => Some(reason.trim().to_owned()),
            _ => self.fail(
                Diagnostic::error(format!(
                    "`{LOOK_AHEAD}:` takes a reason, which the report prints beside the estimate"
                ))
                .at(setting.values_span())
                .edit(
                    "say why",
                    setting.values_span(),
                    "\"To rerun the design as it was published\"",
                ),
            ),
        }
    }

    pub(super) fn width(&mut self, setting: &tree::Setting) -> Option<f64> {
        let expr = self.only_value(setting)?;
        if expr.as_name() == Some("none") {
            return Some(f64::INFINITY);
        }
        match self.typed(expr, &Scope::default(), Self::as_constant_number)? {
            width if width > 0.0 => Some(width),
            _ => self.fail(
                Diagnostic::error("expected a number above 0")
                    .at(expr.span)
                    .help("for no limit, write `none`"),
            ),
        }
    }

    pub(super) fn positive(&mut self, expr: &Expr) -> Option<f64> {
        match self.typed(expr, &Scope::default(), Self::as_constant_number)? {
            number if number > 0.0 => Some(number),
            _ => self.fail(Diagnostic::error("expected a number above 0").at(expr.span)),
        }
    }

    pub(super) fn share(&mut self, setting: &tree::Setting) -> Option<f64> {
        let expr = self.only_value(setting)?;
        let share = self.positive(expr)?;
        // `1` could as well mean one person or 1% as everyone.
        if share < 1.0 || share == 1.0 && self.written(expr.span) != "1" {
            return Some(share);
        }
        let error = Diagnostic::error(format!("`{}:` is a share, up to 100%", setting.name.text))
            .at(expr.span);
        self.fail(match expr.kind {
            ExprKind::Number(_) if share <= 100.0 => {
                error.edit("write it as a percentage", expr.span, format!("{share}%"))
            }
            _ => error.help("write it as a percentage, such as `5%`"),
        })
    }

    /// A time is keyed as it is written, or for a `param` as its value reads.
    pub(super) fn time(&mut self, member: &Member) -> Option<(String, Step)> {
        let step = self.as_length(&member.value, member.span)?;
        let written = self.written(member.span);
        let is_literal =
            written.starts_with(|c: char| c.is_ascii_digit()) && written.split(' ').count() == 2;
        Some((if is_literal { written } else { step.to_string() }, step))
    }

    pub(super) fn choice(
        &mut self,
        setting: &tree::Setting,
        words: &[&'static str],
    ) -> Option<&'static str> {
        let expr = self.only_value(setting)?;
        self.word(setting, expr, words)
    }

    pub(super) fn word(
        &mut self,
        setting: &tree::Setting,
        expr: &Expr,
        words: &[&'static str],
    ) -> Option<&'static str> {
        let mut written = self.written(expr.span);
        if !words.contains(&written.as_str())
            && self.names.those(|body| matches!(body, Body::Param(_))).contains(&written.as_str())
        {
            let value = self.lower(expr, &Scope::default())?;
            written = self.constant_text(&value)?;
        }
        let written = written.trim_matches('"');
        words.iter().copied().find(|word| *word == written).or_else(|| {
            let error =
                Diagnostic::error(format!("`{}:` cannot be `{written}`", setting.name.text))
                    .at(expr.span);
            self.fail(error.suggest(expr.span, written, words.iter().copied()))
        })
    }
}

//! The settings of an analysis that are constants: words, numbers, lengths of time and keys.

use super::partial::SettingCompiler;
use crate::base::code::normal_form;
use crate::base::day::Day;
use crate::compile::expressions::{Lowerer, cut_points};
use crate::compile::graph::PlanBuilder;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{Conversion, ListMember, Value};

impl SettingCompiler<'_, '_> {
    pub fn option_value(&mut self, kind: OptionType) -> Option<OptionValue> {
        let values = self.written.values.iter();
        Some(match kind {
            OptionType::Count { .. } => {
                OptionValue::Count(self.only_typed(Value::as_count)?.into())
            }
            OptionType::Date => OptionValue::Date(self.fixed_date()?),
            OptionType::Whole { .. } | OptionType::WholeOrAutomatic => {
                match self.only_typed(Value::as_constant_number)? {
                    0.0 => OptionValue::Count(0),
                    _ => OptionValue::Count(self.only_typed(Value::as_count)?.into()),
                }
            }
            OptionType::Width { .. } => OptionValue::Number(self.width()?),
            OptionType::Share { .. } => OptionValue::Number(self.share()?),
            OptionType::Prior => {
                OptionValue::Numbers(all(values.map(|expr| positive(self.lowerer, expr)))?)
            }
            OptionType::ProbabilityRange => OptionValue::Numbers(self.probability_range()?),
            OptionType::Cuts => {
                let (cuts, names) =
                    cut_points(self.lowerer, &Vec::from_iter(values), &Scope::default())?;
                OptionValue::Bands(cuts, names)
            }
            OptionType::Length => OptionValue::Length(self.only_typed(Value::as_length)?),
            OptionType::Time => OptionValue::Times(vec![self.one_time()?]),
            OptionType::Times => OptionValue::Times(self.times()?),
            OptionType::TimeScale { .. } => OptionValue::Choice(self.time_scale()?),
            OptionType::Choice { words, .. } => OptionValue::Choice(self.choice(words)?),
            OptionType::Choices { words } => {
                OptionValue::Choices(all(values.map(|expr| self.chosen_word(expr, words)))?)
            }
            OptionType::Keys { count } => self.item_keys(count)?,
            OptionType::Queries => self.queries()?,
        })
    }

    /// A setting's one value, taken as one type.
    fn only_typed<T>(&mut self, take: Conversion<T>) -> Option<T> {
        let expr = self.only_value()?;
        self.lowerer.typed(expr, &Scope::default(), take)
    }

    fn fixed_date(&mut self) -> Option<Day> {
        let expr = self.only_value()?;
        let value = self.lowerer.lower(expr, &Scope::default())?;
        if let Some(Constant::Date(day)) = value.constant(&self.lowerer.builder) {
            return Some(*day);
        }
        let error = error!(expr.span, "`{}:` takes one date, the same for everyone", self.name);
        self.fail(error.help("write it as `2015-01-01`"))
    }

    fn width(&mut self) -> Option<f64> {
        let expr = self.only_value()?;
        if expr.as_name() == Some("none") {
            return Some(f64::INFINITY);
        }
        match self.lowerer.typed(expr, &Scope::default(), Value::as_constant_number)? {
            width if width > 0.0 => Some(width),
            _ => self.fail(
                error!(expr.span, "expected a number above 0").help("for no limit, write `none`"),
            ),
        }
    }

    fn share(&mut self) -> Option<f64> {
        let expr = self.only_value()?;
        let share = positive(self.lowerer, expr)?;
        // `1` could as well mean one person or 1% as everyone.
        if share < 1.0 || share == 1.0 && self.lowerer.builder.written(expr.span) != "1" {
            return Some(share);
        }
        let error = error!(expr.span, "`{}:` is a share, up to 100%", self.name);
        self.fail(match expr.kind {
            ExprKind::Number(_) if share <= 100.0 => {
                error.edit("write it as a percentage", expr.span, format!("{share}%"))
            }
            _ => error.help("write it as a percentage, such as `5%`"),
        })
    }

    fn probability_range(&mut self) -> Option<Vec<f64>> {
        let ends = all((self.written.values.iter())
            .map(|end| self.lowerer.typed(end, &Scope::default(), Value::as_constant_number)))?;
        if matches!(ends[..], [least, greatest] if 0.0 <= least && least < greatest && greatest <= 1.0)
        {
            return Some(ends);
        }
        let span = self.written.values_span();
        let error = error!(span, "`{}:` takes two rising numbers from 0 to 1", self.name);
        self.fail(
            error.help(format!(
                "write the least and the greatest, as in `{}: 0.05, 0.95`",
                self.name
            )),
        )
    }

    pub(super) fn choice(&mut self, words: &[&'static str]) -> Option<&'static str> {
        let expr = self.only_value()?;
        self.chosen_word(expr, words)
    }

    fn chosen_word(&mut self, expr: &Expr, words: &[&'static str]) -> Option<&'static str> {
        let mut written = self.lowerer.builder.written(expr.span);
        if !words.contains(&written.as_str())
            && self.lowerer.names.params().contains(&written.as_str())
        {
            let value = self.lowerer.lower(expr, &Scope::default())?;
            written = value.constant_text(&self.lowerer.builder)?;
        }
        let written = written.trim_matches('"');
        words.iter().copied().find(|word| *word == written).or_else(|| {
            let error = error!(expr.span, "`{}:` cannot be `{written}`", self.name);
            self.fail(error.suggest(expr.span, written, words.iter().copied()))
        })
    }

    /// For each item named, the keys that it may go by.
    fn item_keys(&mut self, count: usize) -> Option<OptionValue> {
        let members = self.members()?;
        let keys =
            Vec::from_iter(members.iter().map(|member| keys_of(&self.lowerer.builder, member)));
        if keys.len() == count && keys.windows(2).all(|pair| pair[0] != pair[1]) {
            return Some(OptionValue::Keys(keys));
        }
        let wanted = if count == 1 { "one item" } else { "two different items" };
        let error = error!(self.written.values_span(), "`{}:` takes {wanted}", self.name);
        self.fail(error.help("name it as `items:` does, or write one code, as in `icd10[I48]`"))
    }
}

fn positive(lowerer: &mut Lowerer, expr: &Expr) -> Option<f64> {
    match lowerer.typed(expr, &Scope::default(), Value::as_constant_number)? {
        number if number > 0.0 => Some(number),
        _ => lowerer.fail(error!(expr.span, "expected a number above 0")),
    }
}

fn keys_of(builder: &PlanBuilder, ListMember { naming, value, .. }: &ListMember) -> Vec<String> {
    if let Some(Constant::Text(text)) = value.constant(builder) {
        // Text does not say which system it is a code of.
        let systems = [("read", false), ("read", true), ("", true)];
        let spellings =
            systems.map(|(system, hierarchical)| normal_form(system, text, hierarchical));
        return [text.clone()].into_iter().chain(spellings).collect();
    }
    let mut keys = vec![naming.name.clone()];
    if let Value::Codes(codes) = value
        && codes.set.size() == 1
    {
        for list in codes.set.lists() {
            for code in list.patterns() {
                keys.extend([format!("{}:{code}", list.system), code.to_string()]);
            }
        }
    }
    keys
}

//! The settings of an analysis that are constants: words, numbers, lengths of time and keys.

use super::draft::AnalysisDraft;
use crate::base::code::normal_form;
use crate::base::day::Step;
use crate::base::source::Span;
use crate::compile::diagnostics::{all, error};
use crate::compile::expressions::{Lowerer, cut_points};
use crate::compile::graph::{PlanBuilder, built_in};
use crate::compile::names::Scope;
use crate::compile::values::{ListMember, Value};
use crate::plan::*;
use crate::syntax::tree::{Expr, ExprKind, WrittenSetting};

impl AnalysisDraft {
    pub fn option_value(
        &mut self,
        lowerer: &mut Lowerer,
        name: &'static str,
        kind: OptionType,
        written: &WrittenSetting,
    ) -> Option<OptionValue> {
        let scope = &Scope::default();
        let values = written.values.iter();
        Some(match kind {
            OptionType::Count { .. } => {
                OptionValue::Count(only_typed(lowerer, written, Value::as_count)?.into())
            }
            OptionType::Whole { .. } => {
                match only_typed(lowerer, written, Value::as_constant_number)? {
                    0.0 => OptionValue::Count(0),
                    _ => OptionValue::Count(only_typed(lowerer, written, Value::as_count)?.into()),
                }
            }
            OptionType::Width { .. } => OptionValue::Number(width(lowerer, written)?),
            OptionType::Share { .. } => OptionValue::Number(share(lowerer, written)?),
            OptionType::Prior => {
                OptionValue::Numbers(all(values.map(|expr| positive(lowerer, expr)))?)
            }
            OptionType::Cuts => {
                let (cuts, names) = cut_points(lowerer, &Vec::from_iter(values), scope)?;
                OptionValue::Bands(cuts, names)
            }
            OptionType::Length => {
                OptionValue::Length(only_typed(lowerer, written, Value::as_length)?)
            }
            OptionType::Times => {
                let members = lowerer.members(&written.values, scope)?;
                let mut times =
                    all(members.iter().map(|member| keyed_time(&mut lowerer.builder, member)))?;
                times.sort_by_key(|(key, step)| (step.nominal_days(), key.clone()));
                times.dedup();
                OptionValue::Times(times)
            }
            OptionType::TimeScale => {
                let scale = choice(lowerer, written, TIME_SCALES)?;
                if scale == "age" {
                    self.add_days_of_age(&mut lowerer.builder, name, written.values_span())?;
                }
                OptionValue::Choice(scale)
            }
            OptionType::Choice { words, .. } => {
                OptionValue::Choice(choice(lowerer, written, words)?)
            }
            OptionType::Choices { words } => OptionValue::Choices(all(
                values.map(|expr| chosen_word(lowerer, written, expr, words))
            )?),
            OptionType::Keys { count } => item_keys(lowerer, written, count)?,
            OptionType::Queries => self.queries(lowerer, written)?,
        })
    }

    /// For `time: age`.
    fn add_days_of_age(
        &mut self,
        builder: &mut PlanBuilder,
        group: &'static str,
        span: Span,
    ) -> Option<()> {
        let dates = [built_in(builder, "birth", span)?, builder.index()];
        let node = builder.call(Function::DaysBetween, dates, Type::Number);
        self.push_column(group, Naming::plain("age"), Located { node, span }, Levels::default());
        Some(())
    }
}

/// A setting's one value, taken as one type.
fn only_typed<T>(
    lowerer: &mut Lowerer,
    setting: &WrittenSetting,
    take: impl FnOnce(&Value, &mut PlanBuilder, Span) -> Option<T>,
) -> Option<T> {
    let expr = lowerer.builder.only_value(setting)?;
    lowerer.typed(expr, &Scope::default(), take)
}

fn width(lowerer: &mut Lowerer, setting: &WrittenSetting) -> Option<f64> {
    let expr = lowerer.builder.only_value(setting)?;
    if expr.as_name() == Some("none") {
        return Some(f64::INFINITY);
    }
    match lowerer.typed(expr, &Scope::default(), Value::as_constant_number)? {
        width if width > 0.0 => Some(width),
        _ => lowerer.builder.fail(
            error!(expr.span, "expected a number above 0").help("for no limit, write `none`"),
        ),
    }
}

fn positive(lowerer: &mut Lowerer, expr: &Expr) -> Option<f64> {
    match lowerer.typed(expr, &Scope::default(), Value::as_constant_number)? {
        number if number > 0.0 => Some(number),
        _ => lowerer.builder.fail(error!(expr.span, "expected a number above 0")),
    }
}

fn share(lowerer: &mut Lowerer, setting: &WrittenSetting) -> Option<f64> {
    let expr = lowerer.builder.only_value(setting)?;
    let share = positive(lowerer, expr)?;
    // `1` could as well mean one person or 1% as everyone.
    if share < 1.0 || share == 1.0 && lowerer.builder.written(expr.span) != "1" {
        return Some(share);
    }
    let error = error!(expr.span, "`{}:` is a share, up to 100%", setting.name.text);
    lowerer.builder.fail(match expr.kind {
        ExprKind::Number(_) if share <= 100.0 => {
            error.edit("write it as a percentage", expr.span, format!("{share}%"))
        }
        _ => error.help("write it as a percentage, such as `5%`"),
    })
}

fn choice(
    lowerer: &mut Lowerer,
    setting: &WrittenSetting,
    words: &[&'static str],
) -> Option<&'static str> {
    let expr = lowerer.builder.only_value(setting)?;
    chosen_word(lowerer, setting, expr, words)
}

fn chosen_word(
    lowerer: &mut Lowerer,
    setting: &WrittenSetting,
    expr: &Expr,
    words: &[&'static str],
) -> Option<&'static str> {
    let mut written = lowerer.builder.written(expr.span);
    if !words.contains(&written.as_str()) && lowerer.names.params().contains(&written.as_str()) {
        let value = lowerer.lower(expr, &Scope::default())?;
        written = value.constant_text(&lowerer.builder)?;
    }
    let written = written.trim_matches('"');
    words.iter().copied().find(|word| *word == written).or_else(|| {
        let error = error!(expr.span, "`{}:` cannot be `{written}`", setting.name.text);
        lowerer.builder.fail(error.suggest(expr.span, written, words.iter().copied()))
    })
}

/// A time is keyed as it is written, or for a `param` as its value reads.
fn keyed_time(builder: &mut PlanBuilder, member: &ListMember) -> Option<(String, Step)> {
    let step = member.value.as_length(builder, member.span)?;
    let written = builder.written(member.span);
    let is_literal =
        written.starts_with(|c: char| c.is_ascii_digit()) && written.split(' ').count() == 2;
    Some((if is_literal { written } else { step.to_string() }, step))
}

/// For each item named, the keys that it may go by.
fn item_keys(lowerer: &mut Lowerer, setting: &WrittenSetting, count: usize) -> Option<OptionValue> {
    let members = lowerer.members(&setting.values, &Scope::default())?;
    let keys = Vec::from_iter(members.iter().map(|member| keys_of(&lowerer.builder, member)));
    if keys.len() == count && keys.windows(2).all(|pair| pair[0] != pair[1]) {
        return Some(OptionValue::Keys(keys));
    }
    let wanted = if count == 1 { "one item" } else { "two different items" };
    let error = error!(setting.values_span(), "`{}:` takes {wanted}", setting.name.text);
    lowerer
        .builder
        .fail(error.help("name it as `items:` does, or write one code, as in `icd10[I48]`"))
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

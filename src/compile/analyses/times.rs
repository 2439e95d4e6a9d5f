//! `time:`, and the settings that are times on its scale.

use super::partial::SettingCompiler;
use crate::base::text::nearest;
use crate::compile::cohorts::refuse_now;
use crate::compile::graph::built_in;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::ListMember;

/// A time with its key.
type KeyedTime = (String, Step);

impl SettingCompiler<'_, '_> {
    pub fn time_scale(&mut self) -> Option<&'static str> {
        let expr = self.only_value()?;
        if !self.is_meant_as_scale(expr) {
            let value = self.lowerer.lower(expr, &Scope::default())?;
            if !matches!(value.constant(&self.lowerer.builder), Some(Constant::Text(_))) {
                let origin = value.as_date(&mut self.lowerer.builder, expr.span)?;
                let naming = self.lowerer.naming_of(expr, &Scope::default());
                let naming = Naming { name: format!("days since {}", naming.name), ..naming };
                return self.add_days_since(origin, naming, expr.span).map(|()| SINCE_DATE);
            }
        }
        let scale = self.choice(TIME_SCALES)?;
        if scale == "age" {
            let birth = built_in(&mut self.lowerer.builder, "birth", expr.span)?;
            self.add_days_since(birth, Naming::plain("days_of_age"), expr.span)?;
        }
        Some(scale)
    }

    /// Whether it is the name of a scale, or a misspelling of one that names nothing else.
    fn is_meant_as_scale(&self, expr: &Expr) -> bool {
        let Some(name) = expr.as_name() else { return false };
        let is_known = self.lowerer.names.position(name).is_some()
            || self.lowerer.builder.schema.person_columns.contains_key(name);
        TIME_SCALES.contains(&name)
            || !is_known && nearest(name, TIME_SCALES.iter().copied()).is_some()
    }

    pub fn add_days_since(&mut self, origin: NodeId, naming: Naming, span: Span) -> Option<()> {
        let builder = &mut self.lowerer.builder;
        refuse_now(builder, origin, span)?;
        let dates = [origin, builder.index()];
        let days = builder.call(Function::DaysBetween, dates, Type::Number);
        self.fits(origin, span)?;
        self.push_column(naming, days, span, Levels::default());
        Some(())
    }

    /// In order, without repeats.
    pub fn times(&mut self) -> Option<Vec<KeyedTime>> {
        let members = self.members()?;
        let mut times = all(members.iter().map(|member| self.keyed_time(member)))?;
        times.sort_by_key(|(key, step)| (step.nominal_days(), key.clone()));
        times.dedup();
        Some(times)
    }

    pub fn one_time(&mut self) -> Option<KeyedTime> {
        let expr = self.only_value()?;
        let value = self.lowerer.lower(expr, &Scope::default())?;
        self.keyed_time(&ListMember { naming: Naming::plain(self.name), value, span: expr.span })
    }

    /// A time is keyed as it is written, or for a `param` as its value reads.
    fn keyed_time(&mut self, ListMember { value, span, .. }: &ListMember) -> Option<KeyedTime> {
        let builder = &mut self.lowerer.builder;
        let is_calendar =
            self.partial.options.get("time") == Some(&OptionValue::Choice("calendar"));
        let (step, key) = match (value.constant(builder), is_calendar) {
            (Some(Constant::Date(day)), true) => (Step::Days(day.number()), day.to_string()),
            (Some(Constant::Date(_)), false) => {
                let error = value.mismatch(builder, "a length of time", *span);
                return builder.fail(error.help("for dates, add `time: calendar`"));
            }
            (_, true) => {
                let error = error!(*span, "with `time: calendar`, `{}:` takes a date", self.name);
                return builder.fail(error.help("write it as `2015-12-31`"));
            }
            (_, false) => {
                let step = value.as_length(builder, *span)?;
                let written = builder.written(*span);
                let is_literal = written.starts_with(|c: char| c.is_ascii_digit())
                    && written.split(' ').count() == 2;
                (step, if is_literal { written } else { step.to_string() })
            }
        };
        self.check_after_start(step, *span).map(|()| (key, step))
    }

    /// A signature lists `from:` before the other times.
    fn check_after_start(&mut self, time: Step, span: Span) -> Option<()> {
        let Some(OptionValue::Times(from)) = self.partial.options.get("from") else {
            return Some(());
        };
        let (key, start) = &from[0];
        if start.nominal_days() < time.nominal_days() {
            return Some(());
        }
        let error = error!(span, "this is not after `from: {key}`, where the risk starts");
        self.fail(error.help("give a later time here, or an earlier one there"))
    }
}
